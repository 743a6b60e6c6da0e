//! Giving an imported model the preprocessing that its file leaves out.

use picnn_core::Pictures;

use super::Model;
use super::normalise::compose;
use crate::{Error, Result};

impl Model {
    /// Tells an imported model how its pictures were prepared: each 8-bit value became `value * scale + offset`.
    /// There is one `[scale, offset]` for all channels, or one for each. From then on it takes raw pixels.
    pub fn set_picture_scaling(&mut self, pairs: &[[f32; 2]]) -> Result<()> {
        if self.takes_pictures() {
            return Err(Error::mismatch("the model has its preprocessing already", "leave it as it is"));
        }
        picnn_core::Scaling(pairs).check(self.input().channels)?;
        let sane = !pairs.is_empty() && pairs.as_flattened().iter().all(|number| number.is_finite());
        Error::require(sane, "the scaling", format!("{pairs:?}"), "finite numbers")?;
        self.compiled.take();
        (self.labels.scaling, self.labels.pictures) = (compose(pairs, &self.labels.scaling), Pictures::Mixed);
        self.plan.steps()[0].set_scaling(picnn_core::Scaling(&self.labels.scaling), &mut self.theta);
        Ok(())
    }
}
