//! picnn's layers while a model is imported.
//!
//! Adding a layer never changes an earlier one. It may read past one that it takes the place of, which is
//! then dropped if nothing else reads it.

mod finish;
mod idioms;
mod merge;

use std::collections::HashMap;

use picnn_core::{Affine, Job};

use super::arranged::Arranged;
use super::tensor::check_size;
use super::{Problem, require};
use crate::memory::collect;
use crate::model::parts::{Part, Quantisation};
use crate::{Activation, Error, Kind, Layer, Method, Network, Shape};

/// Most operators become a layer or two before they are merged.
const MOST_STEPS: usize = 8 * picnn_core::MAX_LAYERS;

pub struct Draft {
    /// The first stands for the network's input.
    steps: Vec<Step>,
    /// The layer that gives each int8 one as floats.
    dequantised: HashMap<usize, usize>,
    weights: usize,
}

pub struct Step {
    pub part: Part,
    /// The weights of a convolution or a dense layer, in place of its part's.
    kernels: Option<Arranged>,
    /// What each map's weights are yet to be multiplied by, in turn.
    factors: Vec<Vec<f32>>,
    pub inputs: Vec<usize>,
    pub shape: Shape,
    pub int8: Option<Quantisation>,
    /// That of the file's tensor which it gives, if any.
    pub name: String,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Layer,
    /// A 1x1 depthwise convolution that stands for arithmetic with constants, and may be merged away.
    Scale,
    /// The error function, which picnn has only as part of a GELU.
    Erf,
}

impl Step {
    /// A layer that does nothing to its input.
    fn identity(source: usize, shape: Shape, affine: Option<Affine>) -> Self {
        Self::new(bare(Layer::new(Kind::Activation)), &[source], shape, affine.map(unchanged))
    }

    fn new(part: Part, inputs: &[usize], shape: Shape, int8: Option<Quantisation>) -> Self {
        Self {
            part,
            kernels: None,
            factors: vec![],
            inputs: inputs.into(),
            shape,
            int8,
            name: String::new(),
            role: Role::Layer,
        }
    }

    fn weights_len(&self) -> usize {
        self.kernels.as_ref().map_or(self.part.weights.len(), Arranged::len)
    }

    pub fn kind(&self) -> Kind {
        self.part.layer.kind
    }

    /// What its output's bytes stand for, unless it gives floats.
    pub fn affine(&self) -> Option<Affine> {
        self.int8.as_ref().filter(|_| self.kind() != Kind::Dequantize).map(|int8| int8.output)
    }
}

/// A layer that has no weights.
pub fn bare(layer: Layer) -> Part {
    Part::new(layer, vec![], vec![])
}

/// Whether int8 kernels take such a layer's weights as they are. See [`Part::plain`].
fn is_plain(kind: Kind) -> bool {
    match kind {
        Kind::Conv { window, groups, .. } => groups == 1 && window.dilation == [1, 1],
        Kind::Depthwise(window) => window.dilation == [1, 1],
        _ => true,
    }
}

pub fn activation(activation: Activation) -> Layer {
    Layer::new(Kind::Activation).activation(activation)
}

/// For a layer that computes in its output's scale.
pub fn unchanged(affine: Affine) -> Quantisation {
    Quantisation::new(affine, affine)
}

impl std::ops::Index<usize> for Draft {
    type Output = Step;

    fn index(&self, layer: usize) -> &Step {
        &self.steps[layer]
    }
}

impl Draft {
    pub fn new(input: Shape, affine: Option<Affine>) -> Self {
        let input = Step { inputs: vec![], ..Step::identity(0, input, affine) };
        Self { steps: vec![input], dequantised: HashMap::new(), weights: 0 }
    }

    /// Names a layer, unless it has a name.
    pub fn name(&mut self, layer: usize, name: &str) {
        if layer > 0 && self.steps[layer].name.is_empty() {
            self.steps[layer].name = name.into();
        }
    }

    /// Keeps sums of whole numbers exact, which Winograd's method and the FFT would not.
    pub fn convolve_directly(&mut self) {
        for step in &mut self.steps {
            if let Kind::Conv { method, .. } = &mut step.part.layer.kind {
                *method = Method::Direct;
            }
        }
    }

    /// Adds a layer as it is, and gives its number.
    pub fn push(
        &mut self,
        part: Part,
        inputs: &[usize],
        int8: Option<Quantisation>,
    ) -> Result<usize, Problem> {
        let shape = self.output_shape(&part, part.weights.len(), inputs)?;
        let part = match inputs.first().filter(|_| int8.is_some()) {
            Some(&input) => part.plain(self[input].shape.channels)?,
            None => part,
        };
        self.add(Step::new(part, inputs, shape, int8))
    }

    /// Adds a convolution or a dense layer as [`Draft::computing`] does, but leaves its weights where they are.
    pub fn weighted(
        &mut self,
        layer: Layer,
        kernels: Arranged,
        biases: Vec<f32>,
        input: usize,
        int8: Option<Quantisation>,
    ) -> Result<usize, Problem> {
        let int8 = int8.filter(|_| self[input].affine().is_some());
        if int8.is_some() && !is_plain(layer.kind) {
            return self.push(Part::new(layer, kernels.real()?.into_values()?, biases), &[input], int8);
        }
        let inputs = [if int8.is_some() { input } else { self.floats(input)? }];
        let part = Part::new(layer, vec![], biases);
        let shape = self.output_shape(&part, kernels.len(), &inputs)?;
        self.add(Step { kernels: Some(kernels), ..Step::new(part, &inputs, shape, int8) })
    }

    fn add(&mut self, step: Step) -> Result<usize, Problem> {
        require(self.steps.len() < MOST_STEPS, "too many layers before it")?;
        self.weights += step.weights_len() + step.part.statistics.len();
        require(self.weights <= picnn_core::MAX_VALUES, "too many weights before it")?;
        self.steps.push(step);
        Ok(self.steps.len() - 1)
    }

    /// Plans the layer by itself, on constants in place of its inputs. It has so many `weights`.
    fn output_shape(&self, part: &Part, weights: usize, inputs: &[usize]) -> Result<Shape, Problem> {
        let kind = part.layer.kind;
        if let Kind::Constant { shape } = kind {
            return check_size(&shape.sides()).map(|()| shape);
        }
        if matches!(kind, Kind::Quantize | Kind::Dequantize) {
            return Ok(self[inputs[0]].shape);
        }
        let others = inputs[1..].iter().map(|&input| Layer::constant(self[input].shape));
        let numbers: Vec<usize> = (0..inputs.len()).collect();
        let alone = others.chain([part.layer.reading(&numbers)]);
        let plan = alone.fold(Network::new(self[inputs[0]].shape), Network::then).plan(Job::infer().lanes(1));
        let plan = plan.map_err(|error| match error {
            Error::Core(picnn_core::Error::Layer { misfit, .. }) => {
                format!("sizes that do not fit ({misfit})").into()
            }
            error => Problem::from(error),
        })?;
        let step = &plan.steps()[inputs.len() - 1];
        let wanted = [step.weights().len(), step.biases().len(), step.statistics().len()];
        let given = [weights, part.biases.len(), part.statistics.len()];
        require(given == wanted, "weights whose shape does not fit the input")?;
        check_size(&plan.output().sides()).map(|()| plan.output())
    }

    /// Adds a layer that only moves values, and so keeps their scale.
    pub fn moving(&mut self, layer: Layer, inputs: &[usize]) -> Result<usize, Problem> {
        self.push(bare(layer), inputs, self[inputs[0]].affine().map(unchanged))
    }

    /// Adds a layer that is int8 if it has scales and all its inputs are, and else is float.
    pub fn computing(
        &mut self,
        part: Part,
        inputs: &[usize],
        int8: Option<Quantisation>,
    ) -> Result<usize, Problem> {
        if int8.is_some() && inputs.iter().all(|&input| self[input].affine().is_some()) {
            return self.push(part, inputs, int8);
        }
        let inputs = inputs.iter().map(|&input| self.floats(input)).collect::<Result<Vec<_>, _>>()?;
        self.push(part, &inputs, None)
    }

    /// A constant that does not learn.
    pub fn constant(
        &mut self,
        shape: Shape,
        values: Vec<f32>,
        affine: Option<Affine>,
    ) -> Result<usize, Problem> {
        require(!values.is_empty(), "an empty constant")?;
        let part = Part { statistics: values, ..bare(Layer { bias: false, ..Layer::constant(shape) }) };
        self.push(part, &[], affine.map(unchanged))
    }

    pub fn floats(&mut self, layer: usize) -> Result<usize, Problem> {
        if self[layer].affine().is_none() {
            return Ok(layer);
        }
        if let Some(&floats) = self.dequantised.get(&layer) {
            return Ok(floats);
        }
        let floats = self.moving(Layer::new(Kind::Dequantize), &[layer])?;
        self.dequantised.insert(layer, floats);
        Ok(floats)
    }

    /// A layer's output as int8 of this scale, or for `None` as floats.
    pub fn in_scale(&mut self, layer: usize, affine: Option<Affine>) -> Result<usize, Problem> {
        let step = &self[layer];
        match affine {
            None => self.floats(layer),
            _ if step.affine() == affine => Ok(layer),
            _ if step.kind() == Kind::Dequantize && self[step.inputs[0]].affine() == affine => {
                Ok(step.inputs[0])
            }
            Some(affine) => self.push(bare(Layer::new(Kind::Quantize)), &[layer], Some(unchanged(affine))),
        }
    }

    /// The layer whose values, in their order, a run of reshapes gives.
    pub fn before_reshapes(&self, layer: usize) -> usize {
        match self[layer].kind() {
            Kind::Reshape { .. } | Kind::Flatten => self[layer].inputs[0],
            _ => layer,
        }
    }

    pub fn reshape(&mut self, layer: usize, shape: Shape) -> Result<usize, Problem> {
        let source = self.before_reshapes(layer);
        match [layer, source].into_iter().find(|&layer| self[layer].shape == shape) {
            Some(ready) => Ok(ready),
            None if shape.pixels() == 1 => self.moving(Layer::flatten(), &[source]),
            None => self.moving(Layer::reshape(shape), &[source]),
        }
    }

    /// Multiplies each channel by its scale and adds its offset, in floats. One pair may stand for all.
    pub fn scale(&mut self, layer: usize, pairs: &[[f32; 2]]) -> Result<usize, Problem> {
        let mut source = self.floats(layer)?;
        let channels = self[source].shape.channels;
        let mut scales = collect(channels, pairs.iter().cycle().map(|pair| pair[0]))?;
        let mut offsets = collect(channels, pairs.iter().cycle().map(|pair| pair[1]))?;
        if let Step { role: Role::Scale, part: earlier, inputs, .. } = &self[source] {
            for channel in 0..channels {
                offsets[channel] += scales[channel] * earlier.biases[channel];
                scales[channel] *= earlier.weights[channel];
            }
            source = inputs[0];
        }
        if scales.iter().all(|&scale| scale == 1.0) && offsets.iter().all(|&offset| offset == 0.0) {
            return Ok(source);
        }
        let layer = self.push(Part::new(Layer::depthwise(1), scales, offsets), &[source], None)?;
        self.steps[layer].role = Role::Scale;
        Ok(layer)
    }

    /// Stands for the output of an operator that was refused, so that those after it can be checked.
    pub fn stand_in(&mut self, values: usize, affine: Option<Affine>) -> Result<usize, Problem> {
        check_size(&[values])?;
        self.push(bare(Layer::constant(Shape::flat(values))), &[], affine.map(unchanged))
    }

    /// Whether the last layer reads the input with no values moved between them. A reshape that the input
    /// could take as its own shape does not count, if it `may_reshape`.
    pub fn reads_input_as_stored(&self, may_reshape: bool) -> bool {
        let mut step = &self.steps[self.steps.len() - 1];
        while let Some(&source) =
            step.inputs.iter().find(|&&input| !self[input].inputs.is_empty() || input == 0)
        {
            match step.kind() {
                Kind::Transpose { .. } | Kind::Shuffle { .. } => return false,
                Kind::Reshape { shape } if !(may_reshape && self.input_could_be(shape)) => return false,
                _ => step = &self[source],
            }
        }
        true
    }

    /// Whether the input is flat enough that another shape says more about it.
    fn input_could_be(&self, shape: Shape) -> bool {
        shape.size() == self[0].shape.size() && (self[0].shape.rows == 1 || shape.channels == 1)
    }
}
