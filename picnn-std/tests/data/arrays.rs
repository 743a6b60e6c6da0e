//! IDX and `.npy` files.

use picnn_std::Shape;
use picnn_std::data::{DataError, Dataset, Reader};

use crate::{Scratch, assert_noted, assert_refused, gzip, idx, labels, npy, samples};

const PIXELS: [u8; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

fn inputs(reader: Reader, contents: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    reader.open_inputs(Scratch::new().write("a", contents))
}

#[test]
fn idx_files_are_paired_under_their_usual_names() {
    for (training, test, end) in [
        ("train", "t10k", "-idx3-ubyte"),
        ("train", "t10k", ".idx3-ubyte"),
        ("emnist-mnist-train", "emnist-mnist-test", "-idx3-ubyte.gz"),
    ] {
        let scratch = Scratch::new();
        let write = |set: &str, role: &str, bytes: Vec<u8>| {
            let end = if role == "labels" { end.replace('3', "1") } else { end.into() };
            scratch
                .write(&format!("{set}-{role}{end}"), if end.ends_with("gz") { gzip(bytes) } else { bytes })
        };
        let images = write(training, "images", idx(&[2, 2, 3], &PIXELS));
        write(training, "labels", idx(&[2], &[7, 3]));
        let (reader, folder) = (Reader::new(), scratch.path(""));
        assert!(reader.companion_test(&folder).unwrap().is_none());
        write(test, "images", idx(&[1, 2, 3], &PIXELS[6..]));
        write(test, "labels", idx(&[1], &[3]));

        let data = reader.open(&folder).unwrap();
        assert_eq!((data.shape(), data.is_bytes(), labels(&data)), (Shape::new(2, 3, 1), true, "7 3".into()));
        assert_eq!(samples(&data).concat(), PIXELS.map(f32::from));
        assert_eq!(data.origin(1), format!("{}#1", images.display()));
        assert_eq!(labels(&reader.open(&images).unwrap()), "7 3");
        assert_eq!(labels(&reader.open_test(&folder).unwrap()), "3");
        assert_eq!(labels(&reader.companion_test(&folder).unwrap().unwrap()), "3");
        assert_eq!(reader.files(&folder).len(), 4);

        write("other-train", "images", idx(&[2, 2, 3], &PIXELS));
        assert_refused(reader.open(&folder), "several sets");
    }
}

#[test]
fn idx_is_read_from_memory_and_can_be_transposed() {
    let images = idx(&[2, 2, 3], &PIXELS);
    assert_eq!(labels(&Dataset::from_idx_bytes(&gzip(&images), &idx(&[2], &[1, 0])).unwrap()), "1 0");
    let turned = inputs(Reader::new().transpose(true), &images).unwrap();
    assert_eq!(turned.shape(), Shape::new(3, 2, 1));
    assert_eq!(samples(&turned)[0], [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    assert_refused(inputs(Reader::new().expecting([3, 2, 1]), &images), "3x2x1 for the model");
}

#[test]
fn every_type_and_order_of_npy_gives_the_same_values() {
    let fortran = [1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12];
    for (descr, order, values, is_bytes) in [
        ("|u1", "False", PIXELS.to_vec(), true),
        ("|u1", "True", fortran.to_vec(), true),
        ("<i8", "False", PIXELS.map(|v| i64::from(v).to_le_bytes()).concat(), true),
        (">u2", "False", PIXELS.map(|v| u16::from(v).to_be_bytes()).concat(), true),
        ("<f4", "False", PIXELS.map(|v| f32::from(v).to_le_bytes()).concat(), false),
        (">f8", "True", fortran.map(|v| f64::from(v).to_be_bytes()).concat(), false),
    ] {
        let data = inputs(Reader::new(), npy(descr, order, "(2, 2, 3, 1)", &values)).unwrap();
        assert_eq!((data.shape(), data.is_bytes()), (Shape::new(2, 3, 1), is_bytes), "{descr}");
        assert_eq!(samples(&data).concat(), PIXELS.map(f32::from), "{descr}");
    }
    let signed = npy("<i2", "False", "(2,)", &[5_i16, -300].map(i16::to_le_bytes).concat());
    assert_eq!(samples(&inputs(Reader::new(), signed).unwrap()), [[5.0], [-300.0]]);
}

#[test]
fn dimensions_give_the_shape() {
    let read = |reader, shape| inputs(reader, npy("|u1", "False", shape, &[0; 192]));
    assert_eq!(read(Reader::new(), "(3, 64)").unwrap().shape(), Shape::flat(64));
    assert_eq!(read(Reader::new(), "(3, 8, 8)").unwrap().shape(), Shape::new(8, 8, 1));
    let signals = read(Reader::new(), "(2, 32, 3)").unwrap();
    assert_eq!(signals.shape(), Shape::new(1, 32, 3));
    assert_noted(&signals, "--shape 32x3x1");
    assert_eq!(read(Reader::new().expecting([8, 8, 3]), "(8, 8, 3)").unwrap().len(), 1);
    assert_refused(read(Reader::new(), "(1, 3, 8, 8)"), "channels first");
    assert_refused(read(Reader::new().expecting([8, 8, 3]), "(1, 3, 8, 8)"), "for the model");
}

#[test]
fn damaged_and_absurd_files_are_refused() {
    let good = idx(&[2, 2, 3], &PIXELS);
    let mut wrong_checksum = gzip(&good);
    *wrong_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    let nan = [0.0, 1.0, 2.0, f32::NAN].map(f32::to_le_bytes).concat();
    for (contents, words) in [
        (good[..20].to_vec(), "expected 28 bytes for an array of (2, 2, 3), found 20"),
        (good[..6].to_vec(), "cut short"),
        (gzip(&good[..20]), "cut short"),
        (gzip([&good[..], &[0; 40]].concat()), "longer than its header"),
        (wrong_checksum, "checksum"),
        (idx(&[u32::MAX; 4], &[]), "damaged"),
        (gzip(idx(&[u32::MAX, 28, 28], &[])), "gunzip"),
        (idx(&[0, 28, 28], &[]), "no samples"),
        (npy("<f4", "False", "(2, 2)", &nan), "a#1, value 1: expected a finite number"),
        (npy("|O", "False", "(2,)", &[]), "plain array of numbers"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "bytes of header"),
    ] {
        assert_refused(inputs(Reader::new(), contents), words);
    }
    assert_refused(Dataset::open(Scratch::new().write("a", good)), "--labels");
}

#[test]
fn no_change_to_a_file_causes_a_panic() {
    let scratch = Scratch::new();
    let table = b"Title\nid,a,b,label\n1,2.5,3,x\n2,4,5,y\n".to_vec();
    let files =
        [idx(&[2, 2, 3], &PIXELS), npy("<u2", "True", "(2, 3)", &PIXELS), table, b"1;2\n3;4\n".to_vec()];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..2000 {
        let mut bytes = rng.choice(&files).unwrap().clone();
        for _ in 0..rng.usize(1..4) {
            let (place, any) = (rng.usize(..bytes.len().min(80)), rng.u8(..));
            bytes[place] =
                rng.choice(b"\0\x01\n\r,; \"019#".iter().copied().chain([any]).collect::<Vec<_>>()).unwrap();
        }
        let path = scratch.write("a", bytes);
        let readers = [
            Reader::new(),
            Reader::new().labels(&path),
            Reader::new().index_column(true).label_column("first"),
        ];
        for data in readers.iter().filter_map(|reader| reader.open(&path).ok()) {
            assert_eq!(samples(&data).len(), data.len());
            accepted += 1;
        }
    }
    assert!(accepted > 100, "only {accepted} were read");
}
