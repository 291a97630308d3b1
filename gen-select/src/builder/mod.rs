//! Writing machine IR under a stack of states.

mod blocks;
mod convert;
mod indirect;
mod messages;
mod payload;
mod registers;
mod state;
mod value;
mod votes;

use alloc::string::ToString;
use core::fmt;
use core::num::NonZeroU32;

use gen_isa::{CondMod, ExecState, Instruction, Opcode, Target, Type};
use gen_mir::{self as mir, Block, Function, Inst};
use smallvec::SmallVec;

pub(crate) use self::messages::Sender;
pub use self::state::State;
pub use self::value::Value;
pub(crate) use self::value::{Kind, Place};
use crate::error::Error;

/// Writes a [`Function`] of machine IR.
///
/// Instructions take their lanes, mask and predicate from a [`State`], which [`Builder::with`] changes for a scope. One
/// thing overrides it: whatever writes a uniform destination runs once for the thread, at width 1 and with no mask.
///
/// A register is defined by its first write, as [`Function`] says. The builder keeps its first mistake, and returns it
/// from [`Builder::finish`].
#[derive(Debug)]
pub struct Builder<'f> {
    function: &'f mut Function,
    pub(crate) target: Target,
    pub(crate) width: u8,
    pub(crate) state: State,
    block: Block,
    /// Where the instructions come from that are being written.
    pub(crate) line: Option<NonZeroU32>,
    /// The payload's registers that have been asked for, each with its first physical register.
    payload: SmallVec<[(u32, Value); 16]>,
    fault: Option<Error>,
}

impl<'f> Builder<'f> {
    /// Starts at the end of the function's entry block, with all its lanes.
    pub fn new(function: &'f mut Function) -> Self {
        let (target, width) = (function.target(), function.width());
        let mut builder = Self {
            function,
            target,
            width: width.max(1),
            state: State::new(width),
            block: Block::ENTRY,
            line: None,
            payload: SmallVec::new(),
            fault: None,
        };
        if !matches!(width, 8 | 16 | 32) || width < target.native_width() {
            builder.fail(format_args!("there is no SIMD{width}"));
        }
        builder
    }

    /// Ends the writing. The function's rules are checked when it is [verified](Function::verify) or compiled.
    ///
    /// # Errors
    /// The first mistake that the builder has met.
    pub fn finish(self) -> Result<(), Error> {
        self.fault.map_or(Ok(()), Err)
    }

    /// The function, as far as it is written.
    pub fn function(&self) -> &Function {
        self.function
    }

    /// The present state.
    pub fn state(&self) -> State {
        self.state
    }

    /// Runs `body` under a state made from the present one.
    #[inline(always)]
    pub fn with<R>(&mut self, change: impl FnOnce(State) -> State, body: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.state;
        self.state = change(outer);
        let result = body(self);
        self.state = outer;
        result
    }

    /// Runs `body` once for the thread if `dst` is a scalar or a flag, and else under the present state. A predicate
    /// stays, and reads the first lane's bit.
    #[inline(always)]
    pub fn writing<R>(&mut self, dst: Value, body: impl FnOnce(&mut Self) -> R) -> R {
        self.with(|state| if matches!(dst.kind, Kind::Scalar | Kind::Flag(_)) { state.scalar() } else { state }, body)
    }

    /// Runs `body` for each run of at most `lanes` of the present lanes.
    #[inline]
    pub fn in_pieces(&mut self, lanes: u8, mut body: impl FnMut(&mut Self)) {
        let ExecState { width, offset: mut first, .. } = self.state.exec;
        let end = first.saturating_add(width);
        while first < end {
            self.with(|state| state.lanes(lanes.min(width), first), &mut body);
            first = first.saturating_add(lanes.max(1));
        }
    }

    /// `dst = opcode(sources)`.
    pub fn op<const N: usize>(&mut self, opcode: Opcode, dst: Value, sources: [Value; N]) {
        self.emit(Instruction::new(opcode, ExecState::SCALAR), dst, &sources);
    }

    /// `dst = source`, converted as the machine does it.
    pub fn mov(&mut self, dst: Value, source: Value) {
        self.op(Opcode::Mov, dst, [source]);
    }

    /// A move that takes no code, if both sides have one layout and the allocator can give them one place.
    pub fn copy(&mut self, dst: Value, source: Value) {
        let is_alike =
            (dst.kind, dst.ty()) == (source.kind, source.ty()) && (dst.is_uniform() || dst.pitch() == source.pitch());
        let is_whole = matches!(dst.kind, Kind::Flag(_)) || self.fills_part(dst) && self.fills_part(source);
        let is_copy = is_alike && is_whole && !self.state.exec.is_predicated() && !self.state.exec.saturate;
        self.writing(dst, |builder| {
            // Fewer lanes than a register serves leave the rest of it as it is.
            let is_copy = is_copy && (dst.is_uniform() || builder.state.exec.width >= dst.span);
            builder.mov_as(if is_copy { mir::Kind::Copy } else { mir::Kind::Plain }, dst, &[source]);
        });
    }

    /// A new flag, which is true in the present lanes where `a` and `b` compare so.
    pub fn compare(&mut self, condition: CondMod, a: Value, b: Value) -> Value {
        let flag = self.flag();
        self.with(|state| state.setting(flag), |builder| builder.test(Opcode::Cmp, condition, [a, b]));
        flag
    }

    /// An instruction whose only result is the state's flag.
    pub(crate) fn test(&mut self, opcode: Opcode, condition: CondMod, sources: [Value; 2]) {
        let widest = sources.map(Value::ty).into_iter().max_by_key(|ty| ty.bytes()).filter(|ty| ty.bytes() > 1);
        let test = Instruction::new(opcode, ExecState::SCALAR).with_cond_mod(condition);
        self.emit(test, Value::null(widest.unwrap_or(Type::W)), &sources);
    }

    /// Writes an instruction like `template`, with these operands and under the state that `dst` calls for. The
    /// template gives the opcode, the function, the condition modifier, the options and `acc_write`.
    #[inline]
    pub fn emit(&mut self, template: Instruction, dst: Value, sources: &[Value]) {
        self.writing(dst, |builder| builder.append(&template.into(), &dst, sources));
    }

    /// A pseudo-instruction that is a move.
    pub(crate) fn mov_as(&mut self, kind: mir::Kind, dst: Value, sources: &[Value]) {
        let template = Inst::from(Instruction::new(Opcode::Mov, ExecState::SCALAR)).with_kind(kind);
        self.writing(dst, |builder| builder.append(&template, &dst, sources));
    }

    /// Writes `inst` with these operands, once for each register that the vectors among them take.
    fn append(&mut self, inst: &Inst, dst: &Value, sources: &[Value]) {
        if sources.len() > 3 {
            return self.fail("an instruction has at most three sources");
        }
        // A test of scalars needs no register for its lanes.
        let is_of_scalars = dst.op.is_null() && sources.iter().all(|it| it.kind == Kind::Scalar || it.is_imm());
        let span = |most: u8, value: &Value| if value.kind == Kind::Lanes { most.min(value.span) } else { most };
        let lanes = sources.iter().fold(span(if is_of_scalars { self.width } else { self.max_lanes() }, dst), span);
        if self.state.exec.offset == 0 && (1..=lanes).contains(&self.state.exec.width) {
            self.push_piece(inst, 0, dst, sources);
        } else {
            self.append_pieces(inst, lanes, dst, sources);
        }
    }

    #[inline(never)]
    fn append_pieces(&mut self, inst: &Inst, lanes: u8, dst: &Value, sources: &[Value]) {
        self.in_pieces(lanes, |builder| builder.push_piece(inst, builder.state.exec.offset, dst, sources));
    }

    /// Writes `inst` with these operands' lanes from `first` on.
    #[inline(always)]
    fn push_piece(&mut self, inst: &Inst, first: u8, dst: &Value, sources: &[Value]) {
        self.push_with(
            inst,
            #[inline(always)]
            |inst| {
                inst.set_operand(0, dst.operand(first));
                for n in 0..3 {
                    let Some(source) = sources.get(n) else { break };
                    inst.set_operand(n + 1, source.operand(first));
                }
            },
        );
    }

    /// Writes an instruction under the present state.
    fn push(&mut self, inst: &Inst) {
        self.push_with(inst, |_| {});
    }

    /// The same, once `edit` has changed it.
    #[inline(always)]
    fn push_with(&mut self, inst: &Inst, edit: impl FnOnce(&mut Inst)) {
        let (State { exec, flag }, line) = (self.state, self.line);
        if exec.offset.saturating_add(exec.width)
            > if exec.no_mask { self.width.max(self.max_lanes()) } else { self.width }
        {
            self.fail("an instruction has lanes that the function lacks");
        }
        self.function.push_with(
            self.block,
            inst,
            #[inline(always)]
            |inst| {
                inst.machine.state = if inst.machine.state.acc_write { exec.writing_accumulator() } else { exec };
                inst.line = line;
                if let Some(flag) = flag.filter(|_| exec.is_predicated() || inst.machine.writes_flag()) {
                    *inst = inst.with_flag(flag);
                }
                edit(inst);
            },
        );
    }

    /// How many instructions the present block has.
    pub(crate) fn position(&self) -> usize {
        self.function.insts(self.block).len()
    }

    #[cold]
    fn fail(&mut self, problem: impl fmt::Display) {
        let index = self.position();
        let message = format_args!("instruction {index} of {}: {problem}", self.block).to_string();
        self.refuse(mir::Error::Invalid(message).into());
    }

    pub(crate) fn refuse(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }
}
