//! From a draft to a model.

use picnn_core::{Job, Scales, Scaling};

use super::{Draft, Role, Step};
use crate::buffer::Buffer;
use crate::memory::with_capacity;
use crate::model::Labels;
use crate::model::exchange::arranged::Arranged;
use crate::model::exchange::{Problem, require};
use crate::model::parts::Part;
use crate::{Error, Kind, Layer, Model, Network, Plan};

impl Draft {
    /// The names of the tensors at which the error function is still needed by itself.
    pub fn lone_erfs(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.role == Role::Erf).map(|step| step.name.as_str())
    }

    /// Arithmetic on the input becomes the model's preprocessing, if it `may_scale`.
    pub fn into_model(mut self, may_scale: bool) -> Result<Model, Problem> {
        let scaling = self.merge(may_scale);
        self.start_with_input();
        let most = picnn_core::MAX_LAYERS;
        require(self.steps.len() <= most + 1, format_args!("more than {most} layers"))?;
        let mut network = Network::new(self[0].shape);
        for (step, before) in self.steps[1..].iter().zip(0..) {
            let layer = Layer { int8: step.int8.is_some(), ..step.part.layer };
            network.layers.push(if step.inputs == [before] { layer } else { layer.reading(&step.inputs) });
            if !step.name.is_empty() {
                network = network.called(&step.name);
            }
        }
        let theta = self.theta(&network.plan(Job::infer())?, Scaling(&scaling))?;
        drop(self);
        Ok(Model::assemble(network, theta, Labels { scaling, ..Labels::default() })?)
    }

    fn theta(&self, plan: &Plan, scaling: Scaling) -> Result<Buffer<f32>, Problem> {
        let mut theta = Buffer::zeros(plan.parameters())?;
        for (planned, step) in plan.steps().iter().zip(&self.steps[1..]) {
            let Part { biases, statistics, .. } = &step.part;
            let Some(own) = &step.int8 else {
                step.write_weights(&mut theta[planned.weights()])?;
                theta[planned.biases()].copy_from_slice(biases);
                theta[planned.statistics()].copy_from_slice(statistics);
                continue;
            };
            // A layer that reads floats, or nothing, makes no use of its input's scale.
            let mut inputs: Vec<_> =
                step.inputs.iter().map(|&input| self[input].affine().unwrap_or(own.sums)).collect();
            inputs.resize(inputs.len().max(1), own.sums);
            let scales = Scales {
                inputs: &inputs,
                sums: own.sums,
                output: own.output,
                weights: &own.weights,
                biases: &own.biases,
            };
            let written = match step.kernels.as_ref().map_or(Ok(None), Arranged::bytes)? {
                Some(bytes) => planned.quantise_bytes(&bytes, biases, &scales, scaling, &mut theta),
                None => planned.quantise(&step.floats()?, &scales, scaling, &mut theta),
            };
            written.map_err(Error::from)?;
        }
        Ok(theta)
    }

    /// The first layer says whether the input is int8, so it must be of the input's type. An int8 one must read it.
    fn start_with_input(&mut self) {
        let input = &self[0];
        let suits = |first: &Step| match input.int8 {
            Some(_) => first.int8.is_some() && first.inputs.contains(&0),
            None => first.int8.is_none(),
        };
        if self.steps.get(1).is_some_and(suits) {
            return;
        }
        let identity = Step::identity(0, input.shape, input.affine());
        self.steps.iter_mut().flat_map(|step| &mut step.inputs).for_each(|input| *input += 1);
        self.steps.insert(1, identity);
    }
}

impl Step {
    fn write_weights(&self, to: &mut [f32]) -> Result<(), Problem> {
        match &self.kernels {
            Some(kernels) => kernels.write_real(to)?,
            None => to.copy_from_slice(&self.part.weights),
        }
        for factors in &self.factors {
            let run = if matches!(self.kind(), Kind::Depthwise(_)) { 1 } else { to.len() / factors.len() };
            for (run, factor) in to.chunks_mut(run).zip(factors.iter().cycle()) {
                run.iter_mut().for_each(|weight| *weight *= factor);
            }
        }
        Ok(())
    }

    /// Its weights, biases and statistics, end to end.
    fn floats(&self) -> Result<Vec<f32>, Problem> {
        let Part { biases, statistics, .. } = &self.part;
        let mut floats = with_capacity(self.weights_len() + biases.len() + statistics.len())?;
        floats.resize(self.weights_len(), 0.0);
        self.write_weights(&mut floats)?;
        floats.extend(biases.iter().chain(statistics));
        Ok(floats)
    }
}
