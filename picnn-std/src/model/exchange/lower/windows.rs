//! Convolutions and pools. A signal's window is a single row.

use super::Builder;
use super::operands::Operands;
use super::weights::Weights;
use crate::memory::zeros;
use crate::model::exchange::draft::{Step, bare, unchanged};
use crate::model::exchange::op::{Channels, Kernels, NO_SIDES, Pads, Pooling, Sides, Sliding};
use crate::model::exchange::tensor::{Tensor, check_size, dimensions, size};
use crate::model::exchange::value::{Value, View};
use crate::model::exchange::{Problem, require};
use crate::{Activation, Axis, Fill, Kind, Layer, Method, Padding, Shape, Window};

/// A picture or a signal, stored as a window needs it.
pub struct Maps {
    pub layer: usize,
    /// As the operator sees it.
    pub shape: Shape,
    /// Whether its one column is stored as a row, or the reverse, so that a window must be turned too.
    is_turned: bool,
    channels: Channels,
    rank: usize,
}

impl Maps {
    /// A pair for the operator's rows and columns, as one for the stored ones.
    pub fn turned<T>(&self, mut pair: [T; 2]) -> [T; 2] {
        if self.is_turned {
            pair.reverse();
        }
        pair
    }

    pub fn cells(&self) -> [usize; 2] {
        [self.shape.rows, self.shape.columns]
    }

    /// The operator's window over the stored maps, with no padding yet.
    fn window(&self, sliding: Sliding, size: [usize; 2]) -> Result<Window, Problem> {
        let all = [size, sliding.stride, sliding.dilation];
        let fits = |numbers: &[usize]| numbers.iter().all(|number| (1..=u16::MAX.into()).contains(number));
        require(
            fits(all.as_flattened()),
            format_args!("a window whose size, stride and dilation are {all:?}"),
        )?;
        let [size, stride, dilation] = all.map(|pair| self.turned(pair));
        Ok(Window { size, stride, dilation: dilation.map(|apart| apart as u16), padding: Padding::Valid })
    }

    /// The operator's padding around the stored maps.
    fn sides(&self, padding: Pads, window: Window) -> Sides {
        let same = same_sides(window, self.turned(self.cells()));
        match padding {
            Pads::Sides(sides) => self.turned(sides),
            Pads::SameUpper => same,
            Pads::SameLower => same.map(|[before, after]| [after, before]),
        }
    }

    /// Kernels as maps, rows, columns and channels, for the stored maps.
    fn kernels(&self, weights: &Value, order: &[usize]) -> Result<Weights, Problem> {
        let mut weights = Weights::new(weights, order)?;
        if let [maps, taps, channels] = weights.kernels.dims[..] {
            weights.kernels = weights.kernels.reshaped(vec![maps, 1, taps, channels])?;
        }
        let [rows, columns] = self.turned([1, 2]);
        weights.kernels = weights.kernels.transposed(&[0, rows, columns, 3])?;
        Ok(weights)
    }
}

fn same_sides(window: Window, cells: [usize; 2]) -> Sides {
    [0, 1].map(|axis| Window { padding: Padding::Same, ..window }.padding_along(axis, cells[axis]))
}

fn narrow(sides: Sides) -> Result<[[u16; 2]; 2], Problem> {
    let fits = sides.as_flattened().iter().all(|&cells| cells <= u16::MAX.into());
    require(fits, format_args!("a padding of {sides:?}"))?;
    Ok(sides.map(|pair| pair.map(|cells| cells as u16)))
}

/// Whether a window can take this as its own padding, where it must always cover a cell of the input.
fn is_within(sides: Sides, window: Window) -> bool {
    (0..2).all(|axis| sides[axis].iter().all(|&cells| cells < window.span(axis)))
}

fn sum(first: Sides, second: Sides) -> Sides {
    [0, 1].map(|axis| [0, 1].map(|side| first[axis][side].saturating_add(second[axis][side])))
}

/// The rows and columns that a layer puts around its input, and their value.
fn padding_of(step: &Step) -> Option<(Sides, f32)> {
    match step.kind() {
        Kind::Pad { before: [top, left, 0], after: [bottom, right, 0], fill: Fill::Constant, value } => {
            Some(([[top, bottom], [left, right]], value))
        }
        _ => None,
    }
}

impl Builder {
    pub fn maps(&mut self, x: &Value, channels: Channels) -> Result<Maps, Problem> {
        let rank = x.dims().len();
        let last = x.view()?.transposed(&channels.to_last(rank));
        let shape = match last.dims[..] {
            [1, rows, columns, channels] => Shape::new(rows, columns, channels),
            [1, steps, channels] => Shape::new(1, steps, channels),
            _ => {
                return Err(
                    format!("a tensor of shape {:?}, which is not one picture or signal", x.dims()).into()
                );
            }
        };
        let layer = self.in_order(&last)?;
        let stored = self.draft[layer].shape;
        let turned = Shape::new(shape.columns, shape.rows, shape.channels);
        let is_turned = stored != shape && (shape.columns == 1 || (shape.rows == 1 && stored == turned));
        let layer = self.draft.reshape(layer, if is_turned { turned } else { shape })?;
        Ok(Maps { layer, shape, is_turned, channels, rank })
    }

    /// The output of a layer that read `input`, with the operator's axes.
    pub fn as_maps(&self, layer: usize, input: &Maps) -> Value {
        let shape = self.draft[layer].shape;
        let [rows, columns] = input.turned([shape.rows, shape.columns]);
        let dims = match input.rank {
            3 => vec![1, rows * columns, shape.channels],
            _ => vec![1, rows, columns, shape.channels],
        };
        Value::Computed(View::in_order(layer, dims).transposed(&input.channels.back(input.rank)))
    }

    fn with_zeros(&mut self, layer: usize, [[top, bottom], [left, right]]: Sides) -> Result<usize, Problem> {
        self.draft.moving(Layer::pad([top, left, 0], [bottom, right, 0]), &[layer])
    }

    /// The window with this padding around a layer's output, under its plainest name.
    fn padded(&self, window: Window, sides: Sides, layer: usize) -> Result<Window, Problem> {
        let Shape { rows, columns, .. } = self.draft[layer].shape;
        let padding = match sides {
            NO_SIDES => Padding::Valid,
            _ if sides == same_sides(window, [rows, columns]) => Padding::Same,
            _ => Padding::Cells(narrow(sides)?),
        };
        Ok(Window { padding, ..window })
    }

    pub fn conv(&mut self, inputs: &Operands, sliding: Sliding, layout: Kernels) -> Result<Value, Problem> {
        let input = self.maps(inputs.get(0)?, sliding.channels)?;
        let order = match layout {
            Kernels::ChannelsFirst => Channels::First.to_last(input.rank),
            Kernels::ChannelsLast => vec![0, 1, 2, 3],
            Kernels::Depthwise => vec![3, 1, 2, 0],
        };
        let mut weights = input.kernels(inputs.get(1)?, &order)?;
        let [maps, rows, columns, each] = weights.kernels.dims[..] else {
            return Err("weights of another rank".into());
        };
        let window = input.window(sliding, input.turned([rows, columns]))?;
        let mut sides = input.sides(sliding.padding, window);
        let mut source = input.layer;
        match padding_of(&self.draft[source]) {
            Some((zeros, 0.0)) if is_within(sum(sides, zeros), window) => {
                sides = sum(sides, zeros);
                source = self.draft[source].inputs[0];
            }
            _ if !is_within(sides, window) => source = self.with_zeros(source, std::mem::take(&mut sides))?,
            _ => {}
        }
        let channels = input.shape.channels;
        require(channels.is_multiple_of(each), "weights whose shape does not fit the input")?;
        let groups = channels / each;
        // Kernels can read their channels in reverse themselves.
        if let Kind::Slice { axis: Axis::Channels, reversed: true, .. } = self.draft[source].kind()
            && let before = self.draft[source].inputs[0]
            && (groups, self.draft[before].shape.channels) == (1, channels)
        {
            weights.kernels = weights.kernels.real()?.take(3, (0..channels).rev())?.into();
            source = before;
        }
        let window = self.padded(window, sides, source)?;
        let is_depthwise = each == 1 && maps == channels && (maps > 1 || layout == Kernels::Depthwise);
        if is_depthwise {
            weights.kernels = weights.kernels.transposed(&[1, 2, 0, 3])?;
        }
        let kind = if is_depthwise {
            Kind::Depthwise(window)
        } else {
            Kind::Conv { maps, window, groups, method: Method::Auto }
        };
        let layer = self.weighted(Layer::new(kind), source, weights, inputs.optional(2), maps)?;
        Ok(self.as_maps(layer, &input))
    }

    pub fn conv_transpose(
        &mut self,
        inputs: &Operands,
        sliding: Sliding,
        layout: Kernels,
        groups: usize,
        output_padding: [usize; 2],
    ) -> Result<Value, Problem> {
        let input = self.maps(inputs.get(0)?, sliding.channels)?;
        let order = match layout {
            Kernels::ChannelsFirst => (1..input.rank).chain([0]).collect(),
            Kernels::ChannelsLast | Kernels::Depthwise => vec![0, 1, 2, 3],
        };
        let mut weights = input.kernels(inputs.get(1)?, &order)?;
        if groups != 1 {
            weights = Weights::without_scales(ungrouped(&weights.kernels.real()?, groups)?.into());
        }
        let [maps, rows, columns, _] = weights.kernels.dims[..] else {
            return Err("weights of another rank".into());
        };
        let window = input.window(sliding, input.turned([rows, columns]))?;
        let asked = match inputs.list(3)?.map(dimensions).transpose()?.as_deref() {
            None => None,
            Some(&[steps]) => Some([1, steps]),
            Some(&[rows, columns] | &[_, rows, columns, _]) => Some([rows, columns]),
            Some(other) => return Err(format!("the output shape {other:?}").into()),
        };
        let cells = input.turned(input.cells());
        let mut extra = input.turned(output_padding);
        let mut crop = NO_SIDES;
        for axis in 0..2 {
            let full = size(&[cells[axis] - 1, window.stride[axis]]).saturating_add(window.span(axis));
            let grown = full.saturating_add(extra[axis]);
            let wanted = asked.map(|asked| input.turned(asked)[axis]);
            let excess = |wanted: usize| grown.saturating_sub(wanted);
            let same = wanted.unwrap_or(size(&[cells[axis], window.stride[axis]]));
            let (before, len) = match (sliding.padding, wanted) {
                (Pads::Sides(sides), None) => {
                    let [before, after] = input.turned(sides)[axis];
                    (before, grown.saturating_sub(before).saturating_sub(after))
                }
                (Pads::SameUpper, _) => (excess(same) / 2, same),
                (Pads::Sides(_) | Pads::SameLower, _) => (excess(same).div_ceil(2), same),
            };
            let end = before.saturating_add(len);
            crop[axis] = [before, full.saturating_sub(end)];
            extra[axis] = end.saturating_sub(full);
        }
        let padding = if crop == NO_SIDES { Padding::Valid } else { Padding::Cells(narrow(crop)?) };
        let kind = Kind::ConvTranspose { maps, window: Window { padding, ..window }, output_padding: extra };
        let layer = self.weighted(Layer::new(kind), input.layer, weights, inputs.optional(2), maps)?;
        Ok(self.as_maps(layer, &input))
    }

    pub fn pool(
        &mut self,
        x: &Value,
        sliding: Sliding,
        size: [usize; 2],
        pooling: Pooling,
        rounds_up: bool,
    ) -> Result<Value, Problem> {
        let input = self.maps(x, sliding.channels)?;
        let window = input.window(sliding, size)?;
        require(window.dilation == [1, 1], "a dilation")?;
        let asked = input.sides(sliding.padding, window);
        let beyond =
            if rounds_up { last_window(window, asked, input.turned(input.cells())) } else { NO_SIDES };
        let mut source = input.layer;
        let mut sides = sum(asked, beyond);
        let affine = self.draft[source].affine();
        let own = padding_of(&self.draft[source]).filter(|(cells, _)| is_within(sum(sides, *cells), window));
        if pooling == Pooling::Max {
            if let Some((cells, _)) =
                own.filter(|&(_, value)| value <= self.least_of(self.draft[source].inputs[0]))
            {
                sides = sum(sides, cells);
                source = self.draft[source].inputs[0];
            }
            let layer = Layer::new(Kind::MaxPool(self.padded(window, sides, source)?));
            let layer = self.draft.moving(layer, &[source])?;
            return Ok(self.as_maps(layer, &input));
        }
        // A float average can count zeros by itself, unless it must also leave some cells out.
        let counted = if pooling == Pooling::AverageWithZeros { asked } else { NO_SIDES };
        let mut zeros = NO_SIDES;
        if affine.is_none() && sides == counted {
            zeros = std::mem::take(&mut sides);
            if let Some((cells, 0.0)) = own {
                zeros = sum(zeros, cells);
                source = self.draft[source].inputs[0];
            }
        } else if counted != NO_SIDES {
            source = self.with_zeros(source, counted)?;
            sides = beyond;
        }
        let window = match zeros {
            NO_SIDES => self.padded(window, sides, source)?,
            _ => Window { padding: Padding::Zeros(narrow(zeros)?), ..window },
        };
        // An int8 average stays in its input's scale.
        let int8 = affine.filter(|_| affine == self.target).map(unchanged);
        let layer = self.draft.computing(bare(Layer::new(Kind::AvgPool(window))), &[source], int8)?;
        Ok(self.as_maps(layer, &input))
    }

    /// A number that none of a layer's outputs is below.
    fn least_of(&self, layer: usize) -> f32 {
        match (self.draft[layer].part.layer.activation, self.draft[layer].affine()) {
            (Activation::Relu | Activation::Relu6, _) => 0.0,
            (_, Some(affine)) => affine.scale * (-128 - affine.zero) as f32,
            _ => f32::MIN,
        }
    }
}

/// The cells past a pool's padding that rounding its output's size up adds. No window starts in the padding.
fn last_window(window: Window, sides: Sides, cells: [usize; 2]) -> Sides {
    [0, 1].map(|axis| {
        let inside = sides[axis][0].saturating_add(cells[axis]);
        let room = inside.saturating_add(sides[axis][1]).saturating_sub(window.size[axis]);
        let start = room.checked_next_multiple_of(window.stride[axis]).filter(|&start| start < inside);
        [0, start.map_or(0, |start| start - room)]
    })
}

/// A grouped transposed convolution's kernels, with zeros between the groups.
fn ungrouped(kernels: &Tensor<f32>, groups: usize) -> Result<Tensor<f32>, Problem> {
    let [each, rows, columns, channels] = kernels.dims[..] else {
        return Err("weights of another rank".into());
    };
    require(
        groups > 0 && channels.is_multiple_of(groups),
        format_args!("{groups} groups of {channels} channels"),
    )?;
    let dims = vec![size(&[groups, each]), rows, columns, channels];
    check_size(&dims)?;
    let mut values = zeros(size(&dims))?;
    for (index, &weight) in kernels.values.iter().enumerate() {
        let group = index % channels / (channels / groups);
        values[group * kernels.values.len() + index] = weight;
    }
    Tensor::new(dims, values)
}
