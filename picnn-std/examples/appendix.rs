//! The program of the PiCNN report's appendix: `appendix SAMPLES.csv LABELS.csv`.

use picnn_std::{Dataset, Network, Normalise, Schedule, Sgd, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = |index| std::env::args().nth(index).ok_or("usage: appendix SAMPLES.csv LABELS.csv");
    let (training, test) = Dataset::from_csv(path(1)?, path(2)?)?.reshape([28, 28, 1])?.split(0.2, 0)?;
    let mut model = Network::named("paper")?.build(1)?;
    Trainer::new()
        .normalise(Normalise::MinMax)
        .optimizer(Sgd::new(0.9))
        .schedule(Schedule::Accuracy)
        .epochs(15)
        .target_error(0.01)
        .on_epoch(|epoch| println!("epoch {}: training error {:.4}", epoch.number, epoch.loss))
        .fit(&mut model, &training)?;
    println!("{} of {} correct", model.evaluate(&test)?.correct.unwrap_or(0), test.len());
    Ok(())
}
