//! Value numbering: finding an earlier instruction that is the same.
//!
//! Most instructions are the first to have some value as their newest operand. Such a one is noted beside that value,
//! and only the others are hashed.

use core::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::PrimaryMap;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Block, Id, Inst};

#[derive(Clone, Copy, Debug)]
struct Definition {
    block: Block,
    /// The latest instruction of the first shape that had this value as its newest operand, or [`Id::NONE`].
    user: Id,
}

#[derive(Debug)]
pub(super) struct Numbering {
    definitions: PrimaryMap<Id, Definition>,
    /// The latest instruction of each other shape.
    hashed: HashTable<Id>,
    /// Its seed is random, so nothing may depend on the order of `hashed`.
    hasher: DefaultHashBuilder,
}

impl Numbering {
    pub(super) fn with_capacity(values: usize) -> Self {
        Self {
            definitions: PrimaryMap::with_capacity(values),
            hashed: HashTable::with_capacity(values / 2),
            hasher: DefaultHashBuilder::default(),
        }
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
        let (newest, new) = (inst.newest_arg(), insts.next_key());
        match self.definitions.get(newest).filter(|_| inst.len > 0).map(|definition| definition.user) {
            Some(Id::NONE) => {}
            Some(user) if inst == insts[user] => {
                if is_available(self.definitions[user].block) {
                    return Some(user);
                }
            }
            _ => return self.find_hashed(insts, inst, is_available),
        }
        self.definitions[newest].user = new;
        None
    }

    #[inline(always)]
    fn find_hashed(
        &mut self,
        insts: &PrimaryMap<Id, Inst>,
        inst: Inst,
        is_available: impl Fn(Block) -> bool,
    ) -> Option<Id> {
        let key = hash(&self.hasher, &inst);
        match self.hashed.find_mut(
            key,
            #[inline(always)]
            |&id| inst == insts[id],
        ) {
            Some(&mut earlier) if is_available(self.definitions[earlier].block) => return Some(earlier),
            Some(latest) => *latest = insts.next_key(),
            None => self.insert(insts, key),
        }
        None
    }

    #[inline(never)]
    fn insert(&mut self, insts: &PrimaryMap<Id, Inst>, key: u64) {
        self.hashed.insert_unique(key, insts.next_key(), |&id| hash(&self.hasher, &insts[id]));
    }
}

/// [`BuildHasher::hash_one`], but inlined, so that what is known of `inst` counts.
#[inline(always)]
#[expect(clippy::manual_hash_one)]
fn hash(hasher: &DefaultHashBuilder, inst: &Inst) -> u64 {
    let mut state = hasher.build_hasher();
    inst.hash(&mut state);
    state.finish()
}
