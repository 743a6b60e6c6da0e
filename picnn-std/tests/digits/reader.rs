//! The reader's interface, the model file and the demo.

use picnn_std::digits::{Demo, Digit, DigitReader, Frame, text};
use picnn_std::image::{DynamicImage, GrayImage, Rgba, RgbaImage, imageops};
use picnn_std::{Dataset, Model, Network, Reader};

use crate::{Score, folder_from, samples};

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/camera/digits.picnn");

/// A frame of the demo with five digits.
fn five_digits() -> (GrayImage, String) {
    let mut picture = GrayImage::new(640, 480);
    let shown = Demo::new(&samples(), 640, 480).draw(240, &mut picture).to_owned();
    assert_eq!(shown.len(), 5);
    (picture, shown)
}

#[test]
fn the_model_is_small_and_is_the_network_that_the_recipe_trains() {
    assert!(std::fs::metadata(MODEL).unwrap().len() <= 150_000);
    let network = Network::load(MODEL.replace("digits.picnn", "digits.toml")).unwrap();
    assert_eq!(Model::load(MODEL).unwrap().network(), &network);
}

#[test]
#[ignore = "needs MNIST, in the folder PICNN_MNIST"]
fn the_model_reads_mnist() {
    let test = Reader::new().open_test(folder_from("PICNN_MNIST")).unwrap();
    let accuracy = Model::load(MODEL).unwrap().evaluate(&test).unwrap().accuracy().unwrap();
    assert!(test.len() == 10_000 && accuracy >= 0.992, "{accuracy}");
}

#[test]
fn the_demo_is_read_as_it_moves() {
    let (mut demo, mut reader) = (Demo::new(&samples(), 640, 480), DigitReader::new().unwrap());
    let (mut pixels, mut score) = (vec![0; 640 * 480], Score::default());
    for number in (0..3600).step_by(29) {
        let shown = demo.draw(number, &mut pixels);
        let read = text(reader.read(Frame::new(&pixels, 640, 480, 640).unwrap()).unwrap());
        score.add(&number.to_string(), shown, &read);
    }
    score.expect_frames("the demo", 0.9);
}

#[test]
fn the_demo_repeats_and_takes_any_size_or_samples() {
    let draw = |samples: &Dataset, [width, height, len]: [usize; 3], number| {
        let mut pixels = vec![0; len];
        (Demo::new(samples, width, height).draw(number, &mut pixels).len(), pixels)
    };
    let samples = samples();
    assert_eq!(draw(&samples, [64, 48, 3072], 7), draw(&samples, [64, 48, 3072], 7));
    assert_ne!(draw(&samples, [64, 48, 3072], 7), draw(&samples, [64, 48, 3072], 8));
    for size in [[0, 0, 0], [1, 1, 1], [64, 48, 100], [3, 200, 999]] {
        assert_eq!(draw(&samples, size, 240).0, 5);
    }
    let unlabelled = Dataset::from_bytes([2, 2, 1], vec![0; 8]).unwrap();
    assert_eq!(draw(&unlabelled, [64, 48, 3072], 240).0, 0);
}

#[test]
fn a_picture_may_be_huge_or_transparent() {
    let ((picture, shown), mut reader) = (five_digits(), DigitReader::new().unwrap());
    let first = reader.read_picture(&picture.clone().into()).unwrap()[0].bounds;

    let huge = GrayImage::from_fn(3840, 2880, |x, y| picture[(x / 6, y / 6)]);
    let digits = reader.read_picture(&huge.into()).unwrap();
    assert_eq!(text(digits), shown);
    assert!(digits[0].bounds.x.abs_diff(6 * first.x) < 30 && digits[0].bounds.y.abs_diff(6 * first.y) < 30);

    let clear = RgbaImage::from_fn(640, 480, |x, y| Rgba([0, 0, 0, !picture[(x, y)][0]]));
    assert_eq!(text(reader.read_picture(&clear.into()).unwrap()), shown);
    assert!(reader.read_picture(&DynamicImage::new_luma8(0, 0)).is_err());
}

#[test]
fn mnists_own_pictures_are_read_either_way_round() {
    let (mut reader, mut score) = (DigitReader::new().unwrap(), Score::default());
    for (index, (digit, pixels)) in
        crate::scene::samples(&samples()).unwrap().into_iter().take(400).enumerate()
    {
        let mut picture = GrayImage::from_raw(28, 28, pixels).unwrap();
        if index % 2 == 0 {
            imageops::invert(&mut picture);
        }
        score.add(
            &index.to_string(),
            &digit.to_string(),
            &text(reader.read_picture(&picture.into()).unwrap()),
        );
    }
    score.expect_frames("28x28 pictures", 0.97);
}

#[test]
fn a_glyph_is_what_the_network_saw() {
    let (mut reader, model) = (DigitReader::new().unwrap(), Model::load(MODEL).unwrap());
    let digits = reader.read_picture(&five_digits().0.into()).unwrap().to_vec();
    assert_eq!(digits.len(), 5);
    for (index, digit) in digits.iter().enumerate() {
        let (glyph, side) = reader.glyph(index);
        let guess = model.classify(glyph).unwrap();
        assert_eq!((side, guess.class), (28, digit.digit.into()));
        assert!((guess.confidence - digit.confidence).abs() < 1e-5);
    }
}

#[test]
fn a_reader_moves_to_another_thread_and_refuses_an_unsuitable_model() {
    let ((picture, shown), mut reader) = (five_digits(), DigitReader::new().unwrap());
    assert_eq!(
        std::thread::spawn(move || text(reader.read_picture(&picture.into()).unwrap())).join().unwrap(),
        shown
    );

    let colour = Network::named("colour").unwrap().build(0).unwrap();
    assert!(DigitReader::with_model(&colour).unwrap_err().to_string().contains("28x28x1"));
}

#[test]
fn text_has_a_space_between_rows() {
    let digits = [(4, 0), (2, 0), (7, 1)].map(|(digit, row)| Digit { digit, row, ..Digit::default() });
    assert_eq!((text(&digits), text(&[])), ("42 7".into(), String::new()));
}
