//! The encoder in a `no_std` library, as the driver of a Rust operating system would use it.
//!
//! Depend on `gen-isa` and `gen-encode` with `default-features = false`, and give the second the feature `alloc`.
#![no_std]

extern crate alloc;

use alloc::boxed::Box;
use core::error::Error;

use gen_encode::Encoder;
use gen_isa::{ExecState, Message, MessageOp, Opcode, Operand, Surface, Target, Type};

/// The bytes that each work group fills.
pub const BYTES_PER_GROUP: u32 = 128;

/// Writes into `heap` a kernel that fills the surface at binding-table index 0 with `value`, for the GPU with this
/// PCI device id. Each work group is one thread. Returns the length of the code.
///
/// # Errors
/// The target cannot run the code.
pub fn write_fill_kernel(device_id: u16, value: u32, heap: &mut [u8]) -> Result<usize, Box<dyn Error>> {
    let target = Target::from_pci_id(device_id).ok_or("unknown GPU")?;
    let (header, data) = (Operand::grf(2, Type::UD), Operand::grf(3, Type::UD));
    let group_id = Operand::grf(0, Type::UD).at(1).scalar();
    let owords = BYTES_PER_GROUP / 16;

    // The padding keeps the prefetcher within memory that we own.
    let mut encoder = Encoder::new(target).padding(128);
    encoder.with(ExecState::new(8).unmasked(), |e| e.mov(header, 0u32));
    encoder.with(ExecState::SCALAR, |e| e.binary(Opcode::Shl, header.at(2), group_id, owords.ilog2()));
    encoder.with(ExecState::new(32).unmasked(), |e| e.mov(data, value));
    let store = Message::new(MessageOp::BlockWrite { owords: owords as u8 }, Surface::Bound(0), 0);
    encoder.with(ExecState::new(16).unmasked(), |e| e.send(store, Operand::NONE, header));
    encoder.end_thread();

    let code = encoder.finish()?;
    heap.get_mut(..code.len()).ok_or("the instruction heap is full")?.copy_from_slice(code);
    Ok(code.len())
}

#[test]
fn the_kernel_is_legal_on_an_old_and_a_new_gpu() {
    for (device_id, target) in [(0x0162, Target::IVB), (0x9a49, Target::TGL)] {
        let mut heap = [0; 512];
        let length = write_fill_kernel(device_id, 0xdead_beef, &mut heap).unwrap();
        assert!(length > 128 && gen_encode::validate_strict(target, &heap[..length]).is_empty());
    }
}
