//! Which layers of a graph are int8, and where their values change type.

use std::collections::{BTreeMap, BTreeSet};

use picnn_core::Weights;

use super::calibration::Calibration;
use crate::{Activation, Fill, Kind, Layer, Network};

/// A float network's layers with their types, and conversions between them.
pub struct Placement {
    pub network: Network,
    /// For each layer, the number in the float network of the layer whose values it gives.
    pub origins: Vec<usize>,
}

impl Placement {
    /// Of the first `body` layers, those that can be are int8.
    pub fn new(float: &Network, body: usize, calibration: &Calibration) -> Self {
        let layers = typed(float, body, calibration);
        let mut converted = BTreeSet::new();
        for (layer, number) in layers.iter().zip(1..) {
            converted.extend(layer.sources(number).filter(|&source| differs(&layers, layer, source)));
        }
        let mut byte_readers = vec![0; layers.len() + 1];
        let mut readers = byte_readers.clone();
        for (layer, number) in layers.iter().zip(1..) {
            for source in layer.sources(number) {
                readers[source] += 1;
                byte_readers[source] += usize::from(layer.int8 || layer.kind.reads_either());
            }
        }
        // An int8 layer gives floats by itself, unless its buffer is read as bytes too.
        converted.retain(|&source| {
            !gives_int8(&layers, source)
                || byte_readers[source] > 0
                || !has_own_buffer(&layers, &readers, source)
        });
        Self::with(float, &layers, &converted)
    }

    /// The outputs that are `converted` get a layer for that, before the first layer that needs it.
    fn with(float: &Network, layers: &[Layer], converted: &BTreeSet<usize>) -> Self {
        let mut placed = Self { network: Network::new(float.input), origins: vec![] };
        // The new numbers of the input and the layers, and of their conversions.
        let mut numbers = vec![0];
        let mut conversions = BTreeMap::new();
        for (layer, number) in layers.iter().zip(1..) {
            let mut inputs = vec![];
            for source in layer.sources(number) {
                if !converted.contains(&source) || !differs(layers, layer, source) {
                    inputs.push(numbers[source]);
                    continue;
                }
                let kind = if layer.int8 { Kind::Quantize } else { Kind::Dequantize };
                let conversion = Layer { int8: true, ..Layer::new(kind) };
                let add = || placed.push(conversion, &[numbers[source]], source);
                inputs.push(*conversions.entry(source).or_insert_with(add));
            }
            let own = placed.push(*layer, &inputs, number);
            placed.network.names.extend(float.names.get(&number).map(|name| (own, name.clone())));
            numbers.push(own);
        }
        placed
    }

    /// Returns the layer's number.
    fn push(&mut self, layer: Layer, inputs: &[usize], origin: usize) -> usize {
        let layers = &mut self.network.layers;
        let is_right = layer.sources(layers.len() + 1).eq(inputs.iter().copied());
        layers.push(if is_right { layer } else { layer.reading(inputs) });
        self.origins.push(origin);
        layers.len()
    }
}

/// Whether a layer's buffer is neither the input's, nor that of an earlier layer with other `readers`.
fn has_own_buffer(layers: &[Layer], readers: &[usize], mut number: usize) -> bool {
    while let Some(layer) = number.checked_sub(1).map(|index| &layers[index]) {
        if !matches!(
            layer.kind,
            Kind::Flatten | Kind::Reshape { .. } | Kind::Dropout { .. } | Kind::Activation
        ) {
            return true;
        }
        number = layer.inputs.source(0, number);
        if readers[number] > 1 {
            return false;
        }
    }
    false
}

/// The network's input is int8 if the first layer is.
fn gives_int8(layers: &[Layer], number: usize) -> bool {
    layers[number.saturating_sub(1)].int8
}

/// Whether `source` gives a type that `reader` does not take.
fn differs(layers: &[Layer], reader: &Layer, source: usize) -> bool {
    reader.int8 != gives_int8(layers, source) && !reader.kind.reads_either()
}

/// The layers, each with its type, if only the first `body` may be int8.
pub fn typed(float: &Network, body: usize, calibration: &Calibration) -> Vec<Layer> {
    let mut layers = float.layers.clone();
    for number in 1..=body {
        let layer = layers[number - 1];
        let follows_int8 = number == 1 || layer.sources(number).all(|source| gives_int8(&layers, source));
        // After floats, only weights are worth another rounding.
        let has_weights = matches!(layer.kind.weights(), Weights::ByMap | Weights::ByTap);
        layers[number - 1].int8 = (follows_int8 || has_weights) && can_be_int8(&layer, number, calibration);
    }
    // A constant that only float layers read loses nothing by staying float.
    let int8_layers = layers.iter().zip(1..).filter(|(layer, _)| layer.int8);
    let read_as_int8: BTreeSet<usize> =
        int8_layers.flat_map(|(layer, number)| layer.sources(number)).collect();
    for (layer, number) in layers.iter_mut().zip(1..).skip(1) {
        layer.int8 &= !layer.inputs.is_empty() || read_as_int8.contains(&number);
    }
    layers
}

fn can_be_int8(layer: &Layer, number: usize, calibration: &Calibration) -> bool {
    match (layer.kind, layer.activation) {
        (_, Activation::LogSoftmax) | (Kind::RadialBasis { .. }, Activation::Softmax) => false,
        // Padding keeps its input's scale, which may not reach its value.
        (Kind::Pad { fill: Fill::Constant, value, .. }, _) if value.is_finite() => {
            let [least, most] = calibration.range(layer.inputs.source(0, number), true, 0.0);
            (least.min(0.0)..=most.max(0.0)).contains(&value)
        }
        (kind, _) => kind.has_int8_form(),
    }
}
