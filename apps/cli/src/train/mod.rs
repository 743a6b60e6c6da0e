//! `picnn train`.

mod class_weights;
mod cluster;
mod files;
mod recipe;
mod start;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use picnn_std::cluster::Peers;
use picnn_std::report::Report;
use picnn_std::{Epoch, History, Model, Stop, Trainer};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::cluster::Ranks;
use self::files::Files;
use self::recipe::Recipe;
use self::start::{Origin, Start};
use self::summary::TestSet;
use crate::data::DataOptions;
use crate::guard;
use crate::output::{Output, count, note, percent};

#[derive(clap::Args)]
#[command(group = DataOptions::need_data())]
pub struct Train {
    /// A folder of IDX files, a CSV file, a .npy array, or a folder with a folder of pictures for each class
    /// [default: a built-in sample of MNIST]
    data: Option<PathBuf>,
    /// Data to test the finished model on [default: the test part of DATA, if it has one]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The labels of --test, where they have a file of their own
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
    /// Where to save the model, as .picnn, .xml or .onnx [default: model.picnn, or the next free name]
    #[arg(long, value_name = "FILE", value_parser = guard::model_name)]
    out: Option<PathBuf>,
    /// Write a page with the learning curves, the confusion matrix, the worst mistakes and the first kernels
    #[arg(long, value_name = "FILE.html", value_parser = guard::page_name)]
    report: Option<PathBuf>,
    /// Go on from where a run with the same data and options was stopped
    #[arg(long)]
    resume: bool,
    /// The seed of the starting weights, the shuffling and all else that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    origin: Origin,
    #[command(flatten)]
    recipe: Recipe,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    ranks: Ranks,
}

/// A run whose model is saved.
struct Trained {
    model: Model,
    history: History,
    saved: PathBuf,
    test: TestSet,
    report: Option<PathBuf>,
}

impl Train {
    pub fn run(self, out: &mut Output) -> Result<()> {
        // The other ranks are let go first, since they would take a long test for a silence.
        self.ranks.run(|peers| self.learn(peers, out))?.map_or(Ok(()), |trained| trained.present(out))
    }

    /// Only rank 0 has files, and a result.
    fn learn(&self, peers: &dyn Peers, out: &mut Output) -> Result<Option<Trained>> {
        let files = (peers.rank() == 0).then(|| Files::choose(self)).transpose()?;
        let Start { mut model, data, validation, test } = Start::prepare(self, peers)?;
        let (interrupt, bar) = (Arc::new(AtomicBool::new(false)), progress_bar()?);
        let exchange = self.ranks.exchange();
        let trainer =
            self.recipe.trainer(&data, self.origin.is_automatic(), exchange.rate_factor(peers.ranks()))?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, interrupt.clone())?;
        }
        let trainer = trainer.seed(self.seed).interrupt(&interrupt).cluster(peers).exchange(exchange);
        let trainer = validation.iter().fold(trainer, Trainer::validate_on);
        let Some(files) = files else { return Ok(trainer.fit(&mut model, &data).map(|_| None)?) };
        let trainer = trainer.checkpoint(&files.checkpoint).resume(self.resume);
        let trainer = trainer.on_step(|done, all| bar.set_position(done * 1000 / all.max(1)));
        let trainer = trainer.on_note(|text| bar.suspend(|| note(format_args!("note: {text}"))));
        let test = TestSet::choose(&trainer, &data, test)?;
        // A reader that has gone away must not cost the user the model.
        let history =
            trainer.on_epoch(|epoch| drop(bar.suspend(|| print_epoch(out, epoch)))).fit(&mut model, &data);
        bar.finish_and_clear();
        let history = history?;
        explain_stop(&history, &files);
        let saved = files.save(&model, history.stop == Stop::Interrupted)?;
        Ok(Some(Trained { model, history, saved, test, report: files.report }))
    }
}

impl Trained {
    /// Tests the model, and writes the report and the last result.
    fn present(self, out: &mut Output) -> Result<()> {
        let Self { model, history, saved, test, report } = self;
        let mut json = json!({
            "samples_per_s": history.samples_per_second,
            "model": saved.to_string_lossy(),
            "stop": stop_name(history.stop),
        });
        let mut summary = String::new();
        if history.stop != Stop::Interrupted {
            let test = test.prepared_for(&model)?;
            summary = test.summarise(&model, &mut json)?;
            if let Some(path) = report {
                let name = saved.to_string_lossy();
                Report::new(&name, &model)
                    .history(&history)
                    .tested_on(test.title(), &test.data)
                    .save(&path)?;
                note(format_args!("report: {}", path.display()));
            }
        }
        let speed = count(history.samples_per_second as u64);
        out.result(json, || format!("{summary}saved {}, trained at {speed} samples/s", saved.display()))
    }
}

fn progress_bar() -> Result<ProgressBar> {
    Ok(ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")?))
}

/// The PiCNN report's line: training error, validation accuracy, learning rate and time.
fn print_epoch(out: &mut Output, &Epoch { number, loss, validation, rate, seconds }: &Epoch) -> Result<()> {
    let (accuracy, rmse) = validation.map_or((None, None), |tested| (tested.accuracy, tested.rmse));
    let json = json!({
        "epoch": number,
        "loss": loss,
        "validation_loss": validation.map(|tested| tested.loss),
        "validation_accuracy": accuracy,
        "validation_rmse": rmse,
        "lr": rate,
        "seconds": seconds,
    });
    out.result(json, || {
        let accuracy = accuracy.map(|share| format!("validation accuracy {:>7}  ", percent(share)));
        let tested = accuracy.or(rmse.map(|rmse| format!("validation RMSE {rmse:.5}  "))).unwrap_or_default();
        format!("epoch {number:>3}  training error {loss:.5}  {tested}learning rate {rate:.2e}  time {seconds:.2} s")
    })?;
    out.flush()
}

fn stop_name(stop: Stop) -> &'static str {
    match stop {
        Stop::Epochs => "epochs",
        Stop::TargetError => "target_error",
        Stop::SmallGradient => "small_gradient",
        Stop::NoImprovement => "no_improvement",
        Stop::Interrupted => "interrupted",
    }
}

fn explain_stop(history: &History, files: &Files) {
    match history.stop {
        Stop::Epochs => {}
        Stop::TargetError => note("stopped: the training error reached its target"),
        Stop::SmallGradient => note("stopped: the gradient fell below its limit"),
        Stop::NoImprovement => note("stopped: the validation loss no longer improves"),
        Stop::Interrupted => note(format_args!(
            "interrupted: run the same command with --resume to go on from {}",
            files.checkpoint.display()
        )),
    }
    if let Some(best) = history.best {
        note(format_args!("keeping the weights of epoch {best}, the best"));
    }
}
