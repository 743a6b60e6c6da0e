//! Networks that suit some data.

use picnn_core::Job;

use crate::train::FEW;
use crate::{Activation, Dataset, Error, Kind, Layer, Network, Result, Shape};

impl Network {
    /// A network that usually does well on data of this shape, with a head for its targets.
    /// [`Advice`](crate::Advice) says how to train it.
    pub fn for_data(data: &Dataset) -> Result<Self> {
        Self::choose(data, is_wide(data))
    }

    /// What [`Network::for_data`] gave when checkpoints were of version 1.
    pub(crate) fn for_data_without_gates(data: &Dataset) -> Result<Self> {
        Self::choose(data, false)
    }

    fn choose(data: &Dataset, gated: bool) -> Result<Self> {
        let input = data.shape();
        let body = match [input.rows, input.columns] {
            _ if input.pixels() < 8 => for_table(gated),
            [1, steps] => for_signal(steps, |size| [1, size]),
            [steps, 1] => for_signal(steps, |size| [size, 1]),
            [20..=36, 20..=36] if input.channels == 1 => return Self::named("convnet")?.adapted_to(data),
            sides => for_picture(sides, !data.class_names().is_empty()),
        };
        Self { layers: body, ..Self::new(input) }.then(Layer::dense(1)).adapted_to(data)
    }

    /// The same network with the data's input shape and a head for its targets. A table whose rows are as
    /// long as its own input keeps that input.
    pub fn adapted_to(mut self, data: &Dataset) -> Result<Self> {
        if data.shape() != Shape::flat(self.input.size()) {
            self.input = data.shape();
        }
        let activation = if data.class_names().is_empty() { Activation::None } else { Activation::Softmax };
        let adapted = self.with_head(data.target_width(), activation)?;
        match adapted.plan(Job::infer()) {
            Ok(_) => Ok(adapted),
            Err(error) => Err(Error::mismatch(
                format!("the network does not fit samples of shape {}; {error}", data.shape()),
                "or give the data another shape, or let picnn choose the network",
            )),
        }
    }

    /// The same network with `outputs` outputs that go through `activation`.
    pub(crate) fn with_head(mut self, outputs: usize, activation: Activation) -> Result<Self> {
        let headless = || {
            Error::mismatch(
                "the network has no dense or convolution layer to be its head",
                "add one at its end",
            )
        };
        let head = self.head().ok_or_else(headless)?;
        self.check_ends_in(head)?;
        // A head that gives maps, as a U-Net's does, needs a channel for each of a cell's targets.
        let cells = self.plan(Job::infer()).map_or(1, |plan| plan.output().pixels());
        if let Kind::Dense { units: width }
        | Kind::CellDense { units: width }
        | Kind::RadialBasis { units: width }
        | Kind::ConvTranspose { maps: width, .. }
        | Kind::Conv { maps: width, .. } = &mut self.layers[head].kind
        {
            *width = if outputs.is_multiple_of(cells) { outputs / cells } else { outputs };
        }
        self.layers[head..]
            .iter_mut()
            .for_each(|layer| (layer.activation, layer.int8) = (Activation::None, false));
        if let Some(last) = self.layers.last_mut() {
            last.activation = activation;
        }
        Ok(self)
    }

    /// Checks that the layer at index `head` alone sets how many outputs there are.
    fn check_ends_in(&self, head: usize) -> Result<()> {
        let later = self.layers.iter().zip(1..).skip(head + 1);
        let mut joins = later.filter(|(layer, _)| layer.inputs.len() > 1 && layer.kind != Kind::Add);
        joins.next().map_or(Ok(()), |(layer, number)| {
            let kind = layer.kind.name();
            Err(Error::mismatch(
                format!(
                    "the network has no single head to replace, since layer {number} ({kind}) joins branches"
                ),
                "give targets for all of its outputs, or end it in one dense or convolution layer",
            ))
        })
    }
}

/// Whether a table has so many columns for its rows that some would seem to help by chance.
fn is_wide(data: &Dataset) -> bool {
    let columns = data.shape().channels;
    columns >= 32 && data.len() < FEW.min(30 * columns)
}

/// Two hidden layers, and a straight path past them: what is linear is then learned from few rows.
///
/// A gate multiplies each column by two weights in turn. Weight decay on such a product works as the lasso's
/// penalty does: it shuts the columns that do not help.
fn for_table(gated: bool) -> Vec<Layer> {
    let mut layers = if gated { vec![Layer::depthwise(1); 2] } else { vec![] };
    let columns = layers.len();
    layers.extend([Layer::dense(128).tanh(), Layer::dense(64).relu()]);
    layers.extend([Layer::dense(64).from(columns), Layer::add(columns + 2)]);
    layers
}

/// Convolutions that shorten a signal, then the means of its quarters, which keep roughly when things happen.
/// `along` makes a window of so many steps.
fn for_signal(mut steps: usize, along: fn(usize) -> [usize; 2]) -> Vec<Layer> {
    let (mut layers, mut maps) = (vec![], 16);
    loop {
        // A long signal is shortened quickly, since it would otherwise take most of the time.
        let (kernel, stride, pool) = if steps > 256 { (9, 2, 4) } else { (5, 1, 2) };
        let convolution = Layer::conv_rect(maps, along(kernel)).strides(along(stride)).same();
        layers.extend([convolution, Layer::batch_norm().relu()]);
        if steps <= 16 {
            layers.push(Layer::avg_pool_rect(along(steps.div_ceil(4))).same());
            return layers;
        }
        layers.push(Layer::max_pool_rect(along(pool)).same());
        (steps, maps) = (steps.div_ceil(stride).div_ceil(pool), (2 * maps).min(64));
    }
}

/// Convolutions that halve a picture until little is left of it. Batch normalisation lets them learn from
/// few samples.
fn for_picture(mut sides: [usize; 2], classifies: bool) -> Vec<Layer> {
    let halving = |sides: [usize; 2], beyond: usize| sides.map(|side| if side > beyond { 2 } else { 1 });
    let (mut layers, mut maps) = (vec![], 16);
    loop {
        // While a picture is large the layers stride, since they would otherwise take most of the time.
        let stride = halving(sides, 48);
        layers.extend([Layer::conv(maps, 3).strides(stride).same(), Layer::batch_norm().relu()]);
        sides = [sides[0].div_ceil(stride[0]), sides[1].div_ceil(stride[1])];
        let pool = halving(sides, 6);
        if pool == [1, 1] {
            break;
        }
        layers.push(Layer::max_pool_rect(pool));
        (sides, maps) = ([sides[0] / pool[0], sides[1] / pool[1]], (2 * maps).min(64));
    }
    // Averaging forgets where things are, which a quantity or a tiny picture may depend on.
    if classifies && layers.len() > 5 {
        layers.push(Layer::global_avg_pool());
    } else {
        layers.extend([Layer::flatten(), Layer::dense(64).relu()]);
    }
    layers
}
