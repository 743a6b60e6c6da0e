//! Samples as text: in colour on a terminal, and in plain characters anywhere else.

use anyhow::Result;
use console::{Alignment, Term, measure_text_width, pad_str};
use picnn_std::Shape;
use picnn_std::data::prepare_picture;
use picnn_std::image::DynamicImage;
use picnn_std::report::Figure;

use crate::output::{printable, table};

/// The most characters across a picture.
const WIDEST: u32 = 64;

const SHADES: [char; 10] = [' ', '.', ':', '-', '=', '+', '*', '#', '%', '@'];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub struct Item {
    pub figure: Figure,
    pub caption: Option<String>,
    pub source: String,
}

impl Item {
    fn captions(&self) -> [String; 2] {
        [self.caption.as_deref().unwrap_or("no label"), &self.source]
            .map(|text| printable(text).replace('\n', " "))
    }
}

/// `columns` names the cells of a table.
pub fn draw(items: &[Item], columns: &[String]) -> Result<String> {
    let width = Term::stdout().size_checked().map_or(100, |(_, columns)| usize::from(columns).max(40));
    let (mut blocks, mut rows) = (vec![], vec![]);
    for item in items {
        let mut lines = match &item.figure {
            Figure::Picture(pixels) => picture(pixels)?,
            Figure::Signal(channels) => channels.iter().map(|steps| signal(steps, width - 30)).collect(),
            Figure::Row(cells) => {
                rows.push(
                    item.captions().into_iter().chain(cells.iter().take(width).map(f32::to_string)).collect(),
                );
                continue;
            }
        };
        let [label, source] = item.captions();
        let room = lines.iter().map(|line| measure_text_width(line)).fold(24, usize::max);
        lines.extend(wrap(&label, room));
        lines.push(tail(&source, room));
        blocks.push(lines.iter().map(|line| pad_str(line, room, Alignment::Left, None).into()).collect());
    }
    Ok(match items.first() {
        Some(Item { figure: Figure::Row(cells), .. }) => excerpt(rows, columns, cells.len(), width),
        _ => side_by_side(&blocks, width),
    })
}

/// A character is twice as high as it is wide: two pixels in colour, or their mean as a shade.
fn picture(pixels: &DynamicImage) -> Result<Vec<String>> {
    let longest = pixels.width().max(pixels.height());
    let across = if longest > WIDEST { WIDEST } else { longest * (24 / longest).max(1) };
    let [width, height] =
        [pixels.width(), pixels.height()].map(|side| (side * across).div_ceil(longest) as usize);
    let lines = height.div_ceil(2);
    if !console::colors_enabled() {
        let shade = |&level: &u8| SHADES[usize::from(level) * SHADES.len() / 256];
        let grey = prepare_picture(pixels, Shape::new(lines, width, 1))?;
        return Ok(grey.chunks(width).map(|row| row.iter().map(shade).collect()).collect());
    }
    let cell = |(top, bottom): (&[u8], &[u8])| {
        let style = console::style('▀').true_color(top[0], top[1], top[2]);
        style.on_true_color(bottom[0], bottom[1], bottom[2]).to_string()
    };
    let line = |pair: &[u8]| pair.chunks(3).zip(pair[3 * width..].chunks(3)).map(cell).collect();
    Ok(prepare_picture(pixels, Shape::new(2 * lines, width, 3))?.chunks(6 * width).map(line).collect())
}

/// Bars, then the least and the greatest value.
fn signal(steps: &[f32], width: usize) -> String {
    let bar = |&[_, high]: &[f32; 2]| BARS[((high * BARS.len() as f32) as usize).min(BARS.len() - 1)];
    let [least, most] = [f32::min, f32::max].map(|pick| steps.iter().copied().reduce(pick).unwrap_or(0.0));
    format!("{}  {least} to {most}", Figure::trace(steps, width).iter().map(bar).collect::<String>())
}

/// A long name takes more lines and is never cut, since two may differ in any one letter.
fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut lines = vec![];
    let mut line = String::new();
    for letter in text.chars() {
        if measure_text_width(&format!("{line}{letter}")) > room {
            lines.push(std::mem::take(&mut line));
        }
        line.push(letter);
    }
    lines.push(line);
    lines
}

/// A long path keeps its end, which tells samples apart.
fn tail(text: &str, room: usize) -> String {
    if measure_text_width(text) <= room {
        return text.into();
    }
    let mut ends = text.char_indices().map(|(start, _)| &text[start..]);
    format!("…{}", ends.find(|end| measure_text_width(end) < room).unwrap_or_default())
}

/// The lines of a block are all as wide as each other.
fn side_by_side(blocks: &[Vec<String>], width: usize) -> String {
    let widest = blocks.iter().map(|block| measure_text_width(&block[0])).max().unwrap_or(0);
    let band = |blocks: &[Vec<String>]| {
        let line = |index: usize| {
            let piece = |block: &Vec<String>| {
                block.get(index).cloned().unwrap_or_else(|| " ".repeat(measure_text_width(&block[0])))
            };
            blocks.iter().map(piece).collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let height = blocks.iter().map(Vec::len).max().unwrap_or(0);
        (0..height).map(line).collect::<Vec<_>>().join("\n")
    };
    blocks.chunks(((width + 2) / (widest + 2)).max(1)).map(band).collect::<Vec<_>>().join("\n\n")
}

/// As many of a table's `cells` columns as fit.
fn excerpt(mut rows: Vec<Vec<String>>, names: &[String], cells: usize, width: usize) -> String {
    let name = |index: usize| names.get(index).map_or((index + 1).to_string(), printable);
    rows.insert(
        0,
        ["label".into(), "source".into()].into_iter().chain((0..cells.min(width)).map(name)).collect(),
    );
    let mut shown = cells.min(width);
    while shown > 4 && table(&rows, 2).lines().any(|line| measure_text_width(line) > width) {
        shown -= 1;
        rows.iter_mut().for_each(|row| row.truncate(2 + shown));
    }
    match cells - shown {
        0 => table(&rows, 2),
        more => format!("{}\nand {more} more columns", table(&rows, 2)),
    }
}
