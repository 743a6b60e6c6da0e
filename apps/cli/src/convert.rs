//! `picnn convert`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use picnn_std::Model;
use serde_json::json;

use crate::guard::has_extension;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Convert {
    /// The model to read
    #[arg(value_name = "IN")]
    from: PathBuf,
    /// The file to write; its extension chooses the format
    #[arg(value_name = "OUT")]
    to: PathBuf,
    /// Fold batch normalisation into the layers before it, as firmware wants
    #[arg(long)]
    fold: bool,
}

impl Convert {
    pub fn run(self, out: &mut Output) -> Result<()> {
        ensure!(
            has_extension(&self.to, &["picnn", "xml"]),
            "{}: the name must end in .picnn or .xml, to say which format to write",
            self.to.display()
        );
        let model = Model::load(&self.from)?;
        if self.fold { model.folded()? } else { model }.save(&self.to)?;
        out.result(json!({ "model": self.to.to_string_lossy() }), || format!("saved {}", self.to.display()))
    }
}
