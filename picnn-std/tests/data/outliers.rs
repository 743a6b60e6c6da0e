//! Values that are far from all the others, and samples that repeat.

use std::collections::HashSet;

use picnn_std::data::{DataError, Dataset, Reader};

use crate::{Scratch, assert_noted, assert_refused, samples};

/// 100 rows whose value and target run from 0.5 to 9.5, but for the sixth.
fn read(reader: Reader, value: f32, target: f32) -> Result<Dataset, DataError> {
    let row = |row| if row == 5 { format!("{value},{target}\n") } else { format!("{0}.5,{0}.5\n", row % 10) };
    reader
        .open(Scratch::new().write("t.csv", "a,target\n".to_owned() + &(0..100).map(row).collect::<String>()))
}

#[test]
fn a_wild_value_is_clipped_to_just_beyond_the_others() {
    let sixth = |reader, value| samples(&read(reader, value, 1.0).unwrap().clip_outliers().unwrap())[5][0];
    assert_eq!([999_999.0, -9999.0, 50.0].map(|value| sixth(Reader::new(), value)), [14.0, -4.0, 50.0]);
    assert_eq!(sixth(Reader::new().keep_outliers(true), 999_999.0), 999_999.0);
    assert_noted(&read(Reader::new(), 1e9, 1.0).unwrap().clip_outliers().unwrap(), "t.csv:7, a: ");
}

#[test]
fn codes_for_no_reading_are_clipped_however_many_they_are() {
    // The other answers run from 1 to 5.
    let first_two = |codes: [&str; 2], every: usize| {
        let answer =
            |row: usize| codes.get(row % every).map_or((1 + row % 5).to_string(), |&code| code.into());
        let rows: String = (0..300).map(|row| format!("{},{}\n", answer(row), row % 2)).collect();
        let data = Dataset::open(Scratch::new().write("t.csv", format!("a,label\n{rows}"))).unwrap();
        samples(&data.clip_outliers().unwrap())[..2].concat()
    };
    assert_eq!(first_two(["-9999", "9999"], 21), [-1.0, 7.0]);
    assert_eq!(first_two(["-999.9", "-999.9"], 6), [-1.0, -1.0]);
    assert_eq!(first_two(["255", "99"], 21), [7.0, 7.0]);
    // These may be readings of another kind.
    assert_eq!(first_two(["1200", "1300"], 21), [1200.0, 1300.0]);
    assert_eq!(first_two(["255", "255"], 300), [255.0, 255.0]);
}

#[test]
fn a_wild_target_is_refused() {
    for target in [-9999.0, 80.0] {
        assert_refused(read(Reader::new(), 1.0, target), "t.csv:7: the target");
        assert_eq!(read(Reader::new().skip_bad(true), 1.0, target).unwrap().len(), 99);
        assert_eq!(read(Reader::new().keep_outliers(true), 1.0, target).unwrap().len(), 100);
    }
    assert_eq!(read(Reader::new(), 1.0, 30.0).unwrap().len(), 100);
}

#[test]
fn copies_stay_on_one_side_of_a_split() {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<f32> = (0..4 * 100).map(|_| random.f32()).collect();
    let data = Dataset::from_floats([1, 1, 4], values.repeat(5)).unwrap();
    let (training, validation) = data.with_classes([0, 1].repeat(250)).unwrap().split(0.2, 1).unwrap();
    let firsts = |data| samples(data).iter().map(|sample| sample[0].to_bits()).collect::<HashSet<_>>();
    assert!(firsts(&training).is_disjoint(&firsts(&validation)));
    assert_eq!((training.len(), validation.len()), (400, 100));
}

#[test]
fn rows_that_repeat_by_chance_are_split_as_any_others() {
    let data = Dataset::from_bytes([1, 1, 2], [0, 0, 0, 1, 1, 0, 1, 1].repeat(50)).unwrap();
    let (training, validation) = data.with_classes([0, 1, 1, 0].repeat(50)).unwrap().split(0.2, 1).unwrap();
    let kinds = |data| samples(data).iter().map(|sample| format!("{sample:?}")).collect::<HashSet<_>>().len();
    assert_eq!((kinds(&training), kinds(&validation)), (4, 4));
}

#[test]
fn a_target_of_nines_is_refused_sooner() {
    let with_last = |last| {
        let rows: String = (0..100).map(|row| format!("1,{}.5\n", row % 30)).collect();
        Dataset::open(Scratch::new().write("t.csv", format!("a,target\n{rows}1,{last}\n")))
    };
    assert_refused(with_last(99), "t.csv:102: the target 99");
    assert_eq!(with_last(98).unwrap().len(), 101);
}
