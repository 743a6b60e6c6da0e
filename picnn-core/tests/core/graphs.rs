//! Random graphs that fork and join, with every kind of layer.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

/// The layers, and then their outputs that nothing reads as the network's own, if there are several.
pub fn closed(layers: &[Layer]) -> Vec<Layer> {
    match &unread(layers)[..] {
        [_] => layers.to_vec(),
        several => [layers, &[Layer::outputs(several)]].concat(),
    }
}

/// The numbers of the layers that no other reads.
pub fn unread(layers: &[Layer]) -> Vec<usize> {
    let read: Vec<_> = layers.iter().zip(1..).flat_map(|(layer, number)| layer.sources(number)).collect();
    (1..=layers.len()).filter(|number| !read.contains(number)).collect()
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    *random.choice(choices).unwrap()
}

fn divisor(random: &mut Rng, len: usize) -> usize {
    pick(random, &(1..=len).filter(|&parts| len.is_multiple_of(parts)).collect::<Vec<_>>())
}

fn random_axes(random: &mut Rng) -> Axes {
    Axes::of(&Axis::ALL.into_iter().filter(|_| random.bool()).collect::<Vec<_>>())
}

fn random_window(random: &mut Rng) -> Window {
    let size = [(); 2].map(|()| random.usize(1..=4));
    let sides = size.map(|side| [(); 2].map(|()| random.u16(..side as u16)));
    Window {
        size,
        stride: [(); 2].map(|()| random.usize(1..=3)),
        dilation: [(); 2].map(|()| pick(random, &[1, 1, 1, 1, 2])),
        padding: pick(random, &[Padding::Valid, Padding::Same, Padding::Cells(sides)]),
    }
}

/// A kind like this one, with options that are likely to suit `input`.
pub fn random_options(random: &mut Rng, like: Kind, input: Shape) -> Kind {
    let axis = pick(random, &Axis::ALL);
    let len = input.side(axis);
    let maps = if random.usize(..4) == 0 { width(random) } else { random.usize(1..=9) };
    match like {
        Kind::Input { .. } => Kind::Input { maps: input.channels * random.usize(1..=2) },
        Kind::Conv { .. } => {
            Kind::Conv { maps, window: random_window(random), groups: 1, method: Method::Auto }
        }
        Kind::Depthwise(_) => Kind::Depthwise(random_window(random)),
        Kind::MaxPool(_) if random.bool() => Kind::MaxPool(Window::tiling([2, 2])),
        Kind::MaxPool(_) => Kind::MaxPool(random_window(random)),
        Kind::AvgPool(_) => Kind::AvgPool(random_window(random)),
        Kind::Dense { .. } => Kind::Dense { units: maps },
        Kind::CellDense { .. } => Kind::CellDense { units: maps },
        Kind::RadialBasis { .. } => Kind::RadialBasis { units: maps },
        Kind::ConvTranspose { .. } => Kind::ConvTranspose {
            maps,
            window: random_window(random),
            output_padding: [(); 2].map(|()| pick(random, &[0, 0, 1, 2])),
        },
        Kind::Constant { .. } => {
            Kind::Constant { shape: input.sides().map(|side| pick(random, &[1, side])).into() }
        }
        Kind::Concat { .. } => Kind::Concat { axis },
        Kind::Reshape { .. } => {
            let rows = divisor(random, input.size());
            let columns = divisor(random, input.size() / rows);
            Kind::Reshape { shape: Shape::new(rows, columns, input.size() / rows / columns) }
        }
        Kind::Slice { .. } => {
            let start = random.usize(..len);
            let end = if random.bool() { random.usize(start + 1..=len) } else { usize::MAX };
            Kind::Slice { axis, start, end, step: pick(random, &[1, 1, 2, 3]), reversed: random.bool() }
        }
        Kind::Split { .. } => {
            let parts = divisor(random, len);
            Kind::Split { axis, parts, part: random.usize(..parts) }
        }
        Kind::Shuffle { .. } => Kind::Shuffle { groups: divisor(random, input.channels) },
        Kind::Transpose { mut order } => {
            random.shuffle(&mut order);
            Kind::Transpose { order }
        }
        Kind::Pad { .. } => {
            let [before, after] = [(); 2].map(|()| [(); 3].map(|()| pick(random, &[0, 0, 0, 1, 2])));
            Kind::Pad { before, after, fill: pick(random, &Fill::ALL), value: pick(random, &[0.0, 0.0625]) }
        }
        Kind::Resize { .. } => Kind::Resize {
            size: [(); 2].map(|()| if random.bool() { 0 } else { random.usize(1..=11) }),
            scale: [(); 2].map(|()| random.usize(1..=3)),
            interpolation: pick(random, &Interpolation::ALL),
            alignment: pick(random, &Alignment::ALL),
        },
        Kind::Mean { .. } => Kind::Mean { axes: random_axes(random) },
        Kind::Sum { .. } => Kind::Sum { axes: random_axes(random) },
        Kind::ReduceMax { .. } => Kind::ReduceMax { axes: random_axes(random) },
        Kind::Softmax { .. } => Kind::Softmax { axes: random_axes(random) },
        Kind::ArgMax { .. } => Kind::ArgMax { axis },
        Kind::Clip { .. } => Kind::Clip {
            low: pick(random, &[f32::NEG_INFINITY, -0.3, 0.0, 0.1]),
            high: pick(random, &[f32::INFINITY, 0.2, 0.7]),
        },
        // Dropout keeps its rate of 0, since the reference has no randomness.
        Kind::Dropout { .. }
        | Kind::BatchNorm { .. }
        | Kind::GlobalAvgPool
        | Kind::Flatten
        | Kind::Activation
        | Kind::Add
        | Kind::Subtract
        | Kind::Multiply
        | Kind::Divide
        | Kind::Minimum
        | Kind::Maximum
        | Kind::Outputs
        | Kind::PRelu
        | Kind::Quantize
        | Kind::Dequantize => like,
    }
}

/// A float graph as it grows.
#[derive(Clone, Debug)]
pub struct Graph {
    pub input: Shape,
    /// Several may have no reader. See [`closed`].
    pub layers: Vec<Layer>,
    /// The most values in a layer's output.
    most: usize,
}

impl Graph {
    pub fn new(input: Shape) -> Self {
        Self { input, layers: vec![], most: 4 * input.size().max(200) }
    }

    /// Up to eight layers of these `kinds` on a small input, with the few more that those need.
    pub fn random(random: &mut Rng, kinds: &[Kind]) -> Self {
        let channels = if random.bool() { random.usize(1..=4) } else { width(random).min(33) };
        let mut graph = Self::new(Shape::new(random.usize(1..=6), random.usize(1..=7), channels));
        for _ in 0..random.usize(1..=8) {
            graph.grow(random, kinds);
        }
        graph
    }

    /// Adds a layer of one of these kinds, if it soon finds one that fits.
    pub fn grow(&mut self, random: &mut Rng, kinds: &[Kind]) {
        let kind = pick(random, kinds);
        let longer = (0..30).find_map(|_| self.clone().with(random, kind));
        *self = longer.unwrap_or_else(|| self.clone());
        if self.layers.is_empty() {
            self.grow(random, kinds);
        }
    }

    fn with(mut self, random: &mut Rng, like: Kind) -> Option<Self> {
        let first = if random.usize(..3) == 0 { self.any(random) } else { self.layers.len() };
        let shape = self.shape(first)?;
        let mut sources = match *like.input_counts().start() {
            0 => vec![],
            1 => vec![first],
            _ => vec![first, self.partner(random, first, shape)],
        };
        if *like.input_counts().end() > 2 {
            sources
                .extend((0..random.usize(..4)).map(|_| if random.bool() { first } else { self.any(random) }));
        }
        random.shuffle(&mut sources);
        if like == Kind::Divide {
            sources[1] = self.push(Layer::clip(0.25, 2.0).from(sources[1]));
        }
        let mut layer = Layer::new(random_options(random, like, shape)).reading(&sources);
        let may_be_fixed = matches!(like.weights(), Weights::ByMap | Weights::ByTap | Weights::Values);
        layer.bias = !may_be_fixed || random.usize(..4) > 0;
        if random.bool() {
            layer.activation = random_activation(random);
        }
        if matches!(layer.kind, Kind::Clip { low: 0.01.., .. }) && random.bool() {
            layer.activation = pick(random, &[Activation::Sqrt, Activation::Log]);
        }
        let number = self.push(layer);
        (self.shape(number)?.size() <= self.most).then_some(self)
    }

    /// A second input for arithmetic: any output, or a new one that must be broadcast.
    fn partner(&mut self, random: &mut Rng, first: usize, shape: Shape) -> usize {
        match random.usize(..6) {
            0 => self.push(Layer::new(Kind::Mean { axes: random_axes(random) }).from(first).tanh()),
            1 => {
                // Along an axis of one cell, it is the first input that is broadcast.
                let shape = shape.sides().map(|side| pick(random, &[1, side.max(2)])).into();
                self.push(Layer { bias: random.bool(), ..Layer::constant(shape) })
            }
            _ => self.any(random),
        }
    }

    fn any(&self, random: &mut Rng) -> usize {
        random.usize(..=self.layers.len())
    }

    fn push(&mut self, layer: Layer) -> usize {
        self.layers.push(layer);
        self.layers.len()
    }

    /// The shape of an output, if the graph fits together.
    fn shape(&self, number: usize) -> Option<Shape> {
        let Some(index) = number.checked_sub(1) else { return Some(self.input) };
        Some(try_plan(self.input, &closed(&self.layers), Job::infer()).ok()?.steps()[index].output())
    }
}

/// The kinds that have a float form.
pub fn float_kinds() -> Vec<Kind> {
    Kind::ALL.iter().copied().filter(|kind| !matches!(kind, Kind::Quantize | Kind::Dequantize)).collect()
}
