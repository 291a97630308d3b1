//! Images, and what their surface state says of them.
//!
//! Sources: the OpenCL 3.0 specification, and Mesa's `isl.h` and `genxml` for the hardware's numbers.

use alloc::format;
use core::fmt;

use crate::Error;

/// Declares an enum whose variants have names.
macro_rules! named {
    ($(#[$doc:meta])* $ty:ident { $($(#[$about:meta])* $variant:ident $name:literal $(= $number:literal)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $ty {
            $(#[doc = concat!("`", $name, "`.")] $(#[$about])* $variant $(= $number)?,)*
        }

        impl $ty {
            /// Every one.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its name in a launch file.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The one of that name.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.name() == name)
            }
        }
    };
}

pub(crate) use named;

named! {
    /// The shape of an image.
    ImageType {
        Image1d "1d",
        Image1dArray "1d_array",
        Image1dBuffer "1d_buffer",
        Image2d "2d",
        Image2dArray "2d_array",
        Image2dDepth "2d_depth",
        Image2dArrayDepth "2d_array_depth",
        Image3d "3d",
    }
}

named! {
    /// The channels of a texel, in memory order. Its number is OpenCL's `cl_channel_order`.
    Order {
        R "R" = 0x10b0,
        Rg "RG" = 0x10b2,
        Rgba "RGBA" = 0x10b5,
        Bgra "BGRA" = 0x10b6,
        Depth "DEPTH" = 0x10bd,
        Srgba "sRGBA" = 0x10c1,
        Sbgra "sBGRA" = 0x10c2,
    }
}

named! {
    /// What each channel holds. Its number is OpenCL's `cl_channel_type`.
    ChannelType {
        Snorm8 "SNORM_INT8" = 0x10d0,
        Snorm16 "SNORM_INT16" = 0x10d1,
        Unorm8 "UNORM_INT8" = 0x10d2,
        Unorm16 "UNORM_INT16" = 0x10d3,
        Sint8 "SIGNED_INT8" = 0x10d7,
        Sint16 "SIGNED_INT16" = 0x10d8,
        Sint32 "SIGNED_INT32" = 0x10d9,
        Uint8 "UNSIGNED_INT8" = 0x10da,
        Uint16 "UNSIGNED_INT16" = 0x10db,
        Uint32 "UNSIGNED_INT32" = 0x10dc,
        Half "HALF_FLOAT" = 0x10dd,
        Float "FLOAT" = 0x10de,
    }
}

impl ImageType {
    /// The most texels along each axis. An array's layers come last.
    pub const fn max_size(self) -> &'static [u32] {
        match self {
            Self::Image1d => &[16384],
            Self::Image1dArray => &[16384, 2048],
            Self::Image1dBuffer => &[1 << 27],
            Self::Image2d | Self::Image2dDepth => &[16384; 2],
            Self::Image2dArray | Self::Image2dArrayDepth => &[16384, 16384, 2048],
            Self::Image3d => &[2048; 3],
        }
    }

    /// Whether its last axis counts layers. This is the surface state's *surface array* bit.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::Image1dArray | Self::Image2dArray | Self::Image2dArrayDepth)
    }

    /// The surface state's *surface type*.
    pub const fn surface_type(self) -> u32 {
        match self {
            Self::Image1d | Self::Image1dArray => 0,
            Self::Image3d => 2,
            Self::Image1dBuffer => 4,
            _ => 1,
        }
    }
}

impl Order {
    /// How many channels a texel has.
    pub const fn channels(self) -> u32 {
        match self {
            Self::R | Self::Depth => 1,
            Self::Rg => 2,
            _ => 4,
        }
    }

    /// Whether red, green and blue are stored with the sRGB curve. Kernels can only read such an image.
    pub const fn is_srgb(self) -> bool {
        matches!(self, Self::Srgba | Self::Sbgra)
    }
}

impl ChannelType {
    /// The size of a channel.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Sint8 | Self::Uint8 => 1,
            Self::Sint32 | Self::Uint32 | Self::Float => 4,
            _ => 2,
        }
    }
}

/// The surface formats of `R`, `RG` and `RGBA`.
const fn surface_formats(channel: ChannelType) -> [u32; 3] {
    match channel {
        ChannelType::Unorm8 => [320, 262, 199],
        ChannelType::Snorm8 => [321, 263, 201],
        ChannelType::Sint8 => [322, 264, 202],
        ChannelType::Uint8 => [323, 265, 203],
        ChannelType::Unorm16 => [266, 204, 128],
        ChannelType::Snorm16 => [267, 205, 129],
        ChannelType::Sint16 => [268, 206, 130],
        ChannelType::Uint16 => [269, 207, 131],
        ChannelType::Half => [270, 208, 132],
        ChannelType::Sint32 => [214, 134, 1],
        ChannelType::Uint32 => [215, 135, 2],
        ChannelType::Float => [216, 133, 0],
    }
}

/// The shape and the format of an image, which has one level. It prints as in `2d RGBA FLOAT [64, 48]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    ty: ImageType,
    order: Order,
    channel: ChannelType,
    surface_format: u32,
    size: [u32; 3],
}

impl Image {
    /// An image with a `size` for each axis of its type. A 2D one of [`Order::Depth`] gets the type for that.
    ///
    /// # Errors
    /// There is no such format, or the size does not suit the type.
    pub fn new(ty: ImageType, order: Order, channel: ChannelType, size: &[u32]) -> Result<Self, Error> {
        use {ChannelType::*, ImageType::*, Order::*};
        let ty = match (ty, order) {
            (Image2d | Image2dDepth, Depth) => Image2dDepth,
            (Image2dArray | Image2dArrayDepth, Depth) => Image2dArrayDepth,
            (Image2dDepth | Image2dArrayDepth, _) | (_, Depth) => {
                return Err(Error::Image(format!("a {} image cannot have the order {}", ty.name(), order.name())));
            }
            _ => ty,
        };
        let surface_format = match (order, channel) {
            (R, _) | (Depth, Unorm16 | Float) => surface_formats(channel)[0],
            (Rg, _) => surface_formats(channel)[1],
            (Rgba, _) => surface_formats(channel)[2],
            (Bgra, Unorm8) => 192,
            (Sbgra, Unorm8) => 193,
            (Srgba, Unorm8) => 200,
            _ => return Err(Error::Image(format!("the format {} {} is not supported", order.name(), channel.name()))),
        };
        let most = ty.max_size();
        if size.len() != most.len() || size.iter().zip(most).any(|(size, &most)| !(1..=most).contains(size)) {
            return Err(Error::Image(format!("a {} image has a size from 1 to {most:?}, not {size:?}", ty.name())));
        }
        let size = [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
        Ok(Self { ty, order, channel, surface_format, size })
    }

    /// Its type.
    pub fn ty(&self) -> ImageType {
        self.ty
    }

    /// The channels of a texel.
    pub fn order(&self) -> Order {
        self.order
    }

    /// What each holds.
    pub fn channel_type(&self) -> ChannelType {
        self.channel
    }

    /// The texels along each axis of its type.
    pub fn size(&self) -> &[u32] {
        &self.size[..self.ty.max_size().len()]
    }

    /// The texels along three axes, with 1 for those that its type lacks.
    pub fn extent(&self) -> [u32; 3] {
        self.size
    }

    /// The size of a texel.
    pub fn texel_bytes(&self) -> u32 {
        self.order.channels() * self.channel.bytes()
    }

    /// The size of all texels, tightly packed.
    pub fn bytes(&self) -> u64 {
        self.size.into_iter().fold(self.texel_bytes().into(), |bytes, texels| bytes * u64::from(texels))
    }

    /// The surface state's *surface format*.
    pub fn surface_format(&self) -> u32 {
        self.surface_format
    }

    /// The surface state's *width*, *height* and *depth*, as they are stored: each less one. An array has its layers
    /// as the depth, and a buffer spreads its length over all three.
    pub fn surface_size(&self) -> [u32; 3] {
        let [x, y, z] = self.size.map(|size| size - 1);
        match self.ty {
            ImageType::Image1dBuffer => [x & 0x7f, x >> 7 & 0x3fff, x >> 21],
            ImageType::Image1dArray => [x, 0, y],
            _ => [x, y, z],
        }
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {:?}", self.ty.name(), self.order.name(), self.channel.name(), self.size())
    }
}
