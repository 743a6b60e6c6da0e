//! The option of commands that predict.

use picnn_std::Model;

use crate::output::note;

#[derive(clap::Args)]
pub struct Precision {
    /// Predict in half precision, which is faster and less exact, on a CPU that has it (Raspberry Pi 5)
    #[arg(long)]
    half: bool,
}

impl Precision {
    pub fn apply(&self, mut model: Model) -> Model {
        if self.half && !model.set_half_precision(true) {
            note("note: this CPU has no half precision, so --half changes nothing");
        }
        model
    }
}
