//! `picnn show`.

mod terminal;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use picnn_std::report::{Figure, examples, save_sheet};
use picnn_std::{Dataset, Target};
use serde_json::json;

use self::terminal::Item;
use crate::data::{DataOptions, announce, describe, sample_digits};
use crate::guard::{self, check_output};
use crate::output::{Output, note};

/// The regression targets that a caption gives.
const MOST_TARGETS: usize = 8;

#[derive(clap::Args)]
#[command(group = DataOptions::need_data())]
pub struct Show {
    /// Anything that `train` or `predict` reads [default: the built-in sample of MNIST]
    data: Option<PathBuf>,
    /// How many samples to draw; they are taken from each class in turn
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    count: u16,
    /// Draw them in a picture instead
    #[arg(long, value_name = "FILE.png", value_parser = guard::picture_name)]
    png: Option<PathBuf>,
    #[command(flatten)]
    options: DataOptions,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if let Some(png) = &self.png {
            check_output(png, self.data.iter().flat_map(|path| self.options.files(path)))?;
        }
        let data = match &self.data {
            Some(path) => self.open(path)?,
            None => sample_digits()?.0,
        };
        announce(&data);
        note(format_args!("data: {}", describe(&data)));
        let data = examples(&data, self.count.into());
        let item =
            |(figure, index)| Item { figure, caption: caption(&data, index), source: data.origin(index) };
        let items: Vec<Item> = Figure::all(&data)?.into_iter().zip(0..).map(item).collect();
        if let Some(png) = &self.png {
            let captioned = |item: &Item| (item.figure.clone(), item.caption.clone().unwrap_or_default());
            save_sheet(png, &items.iter().map(captioned).collect::<Vec<_>>())?;
            note(format_args!("picture: {}", png.display()));
        }
        if !out.json && self.png.is_none() {
            return Ok(writeln!(out.stream, "{}", terminal::draw(&items, data.column_names())?)?);
        }
        items.iter().enumerate().try_for_each(|(index, Item { caption, source, .. })| {
            let text = || format!("{source}: {}", caption.as_deref().unwrap_or("no label"));
            out.result(json!({ "source": source, "label": label(&data, index) }), text)
        })
    }

    /// Seeing the samples helps most when their labels could not be found.
    fn open(&self, path: &Path) -> Result<Dataset> {
        let reader = self.options.reader();
        match reader.open(path) {
            Err(error) if self.options.labels.is_none() => {
                let Ok(data) = reader.open_inputs(path) else { return Err(error.into()) };
                note(format_args!("warning: drawn without labels, since training would stop with: {error}"));
                Ok(data)
            }
            data => Ok(data?),
        }
    }
}

/// The label for the eye: quantities have their names.
fn caption(data: &Dataset, index: usize) -> Option<String> {
    let Some(Target::Values(values)) = data.target(index) else { return label(data, index) };
    let named = |(target, value): (usize, &f32)| match data.target_names().get(target) {
        Some(name) => format!("{name}={value}"),
        None => value.to_string(),
    };
    let mut words: Vec<String> = values.iter().enumerate().take(MOST_TARGETS).map(named).collect();
    if values.len() > MOST_TARGETS {
        words.push(format!("and {} more", values.len() - MOST_TARGETS));
    }
    Some(words.join(" "))
}

fn label(data: &Dataset, index: usize) -> Option<String> {
    Some(match data.target(index)? {
        Target::Class(class) => data.class_names()[class as usize].clone(),
        Target::Values(values) => values.iter().map(f32::to_string).collect::<Vec<_>>().join(" "),
    })
}
