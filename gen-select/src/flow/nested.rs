//! Divergence with `if`, `endif` and `while` alone.
//!
//! Lanes that branch ahead are switched off by an `if` that ends where they go on. If that would break the nesting,
//! they are *parked*: a register notes their node, the `if` ends as far on as it may, and there another `if` picks the
//! lanes whose turn it is. Places are counted in halves: `2n` is the start of node `n`, and `2n + 1` its end.

use alloc::collections::{BTreeSet, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Flow, Label, Span, Step, When};

struct OpenIf {
    place: usize,
    /// `None` once its `else` has been seen.
    otherwise: Option<Label>,
    end: Label,
}

struct Planner<'a> {
    flow: &'a mut Flow,
    steps: Vec<Step>,
    open: Vec<OpenIf>,
    /// The places ahead that nothing may span or pass: ends of `if`s and loops, and where jumps and lanes arrive.
    limits: BinaryHeap<Reverse<usize>>,
    /// For each place, the jumps that land there, with the number of `if`s that are open around each.
    landings: Vec<Vec<(usize, Label)>>,
    /// The places at which parked lanes are switched on again.
    wakes: Vec<bool>,
    parked_for: BTreeSet<usize>,
}

pub(super) fn plan(flow: &mut Flow) {
    let places = 2 * flow.nodes.len();
    let (landings, wakes) = (vec![Vec::new(); places], vec![false; places]);
    let mut planner = Planner {
        flow,
        steps: Vec::new(),
        open: Vec::new(),
        limits: BinaryHeap::new(),
        landings,
        wakes,
        parked_for: BTreeSet::new(),
    };
    let (mut around, mut parking_loops) = (Vec::new(), Vec::new());
    for here in 0..places / 2 {
        planner.flow.track_loops(&mut around, here);
        planner.start(here, !around.is_empty());
        if let Some(span) = planner.flow.spans[here] {
            let blocked = planner.flow.exits(span).any(|to| 2 * to > planner.limit());
            if span.has_side_exits && (span.divergent || blocked) {
                planner.limits.push(Reverse(2 * span.latch + 1));
                parking_loops.push(span.latch);
            }
        }
        planner.flow.nodes[here].head = core::mem::take(&mut planner.steps);
        let mut divergent = planner.flow.nodes[here].divergent;
        for (when, to) in planner.flow.nodes[here].jumps(here) {
            let apart = core::mem::take(&mut divergent);
            if to > here {
                planner.branch(&around, here, when, to, apart);
            } else if parking_loops.pop_if(|&mut latch| latch == here).is_some() {
                planner.end_parking_loop(&around, here, when, to);
            } else if apart {
                planner.flow.wait(&around, here, here + 1);
                planner.steps.push(Step::While { when, to: to as Label });
            } else {
                planner.steps.push(Step::Jump { when, to: to as Label });
            }
        }
        planner.flow.nodes[here].tail = core::mem::take(&mut planner.steps);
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
            self.steps.extend(landing.map(|&(_, label)| Step::Label(label)));
            let Some(OpenIf { otherwise, end, .. }) = self.open.pop_if(|open| open.place == place) else { return };
            let next = self.flow.label();
            self.steps.extend(otherwise.map(Step::Label));
            self.steps.extend([Step::Label(end), Step::Endif { next }, Step::Label(next)]);
        }
    }

    fn start(&mut self, here: usize, in_loop: bool) {
        self.arrive(2 * here);
        let awaited = self.parked_for.remove(&here);
        if self.wakes[2 * here] && !self.parked_for.is_empty() {
            let limit = self.limit();
            self.steps.push(Step::Resume { node: here as u32, clear: false });
            self.open_if(When::Resumed, limit);
            self.wakes[limit] = true;
        }
        if awaited && in_loop {
            self.steps.push(Step::Park { when: When::Always, node: 0 });
        }
        self.steps.push(Step::Label(here as Label));
    }

    fn open_if(&mut self, when: When, place: usize) {
        let (otherwise, end) = (self.flow.label(), self.flow.label());
        self.steps.push(Step::If { when, otherwise, end });
        self.open.push(OpenIf { place, otherwise: Some(otherwise), end });
        self.limits.push(Reverse(place));
    }

    fn jump(&mut self, when: When, place: usize) {
        let label = self.flow.label();
        self.landings[place].push((self.open.len(), label));
        self.limits.push(Reverse(place));
        self.steps.push(Step::Jump { when, to: label });
    }

    fn park(&mut self, when: When, node: usize, woken_at: usize) {
        self.flow.parks = true;
        self.steps.push(Step::Park { when, node: node as u32 });
        self.parked_for.insert(node);
        self.limits.push(Reverse(2 * node));
        self.wakes[woken_at] = true;
    }

    fn branch(&mut self, around: &[Span], here: usize, when: When, to: usize, apart: bool) {
        let limit = self.limit().min(2 * to);
        if !apart && limit == 2 * to {
            return self.jump(when, limit);
        }
        self.flow.wait(around, here, to);
        if when == When::Always && self.try_else(here, to) {
            return;
        }
        if limit < 2 * to {
            self.park(when, to, limit);
        }
        match opposite(when) {
            Some(staying) => self.open_if(staying, limit),
            None if limit > 2 * here + 2 => self.jump(when, limit),
            None => {}
        }
    }

    /// Turns the innermost `if` into one with an `else`, if it alone ends after `here` and may go on to `to`.
    fn try_else(&mut self, here: usize, to: usize) -> bool {
        let place = 2 * here + 2;
        let Some(&OpenIf { otherwise: Some(otherwise), end, .. }) = self.open.last().filter(|open| open.place == place)
        else {
            return false;
        };
        self.limits.pop();
        let fits = self.limit() >= 2 * to && !self.wakes[place];
        self.limits.push(Reverse(if fits { 2 * to } else { place }));
        if fits {
            self.steps.extend([Step::Else { end }, Step::Label(otherwise)]);
            self.open.pop();
            self.open.push(OpenIf { place: 2 * to, otherwise: None, end });
        }
        fits
    }

    /// The loop goes on with the lanes that are not parked beyond it.
    fn end_parking_loop(&mut self, around: &[Span], here: usize, when: When, header: usize) {
        if let Some(leaving) = opposite(when) {
            self.flow.wait(around, here, here + 1);
            self.park(leaving, here + 1, 2 * here + 2);
        }
        self.arrive(2 * here + 1);
        self.flow.parks = true;
        self.steps.extend([
            Step::Resume { node: here as u32, clear: false },
            Step::While { when: When::Resumed, to: header as Label },
        ]);
        self.wakes[2 * here + 2] = true;
    }
}

/// Parks all lanes at every node's end, and loops by jumping.
pub(super) fn flat(flow: &mut Flow) {
    let (mut around, last) = (Vec::new(), flow.nodes.len() - 1);
    (flow.parks, flow.is_flat) = (true, true);
    for here in 0..last {
        flow.track_loops(&mut around, here);
        let (end, next, node) = (flow.label(), flow.label(), here as u32);
        let successors = flow.nodes[here].successors;
        flow.nodes[here].head = vec![
            Step::Label(node),
            Step::Resume { node, clear: false },
            Step::If { when: When::Resumed, otherwise: end, end },
        ];
        let mut tail = Vec::new();
        for (n, to) in successors.into_iter().rev().flatten().enumerate() {
            tail.push(Step::Park { when: if n == 0 { When::Always } else { When::Condition(true) }, node: to as u32 });
            if to > here {
                flow.wait(&around, here, to);
            }
        }
        tail.extend([Step::Label(end), Step::Endif { next }, Step::Label(next)]);
        for header in successors.into_iter().flatten().filter(|&to| to <= here) {
            tail.extend([
                Step::Resume { node, clear: true },
                Step::Jump { when: When::AnyResumed, to: header as Label },
            ]);
        }
        flow.nodes[here].tail = tail;
    }
    flow.nodes[last].head = vec![Step::Label(last as Label)];
}
