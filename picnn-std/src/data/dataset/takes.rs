//! Splitting frames from a camera. Neighbours in a take are nearly the same picture, so validating on one
//! after training on the next would only measure memory.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;

use super::Dataset;
use super::order::shuffle;

/// The share of a take that is left unused between its two sides.
const GAP: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Training,
    Validation,
    Neither,
}

/// The folder, take and frame of a file named `take-TAKE-FRAME`.
fn parse(path: &Path) -> Option<(&Path, &str, u64)> {
    let (take, frame) = path.file_stem()?.to_str()?.strip_prefix("take-")?.rsplit_once('-')?;
    Some((path.parent()?, take, frame.parse().ok()?))
}

impl Dataset {
    /// The side of each sample that is a frame of a take, by its index.
    pub(super) fn split_takes(&self, fraction: f64, seed: u64) -> BTreeMap<usize, Side> {
        let mut classes = BTreeMap::<usize, BTreeMap<_, Vec<_>>>::new();
        for i in 0..self.len() {
            if let Some((folder, take, frame)) = self.picture(i).and_then(parse) {
                classes
                    .entry(self.class_of(i))
                    .or_default()
                    .entry((folder, take))
                    .or_default()
                    .push((frame, i));
            }
        }
        let (mut rng, mut sides) = (Rng::with_seed(seed), BTreeMap::new());
        for takes in classes.into_values() {
            let mut takes: Vec<_> = takes.into_values().collect();
            shuffle(&mut takes, &mut rng);
            let lengths: Vec<usize> = takes.iter().map(Vec::len).collect();
            for (mut take, [trained, unused]) in takes.into_iter().zip(divide(&lengths, fraction)) {
                take.sort_unstable();
                let side = |place| match place {
                    _ if place < trained => Side::Training,
                    _ if place < trained + unused => Side::Neither,
                    _ => Side::Validation,
                };
                sides.extend(take.into_iter().enumerate().map(|(place, (_, i))| (i, side(place))));
            }
        }
        sides
    }
}

/// For each of a class's takes, how many frames are trained on and how many are then left unused.
fn divide(lengths: &[usize], fraction: f64) -> Vec<[usize; 2]> {
    let total = lengths.iter().sum::<usize>() as f64;
    // Whole takes are the honest test, but the model must not lose more than a third of what it could learn.
    let (wanted, most) = (total * fraction, (total * fraction).max(total / 3.0));
    let mut held_out = 0.0;
    let whole = |&length: &usize| {
        let is_held_out = held_out < wanted && held_out + length as f64 <= most;
        held_out += if is_held_out { length as f64 } else { 0.0 };
        [if is_held_out { 0 } else { length }, 0]
    };
    let by_takes: Vec<_> = lengths.iter().map(whole).collect();
    let end = |&length: &usize| {
        let [held_out, gap] = [fraction, GAP].map(|share| ((length as f64 * share).round() as usize).max(1));
        if length < gap + 2 { [length, 0] } else { [length.saturating_sub(held_out + gap).max(1), gap] }
    };
    if held_out >= wanted / 2.0 { by_takes } else { lengths.iter().map(end).collect() }
}
