//! Loads, stores and atomics.

use gen_ir::backend::{Memory, split_address};
use gen_ir::{self as ir, Id, Op};
use gen_isa::{AtomicOp, Caching, Opcode, Type};
use gen_mir::{self as mir, Data, Hints, Message, Operation, Space};
use smallvec::SmallVec;

use super::Selector;
use super::operand::raw_type;
use crate::builder::{Builder, Kind, Sender, Value};
use crate::data::{PAGE_BYTES, segment};
use crate::kernel::grouping::{Form, Member};

/// A message's address: that of an access, which is `base` plus `offset`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) memory: Memory,
    pub(super) id: Id,
    pub(super) base: Option<Id>,
    pub(super) offset: i64,
    /// What the message tells the load/store cache.
    pub(super) hints: Hints,
}

impl Address {
    /// Whether a thread with no active lanes, whose registers may hold anything, can read it without a fault.
    pub(super) fn is_safe_to_speculate(self) -> bool {
        self.base.is_none() && !self.memory.can_fault()
    }
}

/// A value for a payload, and its offset among a lane's bytes there.
type Datum = (Id, u32);

/// The components of a response, each of which has room for `lanes` lanes.
#[derive(Clone, Copy)]
pub(super) struct Response {
    pub(super) whole: Value,
    pub(super) lanes: u8,
}

impl Selector<'_> {
    pub(super) fn access(&mut self, id: Id) {
        let inst = &self.function[id];
        let (Op::Load(access) | Op::Store(access)) = inst.op() else { return };
        match (access.space().memory(), inst.args()) {
            (Memory::Array(index), &[address, value]) => return self.store_to_array(index, address, value),
            (Memory::UniformArray(index), &[address, value]) => {
                return self.store_to_uniform_array(index, address, value);
            }
            (memory, _) if memory.is_in_registers() => {
                let value = self.load_from_registers(id, memory);
                return self.define(id, value);
            }
            _ => {}
        }
        let members = self.usage.groups.led_by(id);
        let (Some(first), Some(last)) = (members.first(), members.last()) else { return };
        let address = self.address_of(first);
        let bytes = (last.offset - first.offset) as u32 + last.bytes;
        let offset_of = |member: &Member| (member.offset - first.offset) as u32;
        let channels = || members.iter().fold(0u8, |mask, member| mask | 1 << (offset_of(member) / 4));
        let data = match members.iter().map(|member| member.bytes).sum::<u32>() {
            used if used < bytes => Data::Channels(channels()),
            _ if bytes >= 4 && first.align >= 4 => Data::Dwords((bytes / 4) as u8),
            _ => Data::Bytes(bytes as u8),
        };
        if first.is_store {
            let values: SmallVec<[Datum; 16]> =
                members.iter().map(|it| (self.function[it.id].args()[1], offset_of(it))).collect();
            if members.iter().all(|member| self.is_uniform(member.id)) && first.memory.is_shared() {
                self.for_thread(Operation::Store(data), address, &values);
            } else {
                self.for_lanes(Operation::Store(data), address, &values);
            }
            return;
        }
        let Response { whole, lanes } = match first.form {
            Form::Block => self.load_block(address, bytes),
            Form::Gather => self.gather(address, bytes, first.align),
            Form::Row => self.load_row(address),
            Form::Components if self.is_uniform(id) => self.for_thread(Operation::Load(data), address, &[]),
            Form::Components => self.for_lanes(Operation::Load(data), address, &[]),
        };
        for member in members {
            let (offset, ty) = (offset_of(member), raw_type(self.function[member.id].ty()));
            let place = match (first.form, data) {
                (Form::Components, Data::Channels(mask)) => {
                    let index = (mask & !(u8::MAX << (offset / 4))).count_ones();
                    self.out.component(whole, lanes, index).view(ty, offset % 4)
                }
                (Form::Components, _) => self.out.component(whole, lanes, offset / 4).view(ty, offset % 4),
                _ => whole.view(ty, offset),
            };
            self.define(member.id, place);
        }
    }

    /// The address of a group's message.
    fn address_of(&self, &Member { memory, id, base, offset, is_displaced, .. }: &Member) -> Address {
        let caching = match memory {
            Memory::Local | Memory::Private => Caching::DEFAULT,
            _ if !self.out.target.has_load_store_cache() => Caching::DEFAULT,
            // Each subslice has an L1 of its own, which does not see the others' writes.
            _ if self.function[id].op().effects().intersects(ir::Effects::VOLATILE) => Caching::L3_ONLY,
            _ if memory.is_constant() => Caching::CACHED,
            _ => Caching::DEFAULT,
        };
        match base.filter(|_| is_displaced) {
            Some(id) => Address { memory, id, base, offset: 0, hints: Hints { offset: offset as i32, caching } },
            None => {
                Address { memory, id: self.function[id].args()[0], base, offset, hints: Hints { offset: 0, caching } }
            }
        }
    }

    pub(super) fn atomic(&mut self, id: Id, how: ir::AtomicOp, space: ir::Space) -> Value {
        let (ty, args) = (self.function[id].ty(), self.function[id].args());
        let step = self.function.constant(args[1]).map(|bits| ty.signed(bits));
        let op = match (how, step) {
            (ir::AtomicOp::Add, Some(1)) | (ir::AtomicOp::Sub, Some(-1)) => AtomicOp::Inc,
            (ir::AtomicOp::Add, Some(-1)) | (ir::AtomicOp::Sub, Some(1)) => AtomicOp::Dec,
            (ir::AtomicOp::Add, _) => AtomicOp::Add,
            (ir::AtomicOp::Sub, _) => AtomicOp::Sub,
            (ir::AtomicOp::And, _) => AtomicOp::And,
            (ir::AtomicOp::Or, _) => AtomicOp::Or,
            (ir::AtomicOp::Xor, _) => AtomicOp::Xor,
            (ir::AtomicOp::MinS, _) => AtomicOp::IMin,
            (ir::AtomicOp::MinU, _) => AtomicOp::UMin,
            (ir::AtomicOp::MaxS, _) => AtomicOp::IMax,
            (ir::AtomicOp::MaxU, _) => AtomicOp::UMax,
            (ir::AtomicOp::Exchange, _) => AtomicOp::Exchange,
            (ir::AtomicOp::CompareExchange, _) => AtomicOp::CompareExchange,
            _ => return self.unexpected(id),
        };
        // The message wants the value to compare with first.
        let data = [(args[args.len() - 1], 0), (args[1], 4)];
        let (base, offset) = split_address(self.function, args[0]);
        let address = Address { memory: space.memory(), id: args[0], base, offset, hints: Hints::default() };
        self.needs.global_atomics |= address.memory != Memory::Local;
        let operation = Operation::Atomic { op, bytes: ty.bytes() as u8, returns: self.usage.count(id) > 0 };
        let data = &data[..op.operand_count() as usize];
        if ty == ir::Type::I64 {
            self.wide_atomic(operation, address, data)
        } else {
            self.for_lanes(operation, address, data).whole
        }
    }

    /// An atomic whose operands and result have a qword for each lane, as its addresses do.
    fn wide_atomic(&mut self, operation: Operation, address: Address, data: &[Datum]) -> Value {
        let (target, space) = (self.out.target, self.space(address));
        let message = Message::Access(operation, space);
        let lanes = message.max_lanes(target).min(self.out.span());
        let (layout, sender) = (message.layout(target, lanes), Sender::Lanes(lanes));
        let [values, results] =
            [layout.data, layout.response].map(|registers| self.out.components_in(registers, lanes));
        let first = self.out.address_payload(sender, space, if layout.is_split { 0 } else { values });
        self.write_address(first, address);
        let second = if layout.is_split { self.out.unlaned_payload(sender, values) } else { Value::NONE };
        let qwords = |payload: Value, n: u32| payload.map(|op| op.with_type(Type::UQ).offset(8 * u32::from(lanes) * n));
        for (n, &(id, _)) in (0..).zip(data) {
            let (slot, [low, high]) =
                (if layout.is_split { qwords(second, n) } else { qwords(first, n + 1) }, self.halves(id));
            self.out.mov(slot.view(Type::UD, 0), low);
            self.out.mov(slot.view(Type::UD, 4), high);
        }
        let returns = layout.response > 0;
        let response = if returns { self.out.unlaned_payload(sender, results) } else { Value::null(Type::UD) };
        self.out.in_pieces(lanes, |out| out.send(message, response, &[first, second]));
        if !returns {
            return response;
        }
        let old = self.out.vector(Type::UQ);
        [0, 4]
            .into_iter()
            .for_each(|byte| self.out.mov(old.view(Type::UD, byte), qwords(response, 0).view(Type::UD, byte)));
        old
    }

    /// Sends a message with one address, once for the thread.
    fn for_thread(&mut self, operation: Operation, address: Address, data: &[Datum]) -> Response {
        let message = Message::Access(operation, self.space(address));
        let (payload, response) = self.write_payload(message, Sender::Thread, address, data);
        let send = |out: &mut Builder| out.send_with(message, address.hints, response.whole, &payload);
        match !message.writes_memory() && address.is_safe_to_speculate() {
            true => self.speculatively(1, send),
            false => self.if_any_lane(1, send),
        }
        response
    }

    /// Sends a message with an address for each lane.
    fn for_lanes(&mut self, operation: Operation, address: Address, data: &[Datum]) -> Response {
        let (message, span) = (Message::Access(operation, self.space(address)), self.out.span());
        let lanes = message.max_lanes(self.out.target).min(span);
        let (payload, response) = self.write_payload(message, Sender::Lanes(lanes), address, data);
        self.out.in_pieces(lanes, |out| out.send_with(message, address.hints, response.whole, &payload));
        if response.whole.kind == Kind::Physical {
            return response;
        }
        let count = self.out.components_in(message.layout(self.out.target, lanes).response, lanes);
        if lanes == span {
            return Response { whole: self.out.kept(response.whole, count), ..response };
        }
        let whole = self.out.data_payload(Sender::Lanes(span), count);
        (0..count).for_each(|n| {
            self.out.mov(self.out.component(whole, span, n), self.out.component(response.whole, lanes, n))
        });
        Response { whole, lanes: span }
    }

    /// Writes the payload of an access, and makes room for its response. A value whose own registers will do is sent
    /// from there.
    fn write_payload(
        &mut self,
        message: Message,
        sender: Sender,
        address: Address,
        data: &[Datum],
    ) -> ([Value; 2], Response) {
        let (target, space) = (self.out.target, self.space(address));
        let layout = message.layout(target, if let Sender::Lanes(lanes) = sender { lanes } else { 1 });
        let count = |registers: u32| self.out.components_in(registers, layout.lanes);
        let [addresses, values, results] = [layout.address, layout.data, layout.response].map(count);
        let joined = if layout.is_split { 0 } else { values };

        let may_share = sender != Sender::Thread && joined == 0 && !matches!(address.memory, Memory::Page { .. });
        let first = may_share.then(|| self.address_in_place(address)).flatten().unwrap_or_else(|| {
            let payload = self.out.address_payload(sender, space, joined);
            self.write_address(payload, address);
            payload
        });
        let mut second = Value::NONE;
        if joined > 0 {
            self.write_data(self.out.component(first, layout.lanes, addresses), layout.lanes, data, None);
        } else if values > 0 {
            second = self.datum_in_place(data, first).filter(|_| sender != Sender::Thread).unwrap_or_else(|| {
                let room = self.out.data_payload(sender, values);
                self.write_data(room, layout.lanes, data, Some(first));
                room
            });
        }
        let whole = if results > 0 { self.out.data_payload(sender, results) } else { Value::null(Type::UD) };
        ([first, second], Response { whole, lanes: layout.lanes })
    }

    pub(super) fn space(&mut self, address: Address) -> Space {
        match address.memory {
            Memory::Surface { index, .. } => Space::Surface(index),
            Memory::Local => Space::Local,
            Memory::A64 { .. } if !self.uniformity.is_uniform_at(self.cfg, address.id, self.block) => Space::Flat64,
            Memory::Private if self.out.target.has_load_store_cache() => Space::Scratch,
            wide if wide.is_wide() => Space::Near64,
            _ => {
                self.needs.address_space = true;
                self.frame.address_space_surface.map_or(Space::Flat32, Space::Surface)
            }
        }
    }

    /// Whether the address is a value that exists, or can now be asked for.
    pub(super) fn is_at_hand(&self, address: Address) -> bool {
        address.base == Some(address.id) || self.is_selected(address.id)
    }

    /// The address's own register, if a message can take it as it is.
    fn address_in_place(&mut self, address: Address) -> Option<Value> {
        let shared = self.usage.is_lazy(address.id) && self.usage.count(address.id) > 1;
        if !self.is_at_hand(address) && !shared || self.value(address.id).is_uniform() {
            return None;
        }
        Some(self.materialise(address.id))
    }

    pub(super) fn write_address(&mut self, dst: Value, address: Address) {
        let is_wide = dst.ty() == Type::UQ;
        if let (true, Memory::Page { page, constant }) = (is_wide, address.memory) {
            self.write_address(dst.view(Type::UD, 0), address);
            // A relocation patches one instruction, so none may be left for the encoder to split.
            let high =
                mir::Kind::Address { segment: segment(constant), offset: u32::from(page) * PAGE_BYTES, high: true };
            let write_high = |out: &mut Builder| out.mov_as(high, dst.view(Type::UD, 4), &[0u32.into()]);
            return self.out.writing(dst, |out| out.in_pieces(8, write_high));
        }
        match address.base {
            None => self.out.mov(dst, Value::imm(address.offset as u64, Type::UD)),
            Some(_)
                if is_wide
                    && !self.is_selected(address.id)
                    && self.usage.is_lazy(address.id)
                    && address.offset == 0 =>
            {
                self.wide_into(dst, address.id);
            }
            Some(_) if is_wide && self.is_at_hand(address) => {
                let source = self.value(address.id);
                [0, 4].into_iter().for_each(|byte| self.out.mov(dst.view(Type::UD, byte), source.view(Type::UD, byte)));
            }
            Some(_) if self.is_at_hand(address) => self.copy_value(dst, address.id),
            Some(base) if is_wide => self.offset_address(
                dst,
                base,
                Value::imm(address.offset as u64, if address.offset < 0 { Type::D } else { Type::UD }),
            ),
            Some(_) if !dst.is_uniform() && self.is_ternary(address.id) => self.ternary(dst, address.id),
            Some(base) => {
                let source = self.int_source(base, true);
                let sources = [self.in_register(base, source), Value::imm(address.offset as u64, Type::D)];
                self.out.op(Opcode::Add, dst.view(Type::D, 0), sources);
            }
        }
    }

    /// A single value's own register, if it has a dword for each lane. The two payloads must not overlap.
    pub(super) fn datum_in_place(&mut self, data: &[Datum], address: Value) -> Option<Value> {
        let &[(id, _)] = data else { return None };
        let mut value = self.value(id);
        if !value.is_uniform() && self.function[id].ty().bytes() == 4 {
            value = self.materialise(id);
        }
        let whole =
            value.ty().bytes() == self.function[id].ty().bytes() && value.kind == Kind::Lanes && value.pitch() == 4;
        (whole && self.out.fills_part(value) && !value.same_register(address)).then_some(value)
    }

    pub(super) fn write_data(&mut self, payload: Value, lanes: u8, data: &[Datum], apart_from: Option<Value>) {
        for &(id, offset) in data {
            let (slot, ty) = (self.out.component(payload, lanes, offset / 4), raw_type(self.function[id].ty()));
            let value = self.value(id);
            if offset % 4 != 0 {
                let source = self.bit_source(id, ty);
                self.out.mov(slot.view(ty, offset % 4), source);
            } else if apart_from.is_some_and(|address| value.same_register(address)) {
                let source = self.bit_source(id, ty);
                self.out.mov(slot, source);
            } else {
                self.copy_value(slot, id);
            }
        }
    }
}
