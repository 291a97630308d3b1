//! Replacing a run-time index into a short private array or vector by selects among its elements.
//!
//! Every access is then at a constant offset, so the slot can be promoted.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use hashbrown::HashMap;

use crate::analysis::{Cfg, Uses};
use crate::arena::Arena;
use crate::{Block, Function, Id, Inst, IntCond, Op, SlotId, Type};

/// The most elements that an index may choose among. Beyond that, an indirect move is shorter.
const MAX_CHOICES: i64 = 4;
/// A larger slot would be too many values.
const MAX_BYTES: u32 = 256;

/// An address in a slot: `root + offset + index * stride`.
#[derive(Clone, Copy)]
struct Address {
    root: Id,
    offset: i64,
    /// The `i64` index and its stride.
    index: Option<(Id, i64)>,
}

/// An access whose index has one of a few values.
struct IndexedAccess {
    address: Address,
    choices: RangeInclusive<i64>,
}

/// Tells whether any access was replaced.
pub(super) fn select_elements(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let small_slot = |(id, inst): (Id, &Inst)| match inst.op {
        Op::SlotAddr(slot) if function.slots[slot].size <= MAX_BYTES => Some((id, slot)),
        _ => None,
    };
    let roots: Vec<(Id, SlotId)> = function.insts.iter().filter_map(small_slot).collect();
    if roots.is_empty() {
        return false;
    }
    let uses = Uses::new(function, arena);
    let found = roots.into_iter().filter_map(|(root, slot)| indexed_accesses(function, &uses, root, slot));
    let accesses: HashMap<Id, IndexedAccess> = found.flatten().collect();
    for &block in cfg.order().iter().filter(|_| !accesses.is_empty()) {
        for id in core::mem::take(&mut function.blocks[block].insts) {
            match accesses.get(&id) {
                Some(access) => access.replace(function, block, id),
                None => function.blocks[block].insts.push(id),
            }
        }
    }
    !accesses.is_empty()
}

/// The accesses to a slot that have an index, if replacing those lets the slot be promoted.
fn indexed_accesses(function: &Function, uses: &Uses, root: Id, slot: SlotId) -> Option<Vec<(Id, IndexedAccess)>> {
    let (mut found, mut pointers) = (Vec::new(), Vec::from([(root, Address { root, offset: 0, index: None })]));
    while let Some((pointer, address)) = pointers.pop() {
        for &user in &uses[pointer] {
            let bytes = match (function[user].op, function[user].args()) {
                (Op::PtrAdd, &[_, by]) => {
                    pointers.push((user, address.plus(function, by)?));
                    continue;
                }
                (Op::Load(access), _) if !access.volatile => function[user].ty.bytes(),
                (Op::Store(access), &[_, value]) if !access.volatile && value != pointer => function[value].ty.bytes(),
                _ => return None,
            };
            if address.index.is_some() {
                let choices = address.choices(function, function.slots[slot].size.checked_sub(bytes)?.into())?;
                found.push((user, IndexedAccess { address, choices }));
            }
        }
    }
    Some(found)
}

impl Address {
    fn plus(self, function: &Function, bytes: Id) -> Option<Self> {
        let small = |id: Id| function.constant(id).and_then(|bits| i16::try_from(bits as i64).ok()).map(i64::from);
        let index = match (function[bytes].op, function[bytes].args()) {
            (Op::Const(_), _) => return Some(Self { offset: self.offset + small(bytes)?, ..self }),
            _ if self.index.is_some() => return None,
            (Op::Shl, &[index, count]) if let Some(count @ 0..16) = small(count) => (index, 1 << count),
            (Op::Mul, &[index, by]) if let Some(stride @ 1..) = small(by) => (index, stride),
            _ => (bytes, 1),
        };
        Some(Self { index: Some(index), ..self })
    }

    /// The indices that give an offset from 0 to `last`, if they are few.
    fn choices(self, function: &Function, last: i64) -> Option<RangeInclusive<i64>> {
        let (index, stride) = self.index?;
        let (mut low, mut high) = (-self.offset.div_euclid(stride), (last - self.offset).div_euclid(stride));
        if let Ok(largest) = u32::try_from(!function.known_zeros(index)) {
            (low, high) = (low.max(0), high.min(largest.into()));
        }
        (0..MAX_CHOICES).contains(&(high - low)).then_some(low..=high)
    }
}

impl IndexedAccess {
    /// Appends to `block` what takes the place of the access `id`.
    fn replace(&self, function: &mut Function, block: Block, id: Id) {
        let (Inst { op: Op::Load(access) | Op::Store(access), args: [_, stored, _], .. }, Some((index, stride))) =
            (function[id], self.address.index)
        else {
            return;
        };
        let is_load = matches!(function[id].op, Op::Load(_));
        let ty = function[if is_load { id } else { stored }].ty;
        let index = function.append(block, Inst::new(Op::Trunc, Type::I32, &[index]));
        let mut loaded = None;
        for choice in self.choices.clone() {
            let offset = self.address.offset + choice * stride;
            let (access, bytes) = (access.at_offset(offset as u32), function.make_constant(Type::I64, offset as u64));
            let address = function.append_op(block, Op::PtrAdd, [self.address.root, bytes]);
            let element = function.append(block, Inst::new(Op::Load(access), ty, &[address]));
            let is_chosen = function.append_with(block, Op::ICmp(IntCond::Eq), index, choice as u64);
            if is_load {
                loaded = Some(
                    loaded.map_or(element, |rest| function.append_op(block, Op::Select, [is_chosen, element, rest])),
                );
            } else {
                let value = function.append_op(block, Op::Select, [is_chosen, stored, element]);
                function.append_op(block, Op::Store(access), [address, value]);
            }
        }
        if let Some(loaded) = loaded {
            function.replace_by_copy(id, loaded);
            function.blocks[block].insts.push(id);
        }
    }
}
