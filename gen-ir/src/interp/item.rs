//! One work-item: its calls, its values, and the instructions that need no other work-item.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use super::datum::{Datum, compute, compute_intrinsic};
use super::state::{Passed, State};
use super::{Fault, FaultKind, image, matrix};
use crate::analysis::Cfg;
use crate::{Access, AtomicOp, Block, Function, FunctionId, Id, Inst, IntCond, Intrinsic, Op, Space, Terminator, Type};

/// How deep calls may nest, unless the module has more functions than this.
const DEEPEST_CALL: usize = 256;

/// Why a work-item is not running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    Ready,
    Subgroup,
    Barrier,
    /// Before a terminator, for an observer.
    BlockEnd,
    Done,
}

struct Frame<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    values: Vec<Datum>,
    /// What each of its calls, and of its intrinsics with several results, last gave.
    results: BTreeMap<Id, Vec<Datum>>,
    /// The objects that end with this call.
    private: Vec<u64>,
    block: Block,
    /// The next instruction of `block`.
    index: usize,
    /// It has come back to the header of a loop, and stands behind the rest of that loop.
    has_looped: bool,
}

pub(super) struct Item<'a> {
    /// Its place in the group.
    pub(super) index: u32,
    pub(super) pause: Pause,
    /// Its callers, from the kernel down.
    callers: Vec<Frame<'a>>,
    frame: Frame<'a>,
    phi_values: Vec<Datum>,
}

impl<'a> Frame<'a> {
    fn new(state: &mut State<'a>, id: FunctionId, arguments: &[Datum], item: u32) -> Result<Self, Fault> {
        let (function, cfg) = (&state.interpreter.module.functions[id], &state.interpreter.cfgs[id.index()]);
        let slots = function.slots().map(|(_, slot)| state.memory.reserve(Space::Private, slot.size));
        let private = slots.collect::<Result<Vec<_>, _>>()?;
        // The verifier has checked only those leaves that are used.
        let leaf = |inst: &Inst| match inst.op {
            Op::Const(bits) => Some(Datum::known(bits)),
            Op::Param(index) => arguments.get(index as usize).copied(),
            Op::SlotAddr(slot) => private.get(slot.index()).copied().map(Datum::known),
            Op::GlobalAddr(global) => state.globals.get(global.index()).copied().map(Datum::known),
            Op::Builtin(builtin) => Some(Datum::known(state.builtin(builtin, item).into())),
            Op::BufferSize(index) => {
                let buffer = state.memory.object(arguments.get(index as usize)?.bits);
                Some(Datum::known(buffer.map_or(0, |buffer| buffer.bytes.len() as u64)))
            }
            _ => None,
        };
        let values = function.insts.values().map(|inst| leaf(inst).unwrap_or(Datum::unspecified(inst.ty))).collect();
        Ok(Self {
            function,
            cfg,
            values,
            results: BTreeMap::new(),
            private,
            block: Block::ENTRY,
            index: 0,
            has_looped: false,
        })
    }

    fn next(&self) -> Option<Id> {
        self.function.insts(self.block).get(self.index).copied()
    }

    #[inline]
    fn operands(&self, inst: &Inst) -> [Datum; 3] {
        inst.args.map(|id| self.values.get(id.index()).copied().unwrap_or_default())
    }

    fn list(&self, ids: &[Id]) -> Vec<Datum> {
        ids.iter().map(|id| self.values[id.index()]).collect()
    }

    /// A key that grows as control moves on.
    fn place(&self) -> (usize, usize) {
        match self.cfg.loop_at(self.block).filter(|_| self.has_looped) {
            Some(around) => (around.span().end - 1, usize::MAX - around.span().start),
            None => (self.cfg.position(self.block), self.index),
        }
    }
}

impl<'a> Item<'a> {
    pub(super) fn start(state: &mut State<'a>, index: u32) -> Result<Self, Fault> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        for passed in &state.params {
            arguments.push(Datum::known(match passed {
                Passed::Bits(bits) => *bits,
                Passed::Copy(bytes) => {
                    let address = state.memory.reserve(Space::Private, bytes.len() as u32)?;
                    state.memory.fill(address, bytes);
                    copies.push(address);
                    address
                }
            }));
        }
        let mut frame = Frame::new(state, state.kernel, &arguments, index)?;
        frame.private.extend(copies);
        Ok(Self { index, pause: Pause::Ready, callers: Vec::new(), frame, phi_values: Vec::new() })
    }

    /// Where it stands. Of two work-items, the one with the lesser place is behind.
    pub(super) fn place(&self) -> impl Iterator<Item = (usize, usize)> {
        self.callers.iter().chain([&self.frame]).map(Frame::place)
    }

    pub(super) fn block(&self) -> (&'a Function, Block) {
        (self.frame.function, self.frame.block)
    }

    pub(super) fn value(&self, id: Id) -> Datum {
        self.frame.values[id.index()]
    }

    /// The addresses of its private objects.
    pub(super) fn private_objects(&self) -> impl Iterator<Item = u64> {
        self.callers.iter().chain([&self.frame]).flat_map(|frame| &frame.private).copied()
    }

    /// Adds to `fault` where it stands.
    pub(super) fn blame(&self, state: &State<'_>, fault: Fault) -> Fault {
        let Frame { function, block, .. } = self.frame;
        let place = match self.frame.next() {
            Some(id) => format!("`{}` in `{}`", function.display_inst(id), function.name()),
            None => format!("the end of {block} in `{}`", function.name()),
        };
        fault.at(state.global_id(self.index), place)
    }

    /// The operation at which it has paused, with its type and operands.
    pub(super) fn waiting(&self) -> (Op, Type, [Datum; 3]) {
        let inst = &self.frame.function[self.frame.function.insts(self.frame.block)[self.frame.index]];
        (inst.op, inst.ty, self.frame.operands(inst))
    }

    /// Gives the instruction at which it stands its result, and moves on.
    #[inline]
    pub(super) fn complete(&mut self, result: Datum) {
        if let Some(id) = self.frame.next() {
            self.frame.values[id.index()] = result;
        }
        self.frame.index += 1;
        self.pause = Pause::Ready;
    }

    /// All operands of the instruction at which it has paused.
    pub(super) fn waiting_operands(&self) -> Vec<Datum> {
        self.frame.next().map_or(Vec::new(), |id| self.frame.list(self.frame.function.operands(id)))
    }

    /// As [`Item::complete`], for any number of results.
    pub(super) fn complete_intrinsic(&mut self, results: Vec<Datum>) {
        if let &[only] = results.as_slice() {
            return self.complete(only);
        }
        self.frame.results.extend(self.frame.next().map(|id| (id, results)));
        self.complete(Datum::default());
    }

    /// Moves past a barrier.
    pub(super) fn pass(&mut self) {
        self.complete(Datum::default());
    }

    /// Runs until it needs other work-items, goes round a loop, or ends.
    pub(super) fn run(&mut self, state: &mut State<'a>) -> Result<(), Fault> {
        self.frame.has_looped = false;
        if self.pause == Pause::BlockEnd {
            self.pause = Pause::Ready;
            self.leave_block(state)?;
        }
        while self.pause == Pause::Ready && !self.frame.has_looped {
            state.count_step()?;
            match self.frame.next() {
                Some(id) => self.execute(state, id)?,
                None if state.is_observed => self.pause = Pause::BlockEnd,
                None => self.leave_block(state)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn execute(&mut self, state: &mut State<'a>, id: Id) -> Result<(), Fault> {
        let function = self.frame.function;
        let inst = &function[id];
        let operands @ [a, b, _] = self.frame.operands(inst);
        let result = match inst.op {
            Op::Load(access) => state.memory.load(a, inst.ty, access)?,
            Op::Store(access) => state.memory.store(a, function[inst.args[1]].ty, access, b).map(|()| b)?,
            Op::Atomic(how, space) => atomic(state, how, inst.ty, space, operands)?,
            Op::InSpace(space) => {
                Datum { bits: state.memory.is_in(a.bits, space).into(), unspecified: a.unspecified.min(1) }
            }
            Op::Fence(_) => a,
            Op::CallResult(index) => self.frame.results[&inst.args[0]][index as usize],
            Op::Intrinsic(which, list)
                if !matches!(which, Intrinsic::Send | Intrinsic::SendRead | Intrinsic::MatrixMad) =>
            {
                let results = self.intrinsic(state, which, &self.frame.list(function.list(list)))?;
                self.complete_intrinsic(results);
                return Ok(());
            }
            Op::Call(callee, list) => return self.call(state, callee, &self.frame.list(function.list(list))),
            op if op.is_subgroup() || matches!(op, Op::Barrier(_)) => {
                self.pause = if op.is_subgroup() { Pause::Subgroup } else { Pause::Barrier };
                return Ok(());
            }
            op => compute(op, inst.ty, function[inst.args[0]].ty, operands, state.interpreter.flush_denormals),
        };
        self.complete(result);
        Ok(())
    }

    fn intrinsic(&self, state: &mut State<'a>, which: Intrinsic, operands: &[Datum]) -> Result<Vec<Datum>, Fault> {
        Ok(match which {
            Intrinsic::PrintfBuffer => Vec::from([Datum::known(state.printf.buffer(&mut state.memory))]),
            Intrinsic::PrintfString => Vec::from([state.printf.string(&state.memory, operands[0])]),
            _ if which.takes_rectangle() => matrix::transfer(state, which, operands, self.index % state.width)?,
            _ if which.takes_image() => image::execute(state, which, operands, self.index % state.width)?,
            _ => compute_intrinsic(which, operands),
        })
    }

    fn call(&mut self, state: &mut State<'a>, callee: FunctionId, arguments: &[Datum]) -> Result<(), Fault> {
        let deepest = DEEPEST_CALL.max(state.interpreter.module.functions.len());
        if self.callers.len() >= deepest {
            return Err(Fault::new(FaultKind::Limit, format!("calls are more than {deepest} deep")));
        }
        let frame = Frame::new(state, callee, arguments, self.index)?;
        self.callers.push(core::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn leave_block(&mut self, state: &mut State<'a>) -> Result<(), Fault> {
        let frame = &self.frame;
        match *frame.function.terminator(frame.block) {
            Terminator::Jump(to) => self.enter_block(to),
            Terminator::Branch(condition, [then, otherwise]) => match frame.values[condition.index()].get() {
                Some(truth) => self.enter_block(if truth != 0 { then } else { otherwise }),
                None => return Err(Fault::new(FaultKind::Unspecified, "the branch's condition is unspecified")),
            },
            Terminator::Return(list) => {
                frame.private.iter().for_each(|&address| state.memory.release(address));
                self.return_with(frame.list(frame.function.list(list)));
            }
            Terminator::Unreachable => {
                return Err(Fault::new(FaultKind::Unreachable, "this was said to be unreachable"));
            }
        }
        Ok(())
    }

    fn return_with(&mut self, results: Vec<Datum>) {
        let Some(caller) = self.callers.pop() else {
            self.pause = Pause::Done;
            return;
        };
        self.frame = caller;
        self.frame.results.extend(self.frame.next().map(|call| (call, results)));
        self.complete(Datum::default());
    }

    /// All phis read their operands before any is written.
    fn enter_block(&mut self, to: Block) {
        let frame = &mut self.frame;
        let (phis, from) = (frame.function.phis(to), frame.block);
        let operands = phis.iter().flat_map(|&phi| frame.function.incoming(phi).iter().find(|each| each.from == from));
        self.phi_values.clear();
        self.phi_values.extend(operands.map(|incoming| frame.values[incoming.value.index()]));
        for (phi, &value) in phis.iter().zip(&self.phi_values) {
            frame.values[phi.index()] = value;
        }
        frame.has_looped = frame.cfg.position(to) <= frame.cfg.position(from);
        (frame.block, frame.index) = (to, phis.len());
    }
}

fn atomic(state: &mut State<'_>, how: AtomicOp, ty: Type, space: Space, operands: [Datum; 3]) -> Result<Datum, Fault> {
    let ([address, b, c], access) = (operands, Access::new(space, ty.bytes()));
    let old = state.memory.load(address, ty, access)?;
    let apply = |op, result, operand| compute(op, result, ty, [old, operand, Datum::default()], false);
    let new = match how.op() {
        Some(op) => apply(op, ty, b),
        None if how == AtomicOp::Exchange => b,
        None => compute(Op::Select, ty, Type::Bool, [apply(Op::ICmp(IntCond::Eq), Type::Bool, c), b, old], false),
    };
    state.memory.store(address, ty, access, new).map(|()| old)
}
