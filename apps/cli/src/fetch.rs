//! `picnn fetch`.

use std::path::PathBuf;

use anyhow::Result;
use picnn_std::data::{Known, fetch};
use serde_json::json;

use crate::output::{Output, note};

#[derive(clap::Args)]
pub struct Fetch {
    /// Which data set
    #[arg(value_name = "mnist|fashion-mnist")]
    name: Known,
    /// The http:// address of a folder with the four gzipped files
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    /// Where to make the data set's folder [default: picnn's folder in your cache]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
}

impl Fetch {
    /// Prints nothing but the folder, so that `picnn train "$(picnn fetch mnist)"` works.
    pub fn run(self, out: &mut Output) -> Result<()> {
        note(format_args!("fetching {}; files that are already here and intact are kept", self.name));
        let folder = fetch(self.name, self.mirror.as_deref(), self.cache.as_deref())?;
        out.result(json!({ "data": folder.to_string_lossy() }), || folder.display())
    }
}
