//! Activations, and the layers that work on one value or two at a time.

use std::f64::consts::{PI, SQRT_2};

use picnn_core::*;

use super::{Maps, Tape, Var};

/// How the gradient of the larger of two values is shared. A tie halves it, as in PyTorch.
pub(super) fn shares(a: f64, b: f64) -> [f64; 2] {
    if a == b { [0.5; 2] } else { [f64::from(a > b), f64::from(a < b)] }
}

/// An activation's value and derivative at `x`, and its corners.
fn function(activation: Activation, leak: f64, x: f64) -> (f64, f64, &'static [f64]) {
    let sigmoid = 1.0 / (1.0 + (-x).exp());
    let hard_sigmoid = (x / 6.0 + 0.5).clamp(0.0, 1.0);
    let hard_slope = f64::from(x.abs() < 3.0) / 6.0;
    match activation {
        Activation::None => (x, 1.0, &[]),
        Activation::Relu => (x.max(0.0), f64::from(x > 0.0), &[0.0]),
        Activation::Relu6 => (x.clamp(0.0, 6.0), f64::from(x > 0.0 && x < 6.0), &[0.0, 6.0]),
        Activation::LeakyRelu => (x.max(leak * x), if x > 0.0 { 1.0 } else { leak }, &[0.0]),
        Activation::Tanh => (x.tanh(), x.cosh().powi(-2), &[]),
        Activation::Sigmoid => (sigmoid, sigmoid * (1.0 - sigmoid), &[]),
        Activation::Arctan => (x.atan(), 1.0 / (1.0 + x * x), &[]),
        Activation::HardSigmoid => (hard_sigmoid, hard_slope, &[-3.0, 3.0]),
        Activation::HardSwish => (x * hard_sigmoid, hard_sigmoid + x * hard_slope, &[-3.0, 3.0]),
        Activation::Silu => (x * sigmoid, sigmoid + x * sigmoid * (1.0 - sigmoid), &[]),
        Activation::Exp => (x.exp(), x.exp(), &[]),
        Activation::Elu => (if x > 0.0 { x } else { x.exp_m1() }, x.min(0.0).exp(), &[]),
        Activation::Gelu => {
            let below = 0.5 * libm::erfc(-x / SQRT_2);
            let density = (-x * x / 2.0).exp() / (2.0 * PI).sqrt();
            (x * below, below + x * density, &[])
        }
        Activation::Softplus => (x.max(0.0) + (-x.abs()).exp().ln_1p(), sigmoid, &[]),
        Activation::Abs => (x.abs(), f64::from(x > 0.0) - f64::from(x < 0.0), &[0.0]),
        Activation::Sqrt => (x.sqrt(), 0.5 / x.sqrt(), &[0.0]),
        Activation::Log => (x.ln(), 1.0 / x, &[0.0]),
        // The enum is not exhaustive outside its crate. The random graphs try all that it has.
        other => panic!("{other:?} is not a function of one value"),
    }
}

impl Tape {
    pub(super) fn activate(&mut self, &Layer { activation, leak, .. }: &Layer, sample: &[Var]) -> Vec<Var> {
        if activation.is_softmax() {
            let log_total = self.log_sum_exp(sample);
            let one = |&var: &Var| match activation {
                Activation::Softmax => self.probability(var, log_total),
                _ => self.linear(vec![(var, 1.0), (log_total, -1.0)]),
            };
            return sample.iter().map(one).collect();
        }
        let one = |&var: &Var| {
            let x = self.values[var];
            let (y, derivative, corners) = function(activation, leak.into(), x);
            corners.iter().for_each(|corner| self.near(x - corner));
            self.push(y, vec![(var, derivative)])
        };
        sample.iter().map(one).collect()
    }

    pub(super) fn log_sum_exp(&mut self, vars: &[Var]) -> Var {
        let largest = vars.iter().map(|&var| self.values[var]).fold(f64::MIN, f64::max);
        let share = |var: Var| (self.values[var] - largest).exp();
        let total: f64 = vars.iter().map(|&var| share(var)).sum();
        let parents = vars.iter().map(|&var| (var, share(var) / total)).collect();
        self.push(largest + total.ln(), parents)
    }

    pub(super) fn probability(&mut self, logit: Var, log_total: Var) -> Var {
        let y = (self.values[logit] - self.values[log_total]).exp();
        self.push(y, vec![(logit, y), (log_total, -y)])
    }

    /// Broadcasts two inputs. `operation` gives a value, its two derivatives and its distance from a corner.
    pub(super) fn combine(
        &mut self,
        inputs: &[&Maps],
        operation: fn(f64, f64) -> (f64, [f64; 2], f64),
    ) -> Maps {
        let shape = Axis::ALL.map(|axis| inputs[0].0.side(axis).max(inputs[1].0.side(axis))).into();
        Maps::from_fn(shape, inputs[0].count(), |sample, cell| {
            let own = |x: &Maps| x.at(sample, [0, 1, 2].map(|axis| cell[axis] % x.0.sides()[axis]));
            let [a, b] = [own(inputs[0]), own(inputs[1])];
            let (y, [by_a, by_b], distance) = operation(self.values[a], self.values[b]);
            self.near(distance);
            self.push(y, vec![(a, by_a), (b, by_b)])
        })
    }

    pub(super) fn clip(&mut self, x: &Maps, low: f64, high: f64) -> Maps {
        let one = |&var: &Var| {
            let x = self.values[var];
            self.near(x - low);
            self.near(x - high);
            self.push(x.clamp(low, high), vec![(var, f64::from((low..=high).contains(&x)))])
        };
        Maps(x.0, x.1.iter().map(one).collect())
    }

    pub(super) fn prelu(&mut self, x: &Maps, slopes: Var) -> Maps {
        let zero = self.push(0.0, vec![]);
        Maps::from_fn(x.0, x.count(), |sample, cell| {
            let var = x.at(sample, cell);
            self.near(self.values[var]);
            if self.values[var] > 0.0 { var } else { self.dot(zero, &[(var, slopes + cell[2])]) }
        })
    }
}
