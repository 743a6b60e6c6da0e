//! Networks that fork, from a file to an int8 model.

use fastrand::Rng;
use picnn_std::Network;

use crate::scratch::{Scratch, assert_within};

fn npy(shape: &str, values: &[f32]) -> Vec<u8> {
    let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
    let values: Vec<u8> = values.iter().copied().flat_map(f32::to_le_bytes).collect();
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{text:117}\n").as_bytes(), &values].concat()
}

/// A folder with `net.toml`, samples in `x.npy`, and in `y.npy` their classes or a target for each output.
fn with_network(name: &str) -> Scratch {
    const COUNT: usize = 60;
    let path = format!("{}/../../tests/fixtures/graphs/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    let model = Network::load(path).unwrap().build(1).unwrap();
    let scratch = Scratch::new();
    scratch.write("net.toml", model.network().to_string());
    let mut random = Rng::with_seed(1);
    let [rows, columns, channels] = model.input().sides();
    let mut draw = |width: usize| -> Vec<f32> {
        (0..COUNT * width).map(|index| (index / width % 3) as f32 + 0.5 * random.f32()).collect()
    };
    scratch
        .write("x.npy", npy(&format!("{COUNT}, {rows}, {columns}, {channels}"), &draw(model.input().size())));
    let targets = match model.classifies() {
        true => npy(&format!("{COUNT},"), &draw(1).into_iter().map(f32::floor).collect::<Vec<_>>()),
        false => npy(&format!("{COUNT}, {}", model.outputs()), &draw(model.outputs())),
    };
    scratch.write("y.npy", targets);
    scratch
}

#[test]
fn they_are_trained_reported_and_quantised() {
    for name in ["u-net", "squeeze-excite", "shuffle", "two-heads"] {
        let scratch = with_network(name);
        scratch.ok("train x.npy --labels y.npy --net net.toml --epochs 20 --out a.picnn --report a.html");
        let page = scratch.text("a.html");
        assert!(page.contains("kernels") && !page.contains(">NaN"), "{name}");
        assert_within(&scratch.result("quantize a.picnn x.npy --out b.picnn"), "deviation", 0.0..0.15);
        scratch.ok("eval b.picnn x.npy --labels y.npy");
        scratch.ok("info b.picnn");
    }
}

#[test]
fn every_kind_of_layer_is_trained_and_reported() {
    let scratch = with_network("every-kind");
    scratch.ok("train x.npy --labels y.npy --net net.toml --epochs 2 --out a.xml --report a.html");
    scratch.ok("train x.npy --labels y.npy --from a.xml --epochs 1 --out a.picnn");
    scratch.refused("train x.npy --labels y.npy --from a.picnn --new-head --out b.picnn", "no single head");
}

#[test]
fn info_lists_names_and_outputs() {
    let scratch = with_network("every-kind");
    let info = scratch.result("info net.toml");
    assert_eq!(info["layers"][2]["name"], "stem");
    assert_eq!(info["outputs"].as_array().map(Vec::len), Some(11));
    assert_eq!(info["outputs"][0], serde_json::json!([7, 6, 6]));
}
