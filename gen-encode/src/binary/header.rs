//! The fields that all formats share: execution state, options and scoreboard; and the formats with little else.

use gen_isa::{
    CondMod, ExecState, Flag, Format, Generation, Instruction, Opcode, Operand, Options, Predicate, Swsb, SyncFn,
    Target,
};

use super::field::{Codes, Field};
use super::layout::COMPACTED;
use super::swsb::Class;
use super::{Bits, Decoding, Encoding, SIZES, require};
use crate::Part;

pub(super) const CONDITIONS: Codes<CondMod> = {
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

/// By code.
#[inline(always)]
const fn predicates(target: Target, align16: bool) -> &'static [Predicate] {
    if align16 {
        &ALIGN16_PREDICATES
    } else if target.has_predicate_groups() {
        Predicate::ALL.split_at(Predicate::All32H as usize + 1).0
    } else {
        &WHOLE_PREDICATES
    }
}

pub(super) const fn predicate_code(target: Target, predicate: Predicate, align16: bool) -> Option<u32> {
    let (predicates, mut code) = (predicates(target, align16), 0);
    while code < predicates.len() {
        if predicates[code] as u8 == predicate as u8 {
            return Some(code as u32);
        }
        code += 1;
    }
    None
}

impl<const G: usize, const QUICK: bool> Bits<G, QUICK> {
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

    /// Writes all of the header but the function field. The quick copy adds the controls and the annotation last.
    #[inline(always)]
    pub(super) fn put_header(&mut self, instruction: &Instruction, width: u8, align16: bool) -> Encoding {
        let header = &Self::LAYOUT.header;
        self.try_put(header.align16, align16, Part::AccessMode)?;
        self.put_found(Self::LOOKUPS.widths.get(width.into()), Part::Width)?;
        self.0 |= Self::LOOKUPS.no_masks.get(instruction.state.no_mask.into());
        if QUICK {
            return Ok(());
        }
        self.put_controls(&instruction.state, align16, instruction.opcode.format() == Format::Ternary)?;
        if instruction.options.with(SIZES, false) != Options::NONE {
            self.0 |= Self::options(instruction)?;
        }
        match instruction.swsb {
            Swsb::NONE => Ok(()),
            swsb => self.put_annotation(Class::of(Self::TARGET, instruction.opcode), swsb),
        }
    }

    #[inline(always)]
    pub(super) fn put_annotation(&mut self, class: Class, swsb: Swsb) -> Encoding {
        self.0 |= u128::from(Self::LAYOUT.annotations.and_then(|table| table.placed(class, swsb)).ok_or(Part::Swsb)?);
        Ok(())
    }

    /// Writes the channel offset, the flag, the predicate, saturation and the accumulator write. The format of three
    /// sources may have its own place for the flag.
    #[inline(always)]
    pub(super) fn put_controls(&mut self, state: &ExecState, align16: bool, ternary: bool) -> Encoding {
        let (header, lookups) = (&Self::LAYOUT.header, Self::LOOKUPS);
        self.put_found(lookups.offsets.get(state.offset.into()), Part::ChannelOffset)?;
        self.put_found(lookups.flags[usize::from(ternary)].get(state.flag.index().into()), Part::Flag)?;
        let result = usize::from(state.saturate) + 2 * usize::from(state.acc_write);
        self.put_found(lookups.results.get(result), Part::Options)?;
        if !state.is_predicated() {
            return Ok(());
        }
        self.put(header.invert, state.invert);
        self.put_found(lookups.predicates[usize::from(align16)].get(state.predicate as usize), Part::Predicate)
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

    /// Writes the condition modifier of arithmetic, or the function of `math`.
    #[inline(always)]
    pub(super) fn put_function(&mut self, instruction: &Instruction) -> Encoding {
        let header = &Self::LAYOUT.header;
        if Self::is(instruction.opcode, Opcode::Math) {
            let function = instruction.math_function().ok_or(Part::Function)?;
            require(instruction.cond_mod == function.is_macro().then_some(CondMod::EarlyOut), Part::CondMod)?;
            require(!function.is_macro() || Self::GENERATION >= Generation::Gen8, Part::Function)?;
            self.put(header.function, function as u32);
        } else if Self::is(instruction.opcode, Opcode::Bfn) {
            self.put_truth_table(instruction)?;
        } else {
            let key = instruction.cond_mod.map_or(CondMod::ALL.len(), |condition| condition as usize);
            self.put_found(Self::LOOKUPS.conditions.get(key), Part::CondMod)?;
        }
        Ok(())
    }

    /// Writes the header of an instruction that has no arithmetic result.
    #[inline(never)]
    pub(super) fn put_control_header(&mut self, instruction: &Instruction) -> Encoding {
        self.put_header_without_result(instruction)
    }

    /// The same, inlined.
    #[inline(always)]
    pub(super) fn put_header_without_result(&mut self, instruction: &Instruction) -> Encoding {
        require(instruction.cond_mod.is_none(), Part::CondMod)?;
        require(!instruction.state.saturate, Part::Saturation)?;
        require(!instruction.state.acc_write, Part::Options)?;
        let align16 = Self::has(instruction, Options::ALIGN16);
        self.put_header(instruction, instruction.state.width, align16)
    }

    /// Reads the header into an instruction without operands. The flag is read if `uses_flag` or predicated.
    #[inline(never)]
    pub(super) fn header(self, opcode: Opcode, flag: Field, uses_flag: bool) -> Decoding<Instruction> {
        let mut instruction = Instruction::NOP;
        self.read_header(opcode, Class::of(Self::TARGET, opcode), flag, uses_flag, &mut instruction)
            .map(|()| instruction)
    }

    /// The same in place, where it leaves the operands as they are.
    #[inline(always)]
    pub(super) fn read_header(
        self,
        opcode: Opcode,
        class: Class,
        flag: Field,
        uses_flag: bool,
        instruction: &mut Instruction,
    ) -> Decoding<()> {
        let header = &Self::LAYOUT.header;
        let (align16, predicate) = (self.is_set(header.align16), self.get(header.predicate) as usize);
        let mut state = ExecState::new(Self::MEANINGS.widths[self.get(header.width) as usize]);
        require(state.width != 0, Part::Width)?;
        state.offset = self.byte(header.channel_offset) << header.offset_shift();
        state.no_mask = self.is_set(header.no_mask);
        if predicate != 0 {
            state.predicate = *predicates(Self::TARGET, align16).get(predicate).ok_or(Part::Predicate)?;
            state.invert = self.is_set(header.invert);
        }
        if predicate != 0 || uses_flag {
            state.flag = Flag::from_index(self.byte(flag));
        }
        instruction.renew(opcode, state);
        instruction.options =
            Options::NONE.with(Options::ALIGN16, align16).with(Options::COMPACTED, self.is_set(COMPACTED));
        if self.0 & Self::OPTIONS != 0 {
            core::hint::cold_path();
            self.read_options(instruction)?;
        }
        if let (Some(table), code @ 1..) = (Self::LAYOUT.annotations, self.get(header.swsb)) {
            let annotation = match class {
                Class::InOrder => Self::MEANINGS.in_order_annotations[code as usize],
                Class::Send => Self::MEANINGS.send_annotations[code as usize],
                class => table.annotation(class, code),
            };
            instruction.swsb = annotation.ok_or(Part::Swsb)?;
        }
        Ok(())
    }

    /// The fields that [`Bits::read_options`] reads, and that most instructions have as zero.
    pub(super) const OPTIONS: u128 = {
        let header = &Self::LAYOUT.header;
        let dependencies = header.no_dd_check.mask() | header.no_dd_clear.mask() | header.thread_control.mask();
        header.breakpoint.mask() | dependencies | header.control.mask()
    };

    #[inline(always)]
    fn read_options(self, instruction: &mut Instruction) -> Decoding<()> {
        let (header, opcode) = (&Self::LAYOUT.header, instruction.opcode);
        let mut options = (instruction.options)
            .with(Options::BREAKPOINT, self.is_set(header.breakpoint))
            .with(Options::NO_DD_CHECK, self.is_set(header.no_dd_check))
            .with(Options::NO_DD_CLEAR, self.is_set(header.no_dd_clear));
        if let Some(code) = self.get(header.thread_control).checked_sub(1) {
            require(code < 2 || Self::GENERATION == Generation::Gen11, Part::Options)?;
            options = options | THREAD_CONTROLS[code as usize];
        }
        if self.is_set(header.control) {
            instruction.state.acc_write = opcode.is_alu() && Self::TARGET.has_accumulator_write_control();
            options = options | Self::control_option(opcode).unwrap_or(Options::NONE);
        }
        instruction.options = options;
        Ok(())
    }

    /// The fields of the header that unconditional arithmetic on the first lanes has as zero.
    const CONDITIONAL: u128 = {
        let header = &Self::LAYOUT.header;
        header.channel_offset.mask() | header.predicate.mask() | header.function.mask() | header.saturate.mask()
    };

    /// Reads the header of arithmetic other than `math`, with its saturation and its condition modifier.
    #[inline(always)]
    pub(super) fn read_arithmetic_header(
        self,
        opcode: Opcode,
        flag: Field,
        instruction: &mut Instruction,
    ) -> Decoding<()> {
        // Both arms do the same, but in the first the compiler knows what is zero.
        if self.has_only(Self::CONDITIONAL, 0) {
            Self(self.0 & !Self::CONDITIONAL).read_header(opcode, Class::InOrder, flag, false, instruction)?;
        } else {
            core::hint::cold_path();
            let cond_mod = self.cond_mod()?;
            self.read_header(opcode, Class::InOrder, flag, cond_mod.is_some(), instruction)?;
            (instruction.cond_mod, instruction.state.saturate) = (cond_mod, self.is_set(Self::LAYOUT.header.saturate));
        }
        Ok(())
    }

    /// Reads the condition modifier.
    #[inline(always)]
    fn cond_mod(self) -> Decoding<Option<CondMod>> {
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
        Self(self.0 & (COMPACTED.mask() | header.breakpoint.mask() | header.swsb.mask())).header(
            opcode,
            header.flag,
            false,
        )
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
