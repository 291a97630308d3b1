//! Short forms for the common instructions.

use gen_isa::{CondMod, ExecState, Instruction, MathFn, Message, Opcode, Operand};

use super::Encoder;

/// Operations in the current [state](Encoder::state). Rust's numbers serve as immediates.
impl Encoder {
    /// `dst = src`.
    #[track_caller]
    pub fn mov(&mut self, dst: Operand, src: impl Into<Operand>) {
        self.unary(Opcode::Mov, dst, src);
    }

    /// `dst = opcode(src)`.
    #[track_caller]
    pub fn unary(&mut self, opcode: Opcode, dst: Operand, src: impl Into<Operand>) {
        self.emit(Instruction::unary(opcode, self.state, dst, src.into()));
    }

    /// `dst = opcode(a, b)`.
    #[track_caller]
    pub fn binary(&mut self, opcode: Opcode, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::binary(opcode, self.state, dst, a, b.into()));
    }

    /// `dst = opcode(a, b, c)`.
    #[track_caller]
    pub fn ternary(&mut self, opcode: Opcode, dst: Operand, a: impl Into<Operand>, b: Operand, c: impl Into<Operand>) {
        self.emit(Instruction::ternary(opcode, self.state, dst, a.into(), b, c.into()));
    }

    /// Compares `a` with `b` into the state's flag, and into `dst`.
    #[track_caller]
    pub fn cmp(&mut self, condition: CondMod, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::cmp(condition, self.state, dst, a, b.into()));
    }

    /// `dst = function(a, b)`. A function of one source takes [`Operand::NONE`] as `b`.
    #[track_caller]
    pub fn math(&mut self, function: MathFn, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::math(function, self.state, dst, a, b.into()));
    }

    /// Sends a message whose whole payload starts at `payload`.
    #[track_caller]
    pub fn send(&mut self, message: Message, response: Operand, payload: Operand) {
        let (target, state, lengths) = (self.target, self.state, message.lengths(self.target));
        let data = payload.offset((lengths.header + lengths.address) * target.register_bytes());
        let is_split = message.uses_load_store_cache(target) && lengths.data > 0;
        self.called().put_message(state, message, response, payload, is_split.then_some(data));
    }

    /// Sends a message whose header and addresses start at `addresses`, and whose data at `data`.
    #[track_caller]
    pub fn split_send(&mut self, message: Message, response: Operand, addresses: Operand, data: Operand) {
        let state = self.state;
        self.called().put_message(state, message, response, addresses, Some(data));
    }

    pub(super) fn put_message(
        &mut self,
        state: ExecState,
        message: Message,
        response: Operand,
        payload: Operand,
        data: Option<Operand>,
    ) {
        self.written.note(self.target, &message);
        match if data.is_some() { message.split_send_info(self.target) } else { message.send_info(self.target) } {
            Ok(info) => {
                self.put(Instruction::send(self.target, state, response, payload, data.unwrap_or(Operand::NONE), info))
            }
            Err(error) => self.fail(None, error.into()),
        }
    }
}
