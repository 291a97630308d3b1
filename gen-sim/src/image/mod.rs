//! Images: how their texels are stored, and what the sampler makes of them.

mod format;
mod sampler;

use gen_zebin::{Image, Sampler};

pub(crate) use self::format::{Colour, Format};
pub(crate) use self::sampler::taps;
use crate::error::{Outcome, fault};

/// An image in the binding table. Its texels are tightly packed.
#[derive(Clone, Copy)]
pub(crate) struct BoundImage {
    pub index: u8,
    /// The index of the buffer that holds it.
    pub buffer: usize,
    pub image: Image,
    /// Whether the kernel may read what it writes.
    pub is_updated: bool,
}

impl BoundImage {
    /// The offset of a texel, if that is inside. Coordinates that the image does not have are ignored.
    pub fn offset(&self, place: [i64; 3]) -> Option<u64> {
        let (mut offset, mut pitch) = (0, u64::from(self.image.texel_bytes()));
        for (&size, coordinate) in self.image.size().iter().zip(place) {
            offset += pitch * u64::try_from(coordinate).ok().filter(|&it| it < size.into())?;
            pitch *= u64::from(size);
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
