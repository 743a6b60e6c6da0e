//! Bringing data to a model's shape and classes, or saying why it does not suit.

use super::Model;
use crate::{Dataset, Error, Result, Shape, Target};

/// Whether the same values in the same order make a sample of either shape.
fn are_alike(one: Shape, other: Shape) -> bool {
    let sides =
        |shape: Shape| [shape.rows, shape.columns, shape.channels].into_iter().filter(|&side| side > 1);
    one.size() == other.size() && (one.pixels() == 1 || other.pixels() == 1 || sides(one).eq(sides(other)))
}

/// Whether values could be the probabilities of classes: shares of 1, or a single one's share.
fn are_probabilities(values: &[f32]) -> bool {
    // Shares are often written with only two or three places.
    let is_whole = values.len() == 1 || (values.iter().sum::<f32>() - 1.0).abs() < 0.05;
    is_whole && values.iter().all(|value| (0.0..=1.0).contains(value))
}

impl Model {
    /// The data in the model's shape. Only what keeps its axes, or has none, may be reshaped.
    pub(crate) fn match_shape(&self, data: &Dataset) -> Result<Dataset> {
        let (own, theirs) = (self.input(), data.shape());
        if !are_alike(own, theirs) {
            let problem = format!("the samples have shape {theirs}, and the network takes {own}");
            return Err(Error::mismatch(problem, "change the network's input, or give data of its shape"));
        }
        if let Some((own, theirs)) =
            self.column_names().iter().zip(data.column_names()).find(|(own, theirs)| own != theirs)
        {
            let problem = format!("the data has the column {theirs:?} where the model expects {own:?}");
            return Err(Error::mismatch(problem, "read it with `Reader::expecting_columns`"));
        }
        let data = self.interleaved(data)?.reshape(own)?;
        if data.is_from_pictures() { self.adapt(&data) } else { Ok(data) }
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

    /// Whether the targets of `data` stand for classes. Values do only as a classifier's probabilities.
    pub(crate) fn classifies_on(&self, data: &Dataset) -> bool {
        let is_class = |index| match data.target(index) {
            Some(Target::Values(values)) => are_probabilities(values),
            _ => true,
        };
        !data.class_names().is_empty() || (self.classifies() && (0..data.len()).all(is_class))
    }

    /// Whether its classes are only the numbers that an import gives to plain outputs, which may as well be
    /// quantities.
    pub(super) fn may_give_quantities(&self) -> bool {
        let mut names = self.class_names().iter().enumerate();
        self.network.last_activation() == crate::Activation::None
            && names.all(|(class, name)| name.parse() == Ok(class))
    }

    /// Its class names or, while it has none, those that the data gives its outputs. Quantities have none.
    pub(crate) fn names_for(&self, data: &Dataset) -> Result<Vec<String>> {
        let (theirs, classes) = (data.class_names(), self.class_count());
        if self.may_give_quantities() && !self.classifies_on(data) {
            return Ok(vec![]);
        }
        if !self.class_names().is_empty() || theirs.is_empty() {
            return Ok(self.class_names().to_vec());
        }
        if !self.is_new()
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
