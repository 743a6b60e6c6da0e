//! Synthetic photographs of writing and of other things, with their answers.

pub mod dice;
pub mod figure;
pub mod sheet;

use std::f32::consts::PI;

use dice::Dice;
use figure::Figure;
use picnn_std::digits::Bounds;
use picnn_std::{Dataset, Result, Sample, Target};
use sheet::{Pen, Sheet};

/// The class of a mark that is no digit.
pub const NONE: u8 = 10;
/// An MNIST digit with more ink than this has its loops filled in, and tracing would lose them.
const MOST_INK: u32 = 125 * 255;

/// Writes digits: some in MNIST's hands, and some in forms that MNIST lacks.
pub struct Writer {
    samples: Vec<(u8, Vec<u8>)>,
    forms: [Vec<&'static str>; 10],
    signs: Vec<&'static str>,
}

impl Writer {
    pub fn new(mnist: &Dataset) -> Result<Self> {
        let mut samples = samples(mnist)?;
        samples.retain(|(_, pixels)| pixels.iter().map(|&ink| u32::from(ink)).sum::<u32>() <= MOST_INK);
        let forms_of = |digit| figure::forms().filter(|form| form.0 == digit).map(|form| form.1).collect();
        Ok(Self {
            samples,
            forms: std::array::from_fn(|digit| forms_of(Some(digit as u8))),
            signs: forms_of(None),
        })
    }

    /// A digit traced from MNIST.
    pub fn traced(&self, dice: &mut Dice) -> (u8, Figure) {
        let (digit, pixels) = dice.pick(&self.samples);
        (*digit, Figure::traced(pixels).restyled(0.4, dice))
    }

    /// A digit of either kind.
    pub fn digit(&self, dice: &mut Dice) -> (u8, Figure) {
        if dice.chance(0.4) {
            return self.traced(dice);
        }
        let digit = dice.below(10);
        (digit as u8, Figure::written(dice.pick::<&str>(&self.forms[digit]), dice).restyled(1.0, dice))
    }

    /// A mark that is no digit.
    pub fn other(&self, dice: &mut Dice) -> Figure {
        match dice.below(9) {
            0..4 => Figure::written(dice.pick::<&str>(&self.signs), dice).restyled(0.6, dice),
            4..6 => Figure::scribble(dice),
            6..8 => Figure::rod(dice),
            _ => {
                // A digit on its side, of those that then look like no other.
                let digit = *dice.pick(&[1, 3, 5, 8, 9]);
                let form = Figure::written(dice.pick::<&str>(&self.forms[digit]), dice);
                form.turned(*dice.pick(&[-0.5 * PI, 0.5 * PI]) + dice.around(0.3))
            }
        }
    }
}

/// Each of MNIST's digits with its pixels.
pub fn samples(mnist: &Dataset) -> Result<Vec<(u8, Vec<u8>)>> {
    let mut samples = vec![];
    for part in mnist.parts(1) {
        let part = part?;
        samples.extend((0..part.len()).filter_map(|index| match (part.target(index), part.sample(index)) {
            (Some(Target::Class(digit)), Sample::Bytes(pixels)) => Some((digit as u8, pixels.to_vec())),
            _ => None,
        }));
    }
    Ok(samples)
}

/// A photograph, and the class and place of each mark that was written in it.
pub struct Scene {
    pub pixels: Vec<u8>,
    pub width: usize,
    pub height: usize,
    pub marks: Vec<(u8, Bounds)>,
}

impl Scene {
    /// A small one, of writing or of objects.
    pub fn random(writer: &Writer, dice: &mut Dice) -> Self {
        let size = dice.scale(14.0, 56.0);
        let count = *dice.pick(&[1, 1, 1, 1, 1, 2, 3, 4]);
        let height = size * if count == 4 { 2.9 } else { 1.6 };
        let mut sheet = Sheet::new((size * (0.9 + count as f32)) as usize + 8, height as usize + 8);
        let marks = match dice.below(20) {
            0..3 => scatter_objects(&mut sheet, size, dice),
            3 => lay_tool(&mut sheet, size, dice),
            4 => raise_hand(&mut sheet, size, dice),
            5..8 => write_on_scrap(&mut sheet, count, size, writer, dice),
            _ => write(&mut sheet, count, size, writer, dice),
        };
        let (width, height) = (sheet.width, sheet.height);
        Self { pixels: sheet.photograph(size * 0.055, dice), width, height, marks }
    }
}

pub fn scatter_objects(sheet: &mut Sheet, size: f32, dice: &mut Dice) -> Vec<(u8, Bounds)> {
    let (spread, middle) =
        (dice.between(0.2, 0.8) * size, [sheet.width, sheet.height].map(|len| len as f32 / 2.0));
    for _ in 0..2 + dice.below(9) {
        sheet.add_object(middle.map(|at| at + dice.around(spread)), size * dice.scale(0.5, 2.0), dice);
    }
    vec![]
}

/// A thin shaft with a thick handle, such as a screwdriver or a brush.
fn lay_tool(sheet: &mut Sheet, size: f32, dice: &mut Dice) -> Vec<(u8, Bounds)> {
    let (angle, middle) = (dice.around(PI), [sheet.width, sheet.height].map(|len| len as f32 / 2.0));
    let (joint, shaft) = (dice.around(0.2), (size * dice.scale(0.035, 0.08)).max(1.0));
    for (form, width) in [([-0.6, joint], shaft), ([joint, 0.6], shaft * dice.between(2.4, 4.0))] {
        let figure =
            Figure::line(form).turned(angle).moved(|[x, y]| [middle[0] + x * size, middle[1] + y * size]);
        sheet.draw(&figure, Pen { width, darkness: dice.between(0.5, 0.95), fading: 0.2, swell: 0.2 }, dice);
    }
    vec![]
}

/// A palm, a wrist and some fingers, with shade along their edges.
fn raise_hand(sheet: &mut Sheet, size: f32, dice: &mut Dice) -> Vec<(u8, Bounds)> {
    let (middle, tone) = ([sheet.width, sheet.height].map(|len| len as f32 / 2.0), dice.between(0.3, 0.8));
    let turn = PI + if dice.chance(0.6) { dice.around(0.4) } else { dice.around(PI) };
    let mut parts = vec![(0.0, 0.1, 0.34), (PI, dice.between(0.2, 0.9), 0.24)];
    parts.extend(
        [-1.1, -0.4, -0.1, 0.2, 0.5]
            .map(|angle| (angle + dice.around(0.15), *dice.pick(&[0.2, 0.55, 0.65]), 0.09)),
    );
    for (angle, length, width) in parts {
        let figure = Figure::line([0.0, length])
            .turned(turn + angle)
            .moved(|[x, y]| [middle[0] + x * size, middle[1] + y * size]);
        sheet.draw(
            &figure,
            Pen { width: width * size, darkness: tone + dice.around(0.15), fading: 0.5, swell: 0.15 },
            dice,
        );
    }
    vec![]
}

/// Writing on a piece of paper so small that what is behind it shows.
fn write_on_scrap(
    sheet: &mut Sheet,
    count: usize,
    size: f32,
    writer: &Writer,
    dice: &mut Dice,
) -> Vec<(u8, Bounds)> {
    let mut scrap = Sheet::new(sheet.width, sheet.height);
    let marks = write(&mut scrap, count, size, writer, dice);
    let Some(ink) = marks.iter().map(|mark| mark.1).reduce(|all, one| all.union(&one)) else { return marks };
    *sheet = Sheet::tinted(sheet.width, sheet.height, dice.between(0.1, 1.2));
    scatter_objects(sheet, 1.5 * size, dice);
    let [left, top, right, bottom] = [(); 4].map(|()| 2 + (size * dice.between(0.05, 0.5)) as usize);
    let (x, y) = (ink.x.saturating_sub(left), ink.y.saturating_sub(top));
    let (width, height) =
        ((ink.right() + right).min(sheet.width) - x, (ink.bottom() + bottom).min(sheet.height) - y);
    sheet.cover(&scrap, Bounds { x, y, width, height });
    marks
}

/// As many rows of `count` marks as fit.
fn write(sheet: &mut Sheet, count: usize, size: f32, writer: &Writer, dice: &mut Dice) -> Vec<(u8, Bounds)> {
    let (pen, spacing, mut marks) = (Pen::random(size, dice), dice.scale(0.06, 0.6), vec![]);
    let rows = ((sheet.height - 8) as f32 / size / 1.4) as usize;
    for row in 0..rows {
        let (mut left, level) = (4.0 + 0.3 * size, sheet.height as f32 * (row as f32 + 0.5) / rows as f32);
        for _ in 0..count {
            let (class, figure) =
                if dice.chance(0.86) { writer.digit(dice) } else { (NONE, writer.other(dice)) };
            let ([low, high], middle) = (figure.extent(0), level + dice.around(0.12 * size));
            let right = left + (high - low) * size;
            if right >= sheet.width as f32 {
                break;
            }
            let figure = figure.moved(|[x, y]| [left + (x - low) * size, middle + y * size]);
            marks.push((class, sheet.draw(&figure, pen, dice)));
            left = right + pen.width + size * dice.between(-0.03, spacing);
        }
    }
    if dice.chance(0.15) {
        sheet.roughen(dice);
    }
    if dice.chance(0.25) {
        sheet.rule(size, pen.darkness * dice.between(0.1, 0.7), dice);
    }
    marks
}
