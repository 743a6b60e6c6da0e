//! Whole 640x480 frames, drawn with the pens and the light that training uses on single glyphs.

use picnn_std::digits::{Bounds, DigitReader, Frame, text};
use picnn_std::{Dataset, Reader};

use crate::scene::Writer;
use crate::scene::dice::Dice;
use crate::scene::sheet::{Pen, Sheet};
use crate::{Score, folder_from, samples};

const FRAME: Bounds = Bounds { x: 0, y: 0, width: 640, height: 480 };
/// Beyond any that training uses.
const FIRST_SEED: u64 = 1 << 32;

/// Boxes, rods and ovals on a wall.
pub fn room(dice: &mut Dice) -> Sheet {
    let mut room = Sheet::tinted(FRAME.width, FRAME.height, dice.between(0.3, 0.9));
    for _ in 0..8 + dice.below(16) {
        room.add_object([dice.between(0.0, 640.0), dice.between(0.0, 480.0)], dice.scale(80.0, 500.0), dice);
    }
    room
}

/// Rows of traced digits within `paper`, and their text.
fn page(writer: &Writer, paper: Bounds, [rows, columns]: [usize; 2], dice: &mut Dice) -> (Sheet, String) {
    let pitch =
        (paper.width as f32 / (columns as f32 + 0.6)).min(paper.height as f32 / (1.3 * rows as f32 + 0.2));
    let pitch = pitch * if columns == 1 { dice.scale(0.25, 1.0) } else { dice.between(0.8, 1.0) };
    let (mut sheet, size) = (Sheet::new(FRAME.width, FRAME.height), 0.8 * pitch);
    let pen = Pen {
        fading: dice.between(0.0, 0.6),
        width: (size * dice.scale(0.025, 0.13)).max(1.5),
        ..Pen::random(size, dice)
    };
    let mut lines = vec![String::new(); rows];
    for (row, column) in (0..rows * columns).map(|index| (index / columns, index % columns)) {
        let (digit, figure) = writer.traced(dice);
        let left =
            paper.x as f32 + paper.width as f32 / 2.0 + pitch * (column as f32 - (columns - 1) as f32 / 2.0);
        let top =
            paper.y as f32 + paper.height as f32 / 2.0 + 1.3 * pitch * (row as f32 - (rows - 1) as f32 / 2.0);
        sheet.draw(&figure.moved(|[x, y]| [left + x * size, top + y * size]), pen, dice);
        lines[row] += &digit.to_string();
    }
    if dice.chance(0.3) {
        sheet.rule(size.min(70.0), pen.darkness * dice.between(0.15, 0.6), dice);
    }
    (sheet, lines.join(" "))
}

fn score(frames: u64, mut draw: impl FnMut(&mut Dice) -> (Sheet, String)) -> Score {
    let (mut reader, mut score) = (DigitReader::new().unwrap(), Score::default());
    for seed in FIRST_SEED..FIRST_SEED + frames {
        let mut dice = Dice::new(seed);
        let (sheet, truth) = draw(&mut dice);
        let pixels = sheet.photograph(1.5, &mut dice);
        let read = text(reader.read(Frame::new(&pixels, 640, 480, 640).unwrap()).unwrap());
        score.add(&seed.to_string(), &truth, &read);
    }
    score
}

fn check(hands: &Dataset, frames: u64) {
    let writer = Writer::new(hands).unwrap();
    score(frames, |dice| page(&writer, FRAME, [1, 1], dice)).expect_frames("one digit", 0.92);
    score(frames, |dice| page(&writer, FRAME, [1 + dice.below(3), 3 + dice.below(6)], dice))
        .expect_digits("several", 0.96);
    let held_up = |dice: &mut Dice| {
        let side = dice.between(0.2, 0.5).sqrt();
        let (width, height) = ((640.0 * side) as usize, (480.0 * side) as usize);
        let paper = Bounds { x: dice.below(640 - width), y: dice.below(480 - height), width, height };
        let ((sheet, truth), mut room) = (page(&writer, paper, [1, 1], dice), room(dice));
        room.cover(&sheet, paper);
        (room, truth)
    };
    score(frames, held_up).expect_frames("one digit in a room", 0.9);
}

#[test]
fn pages_are_read() {
    check(&samples(), 50);
}

#[test]
#[ignore = "needs MNIST, in the folder PICNN_MNIST"]
fn pages_in_unseen_hands_are_read() {
    check(&Reader::new().open_test(folder_from("PICNN_MNIST")).unwrap(), 500);
}

#[test]
fn rooms_and_blank_pages_give_nothing() {
    score(60, |dice| (room(dice), String::new())).expect_frames("rooms", 0.95);
    let blank = |dice: &mut Dice| {
        let mut sheet = Sheet::new(640, 480);
        sheet.rule(dice.scale(20.0, 150.0), dice.between(0.0, 0.6), dice);
        (sheet, String::new())
    };
    score(60, blank).expect_frames("ruled pages", 0.95);
}
