//! Twenty training steps against PyTorch's, which `tests/peers/steps.py` recorded.

use picnn_std::{
    Adagrad, Adam, Cost, Dataset, Learner, Model, Network, Normalise, Optimizer, RmsProp, Schedule, Setup,
    Sgd, Trainer,
};
use serde::Deserialize;

/// The largest difference allowed, as a share of 1 or of a larger value.
const TOLERANCE: f32 = 2e-5;

#[derive(Deserialize)]
struct Case {
    name: String,
    network: String,
    cost: String,
    optimizer: String,
    weight_decay: f32,
    schedule: String,
    rate: f32,
    batch: usize,
    epochs: usize,
    samples: Vec<f32>,
    targets: Targets,
    start: Vec<f32>,
    rates: Vec<f32>,
    losses: Vec<f32>,
    end: Vec<f32>,
    outputs: Vec<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Targets {
    Classes(Vec<u32>),
    Values(Vec<f32>),
}

fn cases() -> Vec<Case> {
    let lines = include_str!("../fixtures/pytorch.jsonl").lines();
    let cases: Vec<Case> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty() && cases.iter().all(|case| case.losses.len() == 20));
    cases
}

impl Case {
    fn model_and_data(&self) -> (Model, Dataset) {
        let mut model = self.network.parse::<Network>().unwrap().build(0).unwrap();
        model.theta_mut().copy_from_slice(&self.start);
        let data = Dataset::from_floats(model.input(), self.samples.clone()).unwrap();
        let data = match &self.targets {
            Targets::Classes(classes) => data.with_classes(classes.clone()),
            Targets::Values(values) => data.with_values(values.clone()),
        };
        (model, data.unwrap())
    }

    fn cost(&self) -> Cost {
        match self.cost.as_str() {
            "mse" => Cost::Mse,
            "cross_entropy" => Cost::CrossEntropy,
            "kl_divergence" => Cost::KlDivergence,
            other => panic!("unknown cost {other}"),
        }
    }

    fn optimizer(&self) -> Box<dyn Optimizer> {
        let weight_decay = self.weight_decay;
        match self.optimizer.as_str() {
            "momentum" => Box::new(Sgd { weight_decay, ..Sgd::new(0.9) }),
            "nesterov" => Box::new(Sgd { weight_decay, nesterov: true, ..Sgd::new(0.9) }),
            "adam" => Box::new(Adam { weight_decay, ..Adam::new() }),
            "adamw" => Box::new(Adam::with_decoupled_decay(weight_decay)),
            "adagrad" => Box::new(Adagrad { weight_decay, ..Adagrad::default() }),
            "rmsprop" => Box::new(RmsProp { weight_decay, ..RmsProp::default() }),
            other => panic!("unknown optimiser {other}"),
        }
    }

    fn schedule(&self) -> Schedule {
        match self.schedule.as_str() {
            "constant" => Schedule::Constant,
            "step" => Schedule::Step { every: 2, factor: 0.5 },
            "cosine" => Schedule::Cosine,
            "one_cycle" => Schedule::OneCycle,
            other => panic!("unknown schedule {other}"),
        }
    }

    #[track_caller]
    fn compare(&self, what: &str, ours: &[f32], theirs: &[f32]) {
        assert_eq!(ours.len(), theirs.len(), "{}: {what}", self.name);
        let differences = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs() / b.abs().max(1.0));
        let largest = differences.max_by(f32::total_cmp).unwrap();
        assert!(largest < TOLERANCE, "{}: {what} is {largest:e} from PyTorch's", self.name);
    }
}

#[test]
fn a_learner_takes_pytorchs_steps() {
    for case in cases() {
        let ((model, data), optimizer) = (case.model_and_data(), case.optimizer());
        let setup = Setup { cost: Some(case.cost()), ..Setup::new(case.batch) };
        let mut learner = Learner::new(model, &*optimizer, setup).unwrap();
        let part = data.parts(1).next().unwrap().unwrap();
        let examples: Vec<_> = part.examples().collect();
        let steps = examples.chunks(case.batch).cycle().zip(&case.rates);
        let losses: Vec<f32> = steps.map(|(batch, &rate)| learner.step(batch, rate).unwrap()).collect();
        case.compare("the loss", &losses, &case.losses);
        case.compare("θ", learner.model().theta(), &case.end);
    }
}

#[test]
fn a_trainer_ends_with_pytorchs_model() {
    for case in cases() {
        let (mut model, data) = case.model_and_data();
        Trainer::new()
            .boxed_optimizer(case.optimizer())
            .rate(case.rate)
            .schedule(case.schedule())
            .cost(case.cost())
            .batch(case.batch)
            .epochs(case.epochs)
            .normalise(Normalise::None)
            .validation(0.0)
            .shuffle(false)
            .fit(&mut model, &data)
            .unwrap();
        case.compare("θ", model.theta(), &case.end);
        case.compare("an output", &model.predict_all(&data).unwrap(), &case.outputs);
    }
}
