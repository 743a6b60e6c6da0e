//! A folder to run the command in, and what a run left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

/// Goes away with the test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of `name`, whose folder then exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The names at its top, sorted, with spaces between them.
    pub fn listing(&self) -> String {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
    }

    /// Copies the files of the folder that an environment variable names.
    pub fn copy_in(&self, variable: &str, name: &str) {
        let folder =
            std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to the data's folder"));
        for entry in fs::read_dir(Path::new(&folder)).unwrap().map(Result::unwrap) {
            self.write(&format!("{name}/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
        }
    }

    /// `picnn` with the words of `line`, on one thread unless they say otherwise.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_picnn"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env_clear().env("HOME", self.0.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if !line.contains("--threads") {
            command.args(["--threads", "1"]);
        }
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Run {
        self.spawn(line).into()
    }

    /// Runs it, and insists that it succeeds.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.run(line).succeeded()
    }

    /// The last line of its JSON.
    #[track_caller]
    pub fn result(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).last()
    }

    /// Insists on one error that has `words`, and on no results.
    #[track_caller]
    pub fn refused(&self, line: &str, words: &str) {
        let Run { code, out, messages } = self.run(line);
        assert!(matches!(code, Some(1 | 2)), "`{line}` ended with {code:?}: {messages}");
        assert_eq!(messages.matches("error: ").count(), 1, "`{line}`: {messages}");
        let error = messages.split_once("error: ").unwrap().1;
        assert!(error.contains(words), "`{line}`: {error:?} does not say {words:?}");
        assert_eq!(out, "", "`{line}`");
    }

    /// The last line of its JSON, and the most bytes that a `field` of its memory status showed.
    #[cfg(target_os = "linux")]
    pub fn measured(&self, line: &str, field: &str) -> (Value, usize) {
        let mut command = self.command(&format!("{line} --json"));
        let child = command.stdout(fs::File::create(self.path("results")).unwrap()).spawn().unwrap();
        // The line is gone once the process has ended.
        let size = || {
            std::thread::sleep(std::time::Duration::from_millis(2));
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            status.split_once(&format!("{field}:"))?.1.split_whitespace().next()?.parse::<usize>().ok()
        };
        let peak = std::iter::from_fn(size).max().unwrap();
        (Run { out: self.text("results"), ..Run::from(child).succeeded() }.last(), 1024 * peak)
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub messages: String,
}

impl From<Child> for Run {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [out, messages] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), out, messages }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.messages);
        self
    }

    /// Insists that a message has `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.messages.contains(words), "{:?} does not say {words:?}", self.messages);
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn last(&self) -> Value {
        self.lines().pop().unwrap()
    }
}

#[track_caller]
pub fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("{object} has no number {key:?}"))
}

/// Insists that the number under `key` is in `range`.
#[track_caller]
pub fn assert_within(object: &Value, key: &str, range: impl std::ops::RangeBounds<f64> + std::fmt::Debug) {
    assert!(range.contains(&number(object, key)), "{key} is not in {range:?}: {object}");
}
