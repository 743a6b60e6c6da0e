//! Results repeat, and do not depend on the threads beyond rounding.

use picnn_std::core::Job;
use picnn_std::{Augment, Dataset, Layer, Model, Schedule, Sgd, Threads, Trainer};

use crate::support::*;

/// Large enough for its batches and its layers to be shared among threads.
fn wide(between: Layer) -> Model {
    let conv = Layer::conv(24, 3).same().tanh();
    build([SIDE, SIDE, 1], &[conv, between, conv, Layer::dropout(0.3), Layer::dense(3).softmax()])
}

fn train(model: &Model, threads: usize, batch: usize, seed: u64) -> Model {
    let trainer = Trainer::new().optimizer(Sgd::new(0.9)).rate(0.002).schedule(Schedule::Constant).epochs(2);
    trained(
        model.clone(),
        trainer.augment(Augment::STROKES).threads(threads).batch(batch).seed(seed),
        &bars(50),
    )
}

#[test]
fn the_same_seed_and_threads_give_the_same_bytes() {
    for model in [wide(Layer::dropout(0.1)), wide(Layer::batch_norm())] {
        for threads in [1, 3] {
            let first = train(&model, threads, 16, 1).to_bytes();
            assert!(first == train(&model, threads, 16, 1).to_bytes());
            assert!(first != train(&model, threads, 16, 2).to_bytes());
        }
    }
}

#[test]
fn thread_counts_agree_to_rounding() {
    let mut work_was_shared = false;
    for model in [wide(Layer::dropout(0.1)), wide(Layer::batch_norm())] {
        for batch in [2, 19] {
            let alone = train(&model, 1, batch, 1);
            for threads in [2, 5] {
                let shared = train(&model, threads, batch, 1);
                assert_close(shared.theta(), alone.theta(), 1e-4);
                work_was_shared |= shared.theta() != alone.theta();
            }
        }
    }
    assert!(work_was_shared);
}

#[test]
fn one_model_serves_many_threads() {
    let (data, model) = (bars(30), trained(elaborate(), Trainer::new().epochs(1), &bars(30)));
    let part = whole(&data);
    let predict = |model: &Model| Vec::from_iter((0..30).map(|i| model.predict(part.sample(i)).unwrap()));
    let expected = predict(&model.clone());
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(predict(&model), expected));
        }
    });
}

#[test]
fn threads_share_a_large_frame_and_give_the_same_bytes() {
    let block =
        [Layer::conv(48, 1).relu(), Layer::depthwise(3).same().relu(), Layer::conv(8, 1), Layer::add(1)];
    let float = build([96, 96, 1], &[&[Layer::conv(8, 3).same()], &block[..], &[Layer::conv(2, 1)]].concat());
    let mut random = fastrand::Rng::with_seed(1);
    let frame: Vec<u8> = (0..2 * 96 * 96).map(|_| random.u8(..)).collect();
    let int8 =
        float.quantize_closest(&Dataset::from_bytes([96, 96, 1], frame.clone()).unwrap()).unwrap().model;
    assert!(
        int8.network()
            .plan(Job::infer().here().threads(3))
            .unwrap()
            .steps()
            .iter()
            .any(|step| step.chain().is_some())
    );
    for (model, tolerance) in [(float, 1e-5), (int8, 0.0)] {
        let [alone, shared] = [1, 3].map(|count| {
            // A model plans for the threads that it first predicts on.
            let model = model.try_clone().unwrap();
            Threads { count, pin: false }.run(|| model.predict(&frame[..96 * 96])).unwrap().unwrap()
        });
        assert_close(&shared, &alone, tolerance);
    }
}

#[test]
fn a_pool_has_the_threads_asked_for() {
    assert_eq!(Threads { count: 3, pin: false }.run(rayon::current_num_threads).unwrap(), 3);
    assert_refused(Threads { count: 5000, pin: false }.run(|| ()), &["5000", "at most 1024"]);
}

#[cfg(target_os = "linux")]
#[test]
fn pinning_stays_within_the_allowed_cores() {
    let allowed = || core_affinity::get_core_ids().unwrap();
    let pinned = move |count| Threads { count, pin: true }.run(|| rayon::broadcast(|_| allowed())).unwrap();
    let (cores, count) = (allowed(), allowed().len() + 1);
    assert_eq!(pinned(count), Vec::from_iter(cores.iter().cycle().take(count).map(|&core| vec![core])));
    assert_eq!(allowed(), cores, "the caller is left free");

    let last = cores[cores.len() - 1];
    let confined = std::thread::spawn(move || core_affinity::set_for_current(last).then(|| pinned(2)));
    assert_eq!(confined.join().unwrap().unwrap(), [[last], [last]]);
}
