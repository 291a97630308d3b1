//! Removing instructions that nothing needs.

use alloc::vec::Vec;

use crate::{Function, Id, Op};

/// The memory for that.
#[derive(Debug, Default)]
pub(crate) struct Sweeper {
    /// By the [padded index](Id::padded_index).
    live: Vec<bool>,
    /// The live values that the sweep has passed without marking their operands.
    behind: Vec<Id>,
    slot_addresses: Vec<Id>,
}

impl Sweeper {
    /// Marks from effects and terminators, so that cycles of phis go too. Whatever has an effect must stand in a block.
    /// The slots go if nothing needs any of them, which saves later passes the search for their uses.
    pub(crate) fn remove_dead_code(&mut self, function: &mut Function) {
        self.live.clear();
        self.live.resize(function.insts.len() + 1, false);
        let (live, mut has_dead) = (&mut self.live[..], false);
        for block in function.blocks() {
            function.terminator_operands(block).iter().for_each(|&operand| live[operand.padded_index()] = true);
        }
        // Operands mostly have lower ids than their users, so one sweep down finds nearly all.
        for (sweep, inst) in function.insts.iter().rev() {
            if inst.op.is_leaf() {
                if matches!(inst.op, Op::SlotAddr(_)) {
                    self.slot_addresses.push(sweep);
                }
                continue;
            } else if !live[sweep.padded_index()] {
                if !inst.op.has_effect() {
                    has_dead = true;
                    continue;
                }
                live[sweep.padded_index()] = true;
            }
            if inst.newest_arg() < sweep {
                inst.args.iter().for_each(|arg| live[arg.padded_index()] = true);
                continue;
            }
            let mut next = Some(sweep);
            while let Some(id) = next {
                function.for_each_operand(id, |operand| {
                    if !core::mem::replace(&mut live[operand.padded_index()], true) && operand > sweep {
                        self.behind.push(operand);
                    }
                });
                next = self.behind.pop();
            }
        }
        if !self.slot_addresses.iter().any(|id| live[id.padded_index()]) {
            self.slot_addresses.iter().for_each(|&id| function.insts[id].op = Op::Undef);
            function.slots.clear();
        }
        self.slot_addresses.clear();
        for block in function.blocks.values_mut().filter(|_| has_dead) {
            // Which are dead is hard to predict, so this does not branch on it.
            let (insts, mut kept) = (&mut block.insts[..], 0);
            for n in 0..insts.len() {
                let id = insts[n];
                insts[kept] = id;
                kept += usize::from(live[id.padded_index()]);
            }
            block.insts.truncate(kept);
        }
    }
}
