//! 2D block messages, which move rectangles of a matrix in memory.
//!
//! Source: IGC's `documentation/visa/instructions/LSC_UNTYPED.md`.

use gen_isa::MessageOp;

use super::pattern::CACHE_LINE;
use super::transfer::{Element, Transfer};
use crate::check::races::Kind;
use crate::error::{Outcome, fault};
use crate::memory::Space;

/// The matrix, in bytes.
struct Matrix {
    address: u64,
    width: i64,
    height: i64,
    pitch: i64,
}

impl Transfer<'_, '_, '_> {
    /// An element outside the matrix reads as 0 and is not written. In the registers, a row is padded with zeros to a
    /// power of two, and each rectangle starts a register.
    pub(super) fn rectangles(&mut self) -> Outcome {
        let (message, is_write) = (self.send.message, self.send.message.writes_memory());
        let (size, transposed, packed) = match message.op {
            MessageOp::Block2dRead { bytes, transposed, packed, .. } => (usize::from(bytes), transposed, packed),
            MessageOp::Block2dWrite { bytes, .. } => (usize::from(bytes), false, false),
            _ => return Ok(()),
        };
        let header = |dword| self.send.header(self.registers, dword, "the place of a 2D block");
        let matrix = self.matrix()?;
        let (left, top) = (header(5)? as i32, header(6)? as i32);
        let (left, top) =
            (i64::from(left) + i64::from(message.offset << 22 >> 22), i64::from(top) + i64::from(message.offset >> 10));
        let [columns, rows, count, _] = header(7)?.to_le_bytes().map(|less_one| usize::from(less_one) + 1);
        if left * size as i64 % 4 != 0 || columns * size % 4 != 0 {
            fault!(Access, "a 2D block is whole dwords, not {columns} elements of {size} bytes from column {left}");
        }
        // The lines of the registers run along a row, or if it is transposed down a column.
        let (along, across) = if transposed { (rows, columns) } else { (columns, rows) };
        let (line, stacked) = (along.next_power_of_two(), if packed { (4 / size).max(1) } else { 1 });
        let register = self.send.payloads[0].length;
        let block = (line * across.next_multiple_of(stacked) * size).next_multiple_of(register);
        let registers = if is_write { self.send.payloads[1] } else { self.send.response };
        if registers.length == 0 {
            // A prefetch.
            return Ok(());
        } else if block * count != registers.length {
            let (taken, given) = (block * count / register, registers.length / register);
            fault!(Illegal, "{count} blocks of {rows} rows of {columns} elements take {taken} registers, not {given}");
        } else if !is_write {
            self.registers.set_general(registers.start, &vec![0; registers.length]);
        }
        let mut last_line = None;
        for (row, offset) in (0..rows).flat_map(|row| (0..count * columns).map(move |offset| (row, offset))) {
            let (x, y, column) = ((left + offset as i64) * size as i64, top + row as i64, offset % columns);
            if !(0..matrix.width).contains(&x) || !(0..matrix.height).contains(&y) {
                continue;
            }
            let (along, across) = if transposed { (row, column) } else { (column, row) };
            let index = (across / stacked * line + along) * stacked + across % stacked;
            let at = registers.start + offset / columns * block + index * size;
            let address = matrix.address.wrapping_add((y * matrix.pitch + x) as u64);
            let element = Element { space: Space::Stateless { is_64_bit: true }, address, size, lane: 0 };
            if is_write {
                self.store(element, self.registers.element(at, size))?;
            } else {
                self.watch(element, Kind::Read)?;
                let value = self.port.read(element.space, address, size)?;
                self.registers.set_element(at, size, value);
            }
            let reached = address / u64::from(CACHE_LINE);
            self.turns += u32::from(last_line.replace(reached) != Some(reached));
        }
        Ok(())
    }

    fn matrix(&self) -> Outcome<Matrix> {
        let header = |dword| self.send.header(self.registers, dword, "the matrix of a 2D block");
        let address = u64::from(header(0)?) | u64::from(header(1)?) << 32;
        let [width, height, pitch] = [header(2)?, header(3)?, header(4)?].map(|less_one| i64::from(less_one) + 1);
        if address % 64 != 0 {
            fault!(Access, "the matrix's address {address:#x} is no multiple of 64");
        } else if width < 64 || width % 4 != 0 || pitch < width || pitch % 16 != 0 || pitch.max(height) > 1 << 24 {
            fault!(Access, "no matrix has {height} rows of {width} bytes, {pitch} bytes apart");
        }
        Ok(Matrix { address, width, height, pitch })
    }
}
