//! Sums, differences, products, quotients, minima and maxima of two inputs, with broadcasting.

use bytemuck::cast_slice;

use super::int8::Record;
use super::weighted::of_samples;
use super::{Backward, Context, Forward, KernelPlan, Node, Pass, Scales, Signature, copy};
use crate::error::{Misfit, each};
use crate::kernels::broadcast::{Run, each_run};
use crate::kernels::int8::arithmetic::{self, COMMON_BITS, Operands, QUOTIENT_BITS};
use crate::kernels::int8::rescale;
use crate::kernels::simd::{Simd, dispatch};
use crate::{Axes, Axis, Kind};

pub(super) const SIGNATURE: Signature = Signature { inputs: [2, 2], ..Signature::COMPUTES };

/// One way to combine two values.
trait Operation {
    /// Whether its derivatives depend on its inputs.
    const KEEPS_INPUTS: bool = true;

    fn apply<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector;

    /// With respect to `a`, and to `b`.
    fn derivatives<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> [S::Vector; 2];

    /// The result, before its own factor is applied.
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32;

    /// The factors of the two inputs and of the result, from the scales of those three.
    fn factors([a, b, result]: [f32; 3]) -> [f64; 3] {
        let [a, b, result] = [a, b, result].map(f64::from);
        let common = 2.0 * a.max(b);
        [a / common, b / common, common / (f64::from(1 << COMMON_BITS) * result)]
    }
}

struct Add;

impl Operation for Add {
    const KEEPS_INPUTS: bool = false;

    #[inline(always)]
    fn apply<S: Simd>(_: S, a: S::Vector, b: S::Vector) -> S::Vector {
        a + b
    }

    #[inline(always)]
    fn derivatives<S: Simd>(simd: S, _: S::Vector, _: S::Vector) -> [S::Vector; 2] {
        [simd.splat(1.0); 2]
    }

    #[inline(always)]
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32 {
        let [a, b] = operands.in_common_scale(bytes);
        a.wrapping_add(b)
    }
}

struct Subtract;

impl Operation for Subtract {
    const KEEPS_INPUTS: bool = false;

    #[inline(always)]
    fn apply<S: Simd>(_: S, a: S::Vector, b: S::Vector) -> S::Vector {
        a - b
    }

    #[inline(always)]
    fn derivatives<S: Simd>(simd: S, _: S::Vector, _: S::Vector) -> [S::Vector; 2] {
        [simd.splat(1.0), simd.splat(-1.0)]
    }

    #[inline(always)]
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32 {
        let [a, b] = operands.in_common_scale(bytes);
        a.wrapping_sub(b)
    }
}

struct Multiply;

impl Operation for Multiply {
    #[inline(always)]
    fn apply<S: Simd>(_: S, a: S::Vector, b: S::Vector) -> S::Vector {
        a * b
    }

    #[inline(always)]
    fn derivatives<S: Simd>(_: S, a: S::Vector, b: S::Vector) -> [S::Vector; 2] {
        [b, a]
    }

    #[inline(always)]
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32 {
        let [a, b] = operands.centred(bytes);
        a.wrapping_mul(b)
    }

    /// In `f32`, as LiteRT finds it.
    fn factors([a, b, result]: [f32; 3]) -> [f64; 3] {
        [0.0, 0.0, (a * b / result).into()]
    }
}

struct Divide;

impl Operation for Divide {
    #[inline(always)]
    fn apply<S: Simd>(_: S, a: S::Vector, b: S::Vector) -> S::Vector {
        a / b
    }

    #[inline(always)]
    fn derivatives<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> [S::Vector; 2] {
        [simd.splat(1.0) / b, (simd.zero() - a) / (b * b)]
    }

    /// A divisor of 0 is taken as the least that is more.
    #[inline(always)]
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32 {
        let [a, b] = operands.centred(bytes);
        a.wrapping_shl(QUOTIENT_BITS).wrapping_div(if b == 0 { 1 } else { b })
    }

    fn factors([a, b, result]: [f32; 3]) -> [f64; 3] {
        [0.0, 0.0, f64::from(a) / (f64::from(b) * f64::from(result) * f64::from(1 << QUOTIENT_BITS))]
    }
}

/// The maximum, or else the minimum.
struct Extreme<const MAX: bool>;

impl<const MAX: bool> Operation for Extreme<MAX> {
    #[inline(always)]
    fn apply<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
        if MAX { simd.max(a, b) } else { simd.min(a, b) }
    }

    /// Equal values share the gradient, as in PyTorch.
    #[inline(always)]
    fn derivatives<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> [S::Vector; 2] {
        let one = simd.splat(1.0);
        let a_is_larger = simd.if_above(a, b, one, simd.if_above(b, a, simd.zero(), simd.splat(0.5)));
        if MAX { [a_is_larger, one - a_is_larger] } else { [one - a_is_larger, a_is_larger] }
    }

    #[inline(always)]
    fn on_bytes(operands: &Operands, bytes: [i8; 2]) -> i32 {
        let [a, b] = operands.in_common_scale(bytes);
        if MAX { a.max(b) } else { a.min(b) }
    }
}

/// Gives `$work` the type of a kind's operation.
macro_rules! with_operation {
    ($kind:expr, $type:ident => $work:expr) => {
        with_operation!($kind, $type => $work; Add: Add, Subtract: Subtract, Multiply: Multiply, Divide: Divide,
            Minimum: Extreme<false>, Maximum: Extreme<true>)
    };
    ($kind:expr, $type:ident => $work:expr; $($variant:ident: $operation:ty),*) => {
        $(if let Kind::$variant = $kind {
            type $type = $operation;
            $work
        } else)* {
            panic!("only arithmetic is registered with this module")
        }
    };
}

pub(super) const fn plan(Context { layer, input, inputs, .. }: Context) -> Result<KernelPlan, Misfit> {
    let other = inputs[1];
    let mut output = input;
    let mut stretched = [Axes::NONE; 2];
    each!(index in 0..3 => {
        let axis = Axis::ALL[index];
        match (input.side(axis), other.side(axis)) {
            (first, second) if first == second => {}
            (1, len) => (output, stretched[0]) = (output.with_side(axis, len), stretched[0].with(axis)),
            (_, 1) => stretched[1] = stretched[1].with(axis),
            _ => return Err(Misfit::Shapes { input, other }),
        }
    });
    let plan = KernelPlan { stretched, clamp: true, ..KernelPlan::new(input, output) };
    let plan = plan.local_if(!stretched[0].has(Axis::Rows));
    let plan = if input.equals(other) { plan.in_bundles_at(0.0) } else { plan };
    Ok(match layer.kind {
        // The gradient of a residual connection is a copy.
        Kind::Add if input.equals(other) => plan.with_kernels(forward::<Add>, copy::backward),
        kind => {
            with_operation!(kind, Op => KernelPlan { keeps_inputs: Op::KEEPS_INPUTS, ..plan.with_kernels(forward::<Op>, backward::<Op>) })
        }
    })
}

/// One sample of each input.
fn inputs_of<'a>(pass: &Pass<'a>, other: &'a [f32], sample: usize) -> [&'a [f32]; 2] {
    [pass.x, other].map(|values| of_samples(values, &(sample..sample + 1), pass.samples))
}

/// A vector of one operand of a run.
#[inline(always)]
fn operand<S: Simd>(
    simd: S,
    inputs: [&[f32]; 2],
    run: &Run,
    input: usize,
    at: usize,
    width: usize,
) -> S::Vector {
    match run.repeats[input] {
        true => simd.splat(inputs[input][run.from[input]]),
        false => simd.get(inputs[input], run.from[input] + at, width),
    }
}

fn forward<Op: Operation>(work: Forward) {
    let Forward { pass, clamp, .. } = work;
    let other = work.operand.other;
    work.by_rows(&|sample, rows, y| {
        let inputs = inputs_of(&pass, other, sample);
        dispatch!(pass.lanes, simd => each_run(pass.geometry().output, pass.node.kernel.stretched, rows, #[inline(always)] |run| {
            let y = &mut y[run.to..][..run.len];
            if run.repeats == [false; 2] {
                let [a, b] = [&inputs[0][run.from[0]..][..run.len], &inputs[1][run.from[1]..][..run.len]];
                return simd.cover(run.len, #[inline(always)] |at, width| {
                    let result = Op::apply(simd, simd.get(a, at, width), simd.get(b, at, width));
                    simd.put(simd.clamp(result, clamp), y, at, width);
                });
            }
            simd.cover(run.len, #[inline(always)] |at, width| {
                let result = Op::apply(simd, operand(simd, inputs, &run, 0, at, width), operand(simd, inputs, &run, 1, at, width));
                simd.put(simd.clamp(result, clamp), y, at, width);
            });
        }));
    });
}

fn backward<Op: Operation>(work: Backward) {
    let Backward { pass, operand: super::Operand { index, other, .. }, .. } = work;
    let output = pass.geometry().output;
    work.by_samples(&|sample, dy, dx| {
        let inputs = inputs_of(&pass, other, sample);
        dispatch!(pass.lanes, simd => each_run(output, pass.node.kernel.stretched, 0..output.rows, #[inline(always)] |run| {
            if Op::KEEPS_INPUTS && run.repeats == [false; 2] {
                let [a, b] = [&inputs[0][run.from[0]..][..run.len], &inputs[1][run.from[1]..][..run.len]];
                let dy = &dy[run.to..][..run.len];
                let dx = &mut dx[run.from[index]..][..run.len];
                return simd.cover(run.len, #[inline(always)] |at, width| {
                    let [of_a, of_b] = Op::derivatives(simd, simd.get(a, at, width), simd.get(b, at, width));
                    simd.add_to(simd.get(dy, at, width) * if index == 0 { of_a } else { of_b }, dx, at, width);
                });
            }
            simd.cover(run.len, #[inline(always)] |at, width| {
                let [a, b] = match Op::KEEPS_INPUTS {
                    true => [operand(simd, inputs, &run, 0, at, width), operand(simd, inputs, &run, 1, at, width)],
                    false => [simd.zero(); 2],
                };
                let share = simd.get(dy, run.to + at, width) * Op::derivatives(simd, a, b)[index];
                if run.repeats[index] {
                    // Lanes past the run may have divided by zero.
                    let mut lanes = [0.0; crate::MAX_LANES];
                    simd.store(share, &mut lanes);
                    dx[run.from[index]] += lanes[..width].iter().sum::<f32>();
                } else {
                    simd.add_to(share, dx, run.from[index] + at, width);
                }
            });
        }));
    });
}

pub(super) const fn plan_int8(
    shapes: KernelPlan,
    Context { layer, input, inputs, .. }: Context,
) -> Result<KernelPlan, Misfit> {
    let forward = match layer.kind {
        Kind::Add if input.equals(inputs[1]) => residual_int8,
        kind => with_operation!(kind, Op => forward_int8::<Op> as fn(Forward)),
    };
    Ok(shapes.with_body(arithmetic::WORDS, forward))
}

pub(super) fn write_int8(node: &Node, _: &[f32], &Scales { inputs, sums, .. }: &Scales, body: &mut [i32]) {
    let factors =
        with_operation!(node.layer.kind, Op => Op::factors([inputs[0].scale, inputs[1].scale, sums.scale]));
    body[0] = inputs[1].zero;
    body[1..].copy_from_slice(factors.map(rescale::encode).as_flattened());
}

fn forward_int8<Op: Operation>(mut work: Forward) {
    let Forward { pass, operand, .. } = work;
    let Record { head, body, .. } = Record::of(&pass);
    let operands = Operands::new(head, body);
    let KernelPlan { output, stretched, .. } = pass.node.kernel;
    let [first, second] = [(pass.x, stretched[0]), (operand.other, stretched[1])]
        .map(|(words, axes)| cast_slice::<_, i8>(words).chunks_exact(output.reduced(axes).size()));
    for ((y, a), b) in work.output_bytes().chunks_exact_mut(output.size()).zip(first).zip(second) {
        dispatch!(pass.lanes, _simd => each_run(output, stretched, 0..output.rows, #[inline(always)] |Run { to, len, from, repeats }| {
            let y = &mut y[to..][..len];
            let result = |a: i8, b: i8| operands.result(Op::on_bytes(&operands, [a, b]));
            let [a, b] = [&a[from[0]..], &b[from[1]..]];
            match repeats {
                #[cfg(simd)]
                [false, false] if pass.node.layer.kind == Kind::Multiply && crate::kernels::int8::vector::multiply(pass.lanes, &operands, [a, b], y) => {}
                [false, false] => y.iter_mut().zip(a).zip(b).for_each(|((y, &a), &b)| *y = result(a, b)),
                [false, true] => y.iter_mut().zip(a).for_each(|(y, &a)| *y = result(a, b[0])),
                [true, _] => y.iter_mut().zip(b).for_each(|(y, &b)| *y = result(a[0], b)),
            }
        }));
        head.limit(y);
    }
}

/// The usual sum, of two inputs of one shape, has a kernel for vectors and a small one for firmware.
fn residual_int8(mut work: Forward) {
    let Forward { pass, operand, .. } = work;
    let Record { head, body, .. } = Record::of(&pass);
    let y = work.output_bytes();
    let inputs = [pass.x, operand.other].map(|words| &cast_slice::<_, i8>(words)[..y.len()]);
    arithmetic::add(pass.lanes, &Operands::new(head, body), inputs, y);
    head.limit(y);
}
