//! Replacing accesses through generic pointers by branches on the pointer's space.

use alloc::vec::Vec;
use core::mem;

use crate::{Block, Function, Id, Incoming, Inst, List, Op, Space, Terminator, Type};

/// Turns each access to [`Space::Generic`] that `is_unknown` picks by its address into one access for each space.
/// Tells whether there were any.
pub fn dispatch_generic(function: &mut Function, is_unknown: impl Fn(Id) -> bool) -> bool {
    let picked = |inst: &Inst| in_space(inst.op, Space::Generic) == Some(inst.op) && is_unknown(inst.args[0]);
    let mut changed = false;
    for head in function.blocks() {
        if !function.insts(head).iter().any(|&id| picked(&function[id])) {
            continue;
        }
        changed = true;
        function.rebuild_block(head, |function| {
            mem::take(&mut function.blocks[head].insts).into_iter().fold(head, |tail, id| {
                if picked(&function[id]) {
                    return dispatch(function, tail, id);
                }
                function.blocks[tail].insts.push(id);
                tail
            })
        });
    }
    changed
}

/// The same access to another space, if `op` is an access and can be made there.
fn in_space(op: Op, space: Space) -> Option<Op> {
    match op {
        Op::Load(access) => Some(Op::Load(access.with_space(space))),
        Op::Store(access) => Some(Op::Store(access.with_space(space))),
        Op::Atomic(how, _) if space != Space::Private => Some(Op::Atomic(how, space)),
        _ => None,
    }
}

/// Ends `test` with the branches for the access `id`, which becomes the phi of the block that is given back.
fn dispatch(function: &mut Function, mut test: Block, id: Id) -> Block {
    let (inst, join) = (function[id], function.add_block());
    let mut results = Vec::new();
    for space in [Space::Local, Space::Private, Space::Global] {
        let Some(op) = in_space(inst.op, space) else { continue };
        let mut arm = test;
        if space != Space::Global {
            let (found, next) = (
                function.append(test, Inst::new(Op::InSpace(space), Type::Bool, &inst.args[..1])),
                function.add_block(),
            );
            arm = function.add_block();
            function.blocks[test].terminator = Terminator::Branch(found, [arm, next]);
            test = next;
        }
        results.push(Incoming { from: arm, value: function.append(arm, Inst { op, ..inst }) });
        function.blocks[arm].terminator = Terminator::Jump(join);
    }
    if inst.ty != Type::Void {
        function.insts[id] = Inst::new(Op::Phi(List::default()), inst.ty, &[]);
        function.set_incoming(id, results);
        function.blocks[join].insts.push(id);
    }
    join
}
