//! Things to show the program.

use picnn_std::image::{GrayImage, imageops};

/// A page with a row of the digits 0, 3 and 7 in pen. Other text gives a blank page.
pub fn page(text: &str, width: u32, height: u32) -> GrayImage {
    let mut page = GrayImage::from_pixel(width, height, [215].into());
    let size = (0.4 * height as f32).min(0.8 * width as f32 / text.len() as f32);
    for (place, digit) in text.chars().enumerate() {
        let centre =
            [width as f32 / 2.0 + size * (place as f32 - (text.len() - 1) as f32 / 2.0), height as f32 / 2.0];
        for step in 0..400 {
            let Some([x, y]) = stroke(digit, step as f32 / 400.0) else { break };
            let dot = GrayImage::from_pixel((size / 16.0) as u32 + 1, (size / 16.0) as u32 + 1, [40].into());
            imageops::replace(&mut page, &dot, (centre[0] + size * x) as i64, (centre[1] + size * y) as i64);
        }
    }
    page
}

/// Where the pen is at `time`, from 0 to 1, in a digit of height 1 about the origin.
fn stroke(digit: char, time: f32) -> Option<[f32; 2]> {
    let turn = std::f32::consts::TAU * time;
    Some(match digit {
        '0' => [0.3 * turn.cos(), 0.5 * turn.sin()],
        '3' if time < 0.5 => {
            [-0.05 + 0.3 * (1.3 * turn - 0.94).sin(), -0.25 - 0.25 * (1.3 * turn - 0.94).cos()]
        }
        '3' => [-0.05 + 0.32 * (1.3 * turn - 4.08).sin(), 0.25 - 0.25 * (1.3 * turn - 4.08).cos()],
        '7' if time < 0.4 => [1.5 * time - 0.3, -0.5],
        '7' => [0.3 - 0.7 * (time - 0.4), (time - 0.7) / 0.6],
        _ => return None,
    })
}

pub const HEADER: &[u8] = b"YUV4MPEG2 W160 H120 F30:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n";

/// A frame to follow [`HEADER`].
pub fn frame(text: &str) -> Vec<u8> {
    [b"FRAME\n", page(text, 160, 120).as_raw().as_slice()].concat()
}

/// A frame for each character.
pub fn video(frames: &str) -> Vec<u8> {
    HEADER.iter().copied().chain(frames.chars().flat_map(|digit| frame(&digit.to_string()))).collect()
}
