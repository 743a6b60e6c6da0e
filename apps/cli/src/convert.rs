//! `picnn convert`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use picnn_std::Model;
use serde_json::json;

use crate::claim::Claim;
use crate::guard::{check_model_output, has_extension};
use crate::output::{Output, note};
use crate::source::OpenSides;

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
    /// An imported model learned from pictures with blue first, as OpenCV reads them; list --mean and --std so
    #[arg(long)]
    bgr: bool,
    #[command(flatten)]
    sides: OpenSides,
    /// Take --pixels even if that does not suit the range of an int8 model's input
    #[arg(long, requires = "pixels")]
    force: bool,
    /// The names of its classes in the order of its outputs, or a file with one on each line
    #[arg(long, value_name = "A,B,...|FILE")]
    classes: Vec<PathBuf>,
    /// Take its outputs as quantities, and not as classes
    #[arg(long, conflicts_with = "classes")]
    regression: bool,
}

impl Convert {
    pub fn run(self, out: &mut Output) -> Result<()> {
        ensure!(
            has_extension(&self.to, &["picnn", "xml", "onnx"]),
            "{}: the name must end in .picnn, .xml or .onnx, to say which format to write",
            self.to.display()
        );
        check_model_output(&self.to, std::iter::empty())?;
        let _claim = Claim::on(&self.to)?;
        let mut model = self.sides.import().bgr(self.bgr).int8(true).load(&self.from)?;
        if model.is_quantized() && has_extension(&self.from, &["onnx"]) {
            note(
                "note: picnn's int8 layers round otherwise than ONNX Runtime, so outputs may be a few steps off",
            );
        }
        if !self.pixels.is_empty() {
            let set = if self.force { Model::force_picture_scaling } else { Model::set_picture_scaling };
            let mut scaling = self.scaling(model.input().channels)?;
            if self.bgr {
                scaling.reverse();
            }
            set(&mut model, &scaling).context("--pixels")?;
        }
        if !self.classes.is_empty() {
            self.name_classes(&mut model).context("--classes")?;
        }
        if self.regression {
            model.clear_class_names();
            ensure!(!model.classifies(), "--regression: the model ends in a softmax, which gives classes");
        }
        if self.fold { model.folded()? } else { model }.save(&self.to)?;
        out.result(json!({ "model": self.to.to_string_lossy() }), || format!("saved {}", self.to.display()))
    }

    fn name_classes(&self, model: &mut Model) -> picnn_std::Result<()> {
        // A model has at least two classes, so a lone name is a file's.
        let is_file = |given: &Path| given.exists() || !given.to_string_lossy().contains(',');
        match &self.classes[..] {
            [file] if is_file(file) => model.load_class_names(file),
            lists => {
                let lists: Vec<_> = lists.iter().map(|list| list.to_string_lossy()).collect();
                model.set_class_names(lists.join(",").split(',').map(str::trim))
            }
        }
    }

    /// A scale and an offset, for all channels or for each.
    fn scaling(&self, channels: usize) -> Result<Vec<[f32; 2]>> {
        let [black, white] = self.pixels[..] else { bail!("--pixels takes two numbers, such as 0,1") };
        let count = self.mean.len().max(self.std.len()).max(1);
        let each = |option: &str, given: &[f32], usual: f32| match *given {
            [] => Ok(vec![usual; count]),
            [all] => Ok(vec![all; count]),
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
