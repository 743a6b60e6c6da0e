//! `picnn quantize`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use picnn_std::{Dataset, Evaluation, Model, Quantized};
use serde_json::json;

use crate::claim::Claim;
use crate::data::{DataOptions, announce, prepare_inputs};
use crate::eval::summary;
use crate::guard::{self, check_model_output};
use crate::output::{Output, count, note};

#[derive(clap::Args)]
pub struct Quantize {
    /// A float model
    model: PathBuf,
    /// Data like that which it will see, with or without labels. The scales are fitted to its training part,
    /// and accuracy is measured on its test part if it has one
    data: PathBuf,
    /// Where to save the int8 model
    #[arg(long, value_name = "FILE", value_parser = guard::model_name)]
    out: PathBuf,
    /// Save it even if its answers are far from the float model's
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    options: DataOptions,
}

impl Quantize {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let model = self.options.load_as_stored(&self.model)?;
        check_model_output(&self.out, self.options.files(&self.data).chain([self.model.clone()]))?;
        let _claim = Claim::on(&self.out)?;
        let (data, test) = self.read(&model)?;
        announce(&data);
        let place = || self.data.display().to_string();
        let data = prepare_inputs(&model, &data).with_context(place)?;
        let closest = model.quantize_closest(&data).with_context(|| self.model.display().to_string())?;
        closest.notes.iter().for_each(|message| note(format_args!("note: {message}")));
        if !self.force {
            closest.check().map_err(|ruined| anyhow!("{ruined}; --force saves it anyway"))?;
        }
        let Quantized { model: int8, deviation, .. } = closest;
        let tested =
            |model: &Model| test.as_ref().map(|test| model.evaluate(test)).transpose().with_context(place);
        let before = tested(&model)?;
        let after = tested(&int8)?;
        int8.save(&self.out)?;
        let [bytes_before, bytes_after] = [&model, &int8].map(Model::file_size);
        let json = json!({
            "accuracy_before": before.as_ref().and_then(Evaluation::accuracy),
            "accuracy_after": after.as_ref().and_then(Evaluation::accuracy),
            "rmse_before": before.as_ref().and_then(|tested| tested.rmse),
            "rmse_after": after.as_ref().and_then(|tested| tested.rmse),
            "deviation": deviation.share(),
            "bytes": bytes_after,
            "model": self.out.to_string_lossy(),
        });
        out.result(json, || {
            let line = |name, bytes, tested: &Option<Evaluation>| {
                format!(
                    "{name:5} {:>11} bytes  {}",
                    count(bytes),
                    tested.as_ref().map_or(String::new(), summary)
                )
            };
            format!(
                "{}\n{}\nthe int8 model {deviation}\nsaved {}",
                line("float", bytes_before, &before),
                line("int8", bytes_after, &after),
                self.out.display()
            )
        })
    }

    /// The samples to fit the scales to, and any with labels to measure accuracy on.
    fn read(&self, model: &Model) -> Result<(Dataset, Option<Dataset>)> {
        let reader = self.options.reader_for(model);
        let data = match reader.open(&self.data) {
            Err(error) if !self.options.locates_labels() => {
                let samples = reader.open_inputs(&self.data)?;
                note(format_args!("note: no labels were read, so no accuracy is measured ({error})"));
                return Ok((samples, None));
            }
            labelled => labelled?,
        };
        let test = reader.companion_test(&self.data)?.unwrap_or_else(|| data.clone());
        if test.target_width() == 0 {
            return Ok((data, None));
        }
        // Any pictures will do to fit scales to, whatever their folders are called.
        let test = model.match_data(&test).inspect_err(|error| {
            note(format_args!("note: the labels are not the model's, so no accuracy is measured ({error})"));
        });
        Ok((data, test.ok()))
    }
}
