//! Media block messages, which move a rectangle of an image's bytes whatever its format.

use gen_isa::Target;
use gen_zebin::ImageType;

use super::pattern::CACHE_LINE;
use super::transfer::{Element, Transfer};
use crate::check::races::Kind;
use crate::error::{Outcome, fault};
use crate::image::BoundImage;
use crate::memory::Space;

impl Transfer<'_, '_, '_> {
    /// Moves a block that has `length` bytes of registers. A read outside the image repeats the texel at the edge,
    /// and a write there is dropped.
    pub(super) fn media_block(&mut self, target: Target, surface: BoundImage, length: usize) -> Outcome {
        let header = |dword| self.send.header(self.registers, dword, "the place of a block");
        let (first, rows_shift) = if target.has_data_port() { (0, 16) } else { (5, 8) };
        let (left, top, shape) =
            (i64::from(header(first)? as i32), i64::from(header(first + 1)? as i32), header(first + 2)?);
        let (row_bytes, rows) = ((shape & 0x3f) as usize + 1, (shape >> rows_shift & 0x3f) as usize + 1);
        let (pitch, is_write) = (row_bytes.next_power_of_two().max(4), self.send.message.writes_memory());
        let start = if is_write { self.send.data } else { self.send.response.start };
        if surface.image.ty() != ImageType::Image2d {
            fault!(Access, "a block of a {} image", surface.image.ty().name());
        } else if pitch * rows > length {
            fault!(Illegal, "a block of {rows} rows of {row_bytes} bytes does not fit the message's {length} bytes");
        } else if is_write && (left % 4 != 0 || row_bytes % 4 != 0) {
            fault!(Access, "a block that is written is whole dwords, not {row_bytes} bytes from byte {left}");
        }
        if !is_write {
            self.registers.spoil(start, length);
        }
        let (texel, size, mut line) = (i64::from(surface.image.texel_bytes()), surface.image.size(), None);
        for (row, column) in (0..rows).flat_map(|row| (0..row_bytes).map(move |column| (row, column))) {
            let (x, at) = (left + column as i64, start + row * pitch + column);
            let mut place = [x.div_euclid(texel), top + row as i64, 0];
            if !is_write {
                place.iter_mut().zip(size).for_each(|(it, &size)| *it = (*it).clamp(0, i64::from(size) - 1));
            }
            let Some(address) = surface.offset(place).map(|it| it + x.rem_euclid(texel) as u64) else { continue };
            let element = Element { space: Space::Buffer(surface.buffer), address, size: 1, lane: 0 };
            if is_write {
                self.store(element, self.registers.element(at, 1))?;
            } else {
                self.watch(element, Kind::Read)?;
                self.registers.set_element(at, 1, self.port.read(element.space, address, 1)?);
            }
            let reached = address / u64::from(CACHE_LINE);
            self.turns += u32::from(line.replace(reached) != Some(reached));
        }
        Ok(())
    }
}
