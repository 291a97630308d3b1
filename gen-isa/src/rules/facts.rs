//! What the rules ask about an instruction, worked out once.

use crate::{Format, Generation, Instruction, Opcode, Operand, Options, Target, Type};

/// Where an operand's elements lie, in bytes from the start of its first register.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    pub operand: &'a Operand,
    /// The size of an element. Ivy Bridge counts a double as two elements.
    pub size: u32,
    pub start: u32,
    pub end: u32,
}

impl<'a> Span<'a> {
    #[inline(always)]
    pub fn new(target: Target, operand: &'a Operand, lanes: u8) -> Self {
        let is_pair = operand.ty() == Type::DF && target.generation() == Generation::Gen7;
        let (size, start) = (operand.ty().bytes() >> u32::from(is_pair), operand.byte_in_register(target));
        let elements = operand.region().element(u32::from(lanes).saturating_sub(1)) + 1;
        Self { operand, size, start, end: start + elements * size }
    }

    /// Where the element of `lane` starts.
    #[inline]
    pub fn at(&self, lane: u32) -> u32 {
        self.start + self.operand.region().element(lane) * self.size
    }

    /// The bytes from one lane's element to the next, if that is constant.
    #[inline]
    pub fn pitch(&self, lanes: u8) -> Option<u32> {
        self.operand.region().stride(lanes).map(|stride| u32::from(stride) * self.size)
    }

    /// Whether it is in a register whose place is known.
    #[inline]
    pub fn is_direct(&self) -> bool {
        self.operand.is_grf() || self.operand.arf_register().is_some() && !self.operand.is_null()
    }

    #[inline]
    pub fn is_vector(&self) -> bool {
        !self.operand.region().is_scalar()
    }
}

pub(super) struct Facts<'a> {
    pub target: Target,
    pub generation: Generation,
    pub instruction: &'a Instruction,
    pub opcode: Opcode,
    pub lanes: u8,
    /// The size of a register.
    pub register: u32,
    source_count: usize,
    /// The sources' types, as made by [`types`].
    pub source_types: u32,
    /// The same, with the destination's.
    pub all_types: u32,
    pub is_ternary: bool,
    pub is_align16: bool,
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
pub(super) const SINGLE: u32 = types(&[Type::F, Type::VF, Type::NF]);
pub(super) const DOUBLE: u32 = types(&[Type::DF]);
pub(super) const WIDE: u32 = QWORDS | DOUBLE;
pub(super) const PACKED: u32 = types(&[Type::UV, Type::V, Type::VF]);

#[inline]
pub(super) fn is(operand: &Operand, set: u32) -> bool {
    set >> operand.ty() as u32 & 1 != 0
}

impl<'a> Facts<'a> {
    #[inline(always)]
    pub fn new(target: Target, instruction: &'a Instruction) -> Self {
        let (lanes, format) = (instruction.state.width, instruction.opcode.format());
        let source_count = instruction.source_count();
        let type_of = |index: usize| u32::from(index < source_count) << instruction.src[index].ty() as u32;
        let source_types = type_of(0) | type_of(1) | type_of(2);
        Self {
            target,
            generation: target.generation(),
            instruction,
            opcode: instruction.opcode,
            lanes,
            register: target.register_bytes(),
            source_count,
            source_types,
            all_types: source_types | 1 << instruction.dst.ty() as u32,
            is_ternary: format == Format::Ternary,
            is_align16: instruction.options.has(Options::ALIGN16),
        }
    }

    #[inline(always)]
    pub fn dst(&self) -> Span<'a> {
        Span::new(self.target, &self.instruction.dst, self.lanes)
    }

    #[inline(always)]
    pub fn sources(&self) -> impl ExactSizeIterator<Item = Span<'a>> {
        self.instruction.src[..self.source_count.min(3)].iter().map(|source| Span::new(self.target, source, self.lanes))
    }

    #[inline(always)]
    pub fn any_source(&self, test: impl Fn(&Span<'a>) -> bool) -> bool {
        self.sources().any(|source| test(&source))
    }

    #[inline(always)]
    pub fn any_operand(&self, test: impl Fn(&Span<'a>) -> bool) -> bool {
        test(&self.dst()) || self.any_source(test)
    }

    #[inline]
    pub fn src(&self, index: usize) -> &'a Operand {
        &self.instruction.src[index]
    }

    #[inline]
    pub fn dst_is(&self, set: u32) -> bool {
        is(&self.instruction.dst, set)
    }

    #[inline]
    pub fn before(&self, generation: Generation) -> bool {
        self.generation < generation
    }

    /// Whether a direct operand lies in two registers or more.
    #[inline]
    pub fn is_double(&self, span: &Span<'_>) -> bool {
        span.is_direct() && span.end > self.register
    }

    /// The bytes from one lane's result to the next.
    #[inline]
    pub fn dst_pitch(&self) -> u32 {
        self.dst().pitch(self.lanes).unwrap_or(0)
    }

    /// Whether singles and halves meet.
    #[inline]
    pub fn is_mixed_float(&self) -> bool {
        self.all_types & HALF != 0 && self.all_types & SINGLE != 0
    }

    /// The size of the type in which the operation is done: the widest source's, and at least a word.
    #[inline]
    pub fn execution_size(&self) -> u32 {
        if self.source_types & WIDE != 0 && self.generation != Generation::Gen7 {
            8
        } else if self.source_types & (WIDE | DWORDS | SINGLE) != 0 || self.is_mixed_float() {
            4
        } else {
            2
        }
    }

    /// Whether the execution size counts the halves of doubles.
    #[inline]
    pub fn counts_pairs(&self) -> bool {
        self.generation == Generation::Gen7 && self.all_types & DOUBLE != 0
    }

    /// A `mov` that changes no bit.
    pub fn is_raw_move(&self) -> bool {
        let (dst, source) = (&self.instruction.dst, self.src(0));
        let same =
            dst.ty() == source.ty() || self.all_types & !INTEGERS == 0 && dst.ty().bytes() == source.ty().bytes();
        self.opcode == Opcode::Mov && same && !source.has_modifier() && !self.instruction.state.saturate
    }

    /// Whether both factors of a `mul` are dwords.
    #[inline]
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
