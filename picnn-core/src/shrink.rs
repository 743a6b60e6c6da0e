//! Bringing a picture to a network's input size, by the mean of the area that each cell covers.

use crate::digits::{Bounds, Frame};
use crate::{Error, Shape};

/// The pixels under cell `cell`, when `cells` cells are stretched over a side of `pixels` pixels, with
/// weights that add up to `pixels`. They are whole numbers, so every machine makes the same sample.
pub fn overlaps(cell: usize, cells: usize, pixels: usize) -> impl Iterator<Item = (usize, u32)> + Clone {
    let cells = cells.max(1) as u64;
    let start = cell as u64 * pixels as u64;
    let end = start + pixels as u64;
    let weight = move |pixel: u64| end.min((pixel + 1) * cells) - start.max(pixel * cells);
    (start / cells..end.div_ceil(cells)).map(move |pixel| (pixel as usize, weight(pixel) as u32))
}

impl Frame<'_> {
    /// Fills `sample`, a grey picture of `shape`, from the part of the frame within `region`: the same bytes
    /// that training made of a picture of that part.
    pub fn shrink(&self, region: Bounds, shape: Shape, sample: &mut [u8]) -> Result<(), Error> {
        Error::check_length("a grey pixel", shape.channels, 1)?;
        Error::check_length("the sample", shape.size(), sample.len())?;
        let fits = |start: usize, len: usize, side: usize| len > 0 && start <= side && len <= side - start;
        if !fits(region.x, region.width, self.width()) || !fits(region.y, region.height, self.height()) {
            return Err(Error::Region { width: self.width(), height: self.height() });
        }
        let area = region.area() as u64;
        for (row, cells) in sample.chunks_mut(shape.columns.max(1)).enumerate() {
            let down = overlaps(row, shape.rows, region.height);
            for (column, cell) in cells.iter_mut().enumerate() {
                let across = overlaps(column, shape.columns, region.width);
                let line = |line: &[u8]| {
                    across
                        .clone()
                        .map(|(x, weight)| u64::from(weight) * u64::from(line[region.x + x]))
                        .sum::<u64>()
                };
                let sum: u64 =
                    down.clone().map(|(y, weight)| u64::from(weight) * line(self.row(region.y + y))).sum();
                *cell = ((sum + area / 2) / area) as u8;
            }
        }
        Ok(())
    }
}
