//! Signals, kills, closed pipes and `--resume`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::time::Duration;

use picnn_std::Model;

use crate::made::{flowers, pictures, with_flowers};
use crate::scratch::{Run, Scratch};

/// It writes more than a pipe holds, so it cannot end while nobody reads.
const LONG: &str = "train flowers.csv --epochs 1000 --json";

fn after_an_epoch(scratch: &Scratch, line: &str) -> Child {
    let mut child = scratch.spawn(line);
    BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

fn stopped(scratch: &Scratch, line: &str, signal: &str) -> Run {
    let child = after_an_epoch(scratch, line);
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    Run::from(child).succeeded().says("--resume")
}

#[test]
fn a_signal_saves_and_resuming_gives_the_same_bytes() {
    let scratch = with_flowers();
    scratch.ok(&format!("{LONG} --out whole.picnn"));
    for signal in ["INT", "TERM"] {
        let last = stopped(&scratch, LONG, signal).last();
        assert_eq!(last["stop"], "interrupted");
        assert_eq!(
            scratch.result(&format!("eval {} more.csv", last["model"].as_str().unwrap()))["samples"],
            30
        );
        let lines = scratch.ok(&format!("{LONG} --resume --report page.html")).lines();
        // A whole run has a line for each epoch, and one more.
        assert!(lines.len() <= 1000, "it started afresh");
        assert!(
            scratch.read(lines.last().unwrap()["model"].as_str().unwrap()) == scratch.read("whole.picnn")
        );
        assert!(scratch.text("page.html").contains("<dt>epochs</dt><dd>1000</dd>"));
    }
    assert!(!scratch.listing().contains("checkpoint"));
}

/// A run that ends before its kill is started afresh, so that every kill meets a live one.
#[test]
fn two_hundred_kills_at_any_moment_change_nothing() {
    let scratch = Scratch::new();
    pictures(&scratch, "photos", &["a", "b", "c"], 20);
    let (line, mut random) = ("train photos --epochs 150 --threads 2", fastrand::Rng::with_seed(1));
    scratch.ok(&format!("{line} --out whole.picnn"));
    let (line, mut kills) = (format!("{line} --out broken.picnn --resume"), 0);
    while kills < 200 {
        let mut child = if kills % 2 == 0 { scratch.spawn(&line) } else { after_an_epoch(&scratch, &line) };
        std::thread::sleep(Duration::from_micros(random.u64(..20_000)));
        child.kill().unwrap();
        let Run { code, messages, .. } = child.into();
        assert!(matches!(code, None | Some(0)), "{messages}");
        kills += usize::from(code.is_none());
        if scratch.path("broken.picnn.checkpoint").exists() {
            Model::load(scratch.path("broken.picnn.checkpoint")).unwrap();
        }
        if scratch.path("broken.picnn").exists() {
            assert!(scratch.read("broken.picnn") == scratch.read("whole.picnn"));
        }
    }
    scratch.ok(&line);
    assert!(scratch.read("broken.picnn") == scratch.read("whole.picnn"));
}

#[test]
fn resuming_refuses_other_data_or_options() {
    let scratch = with_flowers();
    stopped(&scratch, LONG, "INT");
    scratch.refused(&format!("{LONG} --resume --batch 8"), "the batch size was 32 and is now 8");
    scratch.write("flowers.csv", flowers(40, 1).replacen("rose", "lily", 1));
    scratch.refused(&format!("{LONG} --resume"), "the data");
}

#[test]
fn stopping_or_forgetting_to_resume_loses_nothing() {
    let scratch = with_flowers();
    let model = scratch.read("flowers.picnn");
    stopped(&scratch, &format!("{LONG} --out flowers.picnn"), "TERM");
    assert!(scratch.read("flowers.picnn") == model);
    let checkpoint = scratch.read("flowers.picnn.checkpoint");
    scratch.ok("train flowers.csv --epochs 1 --out flowers.picnn").says("flowers.picnn.checkpoint.old");
    assert!(scratch.read("flowers.picnn.checkpoint.old") == checkpoint);
}

#[test]
fn a_checkpoint_outlives_any_number_of_fresh_starts() {
    let scratch = with_flowers();
    let start = |seed| {
        stopped(&scratch, &format!("{LONG} --out run.picnn --seed {seed}"), "TERM");
        scratch.read("run.picnn.checkpoint")
    };
    let checkpoints = [0, 1, 2].map(start);
    // Starts that fail keep it once.
    for _ in 0..2 {
        scratch.refused("train absent.csv --out run.picnn", "absent.csv");
    }
    scratch.refused("train flowers.csv --out run.picnn.checkpoint", "the checkpoint of a run");
    // A user may put an earlier one back, to resume it.
    scratch.write("run.picnn.checkpoint", &checkpoints[0]);
    scratch.ok("train flowers.csv --epochs 1 --out run.picnn");
    for (checkpoint, name) in checkpoints.iter().zip(["old", "old-2", "old-3"]) {
        assert!(scratch.read(&format!("run.picnn.checkpoint.{name}")) == *checkpoint, "{name}");
    }
    assert_eq!(scratch.listing().matches("checkpoint").count(), 3);
}

#[test]
fn a_name_belongs_to_one_run_until_that_ends() {
    let scratch = with_flowers();
    std::os::unix::fs::symlink("model.picnn", scratch.path("link.picnn")).unwrap();
    let mut first = after_an_epoch(&scratch, LONG);
    for line in [
        "train flowers.csv --out model.picnn",
        "train flowers.csv --out ./link.picnn",
        "quantize flowers.picnn more.csv --out model.picnn",
        "convert flowers.picnn model.picnn",
    ] {
        scratch.refused(line, "another run");
    }
    assert_eq!(scratch.result("train flowers.csv --epochs 1")["model"], "model-2.picnn");
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(scratch.listing().contains("lock"), cfg!(not(target_os = "linux")));
    scratch.ok("train flowers.csv --epochs 1 --out model.picnn");
    assert!(!scratch.listing().contains("lock"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = with_flowers();
    for line in [
        "train flowers.csv --epochs 2",
        "predict model.picnn more.csv --csv",
        "show more.csv",
        "info lenet",
        "completions bash",
        "--help",
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let run = Run::from(scratch.command(line).stdout(writer).spawn().unwrap()).succeeded();
        assert!(!run.messages.contains("error"), "{}", run.messages);
    }
}
