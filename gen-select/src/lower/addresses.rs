//! Reassociating 32-bit addresses, so that what a loop does not change can leave it, what lanes share is summed on the
//! scalar path, and neighbours share a base.
//!
//! An address is taken apart into a constant and terms with factors, as far as that separates terms of different
//! [`Rank`]s or uncovers a constant. It is put together again from the lowest rank up, with the constant last.

use gen_ir::analysis::Cfg;
use gen_ir::backend::{Arena, Rule, Table, Writer, split_address};
use gen_ir::{Builtin, Function, Id, Inst, Op, Type};
use smallvec::SmallVec;

use super::legalise::Legalise;

/// The most terms that an address is taken apart into.
const MAX_TERMS: usize = 8;

/// How often a value must be computed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// That of the innermost loop that changes it.
    depth: u8,
    /// Whether it seems to differ between lanes. This is a guess, which only decides an order.
    varies: bool,
}

/// What is known of a value, and of the linear expression below it.
#[derive(Clone, Copy, Default)]
struct Facts {
    rank: Rank,
    /// The least depth among its terms.
    outermost: u8,
    is_linear: bool,
    has_constant: bool,
    has_uniform_term: bool,
    /// Something other than an address needs it, so it is computed anyway.
    is_needed: bool,
    users: u8,
}

/// `value`, perhaps times another value, times `factor`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    rank: Rank,
    value: Id,
    times: Option<Id>,
    factor: u32,
}

pub(super) struct Addresses<'a> {
    /// Writes each instruction, with its new address if it has one, unless the old function is legal already.
    pub(super) legalise: Option<Legalise<'a>>,
    old: &'a Function,
    facts: Table<'a, Id, Facts>,
    /// The new value of each old one.
    map: Table<'a, Id, Option<Id>>,
    terms: SmallVec<[Term; 2 * MAX_TERMS]>,
    work: SmallVec<[(Id, u32); 2 * MAX_TERMS]>,
}

/// The operands of a linear `i32` operation, each with its factor.
#[inline(always)]
fn linear(function: &Function, id: Id) -> Option<[(Id, u32); 2]> {
    let (inst, &[a, b]) = (&function[id], function[id].args()) else { return None };
    let disjoint = || function.known_zeros(a) | function.known_zeros(b) == u64::MAX;
    Some(match inst.op() {
        _ if inst.ty() != Type::I32 => return None,
        Op::Add => [(a, 1), (b, 1)],
        Op::Or | Op::Xor if disjoint() => [(a, 1), (b, 1)],
        Op::Sub => [(a, 1), (b, u32::MAX)],
        Op::Shl => [(a, 1 << (function.constant(b)? % 32)), (b, 0)],
        Op::Mul => [(a, function.constant(b)? as u32), (b, 0)],
        _ => return None,
    })
}

fn is_access(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_) | Op::Atomic(..))
}

impl<'a> Addresses<'a> {
    pub(super) fn new(old: &'a Function, cfg: &Cfg, legalise: Option<Legalise<'a>>, arena: &'a Arena) -> Self {
        let (mut facts, map) = (arena.value_table(old, Facts::default()), arena.value_table(old, None));
        let varies = |&id: &Id| matches!(old[id].op(), Op::Builtin(Builtin::LocalId(_) | Builtin::Lane));
        old.ids().filter(varies).for_each(|id| facts[id].rank.varies = true);
        let mut this = Self { legalise, old, facts, map, terms: SmallVec::new(), work: SmallVec::new() };
        for &block in cfg.order() {
            let depth = cfg.loop_depth(block).min(255) as u8;
            old.insts(block).iter().for_each(|&id| this.facts[id] = this.derive(id, depth));
        }
        for &block in cfg.order().iter().rev() {
            old.insts(block).iter().rev().for_each(|&id| this.note_uses(id));
        }
        this
    }

    #[inline]
    fn note_uses(&mut self, user: Id) {
        let (inst, Facts { is_needed, is_linear, .. }) = (&self.old[user], self.facts[user]);
        if inst.args().is_empty() {
            return self.old.for_each_operand(user, |operand| self.facts[operand].is_needed = true);
        }
        let mut is_address = is_access(inst.op());
        for &arg in inst.args() {
            let facts = &mut self.facts[arg];
            facts.users = facts.users.saturating_add(1);
            facts.is_needed |= !core::mem::take(&mut is_address) && (is_needed || !is_linear);
        }
    }

    /// The facts of an instruction at a loop depth. What comes over a back edge is not yet known, and counts as
    /// uniform.
    #[inline]
    fn derive(&self, id: Id, here: u8) -> Facts {
        let (op, mut rank) = (self.old[id].op(), Rank::default());
        self.old.for_each_operand(id, |operand| {
            let Rank { depth, varies } = self.facts[operand].rank;
            rank = Rank { depth: rank.depth.max(depth), varies: rank.varies || varies };
        });
        rank.depth = if op.is_pure() { rank.depth.min(here) } else { here };
        let mut facts = Facts { rank, outermost: rank.depth, ..Facts::default() };
        facts.has_constant = self.offset_product(id).is_some();
        let Some(operands) = linear(self.old, id) else { return facts };
        facts.is_linear = true;
        for &(operand, _) in operands.iter().filter(|&&(_, factor)| factor != 0) {
            if self.old.constant(operand).is_some() {
                facts.has_constant = true;
                continue;
            }
            let inner = self.facts[operand];
            facts.has_constant |= inner.has_constant;
            facts.has_uniform_term |= inner.has_uniform_term || !inner.rank.varies;
            facts.outermost = facts.outermost.min(inner.outermost);
        }
        facts
    }

    /// `x`, `k` and `y`, if `id` is `(x + k) * y` with `x` varying, `k` constant and `y` uniform. The rows of an image
    /// are reached so, and as `x * y + k * y` they share their one product in lanes.
    #[inline(always)]
    fn offset_product(&self, id: Id) -> Option<(Id, u32, Id)> {
        let (Op::Mul, Type::I32, &[a, b]) = (self.old[id].op(), self.old[id].ty(), self.old[id].args()) else {
            return None;
        };
        let varies = |id: Id| self.facts[id].rank.varies;
        [(a, b), (b, a)]
            .into_iter()
            .filter(|&(sum, y)| varies(sum) && !varies(y) && self.old.constant(y).is_none())
            .find_map(|(sum, y)| match (self.old[sum].op(), self.old[sum].args()) {
                (Op::Add, &[x, k]) => Some((x, self.old.constant(k)? as u32, y)),
                _ => None,
            })
    }

    /// Whether only one address needs a value. Taking it apart is then free, and shows what it shares with others.
    fn is_private(&self, id: Id) -> bool {
        !self.facts[id].is_needed && self.facts[id].users <= 1
    }

    /// Fills `terms`, and gives the constant. With `by_lanes`, it also parts what is uniform from what varies.
    fn take_apart(&mut self, address: Id, by_lanes: bool) -> u32 {
        self.terms.clear();
        self.work.push((address, 1));
        let (mut constant, mut steps) = (0u32, 0..4 * MAX_TERMS);
        while let Some((value, factor)) = self.work.pop() {
            let Facts { rank, outermost, has_constant, has_uniform_term, is_needed, .. } = self.facts[value];
            let is_mixed = outermost != rank.depth || by_lanes && rank.varies && has_uniform_term && !is_needed;
            let pays =
                (has_constant || is_mixed || self.is_private(value)) && self.terms.len() + self.work.len() < MAX_TERMS;
            if let Some(bits) = self.old.constant(value) {
                constant = constant.wrapping_add(factor.wrapping_mul(bits as u32));
            } else if let Some(operands) = linear(self.old, value).filter(|_| pays && steps.next().is_some()) {
                self.work.extend(operands.map(|(operand, own)| (operand, own.wrapping_mul(factor))));
            } else if let Some((x, k, y)) = self.offset_product(value).filter(|_| pays && !is_needed) {
                self.terms.push(Term { rank, value: x, times: Some(y), factor });
                self.terms.push(Term {
                    rank: self.facts[y].rank,
                    value: y,
                    times: None,
                    factor: k.wrapping_mul(factor),
                });
            } else {
                self.terms.push(Term { rank, value, times: None, factor });
            }
        }
        self.terms.sort_unstable();
        self.terms.dedup_by(|next, first| {
            let is_same = (next.value, next.times) == (first.value, first.times);
            first.factor = first.factor.wrapping_add(if is_same { next.factor } else { 0 });
            is_same
        });
        self.terms.retain(|term| term.factor != 0);
        constant
    }

    /// The new address for the old one of an access.
    #[inline(never)]
    fn address(&mut self, out: &mut Writer, old: Id) -> Option<Id> {
        if self.old[old].ty() == Type::Ptr {
            return self.pointer(out, old);
        }
        let (sum, constant) = self.rebuild(out, old)?;
        Some(out.op_with(Op::Add, sum, constant.into()))
    }

    /// The same for a 64-bit address that is an object's start plus a dword, and then perhaps a constant. Objects that
    /// are reached so are far smaller than 2 GiB, so the dword may give up a small constant, and become negative.
    fn pointer(&mut self, out: &mut Writer, old: Id) -> Option<Id> {
        let (inner, bytes) = split_address(self.old, old);
        let inner = &self.old[inner?];
        let (Op::PtrAdd, &[start, offset]) = (inner.op(), inner.args()) else { return None };
        let (Op::Pack, &[low, _]) = (self.old[offset].op(), self.old[offset].args()) else { return None };
        let (sum, constant) = self.rebuild(out, low)?;
        let constant = Some(constant.cast_signed()).filter(|constant| constant.unsigned_abs() < 1 << 30)?;
        let halves = [sum, out.op_with(Op::ShrS, sum, 31)];
        let offset = out.inst(Op::Pack, Type::I64, &halves);
        let base = out.op(Op::PtrAdd, [self.map[start]?, offset]);
        let bytes = out.constant(Type::I64, (bytes + i64::from(constant)) as u64);
        Some(out.op(Op::PtrAdd, [base, bytes]))
    }

    /// An old `i32` as a new value and a constant to add.
    fn rebuild(&mut self, out: &mut Writer, address: Id) -> Option<(Id, u32)> {
        let mut constant = self.take_apart(address, true);
        // One uniform term takes one addition in lanes wherever it stands.
        let by_lanes = self.terms.iter().filter(|term| !term.rank.varies).count() > 1;
        if !by_lanes && self.terms.len() > 1 {
            constant = self.take_apart(address, false);
        }
        let mut sum = None;
        // The uniform term joins the others only if it is shifted with them. Otherwise their sum is the same value
        // whether or not it was taken apart.
        let joins =
            |a: &Term, b: &Term| a.rank.depth == b.rank.depth && a.factor.trailing_zeros() >= b.factor.trailing_zeros();
        for level in self.terms.chunk_by(|a, b| a.rank == b.rank || !by_lanes && joins(a, b)) {
            // Terms with a power of two in common are shifted once.
            let common = level.iter().map(|term| term.factor.trailing_zeros()).min()?;
            let part = self.sum(out, level, common)?;
            let part = if common == 0 { part } else { out.op_with(Op::Shl, part, common.into()) };
            sum = Some(add(out, sum, part));
        }
        Some((sum.unwrap_or_else(|| out.constant(Type::I32, 0)), constant))
    }

    /// The sum of some terms, with their factors shifted right by `shift`.
    fn sum(&self, out: &mut Writer, terms: &[Term], shift: u32) -> Option<Id> {
        let mut sum = None;
        for term in terms {
            let mut value = self.map[term.value]?;
            if let Some(times) = term.times {
                value = out.op(Op::Mul, [value, self.map[times]?]);
            }
            let factor = term.factor.cast_signed() >> shift;
            let scaled = if factor == 1 { value } else { out.op_with(Op::Mul, value, factor as u64) };
            sum = Some(add(out, sum, scaled));
        }
        sum
    }
}

fn add(out: &mut Writer, sum: Option<Id>, term: Id) -> Id {
    sum.map_or(term, |sum| out.op(Op::Add, [sum, term]))
}

impl Rule for Addresses<'_> {
    #[inline(always)]
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        let (mut operands, mut args) = ([old; 3], args);
        if is_access(inst.op())
            && let Some(address) = self.address(out, inst.args()[0])
        {
            operands[..args.len()].copy_from_slice(args);
            operands[0] = address;
            args = &operands[..args.len()];
        }
        let new = match &mut self.legalise {
            Some(legalise) => legalise.inst(out, old, inst, args),
            None => out.inst(inst.op(), inst.ty(), args),
        };
        self.map[old] = Some(new);
        new
    }

    fn send(&mut self, out: &mut Writer, old: Id, from: Id, value: Id) -> (Id, Option<Id>) {
        self.legalise.as_mut().map_or((value, None), |legalise| legalise.send(out, old, from, value))
    }

    fn receive(&mut self, out: &mut Writer, old: Id, parts: (Id, Option<Id>)) -> Id {
        let value = self.legalise.as_mut().map_or(parts.0, |legalise| legalise.receive(out, old, parts));
        self.map[old] = Some(value);
        value
    }
}

/// Whether legalisation may uncover arithmetic that is part of an address: whether any `i32` is made from a qword, or
/// any address is one.
pub(super) fn are_hidden(function: &Function) -> bool {
    let hides = |&id: &Id| match (function[id].op(), function[id].args()) {
        (Op::Trunc | Op::Low | Op::High, &[wide]) => function[wide].ty() == Type::I64,
        _ => function[id].ty() == Type::Ptr,
    };
    function.blocks().any(|block| function.insts(block).iter().any(hides))
}
