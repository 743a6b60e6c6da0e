//! Optimisers. They know nothing of layers: each is given θ and a gradient. All take PyTorch's steps.

use crate::kernels::simd::dispatch;
use crate::threads::Threads;
use crate::{Join, MAX_LANES};

/// What an optimiser is given for one step.
pub struct Update<'a> {
    /// The weights to move.
    pub theta: &'a mut [f32],
    /// The cost's gradient at `theta`.
    pub gradient: &'a [f32],
    /// [`Optimizer::state_per_weight`] values for each weight: zeros at first, then as it left them.
    pub state: &'a mut [f32],
    /// The learning rate now.
    pub rate: f32,
    /// Which step this is, from 1.
    pub count: u64,
    /// Lets it share a long θ among threads.
    pub join: Option<Join>,
}

/// A rule that moves θ downhill. Its caller keeps its state, so any optimiser fits in a `static` and
/// can be saved in a checkpoint.
///
/// ```
/// use picnn_core::{Optimizer, Update};
///
/// /// Steps by the gradient's sign alone.
/// #[derive(Debug)]
/// struct Sign;
///
/// impl Optimizer for Sign {
///     fn step(&self, update: Update) {
///         for (weight, slope) in update.theta.iter_mut().zip(update.gradient) {
///             *weight -= update.rate * slope.signum();
///         }
///     }
/// }
///
/// let mut theta = [1.0, 1.0];
/// let gradient = &[3.0, -0.1];
/// Sign.step(Update { theta: &mut theta, gradient, state: &mut [], rate: 0.5, count: 1, join: None });
/// assert_eq!(theta, [0.5, 1.5]);
/// ```
pub trait Optimizer: core::fmt::Debug + Send + Sync {
    /// Takes one step.
    fn step(&self, update: Update);

    /// How many values it remembers for each weight.
    fn state_per_weight(&self) -> usize {
        0
    }

    /// A learning rate that suits it, for callers that name none.
    fn usual_rate(&self) -> f32 {
        0.001
    }
}

impl<O: Optimizer + ?Sized> Optimizer for &O {
    fn step(&self, update: Update) {
        O::step(self, update);
    }

    fn state_per_weight(&self) -> usize {
        O::state_per_weight(self)
    }

    fn usual_rate(&self) -> f32 {
        O::usual_rate(self)
    }
}

/// Applies `rule` to each weight, its gradient with weight decay, and its `N` values of state. The
/// compiler turns the loop into vector code.
#[inline(always)]
fn each_weight<const N: usize>(
    update: Update,
    decay: f32,
    rule: impl Fn(&mut f32, f32, &mut [f32; N]) + Copy + Sync,
) {
    let Update { theta, gradient, state, join, .. } = update;
    let len = theta.len();
    let mut rest = state;
    let states: [_; N] = core::array::from_fn(|_| rest.split_off_mut(..len).expect("the state is too short"));
    in_halves(theta, &gradient[..len], states, join, &|theta, gradient, states| {
        dispatch!(MAX_LANES, _simd => sweep(theta, gradient, states, decay, rule));
    });
}

/// Halves the weights until they are too few to be worth another thread.
fn in_halves<const N: usize>(
    theta: &mut [f32],
    gradient: &[f32],
    mut states: [&mut [f32]; N],
    join: Option<Join>,
    work: &(impl Fn(&mut [f32], &[f32], [&mut [f32]; N]) + Sync),
) {
    if !Threads::POSSIBLE || join.is_none() || theta.len() < 1 << 15 {
        return work(theta, gradient, states);
    }
    let half = (theta.len() / 2).next_multiple_of(MAX_LANES);
    let (front, back) = theta.split_at_mut(half);
    let (early, late) = gradient.split_at(half);
    let firsts = states.each_mut().map(|state| state.split_off_mut(..half).unwrap_or_default());
    Threads { count: 2, join }.both(
        &mut [],
        |_, _| in_halves(front, early, firsts, join, work),
        |_, _| in_halves(back, late, states, join, work),
    );
}

#[inline(always)]
fn sweep<const N: usize>(
    theta: &mut [f32],
    gradient: &[f32],
    states: [&mut [f32]; N],
    decay: f32,
    rule: impl Fn(&mut f32, f32, &mut [f32; N]),
) {
    let states = states.map(|state| &mut state[..theta.len()]);
    for (index, (weight, slope)) in theta.iter_mut().zip(gradient).enumerate() {
        let mut state = core::array::from_fn(|n| states[n][index]);
        rule(weight, slope + decay * *weight, &mut state);
        *weight = settle(*weight);
        for n in 0..N {
            states[n][index] = settle(state[n]);
        }
    }
}

/// What keeps decaying would turn denormal, and slow every later step. It becomes zero first, but for on a
/// microcontroller, where the test would cost more than it saves.
#[inline(always)]
fn settle(value: f32) -> f32 {
    if cfg!(not(target_os = "none")) && value.abs() < 1e-30 { 0.0 } else { value }
}

/// Stochastic gradient descent with momentum: v = μ·v + gradient, then θ −= rate·v.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sgd {
    /// μ.
    pub momentum: f32,
    /// Whether to step by gradient + μ·v instead, looking ahead.
    pub nesterov: bool,
    /// This times θ is added to the gradient.
    pub weight_decay: f32,
}

impl Sgd {
    /// Plain momentum.
    pub const fn new(momentum: f32) -> Self {
        Self { momentum, nesterov: false, weight_decay: 0.0 }
    }

    /// Plain momentum with no buffer for the gradient, so a device holds two copies of θ and not three.
    /// Call it after [`Batch::learn`](crate::Batch::learn) has added a batch's gradient to `velocity`.
    pub fn step_in_place(theta: &mut [f32], velocity: &mut [f32], rate: f32, momentum: f32) {
        #[inline(always)]
        fn sweep(theta: &mut [f32], velocity: &mut [f32], rate: f32, momentum: f32) {
            for (weight, velocity) in theta.iter_mut().zip(velocity) {
                (*weight, *velocity) = (*weight - rate * *velocity, settle(momentum * *velocity));
            }
        }
        dispatch!(MAX_LANES, _simd => sweep(theta, velocity, rate, momentum));
    }
}

impl Optimizer for Sgd {
    fn step(&self, update: Update) {
        let Self { momentum, nesterov, weight_decay } = *self;
        let rate = update.rate;
        each_weight(update, weight_decay, move |weight, slope, [velocity]| {
            *velocity = momentum * *velocity + slope;
            *weight -= rate * if nesterov { slope + momentum * *velocity } else { *velocity };
        });
    }

    fn state_per_weight(&self) -> usize {
        1
    }

    fn usual_rate(&self) -> f32 {
        0.05
    }
}

/// Adam, and with `decoupled` AdamW.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adam {
    /// How slowly the means of the gradient and of its square forget.
    pub betas: [f32; 2],
    /// Keeps the divisor from zero.
    pub epsilon: f32,
    /// This times θ is added to the gradient, or with `decoupled` to the step.
    pub weight_decay: f32,
    /// Whether weight decay bypasses the means.
    pub decoupled: bool,
}

impl Adam {
    /// Adam with its usual settings.
    pub const fn new() -> Self {
        Self { betas: [0.9, 0.999], epsilon: 1e-8, weight_decay: 0.0, decoupled: false }
    }

    /// AdamW, whose usual decay is 0.01.
    pub const fn with_decoupled_decay(weight_decay: f32) -> Self {
        Self { weight_decay, decoupled: true, ..Self::new() }
    }
}

impl Default for Adam {
    fn default() -> Self {
        Self::new()
    }
}

impl Optimizer for Adam {
    fn step(&self, update: Update) {
        let Self { betas: [first, second], epsilon, weight_decay, decoupled } = *self;
        let filled = |beta: f32| (1.0 - libm::pow(beta.into(), update.count as f64)) as f32;
        let rate = update.rate / filled(first);
        let unbias = 1.0 / filled(second);
        let (decay, kept) =
            if decoupled { (0.0, 1.0 - update.rate * weight_decay) } else { (weight_decay, 1.0) };
        each_weight(update, decay, move |weight, slope, [mean, square]| {
            *mean = first * *mean + (1.0 - first) * slope;
            *square = second * *square + (1.0 - second) * slope * slope;
            *weight = kept * *weight - rate * *mean / (sqrt(*square * unbias) + epsilon);
        });
    }

    fn state_per_weight(&self) -> usize {
        2
    }

    fn usual_rate(&self) -> f32 {
        0.003
    }
}

/// Adagrad: each weight's rate falls with the sum of its squared gradients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adagrad {
    /// Keeps the divisor from zero.
    pub epsilon: f32,
    /// This times θ is added to the gradient.
    pub weight_decay: f32,
}

impl Default for Adagrad {
    fn default() -> Self {
        Self { epsilon: 1e-10, weight_decay: 0.0 }
    }
}

impl Optimizer for Adagrad {
    fn step(&self, update: Update) {
        let Self { epsilon, weight_decay } = *self;
        let rate = update.rate;
        each_weight(update, weight_decay, move |weight, slope, [sum]| {
            *sum += slope * slope;
            *weight -= rate * slope / (sqrt(*sum) + epsilon);
        });
    }

    fn state_per_weight(&self) -> usize {
        1
    }

    fn usual_rate(&self) -> f32 {
        0.02
    }
}

/// RMSprop: each weight's rate falls with a running mean of its squared gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RmsProp {
    /// How slowly the mean forgets.
    pub alpha: f32,
    /// Keeps the divisor from zero.
    pub epsilon: f32,
    /// This times θ is added to the gradient.
    pub weight_decay: f32,
}

impl Default for RmsProp {
    fn default() -> Self {
        Self { alpha: 0.99, epsilon: 1e-8, weight_decay: 0.0 }
    }
}

impl Optimizer for RmsProp {
    fn step(&self, update: Update) {
        let Self { alpha, epsilon, weight_decay } = *self;
        let rate = update.rate;
        each_weight(update, weight_decay, move |weight, slope, [square]| {
            *square = alpha * *square + (1.0 - alpha) * slope * slope;
            *weight -= rate * slope / (sqrt(*square) + epsilon);
        });
    }

    fn state_per_weight(&self) -> usize {
        1
    }
}

/// Where there are vectors `std` is linked, and only its square root becomes a vector instruction.
#[inline(always)]
fn sqrt(value: f32) -> f32 {
    cfg_select! {
        simd => value.sqrt(),
        _ => libm::sqrtf(value),
    }
}
