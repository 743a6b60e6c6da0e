//! All the channels of an int8 layer share one scale, so a price beside a share leaves the share no steps, and
//! a latitude spends them all on its distance from 0. These rewrites bring each channel of the input or of the
//! output within −1 and 1, and undo that next to it, so that the float model's answers stay the same.

use picnn_core::MAX_LAYERS;

use super::calibration::Range;
use crate::data::Limits;
use crate::memory::{check_room, collect};
use crate::model::normalise::compose;
use crate::model::parts::Part;
use crate::model::{Labels, Model};
use crate::{Activation, Kind, Layer, Padding, Result};

/// A channel's values are `centre + reach * x`, for an x between −1 and 1.
#[derive(Clone, Copy)]
struct Unit {
    centre: f32,
    reach: f32,
}

impl Unit {
    /// Padding and a ReLU need 0 to stay 0, and then it is not `centred`.
    fn of(ranges: &[Range], centred: bool) -> Result<Vec<Self>> {
        let unit = |&[least, most]: &Range| {
            let centre = if centred { least.midpoint(most) } else { 0.0 };
            Self { centre, reach: (most - centre).max(centre - least) }
        };
        collect(ranges.len(), ranges.iter().map(unit))
    }

    /// The scale and the offset that give x. For a channel that never varies it is 0.
    fn to_x(self) -> [f32; 2] {
        let scale = if self.reach.is_normal() { 1.0 / self.reach } else { 0.0 };
        [scale, -self.centre * scale]
    }
}

/// Whether some channel that varies has less than half of the steps that they share.
fn are_uneven(ranges: &[Range]) -> bool {
    let least = ranges.iter().fold(0.0, |least, range| range[0].min(least));
    let most = ranges.iter().fold(0.0, |most, range| range[1].max(most));
    ranges.iter().any(|[low, high]| low < high && 2.0 * (high - low) < most - least)
}

/// The output channel that a layer's weight adds to.
fn map_of(part: &Part, weight: usize) -> usize {
    match part.layer.kind {
        Kind::Depthwise(_) => weight % part.biases.len(),
        _ => weight / (part.weights.len() / part.biases.len()),
    }
}

fn is_linear(layer: &Layer) -> bool {
    matches!(layer.kind, Kind::Dense { .. } | Kind::Conv { .. } | Kind::Depthwise(_))
}

/// The indices of the layers whose weights read the input, perhaps through layers that only pass values on.
/// `None` if any other layer reads it.
fn input_readers(layers: &[Layer]) -> Option<Vec<usize>> {
    let mut carriers = vec![0];
    let mut readers = vec![];
    for (layer, number) in layers.iter().zip(1..) {
        let passes_on = layer.activation == Activation::None
            && matches!(
                layer.kind,
                Kind::Flatten
                    | Kind::Dropout { .. }
                    | Kind::MaxPool(_)
                    | Kind::AvgPool(_)
                    | Kind::GlobalAvgPool
            );
        if !layer.sources(number).any(|source| carriers.contains(&source)) {
            continue;
        } else if is_linear(layer) {
            readers.push(number - 1);
        } else if passes_on && number < layers.len() {
            carriers.push(number);
        } else {
            return None;
        }
    }
    Some(readers)
}

/// The model whose preprocessing evens out these `ranges` of its input, and whose first weights undo that.
pub fn with_even_inputs(float: &Model, ranges: &[Range]) -> Result<Option<Model>> {
    let Some(readers) = input_readers(&float.network.layers).filter(|_| are_uneven(ranges)) else {
        return Ok(None);
    };
    in_units(float, &readers, &Unit::of(ranges, !any_pads(float, &readers))?).map(Some)
}

/// The same with each channel's `limits` at −1 and 1, where an int8 input saturates. A channel that has none
/// gets its range there.
pub fn with_saturating_inputs(float: &Model, ranges: &[Range], limits: &[Limits]) -> Result<Model> {
    let range = |(&range, &limits): (&Range, &Limits)| {
        if limits == Limits::NONE { range } else { [limits.low(), limits.high()] }
    };
    let units = Unit::of(&collect(ranges.len(), ranges.iter().zip(limits).map(range))?, true)?;
    match input_readers(&float.network.layers).filter(|readers| !any_pads(float, readers)) {
        Some(readers) => in_units(float, &readers, &units),
        None => {
            let copy = Part::new(Layer::depthwise(1), vec![1.0; units.len()], vec![0.0; units.len()]);
            in_units(&float.after(vec![copy])?, &[0], &units)
        }
    }
}

fn any_pads(float: &Model, readers: &[usize]) -> bool {
    let mut windows = readers.iter().filter_map(|&index| float.network.layers[index].kind.window());
    windows.any(|window| window.padding != Padding::Valid)
}

/// The model whose preprocessing gives each channel's x, and whose `readers` of the input take that.
fn in_units(float: &Model, readers: &[usize], units: &[Unit]) -> Result<Model> {
    let mut parts = float.parts()?;
    for &reader in readers {
        let part = &mut parts[reader];
        // In every kind of layer the input's channel varies fastest.
        for (index, unit) in (0..part.weights.len()).zip(units.iter().cycle()) {
            let map = map_of(part, index);
            part.biases[map] += part.weights[index] * unit.centre;
            part.weights[index] *= unit.reach;
        }
    }
    let evening = collect(units.len(), units.iter().map(|unit| unit.to_x()))?;
    check_room(size_of_val(&evening[..]))?;
    let labels = Labels { scaling: compose(&float.labels.scaling, &evening), ..float.labels.clone() };
    float.with_parts(&parts, labels)
}

/// The model whose last weights even out these `ranges` of its output, and that has one more layer to undo that.
pub fn with_even_outputs(float: &Model, ranges: &[Range]) -> Result<Option<Model>> {
    let mut parts = float.parts()?;
    let can_scale = |head: &&mut Part| {
        is_linear(&head.layer)
            && matches!(head.layer.activation, Activation::None | Activation::Relu | Activation::LeakyRelu)
            && float.network.layers.len() < MAX_LAYERS
    };
    let Some(head) = parts.last_mut().filter(can_scale) else { return Ok(None) };
    let units = Unit::of(ranges, head.layer.activation == Activation::None)?;
    for index in 0..head.weights.len() {
        let [scale, _] = units[map_of(head, index)].to_x();
        head.weights[index] *= scale;
    }
    for (bias, unit) in head.biases.iter_mut().zip(&units) {
        let [scale, _] = unit.to_x();
        *bias = (*bias - unit.centre) * scale;
    }
    let reaches = collect(units.len(), units.iter().map(|unit| unit.reach))?;
    let centres = collect(units.len(), units.iter().map(|unit| unit.centre))?;
    parts.push(Part::new(Layer::depthwise(1), reaches, centres));
    let mut even = float.with_parts(&parts, float.labels.clone())?;
    // The new layer gives what the head gave.
    let name = even.network.names.remove(&(parts.len() - 1));
    even.network.names.extend(name.map(|name| (parts.len(), name)));
    Ok(Some(even))
}
