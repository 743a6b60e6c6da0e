//! A batch may be spread over several machines. The core has no network: its caller lends a way to sum.

use crate::threads::Threads;

/// Replaces each value by its sum over all the machines that share a batch.
pub type Sum<'a> = &'a (dyn Fn(&mut [f32]) + Sync);

/// The lent [`Sum`], if there is one. On bare metal it has no size, and its code falls away.
#[derive(Clone, Copy)]
pub(crate) struct Peers<'a>([Option<Sum<'a>>; Threads::POSSIBLE as usize]);

impl<'a> Peers<'a> {
    pub fn new(sum: Option<Sum<'a>>) -> Self {
        Self([sum; _])
    }

    pub fn sum(self, values: &mut [f32]) {
        if let Some(Some(sum)) = self.0.first() {
            sum(values);
        }
    }
}
