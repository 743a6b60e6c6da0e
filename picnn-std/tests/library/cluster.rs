//! Ranks that train together. They are threads here; `apps/cli/tests/cluster` runs them under MPI.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use picnn_std::cluster::{Exchange, Peers};
use picnn_std::{
    Adagrad, Adam, Augment, Dataset, History, Layer, Model, Normalise, Optimizer, Reader, Result, RmsProp,
    Schedule, Sgd, Stop, Trainer,
};

use crate::support::*;

const LOCAL: Exchange = Exchange::Weights { every: 3 };

/// A rank with a channel to and from each rank.
struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
    sums: AtomicUsize,
    /// What it says in place of its version.
    version: Option<&'static str>,
}

impl Thread {
    fn everyones(&self, own: &[u8]) -> Vec<Vec<u8>> {
        self.to.iter().for_each(|to| to.send(own.into()).unwrap());
        let from = self.from.lock().unwrap();
        from.iter().map(|from| from.recv_timeout(Duration::from_secs(60)).unwrap()).collect()
    }
}

impl Peers for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn sum(&self, values: &mut [f32]) {
        self.sums.fetch_add(1, Ordering::Relaxed);
        let all = self.everyones(bytemuck::cast_slice(values));
        values.fill(0.0);
        for theirs in all.iter().map(|bytes| bytemuck::pod_collect_to_vec::<u8, f32>(bytes)) {
            assert_eq!(theirs.len(), values.len());
            values.iter_mut().zip(theirs).for_each(|(sum, value)| *sum += value);
        }
    }

    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>) {
        if let Some(version) = self.version {
            *bytes = String::from_utf8_lossy(bytes).replacen(env!("CARGO_PKG_VERSION"), version, 1).into();
        }
        *bytes = self.everyones(bytes).swap_remove(from);
    }
}

/// What `work` gives on each of so many ranks.
fn on_ranks<T: Send>(ranks: usize, work: impl Fn(Thread) -> T + Sync) -> Vec<T> {
    let mut threads: Vec<_> = (0..ranks)
        .map(|rank| Thread { rank, to: vec![], from: Mutex::default(), sums: 0.into(), version: None })
        .collect();
    for pair in 0..ranks * ranks {
        let (sender, receiver) = channel();
        threads[pair / ranks].to.push(sender);
        threads[pair % ranks].from.get_mut().unwrap().push(receiver);
    }
    std::thread::scope(|scope| {
        let running: Vec<_> = threads.into_iter().map(|thread| scope.spawn(|| work(thread))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Each rank has a pool of its own, as it would on its own machine.
fn fit<'a>(
    trainer: Trainer<'a>,
    peers: &'a Thread,
    model: &Model,
    data: &Dataset,
) -> Result<(Model, History)> {
    let mut model = model.clone();
    let history = trainer.cluster(peers).threads(1 + peers.rank % 2).fit(&mut model, data)?;
    Ok((model, history))
}

/// The model that every rank ends with, and rank 0's history.
fn together<'t>(
    ranks: usize,
    trainer: impl Fn() -> Trainer<'t> + Sync,
    model: &Model,
    data: &Dataset,
) -> (Model, History) {
    let mut all = on_ranks(ranks, |peers| fit(trainer(), &peers, model, data).unwrap());
    for (theirs, history) in &all {
        assert!(theirs.to_bytes() == all[0].0.to_bytes());
        assert_eq!((history.stop, history.epochs.len()), (all[0].1.stop, all[0].1.epochs.len()));
    }
    all.swap_remove(0)
}

fn in_step<'a>() -> Trainer<'a> {
    Trainer::new()
        .epochs(2)
        .batch(7)
        .optimizer(picnn_std::Sgd::new(0.9))
        .rate(0.02)
        .exchange(Exchange::Gradients)
}

#[track_caller]
fn assert_as_one_machine(
    ranks: usize,
    trainer: impl Fn() -> Trainer<'static> + Sync,
    model: &Model,
    data: &Dataset,
) {
    let ((found, history), (expected, alone)) =
        (together(ranks, &trainer, model, data), together(1, &trainer, model, data));
    assert_ne!(expected.theta(), model.theta());
    assert_close(found.theta(), expected.theta(), 1e-4);
    assert_eq!((found.scaling(), history.stop, history.best), (expected.scaling(), alone.stop, alone.best));
    let figures = |history: History| -> Vec<f32> {
        let tested = history.epochs.iter().filter_map(|epoch| epoch.validation);
        let tested = tested.flat_map(|tested| [tested.loss, tested.accuracy.or(tested.rmse).unwrap()]);
        history.epochs.iter().flat_map(|epoch| [epoch.loss, epoch.rate]).chain(tested).collect()
    };
    assert_close(&figures(history), &figures(alone), 1e-4);
}

#[test]
fn summed_gradients_give_one_machines_model_however_the_batches_divide() {
    // With 9 ranks, some have no sample of a batch, or none to validate.
    for (ranks, samples) in [(2, 60), (3, 55), (4, 48), (9, 41)] {
        let trainer = || in_step().augment(Augment::STROKES).normalise(Normalise::Standard);
        assert_as_one_machine(ranks, trainer, &elaborate(), &bars(samples));
    }
}

#[test]
fn so_do_data_sorted_by_class_every_layer_and_frozen_layers() {
    let by_class: Vec<u32> = (0..3).flat_map(|class| (class..50).step_by(3)).collect();
    assert_as_one_machine(3, || in_step().shuffle(false), &elaborate(), &bars(50).select(&by_class));

    let narrow = Dataset::from_bytes([9, 8, 1], bar_pixels(36)).unwrap();
    let narrow = narrow.with_classes((0..3).cycle().take(50).collect()).unwrap();
    assert_as_one_machine(3, in_step, &everything().build(1).unwrap(), &narrow);

    let mut frozen = elaborate();
    frozen.freeze(2);
    assert_as_one_machine(8, in_step, &frozen, &bars(50));
}

#[test]
fn so_do_regression_every_optimiser_and_every_way_to_stop() {
    let data = quantities(80, |a, b| [1000.0 + 50.0 * a * b]);
    let optimizers: [&(dyn Fn() -> Box<dyn Optimizer> + Sync); _] = [
        &|| Box::new(Sgd { nesterov: true, ..Sgd::new(0.9) }),
        &|| Box::new(Adam::with_decoupled_decay(0.1)),
        &|| Box::new(Adagrad::default()),
        &|| Box::new(RmsProp::default()),
    ];
    for optimizer in optimizers {
        assert_as_one_machine(3, || in_step().rate(0.003).boxed_optimizer(optimizer()), &regressor(1), &data);
    }
    let long = || in_step().epochs(40).schedule(Schedule::Constant);
    assert_as_one_machine(2, || long().patience(1).validation(0.3), &plain(), &mislabelled(40));
    assert_as_one_machine(2, || long().target_error(0.5), &plain(), &bars(40));
    assert_as_one_machine(2, || long().least_gradient(0.5), &plain(), &bars(40));
}

#[test]
fn averaging_after_each_plain_step_is_one_step_on_all_the_batches() {
    // Uneven shares must be weighted, and dropout must follow the sample. The last stride has 2 samples.
    let model =
        build([SIDE, SIDE, 1], &[Layer::dense(8).tanh(), Layer::dropout(0.3), Layer::dense(3).softmax()]);
    let trainer = || in_step().optimizer(Sgd::new(0.0)).schedule(Schedule::Constant).validation(0.0);
    for samples in [44, 46] {
        let local =
            together(3, || trainer().exchange(Exchange::Weights { every: 1 }), &model, &bars(samples));
        let alone = together(1, || trainer().batch(21), &model, &bars(samples));
        assert_close(local.0.theta(), alone.0.theta(), 1e-5);
        assert_close(&[local.1.epochs[1].loss], &[alone.1.epochs[1].loss], 1e-5);
    }
}

#[test]
fn local_steps_learn_send_little_and_leave_frozen_weights_alone() {
    let trainer = || {
        Trainer::new()
            .epochs(12)
            .batch(4)
            .optimizer(picnn_std::Sgd::new(0.9))
            .rate(0.05)
            .validation(0.0)
            .exchange(LOCAL)
    };
    let mut model = elaborate();
    model.freeze(2);
    let (trained, _) = together(3, trainer, &model, &bars(120));
    assert!(accuracy(&trained, &bars(120)) > 0.9);
    for frozen in [0..model.plan().trainable().start, model.plan().steps()[1].statistics()] {
        assert_eq!(trained.theta()[frozen.clone()], model.theta()[frozen]);
    }
    let sums = on_ranks(3, |peers| fit(trainer(), &peers, &model, &bars(120)).map(|_| peers.sums).unwrap());
    // An epoch has 10 strides.
    assert_eq!(sums[0].load(Ordering::Relaxed), 12 * 4);
    assert_eq!(together(3, || trainer().least_gradient(1e9), &model, &bars(120)).1.stop, Stop::SmallGradient);
}

#[test]
fn local_steps_raise_only_a_rate_that_was_left_to_the_trainer() {
    let usual = || Trainer::new().epochs(1).schedule(Schedule::Constant);
    let rate = |trainer: &(dyn Fn() -> Trainer<'static> + Sync)| {
        together(4, trainer, &plain(), &bars(30)).1.epochs[0].rate
    };
    assert_eq!(rate(&usual), 0.006);
    assert_eq!(rate(&|| usual().rate(0.003)), 0.003);
    assert_eq!(rate(&|| usual().rate(0.003).raise_rate(true)), 0.006);
    assert_eq!(rate(&|| usual().exchange(Exchange::Gradients)), 0.003);
}

/// Only the last rank is told to stop, once rank 0 has seen `samples`. Only rank 0's checkpoint may be written.
fn interrupted(ranks: usize, exchange: Exchange, samples: u64) -> tempfile::TempDir {
    let (folder, flag, unset) =
        (tempfile::tempdir().unwrap(), AtomicBool::new(false), AtomicBool::new(false));
    let stops = on_ranks(ranks, |peers| {
        let trainer = in_step().exchange(exchange).checkpoint(folder.path().join(peers.rank.to_string()));
        let trainer =
            trainer.interrupt(if peers.rank == ranks - 1 { &flag } else { &unset }).on_step(|seen, _| {
                assert_eq!(peers.rank, 0);
                flag.store(seen >= samples, Ordering::Relaxed);
            });
        fit(trainer, &peers, &elaborate(), &bars(200)).unwrap().1.stop
    });
    assert_eq!(stops, vec![Stop::Interrupted; ranks]);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    folder
}

#[test]
fn a_run_resumes_on_any_number_of_ranks() {
    let whole = together(1, in_step, &elaborate(), &bars(200)).0;
    for (before, after, samples) in [(3, 2, 30), (2, 1, 200), (1, 4, 180)] {
        let folder = interrupted(before, Exchange::Gradients, samples);
        let steps = AtomicUsize::new(0);
        let resumed = on_ranks(after, |peers| {
            let trainer = in_step().checkpoint(folder.path().join(peers.rank.to_string())).resume(true);
            let trainer = trainer.on_step(|_, _| _ = steps.fetch_add(1, Ordering::Relaxed));
            fit(trainer, &peers, &elaborate(), &bars(200)).unwrap().0
        });
        assert!(steps.into_inner() <= 52 - samples as usize / 7);
        resumed.iter().for_each(|model| assert_close(model.theta(), whole.theta(), 1e-4));
    }
}

#[test]
fn local_steps_resume_and_see_each_sample_once() {
    let (folder, seen) = (interrupted(3, LOCAL, 60), Mutex::new(vec![]));
    let trainer = || in_step().exchange(LOCAL).checkpoint(folder.path().join("0")).resume(true);
    let watched = || trainer().on_step(|done, _| seen.lock().unwrap().push(done));
    assert_eq!(together(2, watched, &elaborate(), &bars(200)).1.epochs.len(), 2);
    // A round was 63 samples, and is now 42. The second may have been over before the flag was read.
    let seen = seen.into_inner().unwrap();
    assert!([63 + 42, 126 + 42].contains(&seen[0]) && seen.last() == Some(&360), "{seen:?}");
}

#[test]
fn ranks_that_differ_all_stop_and_say_how() {
    let refused = |words: &str, last: &(dyn Fn(Thread) -> Result<(Model, History)> + Sync)| {
        let usual = |peers| fit(in_step(), &peers, &plain(), &bars(30));
        for result in on_ranks(3, |peers| if peers.rank == 2 { last(peers) } else { usual(peers) }) {
            assert_refused(result.map(drop), &[words, "on rank 2 and", "on rank 0"]);
        }
    };
    refused("the data", &|peers| fit(in_step(), &peers, &plain(), &mislabelled(30)));
    refused("the network", &|peers| fit(in_step(), &peers, &elaborate(), &bars(30)));
    refused("the starting model", &|peers| {
        fit(in_step(), &peers, &plain().network().clone().build(2)?, &bars(30))
    });
    refused("the batch size is 8", &|peers| fit(in_step().batch(8), &peers, &plain(), &bars(30)));
    refused("what is exchanged", &|peers| fit(in_step().exchange(LOCAL), &peers, &plain(), &bars(30)));
    refused("the version of picnn is 0.0.7", &|peers| {
        fit(in_step(), &Thread { version: Some("0.0.7"), ..peers }, &plain(), &bars(30))
    });
    let never = Trainer::new().exchange(Exchange::Weights { every: 0 });
    assert_refused(never.fit(&mut plain(), &bars(30)), &["local steps", "at least 1"]);
}

#[test]
fn a_rank_holds_a_share_of_the_samples_and_gets_the_same_order() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/digits");
    let (all, shared) = (Dataset::open(path).unwrap(), Reader::new().ranks(4).open(path).unwrap());
    assert!(shared.is_streamed() && !all.is_streamed());
    assert!(shared.parts(8).all(|part| part.unwrap().len() <= all.len() / 4));
    let model = build([28, 28, 1], &[Layer::dense(10).softmax()]);
    let trainer = || in_step().epochs(1).batch(50);
    let (found, expected) = (together(4, trainer, &model, &shared), together(1, trainer, &model, &all));
    assert_close(found.0.theta(), expected.0.theta(), 1e-4);
}
