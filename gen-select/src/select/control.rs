//! Blocks, their terminators, and the arguments that take the place of phis' operands.

use core::mem;

use gen_ir::{Block, Id, Op, Terminator};
use gen_mir::{self as mir, Divergence};

use super::Selector;
use super::operand::raw_type;
use crate::builder::Value;

/// How many loads may go to the start of a block, and how long the chain that gives each its address.
const EARLY_LOADS: usize = 4;
const EARLY_ADDRESS_DEPTH: u8 = 3;

impl Selector<'_> {
    pub(super) fn select_blocks(&mut self) {
        let end = (1..self.layout.blocks.len()).fold(mir::Block::ENTRY, |_, _| self.out.add_block());
        for &block in self.cfg.order() {
            self.block = block;
            self.out.switch_to(self.layout.of[block]);
            self.function
                .phis(block)
                .iter()
                .filter(|&&phi| self.usage.count(phi) > 0)
                .for_each(|&phi| self.select(phi));
            self.send_uniform_loads_first();
            for &id in self.function.insts(block) {
                if !self.usage.is_lazy(id) && !self.is_selected(id) && !self.is_dead(id) {
                    self.select(id);
                }
            }
            self.terminate(block, end);
        }
        self.out.switch_to(end);
        self.out.end();
    }

    /// A load that asks whether any lane is active takes a flag, and the scheduler cannot move it past that flag's other
    /// uses. So the first few go to the start of their block.
    fn send_uniform_loads_first(&mut self) {
        let (function, usage, uniformity) = (self.function, self.usage, self.uniformity);
        if !self.may_only_follow() {
            return;
        }
        let before_writes = function.insts(self.block).iter().take_while(|&&id| !function[id].op().has_effect());
        let loads = before_writes.filter(|&&id| uniformity.is_uniform(id) && !usage.groups.led_by(id).is_empty());
        for &load in loads.take(EARLY_LOADS) {
            if self.is_within_reach(function[load].args()[0], EARLY_ADDRESS_DEPTH) {
                self.select(load);
            }
        }
    }

    /// Whether a value exists, or follows from those that do by a chain of at most `depth` pure instructions.
    fn is_within_reach(&self, id: Id, depth: u8) -> bool {
        let (op, operands) = (self.function[id].op(), self.function.operands(id));
        self.is_selected(id)
            || op.is_leaf()
            || op.is_pure() && depth > 0 && operands.iter().all(|&it| self.is_within_reach(it, depth - 1))
    }

    #[inline(always)]
    fn is_dead(&self, id: Id) -> bool {
        self.usage.count(id) == 0 && (self.function[id].op().is_pure() || matches!(self.function[id].op(), Op::Phi(_)))
    }

    fn terminate(&mut self, block: Block, end: mir::Block) {
        let (terminator, here) = (self.function.terminator(block), self.layout.of[block]);
        self.out.line = self.function.terminator_operands(block).first().and_then(|&condition| self.line_of(condition));
        let condition = match *terminator {
            Terminator::Branch(condition, _) => Some(self.condition(condition)),
            _ => None,
        };
        let mut arguments = mem::take(&mut self.tables.arguments);
        arguments.iter_mut().for_each(|list| list.clear());
        terminator.successors().iter().for_each(|&to| self.hoist_constants(to));
        self.usage.constants_shared_from(block).for_each(|constant| _ = self.materialise(constant));
        self.tables.copied_arguments.clear();
        for (list, &to) in arguments.iter_mut().zip(terminator.successors()) {
            for (phi, value) in self.usage.sent(block, to) {
                list.extend((!self.is_dead(phi)).then(|| self.argument(phi, value)));
            }
        }
        match (condition, terminator.successors(), self.layout.blocks[here].successors) {
            (Some((flag, divergence)), targets, [Some(then), Some(otherwise)]) => {
                // An edge that has a block of its own passes its arguments from there.
                let is_direct = |side: usize| [then, otherwise][side] == self.layout.of[targets[side]];
                let given = |side: usize| if is_direct(side) { &arguments[side][..] } else { &[] };
                self.out.branch(flag, divergence, [(then, given(0)), (otherwise, given(1))]);
                for side in (0..2).filter(|&side| !is_direct(side)) {
                    self.out.switch_to(here.next());
                    self.out.jump(self.layout.of[targets[side]], &arguments[side]);
                }
            }
            (_, targets, _) => self.out.jump(targets.first().map_or(end, |&to| self.layout.of[to]), &arguments[0]),
        }
        self.tables.arguments = arguments;
    }

    /// The flag that the present block's branch reads.
    fn condition(&mut self, id: Id) -> (Value, Divergence) {
        if self.uniformity.is_divergent_branch(self.block) {
            (self.flag(id), Divergence::Divergent)
        } else if self.layout.reads_every_lane(self.block) {
            (self.flag(id), Divergence::Uniform)
        } else {
            (self.thread_flag(id), Divergence::FirstLane)
        }
    }

    /// `id` in a whole register like that of `phi`.
    fn argument(&mut self, phi: Id, id: Id) -> Value {
        let (value, ty) = (self.value(id), raw_type(self.function[phi].ty()));
        if value.is_uniform() == self.is_uniform(phi) && value.ty().bytes() == ty.bytes() && self.out.is_whole(value) {
            return value;
        }
        if let Some(&copy) = self.tables.copied_arguments.get(&(id, self.is_uniform(phi))).filter(|_| !value.is_imm()) {
            return copy;
        }
        let copy = self.fresh(phi);
        self.copy_value(copy, id);
        self.tables.copied_arguments.insert((id, self.is_uniform(phi)), copy);
        copy
    }
}
