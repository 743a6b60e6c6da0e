//! Every default, on whole data sets. An environment variable names the folder of each one's IDX files.

use picnn_std::{Dataset, Network, Reader, Trainer};

fn test_accuracy(variable: &str) -> f64 {
    let folder = std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to the data's folder"));
    let (training, test) = (Dataset::open(&folder).unwrap(), Reader::new().open_test(&folder).unwrap());
    assert_eq!((training.len(), test.len()), (60_000, 10_000));
    let mut model = Network::for_data(&training).unwrap().build(0).unwrap();
    Trainer::new().fit(&mut model, &training).unwrap();
    let accuracy = model.evaluate(&test).unwrap().accuracy().unwrap();
    println!("{variable}: {accuracy}");
    accuracy
}

#[test]
#[ignore = "needs MNIST in $PICNN_MNIST"]
fn the_defaults_reach_99_percent_on_mnist() {
    assert!(test_accuracy("PICNN_MNIST") >= 0.99);
}

#[test]
#[ignore = "needs Fashion-MNIST in $PICNN_FASHION_MNIST"]
fn the_defaults_reach_90_percent_on_fashion_mnist() {
    assert!(test_accuracy("PICNN_FASHION_MNIST") >= 0.9);
}
