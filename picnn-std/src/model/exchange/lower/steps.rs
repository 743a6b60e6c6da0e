//! ONNX's 8-bit operators in floats, to the bit as ONNX Runtime computes them.
//!
//! It rescales with a float and rounds ties to even, where int8 layers do as TensorFlow Lite does. One value that
//! is a step off changes many in the next layer, so nothing less than the same arithmetic gives the same outputs.
//! An 8-bit tensor is held as its number of steps from zero, and floats sum such whole numbers exactly.

use picnn_core::Affine;

use super::Builder;
use super::operands::Operands;
use crate::memory::collect;
use crate::model::exchange::Problem;
use crate::model::exchange::graph::{Node, Sign};
use crate::model::exchange::op::{Binary, NO_SIDES, Op, Over, Pads, Pooling, Reduction, Resampling};
use crate::model::exchange::tensor::{Tensor, size};
use crate::model::exchange::value::{Quantised, Value};
use crate::{Interpolation, Kind};

/// The values that an 8-bit tensor can have.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub affine: Affine,
    pub sign: Sign,
}

impl Grid {
    /// Its zero point as ONNX Runtime's kernels see it.
    fn zero(self) -> f32 {
        (self.affine.zero + if self.sign == Sign::Signed { 0 } else { 128 }) as f32
    }

    fn limits(self) -> [f32; 2] {
        [-128, 127].map(|byte| (byte - self.affine.zero) as f32)
    }

    /// ONNX Runtime fuses an operator with its quantising only if its tensors are of one type.
    fn is_like(self, other: Self) -> bool {
        (self.sign == Sign::Signed) == (other.sign == Sign::Signed)
    }
}

/// An 8-bit tensor.
#[derive(Clone)]
pub struct Steps {
    /// How many steps each value is from zero.
    count: Value,
    grid: Grid,
}

impl Steps {
    /// Those of a constant that is of the same type as `beside`.
    fn of_constant(value: &Value, beside: Grid) -> Result<Option<Self>, Problem> {
        let Value::Quantised(constant) = value else { return Ok(None) };
        let Some(affine) = constant.affine() else { return Ok(None) };
        let sign = if beside.sign == Sign::Unsigned { Sign::Unsigned } else { Sign::Signed };
        Ok(Some(Self { count: Value::Real(counts(constant)?.real()?), grid: Grid { affine, sign } }))
    }
}

fn counts(constant: &Quantised) -> Result<Value, Problem> {
    let Quantised { stored, zeros, axis, .. } = constant;
    let unscaled = Quantised { stored: stored.clone(), scales: vec![1.0], zeros: zeros.clone(), axis: *axis };
    unscaled.checked()
}

/// Whether an operator only moves or picks the values of its first input.
fn only_moves(op: &Op) -> bool {
    matches!(
        op,
        Op::Identity
            | Op::Reshape { .. }
            | Op::Flatten(_)
            | Op::Squeeze
            | Op::Unsqueeze
            | Op::Transpose
            | Op::Split
            | Op::Slice
            | Op::Gather(_)
            | Op::DepthToSpace(_)
            | Op::SpaceToDepth(_)
            | Op::Pool { pooling: Pooling::Max, .. }
            | Op::Resize(Resampling { interpolation: Interpolation::Nearest, .. })
    )
}

impl Builder {
    /// A node's outputs, if it works on the `steps` of its inputs and not on the real values of those.
    pub fn on_steps(
        &mut self,
        node: &Node,
        inputs: &Operands,
        steps: &[Option<Steps>],
        target: Option<Grid>,
    ) -> Result<Option<Vec<Steps>>, Problem> {
        let first = steps.first().and_then(Option::as_ref);
        if let Some(x) = first.filter(|_| only_moves(&node.op)) {
            let counts = self.apply(&node.op, &inputs.with(0, x.count.clone()), node.outputs.len())?;
            return Ok(Some(counts.into_iter().map(|count| Steps { count, grid: x.grid }).collect()));
        }
        let Some(grid) = target else { return Ok(None) };
        let count = match (&node.op, first) {
            (Op::Conv(..) | Op::MatMul { .. }, Some(x)) => self.weigh(&node.op, x, inputs, grid)?,
            (&Op::Binary(binary @ (Binary::Add | Binary::Multiply)), _) => {
                self.combine(binary, inputs, steps, grid)?
            }
            (Op::Reduce { reduction: Reduction::Mean, usual: Over::From(2), .. }, Some(x)) => {
                Some(self.mean_of_maps(x, grid)?)
            }
            (&Op::Pool { sliding, size, .. }, Some(x))
                if sliding.padding == Pads::Sides(NO_SIDES) && x.count.dims().get(2..) == Some(&size) =>
            {
                Some(self.mean_of_maps(x, grid)?)
            }
            (Op::Pool { .. }, Some(x)) if x.grid.is_like(grid) => {
                let means = self.apply(&node.op, inputs, 1)?;
                let unrounded = self.broadcast(Kind::Divide, &means[0], &grid.affine.scale.into(), false)?;
                let shifted = self.multiply_add(&unrounded, 1.0, grid.zero())?;
                Some(self.round(&shifted, grid.zero(), grid.limits())?)
            }
            (&Op::Softmax { over, is_log: false }, Some(x)) if x.grid.is_like(grid) => {
                let shares = self.softmax(inputs.get(0)?, over, false)?;
                // ONNX Runtime takes 1 to be a whole number of steps.
                let unrounded = self.multiply_add(&shares, grid.affine.scale.recip().floor(), 0.0)?;
                Some(self.round(&unrounded, 0.0, grid.limits())?)
            }
            _ => None,
        };
        Ok(count.map(|count| vec![Steps { count, grid }]))
    }

    /// A tensor's real values.
    pub fn real_values(&mut self, steps: &Steps) -> Result<Value, Problem> {
        self.multiply_add(&steps.count, steps.grid.affine.scale, 0.0)
    }

    /// A computed tensor on a `grid`. It has these `real` values, and may have `steps` already.
    pub fn on_grid(&mut self, real: &Value, steps: Option<Steps>, grid: Grid) -> Result<Steps, Problem> {
        if let Some(steps) = steps.filter(|steps| steps.grid.affine == grid.affine) {
            return Ok(Steps { grid, ..steps });
        }
        let unrounded = self.broadcast(Kind::Divide, real, &grid.affine.scale.into(), false)?;
        Ok(Steps { count: self.round(&unrounded, 0.0, grid.limits())?, grid })
    }

    /// A convolution or a product of matrices, if its weights have a scale for each output.
    fn weigh(&mut self, op: &Op, x: &Steps, inputs: &Operands, grid: Grid) -> Result<Option<Value>, Problem> {
        let Value::Quantised(weights) = inputs.get(1)? else { return Ok(None) };
        let dims = &weights.stored.dims;
        let (axis, cell_axes) = match *op {
            Op::MatMul { transposed: [_, transposed] } if dims.len() == 2 => (usize::from(!transposed), 0),
            Op::Conv(..) if dims.len() > 2 => (0, dims.len() - 2),
            _ => return Ok(None),
        };
        let units = weights.scales.iter().cycle().map(|scale| x.grid.affine.scale * scale);
        let units = collect(dims[axis], units)?;
        let is_by_output = weights.scales.len() == 1 || weights.axis == axis;
        if !is_by_output || !units.iter().all(|unit| unit.is_normal()) {
            return Ok(None);
        }
        let mut whole = inputs.with(0, x.count.clone()).with(1, counts(weights)?);
        // Biases that are whole numbers are in the unit of the sums already.
        if let Some(biases) = inputs.optional(2) {
            let units = if biases.is_whole() { &[1.0] } else { &units[..] };
            let mut units = units.iter().cycle();
            let in_units = |bias: f32| (bias / units.next().unwrap_or(&1.0)).round_ties_even();
            whole = whole.with(2, Value::Real(biases.real()?.map(in_units)?));
        }
        let sums = self.apply(op, &whole, 1)?;
        let factors = collect(units.len(), units.iter().map(|unit| unit / grid.affine.scale))?;
        let factors = Tensor::new([vec![units.len()], vec![1; cell_axes]].concat(), factors)?;
        let unrounded = self.multiply_by_channel(&sums[0], &Value::Real(factors))?;
        self.round(&unrounded, 0.0, grid.limits()).map(Some)
    }

    fn mean_of_maps(&mut self, x: &Steps, grid: Grid) -> Result<Value, Problem> {
        let axes = self.axes(&x.count, Over::From(2))?;
        let cells = size(x.count.dims().get(2..).unwrap_or_default()) as f32;
        let sums = self.reduce(&x.count, &axes, Reduction::Sum, true)?;
        let unrounded = self.multiply_add(&sums, x.grid.affine.scale / (grid.affine.scale * cells), 0.0)?;
        self.round(&unrounded, 0.0, grid.limits())
    }

    /// A sum or a product of two 8-bit tensors, of which one may be a constant.
    fn combine(
        &mut self,
        binary: Binary,
        inputs: &Operands,
        steps: &[Option<Steps>],
        grid: Grid,
    ) -> Result<Option<Value>, Problem> {
        let (a, b) = match steps {
            [Some(a), Some(b)] => (a, Some(b.clone())),
            [Some(a), None] => (a, Steps::of_constant(inputs.get(1)?, a.grid)?),
            [None, Some(b)] => (b, Steps::of_constant(inputs.get(0)?, b.grid)?),
            _ => return Ok(None),
        };
        let Some(b) = b.filter(|b| a.grid.is_like(grid) && b.grid.is_like(grid)) else { return Ok(None) };
        let shifted = if binary == Binary::Add {
            self.fused_sum(a, &b, grid)?
        } else {
            let products = self.broadcast(Kind::Multiply, &a.count, &b.count, false)?;
            let factor = a.grid.affine.scale * b.grid.affine.scale / grid.affine.scale;
            let unrounded = self.multiply_add(&products, factor, 0.0)?;
            Some(self.multiply_add(&unrounded, 1.0, grid.zero())?)
        };
        shifted.map(|shifted| self.round(&shifted, grid.zero(), grid.limits())).transpose()
    }

    /// The sum's bytes, before they are rounded. Each input's bytes go in by a fused multiply-add, `b`'s first.
    fn fused_sum(&mut self, a: &Steps, b: &Steps, grid: Grid) -> Result<Option<Value>, Problem> {
        let [a_factor, b_factor] = [a, b].map(|steps| steps.grid.affine.scale / grid.affine.scale);
        let start = grid.zero() - a_factor.mul_add(a.grid.zero(), b_factor * b.grid.zero());
        let a_bytes = self.multiply_add(&a.count, 1.0, a.grid.zero())?;
        if !b.count.is_computed() {
            let starts = b.count.real()?.map(|count| (count + b.grid.zero()).mul_add(b_factor, start))?;
            return self.multiply_add_by_channel(&a_bytes, a_factor, &Value::Real(starts));
        }
        let b_bytes = self.multiply_add(&b.count, 1.0, b.grid.zero())?;
        self.weighted_sum([(&b_bytes, b_factor), (&a_bytes, a_factor)], start)
    }
}
