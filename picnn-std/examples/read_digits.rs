//! Reads the digits in a picture, or in a 640x480 frame of the demo that shows five.
//!
//! ```sh
//! cargo run --release -p picnn-std --features digits --example read_digits -- photo.jpg
//! ```
//!
//! A number after the picture, or after `demo`, reads it so many times, for a cycle counter.

use picnn_std::Dataset;
use picnn_std::data::open_picture;
use picnn_std::digits::{Demo, DigitReader, Frame, text};
use picnn_std::image::GrayImage;

/// The first frame of the demo's fifth sheet.
const FIVE_DIGITS: u64 = 240;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let source = arguments.next().ok_or("usage: read_digits PICTURE|demo [REPEATS]")?;
    let repeats: usize = arguments.next().map_or(Ok(1), |count| count.parse())?;
    let picture = if source == "demo" {
        let samples = Dataset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/digits"))?;
        let mut picture = GrayImage::new(640, 480);
        Demo::new(&samples, 640, 480).draw(FIVE_DIGITS, &mut picture);
        picture
    } else {
        open_picture(source)?.into_luma8()
    };

    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let (frame, mut reader) = (Frame::new(&picture, width, height, width)?, DigitReader::new()?);
    for _ in 1..repeats {
        reader.read(frame)?;
    }
    println!("{}", text(reader.read(frame)?));
    Ok(())
}
