//! Payloads, and the messages that take them.

use gen_isa::{Type, Workaround};
use gen_mir::{Data, Hints, Inst, Message, Operation, Register, Space};

use super::{Builder, Kind, Value};

/// For whom a message is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sender {
    /// The thread as a whole, which uses the first lane's slots.
    Thread,
    /// Each lane, so many at a time.
    Lanes(u8),
}

impl Builder<'_> {
    /// Each lane loads the dword at its `address`, which has the size that `space` takes.
    pub fn load(&mut self, space: Space, address: Value, ty: Type) -> Value {
        let (result, message) = (self.vector(Type::UD), Message::Access(Operation::Load(Data::Dwords(1)), space));
        let lanes = message.max_lanes(self.target).min(self.span());
        let (payload, response) =
            (self.addressed(lanes, space, address, 0), self.data_payload(Sender::Lanes(lanes), 1));
        self.in_pieces(lanes, |builder| builder.send(message, response, &[payload]));
        self.copy(result, response);
        result.view(ty, 0)
    }

    /// Each lane stores a dword at its `address`.
    pub fn store(&mut self, space: Space, address: Value, dword: Value) {
        let message = Message::Access(Operation::Store(Data::Dwords(1)), space);
        let lanes = message.max_lanes(self.target).min(self.span());
        let is_split = message.layout(self.target, lanes).is_split;
        let payload = self.addressed(lanes, space, address, u32::from(!is_split));
        let data = match is_split {
            true => self.data_payload(Sender::Lanes(lanes), 1),
            false => self.component(payload, lanes, space.address_bytes() / 4),
        };
        // The two pieces of a payload may not overlap, as they would if both were copies of one value.
        let write = if dword.same_register(address) { Self::mov } else { Self::copy };
        write(self, data, dword.view(Type::UD, 0));
        self.in_pieces(lanes, |builder| {
            builder.send(message, Value::null(Type::UD), &[payload, data][..1 + usize::from(is_split)])
        });
    }

    /// A payload that starts with `address`, and has room for `more` components.
    fn addressed(&mut self, lanes: u8, space: Space, address: Value, more: u32) -> Value {
        if address.ty().bytes() != space.address_bytes() {
            self.fail(format_args!("this memory takes addresses of {} bytes", space.address_bytes()));
        }
        let payload = self.address_payload(Sender::Lanes(lanes), space, more);
        (0..space.address_bytes())
            .step_by(4)
            .for_each(|at| self.copy(payload.view(Type::UD, at), address.view(Type::UD, at)));
        payload
    }

    /// Sends a message under the present state. Its payload is in the one or two pieces that its
    /// [layout](Message::layout) describes.
    pub fn send(&mut self, message: Message, response: Value, payload: &[Value]) {
        self.send_with(message, Hints::default(), response, payload);
    }

    /// As [`Builder::send`], with hints for the load/store cache.
    pub fn send_with(&mut self, message: Message, hints: Hints, response: Value, payload: &[Value]) {
        let first = self.state.exec.offset;
        let whole = |value: Value| {
            if value.kind == Kind::Scalar { value.as_kind(Kind::Raw) } else { value }.view(Type::UD, 0).operand(first)
        };
        let pieces = [0, 1].map(|n| payload.get(n).map_or(Value::NONE.operand(0), |&piece| whole(piece)));
        let send = Inst::message(self.target, message, self.state.exec, whole(response), &pieces);
        match send.and_then(|send| send.with_hints(self.target, hints)) {
            Ok(send) => {
                let width = send.machine.state.width;
                self.with(|state| state.width(width), |builder| builder.push(&send));
            }
            Err(cause) => self.fail(format_args!("{message:?}: {cause}")),
        }
    }

    /// The `count` components of a response, where sending it again for other lanes leaves them alone. Lanes that have
    /// left a loop may need that. The copy takes no code unless they do.
    pub(crate) fn kept(&mut self, response: Value, count: u32) -> Value {
        if count == 0 || !self.target.needs(Workaround::ResponseInAllLanes) {
            return response;
        }
        let (span, kept) = (self.span(), self.components(Type::UD, 4, count as u8));
        (0..count).for_each(|n| self.copy(self.component(kept, span, n), self.component(response, span, n)));
        kept
    }

    /// The bytes of each component of a message for `lanes` lanes.
    pub(crate) fn component_bytes(&self, lanes: u8) -> u32 {
        (Type::UD.bytes() * u32::from(lanes)).next_multiple_of(self.target.register_bytes())
    }

    /// How many of those components some `registers` hold.
    pub(crate) fn components_in(&self, registers: u32, lanes: u8) -> u32 {
        registers * self.target.register_bytes() / self.component_bytes(lanes.max(1))
    }

    /// Dword `index` of each lane, in a payload or a response for `lanes` lanes.
    pub(crate) fn component(&self, whole: Value, lanes: u8, index: u32) -> Value {
        whole.map(|op| op.with_type(Type::UD).offset(self.component_bytes(lanes) * index))
    }

    /// Room for `count` components of data or of a response.
    pub(crate) fn data_payload(&mut self, sender: Sender, count: u32) -> Value {
        match sender {
            Sender::Lanes(lanes) if lanes == self.span() => self.components(Type::UD, 4, count as u8),
            _ => self.unlaned_payload(sender, count),
        }
    }

    /// Room for addresses in `space`, whose type it has, and for `more` components after them.
    pub(crate) fn address_payload(&mut self, sender: Sender, space: Space, more: u32) -> Value {
        match space.address_bytes() {
            4 => self.data_payload(sender, 1 + more),
            _ => self.unlaned_payload(sender, 2 + more).map(|op| op.with_type(Type::UQ)),
        }
    }

    /// A payload whose lanes do not lie where a vector's do.
    pub(crate) fn unlaned_payload(&mut self, sender: Sender, count: u32) -> Value {
        match sender {
            Sender::Thread => self.raw(self.target.register_bytes() * count, Type::UD).as_kind(Kind::Scalar),
            Sender::Lanes(lanes) => {
                let model = Register::raw(self.component_bytes(lanes)).with_parts(count as u8);
                self.registers(model, lanes, Kind::Lanes, Type::UD)
            }
        }
    }
}
