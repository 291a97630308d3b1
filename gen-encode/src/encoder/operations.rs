//! Short forms for the common instructions.

use gen_isa::{CondMod, ExecState, Instruction, MathFn, Message, Opcode, Operand, Type, Workaround};

use super::{Encoder, Label};

/// Operations in the current [state](Encoder::state). Rust's numbers serve as immediates.
impl Encoder {
    /// `dst = src`.
    pub fn mov(&mut self, dst: Operand, src: impl Into<Operand>) {
        self.unary(Opcode::Mov, dst, src);
    }

    /// `dst = opcode(src)`.
    pub fn unary(&mut self, opcode: Opcode, dst: Operand, src: impl Into<Operand>) {
        self.emit(Instruction::unary(opcode, self.state, dst, src.into()));
    }

    /// `dst = opcode(a, b)`.
    pub fn binary(&mut self, opcode: Opcode, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::binary(opcode, self.state, dst, a, b.into()));
    }

    /// `dst = opcode(a, b, c)`.
    pub fn ternary(&mut self, opcode: Opcode, dst: Operand, a: impl Into<Operand>, b: Operand, c: impl Into<Operand>) {
        self.emit(Instruction::ternary(opcode, self.state, dst, a.into(), b, c.into()));
    }

    /// Compares `a` with `b` into the state's flag, and into `dst`.
    pub fn cmp(&mut self, condition: CondMod, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::cmp(condition, self.state, dst, a, b.into()));
    }

    /// `dst = function(a, b)`. A function of one source takes [`Operand::NONE`] as `b`.
    pub fn math(&mut self, function: MathFn, dst: Operand, a: Operand, b: impl Into<Operand>) {
        self.emit(Instruction::math(function, self.state, dst, a, b.into()));
    }

    /// Sends a message whose whole payload starts at `payload`.
    pub fn send(&mut self, message: Message, response: Operand, payload: Operand) {
        let lengths = message.lengths(self.target);
        if message.uses_load_store_cache(self.target) && lengths.data > 0 {
            let data = payload.offset((lengths.header + lengths.address) * self.target.register_bytes());
            return self.split_send(message, response, payload, data);
        }
        match message.send_info(self.target) {
            Ok(info) => self.emit(Instruction::send(self.target, self.state, response, payload, Operand::NONE, info)),
            Err(error) => self.fail(None, error.into()),
        }
    }

    /// Sends a message whose header and addresses start at `addresses`, and whose data at `data`.
    pub fn split_send(&mut self, message: Message, response: Operand, addresses: Operand, data: Operand) {
        match message.split_send_info(self.target) {
            Ok(info) => self.emit(Instruction::send(self.target, self.state, response, addresses, data, info)),
            Err(error) => self.fail(None, error.into()),
        }
    }

    /// Jumps with the whole thread, under the state's predicate.
    pub fn jump(&mut self, label: Label) {
        let mut state = ExecState::SCALAR.predicated(self.state.predicate, self.state.flag);
        state.invert = self.state.invert;
        self.branch(Instruction::new(Opcode::Jmpi, state), label, label);
    }

    /// Ends the thread, by sending a copy of r0 from the last register.
    pub fn end_thread(&mut self) {
        let copy = Operand::grf(self.target.register_count() as u16 - 1, Type::UD);
        self.with(ExecState::new(self.target.native_width()).unmasked(), |encoder| {
            encoder.mov(copy, Operand::grf(0, Type::UD));
            if encoder.target.needs(Workaround::IdleBeforeLargeEnd) && encoder.target.register_count() == 256 {
                let (idle, state) = (copy.with_type(Type::W), ExecState::new(4).unmasked());
                encoder
                    .emit(Instruction::ternary(Opcode::Csel, state, idle, idle, idle, idle).with_cond_mod(CondMod::Eq));
            }
            encoder.send(Message::END_OF_THREAD, Operand::NONE, copy);
        });
    }
}
