//! Checks on a file that is to be written, made before the work starts.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use picnn_std::Saved;

/// Refuses a file that cannot be written, or that is one of the `inputs`.
pub fn check_output(output: &Path, mut inputs: impl Iterator<Item = PathBuf>) -> Result<()> {
    let is_output = |input| same_file::is_same_file(input, output).unwrap_or(false);
    ensure!(
        !(output.is_file() && inputs.any(is_output)),
        "{} is one of the files that this run reads: give another name to write to",
        output.display()
    );
    Ok(picnn_std::check_writable(output)?)
}

/// The same for a model, which may replace only a model.
pub fn check_model_output(output: &Path, inputs: impl Iterator<Item = PathBuf>) -> Result<()> {
    check_output(output, inputs)?;
    let found = match Saved::at(output)? {
        Saved::Nothing | Saved::Model => return Ok(()),
        Saved::Checkpoint => "the checkpoint of a run",
        Saved::Other => "not a model",
    };
    bail!("{} exists, and is {found}: give another name to write to, or remove it", output.display())
}

pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    path.as_ref()
        .extension()
        .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// In `--report data.csv`, the data was meant as DATA: insisting on the extension keeps it from harm.
pub fn page_name(name: &str) -> Result<PathBuf> {
    ensure!(has_extension(name, &["html", "htm"]), "the name must end in .html");
    Ok(name.into())
}

pub fn picture_name(name: &str) -> Result<PathBuf> {
    ensure!(has_extension(name, &["png"]), "the name must end in .png");
    Ok(name.into())
}

/// Any name will do but one that says that the file is something else, which it may well be.
pub fn model_name(name: &str) -> Result<PathBuf> {
    let others = [
        "csv", "tsv", "gz", "npy", "png", "jpg", "jpeg", "toml", "html", "htm", "tflite", "keras", "h5",
        "pt", "pth",
    ];
    ensure!(
        !has_extension(name, &others),
        "a model is saved as .picnn, .xml or .onnx: end the name in one of those"
    );
    Ok(name.into())
}
