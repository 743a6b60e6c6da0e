//! `picnn info`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use picnn_std::core::{Fusion, Job, Step};
use picnn_std::{Network, describe};
use serde_json::json;

use crate::output::{Output, count, table};
use crate::source;

#[derive(clap::Args)]
pub struct Info {
    /// A model, a network file, or one of paper, figure1, lenet, convnet, colour and mobile
    #[arg(value_name = "MODEL|NET")]
    source: PathBuf,
    #[command(flatten)]
    sides: source::OpenSides,
    /// Write its network file instead, to edit and train
    #[arg(long, conflicts_with = "json")]
    toml: bool,
}

/// One lane, and one sample a pass.
const ON_A_MICROCONTROLLER: Job = Job::infer().lanes(1).fusion(Fusion::FIRMWARE);

fn bytes(values: usize) -> u64 {
    values as u64 * size_of::<f32>() as u64
}

/// The weights that learn, their momentum and the arena. Of an int8 model, only a float head can learn.
fn train_bytes(mut network: Network) -> Result<u64> {
    let head = network.head().unwrap_or(network.layers.len());
    network.layers[head..].iter_mut().for_each(|layer| layer.int8 = false);
    let plan = network.plan(Job { training: true, ..ON_A_MICROCONTROLLER })?;
    Ok(bytes(plan.head_len()) + bytes(plan.trainable().len()) + bytes(plan.arena_len()))
}

/// All that is shown of a model. A network needs no weights for it.
struct Outline {
    network: Network,
    classes: Vec<String>,
    file_size: usize,
}

impl Outline {
    fn of(source: &Path, sides: &source::OpenSides) -> Result<Self> {
        if source::is_network(source) {
            let network = source::network(source)?;
            return Ok(Self { file_size: network.file_size()?, classes: vec![], network });
        }
        let model = sides.import().load(source)?;
        let network = model.network().clone();
        Ok(Self { network, classes: model.class_names().to_vec(), file_size: model.file_size() })
    }
}

impl Info {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let Outline { network, classes, file_size } = Outline::of(&self.source, &self.sides)?;
        if self.toml {
            return out.result((), || network.to_string().trim_end().to_owned());
        }
        let plan = network.plan(ON_A_MICROCONTROLLER)?;
        let is_int8 = network.layers.iter().any(|layer| layer.int8);
        let parameters = plan.steps().iter().map(Step::parameters).sum::<usize>();
        let flash_bytes = file_size as u64;
        let infer_bytes = bytes(plan.arena_len());
        let mut chains: Vec<_> = plan
            .steps()
            .iter()
            .filter_map(Step::chain)
            .map(|layers| [layers.start, layers.end - 1])
            .collect();
        chains.dedup();
        let names = network.names.clone();
        let mut outputs = vec![];
        plan.each_output(|_, shape| outputs.push(shape.sides()));
        // An imported int8 graph may have no head that could be made float.
        let train_bytes = if is_int8 { train_bytes(network).ok() } else { Some(train_bytes(network)?) };
        let layer = |(step, number): (&Step, usize)| {
            json!({
                "type": step.layer().kind.name(),
                "name": names.get(&number),
                "output": step.output().sides(),
                "parameters": step.parameters(),
                "macs": step.macs(),
            })
        };
        let json = json!({
            "parameters": parameters, "int8": is_int8,
            "macs": plan.macs(),
            "flash_bytes": flash_bytes,
            "infer_bytes": infer_bytes,
            "chains": chains,
            "train_bytes": train_bytes,
            "input": plan.input().sides(),
            "outputs": outputs,
            "classes": classes,
            "layers": plan.steps().iter().zip(1..).map(layer).collect::<Vec<_>>(),
        });
        out.result(json, || {
            let mut heads = vec!["", "layer", "options", "output", "parameters", "multiply-adds"];
            heads.extend((!names.is_empty()).then_some("name"));
            let mut rows = vec![heads.into_iter().map(String::from).collect::<Vec<_>>()];
            rows.push(vec!["0".into(), "(sample)".into(), String::new(), plan.input().to_string()]);
            for (step, number) in plan.steps().iter().zip(1..) {
                let mut row = vec![
                    count(number),
                    step.layer().kind.name().into(),
                    describe(step.layer()),
                    step.output().to_string(),
                    count(step.parameters()),
                    count(step.macs()),
                ];
                row.extend(names.get(&number).map(|name| name.escape_debug().to_string()));
                rows.push(row);
            }
            rows.push(vec![
                String::new(),
                "total".into(),
                String::new(),
                String::new(),
                count(parameters),
                count(plan.macs()),
            ]);
            let memory = [
                ("flash for the model", Some(flash_bytes)),
                ("RAM to infer", Some(infer_bytes)),
                (if is_int8 { "RAM to train a new head" } else { "RAM to train" }, train_bytes),
            ];
            let row = |(what, bytes): (&str, Option<u64>)| {
                Some(vec![what.into(), format!("{} bytes", count(bytes?))])
            };
            let memory = table(&memory.into_iter().filter_map(row).collect::<Vec<_>>(), 1);
            let classes = if classes.is_empty() {
                String::new()
            } else {
                format!("\n\nclasses: {}", classes.join(", "))
            };
            format!("{}{classes}\n\nOn a microcontroller, a sample at a time:\n{memory}", table(&rows, 3))
        })
    }
}
