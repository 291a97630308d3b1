//! Loads and stores for any number of lanes, in whichever messages the target has.

use gen_isa::{Arf, ExecState, Instruction, Message, MessageOp, Opcode, Operand, Surface, Type, Workaround};

use super::{Encoder, ErrorKind};
use crate::errata::remedy;

/// The lanes that one message serves.
#[derive(Clone, Copy)]
struct Piece {
    message: Message,
    state: ExecState,
    /// Its first lane, among those of the whole access.
    first: u32,
}

/// Memory. Each lane has its own byte address, of the type `ud`, or for A64 `uq`.
///
/// The data is 1 to 4 [components](Encoder::component) of dwords, which lie side by side in memory, or one of bytes or
/// words. What does not lie as a message wants it goes through registers from [the allocator](Encoder::allocate_from).
impl Encoder {
    /// Loads `data` from `addresses`, in the state's lanes.
    #[track_caller]
    pub fn load(&mut self, surface: Surface, addresses: Operand, data: Operand, components: u32) {
        let Some(op) = operation(data, components, false).filter(|_| data.is_grf()) else {
            return self.called().fail(None, ErrorKind::Access);
        };
        let target = self.called().target;
        // The pieces must not overwrite each other's addresses, and some parts' responses spoil what they do not load.
        let copy = self.overlap(addresses, data, components).then(|| self.copied(addresses));
        let may_respond_in_place = !target.needs(Workaround::ResponseInAllLanes);
        for piece in self.pieces_of(op, surface) {
            let lengths = piece.message.lengths(target);
            let (payload, own_payload) = self.place_addresses(piece, copy.unwrap_or(addresses), lengths.address, true);
            let in_place = self.in_place(piece, data, components, 4).filter(|_| may_respond_in_place);
            let response = in_place.unwrap_or_else(|| self.allocate(Type::UD, lengths.response));
            if piece.state.is_predicated() && target.needs(Workaround::DropKeptSources) {
                self.put(remedy::idle_select(target));
            }
            self.put_message(piece.state, piece.message, response, payload, None);
            if in_place.is_none() {
                self.move_data(piece, data, components, response, false);
                self.release(response);
            }
            own_payload.into_iter().for_each(|payload| self.release(payload));
        }
        copy.into_iter().for_each(|copy| self.release(copy));
    }

    /// Stores `data` at `addresses`, in the state's lanes.
    #[track_caller]
    pub fn store(&mut self, surface: Surface, addresses: Operand, data: Operand, components: u32) {
        let Some(op) = operation(data, components, true) else { return self.called().fail(None, ErrorKind::Access) };
        let target = self.called().target;
        for piece in self.pieces_of(op, surface) {
            let (lengths, is_split) = (piece.message.lengths(target), target.has_split_send());
            let room = if is_split { lengths.address } else { lengths.payload() };
            let (payload, own_payload) = self.place_addresses(piece, addresses, room, is_split);
            let in_place = self
                .in_place(piece, data, components, 4)
                .filter(|_| is_split && !self.overlap(addresses, data, components));
            let own_data = (is_split && in_place.is_none()).then(|| self.allocate(Type::UD, lengths.data));
            if in_place.is_none() {
                let slots = own_data.unwrap_or(payload.offset(lengths.address * target.register_bytes()));
                self.move_data(piece, data, components, slots, true);
            }
            self.put_message(piece.state, piece.message, Operand::NONE, payload, in_place.or(own_data));
            own_payload.into_iter().chain(own_data).for_each(|registers| self.release(registers));
        }
    }

    /// Cuts the state's lanes into the widest messages that the target has.
    fn pieces_of(&mut self, op: MessageOp, surface: Surface) -> impl Iterator<Item = Piece> + use<> {
        let (target, state) = (self.target, self.state);
        if surface == Surface::Local && !self.has_local_memory {
            self.select_local_memory();
        }
        let is_narrow = matches!(surface, Surface::A64(_)) && !target.has_a64_simd16();
        let lanes = state.width.clamp(1, if is_narrow { 8 } else { 2 * target.native_width() });
        let message = Message::new(op, surface, lanes.max(target.native_width()));
        (0..state.width).step_by(lanes.into()).map(move |first| Piece {
            message,
            state: state.with_lanes(lanes, state.offset.saturating_add(first)),
            first: first.into(),
        })
    }

    /// The piece's part of an operand, if it lies as a payload does, with `slot` bytes for each lane.
    fn in_place(&self, piece: Piece, first: Operand, components: u32, slot: u32) -> Option<Operand> {
        let part = first.lane(piece.first);
        let is_packed = first.ty().bytes() == slot && (piece.state.width == 1 || first.region().stride(32) == Some(1));
        let is_plain = part.is_grf() && !part.has_modifier() && part.byte_in_register(self.target) == 0;
        // A response may fill its registers, whatever the number of its lanes.
        let fills_registers = piece.state.width == piece.message.lanes;
        let is_whole = components == 1 || piece.state.width == self.state.width;
        (is_packed && is_plain && fills_registers && is_whole).then(|| part.with_type(Type::UD).with_stride(1))
    }

    /// The start of the piece's payload, and the same again if that is a temporary of `room` registers.
    fn place_addresses(
        &mut self,
        piece: Piece,
        addresses: Operand,
        room: u32,
        may_stay: bool,
    ) -> (Operand, Option<Operand>) {
        let is_wide = matches!(piece.message.surface, Surface::A64(_));
        if let Some(payload) = self.in_place(piece, addresses, 1, if is_wide { 8 } else { 4 }).filter(|_| may_stay) {
            return (payload, None);
        }
        let payload = self.allocate(if is_wide { Type::UQ } else { Type::UD }, room);
        self.copy(piece.state.unpredicated(), payload, addresses.lane(piece.first));
        (payload.with_type(Type::UD), Some(payload))
    }

    /// Moves the piece's data into the dwords from `slots` on, or out of them.
    fn move_data(&mut self, piece: Piece, data: Operand, components: u32, slots: Operand, is_store: bool) {
        let component_bytes = 4 * u32::from(piece.message.lanes);
        let bits = |operand: Operand| operand.with_type(Type::integer(data.ty().bytes(), false).unwrap_or(Type::UD));
        for index in 0..components {
            let (own, slot) = (self.component(data, index).lane(piece.first), slots.offset(index * component_bytes));
            self.put(match is_store {
                true if data.has_modifier() && data.ty().bytes() == 4 => {
                    Instruction::mov(piece.state, slot.with_type(data.ty()), own)
                }
                true => Instruction::mov(piece.state, slot.with_type(Type::UD), bits(own)),
                false => {
                    let narrow = bits(slot).with_stride((4 / data.ty().bytes()) as u8);
                    Instruction::mov(piece.state, bits(own), narrow)
                }
            });
        }
    }

    fn overlap(&self, addresses: Operand, data: Operand, components: u32) -> bool {
        let start = |operand: Operand| operand.grf_address(self.target);
        let (Some(theirs), Some(ours)) = (start(addresses), start(data)) else { return false };
        theirs < start(self.component(data, components)).unwrap_or(ours)
            && ours < theirs + addresses.extent(self.state.width)
    }

    fn copied(&mut self, source: Operand) -> Operand {
        let copy =
            self.allocate(source.ty(), self.target.registers_for(source.ty().bytes() * u32::from(self.state.width)));
        self.copy(self.state.unpredicated(), copy, source);
        copy
    }

    /// A `mov` that takes qwords as two dwords where the target lacks them.
    fn copy(&mut self, state: ExecState, dst: Operand, source: Operand) {
        if dst.ty().bytes() < 8 || source.ty().bytes() < 8 || self.target.has_int64() {
            return self.put(Instruction::mov(state, dst, source));
        }
        let half = |operand: Operand, index: u32| match operand.imm_bits() {
            Some(bits) => Operand::from((bits >> (32 * index)) as u32),
            None => operand
                .with_type(Type::UD)
                .at(index)
                .with_stride(operand.region().stride(32).map_or(u8::MAX, |it| it.saturating_mul(2))),
        };
        (0..2).for_each(|index| self.put(Instruction::mov(state, half(dst, index), half(source, index))));
    }

    /// Moves the index of the group's block of local memory from r0.0 bits 27:24 to sr0.1 bits 11:8, where that is the
    /// kernel's job.
    pub(super) fn select_local_memory(&mut self) {
        const INDEX: u32 = 0x0f00;
        if !self.target.has_manual_slm_index() {
            return;
        }
        let (state, given) =
            (Operand::arf(Arf::SR0, Type::UD).at(1).scalar(), Operand::grf(0, Type::UW).at(1).scalar());
        let [index, kept] = [0, 1].map(|at| self.spare().at(at).scalar());
        let steps = [
            (Opcode::And, index, given, INDEX.into()),
            (Opcode::And, kept, state, (!INDEX).into()),
            (Opcode::Or, kept, kept, index),
        ];
        steps
            .into_iter()
            .for_each(|(opcode, dst, a, b)| self.put(Instruction::binary(opcode, ExecState::SCALAR, dst, a, b)));
        self.put(Instruction::mov(ExecState::SCALAR, state, kept));
    }
}

fn operation(data: Operand, components: u32, is_store: bool) -> Option<MessageOp> {
    let channels = || (1 << components) - 1;
    Some(match (data.ty().bytes() as u8, components, is_store) {
        (4, 1..=4, false) => MessageOp::UntypedRead { channels: channels() },
        (4, 1..=4, true) => MessageOp::UntypedWrite { channels: channels() },
        (bytes @ (1 | 2), 1, false) => MessageOp::ByteRead { bytes },
        (bytes @ (1 | 2), 1, true) if !data.has_modifier() => MessageOp::ByteWrite { bytes },
        _ => return None,
    })
}
