//! Networks that fork and join: in files, rebuilt, trained and quantised.

use fastrand::Rng;
use picnn_std::{Activation, Axis, Dataset, Kind, Layer, Model, Network, Shape, Trainer};

use crate::support::{SIDE, accuracy, assert_close, assert_refused, bar_pixels, bars, build, trained};

pub const FORKED: [&str; 4] = ["u-net", "squeeze-excite", "shuffle", "two-heads"];

pub fn network(name: &str) -> Network {
    Network::load(format!("{}/../tests/fixtures/graphs/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A model with no weight at its starting value, since zeros and ones hide faults.
fn model(name: &str) -> Model {
    let mut model = network(name).build(1).unwrap();
    let mut random = Rng::with_seed(2);
    model.theta_mut().iter_mut().for_each(|value| *value += 0.2 * random.f32() - 0.1);
    model
}

fn samples(shape: Shape, count: usize) -> Dataset {
    let mut random = Rng::with_seed(3);
    Dataset::from_floats(shape, (0..count * shape.size()).map(|_| 2.0 * random.f32() - 1.0).collect())
        .unwrap()
}

fn answers(model: &Model) -> Vec<f32> {
    model.predict_all(&samples(model.input(), 3)).unwrap()
}

/// Bars with their classes, or with targets that a model of these outputs can approach.
pub fn lessons(model: &Model, count: usize) -> Dataset {
    if model.outputs() == 3 {
        return bars(count);
    }
    let pixels = bar_pixels(count);
    let targets = pixels.chunks(SIDE * SIDE).flat_map(|sample| sample.iter().cycle().take(model.outputs()));
    let targets = targets.map(|&pixel| f32::from(pixel) / 255.0).collect();
    Dataset::from_bytes([SIDE, SIDE, 1], pixels).unwrap().with_values(targets).unwrap()
}

fn kinds(model: &Model, int8: bool) -> Vec<&'static str> {
    model.network().layers.iter().filter(|layer| layer.int8 == int8).map(|layer| layer.kind.name()).collect()
}

fn names(model: &Model) -> Vec<&String> {
    model.network().names.values().collect()
}

#[test]
fn the_fixtures_have_every_kind_and_activation() {
    let layers = [network("every-kind").layers, network("every-activation").layers].concat();
    for kind in Kind::ALL.iter().filter(|kind| !matches!(kind, Kind::Quantize | Kind::Dequantize)) {
        assert!(layers.iter().any(|layer| layer.kind.name() == kind.name()), "{kind:?}");
    }
    for activation in Activation::ALL {
        assert!(layers.iter().any(|layer| layer.activation == activation), "{activation:?}");
    }
}

#[test]
fn every_kind_comes_back_from_every_file() {
    for name in ["every-kind", "every-activation"] {
        let model = model(name);
        assert_eq!(&model.network().to_string().parse::<Network>().unwrap(), model.network());
        let copies = [
            Model::from_bytes(&model.to_bytes()).unwrap(),
            #[cfg(feature = "xml")]
            Model::from_xml(&model.to_xml().unwrap()).unwrap(),
        ];
        for copy in copies {
            assert_eq!(copy.network(), model.network());
            assert_eq!(copy.theta(), model.theta());
            assert_eq!(answers(&copy), answers(&model));
        }
    }
}

#[test]
fn extreme_options_and_odd_names_come_back() {
    let everything = Kind::Slice { axis: Axis::Rows, start: 0, end: usize::MAX, step: 1, reversed: false };
    let layers = [
        (Layer::clip(f32::NEG_INFINITY, 1e30), "a \"b\" \\ <c>"),
        (Layer::clip(-1e-30, f32::INFINITY), "previous"),
        (Layer::add(1).reading(&[1, 2]), "größe"),
        (Layer::new(everything), "/conv/Relu:0"),
        (Layer::mean(&[]), "none"),
        (Layer::concat(&[1]), "true"),
    ];
    let mut network =
        layers.into_iter().fold(Network::new([2, 2, 1]), |all, (layer, name)| all.then(layer).called(name));
    let after_previous = picnn_std::Inputs::of(&[6]).then(None);
    network.layers.push(Layer { inputs: after_previous, ..Layer::add(0) });
    let model = network.build(1).unwrap();
    let copies = [
        model.network().to_string().parse::<Network>().unwrap().build(1).unwrap(),
        Model::from_bytes(&model.to_bytes()).unwrap(),
        #[cfg(feature = "xml")]
        Model::from_xml(&model.to_xml().unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(answers(&copy), answers(&model));
        assert!(names(&copy).contains(&&"a \"b\" \\ <c>".to_string()), "{:?}", names(&copy));
    }
}

#[test]
fn a_file_may_concatenate_forty_inputs() {
    let slices = (0..40)
        .rev()
        .map(|cell| format!("{{ type = 'slice', start = {cell}, end = {}, from = 0 }},", cell + 1));
    let text = format!(
        "input = [40]\nlayers = [{} {{ type = 'concat', from = 1, with = {:?}, activation = 'abs', name = 'all' }},
         {{ type = 'add', from = 41, with = 'all' }}]",
        slices.collect::<String>(),
        (2..=40).collect::<Vec<_>>()
    );
    let network: Network = text.parse().unwrap();
    assert_eq!(network.to_string().parse::<Network>().unwrap(), network);
    let sample: Vec<f32> = (0..40).map(|cell| -cell as f32).collect();
    let expected: Vec<f32> = sample.iter().rev().map(|value| -2.0 * value).collect();
    assert_eq!(network.build(1).unwrap().predict(&sample[..]).unwrap(), expected);
}

#[test]
fn each_output_is_what_its_layer_gives() {
    let model = model("every-kind");
    let sample = vec![0.5; model.input().size()];
    let mut parts = vec![];
    let mut shapes = vec![];
    model.plan().each_output(|number, _| {
        let part = model.up_to(&model.network().names[&number]).unwrap();
        parts.extend(part.predict(&sample[..]).unwrap());
        shapes.extend(part.output_shapes());
    });
    assert_eq!(shapes, model.output_shapes());
    assert_close(&parts, &model.predict(&sample[..]).unwrap(), 1e-5);
    assert_refused(model.up_to("nothing"), &["no layer is called"]);
}

#[test]
fn folding_keeps_answers_and_names() {
    for name in FORKED.into_iter().chain(["every-kind"]) {
        let model = model(name);
        let folded = model.folded().unwrap();
        assert_eq!(names(&folded), names(&model));
        // Predicting folds by itself, and a runner does not.
        let mut arena = vec![0.0; model.plan().arena_len()];
        let mut runner = picnn_std::core::Runner::new(model.plan(), model.theta(), &mut arena).unwrap();
        let sample: Vec<f32> = (0..model.input().size()).map(|cell| (cell as f32).sin()).collect();
        let expected = runner.load([picnn_std::Sample::Floats(&sample)]).unwrap().predict();
        assert_close(&folded.predict(&sample[..]).unwrap(), expected, 1e-4);
    }
}

#[test]
fn a_new_head_keeps_the_body_or_is_refused() {
    let pairs = bars(4).with_classes(vec![0, 1, 0, 1]).unwrap().with_class_names(["even", "odd"]).unwrap();
    let old = model("squeeze-excite");
    let new = old.with_new_head(&pairs, 1).unwrap();
    assert_eq!(new.outputs(), 2);
    assert_eq!(answers(&new.up_to("block").unwrap()), answers(&old.up_to("block").unwrap()));

    let masks = samples(old.input(), 2).with_values(vec![0.5; 2 * 3 * SIDE * SIDE]).unwrap();
    let new = model("u-net").with_new_head(&masks, 1).unwrap();
    assert_eq!(new.output_shapes(), [Shape::new(SIDE, SIDE, 3)]);

    assert_refused(model("two-heads").with_new_head(&pairs, 1), &["no single head", "outputs"]);
}

#[test]
fn forked_networks_learn() {
    for name in FORKED {
        let start = network(name).build(1).unwrap();
        let data = lessons(&start, 120);
        let mut whole = start.clone();
        let history = Trainer::new().epochs(6).batch(8).fit(&mut whole, &data).unwrap();
        let losses: Vec<_> = history.epochs.iter().map(|epoch| epoch.loss).collect();
        assert!(losses[5] < 0.9 * losses[0], "{name}: {losses:?}");
        assert_eq!(names(&whole), names(&start));
    }
}

#[test]
fn forked_classifiers_are_int8_throughout() {
    for name in ["squeeze-excite", "shuffle"] {
        let data = bars(300);
        let float = trained(network(name).build(1).unwrap(), Trainer::new().epochs(15).batch(16), &data);
        let int8 = float.quantize(&data).unwrap();
        assert_eq!(kinds(&int8, false), [""; 0], "{name}");
        assert_eq!(names(&int8), names(&float));
        assert!(accuracy(&float, &data) > 0.9, "{name}");
        assert!(accuracy(&int8, &data) > accuracy(&float, &data) - 0.02, "{name}");
    }
}

/// The largest root mean square difference of an output, as a share of that output's range.
fn worst_difference(float: &Model, int8: &Model, data: &Dataset) -> f32 {
    assert_eq!(int8.output_shapes(), float.output_shapes());
    let [expected, found] = [float, int8].map(|model| model.predict_all(data).unwrap());
    let mut start = 0;
    let mut worst: f32 = 0.0;
    for shape in float.output_shapes() {
        let own = |all: &[f32]| -> Vec<f32> {
            all.chunks(float.outputs()).flat_map(|row| &row[start..][..shape.size()]).copied().collect()
        };
        let [expected, found] = [own(&expected), own(&found)];
        let squares: f32 = expected.iter().zip(&found).map(|(a, b)| (a - b).powi(2)).sum();
        let [least, most] = [f32::min, f32::max].map(|pick| expected.iter().copied().fold(0.0, pick));
        worst = worst.max((squares / expected.len() as f32).sqrt() / (most - least));
        start += shape.size();
    }
    worst
}

#[track_caller]
fn quantized_within(float: &Model, share: f32) -> Model {
    let data = samples(float.input(), 200);
    let int8 = float.quantize_closest(&data).unwrap();
    let saved = Model::from_bytes(&int8.model.to_bytes()).unwrap();
    let difference = worst_difference(float, &saved, &data);
    assert!(difference < share, "{difference}; it {}; {:?}", int8.deviation, int8.notes);
    assert_eq!(names(&saved), names(float));
    saved
}

#[test]
fn a_u_net_is_int8_throughout() {
    assert_eq!(kinds(&quantized_within(&model("u-net"), 0.01), false), [""; 0]);
}

#[test]
fn an_activation_that_falls_stays_after_its_pool() {
    quantized_within(&model("squeeze-excite").up_to("stem").unwrap(), 0.01);
}

#[test]
fn features_that_both_types_read_are_dequantised() {
    let float = model("two-heads");
    let int8 = quantized_within(&float, 0.01);
    assert_eq!(kinds(&int8, false), ["dense", "outputs"]);
    assert_eq!(kinds(&int8, true), ["conv", "conv", "constant", "add", "dequantize"]);
    assert_close(&answers(&int8.up_to("boxes").unwrap()), &answers(&float.up_to("boxes").unwrap()), 0.1);
    float.quantize(&samples(float.input(), 200)).unwrap();
}

#[test]
fn int8_starts_again_after_a_float_layer() {
    let far = Kind::Pad { before: [1; 3], after: [0; 3], fill: picnn_std::Fill::Constant, value: 3.0 };
    let layers = [
        Layer::new(far),
        Layer::conv(4, 3).activation(Activation::LogSoftmax),
        Layer::flatten(),
        Layer::dense(5),
    ];
    let int8 = quantized_within(&build([4, 4, 2], &layers), 0.05);
    assert!(!kinds(&int8, true).contains(&"pad"));
    let layers = [Layer::conv(4, 1), Layer::new(far), Layer::conv(4, 3)];
    let int8 = quantized_within(&build([4, 4, 2], &layers), 0.01);
    assert_eq!(kinds(&int8, true), ["conv", "quantize", "conv"]);
}

#[test]
fn every_kind_and_activation_is_quantised() {
    for name in ["every-kind", "every-activation"] {
        quantized_within(&model(name), 0.1);
    }
}
