//! Another program that writes frames to its standard output.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::system;

const KEPT_LINES: usize = 40;

/// How long the log may take to close once the program has ended.
const LOG_TIMEOUT: Duration = Duration::from_secs(2);

/// The running program. It is killed when this is dropped.
pub struct Program {
    child: Child,
    log_tail: Receiver<Log>,
}

/// The last lines of a program's standard error.
#[derive(Default)]
pub struct Log(VecDeque<String>);

/// Starts a program that cannot outlive the calling thread, with pipes from both of its outputs.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    system::kill_with_parent(command);
    command.spawn()
}

impl Program {
    /// Drains the log, which would block the program if it filled its pipe. Each line goes through `filter`.
    pub fn follow(
        child: Child,
        mut filter: impl FnMut(String) -> String + Send + 'static,
    ) -> Result<(Self, BufReader<ChildStdout>)> {
        let (sender, log_tail) = mpsc::channel();
        let mut program = Self { child, log_tail };
        let pipes = program.child.stdout.take().zip(program.child.stderr.take());
        let (frames, log) = pipes.context("the source's program started without its pipes")?;
        let drain = move || {
            let mut lines = VecDeque::new();
            for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
                if lines.len() == KEPT_LINES {
                    lines.pop_front();
                }
                lines.push_back(filter(String::from_utf8_lossy(&line).trim().to_owned()));
            }
            sender.send(Log(lines))
        };
        thread::Builder::new().name("log".into()).spawn(drain).context("cannot start a thread")?;
        Ok((program, BufReader::new(frames)))
    }

    /// Kills it at once.
    pub fn stop(&mut self) -> (io::Result<ExitStatus>, Log) {
        self.child.kill().ok();
        self.finish()
    }

    /// Gives it a moment to end by itself, so that its status is its own.
    pub fn finish(&mut self) -> (io::Result<ExitStatus>, Log) {
        let log = self.log_tail.recv_timeout(LOG_TIMEOUT).unwrap_or_default();
        self.child.kill().ok();
        (self.child.wait(), log)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Killed, since one that waits for a frame may not notice SIGINT.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Log {
    /// The last line that has this text.
    pub fn find(&self, text: &str) -> Option<&str> {
        self.0.iter().rfind(|line| line.contains(text)).map(String::as_str)
    }

    /// The last few lines, to end a message with. Empty if there are none.
    pub fn quote(&self, program: &str) -> String {
        let lines: String = self.0.iter().rev().take(5).rev().map(|line| format!("\n  {line}")).collect();
        if lines.is_empty() { lines } else { format!("\n{program} said:{lines}") }
    }
}
