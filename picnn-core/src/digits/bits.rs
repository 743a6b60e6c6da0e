//! Rows of pixels as bits, to handle many at once.

use core::ops::Range;

use super::picture::CELL;

/// The cells whose pixels fill a `u64`.
pub const GROUP: usize = 16;

/// The stretches of ones, lowest first.
pub fn stretches(mut bits: u64) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        let start = bits.trailing_zeros() as usize;
        // Adding the lowest one carries through its stretch.
        let carried = bits.wrapping_add(bits.isolate_lowest_one());
        bits &= carried;
        (start < 64).then(|| start..carried.trailing_zeros() as usize)
    })
}

/// Whether any value of a group is below its limit.
pub fn any_below(values: &[u8], limits: &[u8]) -> bool {
    let any = |values: &[u8], limits: &[u8]| {
        values.iter().zip(limits).fold(false, |any, (value, limit)| any | (value < limit))
    };
    // With a known length, it becomes vector code.
    match (values.first_chunk::<GROUP>(), limits.first_chunk::<GROUP>()) {
        (Some(values), Some(limits)) => any(values, limits),
        _ => any(values, limits),
    }
}

/// A bit for each pixel, in the first group of cells, that is below its cell's limit.
pub fn below(cells: &[[u8; CELL]], limits: &[u8]) -> u64 {
    let mut fours = [0; GROUP];
    let mut compare = |cells: &[[u8; CELL]], limits: &[u8]| {
        for ((four, &[a, b, c, d]), &limit) in fours.iter_mut().zip(cells).zip(limits) {
            *four = u8::from(a < limit)
                | u8::from(b < limit) << 1
                | u8::from(c < limit) << 2
                | u8::from(d < limit) << 3;
        }
    };
    match (cells.first_chunk::<GROUP>(), limits.first_chunk::<GROUP>()) {
        (Some(cells), Some(limits)) => compare(cells, limits),
        _ => compare(cells, limits),
    }
    let pack = |bytes: u64| {
        let bits = (bytes | bytes >> 4) & 0x00ff_00ff_00ff_00ff;
        let bits = (bits | bits >> 8) & 0x0000_ffff_0000_ffff;
        u64::from((bits | bits >> 16) as u32)
    };
    let fours = u128::from_le_bytes(fours);
    pack(fours as u64) | pack((fours >> 64) as u64) << 32
}

/// The bits in each square of four by four.
pub fn count_squares(rows: &[u128; 4]) -> [u8; 32] {
    let mut counts = [[0; 2]; 16];
    for row in rows {
        for (pair, byte) in counts.iter_mut().zip(row.to_le_bytes()) {
            *pair = [pair[0] + (byte & 15).count_ones() as u8, pair[1] + (byte >> 4).count_ones() as u8];
        }
    }
    bytemuck::cast(counts)
}

/// A bit for each four bits that are not all 0.
pub fn any_in_fours(row: u128) -> u32 {
    let half = |bits: u64| {
        let bits = (bits | bits >> 1 | bits >> 2 | bits >> 3) & 0x1111_1111_1111_1111;
        let bits = (bits | bits >> 3) & 0x0303_0303_0303_0303;
        let bits = (bits | bits >> 6) & 0x000f_000f_000f_000f;
        let bits = (bits | bits >> 12) & 0x0000_00ff_0000_00ff;
        u32::from((bits | bits >> 24) as u16)
    };
    half(row as u64) | half((row >> 64) as u64) << 16
}
