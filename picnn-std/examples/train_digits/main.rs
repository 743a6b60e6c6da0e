//! Trains the digit model that picnn ships.
//!
//! ```sh
//! cargo run --release -p picnn-std --features digits --example train_digits -- MNIST_FOLDER assets/camera/digits.picnn
//! ```

mod lessons;
mod scene;

use std::process::ExitCode;

use picnn_std::{Adam, Augment, Dataset, Network, Reader, Result, Trainer};
use rayon::prelude::*;
use scene::dice::Dice;
use scene::{Scene, Writer};

const NETWORK: &str = include_str!("../../camera/digits.toml");
const SCENES: u64 = 400_000;
/// How often MNIST's own pictures come up in an epoch.
const MNIST_REPEATS: usize = 4;
const EPOCHS: usize = 9;

fn main() -> ExitCode {
    let [_, mnist, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        eprintln!("usage: train_digits MNIST_FOLDER MODEL_FILE");
        return ExitCode::from(2);
    };
    train(mnist, out)
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn train(folder: &str, out: &str) -> Result<()> {
    picnn_std::check_writable(out)?;
    let data = lessons(&Dataset::open(folder)?)?;
    let mut model = NETWORK.parse::<Network>()?.build(1)?;
    Trainer::new()
        .epochs(EPOCHS)
        .batch(64)
        .optimizer(Adam::with_decoupled_decay(0.03))
        .rate(0.003)
        .augment(Augment { shift: 0.05, rotation: 7.0, scale: 0.08, stroke: 0.25, ..Augment::NONE })
        .validation(0.0)
        .threads(1)
        .on_epoch(|epoch| eprintln!("epoch {} of {EPOCHS}: training error {:.4}", epoch.number, epoch.loss))
        .fit(&mut model, &data)?;
    model.save(out)?;
    let accuracy = model.evaluate(&Reader::new().open_test(folder)?)?.accuracy().unwrap_or(0.0);
    println!("saved {out}: {:.2}% of MNIST's test set", 100.0 * accuracy);
    Ok(())
}

/// MNIST's training digits, and the glyphs from the scenes.
fn lessons(mnist: &Dataset) -> Result<Dataset> {
    let writer = Writer::new(mnist)?;
    let harvest = |seed| lessons::harvest(&Scene::random(&writer, &mut Dice::new(seed)));
    let glyphs: Vec<_> = (0..SCENES).into_par_iter().map(harvest).collect::<Result<_>>()?;
    let originals = scene::samples(mnist)?;
    let all = || glyphs.iter().flatten().chain(std::iter::repeat_n(&originals, MNIST_REPEATS).flatten());
    let classes: Vec<u32> = all().map(|(class, _)| u32::from(*class)).collect();
    let others = classes.iter().filter(|&&class| class == u32::from(scene::NONE)).count();
    eprintln!("{} samples, of which {others} are no digit", classes.len());

    let names = (0..10).map(|digit| digit.to_string()).chain(["none".into()]);
    let pixels = all().flat_map(|(_, pixels)| pixels).copied().collect();
    Ok(Dataset::from_bytes(mnist.shape(), pixels)?.with_classes(classes)?.with_class_names(names)?)
}
