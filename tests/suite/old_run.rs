//! The training runs that the old files come from.

use picnn_std::{Dataset, Layer, Network, Trainer};

/// The files hold this network, trained on [`data`] by [`trainer`]. The checkpoint is from the second epoch.
const NETWORK: &str = r#"
    input = [6, 5, 1]
    layers = [
      { type = "input", maps = 2 },
      { type = "conv", maps = 3, kernel = [3, 2], padding = "same", method = "fft", activation = "tanh" },
      { type = "batch_norm", epsilon = 0.001, activation = "relu6" },
      { type = "depthwise", kernel = 3, stride = [2, 1], padding = "same", activation = "leaky_relu" },
      { type = "avg_pool", size = 2, stride = [2, 1], padding = "same", from = 2 },
      { type = "add", with = 4, activation = "arctan" },
      { type = "max_pool", size = [1, 2] },
      { type = "conv", maps = 4, kernel = 1, method = "direct", activation = "relu" },
      { type = "global_avg_pool" },
      { type = "flatten" },
      { type = "dropout", rate = 0.0 },
      { type = "radial_basis", units = 5 },
      { type = "dense", units = 4, activation = "sigmoid" },
      { type = "dense", units = 3 },
      { type = "softmax" },
    ]"#;

pub const CLASSES: [&str; 3] = ["ash", "bøk", "<cedar>"];

pub fn network() -> Network {
    NETWORK.parse().unwrap()
}

pub fn data() -> Dataset {
    let pixels = (0..24 * 30).map(|cell: u32| (cell * cell % 83 * (1 + cell / 30 % 3)) as u8).collect();
    let data = Dataset::from_bytes([6, 5, 1], pixels).unwrap();
    data.with_classes((0..24).map(|index| index % 3).collect()).unwrap().with_class_names(CLASSES).unwrap()
}

pub fn trainer() -> Trainer<'static> {
    Trainer::new().epochs(3).batch(6).validation(0.25).patience(3).threads(1)
}

/// Rows with copies, an outlier and uneven classes, which a run of version 2 treats in ways of its own.
pub fn rows() -> Dataset {
    let mut values: Vec<f32> =
        (0..3 * 40).map(|cell: u32| (cell * cell % 997) as f32 / 100.0 + 0.005).collect();
    values.extend_from_within(..3 * 8);
    values[3 * 20] = 999_999.0;
    let classes = (0..48).map(|row| u32::from(row % 8 == 0)).collect();
    Dataset::from_floats([1, 1, 3], values).unwrap().with_classes(classes).unwrap()
}

/// The checkpoint of version 2 is from the second epoch of this network on [`rows`], by [`weighing_trainer`].
pub fn row_network() -> Network {
    Network::new([1, 1, 3]).then(Layer::dense(2).softmax())
}

pub fn weighing_trainer() -> Trainer<'static> {
    Trainer::new().epochs(3).batch(6).rate(0.1).validation(0.25).class_weights([0.5, 4.0]).threads(1)
}
