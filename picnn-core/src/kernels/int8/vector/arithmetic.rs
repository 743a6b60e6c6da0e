//! Sums and products of two inputs. Each says whether it could, which it can for the factors that models usually have.

use fearless_simd::SimdBase;

use super::dot::{Dot, Set, Words};
use super::factor::Rounding;
use crate::kernels::int8::arithmetic::{COMMON_BITS, Operands};

/// The vectors in a run.
const RUN: usize = 4;

/// The factor of the input with the coarser scale.
const HALF: [i32; 2] = [1 << 30, 0];

/// One input: its bytes, and their zero.
type Input<'a> = (&'a [i8], i32);

fn shifts_down([multiplier, shift]: [i32; 2]) -> bool {
    Rounding::of(multiplier, shift, 0) == Rounding::Down
}

#[inline(always)]
fn factor<S: Set>(set: S, [multiplier, shift]: [i32; 2]) -> S::Factor {
    set.factor(S::i32s::splat(set, multiplier), S::i32s::splat(set, shift))
}

pub fn add<D: Dot>(dot: D, operands: &Operands, [first, second]: [&[i8]; 2], y: &mut [i8]) -> bool {
    let &Operands { head, words: [second_zero, a, b, c, d, ..] } = operands;
    let inputs = [(first, head.input_zero), (second, second_zero)];
    let (inputs, finer) = match ([a, b], [c, d]) {
        (HALF, finer) => (inputs, finer),
        (finer, HALF) => ([inputs[1], inputs[0]], finer),
        _ => return false,
    };
    // A second half is taken as a quarter of twice the value.
    let (finer, bits) = if finer == HALF { ([1 << 30, -1], COMMON_BITS + 1) } else { (finer, COMMON_BITS) };
    shifts_down(finer)
        && dot.enter(
            #[inline(always)]
            || {
                let finer = factor(dot.set(), finer);
                combine(
                    dot,
                    operands,
                    inputs,
                    y,
                    #[inline(always)]
                    |a, b| (a << (COMMON_BITS - 1)) + dot.set().requantise(b << bits, &finer),
                )
            },
        )
}

pub fn multiply<D: Dot>(dot: D, operands: &Operands, [first, second]: [&[i8]; 2], y: &mut [i8]) -> bool {
    let inputs = [(first, operands.head.input_zero), (second, operands.words[0])];
    dot.enter(
        #[inline(always)]
        || {
            combine(
                dot,
                operands,
                inputs,
                y,
                #[inline(always)]
                |a, b| a * b,
            )
        },
    )
}

/// Gives `operation` each vector of the inputs, less their zeros, and scales what it returns.
#[inline(always)]
fn combine<D: Dot>(
    dot: D,
    &Operands { head, words: [.., multiplier, shift] }: &Operands,
    [(first, first_zero), (second, second_zero)]: [Input; 2],
    y: &mut [i8],
    operation: impl Fn(Words<D>, Words<D>) -> Words<D>,
) -> bool {
    if !shifts_down([multiplier, shift]) {
        return false;
    }
    let set = dot.set();
    let factor = factor(set, [multiplier, shift]);
    let run = RUN * D::LANES;
    let len = y.len();
    // Inputs that are shorter than a run go through copies.
    let [mut a, mut b, mut results] = [[0; RUN * crate::MAX_LANES]; 3];
    let (first, second, to) = if len < run {
        a[..len].copy_from_slice(&first[..len]);
        b[..len].copy_from_slice(&second[..len]);
        (&a[..run], &b[..run], &mut results[..run])
    } else {
        (&first[..len], &second[..len], &mut *y)
    };
    // The last run moves back to end with them.
    let last = to.len() - run;
    for at in (0..len).step_by(run).map(|at| at.min(last)) {
        let mut results = set.load_centred(&first[at..][..run], first_zero as i8);
        let others = set.load_centred(&second[at..][..run], second_zero as i8);
        for m in 0..RUN {
            results[m] = set.to_narrow::<false>(operation(results[m], others[m]), &factor);
        }
        set.narrow(results, head.sum_zero, &mut to[at..][..run]);
    }
    if len < run {
        y.copy_from_slice(&results[..len]);
    }
    true
}
