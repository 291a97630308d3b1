//! The types of images, and samplers.
//!
//! An image is a parameter of a kernel, and a sampler is a parameter or a [constant](Sampler::bits). Each is an `i32`
//! whose bits mean nothing to the kernel: it may pass through calls, phis and selects on its way to an
//! [`Intrinsic`](crate::Intrinsic), but a back end need not follow it through arithmetic or memory.

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is OpenCL's type of its name")]
pub enum ImageType {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image2dDepth,
    Image2dArrayDepth,
    Image3d,
}

impl ImageType {
    /// The axes along which a sampler filters.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::Image1d | Self::Image1dArray | Self::Image1dBuffer => 1,
            Self::Image3d => 3,
            _ => 2,
        }
    }

    /// Whether one more coordinate picks a layer.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::Image1dArray | Self::Image2dArray | Self::Image2dArrayDepth)
    }

    /// How many coordinates name a texel. An intrinsic ignores the others.
    pub const fn coordinates(self) -> usize {
        self.dimensions() + self.is_array() as usize
    }

    /// Whether a texel is one depth, in the first channel.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::Image2dDepth | Self::Image2dArrayDepth)
    }
}

/// What lies beyond an image's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// Unspecified values.
    None,
    /// The nearest texel of the image.
    ClampToEdge,
    /// The border: zeros, with an alpha of 1 if the image has none.
    Clamp,
    /// The image again. The coordinates must be normalised.
    Repeat,
    /// The image again, mirrored every other time. The coordinates must be normalised.
    MirroredRepeat,
}

impl Addressing {
    /// Each at its number in OpenCL and SPIR-V.
    pub const ALL: [Self; 5] = [Self::None, Self::ClampToEdge, Self::Clamp, Self::Repeat, Self::MirroredRepeat];
}

/// How an image is sampled, by the rules of OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// What lies beyond the edges.
    pub addressing: Addressing,
    /// Whether it blends the texels around a point, rather than take the one that the point is in.
    pub linear: bool,
    /// Whether coordinates run from 0 to 1, rather than count texels.
    pub normalized: bool,
}

impl Sampler {
    /// The `i32` constant that stands for it: the sum of OpenCL C's `CLK_` constants.
    pub const fn bits(self) -> u64 {
        self.normalized as u64 | (self.addressing as u64) << 1 | 0x10 << self.linear as u32
    }

    /// The sampler that a constant stands for, if any.
    pub fn from_bits(bits: u64) -> Option<Self> {
        let addressing = *Addressing::ALL.get(bits as usize >> 1 & 7)?;
        Some(Self { addressing, linear: bits & 0x20 != 0, normalized: bits & 1 != 0 }).filter(|it| it.bits() == bits)
    }
}
