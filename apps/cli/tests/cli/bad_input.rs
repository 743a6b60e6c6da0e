//! Each bad input gets one error that names the cause, and nothing is written.

use crate::made::{bars, gzip, idx, pictures, with_flowers};
use crate::scratch::Scratch;

#[test]
fn networks() {
    let scratch = with_flowers();
    for (layers, words) in [
        (r#"{ type = "conv", maps = 2, kernel = 9 }"#, "layer 1"),
        (r#"{ type = "lstm" }"#, "lstm"),
        (r#"{ type = "dense", unit = 3 }"#, "unit"),
        (r#"{ type = "dense", units = 3, activation = "swish" }"#, "swish"),
        (r#"{ type = "dense", units = 0 }"#, "layer 1"),
        (r#"{ type = "dense", units = 2, activation = "softmax" }"#, "3 classes"),
        ("{ type = ", "line 2"),
    ] {
        scratch.write("net.toml", format!("input = [1, 1, 3]\nlayers = [{layers}]"));
        scratch.refused("train flowers.csv --net net.toml", words);
    }
    scratch.refused("train flowers.csv --net lenet", "does not fit samples of shape 3");
    scratch.refused("train flowers.csv --net lenett", "paper, figure1, lenet");
    scratch.refused("info absent.picnn", "absent.picnn");
    assert_eq!(scratch.listing(), "flowers.csv flowers.picnn more.csv net.toml");
}

#[test]
fn tables() {
    let scratch = with_flowers();
    let good = scratch.text("flowers.csv");
    for (row, words) in
        [("1,2x,3,rose", "bad.csv:122"), ("1,2,rose", "bad.csv:122"), ("1,NaN,3,rose", "column 2")]
    {
        scratch.write("bad.csv", format!("{good}{row}\n"));
        scratch.refused("train bad.csv", words);
        scratch.refused("train flowers.csv --test bad.csv", words);
        scratch.refused("eval flowers.picnn bad.csv", words);
    }
    for (contents, words) in [
        ("", "no samples"),
        ("1,5.5,0\n0,3.5,1\n1,4.5,1\n0,1.5,0\n", "--label-column"),
        ("a,label\n5,rose\n2,rose\n3,rose\n", "two classes"),
    ] {
        scratch.write("bad.csv", contents);
        scratch.refused("train bad.csv", words);
    }
    scratch.write("bad.csv", good.replace("rose", "tulip"));
    scratch.refused("eval flowers.picnn bad.csv", "no class \"tulip\"");
    scratch.refused("train flowers.csv --test bad.csv", "no class \"tulip\"");
    scratch.write("bad.csv", &gzip(&good)[..200]);
    scratch.refused("train bad.csv", "cut short");
    scratch.write("bad.csv", "1,2\n");
    scratch.refused("predict flowers.picnn bad.csv", "bad.csv");
    scratch.refused("train absent.csv", "absent.csv");
    assert_eq!(scratch.listing(), "bad.csv flowers.csv flowers.picnn more.csv");
}

#[test]
fn idx_files() {
    let scratch = Scratch::new();
    bars(&scratch, "train", 4);
    let (images, labels) = ("bars/train-images-idx3-ubyte", "bars/train-labels-idx1-ubyte");
    scratch.write(
        "net.toml",
        "input = [8, 8, 1]\nlayers = [{ type = \"dense\", units = 4, activation = \"softmax\" }]",
    );
    // As many different labels as the network has outputs would simply name them.
    scratch.write(labels, idx(&[4], &[0, 1, 1, 7]));
    scratch.refused("train bars --net net.toml", "no class \"7\"");
    scratch.write(labels, idx(&[3], &[0, 1, 2]));
    scratch.refused("train bars", "a label for each of 4 samples");
    scratch.write(images, &scratch.read(images)[..100]);
    scratch.refused("train bars", "train-images-idx3-ubyte");
}

#[test]
fn unreadable_pictures() {
    let scratch = with_flowers();
    pictures(&scratch, "photos", &["a", "b"], 2);
    scratch.refused("predict flowers.picnn photos/a/0.png", "0.png");
    scratch.write("photos/b/1.png", &scratch.read("photos/b/1.png")[..90]);
    scratch.refused("train photos", "1.png");
}

#[test]
fn models() {
    let scratch = with_flowers();
    scratch.ok("convert flowers.picnn flowers.xml");
    let (good, xml) = (scratch.read("flowers.picnn"), scratch.read("flowers.xml"));
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for (name, bytes) in [
        ("short.picnn", &good[..good.len() - 1]),
        ("flipped.picnn", &flipped),
        ("empty.picnn", &[]),
        ("text.picnn", b"length,width\n1,2\n"),
        ("short.xml", &xml[..xml.len() / 2]),
    ] {
        scratch.write(name, bytes);
        for line in [
            "info _",
            "eval _ more.csv",
            "predict _ more.csv",
            "convert _ out.xml",
            "train more.csv --from _",
        ] {
            scratch.refused(&line.replace('_', name), name);
        }
    }
    scratch.refused("convert flowers.picnn flowers.txt", ".picnn");
}

#[test]
fn options() {
    let scratch = with_flowers();
    for (options, words) in [
        ("--batch 0", "batch size"),
        ("--lr -1", "learning rate"),
        ("--lr nan", "learning rate"),
        ("--momentum 1", "--momentum"),
        ("--optimizer adam --momentum 0.5", "--momentum"),
        ("--optimizer lion", "adamw"),
        ("--validation 1", "validation"),
        ("--validation 0 --patience 2", "validation"),
        ("--step-factor 0.5", "--schedule step"),
        ("--memory lots", "--memory"),
        ("--shape 2x2", "--shape"),
        ("--augment", "flat"),
        ("--freeze 99", "fr"),
        ("--threads 0", "--threads"),
        ("--lr 1e30 --schedule constant", "Lower the learning rate"),
    ] {
        scratch.refused(&format!("train flowers.csv {options}"), words);
    }
    for options in ["--labels more.csv", "--shape 14x14", "--regression"] {
        scratch.refused(&format!("train {options}"), "<DATA>");
    }
    assert_eq!(scratch.listing(), "flowers.csv flowers.picnn more.csv");
}
