//! What is settled before a run's first step: the split of the data, the preprocessing and the targets' units.

use std::collections::BTreeMap;

use super::Trainer;
use super::checkpoint::Earlier;
use super::units::Units;
use crate::data::Limits;
use crate::{Cost, Dataset, Error, Model, Network, Normalise, Result};

pub(super) struct Prepared {
    /// With its class names and preprocessing, and giving standardised targets.
    pub model: Model,
    /// All that was given, with the model's classes.
    pub data: Dataset,
    pub training: Dataset,
    pub validation: Dataset,
    pub cost: Cost,
    pub units: Units,
    /// What the training part has been held to. The model gets them back after training.
    pub limits: Vec<Limits>,
}

impl Prepared {
    /// A run that an `earlier` picnn began goes on as that prepared it, since it must end with the same model.
    pub fn new(
        trainer: &mut Trainer,
        model: Model,
        data: &Dataset,
        earlier: Option<Earlier>,
    ) -> Result<Self> {
        let (mut model, mut limits) = model.without_limits()?;
        if earlier.is_some() {
            model = as_chosen_earlier(model, data)?;
        }
        // The model will take pictures like these, whatever it took before.
        let data = model.match_data(&data.clone().as_is())?;
        model.settle_scaling(&data);
        model.set_class_names(model.names_for(&data)?)?;
        Error::require(!data.is_empty(), "the number of samples", 0, "at least 1")?;
        let (mut training, mut validation) = match earlier {
            Some(_) => {
                (trainer.class_weights, trainer.validation_data) = (Vec::new(), None);
                trainer.ordered(&data)?.split_with(&BTreeMap::new(), trainer.fraction(&data), trainer.seed)?
            }
            None => trainer.split(&data)?,
        };
        if trainer.validation_data.is_some() {
            validation = model.match_data(&validation.as_is())?;
        }
        let cost = trainer.cost.unwrap_or(model.usual_cost(!data.class_names().is_empty()));
        trainer.check_suits(&model, cost, &data, &validation)?;

        let unfitted = model.is_new() && model.scaling().0.is_empty();
        let normalise = trainer.normalise.or(unfitted.then(|| Normalise::for_data(&data)));
        // Where samples are not normalised, they and their targets are learned just as they are.
        let raw =
            normalise.map_or(matches!(model.scaling().0, [] | [[1.0, 0.0]]), |how| how == Normalise::None);
        // An int8 model's input saturates, so it has its limits already.
        if raw || earlier.is_some() || model.is_quantized() || !data.may_have_outliers() {
            training = training.clamped(&limits)?;
        } else {
            let clipped;
            (clipped, limits) = trainer.ordered(&data)?.limited(&limits)?;
            clipped.notes()[data.notes().len()..].iter().for_each(|note| (trainer.on_note)(note));
            training = training.with_samples_of(&clipped);
        }
        match normalise {
            Some(how) => model.normalise(how, &training)?,
            None => model.check_takes(&data).and_then(|()| model.learn_style(&training))?,
        }
        if let Some(earlier) = earlier {
            model.set_style(earlier.pictures);
        }
        let units = if raw || cost != Cost::Mse { Units::default() } else { Units::fit(&model, &training) };
        if !model.is_new() {
            units.make_standard(&mut model);
        }
        Ok(Self { model, data, training, validation, cost, units, limits })
    }
}

/// If picnn chose a new model's network for `data`, the model of the one that it chose before tables had gates.
fn as_chosen_earlier(model: Model, data: &Dataset) -> Result<Model> {
    let is_chosen = Network::for_data(data).is_ok_and(|chosen| chosen == *model.network());
    let Some(seed) = model.seed.filter(|_| is_chosen) else { return Ok(model) };
    let network = Network::for_data_without_gates(data)?;
    if network == *model.network() { Ok(model) } else { network.build(seed) }
}
