//! Machine instructions on virtual registers, and the state stack under which they are written.

mod val;

use alloc::format;
use alloc::vec::Vec;

use gen_ir::Line;
use gen_isa::{ExecState, Instruction, Opcode, Operand, Predicate, Target, Type};
use gen_regalloc::{self as regalloc, Listing, Reg, Role, Shape};

use self::val::NO_REG;
pub(crate) use self::val::{Kind, Val};
use crate::{Error, Segment};

/// The most lanes in one instruction. A SIMD32 value is two of half the width, as messages want it.
const MAX_LANES: u8 = 16;

/// What is done to an instruction after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patch {
    /// Its immediate becomes a dword of the address that lies `offset` bytes into a segment.
    Segment { segment: Segment, offset: u32, high: bool },
    /// Its immediate becomes the bytes of private memory that each thread has.
    PrivateStride,
    /// It is a send that [`crate::high_address`] expands. In `convergent` code its first lane is on if any is.
    ByHighAddress { convergent: bool },
}

/// Which listing has an operand's register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    None,
    General,
    Flag,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    /// Its operands' addresses count from the start of the first part that each touches.
    pub(crate) inst: Instruction,
    /// For the destination, then the sources.
    pub(crate) classes: [Class; 4],
    /// Whether the state's flag is the first operand in the flags' listing.
    pub(crate) has_flag: bool,
    pub(crate) patch: Option<Patch>,
    pub(crate) line: Option<Line>,
}

#[derive(Clone, Copy)]
struct RegInfo {
    part_bytes: u32,
    /// The lanes that it holds. The next ones are in the next register.
    span: u8,
    /// The parts that have been written.
    written: u8,
}

/// What the instructions being written run under.
#[derive(Clone, Copy)]
pub(crate) struct State {
    pub(crate) exec: ExecState,
    flag: u32,
}

impl State {
    pub(crate) fn lanes(self, width: u8, offset: u8) -> Self {
        Self { exec: self.exec.with_lanes(width, offset), ..self }
    }

    pub(crate) fn unmasked(self) -> Self {
        Self { exec: self.exec.unmasked(), ..self }
    }

    /// Once for the thread.
    pub(crate) fn scalar(self) -> Self {
        self.lanes(1, 0).unmasked()
    }

    pub(crate) fn saturated(self) -> Self {
        Self { exec: self.exec.saturated(), ..self }
    }

    /// With the flag that a condition modifier writes.
    pub(crate) fn flag(self, flag: Val) -> Self {
        Self { flag: flag.reg, ..self }
    }

    /// For the lanes in which a boolean is true.
    pub(crate) fn when(self, flag: Val) -> Self {
        let predicate = if let Kind::Flag(predicate) = flag.kind { predicate } else { Predicate::None };
        let exec = self.exec.predicated(predicate, self.exec.flag);
        Self { exec: if flag.op.is_negated() { exec.inverted() } else { exec }, flag: flag.reg }
    }
}

/// A kernel's instructions so far. Both listings number them as `insts` does.
pub(crate) struct Code {
    pub(crate) target: Target,
    pub(crate) width: u8,
    pub(crate) state: State,
    /// Where the instructions come from that are being written.
    pub(crate) line: Option<Line>,
    pub(crate) insts: Vec<Machine>,
    pub(crate) general: Listing,
    pub(crate) flags: Listing,
    regs: Vec<RegInfo>,
    flags_written: Vec<bool>,
    pub(crate) global_atomics: bool,
    pub(crate) uses_address_space: bool,
    pub(crate) fault: Option<Error>,
}

impl Code {
    pub(crate) fn new(target: Target, width: u8, room: usize) -> Self {
        Self {
            target,
            width,
            state: State { exec: ExecState::new(width), flag: NO_REG },
            line: None,
            insts: Vec::with_capacity(room),
            general: Listing::with_capacity(room),
            flags: Listing::with_capacity(room),
            regs: Vec::with_capacity(room),
            flags_written: Vec::new(),
            global_atomics: false,
            uses_address_space: false,
            fault: None,
        }
    }

    /// Runs `body` under a state made from the present one.
    pub(crate) fn with<R>(&mut self, change: impl FnOnce(State) -> State, body: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.state;
        self.state = change(outer);
        let result = body(self);
        self.state = outer;
        result
    }

    /// Runs `body` once for the thread if `dst` is uniform, else under the current lanes.
    pub(crate) fn writing<R>(&mut self, dst: Val, body: impl FnOnce(&mut Self) -> R) -> R {
        self.with(|state| if matches!(dst.kind, Kind::Scalar | Kind::Flag(_)) { state.scalar() } else { state }, body)
    }

    /// Runs `body` for each run of at most `lanes` of the current lanes.
    pub(crate) fn in_pieces(&mut self, lanes: u8, mut body: impl FnMut(&mut Self)) {
        let ExecState { width, offset, .. } = self.state.exec;
        for first in (offset..offset + width).step_by(lanes.into()) {
            self.with(|state| state.lanes(lanes.min(width), first), &mut body);
        }
    }

    /// The lanes in one instruction and one register.
    pub(crate) fn span(&self) -> u8 {
        self.width.min(MAX_LANES)
    }

    /// A register for each `span` lanes.
    pub(crate) fn registers(&mut self, shape: Shape, span: u8, kind: Kind, ty: Type) -> Val {
        let reg = self.regs.len() as u32;
        for _ in 0..self.width / span {
            self.general.add_reg(shape);
            self.regs.push(RegInfo { part_bytes: shape.part_bytes(), span, written: 0 });
        }
        Val { reg, kind, op: Operand::grf(0, ty) }
    }

    /// `parts` values for each lane, with the lanes `pitch` bytes apart.
    pub(crate) fn vector(&mut self, ty: Type, pitch: u32, parts: u8) -> Val {
        let bytes = (pitch * u32::from(self.span())).max(self.target.register_bytes());
        let val = self.registers(Shape::new(bytes).parts(parts).lanes(pitch as u8), self.span(), Kind::Lanes, ty);
        val.map(|op| op.with_stride((pitch >> ty.log2_bytes()) as u8))
    }

    /// A temporary with elements `pitch` bytes apart; one scalar if it is `uniform`.
    pub(crate) fn spaced(&mut self, uniform: bool, ty: Type, pitch: u32) -> Val {
        if !uniform {
            return self.vector(ty, pitch, 1);
        }
        let val = self.registers(Shape::new(pitch.max(4)), self.width, Kind::Scalar, ty);
        val.map(|op| op.with_stride((pitch >> ty.log2_bytes()) as u8))
    }

    /// A temporary in the usual layout: packed, but for bytes, which only a plain move could write so.
    pub(crate) fn temp(&mut self, uniform: bool, ty: Type) -> Val {
        self.spaced(uniform, ty, ty.bytes().max(2))
    }

    /// Whole registers with no lanes.
    pub(crate) fn raw(&mut self, shape: Shape, ty: Type) -> Val {
        self.registers(shape.aligned(self.target.register_bytes()), self.width, Kind::Raw, ty)
    }

    pub(crate) fn flag_type(&self) -> Type {
        if self.width > 16 { Type::UD } else { Type::UW }
    }

    pub(crate) fn flag(&mut self) -> Val {
        self.flags_written.push(false);
        let Reg(reg) = self.flags.add_reg(Shape::new(self.flag_type().bytes()));
        Val { reg, kind: Kind::Flag(Predicate::Normal), op: Operand::flag(gen_isa::Flag::F0_0, self.flag_type()) }
    }

    /// One lane's element of `val`, as a scalar.
    pub(crate) fn element(&self, val: Val, lane: u8) -> Val {
        let span = self.regs[val.reg as usize].span;
        Val { reg: val.reg + u32::from(lane / span), kind: Kind::Scalar, op: val.op.lane((lane % span).into()) }
    }

    /// Says whether the next write of `val`'s registers keeps the rest of them, or starts a new value.
    pub(crate) fn set_written(&mut self, val: Val, written: bool) {
        let count = self.width / self.regs[val.reg as usize].span;
        self.regs[val.reg as usize..][..count.into()]
            .iter_mut()
            .for_each(|info| info.written = if written { u8::MAX } else { 0 });
    }

    /// Whether `val` is all of one part, in the layout that its register declares.
    pub(crate) fn fills_part(&self, val: Val) -> bool {
        let Some(info) = self.regs.get(val.reg as usize).filter(|_| val.op.is_grf() && !val.op.has_modifier()) else {
            return false;
        };
        let (offset, unit) = (val.op.grf_address(self.target).unwrap_or(0), self.target.register_bytes());
        match val.kind {
            Kind::Scalar => offset == 0 && info.part_bytes == val.ty().bytes().max(4),
            Kind::Lanes => {
                offset.is_multiple_of(info.part_bytes)
                    && info.span == self.span()
                    && (val.pitch() * u32::from(info.span)).max(unit) == info.part_bytes
            }
            _ => false,
        }
    }

    pub(crate) fn op<const N: usize>(&mut self, opcode: Opcode, dst: Val, sources: [Val; N]) {
        self.emit(Instruction::new(opcode, ExecState::SCALAR), dst, &sources);
    }

    pub(crate) fn mov(&mut self, dst: Val, src: Val) {
        self.op(Opcode::Mov, dst, [src]);
    }

    /// A move that the allocator may remove, if both sides have one layout.
    pub(crate) fn copy(&mut self, dst: Val, src: Val) {
        let same =
            dst.kind == src.kind && dst.ty() == src.ty() && (dst.kind != Kind::Lanes || dst.pitch() == src.pitch());
        let whole = matches!(dst.kind, Kind::Flag(_)) || self.fills_part(dst) && self.fills_part(src);
        self.writing(dst, |code| {
            code.split(Instruction::new(Opcode::Mov, ExecState::SCALAR), dst, &[src], same && whole)
        });
    }

    /// Writes `inst` with these operands, under the state that `dst` calls for.
    pub(crate) fn emit(&mut self, inst: Instruction, dst: Val, sources: &[Val]) {
        self.writing(dst, |code| code.split(inst, dst, sources, false));
    }

    /// Marks the instruction that was written last.
    pub(crate) fn patch_last(&mut self, patch: Patch) {
        self.insts.last_mut().into_iter().for_each(|last| last.patch = Some(patch));
    }

    /// One instruction for each register that the widest operands take.
    fn split(&mut self, inst: Instruction, dst: Val, sources: &[Val], is_copy: bool) {
        let mut vals = [dst, Val::NONE, Val::NONE, Val::NONE];
        vals[1..=sources.len()].copy_from_slice(sources);
        let spans = vals.iter().filter(|val| val.kind == Kind::Lanes).map(|val| self.regs[val.reg as usize].span);
        self.in_pieces(spans.fold(MAX_LANES, u8::min), |code| code.push(inst, &vals, is_copy));
    }

    /// Ends a block with an instruction that stands for its branches, and reads what those and spill code need.
    pub(crate) fn end_block(&mut self, block: regalloc::Block, condition: Option<Val>, header: Val) {
        let when = |state: State| condition.map_or(state, |flag| state.when(flag)).scalar();
        self.with(when, |code| code.push(Instruction::NOP, &[Val::NONE, header, Val::NONE, Val::NONE], false));
        self.general.end_block(block);
        self.flags.end_block(block);
    }

    pub(crate) fn push(&mut self, mut inst: Instruction, vals: &[Val; 4], is_copy: bool) {
        let State { exec, flag } = self.state;
        inst.state = if inst.state.acc_write { exec.writing_accumulator() } else { exec };
        self.verify(&inst, vals[0]);
        let unused = regalloc::Operand::read(Reg(0));
        let (mut general, mut flags, mut counts) = ([unused; 4], [unused; 4], [0; 2]);
        let has_flag = exec.is_predicated() || inst.writes_flag();
        if has_flag {
            flags[0] = self.flag_operand(flag, inst.writes_flag());
            counts[1] = 1;
        }
        let mut classes = [Class::None; 4];
        for (n, &val) in vals.iter().enumerate() {
            let mut op = val.op;
            if let Kind::Flag(_) = val.kind {
                (flags[counts[1]], classes[n]) = (self.flag_operand(val.reg, n == 0), Class::Flag);
                counts[1] += 1;
            } else if val.kind != Kind::Physical {
                (general[counts[0]], classes[n]) = (self.general_operand(&inst, vals, n, &mut op), Class::General);
                counts[0] += 1;
            }
            match n {
                0 if op != Operand::NONE => inst.dst = op.as_destination(),
                0 => {}
                _ => inst.src[n - 1] = if val.kind == Kind::Scalar || inst.opcode.is_send() { op.scalar() } else { op },
            }
        }
        for (listing, operands) in [(&mut self.general, &general[..counts[0]]), (&mut self.flags, &flags[..counts[1]])]
        {
            match *operands {
                [to, from] if is_copy && to.role() == Role::Def => listing.push_copy(to, from),
                _ => listing.push(operands.iter().copied()),
            };
        }
        self.insts.push(Machine { inst, classes, has_flag, patch: None, line: self.line });
    }

    /// A scalar register holds one value for all lanes, so writing it at full width would overrun it, and writing it
    /// under the mask would skip it whenever the first lane is off.
    fn verify(&mut self, inst: &Instruction, dst: Val) {
        if matches!(dst.kind, Kind::Scalar | Kind::Flag(_)) && (inst.state.width != 1 || !inst.state.no_mask) {
            let name = inst.opcode.name();
            self.fault.get_or_insert_with(|| {
                Error::Internal(format!("`{name}` writes a scalar register in lanes or under the mask"))
            });
        }
    }

    fn flag_operand(&mut self, reg: u32, writes: bool) -> regalloc::Operand {
        let role = match writes {
            false => Role::Read,
            true if core::mem::replace(&mut self.flags_written[reg as usize], true) => Role::Update,
            true => Role::Def,
        };
        regalloc::Operand::new(Reg(reg), role)
    }

    /// What the allocator must know of operand `n`. Leaves in `op` the operand for the current lanes.
    fn general_operand(
        &mut self,
        inst: &Instruction,
        vals: &[Val; 4],
        n: usize,
        op: &mut Operand,
    ) -> regalloc::Operand {
        let (val, ExecState { width, offset, .. }) = (vals[n], inst.state);
        let span = self.regs[val.reg as usize].span;
        let reg = val.reg + u32::from(offset >> span.trailing_zeros());
        let info = &mut self.regs[reg as usize];
        if val.kind == Kind::Lanes {
            *op = op.lane((offset & (span - 1)).into());
        }
        let (mut first, mut count) = (0, 1);
        if let Some(start) = op.grf_address(self.target) {
            let sent = inst
                .send_info()
                .and_then(|info| [info.response_registers(), info.src0_registers(), info.src1_registers(), Some(1)][n]);
            let end = start
                + sent.map_or_else(
                    || if val.kind == Kind::Scalar { 1 } else { op.extent(width) },
                    |registers| registers * self.target.register_bytes(),
                );
            if end > info.part_bytes {
                first = start / info.part_bytes;
                count = end.div_ceil(info.part_bytes) - first;
                let moved = Operand::grf_at(start - first * info.part_bytes, op.ty()).with_region(op.region());
                *op = moved.with_modifiers(op.is_negated(), op.is_abs()).with_mme(op.mme());
            }
        }
        let role = if n == 0 {
            let parts = (((1u32 << count) - 1) << first) as u8;
            let fresh = info.written & parts == 0;
            info.written |= parts;
            if fresh { Role::Def } else { Role::Update }
        } else {
            // The encoder or the hardware may do the lanes in two steps, of which the first must not change what the
            // second reads. With the same bytes for each lane, it cannot.
            let dst = vals[0];
            let aligned = (val.kind, dst.kind) == (Kind::Lanes, Kind::Lanes)
                && val.pitch() == dst.pitch()
                && span == self.regs[dst.reg as usize].span;
            // A send with a third source is repeated, and reads its payload again after a part of the response.
            let safe = if inst.opcode.is_send() { vals[3] == Val::NONE } else { aligned || width == 1 };
            if safe || dst.kind == Kind::Physical { Role::Read } else { Role::LateRead }
        };
        regalloc::Operand::new(Reg(reg), role).parts(first as u8, count as u8)
    }
}
