//! Where a module's constant and global variables lie.

use alloc::vec::Vec;

use gen_ir::{GlobalId, Module, Space};

use crate::error::{Error, within};

/// The most program-scope data, in bytes, of either kind.
pub const MAX_DATA_BYTES: u32 = 256 << 20;

/// One of the two runs of memory that hold a program's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Segment {
    /// Those that kernels only read.
    Constants,
    /// Those that kernels may write.
    Globals,
}

/// The places of a module's variables, which all its kernels share. Local variables are placed kernel by kernel.
#[derive(Clone, Debug)]
pub struct Data {
    places: Vec<Option<(Segment, u32)>>,
    sizes: [u32; 2],
}

impl Data {
    /// Lays the variables out in order.
    pub(crate) fn new(module: &Module) -> Result<Self, Error> {
        let mut data = Self { places: Vec::new(), sizes: [0; 2] };
        for (_, global) in module.globals() {
            let segment = match global.space {
                Space::Local => None,
                Space::Constant => Some(Segment::Constants),
                _ => Some(Segment::Globals),
            };
            let place = segment.map(|segment| {
                let start = u64::from(data.sizes[segment as usize]).next_multiple_of(global.align.max(4).into());
                let end = (start + u64::from(global.size.max(1))).next_multiple_of(4);
                data.sizes[segment as usize] = within("bytes of program-scope data", end, MAX_DATA_BYTES.into())?;
                Ok::<_, Error>((segment, start as u32))
            });
            data.places.push(place.transpose()?);
        }
        Ok(data)
    }

    /// A variable's segment and offset; `None` for local memory.
    pub fn place(&self, global: GlobalId) -> Option<(Segment, u32)> {
        *self.places.get(global.index())?
    }

    /// A segment's size in bytes.
    pub fn size(&self, segment: Segment) -> u32 {
        self.sizes[segment as usize]
    }
}
