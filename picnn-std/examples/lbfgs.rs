//! Fits a sine wave with L-BFGS from the argmin crate, which sees only θ, a cost and a gradient.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use picnn_std::{Example, Layer, Network, Objective, Sample, Setup, Target};

struct Problem<'a> {
    objective: RefCell<Objective>,
    batch: Vec<Example<'a>>,
}

impl CostFunction for Problem<'_> {
    type Param = Vec<f32>;
    type Output = f32;

    fn cost(&self, theta: &Vec<f32>) -> Result<f32, Error> {
        Ok(self.objective.borrow_mut().evaluate(theta, &self.batch)?.0)
    }
}

impl Gradient for Problem<'_> {
    type Param = Vec<f32>;
    type Gradient = Vec<f32>;

    // With no frozen layers and no batch normalisation, the gradient is for the whole of θ.
    fn gradient(&self, theta: &Vec<f32>) -> Result<Vec<f32>, Error> {
        Ok(self.objective.borrow_mut().evaluate(theta, &self.batch)?.1.to_vec())
    }
}

fn main() -> Result<(), Error> {
    let points: Vec<_> = (-30..=30).map(|tenths| tenths as f32 / 10.0).map(|x| ([x], [x.sin()])).collect();
    let batch: Vec<_> = points.iter().map(|(x, y)| (Sample::Floats(x), Target::Values(y))).collect();
    let mut model = Network::new([1, 1, 1]).then(Layer::dense(8).tanh()).then(Layer::dense(1)).build(1)?;

    let problem = Problem { objective: Objective::new(&model, Setup::new(batch.len()))?.into(), batch };
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10);
    let solved = Executor::new(problem, solver)
        .configure(|state| state.param(model.theta().to_vec()).target_cost(1e-5).max_iters(500))
        .run()?;
    let best = solved.state().get_best_param().ok_or(Error::msg("the solver found no weights"))?;
    model.theta_mut().copy_from_slice(best);

    println!("cost {:.1e} after {} iterations", solved.state().get_best_cost(), solved.state().get_iter());
    println!("sin 1 = {:.3}", model.predict(Sample::Floats(&[1.0]))?[0]);
    Ok(())
}
