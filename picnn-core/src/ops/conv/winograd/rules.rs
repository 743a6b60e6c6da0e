//! Winograd's transforms along one axis, for blocks of `OUT` outputs and so `IN` inputs.
//!
//! They evaluate polynomials at a few points, and interpolate their product. Each gradient takes the
//! transpose of a forward rule.

use crate::kernels::simd::{Simd, unrolled};

pub(super) struct Block<const OUT: usize, const IN: usize>;

pub(super) trait Rules<const OUT: usize, const IN: usize> {
    fn input<S: Simd>(simd: S, values: [S::Vector; IN]) -> [S::Vector; IN];
    fn kernel<S: Simd>(simd: S, weights: [S::Vector; 3]) -> [S::Vector; IN];
    fn output<S: Simd>(simd: S, sums: [S::Vector; IN]) -> [S::Vector; OUT];
    fn input_back<S: Simd>(simd: S, gradients: [S::Vector; IN]) -> [S::Vector; IN];
    fn kernel_back<S: Simd>(simd: S, gradients: [S::Vector; IN]) -> [S::Vector; 3];
    fn output_back<S: Simd>(simd: S, gradients: [S::Vector; OUT]) -> [S::Vector; IN];
}

/// Applies `rule` to each row and then each column of a small matrix of vectors.
#[inline(always)]
pub(super) fn both_ways<S: Simd, const FROM: usize, const TO: usize>(
    simd: S,
    cells: [[S::Vector; FROM]; FROM],
    rule: impl Fn(S, [S::Vector; FROM]) -> [S::Vector; TO],
) -> [[S::Vector; TO]; TO] {
    let mut halfway = [[simd.zero(); FROM]; TO];
    let mut done = [[simd.zero(); TO]; TO];
    unrolled!(row in FROM => {
        let line = rule(simd, cells[row]);
        for column in 0..TO {
            halfway[column][row] = line[column];
        }
    });
    unrolled!(column in TO => {
        let line = rule(simd, halfway[column]);
        for row in 0..TO {
            done[row][column] = line[row];
        }
    });
    done
}

/// [`both_ways`] with one of the [`Rules`], which must be inlined.
macro_rules! transform {
    ($simd:ident, $cells:expr, $rule:path) => {
        $crate::ops::conv::winograd::rules::both_ways(
            $simd,
            $cells,
            #[inline(always)]
            |simd, line| $rule(simd, line),
        )
    };
}
pub(super) use transform;

/// At 0, ±1 and infinity.
impl Rules<2, 4> for Block<2, 4> {
    #[inline(always)]
    fn input<S: Simd>(_: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
        [a - c, b + c, c - b, d - b]
    }

    #[inline(always)]
    fn kernel<S: Simd>(simd: S, [a, b, c]: [S::Vector; 3]) -> [S::Vector; 4] {
        [a, (a + c + b) * simd.splat(0.5), (a + c - b) * simd.splat(0.5), c]
    }

    #[inline(always)]
    fn output<S: Simd>(_: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 2] {
        [a + b + c, b - c + d]
    }

    #[inline(always)]
    fn input_back<S: Simd>(_: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
        [a, b - c - d, b + c - a, d]
    }

    #[inline(always)]
    fn kernel_back<S: Simd>(simd: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 3] {
        let [even, odd] = [(b + c) * simd.splat(0.5), (b - c) * simd.splat(0.5)];
        [a + even, odd, even + d]
    }

    #[inline(always)]
    fn output_back<S: Simd>(_: S, [a, b]: [S::Vector; 2]) -> [S::Vector; 4] {
        [a, a + b, a - b, b]
    }
}

/// Points that are one another's inverse round several times less than the usual 1 and 2.
const P: f32 = core::f32::consts::FRAC_1_SQRT_2;
const Q: f32 = core::f32::consts::SQRT_2;
/// Their squares.
const PP: f32 = 0.5;
const QQ: f32 = 2.0;
/// For each, one over the product of its distances from the other points.
const AT_P: f32 = 1.0 / (2.0 * PP * (PP - QQ));
const AT_Q: f32 = 1.0 / (2.0 * QQ * (QQ - PP));

/// `sum + factor * vector`.
#[inline(always)]
fn plus<S: Simd>(simd: S, sum: S::Vector, factor: f32, vector: S::Vector) -> S::Vector {
    simd.mul_add(simd.splat(factor), vector, sum)
}

/// The values at 0, ±P, ±Q and infinity, given the even and the odd part at P and at Q.
#[inline(always)]
fn at_points<S: Simd>(
    simd: S,
    first: S::Vector,
    parts: [[S::Vector; 2]; 2],
    last: S::Vector,
) -> [S::Vector; 6] {
    let [[a, b], [c, d]] = parts;
    [first, plus(simd, a, P, b), plus(simd, a, -P, b), plus(simd, c, Q, d), plus(simd, c, -Q, d), last]
}

/// At 0, ±P, ±Q and infinity.
impl Rules<4, 6> for Block<4, 6> {
    #[inline(always)]
    fn input<S: Simd>(simd: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 6] {
        let parts =
            [[plus(simd, e, -QQ, c), plus(simd, d, -QQ, b)], [plus(simd, e, -PP, c), plus(simd, d, -PP, b)]];
        at_points(simd, plus(simd, a + e, -PP - QQ, c), parts, plus(simd, b + f, -PP - QQ, d))
    }

    #[inline(always)]
    fn kernel<S: Simd>(simd: S, [a, b, c]: [S::Vector; 3]) -> [S::Vector; 6] {
        let [p, q] = [simd.splat(AT_P), simd.splat(AT_Q)];
        at_points(simd, a, [[plus(simd, a, PP, c) * p, b * p], [plus(simd, a, QQ, c) * q, b * q]], c)
    }

    #[inline(always)]
    fn output<S: Simd>(simd: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 4] {
        let even = [b + c, d + e];
        let odd = [b - c, d - e];
        [
            a + even[0] + even[1],
            plus(simd, odd[0] * simd.splat(P), Q, odd[1]),
            plus(simd, even[0] * simd.splat(PP), QQ, even[1]),
            plus(simd, plus(simd, f, P * PP, odd[0]), Q * QQ, odd[1]),
        ]
    }

    #[inline(always)]
    fn input_back<S: Simd>(simd: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 6] {
        let even = [b + c, d + e];
        let odd = [b - c, d - e];
        let both = simd.splat(-PP - QQ);
        [
            a,
            plus(simd, plus(simd, f, -Q, odd[0]), -P, odd[1]),
            plus(simd, plus(simd, a * both, -QQ, even[0]), -PP, even[1]),
            plus(simd, plus(simd, f * both, P, odd[0]), Q, odd[1]),
            a + even[0] + even[1],
            f,
        ]
    }

    #[inline(always)]
    fn kernel_back<S: Simd>(simd: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 3] {
        let even = [b + c, d + e];
        let odd = [b - c, d - e];
        [
            plus(simd, plus(simd, a, AT_P, even[0]), AT_Q, even[1]),
            plus(simd, odd[0] * simd.splat(AT_P * P), AT_Q * Q, odd[1]),
            plus(simd, plus(simd, f, AT_P * PP, even[0]), AT_Q * QQ, even[1]),
        ]
    }

    #[inline(always)]
    fn output_back<S: Simd>(simd: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 6] {
        let parts =
            [[plus(simd, a, PP, c), plus(simd, b, PP, d)], [plus(simd, a, QQ, c), plus(simd, b, QQ, d)]];
        at_points(simd, a, parts, d)
    }
}
