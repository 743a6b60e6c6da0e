//! Building a model into a program.

/// Builds a `.picnn` file into the program, checked at compile time. Its weights stay in flash.
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {{
        #[repr(C, align(4))]
        struct Aligned<Bytes: ?Sized>(Bytes);
        static BYTES: &Aligned<[u8]> = &Aligned(*include_bytes!($path));
        #[allow(long_running_const_eval)]
        const MODEL: $crate::ModelFile<'static> = $crate::ModelFile::expect(&BYTES.0);
        MODEL
    }};
}

/// Makes a type of a `.picnn` file, checked and planned at compile time. The program links only the
/// kernels that the model uses, and its weights stay in flash. The type has:
///
/// - `FILE`, the [`ModelFile`](crate::ModelFile), and `PLAN`, its [`FixedPlan`](crate::FixedPlan) for inference;
/// - `ARENA`, the number of `f32`s that it needs in RAM;
/// - `INPUTS` and `OUTPUTS`, the capacities of [`Tensor`](crate::Tensor)s for a sample and for its result, and
///   `sample()`, which gives such a tensor of zeros in the input's shape;
/// - `runner(&mut arena)`, which gives a [`Runner`](crate::Runner) with the model's own preprocessing. An
///   arena that is too small fails to compile.
#[macro_export]
macro_rules! model {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident = $path:expr $(;)?) => {
        $(#[$attribute])*
        $visibility struct $name;

        #[allow(dead_code, long_running_const_eval)]
        impl $name {
            /// The model.
            pub const FILE: $crate::ModelFile<'static> = $crate::include_model!($path);
            /// Its plan for inference.
            pub const PLAN: $crate::FixedPlan<{ $name::FILE.layer_count() }> = Self::FILE.plan($crate::Job::infer());
            /// How many `f32`s it needs in RAM.
            pub const ARENA: usize = Self::PLAN.arena_len();

            /// How many values a sample has.
            pub const INPUTS: usize = Self::PLAN.input().size();
            /// How many values it gives for a sample.
            pub const OUTPUTS: usize = Self::PLAN.output().size();

            /// A sample of zeros, to fill.
            pub fn sample<T: Copy + Default>() -> $crate::Tensor<{ $name::INPUTS }, T> {
                $crate::Tensor::zeros(const { Self::PLAN.input() }).unwrap_or_else(|_| unreachable!("it has the room"))
            }

            /// A runner that applies the model's own preprocessing.
            pub fn runner<const N: usize>(arena: &mut [f32; N]) -> $crate::Runner<'_> {
                const { assert!(N >= $name::ARENA, "the arena is too small for the model: give it `ARENA` values") };
                static PLAN: $crate::FixedPlan<{ $name::FILE.layer_count() }> = $name::PLAN;
                Self::FILE.runner(&PLAN, arena).unwrap_or_else(|_| unreachable!("checked at compile time"))
            }
        }
    };
}
