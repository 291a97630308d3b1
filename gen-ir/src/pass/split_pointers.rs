//! Splitting pointers that lead into one of two objects, or into one or nowhere.
//!
//! A back end needs a full address for such a pointer, and neither object can be promoted. So it gets a twin for each
//! object, which equals it whenever it points there, and a boolean that tells which. An access then branches on that
//! boolean, and goes through a twin. Nothing is ever accessed through null, so that needs no branch.

use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::analysis::{Cfg, Origins};
use crate::arena::Arena;
use crate::{Block, Function, Id, Incoming, Inst, List, Op, Space, Terminator, Type};

/// The most accesses that share one branch.
const MAX_RUN: usize = 32;

/// Tells whether any access was changed.
pub(super) fn split_pointers(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> bool {
    let is_choice = |inst: &Inst| inst.ty == Type::Ptr && matches!(inst.op, Op::Select | Op::Phi(_));
    if !function.insts.values().any(is_choice) {
        return false;
    }
    let mut splitter = Splitter { origins: Origins::new(function, cfg, arena), twins: HashMap::new() };
    let has_split_access =
        |&block: &Block| function.insts(block).iter().any(|&id| splitter.split_address(function, id).is_some());
    let blocks: Vec<Block> = cfg.order().iter().copied().filter(has_split_access).collect();
    if blocks.is_empty() {
        return false;
    }
    splitter.make_twins(function, cfg);
    for block in blocks {
        function.rebuild_block(block, |function| splitter.redirect(function, block));
    }
    cfg.update(function);
    true
}

/// A value that accompanies a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Twin {
    /// The pointer, where it leads into the object with this root.
    Into(Id),
    /// Whether it leads into the object with this root.
    Is(Id),
}

struct Splitter<'a> {
    origins: Origins<'a>,
    twins: HashMap<(Id, Twin), Id>,
}

impl Splitter<'_> {
    fn is_split(&self, pointer: Id) -> bool {
        self.origins.root(pointer).is_none() && !self.origins.roots(pointer).is_empty()
    }

    /// The address of `id`, if that is an access through a split pointer. Any address of local memory is cheap.
    fn split_address(&self, function: &Function, id: Id) -> Option<Id> {
        let (Op::Load(crate::Access { space, .. }) | Op::Store(crate::Access { space, .. }) | Op::Atomic(_, space)) =
            function[id].op
        else {
            return None;
        };
        Some(function[id].args[0]).filter(|&address| space != Space::Local && self.is_split(address))
    }

    /// Puts the twins of each split pointer behind it.
    fn make_twins(&mut self, function: &mut Function, cfg: &Cfg) {
        let mut phis = Vec::new();
        for &block in cfg.order() {
            for id in core::mem::take(&mut function.blocks[block].insts) {
                function.blocks[block].insts.push(id);
                let wanted: &[Twin] = match *self.origins.roots(id) {
                    [first, second] => &[Twin::Into(first), Twin::Into(second), Twin::Is(first)],
                    [only] if self.is_split(id) => &[Twin::Into(only)],
                    _ => &[],
                };
                for &twin in wanted {
                    let value = self.make_twin(function, block, id, twin);
                    self.twins.insert((id, twin), value);
                    phis.extend(matches!(function[id].op, Op::Phi(_)).then_some((id, twin, value)));
                }
            }
        }
        for (phi, twin, value) in phis {
            let mut incoming = function.incoming(phi).to_vec();
            incoming.iter_mut().for_each(|each| each.value = self.twin(function, each.value, twin));
            function.set_incoming(value, incoming);
        }
    }

    fn make_twin(&self, function: &mut Function, block: Block, pointer: Id, twin: Twin) -> Id {
        let Inst { op, args: [a, b, c], .. } = function[pointer];
        match (op, twin) {
            (Op::PtrAdd, Twin::Is(_)) => self.twin(function, a, twin),
            (Op::PtrAdd, Twin::Into(_)) => {
                let base = self.twin(function, a, twin);
                function.append_op(block, op, [base, b])
            }
            (Op::Select, _) => {
                let [b, c] = [b, c].map(|side| self.twin(function, side, twin));
                function.append_op(block, op, [a, b, c])
            }
            (_, Twin::Is(_)) => function.append(block, Inst::new(Op::Phi(List::default()), Type::Bool, &[])),
            (_, Twin::Into(_)) => function.append(block, Inst::new(Op::Phi(List::default()), Type::Ptr, &[])),
        }
    }

    /// The twin of any operand of a split pointer.
    fn twin(&self, function: &mut Function, pointer: Id, twin: Twin) -> Id {
        match (self.twins.get(&(pointer, twin)), twin) {
            (Some(&made), _) => made,
            (None, Twin::Is(root)) => {
                function.make_constant(Type::Bool, (self.origins.roots(pointer) == [root]).into())
            }
            (None, Twin::Into(root)) if self.origins.root(pointer) == Some(root) => pointer,
            (None, Twin::Into(_)) => function.make(Op::Undef, Type::Ptr, &[]),
        }
    }

    /// Places the instructions of `tail` anew, with their accesses through twins. Gives the block in which they end.
    ///
    /// A run of accesses that branch on one boolean shares the branch, so that neighbours can still be merged.
    fn redirect(&self, function: &mut Function, mut tail: Block) -> Block {
        let (mut run, mut run_condition) = (Vec::new(), None);
        for id in core::mem::take(&mut function.blocks[tail].insts) {
            let address = self.split_address(function, id);
            let condition = address.and_then(|address| match *self.origins.roots(address) {
                [first, _] => Some(self.twin(function, address, Twin::Is(first))),
                _ => None,
            });
            let needs_run = function.operands(id).iter().any(|operand| run.contains(operand));
            let joins_run = condition == run_condition && run.len() < MAX_RUN;
            if let Some(by) = run_condition.filter(|_| needs_run || !joins_run && !function[id].op.is_pure()) {
                (tail, run_condition) = (self.branch(function, tail, by, &core::mem::take(&mut run)), None);
            }
            match (address, condition) {
                (_, Some(_)) => {
                    run.push(id);
                    run_condition = condition;
                    continue;
                }
                (Some(address), None) => {
                    function.insts[id].args[0] =
                        self.twin(function, address, Twin::Into(self.origins.roots(address)[0]));
                }
                (None, None) => {}
            }
            function.blocks[tail].insts.push(id);
        }
        run_condition.map_or(tail, |by| self.branch(function, tail, by, &run))
    }

    /// Ends `head` with a branch to a copy of `accesses` for each object. They become the phis of the block given back.
    fn branch(&self, function: &mut Function, head: Block, is_first: Id, accesses: &[Id]) -> Block {
        let [first, second, join] = [(); 3].map(|()| function.add_block());
        function.blocks[head].terminator = Terminator::Branch(is_first, [first, second]);
        for &id in accesses {
            let inst = function[id];
            let incoming = [(first, 0), (second, 1)].map(|(from, side)| {
                let address = self.twin(function, inst.args[0], Twin::Into(self.origins.roots(inst.args[0])[side]));
                function.blocks[from].terminator = Terminator::Jump(join);
                Incoming {
                    from,
                    value: function.append(from, Inst { args: [address, inst.args[1], inst.args[2]], ..inst }),
                }
            });
            if inst.ty != Type::Void {
                function.insts[id] = Inst::new(Op::Phi(List::default()), inst.ty, &[]);
                function.set_incoming(id, incoming);
                function.blocks[join].insts.push(id);
            }
        }
        join
    }
}
