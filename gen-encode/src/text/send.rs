//! Reads the operands and descriptors of a send.

use gen_isa::{Arf, Descriptor, ExecState, Instruction, Opcode, Operand, SendInfo, Sfid, Type};

use super::cursor::{Cursor, Parsed};
use super::memo::{Memo, Role};

impl Cursor<'_> {
    #[inline(never)]
    pub(super) fn send(&mut self, instruction: &mut Instruction, memo: &mut Memo) -> Parsed<()> {
        let is_gen12 = self.target.has_software_scoreboard();
        self.blanks();
        memo.operand(self, Role::RESPONSE, &mut instruction.dst, |cursor| cursor.bare_destination(Type::UD))?;
        self.blanks();
        let mut length = None;
        if self.target.has_gather_send() && self.eat_word("r[s0.") {
            (instruction.src[0], length) = (Operand::arf(Arf::S0, Type::UD).offset(self.small()?.into()), Some(0));
            self.expect(b']')?;
        } else {
            self.payload(&mut instruction.src[0], memo)?;
            if self.target.has_load_store_cache() {
                (instruction.src[1], length) = self.counted_payload()?;
            } else if is_gen12 || matches!(instruction.opcode, Opcode::Sends | Opcode::Sendsc) {
                self.payload(&mut instruction.src[1], memo)?;
            }
        }
        let sfid = instruction.send_info().map_or(Sfid::NULL, |info| info.sfid);
        let mut info = SendInfo::new(sfid, Descriptor::Imm(0), self.descriptor()?);
        let length = length.map(|registers| u32::from(registers) << 6);
        match info.ex_desc {
            Descriptor::Imm(word) if !is_gen12 => {
                (info.sfid, info.end_of_thread) = (Sfid::from_number(word as u8 & 0x0f), word & 0x20 != 0);
                info.ex_desc = Descriptor::Imm(word & !0x2f);
            }
            Descriptor::Imm(word) if self.eat_word(":a0.") => {
                (info.ex_desc, info.ex_desc_bits) =
                    (Descriptor::Address(self.small()?), Some(word | length.unwrap_or(0)));
            }
            Descriptor::Imm(word) => info.ex_desc = Descriptor::Imm(word | length.unwrap_or(0)),
            Descriptor::Address(_) => info.ex_desc_bits = length,
        }
        info.desc = self.descriptor()?;
        *instruction = instruction.with_send_info(info);
        Ok(())
    }

    #[inline(always)]
    fn payload(&mut self, payload: &mut Operand, memo: &mut Memo) -> Parsed<()> {
        const ANY_SEND: &Instruction = &Instruction::new(Opcode::Send, ExecState::new(1));
        self.blanks();
        memo.operand(self, Role::PAYLOAD, payload, |cursor| cursor.bare_source(ANY_SEND, Type::UD))
    }

    /// A second payload, with its length in registers if that follows a colon.
    fn counted_payload(&mut self) -> Parsed<(Operand, Option<u8>)> {
        self.blanks();
        let (payload, start) = (self.untyped_register()?, self.position());
        if !(self.peek_at(1).is_ascii_digit() && self.eat(b':')) {
            return self.optional_type().map(|_| (payload, None));
        }
        match self.small()? {
            length @ ..32 => Ok((payload, Some(length))),
            _ => Err(self.error_from(start, "a payload has at most 31 registers")),
        }
    }

    fn descriptor(&mut self) -> Parsed<Descriptor> {
        self.blanks();
        if self.eat_word("a0.") { self.small().map(Descriptor::Address) } else { self.signed().map(Descriptor::Imm) }
    }
}
