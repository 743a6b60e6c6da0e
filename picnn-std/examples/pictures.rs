//! Learns from a folder with a folder of pictures for each class, then names others:
//! `pictures FOLDER PICTURE...`.

use picnn_std::data::open_picture;
use picnn_std::image::DynamicImage;
use picnn_std::{Augment, Dataset, Network, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args().skip(1);
    let data = Dataset::open(paths.next().ok_or("usage: pictures FOLDER PICTURE...")?)?;
    let mut model = Network::for_data(&data)?.build(1)?;
    Trainer::new().epochs(30).augment(Augment::PHOTOS).fit(&mut model, &data)?;

    for path in paths {
        // Of any size and from anywhere, such as a camera.
        let picture: DynamicImage = open_picture(&path)?;
        let guess = model.classify_picture(&picture)?;
        println!("{path}: {} {:.2}", guess.name, guess.confidence);
    }
    Ok(())
}
