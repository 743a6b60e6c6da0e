//! Builds picnn's layers from another framework's operators.

use picnn_core::{Affine, Job};

use super::flow::{Channels, Flow, in_order};
use super::layout::Layout;
use super::padding::{NO_SIDES, turn, with_zeros};
use super::tensor::{MOST_VALUES, Tensor, size};
use super::{Problem, require};
use crate::memory::{check_room, collect, zeros};
use crate::model::normalise::compose;
use crate::model::parts::{Part, Quantisation};
use crate::model::{Labels, Model};
use crate::{Activation, Kind, Layer, Network, Shape};

/// More plain outputs than this are not taken for classes.
const MOST_CLASSES: usize = 1 << 16;

pub struct Graph {
    /// The input's, then each layer's.
    shapes: Vec<Shape>,
    parts: Vec<Part>,
    pub labels: Labels,
    /// Whether picnn wrote the file, so that it says whether there are classes.
    pub is_ours: bool,
    /// For an int8 graph: the input's scale, and each layer's.
    pub int8: Option<(Affine, Vec<Quantisation>)>,
}

impl Graph {
    /// Also gives the input, whose dimensions start with the batch's.
    pub fn new(dims: &[usize], layout: Layout) -> Result<(Self, Flow), Problem> {
        require(
            (2..=4).contains(&dims.len()) && (1..=MOST_VALUES).contains(&size(&dims[1..])),
            format_args!("an input of shape {dims:?}"),
        )?;
        let channels = layout.channels();
        let mut last: Vec<usize> = channels.order(dims.len(), false).iter().map(|&axis| dims[axis]).collect();
        last[0] = 1;
        let shape = layout.shape(&last[1..]);
        let places = in_order(last)?.transposed(&channels.order(dims.len(), true))?;
        Ok((
            Self {
                shapes: vec![shape],
                parts: vec![],
                labels: Labels::default(),
                is_ours: false,
                int8: None,
            },
            Flow::new(0, shape, places),
        ))
    }

    /// The channels of what is stored.
    pub fn channels(&self, flow: &Flow) -> usize {
        self.shapes[flow.layer].channels
    }

    /// Adds a layer that reads `flow`, and gives its output in the order that it is stored in.
    fn push(&mut self, flow: &Flow, mut part: Part) -> Result<Flow, Problem> {
        require(!flow.is_padded(), "padding that no convolution or pool follows")?;
        require(
            self.parts.len() < picnn_core::MAX_LAYERS,
            format_args!("more than {} layers", picnn_core::MAX_LAYERS),
        )?;
        let (input, mut alone) = (self.shapes[flow.layer], part.layer);
        if alone.kind == Kind::Add {
            alone = alone.reading(&[0, 0]);
        }
        let plan = Network::new(input).then(alone).plan(Job::infer().lanes(1))?;
        let (step, shape) = (plan.steps()[0], plan.output());
        let wanted = [step.weights().len(), step.biases().len(), step.statistics().len()];
        require(
            [part.weights.len(), part.biases.len(), part.statistics.len()] == wanted,
            "weights whose shape does not fit the input",
        )?;
        require(shape.size() <= MOST_VALUES, format_args!("an output of shape {shape}"))?;
        if flow.layer != self.parts.len() {
            part.layer = part.layer.from(flow.layer);
        }
        self.parts.push(if self.int8.is_some() { part.plain(input.channels)? } else { part });
        self.shapes.push(shape);
        Ok(Flow::new(self.parts.len(), shape, in_order(vec![1, shape.size()])?))
    }

    /// Adds a layer that keeps each value in its place.
    fn push_pointwise(&mut self, flow: &Flow, part: Part) -> Result<Flow, Problem> {
        Ok(Flow { places: flow.places.clone(), ..self.push(flow, part)? })
    }

    /// The layer that made `flow`, if that has no activation yet and may be changed. int8 layers never
    /// may, since the rounding between them is part of the result.
    fn open_part(&mut self, flow: &Flow) -> Option<&mut Part> {
        let part = self.parts.get_mut(flow.layer.checked_sub(1)?)?;
        Some(part).filter(|part| {
            flow.alone
                && !flow.is_padded()
                && self.int8.is_none()
                && part.layer.activation == Activation::None
        })
    }

    /// A layer with a window, over a signal or a picture. A signal's window is a single row.
    pub fn windowed(&mut self, flow: &Flow, channels: Channels, mut part: Part) -> Result<Flow, Problem> {
        let rank = flow.places.dims.len();
        let last = flow.places.transposed(&channels.order(rank, false))?;
        let seen = match last.dims[..] {
            [1, rows, columns, channels] => Shape::new(rows, columns, channels),
            [1, steps, channels] => Shape::new(1, steps, channels),
            _ => return Err(format!("a window over a tensor of rank {rank}").into()),
        };
        // A flat input takes the shape that its first window sees.
        if self.parts.is_empty()
            && self.labels.scaling.len() <= 1
            && !flow.is_padded()
            && (self.shapes[0].rows == 1 || seen.channels == 1)
        {
            self.shapes[0] = if seen.columns == 1 { Shape::new(1, seen.rows, seen.channels) } else { seen };
        }
        let stored = self.shapes[flow.layer];
        let turned = stored != seen
            && stored.rows.min(stored.columns) == 1
            && stored == Shape::new(seen.columns, seen.rows, seen.channels);
        require(
            (stored == seen || turned) && last.values.is_sorted(),
            "a window over values that were reshaped or transposed",
        )?;
        if let Kind::Conv { window, .. }
        | Kind::Depthwise(window)
        | Kind::MaxPool(window)
        | Kind::AvgPool(window) = &mut part.layer.kind
        {
            if turned {
                turn(window);
            }
            if flow.is_padded() {
                let rectified = flow.layer > 0
                    && matches!(
                        self.parts[flow.layer - 1].layer.activation,
                        Activation::Relu | Activation::Relu6
                    );
                part.layer = with_zeros(part.layer, flow.zeros, stored, rectified)?;
            }
        }
        let output = self.push(&Flow { zeros: NO_SIDES, ..flow.clone() }, part)?;
        let Shape { rows, columns, channels: maps } = self.shapes[output.layer];
        let dims = if rank == 3 {
            vec![1, rows * columns, maps]
        } else if turned {
            vec![1, columns, rows, maps]
        } else {
            vec![1, rows, columns, maps]
        };
        Ok(Flow { places: in_order(dims)?.transposed(&channels.order(rank, true))?, ..output })
    }

    /// The mean, or the largest, of each map. `axes` must be all but the batch's and the channels'.
    pub fn reduce(
        &mut self,
        flow: &Flow,
        axes: &[usize],
        keep_axes: bool,
        largest: bool,
    ) -> Result<Flow, Problem> {
        let (dims, stored) = (&flow.places.dims, self.shapes[flow.layer]);
        let kept: Vec<usize> =
            (0..dims.len()).map(|axis| if axes.contains(&axis) { 1 } else { dims[axis] }).collect();
        let maps = in_order(kept.clone())?.broadcast(dims)?.values;
        let mut by_map = maps.iter().zip(flow.places.values.iter());
        let over_maps = size(&kept) == stored.channels
            && by_map.all(|(&map, &place)| place as usize % stored.channels == map as usize);
        require(
            over_maps && !axes.contains(&0),
            format_args!("reducing axes {axes:?}, which are not a map's rows and columns"),
        )?;
        let layer = if largest {
            Layer::max_pool_rect([stored.rows, stored.columns])
        } else {
            Layer::global_avg_pool()
        };
        let dims =
            (0..dims.len()).filter(|axis| keep_axes || !axes.contains(axis)).map(|axis| kept[axis]).collect();
        Ok(Flow { places: in_order(dims)?, ..self.push(flow, Part::new(layer, vec![], vec![]))? })
    }

    /// `part` has a row of weights for each unit, in the order that `flow` has its values in.
    pub fn dense(&mut self, flow: &Flow, mut part: Part) -> Result<Flow, Problem> {
        let (places, mut dims) = (&flow.places.values, flow.places.dims.clone());
        require(
            dims.last() == Some(&places.len()),
            format_args!("a dense layer on each row of a tensor of shape {dims:?}"),
        )?;
        let mut given = zeros(places.len())?;
        for row in part.weights.chunks_exact_mut(places.len()) {
            given.copy_from_slice(row);
            given.iter().zip(places.iter()).for_each(|(&weight, &place)| row[place as usize] = weight);
        }
        dims.pop();
        dims.push(part.biases.len());
        Ok(Flow { places: in_order(dims)?, ..self.push(flow, part)? })
    }

    /// `layer` has the activation and its leak.
    pub fn activate(&mut self, flow: &Flow, layer: Layer) -> Result<Flow, Problem> {
        match self.open_part(flow) {
            Some(part) => (part.layer.activation, part.layer.leak) = (layer.activation, layer.leak),
            None => return self.push_pointwise(flow, Part::new(layer, vec![], vec![])),
        }
        Ok(flow.clone())
    }

    pub fn add(&mut self, first: &Flow, second: &Flow, activation: Activation) -> Result<Flow, Problem> {
        let alike = first.places.dims == second.places.dims && first.places.values == second.places.values;
        let alike = alike && self.shapes[first.layer] == self.shapes[second.layer] && !second.is_padded();
        require(
            alike,
            format_args!(
                "adding tensors of shapes {:?} and {:?}, or in different orders",
                first.places.dims, second.places.dims
            ),
        )?;
        self.push_pointwise(first, Part::new(Layer::add(second.layer).activation(activation), vec![], vec![]))
    }

    /// Where `flow` is a vector that is still stored as maps, makes each of its values a channel.
    #[cfg(feature = "onnx")]
    pub fn flatten(&mut self, flow: &Flow) -> Result<Flow, Problem> {
        match flow.places.dims.len() == 2 && self.shapes[flow.layer].pixels() > 1 {
            true => self.push_pointwise(flow, Part::new(Layer::flatten(), vec![], vec![])),
            false => Ok(flow.clone()),
        }
    }

    /// Repeats all the channels so many times.
    #[cfg(feature = "onnx")]
    pub fn spread(&mut self, flow: &Flow, times: usize) -> Result<Flow, Problem> {
        let layer = Layer::input(self.channels(flow).saturating_mul(times));
        self.windowed(flow, Channels::First, Part::new(layer, vec![], vec![]))
    }

    /// What `constant` has for each stored channel, when it is set beside `flow`.
    pub fn by_channel(&self, flow: &Flow, constant: &Tensor<f32>) -> Result<Vec<f32>, Problem> {
        let beside = constant.broadcast(&flow.places.dims)?.values;
        let mut values = zeros(self.channels(flow))?;
        let channels = flow.places.values.iter().map(|&place| place as usize % self.channels(flow));
        channels.clone().zip(beside.iter()).for_each(|(channel, &value)| values[channel] = value);
        require(
            channels.zip(beside.iter()).all(|(channel, &value)| values[channel] == value),
            "a constant that varies within a map",
        )?;
        Ok(values)
    }

    /// A batch normalisation, whose four lists are by stored channel.
    #[cfg(feature = "onnx")]
    pub fn batch_norm(
        &mut self,
        flow: &Flow,
        epsilon: f32,
        [weights, biases, mean, variance]: [Vec<f32>; 4],
    ) -> Result<Flow, Problem> {
        self.push_pointwise(
            flow,
            Part {
                layer: Layer::new(Kind::BatchNorm { epsilon }),
                weights,
                biases,
                statistics: collect(2 * mean.len(), mean.into_iter().chain(variance))?,
            },
        )
    }

    /// Multiplies each stored channel by its scale and adds its offset: within the preprocessing or the
    /// weights before it where it can, else by a 1x1 depthwise convolution.
    pub fn scale(
        &mut self,
        flow: &Flow,
        pairs: &[[f32; 2]],
        activation: Activation,
    ) -> Result<Flow, Problem> {
        let layer = Layer::new(Kind::Activation).activation(activation);
        if flow.layer == 0 && flow.alone && !flow.is_padded() && self.int8.is_none() {
            check_room(size_of_val(pairs))?;
            self.labels.scaling = compose(&self.labels.scaling, pairs);
        } else if let Some(Part {
            layer: own @ Layer { kind: Kind::Conv { .. } | Kind::Dense { .. } | Kind::Depthwise(_), .. },
            weights,
            biases,
            ..
        }) = self.open_part(flow)
        {
            let each = if matches!(own.kind, Kind::Depthwise(_)) { 1 } else { weights.len() / biases.len() };
            weights
                .chunks_mut(each)
                .zip(pairs.iter().cycle())
                .for_each(|(run, [scale, _])| run.iter_mut().for_each(|weight| *weight *= scale));
            biases.iter_mut().zip(pairs).for_each(|(bias, [scale, offset])| *bias = *bias * scale + offset);
            own.bias |= pairs.iter().any(|&[_, offset]| offset != 0.0);
        } else {
            let weights = collect(pairs.len(), pairs.iter().map(|&[scale, _]| scale))?;
            let biases = collect(pairs.len(), pairs.iter().map(|&[_, offset]| offset))?;
            return self.push_pointwise(
                flow,
                Part::new(Layer::depthwise(1).activation(activation), weights, biases),
            );
        }
        if activation == Activation::None { Ok(flow.clone()) } else { self.activate(flow, layer) }
    }

    /// Gives the layers added since the last call these scales, if the graph is int8.
    #[cfg(feature = "tflite")]
    pub fn quantise(&mut self, scales: Quantisation) {
        if let Some((_, all)) = &mut self.int8 {
            all.resize(self.parts.len(), scales);
        }
    }

    /// The model whose output is `flow`. Maps come out channels last.
    pub fn finish(mut self, flow: &Flow) -> Result<Model, Problem> {
        let is_stored = |channels: Channels| {
            let last = flow.places.transposed(&channels.order(flow.places.dims.len(), false));
            last.map(|last| last.values.is_sorted())
        };
        require(
            is_stored(Channels::Last)? || is_stored(Channels::First)?,
            "an output whose values were reordered",
        )?;
        if flow.layer == 0 || flow.layer < self.parts.len() || flow.is_padded() {
            self.push(flow, Part::new(Layer::new(Kind::Activation), vec![], vec![]))?;
        }
        let (last, output) =
            (self.parts.last().map(|part| part.layer.activation), self.shapes[self.parts.len()]);
        let are_several = output.pixels() == 1 && (2..=MOST_CLASSES).contains(&output.channels);
        if !self.is_ours && last == Some(Activation::None) && are_several {
            // Logits. Without names they would be taken for quantities.
            self.labels.classes = (0..output.channels).map(|class| class.to_string()).collect();
        }
        let model = match self.int8 {
            Some((first, mut scales)) => {
                scales.resize(self.parts.len(), Quantisation::new(first, first));
                Model::from_int8_parts(self.shapes[0], first, &self.parts, &scales, self.labels)
            }
            None => Model::from_parts(self.shapes[0], &self.parts, self.labels),
        };
        Ok(model?)
    }
}
