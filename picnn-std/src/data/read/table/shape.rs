//! Whether a table's rows are pictures.

use picnn_core::Shape;

use super::cell::Numbers;
use super::head::Head;
use super::names::plain;
use crate::data::dataset::check_shape;
use crate::data::read::options::Reader;
use crate::data::{Problem, picture_of};

/// The picture that `count` of these columns may be. One more may be a label.
///
/// Columns that each have a name of their own, as a survey's do, are none. Those with a series of names are
/// pixels if the names say so, or if the values do.
pub fn picture_in(head: &Head, columns: &[usize], count: usize) -> Option<Shape> {
    let shape = picture_of(count)?;
    let stem = |column: &usize| {
        head.names.get(*column).map(|name| plain(name).replace(|c: char| c.is_ascii_digit(), ""))
    };
    let Some(usual) = stem(&columns[count / 2]) else { return Some(shape) };
    let is_series = columns.iter().filter(|column| stem(column).as_ref() == Some(&usual)).count() >= count;
    let are_pixels = usual.contains("pix") || ["", "px", "rc"].contains(&&*usual.replace(['_', '.'], ""));
    (is_series && (are_pixels || neighbours_are_alike(head, columns, shape))).then_some(shape)
}

/// Whether values differ less from those one row of `shape` further on than from those that are far off.
fn neighbours_are_alike(head: &Head, columns: &[usize], shape: Shape) -> bool {
    let line = shape.columns * shape.channels;
    let mut near = 0.0;
    let mut far = 0.0;
    for row in &head.preview {
        let number = |&column: &usize| Numbers::default().parse(row.cell(column), 0, 0).unwrap_or(0.0);
        let values: Vec<f64> = columns.iter().map(number).collect();
        let difference = |step: usize| {
            (0..values.len()).map(|at| (values[at] - values[(at + step) % values.len()]).abs()).sum::<f64>()
        };
        near += difference(line);
        far += difference(shape.rows / 2 * line + shape.columns / 3 * shape.channels);
    }
    near < 0.9 * far
}

/// The shape of a row of `count` values, which may be the `picture`.
pub fn shape_of(count: usize, picture: Option<Shape>, options: &Reader) -> Result<Shape, Problem> {
    check_shape(Shape::flat(count))?;
    match picture.filter(|_| options.wanted().is_none()) {
        Some(shape) if shape.channels == 1 => Ok(shape),
        Some(shape) => Err(Problem::ambiguous(
            format!("rows of {count} values may be colour pictures"),
            format!("give --shape {shape} if a pixel's colours are neighbours, or else --shape {count}"),
        )),
        None => options.settle(Shape::flat(count)),
    }
}
