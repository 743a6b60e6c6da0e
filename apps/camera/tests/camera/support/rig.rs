//! A scratch folder with a camera in it, and the program running there.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::pictures::page;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_picnn-camera");
pub const PATIENCE: Duration = Duration::from_secs(120);

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/camera/support/rpicam_vid.rs");
    // Built aside and then moved, since another test process may be running it.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (draft, path) = (folder.path().join("draft"), folder.path().with_file_name("rpicam-vid"));
    succeed(Command::new("rustc").args(["--edition=2024", "-Copt-level=1", "-o"]).arg(&draft).arg(source));
    fs::rename(draft, &path).unwrap();
    path
});

/// The standard output of a helper program, which must be there and must succeed.
pub fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Runs a cargo command that builds the workspace's program `name`, and gives its path.
pub fn build(cargo: &mut Command, name: &str) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let messages = succeed(cargo.arg("--message-format=json-render-diagnostics").current_dir(root));
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<Value>();
    let mut programs =
        messages.filter_map(|message| message.unwrap()["executable"].as_str().map(String::from));
    programs.find(|path| Path::new(path).ends_with(name)).unwrap()
}

#[track_caller]
pub fn wait_for(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A process's state as `ps` shows it, or `None` if it has ended.
pub fn state(pid: u32) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next().filter(|state| *state != 'Z')
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub struct Rig(tempfile::TempDir);

impl Rig {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a camera that sees `text`.
    pub fn filming(text: &str) -> Self {
        let rig = Self::new();
        symlink(&*STAND_IN, rig.path("rpicam-vid")).unwrap();
        rig.show(text);
        rig
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path("draft"), bytes).unwrap();
        fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    pub fn show(&self, text: &str) {
        self.write("scene", page(text, 640, 480).as_raw());
    }

    pub fn stall(&self) {
        fs::remove_file(self.path("scene")).unwrap();
    }

    pub fn camera_pid(&self) -> u32 {
        fs::read_to_string(self.path("camera.pid")).unwrap().parse().unwrap()
    }

    /// Any command, to run in the folder.
    pub fn tool(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        let path = format!("{}:{}", self.0.path().display(), env::var("PATH").unwrap());
        command.args(&words[1..]).current_dir(&self.0).env("PATH", path).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// A command that ends in the program, and its `arguments`. Unless they say so, it never times out.
    pub fn launch(&self, program: &[&str], arguments: &str) -> Command {
        let mut command = self.tool(program);
        command.args(arguments.split_whitespace());
        if !arguments.contains("--timeout") {
            command.args(["--timeout", "3600"]);
        }
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.launch(&[PROGRAM], arguments)
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::new(&mut self.command(arguments))
    }

    pub fn run(&self, arguments: &str) -> Ended {
        self.start(arguments).end()
    }
}

/// It is killed if the test ends first.
pub struct Running {
    pub child: Child,
    output: Receiver<String>,
    messages: Receiver<String>,
}

pub struct Ended {
    pub status: process::ExitStatus,
    pub output: Vec<String>,
    pub messages: String,
}

fn lines(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    if let Some(pipe) = pipe {
        thread::spawn(move || {
            BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
    }
    lines
}

impl Running {
    pub fn new(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self { output: lines(child.stdout.take()), messages: lines(child.stderr.take()), child }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn signal(&self, kind: Signal) {
        signal(self.child.id(), kind);
    }

    #[track_caller]
    fn find(&self, lines: &Receiver<String>, is_it: impl Fn(&str) -> bool) -> String {
        let (deadline, mut last) = (Instant::now() + PATIENCE, String::new());
        while let Ok(line) = lines.recv_timeout(deadline - Instant::now()) {
            match is_it(&line) {
                true => return line,
                false => last = line,
            }
        }
        panic!(
            "the line never came; the last was {last:?}: {:?}",
            self.messages.try_iter().collect::<Vec<_>>()
        )
    }

    /// Waits for a line of output with these words.
    #[track_caller]
    pub fn line(&self, words: &str) -> String {
        self.find(&self.output, |line| line.contains(words))
    }

    /// Waits for a message with these words.
    #[track_caller]
    pub fn message(&self, words: &str) -> String {
        self.find(&self.messages, |line| line.contains(words))
    }

    /// Waits for a frame that has this value.
    #[track_caller]
    pub fn frame(&self, key: &str, value: impl Into<Value>) -> Value {
        let (value, parse) = (value.into(), |line: &str| serde_json::from_str::<Value>(line).unwrap());
        parse(&self.find(&self.output, |line| parse(line)[key] == value))
    }

    /// Sends a frame again and again until it has this value. On a busy machine any one may come too late.
    #[track_caller]
    pub fn send_until(&mut self, frame: &[u8], key: &str, value: Value) {
        wait_for(&format!("{key} to be {value}"), || {
            self.send(frame);
            self.next_frame()[key] == value
        });
    }

    #[track_caller]
    pub fn next_frame(&self) -> Value {
        serde_json::from_str(&self.line("")).unwrap()
    }

    /// Closes its input, and waits for it to end.
    #[track_caller]
    pub fn end(mut self) -> Ended {
        drop(self.child.stdin.take());
        wait_for("the program to end", || self.child.try_wait().unwrap().is_some());
        let rest = |lines: &Receiver<String>| -> Vec<String> {
            let next = || {
                lines.recv_timeout(PATIENCE).inspect_err(|why| assert_ne!(*why, RecvTimeoutError::Timeout))
            };
            std::iter::from_fn(|| next().ok()).collect()
        };
        Ended {
            status: self.child.wait().unwrap(),
            output: rest(&self.output),
            messages: rest(&self.messages).join("\n"),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.status.success(), "{}: {}", self.status, self.messages);
        self
    }

    #[track_caller]
    pub fn failed(self, words: &str) -> Self {
        assert!(matches!(self.status.code(), Some(1 | 2)), "{}: {}", self.status, self.messages);
        assert!(self.messages.contains(words), "{:?} does not say {words:?}", self.messages);
        self
    }

    /// One key of every frame.
    pub fn all(&self, key: &str) -> Vec<Value> {
        self.output.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()[key].clone()).collect()
    }
}
