//! Too little memory, and a full disk.

use std::process::Command;

use picnn_std::{Layer, Network};

use crate::made::{flowers, gzip, idx, with_flowers};
use crate::scratch::{Run, Scratch};

/// Runs a shell script in which `$0` is `picnn`.
fn script(scratch: &Scratch, shell: &[&str], text: &str) -> Run {
    let picnn = scratch.command("");
    let mut command = Command::new(shell[0]);
    command.args(&shell[1..]).args(["-c", text]).arg(picnn.get_program());
    command.current_dir(picnn.get_current_dir().unwrap()).output().unwrap().into()
}

fn capped(scratch: &Scratch, line: &str) -> Run {
    script(scratch, &["sh"], &format!("ulimit -v 200000 && exec $0 {line} --threads 1"))
}

#[test]
fn what_claims_too_much_is_refused_within_200_mb() {
    let scratch = with_flowers();
    let dense = |input, units| format!("input = [{input}]\nlayers = [{{ type = 'dense', units = {units} }}]");
    scratch.write("past.toml", dense(100_000, 100_000));
    scratch.write("within.toml", dense(10_000, 20_000));
    scratch.write("deep.toml", format!("input = [1]\nlayers = [{}]", "{ type = 'flatten' },".repeat(4097)));
    scratch.write("long.toml", " ".repeat(1 << 20) + &dense(1, 1));
    let layer = r#"<layer type="dense" units="20000"><weights>1</weights></layer>"#;
    let input = r#"<input rows="100" columns="100" channels="1" pictures="no"/>"#;
    scratch.write("claims.xml", format!(r#"<picnn version="1">{input}{layer}</picnn>"#));
    let mut model = scratch.read("flowers.picnn");
    model[16..20].fill(0xff);
    scratch.write("claims.picnn", model);
    for name in ["long.onnx", "long.tflite", "long.xml"] {
        std::fs::File::create(scratch.path(name)).unwrap().set_len((1 << 30) + 1).unwrap();
    }
    scratch.write("many.idx", idx(&[u32::MAX, 28, 28], &[0; 784]));
    scratch.write("wide.idx", idx(&[1, 60_000, 60_000], &[0; 784]));
    scratch.write("many.idx.gz", gzip(idx(&[u32::MAX, 28, 28], &[0; 784])));
    // A bitmap's header, for 30,000 by 30,000 pixels.
    let sizes = [54, 0, 54, 40, 30_000, 30_000, 1 | 24 << 16, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    scratch.write("wide.bmp", [b"BM", sizes.as_flattened()].concat());
    // Batch normalisation needs a whole batch in memory.
    let wide = "{ type = 'conv', maps = 64, kernel = 1 }, { type = 'batch_norm' }";
    scratch.write(
        "batch.toml",
        format!("input = [64, 64, 1]\nlayers = [{wide}, {{ type = 'global_avg_pool' }}]"),
    );
    scratch.write("long.csv", ",".repeat(5 << 20));
    scratch.write("wide.csv", "1,".repeat(1 << 20));
    scratch.write("packed.csv.gz", gzip((" ".repeat(1 << 10) + "1,2\n").repeat(33 << 10)));
    for (line, words) in [
        ("bench batch.toml --only train --batch 200", "no room in memory"),
        ("show long.csv", "bytes in a row"),
        ("show wide.csv", "cells in a row"),
        ("show packed.csv.gz --label-column last", "gunzip"),
        ("info past.toml", "268435456"),
        ("bench within.toml", "no room in memory"),
        ("info deep.toml", "4096"),
        ("info long.toml", "the limit"),
        ("info claims.xml", "should have 200000000"),
        ("info claims.picnn", "cut short"),
        ("info long.onnx", "the limit"),
        ("info long.tflite", "the limit"),
        ("info long.xml", "the limit"),
        ("show many.idx", "many.idx"),
        ("show wide.idx", "wide.idx"),
        ("show many.idx.gz", "many.idx.gz"),
        ("show wide.bmp", "268435456"),
    ] {
        let run = capped(&scratch, line);
        assert_eq!(run.code, Some(1), "{line}: {}", run.messages);
        run.says(words);
    }
}

#[test]
fn a_model_of_any_size_is_used_or_refused_within_200_mb() {
    let scratch = Scratch::new();
    scratch.write("rows.csv", "1,2,3,4\n4,3,2,1\n");
    let network = |units| Network::new([1, 1, 4]).then(Layer::dense(units)).then(Layer::dense(units));
    scratch.write("net.toml", network(16_000).to_string());
    assert_eq!(capped(&scratch, "info net.toml --json").succeeded().last()["parameters"], 256_096_000);
    // From a model of which one copy fits, to one of which several do.
    for units in [5000, 3000] {
        let model = network(units).build(0).unwrap();
        model.save(scratch.path("large.picnn")).unwrap();
        model.save(scratch.path("large.onnx")).unwrap();
        for line in [
            "info large.picnn",
            "info large.onnx",
            "convert large.picnn out.picnn --fold",
            "convert large.picnn out.onnx",
            "quantize large.picnn rows.csv --out out.picnn --force",
            "bench large.picnn --repeat 1 --steps 1 --batch 1",
        ] {
            assert_ends_well(&scratch, line);
        }
    }
}

#[test]
fn a_short_onnx_file_cannot_take_more_than_200_mb() {
    let scratch = Scratch::new();
    for side in [2000, 3500, 5500] {
        let layers = [Layer::conv(1, 1).relu(), Layer::conv(1, 1), Layer::global_avg_pool()];
        let network = layers.into_iter().fold(Network::new([side, side, 1]), Network::then);
        network.build(0).unwrap().save(scratch.path("short.onnx")).unwrap();
        assert_ends_well(&scratch, "info short.onnx");
    }
}

#[track_caller]
fn assert_ends_well(scratch: &Scratch, line: &str) {
    let Run { code, messages, .. } = capped(scratch, line);
    let is_refused = code == Some(1) && messages.contains("no room in memory");
    assert!(code == Some(0) || is_refused, "`{line}` ended with {code:?}: {messages}");
}

#[test]
fn the_widest_table_is_read_within_200_mb() {
    let (scratch, values) = (Scratch::new(), (1 << 18) - 1);
    let names: String = (0..values).map(|column| format!("x{column},")).collect();
    let rows = ["a", "b", "a", "b"].map(|label| "0.5,".repeat(values) + label + "\n");
    scratch.write("widest.csv", names + "label\n" + &rows.concat());
    capped(&scratch, "show widest.csv --json").succeeded().says("4 samples of 262143 values");
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn a_full_disk_leaves_the_last_good_file() {
    let scratch = with_flowers();
    scratch.write("other.csv", flowers(40, 3));
    scratch.ok("train other.csv --epochs 1 --out other.picnn");
    for line in [
        "train other.csv --epochs 2 --out disk/kept.picnn",
        "quantize other.picnn other.csv --out disk/kept.picnn",
        "convert other.picnn disk/kept.picnn",
    ] {
        // One page is left free, so that the save starts and fails halfway.
        let text = format!(
            "mkdir -p disk && mount -t tmpfs -o size=1M none disk && cp flowers.picnn disk/kept.picnn || exit 9
             cat /dev/zero >disk/filler 2>/dev/null; truncate -s -4096 disk/filler
             $0 {line} >&2; status=$?
             ls -A disk; cp disk/kept.picnn after.picnn; exit $status"
        );
        let run = script(&scratch, &["unshare", "-Urm", "sh"], &text).says("No space left");
        assert_eq!((run.code, &*run.out), (Some(1), "filler\nkept.picnn\n"), "{line}");
        assert!(scratch.read("after.picnn") == scratch.read("flowers.picnn"), "{line}");
    }
}
