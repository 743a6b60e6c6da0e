//! How a trained model does, beside what guessing would score.

use anyhow::Result;
use picnn_std::{Dataset, Evaluation, Model, Trainer};
use serde_json::Value;

use crate::data::prepare_inputs;
use crate::output::percent;

/// The samples that tell most about a model.
pub struct TestSet {
    pub data: Dataset,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Test,
    Validation,
    Training,
}

impl TestSet {
    pub fn choose(trainer: &Trainer, data: &Dataset, test: Option<Dataset>) -> Result<Self> {
        if let Some(data) = test {
            return Ok(Self { data, kind: Kind::Test });
        }
        let (training, validation) = trainer.split(data)?;
        // Training takes pictures as they are, whatever the model then learns of their style.
        Ok(match validation.is_empty() {
            true => Self { data: training.as_is(), kind: Kind::Training },
            false => Self { data: validation.as_is(), kind: Kind::Validation },
        })
    }

    /// Only the trained model knows what its pictures should look like.
    pub fn prepared_for(self, model: &Model) -> Result<Self> {
        Ok(Self { data: prepare_inputs(model, &self.data)?, ..self })
    }

    /// What a report calls them.
    pub fn title(&self) -> &'static str {
        match self.kind {
            Kind::Test => "the test data",
            Kind::Validation => "the validation part, which was held back from training",
            Kind::Training => "the training data, since none was held back; new data will do worse",
        }
    }

    /// Tests `model`, adds the figures to `json`, and returns them as lines of text.
    pub fn summarise(&self, model: &Model, json: &mut Value) -> Result<String> {
        let tested = model.evaluate(&self.data)?;
        if self.kind == Kind::Test {
            match tested.accuracy() {
                Some(accuracy) => json["test_accuracy"] = accuracy.into(),
                None => json["test_rmse"] = tested.rmse.into(),
            }
        }
        let name = ["test", "validation", "training"][self.kind as usize];
        Ok(format!("{name} {}\n{}", crate::eval::summary(&tested), self.comparison(model, &tested, json)))
    }

    fn comparison(&self, model: &Model, tested: &Evaluation, json: &mut Value) -> String {
        match (tested.worst_class().zip(self.data.guessing_accuracy()), self.data.guessing_rmse()) {
            (Some(((class, accuracy), guessing)), _) => {
                json["worst_class"] = model.label(class).into();
                json["worst_class_accuracy"] = accuracy.into();
                json["guessing_accuracy"] = guessing.into();
                format!(
                    "worst class {:?}: {}; always guessing the commonest class would score {}\n",
                    model.label(class),
                    percent(accuracy),
                    percent(guessing)
                )
            }
            (_, Some(guessing)) if tested.rmse.is_some() => {
                json["guessing_rmse"] = guessing.into();
                format!("always guessing the mean would give an RMSE of {guessing}\n")
            }
            _ => String::new(),
        }
    }
}
