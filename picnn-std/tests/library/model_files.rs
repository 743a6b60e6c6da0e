//! `.picnn` files.

use std::fs;

use picnn_std::{Dataset, Model, Normalise, Sample};

use crate::support::*;

/// Has every layer, and weights of every size that a float can have.
pub fn awkward_model() -> Model {
    let (mut model, mut random) = (everything().build(1).unwrap(), fastrand::Rng::with_seed(1));
    let pixels = Dataset::from_bytes(model.input(), (0..72).collect()).unwrap();
    model.normalise(Normalise::Standard, &pixels).unwrap();
    model.set_class_names(["一", "zwei", "😀"]).unwrap();
    let any = std::iter::repeat_with(|| f32::from_bits(random.u32(..))).filter(|value| value.is_finite());
    let weights = [-0.0, f32::MAX, f32::MIN_POSITIVE, f32::from_bits(1), 0.1].into_iter().chain(any);
    model.theta_mut().iter_mut().zip(weights).for_each(|(weight, value)| *weight = value);
    model
}

#[test]
fn a_model_comes_back_to_the_bit() {
    let (folder, model) = (tempfile::tempdir().unwrap(), awkward_model());
    let path = folder.path().join("model.picnn");
    model.save(&path).unwrap();
    let loaded = Model::load(&path).unwrap();
    assert_eq!(bytemuck::cast_slice::<_, u32>(loaded.theta()), bytemuck::cast_slice::<_, u32>(model.theta()));
    assert_eq!((loaded.network(), loaded.scaling()), (model.network(), model.scaling()));
    assert_eq!((loaded.class_names(), loaded.takes_pictures()), (model.class_names(), true));
}

#[test]
fn bytes_are_read_from_any_address() {
    let bytes = awkward_model().to_bytes();
    for offset in 0..4 {
        let moved = [&[0; 3][..offset], &bytes].concat();
        assert!(Model::from_bytes(&moved[offset..]).unwrap().to_bytes() == bytes);
    }
}

#[test]
fn every_cut_and_every_flipped_byte_is_noticed() {
    let mut bytes = awkward_model().to_bytes();
    for at in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..at]).is_err(), "cut at {at}");
        bytes[at] ^= 1;
        assert!(Model::from_bytes(&bytes).is_err(), "flipped at {at}");
        bytes[at] ^= 1;
    }
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let (folder, good) = (tempfile::tempdir().unwrap(), plain().to_bytes());
    let path = folder.path().join("bad.picnn");
    assert_refused(Model::load(&path), &["cannot read", "bad.picnn"]);
    let newer = [&good[..8], &[99], &good[9..]].concat();
    for (bytes, fault) in [(&b""[..], "does not start"), (&good[..300], "cut short"), (&newer, "version 99")]
    {
        fs::write(&path, bytes).unwrap();
        assert_refused(Model::load(&path), &["bad.picnn", fault]);
    }
}

#[test]
fn weights_that_are_not_finite_are_neither_saved_nor_read() {
    let (folder, mut model) = (tempfile::tempdir().unwrap(), plain());
    let path = folder.path().join("model.picnn");
    model.save(&path).unwrap();
    model.theta_mut()[5] = f32::INFINITY;
    assert_refused(model.save(&path), &["weight 5", "not a finite number"]);
    assert_refused(Model::from_bytes(&model.to_bytes()), &["weight 5"]);
    assert!(Model::load(&path).unwrap().predict(Sample::Bytes(&[1; 100])).unwrap()[0].is_finite());
}

#[test]
fn the_size_of_a_file_is_known_without_writing_it() {
    let mut model = elaborate();
    assert_eq!(model.network().file_size().unwrap(), model.to_bytes().len());
    model.set_class_names(["level", "upright", "slanting"]).unwrap();
    assert_eq!(model.file_size(), model.to_bytes().len());
}
