//! Replacing pointers by integers, and each access by one that names its kind of memory.
//!
//! A pointer that can only point into one object becomes its offset there, of which most accesses need only the low
//! dword. Any other is a full address, in which a tag in the high dword marks local and private memory.
//!
//! On a target without doubles, where by now they are only moved, they become integers too.

use gen_ir::backend::{Memory, Provided, Rule, Writer, class_of_object};
use gen_ir::{Access, Axis, Builtin, Function, Id, Inst, IntCond, Intrinsic, Op, ParamKind, Space, Type};
use gen_mir::Segment;

use super::frame::{Frame, Home, Homes};
use super::objects::Objects;
use super::{lock, work_item};
use crate::context::Context;

/// No canonical address has these high dwords.
const LOCAL_TAG: u64 = 0x8000_0001;
const PRIVATE_TAG: u64 = 0x8000_0002;
/// The bits of r0.5 that locate the thread's scratch space.
const SCRATCH_POINTER: u64 = 0xFFFF_FC00;
/// How deep the arithmetic of an offset is narrowed at once.
const NARROWED_DEPTH: u32 = 3;

pub(super) struct Pointers<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) old: &'a Function,
    pub(super) objects: &'a Objects<'a>,
    pub(super) homes: &'a Homes<'a>,
    pub(super) frame: &'a Frame,
}

/// Where an access goes: an `i32` offset, or for [`Memory::A64`] a pointer.
#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    at: Id,
    /// The object and the offset in it, where the address does not grow with that byte for byte.
    source: Option<(Home, Id)>,
}

impl Address {
    fn new(memory: Memory, at: Id) -> Self {
        Self { memory, at, source: None }
    }
}

fn provided(out: &mut Writer, which: Provided, ty: Type) -> Id {
    out.inst(Op::Lowered(which), ty, &[])
}

fn low(out: &mut Writer, wide: Id) -> Id {
    narrowed(out, wide, NARROWED_DEPTH)
}

/// The low dword of an offset, computed in dwords as far as `depth`. Legalisation would come to the same, but only
/// after it had expanded the high halves that nothing needs.
fn narrowed(out: &mut Writer, wide: Id, depth: u32) -> Id {
    let inst = out.function()[wide];
    match (inst.op(), inst.args()) {
        _ if depth == 0 || inst.ty() != Type::I64 => out.resize(Op::ZExt, Type::I32, wide),
        (op @ (Op::Add | Op::Sub | Op::Mul), &[a, b]) => {
            let operands = [a, b].map(|each| narrowed(out, each, depth - 1));
            out.op(op, operands)
        }
        (Op::Shl, &[a, count]) if out.function().constant(count).is_some_and(|count| count < 32) => {
            let a = narrowed(out, a, depth - 1);
            out.op(Op::Shl, [a, count])
        }
        _ => out.convert(Op::Trunc, Type::I32, wide),
    }
}

impl Rule for Pointers<'_> {
    /// Copies the parameters that cannot stay in the payload to private memory.
    fn prologue(&mut self, out: &mut Writer) {
        if self.frame.has_lock {
            lock::open(out);
        }
        let params = self.old.kernel().map_or(&[][..], |kernel| &kernel.params);
        for (root, _) in self.objects.used_roots() {
            let (Op::Param(param), Some(home @ Home::Private(_))) = (self.old[root].op(), self.homes[root]) else {
                continue;
            };
            let ParamKind::Bytes { size, .. } = params[param as usize].kind else { continue };
            let access = Access::new(Space::Private, 4).with_class(class_of_object(self.old, root));
            for offset in (0..size).step_by(4) {
                let offset = out.constant(Type::I64, offset.into());
                let [from, to] = [Home::Argument(param as u16), home].map(|home| self.in_object(out, home, offset));
                let word = self.load(out, from, access, Type::I32);
                self.store(out, to, access, word);
            }
        }
    }

    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        let (op, olds) = (inst.op(), inst.args());
        let is_soft = inst.ty() == Type::F64 && !self.context.target.has_fp64();
        let ty = if inst.ty() == Type::Ptr || is_soft { Type::I64 } else { inst.ty() };
        let rooted = inst.ty() == Type::Ptr && self.objects.root(old).is_some();
        match op {
            _ if rooted && op.is_leaf() => out.constant(ty, 0),
            Op::Builtin(Builtin::LocalId(axis)) if axis != Axis::X && self.frame.row_lanes.is_some() => {
                work_item::first_local_id(out, axis)
            }
            Op::Builtin(builtin) => work_item::builtin(out, builtin),
            Op::Param(_) if is_soft => {
                let double = out.inst(op, inst.ty(), &[]);
                out.convert(Op::Bitcast, ty, double)
            }
            Op::Intrinsic(Intrinsic::PrintfBuffer, _) => self.given_address(out, Provided::PrintfBuffer),
            Op::Intrinsic(Intrinsic::PrintfString, _) => self.string(out, self.old.operands(old)[0], args[0]),
            Op::Intrinsic(which, _) if which.takes_rectangle() => {
                let (address, mut operands) = (self.number(out, self.old.operands(old)[0], args[0]), args.to_vec());
                operands[0] = out.convert(Op::Bitcast, Type::Ptr, address);
                out.intrinsic(which, &operands)
            }
            Op::PtrAdd => out.inst(Op::Add, ty, args),
            Op::Trunc if ty == Type::I32 => low(out, args[0]),
            Op::ICmp(cond)
                if self.objects.root(olds[0]).is_some_and(|root| Some(root) == self.objects.root(olds[1])) =>
            {
                out.inst(Op::ICmp(signed(cond)), ty, args)
            }
            Op::Load(access) => {
                let address = self.address(out, access.space(), olds[0], args[0]);
                self.load(out, address, self.classified(access, olds[0]), ty)
            }
            Op::Store(access) => {
                let (address, value) =
                    (self.address(out, access.space(), olds[0], args[0]), self.number(out, olds[1], args[1]));
                self.store(out, address, self.classified(access, olds[0]), value)
            }
            Op::Atomic(how, space) => {
                let Address { memory, at, .. } = if ty == Type::I64 {
                    // Only the messages with 64-bit addresses have this size.
                    let (address, zero) = (self.number(out, olds[0], args[0]), out.constant(Type::I32, 0));
                    self.stateless(out, address, zero, false)
                } else {
                    self.address(out, space, olds[0], args[0])
                };
                out.inst(Op::Atomic(how, for_write(memory)), ty, &[at, args[1], args[args.len() - 1]][..args.len()])
            }
            Op::InSpace(space) => {
                let address = self.number(out, olds[0], args[0]);
                let high = out.op(Op::High, [address]);
                let [local, private] =
                    [LOCAL_TAG, PRIVATE_TAG].map(|tag| out.op_with(Op::ICmp(IntCond::Eq), high, tag));
                let either = out.op(Op::Or, [local, private]);
                match space {
                    Space::Local => local,
                    Space::Private => private,
                    _ => out.op(Op::Not, [either]),
                }
            }
            _ if rooted || olds.iter().all(|&old| self.objects.root(old).is_none()) => out.inst(op, ty, args),
            _ => {
                let mut numbers = [args[0]; 3];
                (0..args.len()).for_each(|n| numbers[n] = self.number(out, olds[n], args[n]));
                out.inst(op, ty, &numbers[..args.len()])
            }
        }
    }

    fn send(&mut self, out: &mut Writer, phi: Id, from: Id, value: Id) -> (Id, Option<Id>) {
        (if self.objects.root(phi).is_some() { value } else { self.number(out, from, value) }, None)
    }
}

/// The space of a write. One to constants is undefined only if it runs, so it must still be well typed.
fn for_write(memory: Memory) -> Space {
    if let Memory::A64 { .. } = memory { Space::Global } else { memory.into() }
}

/// Offsets may be negative where addresses cannot.
fn signed(cond: IntCond) -> IntCond {
    match cond {
        IntCond::LtU => IntCond::LtS,
        IntCond::LeU => IntCond::LeS,
        IntCond::GtU => IntCond::GtS,
        IntCond::GeU => IntCond::GeS,
        other => other,
    }
}

impl Pointers<'_> {
    fn home(&self, pointer: Id) -> Option<Home> {
        self.homes[self.objects.root(pointer)?]
    }

    /// `access`, with what the alias analysis will no longer see of `pointer`.
    fn classified(&self, access: Access, pointer: Id) -> Access {
        access.with_class(self.objects.root(pointer).and_then(|root| class_of_object(self.old, root)))
    }

    /// `value`, which stands for `old`; if that is an offset, the full address.
    fn number(&self, out: &mut Writer, old: Id, value: Id) -> Id {
        let Some(home) = self.home(old) else { return value };
        let base = self.base(out, home);
        out.op(Op::Add, [base, value])
    }

    /// An address that the driver provides, as `i64`.
    fn given_address(&self, out: &mut Writer, which: Provided) -> Id {
        let address = provided(out, which, if self.context.target.has_a64() { Type::I64 } else { Type::I32 });
        out.convert(Op::ZExt, Type::I64, address)
    }

    /// The full address of an object.
    fn base(&self, out: &mut Writer, home: Home) -> Id {
        match home {
            Home::Buffer { param, .. } => self.given_address(out, Provided::BufferAddress(param)),
            Home::LocalParam(param) => {
                let offset = provided(out, Provided::LocalOffset(param), Type::I32);
                let halves =
                    [out.op_with(Op::Add, offset, self.frame.local_bytes.into()), out.constant(Type::I32, LOCAL_TAG)];
                out.inst(Op::Pack, Type::I64, &halves)
            }
            Home::Local(offset) => out.constant(Type::I64, LOCAL_TAG << 32 | u64::from(offset)),
            Home::Private(offset) => out.constant(Type::I64, PRIVATE_TAG << 32 | u64::from(offset)),
            Home::Data { segment, offset, .. } => {
                let start = self.segment(out, segment);
                out.op_with(Op::Add, start, offset.into())
            }
            // Their addresses are never needed.
            Home::Array { .. }
            | Home::UniformArray(_)
            | Home::Table(_)
            | Home::Argument(_)
            | Home::Interleaved { .. } => out.constant(Type::I64, 0),
        }
    }

    fn segment(&self, out: &mut Writer, segment: Segment) -> Id {
        let halves = [false, true].map(|high| match high && !self.context.target.has_a64() {
            true => out.constant(Type::I32, 0),
            false if segment == Segment::Strings => provided(out, Provided::StringsAddress { high }, Type::I32),
            false => {
                provided(out, Provided::SegmentAddress { constant: segment == Segment::Constants, high }, Type::I32)
            }
        });
        out.inst(Op::Pack, Type::I64, &halves)
    }

    /// Where the host has its copy of the string at a pointer. One that is no constant becomes the NUL after them all.
    fn string(&self, out: &mut Writer, old: Id, value: Id) -> Id {
        let end = u64::from(self.context.data.size(Segment::Constants));
        let offset = match self.home(old) {
            Some(Home::Data { segment: Segment::Constants, offset, .. }) => out.op_with(Op::Add, value, offset.into()),
            None if end > 0 => {
                let start = self.segment(out, Segment::Constants);
                out.op(Op::Sub, [value, start])
            }
            _ => out.constant(Type::I64, end),
        };
        let terms = [self.segment(out, Segment::Strings), out.op_with(Op::MinU, offset, end)];
        out.op(Op::Add, terms)
    }

    fn address(&self, out: &mut Writer, space: Space, old: Id, value: Id) -> Address {
        match (self.home(old), space) {
            (Some(home), _) => self.in_object(out, home, value),
            (None, Space::Local) => Address::new(Memory::Local, low(out, value)),
            (None, Space::Private) => self.in_object(out, Home::Private(0), value),
            (None, _) => {
                let zero = out.constant(Type::I32, 0);
                self.stateless(out, value, zero, space == Space::Constant)
            }
        }
    }

    fn in_object(&self, out: &mut Writer, home: Home, offset: Id) -> Address {
        let within = low(out, offset);
        let (memory, at) = match home {
            Home::Buffer { param, surface: Some(index), constant, has_offset } => {
                let start = if has_offset {
                    provided(out, Provided::SurfaceOffset(param), Type::I32)
                } else {
                    out.constant(Type::I32, 0)
                };
                (Memory::Surface { index, constant }, out.op(Op::Add, [within, start]))
            }
            Home::Buffer { constant, .. } => {
                let (base, (offset, bytes)) = (self.base(out, home), split_constant(out, offset));
                let (address, zero) = (out.op(Op::Add, [base, offset]), out.constant(Type::I32, 0));
                let address = self.stateless(out, address, zero, constant);
                return displaced(out, address, bytes);
            }
            Home::Data { global, segment, offset } if let Some(page) = self.context.data.page(global) => {
                let constant = segment == Segment::Constants;
                let start = provided(out, Provided::SegmentAddress { constant, high: false }, Type::I32);
                let (within, bytes) = split_constant(out, within);
                let address = Address::new(Memory::Page { page, constant }, out.op(Op::Add, [start, within]));
                return displaced(out, address, bytes + i64::from(offset));
            }
            Home::Data { segment, offset, .. } => {
                let (base, within) = (self.segment(out, segment), out.op_with(Op::Add, within, offset.into()));
                return self.stateless(out, base, within, segment == Segment::Constants);
            }
            Home::Local(_) | Home::LocalParam(_) => {
                let base = self.base(out, home);
                let base = out.op(Op::Low, [base]);
                (Memory::Local, out.op(Op::Add, [base, within]))
            }
            Home::Private(start) => {
                let lane = out.inst(Op::Builtin(Builtin::Lane), Type::I32, &[]);
                let frame = out.op_with(Op::Mul, lane, self.frame.lane_bytes.into());
                let within = out.op_with(Op::Add, within, start.into());
                return self.in_thread_memory(out, frame, within);
            }
            Home::Interleaved { start, cell_bytes } => {
                let [lane, width] =
                    [Builtin::Lane, Builtin::SubgroupWidth].map(|of| out.inst(Op::Builtin(of), Type::I32, &[]));
                let (cells, bytes, in_cell) = split_at_cell(out, within, cell_bytes);
                let row = out.op_with(Op::Mul, width, (i64::from(self.frame.lane_bytes + start) + bytes) as u64);
                let (column, rows) = (out.op_with(Op::Mul, lane, cell_bytes.into()), out.op(Op::Mul, [cells, width]));
                let within = out.op(Op::Add, [row, rows]);
                let within = out.op(Op::Add, [within, in_cell]);
                return Address { source: Some((home, offset)), ..self.in_thread_memory(out, column, within) };
            }
            Home::Array { index, cell_bytes } => {
                (Memory::Array(index), out.op_with(Op::Mul, within, (4 / cell_bytes).into()))
            }
            Home::UniformArray(index) => (Memory::UniformArray(index), within),
            Home::Table(index) => (Memory::Table(index), within),
            Home::Argument(param) => (Memory::Argument(param), within),
        };
        Address::new(memory, at)
    }

    /// The private memory at `within` of the work-item whose own starts at `frame` of the thread's.
    fn in_thread_memory(&self, out: &mut Writer, frame: Id, within: Id) -> Address {
        let (target, state) = (self.context.target, provided(out, Provided::ThreadState, Type::I32));
        let thread = if self.frame.private_in_scratch {
            // The load/store cache's surface starts with the thread's own.
            out.op_with(Op::And, state, if target.has_load_store_cache() { 0 } else { SCRATCH_POINTER })
        } else {
            let id = match target.thread_id_fields() {
                [] => out.op_with(Op::And, state, target.thread_id_mask().into()),
                _ => provided(out, Provided::ThreadNumber, Type::I32),
            };
            let stride = provided(out, Provided::PrivateStride, Type::I32);
            let [id, stride] = [id, stride].map(|factor| out.convert(Op::ZExt, Type::I64, factor));
            let (base, distance) = (self.given_address(out, Provided::PrivateBase), out.op(Op::Mul, [id, stride]));
            let thread = out.op(Op::Add, [base, distance]);
            if self.context.target.has_a64() {
                let offset = out.op(Op::Add, [frame, within]);
                return self.stateless(out, thread, offset, false);
            }
            low(out, thread)
        };
        let own = out.op(Op::Add, [thread, frame]);
        Address::new(Memory::Private, out.op(Op::Add, [own, within]))
    }

    /// The memory at an `i64` address plus an `i32` that is not negative.
    fn stateless(&self, out: &mut Writer, base: Id, offset: Id, constant: bool) -> Address {
        if !self.context.target.has_a64() {
            let base = low(out, base);
            return Address::new(Memory::Stateless { constant }, out.op(Op::Add, [base, offset]));
        }
        // The constant goes last, so that neighbouring accesses share the rest. That rest may be negative.
        let (offset, bytes) = split_constant(out, offset);
        let offset = out.convert(if bytes == 0 { Op::ZExt } else { Op::SExt }, Type::I64, offset);
        let base = out.convert(Op::Bitcast, Type::Ptr, base);
        let address = Address::new(Memory::A64 { constant }, out.op(Op::PtrAdd, [base, offset]));
        displaced(out, address, bytes)
    }

    /// The address `bytes` further on in the same object.
    fn further(&self, out: &mut Writer, address: Address, bytes: u32) -> Address {
        match address.source {
            Some((home @ Home::Interleaved { .. }, offset)) => {
                let offset = out.op_with(Op::Add, offset, bytes.into());
                self.in_object(out, home, offset)
            }
            _ => displaced(out, address, bytes.into()),
        }
    }

    /// Messages move dwords at most, so a wider value takes two accesses, which are merged again later.
    fn load(&self, out: &mut Writer, address: Address, access: Access, ty: Type) -> Id {
        let bytewise = address.memory.is_in_registers() && access.align() < ty.bytes().min(4);
        let Some(half) = Type::int(ty.bits() / 2).filter(|_| ty.bytes() == 8 || bytewise) else {
            return out.inst(Op::Load(access.with_space(address.memory.into())), ty, &[address.at]);
        };
        let halves = [0, half.bytes()].map(|offset| {
            let address = self.further(out, address, offset);
            self.load(out, address, access.at_offset(offset), half)
        });
        if ty.bytes() == 8 {
            return out.inst(Op::Pack, ty, &halves);
        }
        let [low, high] = halves.map(|half| out.convert(Op::ZExt, ty.to_int(), half));
        let high = out.op_with(Op::Shl, high, half.bits().into());
        let whole = out.op(Op::Or, [low, high]);
        out.convert(Op::Bitcast, ty, whole)
    }

    fn store(&self, out: &mut Writer, address: Address, access: Access, value: Id) -> Id {
        if out.ty(value).bytes() < 8 {
            return out.op(Op::Store(access.with_space(for_write(address.memory))), [address.at, value]);
        }
        let [low, high] = [Op::Low, Op::High].map(|half| out.op(half, [value]));
        self.store(out, address, access, low);
        let address = self.further(out, address, 4);
        self.store(out, address, access.at_offset(4), high)
    }
}

/// An integer as the sum of a value and a constant that fits in 32 bits.
fn split_constant(out: &mut Writer, sum: Id) -> (Id, i64) {
    let (inst, ty) = (out.function()[sum], out.ty(sum));
    let small =
        |id: Id| out.function().constant(id).map(|bits| ty.signed(bits)).filter(|&bytes| i32::try_from(bytes).is_ok());
    match (inst.op(), inst.args()) {
        (Op::Const(_), _) if let Some(bytes) = small(sum) => (out.constant(ty, 0), bytes),
        (Op::Add, &[rest, k]) if let Some(bytes) = small(k) => (rest, bytes),
        _ => (sum, 0),
    }
}

/// An offset as three terms: a value and a constant, which are whole cells, and the offset within a cell. An access is
/// aligned to its size, so it starts at a cell of up to a dword.
fn split_at_cell(out: &mut Writer, offset: Id, cell_bytes: u32) -> (Id, i64, Id) {
    let ((rest, bytes), mask) = (split_constant(out, offset), u64::from(cell_bytes - 1));
    if cell_bytes <= 4 {
        return (rest, bytes, out.constant(Type::I32, 0));
    }
    if out.function().known_zeros(rest) & mask == mask {
        return (rest, bytes & !mask as i64, out.constant(Type::I32, bytes as u64 & mask));
    }
    (out.op_with(Op::And, offset, !mask), 0, out.op_with(Op::And, offset, mask))
}

fn displaced(out: &mut Writer, address: Address, bytes: i64) -> Address {
    let (op, ty) = if out.ty(address.at) == Type::Ptr { (Op::PtrAdd, Type::I64) } else { (Op::Add, Type::I32) };
    let bytes = out.constant(ty, bytes as u64);
    Address { at: out.op(op, [address.at, bytes]), ..address }
}
