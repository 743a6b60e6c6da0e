//! Why a run ends, and what it leaves.

use picnn_std::{Adam, Error, Layer, Model, Optimizer, Schedule, Sgd, Stop, Trainer, Update};

use crate::support::*;

#[test]
fn early_stopping_keeps_the_best_epochs_weights() {
    let trainer = || Trainer::new().optimizer(Adam::new()).schedule(Schedule::Constant).validation(0.3);
    let (data, mut model) = (mislabelled(90), plain());
    let history = trainer().epochs(500).patience(4).fit(&mut model, &data).unwrap();
    let best = history.best.unwrap();
    assert_eq!((history.stop, history.epochs.len()), (Stop::NoImprovement, best + 4));
    let losses = Vec::from_iter(history.epochs.iter().map(|epoch| epoch.validation.unwrap().loss));
    assert!(losses.iter().all(|&loss| loss >= losses[best - 1]));
    assert_eq!(model.theta(), trained(plain(), trainer().epochs(best), &data).theta());

    let mut cut_short = plain();
    assert_eq!(trainer().epochs(best + 2).patience(4).fit(&mut cut_short, &data).unwrap().stop, Stop::Epochs);
    assert_eq!(cut_short.theta(), model.theta());
}

#[test]
fn it_stops_at_the_first_epoch_that_reaches_the_target_error() {
    let history = Trainer::new().rate(0.1).epochs(99).target_error(0.2).fit(&mut plain(), &bars(90)).unwrap();
    let (last, earlier) = history.epochs.split_last().unwrap();
    assert_eq!(history.stop, Stop::TargetError);
    assert!(last.loss <= 0.2 && !earlier.is_empty() && earlier.iter().all(|epoch| epoch.loss > 0.2));
}

#[test]
fn it_stops_once_the_gradient_is_small() {
    let (data, mut model) = (quantities(20, |a, b| [2.0 * a - b]), build([1, 1, 2], &[Layer::dense(1)]));
    let trainer = Trainer::new().rate(0.1).schedule(Schedule::Constant).epochs(5000).least_gradient(1e-4);
    assert_eq!(trainer.fit(&mut model, &data).unwrap().stop, Stop::SmallGradient);
    assert!(model.evaluate(&data).unwrap().rmse.unwrap() < 1e-3);
}

#[test]
fn divergence_is_an_error_that_leaves_the_model_as_it_was() {
    let mut model = build([1, 1, 2], &[Layer::dense(8), Layer::dense(1)]);
    let before = model.to_bytes();
    let result = Trainer::new().rate(1e3).fit(&mut model, &quantities(99, |a, _| [a]));
    assert_refused(result, &["diverged at step", "Lower the learning rate"]);
    assert!(model.to_bytes() == before);
}

#[test]
fn a_large_cost_on_some_samples_is_no_divergence() {
    let data = quantities(60, |a, _| [if a > 0.9 { 1e4 } else { 0.0 }]);
    let trainer = Trainer::new().normalise(picnn_std::Normalise::None).batch(1).epochs(2).validation(0.0);
    assert_eq!(trainer.fit(&mut regressor(1), &data).unwrap().stop, Stop::Epochs);
}

/// Spoils a weight at one step.
#[derive(Debug)]
struct Spoiler(u64);

impl Optimizer for Spoiler {
    fn step(&self, update: Update) {
        if update.count == self.0 {
            update.theta[0] = f32::NAN;
        }
        Sgd::new(0.9).step(update);
    }

    fn state_per_weight(&self) -> usize {
        1
    }
}

#[test]
fn weights_that_are_not_finite_never_replace_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    // Epochs have three steps, so this covers their middles, their ends and the run's end.
    for step in 4..=9 {
        let (path, mut epochs) = (folder.path().join(step.to_string()), 0);
        let trainer = Trainer::new().optimizer(Spoiler(step)).epochs(3).batch(10).validation(0.0);
        let trainer = trainer.checkpoint(&path).on_epoch(|_| epochs += 1);
        assert!(matches!(trainer.fit(&mut plain(), &bars(30)), Err(Error::Diverged { .. })));
        assert_eq!(epochs, (step - 1) / 3);
        assert!(Model::load(&path).unwrap().theta().iter().all(|weight| weight.is_finite()));
    }
}
