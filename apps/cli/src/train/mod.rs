//! `picnn train`.

mod files;
mod recipe;
mod start;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use picnn_std::{Epoch, History, Model, Stop};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::files::Files;
use self::recipe::Recipe;
use self::start::{Origin, Start};
use crate::data::DataOptions;
use crate::output::{Output, count, note, percent};

#[derive(clap::Args)]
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
    /// Where to save the model, as .picnn or .xml [default: model.picnn, or the next free name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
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
}

impl Train {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let files = Files::choose(&self)?;
        let Start { mut model, data, test } = Start::prepare(&self)?;
        let (interrupt, bar) = (Arc::new(AtomicBool::new(false)), progress_bar()?);
        let trainer = self.recipe.trainer(&model, &data, self.origin.is_automatic())?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, interrupt.clone())?;
        }
        let trainer =
            trainer.seed(self.seed).checkpoint(&files.checkpoint).resume(self.resume).interrupt(&interrupt);
        let trainer = trainer.on_step(|done, all| bar.set_position(done * 1000 / all.max(1)));
        // A reader that has gone away must not cost the user the model.
        let history =
            trainer.on_epoch(|epoch| drop(bar.suspend(|| report(out, epoch)))).fit(&mut model, &data);
        bar.finish_and_clear();
        let history = history?;
        explain_stop(&history, &files);
        let saved = files.save(&model, history.stop == Stop::Interrupted)?;
        let tested = test
            .filter(|_| history.stop != Stop::Interrupted)
            .map(|test| model.evaluate(&test))
            .transpose()?;
        let mut json = json!({ "samples_per_s": history.samples_per_second, "model": saved.to_string_lossy(), "stop": stop_name(history.stop) });
        match tested.as_ref().map(|tested| (tested.accuracy(), tested.rmse)) {
            Some((Some(accuracy), _)) => json["test_accuracy"] = accuracy.into(),
            Some((_, rmse)) => json["test_rmse"] = rmse.into(),
            None => {}
        }
        out.result(json, || {
            let tested =
                tested.map_or(String::new(), |tested| format!("test {}\n", crate::eval::summary(&tested)));
            format!(
                "{tested}saved {}, trained at {} samples/s",
                saved.display(),
                count(history.samples_per_second as u64)
            )
        })
    }
}

fn progress_bar() -> Result<ProgressBar> {
    Ok(ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left")?))
}

/// The PiCNN report's line: training error, validation accuracy, learning rate and time.
fn report(out: &mut Output, &Epoch { number, loss, validation, rate, seconds }: &Epoch) -> Result<()> {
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

/// One line on what is about to be trained.
fn summarise(model: &Model, data: &picnn_std::Dataset, network: &str) {
    let targets = match data.class_names().len() {
        0 => format!("{} target values each", data.target_width()),
        classes => format!("{classes} classes"),
    };
    let streamed = if data.is_streamed() { ", streamed from disk" } else { "" };
    note(format_args!("data: {} samples of {}, {targets}{streamed}", count(data.len()), data.shape()));
    note(format_args!("network: {network}, {} parameters", count(model.theta().len())));
}
