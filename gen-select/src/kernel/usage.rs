//! What the users of each value need of it.

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Block, Function, Id, Op, Terminator, Type};
use gen_isa::{Opcode, Target};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::grouping::Groups;
use super::joins::Joins;
use super::layout::Layout;

/// The longest chain of lazy instructions, which bounds the selector's recursion.
const MAX_LAZY_DEPTH: u8 = 4;
/// The most instructions that a loop variable's update sinks past, while its operands stay live.
const MAX_SINKING: usize = 16;

#[derive(Clone, Copy, Default)]
struct Facts {
    count: u32,
    /// Its place in a chain of lazy instructions, from 1; 0 if it is not lazy.
    lazy: u8,
    elsewhere: bool,
    escapes: bool,
    in_lanes: bool,
    /// Whether some user may be the start of a clamp.
    is_floored: bool,
}

struct Sent {
    edge: (Block, Block),
    phi: Id,
    value: Id,
}

#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) groups: Groups,
    pub(crate) joins: Joins,
    facts: SecondaryMap<Id, Facts>,
    /// Each phi's operands, by edge and then in the order of the phis.
    sent: Vec<Sent>,
    /// Each intrinsic with each of its results that is used, and that result's index. It is sorted.
    results: Vec<(Id, u32, Id)>,
    /// Sorted by block.
    shared_constants: Vec<(Block, Id)>,
}

impl Usage {
    /// The groups must be up to date.
    pub(super) fn update(
        &mut self,
        target: Target,
        function: &Function,
        cfg: &Cfg,
        uniformity: &Uniformity,
        layout: &Layout,
    ) {
        let Self { groups, joins, facts, sent, results, shared_constants } = self;
        facts.clear();
        facts.resize(function.ids().len());
        sent.clear();
        results.clear();
        let note = |facts: &mut SecondaryMap<Id, Facts>, value: Id, reader: Block, in_lanes: bool| {
            let known = &mut facts[value];
            known.count += 1;
            known.in_lanes |= in_lanes;
            if uniformity.def_block(value) != reader {
                // Neither a scalar nor a flag keeps what a lane saw last.
                let shared = uniformity.is_uniform(value) || function[value].ty() == Type::Bool;
                known.elsewhere = true;
                known.escapes |= shared && uniformity.outlives_its_loop(cfg, value, reader);
                known.in_lanes |= known.escapes;
            }
        };
        for (to, phi) in cfg.order().iter().flat_map(|&block| function.phis(block).iter().map(move |&phi| (block, phi)))
        {
            for incoming in function.incoming(phi) {
                note(facts, incoming.value, incoming.from, true);
                sent.push(Sent { edge: (incoming.from, to), phi, value: incoming.value });
            }
        }
        // Users come first, so that what no one needs does not count as a user itself.
        for &block in cfg.order().iter().rev() {
            if let Terminator::Branch(condition, _) = *function.terminator(block) {
                note(facts, condition, block, layout.reads_every_lane(block));
            }
            for &id in function.insts(block).iter().rev() {
                let inst = &function[id];
                let in_lanes = !uniformity.is_uniform(id)
                    || inst.op().is_subgroup()
                    || inst.ty() == Type::Bool && facts[id].in_lanes;
                let mut args = function.operands(id);
                match inst.op() {
                    op if op.is_pure() && facts[id].count == 0 => continue,
                    Op::CallResult(index) => results.push((args[0], index, id)),
                    Op::FMax if function.constant(args[1]) == Some(0) => facts[args[0]].is_floored = true,
                    // The sum reads the offset's low dword where that is.
                    Op::PtrAdd if let (Op::Pack, &[low, _]) = (function[args[1]].op(), function[args[1]].args()) => {
                        note(facts, low, block, in_lanes);
                        args = &args[..1];
                    }
                    // Of a group's addresses only the lowest is needed; or its base, as it may come too late.
                    Op::Load(access) | Op::Store(access) if !access.space().memory().is_in_registers() => {
                        args = &args[1..];
                        if let Some(first) = groups.led_by(id).first() {
                            let address = function[first.id].args()[0];
                            let is_whole =
                                !first.is_displaced && (first.id == id || uniformity.def_block(address) != block);
                            let needed = if is_whole { Some(address) } else { first.base };
                            needed.into_iter().for_each(|value| note(facts, value, block, false));
                        }
                    }
                    _ => {}
                }
                args.iter().for_each(|&arg| note(facts, arg, block, in_lanes));
            }
        }
        sent.sort_by_key(|sent| sent.edge);
        results.sort_unstable();
        joins.clear();
        let has_joins = Opcode::Add3.exists_on(target);
        for &id in cfg.order().iter().flat_map(|&block| function.insts(block)) {
            let depth = |facts: &SecondaryMap<Id, Facts>, id: Id| {
                function[id].args().iter().fold(0, |depth, &arg| facts[arg].lazy.max(depth))
            };
            if has_joins && facts[id].count > 0 {
                let is_free =
                    |arg: Id| facts[arg].count == 1 && !facts[arg].elsewhere && depth(facts, arg) < MAX_LAZY_DEPTH;
                if let Some(absorbed) = joins.absorb_operands(function, id, is_free) {
                    let depths = absorbed.map(|arg| arg.map(|arg| (arg, depth(facts, arg))));
                    depths.into_iter().flatten().for_each(|(arg, depth)| facts[arg].lazy = depth + 1);
                }
            }
            let may_saturate = facts[id].is_floored && matches!(function[id].op(), Op::FAdd | Op::FMul | Op::Fma);
            if !facts[id].elsewhere
                && (may_saturate || can_fold(function, id))
                && let depth @ ..MAX_LAZY_DEPTH = depth(facts, id)
            {
                facts[id].lazy = depth + 1;
            }
        }
        sink_updates(function, cfg, uniformity, facts);
        *shared_constants = find_shared_constants(function, cfg);
    }

    #[inline]
    pub(crate) fn count(&self, id: Id) -> u32 {
        self.facts[id].count
    }

    #[inline]
    pub(crate) fn is_lazy(&self, id: Id) -> bool {
        self.facts[id].lazy > 0
    }

    /// Whether it is read beyond a loop that lanes leave at different times, from a place that they share.
    #[inline]
    pub(crate) fn escapes(&self, id: Id) -> bool {
        self.facts[id].escapes
    }

    /// Whether some user of a boolean reads each lane's bit, rather than the first alone.
    pub(crate) fn in_lanes(&self, id: Id) -> bool {
        self.facts[id].in_lanes
    }

    /// The constants that several of the blocks below `block` need in a register.
    pub(crate) fn constants_shared_from(&self, block: Block) -> impl Iterator<Item = Id> {
        let first = self.shared_constants.partition_point(|it| it.0 < block);
        self.shared_constants[first..].iter().take_while(move |it| it.0 == block).map(|it| it.1)
    }

    /// The results of an intrinsic that are used, in order, each with its index.
    pub(crate) fn results(&self, of: Id) -> impl Iterator<Item = (u32, Id)> {
        let first = self.results.partition_point(|it| it.0 < of);
        self.results[first..].iter().take_while(move |it| it.0 == of).map(|&(_, index, id)| (index, id))
    }

    /// The phis of `to`, each with the value that `from` gives it.
    pub(crate) fn sent(&self, from: Block, to: Block) -> impl Iterator<Item = (Id, Id)> {
        let first = self.sent.partition_point(|sent| sent.edge < (from, to));
        self.sent[first..].iter().take_while(move |sent| sent.edge == (from, to)).map(|sent| (sent.phi, sent.value))
    }
}

/// The constants of the multiply-adds of several blocks, each with the nearest block that dominates those.
fn find_shared_constants(function: &Function, cfg: &Cfg) -> Vec<(Block, Id)> {
    // With each block goes whether there is more than one user.
    let mut homes = HashMap::<Id, (Block, bool)>::new();
    for &block in cfg.order().iter().skip(1) {
        let fused = function.insts(block).iter().filter(|&&id| matches!(function[id].op(), Op::Fma));
        for &constant in fused.flat_map(|&id| function[id].args()).filter(|&&arg| function.constant(arg).is_some()) {
            let (home, is_shared) = homes.entry(constant).or_insert((block, false));
            while !cfg.dominates(*home, block) {
                (*home, *is_shared) = (cfg.idom(*home), true);
            }
        }
    }
    let mut shared: Vec<_> = homes.into_iter().filter(|(_, home)| home.1).map(|(id, home)| (home.0, id)).collect();
    shared.sort_unstable();
    shared
}

/// Makes a loop variable's next value lazy, if it would be written while the present one is still needed. It then comes
/// last in its block, and the two can share a register.
fn sink_updates(function: &Function, cfg: &Cfg, uniformity: &Uniformity, facts: &mut SecondaryMap<Id, Facts>) {
    let (mut pending, mut read_later) = (SmallVec::<[(Id, Id); 32]>::new(), SmallVec::<[Id; 4 * MAX_SINKING]>::new());
    for each in cfg.loops() {
        let latch = cfg.order()[each.span().end - 1];
        pending.clear();
        for &phi in function.phis(each.header()) {
            let next = function.incoming(phi).iter().find(|it| it.from == latch).map(|it| it.value);
            let is_free = |&next: &Id| {
                let is_shallow = function[next].args().iter().all(|&arg| facts[arg].lazy < MAX_LAZY_DEPTH);
                // Users look through the others when they are lazy, which only those of the same block may do.
                let is_opaque = !matches!(function[next].op(), Op::Pack | Op::ShrU | Op::ShrS);
                uniformity.def_block(next) == latch
                    && facts[phi].count > 0
                    && function[next].op().is_pure()
                    && is_shallow
                    && is_opaque
            };
            pending.extend(next.filter(is_free).map(|next| (next, phi)));
        }
        read_later.clear();
        for &id in function.insts(latch).iter().rev().take(if pending.is_empty() { 0 } else { MAX_SINKING }) {
            let phi = pending.iter().rfind(|&&(next, _)| next == id);
            if phi.is_some_and(|(_, phi)| read_later.contains(phi)) && !facts[id].escapes {
                facts[id].lazy = MAX_LAZY_DEPTH;
            } else {
                read_later.extend(function[id].args().iter().copied());
            }
        }
    }
}

/// Whether some user may be able to do without the instruction, or it is best kept next to its user.
#[inline]
fn can_fold(function: &Function, id: Id) -> bool {
    let inst = &function[id];
    let by_constant = || inst.args().last().is_some_and(|&last| function.constant(last).is_some());
    match inst.op() {
        Op::ICmp(_) | Op::FCmp(_) | Op::PtrAdd | Op::Not => true,
        Op::Pack => !inst.ty().is_float(),
        Op::Add | Op::And | Op::Shl | Op::ShrU | Op::ShrS | Op::FMax | Op::Select => by_constant(),
        _ => false,
    }
}
