//! The vector type that every kernel is written over, and the choice of instruction set.
//!
//! A kernel is generic over [`Simd`] and `#[inline(always)]` all the way down, closures too. Only then
//! does it land inside [`dispatch!`] and get compiled for the chosen instructions.

/// A loop of up to nine rounds, written out. Left as a loop, it would send a tile's sums through memory.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        const { assert!(matches!($count, 0..=9), "`unrolled!` writes out at most nine rounds") };
        unrolled!($index in $count => $body; 0 1 2 3 4 5 6 7 8)
    }};
    ($index:ident in $count:expr => $body:expr; $($round:literal)*) => {{$(
        if const { $round < $count } {
            let $index: usize = const { if $round < $count { $round } else { 0 } };
            $body
        }
    )*}};
}
pub(crate) use unrolled;

/// Runs `$work` with the widest instruction set of at most `$lanes` lanes that the CPU has, or else `$rest`.
macro_rules! dispatch_or {
    ($lanes:expr, $simd:ident => $work:expr, $rest:expr) => {{
        #[allow(unused_imports, reason = "the caller may have it already")]
        use $crate::kernels::simd::Simd as _;
        match $lanes {
            #[cfg(simd = "x86")]
            16.. if let Some($simd) = $crate::kernels::simd::wide::avx512() => $simd.enter(
                #[inline(always)]
                || $work,
            ),
            #[cfg(simd = "x86")]
            8.. if let Some($simd) = $crate::kernels::simd::wide::avx2() => $simd.enter(
                #[inline(always)]
                || $work,
            ),
            #[cfg(simd = "neon")]
            4.. if let Some($simd) = $crate::kernels::simd::wide::neon() => $simd.enter(
                #[inline(always)]
                || $work,
            ),
            _ => $rest,
        }
    }};
}
pub(crate) use dispatch_or;

/// The same with one lane as the last resort.
macro_rules! dispatch {
    ($lanes:expr, $simd:ident => $work:expr) => {
        $crate::kernels::simd::dispatch_or!($lanes, $simd => $work, {
            let $simd = $crate::kernels::simd::Scalar;
            $simd.enter(
                #[inline(always)]
                || $work,
            )
        })
    };
}
pub(crate) use dispatch;

/// The same for a kernel that is only planned for vectors. It is checked with one lane, but not compiled.
macro_rules! dispatch_wide {
    ($lanes:expr, $simd:ident => $work:expr) => {
        $crate::kernels::simd::dispatch_or!($lanes, $simd => $work, {
            let $simd = $crate::kernels::simd::Scalar;
            if const { false } { $work } else { unreachable!("a plan for vectors runs only where they are") }
        })
    };
}
pub(crate) use dispatch_wide;

pub(crate) mod math;
mod scalar;
#[cfg(simd)]
pub(crate) mod wide;

use core::ops::{Add, Div, Mul, Sub};

pub(crate) use scalar::Scalar;

/// The most `f32` lanes that a vector can have on this target.
pub const MAX_LANES: usize = cfg_select! {
    simd = "x86" => 16,
    simd = "neon" => 4,
    _ => 1,
};

/// Whether this target's vectors can multiply by one lane of another, so that it pays to load values in twos.
pub(crate) const BY_LANE: bool = cfg!(simd = "neon");

/// The lanes in use on this CPU when at most `limit` are allowed: 16 is AVX-512, 8 is AVX2, 4 is NEON.
pub fn lanes(limit: usize) -> usize {
    dispatch!(limit, simd => simd.lanes())
}

/// Hides how an offset came about. Seeing that, the compiler would keep a counter for each address that is
/// made from it, most of them on the stack, and advance them all in every enclosing loop.
#[inline(always)]
#[cfg_attr(simd, expect(unsafe_code, reason = "`black_box` would send it through memory"))]
pub(crate) fn opaque(offset: usize) -> usize {
    #[cfg(simd)]
    let mut offset = offset;
    #[cfg(simd)]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) offset, options(pure, nomem, nostack, preserves_flags));
    }
    offset
}

/// Marks a rare way, and gives it a block of its own. Else its vectors are set up on the usual way too.
#[inline(always)]
pub(crate) fn aside() {
    core::hint::cold_path();
    core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::Release);
}

/// Proof that the CPU has an instruction set, and the operations on its vectors.
pub(crate) trait Simd: Copy {
    type Vector: Copy
        + Add<Output = Self::Vector>
        + Sub<Output = Self::Vector>
        + Mul<Output = Self::Vector>
        + Div<Output = Self::Vector>;
    const LANES: usize;
    /// Whether 24 sums fit in registers beside their operands.
    const ROOMY: bool;
    const BY_LANE: bool = BY_LANE && Self::LANES > 1;

    /// Calls `work` in a function of its own that may use these instructions.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, value: f32) -> Self::Vector;
    /// The first `LANES` values.
    fn load(self, values: &[f32]) -> Self::Vector;
    fn store(self, vector: Self::Vector, values: &mut [f32]);
    /// Up to `LANES` values, followed by zeros.
    fn load_part(self, values: &[f32]) -> Self::Vector;
    /// As many lanes as `values` has room for.
    fn store_part(self, vector: Self::Vector, values: &mut [f32]);
    /// `a * b + c`.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// A NaN in `b` comes through, so that a diverged network shows in its loss.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `yes` in the lanes where `a > b`, else `no`.
    fn if_above(self, a: Self::Vector, b: Self::Vector, yes: Self::Vector, no: Self::Vector) -> Self::Vector;
    /// `yes` in the lanes where `a` is `b`, else zero.
    fn if_equal(self, a: Self::Vector, b: f32, yes: Self::Vector) -> Self::Vector;
    /// Moves each lane's low nine bits into its sign and exponent.
    fn shift_to_exponent(self, vector: Self::Vector) -> Self::Vector;
    /// The sums of neighbouring lanes: those of `a`, then those of `b`.
    fn add_pairs(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The lanes of `a` and `b` by turns.
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// The sum of its lanes.
    fn total(self, vector: Self::Vector) -> f32;

    /// The first two values, each in all lanes.
    #[inline(always)]
    fn splat_both(self, values: &[f32]) -> [Self::Vector; 2] {
        [self.splat(values[0]), self.splat(values[1])]
    }

    #[inline(always)]
    fn lanes(self) -> usize {
        Self::LANES
    }

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(0.0)
    }

    #[inline(always)]
    fn abs(self, vector: Self::Vector) -> Self::Vector {
        self.max(self.zero() - vector, vector)
    }

    #[inline(always)]
    fn clamp(self, vector: Self::Vector, [low, high]: [f32; 2]) -> Self::Vector {
        self.min(self.splat(high), self.max(self.splat(low), vector))
    }

    /// Clamps a tile. Most activations have no upper limit, and are spared its cost.
    #[inline(always)]
    fn limit<const M: usize, const N: usize>(
        self,
        mut tile: [[Self::Vector; N]; M],
        [low, high]: [f32; 2],
    ) -> [[Self::Vector; N]; M] {
        if high < f32::INFINITY {
            core::hint::cold_path();
            unrolled!(m in M => for n in 0..N { tile[m][n] = self.min(self.splat(high), tile[m][n]) });
        }
        unrolled!(m in M => for n in 0..N { tile[m][n] = self.max(self.splat(low), tile[m][n]) });
        tile
    }

    /// The `width` values at `at`, followed by zeros.
    #[inline(always)]
    fn get(self, values: &[f32], at: usize, width: usize) -> Self::Vector {
        if Self::LANES == 1 || width >= Self::LANES {
            self.load(&values[at..])
        } else {
            self.load_part(&values[at..][..width])
        }
    }

    /// Writes the first `width` lanes at `at`.
    #[inline(always)]
    fn put(self, vector: Self::Vector, values: &mut [f32], at: usize, width: usize) {
        if Self::LANES == 1 || width >= Self::LANES {
            self.store(vector, &mut values[at..]);
        } else {
            self.store_part(vector, &mut values[at..][..width]);
        }
    }

    /// Adds the first `width` lanes to the values at `at`.
    #[inline(always)]
    fn add_to(self, vector: Self::Vector, values: &mut [f32], at: usize, width: usize) {
        self.put(self.get(values, at, width) + vector, values, at, width);
    }

    /// Adds each lane of the vector at `at` in a pixel to its channel's sum. A channel is `bundle` values wide.
    #[inline(always)]
    fn add_by_channel(self, vector: Self::Vector, sums: &mut [f32], at: usize, width: usize, bundle: usize) {
        if Self::LANES > 1 && bundle > 1 {
            sums[at / Self::LANES] += self.total(vector);
        } else {
            self.add_to(vector, sums, at, width);
        }
    }

    /// Writes, or adds, the first `width` lanes at `at`.
    #[inline(always)]
    fn merge(self, vector: Self::Vector, values: &mut [f32], at: usize, width: usize, adds: bool) {
        self.put(if adds { self.get(values, at, width) + vector } else { vector }, values, at, width);
    }

    /// Calls `work` with the place and width of each vector that covers `count` values. Whole vectors
    /// have a loop of their own, in which the width is a constant.
    #[inline(always)]
    fn cover(self, count: usize, mut work: impl FnMut(usize, usize)) {
        let whole = count / Self::LANES;
        for index in 0..whole {
            work(index * Self::LANES, Self::LANES);
        }
        if whole * Self::LANES < count {
            work(whole * Self::LANES, count % Self::LANES);
        }
    }
}
