//! When each part is live, and when it is held.
//!
//! A part is *live* along the lanes' edges, from its definition to its uses. It is *held* where it is not live, but
//! lanes that need it wait for a later block while the thread runs others.
//!
//! One walk over the steps settles the parts that stay in their blocks. SSA form makes each of the others one scan, up
//! the layout from its last use to its definition, with no fixed point: a part that is live anywhere in a loop is live
//! in all of it, unless it is defined there (Wimmer and Franz, "Linear Scan Register Allocation on SSA Form").

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::slice;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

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

/// The last need of a part in one block. A part's visits are linked from the latest to the first.
#[derive(Clone, Copy)]
struct Visit {
    block: BlockId,
    end: Point,
    earlier: PackedOption<VisitId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct VisitId(u32);
entity_impl!(VisitId);

/// A carrier, or a part that is used beyond its own block. Only those have lists of segments.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Global(u32);
entity_impl!(Global);

/// What the walk has seen of a part.
#[derive(Clone, Copy)]
struct Life {
    /// From its definition to its latest mention.
    hull: Segment,
    /// The block of that mention, and the visit before.
    block: PackedOption<BlockId>,
    earlier: PackedOption<VisitId>,
    global: PackedOption<Global>,
    mentions: u32,
    is_read: bool,
    is_updated: bool,
}

impl Life {
    fn unmentioned() -> Self {
        let hull = Segment { span: Span::default(), value: None.into() };
        let (block, earlier, global) = Default::default();
        Self { hull, block, earlier, global, mentions: 0, is_read: false, is_updated: false }
    }
}

#[derive(Default)]
pub(crate) struct Liveness {
    lives: Vec<Life>,
    /// Each list is sorted, and its spans do not overlap.
    live: Lists<Global, Segment>,
    held: Lists<Global, Segment>,
    visits: PrimaryMap<VisitId, Visit>,
    /// The global parts other than the carriers, which have the first numbers.
    travellers: Vec<Part>,
    /// The mentions of each carrier, and the same in the order of the steps.
    carried: Lists<Global, Mention>,
    unsorted: Vec<(Global, Mention)>,
    scan: Scan,
}

impl Liveness {
    /// Also checks that the program is in SSA form.
    pub(crate) fn compute(&mut self, program: &Program, cfg: &Cfg) -> Result<(), Error> {
        self.walk(program, cfg)?;
        self.number_copies(program);
        self.live.clear();
        self.held.clear();
        self.carried.group(program.carriers().len(), &self.unsorted);
        for (number, carrier) in program.carriers().enumerate() {
            self.lives[carrier.index()].global = Global::new(number).into();
            self.add_carrier(program, cfg, Global::new(number));
        }
        for (number, part) in (program.carriers().len()..).zip(&self.travellers) {
            let life = &mut self.lives[part.index()];
            life.global = Global::new(number).into();
            self.scan.find_live(program, cfg, life, &self.visits);
            self.live.push(self.scan.spans.iter().rev().map(|&span| Segment { span, ..life.hull }));
            self.scan.find_held(program, cfg);
            self.held.push(self.scan.spans.iter().rev().map(|&span| Segment { span, value: None.into() }));
        }
        Ok(())
    }

    /// Where a part is live, and where it is held.
    #[inline(always)]
    pub(crate) fn segments(&self, part: Part) -> [&[Segment]; 2] {
        let life = &self.lives[part.index()];
        match life.global.expand() {
            Some(global) => [&self.live[global], &self.held[global]],
            None if life.block.is_some() => [slice::from_ref(&life.hull), &[]],
            None => [&[], &[]],
        }
    }

    fn walk(&mut self, program: &Program, cfg: &Cfg) -> Result<(), Error> {
        let Self { lives, visits, travellers, unsorted, .. } = self;
        lives.clear();
        lives.resize(program.parts.len(), Life::unmentioned());
        visits.clear();
        travellers.clear();
        unsorted.clear();
        let lives = &mut lives[..program.parts.len() - program.carriers().len()];
        for ((step, data), operands) in program.steps.iter().zip(program.operands.iter()) {
            for operand in operands {
                let (mention, block) = (Mention { step, role: operand.role }, data.block);
                for part in operand.iter() {
                    let Some(life) = lives.get_mut(part.index()) else {
                        unsorted.push((Global::new(part.index() - lives.len()), mention));
                        continue;
                    };
                    if mention.role == Role::Def && life.block.is_none() {
                        life.hull = Segment { span: Span::point(step.late()), value: part.into() };
                        (life.block, life.mentions) = (block.into(), 1);
                        continue;
                    }
                    let fault = || not_ssa(program, part, mention);
                    if mention.role == Role::Def || life.hull.span.from == step.late() {
                        return Err(fault());
                    } else if life.block != block.into() {
                        let home = program.block_of(life.hull.span.from.step());
                        let left = life.block.expand().filter(|_| cfg.dominates(home, block)).ok_or_else(fault)?;
                        travellers.extend(life.earlier.is_none().then_some(part));
                        let visit = Visit { block: left, end: life.hull.span.to, earlier: life.earlier };
                        (life.block, life.earlier) = (block.into(), visits.push(visit).into());
                    }
                    life.mentions += 1;
                    life.hull.span.to = life.hull.span.to.max(mention.end());
                    if mention.role != Role::Update {
                        life.is_read = true;
                    } else if life.is_read || life.earlier.is_some() {
                        // Only a part that is complete in its own block, before it is first read, is one value.
                        life.hull.value = None.into();
                    } else {
                        life.is_updated = true;
                    }
                }
            }
        }
        Ok(())
    }

    /// A copy that stays as it is has the value of its source.
    fn number_copies(&mut self, program: &Program) {
        for &step in &program.copies {
            let &[to, from] = &program.operands[step] else { continue };
            for (to, from) in to.iter().zip(from.iter()) {
                let (source, copy) = (self.lives[from.index()].hull.value, &mut self.lives[to.index()]);
                if copy.hull.value.is_some() && source.is_some() && !copy.is_updated {
                    copy.hull.value = source;
                }
            }
        }
    }

    /// A carrier is live at the end of each predecessor, and at the start of its block.
    fn add_carrier(&mut self, program: &Program, cfg: &Cfg, carrier: Global) {
        for &mention in &self.carried[carrier] {
            let block = program.block_of(mention.step);
            let whole = program.block_span(block);
            if mention.role == Role::Def {
                let value = self.lives[program.operands[mention.step][1].first.index()].hull.value;
                self.live.append(Segment { span: Span { from: mention.step.late(), ..whole }, value });
                continue;
            }
            self.live.append(Segment { span: Span { to: mention.end(), ..whole }, value: None.into() });
            let wait = Span { from: program.first_step(cfg.awaited_since(block, block)).early(), to: whole.from };
            if !wait.is_empty() {
                self.held.append(Segment { span: wait, value: None.into() });
            }
        }
        self.live.close();
        self.held.close();
    }
}

/// The error for a second definition, or for a use that the definition does not dominate.
#[cold]
fn not_ssa(program: &Program, part: Part, mention: Mention) -> Error {
    let (inst, reg) = (program.steps[mention.step].inst as usize, program.parts[part].reg);
    if mention.role == Role::Def { Error::Redefined { inst, reg } } else { Error::Undefined { inst, reg } }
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
    fn find_live(&mut self, program: &Program, cfg: &Cfg, life: &Life, visits: &PrimaryMap<VisitId, Visit>) {
        let (born, mut budget) = (life.hull.span.from, EDGES_PER_USE * life.mentions as usize);
        let home = program.block_of(born.step());
        self.spans.clear();
        self.live_out.clear();
        let mut last = Visit { block: life.block.unwrap(), end: life.hull.span.to, earlier: life.earlier };
        loop {
            let passed = self.live_out.peek().copied();
            let mut block = passed.map_or(last.block, |passed| passed.max(last.block));
            let mut span = program.block_span(block);
            span.to = if passed == Some(block) { span.to } else { last.end };
            if let Some(entered) = cfg.loops_around(block).take_while(|around| around.header > home).last() {
                (span, block) = (program.loop_span(entered), entered.header);
            }
            match budget.checked_sub(cfg.preds(block).len()) {
                Some(rest) if block != home => budget = rest,
                _ => return self.prepend(Span { from: born, ..span }),
            }
            self.prepend(span);
            // The first visit is to `home`, which comes before `block`.
            while last.block >= block {
                last = visits[last.earlier.unwrap()];
            }
            while self.live_out.peek().is_some_and(|&visited| visited >= block) {
                self.live_out.pop();
            }
            cfg.preds(block).iter().for_each(|&pred| self.live_out.push(pred));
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
