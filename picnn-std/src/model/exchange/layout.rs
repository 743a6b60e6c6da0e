//! Which of an input's axes are its rows, columns and channels. A file does not say, so each way is tried until
//! one fits its operators. Dense layers fit any, and then the first way stands.

use std::cmp::Reverse;

use super::flow::Channels;
use super::{Problem, unsupported};
use crate::{Error, Model, Shape};

/// More channels than this are more than a board's sensors have.
const SENSOR_CHANNELS: usize = 16;

#[derive(Clone, Copy)]
pub enum Layout {
    /// A picture or a signal, with an axis for its channels.
    Channels(Channels),
    /// A grey picture that has no such axis.
    Grey,
}

impl Layout {
    #[cfg(feature = "onnx")]
    pub const FIRST: Self = Self::Channels(Channels::First);
    pub const LAST: Self = Self::Channels(Channels::Last);

    /// The ways to take an input of these `dims` that leave its values in their order, the likeliest first.
    pub fn in_order(dims: &[usize]) -> Vec<Self> {
        match *dims {
            [_, steps, channels] if channels <= SENSOR_CHANNELS && steps > 2 * channels => {
                vec![Self::LAST, Self::Grey]
            }
            [_, rows, columns] if rows > 1 && columns > 1 => vec![Self::Grey, Self::LAST],
            _ => vec![Self::LAST],
        }
    }

    /// The same where channels may also come first. That is likely of a picture's one or three, and in a graph
    /// that `has_windows`, unless a picture's are last.
    #[cfg(feature = "onnx")]
    pub fn any(dims: &[usize], has_windows: bool) -> Vec<Self> {
        let is_likely = match *dims {
            [_, _, _, 1 | 3] => false,
            [_, 1 | 3, _, _] => true,
            _ => has_windows,
        };
        let mut layouts = Self::in_order(dims);
        layouts.insert(if is_likely { 0 } else { layouts.len() }, Self::FIRST);
        layouts
    }

    pub fn channels(self) -> Channels {
        match self {
            Self::Channels(channels) => channels,
            Self::Grey => Channels::Last,
        }
    }

    /// The shape of a sample that has these `sides`, once its channels are last.
    pub fn shape(self, sides: &[usize]) -> Shape {
        match (self, sides) {
            (_, &[rows, columns, channels]) => Shape::new(rows, columns, channels),
            (Self::Grey, &[rows, columns]) => Shape::new(rows, columns, 1),
            (_, &[steps, channels]) => Shape::new(1, steps, channels),
            _ => Shape::flat(sides.iter().product()),
        }
    }
}

/// How far an import got before it met a problem.
pub struct Stopped {
    /// The operators that were understood.
    pub after: usize,
    pub problem: Problem,
}

/// The model of the first layout that fits, or else the problem of the one that got furthest.
pub fn first_that_fits(
    layouts: &[Layout],
    import: impl Fn(Layout) -> Result<Model, Stopped>,
) -> Result<Model, Error> {
    let mut failures = vec![];
    for &layout in layouts {
        match import(layout) {
            Ok(model) => return Ok(model),
            // Another layout would be no answer to a lack of memory.
            Err(Stopped { problem: Problem::Failed(error), .. }) => return Err(error),
            Err(stopped) => failures.push(stopped),
        }
    }
    let furthest = failures.into_iter().min_by_key(|stopped| Reverse(stopped.after));
    Err(unsupported(furthest.map_or("no input".into(), |stopped| stopped.problem)))
}
