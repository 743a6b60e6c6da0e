//! The kernels of layers that give all of their input's values in another order.

use core::ops::Range;

use super::{Backward, Forward, KernelPlan, Node};
use crate::Shape;
use crate::kernels::strided::Strided;

pub(super) trait Permutation {
    /// Where these `rows` of the output start in the input, and the loops through the input and through them.
    fn loops(node: &Node, rows: Range<usize>) -> (usize, Strided);
}

pub(super) const fn plan<P: Permutation>(input: Shape, output: Shape) -> KernelPlan {
    KernelPlan::new(input, output).with_kernels(forward::<P>, backward::<P>)
}

pub(super) const fn plan_int8<P: Permutation>(shapes: KernelPlan) -> KernelPlan {
    shapes.with_body(0, forward_int8::<P>)
}

fn copy<T: Copy>((start, loops): (usize, Strided), x: &[T], y: &mut [T]) {
    let x = &x[start..];
    loops.each(|from, to| y[to] = x[from]);
}

fn forward<P: Permutation>(work: Forward) {
    let pass = work.pass;
    work.by_rows(&|sample, rows, y| copy(P::loops(pass.node, rows), pass.input(sample), y));
}

fn backward<P: Permutation>(work: Backward) {
    let (_, loops) = P::loops(work.pass.node, 0..work.pass.node.output().rows);
    work.by_samples(&|_, dy, dx| loops.each(|from, to| dx[from] += dy[to]));
}

fn forward_int8<P: Permutation>(mut work: Forward) {
    let loops = P::loops(work.pass.node, 0..work.pass.node.output().rows);
    work.each_sample(|x, y, _| copy(loops, x, y));
}
