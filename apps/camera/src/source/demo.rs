//! A moving scene made of sample digits, in place of a camera.

use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use flate2::bufread::GzDecoder;
use picnn_std::Dataset;
use picnn_std::digits::Demo;
use picnn_std::image::GrayImage;

use super::channel::{Channel, Event};
use super::frame::Frame;

const WIDTH: u32 = 640;
const HEIGHT: u32 = 480;
const PERIOD: Duration = Duration::from_micros(33_333);

/// An IDX file's values. The library's reader would make the program a twelfth larger.
fn unpack(file: &[u8], header: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![];
    GzDecoder::new(file).read_to_end(&mut bytes)?;
    Ok(bytes.split_off(header))
}

pub fn play(in_real_time: bool, channel: &Channel) -> Result<()> {
    let pixels = unpack(include_bytes!("../../digits/t10k-images-idx3-ubyte.gz"), 16)?;
    let labels = unpack(include_bytes!("../../digits/t10k-labels-idx1-ubyte.gz"), 8)?;
    let samples = Dataset::from_bytes([28, 28, 1], pixels)?
        .with_classes(labels.into_iter().map(u32::from).collect())?;
    let mut demo = Demo::new(&samples, WIDTH as usize, HEIGHT as usize);
    for number in 0..u64::MAX {
        let start = Instant::now();
        let mut picture = GrayImage::new(WIDTH, HEIGHT);
        demo.draw(number, &mut picture);
        channel.send(Event::Frame(Frame::from_picture("demo".into(), picture.into())));
        if in_real_time {
            thread::sleep(PERIOD.saturating_sub(start.elapsed()));
        }
    }
    Ok(())
}
