//! Data past the memory budget.

use picnn_std::data::{Dataset, Reader, Target};

use crate::{Scratch, assert_refused, gzip, idx, labels, npy, samples};

const COUNT: usize = 6000;
const BUDGET: usize = 32 << 10;

/// Six values for each sample, of which the first two are its index.
fn values() -> Vec<u8> {
    (0..COUNT).flat_map(|i| [(i / 256) as u8, i as u8, 2, 3, 4, 5]).collect()
}

/// Reads samples sorted into ten classes, in memory and streamed.
fn both(samples: &[u8]) -> [Dataset; 2] {
    let scratch = Scratch::new();
    let classes: Vec<u8> = (0..COUNT).map(|i| (i * 10 / COUNT) as u8).collect();
    let reader = Reader::new().labels(scratch.write("y", idx(&[COUNT as u32], &classes))).index_column(false);
    let path = scratch.write("x", samples);
    [usize::MAX, BUDGET].map(|budget| reader.clone().memory(budget).open(&path).unwrap())
}

#[test]
fn every_format_streams_what_it_would_hold() {
    let array = idx(&[COUNT as u32, 6], &values());
    let floats: Vec<u8> = values().iter().flat_map(|&value| f32::from(value).to_ne_bytes()).collect();
    let table: String = values().chunks(6).map(|row| format!("{},{},2,3,4,5\n", row[0], row[1])).collect();
    let late_fraction = format!("{}.5", table.trim_end());
    let shape = format!("({COUNT}, 6)");
    for contents in
        [gzip(&array), array, npy("<f4", "False", &shape, &floats), table.into(), late_fraction.into()]
    {
        let [held, streamed] = both(&contents);
        assert!(!held.is_streamed() && streamed.is_streamed());
        assert_eq!(samples(&streamed)[300], [1.0, 44.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(streamed.fingerprint().unwrap(), held.fingerprint().unwrap());
        let [a, b] = [held, streamed].map(|data| data.select(&[5999, 0, 17, 17, 3000]));
        assert_eq!((samples(&a), labels(&a)), (samples(&b), labels(&b)));
    }
}

#[test]
fn parts_fit_the_budget_and_hold_whole_batches() {
    let [held, streamed] = both(&idx(&[COUNT as u32, 6], &values()));
    let lengths =
        |data: &Dataset, batch| data.parts(batch).map(|part| part.unwrap().len()).collect::<Vec<_>>();
    assert_eq!(lengths(&held, 50), [COUNT]);
    assert_eq!(lengths(&streamed, 70), [vec![630; 9], vec![330]].concat());
    assert_eq!(lengths(&streamed, 4000), [4000, 2000]);
}

#[test]
fn a_file_sorted_by_class_is_well_mixed() {
    let [_, streamed] = both(&idx(&[COUNT as u32, 6], &values()));
    let epoch = streamed.shuffled(3);
    let mut order: Vec<usize> =
        samples(&epoch).iter().map(|sample| (256.0 * sample[0] + sample[1]) as usize).collect();
    assert!(
        order.iter().enumerate().all(|(i, row)| epoch.target(i) == Some(Target::Class((row / 600) as u32)))
    );
    for stretch in order.as_chunks::<200>().0 {
        let counts: Vec<usize> =
            (0..10).map(|class| stretch.iter().filter(|&row| row / 600 == class).count()).collect();
        assert!(counts.iter().all(|count| (6..=36).contains(count)), "{counts:?}");
    }
    assert_ne!(samples(&streamed.shuffled(4)), samples(&epoch));
    order.sort_unstable();
    assert!(order.into_iter().eq(0..COUNT));
}

#[test]
fn faults_are_found_in_streamed_files() {
    let (scratch, reader) = (Scratch::new(), Reader::new().memory(4));
    let nan = npy("<f4", "False", "(2, 1)", &[1.0, f32::NAN].map(f32::to_le_bytes).concat());
    assert_refused(reader.open_inputs(scratch.write("x", nan)), "x#1");

    let data = reader.open_inputs(scratch.write("x", idx(&[4, 2], &[0; 8]))).unwrap();
    scratch.write("x", idx(&[4, 2], &[0; 2]));
    assert_refused(data.fingerprint(), "cut short");
}
