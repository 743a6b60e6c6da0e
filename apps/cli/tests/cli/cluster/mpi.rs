//! Real ranks, over TCP.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use picnn_std::cluster::{Cluster, Peers, launched_rank};
use picnn_std::{Error, Model};

use crate::made::{flowers, with_flowers};
use crate::scratch::{Run, Scratch, assert_within, number};

const PICNN: &str = env!("CARGO_BIN_EXE_picnn");
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Starts the shell's `line` on each rank, in a folder named after the rank `$R`, as if on a machine of its own.
fn start_bound(scratch: &Scratch, ranks: usize, binding: &str, line: &str) -> Child {
    let script = format!("R=$OMPI_COMM_WORLD_RANK; echo $$ >pid$R; mkdir -p $R; cd $R; exec {line}");
    let mut command = Command::new("timeout");
    command.args(["100", &format!("{REPOSITORY}/tests/cluster/mpirun"), "--mca", "mpi_yield_when_idle", "1"]);
    command.args(["--bind-to", binding, "-np", &ranks.to_string(), "sh", "-c", &script]);
    // Jobs that start together would race to make one folder for their sessions.
    command
        .current_dir(scratch.path("x").parent().unwrap())
        .env("TMPDIR", scratch.path("tmp/x").parent().unwrap());
    command.env("XDG_CACHE_HOME", scratch.path("cache"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn start(scratch: &Scratch, ranks: usize, options: &str) -> Child {
    start_bound(scratch, ranks, "none", &format!("{PICNN} train --cluster --json {options}"))
}

fn train(scratch: &Scratch, ranks: usize, options: &str) -> Run {
    start(scratch, ranks, options).into()
}

/// Insists that the job failed by itself, with one error that has `words`.
#[track_caller]
fn assert_failed(run: Run, words: &str) {
    assert!(!matches!(run.code, Some(0 | 124)), "it ended with {:?}: {}", run.code, run.messages);
    assert_eq!(run.messages.matches("error: ").count(), 1, "{}", run.messages);
    run.says(words);
}

fn signal(name: &str, process: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

fn after_two_epochs(mut job: Child) -> Child {
    let lines = BufReader::with_capacity(1, job.stdout.as_mut().unwrap()).lines();
    assert_eq!(lines.take(2).count(), 2);
    job
}

#[track_caller]
fn assert_same_weights(scratch: &Scratch, found: &str, expected: &str) {
    let [found, expected] = [found, expected].map(|name| Model::load(scratch.path(name)).unwrap());
    let gap = found.theta().iter().zip(expected.theta()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(gap < 2e-4 && found.scaling() == expected.scaling(), "the weights differ by {gap}");
}

/// Smooth, so that rounding does not grow by tipping a ReLU or a pool.
const NETWORK: &str = r#"
    input = [28, 28, 1]
    layers = [
      { type = "conv", maps = 4, kernel = 4, stride = 4 },
      { type = "batch_norm", activation = "tanh" },
      { type = "dropout", rate = 0.2 },
      { type = "dense", units = 10, activation = "softmax" },
    ]"#;

fn with_digits(more: &str) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("net.toml", NETWORK);
    let net = scratch.path("net.toml");
    let options = format!(
        "{REPOSITORY}/assets/digits --net {} --optimizer sgd --lr 0.02 --augment {more}",
        net.display()
    );
    (scratch, options)
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn two_and_three_ranks_give_one_machines_model_and_rank_0_alone_reports() {
    // An epoch has 3,600 samples, so its last batch has one.
    let (scratch, options) = with_digits("--epochs 2 --batch 59");
    let alone = scratch.ok(&format!("train {options} --json --out alone.picnn")).lines();
    for ranks in [2, 3] {
        let run =
            train(&scratch, ranks, &format!("{options} --sync --out m.picnn --report r.html")).succeeded();
        assert_same_weights(&scratch, "0/m.picnn", "alone.picnn");
        assert_eq!((run.lines().len(), run.messages.matches("data: ").count()), (3, 1));
        for (line, key) in [(0, "loss"), (1, "loss"), (1, "validation_loss"), (2, "test_accuracy")] {
            let expected = number(&alone[line], key);
            assert_within(&run.lines()[line], key, expected - 2e-3..expected + 2e-3);
        }
        assert!(!run.says(&format!("{ranks} ranks")).says("streamed").messages.contains("bound"));
        assert!(scratch.text("0/r.html").contains("<dt>epochs</dt><dd>2</dd>"));
        assert_eq!(fs::read_dir(scratch.path("1")).unwrap().count(), 0);
    }
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn the_default_learns_and_says_when_ranks_are_bound() {
    let line = format!("{PICNN} train --cluster --json --net lenet --epochs 4");
    let run = Run::from(start_bound(&Scratch::new(), 2, "core:overload-allowed", &line)).succeeded();
    assert_within(&run.last(), "test_accuracy", 0.93..);
    run.says("averaging the weights").says("a rate of 0.003 × 1.41").says("bound to one core: rank 0");
}

/// The cores to which a process has pinned threads.
fn pinned_cores(process: &str) -> BTreeSet<usize> {
    let only_core = |thread: fs::DirEntry| {
        let status = fs::read_to_string(thread.path().join("status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")?.trim().parse().ok())
    };
    fs::read_dir(format!("/proc/{}/task", process.trim())).unwrap().flatten().filter_map(only_core).collect()
}

#[test]
#[ignore = "needs Open MPI, root, and two cores"]
fn ranks_on_one_machine_are_pinned_to_cores_of_their_own() {
    for threads in ["", "--threads 1", "--threads 3"] {
        let (scratch, options) = with_digits(&format!("--epochs 100000 --pin {threads}"));
        let job = after_two_epochs(start(&scratch, 2, &options));
        let [first, second] = ["pid0", "pid1"].map(|file| pinned_cores(&scratch.text(file)));
        signal("TERM", &scratch.text("pid0"));
        Run::from(job).succeeded();
        assert!(!first.is_empty() && first.len() == second.len(), "{first:?} and {second:?}");
        assert!(first.is_disjoint(&second), "{first:?} and {second:?}");
    }
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn a_killed_rank_ends_the_job_which_resumes_on_other_ranks() {
    let (scratch, options) = with_digits("--epochs 12 --batch 100 --out m.picnn");
    scratch.ok(&format!("train {options}"));
    let job = after_two_epochs(start(&scratch, 3, &format!("{options} --sync")));
    signal("KILL", &scratch.text("pid2"));
    // Under Open MPI 5 the status may be that of a rank that lost its connection.
    assert!(!matches!(Run::from(job).code, Some(0 | 124)));
    assert!(!scratch.path("0/m.picnn").exists());
    let lines = train(&scratch, 2, &format!("{options} --sync --resume")).succeeded().lines();
    assert_within(&lines[0], "epoch", 2.0..);
    assert_same_weights(&scratch, "0/m.picnn", "m.picnn");
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn a_silent_rank_ends_the_job_and_a_signal_to_one_stops_all() {
    let (scratch, options) = with_digits("--epochs 100000 --out m.picnn --resume --deadline 5");
    let job = after_two_epochs(start(&scratch, 2, &options));
    signal("STOP", &scratch.text("pid1"));
    assert_failed(job.into(), "rank 0 has waited 5 s");

    let job = after_two_epochs(start(&scratch, 3, &options));
    signal("TERM", &scratch.text("pid1"));
    assert_eq!(Run::from(job).succeeded().says("--resume").last()["stop"], "interrupted");
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn ranks_that_differ_or_fail_end_the_job_with_one_error() {
    let scratch = Scratch::new();
    for (name, seed) in [("0/a.csv", 1), ("1/a.csv", 1), ("2/a.csv", 2), ("0/b.csv", 1)] {
        scratch.write(name, flowers(20, seed));
    }
    assert_failed(train(&scratch, 3, "a.csv"), "the ranks differ: the data");
    assert_failed(
        train(&scratch, 2, "--net $([ $R = 0 ] && echo lenet || echo paper)"),
        "differ: the network",
    );
    assert_failed(train(&scratch, 2, "b.csv"), "error: rank 1 (");
    assert_failed(train(&scratch, 2, "a.csv --out absent/m.picnn"), "cannot write absent/m.picnn");
}

#[test]
#[ignore = "needs Open MPI, and root"]
fn without_the_option_each_rank_saves_a_model_of_its_own() {
    let (scratch, line) =
        (with_flowers(), format!("{PICNN} train ../flowers.csv --seed $R --out ../m.picnn"));
    Run::from(start_bound(&scratch, 2, "none", &line)).succeeded().says("without --cluster");
    assert!(scratch.read("m.picnn") != scratch.read("m.rank-1.picnn"));
}

#[test]
#[ignore = "needs Open MPI, root, and `cargo build --example cluster`"]
fn the_librarys_example_trains() {
    let (scratch, example) = (with_flowers(), Path::new(PICNN).with_file_name("examples").join("cluster"));
    scratch.write("many.csv", flowers(1000, 3));
    let line = format!("{} ../many.csv m.picnn", example.display());
    assert_eq!(Run::from(start_bound(&scratch, 3, "none", &line)).succeeded().out.lines().count(), 2);
    assert_within(&scratch.result("eval 0/m.picnn more.csv"), "accuracy", 0.9..);
}

/// The ranks are this same test. Rank 1 catches its panic and lingers, while rank 0 waits for it.
#[test]
#[ignore = "needs Open MPI, and root"]
fn a_panic_ends_the_job_even_if_it_is_caught() {
    if launched_rank().is_some() {
        let work = |cluster: &Cluster| {
            // More than one call to MPI takes.
            let (mut values, mut bytes) = (vec![1.5; 3 << 19], vec![7; cluster.rank() * (3 << 19)]);
            cluster.sum(&mut values);
            cluster.broadcast(1, &mut bytes);
            assert!(values == vec![3.0; 3 << 19] && bytes == vec![7; 3 << 19]);
            assert_eq!(cluster.rank(), 0, "on purpose");
            cluster.sum(&mut values);
            Ok::<_, Error>(())
        };
        std::panic::catch_unwind(|| Cluster::run(Cluster::DEADLINE, work)).ok();
        std::thread::sleep(Duration::from_secs(200));
        return;
    }
    let (program, start) = (std::env::current_exe().unwrap(), Instant::now());
    let line = format!("{} a_panic_ends_the_job --ignored --nocapture", program.display());
    let run = Run::from(start_bound(&Scratch::new(), 2, "none", &line)).says("on purpose");
    assert!(start.elapsed() < Duration::from_secs(60) && run.messages.matches("panicked").count() == 1);
    assert_failed(run, "this rank has failed");
}
