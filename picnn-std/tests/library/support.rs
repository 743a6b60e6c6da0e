//! Small data sets and networks, and comparisons.

use std::fmt::{Debug, Display};

use fastrand::Rng;
use picnn_std::data::Part;
use picnn_std::{Dataset, Layer, Model, Network, Trainer};

pub const SIDE: usize = 10;

/// The pixels of noisy pictures with a level, an upright or a slanting bar, in turn.
pub fn bar_pixels(count: usize) -> Vec<u8> {
    let (mut random, mut pixels) = (Rng::with_seed(7), vec![]);
    for class in (0..3).cycle().take(count) {
        let at = random.usize(2..SIDE - 2);
        for (row, column) in (0..SIDE * SIDE).map(|cell| (cell / SIDE, cell % SIDE)) {
            let on_bar = [row == at, column == at, row + at == column + SIDE / 2][class];
            pixels.push(random.u8(..40) + 200 * u8::from(on_bar));
        }
    }
    pixels
}

pub fn bars(count: usize) -> Dataset {
    let data = Dataset::from_bytes([SIDE, SIDE, 1], bar_pixels(count)).unwrap();
    let data = data.with_classes((0..3).cycle().take(count).collect()).unwrap();
    data.with_class_names(["level", "upright", "slanting"]).unwrap()
}

/// Bars with labels that cannot be learned, only remembered.
pub fn mislabelled(count: usize) -> Dataset {
    let mut random = Rng::with_seed(3);
    bars(count).with_classes((0..count).map(|_| random.u32(..3)).collect()).unwrap()
}

/// Rows of two values between 0 and 1, with the targets that `rule` gives them.
pub fn quantities<const N: usize>(count: usize, rule: impl Fn(f32, f32) -> [f32; N]) -> Dataset {
    let mut random = Rng::with_seed(5);
    let values: Vec<f32> = (0..2 * count).map(|_| random.f32()).collect();
    let targets = values.chunks(2).flat_map(|row| rule(row[0], row[1])).collect();
    Dataset::from_floats([1, 1, 2], values).unwrap().with_values(targets).unwrap()
}

pub fn build(input: [usize; 3], layers: &[Layer]) -> Model {
    Network { layers: layers.to_vec(), ..Network::new(input) }.build(1).unwrap()
}

pub fn plain() -> Model {
    build([SIDE, SIDE, 1], &[Layer::conv(6, 3).relu(), Layer::max_pool(2), Layer::dense(3).softmax()])
}

/// With batch normalisation, a residual connection and dropout.
pub fn elaborate() -> Model {
    let layers = [
        Layer::conv(4, 3),
        Layer::batch_norm().relu(),
        Layer::depthwise(3).same(),
        Layer::batch_norm(),
        Layer::add(2).relu(),
        Layer::max_pool(2),
        Layer::dropout(0.2),
        Layer::dense(3).softmax(),
    ];
    build([SIDE, SIDE, 1], &layers)
}

pub fn regressor(outputs: usize) -> Model {
    build([1, 1, 2], &[Layer::dense(16).tanh(), Layer::dense(outputs)])
}

/// Every type of layer and every option.
pub fn everything() -> Network {
    let text = r#"
        input = [9, 8, 1]
        layers = [
          { type = "input", maps = 2 },
          { type = "conv", maps = 3, kernel = [3, 2], padding = "same", method = "fft", name = "stem" },
          { type = "batch_norm", epsilon = 0.001, activation = "relu6" },
          { type = "depthwise", kernel = 3, stride = [2, 1], padding = "same", activation = "leaky_relu" },
          { type = "avg_pool", size = 2, stride = [2, 1], padding = "same", from = "stem" },
          { type = "add", with = 4, activation = "arctan" },
          { type = "max_pool", size = [1, 2] },
          { type = "conv", maps = 4, kernel = 1, method = "direct" },
          { type = "activation", activation = "sigmoid" },
          { type = "global_avg_pool" },
          { type = "flatten" },
          { type = "dropout", rate = 0.1 },
          { type = "radial_basis", units = 5 },
          { type = "dense", units = 3 },
          { type = "softmax" },
        ]"#;
    text.parse().unwrap()
}

pub fn trained(mut model: Model, trainer: Trainer, data: &Dataset) -> Model {
    trainer.fit(&mut model, data).unwrap();
    model
}

/// The one part of a data set that is in memory.
pub fn whole(data: &Dataset) -> Part {
    data.parts(1).next().unwrap().unwrap()
}

pub fn accuracy(model: &Model, data: &Dataset) -> f64 {
    model.evaluate(data).unwrap().accuracy().unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "value {index} is {a}, and should be {b}");
    }
}

/// Checks that `result` is an error whose message has all of `words`.
#[track_caller]
pub fn assert_refused(result: Result<impl Debug, impl Display>, words: &[&str]) {
    let message = result.expect_err(&format!("nothing said {words:?}")).to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
