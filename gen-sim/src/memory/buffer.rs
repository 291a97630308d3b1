//! Global memory.

use std::borrow::Cow;
use std::ops::Range;

use super::overlay::{Changes, Overlay};
use super::shadow::Shadow;
use super::{PAGE, Reach};

/// A range of global memory.
pub(crate) struct Buffer<'a> {
    /// What a fault calls it.
    pub name: Cow<'a, str>,
    pub address: u64,
    pub is_writable: bool,
    size: usize,
    pub(super) undefined: Shadow,
    content: Content<'a>,
}

enum Content<'a> {
    /// Used in place. The first content of each page that was written is saved, to undo a launch that faults.
    Own { bytes: &'a mut [u8], saved: Vec<Option<Box<[u8]>>> },
    /// A worker's view of what nothing writes.
    Shared(&'a [u8]),
    /// A worker's view of what may be written.
    Overlaid(Overlay<'a>),
}

impl<'a> Buffer<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, address: u64, is_writable: bool, bytes: &'a mut [u8]) -> Self {
        let size = bytes.len();
        let content = Content::Own { bytes, saved: vec![None; size.div_ceil(PAGE)] };
        Self { name: name.into(), address, is_writable, size, undefined: Shadow::default(), content }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.size as u64
    }

    /// The bytes below `end` that have undefined bits.
    pub fn undefined_below(&self, end: usize) -> Vec<Range<usize>> {
        self.undefined.ranges(end)
    }

    /// Takes back every write.
    pub fn undo(&mut self) {
        self.undefined = Shadow::default();
        if let Content::Own { bytes, saved } = &mut self.content {
            for (page, saved) in bytes.chunks_mut(PAGE).zip(saved) {
                saved.take().iter().for_each(|saved| page.copy_from_slice(saved));
            }
        }
    }

    /// The buffer as one worker sees it. Unless the code `may_write` it, that records nothing.
    pub fn view(&self, may_write: bool) -> Buffer<'_> {
        let bytes = match &self.content {
            Content::Own { bytes, .. } => &**bytes,
            Content::Shared(bytes) => *bytes,
            Content::Overlaid(overlay) => overlay.base,
        };
        let is_writable = self.is_writable && may_write;
        let content = if is_writable { Content::Overlaid(Overlay::new(bytes)) } else { Content::Shared(bytes) };
        Buffer { name: Cow::Borrowed(&self.name), is_writable, undefined: self.undefined.clone(), content, ..*self }
    }

    /// The bytes of `range`, of which only those of `reach` may be read.
    #[inline(always)]
    pub fn readable(&mut self, range: Range<usize>, reach: &Reach<'_>) -> &[u8] {
        let bytes = match &mut self.content {
            Content::Own { bytes, .. } => &**bytes,
            Content::Shared(bytes) => *bytes,
            Content::Overlaid(overlay) => overlay.read(range.start, reach),
        };
        &bytes[range]
    }

    /// The bytes of `range`, of which all of `reach` and no others must be written. `None` if the buffer is constant.
    #[inline(always)]
    pub fn writable(&mut self, range: Range<usize>, reach: &Reach<'_>) -> Option<&mut [u8]> {
        let bytes = match &mut self.content {
            Content::Own { bytes, saved } if self.is_writable => {
                reach.for_each_page(range.start, |page| {
                    saved[page].get_or_insert_with(|| bytes[page * PAGE..bytes.len().min((page + 1) * PAGE)].into());
                });
                &mut **bytes
            }
            Content::Overlaid(overlay) => overlay.write(range.start, reach),
            _ => return None,
        };
        Some(&mut bytes[range])
    }

    /// What was done to a view.
    pub fn into_changes(self) -> Changes {
        match self.content {
            Content::Overlaid(overlay) => overlay.into_changes(self.undefined),
            _ => Changes::default(),
        }
    }

    /// Makes the writes that were made to a view.
    pub fn apply(&mut self, changes: &Changes) {
        for page in changes.written_pages() {
            changes.merge_undefined(&page, &mut self.undefined);
            if let Some(bytes) = self.writable(page.clone(), &Reach::dense(page.len())) {
                changes.merge_bytes(&page, bytes);
            }
        }
    }
}
