//! The fields that all formats share: execution state, options and scoreboard; and the formats with little else.

use gen_isa::{CondMod, ExecState, Flag, Generation, Instruction, Opcode, Operand, Options, Predicate, Swsb, SyncFn};

use super::field::{Codes, Field};
use super::swsb::Class;
use super::{Bits, Decoding, Encoding, require};
use crate::Part;

const CONDITIONS: Codes<CondMod> = {
    use CondMod::*;
    Codes::<CondMod>::new(&[(Eq, 1), (Ne, 2), (Gt, 3), (Ge, 4), (Lt, 5), (Le, 6), (Overflow, 8), (Unordered, 9)])
};

/// By code. In Align1 the codes are the order of [`Predicate::ALL`], up to `All32H`.
const ALIGN16_PREDICATES: [Predicate; 8] = {
    use Predicate::*;
    [None, Normal, X, Y, Z, W, Any4H, All4H]
};

/// By code, where there are no groups.
const WHOLE_PREDICATES: [Predicate; 4] = [Predicate::None, Predicate::Normal, Predicate::Any, Predicate::All];

/// By code, from 1.
const THREAD_CONTROLS: [Options; 3] = [Options::ATOMIC, Options::SWITCH, Options::NO_PREEMPT];

/// The codes of execution widths; other widths get one that does not fit.
const WIDTHS: [u8; 256] = {
    let (mut codes, mut code) = ([u8::MAX; 256], 0);
    while code <= 5 {
        codes[1 << code] = code as u8;
        code += 1;
    }
    codes
};

impl<const G: usize> Bits<G> {
    /// The logarithm of the channel offset's unit.
    const OFFSET_SHIFT: u32 = 5 - Self::LAYOUT.header.channel_offset.width();

    /// The option that the shared control bit stands for, in an instruction that writes no accumulator.
    fn control_option(opcode: Opcode) -> Option<Options> {
        match opcode {
            Opcode::If | Opcode::Else | Opcode::Goto if Self::GENERATION >= Generation::Gen8 => {
                Some(Options::BRANCH_CONTROL)
            }
            _ if opcode.is_send() && Self::GENERATION >= Generation::Gen12 => {
                Self::TARGET.has_fused_eus().then_some(Options::SERIALIZE)
            }
            _ if opcode.is_send() && Self::GENERATION >= Generation::Gen9 => Some(Options::NO_SRC_DEP_SET),
            _ => None,
        }
    }

    /// Writes all of the header but the function field and the controls of an arithmetic result.
    #[inline(always)]
    pub(super) fn put_header(&mut self, instruction: &Instruction, width: u8, align16: bool, flag: Field) -> Encoding {
        let (header, state) = (&Self::LAYOUT.header, &instruction.state);
        self.try_put(header.align16, align16, Part::AccessMode)?;
        self.try_put(header.width, WIDTHS[usize::from(width)], Part::Width)?;
        self.try_put(header.channel_offset, state.offset.rotate_right(Self::OFFSET_SHIFT), Part::ChannelOffset)?;
        self.put(header.no_mask, state.no_mask);
        self.try_put(flag, state.flag.index(), Part::Flag)?;
        if state.is_predicated() {
            let code = match align16 {
                true => ALIGN16_PREDICATES.iter().position(|&other| other == state.predicate),
                _ if !Self::TARGET.has_predicate_groups() => {
                    WHOLE_PREDICATES.iter().position(|&other| other == state.predicate)
                }
                false => Some(state.predicate as usize).filter(|&code| code <= Predicate::All32H as usize),
            };
            self.put(header.predicate, code.ok_or(Part::Predicate)? as u32);
            self.put(header.invert, state.invert);
        }
        if instruction.options.with(Options::COMPACTED | Options::NO_COMPACT, false) != Options::NONE {
            self.0 |= Self::options(instruction)?;
        }
        if instruction.swsb != Swsb::NONE {
            let class = Class::of(Self::TARGET, instruction.opcode);
            let code = Self::LAYOUT.annotations.and_then(|table| table.code(class, instruction.swsb));
            self.put(header.swsb, code.ok_or(Part::Swsb)?);
        }
        Ok(())
    }

    #[cold]
    fn options(instruction: &Instruction) -> Encoding<u128> {
        let (header, options, mut bits) = (&Self::LAYOUT.header, instruction.options, Self(0));
        bits.put(header.breakpoint, options.has(Options::BREAKPOINT));
        bits.try_put(header.no_dd_check, options.has(Options::NO_DD_CHECK), Part::Options)?;
        bits.try_put(header.no_dd_clear, options.has(Options::NO_DD_CLEAR), Part::Options)?;
        for (code, _) in (1u32..).zip(THREAD_CONTROLS).filter(|&(_, control)| options.has(control)) {
            let exists = code < 3 || Self::GENERATION == Generation::Gen11;
            require(exists && !bits.is_set(header.thread_control), Part::Options)?;
            bits.try_put(header.thread_control, code, Part::Options)?;
        }
        let control = Self::control_option(instruction.opcode).unwrap_or(Options::NONE);
        let all_controls = Options::BRANCH_CONTROL | Options::SERIALIZE | Options::NO_SRC_DEP_SET;
        require(!options.has(all_controls.with(control, false)), Part::Options)?;
        bits.put(header.control, options.has(control));
        Ok(bits.0)
    }

    /// Writes saturation, the accumulator write, and the condition modifier or the function of `math`.
    #[inline(always)]
    pub(super) fn put_result_controls(&mut self, instruction: &Instruction) -> Encoding {
        let header = &Self::LAYOUT.header;
        self.put(header.saturate, instruction.state.saturate);
        require(!instruction.state.acc_write || Self::TARGET.has_accumulator_write_control(), Part::Options)?;
        self.put(header.control, instruction.state.acc_write);
        if instruction.opcode == Opcode::Math {
            let function = instruction.math_function().ok_or(Part::Function)?;
            require(instruction.cond_mod == function.is_macro().then_some(CondMod::EarlyOut), Part::CondMod)?;
            require(!function.is_macro() || Self::GENERATION >= Generation::Gen8, Part::Function)?;
            self.put(header.function, function as u32);
        } else if const { Opcode::Bfn.exists_on(Self::TARGET) } && instruction.opcode == Opcode::Bfn {
            self.put_truth_table(instruction)?;
        } else if let Some(condition) = instruction.cond_mod {
            self.put(header.function, CONDITIONS.code(condition).ok_or(Part::CondMod)?);
        }
        Ok(())
    }

    /// Writes the header of an instruction that has no arithmetic result.
    pub(super) fn put_control_header(&mut self, instruction: &Instruction) -> Encoding {
        require(instruction.cond_mod.is_none(), Part::CondMod)?;
        require(!instruction.state.saturate, Part::Saturation)?;
        require(!instruction.state.acc_write, Part::Options)?;
        let align16 = instruction.options.has(Options::ALIGN16);
        self.put_header(instruction, instruction.state.width, align16, Self::LAYOUT.header.flag)
    }

    /// Reads the header into an instruction without operands. The flag is read if `uses_flag` or predicated.
    #[inline(always)]
    pub(super) fn header(self, opcode: Opcode, flag: Field, uses_flag: bool) -> Decoding<Instruction> {
        let header = &Self::LAYOUT.header;
        let (align16, predicate) = (self.is_set(header.align16), self.get(header.predicate) as usize);
        require(self.get(header.width) <= 5, Part::Width)?;
        let mut state = ExecState::new(1 << self.get(header.width));
        state.offset = self.byte(header.channel_offset) << Self::OFFSET_SHIFT;
        state.no_mask = self.is_set(header.no_mask);
        if predicate != 0 {
            let predicates: &[Predicate] = match align16 {
                true => &ALIGN16_PREDICATES,
                _ if !Self::TARGET.has_predicate_groups() => &WHOLE_PREDICATES,
                false => &Predicate::ALL[..=Predicate::All32H as usize],
            };
            state.predicate = *predicates.get(predicate).ok_or(Part::Predicate)?;
            state.invert = self.is_set(header.invert);
        }
        if predicate != 0 || uses_flag {
            state.flag = Flag::from_index(self.byte(flag));
        }
        let mut instruction = Instruction::new(opcode, state);
        instruction.options = Options::NONE
            .with(Options::ALIGN16, align16)
            .with(Options::BREAKPOINT, self.is_set(header.breakpoint))
            .with(Options::NO_DD_CHECK, self.is_set(header.no_dd_check))
            .with(Options::NO_DD_CLEAR, self.is_set(header.no_dd_clear));
        if let Some(code) = self.get(header.thread_control).checked_sub(1) {
            require(code < 2 || Self::GENERATION == Generation::Gen11, Part::Options)?;
            instruction = instruction.with_options(THREAD_CONTROLS[code as usize]);
        }
        if self.is_set(header.control) {
            instruction.state.acc_write = opcode.is_alu() && Self::TARGET.has_accumulator_write_control();
            instruction = instruction.with_options(Self::control_option(opcode).unwrap_or(Options::NONE));
        }
        if let Some(table) = Self::LAYOUT.annotations {
            instruction.swsb =
                table.annotation(Class::of(Self::TARGET, opcode), self.get(header.swsb)).ok_or(Part::Swsb)?;
        }
        Ok(instruction)
    }

    /// Reads the condition modifier.
    #[inline(always)]
    pub(super) fn cond_mod(self) -> Decoding<Option<CondMod>> {
        match self.get(Self::LAYOUT.header.function) {
            0 => Ok(None),
            code => Ok(Some(CONDITIONS.value(code).ok_or(Part::CondMod)?)),
        }
    }

    pub(super) fn with_nullary(mut self, instruction: &Instruction) -> Encoding<Self> {
        require(instruction.state == ExecState::new(1), Part::Width)?;
        let allowed = Options::BREAKPOINT | Options::COMPACTED | Options::NO_COMPACT;
        require(instruction.options.with(allowed, false) == Options::NONE, Part::Options)?;
        self.put_control_header(instruction).map(|()| self)
    }

    /// `nop` and `illegal` ignore most of their bits.
    pub(super) fn nullary(self, opcode: Opcode) -> Decoding<Instruction> {
        let header = &Self::LAYOUT.header;
        Self(self.0 & (header.breakpoint.mask() | header.swsb.mask())).header(opcode, header.flag, false)
    }

    pub(super) fn with_sync(mut self, instruction: &Instruction) -> Encoding<Self> {
        let (layout, source) = (Self::LAYOUT, &instruction.src[0]);
        let align16 = instruction.options.has(Options::ALIGN16);
        self.put_control_header(instruction)?;
        if instruction.opcode == Opcode::Wait {
            // The destination repeats the source.
            let mask = if align16 { 1 << source.swizzle().component(0) } else { 0xf };
            require(source.arf_register().is_some(), Part::File)?;
            self.put_any_dst(&source.with_modifiers(false, false).with_stride(1).with_write_mask(mask), align16)?;
            self.put_any_src(0, source, align16)?;
            if align16 {
                self.put_align16_null_src1(gen_isa::Type::F)?;
            }
            return Ok(self);
        }
        let function = instruction.sync_function().filter(|function| function.exists_on(Self::TARGET));
        self.put(layout.header.function, function.ok_or(Part::Function)? as u32);
        self.put(layout.dst.horizontal, 1u32);
        if !source.is_null() {
            require(source.is_imm() && source.ty().bytes() < 8, Part::File)?;
            self.put_any_src(0, source, false)?;
        }
        Ok(self)
    }

    /// The width of `wait` and `sync` means nothing, and is read as 1.
    pub(super) fn sync(self, opcode: Opcode) -> Decoding<Instruction> {
        let layout = Self::LAYOUT;
        let read = self.header(opcode, layout.header.flag, false)?;
        let mut instruction = read;
        if opcode == Opcode::Sync {
            let function = SyncFn::from_number(self.byte(layout.header.function));
            instruction = Instruction::sync(function.filter(|it| it.exists_on(Self::TARGET)).ok_or(Part::Function)?);
            (instruction.options, instruction.swsb) = (read.options, read.swsb);
        }
        instruction.state = read.state.with_lanes(1, 0);
        instruction.src[0] = match opcode == Opcode::Wait || self.is_immediate(&layout.src[0]) {
            true => self.src(&layout.src[0], read.options.has(Options::ALIGN16))?,
            false => Operand::NONE,
        };
        let fits = match opcode {
            Opcode::Wait => instruction.src[0].arf_register().is_some(),
            _ => instruction.src[0].ty().bytes() < 8,
        };
        require(fits, Part::File)?;
        Ok(instruction)
    }
}
