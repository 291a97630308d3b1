//! Loop-invariant code motion (LICM): hoisting what a loop does not change into its preheader.

use cranelift_entity::packed_option::PackedOption;

use crate::analysis::{Cfg, Location, Loop, def_blocks};
use crate::arena::{Arena, ArenaVec};
use crate::lowered::Memory;
use crate::{Block, Function, Id, Op};

/// The most writes of a loop that are told apart. Beyond that, it may write anywhere in their kinds of memory.
const MAX_WRITES: usize = 32;

/// Hoists pure instructions and loads, each out of as many loops as it can leave. Of those that come out equal from
/// different branches, one stays. Tells whether anything moved. The function must be as the rewriter leaves it.
pub(super) fn hoist_invariants(function: &mut Function, cfg: &Cfg, arena: &Arena) -> bool {
    if cfg.loops().is_empty() {
        return false;
    }
    let (mut defs, loops) = (def_blocks(function, arena), summarise(function, cfg, arena));
    let (mut hoisted, mut merged) = (arena.map(), arena.table(0, PackedOption::<Id>::default()));
    for &block in cfg.order().iter().filter(|&&block| cfg.loop_depth(block) > 0) {
        let mut insts = core::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&id| {
            if !merged.is_empty() {
                function.map_operands(id, |operand| merged[operand].expand().unwrap_or(operand));
            }
            for around in cfg.loops_around(block) {
                let is_invariant = function.operands(id).iter().all(|&operand| !cfg.is_in(defs[operand], around));
                if !is_invariant || !loops[around.index()].allows(function, cfg, around, id, defs[id]) {
                    break;
                }
                defs[id] = cfg.preheader(around);
            }
            if defs[id] != block {
                match *hoisted.entry((function[id], defs[id])).or_insert(id) {
                    first if first == id => function.blocks[defs[id]].insts.push(id),
                    first => merged[id] = first.into(),
                }
            }
            defs[id] == block
        });
        function.blocks[block].insts = insts;
    }
    if !merged.is_empty() {
        function.map_all_operands(|operand| merged[operand].expand().unwrap_or(operand));
    }
    !hoisted.is_empty()
}

/// What a loop does that can keep a load inside it.
struct Summary<'a> {
    writes: ArenaVec<'a, Location>,
    /// Whether a block other than the latch can leave it.
    has_side_exit: bool,
}

/// One for each of [`Cfg::loops`].
fn summarise<'a>(function: &Function, cfg: &Cfg, arena: &'a Arena) -> ArenaVec<'a, Summary<'a>> {
    let mut loops = arena.collect(cfg.loops().iter().map(|_| Summary { writes: arena.vec(0), has_side_exit: false }));
    for &block in cfg.order().iter().filter(|&&block| cfg.loop_depth(block) > 0) {
        for &to in function.terminator(block).successors() {
            for left in cfg.loops_around(block).take_while(|around| !cfg.is_in(to, around)) {
                loops[left.index()].has_side_exit |= block != cfg.latch(left);
            }
        }
        let writers = function.insts(block).iter().filter(|&&id| function[id].op.has_effect());
        for write in writers.filter_map(|&id| Location::of(function, id)) {
            for around in cfg.loops_around(block) {
                let writes = &mut loops[around.index()].writes;
                let write = if writes.len() < MAX_WRITES { write } else { write.whole_region() };
                if !writes.contains(&write) {
                    writes.push(write);
                }
            }
        }
    }
    loops
}

impl Summary<'_> {
    /// Whether an instruction of `block`, whose operands are invariant, may leave the loop.
    fn allows(&self, function: &Function, cfg: &Cfg, around: &Loop, id: Id, block: Block) -> bool {
        let inst = &function[id];
        let Op::Load(access) = inst.op else { return inst.op.is_pure() };
        let is_safe_to_speculate = match access.space.memory() {
            Memory::Argument(_) => function.constant(inst.args[0]).is_some(),
            memory => !memory.can_fault(),
        };
        let always_runs = block == around.header() || !self.has_side_exit && cfg.dominates_latch(block, around);
        let is_unchanged = |read: Location| !self.writes.iter().any(|write| write.may_alias(&read));
        !access.volatile
            && (is_safe_to_speculate || always_runs)
            && Location::of(function, id).is_some_and(is_unchanged)
    }
}
