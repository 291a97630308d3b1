//! Value numbering: finding an earlier instruction that is the same.
//!
//! Most instructions are the first to have some value as their newest operand. Such a one is noted beside that value.
//! Any other takes the slot that a quick hash gives it. Only if that is taken too does it go to a proper hash table,
//! which no input can make slow.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::PrimaryMap;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::KEPT_ENTRIES;
use crate::{Block, Id, Inst, Op};

#[derive(Clone, Copy, Debug)]
struct Definition {
    block: Block,
    /// The latest instruction of the first shape that had this value as its newest operand, or [`Id::NONE`].
    user: Id,
}

#[derive(Debug, Default)]
pub(super) struct Numbering {
    definitions: PrimaryMap<Id, Definition>,
    shapes: Shapes,
}

impl Numbering {
    pub(super) fn reset(&mut self, values: usize) {
        self.definitions.clear();
        self.definitions.reserve(values);
        self.shapes.slots.clear();
        self.shapes.slots.resize((2 * values).max(256).next_power_of_two(), Id::NONE);
        self.shapes.hashed.clear();
        self.shapes.hashed.shrink_to(values.max(KEPT_ENTRIES), |_| unreachable!("it is empty"));
    }

    /// Makes known a leaf that the function has already.
    pub(super) fn note_leaf(&mut self, insts: &PrimaryMap<Id, Inst>, leaf: Id) {
        *self.shapes.entry(insts, insts[leaf]) = leaf;
    }

    /// Notes the block of the function's next instruction.
    #[inline(always)]
    pub(super) fn define(&mut self, block: Block) {
        self.definitions.push(Definition { block, user: Id::NONE });
    }

    /// The latest of `insts` that equals `inst`, if its block `is_available`. Otherwise the caller must append `inst`,
    /// which is the latest from now on.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        insts: &PrimaryMap<Id, Inst>,
        inst: Inst,
        is_available: impl Fn(Block) -> bool,
    ) -> Option<Id> {
        let Self { definitions, shapes } = self;
        let (newest, new) = (inst.newest_arg(), insts.next_key());
        if let Some(&Definition { user, .. }) = definitions.get(newest).filter(|_| inst.len > 0)
            && (user == Id::NONE || inst == insts[user])
        {
            if definitions.get(user).is_some_and(|earlier| is_available(earlier.block)) {
                return Some(user);
            }
            definitions[newest].user = new;
            return None;
        }
        let latest = shapes.entry(insts, inst);
        if definitions.get(*latest).is_some_and(|earlier| is_available(earlier.block)) {
            return Some(*latest);
        }
        *latest = new;
        None
    }
}

/// The latest instruction of each shape that is not noted beside an operand.
#[derive(Debug, Default)]
struct Shapes {
    /// For the first shape with each quick hash. There are a power of two.
    slots: Vec<Id>,
    hashed: HashTable<Id>,
    /// Its seed is random, so nothing may depend on the order of `hashed`.
    hasher: DefaultHashBuilder,
}

impl Shapes {
    /// The entry for the shape of `inst`. If that is new it is [`Id::NONE`], and the caller must fill it.
    #[inline(always)]
    fn entry(&mut self, insts: &PrimaryMap<Id, Inst>, inst: Inst) -> &mut Id {
        let slot = quick_hash(&inst) & (self.slots.len() - 1);
        match self.slots[slot] {
            first if first == Id::NONE || inst == insts[first] => &mut self.slots[slot],
            _ => self.hashed_entry(insts, inst),
        }
    }

    #[inline(never)]
    fn hashed_entry(&mut self, insts: &PrimaryMap<Id, Inst>, inst: Inst) -> &mut Id {
        let hash = |inst: Inst| self.hasher.hash_one(inst);
        self.hashed.entry(hash(inst), |&id| inst == insts[id], |&id| hash(insts[id])).or_insert(Id::NONE).into_mut()
    }
}

/// It tells apart the leaves, and the instructions with different operands.
#[inline(always)]
fn quick_hash(inst: &Inst) -> usize {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let [a, b, c] = inst.args.map(|arg| u64::from(arg.0));
    let key = match inst.op {
        Op::Const(bits) => bits ^ bits >> 32,
        leaf if inst.len == 0 => {
            let mut hasher = Mixer(0);
            leaf.hash(&mut hasher);
            hasher.0
        }
        _ => a << 32 ^ b ^ c << 16,
    };
    ((key ^ (inst.ty as u64) << 28).wrapping_mul(GOLDEN_RATIO) >> 32) as usize
}

/// Gathers the few small fields of an operation.
struct Mixer(u64);

impl Hasher for Mixer {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.0.rotate_left(9) ^ bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
