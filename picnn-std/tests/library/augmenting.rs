//! The geometry of augmentation.

use picnn_std::{Augment, Dataset, Layer, Sample, Shape, Trainer};

use crate::support::*;

const SHAPE: Shape = Shape::new(21, 31, 2);

/// The first channel holds each pixel's row and the second its column, both from the middle. Interpolation
/// is exact on these, so a changed copy says where each of its pixels came from.
fn ramps() -> Vec<f32> {
    (-10..=10).flat_map(|row| (-15..=15).flat_map(move |column| [row as f32, column as f32])).collect()
}

fn changed(augment: Augment, seed: u64, shape: Shape, values: &[f32]) -> Vec<f32> {
    let (mut changed, mut scratch) = (values.to_vec(), values.to_vec());
    augment.apply(seed, shape, Sample::Floats(values), &mut changed, &mut scratch).unwrap();
    changed
}

/// For many seeds: where the middle came from, and how that moves for a step down and for one across.
fn warps(augment: Augment) -> impl Iterator<Item = [[f32; 2]; 3]> {
    (0..200).map(move |seed| {
        let picture = changed(augment, seed, SHAPE, &ramps());
        let at = |row: usize, column: usize| picture.as_chunks::<2>().0[row * 31 + column];
        let step = |to: [f32; 2]| [to[0] - at(10, 15)[0], to[1] - at(10, 15)[1]];
        [at(10, 15), step(at(11, 15)), step(at(10, 16))]
    })
}

/// Checks that `amounts` stay between minus and plus `limit`, and come near both.
#[track_caller]
fn assert_spans(amounts: impl Iterator<Item = f32>, limit: f32) {
    let ends = amounts.fold([0f32; 2], |[least, most], amount| [least.min(amount), most.max(amount)]);
    assert!([-ends[0], ends[1]].iter().all(|end| (0.9..1.001).contains(&(end / limit))), "{ends:?}");
}

#[test]
fn no_change_is_none() {
    assert_eq!(changed(Augment::NONE, 1, SHAPE, &ramps()), ramps());
}

#[test]
fn a_shift_is_a_share_of_each_side() {
    let shifts = || warps(Augment { shift: 0.1, ..Augment::NONE });
    shifts()
        .for_each(|[_, down, across]| assert_close(&[down, across].concat(), &[1.0, 0.0, 0.0, 1.0], 1e-4));
    assert_spans(shifts().map(|[middle, ..]| middle[0]), 2.1);
    assert_spans(shifts().map(|[middle, ..]| middle[1]), 3.1);
}

#[test]
fn a_rotation_is_rigid_and_about_the_middle() {
    let turns = warps(Augment { rotation: 30.0, ..Augment::NONE }).map(|[middle, [cos, sin], across]| {
        assert_close(&[middle, across].concat(), &[0.0, 0.0, -sin, cos], 1e-4);
        assert_close(&[cos.hypot(sin)], &[1.0], 1e-4);
        sin.atan2(cos).to_degrees()
    });
    assert_spans(turns, 30.0);
}

#[test]
fn scaling_keeps_the_proportions() {
    let growths = warps(Augment { scale: 0.2, ..Augment::NONE }).map(|[middle, down, across]| {
        assert_close(&[middle, across].concat(), &[0.0, 0.0, 0.0, down[0]], 1e-4);
        1.0 / down[0] - 1.0
    });
    assert_spans(growths, 0.2);
}

#[test]
fn flips_happen_only_when_asked_for_and_then_half_the_time() {
    for (flip_vertical, flip_horizontal) in [(false, false), (true, false), (false, true), (true, true)] {
        let all = Vec::from_iter(warps(Augment { flip_vertical, flip_horizontal, ..Augment::PHOTOS }));
        for (axis, asked) in [flip_vertical, flip_horizontal].into_iter().enumerate() {
            let flipped = all.iter().filter(|warp| warp[1 + axis][axis] < 0.0).count();
            assert!(if asked { (70..130).contains(&flipped) } else { flipped == 0 }, "{flipped}");
        }
    }
    assert!(warps(Augment::STROKES).all(|[_, down, across]| down[0] > 0.0 && across[1] > 0.0));
}

#[test]
fn brightness_multiplies_and_strokes_swell_or_thin() {
    let (line, shape) = ([0.0, 0.0, 1.0, 0.0, 0.0], Shape::new(1, 5, 1));
    let all = |augment| (0..200).map(move |seed| changed(augment, seed, shape, &line));
    assert_spans(all(Augment { brightness: 0.3, ..Augment::NONE }).map(|line| line[2] - 1.0), 0.3);
    let swellings = all(Augment { stroke: 0.5, ..Augment::NONE }).map(|line| {
        let amount = line[1] + line[2] - 1.0;
        assert_close(&line, &[0.0, amount.max(0.0), 1.0 + amount.min(0.0), amount.max(0.0), 0.0], 1e-6);
        amount
    });
    assert_spans(swellings, 0.5);
}

#[test]
fn training_sees_the_changed_samples_and_testing_does_not() {
    let data = Dataset::from_floats([1, 2, 1], vec![1.0, 0.0]).unwrap().with_values(vec![1.0]).unwrap();
    let mirrored = Augment { flip_horizontal: true, ..Augment::NONE };
    let trainer =
        Trainer::new().augment(mirrored).normalise(picnn_std::Normalise::None).rate(0.05).epochs(300);
    let mut model = trained(build([1, 2, 1], &[Layer::dense(1)]), trainer, &data);
    assert_close(&model.predict(Sample::Floats(&[0.0, 1.0])).unwrap(), &[1.0], 0.01);
    model.theta_mut().copy_from_slice(&[1.0, 9.0, 0.0]);
    assert_eq!(model.evaluate(&data).unwrap().loss, 0.0);
    assert_refused(
        Trainer::new().augment(mirrored).fit(&mut regressor(1), &quantities(9, |a, _| [a])),
        &["flat"],
    );
}
