//! A convolution's gradients from the non-zero values of `dy` alone.
//!
//! Behind a 2x2 max pool three quarters of them are zero, and ReLU and dropout zero more. For each map,
//! the rest are listed, and each then touches one patch of the input.

use super::ARGMAX_BIAS;
use super::backward::Given;
use crate::kernels::float::patch::{Patch, with_patch_size};
use crate::kernels::simd::Simd;

/// The scratch values for each pixel of a band: its place, and an entry of the list.
pub(super) const SCRATCH: usize = 3;

/// Where a patch starts, and the bits of its `dy`.
type Entry = [u32; 2];

#[inline(always)]
pub(super) fn backward<S: Simd>(
    simd: S,
    given: &Given,
    gradient: &mut [f32],
    dx: &mut [f32],
    scratch: &mut [f32],
) {
    if gradient.is_empty() && dx.is_empty() {
        return;
    }
    let pixels = given.pixels.count();
    let maps = given.geometry.output.channels;
    let (places, list) = bytemuck::cast_slice_mut::<f32, u32>(scratch).split_at_mut(pixels);
    let list = &mut list.as_chunks_mut().0[..pixels];
    let mut next = 0;
    given.pixels.each(|place, _| {
        places[next] = place as u32;
        next += 1;
    });
    let vectors = given.runs().count() * given.geometry.run().div_ceil(S::LANES);
    with_patch_size!(vectors, N => simd.enter(#[inline(always)] || for (index, map) in given.maps.clone().enumerate() {
        let entries = non_zero(given, places, map, maps, list);
        let patch = given.geometry.patch();
        let kernel = &given.weights[map * patch..][..patch];
        let gradient = gradient.get_mut(index * patch..);
        match entries {
            [] => {}
            [entry] => one_entry(simd, given, *entry, kernel, gradient.unwrap_or_default(), dx),
            _ => one_map::<S, N>(simd, given, entries, kernel, gradient.unwrap_or_default(), dx),
        }
    }));
}

/// Lists a map's non-zero gradients, without a branch to mispredict.
#[inline(always)]
fn non_zero<'a>(
    given: &Given,
    places: &[u32],
    map: usize,
    maps: usize,
    list: &'a mut [Entry],
) -> &'a [Entry] {
    let dy = given.dy;
    let mut count = 0;
    let mut at = map;
    // Without a pool nothing is saved.
    let (saved, kept) =
        if given.saved.is_empty() { (dy, 0) } else { (&given.saved[..dy.len()], ARGMAX_BIAS - 1) };
    for place in places {
        let bits = dy[at].to_bits();
        list[count] = [place + (saved[at].to_bits() & kept), bits];
        count += usize::from(bits << 1 != 0);
        at += maps;
    }
    &list[..count]
}

/// With a single entry, as for a dense layer and one sample, there is nothing to keep in registers.
#[inline(always)]
fn one_entry<S: Simd>(
    simd: S,
    given: &Given,
    [at, dy]: Entry,
    kernel: &[f32],
    gradient: &mut [f32],
    dx: &mut [f32],
) {
    let run = given.geometry.run();
    let dy = f32::from_bits(dy);
    given.runs().each(
        #[inline(always)]
        |in_input, in_kernel| {
            let in_input = at as usize + in_input;
            if !gradient.is_empty() {
                add_scaled(simd, &mut gradient[in_kernel..][..run], dy, &given.x[in_input..][..run]);
            }
            if !dx.is_empty() {
                add_scaled(simd, &mut dx[in_input..][..run], dy, &kernel[in_kernel..][..run]);
            }
        },
    );
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    simd.enter(
        #[inline(always)]
        move || {
            let values = &values[..sums.len()];
            simd.cover(
                sums.len(),
                #[inline(always)]
                |at, width| {
                    simd.put(
                        simd.mul_add(
                            simd.splat(factor),
                            simd.get(values, at, width),
                            simd.get(sums, at, width),
                        ),
                        sums,
                        at,
                        width,
                    );
                },
            );
        },
    );
}

/// Takes the kernel `N` vectors at a time, each time going through all the entries.
#[inline(always)]
fn one_map<S: Simd, const N: usize>(
    simd: S,
    given: &Given,
    entries: &[Entry],
    kernel: &[f32],
    gradient: &mut [f32],
    dx: &mut [f32],
) {
    let [outer, middle, inner] = given.geometry.kernel();
    let mut row = 0;
    let mut tap = 0;
    let mut column = 0;
    let mut next = 0;
    while row < outer.count {
        // Spare vectors have no width.
        let mut in_input = [0; N];
        let mut in_kernel = [0; N];
        let mut widths = [0; N];
        for n in 0..N {
            if row < outer.count {
                in_input[n] = row * outer.steps[0] + tap * middle.steps[0] + column;
                (in_kernel[n], widths[n]) = (next, (inner.count - column).min(S::LANES));
                (next, column) = (next + widths[n], column + widths[n]);
                if column == inner.count {
                    (row, tap, column) =
                        if tap + 1 < middle.count { (row, tap + 1, 0) } else { (row + 1, 0, 0) };
                }
            }
        }
        let patch = Patch::new::<S>(in_input);
        if !gradient.is_empty() {
            let mut sums = [simd.zero(); N];
            for &[at, dy] in entries {
                let x = patch.load(simd, given.x, at as usize);
                let dy = simd.splat(f32::from_bits(dy));
                for n in 0..N {
                    sums[n] = simd.mul_add(dy, x[n], sums[n]);
                }
            }
            for n in 0..N {
                if widths[n] > 0 {
                    simd.add_to(sums[n], gradient, in_kernel[n], widths[n]);
                }
            }
        }
        if !dx.is_empty() {
            let mut weights = [simd.zero(); N];
            for n in 0..N {
                if widths[n] > 0 {
                    weights[n] = simd.get(kernel, in_kernel[n], widths[n]);
                }
            }
            for &[at, dy] in entries {
                patch.add(simd, dx, at as usize, simd.splat(f32::from_bits(dy)), &weights);
            }
        }
    }
}
