//! Giving every cycle one entry.
//!
//! A strongly connected component with several entries gets a new header, which dispatches on a variable that each
//! edge to an entry sets. No code is copied, so the function grows linearly.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use petgraph::visit::{GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, VisitMap, Visitable};

use super::MAX_LOOP_DEPTH;
use crate::analysis::{Cfg, Groups};
use crate::{Block, Error, ErrorKind, Function, IntCond, Op, Terminator, Type};

/// The edges among some blocks, which are numbered from 0.
struct Subgraph {
    nodes: u32,
    /// Outgoing, then incoming.
    edges: [Groups<u32>; 2],
}

impl GraphBase for Subgraph {
    type EdgeId = ();
    type NodeId = u32;
}

struct Visited(Vec<bool>);

impl VisitMap<u32> for Visited {
    fn visit(&mut self, node: u32) -> bool {
        !core::mem::replace(&mut self.0[node as usize], true)
    }

    fn is_visited(&self, node: &u32) -> bool {
        self.0[*node as usize]
    }

    fn unvisit(&mut self, node: u32) -> bool {
        core::mem::take(&mut self.0[node as usize])
    }
}

impl Visitable for Subgraph {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(vec![false; self.nodes as usize])
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = self.visit_map();
    }
}

impl IntoNodeIdentifiers for &Subgraph {
    type NodeIdentifiers = core::ops::Range<u32>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        0..self.nodes
    }
}

impl<'a> IntoNeighbors for &'a Subgraph {
    type Neighbors = core::iter::Copied<core::slice::Iter<'a, u32>>;

    fn neighbors(self, node: u32) -> Self::Neighbors {
        self.neighbors_directed(node, petgraph::Outgoing)
    }
}

impl IntoNeighborsDirected for &Subgraph {
    type NeighborsDirected = Self::Neighbors;

    fn neighbors_directed(self, node: u32, direction: petgraph::Direction) -> Self::Neighbors {
        self.edges[direction.index()][node as usize].iter().copied()
    }
}

/// Leaves values in private memory, for promotion to take up.
pub(crate) fn make_reducible(function: &mut Function, cfg: &Cfg) -> Result<(), Error> {
    function.demote(|_| true, |_, _| true);
    let mut regions = vec![(cfg.order().to_vec(), 0)];
    while let Some((region, depth)) = regions.pop() {
        if depth > MAX_LOOP_DEPTH {
            let message = format!("loops nest deeper than the limit of {MAX_LOOP_DEPTH}");
            return Err(Error::new(ErrorKind::Limit, function.name(), message));
        }
        let graph = subgraph(function, &region);
        let components = petgraph::algo::kosaraju_scc(&graph);
        let mut component_of = vec![0; region.len()];
        for (number, component) in components.iter().enumerate() {
            component.iter().for_each(|&node| component_of[node as usize] = number);
        }
        for (number, component) in components.iter().enumerate().filter(|(_, component)| component.len() > 1) {
            let sources = |node: u32| graph.edges[1][node as usize].iter().map(|&from| from as usize);
            // A block that the region's own edges do not explain is reached from the header around it.
            let is_entry = |&node: &u32| {
                sources(node).any(|from| component_of[from] != number)
                    || sources(node).count() < cfg.preds(region[node as usize]).len()
            };
            let entries: Vec<Block> =
                component.iter().copied().filter(is_entry).map(|node| region[node as usize]).collect();
            let mut inside: Vec<Block> = component.iter().map(|&node| region[node as usize]).collect();
            match entries[..] {
                [header] => inside.retain(|&block| block != header),
                _ => dispatch(function, cfg, &entries),
            }
            regions.push((inside, depth + 1));
        }
    }
    Ok(())
}

fn subgraph(function: &Function, region: &[Block]) -> Subgraph {
    let numbers: hashbrown::HashMap<Block, u32> = region.iter().copied().zip(0..).collect();
    let mut edges = Vec::new();
    for (from, &block) in (0..).zip(region) {
        edges.extend(function.terminator(block).successors().iter().filter_map(|to| Some((from, *numbers.get(to)?))));
    }
    let outgoing = Groups::new(region.len(), edges.iter().map(|&(from, to)| (from as usize, to)));
    let incoming = Groups::new(region.len(), edges.iter().map(|&(from, to)| (to as usize, from)));
    Subgraph { nodes: region.len() as u32, edges: [outgoing, incoming] }
}

/// Leads all edges to `entries` through one new block, from which a chain of tests finds the one that was meant.
fn dispatch(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let (cell, header) = (function.cell(Type::I32), function.add_block());
    let mut test = header;
    for (number, &entry) in entries.iter().enumerate() {
        let key = function.make(Op::Const(number as u64), Type::I32, &[]);
        for &from in cfg.preds(entry) {
            let (edge, mut list) = (function.add_block(), Vec::new());
            function.write_cell(&mut list, cell, key);
            function.blocks[edge].insts = list;
            function.blocks[edge].terminator = Terminator::Jump(header);
            function.retarget(from, entry, edge);
        }
        if number + 1 == entries.len() {
            function.blocks[test].terminator = Terminator::Jump(entry);
            return;
        }
        let (next, mut list) = (function.add_block(), Vec::new());
        let wanted = function.read_cell(&mut list, cell, Type::I32);
        let found = function.make_in(&mut list, Op::ICmp(IntCond::Eq), Type::Bool, &[wanted, key]);
        function.blocks[test].insts = list;
        function.blocks[test].terminator = Terminator::Branch(found, [entry, next]);
        test = next;
    }
}
