//! Memory that the program and the device share.
//!
//! The program may hold pointers into any of it, so it is reached through raw pointers, and is a slice only while a
//! kernel runs. OpenCL makes it the program's duty to keep away from what a command is using.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;
use parking_lot::Mutex;

use crate::error::{Result, ensure};
use crate::handle::Raw;

/// Held while any of it is a slice.
static SLICES: Mutex<()> = Mutex::new(());

/// A pointer from the program, whose extent the call's other arguments give.
#[derive(Clone, Copy)]
pub struct HostPointer(*mut u8);

impl HostPointer {
    pub const NULL: Self = Self(std::ptr::null_mut());

    /// # Safety
    /// It is null, or valid as far and as long as OpenCL says for the call that takes it.
    pub(super) unsafe fn new(pointer: *const std::ffi::c_void) -> Self {
        Self(pointer.cast_mut().cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn bytes(self, length: usize) -> Result<Bytes> {
        ensure(!self.is_null() && self.0.addr().saturating_add(length) <= isize::MAX as usize, CL_INVALID_VALUE)?;
        Ok(Bytes { start: self.0, length, owner: None })
    }
}

/// A range of memory. It keeps that alive, unless it is the program's own.
#[derive(Clone)]
pub struct Bytes {
    start: *mut u8,
    length: usize,
    owner: Option<Arc<Allocation>>,
}

struct Allocation(NonNull<u8>, Layout);

// SAFETY: both are plain memory, which belongs to no thread.
unsafe impl Send for Bytes {}
unsafe impl Sync for Bytes {}
unsafe impl Send for Allocation {}
unsafe impl Sync for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and no `Bytes` is left that points into it.
        unsafe { alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}

impl Bytes {
    /// `alignment` is a power of two. `None` if there is not enough memory.
    pub fn zeroed(length: usize, alignment: usize) -> Option<Self> {
        // The allocator would clear memory of a large alignment by touching every page of it.
        let layout = Layout::array::<u8>(length.checked_add(alignment.max(1))?).ok()?;
        // SAFETY: the layout is not empty.
        let base = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        let start = base.as_ptr().map_addr(|address| address.next_multiple_of(alignment));
        Some(Self { start, length, owner: Some(Arc::new(Allocation(base, layout))) })
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn raw(&self) -> Raw {
        self.start.cast()
    }

    pub fn address(&self) -> usize {
        self.start.addr()
    }

    pub fn end(&self) -> usize {
        self.address() + self.length
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.address() < other.end() && other.address() < self.end()
    }

    pub fn part(&self, offset: usize, length: usize) -> Option<Self> {
        let is_inside = offset.checked_add(length)? <= self.length;
        is_inside.then(|| Self { start: self.start.wrapping_add(offset), length, owner: self.owner.clone() })
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut copy = vec![0; self.length];
        // SAFETY: both have this length, and the copy is new.
        unsafe { self.start.copy_to_nonoverlapping(copy.as_mut_ptr(), self.length) };
        copy
    }

    /// Copies as many bytes as both have. They may overlap.
    pub fn copy_from(&self, source: &Self) {
        // SAFETY: both are valid for that length.
        unsafe { self.start.copy_from(source.start, self.length.min(source.length)) }
    }

    /// Repeats `pattern` as often as it fits.
    pub fn fill(&self, pattern: &[u8]) {
        Self::lend(&[self], |pieces| {
            for piece in pieces {
                piece.chunks_exact_mut(pattern.len()).for_each(|place| place.copy_from_slice(pattern));
            }
        });
    }

    /// Calls `work` with `all` as slices, in the order of their addresses. Those that overlap become one.
    pub fn lend<R>(all: &[&Self], work: impl FnOnce(Vec<&mut [u8]>) -> R) -> R {
        let mut sorted = all.to_vec();
        sorted.sort_by_key(|bytes| bytes.address());
        let mut pieces: Vec<(*mut u8, usize)> = Vec::new();
        for bytes in sorted {
            match pieces.last_mut() {
                Some((start, length)) if bytes.address() < start.addr() + *length => {
                    *length = (bytes.end() - start.addr()).max(*length);
                }
                _ => pieces.push((bytes.start, bytes.length)),
            }
        }
        let _alone = SLICES.lock();
        // SAFETY: ranges that overlap lie in one allocation, which `all` keeps alive. The pieces are apart, and the
        // lock rules out other slices.
        work(
            pieces
                .into_iter()
                .map(|(start, length)| unsafe { std::slice::from_raw_parts_mut(start, length) })
                .collect(),
        )
    }
}
