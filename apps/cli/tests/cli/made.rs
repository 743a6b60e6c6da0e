//! Data that the tests make.

use std::io::Read;

use fastrand::Rng;
use picnn_std::image::{Rgb, RgbImage};

use crate::scratch::Scratch;

pub const SHAPES: [&str; 5] = ["disc", "square", "triangle", "cross", "ring"];

pub fn between(random: &mut Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * random.f32()
}

/// Three kinds of flower that are easy to tell apart, sorted by kind.
pub fn flowers(each: usize, seed: u64) -> String {
    let (mut random, mut text) = (Rng::with_seed(seed), String::from("length,width,height,label\n"));
    for (name, centre) in
        [("aster", [1.0, 50.0, 0.3]), ("lily", [3.0, 50.0, 0.1]), ("rose", [3.0, 90.0, 0.3])]
    {
        for _ in 0..each {
            let [a, b, c] = centre.map(|centre| centre * between(&mut random, 0.8, 1.2));
            text += &format!("{a:.3},{b:.3},{c:.3},{name}\n");
        }
    }
    text
}

/// Prices from 150,000 to 650,000, which follow exactly from the other columns.
pub fn houses(rows: usize, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let row = |_| {
        let (area, age) = (between(&mut random, 50.0, 200.0), between(&mut random, 0.0, 50.0));
        format!("{area},{age},{:.1}\n", 50_000.5 + 3000.0 * area - 1000.0 * age)
    };
    "area,age,target\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

/// A folder with `flowers.csv`, `more.csv` and `flowers.picnn`, a model of the first.
pub fn with_flowers() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("flowers.csv", flowers(40, 1));
    scratch.write("more.csv", flowers(10, 2));
    scratch.ok("train flowers.csv --epochs 20 --out flowers.picnn");
    scratch
}

/// One of [`SHAPES`], of any place, size and colour, under any light, with noise.
pub fn shape(kind: usize, [width, height]: [u32; 2], random: &mut Rng) -> RgbImage {
    let radius = between(random, 0.2, 0.38) * width.min(height) as f32;
    let centre = [width, height].map(|side| between(random, radius, side as f32 - radius));
    let [ground, colour] =
        [(20.0, 100.0), (140.0, 255.0)].map(|(least, most)| [(); 3].map(|()| between(random, least, most)));
    let (light, slope) = (between(random, 0.5, 1.1), between(random, -0.2, 0.2));
    RgbImage::from_fn(width, height, |column, row| {
        let (x, y) = (((column as f32 - centre[0]) / radius).abs(), (row as f32 - centre[1]) / radius);
        let is_inside = x.max(y.abs()) < 1.0
            && [
                x.hypot(y) < 1.0,
                true,
                2.0 * x < y + 1.0,
                x.min(y.abs()) < 0.3,
                (0.6..1.0).contains(&x.hypot(y)),
            ][kind];
        let light = light + slope * column as f32 / width as f32;
        Rgb(if is_inside { colour } else { ground }
            .map(|level| (level * light + between(random, -10.0, 10.0)) as u8))
    })
}

/// A folder for each name, with small PNG pictures of the shape that has its place.
pub fn pictures(scratch: &Scratch, folder: &str, names: &[&str], each: usize) {
    let mut random = Rng::with_seed(1);
    for (kind, name) in names.iter().enumerate() {
        for index in 0..each {
            shape(kind, [16, 16], &mut random)
                .save(scratch.path(&format!("{folder}/{name}/{index}.png")))
                .unwrap();
        }
    }
}

/// `x_NAME.npy` and `y_NAME.npy`, where `make` gives a sample of `shape` and its label for each index.
pub fn arrays(
    scratch: &Scratch,
    name: &str,
    count: usize,
    shape: &str,
    make: impl FnMut(usize) -> (Vec<f32>, f32),
) {
    let npy = |shape: String, values: Vec<f32>| {
        let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
        let values: Vec<u8> = values.into_iter().flat_map(f32::to_le_bytes).collect();
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{text:117}\n").as_bytes(), &values].concat()
    };
    let (samples, labels): (Vec<_>, Vec<_>) = (0..count).map(make).unzip();
    scratch.write(&format!("arrays/x_{name}.npy"), npy(format!("{count}, {shape}"), samples.concat()));
    scratch.write(&format!("arrays/y_{name}.npy"), npy(format!("{count},"), labels));
}

/// An IDX file of bytes.
pub fn idx(dimensions: &[u32], values: &[u8]) -> Vec<u8> {
    let sizes = dimensions.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, dimensions.len() as u8].into_iter().chain(sizes).chain(values.iter().copied()).collect()
}

/// 8x8 pictures of a light bar on black, whose class is its row, as an IDX pair in the folder `bars`.
pub fn bars(scratch: &Scratch, part: &str, count: u32) {
    let labels: Vec<u8> = (0..count).map(|index| (index % 4) as u8).collect();
    let mut random = Rng::with_seed(count.into());
    let mut pixels = vec![0; 64 * labels.len()];
    for (picture, &row) in pixels.chunks_mut(64).zip(&labels) {
        picture[8 * usize::from(row + 2)..][1..7].fill_with(|| random.u8(150..));
    }
    scratch.write(&format!("bars/{part}-images-idx3-ubyte"), idx(&[count, 8, 8], &pixels));
    scratch.write(&format!("bars/{part}-labels-idx1-ubyte"), idx(&[count], &labels));
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = vec![];
    flate2::read::GzEncoder::new(bytes.as_ref(), Default::default()).read_to_end(&mut packed).unwrap();
    packed
}
