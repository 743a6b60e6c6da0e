//! Each layer written the plain, slow way, in `f64`. A tape of its arithmetic gives the gradient.

mod axes;
mod values;
mod windows;

use picnn_core::*;

use crate::support::VecPlan;

/// A value's place on the tape. θ comes first, so a weight's index is its `Var`.
type Var = usize;

pub struct Tape {
    pub values: Vec<f64>,
    /// What each value was made from, with its derivative with respect to each.
    parents: Vec<Vec<(Var, f64)>>,
    /// The biases that do not learn.
    fixed: Vec<Var>,
    /// The nearest that any value came to a corner, where rounding may decide the gradient.
    pub margin: f64,
}

/// Every sample's values, one after another.
#[derive(Clone)]
struct Maps(Shape, Vec<Var>);

impl Maps {
    fn samples(&self) -> impl Iterator<Item = &[Var]> {
        self.1.chunks(self.0.size())
    }

    /// Maps whose values come from each sample's number and each cell's row, column and channel.
    fn from_fn(shape: Shape, samples: usize, mut value: impl FnMut(usize, Cell) -> Var) -> Self {
        let all = (0..samples).flat_map(|sample| cells(shape).map(move |cell| (sample, cell)));
        Self(shape, all.map(|(sample, cell)| value(sample, cell)).collect())
    }

    fn count(&self) -> usize {
        self.1.len() / self.0.size()
    }

    fn at(&self, sample: usize, cell: Cell) -> Var {
        self.1[sample * self.0.size() + place(self.0, cell)]
    }
}

/// A row, a column and a channel.
type Cell = [usize; 3];

/// Every cell, in the order in which they are stored.
fn cells(shape: Shape) -> impl Iterator<Item = Cell> {
    let Shape { columns, channels, .. } = shape;
    (0..shape.size()).map(move |at| [at / channels / columns, at / channels % columns, at % channels])
}

fn place(shape: Shape, [row, column, channel]: Cell) -> usize {
    assert!(row < shape.rows && column < shape.columns && channel < shape.channels);
    (row * shape.columns + column) * shape.channels + channel
}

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

    /// Which of `vars` is the first of the largest.
    fn first_largest(&mut self, vars: &[Var]) -> usize {
        let value = |index: usize| self.values[vars[index]];
        let best =
            (0..vars.len()).reduce(|best, index| if value(index) > value(best) { index } else { best });
        let best = best.unwrap();
        vars.iter().for_each(|&var| self.near(self.values[var] - self.values[vars[best]]));
        best
    }

    fn layer(&mut self, step: &Step, inputs: &[&Maps], samples: usize, training: bool) -> Maps {
        let nothing = Maps(Shape::flat(1), vec![]);
        let x = inputs.first().copied().unwrap_or(&nothing);
        let whole = Window::tiling([x.0.rows, x.0.columns]);
        let weights = step.weights().start;
        match step.layer().kind {
            Kind::Input { maps } => {
                axes::along(x, Axis::Channels, &(0..maps).map(|map| map % x.0.channels).collect::<Vec<_>>())
            }
            Kind::Conv { maps, window, groups, .. } => self.convolve(step, x, maps, window, groups),
            Kind::Dense { units } => self.convolve(step, x, units, whole, 1),
            Kind::CellDense { units } => self.convolve(step, x, units, Window::sliding([1, 1]), 1),
            Kind::Depthwise(window) => self.depthwise(step, x, window),
            Kind::ConvTranspose { maps, window, output_padding } => {
                self.conv_transpose(step, x, maps, window, output_padding)
            }
            Kind::MaxPool(window) => self.max_pool(x, window),
            Kind::AvgPool(window) => self.average_pool(x, window),
            Kind::GlobalAvgPool => self.average_pool(x, whole),
            Kind::BatchNorm { epsilon } => Maps(x.0, self.batch_norm(step, x, epsilon.into(), training)),
            Kind::RadialBasis { units } => {
                let sample = |number| x.samples().nth(number).unwrap();
                Maps::from_fn(Shape::flat(units), samples, |number, [.., unit]| {
                    self.radial_unit(sample(number), weights + unit * x.0.size(), step.biases().start + unit)
                })
            }
            Kind::Constant { shape } => {
                let first = if step.layer().bias { weights } else { step.statistics().start };
                Maps::from_fn(shape, samples, |_, cell| first + place(shape, cell))
            }

            Kind::Add => self.combine(inputs, |a, b| (a + b, [1.0, 1.0], 0.0)),
            Kind::Subtract => self.combine(inputs, |a, b| (a - b, [1.0, -1.0], 0.0)),
            Kind::Multiply => self.combine(inputs, |a, b| (a * b, [b, a], 0.0)),
            Kind::Divide => self.combine(inputs, |a, b| (a / b, [1.0 / b, -a / (b * b)], b)),
            Kind::Minimum => self.combine(inputs, |a, b| (a.min(b), values::shares(b, a), a - b)),
            Kind::Maximum => self.combine(inputs, |a, b| (a.max(b), values::shares(a, b), a - b)),
            Kind::Clip { low, high } => self.clip(x, low.into(), high.into()),
            Kind::PRelu => self.prelu(x, weights),

            Kind::Flatten => Maps(Shape::flat(x.0.size()), x.1.clone()),
            Kind::Reshape { shape } => Maps(shape, x.1.clone()),
            Kind::Concat { axis } => axes::concat(inputs, axis),
            Kind::Outputs => {
                let flat: Vec<_> =
                    inputs.iter().map(|x| Maps(Shape::flat(x.0.size()), x.1.clone())).collect();
                axes::concat(&flat.iter().collect::<Vec<_>>(), Axis::Channels)
            }
            Kind::Slice { axis, start, end, step, reversed } => {
                let mut taken: Vec<_> = (start..end.min(x.0.side(axis))).step_by(step).collect();
                if reversed {
                    taken.reverse();
                }
                axes::along(x, axis, &taken)
            }
            Kind::Split { axis, parts, part } => {
                let len = x.0.side(axis) / parts;
                axes::along(x, axis, &(part * len..(part + 1) * len).collect::<Vec<_>>())
            }
            Kind::Shuffle { groups } => {
                let each = x.0.channels / groups;
                let order = (0..each).flat_map(|member| (0..groups).map(move |group| group * each + member));
                axes::along(x, Axis::Channels, &order.collect::<Vec<_>>())
            }
            Kind::Transpose { order } => axes::transpose(x, order),
            Kind::Pad { before, after, fill, value } => self.pad(x, before, after, fill, value.into()),
            Kind::Resize { size, scale, interpolation, alignment } => {
                [0, 1].iter().fold(x.clone(), |x, &axis| {
                    let len = if size[axis] == 0 { x.0.sides()[axis] * scale[axis] } else { size[axis] };
                    self.resize(&x, Axis::ALL[axis], len, interpolation, alignment)
                })
            }

            Kind::Mean { axes } => self.reduce(x, axes, |tape, group| {
                tape.linear(group.iter().map(|&var| (var, 1.0 / group.len() as f64)).collect())
            }),
            Kind::Sum { axes } => {
                self.reduce(x, axes, |tape, group| tape.linear(group.iter().map(|&var| (var, 1.0)).collect()))
            }
            Kind::ReduceMax { axes } => self.reduce(x, axes, |tape, group| group[tape.first_largest(group)]),
            Kind::ArgMax { axis } => self.reduce(x, Axes::of(&[axis]), |tape, group| {
                let index = tape.first_largest(group);
                tape.push(index as f64, vec![])
            }),
            Kind::Softmax { axes } => self.softmax(x, axes),

            // The tape has no randomness, and rounds nothing.
            Kind::Dropout { .. } | Kind::Activation | Kind::Quantize | Kind::Dequantize => x.clone(),
        }
    }

    /// Runs the plan's layers on the samples in `x`. Returns the tape and the outputs.
    pub fn run(plan: &VecPlan, theta: &[f32], x: &[f32]) -> (Self, Vec<Var>) {
        let values: Vec<f64> = theta.iter().chain(x).map(|&value| value.into()).collect();
        let mut outputs = vec![Maps(plan.input(), (theta.len()..values.len()).collect())];
        let unbiased = plan.steps().iter().filter(|step| !step.layer().bias);
        let fixed = unbiased.flat_map(Step::biases).collect();
        let mut tape = Self { parents: vec![vec![]; values.len()], values, fixed, margin: 1.0 };
        for (step, number) in plan.steps().iter().zip(1..) {
            let inputs: Vec<_> = step.layer().sources(number).map(|source| &outputs[source]).collect();
            let training = plan.job().training && number > plan.job().frozen;
            let sums = tape.layer(step, &inputs, outputs[0].count(), training);
            assert_eq!(sums.0, step.output(), "{:?}", step.layer());
            let y = sums.samples().flat_map(|sample| tape.activate(step.layer(), sample));
            outputs.push(Maps(sums.0, y.collect()));
        }
        (tape, outputs.pop().unwrap().1)
    }

    /// The gradient of every value on the tape, given that of the outputs.
    pub fn gradient(&self, outputs: impl Iterator<Item = (Var, f64)>) -> Vec<f64> {
        let mut gradient = vec![0.0; self.values.len()];
        outputs.for_each(|(var, derivative)| gradient[var] += derivative);
        for var in (0..gradient.len()).rev() {
            for &(parent, derivative) in &self.parents[var] {
                gradient[parent] += gradient[var] * derivative;
            }
        }
        self.fixed.iter().for_each(|&var| gradient[var] = 0.0);
        gradient
    }
}
