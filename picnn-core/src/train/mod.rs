//! What training needs besides the layers: a start, a cost, a way downhill, and a check of the slope.

mod augment;
mod check;
mod cost;
mod init;
mod optimizer;
mod schedule;
mod statistics;

pub use augment::Augment;
pub use check::{GradientCheck, check_gradient};
pub use cost::{Cost, Target, class_of};
pub use optimizer::{Adagrad, Adam, Optimizer, RmsProp, Sgd, Update};
pub use schedule::{Progress, Schedule};
