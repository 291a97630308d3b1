//! Random programs in SSA form, with nested loops and any forward edges.

use std::collections::BTreeSet;

use gen_regalloc::{Block, Function, Listing, Operand, Reg, Role, Shape};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::REGISTER;

const SHAPES: [Shape; 10] = [
    Shape::new(1),
    Shape::new(4),
    Shape::new(REGISTER),
    Shape::new(REGISTER).lanes(1),
    Shape::new(REGISTER).lanes(1),
    Shape::new(2 * REGISTER).lanes(2),
    Shape::new(2 * REGISTER).lanes(2),
    Shape::new(REGISTER).lanes(1).parts(3),
    Shape::new(2 * REGISTER).lanes(2).parts(2),
    Shape::new(REGISTER).parts(2).aligned(2 * REGISTER),
];
/// How many of the shapes have one part.
const SINGLE: usize = 7;

/// The registers that one instruction's operands can need, with the gaps that alignment leaves.
pub const LEAST_REGISTERS: u32 = 14;

pub struct Program {
    pub code: Listing,
    /// For each block, whether its lanes may branch apart.
    pub diverges: Vec<bool>,
}

/// A program is read off a list of numbers, so that it shrinks with the list.
pub fn choices() -> impl Strategy<Value = Vec<u16>> {
    vec(any::<u16>(), 0..900)
}

struct Writer<'a> {
    choices: std::slice::Iter<'a, u16>,
    code: Listing,
    /// The parts whose definitions dominate the present place.
    defined: Vec<(Reg, u8)>,
}

impl Program {
    pub fn new(choices: &[u16]) -> Self {
        let mut writer = Writer { choices: choices.iter(), code: Listing::new(), defined: Vec::new() };
        let graph = Graph::new(&mut writer);
        let new_params =
            |block| (0..if block == 0 { 0 } else { writer.below(4) }).map(|_| writer.reg(SINGLE)).collect();
        let params: Vec<Vec<Reg>> = (0..graph.successors.len()).map(new_params).collect();
        writer.defined = (1..3).map(|n| (writer.code.add_reg(Shape::new(REGISTER).fixed(n * REGISTER)), 0)).collect();
        let mut at_end: Vec<Vec<(Reg, u8)>> = Vec::new();
        for (block, successors) in graph.successors.iter().enumerate() {
            let preds = (0..block).filter(|&from| graph.successors[from].contains(&block));
            preds.for_each(|from| writer.defined.retain(|part| at_end[from].contains(part)));
            writer.defined.extend(params[block].iter().map(|&param| (param, 0)));
            (0..writer.below(if block == 0 { 20 } else { 7 })).for_each(|_| writer.instruction());
            let arguments = successors.iter().map(|&to| params[to].iter().map(|&it| writer.argument(it)).collect());
            let arguments: Vec<Vec<Reg>> = arguments.collect();
            writer.code.set_params(params[block].iter().copied());
            writer.code.set_arguments(arguments);
            let condition = writer.source(Role::Read);
            writer.code.push([condition]);
            let ends = Block::new(successors.iter().map(|&to| to as u32));
            writer.code.end_block(graph.awaited[block].map_or(ends, |since| ends.awaited_since(since as u32)));
            at_end.push(writer.defined.clone());
            writer.defined = at_end.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
        }
        Self { code: writer.code, diverges: graph.diverges }
    }
}

impl Writer<'_> {
    fn below(&mut self, end: usize) -> usize {
        usize::from(self.choices.next().copied().unwrap_or(0)) % end
    }

    fn reg(&mut self, shapes: usize) -> Reg {
        let shape = SHAPES[self.below(shapes)];
        self.code.add_reg(shape)
    }

    fn shape(&self, reg: Reg) -> Shape {
        self.code.regs()[reg.0 as usize]
    }

    /// A part, or at times a whole register.
    fn source(&mut self, role: Role) -> Operand {
        let pick = self.below(self.defined.len());
        let (reg, part) = self.defined[pick];
        let (first, count) = if self.below(2) == 0 { (part, 1) } else { (0, self.shape(reg).part_count()) };
        Operand::new(reg, role).parts(first, count)
    }

    /// A defined part that a part of `like` can be a copy of.
    fn alike(&mut self, like: Reg, whole: bool) -> Option<(Reg, u8)> {
        let key = |shape: Shape| (shape.part_bytes(), shape.lane_layout());
        let suits = |&(reg, _): &(Reg, u8)| {
            key(self.shape(reg)) == key(self.shape(like)) && (!whole || self.shape(reg).part_count() == 1)
        };
        let found: Vec<_> = self.defined.iter().copied().filter(suits).collect();
        found.get(self.below(found.len() + 1)).copied()
    }

    fn argument(&mut self, param: Reg) -> Reg {
        self.alike(param, true).map(|(reg, _)| reg).unwrap_or_else(|| {
            let reg = self.code.add_reg(self.shape(param));
            self.code.push([Operand::def(reg)]);
            reg
        })
    }

    fn instruction(&mut self) {
        let roles = [Role::Read, Role::LateRead];
        let sources: Vec<Operand> = (0..self.below(3)).map(|n| self.source(roles[n])).collect();
        let (how, reg) = (self.below(8), self.reg(SHAPES.len()));
        let parts = self.shape(reg).part_count();
        if how == 0 {
            let updated = self.source(Role::Update);
            self.code.push([updated].into_iter().chain(sources.into_iter().take(1)));
            return;
        } else if how < 4 {
            self.code.push([Operand::def(reg).parts(0, parts)].into_iter().chain(sources));
        }
        for part in (0..parts).filter(|_| how >= 4) {
            let result = Operand::def(reg).parts(part, 1);
            match self.alike(reg, false).filter(|_| how > 4) {
                Some((from, its)) => self.code.push_copy(result, Operand::read(from).parts(its, 1)),
                None => self.code.push_constant(result),
            };
        }
        self.defined.extend((0..parts).map(|part| (reg, part)));
    }
}

struct Graph {
    successors: Vec<Vec<usize>>,
    diverges: Vec<bool>,
    awaited: Vec<Option<usize>>,
}

impl Graph {
    fn new(writer: &mut Writer) -> Self {
        let count = 1 + writer.below(14);
        let mut loops: Vec<(usize, usize)> = Vec::new();
        for header in 1..count - 1 {
            let around = loops.iter().map(|&(_, last)| last).filter(|&last| last >= header).min().unwrap_or(count - 1);
            if writer.below(4) == 0 && header < around {
                loops.push((header, header + writer.below(around - header)));
            }
        }
        let mut successors: Vec<Vec<usize>> = Vec::new();
        for block in 0..count - 1 {
            let may_enter =
                |&to: &usize| !loops.iter().any(|&(header, last)| block < header && header < to && to <= last);
            let far = Some(block + 2 + writer.below(6)).filter(|&to| to < count).filter(may_enter);
            let back = loops.iter().find(|&&(_, last)| last == block).map(|&(header, _)| header);
            // A block that is reached in another way needs no edge from the one before it.
            let is_reached = successors.iter().any(|earlier| earlier.contains(&(block + 1)));
            successors.push(match back.or(far) {
                Some(to) if to > block && is_reached && writer.below(2) == 0 => vec![to],
                Some(to) => vec![to, block + 1],
                None => vec![block + 1],
            });
        }
        successors.push(Vec::new());
        let diverges: Vec<bool> = (0..count).map(|_| writer.below(2) == 0).collect();
        let mut graph = Self { successors, diverges, awaited: vec![None; count] };
        while graph.note_waits(&loops) {}
        graph
    }

    /// Lanes wait if others go elsewhere, or if others wait for a block that they pass. Gives whether any are new.
    fn note_waits(&mut self, loops: &[(usize, usize)]) -> bool {
        let before = self.awaited.clone();
        for (from, to) in
            self.successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)))
        {
            let left = loops.iter().find(|&&(header, last)| (header..=last).contains(&from) && last < to);
            let passes = (from + 1..to).any(|between| self.awaited[between].is_some_and(|since| since <= from));
            if to > from && (self.diverges[from] || passes) {
                let since = left.map_or(from + 1, |&(header, _)| header);
                self.awaited[to] = Some(self.awaited[to].map_or(since, |known| known.min(since)));
            }
        }
        self.awaited != before
    }
}
