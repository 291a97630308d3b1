//! Choosing the private arrays and constant tables that live in registers, where an index takes the indirect move.
//!
//! An array is *uniform* if all lanes store the same values at the same places, and do so together. One copy of it then
//! serves the thread, so it can be far larger than one that has a cell for each lane.

use alloc::vec::Vec;

use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::backend::Memory;
use gen_ir::pass::Level;
use gen_ir::{Block, Function, Global, Id, Op, ParamKind, Space};
use hashbrown::{HashMap, HashSet};

use super::objects::{Objects, Usage};
use super::uniform::uniformity;
use crate::context::Context;
use crate::demands::least_width;

/// The most cells that a work-item's arrays may have if the width is free. More would cost it SIMD16.
const MAX_CELLS: u32 = 32;
/// What an access to memory costs, in instructions.
const MESSAGE_COST: u32 = 10;
/// A table takes a move for each dword. So many pay for each message that it saves, and so many if a loop reads it.
const DWORDS_A_READ: u32 = 8;
const DWORDS_A_READ_IN_LOOP: u32 = 32;
/// How often the uniform arrays are sought anew, after some have turned out to vary.
const MAX_ROUNDS: usize = 4;

/// Hands out the registers that arrays may take: half of the file for those with cells, and an eighth for the others.
pub(super) struct RegisterArrays<'a> {
    context: &'a Context<'a>,
    free_cells: u32,
    free_shared_registers: u32,
    uniform: HashSet<Id>,
    /// For each slot, the stores whose offsets differ between lanes.
    scattered_stores: HashMap<Id, u32>,
}

impl<'a> RegisterArrays<'a> {
    pub(super) fn new(
        context: &'a Context,
        function: &Function,
        cfg: &Cfg,
        objects: &Objects,
        may_share: bool,
    ) -> Self {
        let registers = context.options.registers.unwrap_or(u32::MAX).min(context.target.register_count());
        let width = function.kernel().map_or(32, |kernel| least_width(context, kernel)).max(8);
        let mut this = Self {
            free_cells: (registers / 2 * context.target.register_bytes() / (4 * width)).min(MAX_CELLS),
            free_shared_registers: registers / 8,
            context,
            uniform: HashSet::new(),
            scattered_stores: HashMap::new(),
        };
        let is_array =
            |&(root, usage): &(Id, Usage)| matches!(function[root].op(), Op::SlotAddr(_)) && usage.is_regular();
        let arrays: HashSet<Id> = objects.used_roots().filter(is_array).map(|(root, _)| root).collect();
        if !arrays.is_empty() {
            let may_share = may_share && context.options.level == Level::Full;
            this.analyse(function, cfg, objects, if may_share { arrays } else { HashSet::new() });
        }
        this
    }

    /// Takes all `candidates` to be uniform, and drops those that prove not to be.
    fn analyse(&mut self, function: &Function, cfg: &Cfg, objects: &Objects, mut candidates: HashSet<Id>) {
        let room = self.free_shared_registers * self.context.target.register_bytes();
        candidates
            .retain(|&root| matches!(function[root].op(), Op::SlotAddr(slot) if function.slot(slot).size <= room));
        let array_of = |access: Id| objects.root(function[access].args()[0]);
        for round in 1.. {
            let is_shared = |pointer| {
                objects
                    .root(pointer)
                    .is_some_and(|root| candidates.contains(&root) || is_argument(function, objects, root))
            };
            let uniformity = uniformity(self.context.target, function, cfg, is_shared);
            let varying =
                varying_arrays(function, cfg, &uniformity, |id| array_of(id).filter(|it| candidates.contains(it)));
            if varying.is_empty() {
                for (block, store) in accesses(function, cfg).filter(|&(_, id)| function[id].op().has_effect()) {
                    let is_scattered = !uniformity.is_uniform_at(cfg, function[store].args()[0], block);
                    array_of(store)
                        .into_iter()
                        .for_each(|root| *self.scattered_stores.entry(root).or_default() += u32::from(is_scattered));
                }
                break;
            }
            candidates.retain(|root| round < MAX_ROUNDS && !varying.contains(root));
        }
        self.uniform = candidates;
    }

    /// Whether the slot at `root` is uniform, and gets registers for its `bytes`.
    pub(super) fn takes_uniform(&mut self, root: Id, bytes: u32) -> bool {
        self.uniform.contains(&root) && bytes > 0 && self.take_shared(bytes)
    }

    /// Whether the slot at `root` gets registers for its `cells`. A scattered store takes two instructions for each.
    pub(super) fn takes(&mut self, root: Id, cells: u32, usage: Usage) -> bool {
        let scattered = u64::from(self.scattered_stores.get(&root).copied().unwrap_or(0));
        let pays = 2 * u64::from(cells) * scattered <= u64::from(MESSAGE_COST) * u64::from(usage.accesses);
        let fits = (1..=self.free_cells).contains(&cells) && pays;
        self.free_cells -= if fits { cells } else { 0 };
        fits
    }

    /// The dwords of a variable, if it is a table that gets registers.
    pub(super) fn takes_table(&mut self, global: &Global, usage: Usage) -> Option<Vec<u32>> {
        let dwords = global.size.div_ceil(4);
        let most = usage.messages.saturating_mul(if usage.in_loop { DWORDS_A_READ_IN_LOOP } else { DWORDS_A_READ });
        let is_table =
            global.space == Space::Constant && global.pointers.is_empty() && usage.is_regular() && !usage.written;
        let byte = |at: u32| global.data.get(at as usize).copied().unwrap_or(0);
        let dword = |n: u32| u32::from_le_bytes([0, 1, 2, 3].map(|at| byte(4 * n + at)));
        (is_table && (1..=most).contains(&dwords) && self.take_shared(global.size))
            .then(|| (0..dwords).map(dword).collect())
    }

    fn take_shared(&mut self, bytes: u32) -> bool {
        let rest = self.free_shared_registers.checked_sub(bytes.div_ceil(self.context.target.register_bytes()));
        rest.map(|rest| self.free_shared_registers = rest).is_some()
    }
}

/// Whether the uniform arrays of a lowered function still are. They were chosen before lowering, which can hide that a
/// value is uniform.
pub(super) fn are_still_uniform(function: &Function, cfg: &Cfg, uniformity: &Uniformity) -> bool {
    let array_of = |access: Id| match function[access].op() {
        Op::Load(access) | Op::Store(access) if let Memory::UniformArray(index) = access.space().memory() => {
            Some(index)
        }
        _ => None,
    };
    varying_arrays(function, cfg, uniformity, array_of).is_empty()
}

/// Whether `root` is a parameter that stays in the payload.
fn is_argument(function: &Function, objects: &Objects, root: Id) -> bool {
    let (Op::Param(index), Some(kernel), usage) = (function[root].op(), function.kernel(), objects.usage(root)) else {
        return false;
    };
    matches!(kernel.params[index as usize].kind, ParamKind::Bytes { .. }) && !usage.written && !usage.exposed
}

fn accesses(function: &Function, cfg: &Cfg) -> impl Iterator<Item = (Block, Id)> {
    let insts = cfg.order().iter().flat_map(|&block| function.insts(block).iter().map(move |&id| (block, id)));
    insts.filter(|&(_, id)| matches!(function[id].op(), Op::Load(_) | Op::Store(_)))
}

/// Of the arrays that `array_of` finds for loads and stores, those that are not uniform.
fn varying_arrays<K: Copy + Eq + core::hash::Hash>(
    function: &Function,
    cfg: &Cfg,
    uniformity: &Uniformity,
    array_of: impl Fn(Id) -> Option<K>,
) -> HashSet<K> {
    let all = || accesses(function, cfg).filter_map(|(block, id)| Some((array_of(id)?, block, id)));
    // For each array, the nearest block outside all loops that dominates its accesses. Only the lanes that come there
    // can see it.
    let mut scopes = HashMap::<K, Block>::new();
    for (array, block, _) in all() {
        let scope = scopes.entry(array).or_insert(block);
        while !cfg.dominates(*scope, block) || cfg.loop_depth(*scope) > 0 {
            *scope = cfg.idom(*scope);
        }
    }
    let varies = |&(array, block, id): &(K, Block, Id)| {
        let is_uniform = function[id].args().iter().all(|&arg| uniformity.is_uniform_at(cfg, arg, block));
        matches!(function[id].op(), Op::Store(_))
            && !(is_uniform && uniformity.stays_together(cfg, scopes[&array], block))
    };
    all().filter(varies).map(|(array, ..)| array).collect()
}
