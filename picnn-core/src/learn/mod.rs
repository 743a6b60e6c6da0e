//! What training needs besides the layers: a start, a cost, a way downhill, and a check of the slope.

mod check;
mod cost;
mod init;
mod optimizer;

pub use check::{GradientCheck, check_gradient};
pub use cost::{Cost, Target, class_of};
pub use optimizer::{Adagrad, Adam, Optimizer, RmsProp, Sgd, Update};
