//! Memory: the launch's buffers, and what belongs to one group or one thread.

use std::borrow::Cow;
use std::ops::Range;

use crate::registers::garbage;

/// Local, scratch or private memory. It starts as undefined garbage, and takes room only as far as it is touched.
#[derive(Default)]
pub(crate) struct Ram {
    size: usize,
    pub bytes: Vec<u8>,
    pub undefined: Vec<u8>,
}

impl Ram {
    /// Forgets the content.
    pub fn reset(&mut self, size: u32) {
        self.size = size as usize;
        self.bytes.clear();
        self.undefined.clear();
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The indices of `length` bytes at `offset`, if they are all inside.
    #[inline]
    pub fn reach(&mut self, offset: u64, length: usize) -> Option<Range<usize>> {
        let range = within(offset, length, self.size)?;
        if range.end > self.bytes.len() {
            let end = range.end.next_multiple_of(256);
            self.bytes.extend((self.bytes.len()..end).map(garbage));
            self.undefined.resize(end, 0xff);
        }
        Some(range)
    }
}

/// The indices of `length` bytes at `offset`, if they all lie below `size`.
#[inline]
pub(crate) fn within(offset: u64, length: usize, size: usize) -> Option<Range<usize>> {
    let start = usize::try_from(offset).ok()?;
    let end = start.checked_add(length).filter(|&end| end <= size)?;
    Some(start..end)
}

const READ: u8 = 1;
const WRITTEN: u8 = 2;

/// A range of global memory.
pub(crate) struct Buffer<'a> {
    /// What a fault calls it.
    pub name: Cow<'a, str>,
    pub address: u64,
    pub is_writable: bool,
    pub bytes: Cow<'a, [u8]>,
    /// In a [`Buffer::view`], what has been done to each dword. Else empty.
    marks: Vec<u8>,
}

impl Buffer<'_> {
    pub fn new(name: String, address: u64, is_writable: bool, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), address, is_writable, bytes: bytes.into(), marks: Vec::new() }
    }

    /// A private copy, made at the first write, that records its use.
    pub fn view(&self) -> Buffer<'_> {
        let marks = if self.is_writable { vec![0; self.bytes.len().div_ceil(4)] } else { Vec::new() };
        Buffer { name: Cow::Borrowed(&self.name), bytes: Cow::Borrowed(&self.bytes), marks, ..*self }
    }

    #[inline]
    pub fn read(&mut self, range: Range<usize>) -> &[u8] {
        self.mark(&range, READ);
        &self.bytes[range]
    }

    #[inline]
    pub fn write(&mut self, range: Range<usize>) -> &mut [u8] {
        // To write part of a dword is to keep, and so to read, the rest.
        self.mark(&range, if (range.start | range.end).is_multiple_of(4) { WRITTEN } else { READ | WRITTEN });
        &mut self.bytes.to_mut()[range]
    }

    #[inline]
    fn mark(&mut self, range: &Range<usize>, mark: u8) {
        if let Some(marks) = self.marks.get_mut(range.start / 4..range.end.div_ceil(4)) {
            marks.iter_mut().for_each(|marks| *marks |= mark);
        }
    }

    /// What was done to a view.
    pub fn into_changes(self) -> Changes {
        let bytes = if let Cow::Owned(bytes) = self.bytes { bytes } else { Vec::new() };
        Changes { bytes, marks: self.marks }
    }
}

/// The reads and writes of a [`Buffer::view`].
pub(crate) struct Changes {
    /// Empty if nothing was written.
    bytes: Vec<u8>,
    marks: Vec<u8>,
}

impl Changes {
    /// Whether these read anything that `earlier` wrote.
    pub fn depend_on(&self, earlier: &Self) -> bool {
        !earlier.bytes.is_empty()
            && self.marks.iter().zip(&earlier.marks).any(|(ours, theirs)| ours & READ != 0 && theirs & WRITTEN != 0)
    }

    pub fn apply(&self, buffer: &mut Buffer<'_>) {
        for ((new, old), marks) in self.bytes.chunks(4).zip(buffer.bytes.to_mut().chunks_mut(4)).zip(&self.marks) {
            if marks & WRITTEN != 0 {
                old.copy_from_slice(new);
            }
        }
    }
}
