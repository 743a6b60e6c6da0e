//! The `picnn-camera` command.
//!
//! A frame goes one way, and [`run`] is the loop that takes it there:
//!
//! ```text
//! source → recognise → steady → pins
//!                                 └→ record, report, preview
//! ```

mod options;
mod pins;
mod preview;
mod recognise;
mod record;
mod report;
mod run;
mod source;
mod steady;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "system/other.rs")]
mod system;

use std::io;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    run::run(&options::Options::parse()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        report::note(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
