//! A worker's private view of a buffer, which records its use so that the workers' writes can be merged.

use std::ops::Range;

use super::shadow::Shadow;
use super::{PAGE, Reach};

const DWORDS_PER_PAGE: usize = PAGE / 4;

#[derive(Clone, Copy, Default)]
struct Page {
    is_copied: bool,
    is_read: bool,
    is_written: bool,
}

/// The reads and writes of one worker to one buffer. Its vectors are as long as the buffer needs, but start as zeros,
/// which take no memory until they are touched.
#[derive(Default)]
pub(crate) struct Changes {
    /// The pages that are copied. It is empty until the first write, and from then on takes the reads too.
    copy: Vec<u8>,
    undefined: Shadow,
    pages: Vec<Page>,
    /// By dword.
    read: Vec<bool>,
    written: Vec<bool>,
}

pub(super) struct Overlay<'a> {
    pub base: &'a [u8],
    changes: Changes,
}

impl<'a> Overlay<'a> {
    pub fn new(base: &'a [u8]) -> Self {
        let (pages, read) = (vec![Page::default(); base.len().div_ceil(PAGE)], vec![false; base.len().div_ceil(4)]);
        Self { base, changes: Changes { pages, read, ..Changes::default() } }
    }

    /// The whole buffer, in which `reach` from byte `start` is up to date.
    pub fn read(&mut self, start: usize, reach: &Reach<'_>) -> &[u8] {
        let is_copied = !self.changes.copy.is_empty();
        reach.for_each_page(start, |page| {
            self.changes.pages[page].is_read = true;
            if is_copied {
                self.copy_page(page);
            }
        });
        reach.for_each_range(start, |range| mark(&mut self.changes.read, range));
        if is_copied { &self.changes.copy } else { self.base }
    }

    /// The whole buffer, in which `reach` from byte `start` is about to be written.
    pub fn write(&mut self, start: usize, reach: &Reach<'_>) -> &mut [u8] {
        if self.changes.copy.is_empty() {
            (self.changes.copy, self.changes.written) =
                (vec![0; self.base.len()], vec![false; self.changes.read.len()]);
        }
        reach.for_each_page(start, |page| {
            self.changes.pages[page].is_written = true;
            self.copy_page(page);
        });
        let Changes { pages, read, written, .. } = &mut self.changes;
        reach.for_each_range(start, |range| {
            // To write part of a dword is to keep, and so to read, the rest.
            for edge in [range.start, range.end].into_iter().filter(|edge| !edge.is_multiple_of(4)) {
                (read[edge / 4], pages[edge / PAGE].is_read) = (true, true);
            }
            mark(written, range);
        });
        &mut self.changes.copy
    }

    #[inline(always)]
    fn copy_page(&mut self, page: usize) {
        if !std::mem::replace(&mut self.changes.pages[page].is_copied, true) {
            let range = page * PAGE..self.base.len().min((page + 1) * PAGE);
            self.changes.copy[range.clone()].copy_from_slice(&self.base[range]);
        }
    }

    pub fn into_changes(self, undefined: Shadow) -> Changes {
        Changes { undefined, ..self.changes }
    }
}

/// Marks the dwords that `bytes` touch.
#[inline(always)]
fn mark(dwords: &mut [bool], bytes: Range<usize>) {
    match &mut dwords[bytes.start / 4..bytes.end.div_ceil(4)] {
        [only] => *only = true,
        several => several.fill(true),
    }
}

impl Changes {
    /// Whether these read anything that `earlier` wrote.
    pub fn depend_on(&self, earlier: &Self) -> bool {
        let pages = self.pages.iter().zip(&earlier.pages);
        let dwords = self.read.chunks(DWORDS_PER_PAGE).zip(earlier.written.chunks(DWORDS_PER_PAGE));
        pages.zip(dwords).any(|((ours, theirs), (read, written))| {
            ours.is_read && theirs.is_written && read.iter().zip(written).fold(false, |any, (a, b)| any | a & b)
        })
    }

    /// The bytes of each page that was written.
    pub(super) fn written_pages(&self) -> impl Iterator<Item = Range<usize>> {
        let pages = (0..self.pages.len()).filter(|&page| self.pages[page].is_written);
        pages.map(|page| page * PAGE..self.copy.len().min((page + 1) * PAGE))
    }

    /// Tells a buffer's shadow which bits of the dwords written in `page` are undefined.
    pub(super) fn merge_undefined(&self, page: &Range<usize>, undefined: &mut Shadow) {
        if !self.undefined.is_clear(page) || !undefined.is_clear(page) {
            for (dword, _) in (page.start / 4..).zip(self.written_in(page)).filter(|&(_, &is_written)| is_written) {
                undefined.write(4 * dword, &self.undefined.dword(dword));
            }
        }
    }

    /// Copies the dwords written in `page` to a buffer's `bytes` of that page.
    pub(super) fn merge_bytes(&self, page: &Range<usize>, bytes: &mut [u8]) {
        merge(bytes, &self.copy[page.clone()], self.written_in(page));
    }

    fn written_in(&self, page: &Range<usize>) -> &[bool] {
        &self.written[page.start / 4..page.end.div_ceil(4)]
    }
}

/// Copies the dwords that are `written`. The last may be short.
fn merge(old: &mut [u8], new: &[u8], written: &[bool]) {
    let ((old, old_tail), (new, new_tail)) = (old.as_chunks_mut::<4>(), new.as_chunks::<4>());
    for ((old, new), &is_written) in old.iter_mut().zip(new).zip(written) {
        let mask = u32::from(is_written).wrapping_neg();
        *old = (u32::from_ne_bytes(*old) & !mask | u32::from_ne_bytes(*new) & mask).to_ne_bytes();
    }
    if written.get(new.len()) == Some(&true) {
        old_tail.copy_from_slice(new_tail);
    }
}
