//! Divergence in code that is too long for an `if` to span.
//!
//! Each block has an `if` of its own, for the lanes that are parked for it. They all park again at its end, and loops
//! jump. Registers are allocated by now, so the flag that picks the lanes is borrowed between the blocks.

use super::graph::ThreadGraph;
use super::step::{Step, When, start_of};
use crate::id::{Block, Label};

pub(super) fn plan(graph: &mut ThreadGraph) {
    graph.start_plan();
    graph.parks = true;
    graph.steps.push(Step::SaveFlag);
    for here in graph.nodes.keys() {
        graph.steps.push(Step::Label(start_of(here)));
        if graph.successors(here).next().is_none() {
            graph.steps.push(Step::RestoreFlag);
            graph.end_head(here);
            return graph.end_tail(here);
        }
        let end = graph.label();
        graph.steps.extend(open(here, end));
        graph.end_head(here);
        park(graph, here);
        let next = graph.label();
        graph.steps.extend(close(end, next));
        if let Some(header) = graph.successors(here).find(|&to| to <= here) {
            let again = Step::Jump { when: When::AnyResumed, to: start_of(header) };
            graph.steps.extend([Step::ClearFlag, Step::Resume(here), again]);
        }
        graph.end_tail(here);
    }
}

/// Opens the `if` around a block, or around a stretch of a long one.
pub(crate) fn open(here: Block, end: Label) -> [Step; 3] {
    [Step::Resume(here), Step::If { when: When::Resumed, otherwise: end, end }, Step::RestoreFlag]
}

pub(crate) fn close(end: Label, next: Label) -> [Step; 4] {
    [Step::SaveFlag, Step::Label(end), Step::Endif { next }, Step::Label(next)]
}

fn park(graph: &mut ThreadGraph, here: Block) {
    let exits = graph.nodes[here].exits;
    let all = |at: Block| Step::Park { when: When::Always, at };
    match exits.successors {
        [Some(then), Some(otherwise)] if exits.diverges => {
            graph.steps.extend([all(otherwise), Step::Park { when: When::Condition(true), at: then }]);
        }
        // A uniform condition may have only its first bit.
        [Some(then), Some(otherwise)] => {
            let past = graph.label();
            let skip = Step::Jump { when: When::Condition(false), to: past };
            graph.steps.extend([all(otherwise), skip, all(then), Step::Label(past)]);
        }
        [only, _] => graph.steps.extend(only.map(all)),
    }
}
