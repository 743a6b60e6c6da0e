//! What happened in a training run.

/// How a model did on the samples that were held back from training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validation {
    /// The mean cost.
    pub loss: f32,
    /// The share in the right class, from 0 to 1; `None` for regression.
    pub accuracy: Option<f32>,
    /// The root of the mean squared error, in the targets' units; `None` for classes.
    pub rmse: Option<f32>,
}

/// One pass through the training data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// Which it is, from 1.
    pub number: usize,
    /// The mean cost of its samples as they were learned: the training error.
    pub loss: f32,
    /// `None` if no samples were held back.
    pub validation: Option<Validation>,
    /// The mean learning rate of its steps.
    pub rate: f32,
    /// How long its steps took.
    pub seconds: f32,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It ran all its epochs.
    Epochs,
    /// The training error fell to the target.
    TargetError,
    /// A batch's gradient was smaller than the limit.
    SmallGradient,
    /// The validation loss stopped improving.
    NoImprovement,
    /// It was told to stop. With a checkpoint, it can be resumed.
    Interrupted,
}

/// A whole run, with the epochs from before it was resumed.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    /// The finished epochs.
    pub epochs: Vec<Epoch>,
    /// Why it ended.
    pub stop: Stop,
    /// The epoch whose weights the model has, when early stopping chose one.
    pub best: Option<usize>,
    /// The samples learned from in a second of training steps.
    pub samples_per_second: f64,
}
