//! The arguments of a described kernel.

use gen_zebin::{Image, Sampler, Value};

/// The value of a kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The content of a global or constant buffer. A launch updates it.
    Buffer(Vec<u8>),
    /// A pointer into the middle of a buffer, as shared virtual memory allows. A launch updates the buffer.
    Pointer {
        /// The whole buffer.
        bytes: Vec<u8>,
        /// How many bytes into it the pointer is.
        offset: u64,
    },
    /// A null pointer.
    Null,
    /// A value passed by copy, in memory order.
    Bytes(Vec<u8>),
    /// The number of bytes behind a local pointer.
    Local(u32),
    /// An image and its texels, tightly packed with x first. A launch updates them.
    Image(Image, Vec<u8>),
    /// A sampler.
    Sampler(Sampler),
}

impl Argument {
    /// The content of a buffer, an image or a value; else nothing.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Buffer(bytes) | Self::Pointer { bytes, .. } | Self::Bytes(bytes) | Self::Image(_, bytes) => bytes,
            Self::Null | Self::Local(_) | Self::Sampler(_) => &[],
        }
    }

    /// The global memory that it brings.
    pub(crate) fn allocation(&mut self) -> Option<&mut Vec<u8>> {
        if let Self::Buffer(bytes) | Self::Pointer { bytes, .. } | Self::Image(_, bytes) = self {
            Some(bytes)
        } else {
            None
        }
    }

    /// As a driver passes it, with any allocation at `address`.
    pub fn value(&self, address: u64) -> Value<'_> {
        match self {
            Self::Buffer(bytes) => Value::Buffer { address, size: bytes.len() as u64 },
            Self::Pointer { bytes, offset } => Value::Pointer { address, size: bytes.len() as u64, offset: *offset },
            Self::Null => Value::Buffer { address: 0, size: 0 },
            Self::Bytes(bytes) => Value::Bytes(bytes),
            &Self::Local(size) => Value::Local(size),
            &Self::Image(image, _) => Value::Image { address, image },
            &Self::Sampler(sampler) => Value::Sampler(sampler),
        }
    }
}
