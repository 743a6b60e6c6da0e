//! Bringing data to a model's shape and classes, or saying why it does not suit.

use super::Model;
use crate::{Dataset, Error, Result};

impl Model {
    /// The data in the model's shape. Only a flat table, or a flat input, may be reshaped.
    pub(crate) fn match_shape(&self, data: &Dataset) -> Result<Dataset> {
        let (own, theirs) = (self.input(), data.shape());
        if own != theirs && (own.size() != theirs.size() || (own.pixels() > 1 && theirs.pixels() > 1)) {
            let problem = format!("the samples have shape {theirs}, and the network takes {own}");
            return Err(Error::mismatch(problem, "change the network's input, or give data of its shape"));
        }
        if let Some((own, theirs)) =
            self.column_names().iter().zip(data.column_names()).find(|(own, theirs)| own != theirs)
        {
            let problem = format!("the data has the column {theirs:?} where the model expects {own:?}");
            return Err(Error::mismatch(problem, "read it with `Reader::expecting_columns`"));
        }
        Ok(data.clone().reshape(own)?)
    }

    /// The data in the model's shape, with its classes numbered as the model's are.
    pub fn match_data(&self, data: &Dataset) -> Result<Dataset> {
        let (data, has_classes) = (self.match_shape(data)?, !data.class_names().is_empty());
        if data.target_width() == 0 {
            return Err(Error::mismatch(
                "the data has no labels",
                "give them in a column or in a file of their own",
            ));
        }
        if has_classes {
            return Ok(data.clone().match_classes(&self.names_for(&data)?)?);
        }
        if data.target_width() != self.outputs() {
            let problem = format!(
                "each target has {} values, and the network gives {}",
                data.target_width(),
                self.outputs()
            );
            return Err(Error::mismatch(
                problem,
                "make the last layer and the targets as wide as each other",
            ));
        }
        Ok(data)
    }

    /// Its class names or, while it has none, those that the data gives its outputs.
    pub(crate) fn names_for(&self, data: &Dataset) -> Result<Vec<String>> {
        let (theirs, classes) = (data.class_names(), self.class_count());
        if !self.class_names().is_empty() || theirs.is_empty() {
            return Ok(self.class_names().to_vec());
        }
        if !self.is_new
            && self.usual_cost(true) == crate::Cost::Mse
            && self.outputs() == 1
            && theirs.len() > 2
        {
            return Err(Error::mismatch(
                "the labels were read as classes, and the model gives a quantity",
                "read them for regression",
            ));
        }
        // Whole numbers that the data has only some of stand for the outputs with those numbers.
        if theirs.len() != classes && theirs.iter().all(|name| name.parse::<i64>().is_ok()) {
            return Ok((0..classes).map(|class| class.to_string()).collect());
        }
        if theirs.len() != classes {
            let problem = format!(
                "the data has {} classes, and the network has {} outputs",
                theirs.len(),
                self.outputs()
            );
            return Err(Error::mismatch(problem, "give its last layer a unit for each class"));
        }
        Ok(theirs.to_vec())
    }
}
