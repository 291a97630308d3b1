//! Loads, stores and atomics.

use gen_ir::backend::{Memory, split_address};
use gen_ir::{self as ir, Id, Op, Space};
use gen_isa::{AtomicOp, Coherence, Message, MessageOp, Opcode, Surface, Type, Workaround};

use super::Selector;
use super::grouping::{Member, reads_blocks};
use super::operand::raw_type;
use crate::Segment;
use crate::code::{Code, Kind, Patch, Val};
use crate::data::PAGE_BYTES;

/// A message's address: that of an access, which is `base` plus `offset`.
#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    id: Id,
    base: Option<Id>,
    offset: i64,
}

impl Address {
    /// Whether a thread with no active lanes, whose registers may hold anything, can read it without a fault.
    fn is_safe_to_speculate(self) -> bool {
        self.base.is_none() && !self.memory.can_fault()
    }
}

/// A value for a payload, and its offset among a lane's bytes there.
type Datum = (Id, u32);

/// Dword `index` of each lane, in a payload or a response for `lanes` lanes.
fn component(val: Val, lanes: u8, index: u32) -> Val {
    val.map(|op| op.offset(4 * u32::from(lanes) * index))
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
                let val = self.load_from_registers(id, memory);
                return self.define(id, val);
            }
            _ => {}
        }
        let members = self.usage.groups.led_by(id);
        let (Some(first), Some(last)) = (members.first(), members.last()) else { return };
        let address = Address {
            memory: first.memory,
            id: self.function[first.id].args()[0],
            base: first.base,
            offset: first.offset,
        };
        let bytes = (last.offset - first.offset) as u32 + last.bytes;
        // Bytes and dwords that are not aligned take the byte messages.
        let channels = (bytes >= 4 && first.align >= 4).then(|| ((1u32 << (bytes / 4).min(4)) - 1) as u8);
        if first.is_store {
            let data: alloc::vec::Vec<Datum> = members
                .iter()
                .map(|member| (self.function[member.id].args()[1], (member.offset - first.offset) as u32))
                .collect();
            let op = channels
                .map_or(MessageOp::ByteWrite { bytes: bytes as u8 }, |channels| MessageOp::UntypedWrite { channels });
            let uniform = members.iter().all(|member| self.is_uniform(member.id)) && first.memory.is_shared();
            self.scattered(op, address, &data, uniform);
        } else if self.is_uniform(id) && bytes >= 16 && reads_blocks(self.code.target, first) {
            let block = self.block_read(address, bytes, first.align);
            self.distribute(members, |offset| block.map(|op| op.offset(offset)));
        } else {
            let op = channels
                .map_or(MessageOp::ByteRead { bytes: bytes as u8 }, |channels| MessageOp::UntypedRead { channels });
            let (response, lanes) = self.scattered(op, address, &[], self.is_uniform(id));
            self.distribute(members, |offset| component(response, lanes, offset / 4).map(|op| op.offset(offset % 4)));
        }
    }

    /// Gives each load its place in the response, which `at` finds by its offset.
    fn distribute(&mut self, members: &[Member], at: impl Fn(u32) -> Val) {
        for member in members {
            let val = at((member.offset - members[0].offset) as u32).view(raw_type(self.function[member.id].ty()), 0);
            self.define(member.id, val);
        }
    }

    pub(super) fn atomic(&mut self, id: Id, how: ir::AtomicOp, space: Space) -> Val {
        let args = self.function[id].args();
        let step = self.function.constant(args[1]).map(|bits| bits as i32);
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
        let address = Address { memory: space.memory(), id: args[0], base, offset };
        self.code.global_atomics |= address.memory != Memory::Local;
        let message = MessageOp::Atomic { op, bytes: 4, returns: self.usage.count(id) > 0 };
        self.scattered(message, address, &data[..op.operand_count() as usize], false).0
    }

    /// Sends a message with an address for each lane, or for one if it is `uniform`. Gives the response, and the
    /// lanes that each of its components has room for.
    fn scattered(&mut self, op: MessageOp, address: Address, data: &[Datum], uniform: bool) -> (Val, u8) {
        let (target, span) = (self.code.target, self.code.span());
        let is_wide = address.memory.is_wide();
        let narrow = is_wide && (!target.has_a64_simd16() || matches!(op, MessageOp::Atomic { .. }));
        let lanes = if uniform || narrow { 8 } else { span };
        let message = Message::new(op, self.surface(address.memory), lanes);
        let unit = u32::from(lanes) * 4 / target.register_bytes();
        let lengths = message.lengths(self.code.target);
        let (address_parts, data_parts, response_parts) =
            (lengths.address / unit, lengths.data / unit, lengths.response / unit);

        let joined = data_parts > 0 && !target.has_split_send();
        let is_paged = matches!(address.memory, Memory::Page { .. });
        let in_place = if uniform || joined || is_paged { None } else { self.address_in_place(address, lanes) };
        let payload = in_place.unwrap_or_else(|| {
            let payload =
                self.code.payload(uniform, lanes, address_parts + if joined { data_parts } else { 0 }, !is_wide);
            self.write_address(if is_wide { payload.map(|op| op.with_type(Type::UQ)) } else { payload }, address);
            payload
        });
        let mut second = None;
        if joined {
            self.write_data(component(payload, lanes, address_parts), lanes, data, None);
        } else if data_parts > 0 {
            second = self.datum_in_place(data, lanes, payload).filter(|_| !uniform).or_else(|| {
                let room = self.code.payload(uniform, lanes, data_parts, true);
                self.write_data(room, lanes, data, Some(payload));
                Some(room)
            });
        }
        let response = if response_parts > 0 {
            self.code.payload(uniform, lanes, response_parts, true)
        } else {
            Val::null(Type::UD)
        };
        if uniform {
            let harmless = !message.writes_memory() && address.is_safe_to_speculate();
            self.for_thread(1, harmless, |code| code.send(message, response, payload, second));
            return (response, lanes);
        }
        if target.needs(Workaround::SameHighAddress) && self.may_differ_in_high_dword(address) {
            let convergent = self.convergent;
            self.code
                .in_pieces(lanes, |code| code.send_by_high_address(message, (response, payload, second), convergent));
        } else {
            self.code.in_pieces(lanes, |code| code.send(message, response, payload, second));
        }
        if lanes == span || response_parts == 0 {
            return (response, lanes);
        }
        let whole = self.code.vector(Type::UD, 4, response_parts as u8);
        (0..response_parts).for_each(|n| self.code.mov(component(whole, span, n), component(response, lanes, n)));
        (whole, span)
    }

    fn surface(&mut self, memory: Memory) -> Surface {
        match memory {
            Memory::Surface { index, .. } => Surface::Bound(index),
            Memory::Local => Surface::Local,
            _ if memory.is_wide() => Surface::A64(Coherence::Coherent),
            _ => {
                self.code.uses_address_space = true;
                self.frame.address_space_surface.map_or(Surface::Stateless(Coherence::Coherent), Surface::Bound)
            }
        }
    }

    fn may_differ_in_high_dword(&self, address: Address) -> bool {
        matches!(address.memory, Memory::A64 { .. }) && !self.uniformity.is_uniform_at(self.cfg, address.id, self.block)
    }

    /// Whether the address is a value that exists, or can now be asked for.
    fn is_at_hand(&self, address: Address) -> bool {
        address.base == Some(address.id) || self.vals[address.id.index()].is_some()
    }

    /// The address's own register, if a message can take it as it is.
    fn address_in_place(&mut self, address: Address, lanes: u8) -> Option<Val> {
        let shared = self.usage.is_lazy(address.id) && self.usage.count(address.id) > 1;
        if !self.is_at_hand(address) && !shared || self.val(address.id).is_uniform() {
            return None;
        }
        let val = self.plain(address.id);
        (lanes <= self.code.span()).then_some(val)
    }

    fn write_address(&mut self, dst: Val, address: Address) {
        let is_wide = dst.ty() == Type::UQ;
        if let (true, Memory::Page { page, constant }) = (is_wide, address.memory) {
            self.write_address(dst.view(Type::UD, 0), address);
            // A relocation patches one instruction, so none may be left for the encoder to split.
            let write_high = |code: &mut Code| {
                code.mov(dst.view(Type::UD, 4), Val::imm(0, Type::UD));
                code.patch_last(Patch::Segment {
                    segment: Segment::of(constant),
                    offset: u32::from(page) * PAGE_BYTES,
                    high: true,
                });
            };
            return self.code.writing(dst, |code| code.in_pieces(8, write_high));
        }
        match address.base {
            None => self.code.mov(dst, Val::imm(address.offset as u64, Type::UD)),
            Some(_)
                if is_wide
                    && self.vals[address.id.index()].is_none()
                    && self.usage.is_lazy(address.id)
                    && address.offset == 0 =>
            {
                self.wide_into(dst, address.id);
            }
            Some(_) if is_wide && self.is_at_hand(address) => {
                let source = self.val(address.id);
                [0, 4]
                    .into_iter()
                    .for_each(|byte| self.code.mov(dst.view(Type::UD, byte), source.view(Type::UD, byte)));
            }
            Some(_) if self.is_at_hand(address) => self.copy_value(dst, address.id),
            Some(base) if is_wide => self.offset_address(
                dst,
                base,
                Val::imm(address.offset as u64, if address.offset < 0 { Type::D } else { Type::UD }),
            ),
            Some(base) => {
                let source = self.int(base, true);
                let sources = [self.in_register(base, source), Val::imm(address.offset as u64, Type::D)];
                self.code.op(Opcode::Add, dst.view(Type::D, 0), sources);
            }
        }
    }

    /// A single value's own register, if it has a dword for each lane. The two payloads must not overlap.
    fn datum_in_place(&mut self, data: &[Datum], lanes: u8, address: Val) -> Option<Val> {
        let &[(id, _)] = data else { return None };
        let mut val = self.val(id);
        if !val.is_uniform() && self.function[id].ty().bytes() == 4 {
            val = self.plain(id);
        }
        let whole = val.ty().bytes() == self.function[id].ty().bytes() && val.kind == Kind::Lanes && val.pitch() == 4;
        (whole && self.code.fills_part(val) && lanes <= self.code.span() && !val.same_register(address)).then_some(val)
    }

    fn write_data(&mut self, payload: Val, lanes: u8, data: &[Datum], apart_from: Option<Val>) {
        for &(id, offset) in data {
            let (slot, ty) = (component(payload, lanes, offset / 4), raw_type(self.function[id].ty()));
            let val = self.val(id);
            if offset % 4 != 0 {
                let source = self.bits(id, ty);
                self.code.mov(slot.view(ty, offset % 4), source);
            } else if apart_from.is_some_and(|address| val.same_register(address)) {
                let source = self.bits(id, ty);
                self.code.mov(slot, source);
            } else {
                self.copy_value(slot, id);
            }
        }
    }

    /// Reads 16 to 128 bytes from a uniform address into consecutive registers.
    fn block_read(&mut self, address: Address, bytes: u32, align: u32) -> Val {
        let is_wide = address.memory.is_wide();
        let aligned = address.memory == Memory::Local && align >= 16;
        let header = self.code.register();
        let slot = header.as_kind(Kind::Scalar).map(|op| if is_wide { op.with_type(Type::UQ) } else { op.at(2) });
        self.write_address(slot, address);
        if aligned {
            self.code.op(Opcode::Shr, slot, [slot, Val::imm(4, Type::UD)]);
        }
        let message = Message::new(
            MessageOp::BlockRead { owords: (bytes / 16) as u8, aligned, constant: false },
            self.surface(address.memory),
            0,
        );
        let response = self.code.payload(true, 8, message.lengths(self.code.target).response, false);
        self.for_thread(8, address.is_safe_to_speculate(), |code| code.send(message, response, header, None));
        response
    }
}
