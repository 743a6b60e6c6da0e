//! The model and the data that a run starts from.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use picnn_std::cluster::Peers;
use picnn_std::{Dataset, Import, Model, Network};

use super::Train;
use crate::data::{DataOptions, announce, describe, list_classes, prepare_inputs, sample_digits};
use crate::output::{count, note};
use crate::source;

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct Origin {
    /// A network file, or one of paper, figure1, lenet, convnet, colour and mobile [default: chosen for the data]
    #[arg(long, value_name = "NAME|FILE")]
    pub net: Option<PathBuf>,
    /// Start from this model; it gets a new head if the data has classes that it lacks
    #[arg(long, value_name = "MODEL", conflicts_with = "net")]
    pub from: Option<PathBuf>,
    /// Give the model a new head in any case
    #[arg(long, requires = "from")]
    new_head: bool,
    /// Keep the weights of the first N layers, or with `body` of all but the head
    #[arg(long, value_name = "N|body", value_parser = parse_freeze)]
    freeze: Option<Freeze>,
}

#[derive(Clone, Copy)]
enum Freeze {
    Layers(usize),
    Body,
}

fn parse_freeze(text: &str) -> Result<Freeze> {
    if text == "body" {
        Ok(Freeze::Body)
    } else {
        text.parse().map(Freeze::Layers).ok().context("expected a number of layers, or `body`")
    }
}

impl Origin {
    pub fn is_automatic(&self) -> bool {
        self.net.is_none() && self.from.is_none()
    }

    /// A model whose input is settled before the data is read.
    fn fixed_model(&self, seed: u64) -> Result<Option<Model>> {
        Ok(match (&self.from, &self.net) {
            (Some(path), _) => Some(Import::new().int8(true).load(path)?),
            (_, Some(path)) if source::built_in(path).is_none() => Some(source::network(path)?.build(seed)?),
            _ => None,
        })
    }

    fn replaces_head(&self, model: &Model, data: &Dataset) -> bool {
        self.new_head || !keeps_head(model, data) || model.plan().head_len() == 0
    }

    /// The model to train, and what to call it.
    fn model(&self, fixed: Option<Model>, data: &Dataset, seed: u64) -> Result<(Model, String)> {
        let name = self.from.as_ref().or(self.net.as_ref()).map(|path| path.display().to_string());
        let mut model = match (fixed, &self.net) {
            (Some(model), None) if self.replaces_head(&model, data) => {
                note(format_args!("note: the model gets a new head, with {} outputs", data.target_width()));
                model.with_new_head(data, seed)?
            }
            (Some(model), _) => model,
            (None, Some(name)) => source::network(name)?.adapted_to(data)?.build(seed)?,
            (None, None) => Network::for_data(data)?.build(seed)?,
        };
        match self.freeze {
            Some(Freeze::Layers(layers)) => model.freeze(layers),
            Some(Freeze::Body) => model.freeze_body(),
            None => {}
        }
        let layers =
            || model.network().layers.iter().map(|layer| layer.kind.name()).collect::<Vec<_>>().join(", ");
        let name = name.unwrap_or_else(|| format!("chosen for the data ({})", layers()));
        Ok((model, name))
    }
}

/// Whether the model's outputs already stand for the data's targets.
fn keeps_head(model: &Model, data: &Dataset) -> bool {
    match (model.class_names(), data.class_names()) {
        (own, []) => data.target_width() == model.outputs() && (own.is_empty() || model.outputs() > 1),
        ([], theirs) => theirs.len() <= model.class_count(),
        (own, theirs) => data.clone().match_classes(own).is_ok() && theirs.len() <= own.len(),
    }
}

pub struct Start {
    pub model: Model,
    pub data: Dataset,
    /// Where DATA has its own.
    pub validation: Option<Dataset>,
    pub test: Option<Dataset>,
}

impl Start {
    /// Reads the test data too, so that a fault in it shows before the training and not after.
    pub fn prepare(train: &Train, peers: &dyn Peers) -> Result<Self> {
        let fixed = train.origin.fixed_model(train.seed)?;
        let reader =
            fixed.as_ref().map_or(train.options.reader(), |model| train.options.reader_of_inputs(model));
        let reader = reader.ranks(peers.ranks());
        let (data, mut test) = match &train.data {
            Some(path) => (reader.open(path)?, None),
            None => sample_digits().map(|(data, test)| (data, Some(test)))?,
        };
        announce(&data);
        let place =
            || train.data.as_ref().map_or("the sample digits".into(), |path| path.display().to_string());
        if let [only] = data.class_names()
            && !fixed.as_ref().is_some_and(|model| model.class_names().contains(only))
        {
            bail!("{}: every sample is of the class {only:?}; give at least two classes", place());
        }
        // A model that goes on with the same task keeps its kind of pictures. Any other learns these as they are.
        let goes_on = train.origin.from.is_some() && !train.recipe.normalises();
        let adapts = goes_on && fixed.as_ref().is_some_and(|model| !train.origin.replaces_head(model, &data));
        let (mut model, name) = train.origin.model(fixed, &data, train.seed).with_context(place)?;
        let prepare = |model: &Model, data: Dataset| -> Result<Dataset> {
            let data = if adapts { data } else { data.as_is() };
            Ok(model.match_data(&if goes_on { prepare_inputs(model, &data)? } else { data })?)
        };
        let data = prepare(&model, data).with_context(place)?;
        if !data.class_names().is_empty() {
            model.set_class_names(data.class_names())?;
        }

        let like_data = |options: &DataOptions| {
            options.reader_for(&model).expecting_columns(data.column_names()).ranks(peers.ranks())
        };
        let mut validation = None;
        if let Some(path) = train.data.as_ref().filter(|_| !train.recipe.splits()) {
            validation = like_data(&train.options).companion_validation(path)?;
        }
        let mut options = train.options.clone();
        options.labels.clone_from(&train.test_labels);
        match (&train.test, &train.data) {
            _ if peers.rank() > 0 => {}
            (Some(path), _) => test = Some(like_data(&options).open_test(path)?),
            (None, Some(path)) => test = like_data(&train.options).companion_test(path)?,
            (None, None) => {}
        }
        let is_test_too = validation
            .as_ref()
            .zip(test.as_ref())
            .is_some_and(|(one, other)| one.origin(0) == other.origin(0));
        validation.iter().chain(test.iter().filter(|_| !is_test_too)).for_each(announce);
        let validation =
            validation.map(|data| prepare(&model, data)).transpose().context("the validation data")?;
        if let Some(test) = &test {
            model.match_data(&test.clone().as_is()).context("the test data")?;
        }

        note(format_args!("data: {}", describe(&data)));
        list_classes(&data).into_iter().for_each(|classes| note(format_args!("classes: {classes}")));
        if let Some(validation) = &validation {
            let also = if is_test_too { ", which are the test data too" } else { "" };
            note(format_args!("validation: {} samples of its own{also}", count(validation.len())));
        }
        note_order(&data);
        note(format_args!("network: {name}, {} parameters", count(model.theta().len())));
        Ok(Self { model, data, validation, test })
    }
}

/// Says where a copy of the data in another order would give other weights.
fn note_order(data: &Dataset) {
    if let (1, [first, .., last]) = (data.shape().pixels(), data.column_names()) {
        note(format_args!(
            "columns: {first:?} to {last:?}; their order, like the seed, sets the starting weights"
        ));
    }
    if !data.is_shuffled_whole() {
        note(
            "order: shuffled a part at a time, so the order in the file affects the weights, as the seed does",
        );
    }
}
