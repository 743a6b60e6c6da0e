//! The choices that some kinds of layer offer. A model file stores each one's index, so new ones go last.

/// Declares a choice, with the list of its values and their names in a network file.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $value:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name { $($(#[$about])* $value,)* }

        impl $name {
            /// Every value.
            pub const ALL: [Self; Self::NAMES.len()] = [$(Self::$value),*];

            pub(crate) const NAMES: &[&str] = &[$($text),*];

            /// Its name in a network file.
            pub const fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }
    };
}
pub(super) use choice;

choice! {
    /// How a convolution is computed. The results differ only by rounding.
    Method {
        /// Whichever is faster for its sizes. On a microcontroller, direct.
        #[default]
        Auto = "auto",
        /// By sliding the kernel.
        Direct = "direct",
        /// Through the Fourier transform, which suits large kernels and keeps their spectra in memory.
        Fft = "fft",
    }
}

choice! {
    /// What padding is made of.
    Fill {
        /// One value.
        #[default]
        Constant = "constant",
        /// The nearest cell of the input.
        Edge = "edge",
        /// The input, mirrored about its outermost cell.
        Reflect = "reflect",
    }
}

choice! {
    /// How a resized map gets the values between its input's cells.
    Interpolation {
        /// From the nearest cell.
        #[default]
        Nearest = "nearest",
        /// From the four cells around it.
        Bilinear = "bilinear",
    }
}

choice! {
    /// Where a resized map's cells lie on its input.
    Alignment {
        /// The two cover the same area, as with PyTorch's and Keras's defaults.
        #[default]
        HalfPixel = "half_pixel",
        /// The first cells coincide, and the others follow at the ratio of the sizes.
        Asymmetric = "asymmetric",
        /// The first cells coincide, and so do the last.
        Corners = "corners",
    }
}
