//! What a convolution does to its sums on behalf of the layers in its [`Epilogue`](crate::ops::Epilogue).

use super::forward::Outputs;
use crate::kernels::float::places::Places;
use crate::kernels::float::product::Sink;
use crate::kernels::simd::{Simd, aside, unrolled};

/// Either of `residual` and `slopes` may be empty.
pub(super) struct WithEpilogue<'a> {
    pub outputs: Outputs<'a>,
    /// What is added, laid out as the outputs are.
    pub residual: &'a [f32],
    /// Those of a PReLU.
    pub slopes: &'a [f32],
}

impl<const GROUP: usize> Sink<GROUP> for WithEpilogue<'_> {
    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, map: usize, width: usize) -> S::Vector {
        Sink::<GROUP>::start(&self.outputs, simd, map, width)
    }

    #[inline(always)]
    fn finish<S: Simd, const M: usize, const N: usize>(
        &mut self,
        simd: S,
        places: Places<M>,
        mut sums: [[S::Vector; N]; M],
    ) {
        if const { crate::MAX_LANES > 1 && GROUP == 1 } {
            if !self.residual.is_empty() {
                aside();
                places.gather(simd, self.residual, &mut sums);
            }
            if !self.slopes.is_empty() {
                aside();
                let slopes = places.of_columns::<S, N>(simd, self.slopes);
                unrolled!(m in M => for n in 0..N {
                    sums[m][n] = simd.if_above(sums[m][n], simd.zero(), sums[m][n], sums[m][n] * slopes[n]);
                });
            }
        }
        Sink::<GROUP>::finish(&mut self.outputs, simd, places, sums);
    }
}
