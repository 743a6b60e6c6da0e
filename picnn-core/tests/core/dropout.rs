//! Dropout's mask, seen through the gradient of the biases before it.

use picnn_core::*;

use crate::support::*;

const UNITS: usize = 4000;

/// For each unit, how many of the samples kept it.
fn kept(lanes: usize, noise: u64, samples: usize) -> Vec<u32> {
    let plan = plan(
        Shape::flat(1),
        &[Layer::dense(UNITS), Layer::dropout(0.25)],
        Job::train().samples(samples).lanes(lanes),
    );
    let (theta, mut arena, mut gradient) = ([1.0; 2 * UNITS], arena(&plan), vec![0.0; 2 * UNITS]);
    let mut runner = Runner::new(&plan, &theta, &mut arena).unwrap();
    assert_eq!(runner.predict(Sample::Floats(&[0.0])).unwrap(), [1.0; UNITS], "inference drops nothing");
    let batch = runner.load(vec![Sample::Floats(&[0.0]); samples]).unwrap();
    // A kept unit gives 4/3, and its gradient is scaled by as much again.
    let lesson = Lesson { cost: Cost::Mse, weight: UNITS as f32 * 0.75 * 0.75, noise };
    batch.learn(vec![Target::Values(&[0.0; UNITS]); samples], lesson, &mut gradient).unwrap();
    gradient[UNITS..]
        .iter()
        .inspect(|count| assert!((*count - count.round()).abs() < 1e-4))
        .map(|count| count.round() as u32)
        .collect()
}

#[test]
fn drops_its_share_independently_for_each_sample() {
    let share =
        |count| kept(MAX_LANES, 5, 2).iter().filter(|&&kept| kept == count).count() as f64 / UNITS as f64;
    for (count, expected) in [(0, 1.0 / 16.0), (1, 6.0 / 16.0), (2, 9.0 / 16.0)] {
        assert!((share(count) - expected).abs() < 0.025, "{count}: {}", share(count));
    }
}

#[test]
fn the_mask_depends_on_the_sample_seed_alone() {
    let apart: Vec<u32> = kept(1, 5, 1).iter().zip(kept(1, 6, 1)).map(|(a, b)| a + b).collect();
    for lanes in levels() {
        assert_eq!(kept(lanes, 5, 2), apart);
    }
}
