//! Random changes to a picture or a signal that leave its class as it is.

use crate::kernels::simd::dispatch;
use crate::{Error, MAX_LANES, Sample, Shape};

/// How far samples may be changed. Each amount is drawn evenly between minus and plus its limit.
/// Beyond its edges a sample repeats them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Augment {
    /// Movement, as a share of the height and of the width.
    pub shift: f32,
    /// Turning, in degrees. A signal is never turned.
    pub rotation: f32,
    /// Growth, as a share of the size.
    pub scale: f32,
    /// Thicker or thinner strokes: 1 is a whole pixel on each side.
    pub stroke: f32,
    /// Brighter or darker, as a share of each value.
    pub brightness: f32,
    /// Whether half of the samples are mirrored left to right.
    pub flip_horizontal: bool,
    /// Whether half of the samples are turned upside down.
    pub flip_vertical: bool,
}

impl Augment {
    /// No change.
    pub const NONE: Self = Self {
        shift: 0.0,
        rotation: 0.0,
        scale: 0.0,
        stroke: 0.0,
        brightness: 0.0,
        flip_horizontal: false,
        flip_vertical: false,
    };
    /// For handwriting and line drawings.
    pub const STROKES: Self = Self { shift: 0.07, rotation: 10.0, scale: 0.1, stroke: 0.4, ..Self::NONE };
    /// For photographs, and for signals.
    pub const PHOTOS: Self = Self { shift: 0.1, rotation: 12.0, scale: 0.15, brightness: 0.25, ..Self::NONE };

    /// Writes a changed copy of `sample`'s raw values to `changed`. The same seed gives the same change.
    /// `scratch` is as long as the sample too.
    pub fn apply(
        &self,
        seed: u64,
        shape: Shape,
        sample: Sample,
        changed: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        Error::check_length("the buffer for a changed sample", shape.size(), changed.len())?;
        Error::check_length("the scratch buffer", shape.size(), scratch.len())?;
        Error::check_length("the sample", shape.size(), sample.size())?;
        crate::Scaling::NONE.apply(sample, MAX_LANES, scratch);
        if shape.size() == 0 {
            return Ok(());
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let mut draw = |limit: f32| (random.f32() * 2.0 - 1.0) * limit;
        let stroke = draw(self.stroke);
        let gain = 1.0 + draw(self.brightness);
        let zoom = 1.0 / (1.0 + draw(self.scale));
        let turn = draw(if shape.rows > 1 && shape.columns > 1 { self.rotation } else { 0.0 });
        let (sin, cos) = libm::sincosf(turn.to_radians());
        let sides = [shape.rows as f32, shape.columns as f32];
        let [down, across] = [self.flip_vertical, self.flip_horizontal]
            .map(|flips| if draw(1.0) < 0.0 && flips { -zoom } else { zoom });
        let warp = Warp {
            middle: sides.map(|side| (side - 1.0) / 2.0),
            shift: sides.map(|side| draw(self.shift) * side),
            down: [cos * down, -sin * down],
            across: [sin * across, cos * across],
        };
        if stroke != 0.0 {
            dispatch!(MAX_LANES, _simd => thicken(shape, stroke, scratch, changed));
            scratch.copy_from_slice(changed);
        }
        dispatch!(MAX_LANES, _simd => match shape.channels {
            1 => warp.resample(Shape { channels: 1, ..shape }, gain, scratch, changed),
            3 => warp.resample(Shape { channels: 3, ..shape }, gain, scratch, changed),
            _ => warp.resample(shape, gain, scratch, changed),
        });
        Ok(())
    }
}

/// Moves each value towards the largest of its four neighbours, or for a negative `amount` the smallest.
#[inline(always)]
fn thicken(shape: Shape, amount: f32, from: &[f32], to: &mut [f32]) {
    let sign = amount.signum();
    let pixel = shape.channels;
    let line = shape.columns * shape.channels;
    let raise = |to: &mut [f32], from: &[f32]| {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = to.max(sign * from))
    };
    to.iter_mut().zip(from).for_each(|(to, from)| *to = sign * from);
    raise(&mut to[line..], from);
    raise(to, &from[line..]);
    for (to, from) in to.chunks_exact_mut(line).zip(from.chunks_exact(line)) {
        raise(&mut to[pixel..], from);
        raise(to, &from[pixel..]);
    }
    to.iter_mut().zip(from).for_each(|(to, from)| *to = from + amount.abs() * (sign * *to - from));
}

/// Where each pixel is taken from. Pairs are rows, then columns.
struct Warp {
    middle: [f32; 2],
    shift: [f32; 2],
    /// How far the source moves for each row, and for each column.
    down: [f32; 2],
    across: [f32; 2],
}

impl Warp {
    /// Bilinear. Places are worked out for a run of pixels at a time, which becomes vector code.
    #[inline(always)]
    fn resample(&self, shape: Shape, gain: f32, from: &[f32], to: &mut [f32]) {
        const RUN: usize = 16;
        let pixel = shape.channels;
        let line = shape.columns * shape.channels;
        let below = if shape.rows > 1 { line } else { 0 };
        let right = if shape.columns > 1 { pixel } else { 0 };
        for (row, to) in to.chunks_exact_mut(line).enumerate() {
            for (run, to) in to.chunks_mut(RUN * pixel).enumerate() {
                let (rows, lower) = self.sources::<RUN>(0, shape.rows, row, run * RUN);
                let (columns, later) = self.sources::<RUN>(1, shape.columns, row, run * RUN);
                for (index, to) in (0..RUN).zip(to.chunks_exact_mut(pixel)) {
                    let corner = &from[rows[index] as usize * line + columns[index] as usize * pixel..];
                    let corner = &corner[..below + right + pixel];
                    for (channel, to) in to.iter_mut().enumerate() {
                        let mix = |at: usize| corner[at] + later[index] * (corner[at + right] - corner[at]);
                        let upper = mix(channel);
                        let under = mix(channel + below);
                        *to = gain * (upper + lower[index] * (under - upper));
                    }
                }
            }
        }
    }

    /// Along one axis of `cells`: the cell before each pixel's source, and how far past it that lies.
    #[inline(always)]
    fn sources<const RUN: usize>(
        &self,
        axis: usize,
        cells: usize,
        row: usize,
        column: usize,
    ) -> ([u32; RUN], [f32; RUN]) {
        // Adding this rounds to a whole number, and leaves it in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let offset = [row as f32 - self.middle[0], column as f32 - self.middle[1]];
        let first = self.middle[axis]
            + self.shift[axis]
            + offset[0] * self.down[axis]
            + offset[1] * self.across[axis];
        let last = (cells - 1).min(1 << 21) as f32;
        let mut wholes = [0; RUN];
        let mut parts = [0.0; RUN];
        for index in 0..RUN {
            let place = (first + index as f32 * self.across[axis]).max(0.0).min(last);
            let rounded = (place - 0.5).min(last - 1.0).max(0.0) + ROUNDER;
            (wholes[index], parts[index]) =
                (rounded.to_bits() - ROUNDER.to_bits(), place - (rounded - ROUNDER));
        }
        (wholes, parts)
    }
}
