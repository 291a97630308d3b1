//! One machine instruction, in a form that is the same for every target.

use core::ops::BitOr;

use crate::{
    Arf, CondMod, Descriptor, ExecState, Format, MathFn, Opcode, Operand, SendInfo, Sfid, Swsb, SyncFn, Target, Type,
};

/// The set of options in an instruction's braces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(u16);

impl Options {
    /// None.
    pub const NONE: Self = Self(0);
    /// The instruction takes 8 bytes rather than 16.
    pub const COMPACTED: Self = Self(1);
    /// The instruction must keep its 16 bytes, as for a relocation.
    pub const NO_COMPACT: Self = Self(1 << 1);
    /// Operands are groups of four with swizzles and write masks. Three-source and macro instructions with ordinary
    /// regions do not need it: the encoder maps them where the hardware has no other form.
    pub const ALIGN16: Self = Self(1 << 2);
    /// Another thread runs next, and the pipeline drains.
    pub const SWITCH: Self = Self(1 << 3);
    /// No other thread runs before the next instruction.
    pub const ATOMIC: Self = Self(1 << 4);
    /// The destination is not checked for pending writes.
    pub const NO_DD_CHECK: Self = Self(1 << 5);
    /// The destination stays marked as pending.
    pub const NO_DD_CLEAR: Self = Self(1 << 6);
    /// A breakpoint.
    pub const BREAKPOINT: Self = Self(1 << 7);
    /// The `.b` of `goto`, `if` and `else`.
    pub const BRANCH_CONTROL: Self = Self(1 << 8);
    /// The thread is not preempted here.
    pub const NO_PREEMPT: Self = Self(1 << 9);
    /// Fused threads send one after the other.
    pub const SERIALIZE: Self = Self(1 << 10);
    /// A send sets no dependency on its payload.
    pub const NO_SRC_DEP_SET: Self = Self(1 << 11);

    /// Every option with its name, in the order in which assembly prints them. Assembly spells
    /// [`Options::BRANCH_CONTROL`] as `.b` after the mnemonic instead.
    pub const NAMES: &'static [(&'static str, Self)] = &[
        ("Align16", Self::ALIGN16),
        ("Atomic", Self::ATOMIC),
        ("BranchCtrl", Self::BRANCH_CONTROL),
        ("Breakpoint", Self::BREAKPOINT),
        ("Compacted", Self::COMPACTED),
        ("NoCompact", Self::NO_COMPACT),
        ("NoDDChk", Self::NO_DD_CHECK),
        ("NoDDClr", Self::NO_DD_CLEAR),
        ("NoPreempt", Self::NO_PREEMPT),
        ("NoSrcDepSet", Self::NO_SRC_DEP_SET),
        ("Serialize", Self::SERIALIZE),
        ("Switch", Self::SWITCH),
    ];

    /// The option that has this name in [`Options::NAMES`].
    #[inline]
    pub fn named(name: impl AsRef<[u8]>) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| known.as_bytes() == name.as_ref()).map(|&(_, option)| option)
    }

    /// The names of the options that are set.
    #[inline]
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let candidates = if self == Self::NONE { &[] } else { Self::NAMES };
        candidates.iter().filter(move |&&(_, option)| self.has(option)).map(|&(name, _)| name)
    }

    /// Whether any of `options` is set.
    #[inline]
    pub const fn has(self, options: Self) -> bool {
        self.0 & options.0 != 0
    }

    /// With `options` set or cleared.
    #[inline]
    #[must_use]
    pub const fn with(self, options: Self, set: bool) -> Self {
        Self(self.0 & !options.0 | if set { options.0 } else { 0 })
    }
}

impl BitOr for Options {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Bits of `Instruction::function` in a send, above the receiver's number.
const END_OF_THREAD: u32 = 1 << 8;
const DESC_IN_REGISTER: u32 = 1 << 9;
const EX_DESC_IN_REGISTER: u32 = 1 << 10;
const HAS_EX_DESC_BITS: u32 = 1 << 11;
/// The bits of a send's second word that name a dword of `a0`. [`SendInfo::ex_desc_bits`] has the others.
const ADDRESS_DWORD: u32 = 0x3f;

/// A machine instruction on physical registers.
///
/// It is plain data: it may be illegal, or too wide for a target. Operands that the opcode lacks are
/// [`Operand::NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// In this order, the header is read a word at a time.
#[repr(C)]
pub struct Instruction {
    /// The destination; see [`Operand::as_destination`].
    pub dst: Operand,
    /// The sources; see [`Instruction::sources`].
    pub src: [Operand; 3],
    /// The lanes that it runs on.
    pub state: ExecState,
    /// What it does.
    pub opcode: Opcode,
    /// The condition modifier.
    pub cond_mod: Option<CondMod>,
    /// The rarely used switches.
    pub options: Options,
    /// The function of `math` or `sync`, the [control](Instruction::control), or a send's receiver and switches.
    function: u32,
    /// A send's descriptors, or a branch's offsets.
    words: [u32; 2],
    /// Its dependencies, on targets with a software scoreboard.
    pub swsb: Swsb,
}

impl Instruction {
    /// `nop`.
    pub const NOP: Self = Self::new(Opcode::Nop, ExecState::new(1));

    /// An instruction with no operands yet.
    #[inline]
    pub const fn new(opcode: Opcode, state: ExecState) -> Self {
        Self {
            opcode,
            state,
            cond_mod: None,
            options: Options::NONE,
            swsb: Swsb::NONE,
            dst: Operand::NONE,
            src: [Operand::NONE; 3],
            function: 0,
            words: [0; 2],
        }
    }

    /// Makes it [another instruction](Instruction::new) in place, but leaves its operands as they are.
    #[inline(always)]
    pub const fn renew(&mut self, opcode: Opcode, state: ExecState) {
        let Self { cond_mod, options, swsb, function, words, .. } = Self::NOP;
        (self.opcode, self.state, self.cond_mod, self.options) = (opcode, state, cond_mod, options);
        (self.swsb, self.function, self.words) = (swsb, function, words);
    }

    /// `dst = opcode(src)`.
    #[inline]
    pub const fn unary(opcode: Opcode, state: ExecState, dst: Operand, src: Operand) -> Self {
        Self::ternary(opcode, state, dst, src, Operand::NONE, Operand::NONE)
    }

    /// `dst = opcode(a, b)`.
    #[inline]
    pub const fn binary(opcode: Opcode, state: ExecState, dst: Operand, a: Operand, b: Operand) -> Self {
        Self::ternary(opcode, state, dst, a, b, Operand::NONE)
    }

    /// `dst = opcode(a, b, c)`, with ordinary regions on every target.
    #[inline]
    pub const fn ternary(opcode: Opcode, state: ExecState, dst: Operand, a: Operand, b: Operand, c: Operand) -> Self {
        Self { dst: dst.as_destination(), src: [a, b, c], ..Self::new(opcode, state) }
    }

    /// `dst = src`.
    #[inline]
    pub const fn mov(state: ExecState, dst: Operand, src: Operand) -> Self {
        Self::unary(Opcode::Mov, state, dst, src)
    }

    /// Compares `a` with `b` into the state's flag, and into `dst`.
    #[inline]
    pub const fn cmp(condition: CondMod, state: ExecState, dst: Operand, a: Operand, b: Operand) -> Self {
        Self::binary(Opcode::Cmp, state, dst, a, b).with_cond_mod(condition)
    }

    /// `dst = function(a, b)`. A function of one source takes [`Operand::NONE`] as `b`.
    #[inline]
    pub const fn math(function: MathFn, state: ExecState, dst: Operand, a: Operand, b: Operand) -> Self {
        let cond_mod = if function.is_macro() { Some(CondMod::EarlyOut) } else { None };
        Self { function: function as u32, cond_mod, ..Self::binary(Opcode::Math, state, dst, a, b) }
    }

    /// Bit `a + 2 * b + 4 * c` of `table`, for each bit of the sources. So the table of an expression is its value for
    /// 0xAA, 0xCC and 0xF0.
    #[inline]
    pub const fn bfn(table: u8, state: ExecState, dst: Operand, a: Operand, b: Operand, c: Operand) -> Self {
        Self::ternary(Opcode::Bfn, state, dst, a, b, c).with_control(table)
    }

    /// `sync.function null`, once for the thread.
    #[inline]
    pub const fn sync(function: SyncFn) -> Self {
        Self { function: function as u32, ..Self::new(Opcode::Sync, ExecState::SCALAR) }
    }

    /// What follows a barrier message and waits for the other threads: `wait n0.0` or `sync.bar`.
    pub const fn barrier_wait(target: Target) -> Self {
        if Opcode::Sync.exists_on(target) {
            // From Xe2, IGC names the barrier.
            let id = if target.generation() as u8 >= crate::Generation::Xe2 as u8 {
                Operand::imm(0, Type::UD)
            } else {
                Operand::NONE
            };
            return Self { src: [id, Operand::NONE, Operand::NONE], ..Self::sync(SyncFn::Barrier) };
        }
        let notification = Operand::arf(Arf::N0, Type::UD).scalar();
        Self { src: [notification, Operand::NONE, Operand::NONE], ..Self::new(Opcode::Wait, ExecState::SCALAR) }
    }

    /// Sends `src0`, and `src1` unless it is null, with the opcode that the target has for that.
    #[inline]
    pub const fn send(
        target: Target,
        state: ExecState,
        dst: Operand,
        src0: Operand,
        src1: Operand,
        info: SendInfo,
    ) -> Self {
        let split = !src1.is_null() || matches!(info.ex_desc, Descriptor::Address(_));
        let opcode = if split && !target.has_software_scoreboard() { Opcode::Sends } else { Opcode::Send };
        Self::binary(opcode, state, dst, src0.scalar(), src1.scalar()).with_send_info(info)
    }

    /// A branch. Offsets are bytes from the branch itself on every target; `uip` is 0 where the opcode has none.
    #[inline]
    pub const fn branch(opcode: Opcode, state: ExecState, jip: i32, uip: i32) -> Self {
        Self::new(opcode, state).with_offsets(jip, uip)
    }

    /// With a condition modifier, which writes the state's flag.
    #[inline]
    #[must_use]
    pub const fn with_cond_mod(self, condition: CondMod) -> Self {
        Self { cond_mod: Some(condition), ..self }
    }

    /// With more options set.
    #[inline]
    #[must_use]
    pub const fn with_options(self, options: Options) -> Self {
        Self { options: self.options.with(options, true), ..self }
    }

    /// With a scoreboard annotation.
    #[inline]
    #[must_use]
    pub const fn with_swsb(self, swsb: Swsb) -> Self {
        Self { swsb, ..self }
    }

    /// A `bfn` with another truth table, or a `dpas` with another number of rows.
    #[inline]
    #[must_use]
    pub const fn with_control(self, control: u8) -> Self {
        Self { function: control as u32, ..self }
    }

    /// The truth table of `bfn`, or the rows of `dpas`.
    #[inline]
    pub const fn control(&self) -> u8 {
        self.function as u8
    }

    /// A branch with other offsets.
    #[inline]
    #[must_use]
    pub const fn with_offsets(self, jip: i32, uip: i32) -> Self {
        Self { words: [jip as u32, uip as u32], ..self }
    }

    /// A send with another receiver and descriptors.
    #[inline]
    #[must_use]
    pub const fn with_send_info(mut self, info: SendInfo) -> Self {
        self.set_send_info(info);
        self
    }

    /// The same, in place.
    #[inline]
    pub const fn set_send_info(&mut self, info: SendInfo) {
        const fn pack(descriptor: Descriptor, in_register: u32) -> (u32, u32) {
            match descriptor {
                Descriptor::Imm(bits) => (bits, 0),
                Descriptor::Address(dword) => (dword as u32, in_register),
            }
        }
        let (desc, mut ex_desc) = (pack(info.desc, DESC_IN_REGISTER), pack(info.ex_desc, EX_DESC_IN_REGISTER));
        if let (Descriptor::Address(dword), Some(bits)) = (info.ex_desc, info.ex_desc_bits) {
            let dword = if dword as u32 > ADDRESS_DWORD { ADDRESS_DWORD } else { dword as u32 };
            ex_desc = (bits & !ADDRESS_DWORD | dword, EX_DESC_IN_REGISTER | HAS_EX_DESC_BITS);
        }
        let function = info.sfid.number() as u32 | (info.end_of_thread as u32 * END_OF_THREAD) | desc.1 | ex_desc.1;
        (self.function, self.words) = (function, [desc.0, ex_desc.0]);
    }

    /// The function, if this is `math`.
    #[inline(always)]
    pub const fn math_function(&self) -> Option<MathFn> {
        if matches!(self.opcode, Opcode::Math) { MathFn::from_number(self.function as u8) } else { None }
    }

    /// The function, if this is `sync`.
    #[inline]
    pub const fn sync_function(&self) -> Option<SyncFn> {
        if matches!(self.opcode, Opcode::Sync) { SyncFn::from_number(self.function as u8) } else { None }
    }

    /// The receiver and the descriptors, if this is a send.
    #[inline]
    pub const fn send_info(&self) -> Option<SendInfo> {
        const fn unpack(word: u32, in_register: u32) -> Descriptor {
            if in_register == 0 { Descriptor::Imm(word) } else { Descriptor::Address(word as u8) }
        }
        if !self.opcode.is_send() {
            return None;
        }
        let (bits, ex_desc) = match self.function & HAS_EX_DESC_BITS {
            0 => (None, self.words[1]),
            _ => (Some(self.words[1] & !ADDRESS_DWORD), self.words[1] & ADDRESS_DWORD),
        };
        Some(SendInfo {
            sfid: Sfid::from_number(self.function as u8),
            desc: unpack(self.words[0], self.function & DESC_IN_REGISTER),
            ex_desc: unpack(ex_desc, self.function & EX_DESC_IN_REGISTER),
            ex_desc_bits: bits,
            end_of_thread: self.function & END_OF_THREAD != 0,
        })
    }

    /// Whether the thread ends here.
    #[inline]
    pub const fn ends_thread(&self) -> bool {
        self.opcode.is_send() && self.function & END_OF_THREAD != 0
    }

    /// Whether it is a send whose payload lies in the registers that `s0` lists.
    #[inline]
    pub const fn gathers_payload(&self) -> bool {
        self.opcode.is_send() && self.src[0].is_arf(Arf::S0)
    }

    /// A branch's first offset, in bytes from the branch itself; for `calla`, from the instruction base.
    ///
    /// Where `src[0]` is a register, that holds the offset instead, in the hardware's own terms.
    #[inline]
    pub const fn jip(&self) -> i32 {
        self.words[0] as i32
    }

    /// A branch's second offset, in bytes from the branch itself.
    #[inline]
    pub const fn uip(&self) -> i32 {
        self.words[1] as i32
    }

    /// How many of `src` the instruction has. A send's second is null unless the payload is split.
    #[inline(always)]
    pub const fn source_count(&self) -> usize {
        match self.opcode.format() {
            Format::Nullary => 0,
            Format::Unary | Format::Sync => 1,
            Format::Binary => match self.math_function() {
                Some(function) => function.source_count(),
                None => 2,
            },
            Format::Send => 2,
            Format::Ternary | Format::Matrix => 3,
            Format::Branch => !self.src[0].is_null() as usize,
        }
    }

    /// The sources that the instruction has.
    #[inline(always)]
    pub fn sources(&self) -> &[Operand] {
        &self.src[..self.source_count()]
    }

    /// The destination and all three sources.
    #[inline(always)]
    pub const fn operands(&self) -> [&Operand; 4] {
        let Self { dst, src: [a, b, c], .. } = self;
        [dst, a, b, c]
    }

    /// The same, to change them.
    #[inline(always)]
    pub const fn operands_mut(&mut self) -> [&mut Operand; 4] {
        let Self { dst, src: [a, b, c], .. } = self;
        [dst, a, b, c]
    }

    /// All but the annotation and the operands, as plain numbers: the state, the operation and the descriptors.
    #[inline(always)]
    pub(crate) fn header_words(&self) -> [u64; 3] {
        let Self { state, opcode, cond_mod, options, function, words, swsb: _, dst: _, src: _ } = self;
        let condition = cond_mod.map_or(CondMod::ALL.len() as u64, |condition| condition as u64);
        let operation = *opcode as u64 | condition << 8 | u64::from(options.0) << 16 | u64::from(*function) << 32;
        [state.word(), operation, u64::from(words[0]) | u64::from(words[1]) << 32]
    }

    /// Whether the operands are extended by `mme` accumulators.
    #[inline]
    pub const fn is_macro(&self) -> bool {
        matches!(self.opcode, Opcode::Madm) || matches!(self.math_function(), Some(function) if function.is_macro())
    }

    /// Whether the condition modifier writes the flag.
    #[inline]
    pub const fn writes_flag(&self) -> bool {
        self.cond_mod.is_some() && !matches!(self.opcode, Opcode::Sel | Opcode::Csel)
    }

    /// The bytes that it takes in memory: 8 if it is marked as compacted, else 16.
    #[inline]
    pub const fn encoded_bytes(&self) -> usize {
        if self.options.has(Options::COMPACTED) { 8 } else { 16 }
    }
}
