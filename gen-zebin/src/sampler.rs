//! Samplers, and their state for the hardware.
//!
//! Sources: Mesa's `genxml`, and `sampler.inl` of Intel's runtime.

use crate::image::named;

named! {
    /// What lies beyond an image's edges.
    Addressing {
        /// Nothing: the kernel stays inside.
        None "none",
        /// The border, which is transparent black, or opaque for an image without alpha.
        Clamp "clamp",
        ClampToEdge "clamp_to_edge",
        Repeat "repeat",
        MirroredRepeat "mirrored_repeat",
    }
}

named! {
    /// What a sample between the texels' centres is.
    Filter {
        Nearest "nearest",
        Linear "linear",
    }
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// What lies beyond the edges.
    pub addressing: Addressing,
    /// What lies between the texels.
    pub filter: Filter,
    /// Whether coordinates run from 0 to 1, rather than in texels.
    pub normalized: bool,
}

impl Sampler {
    /// A sampler whose coordinates count texels.
    pub const fn new(addressing: Addressing, filter: Filter) -> Self {
        Self { addressing, filter, normalized: false }
    }

    /// With or without normalised coordinates.
    #[must_use]
    pub const fn normalized(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }

    /// Its `SAMPLER_STATE` on every target. `border` is the offset of a border colour of zeros in the dynamic state, a
    /// multiple of 64.
    pub const fn state(self, border: u32) -> [u32; 4] {
        let mode = match self.addressing {
            Addressing::Repeat => 0,
            Addressing::MirroredRepeat => 1,
            Addressing::ClampToEdge => 2,
            Addressing::None | Addressing::Clamp => 4,
        };
        // The filters for minifying and magnifying, and the six bits that round addresses.
        let (filters, rounding) = match self.filter {
            Filter::Nearest => (0, 0),
            Filter::Linear => (1 << 14 | 1 << 17, 0x3f << 13),
        };
        [filters, 0, border & !63, mode | mode << 3 | mode << 6 | (!self.normalized as u32) << 10 | rounding]
    }
}
