//! A CPU without DSP instructions gets two products from one multiplication: with the weights in the opposite
//! order, their sum lands in the upper half. No weight is −128, so it fits.

/// Bytes 0 and 2 as `low + 65536 * high`. Flipping a sign bit and taking it away extends the sign.
#[inline(always)]
fn pair(bytes: i32) -> i32 {
    (bytes & 0x00ff_00ff ^ 0x0080_0080) - 0x0080_0080
}

#[inline(always)]
pub fn inputs(bytes: i32) -> [i32; 2] {
    [pair(bytes), pair(bytes >> 8)]
}

#[inline(always)]
pub fn weights(bytes: i32) -> [i32; 2] {
    let [odd, even] = inputs(bytes.swap_bytes());
    [even, odd]
}

#[inline(always)]
pub fn add(sum: i32, a: i32, b: i32) -> i32 {
    // The lower half is signed, and may have borrowed from the upper.
    sum.wrapping_add(a.wrapping_mul(b).wrapping_add(0x8000) >> 16)
}

#[cfg(not(cortex_m0))]
#[inline(always)]
pub fn patches<const N: usize>(bias: i32, kernel: &[i32], patches: &[[[i32; 2]; 4]]) -> [i32; N] {
    let mut sums = [bias; N];
    for (quads, &word) in patches.iter().zip(kernel) {
        for m in 0..N {
            sums[m] = super::add(sums[m], word, quads[m]);
        }
    }
    sums
}
