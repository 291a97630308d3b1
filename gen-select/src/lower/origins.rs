//! Which object each pointer points into, and how each object is used.

use alloc::vec;
use alloc::vec::Vec;

use gen_ir::analysis::Cfg;
use gen_ir::{Function, Id, Op, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Unset,
    /// The leaf that gives the object's address: a parameter, a slot or a variable.
    Root(Id),
    Mixed,
}

/// What is done with an object.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) accesses: u32,
    pub(super) written: bool,
    /// Its address is needed as a number.
    pub(super) exposed: bool,
    /// Some access is aligned to less than a dword.
    pub(super) misaligned: bool,
    /// Some access is volatile, atomic or not naturally aligned.
    pub(super) irregular: bool,
    /// The sizes of its accesses, or-ed together.
    pub(super) sizes: u32,
}

pub(super) struct Origins {
    origins: Vec<Origin>,
    /// By the id of the root.
    usage: Vec<Usage>,
    /// Some write goes through a pointer of no known origin.
    pub(super) writes_anywhere: bool,
}

impl Origins {
    pub(super) fn new(function: &Function, cfg: &Cfg) -> Self {
        let start = |id: Id| match function[id].op() {
            _ if function[id].ty() != Type::Ptr => Origin::Mixed,
            Op::Param(_) | Op::SlotAddr(_) | Op::GlobalAddr(_) => Origin::Root(id),
            Op::Undef | Op::PtrAdd | Op::Select | Op::Phi(_) => Origin::Unset,
            _ => Origin::Mixed,
        };
        let mut origins: Vec<Origin> = function.ids().map(start).collect();
        let insts = || cfg.order().iter().flat_map(|&block| function.insts(block)).copied();
        let derived: Vec<Id> = insts().filter(|id| origins[id.index()] == Origin::Unset).collect();
        let mut changed = true;
        while core::mem::take(&mut changed) {
            for &id in &derived {
                let mut origin = origins[id.index()];
                function.for_each_operand(id, |operand| match (origin, origins[operand.index()]) {
                    _ if function[operand].ty() != Type::Ptr => {}
                    (_, Origin::Unset) => {}
                    (Origin::Unset, other) => origin = other,
                    (ours, other) => origin = if ours == other { ours } else { Origin::Mixed },
                });
                changed |= core::mem::replace(&mut origins[id.index()], origin) != origin && !cfg.loops().is_empty();
            }
        }
        let mut this = Self { usage: vec![Usage::default(); origins.len()], origins, writes_anywhere: false };
        insts().for_each(|id| this.note_uses(function, id));
        this
    }

    fn note_uses(&mut self, function: &Function, id: Id) {
        let (inst, args) = (&function[id], function[id].args());
        let (size, align, volatile) = match inst.op() {
            Op::Load(access) => (inst.ty().bytes(), access.align(), access.is_volatile()),
            Op::Store(access) => (function[args[1]].ty().bytes(), access.align(), access.is_volatile()),
            Op::Atomic(..) => (4, 4, true),
            Op::ICmp(_) if self.root(args[0]) == self.root(args[1]) => return,
            _ if self.root(id).is_some() => return,
            _ => return function.for_each_operand(id, |operand| self.expose(operand)),
        };
        args[1..].iter().for_each(|&value| self.expose(value));
        let writes = !matches!(inst.op(), Op::Load(_));
        let Some(root) = self.root(args[0]) else { return self.writes_anywhere |= writes };
        let usage = &mut self.usage[root.index()];
        usage.accesses += 1;
        usage.written |= writes;
        usage.misaligned |= align < 4;
        usage.irregular |= volatile || align < size.min(4);
        usage.sizes |= size;
    }

    fn expose(&mut self, value: Id) {
        if let Some(root) = self.root(value) {
            self.usage[root.index()].exposed = true;
        }
    }

    /// The one object that `pointer` can point into.
    #[inline]
    pub(super) fn root(&self, pointer: Id) -> Option<Id> {
        if let Some(&Origin::Root(root)) = self.origins.get(pointer.index()) { Some(root) } else { None }
    }

    /// The objects that are used at all.
    pub(super) fn used_roots(&self) -> impl Iterator<Item = (Id, Usage)> {
        let roots = self.origins.iter().zip(&self.usage).filter(|(_, usage)| usage.accesses > 0 || usage.exposed);
        roots.filter_map(|(origin, usage)| if let Origin::Root(root) = *origin { Some((root, *usage)) } else { None })
    }
}
