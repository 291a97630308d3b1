//! Divergence with `goto` and `join`.

use core::cmp::Reverse;

use super::graph::ThreadGraph;
use super::step::{Step, When, start_of};
use crate::id::Block;

/// What a branch is written with, if all lanes take it together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UniformBranches {
    /// `jmpi`. Only such a plan notes who waits where.
    Jump,
    Goto,
}

/// Gives each block its steps.
pub(super) fn plan(graph: &mut ThreadGraph, uniform: UniformBranches) {
    graph.start_plan();
    for here in graph.nodes.keys() {
        graph.steps.push(Step::Label(start_of(here)));
        if graph.next_join() == Some(here) {
            while graph.next_join() == Some(here) {
                graph.joins.pop();
            }
            match graph.next_join() {
                Some(next) => graph.steps.push(Step::Join { next: start_of(next) }),
                None => {
                    let next = graph.label();
                    graph.steps.extend([Step::Join { next }, Step::Label(next)]);
                }
            }
        }
        graph.end_head(here);
        graph.enter(here);
        // Lanes that left in an earlier iteration wait during all of this one.
        if let Some(entered) = graph.nodes[here].starts.filter(|it| it.is_divergent && it.has_side_exits) {
            let mut joins = core::mem::take(&mut graph.joins);
            joins.extend(graph.exits(entered).map(Reverse));
            graph.joins = joins;
        }
        if uniform == UniformBranches::Jump {
            graph.nodes[here].is_convergent = graph.joins.is_empty() && !graph.around.iter().any(|it| it.is_divergent);
        }
        leave(graph, here, uniform);
        graph.end_tail(here);
    }
}

fn leave(graph: &mut ThreadGraph, here: Block, uniform: UniformBranches) {
    let mut diverges = graph.nodes[here].exits.diverges;
    for (when, to) in graph.jumps(here) {
        let (is_apart, label) = (core::mem::take(&mut diverges), start_of(to));
        if uniform == UniformBranches::Jump {
            if !is_apart && graph.next_join().is_none_or(|join| join >= to) {
                graph.steps.push(Step::Jump { when, to: label });
                continue;
            }
            graph.wait(here, to.max(here.next()));
        }
        let step = if to > here {
            graph.joins.push(Reverse(to));
            Step::Goto { when, to: label, next: graph.next_join().map_or(label, start_of) }
        } else if graph.nodes[to].starts.is_some_and(|repeated| repeated.has_side_exits) {
            Step::GotoBack { when, to: label, next: start_of(here.next()) }
        } else {
            Step::While { when, to: label }
        };
        graph.steps.push(step);
    }
}

/// Where `goto` takes the lanes whose predicate is false, one without a predicate takes none. After a branch's first
/// jump the condition is false in all lanes; a block that ends in a jump gets a condition that is always false.
pub(super) fn predicate_all(graph: &mut ThreadGraph) {
    for step in &mut graph.steps {
        if let Step::Goto { when: when @ When::Always, .. } = step {
            *when = When::Condition(false);
        }
    }
}
