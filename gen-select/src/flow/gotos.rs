//! Divergence with `goto` and `join`.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Flow, Label, Step};

/// Gives each node its steps. With `jumps`, uniform branches may use `jmpi`, and who waits where is noted.
pub(super) fn plan(flow: &mut Flow, jumps: bool) {
    // The nodes ahead at which lanes may be waiting.
    let mut joins = BTreeSet::<usize>::new();
    let mut around = Vec::new();
    for here in 0..flow.nodes.len() {
        let (mut head, mut tail) = (Vec::from([Step::Label(here as Label)]), Vec::new());
        if joins.remove(&here) {
            match joins.first() {
                Some(&next) => head.push(Step::Join { next: next as Label }),
                None => {
                    let next = flow.label();
                    head.extend([Step::Join { next }, Step::Label(next)]);
                }
            }
        }
        flow.track_loops(&mut around, here);
        // Lanes that left in an earlier iteration wait during all of this one.
        if let Some(span) = flow.spans[here].filter(|span| span.divergent && span.has_side_exits) {
            joins.extend(flow.exits(span));
        }
        if jumps {
            flow.nodes[here].convergent = joins.is_empty() && !around.iter().any(|span| span.divergent);
        }
        let mut divergent = flow.nodes[here].divergent;
        for (when, to) in flow.nodes[here].jumps(here) {
            let (apart, label) = (core::mem::take(&mut divergent), to as Label);
            let passes_join = joins.first().is_some_and(|&join| join < to);
            if jumps && !apart && !passes_join {
                tail.push(Step::Jump { when, to: label });
                continue;
            }
            if jumps {
                flow.wait(&around, here, to.max(here + 1));
            }
            if to > here {
                joins.insert(to);
                tail.push(Step::Goto { when, to: label, next: joins.first().map_or(label, |&next| next as Label) });
            } else if flow.spans[to].is_some_and(|span| span.has_side_exits) {
                tail.push(Step::GotoBack { when, to: label, next: here as Label + 1 });
            } else {
                tail.push(Step::While { when, to: label });
            }
        }
        (flow.nodes[here].head, flow.nodes[here].tail) = (head, tail);
    }
}
