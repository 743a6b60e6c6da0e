//! A scene to read where there is no camera.

use fastrand::Rng;

use crate::{Dataset, Sample, Target};

/// Each sheet stays for this many frames: two seconds of video.
const SHEET_FRAMES: u64 = 60;
/// The digits on each sheet in turn. A blank one shows that the outputs go off.
const SHEETS: [usize; 6] = [1, 1, 3, 1, 5, 0];
/// The most samples that are kept.
const MOST_SAMPLES: usize = 1000;
/// The grain repeats after this many pixels, which is no multiple of a row.
const GRAIN: usize = 4099;

/// A sheet of handwritten digits that drifts over a desk under uneven light.
#[derive(Clone, Debug)]
pub struct Demo {
    width: usize,
    height: usize,
    /// The rows and columns of a sample.
    shape: [usize; 2],
    samples: Vec<(char, Vec<u8>)>,
    grain: Vec<u8>,
    text: String,
}

impl Demo {
    /// A scene of this size, made from grey 8-bit `samples` that are light on dark and whose classes are the
    /// digits, as MNIST's are. Other samples are left out; with none, every sheet is blank.
    pub fn new(samples: &Dataset, width: usize, height: usize) -> Self {
        let shape = samples.shape();
        let mut kept = vec![];
        for part in samples.parts(1).map_while(Result::ok) {
            let digits =
                (0..part.len()).filter_map(|index| match (part.target(index)?, part.sample(index)) {
                    (Target::Class(class), Sample::Bytes(pixels)) if shape.channels == 1 => {
                        Some((char::from_digit(class, 10)?, pixels.to_vec()))
                    }
                    _ => None,
                });
            kept.extend(digits.take(MOST_SAMPLES - kept.len()));
        }
        let mut rng = Rng::with_seed(0);
        let grain = (0..GRAIN + width).map(|_| rng.u8(0..4) + rng.u8(0..4)).collect();
        Self { width, height, shape: [shape.rows, shape.columns], samples: kept, grain, text: String::new() }
    }

    /// Draws a frame into `pixels`, row after row, and returns the digits that it shows. The same number
    /// always gives the same frame. Rows that `pixels` has no room for are left out.
    pub fn draw(&mut self, frame_number: u64, pixels: &mut [u8]) -> &str {
        let (width, height) = (self.width as f32, self.height as f32);
        let sway =
            |period: u64| ((frame_number % period) as f32 / period as f32 * std::f32::consts::TAU).sin();
        let centre = [width * (0.5 + 0.06 * sway(170)), height * (0.5 + 0.08 * sway(230))];
        let len = pixels.len().min(self.width * self.height);
        let pixels = &mut pixels[..len];
        self.draw_sheet(centre, frame_number, pixels);

        let sheet = frame_number / SHEET_FRAMES;
        let count = if self.samples.is_empty() { 0 } else { SHEETS[(sheet % SHEETS.len() as u64) as usize] };
        let side = (0.7 * width / count as f32).min(0.5 * height);
        let mut rng = Rng::with_seed(sheet);
        self.text.clear();
        for place in 0..count {
            let (digit, sample) = &self.samples[rng.u32(..self.samples.len() as u32) as usize];
            let left = centre[0] + (place as f32 - count as f32 / 2.0) * side;
            self.draw_digit(sample, [left, centre[1] - side / 2.0], side, pixels);
            self.text.push(*digit);
        }
        &self.text
    }

    fn draw_sheet(&self, [x, y]: [f32; 2], frame_number: u64, pixels: &mut [u8]) {
        let (width, height) = (self.width as f32, self.height as f32);
        let columns = (x - 0.41 * width) as usize..(x + 0.41 * width) as usize;
        let mut rng = Rng::with_seed(frame_number);
        for (index, row) in pixels.chunks_exact_mut(self.width.max(1)).enumerate() {
            let light = 1.0 - 0.3 * index as f32 / height;
            row.fill((90.0 * light) as u8);
            if (index as f32 - y).abs() < 0.38 * height {
                row[columns.clone()].fill((225.0 * light) as u8);
            }
            let grain = &self.grain[rng.u32(..GRAIN as u32) as usize..];
            row.iter_mut().zip(grain).for_each(|(pixel, grain)| *pixel += grain);
        }
    }

    /// Darkens a square by a sample, enlarged smoothly.
    fn draw_digit(&self, sample: &[u8], [left, top]: [f32; 2], side: f32, pixels: &mut [u8]) {
        let [rows, columns] = self.shape;
        let between = |at: f32, len: usize| {
            let at = (at / side * len as f32 - 0.5).clamp(0.0, (len - 1) as f32);
            (at as usize, (at as usize + 1).min(len - 1), at - (at as usize) as f32)
        };
        let lines = pixels.chunks_exact_mut(self.width.max(1)).enumerate();
        for (y, line) in lines.skip(top as usize).take(side as usize) {
            let (upper, lower, down) = between(y as f32 - top, rows);
            for (x, pixel) in line.iter_mut().enumerate().skip(left as usize).take(side as usize) {
                let (before, after, across) = between(x as f32 - left, columns);
                let along = |row: usize| {
                    let [a, b] = [before, after].map(|column| f32::from(sample[row * columns + column]));
                    a + (b - a) * across
                };
                let ink = (along(upper) + (along(lower) - along(upper)) * down) / 255.0;
                *pixel = (f32::from(*pixel) * (1.0 - 0.8 * ink * ink)) as u8;
            }
        }
    }
}
