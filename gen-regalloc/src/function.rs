//! What the client tells the allocator.

use core::ops::Range;

use cranelift_entity::entity_impl;

/// Code on virtual registers, in SSA form. Instructions are numbered from 0 in the order in which they are laid out.
///
/// Each part of a register has one definition, which every path to its uses passes: a [`Role::Def`], a block's
/// parameter, or the function's start if it is [fixed](Shape::fixed). Parameters take the place of phis. A loop's
/// blocks lie together, and it is entered at the first.
pub trait Function {
    /// The shape of each virtual register.
    fn regs(&self) -> &[Shape];

    /// The blocks, in layout order. The first is the entry.
    fn blocks(&self) -> &[Block];

    /// How many instructions there are.
    fn inst_count(&self) -> usize;

    /// What an instruction reads and writes.
    fn operands(&self, inst: usize) -> &[Operand];

    /// Whether the instruction does nothing but copy its second operand to its first.
    fn is_copy(&self, inst: usize) -> bool;

    /// Whether the instruction's one operand is a constant that it can define again anywhere, for all lanes.
    fn is_rematerialisable(&self, _inst: usize) -> bool {
        false
    }

    /// Two of the instruction's operands, by their numbers, that are best read from different [banks](File::with_banks).
    fn rivals(&self, _inst: usize) -> Option<[u8; 2]> {
        None
    }

    /// The registers that get their values from the edge by which a block is entered. Each has one part.
    fn params(&self, _block: usize) -> &[Reg] {
        &[]
    }

    /// What a block gives to the parameters of its successor number `successor`, 0 or 1.
    fn arguments(&self, _block: usize, _successor: usize) -> &[Reg] {
        &[]
    }
}

/// A virtual register: an index into [`Function::regs`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);
entity_impl!(Reg, "%");

/// The size and constraints of a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(crate) part_bytes: u32,
    pub(crate) parts: u8,
    pub(crate) align: u32,
    pub(crate) layout: u8,
    pub(crate) fixed: Option<u32>,
}

impl Shape {
    /// One part of `bytes`, aligned to the greatest power of two that divides it.
    ///
    /// The size is a power of two below the file's register size, or a multiple of that size.
    pub const fn new(bytes: u32) -> Self {
        Self { part_bytes: bytes, parts: 1, align: bytes & bytes.wrapping_neg(), layout: 0, fixed: None }
    }

    /// `count` such parts side by side, each a whole number of registers and live on its own.
    #[must_use]
    pub const fn parts(self, count: u8) -> Self {
        Self { parts: count, ..self }
    }

    /// With another alignment, a power of two. A register that is smaller than the file's keeps its size as that.
    #[must_use]
    pub const fn aligned(self, align: u32) -> Self {
        Self { align, ..self }
    }

    /// Promises that a write changes only the active lanes' bytes of a part. Registers that give the same `layout`,
    /// any number but 0, promise that their lanes lie at the same bytes.
    #[must_use]
    pub const fn lanes(self, layout: u8) -> Self {
        Self { layout, ..self }
    }

    /// Defined at the function's start, where it lies at this byte of the file: the start of a register.
    #[must_use]
    pub const fn fixed(self, address: u32) -> Self {
        Self { fixed: Some(address), ..self }
    }

    /// The size of one part.
    #[inline]
    pub const fn part_bytes(self) -> u32 {
        self.part_bytes
    }

    /// How many parts there are.
    #[inline]
    pub const fn part_count(self) -> u8 {
        self.parts
    }

    /// What its address is a multiple of.
    #[inline]
    pub const fn alignment(self) -> u32 {
        self.align
    }

    /// What [`Shape::lanes`] was given, or 0.
    #[inline]
    pub const fn lane_layout(self) -> u8 {
        self.layout
    }

    /// What [`Shape::fixed`] was given.
    #[inline]
    pub const fn fixed_address(self) -> Option<u32> {
        self.fixed
    }

    /// The size of all parts.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.part_bytes.saturating_mul(self.parts as u32)
    }
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Reads it before writing anything, so that a result may take its place.
    Read,
    /// Reads it while writing, so that no result may overlap it.
    LateRead,
    /// Defines it. Bytes that the instruction leaves alone have no particular value.
    Def,
    /// Changes some of it in place, and keeps the rest.
    Update,
}

/// Some neighbouring parts of a virtual register, and what an instruction does with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub(crate) reg: Reg,
    pub(crate) role: Role,
    pub(crate) first: u8,
    pub(crate) count: u8,
}

impl Operand {
    /// The first part of `reg`.
    #[inline]
    pub const fn new(reg: Reg, role: Role) -> Self {
        Self { reg, role, first: 0, count: 1 }
    }

    /// See [`Role::Read`].
    pub const fn read(reg: Reg) -> Self {
        Self::new(reg, Role::Read)
    }

    /// See [`Role::Def`].
    pub const fn def(reg: Reg) -> Self {
        Self::new(reg, Role::Def)
    }

    /// `count` parts from `first` on.
    #[must_use]
    #[inline]
    pub const fn parts(self, first: u8, count: u8) -> Self {
        Self { first, count, ..self }
    }

    /// The virtual register.
    #[inline]
    pub const fn reg(self) -> Reg {
        self.reg
    }

    /// What is done with it.
    #[inline]
    pub const fn role(self) -> Role {
        self.role
    }

    /// The parts that it covers.
    #[inline]
    pub fn part_range(self) -> Range<u32> {
        self.first.into()..u32::from(self.first) + u32::from(self.count)
    }

    #[inline]
    pub(crate) fn writes(self) -> bool {
        matches!(self.role, Role::Def | Role::Update)
    }
}

/// A run of instructions. Its last stands for its branches, and writes no register: edits go before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub(crate) start: u32,
    pub(crate) end: u32,
    successors: [u32; 2],
    successor_count: u8,
    pub(crate) awaited_since: Option<u32>,
}

impl Block {
    /// A block with no instructions yet, after which a lane goes on in one of at most two `successors`.
    pub fn new(successors: impl IntoIterator<Item = u32>) -> Self {
        let mut block = Self { start: 0, end: 0, successors: [0; 2], successor_count: 0, awaited_since: None };
        for successor in successors {
            // A third makes the block invalid.
            block.successors[usize::from(block.successor_count.min(1))] =
                if block.successor_count < 2 { successor } else { u32::MAX };
            block.successor_count = 2.min(block.successor_count + 1);
        }
        block
    }

    /// With these instructions.
    #[must_use]
    pub const fn spanning(self, insts: Range<u32>) -> Self {
        Self { start: insts.start, end: insts.end, ..self }
    }

    /// Says that some lanes may already be waiting for this block while the thread runs `block`, or any between the
    /// two. What they will need here is kept all that while.
    #[must_use]
    pub const fn awaited_since(self, block: u32) -> Self {
        Self { awaited_since: Some(block), ..self }
    }

    /// Its instructions.
    #[inline]
    pub const fn insts(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Where a lane can go next.
    #[inline]
    pub fn successors(&self) -> &[u32] {
        &self.successors[..self.successor_count.into()]
    }
}

/// The register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File {
    pub(crate) registers: u32,
    pub(crate) register_bytes: u32,
    pub(crate) reserved: u32,
    pub(crate) may_spill: bool,
    pub(crate) bank_bits: u32,
}

impl File {
    /// `registers` registers of `register_bytes` each. Values smaller than one share it, and spills move whole ones.
    pub const fn new(registers: u32, register_bytes: u32) -> Self {
        Self { registers, register_bytes, reserved: 0, may_spill: true, bank_bits: 0 }
    }

    /// Leaves the first `count` registers to the client.
    #[must_use]
    pub const fn reserving(self, count: u32) -> Self {
        Self { reserved: count, ..self }
    }

    /// Whether to spill, or to fail with [`Error::Pressure`](crate::Error::Pressure) instead.
    #[must_use]
    pub const fn with_spilling(self, may_spill: bool) -> Self {
        Self { may_spill, ..self }
    }

    /// Registers whose numbers agree in these bits lie in one bank.
    #[must_use]
    pub const fn with_banks(self, bank_bits: u32) -> Self {
        Self { bank_bits, ..self }
    }

    /// How many registers there are to give.
    pub const fn capacity(&self) -> u32 {
        self.registers.saturating_sub(self.reserved)
    }

    /// How many registers it takes to hold `bytes`.
    #[inline]
    pub(crate) const fn registers_for(&self, bytes: u32) -> u32 {
        (bytes + self.register_bytes - 1) >> self.register_bytes.trailing_zeros()
    }
}
