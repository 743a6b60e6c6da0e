//! Tests that cross crates.

mod data_sets;
mod examples;
mod exchange;
mod export;
mod litert;
mod old_files;
mod old_run;
mod operators;
mod pytorch;

use std::path::{Path, PathBuf};

/// A path from the repository's root.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
