//! The thread's path through a kernel.
//!
//! Lanes follow the IR's control flow. The thread runs the blocks in one fixed order, and a lane that branches ahead
//! waits until the thread gets there. A branch that all lanes take together is a plain jump, unless it would pass a
//! place where others wait. Targets with `goto` and `join` do the waiting in hardware ([`gotos`]); the others spell
//! it with `if`, `endif` and a register that says where each lane waits ([`nested`]).

mod gotos;
mod nested;

use alloc::vec;
use alloc::vec::Vec;

use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Block, Function, Terminator};
use gen_isa::Target;

/// A place in the code. The first ones are the starts of the nodes.
pub(crate) type Label = u32;

/// The lanes that a step applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    /// Those for which the node's condition is this.
    Condition(bool),
    /// Those that the last [`Step::Resume`] picked.
    Resumed,
    /// All, if it picked any.
    AnyResumed,
}

/// A control-flow instruction, or a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Label(Label),
    Jump {
        when: When,
        to: Label,
    },
    /// `next` is where the thread goes if no lane stays.
    Goto {
        when: When,
        to: Label,
        next: Label,
    },
    GotoBack {
        when: When,
        to: Label,
        next: Label,
    },
    Join {
        next: Label,
    },
    While {
        when: When,
        to: Label,
    },
    If {
        when: When,
        otherwise: Label,
        end: Label,
    },
    Else {
        end: Label,
    },
    Endif {
        next: Label,
    },
    /// Notes the node at which the lanes will go on.
    Park {
        when: When,
        node: u32,
    },
    /// Picks the lanes that are not parked for a node beyond this one. With `clear`, the others' bits are zeroed.
    Resume {
        node: u32,
        clear: bool,
    },
}

/// Since when lanes may be waiting for a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Since {
    pub(crate) node: usize,
    /// From that node's end, rather than its start.
    pub(crate) at_end: bool,
}

/// A block in its place, or a stand-in: the kernel's end, or the way out of a loop's last block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) block: Option<Block>,
    /// With two, the first is for a true condition.
    successors: [Option<usize>; 2],
    divergent: bool,
    pub(crate) depth: u8,
    /// What comes before and after the block's own instructions.
    pub(crate) head: Vec<Step>,
    pub(crate) tail: Vec<Step>,
    pub(crate) awaited: Option<Since>,
    /// Whether all of the thread's lanes are here together.
    pub(crate) convergent: bool,
}

impl Node {
    pub(crate) fn successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.successors.into_iter().flatten()
    }

    /// Whether each lane looks at its own bit of the condition.
    pub(crate) fn needs_lanes(&self) -> bool {
        self.tail.iter().any(|step| match *step {
            Step::Goto { when, .. }
            | Step::GotoBack { when, .. }
            | Step::While { when, .. }
            | Step::If { when, .. }
            | Step::Park { when, .. } => {
                matches!(when, When::Condition(_))
            }
            _ => false,
        })
    }

    /// Where `goto` takes the lanes whose predicate is false, one without a predicate takes none. After a branch's
    /// first jump the condition is false in all lanes; a node with no branch gets one that is always false.
    fn predicate_gotos(&mut self) {
        for step in &mut self.tail {
            if let Step::Goto { when: when @ When::Always, .. } = step {
                *when = When::Condition(false);
            }
        }
    }

    /// The edges that need an instruction: a back edge first, and none to the node that follows `here`.
    fn jumps(&self, here: usize) -> impl Iterator<Item = (When, usize)> + use<> {
        let jumps = match self.successors {
            [Some(then), Some(otherwise)] if then == here + 1 => [Some((When::Condition(false), otherwise)), None],
            [Some(then), Some(otherwise)] => [Some((When::Condition(true), then)), Some((When::Always, otherwise))],
            [only, _] => [only.map(|to| (When::Always, to)), None],
        };
        jumps.into_iter().flatten().filter(move |&(_, to)| to != here + 1)
    }
}

/// A loop, by its nodes.
#[derive(Clone, Copy, Debug)]
struct Span {
    header: usize,
    latch: usize,
    /// Whether lanes may leave it in different iterations.
    divergent: bool,
    /// Whether it can be left other than from its latch.
    has_side_exits: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Flow {
    pub(crate) nodes: Vec<Node>,
    /// For each node, the loop that starts there.
    spans: Vec<Option<Span>>,
    pub(crate) labels: u32,
    /// Whether the steps park lanes, which takes a register and a flag.
    pub(crate) parks: bool,
    /// Whether each node has an `if` of its own.
    pub(crate) is_flat: bool,
}

impl Flow {
    /// With `far`, no branch but a jump reaches beyond a node, so that short offsets do for any length of code.
    pub(crate) fn new(target: Target, function: &Function, cfg: &Cfg, uniformity: &Uniformity, far: bool) -> Self {
        let mut flow = Self::lay_out(function, cfg, uniformity);
        if !target.has_goto() {
            if far {
                nested::flat(&mut flow)
            } else {
                nested::plan(&mut flow)
            }
            return flow;
        }
        gotos::plan(&mut flow, true);
        if target.has_fused_eus() {
            // Fused threads must branch together, so there is no `jmpi`. Who waits where stays the same.
            gotos::plan(&mut flow, false);
        }
        if !target.goto_jumps_on_true() {
            flow.nodes.iter_mut().for_each(Node::predicate_gotos);
        }
        flow
    }

    fn lay_out(function: &Function, cfg: &Cfg, uniformity: &Uniformity) -> Self {
        // A loop's last block gets a node after it for its other edge, unless that leads to the next block anyway.
        let detour = |position: usize, block: Block| {
            let Terminator::Branch(_, to) = function.terminator(block) else { return None };
            let places = to.map(|to| cfg.position(to));
            let back = (0..2).filter(|&side| places[side] <= position).max_by_key(|&side| places[side])?;
            (places[1 - back] != position + 1).then_some(1 - back)
        };
        let mut numbers = vec![0; function.blocks().len()];
        let end = cfg.order().iter().enumerate().fold(0, |next, (position, &block)| {
            numbers[block.index()] = next;
            next + 1 + usize::from(detour(position, block).is_some())
        });
        let mut nodes = Vec::with_capacity(end + 1);
        for (position, &block) in cfg.order().iter().enumerate() {
            let targets = function.terminator(block).successors();
            let mut successors = [0, 1].map(|side| targets.get(side).map(|to| numbers[to.index()]));
            successors[0].get_or_insert(end);
            let (depth, divergent) = (cfg.loop_depth(block).min(255) as u8, uniformity.is_divergent_branch(block));
            let onward = detour(position, block).map(|side| successors[side].replace(nodes.len() + 1));
            nodes.push(Node { block: Some(block), successors, divergent, depth, ..Node::default() });
            nodes.extend(onward.map(|to| Node { successors: [to, None], depth: depth - 1, ..Node::default() }));
        }
        nodes.push(Node::default());
        let mut spans = vec![None; nodes.len()];
        for (latch, node) in nodes.iter().enumerate() {
            for header in node.successors().filter(|&to| to <= latch) {
                let divergent = nodes[header]
                    .block
                    .and_then(|block| cfg.loop_at(block))
                    .is_some_and(|found| uniformity.is_divergent_loop(found));
                let has_side_exits = nodes[header..latch].iter().flat_map(Node::successors).any(|to| to > latch);
                spans[header] = Some(Span { header, latch, divergent, has_side_exits });
            }
        }
        Self { labels: nodes.len() as u32, nodes, spans, parks: false, is_flat: false }
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    /// Where the edges that leave a loop go.
    fn exits(&self, span: Span) -> impl Iterator<Item = usize> {
        self.nodes[span.header..=span.latch].iter().flat_map(Node::successors).filter(move |&to| to > span.latch)
    }

    /// Notes that lanes which leave `from` wait for `to`, while the thread goes on in the loops `around`.
    fn wait(&mut self, around: &[Span], from: usize, to: usize) {
        let left = around.iter().find(|span| span.divergent && span.latch < to);
        let since = left.map_or(Since { node: from, at_end: true }, |span| Since { node: span.header, at_end: false });
        let awaited = &mut self.nodes[to].awaited;
        *awaited = Some(awaited.map_or(since, |earlier| earlier.min(since)));
    }

    /// Keeps `around` the loops that hold `here`, the outermost first, as `here` counts up.
    fn track_loops(&self, around: &mut Vec<Span>, here: usize) {
        while around.pop_if(|span| span.latch < here).is_some() {}
        around.extend(self.spans[here]);
    }
}
