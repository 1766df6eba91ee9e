//! A scratch home with its own scripted server.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::scripted::{Chat, Says, Scripted, says};

pub(crate) struct Home {
    folder: tempfile::TempDir,
    pub(crate) server: Scripted,
}

pub(crate) struct Ran {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Home {
    pub(crate) fn new(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), server: Scripted::start(script) }
    }

    /// A model that gets a case right when the prompt holds the first word of its input.
    pub(crate) fn knowing_words() -> Self {
        Self::new(|chat| match chat.last().split(' ').next().unwrap() {
            word if chat.system().contains(&format!("crash-{word}")) => Says::Status(400, "scripted failure"),
            word => says(if chat.system().contains(word) { "yes" } else { "no" }),
        })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `count` cases for each word, expecting "yes" unless their `fields` say otherwise.
    pub(crate) fn cases(&self, kinds: &[(&str, usize, Value)]) -> &Self {
        let mut lines = String::new();
        for (word, count, fields) in kinds {
            for _ in 0..*count {
                let id = format!("{word}-{}", lines.lines().count());
                let mut case = json!({"id": id, "split": "holdout", "input": format!("{word} {id}"), "expect": "yes"});
                fields.as_object().unwrap().iter().for_each(|(key, value)| case[key] = value.clone());
                lines += &format!("{case}\n");
            }
        }
        self.write("cases/all.jsonl", lines)
    }

    /// Words are split at spaces, and `_` inside a `'quoted_word` stands for one.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_munshi"));
        let args = words
            .split(' ')
            .map(|word| word.strip_prefix('\'').map_or(word.to_owned(), |quoted| quoted.replace('_', " ")));
        // Deadlines must not pass as the calendar moves on.
        if !words.contains("--as-of") {
            command.args(["--as-of", "2026-12-01"]);
        }
        command.args(args).current_dir(self.folder.path()).env_remove("MUNSHI_HOME");
        command
            .env_remove("MUNSHI_API")
            .env_remove("MUNSHI_API_KEY")
            .env_remove("MUNSHI_REVISION")
            .env_remove("MUNSHI_EMBEDDING_MODEL");
        command.env("MUNSHI_OCR", self.path("no-ocr"));
        command.env("MUNSHI_MODEL", "scripted").env("OLLAMA_HOST", &self.server.url);
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, words: &str, exit: i32) -> Ran {
        Ran::of(&mut self.command(words), exit)
    }

    #[track_caller]
    pub(crate) fn json(&self, words: &str, exit: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"), exit).stdout).unwrap()
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn of(command: &mut Command, exit: i32) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(exit), "{command:?}\n{stdout}\n{stderr}");
        Self { stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
