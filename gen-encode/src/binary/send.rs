//! The formats of sends.

use gen_isa::{
    Arf, Descriptor, Generation, Instruction, Opcode, Operand, Options, Place, SendInfo, Sfid, Target, Type,
};

use super::basic::require_align1;
use super::field::{Field, bit, bits};
use super::layout::{OperandFields, SendFields};
use super::swsb::Class;
use super::{Bits, Decoding, Encoding, require};
use crate::Part;

/// The word of `s0` at which the list of a gathered payload starts. Other sends have their second length there.
const LIST_START: Field = bits(103, 99);
/// The bits of an extended descriptor that give the second payload's length.
const LENGTH_BITS: u32 = 0x1f << 6;
/// Those whose place [`SendFields::ex_desc_address`] takes, and the one whose place [`SendFields::states_length`] does.
const ADDRESS_BITS: u32 = 7 << 16;
const STATES_LENGTH_BIT: u32 = 1 << 15;

/// Whether a send to `sfid` states its second length beside `a0` unasked.
pub(crate) fn always_states_length(target: Target, sfid: Sfid) -> bool {
    target.has_message_offsets() && sfid == Sfid::GLOBAL_MEMORY
}

impl<const G: usize, const QUICK: bool> Bits<G, QUICK> {
    #[inline(always)]
    pub(super) fn with_send(mut self, instruction: &Instruction) -> Encoding<Self> {
        self.put_header_without_result(instruction)?;
        match instruction.opcode {
            Opcode::Sends | Opcode::Sendsc if const { Opcode::Sends.exists_on(Self::TARGET) } => {
                self.put_send(&Self::LAYOUT.split_send, instruction)?
            }
            _ => self.put_send(&Self::LAYOUT.send, instruction)?,
        }
        Ok(self)
    }

    #[inline(never)]
    pub(super) fn send(self, opcode: Opcode, instruction: &mut Instruction) -> Decoding<()> {
        match opcode {
            Opcode::Sends | Opcode::Sendsc if const { Opcode::Sends.exists_on(Self::TARGET) } => {
                self.read_send(&Self::LAYOUT.split_send, opcode, instruction)
            }
            _ => self.read_send(&Self::LAYOUT.send, opcode, instruction),
        }
    }

    /// Whether the format has the fields for Align16: from Gen9 they hold the extended descriptor.
    const fn has_align16_sends() -> bool {
        Self::LAYOUT.send.ex_desc.0.is_empty()
    }

    #[inline(always)]
    fn put_send(&mut self, fields: &SendFields, instruction: &Instruction) -> Encoding {
        let info = instruction.send_info().ok_or(Part::Descriptor)?;
        let [src0, src1, _] = &instruction.src;
        if Self::has(instruction, Options::ALIGN16) {
            require(Self::has_align16_sends() && !src0.is_imm(), Part::AccessMode)?;
            self.put_any_dst(&instruction.dst, true)?;
            self.put_any_src(0, src0, true)?;
        } else {
            self.put_payload(&fields.dst, &instruction.dst)?;
            if Self::TARGET.has_gather_send() && instruction.gathers_payload() {
                require(src1.is_null() && info.src1_registers() == Some(0), Part::File)?;
                require(src0.byte_offset().is_multiple_of(2), Part::Subregister)?;
                self.put(fields.src[0].number, Arf::S0.number());
                self.try_put(LIST_START, src0.byte_offset() / 2, Part::Subregister)?;
            } else {
                self.put_payload(&fields.src[0], src0)?;
            }
            if fields.dst.horizontal.exists() {
                self.put(fields.dst.horizontal, 1u32);
            }
        }
        if !src1.is_null() {
            require(fields.src[1].number.exists(), Part::File)?;
            self.put_payload(&fields.src[1], src1)?;
        }
        self.try_put(Self::LAYOUT.header.function, info.sfid.number(), Part::Function)?;
        self.put(fields.end_of_thread, info.end_of_thread);
        match info.ex_desc {
            Descriptor::Imm(0) => {}
            Descriptor::Imm(word) => self.0 |= fields.ex_desc.place(word).ok_or(Part::ExDescriptor)?,
            Descriptor::Address(dword) => {
                Self::rarely()?;
                self.try_put(fields.ex_desc_in_register, true, Part::ExDescriptor)?;
                self.try_put(fields.ex_desc_address, dword, Part::ExDescriptor)?;
                match info.ex_desc_bits {
                    Some(word) => self.put_beside_address(fields, info.sfid, word)?,
                    None => require(!always_states_length(Self::TARGET, info.sfid), Part::ExDescriptor)?,
                }
            }
        }
        self.put_descriptor(fields, info.desc, instruction)
    }

    /// The bits of an extended descriptor that the instruction can state beside `a0`.
    fn bits_beside_address(sfid: Sfid) -> u32 {
        match Self::TARGET.has_message_offsets() {
            true if always_states_length(Self::TARGET, sfid) => !ADDRESS_BITS,
            true => !(ADDRESS_BITS | STATES_LENGTH_BIT),
            false => LENGTH_BITS,
        }
    }

    fn put_beside_address(&mut self, fields: &SendFields, sfid: Sfid, word: u32) -> Encoding {
        require(fields.states_length.exists() && word & !Self::bits_beside_address(sfid) == 0, Part::ExDescriptor)?;
        self.put(fields.states_length, !always_states_length(Self::TARGET, sfid));
        self.0 |= fields.ex_desc.place(word).ok_or(Part::ExDescriptor)?;
        Ok(())
    }

    #[inline(always)]
    fn put_descriptor(&mut self, fields: &SendFields, desc: Descriptor, instruction: &Instruction) -> Encoding {
        let src1 = &Self::LAYOUT.src[1];
        let is_src1 = !fields.desc_in_register.exists();
        let Descriptor::Imm(word) = desc else {
            require(desc == Descriptor::Address(0), Part::Descriptor)?;
            // Gen9 takes the descriptor's half-precision bit from the instruction even so.
            let half = instruction.dst.ty() == Type::HF || instruction.src[0].ty() == Type::HF;
            self.put(bit(126), half && Self::GENERATION == Generation::Gen9);
            if !is_src1 {
                return self.try_put(fields.desc_in_register, true, Part::Descriptor);
            }
            self.put(src1.number, Arf::A0.number());
            return Ok(());
        };
        self.0 |= fields.desc.place(word).ok_or(Part::Descriptor)?;
        if is_src1 { self.put_immediate_type(src1, Type::UD) } else { Ok(()) }
    }

    /// Writes a payload or a response. Only some formats keep its type, which means nothing to the hardware.
    #[inline(always)]
    fn put_payload(&mut self, fields: &OperandFields, operand: &Operand) -> Encoding {
        // Both arms do the same, but in the first the compiler knows what kind of operand it is.
        if QUICK && operand.is_plain_grf() {
            return self.put_any_payload(fields, operand);
        }
        core::hint::cold_path();
        require(!QUICK || operand.is_null(), Part::File)?;
        self.put_any_payload(fields, operand)
    }

    #[inline(always)]
    fn put_any_payload(&mut self, fields: &OperandFields, operand: &Operand) -> Encoding {
        require_align1(operand)?;
        require(!operand.has_modifier(), Part::Modifier)?;
        require(operand.byte_in_register(Self::TARGET) == 0, Part::Subregister)?;
        if operand.is_indirect() {
            Self::rarely()?;
            Self::require_aligned(operand)?;
        }
        self.put_place(fields, operand)?;
        if fields.ty.exists() { self.put_register_type(fields, operand.ty()) } else { Ok(()) }
    }

    #[inline(always)]
    fn payload(self, fields: &OperandFields) -> Decoding<Operand> {
        let ty = if fields.ty.exists() { self.register_type(fields)? } else { Type::UD };
        let place = match self.place(fields, true)? {
            Place::Grf { number, .. } => Place::Grf { number, byte: 0 },
            Place::Arf { register, .. } => Place::Arf { register, byte: 0 },
            indirect => indirect,
        };
        Ok(Operand::new(place, ty))
    }

    #[inline(always)]
    fn read_send(self, fields: &SendFields, opcode: Opcode, instruction: &mut Instruction) -> Decoding<()> {
        let layout = Self::LAYOUT;
        self.read_header(opcode, Class::Send, layout.header.flag, false, instruction)?;
        if instruction.options.has(Options::ALIGN16) {
            require(Self::has_align16_sends() && !self.is_immediate(&layout.src[0]), Part::AccessMode)?;
            self.read_dst(true, &mut instruction.dst)?;
            instruction.src[0] = self.src(&layout.src[0], true)?;
        } else {
            (instruction.dst, instruction.src[0]) =
                (self.payload(&fields.dst)?, self.payload(&fields.src[0])?.scalar());
        }
        (instruction.src[1], instruction.src[2]) = (Operand::NONE, Operand::NONE);
        if self.is_set(fields.src[1].file) {
            instruction.src[1] = self.payload(&fields.src[1])?.scalar();
        }
        let desc_in_register = match fields.desc_in_register.exists() {
            true => self.is_set(fields.desc_in_register),
            false => !self.is_immediate(&layout.src[1]),
        };
        let desc = if desc_in_register { Descriptor::Address(0) } else { Descriptor::Imm(fields.desc.get(self.0)) };
        let (sfid, mut word) = (Sfid::from_number(self.byte(layout.header.function)), fields.ex_desc.get(self.0));
        if Self::TARGET.has_gather_send() && instruction.gathers_payload() {
            require(instruction.src[1].is_null(), Part::File)?;
            (instruction.src[0], word) = (instruction.src[0].offset(2 * self.get(LIST_START)), word & !LENGTH_BITS);
        }
        let mut info = SendInfo::new(sfid, desc, Descriptor::Imm(word));
        if self.is_set(fields.ex_desc_in_register) {
            info.ex_desc = Descriptor::Address(self.byte(fields.ex_desc_address));
            let states_length = self.is_set(fields.states_length) || always_states_length(Self::TARGET, sfid);
            info.ex_desc_bits = states_length.then_some(word & Self::bits_beside_address(sfid));
        }
        info.end_of_thread = self.is_set(fields.end_of_thread);
        instruction.set_send_info(info);
        Ok(())
    }
}
