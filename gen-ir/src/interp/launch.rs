//! A launch: its sizes, its arguments and its outcome.

use alloc::format;
use alloc::vec::Vec;

use super::fault::{Fault, FaultKind};
use super::{Image, Printed};
use crate::{Kernel, Sampler};

const MOST_ITEMS_IN_A_GROUP: u32 = 1 << 16;

/// How many work-items run, and in what groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub(super) global: [u32; 3],
    pub(super) local: [u32; 3],
    pub(super) offset: [u32; 3],
    pub(super) dimensions: u32,
}

impl Launch {
    /// `global` work-items in groups of `local`, in as many dimensions as those sizes use.
    pub fn new(global: [u32; 3], local: [u32; 3]) -> Self {
        let dimensions = global.iter().rposition(|&size| size > 1).map_or(1, |last| last as u32 + 1);
        Self { global, local, offset: [0; 3], dimensions }
    }

    /// Sets the first global id.
    #[must_use]
    pub fn offset(self, offset: [u32; 3]) -> Self {
        Self { offset, ..self }
    }

    /// Sets what [`Builtin::WorkDim`](crate::Builtin::WorkDim) gives.
    #[must_use]
    pub fn dimensions(self, dimensions: u32) -> Self {
        Self { dimensions, ..self }
    }

    pub(super) fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis] / self.local[axis])
    }

    pub(super) fn check(&self, kernel: &Kernel) -> Result<(), Fault> {
        let Self { global, local, offset, .. } = *self;
        let items = local.into_iter().try_fold(1, u32::checked_mul);
        let message = if !items.is_some_and(|items| (1..=MOST_ITEMS_IN_A_GROUP).contains(&items)) {
            format!("a group must have 1 to {MOST_ITEMS_IN_A_GROUP} work-items, not {local:?}")
        } else if (0..3).any(|axis| global[axis] % local[axis] != 0) {
            format!("groups of {local:?} do not divide {global:?}")
        } else if (0..3).any(|axis| offset[axis].checked_add(global[axis].saturating_sub(1)).is_none()) {
            "the global ids do not fit in 32 bits".into()
        } else if let Some(size) = kernel.group_size.filter(|&size| size != local) {
            format!("it demands groups of {size:?}, not {local:?}")
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::Launch, message))
    }
}

/// What the host passes for one parameter.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// Global or constant memory.
    Buffer(&'a mut [u8]),
    /// A null pointer.
    Null,
    /// A scalar, a vector or a struct, as its bytes in memory, least significant first.
    Value(&'a [u8]),
    /// This many bytes of local memory.
    Local(u32),
    /// An image and its texels, tightly packed, x first.
    Image(Image, &'a mut [u8]),
    /// A sampler.
    Sampler(Sampler),
}

/// What a launch did, besides changing its buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub(super) steps: u64,
    pub(super) unspecified: Vec<Vec<u8>>,
    pub(super) printed: Option<Printed>,
}

impl Report {
    /// The instructions that ran, summed over the work-items.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// What `printf` has left, if it ran.
    pub fn printed(&self) -> Option<&Printed> {
        self.printed.as_ref()
    }

    /// A one for each bit of a buffer or an image that the kernel set to an unspecified value, and which a compiled
    /// kernel may therefore set differently. Empty for other arguments.
    pub fn unspecified_bits(&self, argument: usize) -> &[u8] {
        self.unspecified.get(argument).map_or(&[], Vec::as_slice)
    }
}
