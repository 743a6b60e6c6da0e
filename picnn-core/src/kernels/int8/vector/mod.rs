//! int8 layers on CPUs with vectors. They give the same bytes as the one-lane kernels.
//!
//! Convolutions, depthwise convolutions and dense layers are one computation. The weights are packed once,
//! with outputs in the lanes. A band of the input is [staged](stage) in the form that the CPU multiplies, and
//! each [`tile`] of windows reads it in place.

mod arithmetic;
mod dot;
mod factor;
mod layout;
#[cfg(simd = "neon")]
mod neon;
mod pack;
mod pool;
mod stage;
mod table;
mod tile;
mod weighted;
#[cfg(simd = "x86")]
mod x86;

use core::ops::Range;

use dot::{FORMS, with_dot};
use layout::{Layout, total};
pub use pack::pack;
pub use pool::{MOST_AVERAGED, pool_scratch_len};
pub use table::look_up;
pub use weighted::Weighted;

use super::arithmetic::Operands;
use super::pool::Pool;
use super::{Head, Mode};
use crate::error::each;
use crate::kernels::{Geometry, larger};

/// Whether a CPU with at most so many lanes may have these kernels.
pub const fn may_serve(lanes: usize) -> bool {
    FORMS[FORMS.len() - 1].lanes <= lanes
}

/// The lengths of a layer's packed kernels and of its scratch memory, with room for whichever kind of vectors
/// the CPU turns out to have.
pub const fn lengths(g: &Geometry, mode: Mode, lanes: usize) -> [usize; 2] {
    let mut packed = 0;
    let mut scratch = 0;
    each!(index in 0..FORMS.len() => {
        if FORMS[index].lanes <= lanes {
            let layout = Layout::best(g, mode, FORMS[index]);
            packed = larger(packed, (total(&layout.packed()) + 2).next_multiple_of(lanes));
            scratch = larger(scratch, total(&layout.scratch()));
        }
    });
    [packed, scratch]
}

/// Whether this CPU has them. If not, the functions below do nothing.
pub fn serve(lanes: usize) -> bool {
    with_dot!(lanes, _dot => true, else false)
}

/// Computes these `rows` of each sample in `x`, from what [`pack`] made.
pub fn weighted(
    lanes: usize,
    layer: Weighted,
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    with_dot!(lanes, dot => weighted::forward(dot, layer, rows, x, y, scratch), else ());
}

/// Pools these `rows` of one sample.
pub fn pool(
    lanes: usize,
    pool: (Pool, &Geometry, &Head),
    rows: Range<usize>,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    with_dot!(lanes, dot => pool::pool(dot, pool, rows, x, y, scratch), else ());
}

/// Adds two inputs that are as long as `y`, and says whether it could.
pub fn add(lanes: usize, operands: &Operands, inputs: [&[i8]; 2], y: &mut [i8]) -> bool {
    with_dot!(lanes, dot => arithmetic::add(dot, operands, inputs, y), else false)
}

/// Multiplies them.
pub fn multiply(lanes: usize, operands: &Operands, inputs: [&[i8]; 2], y: &mut [i8]) -> bool {
    with_dot!(lanes, dot => arithmetic::multiply(dot, operands, inputs, y), else false)
}

/// [`multiply_adds`](crate::multiply_adds) on bytes.
pub fn multiply_adds(lanes: usize, rounds: u32) -> u64 {
    with_dot!(lanes, dot => dot::multiply_adds(dot, rounds), else 0)
}
