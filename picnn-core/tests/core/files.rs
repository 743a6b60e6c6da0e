//! The model file.

use fastrand::Rng;
use picnn_core::*;

use crate::graphs::random_options;
use crate::support::*;

/// The file as words, so that it is aligned.
fn file_of(input: Shape, layers: &[Layer], theta: &[f32]) -> Vec<u32> {
    file_with_names(input, layers, &[], theta)
}

fn file_with_names(input: Shape, layers: &[Layer], names: &[&str], theta: &[f32]) -> Vec<u32> {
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
    contents.write_with(picnn_core::Extras { layer_names: names, ..Default::default() }, |piece| {
        bytes.extend_from_slice(piece)
    });
    assert_eq!(bytes.len() % 4, 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The header's words that hold the version and the checksum, and the first word of the layers.
const VERSION: usize = 2;
const CHECKSUM: usize = 3;
const LAYERS: usize = 14;

fn mend_checksum(words: &mut [u32]) {
    let checked = bytemuck::cast_slice(&words[CHECKSUM + 1..]);
    words[CHECKSUM] = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(checked);
}

/// A layer of this kind with nothing left at its default. It need not fit any network.
fn unusual_layer(random: &mut Rng, like: Kind) -> Layer {
    let kind = match random_options(random, like, Shape::new(12, 18, 24)) {
        Kind::Dropout { .. } => Kind::Dropout { rate: random.f32() },
        Kind::BatchNorm { .. } => Kind::BatchNorm { epsilon: random.f32() },
        kind => kind,
    };
    let counts = kind.input_counts();
    let source = |random: &mut Rng| random.bool().then(|| random.usize(..MAX_LAYERS));
    let layer = Layer {
        kind,
        activation: random.choice(Activation::ALL).unwrap(),
        leak: random.choice([Layer::USUAL_LEAK, 0.3]).unwrap(),
        bias: random.bool(),
        inputs: (0..random.usize(counts)).fold(Inputs::NONE, |inputs, _| inputs.then(source(random))),
        int8: random.bool(),
    };
    let layer = layer.groups(random.usize(1..4)).method(random.choice(Method::ALL).unwrap());
    if random.bool() { layer } else { layer.padding(Padding::Zeros([[1, 2], [3, u16::MAX]])) }
}

#[test]
fn every_kind_keeps_its_options_and_its_name() {
    let names = ["", "a", "ab", "abc", "stem", "features.0/猫\0"];
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let layers: Vec<_> = Kind::ALL.iter().map(|&kind| unusual_layer(random, kind)).collect();
        let names: Vec<_> = layers.iter().map(|_| random.choice(names).unwrap()).collect();
        let words = file_with_names(Shape::flat(1), &layers, &names, &[]);
        let file = ModelFile::parse(bytemuck::cast_slice(&words)).unwrap();
        assert_eq!(file.layers().collect::<Vec<_>>(), layers);
        assert_eq!(file.layer_names().collect::<Vec<_>>(), names);
        assert_eq!([file.layer(7), file.layer(layers.len())], [Some(layers[7]), None]);
        // Alone, a layer is written in whichever version can hold it.
        for layer in layers {
            let words = file_of(Shape::flat(1), &[layer], &[]);
            assert_eq!(ModelFile::parse(bytemuck::cast_slice(&words)).unwrap().layer(0), Some(layer));
        }
    }
}

#[test]
fn a_network_is_written_in_the_oldest_version_that_holds_it() {
    let conv = Layer::conv(4, 3).same().relu();
    let cases = [
        (conv, "", 1),
        (Layer { int8: true, ..Layer::add(0).from(1) }, "", 1),
        (conv.groups(2), "", 2),
        (conv.activation(Activation::LogSoftmax), "", 2),
        (Layer { bias: false, ..conv }, "", 2),
        (conv, "stem", 3),
        (conv.activation(Activation::HardSigmoid), "", 3),
        (Layer::multiply(0), "", 3),
    ];
    for (layer, name, version) in cases {
        let words = file_with_names(Shape::flat(1), &[conv, layer], &["", name], &[]);
        assert_eq!(words[VERSION], version, "{layer:?}");
    }
}

/// Whatever is accepted is just what would have been written, so no word is ignored.
#[test]
fn a_damaged_record_is_refused_or_is_another_layer() {
    let random = &mut Rng::with_seed(2);
    let mut refused = 0;
    for &kind in Kind::ALL {
        let good = file_with_names(Shape::flat(1), &[unusual_layer(random, kind)], &["name"], &[]);
        let len = good[LAYERS] as usize / 4 + 3;
        for at in LAYERS..LAYERS + len {
            for word in [0, 1, 2, 3, 4, 17, 39, 1 << 16, 1 << 31, u32::MAX - 1, u32::MAX] {
                let mut words = good.clone();
                words[at] = word;
                mend_checksum(&mut words);
                let Ok(file) = ModelFile::parse(bytemuck::cast_slice(&words)) else {
                    refused += 1;
                    continue;
                };
                let layers: Vec<_> = file.layers().collect();
                let names: Vec<_> = file.layer_names().collect();
                assert_eq!(
                    file_with_names(file.input(), &layers, &names, &[]),
                    words,
                    "word {at} of {layers:?}"
                );
            }
        }
    }
    assert!(refused > 2000, "{refused}");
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
        mend_checksum(&mut words);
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
    words[VERSION] = FORMAT_VERSION + 1;
    assert_eq!(
        ModelFile::parse(bytemuck::cast_slice(&words)).unwrap_err(),
        FileError::Version(FORMAT_VERSION + 1)
    );
}
