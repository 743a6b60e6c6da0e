//! What is asked of Linux: signals, a child that cannot outlive us, thread priority and the host name.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

use anyhow::{Context, Result};
use rustix::fs::FileType;
use rustix::process::{self, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

/// How long the loop has to end by itself. It may be stuck writing to a full pipe.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// On a signal to end, locks the pins off at once and asks the loop to `stop`. A second one does not wait.
pub fn on_signals(
    lock_pins_off: impl Fn(bool) + Send + 'static,
    set_suspended: impl Fn(bool) + Send + 'static,
    stop: impl Fn(u8) + Send + 'static,
) -> Result<()> {
    let hangup = (!ignores_hangup()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGTSTP].into_iter().chain(hangup))?;
    let watch = move || {
        let mut is_stopping = false;
        for signal in &mut signals {
            lock_pins_off(true);
            if signal == SIGTSTP {
                set_suspended(true);
                // Returns once the process is resumed.
                low_level::emulate_default_handler(signal).ok();
                set_suspended(false);
                lock_pins_off(is_stopping);
            } else if is_stopping {
                low_level::exit(128 + signal);
            } else {
                is_stopping = true;
                stop(signal as u8);
                thread::spawn(move || {
                    thread::sleep(SHUTDOWN_TIMEOUT);
                    low_level::exit(128 + signal)
                });
            }
        }
    };
    thread::Builder::new().name("signals".into()).spawn(watch).map(drop).context("cannot start a thread")
}

/// Whether SIGHUP is ignored, as under `nohup`. Installing a handler would undo that.
fn ignores_hangup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
}

/// Has the kernel kill the child when the calling thread ends, even by SIGKILL, and keeps Ctrl-C from it.
#[expect(unsafe_code, reason = "only the child itself can ask for this, between fork and exec")]
pub fn kill_with_parent(command: &mut Command) {
    let parent = process::getpid();
    let tie = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The parent may have died before that took effect.
        if process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.process_group(0).pre_exec(tie) };
}

/// Gives the calling thread, and those that it starts, the lowest priority.
pub fn lower_thread_priority() {
    process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
}

pub fn stdin_is_file() -> bool {
    rustix::fs::fstat(io::stdin()).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_file())
}

/// The name by which the local network knows a Pi.
pub fn host_name() -> String {
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    if name.contains('.') { name } else { name + ".local" }
}
