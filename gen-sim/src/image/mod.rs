//! Images: how their texels are stored, and what the sampler makes of them.

mod format;
mod sampler;

use gen_zebin::{Image, Sampler};

pub use self::format::texel;
pub(crate) use self::format::{Colour, Format};
pub(crate) use self::sampler::taps;
use crate::error::{Outcome, fault};

/// An image in the binding table.
#[derive(Clone, Copy)]
pub(crate) struct BoundImage {
    pub index: u8,
    /// The index of the buffer that holds it.
    pub buffer: usize,
    /// Where its first texel lies in that buffer.
    pub start: u64,
    /// The bytes from one texel to the next, along each axis.
    pub pitches: [u64; 3],
    pub image: Image,
    /// Whether the kernel may read what it writes.
    pub is_updated: bool,
}

impl BoundImage {
    /// An image whose texels are tightly packed, from the start of its buffer on.
    pub fn packed(index: u8, buffer: usize, image: Image) -> Self {
        let (texel, [width, height, _]) = (u64::from(image.texel_bytes()), image.extent().map(u64::from));
        let pitches = [texel, texel * width, texel * width * height];
        Self { index, buffer, start: 0, pitches, image, is_updated: true }
    }

    /// The offset of a texel, if that is inside. Coordinates that the image does not have are ignored.
    pub fn offset(&self, place: [i64; 3]) -> Option<u64> {
        let mut offset = self.start;
        for ((&size, coordinate), pitch) in self.image.size().iter().zip(place).zip(self.pitches) {
            offset += pitch * u64::try_from(coordinate).ok().filter(|&it| it < size.into())?;
        }
        Some(offset)
    }
}

/// The images and the samplers of a launch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Images<'a> {
    pub surfaces: &'a [BoundImage],
    pub samplers: &'a [(u8, Sampler)],
}

impl Images<'_> {
    pub fn surface(&self, index: u8) -> Outcome<BoundImage> {
        match self.surfaces.iter().find(|surface| surface.index == index) {
            Some(&surface) => Ok(surface),
            None => fault!(Access, "no image is bound at binding-table index {index}"),
        }
    }

    pub fn sampler(&self, index: u8) -> Outcome<Sampler> {
        match self.samplers.iter().find(|entry| entry.0 == index) {
            Some(&(_, sampler)) => Ok(sampler),
            None => fault!(Access, "the sampler table has no entry {index}"),
        }
    }
}
