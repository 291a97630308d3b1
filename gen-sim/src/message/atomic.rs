//! Atomic messages.

use gen_isa::AtomicOp;

use super::transfer::{Element, Transfer};
use crate::check::races::Kind;
use crate::error::Outcome;
use crate::memory::Space;
use crate::operand::size_mask;
use crate::registers::{Tracked, lanes_of};

impl Transfer<'_, '_, '_> {
    /// Updates `size` bytes at each of `addresses`. The lanes take their turns in order.
    pub(super) fn atomic(
        &mut self,
        space: Space,
        op: AtomicOp,
        size: usize,
        lanes: u32,
        addresses: &[u64; 16],
    ) -> Outcome {
        let slot = size.max(4);
        let row = usize::from(self.send.message.lanes) * slot;
        let mut responses = [Tracked::default(); 16];
        for lane in lanes_of(lanes) {
            let element = Element { space, address: addresses[lane], size, lane: self.first_lane + lane };
            let old = self.watch(element, Kind::Atomic).and_then(|()| self.port.read(space, element.address, size));
            let old = old.map_err(|problem| problem.in_lanes(1 << element.lane))?;
            let mut undefined = if op == AtomicOp::Exchange { 0 } else { old.undefined };
            let mut operands = [0; 2];
            for (index, operand) in operands.iter_mut().enumerate().take(op.operand_count() as usize) {
                let value = self.registers.element(self.send.data + index * row + element.lane * slot, size);
                (*operand, undefined) = (value.bits, undefined | value.undefined);
            }
            let bits = update(op, old.bits, operands, size) & size_mask(size);
            self.port.write(
                space,
                addresses[lane],
                size,
                Tracked { bits, undefined: if undefined == 0 { 0 } else { !0 } },
            )?;
            responses[lane] = if op == AtomicOp::PreDec { Tracked { bits, ..old } } else { old };
        }
        for lane in lanes_of(lanes).filter(|_| self.send.response.length > 0) {
            let at = self.send.response.start + (self.first_lane + lane) * slot;
            self.registers.spoil(at, slot);
            self.registers.set_element(at, size, responses[lane]);
        }
        self.turns += lanes.count_ones();
        Ok(())
    }
}

/// The value that an atomic leaves in memory.
fn update(op: AtomicOp, old: u64, [a, b]: [u64; 2], size: usize) -> u64 {
    let signed = |bits: u64| (bits << (64 - 8 * size)) as i64;
    let float = |bits: u64| f32::from_bits(bits as u32);
    let pick = |takes: bool, new: u64| if takes { new } else { old };
    match op {
        AtomicOp::And => old & a,
        AtomicOp::Or => old | a,
        AtomicOp::Xor => old ^ a,
        AtomicOp::Inc => old.wrapping_add(1),
        AtomicOp::Dec | AtomicOp::PreDec => old.wrapping_sub(1),
        AtomicOp::Add => old.wrapping_add(a),
        AtomicOp::Sub => old.wrapping_sub(a),
        AtomicOp::RevSub => a.wrapping_sub(old),
        AtomicOp::IMax => pick(signed(a) > signed(old), a),
        AtomicOp::IMin => pick(signed(a) < signed(old), a),
        AtomicOp::UMax => old.max(a),
        AtomicOp::UMin => old.min(a),
        AtomicOp::CompareExchange => pick(old == a, b),
        AtomicOp::FMax => float(old).max(float(a)).to_bits().into(),
        AtomicOp::FMin => float(old).min(float(a)).to_bits().into(),
        AtomicOp::FCompareExchange => pick(float(old) == float(a), b),
        AtomicOp::FAdd => (float(old) + float(a)).to_bits().into(),
        AtomicOp::FSub => (float(old) - float(a)).to_bits().into(),
        AtomicOp::Load => old,
        _ => a,
    }
}
