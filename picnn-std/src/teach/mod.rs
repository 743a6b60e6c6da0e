//! From a folder of pictures to a trained model, in one call.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::{Adam, Advice, Dataset, Error, Model, Network, Result, Stop, Threads, Trainer};

/// What a [`Teacher`] tells its callback.
#[derive(Debug)]
#[non_exhaustive]
pub enum Teaching<'a> {
    /// A sentence for the user.
    Note(&'a str),
    /// The share of the work that is done, from 0 to 1.
    Progress(f32),
    /// A first model, to use while a better one is trained.
    Usable(&'a Model),
}

/// Trains a classifier on a folder of pictures, as `picnn train` does when it is given no options.
pub struct Teacher<'a> {
    seed: u64,
    threads: Option<Threads>,
    interrupt: Option<&'a AtomicBool>,
    on_progress: Box<dyn FnMut(Teaching) + Send + 'a>,
}

impl Default for Teacher<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Teacher<'a> {
    /// A teacher with every default.
    pub fn new() -> Self {
        Self { seed: 0, threads: None, interrupt: None, on_progress: Box::new(|_| ()) }
    }

    /// The seed of all that is random. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs on so many threads of its own. The default is rayon's current pool.
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(Threads { count, pin: false }), ..self }
    }

    /// Ends with [`Error::Interrupted`] soon after `flag` is set.
    pub fn interrupt(self, flag: &'a AtomicBool) -> Self {
        Self { interrupt: Some(flag), ..self }
    }

    /// Calls `callback` as the work goes on.
    pub fn on_progress(self, callback: impl FnMut(Teaching) + Send + 'a) -> Self {
        Self { on_progress: Box::new(callback), ..self }
    }

    /// Learns from a folder that has a folder of pictures for each class. It saves nothing.
    pub fn teach(self, folder: impl AsRef<Path>) -> Result<Model> {
        let folder = folder.as_ref();
        match self.threads {
            Some(threads) => threads.run(|| self.learn(folder))?,
            None => self.learn(folder),
        }
    }

    fn learn(mut self, folder: &Path) -> Result<Model> {
        let data = Dataset::open(folder)?;
        data.notes().iter().for_each(|note| (self.on_progress)(Teaching::Note(note)));
        let classes = data.class_names().len();
        Error::require(classes >= 2, "the number of classes that have pictures", classes, "at least 2")?;
        let mut model = Network::for_data(&data)?.build(self.seed)?;
        let advice = Advice::for_data(&data);
        let trainer = Trainer::new().seed(self.seed).rate(advice.rate);
        let trainer = trainer.optimizer(Adam::with_decoupled_decay(advice.weight_decay));
        let trainer = advice.augment.into_iter().fold(trainer, Trainer::augment);
        let trainer = Advice::class_weights(&data).into_iter().fold(trainer, Trainer::class_weights);
        let trainer = self.interrupt.into_iter().fold(trainer, Trainer::interrupt);
        let report = |done, all| (self.on_progress)(Teaching::Progress(done as f32 / all as f32));
        let history = trainer.on_step(report).fit(&mut model, &data)?;
        if history.stop == Stop::Interrupted { Err(Error::Interrupted) } else { Ok(model) }
    }
}
