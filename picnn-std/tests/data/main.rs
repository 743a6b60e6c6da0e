//! Data sets and their readers, on files that each test makes.

mod arrays;
mod csv;
mod dataset;
mod labels;
mod layouts;
mod outliers;
mod pictures;
mod streaming;
mod takes;
mod words;

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use picnn_std::Sample;
use picnn_std::data::{DataError, Dataset, Target};

/// A folder that goes away with the test.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes.as_ref(), Default::default()).read_to_end(&mut packed).unwrap();
    packed
}

/// An IDX file of bytes.
fn idx(dimensions: &[u32], values: &[u8]) -> Vec<u8> {
    let sizes = dimensions.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, dimensions.len() as u8].into_iter().chain(sizes).chain(values.iter().copied()).collect()
}

/// A `.npy` file as NumPy writes it.
fn npy(descr: &str, fortran_order: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{text:117}\n").as_bytes(), values].concat()
}

/// Every sample's values.
fn samples(data: &Dataset) -> Vec<Vec<f32>> {
    let mut samples = Vec::new();
    for part in data.parts(1).map(Result::unwrap) {
        samples.extend((0..part.len()).map(|i| match part.sample(i) {
            Sample::Bytes(values) => values.iter().map(|&value| value.into()).collect(),
            Sample::Floats(values) => values.to_vec(),
            Sample::Shorts(_) => panic!("data sets hold bytes or floats"),
        }));
    }
    samples
}

/// Every sample's class name or values, separated by spaces.
fn labels(data: &Dataset) -> String {
    let label = |i| match data.target(i) {
        Some(Target::Class(class)) => data.class_names()[class as usize].clone(),
        Some(Target::Values(values)) => format!("{values:?}"),
        None => "-".into(),
    };
    (0..data.len()).map(label).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, DataError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

#[track_caller]
fn assert_noted(data: &Dataset, words: &str) {
    assert!(
        data.notes().iter().any(|note| note.contains(words)),
        "{:?} does not say {words:?}",
        data.notes()
    );
}
