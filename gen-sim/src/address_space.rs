//! Where a launch's memory lies.

use gen_isa::Target;
use gen_zebin::{Addresses, Kernel, Program, printf};

/// Hands out addresses, far enough apart that a stray access hits nothing.
pub(crate) struct AddressSpace {
    is_64_bit: bool,
    /// How many hardware thread ids there are.
    pub thread_ids: u64,
    free: u64,
}

impl AddressSpace {
    pub fn new(target: Target, kernel: &Kernel) -> Self {
        // Fewer ids let large threads fit 32-bit addresses.
        let thread_ids = if kernel.private_bytes.max(kernel.scratch_bytes) > 1 << 18 { 64 } else { 512 };
        Self { is_64_bit: target.has_a64(), thread_ids, free: 0x1000_0000 }
    }

    /// Places all that a kernel needs besides its arguments. A program's data has the same place for every kernel, as
    /// its variables may hold pointers to it.
    pub fn place(&mut self, program: &Program, kernel: &Kernel) -> Addresses {
        let mut addresses = Addresses::default();
        addresses.constants = self.allocate_pages(program.constants.bytes.len() as u64);
        addresses.globals = self.allocate_pages(program.globals.bytes.len() as u64);
        addresses.sizes = [&program.constants, &program.globals].map(|segment| segment.bytes.len() as u64);
        addresses.private = self.allocate(u64::from(kernel.private_bytes) * self.thread_ids);
        if kernel.prints() {
            addresses.printf = self.allocate_pages(printf::BUFFER_BYTES as u64);
        }
        if !program.strings.bytes.is_empty() {
            addresses.strings = self.allocate_pages(program.strings.bytes.len() as u64);
        }
        addresses
    }

    pub fn allocate(&mut self, size: u64) -> u64 {
        self.allocate_aligned(size, 256)
    }

    fn allocate_pages(&mut self, size: u64) -> u64 {
        self.allocate_aligned(size, 4096)
    }

    /// A 64-bit address lies just below a multiple of 4 GiB, so that code which drops a carry goes wrong.
    fn allocate_aligned(&mut self, size: u64, alignment: u64) -> u64 {
        let address = if self.is_64_bit {
            (self.free + (1 << 33)).next_multiple_of(1 << 32) - alignment
        } else {
            (self.free + (1 << 20)).next_multiple_of(1 << 20)
        };
        self.free = address + size;
        address
    }
}
