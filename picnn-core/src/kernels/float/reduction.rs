//! The steps that a tile sums over. Each is a pair of offsets, one into each operand.

use crate::kernels::simd::{BY_LANE, aside};
use crate::kernels::strided::{Loop, Strided};

/// # Safety
/// Tiles read unchecked, so no step may lie beyond [`Reduction::reach`].
#[expect(unsafe_code, reason = "tiles rely on the reach")]
pub(crate) unsafe trait Reduction: Copy {
    /// Whether it may have pairs.
    const PAIRS: bool = true;

    /// The furthest offset in the first operand, and in the second.
    fn reach(&self) -> [usize; 2];

    fn each(&self, visit: impl FnMut(usize, usize));

    /// Visits some steps two at a time. With [`BY_LANE`], their values in the first operand are neighbours.
    #[inline(always)]
    fn each_pair(&self, _visit: impl FnMut([usize; 2], [usize; 2])) {}

    /// Visits the steps that are in no pair.
    #[inline(always)]
    fn each_odd(&self, visit: impl FnMut(usize, usize)) {
        self.each(visit);
    }
}

#[expect(unsafe_code, reason = "see the trait")]
// SAFETY: each loop ends at its last offset. An empty one would never end, and so reaches everywhere.
unsafe impl Reduction for Strided {
    const PAIRS: bool = false;

    #[inline(always)]
    fn reach(&self) -> [usize; 2] {
        if self.count() == 0 { [usize::MAX; 2] } else { [self.last(0), self.last(1)] }
    }

    #[inline(always)]
    fn each(&self, visit: impl FnMut(usize, usize)) {
        Strided::each(self, visit);
    }
}

/// `count` steps along the first operand, `step` apart in the second.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub count: usize,
    pub step: usize,
}

#[expect(unsafe_code, reason = "see the trait")]
// SAFETY: no step's number reaches `count`.
unsafe impl Reduction for Line {
    #[inline(always)]
    fn reach(&self) -> [usize; 2] {
        let last = self.count.saturating_sub(1);
        [last, last.saturating_mul(self.step)]
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(usize, usize)) {
        for number in 0..self.count {
            visit(number, number * self.step);
        }
    }

    #[inline(always)]
    fn each_pair(&self, mut visit: impl FnMut([usize; 2], [usize; 2])) {
        if self.count < 2 {
            return aside();
        }
        for pair in 0..self.count / 2 {
            visit([2 * pair, 2 * pair + 1], [2 * pair * self.step, (2 * pair + 1) * self.step]);
        }
    }

    #[inline(always)]
    fn each_odd(&self, mut visit: impl FnMut(usize, usize)) {
        if self.count % 2 == 1 {
            visit(self.count - 1, (self.count - 1) * self.step);
        }
    }
}

/// Steps that are listed. A window's short rows then make one loop, not several nested ones.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pairs: &'a [[u32; 2]],
    singles: &'a [[u32; 2]],
    /// From a pair's first step to its second, in the second operand.
    within_pair: usize,
    reach: [usize; 2],
}

impl<'a> Table<'a> {
    /// The values that a table of so many steps takes.
    pub const fn room(steps: usize, lanes: usize) -> usize {
        steps.saturating_mul(2).div_ceil(lanes).saturating_mul(lanes)
    }

    /// Lists the steps of `loops`, in their order unless `paired` lets neighbours be listed first.
    pub fn new(room: &'a mut [f32], loops: Strided, paired: bool) -> Self {
        let [outer, middle, inner] = loops.0;
        let reach = loops.reach();
        assert!(reach[0].max(reach[1]) <= u32::MAX as usize);
        let runs = Strided([Loop::ONCE, outer, middle]);
        let in_pairs = if BY_LANE && paired && inner.steps[0] == 1 { inner.count / 2 } else { 0 };
        let entries = bytemuck::cast_slice_mut::<f32, u32>(room).as_chunks_mut().0;
        let (pairs, rest) = entries.split_at_mut(runs.count() * in_pairs);
        let singles = &mut rest[..runs.count() * (inner.count - 2 * in_pairs)];
        let mut run = 0;
        runs.each(|first, second| {
            let at = |step| [(first + step * inner.steps[0]) as u32, (second + step * inner.steps[1]) as u32];
            let alone = 2 * in_pairs..inner.count;
            pairs[run * in_pairs..].iter_mut().zip(0..in_pairs).for_each(|(entry, n)| *entry = at(2 * n));
            singles[run * alone.len()..].iter_mut().zip(alone).for_each(|(entry, n)| *entry = at(n));
            run += 1;
        });
        Self { pairs, singles, within_pair: inner.steps[1], reach }
    }

    /// Its steps that are not in pairs.
    pub fn singles(&self) -> &'a [[u32; 2]] {
        self.singles
    }
}

#[expect(unsafe_code, reason = "see the trait")]
// SAFETY: its constructor writes every entry, each from a step within the reach.
unsafe impl Reduction for Table<'_> {
    #[inline(always)]
    fn reach(&self) -> [usize; 2] {
        self.reach
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(usize, usize)) {
        if BY_LANE {
            self.each_pair(|first, second| (0..2).for_each(|n| visit(first[n], second[n])));
        }
        for &[first, second] in self.singles {
            visit(first as usize, second as usize);
        }
    }

    #[inline(always)]
    fn each_pair(&self, mut visit: impl FnMut([usize; 2], [usize; 2])) {
        if BY_LANE {
            if self.pairs.is_empty() {
                return aside();
            }
            for &[first, second] in self.pairs {
                let first = first as usize;
                let second = second as usize;
                visit([first, first + 1], [second, second + self.within_pair]);
            }
        } else {
            for &[even, odd] in self.singles.as_chunks().0 {
                visit([even[0] as usize, odd[0] as usize], [even[1] as usize, odd[1] as usize]);
            }
        }
    }

    #[inline(always)]
    fn each_odd(&self, mut visit: impl FnMut(usize, usize)) {
        for &[first, second] in if BY_LANE { self.singles } else { self.singles.as_chunks::<2>().1 } {
            visit(first as usize, second as usize);
        }
    }
}
