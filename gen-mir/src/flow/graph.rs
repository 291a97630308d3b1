//! The blocks and loops of a function, and what is planned for each.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use cranelift_entity::PrimaryMap;

use super::step::{Step, When};
use crate::error::Error;
use crate::id::{Block, Label};

/// How lanes leave a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exits {
    /// None for the last block. With two, the first is for a true condition.
    pub successors: [Option<Block>; 2],
    /// Whether lanes may take different ones.
    pub diverges: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    pub(super) header: Block,
    pub(super) latch: Block,
    /// Whether lanes may leave it in different iterations.
    pub(super) is_divergent: bool,
    /// Whether it can be left other than from its latch.
    pub(super) has_side_exits: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) exits: Exits,
    first_pred: Option<Block>,
    loop_depth: usize,
    /// The loop that starts here.
    pub(super) starts: Option<Loop>,
    /// The steps before and after the block's own instructions.
    pub(super) head: Range<usize>,
    pub(super) tail: Range<usize>,
    pub(super) awaited_since: Option<Block>,
    pub(super) is_convergent: bool,
}

/// The control flow of a thread as a whole: where it branches, and which lanes wait meanwhile.
#[derive(Clone, Debug, Default)]
pub struct ThreadGraph {
    pub(super) nodes: PrimaryMap<Block, Node>,
    pub(super) steps: Vec<Step>,
    /// The loops around the block that a planner is at, the outermost first.
    pub(super) around: Vec<Loop>,
    /// The blocks ahead of it at which lanes may be waiting after a `goto`. One may be there several times.
    pub(super) joins: BinaryHeap<Reverse<Block>>,
    pub(crate) labels: u32,
    /// Whether the steps park lanes, which takes a register and a flag.
    pub(crate) parks: bool,
}

impl ThreadGraph {
    /// The first block during which lanes may be waiting for `block`.
    pub fn awaited_since(&self, block: Block) -> Option<Block> {
        self.nodes[block].awaited_since
    }

    /// Whether the thread is known to have all its lanes in `block`.
    pub fn is_convergent(&self, block: Block) -> bool {
        self.nodes[block].is_convergent
    }

    /// Whether each lane looks at its own bit of the condition that ends `block`, even if that is uniform.
    pub fn reads_every_lane(&self, block: Block) -> bool {
        self.tail(block).iter().any(|step| step.reads_every_lane())
    }

    /// The blocks of the loop that starts at `header`, if one does.
    pub(crate) fn loop_at(&self, header: Block) -> Option<impl Iterator<Item = Block>> {
        self.nodes[header].starts.map(blocks_of)
    }

    pub(crate) fn loop_depth(&self, block: Block) -> usize {
        self.nodes[block].loop_depth
    }

    pub(crate) fn head(&self, block: Block) -> &[Step] {
        &self.steps[self.nodes[block].head.clone()]
    }

    pub(crate) fn tail(&self, block: Block) -> &[Step] {
        &self.steps[self.nodes[block].tail.clone()]
    }

    /// Whether lanes park, or would if an `if` could not reach its end.
    pub(crate) fn may_park(&self) -> bool {
        self.parks || self.steps.iter().any(|step| matches!(step, Step::If { .. }))
    }

    pub(super) fn read(&mut self, blocks: impl IntoIterator<Item = Exits>) -> Result<(), Error> {
        self.nodes.clear();
        self.nodes.extend(blocks.into_iter().map(|exits| Node { exits, ..Node::default() }));
        self.parks = false;
        self.nodes
            .keys()
            .try_for_each(|block| self.check_exits(block).map_err(|problem| Error::invalid(block, problem)))?;
        self.check_nesting()?;
        // Inner loops first, as it matters to those around them whether they diverge.
        self.nodes.keys().rev().for_each(|block| self.survey_loop(block));
        Ok(())
    }

    fn check_exits(&mut self, block: Block) -> Result<(), &'static str> {
        let is_last = !self.nodes.is_valid(block.next());
        match self.nodes[block].exits.successors {
            [None, None] if is_last => return Ok(()),
            [None, _] => return Err("only the last block may end the thread"),
            _ if is_last => return Err("the last block must end the thread"),
            [first, second] if first == second => return Err("its successors are the same"),
            _ => {}
        }
        if self.successors(block).any(|to| !self.nodes.is_valid(to) || to == Block::ENTRY) {
            return Err("it leads to the entry, or to a block that does not exist");
        }
        self.successors(block).for_each(|to| _ = self.nodes[to].first_pred.get_or_insert(block));
        let Some(header) = self.successors(block).find(|&to| to <= block) else { return Ok(()) };
        if self.successors(block).any(|to| to != header && to != block.next()) {
            return Err("a block with a back edge can only go on to the next block");
        }
        let found = Loop { header, latch: block, is_divergent: false, has_side_exits: false };
        self.nodes[header].starts.replace(found).map_or(Ok(()), |_| Err("its loop has another back edge"))
    }

    /// Lanes leave a loop apart if they branch apart at an exit, or take one while others wait inside.
    fn survey_loop(&mut self, header: Block) {
        let Some(mut found) = self.nodes[header].starts else { return };
        let mut waited_until = header;
        for block in blocks_of(found) {
            // What any edge of a divergent inner loop leads to, lanes may wait for.
            if let Some(inner) = self.nodes[block].starts.filter(|inner| inner.is_divergent && block != header) {
                waited_until = waited_until.max(inner.latch.next());
            }
            let is_apart = self.nodes[block].exits.diverges || block < waited_until;
            for to in self.successors(block) {
                found.has_side_exits |= to > found.latch && block != found.latch;
                found.is_divergent |= to > found.latch && is_apart;
                waited_until = if is_apart && to <= found.latch { waited_until.max(to) } else { waited_until };
            }
        }
        self.nodes[header].starts = Some(found);
    }

    fn check_nesting(&mut self) -> Result<(), Error> {
        self.around.clear();
        for block in self.nodes.keys() {
            while self.around.pop_if(|around| around.latch < block).is_some() {}
            let Node { first_pred, starts, .. } = self.nodes[block];
            match self.around.last() {
                Some(outer) if first_pred.is_some_and(|from| from < outer.header) => {
                    return Err(Error::invalid(block, "it is entered from outside its loop"));
                }
                Some(outer) if starts.is_some_and(|inner| inner.latch > outer.latch) => {
                    return Err(Error::invalid(block, "its loop ends beyond the loop around it"));
                }
                _ => self.around.extend(starts),
            }
            self.nodes[block].loop_depth = self.around.len();
        }
        Ok(())
    }

    pub(super) fn successors(&self, block: Block) -> impl Iterator<Item = Block> + use<> {
        self.nodes[block].exits.successors.into_iter().flatten()
    }

    /// The edges that need an instruction: a back edge first, and none to the next block.
    pub(super) fn jumps(&self, here: Block) -> impl Iterator<Item = (When, Block)> + use<> {
        let jumps = match self.nodes[here].exits.successors {
            [Some(then), Some(otherwise)] if then == here.next() => [Some((When::Condition(false), otherwise)), None],
            [Some(then), Some(otherwise)] => [Some((When::Condition(true), then)), Some((When::Always, otherwise))],
            [only, _] => [only.map(|to| (When::Always, to)), None],
        };
        jumps.into_iter().flatten().filter(move |&(_, to)| to != here.next())
    }

    /// Where the edges that leave a loop go.
    pub(super) fn exits(&self, left: Loop) -> impl Iterator<Item = Block> {
        blocks_of(left).flat_map(|block| self.successors(block)).filter(move |&to| to > left.latch)
    }

    pub(super) fn next_join(&self) -> Option<Block> {
        self.joins.peek().map(|join| join.0)
    }

    /// Forgets the steps, before a planner goes through the blocks.
    pub(super) fn start_plan(&mut self) {
        self.steps.clear();
        self.around.clear();
        self.labels = self.nodes.len() as u32;
    }

    /// Brings `around` up to date, as the blocks count up.
    pub(super) fn enter(&mut self, here: Block) {
        while self.around.pop_if(|around| around.latch < here).is_some() {}
        self.around.extend(self.nodes[here].starts);
    }

    /// The steps since the last call are the head of `here`, or its tail.
    pub(super) fn end_head(&mut self, here: Block) {
        let start = if here == Block::ENTRY { 0 } else { self.nodes[Block::from_u32(here.as_u32() - 1)].tail.end };
        self.nodes[here].head = start..self.steps.len();
    }

    pub(super) fn end_tail(&mut self, here: Block) {
        self.nodes[here].tail = self.nodes[here].head.end..self.steps.len();
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels += 1;
        Label::from_u32(self.labels - 1)
    }

    /// Notes that lanes which leave `from` wait for `to`. If they leave a loop that others go on with, they wait during
    /// all of it.
    pub(super) fn wait(&mut self, from: Block, to: Block) {
        let left = self.around.iter().find(|around| around.is_divergent && around.latch < to);
        let since = left.map_or(from.next(), |left| left.header);
        let awaited = &mut self.nodes[to].awaited_since;
        *awaited = Some(awaited.map_or(since, |earlier| earlier.min(since)));
    }
}

fn blocks_of(whole: Loop) -> impl Iterator<Item = Block> {
    (whole.header.as_u32()..=whole.latch.as_u32()).map(Block::from_u32)
}
