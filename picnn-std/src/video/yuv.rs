//! Planar 8-bit YUV, as cameras and video decoders give it.

use image::{GrayImage, RgbImage};

use crate::{Error, Result};

/// How many pixels share a colour sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chroma {
    /// There is no colour.
    None,
    /// Four across.
    C411,
    /// Two across and two down.
    C420,
    /// Two across.
    C422,
    /// Each pixel has its own.
    C444,
}

/// The layout of a frame: a plane of Y, then of U, then of V, with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct YuvFormat {
    /// Pixels across.
    pub width: u16,
    /// Pixels down.
    pub height: u16,
    /// The size of the U and V planes.
    pub chroma: Chroma,
    /// Whether black is 16 and white 235, as in most video, and not 0 and 255.
    pub limited: bool,
}

impl YuvFormat {
    /// The bytes in a frame.
    pub fn bytes(self) -> u64 {
        let (width, height) = (u64::from(self.width), u64::from(self.height));
        let plane = |(across, down)| width.div_ceil(across as u64) * height.div_ceil(down as u64);
        width * height + 2 * self.block().map_or(0, plane)
    }

    fn block(self) -> Option<(usize, usize)> {
        match self.chroma {
            Chroma::None => None,
            Chroma::C411 => Some((4, 1)),
            Chroma::C420 => Some((2, 2)),
            Chroma::C422 => Some((2, 1)),
            Chroma::C444 => Some((1, 1)),
        }
    }
}

/// One raw frame.
#[derive(Clone, Debug)]
pub struct Yuv {
    format: YuvFormat,
    bytes: Vec<u8>,
}

impl Yuv {
    /// Checks that `bytes` are one frame of that format.
    pub fn new(format: YuvFormat, bytes: Vec<u8>) -> Result<Self> {
        if bytes.is_empty() || bytes.len() as u64 != format.bytes() {
            let problem = format!("{} bytes are no frame of {format:?}", bytes.len());
            return Err(Error::mismatch(problem, "give `YuvFormat::bytes` of them, and at least one pixel"));
        }
        Ok(Self { format, bytes })
    }

    /// Its brightness, from 0 to 255.
    pub fn grey(&self) -> GrayImage {
        let YuvFormat { width, height, limited, .. } = self.format;
        let luma = &self.bytes[..usize::from(width) * usize::from(height)];
        let pixels = if limited { luma.iter().map(|&y| stretch(y)).collect() } else { luma.to_vec() };
        GrayImage::from_raw(width.into(), height.into(), pixels).expect("there is a byte for each pixel")
    }

    /// Its colours, by BT.601.
    pub fn rgb(&self) -> RgbImage {
        let (width, height) = (usize::from(self.format.width), usize::from(self.format.height));
        let grey = self.grey();
        let planes = &self.bytes[width * height..];
        let (u_plane, v_plane) = planes.split_at(planes.len() / 2);
        let mut picture = RgbImage::new(grey.width(), grey.height());
        // What colour adds to each channel along a row. Separate rows let the compiler vectorise.
        let mut tints = [(); 3].map(|()| vec![0_i16; width]);
        let rows = picture.chunks_exact_mut(3 * width).zip(grey.chunks_exact(width));
        for (row, (pixels, luma)) in rows.enumerate() {
            if let Some((across, down)) = self.format.block().filter(|(_, down)| row % down == 0) {
                let start = row / down * width.div_ceil(across);
                let samples = [&u_plane[start..], &v_plane[start..]];
                match across {
                    1 => self.tint::<1>(samples, &mut tints),
                    2 => self.tint::<2>(samples, &mut tints),
                    _ => self.tint::<4>(samples, &mut tints),
                }
            }
            let [red, green, blue] = &tints;
            let tinted = luma.iter().zip(red).zip(green).zip(blue);
            for (pixel, (((&y, &red), &green), &blue)) in pixels.as_chunks_mut().0.iter_mut().zip(tinted) {
                let channel = |tint: i16| (i16::from(y) + tint).clamp(0, 255) as u8;
                *pixel = [channel(red), channel(green), channel(blue)];
            }
        }
        picture
    }

    fn tint<const ACROSS: usize>(&self, [u, v]: [&[u8]; 2], tints: &mut [Vec<i16>; 3]) {
        // The weights of U and V in red, green and blue, in 1024ths.
        const FULL: [[i32; 2]; 3] = [[0, 1436], [-352, -731], [1815, 0]];
        const LIMITED: [[i32; 2]; 3] = [[0, 1634], [-401, -832], [2066, 0]];
        for (tints, [of_u, of_v]) in tints.iter_mut().zip(if self.format.limited { LIMITED } else { FULL }) {
            let tint = |u: u8, v: u8| {
                ((of_u * (i32::from(u) - 128) + of_v * (i32::from(v) - 128) + 512) >> 10) as i16
            };
            let (blocks, rest) = tints.as_chunks_mut::<ACROSS>();
            for ((block, &u), &v) in blocks.iter_mut().zip(u).zip(v) {
                *block = [tint(u, v); ACROSS];
            }
            if !rest.is_empty() {
                rest.fill(tint(u[blocks.len()], v[blocks.len()]));
            }
        }
    }
}

/// From 16..=235 to 0..=255.
fn stretch(y: u8) -> u8 {
    ((u16::from(y.saturating_sub(16).min(219)) * 298 + 128) >> 8) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_follow_bt601_at_odd_sizes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for chroma in [Chroma::None, Chroma::C411, Chroma::C420, Chroma::C422, Chroma::C444] {
            for (width, height, limited) in [(1, 1, false), (7, 5, true), (37, 3, false), (32, 4, true)] {
                let format = YuvFormat { width, height, chroma, limited };
                let bytes: Vec<u8> = (0..format.bytes()).map(|_| rng.u8(16..=235)).collect();
                let (luma, planes) = bytes.split_at(usize::from(width * height));
                for (x, y, found) in Yuv::new(format, bytes.clone()).unwrap().rgb().enumerate_pixels() {
                    let (x, y, width) = (x as usize, y as usize, usize::from(width));
                    let [u, v] = [0, planes.len() / 2].map(|plane| {
                        format.block().map_or(0.0, |(across, down)| {
                            let raw = planes[plane + y / down * width.div_ceil(across) + x / across];
                            (f32::from(raw) - 128.0) * if limited { 255.0 / 224.0 } else { 1.0 }
                        })
                    });
                    let y = f32::from(luma[y * width + x]);
                    let y = if limited { (y - 16.0) * 255.0 / 219.0 } else { y };
                    let exact = [y + 1.402 * v, y - 0.344_136 * u - 0.714_136 * v, y + 1.772 * u];
                    for (found, exact) in found.0.into_iter().zip(exact) {
                        assert!((f32::from(found) - exact.clamp(0.0, 255.0)).abs() < 1.2, "{format:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn limited_range_is_stretched_and_clipped() {
        assert_eq!([0, 16, 126, 235, 255].map(stretch), [0, 0, 128, 255, 255]);
    }

    #[test]
    fn a_frame_of_the_wrong_length_is_refused() {
        let format = YuvFormat { width: 3, height: 3, chroma: Chroma::C420, limited: false };
        assert!(Yuv::new(format, vec![0; 17]).is_ok());
        assert!(Yuv::new(format, vec![0; 16]).is_err());
        assert!(Yuv::new(YuvFormat { width: 0, ..format }, vec![]).is_err());
    }
}
