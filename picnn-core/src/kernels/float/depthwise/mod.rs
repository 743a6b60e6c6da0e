//! The kernels of a depthwise convolution. Each keeps up to nine taps in registers for a whole region.

mod regions;
mod sliding;

use self::regions::{Strip, Taps};
use crate::Activation;
use crate::kernels::Geometry;
use crate::kernels::float::band::Band;
use crate::kernels::float::patch::with_patch_size;
use crate::kernels::float::places::Places;
use crate::kernels::simd::{Simd, dispatch, opaque, unrolled};

/// Runs `$work` for each [`Strip`] of a band.
macro_rules! each_strip {
    ($lanes:expr, $band:expr, $turned:expr, |$simd:ident, $taps:ident, $strip:ident| $work:expr) => {
        with_patch_size!($band.geometry.taps(), N => dispatch!($lanes, $simd => {
            $band.each_strip::<_, N>($simd, $turned, #[inline(always)] |$taps, $strip| $work)
        }))
    };
}

impl<const N: usize> Taps<N> {
    /// Spare taps weigh nothing.
    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, packed: &[f32], map: usize) -> [S::Vector; N] {
        let mut weights = [simd.zero(); N];
        unrolled!(n in N => if n < self.count {
            weights[n] = simd.load(&packed[self.places[n] + map..]);
        });
        weights
    }
}

impl Strip {
    /// Calls `visit` with each pixel's place in the input, and its vector of `dy`.
    #[inline(always)]
    fn each_pixel<S: Simd>(&self, simd: S, dy: &[f32], mut visit: impl FnMut(usize, S::Vector)) {
        self.pixels.each(
            #[inline(always)]
            |from, to| visit(self.start[0] + from, simd.get(dy, opaque(self.start[1] + to), self.width)),
        );
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Kernels<'a> {
    pub packed: &'a [f32],
    /// None for kernels that are turned, to gather the input's gradient.
    pub biases: Option<&'a [f32]>,
    pub clamp: [f32; 2],
    /// Whether to add to the outputs.
    pub adds: bool,
}

impl Kernels<'_> {
    pub fn convolve(self, lanes: usize, band: &Band, x: &[f32], y: &mut [f32]) {
        if sliding::fits(band.geometry, lanes) && !self.adds {
            return sliding::convolve(lanes, self, band, x, y);
        }
        each_strip!(lanes, band, self.biases.is_none(), |simd, taps, strip| self
            .strip(simd, taps, strip, x, y));
    }

    /// Four pixels at a time hide the multiplier's latency.
    #[inline(always)]
    fn strip<S: Simd, const N: usize>(
        self,
        simd: S,
        taps: &Taps<N>,
        strip: &Strip,
        x: &[f32],
        y: &mut [f32],
    ) {
        let &Strip { start, pixels, map, width } = strip;
        let weights = taps.weights(simd, self.packed, map);
        let mut bias = simd.zero();
        if let (Some(biases), true) = (self.biases, taps.first) {
            bias = simd.load(&biases[map..]);
        }
        let adds = self.adds || !taps.first;
        let clamp = if taps.last { self.clamp } else { Activation::UNLIMITED };
        let mut cursor = pixels.cursor();
        let count = pixels.count();
        for done in (0..count).step_by(4) {
            let four = cursor.take::<4>();
            let mut from = [0; 4];
            let mut to = [0; 4];
            let mut sums = [[bias]; 4];
            unrolled!(m in 4 => [from[m], to[m]] = [start[0] + four[m][0], start[1] + four[m][1]]);
            if taps.count > 0 {
                sums = taps.patch.weigh(simd, x, from, &weights, sums);
            }
            if adds {
                unrolled!(m in 4 => if done + m < count {
                    simd.put(simd.clamp(simd.get(y, to[m], width) + sums[m][0], clamp), y, to[m], width);
                });
            } else {
                Places::new(to, [0, width]).put::<S, 1, 1>(simd, simd.limit(sums, clamp), y);
            }
        }
    }
}

/// Adds to `gradients`, which are laid out as the packed weights are.
pub(crate) fn weight_gradient(lanes: usize, band: &Band, x: &[f32], dy: &[f32], gradients: &mut [f32]) {
    if sliding::fits(band.geometry, lanes) {
        return sliding::weight_gradient(lanes, band, x, dy, gradients);
    }
    each_strip!(lanes, band, false, |simd, taps, strip| if taps.count > 0 {
        let mut sums = [simd.zero(); N];
        strip.each_pixel(
            simd,
            dy,
            #[inline(always)]
            |from, dy| {
                let x = taps.patch.load(simd, x, from);
                unrolled!(n in N => sums[n] = simd.mul_add(x[n], dy, sums[n]));
            },
        );
        unrolled!(n in N => if n < taps.count {
            simd.add_to(sums[n], gradients, taps.places[n] + strip.map, simd.lanes());
        });
    });
}

/// Adds each of `dy`, weighed, to the inputs that it came from.
pub(crate) fn scatter(lanes: usize, band: &Band, packed: &[f32], dy: &[f32], dx: &mut [f32]) {
    each_strip!(lanes, band, false, |simd, taps, strip| if taps.count > 0 {
        let weights = taps.weights(simd, packed, strip.map);
        strip.each_pixel(
            simd,
            dy,
            #[inline(always)]
            |from, dy| taps.patch.add(simd, dx, from, dy, &weights),
        );
    });
}

/// How many neighbouring pixels share a vector.
pub(crate) fn pixels_per_vector(g: &Geometry, lanes: usize) -> usize {
    if g.stride[1] == 1 { (lanes / g.input.channels).max(1) } else { 1 }
}

/// Max pooling, which has the same regions. A spare tap repeats a real one, which does no harm.
pub(crate) fn largest(lanes: usize, band: &Band, x: &[f32], y: &mut [f32]) {
    each_strip!(lanes, band, false, |simd, taps, strip| strip.pixels.each(
        #[inline(always)]
        |from, to| {
            let to = opaque(strip.start[1] + to);
            let cells = taps.patch.load(simd, x, strip.start[0] + from);
            let mut most = if taps.first { cells[0] } else { simd.get(y, to, strip.width) };
            unrolled!(n in N => most = simd.max(most, cells[n]));
            simd.put(most, y, to, strip.width);
        }
    ));
}
