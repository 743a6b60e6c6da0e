//! The validation split of frames from a camera.

use std::collections::HashSet;

use picnn_std::data::Dataset;
use picnn_std::data::image::GrayImage;

use crate::Scratch;

/// A class with takes of these lengths, beside one of 20 unrelated pictures.
fn recorded(takes: &[usize]) -> Dataset {
    let scratch = Scratch::new();
    let frames = takes
        .iter()
        .enumerate()
        .flat_map(|(take, &length)| (0..length).map(move |frame| format!("filmed/take-{take}-{frame}.png")));
    for (name, grey) in frames.chain((0..20).map(|number| format!("other/{number}.png"))).zip(0..) {
        GrayImage::from_pixel(2, 2, [grey].into()).save(scratch.write(&name, [])).unwrap();
    }
    Dataset::open(scratch.path("")).unwrap()
}

/// The take and frame of each filmed picture, in order.
fn frames(data: &Dataset) -> Vec<(usize, usize)> {
    let parse = |origin: String| {
        let (take, frame) = origin.rsplit_once("take-")?.1.strip_suffix(".png")?.split_once('-')?;
        take.parse().ok().zip(frame.parse().ok())
    };
    let mut frames: Vec<_> = (0..data.len()).filter_map(|i| parse(data.origin(i))).collect();
    frames.sort_unstable();
    frames
}

#[test]
fn whole_takes_are_held_out_where_there_are_enough() {
    let (data, mut chosen) = (recorded(&[10, 10, 10]), HashSet::new());
    for seed in 0..20 {
        let (training, validation) = data.split(0.1, seed).unwrap();
        let take = frames(&validation)[0].0;
        assert_eq!(frames(&validation), (0..10).map(|frame| (take, frame)).collect::<Vec<_>>());
        assert_eq!((training.len(), validation.len()), (20 + 18, 10 + 2));
        chosen.insert(take);
    }
    assert_eq!(chosen.len(), 3);
}

#[test]
fn a_single_take_gives_its_end_after_a_gap() {
    let (training, validation) = recorded(&[40]).split(0.1, 1).unwrap();
    assert_eq!(frames(&training), (0..34).map(|frame| (0, frame)).collect::<Vec<_>>());
    assert_eq!(frames(&validation), [(0, 36), (0, 37), (0, 38), (0, 39)]);
}

#[test]
fn neighbours_are_never_parted_and_something_is_always_trained_on() {
    for takes in [&[1][..], &[2], &[3], &[20, 20], &[30, 1], &[1, 2, 3, 4]] {
        let data = recorded(takes);
        assert_eq!(data.split(0.0, 1).unwrap().0.len(), data.len());
        for fraction in [0.01, 0.1, 0.5, 0.99] {
            let (training, validation) = data.split(fraction, 1).unwrap();
            let (training, validation) = (frames(&training), frames(&validation));
            assert!(!training.is_empty(), "{takes:?} {fraction}");
            assert_eq!(validation.is_empty(), takes.iter().sum::<usize>() < 3, "{takes:?} {fraction}");
            for (take, frame) in validation {
                assert!(training.iter().all(|other| other.0 != take || other.1 + 1 < frame));
            }
        }
    }
}
