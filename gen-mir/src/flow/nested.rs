//! Divergence with `if`, `endif` and `while` alone.
//!
//! Lanes that branch ahead are switched off by an `if` that ends where they go on. If that would break the nesting,
//! they are *parked*: a register notes their block, the `if` ends as far on as it may, and there another `if` picks the
//! lanes whose turn it is. Places are counted in halves: `2n` is the start of block `n`, and `2n + 1` its end.

use alloc::collections::{BTreeSet, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::graph::ThreadGraph;
use super::step::{Step, When, start_of};
use crate::id::{Block, Label};

fn place_before(block: Block) -> usize {
    2 * block.index()
}

fn place_after(block: Block) -> usize {
    2 * block.index() + 1
}

struct OpenIf {
    place: usize,
    /// `None` once its `else` has been seen.
    otherwise: Option<Label>,
    end: Label,
}

struct Planner<'a> {
    graph: &'a mut ThreadGraph,
    open: Vec<OpenIf>,
    /// The places ahead that nothing may span or pass: ends of `if`s and loops, and where jumps and lanes arrive.
    limits: BinaryHeap<Reverse<usize>>,
    /// For each place, the jumps that land there, with the number of `if`s that are open around each.
    landings: Vec<Vec<(usize, Label)>>,
    /// The places at which parked lanes are switched on again.
    wakes: Vec<bool>,
    parked_for: BTreeSet<Block>,
}

pub(super) fn plan(graph: &mut ThreadGraph) {
    graph.start_plan();
    let places = 2 * graph.nodes.len();
    let (landings, wakes) = (vec![Vec::new(); places], vec![false; places]);
    let mut planner =
        Planner { graph, open: Vec::new(), limits: BinaryHeap::new(), landings, wakes, parked_for: BTreeSet::new() };
    let mut parking_loops = Vec::new();
    for here in planner.graph.nodes.keys() {
        planner.graph.enter(here);
        planner.start(here);
        if let Some(entered) = planner.graph.nodes[here].starts {
            let is_blocked = planner.graph.exits(entered).any(|to| place_before(to) > planner.limit());
            if entered.has_side_exits && (entered.is_divergent || is_blocked) {
                planner.limits.push(Reverse(place_after(entered.latch)));
                parking_loops.push(entered.latch);
            }
        }
        planner.graph.end_head(here);
        let mut diverges = planner.graph.nodes[here].exits.diverges;
        for (when, to) in planner.graph.jumps(here) {
            let is_apart = core::mem::take(&mut diverges);
            if to > here {
                planner.branch(here, when, to, is_apart);
            } else if parking_loops.pop_if(|&mut latch| latch == here).is_some() {
                planner.end_parking_loop(here, when, to);
            } else if is_apart {
                planner.graph.wait(here, here.next());
                planner.graph.steps.push(Step::While { when, to: start_of(to) });
            } else {
                planner.graph.steps.push(Step::Jump { when, to: start_of(to) });
            }
        }
        planner.graph.end_tail(here);
    }
}

fn opposite(when: When) -> Option<When> {
    if let When::Condition(sense) = when { Some(When::Condition(!sense)) } else { None }
}

impl Planner<'_> {
    fn limit(&self) -> usize {
        self.limits.peek().map_or(usize::MAX, |limit| limit.0)
    }

    /// Ends the `if`s that end at `place`, with each jump landing inside those that it came from.
    fn arrive(&mut self, place: usize) {
        while self.limit() <= place {
            self.limits.pop();
        }
        loop {
            let landing = self.landings[place].iter().filter(|&&(depth, _)| depth == self.open.len());
            self.graph.steps.extend(landing.map(|&(_, label)| Step::Label(label)));
            let Some(OpenIf { otherwise, end, .. }) = self.open.pop_if(|open| open.place == place) else { return };
            let next = self.graph.label();
            self.graph.steps.extend(otherwise.map(Step::Label));
            self.graph.steps.extend([Step::Label(end), Step::Endif { next }, Step::Label(next)]);
        }
    }

    fn start(&mut self, here: Block) {
        self.arrive(place_before(here));
        let awaited = self.parked_for.remove(&here);
        if self.wakes[place_before(here)] && !self.parked_for.is_empty() {
            let limit = self.limit();
            self.graph.steps.push(Step::Resume(here));
            self.open_if(When::Resumed, limit);
            self.wakes[limit] = true;
        }
        if awaited && !self.graph.around.is_empty() {
            self.graph.steps.push(Step::Park { when: When::Always, at: Block::ENTRY });
        }
        self.graph.steps.push(Step::Label(start_of(here)));
    }

    fn open_if(&mut self, when: When, place: usize) {
        let (otherwise, end) = (self.graph.label(), self.graph.label());
        self.graph.steps.push(Step::If { when, otherwise, end });
        self.open.push(OpenIf { place, otherwise: Some(otherwise), end });
        self.limits.push(Reverse(place));
    }

    fn jump(&mut self, when: When, place: usize) {
        let label = self.graph.label();
        self.landings[place].push((self.open.len(), label));
        self.limits.push(Reverse(place));
        self.graph.steps.push(Step::Jump { when, to: label });
    }

    fn park(&mut self, when: When, block: Block, woken_at: usize) {
        self.graph.parks = true;
        self.graph.steps.push(Step::Park { when, at: block });
        self.parked_for.insert(block);
        self.limits.push(Reverse(place_before(block)));
        self.wakes[woken_at] = true;
    }

    fn branch(&mut self, here: Block, when: When, to: Block, is_apart: bool) {
        let limit = self.limit().min(place_before(to));
        if !is_apart && limit == place_before(to) {
            return self.jump(when, limit);
        }
        self.graph.wait(here, to);
        if when == When::Always && self.try_else(here, to) {
            return;
        }
        if limit < place_before(to) {
            self.park(when, to, limit);
        }
        match opposite(when) {
            Some(staying) => self.open_if(staying, limit),
            None if limit > place_before(here.next()) => self.jump(when, limit),
            None => {}
        }
    }

    /// Turns the innermost `if` into one with an `else`, if it alone ends after `here` and may go on to `to`.
    fn try_else(&mut self, here: Block, to: Block) -> bool {
        let place = place_before(here.next());
        let Some(&OpenIf { otherwise: Some(otherwise), end, .. }) = self.open.last().filter(|open| open.place == place)
        else {
            return false;
        };
        self.limits.pop();
        let fits = self.limit() >= place_before(to) && !self.wakes[place];
        self.limits.push(Reverse(if fits { place_before(to) } else { place }));
        if fits {
            self.graph.steps.extend([Step::Else { end }, Step::Label(otherwise)]);
            self.open.pop();
            self.open.push(OpenIf { place: place_before(to), otherwise: None, end });
        }
        fits
    }

    /// The loop goes on with the lanes that are not parked beyond it.
    fn end_parking_loop(&mut self, here: Block, when: When, header: Block) {
        if let Some(leaving) = opposite(when) {
            self.graph.wait(here, here.next());
            self.park(leaving, here.next(), place_before(here.next()));
        }
        self.arrive(place_after(here));
        self.graph.parks = true;
        self.graph.steps.extend([Step::Resume(here), Step::While { when: When::Resumed, to: start_of(header) }]);
        self.wakes[place_before(here.next())] = true;
    }
}
