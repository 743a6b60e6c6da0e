//! The digit reader with the shipped model.

mod photos;
mod reader;
#[path = "../../examples/train_digits/scene/mod.rs"]
#[expect(dead_code, reason = "some of it serves only training")]
mod scene;
mod synthetic;

use std::path::PathBuf;

use picnn_std::Dataset;

fn samples() -> Dataset {
    Dataset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/digits")).unwrap()
}

fn folder_from(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to the folder")).into()
}

/// A count of answers.
#[derive(Default)]
struct Score {
    frames: usize,
    exact: usize,
    digits: usize,
    /// Digits that were missed, misread or made up.
    errors: usize,
}

impl Score {
    fn add(&mut self, name: &str, truth: &str, read: &str) {
        let digits = |text: &str| text.replace(' ', "").into_bytes();
        self.frames += 1;
        self.exact += usize::from(truth == read);
        self.digits += digits(truth).len();
        self.errors += edit_distance(&digits(truth), &digits(read));
        if truth != read {
            println!("  {name}: {read:?} for {truth:?}");
        }
    }

    #[track_caller]
    fn expect_frames(&self, what: &str, share: f64) {
        println!("{what}: {} of {} frames exactly", self.exact, self.frames);
        assert!(self.frames > 0 && self.exact as f64 >= share * self.frames as f64, "{what}");
    }

    #[track_caller]
    fn expect_digits(&self, what: &str, share: f64) {
        println!(
            "{what}: {} errors in {} digits; {} of {} frames exactly",
            self.errors, self.digits, self.exact, self.frames
        );
        assert!(self.digits > 0 && self.errors as f64 <= (1.0 - share) * self.digits as f64, "{what}");
    }
}

fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for x in a {
        let mut next = vec![row[0] + 1];
        for (j, y) in b.iter().enumerate() {
            next.push((row[j] + usize::from(x != y)).min(row[j + 1] + 1).min(next[j] + 1));
        }
        row = next;
    }
    row[b.len()]
}
