//! `picnn quantize`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use picnn_std::{Evaluation, Model};
use serde_json::json;

use crate::claim::Claim;
use crate::data::{DataOptions, announce, check_inputs};
use crate::eval::summary;
use crate::guard::{self, check_model_output};
use crate::output::{Output, count};

#[derive(clap::Args)]
pub struct Quantize {
    /// A float model
    model: PathBuf,
    /// Data like that which it will see. The scales are fitted to its training part, and accuracy is measured
    /// on its test part if it has one
    data: PathBuf,
    /// Where to save the int8 model
    #[arg(long, value_name = "FILE", value_parser = guard::model_name)]
    out: PathBuf,
    #[command(flatten)]
    options: DataOptions,
}

impl Quantize {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let model = Model::load(&self.model)?;
        let reader = self.options.reader_for(&model);
        check_model_output(&self.out, self.options.files(&self.data).chain([self.model.clone()]))?;
        let _claim = Claim::on(&self.out)?;
        let (data, test) = (reader.open(&self.data)?, reader.companion_test(&self.data)?);
        announce(&data);
        let place = || self.data.display().to_string();
        check_inputs(&model, &data).with_context(place)?;
        let int8 = model.quantize(&data).with_context(|| self.model.display().to_string())?;
        let test = Some(test.unwrap_or(data)).filter(|test| test.target_width() > 0);
        let tested =
            |model: &Model| test.as_ref().map(|test| model.evaluate(test)).transpose().with_context(place);
        let (before, after) = (tested(&model)?, tested(&int8)?);
        int8.save(&self.out)?;
        let [bytes_before, bytes_after] = [&model, &int8].map(Model::file_size);
        let json = json!({
            "accuracy_before": before.as_ref().and_then(Evaluation::accuracy),
            "accuracy_after": after.as_ref().and_then(Evaluation::accuracy),
            "rmse_before": before.as_ref().and_then(|tested| tested.rmse),
            "rmse_after": after.as_ref().and_then(|tested| tested.rmse),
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
                "{}\n{}\nsaved {}",
                line("float", bytes_before, &before),
                line("int8", bytes_after, &after),
                self.out.display()
            )
        })
    }
}
