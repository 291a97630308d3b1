//! Alias analysis: whether two accesses of one work-item can touch the same byte.
//!
//! They cannot if they go to different kinds of memory, to objects of different [`AliasClass`]es, or to disjoint
//! constant offsets from one address. The same questions serve before and after a back end lowers pointers.

use core::hash::{Hash, Hasher};
use core::num::NonZeroU16;

use crate::lowered::Memory;
use crate::memory::AliasClass;
use crate::{Effects, Function, Id, Inst, Op, ParamKind, Space};

/// How many `ptr_add`s are followed to find a pointer's object.
const MAX_DEPTH: usize = 6;

/// The kinds of memory that can be written, no two of which overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Global,
    Local,
    Private,
}

impl Region {
    pub(crate) const ALL: [Self; 3] = [Self::Global, Self::Local, Self::Private];
}

/// The bytes that an instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    space: Space,
    class: Option<AliasClass>,
    /// The address is this value, if any, plus `offset`.
    pub base: Option<Id>,
    /// In bytes.
    pub offset: i64,
    /// The size of the access.
    pub bytes: u32,
}

/// The address and the class tell nearly all apart, and are quick to hash.
impl Hash for Location {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.offset, self.base.unwrap_or(Id::NONE), self.class.map_or(0, |class| class.0.get())).hash(state);
    }
}

impl Location {
    /// Whatever can be written.
    pub const ANYWHERE: Self = Self { space: Space::Generic, class: None, base: None, offset: 0, bytes: u32::MAX };

    /// What the instruction `id` reads or writes, if it has to do with memory. One that synchronises or is volatile
    /// counts as touching all that it orders.
    #[inline(always)]
    pub fn of(function: &Function, id: Id) -> Option<Self> {
        if function[id].op.is_pure() { None } else { Self::of_impure(function, id) }
    }

    fn of_impure(function: &Function, id: Id) -> Option<Self> {
        Self::of_inst(function, &function[id])
    }

    /// As [`Location::of`], for an instruction that need not be in the function yet.
    #[inline(always)]
    pub(crate) fn of_inst(function: &Function, inst: &Inst) -> Option<Self> {
        let all_of = |space| Self { space, ..Self::ANYWHERE };
        let (access, ty) = match inst.op {
            Op::Load(access) | Op::Store(access) if access.volatile => return Some(Self::ANYWHERE),
            Op::Load(access) => (access, inst.ty),
            Op::Store(access) => (access, function[inst.args[1]].ty),
            Op::Atomic(_, space) => return Some(all_of(space)),
            // An image may be made of a buffer.
            Op::Intrinsic(which, _) if which.takes_image() && !inst.op.is_pure() => return Some(all_of(Space::Global)),
            Op::Intrinsic(which, _) if which.takes_rectangle() => return Some(all_of(Space::Global)),
            op if op.has_effect() || op.effects().intersects(Effects::READS) => return Some(Self::ANYWHERE),
            _ => return None,
        };
        let (base, offset) = split_address(function, inst.args[0]);
        let class = match (access.class, base) {
            (None, Some(base)) => class_of_pointer(function, base),
            (known, _) => known,
        };
        Some(Self { space: access.space, class, base, offset, bytes: ty.bytes() })
    }

    /// All memory of its kind.
    pub(crate) fn whole_region(&self) -> Self {
        let space = match self.region() {
            Some(Region::Global) => Space::Global,
            Some(Region::Local) => Space::Local,
            Some(Region::Private) => Space::Private,
            None => Space::Generic,
        };
        Self { space, ..Self::ANYWHERE }
    }

    /// Whether nothing writes it during the launch.
    #[inline]
    pub fn is_constant(&self) -> bool {
        self.space.memory().is_constant()
    }

    /// `None` if it may lie in any.
    #[inline]
    pub(crate) fn region(&self) -> Option<Region> {
        Some(match self.space {
            Space::Generic => return None,
            Space::Local | Space::Lowered(Memory::Local) => Region::Local,
            Space::Private | Space::Lowered(Memory::Private) => Region::Private,
            Space::Lowered(memory) if memory.is_in_registers() => Region::Private,
            Space::Global | Space::Constant | Space::Lowered(_) => Region::Global,
        })
    }

    /// Whether a write to one may change what is read from the other, whatever values their addresses have.
    #[inline]
    pub(crate) fn may_share_object(&self, other: &Self) -> bool {
        fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_some_and(|(a, b)| a != b)
        }
        !(differ(self.class, other.class)
            || differ(self.region(), other.region())
            || self.is_constant()
            || other.is_constant())
    }

    /// Whether a write to one may change what is read from the other. If they have the same base, that must have the
    /// same value for both, as it does within one iteration of a loop.
    #[inline]
    pub fn may_alias(&self, other: &Self) -> bool {
        // Distances are taken modulo 2³², since lowered addresses wrap there.
        let starts_in = |a: &Self, b: &Self| (a.offset.wrapping_sub(b.offset) as u32) < b.bytes;
        self.may_share_object(other) && (!self.has_base_of(other) || starts_in(self, other) || starts_in(other, self))
    }

    /// Whether this certainly includes every byte of `other`.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let distance = other.offset.checked_sub(self.offset).and_then(|distance| u32::try_from(distance).ok());
        self.has_base_of(other) && distance.is_some_and(|distance| distance.saturating_add(other.bytes) <= self.bytes)
    }

    /// Whether `next` starts where this ends.
    pub(crate) fn is_continued_by(&self, next: &Self) -> bool {
        self.has_base_of(next) && self.class == next.class && next.offset.wrapping_sub(self.offset) == self.bytes.into()
    }

    #[inline]
    fn has_base_of(&self, other: &Self) -> bool {
        self.base == other.base && self.space == other.space && self.bytes.max(other.bytes) != Self::ANYWHERE.bytes
    }
}

/// An address as a base plus a constant offset in bytes. A constant address has no base.
#[inline]
pub fn split_address(function: &Function, address: Id) -> (Option<Id>, i64) {
    let constant = |id: Id| function.constant(id).map(|bits| function[id].ty.signed(bits));
    match (function[address].op, function[address].args()) {
        (Op::Const(bits), _) if function[address].ty.is_int() => (None, function[address].ty.signed(bits)),
        (Op::Add | Op::PtrAdd, &[base, by]) if let Some(offset) = constant(by) => (Some(base), offset),
        _ => (Some(address), 0),
    }
}

fn class_of_pointer(function: &Function, pointer: Id) -> Option<AliasClass> {
    let source = |&id: &Id| matches!(function[id].op, Op::PtrAdd).then(|| function[id].args[0]);
    class_of_object(function, core::iter::successors(Some(pointer), source).take(MAX_DEPTH).last()?)
}

/// The class of the object whose address is the leaf `root`. The host may pass one buffer for several parameters, so
/// those that are not `restrict` share a class. Every other object has its own.
pub fn class_of_object(function: &Function, root: Id) -> Option<AliasClass> {
    const KINDS: usize = 3;
    let number = match function[root].op {
        Op::Param(index) => match function.kernel()?.params.get(index as usize)? {
            param if !param.restrict && matches!(param.kind, ParamKind::Pointer(Space::Global | Space::Constant)) => 1,
            _ => 2 + KINDS * index as usize,
        },
        Op::SlotAddr(slot) => 3 + KINDS * slot.index(),
        Op::GlobalAddr(global) => 4 + KINDS * global.index(),
        _ => return None,
    };
    NonZeroU16::new(number.try_into().ok()?).map(AliasClass)
}
