//! In inference a batch normalisation only scales and shifts, which the layer before it can do.

use super::edges;
use crate::ops::inverse_std;
use crate::{Activation, Error, Kind, Plan, Step};

impl Step {
    /// What a batch normalisation does to one channel in inference.
    fn scale_and_offset(&self, channel: usize, theta: &[f32]) -> [f32; 2] {
        let own = &theta[self.learned()];
        let statistics = &theta[self.statistics()];
        let channels = self.kernel().weights;
        let scale = own[channel] * inverse_std(&self.node, statistics[channels + channel]);
        [scale, own[channels + channel] - statistics[channel] * scale]
    }

    /// Makes a batch normalisation's weights and biases those of the 1x1 depthwise convolution that does
    /// the same in inference. Any other layer's are left alone.
    pub fn absorb_statistics(&self, theta: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.statistics().end, theta.len().min(self.statistics().end))?;
        let is_batch_norm = matches!(self.layer().kind, Kind::BatchNorm { .. });
        for channel in (0..self.kernel().weights).filter(|_| is_batch_norm) {
            [theta[self.offset + channel], theta[self.biases().start + channel]] =
                self.scale_and_offset(channel, theta);
        }
        Ok(())
    }
}

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Folds layer `number`, if it is a batch normalisation, into the weights of the convolution or dense
    /// layer just before it, and says whether it could. The caller then leaves the layer out, and gives
    /// its activation to that one.
    pub fn fold_batch_norm(&self, number: usize, theta: &mut [f32]) -> Result<bool, Error> {
        Error::check_length("θ", self.parameters(), theta.len())?;
        let Some([before, norm]) = self.steps().get(number.wrapping_sub(2)..number) else { return Ok(false) };
        let by_tap = matches!(before.layer().kind, Kind::Depthwise(_));
        let foldable = matches!(norm.layer().kind, Kind::BatchNorm { .. })
            && (by_tap || matches!(before.layer().kind, Kind::Conv { .. } | Kind::Dense { .. }))
            && !before.layer().int8
            && before.layer().activation == Activation::None
            && edges::reads_alone(self.steps(), number);
        let channels = norm.kernel().weights;
        let each = before.kernel().weights / norm.kernel().weights.max(1);
        for channel in (0..channels).filter(|_| foldable) {
            let [scale, offset] = norm.scale_and_offset(channel, theta);
            let (first, step) = if by_tap { (channel, channels) } else { (channel * each, 1) };
            theta[before.weights()][first..]
                .iter_mut()
                .step_by(step)
                .take(each)
                .for_each(|weight| *weight *= scale);
            let bias = &mut theta[before.biases()][channel];
            *bias = *bias * scale + offset;
        }
        Ok(foldable)
    }
}
