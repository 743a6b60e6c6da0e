//! `picnn completions`.

use std::io::Write;

use anyhow::Result;
use clap_complete::Shell;

use crate::output::Output;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command, out: &mut Output) -> Result<()> {
        // Written apart, since the generator panics on a closed pipe.
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut command, "picnn", &mut script);
        Ok(out.stream.write_all(&script)?)
    }
}
