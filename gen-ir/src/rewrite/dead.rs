//! Removing instructions that nothing needs.

use alloc::vec;
use alloc::vec::Vec;

use crate::{Function, Id};

/// Marks from effects and terminators, so that cycles of phis go too. Whatever has an effect must stand in a block.
pub(crate) fn remove_dead_code(function: &mut Function) {
    let mut live = vec![false; function.insts.len() + 1];
    for block in function.blocks() {
        function.terminator_operands(block).iter().for_each(|&operand| live[operand.padded_index()] = true);
    }
    let (mut behind, mut has_dead) = (Vec::<Id>::new(), false);
    // Operands mostly have lower ids than their users, so one sweep down finds nearly all.
    for (sweep, inst) in function.insts.iter().rev() {
        if !live[sweep.padded_index()] {
            if !inst.op.has_effect() {
                has_dead |= !inst.op.is_leaf();
                continue;
            }
            live[sweep.padded_index()] = true;
        }
        if inst.newest_arg() < sweep {
            inst.args.iter().for_each(|arg| live[arg.padded_index()] = true);
            continue;
        }
        let mut next = (!inst.op.is_leaf()).then_some(sweep);
        while let Some(id) = next {
            function.for_each_operand(id, |operand| {
                if !core::mem::replace(&mut live[operand.padded_index()], true) && operand > sweep {
                    behind.push(operand);
                }
            });
            next = behind.pop();
        }
    }
    for block in function.blocks.values_mut().filter(|_| has_dead) {
        block.insts.retain(|id| live[id.padded_index()]);
    }
}
