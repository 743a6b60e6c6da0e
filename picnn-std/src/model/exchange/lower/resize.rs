//! Resizing. A file has more ways to place the output's cells than picnn has, but most agree at a given size.

use super::Builder;
use super::operands::Operands;
use crate::memory::collect;
use crate::model::exchange::draft::{bare, unchanged};
use crate::model::exchange::op::{Channels, Coordinates, Placing, Resampling, Rounding};
use crate::model::exchange::tensor::{axis, check_size, dimension};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Alignment, Interpolation, Kind, Layer};

/// One axis of a resize.
#[derive(Clone, Copy)]
struct Stretch {
    from: usize,
    to: usize,
    /// The file's own ratio of the two, which need not be exact.
    scale: f32,
}

impl Stretch {
    fn exact(from: usize, to: usize) -> Self {
        Self { from, to, scale: to as f32 / from as f32 }
    }

    /// The input's cell, or the place between two, that an output cell takes its value from.
    fn source(self, cell: usize, how: Resampling) -> f32 {
        let is_nearest = how.interpolation == Interpolation::Nearest;
        let (position, rounding) = match how.placing {
            Placing::Aligned(alignment) => self.aligned(cell as f32, alignment, is_nearest),
            Placing::Scaled(coordinates, rounding) => (self.scaled(cell as f32, coordinates), rounding),
        };
        let position = match rounding {
            _ if !is_nearest => position,
            Rounding::Down => position.floor(),
            Rounding::Up => position.ceil(),
            Rounding::TiesDown => (position - 0.5).ceil(),
            Rounding::TiesUp => position.round(),
        };
        position.clamp(0.0, (self.from - 1) as f32)
    }

    fn aligned(self, cell: f32, alignment: Alignment, is_nearest: bool) -> (f32, Rounding) {
        let ratio = self.from as f32 / self.to as f32;
        match alignment {
            Alignment::Corners => {
                (cell * ((self.from - 1) as f32 / (self.to - 1).max(1) as f32), Rounding::TiesUp)
            }
            Alignment::Asymmetric => (cell * ratio, Rounding::Down),
            _ => ((cell + 0.5) * ratio - if is_nearest { 0.0 } else { 0.5 }, Rounding::Down),
        }
    }

    fn scaled(self, cell: f32, coordinates: Coordinates) -> f32 {
        match coordinates {
            Coordinates::Corners | Coordinates::HalfPixelUnlessOne if self.to == 1 => 0.0,
            Coordinates::Corners => cell * (self.from - 1) as f32 / (self.to - 1) as f32,
            Coordinates::Asymmetric => cell / self.scale,
            Coordinates::HalfPixel | Coordinates::HalfPixelUnlessOne => (cell + 0.5) / self.scale - 0.5,
            Coordinates::Centres => (cell + 0.5) / self.scale,
        }
    }

    /// Whether a layer with this alignment takes its values from where the file says, but for a float's last bits.
    fn suits(self, how: Resampling, alignment: Alignment) -> bool {
        let own = Resampling { placing: Placing::Aligned(alignment), ..how };
        let room = (1e-6 * self.from as f32).min(0.01);
        (0..self.to).all(|cell| (self.source(cell, how) - self.source(cell, own)).abs() <= room)
    }
}

/// What becomes of each of the input's axes.
fn stretches(inputs: &Operands) -> Result<Vec<Stretch>, Problem> {
    let dims = inputs.get(0)?.dims();
    let axes = inputs.list(3)?.map_or_else(|| (0..dims.len() as i64).collect(), Vec::from);
    let axes = axes.iter().map(|&one| axis(one, dims.len())).collect::<Result<Vec<_>, _>>()?;
    let mut stretches: Vec<Stretch> = dims.iter().map(|&cells| Stretch::exact(cells, cells)).collect();
    let given = inputs.optional(1).or(inputs.optional(2)).ok_or("neither sizes nor scales")?;
    require(
        given.dims() == [axes.len()],
        format_args!("{:?} sizes or scales for {} axes", given.dims(), axes.len()),
    )?;
    for (entry, &axis) in axes.iter().enumerate() {
        let from = dims[axis];
        stretches[axis] = match inputs.optional(1) {
            Some(sizes) => Stretch::exact(from, dimension(sizes.list()?[entry])?),
            None => {
                let scale = given.real()?.values[entry];
                Stretch { from, to: (from as f32 * scale) as usize, scale }
            }
        };
    }
    let dims: Vec<usize> = stretches.iter().map(|stretch| stretch.to).collect();
    check_size(&dims)?;
    require(!dims.contains(&0), "an empty output")?;
    Ok(stretches)
}

impl Builder {
    pub fn resize(&mut self, inputs: &Operands, how: Resampling) -> Result<Value, Problem> {
        let x = inputs.get(0)?;
        let mut stretches = stretches(inputs)?;
        // Sizes include that of the whole batch.
        if let Some(first) =
            stretches.first_mut().filter(|first| first.to == self.batch && inputs.optional(1).is_some())
        {
            *first = Stretch::exact(first.from, if first.from == 1 { 1 } else { first.to });
        }
        let keeps = |stretch: &Stretch| stretch.to == stretch.from && stretch.scale == 1.0;
        let unit = Stretch::exact(1, 1);
        let (channels, cells) = match stretches[..] {
            _ if stretches.iter().all(keeps) => return Ok(x.clone()),
            [batch, maps, steps] if keeps(&batch) && keeps(&maps) => (Channels::First, [unit, steps]),
            [batch, steps, maps] if keeps(&batch) && keeps(&maps) => (Channels::Last, [unit, steps]),
            [batch, rows, columns, maps]
                if keeps(&batch) && keeps(&maps) && (!keeps(&rows) || x.view()?.order[3] == 3) =>
            {
                (Channels::Last, [rows, columns])
            }
            [batch, maps, rows, columns] if keeps(&batch) && keeps(&maps) => {
                (Channels::First, [rows, columns])
            }
            _ => return Err("other axes than a map's rows and columns".into()),
        };
        let suits = |&alignment: &Alignment| cells.iter().all(|stretch| stretch.suits(how, alignment));
        let alignment = match how.placing {
            Placing::Aligned(alignment) => Some(alignment),
            Placing::Scaled(..) => Alignment::ALL.into_iter().find(suits),
        };
        let Some(alignment) = alignment else {
            return self.resize_by_slices(x, &stretches, how);
        };
        let input = self.maps(x, channels)?;
        let size = input.turned(cells.map(|stretch| stretch.to));
        let layer =
            Layer::new(Kind::Resize { size, scale: [1, 1], interpolation: how.interpolation, alignment });
        // int8 values stay in their scale, so those between two cells are int8 only if the output has it too.
        let affine = self.draft[input.layer].affine();
        let int8 = affine.filter(|_| how.interpolation == Interpolation::Nearest || affine == self.target);
        let layer = self.draft.computing(bare(layer), &[input.layer], int8.map(unchanged))?;
        Ok(self.as_maps(layer, &input))
    }

    fn resize_by_slices(
        &mut self,
        x: &Value,
        stretches: &[Stretch],
        how: Resampling,
    ) -> Result<Value, Problem> {
        require(
            how.interpolation == Interpolation::Nearest,
            "scales that do not give a whole number of cells",
        )?;
        stretches.iter().enumerate().try_fold(x.clone(), |x, (axis, stretch)| {
            let indices = collect(
                stretch.to,
                (0..).map(|cell| (stretch.source(cell, how) as usize).min(stretch.from - 1)),
            )?;
            self.take(&x, axis, &indices)
        })
    }
}
