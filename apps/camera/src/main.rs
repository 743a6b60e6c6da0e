//! The `picnn-camera` command.
//!
//! A frame goes one way, and [`run`] is the loop that takes it there:
//!
//! ```text
//! source → recognise → debounce → pins
//!                                   └→ record, report, preview
//! ```

mod console;
mod debounce;
mod options;
mod outcome;
mod pins;
mod preview;
mod recognise;
mod record;
mod report;
mod run;
mod source;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "system/other.rs")]
mod system;
mod wiring;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::options::Options;

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode> {
    // Written to a buffer first, since the generator panics on a closed pipe.
    let mut script = vec![];
    clap_complete::generate(shell, &mut Options::command(), "picnn-camera", &mut script);
    Ok(io::stdout().write_all(&script).map(|()| ExitCode::SUCCESS)?)
}

fn main() -> ExitCode {
    let options = Options::parse();
    options.completions.map_or_else(|| run::run(&options), print_completions).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        console::note(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
