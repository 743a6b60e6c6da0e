//! A run that is broken off and resumed ends as an unbroken one does.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use picnn_std::{
    Adam, Augment, Cost, Dataset, Epoch, History, Layer, Model, Network, Normalise, Reader, Schedule, Stop,
    Trainer,
};

use crate::graphs;
use crate::support::*;

/// Goes on from the checkpoint at `path`, and is interrupted after `steps` steps.
fn run_for(steps: u64, trainer: Trainer, model: &mut Model, data: &Dataset, path: &Path) -> History {
    let (flag, mut taken) = (AtomicBool::new(steps == 0), 0);
    let trainer = trainer.checkpoint(path).resume(true).interrupt(&flag).on_step(|_, _| {
        taken += 1;
        flag.store(taken >= steps, Ordering::Relaxed);
    });
    trainer.fit(model, data).unwrap()
}

fn without_times(history: &History) -> (Vec<Epoch>, Stop, Option<usize>) {
    let epochs = history.epochs.iter().map(|&epoch| Epoch { seconds: 0.0, ..epoch });
    (epochs.collect(), history.stop, history.best)
}

/// Interrupts it before its first step and after every one.
#[track_caller]
fn assert_resumes(trainer: impl Fn() -> Trainer<'static>, start: &Model, data: &Dataset) -> Stop {
    let (folder, mut unbroken) = (tempfile::tempdir().unwrap(), start.clone());
    let expected = trainer().fit(&mut unbroken, data).unwrap();
    for run in 0.. {
        let mut model = start.clone();
        let history = run_for(run.min(1), trainer(), &mut model, data, &folder.path().join("state"));
        if history.stop != Stop::Interrupted {
            assert!(run > 5 && model.to_bytes() == unbroken.to_bytes());
            assert_eq!(without_times(&history), without_times(&expected));
            break;
        }
    }
    expected.stop
}

fn short() -> Trainer<'static> {
    Trainer::new().epochs(3).batch(8).validation(0.2)
}

#[test]
fn with_adam_batch_normalisation_dropout_and_augmentation() {
    assert_resumes(|| short().augment(Augment::STROKES), &elaborate(), &bars(35));
}

#[test]
fn with_momentum_and_the_accuracy_schedule() {
    assert_resumes(|| short().rate(0.05).schedule(Schedule::Accuracy).shuffle(false), &plain(), &bars(35));
}

#[test]
fn with_forks_and_several_outputs() {
    for name in graphs::FORKED {
        let model = graphs::network(name).build(1).unwrap();
        assert_resumes(short, &model, &graphs::lessons(&model, 35));
    }
}

#[test]
fn with_patience() {
    let trainer = || short().epochs(99).patience(2).rate(0.05).schedule(Schedule::Constant);
    assert_eq!(assert_resumes(trainer, &plain(), &mislabelled(35)), Stop::NoImprovement);
}

#[test]
fn in_regression_from_new_and_from_trained_weights() {
    let data = quantities(35, |a, b| [1e4 * a, b - 50.0]);
    assert_resumes(short, &regressor(2), &data);
    assert_resumes(short, &trained(regressor(2), short(), &data), &data);
}

#[test]
fn with_frozen_layers() {
    let mut model = trained(elaborate(), short(), &bars(35));
    model.freeze(2);
    assert_resumes(short, &model, &bars(35));
}

#[test]
fn on_streamed_data() {
    let folder = tempfile::tempdir().unwrap();
    let [images, labels] = ["images", "labels"].map(|name| folder.path().join(name));
    let header = [0x803, 70, SIDE as u32, SIDE as u32].map(u32::to_be_bytes).concat();
    fs::write(&images, [header, bar_pixels(70)].concat()).unwrap();
    fs::write(&labels, Vec::from_iter([0, 0, 8, 1, 0, 0, 0, 70].into_iter().chain((0..70).map(|i| i % 3))))
        .unwrap();
    let read = |memory| Reader::new().labels(&labels).memory(memory).open(&images).unwrap();
    assert!(read(4000).parts(8).count() > 2);
    assert_resumes(short, &elaborate(), &read(4000));

    let path = folder.path().join("state");
    run_for(2, short(), &mut plain(), &read(4000), &path);
    assert_refused(
        short().checkpoint(path).resume(true).fit(&mut plain(), &read(1 << 20)),
        &["memory budget"],
    );
}

#[test]
fn on_another_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let conv = picnn_std::Layer::conv(32, 3).relu();
    let start = build([SIDE, SIDE, 1], &[conv, conv, picnn_std::Layer::dense(3).softmax()]);
    let (data, path) = (bars(35), folder.path().join("state"));
    run_for(3, short().threads(3), &mut start.clone(), &data, &path);
    let resumed = trained(start.clone(), short().threads(1).checkpoint(path).resume(true), &data);
    assert!(resumed.to_bytes() == trained(start, short().threads(3), &data).to_bytes());
}

#[test]
fn from_the_checkpoint_that_a_kill_would_leave() {
    let folder = tempfile::tempdir().unwrap();
    let [path, left] = ["state", "left"].map(|name| folder.path().join(name));
    let copy = |done, _| _ = (done == 36).then(|| fs::copy(&path, &left).unwrap());
    let unbroken = trained(elaborate(), short().checkpoint(&path).on_step(copy), &bars(35));
    let mut first = None;
    let trainer =
        short().checkpoint(&left).resume(true).on_epoch(|epoch| _ = first.get_or_insert(epoch.number));
    assert!(trained(elaborate(), trainer, &bars(35)).to_bytes() == unbroken.to_bytes());
    assert_eq!(first, Some(2));
}

#[test]
fn a_checkpoint_opens_as_the_model_so_far() {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), elaborate());
    let path = folder.path().join("state");
    run_for(5, short(), &mut model, &bars(35), &path);
    assert!(Model::load(path).unwrap().to_bytes() == model.to_bytes());
}

#[test]
fn changed_data_settings_or_weights_are_refused() {
    let (folder, data) = (tempfile::tempdir().unwrap(), bars(35));
    let path = folder.path().join("state");
    run_for(5, short(), &mut plain(), &data, &path);
    let saved = fs::read(&path).unwrap();
    let resume =
        |trainer: Trainer, mut model, data| trainer.checkpoint(&path).resume(true).fit(&mut model, data);
    for (trainer, what) in [
        (short().seed(1), "the seed was 0 and is now 1"),
        (short().epochs(4), "epochs was 3 and is now 4"),
        (short().batch(9), "batch size"),
        (short().optimizer(Adam::new()), "optimiser"),
        (short().optimizer(Adam::with_decoupled_decay(0.01)).rate(0.5), "learning rate"),
        (short().schedule(Schedule::Cosine), "schedule"),
        (short().cost(Cost::Mse), "cost"),
        (short().normalise(Normalise::Standard), "normalisation"),
        (short().augment(Augment::PHOTOS), "augmentation"),
        (short().shuffle(false), "shuffling"),
        (short().target_error(0.1), "target error"),
        (short().least_gradient(0.1), "least gradient"),
        (short().patience(1), "patience"),
        (short().validation(0.4), "training samples"),
    ] {
        assert_refused(resume(trainer, plain(), &data), &["cannot resume", what]);
    }
    let mut pixels = bar_pixels(35);
    pixels[1234] ^= 1;
    let retouched = Dataset::from_bytes(data.shape(), pixels).unwrap();
    let retouched = retouched.with_classes((0..35).map(|i| i % 3).collect()).unwrap();
    let changed =
        [retouched.with_class_names(data.class_names()).unwrap(), mislabelled(35), data.shuffled(1)];
    changed.iter().for_each(|data| assert_refused(resume(short(), plain(), data), &["data's fingerprint"]));
    assert_refused(resume(short(), plain().network().clone().build(2).unwrap(), &data), &["starting model"]);
    assert!(fs::read(&path).unwrap() == saved);
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let (folder, data) = (tempfile::tempdir().unwrap(), bars(35));
    let path = folder.path().join("state");
    run_for(5, short(), &mut plain(), &data, &path);
    let good = fs::read(&path).unwrap();
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 4], &good[at + 1..]].concat();
    let spoilt = (0..good.len()).step_by(199).flat_map(|at| [flipped(at), good[..at].to_vec()]);
    for bytes in spoilt.chain([flipped(good.len() - 1), Model::load(&path).unwrap().to_bytes()]) {
        fs::write(&path, bytes).unwrap();
        assert_refused(
            short().checkpoint(&path).resume(true).fit(&mut plain(), &data),
            &["state", "damaged"],
        );
    }
}

#[test]
fn counts_that_no_run_reaches_are_refused() {
    let (folder, data) = (tempfile::tempdir().unwrap(), bars(35));
    let path = folder.path().join("state");
    run_for(5, short(), &mut plain(), &data, &path);
    let good = fs::read(&path).unwrap();
    // The list of five counts follows the last line of the description.
    let counts = 9 + good.windows(9).position(|bytes| bytes == b"\n\x28\0\0\0\0\0\0\0").unwrap();
    for count in 0..4 {
        let mut bytes = good[..good.len() - 8].to_vec();
        bytes[counts + 8 * count..][..8].fill(0xff);
        bytes.extend(twox_hash::XxHash64::oneshot(0, &bytes).to_le_bytes());
        fs::write(&path, bytes).unwrap();
        assert_refused(short().checkpoint(&path).resume(true).fit(&mut plain(), &data), &["damaged"]);
    }
}

#[test]
fn a_wide_table_goes_on_without_gates_from_the_first_version() {
    let mut random = fastrand::Rng::with_seed(1);
    let data = Dataset::from_floats([1, 1, 40], Vec::from_fn(40 * 60, |_| random.f32())).unwrap();
    let data = data.with_classes([0, 1].repeat(30)).unwrap();
    let hidden = [Layer::dense(128).tanh(), Layer::dense(64).relu(), Layer::dense(64).from(0), Layer::add(2)];
    let earlier = build([1, 1, 40], &[&hidden[..], &[Layer::dense(2).softmax()]].concat());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    run_for(3, short(), &mut earlier.clone(), &data, &path);

    // The version follows the word and its own length, and a checksum ends the file.
    let mut bytes = fs::read(&path).unwrap();
    let word = bytes.windows(6).position(|word| word == b"resume").unwrap();
    bytes[word + 6 + 8] = 1;
    let (contents, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = twox_hash::XxHash64::oneshot(0, contents).to_le_bytes();
    fs::write(&path, bytes).unwrap();

    let mut model = Network::for_data(&data).unwrap().build(1).unwrap();
    assert_ne!(model.network(), earlier.network());
    short().checkpoint(&path).resume(true).fit(&mut model, &data).unwrap();
    assert_eq!(model.to_bytes(), trained(earlier, short(), &data).to_bytes());
}
