//! The digit finder by itself, with a classifier that takes every mark for a digit.

use fastrand::Rng;
use picnn_core::Error;
use picnn_core::digits::{Bounds, Digit, Found, Frame, Glyph, Verdict, find, scratch_len};

const PAPER: u8 = 200;
const INK: u8 = 40;

struct Page {
    pixels: Vec<u8>,
    width: usize,
    height: usize,
}

impl Page {
    fn new(width: usize, height: usize) -> Self {
        Self { pixels: vec![PAPER; width * height], width, height }
    }

    fn fill(&mut self, [x, y, width, height]: [usize; 4], grey: u8) {
        (y..y + height).for_each(|y| self.pixels[y * self.width + x..][..width].fill(grey));
    }

    /// Draws the outline of a box, twice as high as it is wide.
    fn ring(&mut self, x: usize, y: usize, height: usize) -> Bounds {
        let (width, stroke) = (height / 2, height / 12);
        for far in [0, 1] {
            self.fill([x + far * (width - stroke), y, stroke, height], INK);
            self.fill([x, y + far * (height - stroke), width, stroke], INK);
        }
        Bounds { x, y, width, height }
    }

    fn frame(&self) -> Frame<'_> {
        Frame::new(&self.pixels, self.width, self.height, self.width).unwrap()
    }

    fn digits(&self) -> Vec<Digit> {
        digits_in(self.frame(), &mut vec![0; scratch_len(self.width, self.height)], 16)
    }

    fn bounds(&self) -> Vec<Bounds> {
        self.digits().iter().map(|digit| digit.bounds).collect()
    }
}

fn zero(_: &Glyph, _: Bounds) -> Result<Verdict, Error> {
    Ok(Verdict { digit: 0, confidence: 1.0, none: 0.0 })
}

fn digits_in(frame: Frame, scratch: &mut [u8], room: usize) -> Vec<Digit> {
    find(frame, scratch, &mut vec![Found::EMPTY; room], zero)
        .unwrap()
        .iter()
        .map(|found| found.digit)
        .collect()
}

#[test]
fn a_frame_must_fit_its_bytes() {
    assert!(Frame::new(&[0; 22], 6, 3, 8).is_ok());
    for (width, height, stride) in [(7, 3, 8), (0, 3, 8), (6, 0, 8), (6, 3, 5), (6, usize::MAX, usize::MAX)] {
        assert_eq!(
            Frame::new(&[0; 22], width, height, stride).unwrap_err(),
            Error::Frame { bytes: 22, width, height, stride }
        );
    }
}

#[test]
fn scratch_is_checked_and_may_hold_anything_at_any_address() {
    let mut page = Page::new(97, 63);
    page.ring(30, 10, 36);
    let len = scratch_len(97, 63);
    let refusal = find(page.frame(), &mut vec![0; len - 1], &mut [], zero).unwrap_err();
    assert!(matches!(refusal, Error::Length { expected, .. } if expected == len));

    let mut rng = Rng::with_seed(1);
    for offset in 0..16 {
        let mut scratch: Vec<u8> = (0..offset + len).map(|_| rng.u8(..)).collect();
        assert_eq!(digits_in(page.frame(), &mut scratch[offset..], 4), page.digits());
    }
}

#[test]
fn scratch_is_as_small_as_documented() {
    assert!(scratch_len(160, 120) < 70_000 && scratch_len(640, 480) < 1_000_000);
    assert!([(1024, 768), (4000, 3000), (100_000, 100)].iter().all(|&(x, y)| scratch_len(x, y) < 2_500_000));
}

#[test]
fn bounds_are_in_the_frames_pixels_whatever_its_size_and_padding() {
    let mut small = Page::new(100, 60);
    let ring = small.ring(40, 12, 36);
    small.fill([75, 0, 25, 60], 0);
    let padded = Frame::new(&small.pixels, 75, 60, 100).unwrap();
    assert_eq!(digits_in(padded, &mut vec![0; scratch_len(75, 60)], 4)[0].bounds, ring);

    let mut large = Page::new(4000, 3000);
    let ring = large.ring(1600, 960, 768);
    assert_eq!(large.bounds(), [ring]);
}

#[test]
fn light_ink_is_found_on_a_dark_page() {
    let mut page = Page::new(120, 90);
    let ring = page.ring(50, 20, 48);
    page.pixels.iter_mut().for_each(|pixel| *pixel = !*pixel);
    // This classifier would take the ring's dark inside for a digit.
    let hollow =
        |glyph: &Glyph, _| Ok(Verdict::from_scores(if glyph[14 * 28 + 14] == 0 { &[1.0] } else { &[] }));
    let mut found = [Found::EMPTY; 4];
    let found = find(page.frame(), &mut vec![0; scratch_len(120, 90)], &mut found, hollow).unwrap();
    assert_eq!(found.iter().map(|found| found.digit.bounds).collect::<Vec<_>>(), [ring]);
}

#[test]
fn the_pieces_of_a_broken_digit_are_one_mark() {
    let mut page = Page::new(120, 90);
    let ring = page.ring(50, 20, 48);
    page.fill([0, 32, 120, 3], PAPER);
    page.fill([0, 55, 120, 2], PAPER);
    assert_eq!(page.bounds(), [ring]);
}

#[test]
fn dark_ruling_is_no_part_of_a_digit() {
    let mut page = Page::new(240, 180);
    (14..180).step_by(25).for_each(|y| page.fill([0, y, 240, 1], 100));
    (9..240).step_by(25).for_each(|x| page.fill([x, 0, 1, 180], 100));
    let ring = page.ring(100, 56, 48);
    assert_eq!(page.bounds(), [ring]);
}

#[test]
fn sloping_rows_are_read_in_order() {
    let mut page = Page::new(400, 240);
    // Each row ends lower than the next begins.
    let places =
        (0..3).flat_map(|row| (0..5).map(move |column| (row, 30 + 70 * column, 15 + 55 * row + 15 * column)));
    let written: Vec<_> = places.map(|(row, x, y)| (row, page.ring(x, y, 36))).collect();
    assert_eq!(page.digits().iter().map(|digit| (digit.row, digit.bounds)).collect::<Vec<_>>(), written);
    assert_eq!(digits_in(page.frame(), &mut vec![0; scratch_len(400, 240)], 4).len(), 4);
}

#[test]
fn a_classifiers_error_ends_the_search() {
    let mut page = Page::new(80, 60);
    page.ring(30, 10, 36);
    let mut found = [Found::EMPTY];
    let result =
        find(page.frame(), &mut vec![0; scratch_len(80, 60)], &mut found, |_, _| Err(Error::TooLarge));
    assert_eq!(result.unwrap_err(), Error::TooLarge);
}

/// Noise, checks, stripes or random boxes.
fn nonsense(width: usize, height: usize, rng: &mut Rng) -> Page {
    let (mut page, kind, period) = (Page::new(width, height), rng.u8(..5), rng.usize(1..12));
    for (index, pixel) in page.pixels.iter_mut().enumerate() {
        let (x, y) = (index % width / period, index / width / period);
        *pixel = match kind {
            0 => rng.u8(..),
            1 => [0, 255][(x + y) % 2],
            2 => [0, 255, 255][(x + y / 8) % 3],
            3 => [0, 255][usize::from(rng.usize(..=period) > 0)],
            _ => PAPER,
        };
    }
    for _ in 0..rng.usize(..=width * height / 200) * usize::from(kind > 2) {
        let (x, y) = (rng.usize(..width), rng.usize(..height));
        let [across, down] = *rng.choice(&[[4, 40], [40, 4], [2, 900], [900, 2]]).unwrap();
        page.fill(
            [x, y, rng.usize(..=across).min(width - x), rng.usize(..=down).min(height - y)],
            rng.u8(..),
        );
    }
    page
}

#[test]
fn any_frame_gives_digits_that_lie_inside_it() {
    let mut rng = Rng::with_seed(2);
    let odd = [(1, 1), (1, 500), (9, 9), (10, 10), (5000, 1), (2048, 21), (2049, 41), (11, 2047), (4100, 33)];
    let random: Vec<_> = (0..400).map(|_| (rng.usize(1..160), rng.usize(1..160))).collect();
    let mut total = 0;
    for (width, height) in odd.repeat(5).into_iter().chain(random) {
        for bounds in nonsense(width, height, &mut rng).bounds() {
            assert!(
                bounds.area() > 0 && bounds.right() <= width && bounds.bottom() <= height,
                "{bounds:?} in {width}x{height}"
            );
            total += 1;
        }
    }
    assert!(total > 50, "only {total} marks were checked");
}

#[test]
fn the_classifier_is_asked_a_bounded_number_of_times() {
    let mut crowded = Page::new(640, 480);
    for index in 0..30 * 15 {
        crowded.ring(8 + 21 * (index % 30), 4 + 32 * (index / 30), 24);
    }
    let mut rng = Rng::with_seed(3);
    let asked = |page: Page| {
        let mut count = 0;
        let refuse = |_: &Glyph, _| {
            count += 1;
            Ok(Verdict::from_scores(&[]))
        };
        find(page.frame(), &mut vec![0; scratch_len(640, 480)], &mut [Found::EMPTY], refuse).unwrap();
        count
    };
    assert!((50..300).contains(&asked(crowded)));
    assert!((0..20).all(|_| asked(nonsense(640, 480, &mut rng)) < 300));
}
