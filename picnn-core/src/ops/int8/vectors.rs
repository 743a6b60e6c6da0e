//! Running an int8 layer with weights on vectors, where the CPU has them.

use crate::kernels::int8::Mode;
use crate::ops::{Forward, Job, KernelPlan};

cfg_select! {
    simd => {
        use super::Record;
        use crate::Shape;
        use crate::kernels::int8::vector::{self, Weighted};
        use crate::kernels::{Geometry, larger};
        use crate::ops::Node;

        /// Gives a plan for one lane the room to pack its weights for vectors.
        pub(in crate::ops) const fn with_vectors(plan: KernelPlan, mode: Mode, job: Job) -> KernelPlan {
            if !vector::may_serve(job.lanes) {
                return plan;
            }
            let [packed, scratch] = vector::lengths(&geometry(&plan, mode), mode, job.lanes);
            let pack: fn(&Node, usize, &[f32], &mut [f32]) = match mode {
                Mode::Conv => pack::<{ Mode::Conv as usize }>,
                Mode::Dense => pack::<{ Mode::Dense as usize }>,
                Mode::Depthwise => pack::<{ Mode::Depthwise as usize }>,
            };
            let forward_scratch = larger(plan.forward_scratch, scratch);
            KernelPlan { packed, forward_scratch, pack: Some(pack), ..plan }
        }

        /// Runs the layer, unless that is left to the kernel for one lane.
        pub(in crate::ops) fn ran_on_vectors(work: &mut Forward, mode: Mode) -> bool {
            let pass = work.pass;
            if !vector::serve(pass.lanes) {
                return false;
            }
            let geometry = &geometry(&pass.node.kernel, mode);
            let head = Record::of(&pass).head;
            let layer = Weighted { geometry, mode, head, packed: pass.packed };
            let scratch = core::mem::take(&mut work.scratch);
            let y = work.output_bytes();
            vector::weighted(pass.lanes, layer, 0..geometry.output.rows, bytemuck::cast_slice(pass.x), y, scratch);
            head.limit(y);
            true
        }

        /// A dense layer takes each cell as a sample.
        const fn geometry(plan: &KernelPlan, mode: Mode) -> Geometry {
            let Geometry { input, output, .. } = plan.geometry;
            match mode {
                Mode::Dense => Geometry::pointwise(Shape::flat(input.channels), Shape::flat(output.channels)),
                Mode::Conv | Mode::Depthwise => plan.geometry,
            }
        }

        fn pack<const MODE: usize>(node: &Node, lanes: usize, learned: &[f32], packed: &mut [f32]) {
            let mode = [Mode::Conv, Mode::Dense, Mode::Depthwise][MODE];
            let Record { head, body, .. } = Record::new(node, learned);
            vector::pack(lanes, &geometry(&node.kernel, mode), mode, (head, body), packed);
        }
    }
    _ => {
        pub(in crate::ops) const fn with_vectors(plan: KernelPlan, _: Mode, _: Job) -> KernelPlan {
            plan
        }

        #[inline(always)]
        pub(in crate::ops) fn ran_on_vectors(_: &mut Forward, _: Mode) -> bool {
            false
        }
    }
}
