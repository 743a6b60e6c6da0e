//! Real photographs. `labels.csv` in their folder has each file and its digits in the first two columns.

use picnn_std::data::open_picture;
use picnn_std::digits::{DigitReader, text};
use picnn_std::image::GrayImage;
use picnn_std::image::imageops::{self, FilterType};

use crate::scene::dice::Dice;
use crate::{Score, folder_from};

struct Photo {
    name: String,
    truth: String,
    picture: GrayImage,
}

/// Those with no digit, with one, and with several.
fn photos() -> [Vec<Photo>; 3] {
    let (folder, mut kinds) = (folder_from("PICNN_PHOTOS"), [vec![], vec![], vec![]]);
    for record in csv::Reader::from_path(folder.join("labels.csv")).unwrap().records() {
        let record = record.unwrap();
        let picture = open_picture(folder.join(&record[0])).unwrap().into_luma8();
        kinds[record[1].len().min(2)].push(Photo {
            name: record[0].into(),
            truth: record[1].into(),
            picture,
        });
    }
    kinds
}

fn score(photos: &[Photo], takes: usize, mut stage: impl FnMut(&GrayImage) -> GrayImage) -> Score {
    let (mut reader, mut score) = (DigitReader::new().unwrap(), Score::default());
    for photo in photos.iter().cycle().take(takes * photos.len()) {
        score.add(
            &photo.name,
            &photo.truth,
            &text(reader.read_picture(&stage(&photo.picture).into()).unwrap()),
        );
    }
    score
}

#[test]
#[ignore = "needs the photographs, in the folder PICNN_PHOTOS"]
fn photographs_are_read() {
    let [none, single, several] = photos();
    score(&single, 1, Clone::clone).expect_frames("one digit", 0.99);
    score(&several, 1, Clone::clone).expect_digits("several", 0.98);
    score(&none, 1, Clone::clone).expect_frames("none", 0.95);
}

#[test]
#[ignore = "needs the photographs, in the folder PICNN_PHOTOS"]
fn photographs_are_read_at_a_fifth_to_a_half_of_a_cluttered_frame() {
    let ([none, single, several], mut dice) = (photos(), Dice::new(1));
    let mut hold_up = |sheet: &GrayImage| {
        let mut frame = imageops::resize(&dice.pick(&none).picture, 640, 480, FilterType::Triangle);
        for _ in 0..3 {
            paste(&dice.pick(&none).picture, dice.between(0.05, 0.3), &mut frame, &mut dice);
        }
        paste(sheet, dice.between(0.2, 0.5), &mut frame, &mut dice);
        frame
    };
    score(&single, 4, &mut hold_up).expect_frames("one digit in clutter", 0.95);
    score(&several, 4, &mut hold_up).expect_digits("several in clutter", 0.95);
}

/// Covers a share of `frame`, anywhere in it.
fn paste(picture: &GrayImage, share: f32, frame: &mut GrayImage, dice: &mut Dice) {
    let (width, height) = (picture.width() as f32, picture.height() as f32);
    let scale = (share * 640.0 * 480.0 / (width * height)).sqrt().min(480.0 / height).min(640.0 / width);
    let small =
        imageops::resize(picture, (width * scale) as u32, (height * scale) as u32, FilterType::Triangle);
    let [x, y] = [640 - small.width(), 480 - small.height()].map(|room| dice.below(room as usize + 1) as i64);
    imageops::replace(frame, &small, x, y);
}
