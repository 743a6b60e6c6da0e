//! Data sets made in memory: labels, selections, splits and fingerprints.

use picnn_std::Shape;
use picnn_std::data::{Dataset, Part};

use crate::{assert_refused, labels, samples};

/// Each sample is its own index.
fn numbered(classes: Vec<u32>) -> Dataset {
    let values = (0..classes.len()).map(|i| i as f32).collect();
    Dataset::from_floats(Shape::flat(1), values).unwrap().with_classes(classes).unwrap()
}

#[test]
fn can_be_shared_between_threads() {
    fn first<T: Send + Sync>(mut items: impl Iterator<Item = T>) -> T {
        items.next().unwrap()
    }
    let part: Part = first(first([numbered(vec![0, 1])].into_iter()).parts(8).map(Result::unwrap));
    assert_eq!(part.len(), 2);
}

#[test]
fn selections_keep_samples_with_their_labels() {
    let data = numbered(vec![0, 1, 2, 1]).with_class_names(["a", "b", "c"]).unwrap();
    let chosen = data.select(&[3, 0, 2]).select(&[2, 0]);
    assert_eq!((samples(&chosen).concat(), labels(&chosen)), (vec![2.0, 3.0], "c b".into()));
    assert_eq!(chosen.origin(1), "sample 3");
    assert_eq!(labels(&chosen.clone().one_hot().unwrap()), "[0.0, 0.0, 1.0] [0.0, 1.0, 0.0]");
    assert_eq!(labels(&chosen.with_values(vec![1.0, 2.0, 3.0, 4.0]).unwrap()), "[1.0, 2.0] [3.0, 4.0]");
    assert_eq!(data.select(&[]).parts(4).count(), 0);
}

#[test]
fn sizes_that_disagree_are_refused() {
    let data = || numbered(vec![0, 1]);
    assert_refused(Dataset::from_bytes([2, 2, 1], vec![0; 5]), "whole samples of 4 values, found 5");
    assert_refused(Dataset::from_bytes([0, 2, 1], vec![]), "at least one value");
    assert_refused(Dataset::from_bytes([1, 2, 1], vec![]), "no samples");
    assert_refused(Dataset::from_floats([1, 1, 1], vec![0.0, f32::NAN]), "sample 1: expected a finite");
    assert_refused(data().with_classes(vec![0]), "expected 2 labels, found 1");
    assert_refused(data().with_classes(vec![0, u32::MAX]), "65536 classes");
    assert_refused(data().with_class_names(["a", "a"]), "2 different class names");
    assert_refused(data().with_values(vec![0.0; 3]), "found 3 values");
    assert_refused(data().reshape([2, 2, 1]), "found 2x2x1");
    assert_refused(data().split(1.0, 0), "below 1");
    assert_refused(data().split(f32::NAN, 0), "below 1");
}

#[test]
fn classes_are_matched_by_name() {
    let data = numbered(vec![0, 1, 0]).with_class_names(["dog", "e\u{301}mu"]).unwrap();
    let matched = data.clone().match_classes(&["cat", "ému", "dog"].map(String::from)).unwrap();
    assert_eq!((labels(&matched), matched.target_width()), ("dog ému dog".into(), 3));
    assert_refused(data.match_classes(&["dog".into()]), "sample 1: the model has no class \"ému\"");
}

#[test]
fn a_split_takes_its_share_of_each_class() {
    let data = numbered([vec![0; 100], vec![1; 20], vec![2]].concat());
    let (training, validation) = data.split(0.25, 7).unwrap();
    assert_eq!(labels(&validation), [vec!["0"; 25], vec!["1"; 5]].concat().join(" "));

    let (kept, held) = (samples(&training).concat(), samples(&validation).concat());
    assert!(kept.is_sorted() && held.is_sorted());
    assert!(kept.len() == 91 && !kept.iter().any(|value| held.contains(value)));
    assert_eq!(samples(&data.split(0.25, 7).unwrap().1).concat(), held);
    assert_ne!(samples(&data.split(0.25, 8).unwrap().1).concat(), held);
    assert_eq!(labels(&data.split(0.999, 7).unwrap().0), "0 1 2");
    assert!(data.split(0.0, 7).unwrap().1.is_empty());
}

#[test]
fn small_classes_add_up_to_the_fraction() {
    assert_eq!(numbered((0..200).map(|i| i / 4).collect()).split(0.1, 0).unwrap().1.len(), 20);
}

#[test]
fn a_shuffle_is_a_seeded_permutation() {
    let data = numbered(vec![0; 50]);
    let order = |seed| samples(&data.shuffled(seed)).concat();
    assert!(order(1) == order(1) && order(1) != order(2));
    let mut sorted = order(1);
    sorted.sort_by(f32::total_cmp);
    assert_eq!(sorted, samples(&data).concat());
}

#[test]
fn a_fingerprint_notices_every_change() {
    let make =
        |values: [u8; 4]| Dataset::from_bytes([1, 2, 1], values.into()).unwrap().with_classes(vec![0, 1]);
    let data = || make([1, 2, 3, 4]).unwrap();
    let original = data().fingerprint().unwrap();
    assert_eq!(data().select(&[0, 1]).fingerprint().unwrap(), original);
    for changed in [
        make([1, 2, 3, 5]),
        data().reshape([2, 1, 1]),
        data().with_classes(vec![1, 0]),
        data().with_class_names(["0", "one"]),
        Ok(data().select(&[1, 0])),
    ] {
        assert_ne!(changed.unwrap().fingerprint().unwrap(), original);
    }
}
