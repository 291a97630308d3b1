//! How an image stores its colours: "Conversion Rules" in the OpenCL C 3.0 specification.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::datum::Datum;
use crate::{ImageType, Type};

/// The size and the format of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// The texels along each [coordinate](ImageType::coordinates), and 1 for the others.
    pub size: [u32; 3],
    /// OpenCL's number for `CL_R`, `CL_RG`, `CL_RGBA`, `CL_BGRA`, `CL_DEPTH`, `CL_sRGBA` or `CL_sBGRA`.
    pub order: u32,
    /// OpenCL's number for a channel type that is not packed.
    pub channel_type: u32,
}

/// Red, green, blue and alpha: integers, or the bits of floats.
pub(super) type Colour = [Datum; 4];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    SignedFraction,
    Fraction,
    Signed,
    Unsigned,
    Float,
}

/// An image with its content.
pub(super) struct Texels {
    pub(super) ty: ImageType,
    pub(super) image: Image,
    /// For each stored channel, its place in a colour.
    channels: &'static [usize],
    pub(super) is_srgb: bool,
    number: Number,
    stored: Type,
    pub(super) bytes: Vec<u8>,
    pub(super) unspecified: Vec<u8>,
}

impl Texels {
    /// `None` if the format is not known, or the size is not that of the type and the bytes.
    pub(super) fn new(ty: ImageType, image: Image, bytes: &[u8]) -> Option<Self> {
        use Number::*;
        let (channels, is_srgb): (&[usize], bool) = match image.order {
            0x10b0 | 0x10bd => (&[0], false),
            0x10b2 => (&[0, 1], false),
            0x10b5 | 0x10c1 => (&[0, 1, 2, 3], image.order == 0x10c1),
            0x10b6 | 0x10c2 => (&[2, 1, 0, 3], image.order == 0x10c2),
            _ => return None,
        };
        let int = |first: u32| Type::int(8 << (image.channel_type - first));
        let (number, stored) = match image.channel_type {
            0x10d0..=0x10d1 => (SignedFraction, int(0x10d0)?),
            0x10d2..=0x10d3 => (Fraction, int(0x10d2)?),
            0x10d7..=0x10d9 => (Signed, int(0x10d7)?),
            0x10da..=0x10dc => (Unsigned, int(0x10da)?),
            0x10dd => (Float, Type::F16),
            0x10de => (Float, Type::F32),
            _ => return None,
        };
        let texel = channels.len() * stored.bytes() as usize;
        let size = image.size.iter().try_fold(texel, |size, &texels| size.checked_mul(texels as usize))?;
        let is_flat = image.size[ty.coordinates()..].iter().all(|&texels| texels == 1);
        (size == bytes.len() && size > 0 && is_flat).then(|| Self {
            ty,
            image,
            channels,
            is_srgb,
            number,
            stored,
            bytes: bytes.to_vec(),
            unspecified: vec![0; size],
        })
    }

    pub(super) fn holds_integers(&self) -> bool {
        matches!(self.number, Number::Signed | Number::Unsigned)
    }

    pub(super) fn texel_bytes(&self) -> usize {
        self.channels.len() * self.stored.bytes() as usize
    }

    /// Where a texel starts, if it is inside.
    pub(super) fn start(&self, at: [i64; 3]) -> Option<usize> {
        let mut axes = at.into_iter().zip(self.image.size.map(i64::from)).take(self.ty.coordinates()).rev();
        let index = axes.try_fold(0, |index, (at, size)| (0..size).contains(&at).then(|| index * size + at))?;
        Some(index as usize * self.texel_bytes())
    }

    fn channel(&self, start: usize, index: usize) -> Range<usize> {
        let bytes = self.stored.bytes() as usize;
        start + index * bytes..start + (index + 1) * bytes
    }

    /// A texel, or the border.
    pub(super) fn read(&self, at: [i64; 3]) -> Colour {
        let one = if self.holds_integers() { 1 } else { Type::F32.encode_float(1.0) };
        let mut colour = [0, 0, 0, if self.channels.len() < 4 { one } else { 0 }].map(Datum::known);
        let Some(start) = self.start(at) else { return colour };
        for (index, &place) in self.channels.iter().enumerate() {
            let range = self.channel(start, index);
            let bits = self.bytes[range.clone()].iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
            let is_known = self.unspecified[range].iter().all(|&byte| byte == 0);
            colour[place] =
                if is_known { Datum::known(self.decode(bits, place)) } else { Datum::unspecified(Type::I32) };
        }
        colour
    }

    pub(super) fn write(&mut self, at: [i64; 3], colour: &[Datum]) {
        let Some(start) = self.start(at) else { return };
        for (index, &place) in self.channels.iter().enumerate() {
            let (range, bits) = (self.channel(start, index), self.encode(colour[place].bits));
            self.bytes[range.clone()].copy_from_slice(&bits.to_le_bytes()[..range.len()]);
            self.unspecified[range].fill(if colour[place].unspecified == 0 { 0 } else { u8::MAX });
        }
    }

    fn decode(&self, bits: u64, place: usize) -> u64 {
        let stored = self.stored;
        let value = match self.number {
            Number::Signed => return stored.signed(bits) as u64 & Type::I32.mask(),
            Number::Float if stored == Type::F16 => stored.decode_float(bits),
            Number::Unsigned | Number::Float => return bits,
            Number::SignedFraction => (stored.signed(bits) as f64 / (stored.mask() >> 1) as f64).max(-1.0),
            Number::Fraction => bits as f64 / stored.mask() as f64,
        };
        Type::F32.encode_float(match self.is_srgb && place < 3 {
            true if value <= 0.04045 => value / 12.92,
            true => libm::pow((value + 0.055) / 1.055, 2.4),
            false => value,
        })
    }

    fn encode(&self, bits: u64) -> u64 {
        let (stored, value, largest) = (self.stored, f32::from_bits(bits as u32), (self.stored.mask() >> 1) as i64);
        let scaled = |low: f32, by: u64| libm::roundevenf(value.clamp(low, 1.0) * by as f32) as i64 as u64;
        match self.number {
            Number::Signed => Type::I32.signed(bits).clamp(-largest - 1, largest) as u64,
            Number::Unsigned => bits.min(stored.mask()),
            Number::Float if stored == Type::F16 => stored.encode_float(value.into()),
            Number::Float => bits,
            Number::SignedFraction => scaled(-1.0, largest as u64),
            Number::Fraction => scaled(0.0, stored.mask()),
        }
    }
}
