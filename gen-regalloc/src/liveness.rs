//! When each part is live, and when it is held.
//!
//! A part is *live* along the lanes' edges, from its definition to its uses. It is *held* where it is not live, but
//! lanes that need it wait for a later block while the thread runs others.
//!
//! SSA form makes this one scan for each part, up the layout from its last use to its definition, with no fixed point:
//! a part that is live anywhere in a loop is live in all of it, unless it is defined there (Wimmer and Franz, "Linear
//! Scan Register Allocation on SSA Form").

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::cfg::{BlockId, Cfg};
use crate::point::{Point, Span, Step};
use crate::program::{Part, Program};
use crate::table::Lists;
use crate::{Error, Role};

/// How many edges a scan follows, for each use. It takes the rest to be live without a hole, so that the time does not
/// grow with values times blocks.
const EDGES_PER_USE: usize = 24;

/// A stretch in which a part is live.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub(crate) span: Span,
    /// Segments with the same value hold the same content, and so do not interfere (Boissinot et al., "Revisiting
    /// Out-of-SSA Translation"). Content that changes has none.
    pub(crate) value: PackedOption<Part>,
}

/// A step's reading or writing of a part.
#[derive(Clone, Copy)]
struct Mention {
    step: Step,
    role: Role,
}

impl Mention {
    /// The point after the last at which it needs the part.
    #[inline]
    fn end(self) -> Point {
        if self.role == Role::Read { self.step.late() } else { self.step.next().early() }
    }
}

#[derive(Default)]
pub(crate) struct Liveness {
    /// Each list is sorted, and its spans do not overlap.
    pub(crate) live: Lists<Part, Segment>,
    pub(crate) held: Lists<Part, Segment>,
    mentions: Lists<Part, Mention>,
    /// The same, in the order of the steps.
    unsorted: Vec<(Part, Mention)>,
    values: SecondaryMap<Part, PackedOption<Part>>,
    scan: Scan,
}

impl Liveness {
    /// Also checks that the program is in SSA form.
    pub(crate) fn compute(&mut self, program: &Program, cfg: &Cfg) -> Result<(), Error> {
        self.unsorted.clear();
        for step in program.steps.keys() {
            for operand in &program.operands[step] {
                let mention = Mention { step, role: operand.role };
                self.unsorted.push((operand.first, mention));
                if operand.count > 1 {
                    self.unsorted.extend(operand.iter().skip(1).map(|part| (part, mention)));
                }
            }
        }
        self.mentions.group(program.parts.len(), &self.unsorted);
        self.number_values(program);
        self.live.clear();
        self.held.clear();
        for (part, data) in &program.parts {
            match self.mentions[part] {
                [] => {
                    self.live.push([]);
                    self.held.push([]);
                }
                _ if data.is_carrier => self.add_carrier(program, cfg, part),
                _ => self.add(program, cfg, part)?,
            }
        }
        Ok(())
    }

    /// A part that is complete before it is first read is a value of its own, or that of which it is a copy.
    fn number_values(&mut self, program: &Program) {
        self.values.clear();
        self.values.resize(program.parts.len());
        for (part, data) in &program.parts {
            let mentions = &self.mentions[part];
            let Some(last_write) = mentions.iter().rposition(|it| matches!(it.role, Role::Def | Role::Update)) else {
                continue;
            };
            let is_completed_at_once = last_write == 0
                || program.block_of(mentions[last_write].step) == program.block_of(mentions[0].step)
                    && mentions[1..=last_write].iter().all(|mention| mention.role == Role::Update);
            self.values[part] = (is_completed_at_once && !data.is_carrier).then_some(part).into();
        }
        for (step, _) in program.steps.iter().filter(|(_, data)| data.kind.is_copy()) {
            let &[to, from] = &program.operands[step] else { continue };
            for (to, from) in to.iter().zip(from.iter()) {
                let is_updated = self.mentions[to].get(1).is_some_and(|mention| mention.role == Role::Update);
                if self.values[to].is_some() && self.values[from].is_some() && !is_updated {
                    self.values[to] = self.values[from];
                }
            }
        }
    }

    /// A carrier is live at the end of each predecessor, and at the start of its block.
    fn add_carrier(&mut self, program: &Program, cfg: &Cfg, part: Part) {
        let mentions = &self.mentions[part];
        self.live.push(mentions.iter().map(|&mention| {
            let (block, source) =
                (program.block_span(program.block_of(mention.step)), program.operands[mention.step][1]);
            match mention.role {
                Role::Def => {
                    Segment { span: Span { from: mention.step.late(), ..block }, value: self.values[source.first] }
                }
                _ => Segment { span: Span { to: mention.end(), ..block }, value: None.into() },
            }
        }));
        let own = mentions.iter().filter(|mention| mention.role == Role::Read).map(|read| program.block_of(read.step));
        let waits = own.map(|block| Span {
            from: program.first_step(cfg.awaited_since(block, block)).early(),
            to: program.first_step(block).early(),
        });
        self.held.push(waits.filter(|span| !span.is_empty()).map(|span| Segment { span, value: None.into() }));
    }

    #[inline]
    fn add(&mut self, program: &Program, cfg: &Cfg, part: Part) -> Result<(), Error> {
        let (mentions, value) = (&self.mentions[part], self.values[part]);
        check_ssa(program, cfg, part, mentions)?;
        let (def, last) = (mentions[0].step, mentions[mentions.len() - 1]);
        if program.block_of(def) == program.block_of(last.step) {
            self.live.push([Segment { span: Span { from: def.late(), to: end_of(mentions) }, value }]);
            self.held.push([]);
            return Ok(());
        }
        self.scan.find_live(program, cfg, mentions);
        self.live.push(self.scan.spans.iter().rev().map(|&span| Segment { span, value }));
        self.scan.find_held(program, cfg);
        self.held.push(self.scan.spans.iter().rev().map(|&span| Segment { span, value: None.into() }));
        Ok(())
    }
}

/// The point after the last at which some mentions need their part. One step may have several.
#[inline]
fn end_of(mentions: &[Mention]) -> Point {
    match mentions {
        [.., before, last] if before.step != last.step => last.end(),
        [.., last] => {
            mentions.iter().rev().take_while(|it| it.step == last.step).fold(last.end(), |end, it| end.max(it.end()))
        }
        [] => Point::default(),
    }
}

#[inline]
fn check_ssa(program: &Program, cfg: &Cfg, part: Part, mentions: &[Mention]) -> Result<(), Error> {
    let (def, reg) = (mentions[0], program.parts[part].reg);
    let inst = |mention: &Mention| program.steps[mention.step].inst as usize;
    if def.role != Role::Def {
        return Err(Error::Undefined { inst: inst(&def), reg });
    }
    let home = program.block_of(def.step);
    for mention in &mentions[1..] {
        let block = program.block_of(mention.step);
        if mention.role == Role::Def {
            return Err(Error::Redefined { inst: inst(mention), reg });
        } else if mention.step == def.step || block != home && !cfg.dominates(home, block) {
            return Err(Error::Undefined { inst: inst(mention), reg });
        }
    }
    Ok(())
}

/// Finds the spans of one part that is used beyond its own block.
#[derive(Default)]
struct Scan {
    /// The blocks still to visit at whose ends it is live.
    live_out: BinaryHeap<BlockId>,
    /// The result, from last to first.
    spans: Vec<Span>,
}

impl Scan {
    fn find_live(&mut self, program: &Program, cfg: &Cfg, mut mentions: &[Mention]) {
        let (def, mut budget) = (mentions[0].step, EDGES_PER_USE * mentions.len());
        let home = program.block_of(def);
        self.spans.clear();
        self.live_out.clear();
        while let Some(last) = mentions.last() {
            let (used, passed) = (program.block_of(last.step), self.live_out.peek().copied());
            let mut block = passed.map_or(used, |passed| passed.max(used));
            let mut span = program.block_span(block);
            span.to = if passed == Some(block) { span.to } else { end_of(mentions) };
            if let Some(entered) = cfg.loops_around(block).take_while(|around| around.header > home).last() {
                (span, block) = (program.loop_span(entered), entered.header);
            }
            match budget.checked_sub(cfg.preds(block).len()) {
                Some(rest) if block != home => budget = rest,
                _ => return self.prepend(Span { from: def.late(), ..span }),
            }
            self.prepend(span);
            mentions = &mentions[..mentions.partition_point(|mention| mention.step.early() < span.from)];
            while self.live_out.peek().is_some_and(|&visited| visited >= block) {
                self.live_out.pop();
            }
            self.live_out.extend(cfg.preds(block));
        }
    }

    fn prepend(&mut self, span: Span) {
        match self.spans.last_mut() {
            Some(next) if next.from <= span.to => *next = next.hull(span),
            _ => self.spans.push(span),
        }
    }

    /// Replaces each live span by the wait that leads up to it, if there is one.
    fn find_held(&mut self, program: &Program, cfg: &Cfg) {
        // Everything from here on is accounted for.
        let mut known = Point::new(2 * program.steps.len());
        self.spans.retain_mut(|span| {
            let first = program.block_of(span.from.step());
            let last = program.block_of(Point::new(span.to.index() - 1).step());
            let first_live_in = if span.from == program.block_span(first).from { first } else { first.next() };
            if first_live_in > last {
                return false;
            }
            let since = program.first_step(cfg.awaited_since(first_live_in, last)).early();
            *span = Span { from: since, to: span.from.min(known) };
            known = known.min(since);
            !span.is_empty()
        });
    }
}
