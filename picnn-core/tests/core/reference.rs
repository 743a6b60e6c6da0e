//! Each layer written the plain, slow way, in `f64`. A tape of its arithmetic gives the gradient.

use picnn_core::*;

use crate::support::VecPlan;

/// A value's place on the tape.
type Var = usize;

pub struct Tape {
    pub values: Vec<f64>,
    /// What each value was made from, with its slope towards each.
    parents: Vec<Vec<(Var, f64)>>,
    /// The nearest that any value came to a corner, where rounding may decide the gradient.
    pub margin: f64,
}

/// Every sample's values, one after another.
#[derive(Clone)]
struct Maps(Shape, Vec<Var>);

impl Tape {
    fn push(&mut self, value: f64, parents: Vec<(Var, f64)>) -> Var {
        self.values.push(value);
        self.parents.push(parents);
        self.values.len() - 1
    }

    fn linear(&mut self, terms: Vec<(Var, f64)>) -> Var {
        self.push(terms.iter().map(|&(var, factor)| self.values[var] * factor).sum(), terms)
    }

    fn dot(&mut self, bias: Var, pairs: &[(Var, Var)]) -> Var {
        let v = &self.values;
        let value = v[bias] + pairs.iter().map(|&(a, b)| v[a] * v[b]).sum::<f64>();
        self.push(
            value,
            pairs.iter().flat_map(|&(a, b)| [(a, v[b]), (b, v[a])]).chain([(bias, 1.0)]).collect(),
        )
    }

    fn near(&mut self, distance: f64) {
        if distance != 0.0 {
            self.margin = self.margin.min(distance.abs());
        }
    }

    fn activate(&mut self, &Layer { activation, leak, .. }: &Layer, sample: &[Var]) -> Vec<Var> {
        let total: f64 = sample.iter().map(|&var| self.values[var].exp()).sum();
        let shares: Vec<_> = sample.iter().map(|&var| (var, self.values[var].exp() / total)).collect();
        let log_total = self.push(total.ln(), shares);
        let one = |&var: &Var| {
            let x = self.values[var];
            if matches!(activation, Activation::Relu | Activation::Relu6 | Activation::LeakyRelu) {
                self.near(x);
                self.near(x - 6.0);
            }
            let (y, slope) = match activation {
                Activation::None => (x, 1.0),
                Activation::Relu => (x.max(0.0), f64::from(x > 0.0)),
                Activation::Relu6 => (x.clamp(0.0, 6.0), f64::from(x > 0.0 && x < 6.0)),
                Activation::LeakyRelu => {
                    (x.max(f64::from(leak) * x), if x > 0.0 { 1.0 } else { leak.into() })
                }
                Activation::LogSoftmax => {
                    return self.push(x - total.ln(), vec![(var, 1.0), (log_total, -1.0)]);
                }
                Activation::Tanh => (x.tanh(), x.cosh().powi(-2)),
                Activation::Sigmoid => (1.0 / (1.0 + (-x).exp()), 0.25 / (x / 2.0).cosh().powi(2)),
                Activation::Arctan => (x.atan(), 1.0 / (1.0 + x * x)),
                Activation::Softmax => {
                    let y = x.exp() / total;
                    return self.push(y, vec![(var, y), (log_total, -y)]);
                }
                other => panic!("{other:?} has no reference"),
            };
            self.push(y, vec![(var, slope)])
        };
        sample.iter().map(one).collect()
    }

    /// Calls `cell` with each output's map, and its window's taps inside the input with their pixels.
    fn slide(
        &mut self,
        x: &Maps,
        window: Window,
        maps: usize,
        cell: impl Fn(&mut Self, usize, &[(usize, &[Var])]) -> Var,
    ) -> Maps {
        let apart = window.dilation.map(usize::from);
        let along = |axis: usize, cells: usize| {
            let (span, stride) = ((window.size[axis] - 1) * apart[axis] + 1, window.stride[axis]);
            match window.padding {
                Padding::Valid => ((cells - span) / stride + 1, 0),
                Padding::Same => (
                    cells.div_ceil(stride),
                    ((cells.div_ceil(stride) - 1) * stride + span).saturating_sub(cells) / 2,
                ),
                Padding::Cells(sides) | Padding::Zeros(sides) => {
                    let [before, after] = sides[axis].map(usize::from);
                    ((before + cells + after - span) / stride + 1, before)
                }
            }
        };
        let ((rows, top), (columns, left), mut y) = (along(0, x.0.rows), along(1, x.0.columns), vec![]);
        for sample in x.1.chunks(x.0.size()) {
            for pixel in 0..rows * columns {
                let inside = |tap: usize| {
                    let row = (pixel / columns * window.stride[0] + tap / window.size[1] * apart[0])
                        .checked_sub(top)?;
                    let column = (pixel % columns * window.stride[1] + tap % window.size[1] * apart[1])
                        .checked_sub(left)?;
                    let at = (row * x.0.columns + column) * x.0.channels;
                    (row < x.0.rows && column < x.0.columns).then(|| (tap, &sample[at..at + x.0.channels]))
                };
                let taps: Vec<_> = (0..window.size[0] * window.size[1]).filter_map(inside).collect();
                y.extend((0..maps).map(|map| cell(self, map, &taps)));
            }
        }
        Maps(Shape::new(rows, columns, maps), y)
    }

    fn batch_norm(&mut self, step: &Step, x: &Maps, epsilon: f64, training: bool) -> Vec<Var> {
        let (channels, mut y) = (x.0.channels, x.1.clone());
        let share = channels as f64 / y.len() as f64;
        let zero = self.push(0.0, vec![]);
        for channel in 0..channels {
            let places = || (channel..x.1.len()).step_by(channels);
            let measured = self.linear(places().map(|at| (x.1[at], share)).collect());
            let mean = if training { measured } else { step.statistics().start + channel };
            let deviations: Vec<_> =
                places().map(|at| self.linear(vec![(x.1[at], 1.0), (mean, -1.0)])).collect();
            let squares = self.dot(zero, &deviations.iter().map(|&var| (var, var)).collect::<Vec<_>>());
            let variance = if training { self.linear(vec![(squares, share)]) } else { mean + channels };
            let padded = self.values[variance] + epsilon;
            // So small a variance magnifies rounding as much as a corner does.
            self.near(padded * 1e-3);
            let sharpness = self.push(padded.powf(-0.5), vec![(variance, -0.5 * padded.powf(-1.5))]);
            let scale = self.dot(zero, &[(sharpness, step.weights().start + channel)]);
            for (at, deviation) in places().zip(deviations) {
                y[at] = self.dot(step.biases().start + channel, &[(deviation, scale)]);
            }
        }
        y
    }

    fn radial_unit(&mut self, sample: &[Var], centre: Var, bias: Var) -> Var {
        let (sharpness, gap) =
            (self.values[bias].exp(), |at: usize| self.values[sample[at]] - self.values[centre + at]);
        let exponent = -sharpness * (0..sample.len()).map(|at| gap(at).powi(2)).sum::<f64>();
        let pull = |at| 2.0 * sharpness * exponent.exp() * gap(at);
        let parents = (0..sample.len()).flat_map(|at| [(sample[at], -pull(at)), (centre + at, pull(at))]);
        let parents = parents.chain([(bias, exponent * exponent.exp())]).collect();
        self.push(exponent.exp(), parents)
    }

    fn layer(&mut self, step: &Step, x: &Maps, earlier: &[Maps], training: bool) -> Maps {
        // θ comes first on the tape, so a weight's index is its `Var`.
        let (w, b, channels) = (step.weights().start, step.biases().start, x.0.channels);
        let whole = Window::tiling([x.0.rows, x.0.columns]);
        let convolve = |tape: &mut Self, maps: usize, window: Window, groups: usize| {
            let channels = channels / groups;
            let patch = window.size[0] * window.size[1] * channels;
            tape.slide(x, window, maps, |tape, map, taps| {
                let pairs = taps.iter().flat_map(|&(tap, pixel)| {
                    (0..channels).map(move |c| {
                        (pixel[map / (maps / groups) * channels + c], w + map * patch + tap * channels + c)
                    })
                });
                tape.dot(b + map, &pairs.collect::<Vec<_>>())
            })
        };
        let average = |tape: &mut Self, window: Window| {
            let all = matches!(window.padding, Padding::Zeros(_)).then_some(window.size[0] * window.size[1]);
            tape.slide(x, window, channels, |tape, map, taps| {
                tape.linear(
                    taps.iter()
                        .map(|(_, pixel)| (pixel[map], 1.0 / all.unwrap_or(taps.len()) as f64))
                        .collect(),
                )
            })
        };
        match step.layer().kind {
            Kind::Input { maps } => {
                self.slide(x, Window::tiling([1, 1]), maps, |_, map, taps| taps[0].1[map % channels])
            }
            Kind::Conv { maps, window, groups, .. } => convolve(self, maps, window, groups),
            Kind::Dense { units } => convolve(self, units, whole, 1),
            Kind::Depthwise(window) => self.slide(x, window, channels, |tape, map, taps| {
                tape.dot(
                    b + map,
                    &taps
                        .iter()
                        .map(|(tap, pixel)| (pixel[map], w + tap * channels + map))
                        .collect::<Vec<_>>(),
                )
            }),
            Kind::MaxPool(window) => self.slide(x, window, channels, |tape, map, taps| {
                let cells = || taps.iter().map(|(_, pixel)| pixel[map]);
                let best = cells()
                    .reduce(|best, var| if tape.values[var] > tape.values[best] { var } else { best })
                    .unwrap();
                cells().for_each(|var| tape.near(tape.values[var] - tape.values[best]));
                best
            }),
            Kind::AvgPool(window) => average(self, window),
            Kind::GlobalAvgPool => average(self, whole),
            Kind::Flatten => Maps(Shape::flat(x.0.size()), x.1.clone()),
            Kind::Add => Maps(
                x.0,
                x.1.iter()
                    .zip(&earlier[step.layer().inputs.source(1, earlier.len())].1)
                    .map(|(&a, &b)| self.linear(vec![(a, 1.0), (b, 1.0)]))
                    .collect(),
            ),
            Kind::BatchNorm { epsilon } => Maps(x.0, self.batch_norm(step, x, epsilon.into(), training)),
            Kind::RadialBasis { units } => self.slide(x, whole, units, |tape, unit, taps| {
                let sample: Vec<_> = taps.iter().flat_map(|(_, pixel)| pixel.iter().copied()).collect();
                tape.radial_unit(&sample, w + unit * sample.len(), b + unit)
            }),
            Kind::Dropout { .. } | Kind::Activation => x.clone(),
            other => panic!("{other:?} has no reference"),
        }
    }

    /// Runs the plan's layers on the samples in `x`. Returns the tape and the outputs.
    pub fn run(plan: &VecPlan, theta: &[f32], x: &[f32]) -> (Self, Vec<Var>) {
        let values: Vec<f64> = theta.iter().chain(x).map(|&value| value.into()).collect();
        let mut outputs = vec![Maps(plan.input(), (theta.len()..values.len()).collect())];
        let mut tape = Self { parents: vec![vec![]; values.len()], values, margin: 1.0 };
        for step in plan.steps() {
            let x = &outputs[step.layer().inputs.source(0, outputs.len())];
            let Maps(shape, y) =
                tape.layer(step, x, &outputs, plan.job().training && outputs.len() > plan.job().frozen);
            assert_eq!(shape, step.output());
            let y = y.chunks(shape.size()).flat_map(|sample| tape.activate(step.layer(), sample));
            outputs.push(Maps(shape, y.collect()));
        }
        (tape, outputs.pop().unwrap().1)
    }

    /// The gradient of every value on the tape, given that of the outputs.
    pub fn gradient(&self, outputs: impl Iterator<Item = (Var, f64)>) -> Vec<f64> {
        let mut slopes = vec![0.0; self.values.len()];
        outputs.for_each(|(var, slope)| slopes[var] += slope);
        for var in (0..slopes.len()).rev() {
            for &(parent, slope) in &self.parents[var] {
                slopes[parent] += slopes[var] * slope;
            }
        }
        slopes
    }
}
