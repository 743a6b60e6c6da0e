//! Has no allocator, so as a static library for bare metal it fails to build if picnn-core, or anything
//! that it depends on, links `alloc`:
//!
//! ```sh
//! tests/targets/cross thumbv6m rustc -p picnn-no-heap --crate-type staticlib
//! ```

#![no_std]

use picnn_core::{Cost, Error, FixedPlan, Job, Layer, Lesson, Runner, Sample, Sgd, Shape, Target};

const LAYERS: [Layer; 3] = [Layer::conv(3, 3).relu(), Layer::max_pool(2), Layer::dense(2).softmax()];
const PLAN: FixedPlan<3> = FixedPlan::new(Shape::new(8, 8, 1), &LAYERS, Job::train());

/// Takes a training step, and gives the cost from before it.
pub fn learn(
    [theta, velocity]: &mut [[f32; PLAN.parameters()]; 2],
    arena: &mut [f32; PLAN.arena_len()],
    pixels: &[u8; 64],
    class: u32,
) -> Result<f32, Error> {
    let lesson = Lesson { cost: Cost::CrossEntropy, weight: 1.0, noise: 0 };
    let mut runner = Runner::new(&PLAN, theta, arena)?;
    let cost = runner.load([Sample::Bytes(pixels)])?.learn([Target::Class(class)], lesson, velocity)?;
    Sgd::step_in_place(theta, velocity, 0.05, 0.9);
    Ok(cost)
}

#[cfg(target_os = "none")]
#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
