//! From a folder of pictures to a model, and what such a model keeps.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use picnn_std::image::{Rgb, RgbImage};
use picnn_std::{Error, Model, Region, Teacher, Teaching};

/// A noisy picture that is bright in one colour.
fn picture(colour: usize, seed: u64) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(seed);
    RgbImage::from_fn(
        16,
        16,
        |_, _| Rgb([0, 1, 2].map(|own| random.u8(..60) + 150 * u8::from(own == colour))),
    )
}

fn write_pictures(folder: &Path) {
    for (colour, name) in ["red", "green"].into_iter().enumerate() {
        std::fs::create_dir(folder.join(name)).unwrap();
        for number in 0..10 {
            picture(colour, number).save(folder.join(format!("{name}/{number}.png"))).unwrap();
        }
    }
}

#[test]
fn a_taught_model_classifies_and_keeps_its_region() {
    let folder = tempfile::tempdir().unwrap();
    write_pictures(folder.path());
    let mut shares = vec![];
    let record = |event: Teaching| {
        if let Teaching::Progress(share) = event {
            shares.push(share);
        }
    };
    let mut model = Teacher::new().threads(1).on_progress(record).teach(folder.path()).unwrap();
    assert!(shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
    assert_eq!(model.classify_picture(&picture(1, 99).into()).unwrap().name, "green");

    let region = Region { left: 0.25, top: 0.1, width: 0.5, height: 0.9 };
    assert!(model.set_region(Some(Region { left: 0.6, ..region })).is_err());
    model.set_region(Some(region)).unwrap();
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().region(), Some(region));
    #[cfg(feature = "xml")]
    assert_eq!(Model::from_xml(&model.to_xml().unwrap()).unwrap().region(), Some(region));
}

#[test]
fn teaching_can_be_interrupted() {
    let folder = tempfile::tempdir().unwrap();
    write_pictures(folder.path());
    let stop = AtomicBool::new(false);
    let teacher = Teacher::new().interrupt(&stop).on_progress(|_| stop.store(true, Ordering::Relaxed));
    assert!(matches!(teacher.teach(folder.path()), Err(Error::Interrupted)));
}
