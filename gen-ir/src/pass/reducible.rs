//! Giving every cycle one entry.
//!
//! A strongly connected component with several entries gets a new header, which dispatches on a variable that each
//! edge to an entry sets. No code is copied, so the function grows linearly.

use alloc::vec;
use alloc::vec::Vec;

use cranelift_entity::{EntitySet, Keys, PrimaryMap, SecondaryMap, entity_impl};
use petgraph::visit::{GraphBase, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers, VisitMap, Visitable};

use super::limits::{MAX_LOOP_DEPTH, too_deep};
use super::ssa::SsaUpdater;
use crate::analysis::{Cfg, Groups};
use crate::arena::Arena;
use crate::{Block, Error, Function, Incoming, Inst, IntCond, List, Op, Terminator, Type};

/// A block's place in a region.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);

/// The edges among the blocks of a region.
struct Subgraph<'a> {
    blocks: PrimaryMap<Node, Block>,
    /// Outgoing, then incoming.
    edges: [Groups<'a, Node, Node>; 2],
}

impl GraphBase for Subgraph<'_> {
    type EdgeId = ();
    type NodeId = Node;
}

struct Visited(EntitySet<Node>);

impl VisitMap<Node> for Visited {
    fn visit(&mut self, node: Node) -> bool {
        self.0.insert(node)
    }

    fn is_visited(&self, node: &Node) -> bool {
        self.0.contains(*node)
    }

    fn unvisit(&mut self, node: Node) -> bool {
        self.0.remove(node)
    }
}

impl Visitable for Subgraph<'_> {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(EntitySet::new())
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = self.visit_map();
    }
}

impl IntoNodeIdentifiers for &Subgraph<'_> {
    type NodeIdentifiers = Keys<Node>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        self.blocks.keys()
    }
}

impl<'a> IntoNeighbors for &'a Subgraph<'_> {
    type Neighbors = core::iter::Copied<core::slice::Iter<'a, Node>>;

    fn neighbors(self, node: Node) -> Self::Neighbors {
        self.neighbors_directed(node, petgraph::Outgoing)
    }
}

impl IntoNeighborsDirected for &Subgraph<'_> {
    type NeighborsDirected = Self::Neighbors;

    fn neighbors_directed(self, node: Node, direction: petgraph::Direction) -> Self::Neighbors {
        self.edges[direction.index()][node].iter().copied()
    }
}

/// Tells whether anything changed.
pub(super) fn make_reducible(function: &mut Function, cfg: &mut Cfg, arena: &Arena) -> Result<bool, Error> {
    if cfg.is_reducible() {
        return Ok(false);
    }
    let mut updater = SsaUpdater::new(arena);
    let (mut regions, mut edges) = (vec![(cfg.order().to_vec(), 0)], Arena::default());
    while let Some((region, depth)) = regions.pop() {
        if depth > MAX_LOOP_DEPTH {
            return Err(too_deep(function));
        }
        let graph = subgraph(function, region, edges.reset());
        let region = &graph.blocks;
        let components = petgraph::algo::kosaraju_scc(&graph);
        let mut component_of = SecondaryMap::<Node, usize>::new();
        for (number, component) in components.iter().enumerate() {
            component.iter().for_each(|&node| component_of[node] = number);
        }
        for (number, component) in components.iter().enumerate().filter(|(_, component)| component.len() > 1) {
            let sources = |node: Node| graph.edges[1][node].iter().copied();
            // A block that the region's own edges do not explain is reached from the header around it.
            let is_entry = |&node: &Node| {
                sources(node).any(|from| component_of[from] != number)
                    || sources(node).count() < cfg.preds(region[node]).len()
            };
            let entry = |node: Node| {
                let latches = sources(node).filter(|&from| component_of[from] == number).map(|from| region[from]);
                Entry { block: region[node], latches: latches.collect() }
            };
            let entries: Vec<Entry> = component.iter().copied().filter(is_entry).map(entry).collect();
            let mut inside: Vec<Block> = component.iter().map(|&node| region[node]).collect();
            match &entries[..] {
                [header] => inside.retain(|&block| block != header.block),
                _ => dispatch(function, cfg, &mut updater, &entries),
            }
            regions.push((inside, depth + 1));
        }
    }
    cfg.update(function);
    updater.finish(function, cfg);
    Ok(true)
}

fn subgraph<'a>(function: &Function, region: Vec<Block>, arena: &'a Arena) -> Subgraph<'a> {
    let blocks = PrimaryMap::<Node, Block>::from(region);
    let nodes: hashbrown::HashMap<Block, Node> = blocks.iter().map(|(node, &block)| (block, node)).collect();
    let mut edges = Vec::new();
    for (from, &block) in blocks.iter() {
        edges.extend(function.terminator(block).successors().iter().filter_map(|to| Some((from, *nodes.get(to)?))));
    }
    let outgoing = Groups::new(arena, blocks.len(), edges.iter().copied());
    let incoming = Groups::new(arena, blocks.len(), edges.iter().map(|&(from, to)| (to, from)));
    Subgraph { blocks, edges: [outgoing, incoming] }
}

/// A block through which a component is entered, and its predecessors within the component.
struct Entry {
    block: Block,
    latches: Vec<Block>,
}

/// Leads all edges to `entries` through one new header, from which a chain of tests finds the one that was meant.
///
/// An entry's phis move to two blocks before the header: one for the edges from within the component, one for the rest.
fn dispatch(function: &mut Function, cfg: &Cfg, updater: &mut SsaUpdater, entries: &[Entry]) {
    let header = function.add_block();
    let wanted = function.append(header, Inst::new(Op::Phi(List::default()), Type::I32, &[]));
    let (mut test, mut keys) = (header, Vec::new());
    for (number, entry) in entries.iter().enumerate() {
        let key = function.make(Op::Const(number as u64), Type::I32, &[]);
        let count = function.phis(entry.block).len();
        let phis: Vec<_> = function.blocks[entry.block].insts.drain(..count).collect();
        // The latches go first, so that only the other edges still lead to the entry after them.
        for preds in [&entry.latches, cfg.preds(entry.block)] {
            let landing = function.add_block();
            phis.iter().for_each(|&phi| updater.copy_inst(function, phi, landing));
            function.blocks[landing].terminator = Terminator::Jump(header);
            preds.iter().for_each(|&from| function.retarget(from, entry.block, landing));
            keys.push(Incoming { from: landing, value: key });
        }
        if number + 1 == entries.len() {
            function.blocks[test].terminator = Terminator::Jump(entry.block);
        } else {
            let found = function.append(test, Inst::new(Op::ICmp(IntCond::Eq), Type::Bool, &[wanted, key]));
            let next = function.add_block();
            function.blocks[test].terminator = Terminator::Branch(found, [entry.block, next]);
            test = next;
        }
    }
    function.set_incoming(wanted, keys);
}
