//! Training, in three levels: [`Objective`] gives a gradient, [`Learner`] takes a step, and [`Trainer`]
//! runs the epochs.

mod advice;
mod checkpoint;
mod group;
mod history;
mod learner;
mod objective;
mod prepare;
mod rounds;
mod run;
mod trainer;
mod units;

pub use advice::Advice;
pub(crate) use advice::FEW;
pub use history::{Epoch, History, Stop, Validation};
pub use learner::Learner;
pub use objective::{Example, Objective, Setup};
pub use trainer::Trainer;
pub(crate) use units::Units;
