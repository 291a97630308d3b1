//! What the rules ask about an instruction, worked out once.

use crate::{Format, Generation, Instruction, Opcode, Operand, Options, Region, Target, Type};

/// Where an operand's elements lie, in bytes from the start of its first register.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub operand: &'a Operand,
    pub region: Region,
    /// The elements from one lane's to the next, if that is constant.
    pub stride: Option<u8>,
    /// Whether it is so at any width.
    is_even: bool,
    /// The size of an element. Ivy Bridge counts a double as two elements.
    pub size: u32,
    pub start: u32,
    pub end: u32,
}

impl<'a> Span<'a> {
    #[inline(always)]
    fn of(target: Target, form: Form, operand: &'a Operand) -> Self {
        let is_pair = is(operand, form.types & DOUBLE) && target.generation() == Generation::Gen7;
        let size = operand.ty().bytes() >> u32::from(is_pair);
        let (region, start) = (operand.region(), operand.byte_in_register(target));
        if let Some(stride) = region.even_stride() {
            return Self::even(operand, form.lanes, region, stride, size, start);
        }
        let end = start + (region.element(u32::from(form.lanes).saturating_sub(1)) + 1) * size;
        Self { operand, region, stride: region.stride(form.lanes), is_even: false, size, start, end }
    }

    /// The span of an operand whose region has an [even stride](Region::even_stride). What is given as a constant
    /// settles rules in advance.
    #[inline(always)]
    pub fn even(operand: &'a Operand, lanes: u8, region: Region, stride: u8, size: u32, start: u32) -> Self {
        let end = start + (u32::from(lanes).saturating_sub(1) * u32::from(stride) + 1) * size;
        Self { operand, region, stride: Some(stride), is_even: true, size, start, end }
    }

    /// Where the element of `lane` starts.
    #[inline(always)]
    pub fn at(&self, lane: u32) -> u32 {
        let element = match self.stride {
            Some(stride) if self.is_even => lane * u32::from(stride),
            _ => self.region.element(lane),
        };
        self.start + element * self.size
    }

    /// The bytes from one lane's element to the next, if that is constant.
    #[inline(always)]
    pub fn pitch(&self) -> Option<u32> {
        Some(u32::from(self.stride?) * self.size)
    }

    /// Whether it is in a register whose place is known.
    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        self.operand.is_grf() || self.operand.arf_register().is_some() && !self.operand.is_null()
    }

    #[inline(always)]
    pub fn is_vector(&self) -> bool {
        !self.region.is_scalar()
    }
}

/// Which family of rules an instruction's regions obey.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Regions {
    Align1,
    Align16,
    Ternary,
    /// The regions of a macro instruction are implied.
    Implied,
    /// `smov` names all lanes, but writes only those of its mask.
    Unchecked,
}

impl Regions {
    #[inline(always)]
    fn of(instruction: &Instruction, is_ternary: bool) -> Self {
        match instruction.opcode {
            _ if is_ternary => Self::Ternary,
            Opcode::Smov => Self::Unchecked,
            _ if instruction.options.has(Options::ALIGN16) => Self::Align16,
            Opcode::Math if instruction.is_macro() => Self::Implied,
            _ => Self::Align1,
        }
    }
}

/// The outline of an arithmetic instruction, of which a few values cover most code.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub sources: usize,
    pub lanes: u8,
    pub regions: Regions,
    pub is_math: bool,
    /// A set that has the types of all operands.
    pub types: u32,
}

pub(super) struct Facts<'a> {
    form: Form,
    pub target: Target,
    pub generation: Generation,
    pub instruction: &'a Instruction,
    pub opcode: Opcode,
    pub lanes: u8,
    /// The size of a register.
    pub register: u32,
    pub file_bytes: u32,
    pub dst: Span<'a>,
    pub source_operands: &'a [Operand],
    /// The sources' types, as made by [`types`].
    pub source_types: u32,
    /// The same, with the destination's.
    pub all_types: u32,
    pub is_math: bool,
    pub is_ternary: bool,
    pub is_align16: bool,
    pub regions: Regions,
}

/// A set of types, a bit each.
pub(super) const fn types(list: &[Type]) -> u32 {
    match list {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | types(rest),
    }
}

pub(super) const BYTES: u32 = types(&[Type::UB, Type::B]);
pub(super) const WORDS: u32 = types(&[Type::UW, Type::W, Type::UV, Type::V]);
pub(super) const DWORDS: u32 = types(&[Type::UD, Type::D]);
pub(super) const QWORDS: u32 = types(&[Type::UQ, Type::Q]);
pub(super) const INTEGERS: u32 = BYTES | WORDS | DWORDS | QWORDS;
pub(super) const HALF: u32 = types(&[Type::HF]);
pub(super) const BFLOAT: u32 = types(&[Type::BF]);
pub(super) const SHORT_FLOAT: u32 = HALF | BFLOAT;
pub(super) const SINGLE: u32 = types(&[Type::F, Type::VF, Type::NF]);
pub(super) const DOUBLE: u32 = types(&[Type::DF]);
pub(super) const WIDE: u32 = QWORDS | DOUBLE;
pub(super) const PACKED: u32 = types(&[Type::UV, Type::V, Type::VF]);
/// The types of most code.
pub(super) const COMMON: u32 = DWORDS | types(&[Type::UW, Type::W, Type::F]);
/// Those, and the other integers.
pub(super) const PLAIN: u32 = COMMON | BYTES | QWORDS;

#[inline(always)]
fn type_of(operand: &Operand) -> u32 {
    1 << operand.ty() as u32
}

#[inline(always)]
pub(super) fn is(operand: &Operand, set: u32) -> bool {
    set >> operand.ty() as u32 & 1 != 0
}

impl<'a> Facts<'a> {
    #[inline(always)]
    pub fn new(target: Target, instruction: &'a Instruction) -> Self {
        let regions = Regions::of(instruction, instruction.opcode.format() == Format::Ternary);
        let (sources, lanes) = (instruction.source_count(), instruction.state.width);
        let form = Form { sources, lanes, regions, is_math: instruction.opcode == Opcode::Math, types: u32::MAX };
        Self::in_form(form, target, instruction, Span::of(target, form, &instruction.dst))
    }

    /// The facts of an instruction that has this form and this destination.
    #[inline(always)]
    pub fn in_form(form: Form, target: Target, instruction: &'a Instruction, dst: Span<'a>) -> Self {
        let source = |index: usize| if index < form.sources { type_of(&instruction.src[index]) } else { 0 };
        // The masks change nothing, but show the compiler which types cannot occur.
        let source_types = (type_of(&instruction.src[0]) | source(1) | source(2)) & form.types;
        Self {
            form,
            target,
            generation: target.generation(),
            instruction,
            opcode: instruction.opcode,
            lanes: form.lanes,
            register: target.register_bytes(),
            file_bytes: target.register_file_bytes(),
            dst,
            source_operands: &instruction.src[..form.sources],
            source_types,
            all_types: source_types | type_of(&instruction.dst) & form.types,
            is_math: form.is_math,
            is_ternary: form.regions == Regions::Ternary,
            is_align16: instruction.options.has(Options::ALIGN16),
            regions: form.regions,
        }
    }

    #[inline(always)]
    pub fn span(&self, operand: &'a Operand) -> Span<'a> {
        Span::of(self.target, self.form, operand)
    }

    #[inline(always)]
    pub fn sources(&self) -> impl ExactSizeIterator<Item = Span<'a>> {
        self.source_operands.iter().map(|source| self.span(source))
    }

    #[inline(always)]
    pub fn any_source(&self, test: impl Fn(&Span<'a>) -> bool) -> bool {
        for source in self.source_operands {
            if test(&self.span(source)) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    pub fn any_source_is(&self, test: impl Fn(&Operand) -> bool) -> bool {
        let holds = |index: usize| index < self.form.sources && test(self.src(index));
        holds(0) || holds(1) || holds(2)
    }

    #[inline(always)]
    pub fn any_operand_is(&self, test: impl Fn(&Operand) -> bool) -> bool {
        test(self.dst.operand) || self.any_source_is(test)
    }

    #[inline(always)]
    pub fn any_operand(&self, test: impl Fn(&Span<'a>) -> bool) -> bool {
        test(&self.dst) || self.any_source(test)
    }

    #[inline(always)]
    pub fn src(&self, index: usize) -> &'a Operand {
        &self.instruction.src[index]
    }

    #[inline(always)]
    pub fn dst_is(&self, set: u32) -> bool {
        is(self.dst.operand, set & self.form.types)
    }

    #[inline(always)]
    pub fn before(&self, generation: Generation) -> bool {
        self.generation < generation
    }

    /// Whether a direct operand lies in two registers or more.
    #[inline(always)]
    pub fn is_double(&self, span: &Span<'_>) -> bool {
        span.is_direct() && span.end > self.register
    }

    /// The bytes from one lane's result to the next.
    #[inline(always)]
    pub fn dst_pitch(&self) -> u32 {
        self.dst.pitch().unwrap_or(0)
    }

    /// Whether singles and halves meet.
    #[inline(always)]
    pub fn is_mixed_float(&self) -> bool {
        self.all_types & HALF != 0 && self.all_types & SINGLE != 0
    }

    /// The size of the type in which the operation is done: the widest source's, and at least a word.
    #[inline(always)]
    pub fn execution_size(&self) -> u32 {
        if self.source_types & WIDE != 0 && self.generation != Generation::Gen7 {
            8
        } else if self.source_types & (WIDE | DWORDS | SINGLE) != 0
            || self.is_mixed_float()
            || self.all_types & BFLOAT != 0
        {
            4
        } else {
            2
        }
    }

    /// Whether the execution size counts the halves of doubles.
    #[inline(always)]
    pub fn counts_pairs(&self) -> bool {
        self.generation == Generation::Gen7 && self.all_types & DOUBLE != 0
    }

    /// A `mov` that changes no bit.
    #[inline(always)]
    pub fn is_raw_move(&self) -> bool {
        let (dst, source) = (&self.instruction.dst, self.src(0));
        let same =
            dst.ty() == source.ty() || self.all_types & !INTEGERS == 0 && dst.ty().bytes() == source.ty().bytes();
        self.opcode == Opcode::Mov && same && !source.has_modifier() && !self.instruction.state.saturate
    }

    /// Whether both factors of a `mul` are dwords.
    #[inline(always)]
    pub fn is_dword_multiply(&self) -> bool {
        self.opcode == Opcode::Mul && self.source_types & !DWORDS == 0
    }

    pub fn uses_accumulator(&self) -> bool {
        self.instruction.reads_accumulator_implicitly()
            || self.instruction.writes_accumulator_implicitly()
            || self.any_operand(|span| span.operand.is_accumulator())
    }

    /// How many lanes' elements start before byte `limit`.
    pub fn lanes_below(&self, span: &Span<'_>, limit: u32) -> u32 {
        (0..self.lanes.into()).filter(|&lane| span.at(lane) < limit).count() as u32
    }
}
