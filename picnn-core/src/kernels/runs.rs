//! Copying many short runs, for which a call of `memcpy` each would take longer than the copying.

use super::simd::dispatch;

/// `count` runs of `len` values, which are `steps` apart in the buffer that is read and in the one that is written.
#[derive(Clone, Copy)]
pub struct Runs {
    pub count: usize,
    pub len: usize,
    pub steps: [usize; 2],
}

impl Runs {
    pub fn copy<T: Copy>(self, lanes: usize, x: &[T], y: &mut [T]) {
        if crate::MAX_LANES == 1 {
            return self.each(x, y, |from, to| to.copy_from_slice(from));
        }
        dispatch!(lanes, _simd => match (self.len, self.steps) {
            // Every other channel, as ShuffleNet takes them. The compiler turns this into vector code.
            (1, [2, 1]) => {
                let last = self.count - 1;
                y[..last].iter_mut().zip(x.as_chunks::<2>().0).for_each(|(to, from)| *to = from[0]);
                y[last] = x[2 * last];
            }
            (..2, _) => self.in_two_pieces::<T, 1>(x, y),
            (..4, _) => self.in_two_pieces::<T, 2>(x, y),
            (..8, _) => self.in_two_pieces::<T, 4>(x, y),
            (..16, _) => self.in_two_pieces::<T, 8>(x, y),
            (..32, _) => self.in_two_pieces::<T, 16>(x, y),
            _ => self.each(x, y, |from, to| to.copy_from_slice(from)),
        });
    }

    /// The first `N` values of each run and the last `N`, which overlap.
    #[inline(always)]
    fn in_two_pieces<T: Copy, const N: usize>(self, x: &[T], y: &mut [T]) {
        let Some(last) = self.len.checked_sub(N) else { return };
        self.each(
            x,
            y,
            #[inline(always)]
            |from, to| {
                to[..N].copy_from_slice(&from[..N]);
                to[last..last + N].copy_from_slice(&from[last..last + N]);
            },
        );
    }

    #[inline(always)]
    fn each<T>(self, x: &[T], y: &mut [T], copy: impl Fn(&[T], &mut [T])) {
        for run in 0..self.count {
            copy(&x[run * self.steps[0]..][..self.len], &mut y[run * self.steps[1]..][..self.len]);
        }
    }
}
