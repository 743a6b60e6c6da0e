//! The figures for MNIST and Fashion-MNIST. Each variable names a folder of the four gzipped IDX files.

use crate::scratch::{Scratch, assert_within};

fn defaults_reach(variable: &str, accuracy: f64) {
    let scratch = Scratch::new();
    scratch.copy_in(variable, "data");
    assert_within(&scratch.result("train data"), "test_accuracy", accuracy..);
}

#[test]
#[ignore = "needs MNIST, in the folder PICNN_MNIST"]
fn defaults_on_mnist() {
    defaults_reach("PICNN_MNIST", 0.99);
}

#[test]
#[ignore = "needs Fashion-MNIST, in the folder PICNN_FASHION_MNIST"]
fn defaults_on_fashion_mnist() {
    defaults_reach("PICNN_FASHION_MNIST", 0.9);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs MNIST, in the folder PICNN_MNIST"]
fn the_papers_network_keeps_to_a_small_budget() {
    let scratch = Scratch::new();
    scratch.copy_in("PICNN_MNIST", "packed");
    for name in ["train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"] {
        let packed = scratch.read(&format!("packed/{name}-ubyte.gz"));
        let mut file = std::fs::File::create(scratch.path(&format!("data/{name}-ubyte"))).unwrap();
        std::io::copy(&mut flate2::read::GzDecoder::new(&packed[..]), &mut file).unwrap();
    }
    let (result, peak) = scratch.measured("train data --net paper --memory 4M", "RssAnon");
    assert_within(&result, "test_accuracy", 0.97..);
    // The rest of what is resident is code, whose size depends on the build and on the system's file cache.
    assert!(peak <= 4 << 20, "{peak} bytes");
}
