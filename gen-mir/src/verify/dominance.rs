//! The check that definitions dominate their uses, on the lanes' edges.

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, SecondaryMap};
use petgraph::algo::dominators::simple_fast;
use petgraph::visit::{GraphBase, GraphRef, IntoNeighbors, VisitMap, Visitable};

use crate::error::{Error, Location};
use crate::function::Function;
use crate::id::{Block, VReg};

pub(super) fn check(function: &Function) -> Result<(), Error> {
    let tree = simple_fast(LaneGraph(function), Block::ENTRY);
    let mut homes = SecondaryMap::<VReg, Option<Block>>::new();
    function.regs.iter().filter(|(_, it)| it.0.fixed.is_some()).for_each(|(reg, _)| homes[reg] = Some(Block::ENTRY));
    // The layout puts dominators first, so the ones of each block are marked as the walk gets there.
    let (mut above, mut path) = (EntitySet::<Block>::new(), Vec::new());
    for block in function.blocks() {
        let Some(dominators) = tree.dominators(block) else { continue };
        let new: Vec<Block> = dominators.take_while(|&it| !above.contains(it)).collect();
        let common = new.last().and_then(|&highest| tree.immediate_dominator(highest));
        while let Some(left) = path.pop_if(|last| Some(*last) != common) {
            above.remove(left);
        }
        path.extend(new.iter().rev().inspect(|&&it| _ = above.insert(it)));

        let undefined = |index, reg| {
            Error::invalid(Location { block, index }, format_args!("{reg} is not defined on every path here"))
        };
        function.params(block).iter().for_each(|&param| homes[param] = Some(block));
        for (index, inst) in function.insts(block).enumerate() {
            let writes_flag = inst.machine.writes_flag() && !inst.machine.state.is_predicated();
            let [written, flag] = [inst.regs[0].expand(), inst.flag()];
            let arguments = function.successors(block).flat_map(|(_, it)| it).filter(|_| inst.kind.is_terminator());
            let sources = inst.regs[1..].iter().filter_map(|reg| reg.expand()).chain(flag.filter(|_| !writes_flag));
            let is_defined = |reg: &VReg| homes[*reg].is_some_and(|home| above.contains(home));
            let updated = written.filter(|&reg| homes[reg].is_some());
            if let Some(reg) = sources.chain(updated).chain(arguments.copied()).find(|reg| !is_defined(reg)) {
                return Err(undefined(index, reg));
            }
            written.into_iter().chain(flag).for_each(|reg| _ = homes[reg].get_or_insert(block));
        }
    }
    Ok(())
}

/// A function as `petgraph` sees it.
#[derive(Clone, Copy)]
struct LaneGraph<'a>(&'a Function);

impl GraphBase for LaneGraph<'_> {
    type NodeId = Block;
    type EdgeId = (Block, Block);
}

impl GraphRef for LaneGraph<'_> {}

impl IntoNeighbors for LaneGraph<'_> {
    type Neighbors = core::iter::Flatten<core::array::IntoIter<Option<Block>, 2>>;

    fn neighbors(self, block: Block) -> Self::Neighbors {
        self.0.exits(block).successors.into_iter().flatten()
    }
}

struct Visited(EntitySet<Block>);

impl VisitMap<Block> for Visited {
    fn visit(&mut self, block: Block) -> bool {
        self.0.insert(block)
    }

    fn is_visited(&self, block: &Block) -> bool {
        self.0.contains(*block)
    }

    fn unvisit(&mut self, block: Block) -> bool {
        self.0.remove(block)
    }
}

impl Visitable for LaneGraph<'_> {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(EntitySet::new())
    }

    fn reset_map(&self, map: &mut Visited) {
        map.0.clear();
    }
}
