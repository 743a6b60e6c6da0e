//! A moving scene made of sample digits, in place of a camera.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use picnn_std::Dataset;
use picnn_std::digits::Demo;
use picnn_std::image::GrayImage;

use super::{Event, Feed, Frame, Pace, Pixels};

const WIDTH: u32 = 640;
const HEIGHT: u32 = 480;
const PERIOD: Duration = Duration::from_micros(33_333);

pub fn play(pace: Pace, feed: &Feed) -> Result<()> {
    let samples = Dataset::from_idx_bytes(
        include_bytes!("../../digits/t10k-images-idx3-ubyte.gz"),
        include_bytes!("../../digits/t10k-labels-idx1-ubyte.gz"),
    )?;
    let mut demo = Demo::new(&samples, WIDTH as usize, HEIGHT as usize);
    for number in 0.. {
        let (start, mut picture) = (Instant::now(), GrayImage::new(WIDTH, HEIGHT));
        demo.draw(number, &mut picture);
        feed.put(Event::Frame(Frame { source: "demo".into(), pixels: Pixels::Picture(picture.into()) }));
        if pace == Pace::Live {
            thread::sleep(PERIOD.saturating_sub(start.elapsed()));
        }
    }
    Ok(())
}
