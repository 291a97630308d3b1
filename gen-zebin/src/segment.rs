//! Code or data with its relocations, and the addresses that fill them.

use alloc::vec::Vec;

use crate::Error;

/// Code or data, and the places in it that will hold addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// The content. Linking overwrites the bytes under a relocation.
    pub bytes: Vec<u8>,
    /// The addresses to fill in.
    pub relocations: Vec<Relocation>,
}

impl Segment {
    /// The content with every relocation applied: what a driver uploads.
    ///
    /// # Errors
    /// If a relocation lies outside the content.
    pub fn link(&self, addresses: &Addresses) -> Result<Vec<u8>, Error> {
        let mut bytes = self.bytes.clone();
        for relocation in &self.relocations {
            let base = match relocation.segment {
                SegmentId::Constants => addresses.constants,
                SegmentId::Globals => addresses.globals,
                SegmentId::Strings => addresses.strings,
            };
            let address = base.wrapping_add_signed(relocation.addend);
            let value = if relocation.kind == RelocationKind::High32 { address >> 32 } else { address };
            let place = bytes.get_mut(relocation.range()).ok_or(Error::Relocation { offset: relocation.offset })?;
            place.copy_from_slice(&value.to_le_bytes()[..place.len()]);
        }
        Ok(bytes)
    }
}

impl From<Vec<u8>> for Segment {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, relocations: Vec::new() }
    }
}

/// Names a data segment of a [`Program`](crate::Program).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SegmentId {
    /// [`Program::constants`](crate::Program::constants).
    Constants,
    /// [`Program::globals`](crate::Program::globals).
    Globals,
    /// [`Program::strings`](crate::Program::strings).
    Strings,
}

/// A place that receives an address inside a data segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// The first byte to overwrite. In code, that is the instruction's immediate field.
    pub offset: u32,
    /// Which bits of the address go there.
    pub kind: RelocationKind,
    /// The segment that the address points into.
    pub segment: SegmentId,
    /// The distance from that segment's start.
    pub addend: i64,
}

impl Relocation {
    /// Asks for the address of byte `addend` of `segment` at `offset`.
    pub fn new(offset: u32, kind: RelocationKind, segment: SegmentId, addend: i64) -> Self {
        Self { offset, kind, segment, addend }
    }

    pub(crate) fn range(&self) -> core::ops::Range<usize> {
        let size = if self.kind == RelocationKind::Address64 { 8 } else { 4 };
        self.offset as usize..(self.offset as usize).saturating_add(size)
    }
}

/// The part of an address that a [`Relocation`] stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationKind {
    /// All 64 bits.
    Address64,
    /// Bits 0 to 31: on Gen7, the whole address.
    Low32,
    /// Bits 32 to 63.
    High32,
}

/// The GPU addresses of the memory that a driver allocates on a program's behalf. Those not needed stay 0.
///
/// Each starts on a page of 4096 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Addresses {
    /// Where [`Program::constants`](crate::Program::constants) lies.
    pub constants: u64,
    /// Where [`Program::globals`](crate::Program::globals) lies.
    pub globals: u64,
    /// The sizes of those two, for a kernel that reaches them through [surfaces](crate::Kernel::constants_surface).
    pub sizes: [u64; 2],
    /// Where the private memory lies: [`Kernel::private_bytes`](crate::Kernel::private_bytes) for every hardware thread
    /// id.
    pub private: u64,
    /// Where the [buffer for `printf`](crate::printf) lies, if the kernel [prints](crate::Kernel::prints).
    pub printf: u64,
    /// Where [`Program::strings`](crate::Program::strings) lies, which that buffer's records name. It is not 0, and on
    /// Gen7 the strings end below 4 GiB.
    pub strings: u64,
}
