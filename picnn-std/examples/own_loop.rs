//! A training loop of one's own, a step at a time: `own_loop DATA`.

use picnn_std::{Adam, Dataset, Learner, Network, Normalise, Setup};

const BATCH: usize = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = Dataset::open(std::env::args().nth(1).ok_or("usage: own_loop DATA")?)?;
    let (training, test) = data.split(0.1, 0)?;
    let mut model = Network::named("paper")?.adapted_to(&data)?.build(1)?;
    model.normalise(Normalise::MinMax, &training)?;
    model.set_class_names(data.class_names())?;

    let mut learner = Learner::new(model, Adam::new(), Setup::new(BATCH))?;
    for epoch in 1..=4 {
        // There is one part, unless the data is too large for memory.
        for part in training.shuffled(epoch).parts(BATCH) {
            for batch in part?.examples().collect::<Vec<_>>().chunks(BATCH) {
                learner.step(batch, 0.01 / epoch as f32)?;
            }
        }
        let tested = learner.model().evaluate(&test)?;
        println!("epoch {epoch}: {} of {} correct", tested.correct.unwrap_or(0), tested.samples);
    }
    Ok(())
}
