//! Looking bytes up in a table of 256 entries.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::kernels::int8::table::look_up_each;
use crate::kernels::simd::Simd as _;

pub fn look_up(lanes: usize, words: &[i32], y: &mut [i8]) {
    let table = &cast_slice::<_, u8>(words)[..256];
    let bytes = cast_slice_mut::<_, u8>(y);
    let done = match lanes {
        #[cfg(simd = "x86")]
        16 if let Some(simd) = crate::kernels::simd::wide::avx512() => simd.enter(
            #[inline(always)]
            || in_halves(simd.0, table, bytes),
        ),
        #[cfg(simd = "neon")]
        4 if let Some(simd) = crate::kernels::simd::wide::neon() => simd.enter(
            #[inline(always)]
            || in_quarters(simd.0, table, bytes),
        ),
        _ => 0,
    };
    look_up_each(words, &mut y[done..]);
}

/// AVX-512 picks from two vectors at once. Returns how many bytes it did.
#[cfg(simd = "x86")]
#[inline(always)]
fn in_halves(set: fearless_simd::Avx512, table: &[u8], y: &mut [u8]) -> usize {
    use fearless_simd::{Select, SimdBase, u8x64};
    let load = |bytes: &[u8]| u8x64::from_slice(set, &bytes[..64]);
    let parts = [load(table), load(&table[64..]), load(&table[128..]), load(&table[192..])];
    let (runs, _) = y.as_chunks_mut::<64>();
    for run in &mut *runs {
        let bytes = load(run);
        let index = bytes & 127;
        let negative = parts[0].concat_swizzle_dyn(parts[1], index);
        let positive = parts[2].concat_swizzle_dyn(parts[3], index);
        bytes.simd_gt(127).select(negative, positive).store_slice(run);
    }
    64 * runs.len()
}

/// NEON picks from four vectors at once, and gives 0 for an index beyond them.
#[cfg(simd = "neon")]
#[inline(always)]
#[expect(unsafe_code, reason = "`fearless_simd` lacks this instruction")]
fn in_quarters(_: fearless_simd::Neon, table: &[u8], y: &mut [u8]) -> usize {
    use core::arch::aarch64::{uint8x16x4_t, vdupq_n_u8, veorq_u8, vorrq_u8, vqtbl4q_u8};
    let quarters: [uint8x16x4_t; 4] = bytemuck::pod_read_unaligned(table);
    let (runs, _) = y.as_chunks_mut::<16>();
    for run in &mut *runs {
        // SAFETY: the first argument proves NEON.
        *run = bytemuck::cast(unsafe {
            let pick = |quarter: usize| {
                vqtbl4q_u8(
                    quarters[quarter],
                    veorq_u8(bytemuck::cast(*run), vdupq_n_u8(0x80 ^ (64 * quarter as u8))),
                )
            };
            vorrq_u8(vorrq_u8(pick(0), pick(1)), vorrq_u8(pick(2), pick(3)))
        });
    }
    16 * runs.len()
}
