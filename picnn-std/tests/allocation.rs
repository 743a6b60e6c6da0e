//! Steady training and predicting allocate nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use picnn_std::{Adam, Augment, Layer, Learner, Network, Sample, Setup, Target, Threads};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Set on the pool's threads, since the test harness allocates when it likes.
    static COUNTED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

#[expect(unsafe_code, reason = "an allocator is an unsafe trait")]
// SAFETY: every call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(COUNTED.get().into(), Ordering::Relaxed);
        // SAFETY: the caller keeps the contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System.alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations in ten calls, after one to warm up.
fn allocations(mut work: impl FnMut()) -> usize {
    work();
    rayon::broadcast(|_| COUNTED.set(true));
    let before = ALLOCATIONS.load(Ordering::Relaxed);
    (0..10).for_each(|_| work());
    let count = ALLOCATIONS.load(Ordering::Relaxed) - before;
    rayon::broadcast(|_| COUNTED.set(false));
    count
}

#[test]
fn a_steady_step_and_a_steady_prediction_allocate_nothing() {
    let pixels: Vec<u8> = (0..=255).collect();
    let batch = [(Sample::Bytes(&pixels), Target::Class(1)); 16];
    for (count, between) in [(1, Layer::dropout(0.1)), (2, Layer::dropout(0.1)), (2, Layer::batch_norm())] {
        let conv = Layer::conv(16, 3).tanh();
        let layers = vec![conv, between, conv, Layer::max_pool(2), Layer::dense(2).softmax()];
        let model = Network { layers, ..Network::new([16, 16, 1]) }.build(1).unwrap();
        let check = || {
            // Rayon's threads allocate as they start, and when they first look for work.
            (0..20).for_each(|_| _ = rayon::broadcast(|_| rayon::yield_now()));
            let setup = Setup { augment: Some(Augment::STROKES), ..Setup::new(batch.len()) };
            let (mut learner, mut outputs) = (Learner::new(model, Adam::new(), setup).unwrap(), vec![]);
            assert_eq!(allocations(|| _ = learner.step(&batch, 0.001).unwrap()), 0);
            assert_eq!(allocations(|| learner.model().predict_into(&pixels[..], &mut outputs).unwrap()), 0);
            assert_eq!(allocations(|| _ = learner.model().classify(&pixels[..]).unwrap()), 0);
            assert_eq!(allocations(|| _ = learner.model().predict(&pixels[..]).unwrap()), 10);
        };
        Threads { count, pin: false }.run(check).unwrap();
    }
    // Not a test of its own, which would run beside this one and share its count.
    #[cfg(feature = "digits")]
    reading_digits_allocates_nothing();
}

#[cfg(feature = "digits")]
fn reading_digits_allocates_nothing() {
    use picnn_std::digits::{Demo, DigitReader, Frame};

    let samples = picnn_std::Dataset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/digits")).unwrap();
    let (mut demo, mut reader) = (Demo::new(&samples, 320, 240), DigitReader::new().unwrap());
    let (mut pixels, mut number, mut digits) = (vec![0; 320 * 240], 0, 0);
    let read = || {
        number += 60;
        demo.draw(number, &mut pixels);
        digits += reader.read(Frame::new(&pixels, 320, 240, 320).unwrap()).unwrap().len();
    };
    assert_eq!(Threads { count: 1, pin: false }.run(|| allocations(read)).unwrap(), 0);
    assert!(digits > 10);
}
