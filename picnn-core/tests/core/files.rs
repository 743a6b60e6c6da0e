//! The model file.

use fastrand::Rng;
use picnn_core::*;

use crate::support::*;

/// The file as words, so that it is aligned.
fn file_of(input: Shape, layers: &[Layer], theta: &[f32]) -> Vec<u32> {
    let (scaling, mut bytes) = (Scaling(&[[0.5, -1.0]]), vec![]);
    let contents = Contents {
        input,
        layers,
        theta,
        scaling,
        pictures: Pictures::OnDark,
        class_names: &["", "猫", "dog"],
        column_names: &["x"],
    };
    contents.write(|piece| bytes.extend_from_slice(piece));
    assert_eq!(bytes.len() % 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn what_is_written_is_read_in_place() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let ((input, layers), theta) = (random_network(random), values(random, 9));
        let words = file_of(input, &layers, &theta);
        let file = ModelFile::parse(bytemuck::cast_slice(&words)).unwrap();
        assert_eq!(
            (file.input(), file.layers().collect(), file.pictures()),
            (input, layers, Pictures::OnDark)
        );
        assert_eq!((file.theta(), file.scaling()), (Ok(&theta[..]), Ok(Scaling(&[[0.5, -1.0]]))));
        assert_eq!(file.class_names().collect::<Vec<_>>(), ["", "猫", "dog"]);
        assert_eq!(file.column_names().collect::<Vec<_>>(), ["x"]);
        assert!(words.as_ptr_range().contains(&file.theta().unwrap().as_ptr().cast()));
    }
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let bytes: Vec<u8> =
        bytemuck::cast_slice(&file_of(Shape::flat(2), &[Layer::dense(1)], &[1.0; 3])).to_vec();
    for at in 0..bytes.len() {
        assert!(matches!(
            ModelFile::parse(&bytes[..at]),
            Err(FileError::NotAModel | FileError::Short { .. })
        ));
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            assert!(ModelFile::parse(&damaged).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn nonsense_with_a_good_checksum_is_refused_or_understood_whole() {
    let (good, random) = (file_of(Shape::flat(2), &[Layer::dense(1)], &[1.0; 3]), &mut Rng::with_seed(6));
    for _ in 0..5000 {
        let mut words = good.clone();
        words[random.usize(4..good.len())] = random.choice([0, 1, 3, 4, 48, 1 << 31, u32::MAX]).unwrap();
        words[3] = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytemuck::cast_slice(&words[4..]));
        if let Ok(file) = ModelFile::parse(bytemuck::cast_slice(&words)) {
            assert_eq!((file.layers().count(), file.theta().unwrap().len()), (1, 3));
        }
    }
}

#[test]
fn a_newer_version_and_misaligned_bytes_are_named() {
    let mut words = file_of(Shape::flat(2), &[Layer::dense(1)], &[1.0; 3]);
    let mut shifted = vec![0_u32; words.len() + 1];
    let shifted = &mut bytemuck::cast_slice_mut::<u32, u8>(&mut shifted)[1..][..4 * words.len()];
    shifted.copy_from_slice(bytemuck::cast_slice(&words));
    assert_eq!(ModelFile::parse(shifted).unwrap().theta(), Err(FileError::Misaligned));
    words[2] = FORMAT_VERSION + 1;
    assert_eq!(
        ModelFile::parse(bytemuck::cast_slice(&words)).unwrap_err(),
        FileError::Version(FORMAT_VERSION + 1)
    );
}
