//! Pipes, shells and scripts.

use std::process::Stdio;

use crate::home::{Home, Ran};

#[test]
fn a_reader_that_has_gone_changes_neither_the_work_nor_the_exit_code() {
    let home = Home::knowing_words();
    home.run("init", 0);
    let failing = "eval --model none --limit 60 --min-accuracy 1";
    for (words, exit) in [("--help", 0), ("completions bash", 0), ("doctor --json", 0), (failing, 1), ("nonsense", 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = home.command(words);
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(exit), "{words}");
    }
    home.run("report", 0);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_could_not_be_written_is_an_error() {
    let full = Stdio::from(std::fs::File::create("/dev/full").unwrap());
    Ran::of(Home::knowing_words().command("tax 100 --rate 5").stdout(full), 2).says("free some space");
}

#[test]
fn no_color_and_a_pipe_get_no_escape_codes() {
    let home = Home::knowing_words();
    let help = |name: &str| {
        Ran::of(home.command("--help").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").env(name, "1"), 0).stdout
    };
    assert!(help("CLICOLOR_FORCE").contains('\u{1b}') && !help("NO_COLOR").contains('\u{1b}'));
    assert!(!Ran::of(home.command("--help").env_remove("CLICOLOR_FORCE"), 0).stdout.contains('\u{1b}'));
}

#[test]
fn a_mistake_in_the_flags_is_json_too() {
    assert!(Home::knowing_words().json("eval --limit many", 2)["error"].as_str().unwrap().contains("--limit"));
}

#[test]
fn completions_need_no_home_and_know_every_level() {
    let home = Home::knowing_words();
    home.write("munshi.toml", "broken");
    for shell in ["bash", "zsh", "fish"] {
        home.run(&format!("completions {shell}"), 0).says("withdraw").says("accept-unproven");
    }
    home.run("completions bash", 0).says("compopt -o filenames");
}

#[test]
fn a_setting_that_would_count_for_nothing_is_pointed_out() {
    let home = Home::knowing_words();
    home.write("munshi.toml.txt", "").run("tax 100 --rate 5", 0).says("is not read; rename it");
    home.write("munshi.toml", "# [matching]\ndate_days = 9").run("tax 100 --rate 5", 2).says("under `# [matching]`");
}
