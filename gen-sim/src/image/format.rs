//! Converting between a stored texel and the four dwords of a message (OpenCL C 3.0, "Conversion Rules").

use gen_zebin::{ChannelType, Image, Order};
use half::f16;

/// Red, green, blue and alpha, each an integer or the bits of a float.
pub(crate) type Colour = [u32; 4];

#[derive(Clone, Copy)]
pub(crate) struct Format {
    order: Order,
    channel: ChannelType,
}

impl Format {
    pub fn of(image: &Image) -> Self {
        Self { order: image.order(), channel: image.channel_type() }
    }

    pub fn has_integers(self) -> bool {
        use ChannelType::*;
        matches!(self.channel, Sint8 | Sint16 | Sint32 | Uint8 | Uint16 | Uint32)
    }

    /// Which channel of a colour is stored at `position` of a texel.
    pub fn channel_at(self, position: usize) -> usize {
        if matches!(self.order, Order::Bgra | Order::Sbgra) && position < 3 { 2 - position } else { position }
    }

    /// The colour outside the image, which also gives the channels that are not stored.
    pub fn border(self) -> Colour {
        let opaque = if self.has_integers() { 1 } else { 1f32.to_bits() };
        [0, 0, 0, if self.order.channels() < 4 { opaque } else { 0 }]
    }

    pub fn decode(self, texel: &[u8]) -> Colour {
        let mut colour = self.border();
        for (position, stored) in texel.chunks_exact(self.channel.bytes() as usize).enumerate() {
            colour[self.channel_at(position)] = match *stored {
                [byte] if self.order.is_srgb() && position < 3 => linear(byte).to_bits(),
                [byte] => self.widen(byte.into(), (byte as i8).into()),
                [low, high] => self.widen(u16::from_le_bytes([low, high]), i16::from_le_bytes([low, high])),
                _ => stored.first_chunk().map_or(0, |&dword| u32::from_le_bytes(dword)),
            };
        }
        colour
    }

    /// The dword for a channel of one or two bytes, which are given both ways.
    fn widen(self, unsigned: u16, signed: i16) -> u32 {
        use ChannelType::*;
        match self.channel {
            Unorm8 => (f32::from(unsigned) / 255.0).to_bits(),
            Unorm16 => (f32::from(unsigned) / 65535.0).to_bits(),
            Snorm8 => (f32::from(signed.max(-127)) / 127.0).to_bits(),
            Snorm16 => (f32::from(signed.max(-32767)) / 32767.0).to_bits(),
            Half => f16::from_bits(unsigned).to_f32().to_bits(),
            Sint8 | Sint16 => i32::from(signed) as u32,
            _ => unsigned.into(),
        }
    }

    /// The stored bits of one channel. Casts saturate, and make 0 of a NaN.
    pub fn encode(self, dword: u32) -> u32 {
        use ChannelType::*;
        let scaled = |by: f32| (f32::from_bits(dword) * by).round_ties_even();
        match self.channel {
            Unorm8 => (scaled(255.0) as u8).into(),
            Unorm16 => (scaled(65535.0) as u16).into(),
            Snorm8 => (scaled(127.0) as i8).max(-127) as u32,
            Snorm16 => (scaled(32767.0) as i16).max(-32767) as u32,
            Half => f16::from_f32(f32::from_bits(dword)).to_bits().into(),
            Sint8 => (dword as i32).clamp(-0x80, 0x7f) as u32,
            Sint16 => (dword as i32).clamp(-0x8000, 0x7fff) as u32,
            Uint8 => dword.min(0xff),
            Uint16 => dword.min(0xffff),
            _ => dword,
        }
    }
}

/// The bytes with which `image` stores a colour: red, green, blue and alpha, each an integer or the bits of a float.
pub fn texel(image: &Image, colour: [u32; 4]) -> Vec<u8> {
    let format = Format::of(image);
    let channels = (0..format.order.channels() as usize).flat_map(|position| {
        let given = colour[format.channel_at(position)];
        let given = if format.order.is_srgb() && position < 3 { srgb(f32::from_bits(given)).to_bits() } else { given };
        format.encode(given).to_le_bytes().into_iter().take(format.channel.bytes() as usize)
    });
    channels.collect()
}

/// The inverse of [`linear`], from 0 to 1.
fn srgb(light: f32) -> f32 {
    let light = f64::from(light);
    (if light < 0.003_130_8 { light * 12.92 } else { 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055 }) as f32
}

/// The light that an sRGB byte stands for.
fn linear(byte: u8) -> f32 {
    let encoded = f64::from(byte) / 255.0;
    (if byte <= 10 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }) as f32
}
