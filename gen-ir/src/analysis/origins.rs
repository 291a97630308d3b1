//! Points-to analysis: the objects into which each pointer may point.

use super::cfg::Cfg;
use crate::arena::{Arena, ArenaVec, Table};
use crate::{Function, Id, Op, Type};

/// What a pointer may be. It starts as nothing, and grows until the analysis ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    /// The roots are sorted, and padded with [`Id::NONE`].
    Known {
        roots: [Id; 2],
        may_be_null: bool,
    },
    Unknown,
}

impl Origin {
    const NOTHING: Self = Self::Known { roots: [Id::NONE; 2], may_be_null: false };

    fn union(self, other: Self) -> Self {
        let (Self::Known { roots: ours, may_be_null }, Self::Known { roots: theirs, may_be_null: too }) = (self, other)
        else {
            return Self::Unknown;
        };
        let mut all = [ours[0], ours[1], theirs[0], theirs[1]];
        all[2..].iter_mut().filter(|root| ours.contains(root)).for_each(|root| *root = Id::NONE);
        all.sort_unstable();
        match all {
            [first, second, Id::NONE, _] => Self::Known { roots: [first, second], may_be_null: may_be_null || too },
            _ => Self::Unknown,
        }
    }
}

/// Points-to analysis: the object into which each pointer of a function points, where that is known.
///
/// An object is named by its *root*, the leaf that gives its address: a parameter, a slot or a variable. Pointers are
/// followed through `ptr_add`, `select` and phis, not through memory or integers.
#[derive(Debug)]
pub struct Origins<'a> {
    origins: Table<'a, Id, Origin>,
    derived: ArenaVec<'a, Id>,
}

impl<'a> Origins<'a> {
    /// Whether a pointer that `op` makes points into an object that one of its operands does.
    pub fn is_derivation(op: Op) -> bool {
        matches!(op, Op::PtrAdd | Op::Select | Op::Phi(_))
    }

    /// Analyses a function that has one leaf for each object, as a [canonical](crate::backend#preconditions) one has.
    pub fn new(function: &Function, cfg: &Cfg, arena: &'a Arena) -> Self {
        let mut origins = arena.value_table(function, Origin::Unknown);
        for (id, inst) in function.insts.iter().filter(|(_, inst)| inst.ty == Type::Ptr) {
            origins[id] = match inst.op {
                Op::Param(_) | Op::SlotAddr(_) | Op::GlobalAddr(_) => {
                    Origin::Known { roots: [id, Id::NONE], may_be_null: false }
                }
                Op::Const(0) => Origin::Known { roots: [Id::NONE; 2], may_be_null: true },
                op if matches!(op, Op::Undef) || Self::is_derivation(op) => Origin::NOTHING,
                _ => Origin::Unknown,
            };
        }
        let insts = cfg.order().iter().flat_map(|&block| function.insts(block)).copied();
        let mut derived = arena.vec(function.insts.len() / 4);
        derived.extend(insts.filter(|&id| function[id].ty == Type::Ptr && origins[id] == Origin::NOTHING));
        let may_cycle = !cfg.loops().is_empty() && derived.iter().any(|&id| matches!(function[id].op, Op::Phi(_)));
        let mut changed = true;
        while core::mem::take(&mut changed) {
            for &id in &derived {
                let mut origin = origins[id];
                function.for_each_operand(id, |operand| match origins[operand] {
                    other if function[operand].ty != Type::Ptr || other == origin => {}
                    other => origin = if origin == Origin::NOTHING { other } else { origin.union(other) },
                });
                // Only a back edge can bring news to a value that has been visited.
                changed |= core::mem::replace(&mut origins[id], origin) != origin && may_cycle;
            }
        }
        Self { origins, derived }
    }

    /// The one object that `pointer` points into, if it is never null.
    #[inline]
    pub fn root(&self, pointer: Id) -> Option<Id> {
        match self.origins[pointer] {
            Origin::Known { roots: [root, Id::NONE], may_be_null: false } if root != Id::NONE => Some(root),
            _ => None,
        }
    }

    /// The one or two objects that `pointer` points into unless it is null. Empty if they are not known.
    pub(crate) fn roots(&self, pointer: Id) -> &[Id] {
        match &self.origins[pointer] {
            Origin::Known { roots, .. } => &roots[..roots.iter().take_while(|&&root| root != Id::NONE).count()],
            Origin::Unknown => &[],
        }
    }

    /// The pointers that are made from others, each after its operands but for back edges.
    pub fn derived(&self) -> &[Id] {
        &self.derived
    }
}
