//! A file to double-click, which opens the page with no terminal to type in.

use std::path::Path;

use crate::app::home::Home;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;

/// Returns its name. It is always written afresh, since the program or the home may have moved.
pub(crate) fn stage(home: &Home, files: &mut StagedFiles) -> Result<&'static str, Error> {
    let whole = |path: std::io::Result<std::path::PathBuf>| path.map_err(Error::writing(home.folder()));
    let (program, folder) = (whole(std::env::current_exe())?, whole(std::path::absolute(home.folder()))?);
    let (name, text) = launcher(std::env::consts::OS, &program, &folder);
    let path = home.join(name);
    #[cfg_attr(not(unix), expect(unused_variables))]
    let staged = files.write(&path, text)?;
    #[cfg(unix)]
    std::fs::set_permissions(staged, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::writing(&path))?;
    Ok(name)
}

fn launcher(system: &str, program: &Path, home: &Path) -> (&'static str, String) {
    let command = |quote: fn(&str) -> String| {
        format!("{} serve --home {}", quote(&program.to_string_lossy()), quote(&home.to_string_lossy()))
    };
    match system {
        "windows" => {
            let line = command(|word| format!("\"{}\"", word.replace('%', "%%")));
            ("Munshi.bat", format!("@echo off\r\nchcp 65001 >nul\r\n{line}\r\n"))
        }
        "macos" => (
            "Munshi.command",
            format!("#!/bin/sh\nexec {}\n", command(|word| format!("'{}'", word.replace('\'', r"'\''")))),
        ),
        _ => {
            let entry = "[Desktop Entry]\nType=Application\nName=Munshi\nIcon=accessories-calculator\nTerminal=false";
            ("Munshi.desktop", format!("{entry}\nExec={}\n", command(desktop_word)))
        }
    }
}

/// A desktop entry escapes twice: once for the argument, and once for the file.
fn desktop_word(word: &str) -> String {
    let escaped = word.chars().map(|c| match c {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{c}"),
        '%' => "%%".into(),
        '\n' => r"\n".into(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_argument() {
        let text = |system| launcher(system, Path::new("/bin/munshi"), Path::new("/it's $5 100%")).1;
        assert!(text("macos").ends_with("exec '/bin/munshi' serve --home '/it'\\''s $5 100%'\n"));
        assert!(text("linux").ends_with("--home \"/it's \\\\$5 100%%\"\n"));
        assert!(text("windows").ends_with("--home \"/it's $5 100%%\"\r\n"));
    }
}
