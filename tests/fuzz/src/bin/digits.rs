//! A frame for the digit finder: its size and paper, then strokes of ink.

#![no_main]

use std::sync::{LazyLock, Mutex};

use picnn_std::digits::{DigitReader, Frame};

static READER: LazyLock<Mutex<DigitReader>> = LazyLock::new(|| Mutex::new(DigitReader::new().unwrap()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&[width, height, stretch, padding, paper, grain], rest)) = bytes.split_first_chunk() else {
        return;
    };
    let (width, height) = match (usize::from(width) + 1, usize::from(height) + 1, stretch) {
        (width, height, 1) => (width * 40, height / 16 + 1),
        (width, height, 2) => (width / 16 + 1, height * 40),
        (width, height, _) => (width, height),
    };
    let stride = width + usize::from(padding % 4);
    let mut pixels = vec![paper; (height - 1) * stride + width];
    for (pixel, noise) in pixels.iter_mut().zip(rest.iter().cycle()) {
        *pixel ^= noise & grain;
    }
    for &[x0, y0, x1, y1, pen, ink] in rest.as_chunks().0.iter().take(64) {
        let (pen, steps) = (usize::from(pen % 12) + 1, usize::from(x0.abs_diff(x1).max(y0.abs_diff(y1))) + 1);
        for step in 0..steps {
            let along = |from: u8, to: u8, side: usize| {
                let start =
                    (usize::from(from) * (steps - step) + usize::from(to) * step) * side / (256 * steps);
                start..side.min(start + pen)
            };
            along(y0, y1, height).for_each(|y| pixels[y * stride..][along(x0, x1, width)].fill(ink));
        }
    }
    let mut reader = READER.lock().unwrap();
    for digit in reader.read(Frame::new(&pixels, width, height, stride).unwrap()).unwrap() {
        assert!(digit.digit < 10 && (0.0..=1.0).contains(&digit.confidence));
        assert!(digit.bounds.right() <= width && digit.bounds.bottom() <= height);
    }
});
