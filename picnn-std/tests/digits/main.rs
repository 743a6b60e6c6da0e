//! The digit reader, through its public interface.
#![cfg(feature = "digits")]

use picnn_std::Dataset;
use picnn_std::digits::{Demo, DigitReader, Frame, text};

#[test]
fn reads_the_demo() {
    let samples = Dataset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/digits")).unwrap();
    let (mut demo, mut reader) = (Demo::new(&samples, 640, 480), DigitReader::new().unwrap());
    let mut pixels = vec![0; 640 * 480];
    let right = (0..60).filter(|sheet| {
        let shown = demo.draw(sheet * 60, &mut pixels);
        text(reader.read(Frame::new(&pixels, 640, 480, 640).unwrap()).unwrap()) == shown
    });
    let right = right.count();
    assert!(right >= 54, "{right} of 60");
}
