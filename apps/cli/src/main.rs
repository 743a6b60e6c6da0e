//! The `picnn` command. Each subcommand parses its options, then calls picnn-std.

mod bench;
mod claim;
mod completions;
mod convert;
mod data;
mod eval;
mod examples;
mod fetch;
mod guard;
mod info;
mod output;
mod precision;
mod predict;
mod quantize;
mod show;
mod source;
mod train;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use picnn_std::Threads;

use crate::output::{Output, note_error};

/// Trains, tests and runs convolutional networks.
#[derive(Parser)]
#[command(version, after_help = examples::GENERAL)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Write results as JSON, an object a line
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "General")]
    threads: Option<u16>,
    /// Keep each thread on a core of its own
    #[arg(long, global = true, help_heading = "General")]
    pin: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model, test it and save it
    #[command(after_help = examples::TRAIN)]
    Train(Box<train::Train>),
    /// Test a model on labelled data
    #[command(after_help = examples::EVAL)]
    Eval(eval::Eval),
    /// Run a model on pictures, tables or arrays
    #[command(after_help = examples::PREDICT)]
    Predict(predict::Predict),
    /// Draw a few samples with their labels, as they were read
    #[command(after_help = examples::SHOW)]
    Show(show::Show),
    /// Download MNIST or Fashion-MNIST, and print where it is
    #[command(after_help = examples::FETCH)]
    Fetch(fetch::Fetch),
    /// Show the layers of a model or a network, and the memory that it needs
    #[command(after_help = examples::INFO)]
    Info(info::Info),
    /// Time inference and training
    #[command(after_help = examples::BENCH)]
    Bench(bench::Bench),
    /// Make an int8 model of a float one, for a microcontroller
    #[command(after_help = examples::QUANTIZE)]
    Quantize(quantize::Quantize),
    /// Bring a model in from ONNX or TensorFlow Lite, or save one as .picnn, .xml or .onnx
    #[command(after_help = examples::CONVERT)]
    Convert(convert::Convert),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Completions),
}

fn run(Arguments { command, json, threads, pin }: Arguments) -> Result<ExitCode> {
    let count = if matches!(&command, Command::Bench(bench) if bench.only_counts()) {
        1
    } else {
        threads.map_or(0, usize::from)
    };
    Threads { count, pin }.run(|| {
        let out = &mut Output::new(json);
        match command {
            Command::Train(train) => train.run(out)?,
            Command::Eval(eval) => eval.run(out)?,
            Command::Predict(predict) => return predict.run(out),
            Command::Show(show) => show.run(out)?,
            Command::Fetch(fetch) => fetch.run(out)?,
            Command::Info(info) => info.run(out)?,
            Command::Bench(bench) => bench.run(out)?,
            Command::Quantize(quantize) => quantize.run(out)?,
            Command::Convert(convert) => convert.run(out)?,
            Command::Completions(completions) => completions.run(Arguments::command(), out)?,
        }
        out.flush().map(|()| ExitCode::SUCCESS)
    })?
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        note_error(&error);
        ExitCode::FAILURE
    })
}
