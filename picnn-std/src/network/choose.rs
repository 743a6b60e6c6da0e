//! Networks that suit some data.

use picnn_core::Job;

use crate::{Activation, Dataset, Error, Kind, Layer, Network, Result, Shape};

impl Network {
    /// A network that usually does well on data of this shape, with a head for its targets.
    pub fn for_data(data: &Dataset) -> Result<Self> {
        let (input, classifies) = (data.shape(), !data.class_names().is_empty());
        let sides = [input.rows, input.columns];
        let body = if input.pixels() < 8 {
            vec![Layer::dense(128).relu(), Layer::dense(64).relu()]
        } else if input.channels == 1 && sides.iter().all(|side| (20..=36).contains(side)) {
            return Self::named("convnet")?.adapted_to(data);
        } else {
            blocks(sides, classifies)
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
        if let Kind::Dense { units: width }
        | Kind::RadialBasis { units: width }
        | Kind::Conv { maps: width, .. } = &mut self.layers[head].kind
        {
            *width = outputs;
        }
        self.layers[head..]
            .iter_mut()
            .for_each(|layer| (layer.activation, layer.int8) = (Activation::None, false));
        if let Some(last) = self.layers.last_mut() {
            last.activation = activation;
        }
        Ok(self)
    }
}

/// Convolutions that halve a picture or a signal until little is left of it. Batch normalisation lets
/// them learn from few samples.
fn blocks(mut sides: [usize; 2], classifies: bool) -> Vec<Layer> {
    let is_signal = sides.contains(&1);
    let kernel = sides.map(|side| {
        if side == 1 {
            1
        } else if is_signal {
            5
        } else {
            3
        }
    });
    let (mut layers, mut maps, smallest) = (vec![], 16, if is_signal { 16 } else { 6 });
    loop {
        let halving = |sides: [usize; 2], beyond: usize| sides.map(|side| if side > beyond { 2 } else { 1 });
        // On a large picture the first layer strides, since it would otherwise take most of the time.
        let stride = if layers.is_empty() && !is_signal { halving(sides, 48) } else { [1, 1] };
        layers.extend([Layer::conv_rect(maps, kernel).strides(stride).same(), Layer::batch_norm().relu()]);
        sides = [sides[0].div_ceil(stride[0]), sides[1].div_ceil(stride[1])];
        let pool = halving(sides, smallest);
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
