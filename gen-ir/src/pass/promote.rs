//! Promoting private memory to SSA values: scalar replacement of aggregates and mem2reg in one.
//!
//! A slot qualifies if its address is only ever offset by constants and accessed. It is cut into cells at every
//! access's edges, so unions and copies of any grain work. The cells are the variables of [SSA construction](super::ssa).

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::Range;

use cranelift_entity::packed_option::PackedOption;

use super::ssa::{Renamer, Var, Variables};
use crate::analysis::Cfg;
use crate::arena::{Arena, ArenaVec, Table};
use crate::{Block, Function, Id, Inst, Op, SlotId, Type};

/// A byte of a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    slot: SlotId,
    offset: u32,
}

impl Ord for Place {
    /// As one number, which compares without branches.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let number = |place: &Self| u64::from(place.slot.0) << 32 | u64::from(place.offset);
        number(self).cmp(&number(other))
    }
}

impl PartialOrd for Place {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A run of bytes that every access covers whole or not at all.
#[derive(Clone, Copy)]
struct Cell {
    start: Place,
    ty: Type,
}

/// The cells that an access covers.
#[derive(Clone, Copy, Default)]
struct Span {
    first: u32,
    len: u32,
}

impl Span {
    fn cells(self) -> Range<u32> {
        self.first..self.first + self.len
    }
}

/// A load or a store to be replaced.
#[derive(Clone, Copy)]
struct SlotAccess {
    inst: Id,
    block: Block,
    start: Place,
    ty: Type,
}

/// Promotes the slots that qualify and that `wanted` picks. Tells whether any had an access.
pub(crate) fn promote(function: &mut Function, cfg: &Cfg, arena: &Arena, wanted: impl Fn(SlotId) -> bool) -> bool {
    let accesses = promotable_accesses(function, cfg, arena, wanted);
    if accesses.is_empty() {
        return false;
    }
    let cells = cut(&accesses, arena);
    let mut spans = arena.value_table(function, Span::default());
    for access in &accesses {
        let first = cells.partition_point(|cell| cell.start < access.start);
        let end = Place { offset: access.start.offset + access.ty.bytes(), ..access.start };
        let len = cells[first..].iter().take_while(|cell| cell.start < end).count();
        spans[access.inst] = Span { first: first as u32, len: len as u32 };
    }
    let mut variables = Variables::new(arena);
    cells.iter().for_each(|cell| _ = variables.declare(cell.ty));
    for access in &accesses {
        for var in spans[access.inst].cells().map(Var::from_u32) {
            match function[access.inst].op {
                Op::Store(_) => variables.note_definition(var, access.block),
                _ => variables.note_use(var, access.block),
            }
        }
    }
    Promoter { renamer: variables.place_phis(function, cfg), cells, spans, function }.run(cfg, arena);
    true
}

fn promotable_accesses<'a>(
    function: &Function,
    cfg: &Cfg,
    arena: &'a Arena,
    wanted: impl Fn(SlotId) -> bool,
) -> ArenaVec<'a, SlotAccess> {
    if function.slots.is_empty() || !function.insts.values().any(|inst| matches!(inst.op, Op::SlotAddr(_))) {
        return arena.vec(0);
    }
    let mut places = arena.value_table(function, None);
    for (id, inst) in function.insts.iter() {
        if let Op::SlotAddr(slot) = inst.op {
            places[id] = Some(Place { slot, offset: 0 });
        }
    }
    let (mut accesses, mut phis, mut escaped) = (arena.vec(0), arena.vec(0), arena.table(function.slots.len(), false));
    let mut escape = |place: Option<Place>| place.into_iter().for_each(|place| escaped[place.slot] = true);
    for &block in cfg.order() {
        for &id in function.insts(block) {
            let inst = &function[id];
            let fits = |slot: SlotId, offset: u64, bytes: u32| {
                offset.checked_add(bytes.into()).is_some_and(|end| end <= function.slots[slot].size.into())
            };
            match (inst.op, inst.args().first().and_then(|&arg| places[arg])) {
                (Op::Phi(_), _) => phis.push(id),
                (Op::PtrAdd, Some(base)) => {
                    let offset = function.constant(inst.args[1]).map(|bytes| bytes.wrapping_add(base.offset.into()));
                    match offset.filter(|&offset| fits(base.slot, offset, 0)) {
                        Some(offset) => places[id] = Some(Place { offset: offset as u32, ..base }),
                        None => escape(Some(base)),
                    }
                }
                (Op::Load(access) | Op::Store(access), Some(start)) => {
                    let value = inst.args().get(1).copied();
                    let ty = function[value.unwrap_or(id)].ty;
                    escape(value.and_then(|value| places[value]));
                    accesses.push(SlotAccess { inst: id, block, start, ty });
                    if access.volatile || !fits(start.slot, start.offset.into(), ty.bytes()) {
                        escape(Some(start));
                    }
                }
                _ => function.for_each_operand(id, |operand| escape(places[operand])),
            }
        }
        function.terminator_operands(block).iter().for_each(|&operand| escape(places[operand]));
    }
    phis.into_iter().for_each(|phi| function.for_each_operand(phi, |operand| escape(places[operand])));
    accesses.retain(|access| !escaped[access.start.slot] && wanted(access.start.slot));
    accesses
}

/// The cells, in order. One that an access covers exactly takes its type.
fn cut<'a>(accesses: &[SlotAccess], arena: &'a Arena) -> ArenaVec<'a, Cell> {
    let mut shapes = arena.collect(accesses.iter().map(|access| (access.start, access.ty)));
    shapes.sort_unstable();
    shapes.dedup();
    let after = |start: Place, bytes: u32| Place { offset: start.offset + bytes, ..start };
    let mut edges = arena.collect(shapes.iter().flat_map(|&(start, ty)| [start, after(start, ty.bytes())]));
    edges.sort_unstable();
    let (mut cells, mut edge) = (arena.vec::<Cell>(shapes.len()), 0);
    let mut covered = Place { slot: SlotId::default(), offset: 0 };
    for (start, ty) in shapes {
        covered = covered.max(start);
        while covered < after(start, ty.bytes()) {
            edge += edges[edge..].iter().take_while(|&&edge| edge <= covered).count();
            let bytes = 1 << (edges[edge].offset - covered.offset).ilog2();
            cells.push(Cell { start: covered, ty: Type::int(8 * bytes).unwrap_or(Type::I8) });
            covered = after(covered, bytes);
        }
        // Floats and pointers sort after integers, and win.
        if let Some(cell) =
            cells.iter_mut().rev().take(8).find(|cell| cell.start == start && cell.ty.bytes() == ty.bytes())
        {
            cell.ty = ty;
        }
    }
    cells
}

/// Replaces the accesses. A cell's number is that of its variable.
struct Promoter<'a> {
    function: &'a mut Function,
    cells: ArenaVec<'a, Cell>,
    /// The cells that each instruction touches.
    spans: Table<'a, Id, Span>,
    renamer: Renamer<'a>,
}

impl Promoter<'_> {
    fn run(mut self, cfg: &Cfg, arena: &Arena) {
        let mut replaced = arena.value_table(self.function, PackedOption::default());
        let resolve = |replaced: &Table<Id, PackedOption<Id>>, id: Id| replaced[id].expand().unwrap_or(id);
        let mut old = arena.vec(0);
        for &block in cfg.dominator_preorder(arena) {
            let mut list = core::mem::take(&mut self.function.blocks[block].insts);
            old.extend(list.drain(..));
            list.extend(self.renamer.enter(block));
            for id in old.drain(..) {
                let (span, inst) = (self.spans[id].cells(), self.function[id]);
                match inst.op {
                    _ if span.is_empty() => list.push(id),
                    Op::Load(_) => replaced[id] = self.load(&mut list, span, inst.ty).into(),
                    _ => {
                        self.store(&mut list, span, resolve(&replaced, inst.args[1]));
                        self.function.insts[id] = Inst::new(Op::Undef, Type::Void, &[]);
                    }
                }
            }
            self.function.blocks[block].insts = list;
            self.renamer.leave(self.function, block);
        }
        self.function.map_all_operands(|id| resolve(&replaced, id));
    }

    fn value(&mut self, cell: u32) -> Id {
        self.renamer.value(self.function, Var::from_u32(cell))
    }

    fn cast(&mut self, list: &mut Vec<Id>, op: Op, ty: Type, value: Id) -> Id {
        if self.function[value].ty == ty { value } else { self.function.make_in(list, op, ty, &[value]) }
    }

    /// Shifts `value` by as far as `cell` lies from `first`.
    fn shift(&mut self, list: &mut Vec<Id>, op: Op, value: Id, first: u32, cell: u32) -> Id {
        let bytes = self.cells[cell as usize].start.offset - self.cells[first as usize].start.offset;
        if bytes == 0 {
            return value;
        }
        let count = self.function.make(Op::Const(u64::from(8 * bytes)), Type::I32, &[]);
        self.function.make_in(list, op, self.function[value].ty, &[value, count])
    }

    fn load(&mut self, list: &mut Vec<Id>, span: Range<u32>, ty: Type) -> Id {
        let mut whole = self.value(span.start);
        if span.len() == 2 && ty.bytes() == 8 && self.function[whole].ty.bytes() == 4 {
            let halves = [span.start, span.start + 1].map(|cell| {
                let half = self.value(cell);
                self.cast(list, Op::Bitcast, Type::I32, half)
            });
            return self.function.make_in(list, Op::Pack, ty, &halves);
        }
        for cell in span.clone().filter(|_| span.len() > 1) {
            let part = self.value(cell);
            let part = self.cast(list, Op::Bitcast, self.function[part].ty.to_int(), part);
            let part = self.cast(list, Op::ZExt, ty.to_int(), part);
            let part = self.shift(list, Op::Shl, part, span.start, cell);
            whole = if cell == span.start {
                part
            } else {
                self.function.make_in(list, Op::Or, ty.to_int(), &[whole, part])
            };
        }
        self.cast(list, Op::Bitcast, ty, whole)
    }

    fn store(&mut self, list: &mut Vec<Id>, span: Range<u32>, value: Id) {
        let halves = span.len() == 2 && self.function[value].ty.bytes() == 8;
        for cell in span.clone() {
            let (ty, mut part) = (self.cells[cell as usize].ty, value);
            if halves {
                part = self.function.make_in(
                    list,
                    if cell == span.start { Op::Low } else { Op::High },
                    Type::I32,
                    &[value],
                );
            } else if span.len() > 1 {
                part = self.cast(list, Op::Bitcast, self.function[value].ty.to_int(), part);
                part = self.shift(list, Op::ShrU, part, span.start, cell);
                part = self.cast(list, Op::Trunc, ty.to_int(), part);
            }
            let part = self.cast(list, Op::Bitcast, ty, part);
            self.renamer.define(Var::from_u32(cell), part);
        }
    }
}
