//! The descriptors of messages to images: the sampler's, typed writes and media blocks.
//!
//! Sources: Mesa's `brw_eu.h` (`brw_sampler_desc`, `brw_dp_typed_surface_rw_desc`) and `brw_eu_defines.h`, and IGC's code.

use super::MessageError::{Invalid, Unsupported};
use super::MessageOp::*;
use super::encode::{Result, require};
use super::{FIRST_SPECIAL_INDEX, Message, MessageOp, Surface};
use crate::{Generation, Sfid, Target};

/// The message types of the port that serves images: the second data-cache port, or before it the render cache.
const MEDIA_READ: u32 = 4;
const FENCE: u32 = 7;
const MEDIA_WRITE: u32 = 10;
const TYPED_READ: u32 = 5;
const TYPED_WRITE: u32 = 13;
/// The bit of a fence that asks for a response.
const COMMIT: u32 = 1 << 13;
/// The sampler's width and message type for `cache_flush`.
const SAMPLER_FLUSH: u32 = 0x7f << 12;
const MAX_BLOCK_REGISTERS: u8 = 8;

/// How the sampler finds a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lookup {
    /// `sample_l`: filters at float coordinates, in a given level.
    Sample = 2,
    /// `ld`: fetches at integer coordinates, in a given level. It ignores the sampler state.
    Load = 7,
    /// `resinfo`: the width, height, depth and levels of the image, at a given level.
    Size = 10,
    /// `sample_lz`, where [`Target::has_level_zero_lookups`].
    SampleLevelZero = 24,
    /// `ld_lz`, likewise.
    LoadLevelZero = 26,
}

impl Lookup {
    /// Every one.
    pub const ALL: [Self; 5] = [Self::Sample, Self::Load, Self::Size, Self::SampleLevelZero, Self::LoadLevelZero];

    /// Its name in Intel's manuals.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sample => "sample_l",
            Self::Load => "ld",
            Self::Size => "resinfo",
            Self::SampleLevelZero => "sample_lz",
            Self::LoadLevelZero => "ld_lz",
        }
    }

    /// Whether it takes floats and obeys the sampler state.
    pub const fn filters(self) -> bool {
        matches!(self, Self::Sample | Self::SampleLevelZero)
    }

    /// Its parameters in order: each is the coordinate of an axis, or `None` for the level. An array's layer follows
    /// its last coordinate.
    pub fn parameters(self, target: Target) -> &'static [Option<u8>] {
        match self {
            Self::Size => &[None],
            Self::Sample => &[None, Some(0), Some(1), Some(2)],
            Self::Load if target.generation() < Generation::Gen9 => &[Some(0), None, Some(1), Some(2)],
            Self::Load => &[Some(0), Some(1), None, Some(2)],
            Self::SampleLevelZero | Self::LoadLevelZero => &[Some(0), Some(1), Some(2)],
        }
    }
}

impl Message {
    /// The receiver and descriptor bits 18:0, if this is a message to an image.
    pub(super) fn image_function(&self, target: Target) -> Result<Option<(Sfid, u32)>> {
        let port = if target.has_data_cache1() { Sfid::DATA_CACHE1 } else { Sfid::RENDER_CACHE };
        let (sfid, function) = match self.op {
            Sample { lookup, sampler, parameters, channels } => {
                let exists =
                    target.has_level_zero_lookups() || matches!(lookup, Lookup::Sample | Lookup::Load | Lookup::Size);
                require(exists, Unsupported("sampler messages without a level"))?;
                require(
                    (1..=lookup.parameters(target).len()).contains(&parameters.into()),
                    Invalid("parameter count"),
                )?;
                require((1..=4).contains(&channels) && sampler < 16, Invalid("channel count or sampler"))?;
                let width = self.lanes.div_ceil(target.native_width());
                (Sfid::SAMPLER, u32::from(width) << 17 | (lookup as u32) << 12 | u32::from(sampler) << 8)
            }
            SamplerFlush => (Sfid::SAMPLER, SAMPLER_FLUSH),
            TypedWrite { coordinates, channels, high_slots } => {
                require(self.lanes == 8, Unsupported("SIMD16 typed writes"))?;
                require(self.header || !target.needs_typed_header(), Invalid("lack of a header"))?;
                require((1..=4).contains(&coordinates), Invalid("coordinate count"))?;
                require(matches!(channels, 1 | 3 | 7 | 15), Invalid("channel mask"))?;
                let slots = if high_slots { 2 } else { u32::from(target.has_data_cache1()) };
                (port, TYPED_WRITE << 14 | slots << 12 | u32::from(!channels & 15) << 8)
            }
            TypedRead { coordinates, channels } => {
                require(self.lanes == 8 && target.has_load_store_cache(), Unsupported("such typed reads"))?;
                require((1..=4).contains(&coordinates), Invalid("coordinate count"))?;
                require((1..16).contains(&channels), Invalid("channel mask"))?;
                (port, TYPED_READ << 14 | 1 << 12 | u32::from(!channels & 15) << 8)
            }
            ImageFence => {
                require(port == Sfid::RENDER_CACHE, Unsupported("fence for images alone"))?;
                (port, FENCE << 14 | COMMIT)
            }
            MediaRead { registers } | MediaWrite { registers } => {
                require((1..=MAX_BLOCK_REGISTERS).contains(&registers), Invalid("block size"))?;
                (port, if self.writes_memory() { MEDIA_WRITE } else { MEDIA_READ } << 14)
            }
            _ => return Ok(None),
        };
        match self.surface {
            Surface::Bound(index @ ..FIRST_SPECIAL_INDEX) => Ok(Some((sfid, function | u32::from(index)))),
            Surface::Bindless(_) => Ok(Some((sfid, function | u32::from(self.binding_table_index(target)?)))),
            _ => Err(Invalid("surface")),
        }
    }
}

/// The registers that a send has after any header, and those that it receives.
fn lengths(desc: u32, more: u32) -> Option<(u32, u32)> {
    Some((((desc >> 25 & 0xf) + more).checked_sub(desc >> 19 & 1)?, desc >> 20 & 0x1f))
}

/// The components in so many registers, if they are whole.
fn components(target: Target, lanes: u8, registers: u32) -> Option<u8> {
    let component = target.registers_for(4 * u32::from(lanes));
    registers.is_multiple_of(component).then_some((registers / component) as u8)
}

/// The operation and lanes of a message to the sampler. Those with 16-bit data are not ours.
pub(super) fn of_sampler(target: Target, desc: u32, more: u32) -> Option<(MessageOp, u8)> {
    let lanes = match desc >> 17 & 3 {
        _ if desc >> 29 != 0 => return None,
        _ if desc & 0x7ff00 == SAMPLER_FLUSH => return Some((SamplerFlush, 0)),
        width @ (1 | 2) => width as u8 * target.native_width(),
        _ => return None,
    };
    let lookup = Lookup::ALL.into_iter().find(|&lookup| lookup as u32 == desc >> 12 & 0x1f)?;
    let (sent, received) = lengths(desc, more)?;
    let (parameters, channels) = (components(target, lanes, sent)?, components(target, lanes, received)?);
    Some((Sample { lookup, sampler: (desc >> 8 & 15) as u8, parameters, channels }, lanes))
}

/// The same for the port that serves images.
pub(super) fn of_port(target: Target, desc: u32, more: u32) -> Option<(MessageOp, u8)> {
    let ((sent, received), control) = (lengths(desc, more)?, desc & 0x3f00);
    Some(match desc >> 14 & 0x1f {
        TYPED_WRITE => {
            let (channels, slots) = (!(control >> 8) as u8 & 15, control >> 12);
            let coordinates = components(target, 8, sent)?.checked_sub(channels.count_ones() as u8)?;
            let is_low = slots == u32::from(target.has_data_cache1());
            (is_low || slots == 2).then_some((TypedWrite { coordinates, channels, high_slots: !is_low }, 8))?
        }
        TYPED_READ if control >> 12 == 1 => {
            (TypedRead { coordinates: components(target, 8, sent)?, channels: !(control >> 8) as u8 & 15 }, 8)
        }
        FENCE if control == COMMIT => (ImageFence, 0),
        MEDIA_READ if control == 0 => (MediaRead { registers: received as u8 }, 0),
        MEDIA_WRITE if control == 0 => (MediaWrite { registers: sent as u8 }, 0),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Descriptors from IGC's code, each with the length of its second payload.
    #[test]
    fn descriptors_are_igcs() {
        let sample = |lookup, parameters, channels| Sample { lookup, sampler: 0, parameters, channels };
        let write = TypedWrite { coordinates: 2, channels: 15, high_slots: false };
        let rows = [
            (Target::BDW, Sfid::SAMPLER, 0x0c84_2000, 0, sample(Lookup::Sample, 3, 4)),
            (Target::BDW, Sfid::SAMPLER, 0x0c84_7000, 0, sample(Lookup::Load, 3, 4)),
            (Target::TGL, Sfid::SAMPLER, 0x0425_8000, 2, sample(Lookup::SampleLevelZero, 2, 1)),
            (Target::TGL, Sfid::SAMPLER, 0x0485_a000, 2, sample(Lookup::LoadLevelZero, 2, 4)),
            (Target::SKL, Sfid::SAMPLER, 0x021f_f000, 0, SamplerFlush),
            (Target::BDW, Sfid::DATA_CACHE1, 0x0e0b_5000, 0, write),
            (Target::SKL, Sfid::DATA_CACHE1, 0x0229_0000, 0, MediaRead { registers: 2 }),
            (Target::SKL, Sfid::DATA_CACHE1, 0x020a_8002, 2, MediaWrite { registers: 2 }),
        ];
        for (target, sfid, desc, more, op) in rows {
            let info = crate::SendInfo::new(sfid, crate::Descriptor::Imm(desc), crate::Descriptor::Imm(more << 6));
            let message = Message::of_send(target, &info, 8).unwrap();
            let info = if more == 0 { message.send_info(target) } else { message.split_send_info(target) }.unwrap();
            assert_eq!((message.op, info.sfid, info.desc.bits()), (op, sfid, Some(desc)));
        }
    }
}
