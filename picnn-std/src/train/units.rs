//! Regression learns standardised targets, since a price or a distance may be of any size. The model that
//! the user gets has the real units folded into its last weights.

use picnn_core::{Step, Weights};

use crate::{Activation, Dataset, Kind, Model, Result, Target};

/// The centre and spread of each output channel's targets; empty where targets are learned as they are.
#[derive(Default)]
pub(crate) struct Units(Vec<[f32; 2]>);

/// All the targets' values, one sample's after another's.
pub(super) fn values(data: &Dataset) -> impl Iterator<Item = f32> {
    let of_sample = |index| if let Some(Target::Values(values)) = data.target(index) { values } else { &[] };
    (0..data.len()).flat_map(of_sample).copied()
}

/// The last layer with weights, if scaling those scales the outputs, and whether an offset gets through too.
fn head(model: &Model) -> Option<(Step, bool)> {
    let mut offsets = true;
    for step in model.plan().steps().iter().rev() {
        match step.layer().activation {
            Activation::None => {}
            Activation::Relu | Activation::LeakyRelu => offsets = false,
            _ => return None,
        }
        match step.layer().kind {
            kind if matches!(kind.weights(), Weights::ByMap | Weights::ByTap | Weights::Scales) => {
                return Some((*step, offsets));
            }
            Kind::MaxPool(_) | Kind::AvgPool(_) | Kind::GlobalAvgPool | Kind::Resize { .. } => {}
            Kind::Flatten | Kind::Dropout { .. } | Kind::Activation => {}
            _ => return None,
        }
    }
    None
}

impl Units {
    /// `data`'s targets are as wide as the model's outputs.
    pub fn fit(model: &Model, data: &Dataset) -> Self {
        let Some((head, offsets)) = head(model).filter(|_| !model.classifies() && !data.is_empty()) else {
            return Self::default();
        };
        let channels = head.biases().len();
        let means = |of: &dyn Fn(usize, f64) -> f64| {
            let (mut sums, count) = (vec![0.0; channels], data.len() * (model.outputs() / channels));
            for (channel, value) in (0..channels).cycle().zip(values(data)) {
                sums[channel] += of(channel, value.into()) / count as f64;
            }
            sums
        };
        let centres = means(&|_, value| if offsets { value } else { 0.0 });
        let variances = means(&|channel, value| (value - centres[channel]).powi(2));
        let pair = |(&centre, variance): (&f64, f64)| {
            // Less than this is rounding, on a target that never varies.
            let varies = variance > 1e-18 * centre * centre && (variance.sqrt() as f32).is_normal();
            [centre as f32, if varies { variance.sqrt() as f32 } else { 1.0 }]
        };
        Self(centres.iter().zip(variances).map(pair).collect())
    }

    /// Turns a mean squared error back into real units: exactly for one target, on average for several.
    pub fn variance(&self) -> f32 {
        let variances = self.0.iter().map(|[_, spread]| spread * spread);
        if self.0.is_empty() { 1.0 } else { variances.sum::<f32>() / self.0.len() as f32 }
    }

    pub fn standardise(&self, data: &Dataset) -> Result<Dataset> {
        if self.0.is_empty() {
            return Ok(data.clone());
        }
        let units = self.0.iter().cycle();
        let standard = values(data).zip(units).map(|(value, [centre, spread])| (value - centre) / spread);
        Ok(data.clone().with_values(standard.collect())?)
    }

    /// Makes a model that gives standardised targets give real ones.
    pub fn make_real(&self, model: &mut Model) {
        self.rescale(model, |[centre, spread]| [spread, centre]);
    }

    /// The reverse.
    pub fn make_standard(&self, model: &mut Model) {
        self.rescale(model, |[centre, spread]| [1.0 / spread, -centre / spread]);
    }

    fn rescale(&self, model: &mut Model, scale_and_offset: impl Fn([f32; 2]) -> [f32; 2]) {
        let Some((head, _)) = head(model).filter(|_| !self.0.is_empty()) else { return };
        let (theta, channels) = (model.theta_mut(), self.0.len());
        // How many neighbouring weights belong to one channel.
        let run =
            if head.layer().kind.weights() == Weights::ByTap { 1 } else { head.weights().len() / channels };
        for (weights, &units) in theta[head.weights()].chunks_mut(run).zip(self.0.iter().cycle()) {
            weights.iter_mut().for_each(|weight| *weight *= scale_and_offset(units)[0]);
        }
        for (bias, &units) in theta[head.biases()].iter_mut().zip(&self.0) {
            let [scale, offset] = scale_and_offset(units);
            *bias = *bias * scale + offset;
        }
    }
}
