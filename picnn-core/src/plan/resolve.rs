//! The pass over the layers that works out shapes, offsets and kernels.

use super::memory;
use super::{Job, MAX_LAYERS, MAX_VALUES, Step, Totals};
use crate::error::{Misfit, each, tri};
use crate::layers::{self, Recipe, Setting};
use crate::{Activation, Error, Kind, Padding, Scaling, Shape, Window, int8};

/// The first `bundled` layers work on bundles.
pub(super) const fn resolve(
    input: Shape,
    steps: &mut [Step],
    mut job: Job,
    bundled: usize,
) -> Result<Totals, Error> {
    if steps.is_empty() || steps.len() > MAX_LAYERS {
        return Err(Error::LayerCount(steps.len()));
    }
    if input.size() == 0 || input.size() > MAX_VALUES {
        return Err(Error::InputShape(input));
    }
    if job.samples > MAX_VALUES {
        return Err(Error::TooLarge);
    }
    let mut quantised = 0;
    while quantised < steps.len() && steps[quantised].layer.int8 {
        quantised += 1;
    }
    if job.frozen < quantised {
        job.frozen = quantised;
    }
    let mut totals = Totals {
        job,
        load: if quantised > 0 { int8::load } else { Scaling::load },
        input,
        output: input,
        frozen: 0,
        learned: 0,
        parameters: 0,
        packed: 0,
        work: 0,
        macs: 0,
    };
    each!(index in 0..steps.len() => {
        let layer = steps[index].layer;
        steps[index] = match plan_step(input, steps, index + 1, [quantised, bundled], job) {
            Ok(step) => Step { offset: totals.learned, packed: totals.packed, ..step },
            Err(misfit) => return Err(Error::Layer { number: index + 1, kind: layer.kind.name(), misfit }),
        };
        let recipe = &steps[index].recipe;
        totals.output = recipe.output;
        totals.macs += recipe.macs;
        totals.learned += recipe.weights + recipe.biases;
        totals.packed = totals.packed.saturating_add(recipe.packed);
        if index < job.frozen {
            totals.frozen = totals.learned;
        }
        if totals.learned > MAX_VALUES || totals.packed > MAX_VALUES {
            return Err(Error::TooLarge);
        }
    });
    if quantised > 0 {
        steps[steps[quantised - 1].holder - 1].recipe.dequantise = Some(int8::dequantise);
    }
    totals.parameters = totals.learned;
    each!(index in 0..steps.len() => {
        steps[index].statistics = totals.parameters;
        totals.parameters += steps[index].recipe.statistics;
    });
    totals.work = tri!(memory::lay_out(input, steps, job));
    Ok(totals)
}

/// Plans layer `number`, counted from 1, once those before it are planned. The first `quantised` are int8.
const fn plan_step(
    input: Shape,
    steps: &[Step],
    number: usize,
    [quantised, bundled]: [usize; 2],
    job: Job,
) -> Result<Step, Misfit> {
    let mut step = Step::new(steps[number - 1].layer);
    let (sources, mut shapes, mut fed_by_learner) = (step.layer.sources(number), [input; 2], false);
    each!(which in 0..2 => {
        match sources[which] {
            Some(source) if source >= number => return Err(Misfit::Source(source)),
            Some(source) if number > quantised && (step.layer.int8 || source < quantised) => return Err(Misfit::Int8Order),
            Some(source @ 1..) => {
                let holder = steps[source - 1].holder;
                (shapes[which], step.reads[which]) = (steps[source - 1].recipe.output, Some(holder));
                fed_by_learner |= holder > 0 && steps[holder - 1].recipe.backward.is_some();
            }
            source => step.reads[which] = source,
        }
    });
    if number < steps.len() && readers(steps, number) == 0 {
        return Err(Misfit::Unused);
    }
    if !(step.layer.leak > 0.0 && step.layer.leak <= 1.0) {
        return Err(Misfit::Leak(step.layer.leak));
    }
    let training = job.training && number > job.frozen;
    let pools = merges_next(steps, number);
    let setting = Setting {
        input: shapes[0],
        other: shapes[1],
        job,
        training,
        pools,
        input_dies: is_last_reader(steps, number),
        bundled: number <= bundled,
        kept: kept(steps, number + pools as usize),
    };
    step.sample_channels = if number == 1 { input.channels } else { 0 };
    step.recipe = tri!(if step.layer.int8 {
        int8::recipe(step.layer, number == 1, setting)
    } else {
        layers::recipe(step.layer.kind, setting)
    });
    if step.recipe.geometry.fold > 1 && !matches!(steps[number].layer.activation, Activation::None) {
        step.activation = steps[number].layer.activation;
    }
    let idle = step.recipe.copies && matches!(step.activation, Activation::None);
    step.holder = number;
    let merged = number > 1 && steps[number - 2].recipe.geometry.fold > 1;
    if idle || merged {
        // An int8 layer keeps its record, so that what is merged is no matter for the file.
        step.recipe = Recipe { weights: step.recipe.weights, ..Recipe::new(shapes[0], step.recipe.output) };
        step.holder = step.reads[0].expect("every layer has a source");
    }
    step.recipe.backward_scratch =
        step.recipe.backward_scratch.saturating_add(layers::own_gradient_len(&step.recipe, job));
    step.recipe.unbundles = number == bundled;
    let limited = matches!(step.activation, Activation::None)
        || (step.recipe.limits && step.activation.limits().is_some());
    if !step.layer.int8 && !limited {
        step.recipe.activate = Some(layers::activation::forward);
    }
    if !training || (step.recipe.weights == 0 && !fed_by_learner) {
        step.recipe.backward = None;
    }
    Ok(step)
}

/// The share of layer `number`'s outputs that a dropout just after it keeps.
const fn kept(steps: &[Step], number: usize) -> f32 {
    each!(index in number..steps.len() => {
        match steps[index].layer.kind {
            Kind::Dropout { rate } => return 1.0 - rate,
            Kind::Flatten => {}
            _ => break,
        }
    });
    1.0
}

const fn readers(steps: &[Step], number: usize) -> usize {
    let mut count = 0;
    each!(index in number..steps.len() => {
        let sources = steps[index].layer.sources(index + 1);
        each!(which in 0..2 => { count += matches!(sources[which], Some(source) if source == number) as usize });
    });
    count
}

/// Whether nothing after layer `number` looks back past it. That is more than it takes for its input to be
/// dead, but holds whichever layers share buffers.
const fn is_last_reader(steps: &[Step], number: usize) -> bool {
    each!(index in number..steps.len() => {
        let sources = steps[index].layer.sources(index + 1);
        each!(which in 0..2 => {
            if matches!(sources[which], Some(source) if source < number) {
                return false;
            }
        });
    });
    true
}

/// Whether layer `number` reads the one before it, and no other layer does.
pub(crate) const fn reads_alone(steps: &[Step], number: usize) -> bool {
    matches!(steps[number - 1].layer.sources(number)[0], Some(source) if source == number - 1)
        && readers(steps, number - 1) == 1
}

/// Whether layer `number` is a convolution that can pool its sums before it stores them. Activations
/// other than softmax never fall, so they may come after the pool.
const fn merges_next(steps: &[Step], number: usize) -> bool {
    if number >= steps.len() {
        return false;
    }
    let (conv, pool) = (&steps[number - 1].layer, &steps[number].layer);
    matches!(conv.kind, Kind::Conv { .. })
        && matches!(
            pool.kind,
            Kind::MaxPool(Window { size: [2, 2], stride: [2, 2], dilation: [1, 1], padding: Padding::Valid })
        )
        && reads_alone(steps, number + 1)
        && !conv.activation.is_softmax()
        && (matches!(pool.activation, Activation::None) || conv.leak == pool.leak)
        && conv.int8 == pool.int8
        && matches!(
            (conv.activation, pool.activation, conv.int8),
            (Activation::None, _, false) | (_, Activation::None, _)
        )
}
