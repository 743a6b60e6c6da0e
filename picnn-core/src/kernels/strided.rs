//! Three nested loops that step through two buffers at once.

use crate::{Axes, Axis, Shape};

/// A loop: how often it runs, and how far it moves in each buffer.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub count: usize,
    pub steps: [usize; 2],
}

impl Loop {
    pub const ONCE: Self = Self::new(1, 0, 0);

    #[inline(always)]
    pub const fn new(count: usize, first: usize, second: usize) -> Self {
        Self { count, steps: [first, second] }
    }
}

/// The outermost loop comes first. None may be empty.
#[derive(Clone, Copy)]
pub(crate) struct Strided(pub [Loop; 3]);

impl Strided {
    /// Joins loops that continue one another, so that the innermost runs as long as it can.
    #[inline(always)]
    pub fn new(mut axes: [Loop; 3]) -> Self {
        for _ in 0..2 {
            let [outer, middle, inner] = axes;
            if inner.count == 1 {
                axes = [Loop::ONCE, outer, middle];
            } else if middle.count == 1
                || middle.steps == [inner.steps[0] * inner.count, inner.steps[1] * inner.count]
            {
                axes = [Loop::ONCE, outer, Loop { count: middle.count * inner.count, ..inner }];
            }
        }
        Self(axes)
    }

    #[inline(always)]
    pub fn line(axis: Loop) -> Self {
        Self([Loop::ONCE, Loop::ONCE, axis])
    }

    /// The same loops with the buffers exchanged.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self(self.0.map(|axis| Loop::new(axis.count, axis.steps[1], axis.steps[0])))
    }

    /// The same steps with the two inner loops exchanged.
    #[inline(always)]
    pub fn crosswise(self) -> Self {
        Self([self.0[0], self.0[2], self.0[1]])
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0[0].count * self.0[1].count * self.0[2].count
    }

    /// The last offset in one of the buffers. Saturates, so that it can guard unchecked reads.
    #[inline(always)]
    pub fn last(&self, buffer: usize) -> usize {
        let span = |axis: &Loop| axis.count.saturating_sub(1).saturating_mul(axis.steps[buffer]);
        span(&self.0[0]).saturating_add(span(&self.0[1])).saturating_add(span(&self.0[2]))
    }

    /// Calls `visit` with each pair of offsets.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, usize)) {
        let [outer, middle, inner] = self.0;
        // No loop is empty, so each can test at its end, and a tile's sums stay in their registers.
        macro_rules! along {
            ($axis:ident, $at:ident, $body:expr) => {{
                let mut $at = $at;
                let mut left = $axis.count;
                loop {
                    $body;
                    left -= 1;
                    // Vector code gains from testing last. On a Cortex-M, that would get loops unrolled
                    // which only run three times.
                    if cfg!(not(simd)) && left == 0 {
                        break;
                    }
                    $at = [$at[0].wrapping_add($axis.steps[0]), $at[1].wrapping_add($axis.steps[1])];
                    if left == 0 {
                        break;
                    }
                }
            }};
        }
        let at = [0_usize; 2];
        along!(outer, at, along!(middle, at, along!(inner, at, visit(at[0], at[1]))));
    }

    #[inline(always)]
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { walk: self, lines: [0; 2], left: self.0[2].count, at: [0; 2] }
    }
}

/// A sample's values in groups that each span some of its axes, as a mean or a softmax takes them.
#[derive(Clone, Copy)]
pub(crate) struct Groups {
    /// Where each group starts, and its number.
    pub starts: Strided,
    /// From a group's start to each of its values, and that value's number in the group.
    pub members: Strided,
}

impl Groups {
    #[inline(always)]
    pub fn along(axes: Axes, shape: Shape) -> Self {
        let loops = |part: Shape| {
            Strided::new(
                Axis::ALL.map(|axis| Loop::new(part.side(axis), shape.stride(axis), part.stride(axis))),
            )
        };
        Self { starts: loops(shape.reduced(axes)), members: loops(shape.reduced(Axes(!axes.0))) }
    }

    /// The largest value of the group at `start`.
    #[inline(always)]
    pub fn maximum<T: PartialOrd + Copy>(&self, values: &[T], start: usize) -> T {
        let mut maximum = values[start];
        self.each_value(&values[start..], |value, _, _| {
            maximum = if value > maximum { value } else { maximum }
        });
        maximum
    }

    /// Where it first is, and its number in the group. That cannot be foreseen, so it is found without a branch.
    #[inline(always)]
    pub fn largest<T: PartialOrd + Copy>(&self, values: &[T], start: usize) -> (usize, usize) {
        let maximum = self.maximum(values, start);
        let mut first = [usize::MAX; 2];
        self.each_value(&values[start..], |value, at, member| {
            let is_smaller = usize::from(value < maximum).wrapping_neg();
            first = [first[0].min(at | is_smaller), first[1].min(member | is_smaller)];
        });
        (start + first[0], first[1])
    }

    /// Calls `visit` with each of a group's `values`, its place among them and its number.
    #[inline(always)]
    fn each_value<T: Copy>(&self, values: &[T], mut visit: impl FnMut(T, usize, usize)) {
        match self.members.0 {
            [Loop { count: 1, .. }, Loop { count: 1, .. }, Loop { count, steps: [1, _] }] => {
                values[..count].iter().enumerate().for_each(|(at, &value)| visit(value, at, at));
            }
            _ => self.members.each(|at, member| visit(values[at], at, member)),
        }
    }
}

/// A place in a [`Strided`], for taking its offsets several at a time. Past the end it stays on a valid one.
pub(crate) struct Cursor<'a> {
    walk: &'a Strided,
    lines: [usize; 2],
    left: usize,
    at: [usize; 2],
}

impl Cursor<'_> {
    /// The offsets of the first of `count` steps, if they are all on its line.
    #[inline(always)]
    fn stride(&mut self, count: usize) -> Option<[usize; 2]> {
        if self.left == 0 {
            self.next_line();
        }
        let at = self.at;
        let steps = self.walk.0[2].steps;
        self.left = self.left.checked_sub(count)?;
        self.at = [at[0] + count * steps[0], at[1] + count * steps[1]];
        Some(at)
    }

    /// Takes as many times `count` steps as its line has left: the offsets of the first, and how many times.
    #[inline(always)]
    pub fn strides(&mut self, count: usize) -> ([usize; 2], usize) {
        if self.left == 0 {
            self.next_line();
        }
        let times = self.left / count;
        (self.stride(times * count).unwrap_or_default(), times)
    }

    #[inline(always)]
    pub fn step(&mut self) -> [usize; 2] {
        self.stride(1).unwrap_or_default()
    }

    #[inline(always)]
    pub fn take<const N: usize>(&mut self) -> [[usize; 2]; N] {
        let mut offsets = [[0; 2]; N];
        let steps = self.walk.0[2].steps;
        match self.stride(N) {
            Some([from, to]) => {
                for n in 0..N {
                    offsets[n] = [from + n * steps[0], to + n * steps[1]];
                }
            }
            None => {
                for offset in &mut offsets {
                    *offset = self.step();
                }
            }
        }
        offsets
    }

    #[inline(always)]
    fn next_line(&mut self) {
        let [outer, middle, inner] = &self.walk.0;
        let [i, j] = self.lines;
        let [i, j] = if j + 1 < middle.count { [i, j + 1] } else { [(i + 1).min(outer.count - 1), 0] };
        (self.lines, self.left) = ([i, j], inner.count);
        self.at = [i * outer.steps[0] + j * middle.steps[0], i * outer.steps[1] + j * middle.steps[1]];
    }
}
