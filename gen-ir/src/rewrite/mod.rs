//! Copying a function through the simplifier, with a chance to replace each instruction.
//!
//! Most passes do not edit a function: they write a new one, in one walk. Whatever they write is folded, simplified
//! and numbered on the way, dead edges are not followed, and straight runs of blocks merge. The copy has a canonical
//! shape: each loop has a preheader, which goes nowhere else, and one latch.

mod bits;
mod dead;
mod dominators;
mod edges;
mod memory;
mod numbering;
mod simplify;
mod writer;

use alloc::vec::Vec;
use core::mem;

pub(crate) use self::dead::Sweeper;
use self::edges::Edges;
pub use self::writer::Writer;
use crate::analysis::{Cfg, Loop};
use crate::{Block, Function, Id, Incoming, Inst, List, Op, Terminator};

/// Clearing a hash table takes time in proportion to its capacity. So one that a large function has grown shrinks to
/// this for a small one.
const KEPT_ENTRIES: usize = 8192;

/// What a pass does to each instruction as [`rewrite`] copies a function.
pub trait Rule {
    /// Writes the replacement of the instruction `old`, whose operands have become `args`, and gives its value.
    ///
    /// `old` and `inst` belong to the old function; `args` and the result belong to `out`. Leaves come here too, phis
    /// do not. By default the instruction is copied.
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        let _ = old;
        out.inst(inst.op, inst.ty, args)
    }

    /// Turns an operand of the phi `old` into what new phis carry: one value, or its low and high halves.
    ///
    /// The operand is `from` in the old function, and has become `value`. Each operand of a phi must be split alike.
    fn send(&mut self, out: &mut Writer, old: Id, from: Id, value: Id) -> (Id, Option<Id>) {
        let _ = (out, old, from);
        (value, None)
    }

    /// Undoes [`Rule::send`], giving the value that stands for the phi `old`.
    fn receive(&mut self, out: &mut Writer, old: Id, parts: (Id, Option<Id>)) -> Id {
        let _ = (out, old);
        parts.0
    }

    /// Writes what must come before the function's own code.
    fn prologue(&mut self, out: &mut Writer) {
        let _ = out;
    }

    /// Whether to unroll a loop that is about to be copied: to copy its body until the back edge folds away, which it
    /// must. `known` gives the constants that values from before the loop have become, and those with which its
    /// header's phis start.
    ///
    /// A loop with several exits must be in LCSSA form.
    fn unroll(&mut self, old: &Loop, known: impl Fn(Id) -> Option<u64>) -> bool {
        let _ = (old, known);
        false
    }
}

/// Copies a valid, reducible function, whose control flow is `cfg`, through `rule`.
///
/// The copy is [canonical](crate::backend#preconditions), and has no dead code.
pub fn rewrite(old: &Function, cfg: &Cfg, rule: &mut impl Rule) -> Function {
    Rewriter::default().rewrite(old, cfg, rule)
}

/// The memory for [`rewrite`], which serves one function after another.
#[derive(Debug)]
pub struct Rewriter {
    out: Writer,
    map: Copies,
    edges: Edges,
    loops: Vec<OpenLoop>,
    /// For each value that the old phis of the open loops send, the new phi (if it needs one) and its value on entry.
    loop_phis: Vec<(Id, Id)>,
    /// What the phis of the present block receive, and the operands of a call or an intrinsic.
    values: Vec<Id>,
    list: Vec<Id>,
    sweeper: Sweeper,
}

impl Default for Rewriter {
    fn default() -> Self {
        let (map, edges, loops, loop_phis, values, list, sweeper) = Default::default();
        Self { out: Writer::new(), map, edges, loops, loop_phis, values, list, sweeper }
    }
}

impl Rewriter {
    /// As [`rewrite`].
    pub fn rewrite(&mut self, old: &Function, cfg: &Cfg, rule: &mut impl Rule) -> Function {
        let Self { out, map, edges, loops, loop_phis, values, list, sweeper } = self;
        out.start_like(old);
        map.reset(old);
        edges.reset(old, cfg);
        values.clear();
        Walk { old, cfg, rule, out, map, edges, loops, loop_phis, list }.run(values);
        let mut new = out.finish();
        sweeper.remove_dead_code(&mut new);
        new
    }

    /// Lets `write` append to the blocks of a canonical function, and then removes the dead code. What it writes is
    /// simplified as in a copy, but the only earlier instructions that it can turn out to be are leaves and its own.
    pub(crate) fn amend(&mut self, function: &mut Function, write: impl FnOnce(&mut Writer)) {
        mem::swap(function, &mut self.out.function);
        self.out.reopen();
        write(&mut self.out);
        mem::swap(function, &mut self.out.function);
        self.sweeper.remove_dead_code(function);
    }

    /// Makes `function` an exact copy of `original`, in memory that this has kept.
    pub(crate) fn copy(&mut self, original: &Function, function: &mut Function) {
        let copy = self.out.copy_of(original);
        self.out.recycle(mem::replace(function, copy));
    }

    /// Puts `new` in the place of `function`, whose memory will serve the next copy, and brings `cfg` up to date. The
    /// control flow is mostly the old one, and then it is not analysed again.
    pub fn replace(&mut self, function: &mut Function, cfg: &mut Cfg, new: Function) {
        if !new.has_edges_of(function) {
            cfg.update(&new);
        }
        self.out.recycle(mem::replace(function, new));
    }
}

/// A loop that the walk is in.
#[derive(Debug)]
struct OpenLoop {
    old: Loop,
    /// The new header and preheader; `None` if the loop is unrolled.
    new: Option<(Block, Block)>,
    /// Where its entries start in [`Rewriter::loop_phis`].
    first_phi: usize,
}

/// What each old value has become, by its [padded index](Id::padded_index).
#[derive(Debug, Default)]
struct Copies(Vec<Id>);

impl Copies {
    /// Stands for a value that has not been copied.
    const PENDING: Id = Id(Id::NONE.0 - 1);

    fn reset(&mut self, old: &Function) {
        self.0.clear();
        self.0.resize(old.insts.len() + 1, Self::PENDING);
        self.0[Id::NONE.padded_index()] = Id::NONE;
    }

    #[inline(always)]
    fn get(&self, old: Id) -> Option<Id> {
        Some(self.0[old.padded_index()]).filter(|&new| new != Self::PENDING)
    }

    #[inline(always)]
    fn set(&mut self, old: Id, new: Id) {
        self.0[old.padded_index()] = new;
    }
}

struct Walk<'a, R> {
    old: &'a Function,
    cfg: &'a Cfg,
    rule: &'a mut R,
    out: &'a mut Writer,
    map: &'a mut Copies,
    edges: &'a mut Edges,
    loops: &'a mut Vec<OpenLoop>,
    loop_phis: &'a mut Vec<(Id, Id)>,
    list: &'a mut Vec<Id>,
}

impl<R: Rule> Walk<'_, R> {
    fn run(&mut self, values: &mut Vec<Id>) {
        self.rule.prologue(self.out);
        let mut position = 0;
        while let Some(&block) = self.cfg.order().get(position) {
            if position == 0 || self.edges.arrive(self.out, block, values) {
                if let Some(found) = self.cfg.loop_at(block) {
                    self.open_loop(found, values);
                }
                self.copy_block(block, values);
            }
            position += 1;
            while let Some(open) = self.loops.last_mut().filter(|open| open.old.span().end == position) {
                if open.new.is_none() && self.edges.is_awaited(open.old.header()) {
                    position = open.old.span().start;
                    break;
                }
                self.close_loop(values);
            }
        }
    }

    /// Replaces `values`, which enter the loop, by new phis; unless the loop is to be unrolled.
    fn open_loop(&mut self, old: &Loop, values: &mut [Id]) {
        if self.loops.last().is_some_and(|open| open.old == *old) {
            return;
        }
        let phis = self.old.phis(old.header());
        for (&phi, value) in phis.iter().zip(values.chunks(2)) {
            self.map.set(phi, value[0]);
        }
        if self.rule.unroll(old, |id| self.out.function.constant(self.map.get(id)?)) {
            return self.loops.push(OpenLoop { old: *old, new: None, first_phi: self.loop_phis.len() });
        }
        let preheader = self.out.current();
        let header = self.out.start_block([preheader]);
        self.out.memory.enter_loop(header);
        self.out.function.blocks[preheader].terminator = Terminator::Jump(header);
        self.out.function.blocks[header].unroll = self.old.unroll_hint(old.header());
        self.loops.push(OpenLoop { old: *old, new: Some((header, preheader)), first_phi: self.loop_phis.len() });
        for (&phi, parts) in phis.iter().zip(values.chunks_mut(2)) {
            let changes = |incoming: &Incoming| incoming.value != phi && self.cfg.is_in(incoming.from, old);
            let (changes, zeros) = (self.old.incoming(phi).iter().any(changes), self.old.known_zeros(phi));
            for (value, zeros) in parts.iter_mut().zip([zeros, zeros >> 32]) {
                let entry = *value;
                // What is known of an integer holds of its halves too. A half that is all zeros needs no phi.
                let zeros = if self.old[phi].ty.is_int() { zeros } else { 0 };
                let is_needed = entry != Id::NONE && changes && !zeros & self.out.ty(entry).mask() != 0;
                if is_needed {
                    *value = self.out.phi(self.out.ty(entry), zeros);
                } else if entry != Id::NONE && changes {
                    *value = self.out.constant(self.out.ty(entry), 0);
                }
                self.loop_phis.push((if is_needed { *value } else { Id::NONE }, entry));
            }
        }
    }

    fn close_loop(&mut self, values: &mut Vec<Id>) {
        let Some(OpenLoop { old, new: Some((header, preheader)), first_phi }) = self.loops.pop() else { return };
        self.out.memory.leave_loop();
        let latch = self.edges.return_to(self.out, old.header(), header, values);
        for (n, (phi, entry)) in self.loop_phis.drain(first_phi..).enumerate().filter(|(_, (phi, _))| *phi != Id::NONE)
        {
            let back = latch.map(|from| Incoming { from, value: values[n] });
            self.out.function.set_incoming(phi, [Incoming { from: preheader, value: entry }].into_iter().chain(back));
        }
    }

    #[inline(always)]
    fn value(&mut self, old: Id) -> Id {
        self.map.get(old).unwrap_or_else(|| self.leaf(old))
    }

    /// Leaves are copied on first use, with whatever code they become at the end of the entry block.
    #[inline(never)]
    fn leaf(&mut self, old: Id) -> Id {
        let inst = &self.old[old];
        let new = match inst.op.is_leaf() {
            true => self.out.in_entry(|out| self.rule.inst(out, old, inst, &[])),
            false => self.out.inst(Op::Undef, inst.ty, &[]),
        };
        self.map.set(old, new);
        new
    }

    /// Leaves the new values of a list in `self.list`.
    fn copy_list(&mut self, old: List) {
        self.list.clear();
        for &value in self.old.list(old) {
            let value = self.value(value);
            self.list.push(value);
        }
    }

    fn copy_block(&mut self, block: Block, values: &[Id]) {
        let (old, insts) = (self.old, self.old.insts(block));
        self.out.reserve(insts.len() + insts.len() / 4);
        for (n, &id) in insts.iter().enumerate() {
            let inst = &old[id];
            self.out.function.line = inst.line;
            let new = if inst.len > 0 {
                let args = [self.value(inst.args[0]), self.value(inst.args[1]), self.value(inst.args[2])];
                self.rule.inst(self.out, id, inst, &args[..inst.args().len()])
            } else if let Op::Phi(_) = inst.op {
                let second = Some(values[2 * n + 1]).filter(|&value| value != Id::NONE);
                self.rule.receive(self.out, id, (values[2 * n], second))
            } else {
                self.copy_list(inst.op.list().unwrap_or_default());
                self.rule.inst(self.out, id, inst, self.list)
            };
            self.map.set(id, new);
        }
        self.copy_terminator(block);
    }

    fn copy_terminator(&mut self, block: Block) {
        let mut terminator = *self.old.terminator(block);
        match terminator {
            Terminator::Branch(condition, [then, otherwise]) => {
                let condition = self.value(condition);
                let inst = self.out.function()[condition];
                let is_void = |to| self.old.insts(to).is_empty() && *self.old.terminator(to) == Terminator::Unreachable;
                terminator = match inst.op {
                    _ if is_void(then) => Terminator::Jump(otherwise),
                    _ if is_void(otherwise) => Terminator::Jump(then),
                    Op::Const(1) => Terminator::Jump(then),
                    Op::Const(_) | Op::Undef => Terminator::Jump(otherwise),
                    _ => Terminator::Branch(condition, [then, otherwise]),
                };
            }
            Terminator::Return(results) => {
                self.copy_list(results);
                terminator = Terminator::Return(self.out.function.add_list(self.list.drain(..)));
            }
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        for (slot, &to) in terminator.successors().iter().enumerate() {
            self.edges.depart(self.out.current(), slot, to);
            for n in self.edges.sent(self.old, block, to) {
                let (phi, from) = self.edges.operand(n);
                let value = self.value(from);
                let (first, second) = self.rule.send(self.out, phi, from, value);
                self.edges.carry([first, second.unwrap_or(Id::NONE)]);
            }
        }
        self.out.terminate(terminator);
    }
}
