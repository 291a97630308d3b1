//! Boxes of bytes with pitches, which is what every copy and fill works on.

use opencl_sys::*;

use crate::c::{Bytes, HostPointer};
use crate::error::{Result, ensure};
use crate::queue::Command;

/// Bytes along a row, rows and slices.
pub type Triple = [usize; 3];

/// Where a box lies in some memory.
#[derive(Clone, Copy)]
pub struct Window {
    pub origin: Triple,
    pub size: Triple,
    /// From one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
}

impl Window {
    /// A pitch of 0 stands for the least.
    pub fn new(origin: Triple, size: Triple, [row, slice]: [usize; 2]) -> Result<Self> {
        let row = if row == 0 { size[0] } else { row };
        let least_slice = row.checked_mul(size[1]).ok_or(CL_INVALID_VALUE)?;
        let slice = if slice == 0 { least_slice } else { slice };
        ensure(!size.contains(&0) && row >= size[0] && slice >= least_slice, CL_INVALID_VALUE)?;
        Ok(Self { origin, size, pitches: [row, slice] })
    }

    fn offset(self, [x, y, z]: Triple) -> Result<usize> {
        let [row, slice] = self.pitches;
        (|| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?))().ok_or(CL_INVALID_VALUE)
    }

    /// The bytes from the box's first to its last.
    pub fn span(self) -> Result<usize> {
        self.offset([self.size[0], self.size[1] - 1, self.size[2] - 1])
    }

    pub fn within(self, bytes: &Bytes) -> Result<Block> {
        let bytes = bytes.part(self.offset(self.origin)?, self.span()?).ok_or(CL_INVALID_VALUE)?;
        Ok(Block { bytes, size: self.size, pitches: self.pitches })
    }

    pub fn on_host(self, host: HostPointer) -> Result<Block> {
        self.within(&host.bytes(self.offset(self.origin)?.saturating_add(self.span()?))?)
    }
}

/// A box of memory, which is not empty.
pub struct Block {
    /// From its first byte to its last.
    pub bytes: Bytes,
    pub size: Triple,
    pitches: [usize; 2],
}

impl Block {
    fn volume(&self) -> usize {
        self.size.iter().product()
    }

    /// In the order of their addresses.
    fn rows(&self) -> impl Iterator<Item = Bytes> {
        let ([length, rows, slices], [row, slice]) = (self.size, self.pitches);
        (0..slices).flat_map(move |z| (0..rows).filter_map(move |y| self.bytes.part(y * row + z * slice, length)))
    }

    pub fn check_apart(&self, other: &Self) -> Result {
        if !self.bytes.overlaps(&other.bytes) {
            return Ok(());
        }
        let mut others = other.rows().peekable();
        self.rows().try_for_each(|row| {
            while others.next_if(|other| other.end() <= row.address()).is_some() {}
            ensure(others.peek().is_none_or(|other| !other.overlaps(&row)), CL_MEM_COPY_OVERLAP)
        })
    }

    /// The two have one size.
    pub fn copy_from(&self, source: &Self) {
        self.rows().zip(source.rows()).for_each(|(to, from)| to.copy_from(&from));
    }

    pub fn copy_command(kind: cl_command_type, (source, destination): (Self, Self)) -> Command {
        Command::transfer(kind, source.volume(), move || destination.copy_from(&source))
    }

    /// `pattern` is worked out on the device's thread, whose rounding mode is known.
    pub fn fill_command(self, kind: cl_command_type, pattern: impl FnOnce() -> Vec<u8> + Send + 'static) -> Command {
        Command::transfer(kind, self.volume(), move || {
            let pattern = pattern();
            self.rows().for_each(|row| row.fill(&pattern));
        })
    }
}
