//! The inner loop of a depthwise convolution, in which each byte of a word belongs to a map of its own.

#![expect(unsafe_code, reason = "bounds are checked once for a whole row of windows")]

use crate::kernels::Geometry;
use crate::kernels::int8::inside::Inside;

/// What the windows of a row of pixels read, for `W` maps. Their taps in the padding are skipped.
#[repr(C)] // the assembly loads the first nine words
pub struct Taps<'a, const W: usize> {
    biases: [i32; W],
    /// From a row to the next, in the input and in the weights.
    lines: [usize; 2],
    /// From a tap to the next in its row.
    step: usize,
    /// What is added to each input, twice over.
    offset: [i16; 2],
    /// The rows that are inside the input, and where the first starts.
    rows: usize,
    x: &'a [i8],
    weights: &'a [i8],
}

impl<'a, const W: usize> Taps<'a, W> {
    /// `x` and `weights` start at the first of the maps. `zero` is taken from each input.
    #[inline(always)]
    pub fn new(g: &Geometry, row: usize, x: &'a [i8], weights: &'a [i8], biases: [i32; W], zero: i8) -> Self {
        let step = g.input.channels;
        let lines = [g.input.columns * step, g.size[1] * step];
        let down = Inside::new(g, 0, row);
        let rows = down.taps;
        assert!(rows > 0 && step >= W);
        let x = &x[down.cell * lines[0]..][..rows * lines[0] - step + W];
        let weights = &weights[down.tap * lines[1]..][..rows * lines[1] - step + W];
        Self { biases, lines, step, offset: [-i16::from(zero); 2], rows, x, weights }
    }

    /// Each map's sum, for the window that starts so many bytes from the `left` of the input.
    #[inline(always)]
    pub fn sums(&self, left: isize) -> [i32; W] {
        let from = left.max(0);
        let skipped = from - left;
        // From the first tap that is inside a row to the last.
        let last = (self.lines[0] as isize - from).min(self.lines[1] as isize - skipped) - self.step as isize;
        assert!(last >= 0);
        let last = last as usize;
        let mut sums = self.biases;
        let starts = [self.x.as_ptr().wrapping_offset(from), self.weights.as_ptr().wrapping_offset(skipped)];
        #[cfg(dsp)]
        if let Ok(four) = (&mut sums[..]).try_into() {
            // SAFETY: `last` stops a step short of each line's end, and `new` checked for `W` bytes there.
            unsafe { self.sum_words(four, starts, last) };
            return sums;
        }
        for row in 0..self.rows {
            let mut at = 0;
            while at <= last {
                // SAFETY: as above.
                let read = |which: usize| unsafe {
                    &*starts[which].add(row * self.lines[which] + at).cast::<[i8; W]>()
                };
                let [values, weights] = [read(0), read(1)];
                for map in 0..W {
                    let value = i32::from(values[map]) + i32::from(self.offset[0]);
                    sums[map] = sums[map].wrapping_add(value * i32::from(weights[map]));
                }
                at += self.step;
            }
        }
        sums
    }

    /// # Safety
    ///
    /// In each of its rows from `x` and from `weights`, there must be a word at every place up to `last`.
    #[cfg(dsp)]
    #[inline(always)]
    unsafe fn sum_words(&self, sums: &mut [i32; 4], [x, weights]: [*const i8; 2], last: usize) {
        macro_rules! tap {
            ($offset:literal) => {
                concat!(
                    "ldr r0, [r4",
                    $offset,
                    "]
                    ldr r1, [r5",
                    $offset,
                    "]
                    sxtab16 r2, r7, r0
                    sxtb16 r3, r1
                    smlabb r8, r2, r3, r8
                    smlatt r10, r2, r3, r10
                    sxtab16 r0, r7, r0, ror #8
                    sxtb16 r1, r1, ror #8
                    smlabb r9, r0, r1, r9
                    smlatt r12, r0, r1, r12"
                )
            };
        }
        // SAFETY: it reads a word at each tap, and restores the registers that it does not name.
        unsafe {
            core::arch::asm!(
                "push {{r6, r7, r11}}",
                "ldm r0!, {{r8, r9, r10, r12}}",
                "ldm r0, {{r0, r1, r6, r7, r11}}",
                "push {{r0, r1, lr}}",
                "cmp lr, r6, lsl #1",
                "beq 3f",
                // Each row from its last tap to its first.
                "2:",
                tap!(", lr"),
                "subs lr, r6",
                "bcs 2b",
                "ldm sp, {{r0, r1, lr}}",
                "add r4, r0",
                "add r5, r1",
                "subs r11, #1",
                "bne 2b",
                "b 4f",
                // Rows of three, written out.
                "3:",
                tap!(""),
                tap!(", r6"),
                tap!(", r6, lsl #1"),
                "ldm sp, {{r0, r1}}",
                "add r4, r0",
                "add r5, r1",
                "subs r11, #1",
                "bne 3b",
                "4:",
                "pop {{r0-r2, r6, r7, r11}}",
                inout("r0") self => _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                inout("r4") x => _,
                inout("r5") weights => _,
                out("r8") sums[0],
                out("r9") sums[1],
                out("r10") sums[2],
                out("r12") sums[3],
                inout("lr") last => _,
                options(pure, readonly),
            );
        }
    }
}
