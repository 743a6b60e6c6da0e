//! Checks a gradient against finite differences.

/// The weight whose gradient disagrees most with the cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GradientCheck {
    /// Its place in the gradient.
    pub index: usize,
    /// What the gradient says.
    pub analytic: f32,
    /// What the cost does when the weight moves.
    pub numeric: f32,
    /// Their difference, as a share of the larger, or of a tenth of the largest gradient if that is more.
    pub error: f32,
}

impl GradientCheck {
    /// Whether the difference is no more than `f32`'s rounding explains: 2%.
    pub fn passed(&self) -> bool {
        self.error <= 0.02
    }
}

/// Moves each weight of `theta` in turn, and compares the change in `cost` with `gradient`.
///
/// A large step may cross a ReLU's corner and a small one drowns in rounding, so each weight gets several
/// and keeps the one that agrees best. `theta` ends as it began.
pub fn check_gradient<E>(
    theta: &mut [f32],
    gradient: &[f32],
    mut cost: impl FnMut(&[f32]) -> Result<f32, E>,
) -> Result<GradientCheck, E> {
    let floor = 0.1 * gradient.iter().fold(1e-3, |largest: f32, slope| largest.max(slope.abs()));
    let here = cost(theta)?;
    let mut worst = GradientCheck::default();
    for (index, &analytic) in gradient.iter().enumerate().take(theta.len()) {
        let weight = theta[index];
        let mut best = GradientCheck { index, analytic, numeric: f32::NAN, error: f32::INFINITY };
        for step in [3e-3, 1e-2, 1e-3, 3e-2, 3e-4, 1e-4] {
            let [above, below] = [step, -step].map(|change| {
                theta[index] = weight + change;
                cost(theta)
            });
            theta[index] = weight;
            let above = above?;
            let below = below?;
            for numeric in [(above - below) / (2.0 * step), (above - here) / step, (here - below) / step] {
                let error = (numeric - analytic).abs() / numeric.abs().max(analytic.abs()).max(floor);
                if error < best.error {
                    (best.numeric, best.error) = (numeric, error);
                }
            }
            if best.error < 2e-3 {
                break;
            }
        }
        if best.error > worst.error {
            worst = best;
        }
    }
    Ok(worst)
}
