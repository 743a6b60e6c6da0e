//! Predicting, evaluating and folding.

use picnn_std::image::{DynamicImage, GrayImage};
use picnn_std::{Activation, Dataset, Kind, Layer, Model, Sample, Threads, Trainer};

use crate::support::*;

/// Passes its samples through unchanged.
fn identity(values: usize) -> Model {
    build([1, 1, values], &[Layer::flatten()])
}

#[test]
fn one_at_a_time_equals_all_at_once() {
    let data = bars(150);
    for model in [plain(), elaborate()] {
        let (model, part) = (trained(model, Trainer::new().epochs(1), &data), whole(&data));
        let singly = Vec::from_iter((0..150).flat_map(|i| model.predict(part.sample(i)).unwrap()));
        assert_close(&model.predict_all(&data).unwrap(), &singly, 1e-5);
        let mut outputs = vec![9.0; 7];
        model.predict_into(part.sample(0), &mut outputs).unwrap();
        assert_eq!(outputs, singly[..3]);
    }
}

#[test]
fn a_large_frame_is_the_same_on_any_threads() {
    let model = build([48, 48, 32], &[Layer::conv(32, 3).relu(), Layer::global_avg_pool()]);
    let frame = Vec::from_iter((0..model.input().size()).map(|cell| (cell as f32).sin()));
    let on =
        |count| Threads { count, pin: false }.run(|| model.clone().predict(&frame[..]).unwrap()).unwrap();
    assert_close(&on(3), &on(1), 1e-5);
}

#[test]
fn half_precision_changes_results_only_while_it_is_on_and_the_cpu_has_it() {
    let mut model = build([9, 9, 32], &[Layer::conv(48, 1), Layer::batch_norm().relu()]);
    let frame = Vec::from_iter((0..model.input().size()).map(|cell| (cell as f32).sin()));
    let data = Dataset::from_floats(model.input(), frame.clone()).unwrap();
    let predict = |model: &Model| [model.predict(&frame[..]).unwrap(), model.predict_all(&data).unwrap()];
    let single = predict(&model);
    let is_half = model.set_half_precision(true);
    assert_eq!(is_half, picnn_std::core::HalfPrecision::detect().is_some());
    for (found, expected) in predict(&model).iter().zip(&single) {
        assert_eq!(found != expected, is_half);
        assert_close(found, expected, 0.02);
    }
    assert_eq!(predict(&model.clone()), predict(&model));
    assert!(!model.set_half_precision(false));
    assert_eq!(predict(&model), single);
}

#[test]
fn changed_weights_are_used_at_once() {
    let mut model = build([1, 1, 1], &[Layer::dense(1)]);
    for weight in [2.0, 3.0] {
        model.theta_mut().copy_from_slice(&[weight, 1.0]);
        assert_eq!(model.predict(Sample::Floats(&[10.0])).unwrap(), [10.0 * weight + 1.0]);
    }
}

#[test]
fn an_evaluation_counts_by_class_name() {
    let mut model = identity(2);
    model.set_class_names(["cat", "dog"]).unwrap();
    let data = Dataset::from_floats([1, 1, 2], vec![1.0, 0.0, 1.0, 0.0, 0.0, 1.0]).unwrap();
    let data = data.with_classes(vec![1, 0, 0]).unwrap();
    let tested = model.evaluate(&data.clone().with_class_names(["dog", "cat"]).unwrap()).unwrap();
    assert_eq!(tested.confusion, [((0, 0), 1), ((1, 0), 1), ((1, 1), 1)].into());
    assert_eq!(
        (tested.correct, tested.accuracy_of(0), tested.accuracy_of(1)),
        (Some(2), Some(1.0), Some(0.5))
    );
    assert_close(&[tested.loss], &[(1.0 + (-1f32).exp()).ln() + 1.0 / 3.0], 1e-6);
    assert_refused(model.evaluate(&data.with_class_names(["dog", "fox"]).unwrap()), &["fox", "cat"]);
}

#[test]
fn an_evaluation_of_quantities_gives_their_error() {
    let data = Dataset::from_floats([1, 1, 1], vec![0.0, 0.0]).unwrap().with_values(vec![1.0, -7.0]).unwrap();
    let tested = identity(1).evaluate(&data).unwrap();
    assert_eq!((tested.rmse, tested.loss, tested.accuracy()), (Some(5.0), 12.5, None));
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refused(plain().predict(Sample::Bytes(&[0; 99])), &["99", "100"]);
    assert_refused(plain().predict_all(&bars(3).reshape([5, 20, 1]).unwrap()), &["5x20x1", "10x10x1"]);
    assert_refused(plain().classify_picture(&DynamicImage::new_luma8(10, 10)), &["did not learn from"]);
}

#[test]
fn a_picture_is_classified_and_an_inverted_one_noticed() {
    let model = trained(plain(), Trainer::new().epochs(30).rate(0.05), &bars(90));
    let upright = GrayImage::from_fn(30, 30, |x, _| [if x / 3 == 4 { 220 } else { 20 }].into());
    let mut picture = DynamicImage::from(upright);
    let guess = model.classify_picture(&picture).unwrap();
    assert!(guess.name == "upright" && guess.confidence > 0.9 && !guess.inverted, "{guess:?}");
    picture.invert();
    assert!(model.classify_picture(&picture).unwrap().inverted);
}

/// What the core gives for the layers as they are, with nothing folded.
fn unfolded_outputs(model: &Model, sample: Sample) -> Vec<f32> {
    let mut arena = vec![0.0; model.plan().arena_len()];
    let runner = picnn_std::core::Runner::new(model.plan(), model.theta(), &mut arena).unwrap();
    runner.scaling(model.scaling()).predict(sample).unwrap().to_vec()
}

#[test]
fn folding_keeps_the_outputs() {
    let (conv, norm, head) = (Layer::conv(4, 3).same(), Layer::batch_norm(), Layer::dense(3).softmax());
    let shortcut = [conv, norm.relu(), conv, norm, Layer::conv(4, 1).from(2), norm, Layer::add(4), head];
    // These cannot go: on the input, after an activation, after another, and where the sums have a second reader.
    let stubborn = [norm, conv.relu(), norm, conv, norm, norm, conv, norm, Layer::add(7), head];
    let dense = [Layer::dense(5), norm.tanh(), Layer::dense(3), norm.softmax()];
    let leaky = [conv, Layer { leak: 0.3, ..norm.activation(Activation::LeakyRelu) }, head];
    let (data, input) = (bars(60), [SIDE, SIDE, 1]);
    for (model, left) in [
        (elaborate(), 0),
        (build(input, &shortcut), 0),
        (build(input, &stubborn), 4),
        (build(input, &dense), 0),
        (build(input, &leaky), 0),
    ] {
        let model = trained(model, Trainer::new().epochs(4).batch(8), &data);
        let folded = model.folded().unwrap();
        let norms =
            folded.network().layers.iter().filter(|layer| matches!(layer.kind, Kind::BatchNorm { .. }));
        assert_eq!((norms.count(), folded.class_names()), (left, model.class_names()));
        for (sample, _) in whole(&data).examples().take(9) {
            let expected = unfolded_outputs(&model, sample);
            assert_close(&unfolded_outputs(&folded, sample), &expected, 1e-5);
            assert_close(&model.predict(sample).unwrap(), &expected, 1e-5);
        }
    }
}
