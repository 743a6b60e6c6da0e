//! Constants that are still the bytes of their file. Weights stay so until they are written into θ.

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use bytes::Bytes;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::Problem;
use super::tensor::{Tensor, check_len};

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F32,
    F16,
    Bf16,
    I32,
    I8,
    U8,
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 | Self::I32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::I8 | Self::U8 => 1,
        }
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::I32 | Self::I8 | Self::U8)
    }
}

/// Clones share their bytes, which need not be aligned.
#[derive(Clone)]
pub struct Stored {
    pub dims: Vec<usize>,
    pub element: Element,
    bytes: Bytes,
}

impl Stored {
    pub fn new(dims: Vec<usize>, element: Element, bytes: Bytes) -> Result<Self, Problem> {
        check_len(&dims, bytes.len() / element.bytes())?;
        Ok(Self { dims, element, bytes })
    }

    /// For numbers that were worked out.
    pub fn of<T: Pod + Send>(tensor: Tensor<T>, element: Element) -> Result<Self, Problem> {
        struct Numbers<T>(Vec<T>);
        impl<T: Pod> AsRef<[u8]> for Numbers<T> {
            fn as_ref(&self) -> &[u8] {
                cast_slice(&self.0)
            }
        }
        Self::new(tensor.dims.clone(), element, Bytes::from_owner(Numbers(tensor.into_values()?)))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Fills `to` with its numbers, which must be floats.
    pub fn write_floats(&self, to: &mut [f32]) {
        match self.element {
            Element::F16 => self.widen::<f16>(to),
            Element::Bf16 => self.widen::<bf16>(to),
            _ => {
                let to = cast_slice_mut(to);
                to.copy_from_slice(&self.bytes[..to.len()]);
            }
        }
    }

    /// Goes by way of an aligned block, which the CPU can convert in vectors.
    fn widen<Half: Pod>(&self, to: &mut [f32])
    where
        [Half]: HalfFloatSliceExt,
    {
        const BLOCK: usize = 512;
        let mut block = [Half::zeroed(); BLOCK];
        for (to, bytes) in to.chunks_mut(BLOCK).zip(self.bytes.chunks(2 * BLOCK)) {
            let block = &mut block[..to.len()];
            cast_slice_mut(block).copy_from_slice(&bytes[..2 * to.len()]);
            block.convert_to_f32_slice(to);
        }
    }

    /// Fills `to` with its numbers from `first` on, as `convert` changes them. They must be whole.
    pub fn write_whole<T>(&self, first: usize, to: &mut [T], convert: impl Fn(i32) -> T) {
        fn write<Number: Pod + Into<i32>, T>(bytes: &[u8], to: &mut [T], convert: impl Fn(i32) -> T) {
            for (to, bytes) in to.iter_mut().zip(bytes.chunks_exact(size_of::<Number>())) {
                *to = convert(pod_read_unaligned::<Number>(bytes).into());
            }
        }
        let bytes = &self.bytes[first * self.element.bytes()..];
        match self.element {
            Element::I8 => write::<i8, T>(bytes, to, convert),
            Element::U8 => write::<u8, T>(bytes, to, convert),
            _ => write::<i32, T>(bytes, to, convert),
        }
    }

    /// Its numbers, which must be whole, as `convert` changes them.
    pub fn whole<T: Pod>(&self, convert: impl Fn(i32) -> T) -> Result<Tensor<T>, Problem> {
        Tensor::filled(&self.dims, |values| self.write_whole(0, values, convert))
    }
}
