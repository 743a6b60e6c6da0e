//! `picnn convert`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use picnn_std::Model;
use serde_json::json;

use crate::guard::has_extension;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Convert {
    /// The model to read: .picnn, .xml, .onnx or .tflite
    #[arg(value_name = "IN")]
    from: PathBuf,
    /// The file to write: .picnn, .xml or .onnx
    #[arg(value_name = "OUT")]
    to: PathBuf,
    /// Fold batch normalisation into the layers before it, as firmware wants
    #[arg(long)]
    fold: bool,
    /// What black and white were to an imported model when it was trained: 0,1 or 0,255 or -1,1
    #[arg(long, value_name = "BLACK,WHITE", value_delimiter = ',', allow_hyphen_values = true)]
    pixels: Vec<f32>,
    /// What was then taken from each channel
    #[arg(long, requires = "pixels", value_delimiter = ',', allow_hyphen_values = true)]
    mean: Vec<f32>,
    /// What each channel was then divided by
    #[arg(long, requires = "pixels", value_delimiter = ',')]
    std: Vec<f32>,
    /// The names of its classes, in the order of its outputs
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    classes: Vec<String>,
}

impl Convert {
    pub fn run(self, out: &mut Output) -> Result<()> {
        ensure!(
            has_extension(&self.to, &["picnn", "xml", "onnx"]),
            "{}: the name must end in .picnn, .xml or .onnx, to say which format to write",
            self.to.display()
        );
        let mut model = Model::load(&self.from)?;
        if !self.pixels.is_empty() {
            model.set_picture_scaling(&self.scaling(model.input().channels)?).context("--pixels")?;
        }
        if !self.classes.is_empty() {
            model.set_class_names(self.classes.iter().map(|name| name.trim())).context("--classes")?;
        }
        if self.fold { model.folded()? } else { model }.save(&self.to)?;
        out.result(json!({ "model": self.to.to_string_lossy() }), || format!("saved {}", self.to.display()))
    }

    /// A scale and an offset for each channel.
    fn scaling(&self, channels: usize) -> Result<Vec<[f32; 2]>> {
        let [black, white] = self.pixels[..] else { bail!("--pixels takes two numbers, such as 0,1") };
        let each = |option: &str, given: &[f32], usual: f32| match *given {
            [] => Ok(vec![usual; channels]),
            [all] => Ok(vec![all; channels]),
            _ if given.len() == channels => Ok(given.to_vec()),
            _ => bail!(
                "{option} has {} numbers; give one, or one for each of {channels} channels",
                given.len()
            ),
        };
        let pairs = each("--mean", &self.mean, 0.0)?.into_iter().zip(each("--std", &self.std, 1.0)?);
        Ok(pairs.map(|(mean, std)| [(white - black) / 255.0 / std, (black - mean) / std]).collect())
    }
}
