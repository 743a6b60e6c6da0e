//! Resizing.

use super::layout::{axis_number, map_dims};
use super::writer::{Value, Writer, int, text};
use crate::memory::collect;
use crate::{Alignment, Axis, Error, Interpolation, Kind, Layer, Network, Result, Shape};

const SIDES: [Axis; 2] = [Axis::Rows, Axis::Columns];

impl Writer {
    pub fn resize(
        &mut self,
        x: &Value,
        interpolation: Interpolation,
        alignment: Alignment,
        output: Shape,
    ) -> Result<Value> {
        let x = self.maps(x);
        let (coordinates, rounding) = match alignment {
            Alignment::HalfPixel => ("half_pixel", "round_prefer_ceil"),
            Alignment::Asymmetric => ("asymmetric", "floor"),
            Alignment::Corners => ("align_corners", "round_prefer_ceil"),
            other => return Err(Error::Text(format!("{} is not written as ONNX", other.name()))),
        };
        let mut attributes = vec![text("coordinate_transformation_mode", coordinates)];
        if interpolation == Interpolation::Nearest {
            let lens = SIDES.map(|axis| [x.shape.side(axis), output.side(axis)]);
            let cells = [nearest_cells(alignment, lens[0])?, nearest_cells(alignment, lens[1])?];
            if !cells.iter().zip(lens).all(|(cells, lens)| onnx_agrees(alignment, lens, cells)) {
                return Ok(self.gather(x, cells).as_maps(output));
            }
            attributes.extend([text("mode", "nearest"), text("nearest_mode", rounding)]);
        } else {
            attributes.push(text("mode", "linear"));
        }
        // The inputs are a region, scales and sizes. Only whole scales are sure to give the right sizes.
        let mut others = vec![String::new()];
        if SIDES.iter().all(|&axis| output.side(axis).is_multiple_of(x.shape.side(axis))) {
            let [down, across] = SIDES.map(|axis| (output.side(axis) / x.shape.side(axis)) as f32);
            others.push(self.floats(&[4], &[1.0, 1.0, down, across])?);
        } else {
            others.extend([String::new(), self.with_batch(&x.name, &map_dims(output))]);
        }
        Ok(self.node("Resize", &x, &others, attributes).as_maps(output))
    }

    /// Picks these rows and columns.
    fn gather(&mut self, x: Value, cells: [Vec<usize>; 2]) -> Value {
        SIDES.into_iter().zip(cells).fold(x, |x, (axis, cells)| {
            let cells = self.list(&cells);
            self.node("Gather", &x, &[cells], vec![int("axis", axis_number(axis))])
        })
    }
}

/// The cell that each output takes in picnn, found by resizing the cells' numbers.
fn nearest_cells(alignment: Alignment, [from, to]: [usize; 2]) -> Result<Vec<usize>> {
    let kind =
        Kind::Resize { size: [1, to], scale: [1, 1], interpolation: Interpolation::Nearest, alignment };
    let model = Network::new([1, from, 1]).then(Layer::new(kind)).build(0)?;
    let numbers = collect(from, (0..from).map(|cell| cell as f32))?;
    collect(to, model.predict(&numbers[..])?.into_iter().map(|cell| cell as usize))
}

/// Whether `Resize` takes the same `cells`. It divides where picnn multiplies, so a tie can fall the other way.
fn onnx_agrees(alignment: Alignment, [from, to]: [usize; 2], cells: &[usize]) -> bool {
    let scale = to as f32 / from as f32;
    let place = |index: f32| match alignment {
        Alignment::HalfPixel => ((index + 0.5) / scale - 0.5).round(),
        Alignment::Corners => (index * (from - 1) as f32 / (to - 1).max(1) as f32).round(),
        _ => index / scale,
    };
    cells.iter().enumerate().all(|(index, &cell)| (place(index as f32) as usize).min(from - 1) == cell)
}
