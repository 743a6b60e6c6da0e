//! Pictures, alone and in folders.

use std::io::Cursor;

use picnn_std::Shape;
use picnn_std::data::image::codecs::png::PngEncoder;
use picnn_std::data::image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage, RgbaImage,
};
use picnn_std::data::{Dataset, Reader, open_picture, prepare_picture};

use crate::{Scratch, assert_noted, assert_refused, labels, samples};

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn plain(width: u32, height: u32, colour: [u8; 3]) -> Vec<u8> {
    encode(RgbImage::from_pixel(width, height, Rgb(colour)), ImageFormat::Png)
}

fn prepare(image: impl Into<DynamicImage>, shape: [usize; 3]) -> Vec<u8> {
    prepare_picture(&image.into(), shape.into()).unwrap()
}

#[test]
fn each_pixel_is_the_mean_of_its_area() {
    let image = || GrayImage::from_raw(3, 2, vec![0, 30, 90, 60, 90, 150]).unwrap();
    assert_eq!(prepare(image(), [2, 3, 1]), image().into_raw());
    assert_eq!(prepare(image(), [1, 2, 1]), [40, 100]);
    assert_eq!(prepare(image(), [4, 1, 1]), [40, 40, 100, 100]);
    assert_eq!(prepare(image(), [1, 1, 3]), [70; 3]);
    assert_refused(prepare_picture(&image().into(), Shape::new(2, 2, 2)), "1 or 3 channels");
    assert_refused(prepare_picture(&GrayImage::new(0, 0).into(), Shape::new(2, 2, 1)), "no pixels");
}

#[test]
fn transparency_goes_over_white_at_any_depth() {
    let image = DynamicImage::from(
        RgbaImage::from_raw(3, 1, vec![9, 9, 9, 0, 0, 255, 55, 51, 255, 0, 0, 255]).unwrap(),
    );
    for same in [image.to_rgba16().into(), image.to_rgba32f().into(), image] {
        assert_eq!(
            prepare_picture(&same, Shape::new(1, 3, 3)).unwrap(),
            [255, 255, 255, 204, 255, 215, 255, 0, 0]
        );
        assert_eq!(prepare_picture(&same, Shape::new(1, 3, 1)).unwrap(), [255, 235, 76]);
    }
}

#[test]
fn exif_rotation_is_applied_and_the_extension_is_ignored() {
    // One tag: the orientation, 6, which is a quarter turn clockwise.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    encoder.set_exif_metadata(exif.into()).unwrap();
    DynamicImage::from(GrayImage::from_raw(3, 2, vec![1, 2, 3, 4, 5, 6]).unwrap())
        .write_with_encoder(encoder)
        .unwrap();

    let scratch = Scratch::new();
    let path = scratch.write("photo.jpg", bytes);
    assert_eq!(open_picture(&path).unwrap().as_bytes(), [4, 1, 5, 2, 6, 3]);
    assert_eq!(Reader::new().open_inputs(&path).unwrap().shape(), Shape::new(3, 2, 1));
}

#[test]
fn folders_name_the_classes() {
    let scratch = Scratch::new();
    scratch.write("猫/a.PNG", plain(200, 100, [255, 0, 0]));
    scratch.write("猫/more/b", plain(100, 50, [0, 255, 0]));
    scratch.write("e\u{301}mu/c.jpeg", encode(RgbImage::new(400, 200), ImageFormat::Jpeg));
    for stray in
        [".DS_Store", "猫/._a.PNG", "猫/Thumbs.db", "__MACOSX/猫/a.png", "猫/notes.txt", "empty/list.csv"]
    {
        scratch.write(stray, "stray");
    }
    scratch.write("cover.png", plain(1, 1, [0; 3]));

    let data = Dataset::open(scratch.path("")).unwrap();
    assert_eq!((labels(&data), data.shape()), ("ému 猫 猫".into(), Shape::new(24, 48, 3)));
    assert_eq!(
        samples(&data).iter().map(|sample| &sample[..2]).collect::<Vec<_>>(),
        [[0.0, 0.0], [255.0, 0.0], [0.0, 255.0]]
    );
    assert_eq!(data.origin(1), scratch.path("猫/a.PNG").display().to_string());
    for words in ["notes.txt", "cover.png", "folders without pictures"] {
        assert_noted(&data, words);
    }
    let streamed = Reader::new().memory(4000).open(scratch.path("")).unwrap();
    assert!(streamed.is_streamed() && streamed.fingerprint().unwrap() == data.fingerprint().unwrap());

    let inputs = Reader::new().expecting([1, 1, 1]).open_inputs(scratch.path("猫")).unwrap();
    assert_eq!((samples(&inputs).concat(), labels(&inputs)), (vec![76.0, 150.0], "- -".into()));
}

#[test]
fn small_grey_pictures_stay_as_they_are_and_halves_are_found() {
    let scratch = Scratch::new();
    for (name, grey) in [("train/10/a.png", 1), ("train/9/a.png", 2), ("test/9/a.png", 3)] {
        scratch.write(name, plain(5, 7, [grey; 3]));
    }
    let data = Dataset::open(scratch.path("")).unwrap();
    assert_eq!((data.shape(), data.class_names()), (Shape::new(7, 5, 1), &["9".into(), "10".into()][..]));
    let test = Reader::new().expecting(data.shape()).companion_test(scratch.path("")).unwrap().unwrap();
    assert_eq!((samples(&test).concat(), labels(&test)), (vec![3.0; 35], "9".into()));
    assert_eq!(Reader::new().files(scratch.path("")).len(), 3);
    assert_refused(Dataset::open(scratch.path("train/9")), "a folder of pictures for each class");
}

#[test]
fn an_unreadable_picture_is_named() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = RgbImage::from_fn(64, 64, |_, _| Rgb([rng.u8(..), 0, 0]));
    let half = |format| {
        let bytes = encode(noise.clone(), format);
        bytes[..bytes.len() / 2].to_vec()
    };
    let mut huge = encode(noise.clone(), ImageFormat::Jpeg);
    let frame = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame + 5..frame + 9].fill(0x3f);
    for (name, contents) in [
        ("a.png", half(ImageFormat::Png)),
        ("b.jpg", half(ImageFormat::Jpeg)),
        ("c.jpg", huge),
        ("d.png", vec![]),
        ("e.heic", vec![0; 40]),
    ] {
        let scratch = Scratch::new();
        scratch.write("cat/a.png", plain(2, 2, [0; 3]));
        let path = scratch.write(&format!("dog/{name}"), contents);
        assert_refused(Dataset::open(scratch.path("")), &format!("{}: ", path.display()));
    }
}

#[cfg(feature = "more-pictures")]
#[test]
fn rarer_formats_read_like_png() {
    let (scratch, image) =
        (Scratch::new(), RgbImage::from_fn(4, 4, |x, y| Rgb([60 * x as u8, 60 * y as u8, 9])));
    for format in [ImageFormat::Bmp, ImageFormat::Gif, ImageFormat::Pnm, ImageFormat::Tiff, ImageFormat::WebP]
    {
        let path = scratch.write(&format!("a.{}", format.extensions_str()[0]), encode(image.clone(), format));
        assert_eq!(prepare(open_picture(path).unwrap(), [4, 4, 3]), *image.as_raw(), "{format:?}");
    }
}

#[test]
fn firmware_shrinks_a_region_to_the_same_bytes() {
    use picnn_std::core::digits::{Bounds, Frame};
    let mut random = fastrand::Rng::with_seed(1);
    let picture = GrayImage::from_fn(61, 47, |_, _| [random.u8(..)].into());
    let frame = Frame::new(&picture, 61, 47, 61).unwrap();
    for _ in 0..50 {
        let (x, y) = (random.usize(..60), random.usize(..46));
        let region = Bounds { x, y, width: random.usize(1..=61 - x), height: random.usize(1..=47 - y) };
        let shape = Shape::new(random.usize(1..30), random.usize(1..30), 1);
        let mut sample = vec![0; shape.size()];
        frame.shrink(region, shape, &mut sample).unwrap();
        let [x, y, width, height] = [x, y, region.width, region.height].map(|pixels| pixels as u32);
        let cropped = picnn_std::image::DynamicImage::from(picture.clone()).crop_imm(x, y, width, height);
        assert_eq!(sample, prepare_picture(&cropped, shape).unwrap());
    }
    assert!(frame.shrink(Bounds { x: 1, y: 0, width: 61, height: 1 }, Shape::flat(1), &mut [0]).is_err());
}

#[test]
fn white_ink_on_transparency_goes_over_black() {
    let image = RgbaImage::from_raw(3, 1, [0, 51, 255].map(|opacity| [255, 255, 255, opacity]).concat());
    assert_eq!(prepare(image.unwrap(), [1, 3, 1]), [0, 51, 255]);
}

#[test]
fn sixteen_bits_keep_their_precision() {
    let scratch = Scratch::new();
    let image = ImageBuffer::<Luma<u16>, _>::from_raw(2, 1, vec![29_450, 29_451]).unwrap();
    let data = Reader::new().open_inputs(scratch.write("warm.png", encode(image, ImageFormat::Png))).unwrap();
    assert_eq!(samples(&data), [[29_450.0 / 257.0, 29_451.0 / 257.0]]);
}
