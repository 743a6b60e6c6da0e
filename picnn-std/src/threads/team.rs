//! Shares out pieces of work that last only microseconds.
//!
//! Waking one of rayon's threads takes longer than such a piece, so they are kept awake through a step. And a
//! thread that has to share its core holds the others up, so the pieces are then done one after another for a
//! while. The pieces are the same either way, and so are the results.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::{Duration, Instant};

use picnn_core::{MAX_LANES, lanes};

/// How long a thread looks for more to do before it may sleep.
const PATIENCE: Duration = Duration::from_micros(500);

/// The least work that is worth handing to the pool from outside it, in multiply-adds over the lanes cubed.
/// That is some hundreds of microseconds with any vectors.
const WORTH_THE_POOL: u64 = 8_000;

/// The same from within the pool, in multiply-adds over the lanes. That is some tens of microseconds.
const WORTH_A_TEAM: u64 = 150_000;

thread_local! {
    /// Whether other threads may be waiting for this one, which must then not idle.
    static AWAITED: Cell<bool> = const { Cell::new(false) };
}

/// Whether sharing has lately saved more time than it has lost. Times are in nanoseconds.
struct Account {
    opened: Instant,
    saved: AtomicI64,
    /// From `opened`.
    resting_until: AtomicI64,
}

static ACCOUNT: LazyLock<Account> = LazyLock::new(|| Account {
    opened: Instant::now(),
    saved: Account::MOST.into(),
    resting_until: 0.into(),
});

impl Account {
    /// Enough to pay for a few of the operating system's interruptions.
    const MOST: i64 = 20_000_000;

    fn now(&self) -> i64 {
        self.opened.elapsed().as_nanos() as i64
    }

    fn is_resting(&self) -> bool {
        self.now() < self.resting_until.load(Relaxed)
    }

    /// A rest is so much longer than the loss before it that trying again costs little.
    fn add(&self, saved: i64) {
        let total = (self.saved.load(Relaxed) + saved).min(Self::MOST);
        self.saved.store(total.max(0), Relaxed);
        if total < -(PATIENCE.as_nanos() as i64) {
            self.resting_until.store(self.now() + (-50 * total).min(1_000_000_000), Relaxed);
        }
    }
}

/// How many threads to plan a prediction of so many multiply-adds for.
pub(crate) fn worth(macs: u64) -> usize {
    if macs > WORTH_A_TEAM * lanes(MAX_LANES) as u64 { rayon::current_num_threads() } else { 1 }
}

/// Runs `work`, which is about `macs` multiply-adds, with up to `threads` ready for the pieces that it [`join`]s.
pub(crate) fn together<R: Send>(threads: usize, macs: u64, work: impl FnOnce() -> R + Send) -> R {
    let is_brief = || macs < WORTH_THE_POOL * lanes(MAX_LANES).max(4).pow(3) as u64;
    if threads < 2
        || AWAITED.get()
        || ACCOUNT.is_resting()
        || (rayon::current_thread_index().is_none() && is_brief())
    {
        return work();
    }
    super::in_pool(|| {
        let (done, helpers) = (AtomicBool::new(false), threads.min(rayon::current_num_threads()) - 1);
        let finish = || {
            let result = awaited(work);
            done.store(true, Relaxed);
            (result, ACCOUNT.now())
        };
        let ((result, finished), ()) = rayon::join(finish, || stand_by(helpers, &done));
        ACCOUNT.add(finished - ACCOUNT.now());
        result
    })
}

/// Runs both tasks: within [`together`], perhaps at the same time.
pub(crate) fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    if !AWAITED.get() || ACCOUNT.is_resting() {
        first();
        return second();
    }
    let (start, running) = (ACCOUNT.now(), AtomicBool::new(false));
    let own = || {
        first();
        let finished = ACCOUNT.now();
        wait_while(|| running.load(Relaxed));
        finished
    };
    let other = || {
        running.store(true, Relaxed);
        awaited(second);
        running.store(false, Relaxed);
        rayon::current_thread_index()
    };
    let (finished, thread) = rayon::join(own, other);
    if thread != rayon::current_thread_index() {
        // Some of what a helper saves is lost again in the caches.
        ACCOUNT.add((finished - start) * 2 / 3 - (ACCOUNT.now() - finished));
    }
}

fn awaited<R>(work: impl FnOnce() -> R) -> R {
    let before = AWAITED.replace(true);
    let result = work();
    AWAITED.set(before);
    result
}

fn stand_by(threads: usize, done: &AtomicBool) {
    match threads {
        _ if AWAITED.get() => {}
        0 => {}
        1 => wait_while(|| !done.load(Relaxed)),
        _ => rayon::join(|| stand_by(threads / 2, done), || stand_by(threads - threads / 2, done)).0,
    }
}

/// Takes on other pieces meanwhile, and gives up when there have been none for a while.
fn wait_while(waiting: impl Fn() -> bool) {
    let mut busy = Instant::now();
    while waiting() && busy.elapsed() < PATIENCE {
        // Giving up the core takes longer than a piece takes to arrive, so it is done only now and then.
        for _ in 0..64 {
            match rayon::yield_now() {
                Some(rayon::Yield::Executed) => busy = Instant::now(),
                _ => std::hint::spin_loop(),
            }
            if !waiting() {
                return;
            }
        }
        std::thread::yield_now();
    }
}
