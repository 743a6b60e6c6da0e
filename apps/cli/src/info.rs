//! `picnn info`.

use std::path::PathBuf;

use anyhow::Result;
use picnn_std::core::{Job, Step};
use picnn_std::describe;
use serde_json::json;

use crate::output::{Output, count, table};
use crate::source;

#[derive(clap::Args)]
pub struct Info {
    /// A model, a network file, or one of paper, figure1, lenet, convnet, colour and mobile
    #[arg(value_name = "MODEL|NET")]
    source: PathBuf,
    /// Write its network file instead, to edit and train
    #[arg(long, conflicts_with = "json")]
    toml: bool,
}

impl Info {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let model = source::model_or_network(&self.source)?;
        if self.toml {
            return out.result((), || model.network().to_string().trim_end().to_owned());
        }
        // One lane and one sample a pass, as on a microcontroller.
        let (plan, training) =
            (model.network().plan(Job::infer().lanes(1))?, model.network().plan(Job::train().lanes(1))?);
        let bytes = |values: usize| (values as u64) * size_of::<f32>() as u64;
        let (weight_bytes, infer_bytes) = (bytes(plan.parameters()), bytes(plan.arena_len()));
        let train_bytes = weight_bytes + bytes(training.trainable().len()) + bytes(training.arena_len());
        let sizes = |shape: picnn_std::Shape| [shape.rows, shape.columns, shape.channels];
        let layer = |step: &Step| json!({ "type": step.layer().kind.name(), "output": sizes(step.output()), "parameters": step.parameters(), "macs": step.macs() });
        let json = json!({
            "parameters": plan.parameters(),
            "macs": plan.macs(),
            "weight_bytes": weight_bytes,
            "infer_bytes": infer_bytes,
            "train_bytes": train_bytes,
            "input": sizes(plan.input()),
            "classes": model.class_names(),
            "layers": plan.steps().iter().map(layer).collect::<Vec<_>>(),
        });
        out.result(json, || {
            let mut rows = vec![
                ["", "layer", "options", "output", "parameters", "multiply-adds"].map(String::from).to_vec(),
            ];
            rows.push(vec!["0".into(), "(sample)".into(), String::new(), plan.input().to_string()]);
            for (step, number) in plan.steps().iter().zip(1..) {
                let (name, options) = (step.layer().kind.name().into(), describe(step.layer()));
                rows.push(vec![
                    count(number),
                    name,
                    options,
                    step.output().to_string(),
                    count(step.parameters()),
                    count(step.macs()),
                ]);
            }
            rows.push(vec![
                String::new(),
                "total".into(),
                String::new(),
                String::new(),
                count(plan.parameters()),
                count(plan.macs()),
            ]);
            let memory = [
                ("weights, which may stay in flash", weight_bytes),
                ("RAM to infer, besides the weights", infer_bytes),
                ("RAM to train, with the weights and momentum", train_bytes),
            ];
            let memory =
                table(&memory.map(|(what, bytes)| vec![what.into(), format!("{} bytes", count(bytes))]), 1);
            let classes = if model.class_names().is_empty() {
                String::new()
            } else {
                format!("\n\nclasses: {}", model.class_names().join(", "))
            };
            format!("{}{classes}\n\nOn a microcontroller, a sample at a time:\n{memory}", table(&rows, 3))
        })
    }
}
