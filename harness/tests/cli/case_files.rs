//! A developer's own files of cases, from a blank home to an approved proposal.

use crate::home::Home;

#[test]
fn a_blank_home_works_and_says_nothing_of_the_agents_subject() {
    let home = Home::knowing_words();
    let said = [home.run("init --blank", 0).stdout, home.run("doctor", 0).stdout];
    assert!(said[0].contains("replace the sample cases/examples.csv"), "{}", said[0]);
    let files = ["SOUL.md", "munshi.toml", "cases/examples.csv"].map(|name| home.read(name));
    for text in said.iter().chain(&files).map(|text| text.to_lowercase()) {
        assert!(["gst", "tariff", "rates", "duties", "shop"].iter().all(|word| !text.contains(word)), "{text}");
    }
    assert_eq!(home.json("eval --target prompt", 0)["total"], 4);
    home.write("SOUL.md", "mine").run("init --blank", 0).says("kept your SOUL.md").says("--target prompt");
}

#[test]
fn a_cell_reaches_the_model_as_it_was_written() {
    let home = Home::knowing_words();
    let rows = "id,input,expect,split\na,\"  007 \",y,val\nb,\"{\"\"b\"\": 1.10,  \"\"a\"\": 1e3}\",y,val";
    home.write("SOUL.md", "Say y.").write("cases/a.csv", rows).run("eval --target prompt --jobs 1", 0);
    let mut sent: Vec<String> = home.server.chats().iter().map(|chat| chat.last().to_owned()).collect();
    sent.sort();
    assert_eq!(sent, ["  007 ", r#"{"b": 1.10,  "a": 1e3}"#]);
}

#[test]
fn columns_are_named_by_flags_which_beat_the_settings() {
    let home = Home::knowing_words();
    home.write("cases/a.csv", "body,kind\napple,yes");
    for command in ["cases check", "doctor", "eval --target prompt --split all"] {
        home.write("munshi.toml", "").run(command, 2).says("--input-column");
        home.write("munshi.toml", "[cases]\ninput_column = \"body\"\nexpect_column = \"wrong\"");
        home.run(command, 2).says("no column \"wrong\"");
        home.run(&format!("{command} --expect-column kind"), 0);
    }
}

#[test]
fn a_proposal_reads_its_cases_by_the_columns_that_it_was_gated_with() {
    let home = Home::knowing_words();
    let rows: String = (0..12).map(|n| format!("apple {n},yes,test\n")).collect();
    let cases = format!("body,kind,fold\n{rows}");
    home.write("SOUL.md", "Nothing.").write("new.md", "apple").write("cases/a.csv", &cases);
    let flags = "--input-column body --expect-column kind --split-column fold";
    let proposed = home.json(&format!("propose new.md --target prompt {flags}"), 0);
    let approve = format!("proposals approve {} --by Asha", proposed["proposal"]["id"].as_str().unwrap());

    home.write("munshi.toml", "[cases]\nid_column = \"body\"");
    home.write("cases/a.csv", format!("{cases}pear,no,test")).run(&approve, 1).says(flags);
    home.write("cases/a.csv", &cases).run(&approve, 0);
    assert_eq!(home.read("SOUL.md").trim(), "apple");
}

#[test]
fn a_typo_in_a_file_of_cases_stops_the_run_and_a_report_beside_them_does_not() {
    let home = Home::knowing_words();
    home.write("SOUL.md", "apple").write("cases/a.yaml", "- {id: a, input: apple, target: [fine, 'yes'], split: val}");
    let report = home.json("eval --target prompt", 0);
    assert_eq!(report["rows"][0]["outcome"], "pass");
    home.write("cases/report.json", report.to_string()).run("eval --target prompt", 0);
    home.write("cases/easy.yaml", "- input: Re: my card\n  expect: y");
    home.run("eval --target prompt", 2).says("easy.yaml").says("row 1");
}
