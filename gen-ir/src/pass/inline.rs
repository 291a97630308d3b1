//! The inliner. It serves for the calls of a module, and for a back end that replaces operations by library functions.

use alloc::format;
use core::mem;

use cranelift_entity::EntitySet;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::limits::{MAX_INSTRUCTIONS, too_large};
use crate::arena::{Arena, ArenaMap, ArenaVec, Table};
use crate::{Block, Error, ErrorKind, Function, FunctionId, Id, Incoming, Inst, List, Module, Op, SlotId, Terminator};

/// A slot beyond this size is likely to stay in memory, so all calls of its function share it. That is safe, as there
/// is no recursion. Smaller ones are copied, so that each call's can be promoted by itself.
const SHARED_SLOT_BYTES: u32 = 64;
/// The same, for a slot that its function indexes with a variable.
const SHARED_ARRAY_BYTES: u32 = 16;

/// Inlines all calls of `function`, which is a copy of `root`.
pub(super) fn inline_calls(
    function: &mut Function,
    module: &Module,
    root: FunctionId,
    arena: &Arena,
) -> Result<(), Error> {
    if callees(function).next().is_some() {
        function.insts.reserve(check_size(module, root, arena)?);
        inline(function, module, arena, |function, id| callee(&function[id]));
    }
    Ok(())
}

/// Replaces each instruction for which `pick` names a function of `library` by that function's body, with the
/// instruction's operands as its arguments. The instructions of those bodies are offered to `pick` in turn.
///
/// A picked function must have the instruction's operand and result types, and must not lead `pick` back to itself.
pub fn inline(
    function: &mut Function,
    library: &Module,
    arena: &Arena,
    pick: impl Fn(&Function, Id) -> Option<FunctionId>,
) {
    let first_results = arena.value_table(function, None);
    let mut inliner = Inliner { library, first_results, results: arena.vec(64), shared_slots: arena.map() };
    // New blocks come last, so this reaches the callees' own calls.
    let (mut next, mut pending) = (0, arena.vec(0));
    while next < function.blocks.len() {
        let head = Block(next as u32);
        next += 1;
        if function.insts(head).iter().all(|&id| pick(function, id).is_none()) {
            continue;
        }
        function.rebuild_block(head, |function| {
            let mut tail = head;
            pending.extend(function.blocks[head].insts.drain(..).rev());
            while let Some(id) = pending.pop() {
                match pick(function, id) {
                    Some(callee) => tail = inliner.splice(function, tail, id, callee, &mut pending),
                    None => function.blocks[tail].insts.push(id),
                }
            }
            tail
        });
    }
    inliner.forward_results(function, arena);
}

struct Inliner<'m> {
    library: &'m Module,
    /// For each instruction that has been replaced, where its results start in `results`.
    first_results: Table<'m, Id, Option<u32>>,
    results: ArenaVec<'m, Id>,
    shared_slots: ArenaMap<'m, (FunctionId, SlotId), SlotId>,
}

impl Inliner<'_> {
    /// Puts a copy of the callee in the place of `call`, at the end of `from`. Gives the block in which the code goes
    /// on. If the callee has no branch that is `from` itself, and its instructions go on the stack `pending`.
    fn splice(
        &mut self,
        function: &mut Function,
        from: Block,
        call: Id,
        callee_id: FunctionId,
        pending: &mut ArenaVec<Id>,
    ) -> Block {
        let (callee, slots) = (&self.library.functions[callee_id], self.slots_for(function, callee_id));
        let (first_id, first_block) = (function.insts.len() as u32, function.blocks.len() as u32);
        let args = SmallVec::<[Id; 32]>::from_slice(function.operands(call));
        let value = |id: Id| if let Op::Param(n) = callee[id].op { args[n as usize] } else { Id(first_id + id.0) };
        let block = |block: Block| Block(first_block + block.0);
        let line = function[call].line;
        for (id, inst) in &callee.insts {
            let op = match inst.op {
                Op::Param(_) => Op::Undef,
                Op::SlotAddr(slot) => Op::SlotAddr(slots[slot.index()]),
                op @ (Op::Call(_, list) | Op::Intrinsic(_, list)) => {
                    op.with_list(function.add_list(callee.list(list).iter().map(|&arg| value(arg))))
                }
                op => op,
            };
            let args = inst.args.map(|arg| if arg == Id::NONE { arg } else { value(arg) });
            let copy = function.insts.push(Inst { op, args, line: inst.line.or(line), ..*inst });
            if matches!(op, Op::Phi(_)) {
                let moved = |old: &Incoming| Incoming { from: block(old.from), value: value(old.value) };
                function.set_incoming(copy, callee.incoming(id).iter().map(moved));
            }
        }
        self.first_results[call] = Some(self.results.len() as u32);
        if let Some(results) = results_if_straight(callee) {
            let first = pending.len();
            straight_path(callee).for_each(|old| pending.extend(callee.insts(old).iter().map(|&id| value(id))));
            pending[first..].reverse();
            self.results.extend(results.iter().map(|&result| value(result)));
            return from;
        }
        let after = Block(first_block + callee.blocks.len() as u32);
        let mut returns = SmallVec::<[_; 4]>::new();
        for old in callee.blocks() {
            let new = function.add_block();
            function.blocks[new].unroll = callee.unroll_hint(old);
            function.blocks[new].insts.extend(callee.insts(old).iter().map(|&id| value(id)));
            function.blocks[new].terminator = match *callee.terminator(old) {
                Terminator::Jump(to) => Terminator::Jump(block(to)),
                Terminator::Branch(condition, to) => Terminator::Branch(value(condition), to.map(block)),
                Terminator::Unreachable => Terminator::Unreachable,
                Terminator::Return(results) => {
                    returns.push((new, callee.list(results)));
                    Terminator::Jump(after)
                }
            };
        }
        function.add_block();
        function.blocks[from].terminator = Terminator::Jump(block(Block::ENTRY));
        for (n, &ty) in callee.results.iter().enumerate() {
            let phi = function.append(after, Inst::new(Op::Phi(List::default()), ty, &[]));
            let incoming = returns.iter().map(|&(from, results)| Incoming { from, value: value(results[n]) });
            function.set_incoming(phi, incoming);
            self.results.push(phi);
        }
        after
    }

    /// The slots of `function` that stand for the callee's in one call.
    fn slots_for(&mut self, function: &mut Function, callee_id: FunctionId) -> SmallVec<[SlotId; 16]> {
        let callee = &self.library.functions[callee_id];
        let has_arrays = callee.slots.values().any(|slot| slot.size > SHARED_ARRAY_BYTES);
        let indexed = if has_arrays { indexed_slots(callee) } else { EntitySet::new() };
        let place = |(id, slot): (SlotId, crate::Slot)| {
            let mut new = || function.slots.push(slot);
            let is_shared = slot.size > if indexed.contains(id) { SHARED_ARRAY_BYTES } else { SHARED_SLOT_BYTES };
            if is_shared { *self.shared_slots.entry((callee_id, id)).or_insert_with(new) } else { new() }
        };
        callee.slots().map(place).collect()
    }

    /// Lets the users of what has been replaced read its results.
    fn forward_results(&self, function: &mut Function, arena: &Arena) {
        let mut replacements = arena.value_table(function, PackedOption::<Id>::default());
        for (id, inst) in function.insts.iter() {
            let (call, index) = if let Op::CallResult(index) = inst.op { (inst.args[0], index) } else { (id, 0) };
            // A call with no result has no user either.
            if let Some(&result) = self.first_results[call].and_then(|first| self.results.get((first + index) as usize))
            {
                replacements[id] = result.into();
            }
        }
        function.blocks.values_mut().for_each(|block| block.insts.retain(|&id| replacements[id].is_none()));
        function.map_all_operands(|id| replacement(&mut replacements, id));
    }
}

/// What stands for `id` in the end: a result may be that of another call. It halves the chain as it goes.
fn replacement(replacements: &mut Table<Id, PackedOption<Id>>, mut id: Id) -> Id {
    // Where the entry does not reach, a call may take its own result.
    while let Some(next) = replacements[id].expand().filter(|&next| next != id) {
        let further = replacements[next].expand().unwrap_or(next);
        replacements[id] = further.into();
        id = further;
    }
    id
}

/// The blocks that a function runs before it first does anything but jump, up to as many as it has.
fn straight_path(function: &Function) -> impl Iterator<Item = Block> {
    let next = |&block: &Block| if let Terminator::Jump(to) = *function.terminator(block) { Some(to) } else { None };
    core::iter::successors(Some(Block::ENTRY), next).take(function.blocks.len())
}

/// What a function returns, if it gets there with no branch and no phi.
fn results_if_straight(function: &Function) -> Option<&[Id]> {
    let last =
        straight_path(function).try_fold(Block::ENTRY, |_, block| function.phis(block).is_empty().then_some(block))?;
    if let Terminator::Return(results) = *function.terminator(last) { Some(function.list(results)) } else { None }
}

/// The slots to whose own address a variable is added.
fn indexed_slots(function: &Function) -> EntitySet<SlotId> {
    let indexed = |inst: &Inst| match (inst.op, inst.args()) {
        (Op::PtrAdd, &[base, by]) if let (Op::SlotAddr(slot), None) = (function[base].op, function.constant(by)) => {
            Some(slot)
        }
        _ => None,
    };
    let mut slots = EntitySet::new();
    slots.extend(function.insts.values().filter_map(indexed));
    slots
}

fn callee(inst: &Inst) -> Option<FunctionId> {
    if let Op::Call(callee, _) = inst.op { Some(callee) } else { None }
}

fn callees(function: &Function) -> impl Iterator<Item = FunctionId> {
    function.insts.values().filter_map(callee)
}

/// Refuses recursion and a result past the limit, before any memory is spent on it. Gives the result's size.
fn check_size(module: &Module, root: FunctionId, arena: &Arena) -> Result<usize, Error> {
    let Module { functions, .. } = module;
    // A function that has been entered and has no size yet is on the stack.
    let (mut entered, mut sizes) = (arena.table(functions.len(), false), arena.table(functions.len(), None));
    let mut stack = arena.collect([(root, callees(&functions[root]))]);
    entered[root] = true;
    while let Some((id, rest)) = stack.last_mut() {
        match rest.next() {
            Some(callee) if !mem::replace(&mut entered[callee], true) => {
                stack.push((callee, callees(&functions[callee])))
            }
            Some(callee) if sizes[callee].is_none() => {
                let message = format!("recursion is not supported, and `{}` is recursive", functions[callee].name());
                return Err(Error::new(ErrorKind::Recursion, functions[root].name(), message));
            }
            Some(_) => {}
            None => {
                let own = &functions[*id];
                let size = own.insts.len() + own.blocks.len() + callees(own).filter_map(|it| sizes[it]).sum::<usize>();
                if size > MAX_INSTRUCTIONS {
                    return Err(too_large(&functions[root]));
                }
                sizes[*id] = Some(size);
                stack.pop();
            }
        }
    }
    Ok(sizes[root].unwrap_or(0))
}
