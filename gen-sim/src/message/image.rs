//! Which of the messages to images is served how.

use gen_isa::{MessageOp, Surface, Target};

use super::texels::Query;
use super::transfer::Transfer;
use crate::error::{Outcome, fault};
use crate::image::Images;

/// Whether the message goes to an image, or orders those that do.
#[inline(always)]
pub(crate) fn is_for_images(op: MessageOp) -> bool {
    use MessageOp::*;
    matches!(op, Sample { .. } | SamplerFlush | TypedRead { .. } | TypedWrite { .. } | ImageFence)
        || matches!(op, MediaRead { .. } | MediaWrite { .. })
}

impl Transfer<'_, '_, '_> {
    /// Serves such a message for `lanes`.
    #[inline(never)]
    pub fn run_on_image(&mut self, target: Target, images: Images<'_>, lanes: u32) -> Outcome {
        if self.send.is_torn {
            self.join_payloads();
        }
        let message = self.send.message;
        let Surface::Bound(index) = self.surface()? else { fault!(Unsupported, "the message `{message}`") };
        match message.op {
            MessageOp::Sample { lookup, sampler, parameters, channels } => {
                let sampler =
                    lookup.filters().then(|| images.sampler(sampler + self.first_sampler(target)?)).transpose()?;
                let query = Query { lookup, sampler, parameters: parameters.into(), channels: channels.into() };
                self.sample(target, images.surface(index)?, query, lanes)
            }
            MessageOp::TypedWrite { coordinates, channels, high_slots } => {
                let slots =
                    if message.header { self.send.header(self.registers, 7, "the lanes of a message")? } else { !0 };
                let lanes = lanes & slots >> (8 * u32::from(high_slots));
                self.write_texels(images.surface(index)?, coordinates.into(), channels, lanes)
            }
            MessageOp::TypedRead { coordinates, channels } => {
                self.read_texels(images.surface(index)?, coordinates.into(), channels, lanes)
            }
            MessageOp::MediaRead { registers } | MessageOp::MediaWrite { registers } => self.media_block(
                target,
                images.surface(index)?,
                usize::from(registers) * target.register_bytes() as usize,
            ),
            fence => {
                if fence == MessageOp::SamplerFlush {
                    self.port.own.stale_texels.clear();
                }
                self.registers.spoil(self.send.response.start, self.send.response.length);
                Ok(())
            }
        }
    }

    /// The entry of the sampler table from which the descriptor counts: the first, unless the header has a handle.
    fn first_sampler(&self, target: Target) -> Outcome<u8> {
        let may_be_bindless = self.send.message.header && target.has_load_store_cache();
        let pointer = if may_be_bindless { self.send.header(self.registers, 3, "the sampler")? } else { 0 };
        Ok(if pointer & 1 == 0 { 0 } else { (pointer >> 5).min(16) as u8 })
    }
}
