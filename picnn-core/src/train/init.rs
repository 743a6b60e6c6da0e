//! The weights that training starts from.

use core::ops::Range;

use crate::{Activation, Error, Plan, Step, Weights};

/// The slope that a PReLU starts with, as in its paper.
const FIRST_SLOPE: f32 = 0.25;

impl<Steps: AsRef<[Step]>> Plan<Steps> {
    /// Fills θ with starting values. The same seed gives the same θ on every CPU.
    ///
    /// Weights are uniform: He's range where a ReLU follows, Glorot's elsewhere. Biases are zero.
    pub fn initialise(&self, seed: u64, theta: &mut [f32]) -> Result<(), Error> {
        Error::check_length("θ", self.parameters(), theta.len()).map(|()| self.fill_from(0, seed, theta))
    }

    /// The same for θ without its frozen part, which is [`Plan::head_len`] long.
    pub fn initialise_head(&self, seed: u64, head: &mut [f32]) -> Result<(), Error> {
        Error::check_length("the head", self.head_len(), head.len())
            .map(|()| self.fill_from(self.trainable().start, seed, head))
    }

    /// `values` is θ from `start`.
    fn fill_from(&self, start: usize, seed: u64, values: &mut [f32]) {
        let mut random = fastrand::Rng::with_seed(seed);
        let within = |range: Range<usize>| range.start - start..range.end - start;
        values.fill(0.0);
        for (index, step) in self.steps().iter().enumerate() {
            let mut spread =
                |limit: f32| values[within(step.weights())].fill_with(|| (random.f32() * 2.0 - 1.0) * limit);
            let is_learned = step.offset >= start && !step.layer().int8;
            match step.layer().kind.weights() {
                Weights::Scales => {
                    values[within(step.statistics())][step.kernel().weights..].fill(1.0);
                    if is_learned {
                        values[within(step.weights())].fill(1.0);
                    }
                }
                _ if !is_learned => {}
                Weights::None | Weights::Values => {}
                Weights::Slopes => values[within(step.weights())].fill(FIRST_SLOPE),
                Weights::Centres => {
                    // Squared distances grow with the inputs' number, so the units start that much wider.
                    spread(1.0);
                    values[within(step.biases())].fill(libm::logf(2.0 / step.input().size() as f32));
                }
                Weights::ByMap | Weights::ByTap => {
                    spread(libm::sqrtf(3.0 * variance(step, &self.steps()[index + 1..])))
                }
            }
        }
    }
}

/// The variance of weights that keeps the signal's size steady through `step`.
fn variance(step: &Step, later: &[Step]) -> f32 {
    let fan_in = (step.kernel().weights / step.kernel().biases) as f32;
    let fan_out = match step.layer().kind.weights() {
        Weights::ByTap => fan_in,
        _ => (step.kernel().geometry.taps() * step.kernel().biases) as f32,
    };
    // The activation may belong to a pool or an add further on.
    let unweighted = later.iter().take_while(|step| step.macs() == 0);
    let mut activations = core::iter::once(step).chain(unweighted).map(|step| step.layer().activation);
    match activations.find(|&activation| activation != Activation::None) {
        Some(Activation::Relu | Activation::Relu6 | Activation::LeakyRelu) => 2.0 / fan_in,
        Some(Activation::HardSwish | Activation::Silu | Activation::Gelu | Activation::Elu) => 2.0 / fan_in,
        _ => 2.0 / (fan_in + fan_out),
    }
}
