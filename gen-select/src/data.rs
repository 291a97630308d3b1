//! Where a module's constant and global variables lie.

use alloc::vec::Vec;

use gen_ir::{GlobalId, Module, Space};
use gen_isa::Target;
use gen_mir::Segment;

use crate::error::{Error, within};

/// The most program-scope data, in bytes, of either kind.
pub const MAX_DATA_BYTES: u32 = 256 << 20;
/// A segment starts at a multiple of this, so the addresses in one of its pages share their high dword.
pub(crate) const PAGE_BYTES: u32 = 4096;

pub(crate) fn segment(is_constant: bool) -> Segment {
    if is_constant { Segment::Constants } else { Segment::Globals }
}

/// The places of a module's variables, which all its kernels share. Local variables are placed kernel by kernel.
#[derive(Clone, Debug)]
pub struct Data {
    places: Vec<Option<(Segment, u32)>>,
    /// For each variable, the page that holds all of it, where the code makes use of that.
    pages: Vec<Option<u16>>,
    sizes: [u32; 2],
}

impl Data {
    /// Lays the variables out in order. Where a 64-bit sum is costly, none that fits a page crosses into the next.
    pub(crate) fn new(module: &Module, target: Target) -> Result<Self, Error> {
        let mut data = Self { places: Vec::new(), pages: Vec::new(), sizes: [0; 2] };
        let (uses_pages, page) = (target.has_a64() && !target.has_int64(), u64::from(PAGE_BYTES));
        for (_, global) in module.globals() {
            let segment = match global.space {
                Space::Local => None,
                Space::Constant => Some(Segment::Constants),
                _ => Some(Segment::Globals),
            };
            let in_page = uses_pages && global.size <= PAGE_BYTES;
            let place = segment.map(|segment| {
                let mut start = u64::from(data.sizes[segment as usize]).next_multiple_of(global.align.max(4).into());
                if in_page && start % page + u64::from(global.size) > page {
                    start = start.next_multiple_of(page);
                }
                let end = (start + u64::from(global.size.max(1))).next_multiple_of(4);
                data.sizes[segment as usize] = within("bytes of program-scope data", end, MAX_DATA_BYTES.into())?;
                Ok::<_, Error>((segment, start as u32))
            });
            let place = place.transpose()?;
            let page = place.map(|(_, start)| start / PAGE_BYTES).filter(|_| in_page);
            data.places.push(place);
            data.pages.push(page.and_then(|page| page.try_into().ok()));
        }
        Ok(data)
    }

    /// A variable's segment and offset; `None` for local memory.
    pub fn place(&self, global: GlobalId) -> Option<(Segment, u32)> {
        *self.places.get(global.index())?
    }

    pub(crate) fn page(&self, global: GlobalId) -> Option<u16> {
        *self.pages.get(global.index())?
    }

    /// A segment's size in bytes. The strings are the constants and a NUL.
    pub fn size(&self, segment: Segment) -> u32 {
        match segment {
            Segment::Strings => self.size(Segment::Constants) + 1,
            _ => self.sizes[segment as usize],
        }
    }
}
