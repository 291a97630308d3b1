//! Coarse-grained shared virtual memory. A kernel finds an allocation at the address that it has on the host.

use std::collections::BTreeMap;

use opencl_sys::*;
use parking_lot::Mutex;

use super::{KERNEL_ACCESS, buffer, check_map_flags, check_migration};
use crate::c::{Bytes, HostPointer};
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::Raw;
use crate::queue::Command;

/// A context's allocations, by address.
#[derive(Default)]
pub struct SharedMemory(Mutex<BTreeMap<usize, Bytes>>);

pub fn check_support() -> Result {
    ensure(device::has_svm(), CL_INVALID_OPERATION)
}

impl SharedMemory {
    pub fn allocate(&self, flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Option<Raw> {
        let is_valid = device::has_svm()
            && flags & !KERNEL_ACCESS == 0
            && flags.count_ones() <= 1
            && (1..=device::max_allocation()).contains(&size)
            && alignment.count_ones() <= 1;
        // In whole dwords, so that the simulator can use it in place.
        let bytes = is_valid.then(|| Bytes::zeroed(size.next_multiple_of(4), alignment.max(device::ALIGNMENT)))??;
        let raw = bytes.raw();
        self.0.lock().insert(bytes.address(), bytes);
        Some(raw)
    }

    /// The memory itself stays for as long as a command or a buffer uses it.
    pub fn free(&self, address: usize) {
        self.0.lock().remove(&address);
    }

    /// The allocation that `address` points into, or just past.
    pub fn holding(&self, address: usize) -> Option<Bytes> {
        self.0.lock().range(..=address).next_back().map(|(_, it)| it.clone()).filter(|it| address <= it.end())
    }

    /// In the order of their addresses.
    pub fn all(&self) -> Vec<Bytes> {
        self.0.lock().values().cloned().collect()
    }

    /// Some bytes of one allocation.
    fn part(&self, address: usize, size: usize) -> Result<Bytes> {
        self.holding(address).and_then(|all| all.part(address - all.address(), size)).ok_or(CL_INVALID_VALUE)
    }

    /// The same, or else of the host's own memory.
    fn anywhere(&self, pointer: HostPointer, size: usize) -> Result<Bytes> {
        let bytes = pointer.bytes(size)?;
        if self.holding(bytes.address()).is_some() { self.part(bytes.address(), size) } else { Ok(bytes) }
    }

    pub fn copy(&self, source: HostPointer, destination: HostPointer, size: usize) -> Result<Command> {
        let (source, destination) = (self.anywhere(source, size)?, self.anywhere(destination, size)?);
        ensure(!source.overlaps(&destination), CL_MEM_COPY_OVERLAP)?;
        Ok(Command::transfer(CL_COMMAND_SVM_MEMCPY, size, move || destination.copy_from(&source)))
    }

    pub fn fill(&self, pointer: HostPointer, pattern: (HostPointer, usize), size: usize) -> Result<Command> {
        let bytes = self.anywhere(pointer, size)?;
        buffer::fill_command(CL_COMMAND_SVM_MEMFILL, bytes.clone(), bytes.address(), pattern)
    }

    pub fn map(&self, flags: cl_map_flags, pointer: Raw, size: usize) -> Result<Command> {
        check_map_flags(flags)?;
        ensure(size > 0, CL_INVALID_VALUE)?;
        self.part(pointer.addr(), size).map(|_| Command::marker(CL_COMMAND_SVM_MAP))
    }

    pub fn unmap(&self, pointer: Raw) -> Result<Command> {
        self.part(pointer.addr(), 0).map(|_| Command::marker(CL_COMMAND_SVM_UNMAP))
    }

    /// `sizes` may be empty.
    pub fn migrate(&self, pointers: &[Raw], sizes: &[usize], flags: cl_mem_migration_flags) -> Result<Command> {
        check_migration(pointers.len(), flags)?;
        let mut parts = pointers.iter().zip(sizes.iter().chain(std::iter::repeat(&0)));
        parts.try_for_each(|(pointer, &size)| self.part(pointer.addr(), size).map(drop))?;
        Ok(Command::marker(CL_COMMAND_SVM_MIGRATE_MEM))
    }
}
