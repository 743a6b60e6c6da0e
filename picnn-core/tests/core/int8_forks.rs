//! int8 graphs that fork and join, alone and with float layers.

use std::collections::BTreeSet;

use fastrand::Rng;
use picnn_core::*;

use crate::fusion::{fusing_jobs, longest_chain, tall_graph};
use crate::graphs::{Graph, closed, float_kinds, unread};
use crate::support::*;

const SAMPLES: usize = 3;

fn int8(layer: Layer) -> Layer {
    Layer { int8: true, ..layer }
}

fn quantize(source: usize) -> Layer {
    int8(Layer::new(Kind::Quantize).from(source))
}

fn dequantize(source: usize) -> Layer {
    int8(Layer::new(Kind::Dequantize).from(source))
}

fn range(values: &[f32]) -> [f32; 2] {
    values.iter().fold([0.0_f32; 2], |[least, most], &value| [least.min(value), most.max(value)])
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// A layer with its float parameters and, if it is int8, its scales.
#[derive(Clone)]
struct Part {
    layer: Layer,
    floats: Vec<f32>,
    sums: Affine,
    output: Affine,
}

/// A model that is quantised a layer at a time, so that each can be compared with its float twin on just
/// the same inputs.
#[derive(Clone)]
struct Model {
    input: Shape,
    x: Vec<f32>,
    parts: Vec<Part>,
}

impl Model {
    fn new(input: Shape, random: &mut Rng) -> Self {
        Self { input, x: values(random, SAMPLES * input.size()), parts: vec![] }
    }

    fn layers(&self) -> Vec<Layer> {
        self.parts.iter().map(|part| part.layer).collect()
    }

    fn scale(&self, number: usize) -> Affine {
        number.checked_sub(1).map_or(Affine::spanning([-1.0, 1.0]), |index| self.parts[index].output)
    }

    fn is_int8(&self, number: usize) -> bool {
        self.parts.get(number.saturating_sub(1)).is_none_or(|part| part.layer.int8)
    }

    fn input_scales(&self, layer: &Layer, number: usize) -> Vec<Affine> {
        let scales: Vec<_> = layer.sources(number).map(|source| self.scale(source)).collect();
        if scales.is_empty() { vec![self.scale(0)] } else { scales }
    }

    /// Adds a layer that needs no scale of its own. Returns its number.
    fn push(&mut self, layer: Layer, floats: &[f32]) -> usize {
        let scale = self.input_scales(&layer, self.parts.len() + 1)[0];
        self.parts.push(Part { layer, floats: floats.to_vec(), sums: scale, output: scale });
        self.parts.len()
    }

    /// The number of an output, or of a new copy of it that float layers may read.
    fn as_floats(&mut self, number: usize) -> usize {
        if self.is_int8(number) { self.push(dequantize(number), &[]) } else { number }
    }

    /// With every output that nothing reads as one of the network's.
    fn closed(&self) -> Self {
        let mut model = self.clone();
        if let several @ [_, _, ..] = &unread(&self.layers())[..] {
            let outputs: Vec<_> = several.iter().map(|&number| model.as_floats(number)).collect();
            model.push(Layer::outputs(&outputs), &[]);
        }
        model
    }

    fn planned(&self, job: Job) -> Result<(VecPlan, Vec<f32>), Error> {
        let plan = try_plan(self.input, &self.layers(), job)?;
        let mut theta = vec![0.0; plan.parameters()];
        for ((step, part), number) in plan.steps().iter().zip(&self.parts).zip(1..) {
            if part.layer.int8 {
                let inputs = &self.input_scales(&part.layer, number);
                let scales =
                    Scales { inputs, sums: part.sums, output: part.output, weights: &[], biases: &[] };
                step.quantise(&part.floats, &scales, Scaling::NONE, &mut theta)?;
            } else {
                places(step).zip(&part.floats).for_each(|(at, &value)| theta[at] = value);
            }
        }
        Ok((plan, theta))
    }

    /// What the last layer gives for each sample.
    fn last_output(&self) -> Result<Vec<f32>, Error> {
        let (plan, theta) = self.closed().planned(Job::infer().samples(SAMPLES))?;
        let len = plan.steps()[self.parts.len() - 1].output().size();
        let outputs = predict(&plan, &theta, &self.x);
        Ok(outputs.chunks(plan.output().size()).flat_map(|all| &all[all.len() - len..]).copied().collect())
    }

    /// What a float layer would give if it came next.
    fn float_answer(&self, layer: Layer, floats: &[f32]) -> Vec<f32> {
        let mut model = self.clone();
        let sources: Vec<_> =
            layer.sources(self.parts.len() + 1).map(|source| model.as_floats(source)).collect();
        let is_conversion = matches!(layer.kind, Kind::Quantize | Kind::Dequantize);
        let kind = if is_conversion { Kind::Activation } else { layer.kind };
        model.push(Layer { kind, int8: false, ..layer.reading(&sources) }, floats);
        model.last_output().unwrap()
    }

    /// Adds an int8 layer, and checks that it differs from its float twin only by its rounding.
    fn push_checked(&mut self, layer: Layer, floats: &[f32]) -> Result<(), Error> {
        let inputs = self.input_scales(&layer, self.parts.len() + 1);
        let before = self.float_answer(layer.activation(Activation::None), floats);
        let expected = self.float_answer(layer, floats);
        let Scales { sums, output, .. } = Scales::choose(&layer, &inputs, range(&before), range(&expected));
        let mut longer = self.clone();
        longer.parts.push(Part { layer, floats: floats.to_vec(), sums, output });
        let found = longer.last_output()?;

        let of_weights = match layer.kind.weights() {
            Weights::None | Weights::Values => 0.0,
            // Half a step of each weight, times the largest input, adding up as random errors do.
            _ => (floats.len() as f32).sqrt() * largest(floats) * inputs[0].scale,
        };
        // A bilinear resize places its cells in 1024ths.
        let steps = if matches!(layer.kind, Kind::Resize { .. }) { 4.0 } else { 1.01 };
        let steepest = match layer.activation {
            Activation::None | Activation::Relu | Activation::Relu6 => 1.0,
            Activation::Exp => 1.5 * largest(&expected),
            Activation::Sqrt | Activation::Log => 10.0,
            _ => 1.5,
        };
        let of_table = if sums == output { 0.0 } else { output.scale };
        let limit = steepest * (steps * sums.scale + of_weights) + of_table;
        let [lowest, highest] = [-128, 127].map(|byte| (byte - output.zero) as f32 * output.scale);
        for (found, expected) in found.into_iter().zip(expected) {
            let error = (found - expected.clamp(lowest, highest)).abs();
            assert!(
                error <= limit,
                "{found} is not {expected} ± {limit}: {} {:?}",
                self.input,
                longer.layers()
            );
        }
        *self = longer;
        Ok(())
    }

    /// Checks every lane count and way to fuse, with all the samples at once and with one at a time. Returns whether any
    /// layer then overwrote its input.
    fn assert_same_bytes(&self) -> bool {
        let model = self.closed();
        let run = |job: Job| {
            let (plan, theta) = model.planned(job).unwrap();
            let passes = self.x.chunks(job.samples * self.input.size());
            let outputs: Vec<_> = passes.flat_map(|x| predict(&plan, &theta, x)).collect();
            (outputs, plan)
        };
        let (expected, frugal) = run(Job::infer().lanes(1));
        for lanes in levels() {
            for samples in [1, SAMPLES] {
                let found = run(Job::infer().lanes(lanes).samples(samples)).0;
                assert!(
                    found == expected,
                    "{lanes} lanes, {samples} samples: {} {:?}",
                    self.input,
                    model.layers()
                );
            }
        }
        for job in fusing_jobs() {
            assert!(run(job).0 == expected, "{job:?}: {} {:?}", self.input, model.layers());
        }
        format!("{frugal:?}").contains("in_place: Some")
    }
}

/// Where a float layer's parameters are in θ.
fn places(step: &Step) -> impl Iterator<Item = usize> {
    step.weights().chain(step.biases()).chain(step.statistics())
}

/// As many of the graph's first layers as have an int8 form, each of them checked.
fn quantised(graph: &Graph, random: &mut Rng) -> Model {
    let float = plan(graph.input, &closed(&graph.layers), Job::infer());
    let theta = weights(&float, random);
    let mut model = Model::new(graph.input, random);
    for (&layer, step) in graph.layers.iter().zip(float.steps()) {
        let requantises = layer.kind == Kind::Activation && random.bool();
        let mut layer = int8(if requantises { Layer { kind: Kind::Quantize, ..layer } } else { layer });
        // A pad keeps its input's scale, so it cannot give a value beyond that.
        if let Kind::Pad { value, .. } = &mut layer.kind {
            let Affine { scale, zero } = model.scale(layer.inputs.source(0, model.parts.len() + 1));
            *value = value.min(scale * (127 - zero) as f32);
        }
        let floats: Vec<_> = places(step).map(|at| theta[at]).collect();
        match model.push_checked(layer, &floats) {
            Ok(()) => {}
            Err(Error::Layer { misfit: Misfit::NoInt8, .. }) => break,
            Err(error) => panic!("{error}: {graph:?}"),
        }
    }
    model
}

#[test]
fn every_kind_is_near_its_float_twin_and_the_same_at_every_lane_count() {
    let is_left_out = |kind: &Kind| matches!(kind, Kind::BatchNorm { .. } | Kind::RadialBasis { .. });
    let kinds: Vec<_> =
        float_kinds().into_iter().filter(|kind| kind.has_int8_form() && !is_left_out(kind)).collect();
    let mut met = BTreeSet::new();
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let model = quantised(&Graph::random(random, &kinds), random);
        if !model.parts.is_empty() {
            model.assert_same_bytes();
        }
        met.extend(
            model.closed().layers().iter().flat_map(|layer| [layer.kind.name(), layer.activation.name()]),
        );
    }
    let kinds = Kind::ALL.iter().filter(|kind| kind.has_int8_form() && !is_left_out(kind)).map(Kind::name);
    let missed: Vec<_> =
        kinds.chain(Activation::ALL.map(Activation::name)).filter(|name| !met.contains(name)).collect();
    assert_eq!(missed, ["log_softmax"]);
}

#[test]
fn a_layer_overwrites_only_an_input_that_no_later_one_reads() {
    let names =
        ["conv", "depthwise", "max_pool", "reshape", "flatten", "activation", "add", "concat", "constant"];
    let kinds: Vec<_> = float_kinds().into_iter().filter(|kind| names.contains(&kind.name())).collect();
    let overwrote = (0..400).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let model = quantised(&Graph::random(random, &kinds), random);
        unread(&model.layers()).len() > 1 && model.assert_same_bytes()
    });
    assert!(overwrote.count() > 30);
}

#[test]
fn chains_give_the_same_bytes() {
    let with_long_chains = (0..120).filter(|&seed| {
        let random = &mut Rng::with_seed(seed);
        let model = quantised(&tall_graph(random), random);
        if model.parts.is_empty() {
            return false;
        }
        model.assert_same_bytes();
        longest_chain(&model.closed().planned(Job::infer().fusion(Fusion::Always(1))).unwrap().0) > 4
    });
    assert!(with_long_chains.count() > 30);
}

#[test]
fn silu_gives_the_bytes_of_a_sigmoid_and_a_product() {
    let random = &mut Rng::with_seed(1);
    let mut start = Model::new(Shape::new(9, 9, 4), random);
    start.push_checked(int8(Layer::conv(8, 3)), &values(random, 296)).unwrap();
    let mut whole = start.clone();
    whole.push_checked(int8(Layer::new(Kind::Activation).activation(Activation::Silu)), &[]).unwrap();

    let mut apart = start;
    let sigmoid = int8(Layer::new(Kind::Activation).activation(Activation::Sigmoid));
    let output = whole.scale(2);
    apart.parts.push(Part {
        layer: sigmoid,
        floats: vec![],
        sums: apart.scale(1),
        output: Affine::PROBABILITY,
    });
    apart.parts.push(Part { layer: int8(Layer::multiply(1)), floats: vec![], sums: output, output });
    assert_eq!(whole.last_output(), apart.last_output());
}

#[test]
fn int8_layers_may_lie_between_float_ones() {
    let random = &mut Rng::with_seed(1);
    let mut model = Model::new(Shape::new(5, 7, 3), random);
    model.push(Layer::clip(-0.5, 0.75), &[]);
    model.push_checked(quantize(1), &[]).unwrap();
    model.push_checked(int8(Layer::conv(3, 3).same().relu()), &values(random, 84)).unwrap();
    model.push(dequantize(3), &[]);
    model.push(Layer::subtract(0), &[]);
    model.push_checked(quantize(5).activation(Activation::HardSwish), &[]).unwrap();
    model.push_checked(int8(Layer::multiply(3)), &[]).unwrap();
    // It reads bytes here, and floats in the twin.
    let arg_max = Layer::arg_max(Axis::Channels);
    let expected = model.float_answer(arg_max, &[]);
    model.push(arg_max, &[]);
    assert_eq!(model.last_output().unwrap(), expected);
    assert_eq!(range(&expected), [0.0, 2.0]);
    model.push(Layer::outputs(&[8, 4, 1]), &[]);
    model.assert_same_bytes();
}

#[test]
fn wrong_mixes_are_refused() {
    let float = Layer::conv(2, 1);
    let bytes = int8(float);
    let cases: [(&[Layer], usize, Misfit); 9] = [
        (&[float, bytes], 2, Misfit::Int8Order),
        (&[float, dequantize(1)], 2, Misfit::Int8Order),
        (&[float, quantize(1), int8(Layer::add(0))], 3, Misfit::Int8Order),
        // Layer 1 cannot be both bytes and floats, nor can the input.
        (&[bytes, bytes, Layer::outputs(&[1, 2])], 2, Misfit::Int8Order),
        (&[bytes, Layer::add(0)], 2, Misfit::Int8Order),
        (&[bytes, int8(Layer::outputs(&[1]))], 2, Misfit::NoInt8),
        (&[bytes, int8(Layer::arg_max(Axis::Rows))], 2, Misfit::NoInt8),
        (&[Layer::new(Kind::Quantize)], 1, Misfit::NoFloat),
        (&[bytes, Layer::new(Kind::Dequantize)], 2, Misfit::NoFloat),
    ];
    for (layers, number, misfit) in cases {
        let expected = Error::Layer { number, kind: layers[number - 1].kind.name(), misfit };
        assert_eq!(try_plan(Shape::new(2, 2, 2), layers, Job::infer()).err(), Some(expected), "{layers:?}");
    }
}
