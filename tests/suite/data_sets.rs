//! The library's defaults on all of MNIST.

use picnn_std::{Dataset, Network, Reader, Trainer};

#[test]
#[ignore = "needs MNIST, in the folder PICNN_MNIST"]
fn the_defaults_reach_99_percent_on_mnist() {
    let folder = std::env::var_os("PICNN_MNIST").expect("set PICNN_MNIST to the data's folder");
    let (training, test) = (Dataset::open(&folder).unwrap(), Reader::new().open_test(&folder).unwrap());
    assert_eq!((training.len(), test.len()), (60_000, 10_000));
    let mut model = Network::for_data(&training).unwrap().build(0).unwrap();
    Trainer::new().fit(&mut model, &training).unwrap();
    let accuracy = model.evaluate(&test).unwrap().accuracy().unwrap();
    assert!(accuracy >= 0.99, "{accuracy}");
}
