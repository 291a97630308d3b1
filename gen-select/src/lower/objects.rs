//! How each object is used: a buffer, a slot or a variable.

use alloc::vec::Vec;
use core::mem;

use cranelift_entity::packed_option::PackedOption;
use gen_ir::analysis::Cfg;
use gen_ir::backend::{Arena, Origins, Table, split_address};
use gen_ir::{Function, Id, Intrinsic, Op, Space, Type};

/// The most bytes that one message loads for a lane.
const MERGED_BYTES: i64 = 16;

/// What is done with an object.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) accesses: u32,
    /// About how many messages those would take in memory, where neighbours merge; and what the last one reaches.
    pub(super) messages: u32,
    last_reach: (PackedOption<Id>, i32),
    /// Some access stands in a loop.
    pub(super) in_loop: bool,
    /// Some write goes through a pointer that may derive from it.
    pub(super) written: bool,
    /// Its address is needed as a number.
    pub(super) exposed: bool,
    /// Its address goes where it cannot be followed: to memory, or into an integer.
    pub(super) escapes: bool,
    /// Some access may lie before its start, or not a whole number of dwords from it.
    pub(super) displaced: bool,
    /// Some access is aligned to less than a dword.
    pub(super) misaligned: bool,
    /// Some access is volatile, atomic or not naturally aligned.
    pub(super) irregular: bool,
    /// The sizes of its accesses, or-ed together.
    pub(super) sizes: u32,
}

impl Usage {
    /// Whether only plain, aligned loads and stores reach it, so that it need not be in memory.
    pub(super) fn is_regular(self) -> bool {
        !self.exposed && !self.irregular
    }

    /// The size of its elements, if it is regular and all accesses agree on one. A 64-bit access counts as two dwords.
    pub(super) fn cell_bytes(self) -> Option<u32> {
        match self.sizes {
            _ if !self.is_regular() => None,
            1 | 2 => Some(self.sizes),
            4 | 8 | 12 => Some(4),
            _ => None,
        }
    }
}

pub(super) struct Objects<'a> {
    origins: Origins<'a>,
    /// By the id of the root. Other pointers have `written` and `escapes`, on their way to the roots.
    usage: Table<'a, Id, Usage>,
    /// Some write to global memory goes through a pointer that was loaded, or made from an integer.
    writes_anywhere: bool,
}

impl<'a> Objects<'a> {
    pub(super) fn new(function: &Function, cfg: &Cfg, origins: Origins<'a>, arena: &'a Arena) -> Self {
        let mut this = Self { usage: arena.table(0, Usage::default()), origins, writes_anywhere: false };
        for &block in cfg.order() {
            let in_loop = cfg.loop_depth(block) > 0;
            function.insts(block).iter().for_each(|&id| this.note_uses(function, id, in_loop));
        }
        this.trace_to_roots(function);
        let displaced = super::offsets::displaced_pointers(function, this.origins.derived(), arena, |pointer| {
            this.root(pointer).is_some_and(|root| matches!(function[root].op(), Op::Param(_)))
        });
        let insts = || cfg.order().iter().flat_map(|&block| function.insts(block)).copied();
        for id in insts().filter(|&id| matches!(function[id].op(), Op::Load(_) | Op::Store(_) | Op::Atomic(..))) {
            let pointer = function[id].args()[0];
            if let Some(root) = this.root(pointer) {
                this.usage[root].displaced |= displaced[pointer];
            }
        }
        this
    }

    /// Passes what happens to pointers of several origins back to each of those.
    fn trace_to_roots(&mut self, function: &Function) {
        let is_marked = |&id: &Id| self.usage[id].written || self.usage[id].escapes;
        let mut work: Vec<Id> = self.origins.derived().iter().copied().filter(is_marked).collect();
        while let Some(id) = work.pop() {
            let Usage { written, escapes, .. } = self.usage[id];
            function.for_each_operand(id, |operand| {
                if function[operand].ty() != Type::Ptr {
                    return;
                }
                let source = self.mark(function, operand, written, escapes);
                work.extend(source.filter(|&source| Origins::is_derivation(function[source].op())));
            });
        }
    }

    /// Notes a write through `pointer`, or its escape. Gives the value that took the note, if that is news to it.
    fn mark(&mut self, function: &Function, pointer: Id, written: bool, escapes: bool) -> Option<Id> {
        let (root, op) = (self.root(pointer), function[pointer].op());
        self.writes_anywhere |=
            written && root.is_none() && !Origins::is_derivation(op) && !matches!(op, Op::Const(0) | Op::Undef);
        let holder = root.unwrap_or(pointer);
        let usage = &mut self.usage[holder];
        let is_news = written && !usage.written || escapes && !usage.escapes;
        (usage.written, usage.escapes) = (usage.written || written, usage.escapes || escapes);
        is_news.then_some(holder)
    }

    fn note_uses(&mut self, function: &Function, id: Id, in_loop: bool) {
        let (inst, args) = (&function[id], function[id].args());
        let (size, align, volatile) = match inst.op() {
            Op::Load(access) => (inst.ty().bytes(), access.align(), access.is_volatile()),
            Op::Store(access) => (function[args[1]].ty().bytes(), access.align(), access.is_volatile()),
            Op::Atomic(..) => (4, 4, true),
            Op::ICmp(_) if self.root(args[0]) == self.root(args[1]) => return,
            _ if self.root(id).is_some() => return,
            Op::Intrinsic(Intrinsic::RectangleWrite, _) => {
                self.mark(function, function.operands(id)[0], true, false);
                return self.expose(function, function.operands(id)[0], false);
            }
            op => {
                let escapes = !Origins::is_derivation(op) && !matches!(op, Op::ICmp(_) | Op::InSpace(_));
                return function.for_each_operand(id, |operand| self.expose(function, operand, escapes));
            }
        };
        args[1..].iter().for_each(|&value| self.expose(function, value, true));
        let written = match inst.op() {
            Op::Store(access) => Some(access.space()),
            Op::Atomic(_, space) => Some(space),
            _ => None,
        };
        let Some(root) = self.root(args[0]) else {
            // What a write to local or private memory may hit is exposed, and nothing more need be known of it.
            self.mark(function, args[0], !matches!(written, None | Some(Space::Local | Space::Private)), false);
            return;
        };
        let usage = &mut self.usage[root];
        let (base, offset) = split_address(function, args[0]);
        let reach = (base.into(), offset.div_euclid(MERGED_BYTES) as i32);
        usage.messages += u32::from(mem::replace(&mut usage.last_reach, reach) != reach);
        usage.accesses += 1;
        usage.in_loop |= in_loop;
        usage.written |= written.is_some();
        usage.misaligned |= align < 4;
        usage.irregular |= volatile || align < size.min(4);
        usage.sizes |= size;
    }

    #[inline]
    fn expose(&mut self, function: &Function, value: Id, escapes: bool) {
        if function[value].ty() != Type::Ptr {
            return;
        }
        self.mark(function, value, false, escapes);
        if let Some(root) = self.root(value) {
            self.usage[root].exposed = true;
        }
    }

    /// The one object that `pointer` can point into.
    #[inline]
    pub(super) fn root(&self, pointer: Id) -> Option<Id> {
        self.origins.root(pointer)
    }

    pub(super) fn usage(&self, root: Id) -> Usage {
        self.usage[root]
    }

    /// The objects that are used at all.
    pub(super) fn used_roots(&self) -> impl Iterator<Item = (Id, Usage)> {
        self.usage.iter().filter(|(_, usage)| usage.accesses > 0 || usage.exposed)
    }

    /// Whether the kernel may write to an object.
    pub(super) fn is_written(&self, usage: Usage) -> bool {
        usage.written || usage.escapes && self.writes_anywhere
    }
}
