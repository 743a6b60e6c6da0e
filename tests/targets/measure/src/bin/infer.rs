//! One inference, from raw bytes to probabilities.

#![no_std]
#![no_main]

use core::hint::black_box;

use picnn_measure::{finish, measure, sample};

picnn_core::model!(struct Model = concat!(env!("PICNN_CASE"), "/model.picnn"));

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: [f32; Model::ARENA] = [0.0; Model::ARENA];
    let mut outputs = [0.0; Model::PLAN.output().size()];
    measure(&mut || match Model::runner(ARENA).predict(black_box(sample!())) {
        Ok(found) => outputs.copy_from_slice(found),
        Err(_) => panic!(),
    });
    finish(&outputs)
}
