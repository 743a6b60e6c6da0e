//! What each sample's outputs should be.

use picnn_core::Target;

use crate::data::Problem;

pub const MAX_CLASSES: usize = 1 << 16;

/// The targets of all the samples in a store.
pub enum Targets {
    None,
    Classes { classes: Vec<u32>, names: Vec<String> },
    Values { values: Vec<f32>, width: usize },
}

impl Targets {
    #[inline]
    pub fn get(&self, row: usize) -> Option<Target<'_>> {
        match self {
            Self::None => None,
            Self::Classes { classes, .. } => Some(Target::Class(classes[row])),
            Self::Values { values, width } => Some(Target::Values(&values[row * width..][..*width])),
        }
    }
}

pub fn check_classes(count: usize) -> Result<(), Problem> {
    match count {
        ..=MAX_CLASSES => Ok(()),
        _ => Err(Problem::TooLarge { limit: MAX_CLASSES as u64, what: "classes" }),
    }
}
