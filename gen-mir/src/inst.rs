//! Instructions on virtual registers.

use core::num::NonZeroU32;

use cranelift_entity::packed_option::PackedOption;
use gen_isa::{self as isa, ExecState, Instruction, MessageError, Opcode, Target};

use crate::id::{Label, VReg};
use crate::memory::{Hints, Message};

/// An operand of the machine's, which may lie in a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    reg: PackedOption<VReg>,
    /// Its type, region and modifiers. In a virtual register it names r0 or f0.0, with its offset from the start.
    pub form: isa::Operand,
}

impl Operand {
    /// `form`, with r0 or f0.0 standing for `reg`.
    #[inline]
    pub fn new(reg: VReg, form: isa::Operand) -> Self {
        Self { reg: reg.into(), form }
    }

    /// Consecutive elements from the start of a virtual general register.
    pub fn general(reg: VReg, ty: isa::Type) -> Self {
        Self::new(reg, isa::Operand::grf(0, ty))
    }

    /// Its virtual register, if it has one.
    #[inline]
    pub fn reg(&self) -> Option<VReg> {
        self.reg.expand()
    }

    /// In the same register, with another form.
    #[must_use]
    #[inline]
    pub fn map(self, change: impl FnOnce(isa::Operand) -> isa::Operand) -> Self {
        Self { form: change(self.form), ..self }
    }
}

impl From<isa::Operand> for Operand {
    #[inline]
    fn from(form: isa::Operand) -> Self {
        Self { reg: None.into(), form }
    }
}

/// One of the runs of memory that hold a program's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    /// Those that kernels only read.
    Constants,
    /// Those that kernels may write.
    Globals,
    /// A copy of the constants that the host keeps, where it finds the strings that `printf` names.
    Strings,
}

/// What is known of a branch's condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// Each lane has its own.
    Divergent,
    /// All active lanes have the same. Where two threads are fused, so have all lanes of both.
    Uniform,
    /// It is uniform, and only the first lane's bit is set. That serves where
    /// [`ThreadGraph::reads_every_lane`](crate::ThreadGraph::reads_every_lane) is false.
    FirstLane,
}

/// What an instruction is, beyond what the machine's own fields say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Just the machine's instruction. If that is a send, nothing is scheduled past it.
    Plain,
    /// A `mov` between whole parts of one layout, which goes if both get one place.
    Copy,
    /// Defines its destination with no particular value, and takes no code.
    Undefined,
    /// A `mov` whose source lies as many bytes further on in its register as the second source says, a word. If that
    /// is no scalar, each lane reads one element at its own offset.
    IndexedRead,
    /// A `mov` whose destination lies as many bytes further on in its register as the second source says, a scalar
    /// word.
    IndexedWrite,
    /// A `mov` whose immediate the loader replaces by a dword of an address.
    Address {
        /// Whose address.
        segment: Segment,
        /// The bytes to add to it first.
        offset: u32,
        /// The high dword, rather than the low.
        high: bool,
    },
    /// A `mov` whose immediate becomes the final [`Frame::private_bytes`](crate::Frame::private_bytes).
    PrivateStride,
    /// A send whose effects are known. Its sources are the payload, in one or two pieces.
    Message(Message),
    /// A message that is repeated until all lanes are served. Its flag and its third source are temporaries, set to 0.
    InTurns(Message),
    /// Ends a block, which has one successor.
    Jump,
    /// Ends a block. Lanes go to the first successor where the predicate holds, and else to the second.
    Branch(Divergence),
    /// Ends the last block, and the thread.
    End,
    /// Takes no code, and marks a place.
    Label(Label),
    /// One of the hardware's branches, with its two targets. If it has only one, they are equal.
    Goto([Label; 2]),
}

impl Kind {
    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(&self) -> bool {
        matches!(self, Self::Jump | Self::Branch(_) | Self::End)
    }
}

/// An instruction of the machine's, or a pseudo-instruction, whose operands and flag may be virtual.
///
/// A message's many arguments and results are the [parts](crate::Register::parts) of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it is.
    pub kind: Kind,
    /// Its opcode and state, and the forms of its operands.
    pub machine: Instruction,
    /// The virtual registers of the destination and the sources.
    pub(crate) regs: [PackedOption<VReg>; 4],
    pub(crate) flag: PackedOption<VReg>,
    /// The client's number for where it comes from. One that has none goes with the instruction before it.
    pub line: Option<NonZeroU32>,
}

impl From<Instruction> for Inst {
    #[inline]
    fn from(machine: Instruction) -> Self {
        Self { kind: Kind::Plain, machine, regs: Default::default(), flag: None.into(), line: None }
    }
}

impl Inst {
    /// `dst = opcode(sources)`. Sources beyond the third are ignored.
    pub fn new(opcode: Opcode, state: ExecState, dst: Operand, sources: &[Operand]) -> Self {
        Self::from(Instruction::new(opcode, state)).with_operands(dst, sources)
    }

    /// Sends `message` for the lanes of `state`, with the payload in the pieces that [`Message::layout`] describes.
    ///
    /// # Errors
    /// The target has no such message.
    pub fn message(
        target: Target,
        message: Message,
        state: ExecState,
        response: Operand,
        payload: &[Operand],
    ) -> Result<Self, MessageError> {
        let mut inst = Self::from(message.lower(target, state, Hints::default())?).with_kind(Kind::Message(message));
        inst.set_operand(0, response);
        (1..).zip(payload.iter().take(2)).for_each(|(n, piece)| inst.set_operand(n, piece.map(isa::Operand::scalar)));
        Ok(inst)
    }

    /// This message with other hints. Any other instruction stays as it is.
    ///
    /// # Errors
    /// The target cannot take them.
    pub fn with_hints(mut self, target: Target, hints: Hints) -> Result<Self, MessageError> {
        if let (Kind::Message(message), true) = (self.kind, hints != Hints::default())
            && let Some(info) = message.lower(target, self.machine.state, hints)?.send_info()
        {
            self.machine = self.machine.with_send_info(info);
        }
        Ok(self)
    }

    /// See [`Inst::with_hints`].
    pub fn hints(&self, target: Target) -> Hints {
        let message = isa::Message::of(target, &self.machine).filter(|_| matches!(self.kind, Kind::Message(_)));
        message.map_or_else(Hints::default, |it| Hints { offset: it.offset, caching: it.caching })
    }

    /// A pseudo-instruction with no operands, which runs once for the thread.
    pub fn pseudo(kind: Kind) -> Self {
        Self::from(Instruction::new(Opcode::Nop, ExecState::SCALAR)).with_kind(kind)
    }

    /// With other operands.
    #[must_use]
    #[inline(always)]
    pub fn with_operands(mut self, dst: Operand, sources: &[Operand]) -> Self {
        self.set_operand(0, dst);
        (1..).zip(sources.iter().take(3)).for_each(|(n, &source)| self.set_operand(n, source));
        self
    }

    /// As another kind.
    #[must_use]
    #[inline]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// With the virtual flag that its predicate reads and its condition modifier writes.
    #[must_use]
    #[inline]
    pub fn with_flag(self, flag: VReg) -> Self {
        Self { flag: flag.into(), ..self }
    }

    /// See [`Inst::with_flag`].
    #[inline]
    pub fn flag(&self) -> Option<VReg> {
        self.flag.expand()
    }

    /// The destination, and then the three sources. Those that it lacks are null.
    #[inline]
    pub fn operands(&self) -> [Operand; 4] {
        [0, 1, 2, 3].map(|n| Operand { reg: self.regs[n], form: *self.form(n) })
    }

    /// The form of the destination, for 0, or of a source.
    #[inline]
    pub(crate) fn form(&self, n: usize) -> &isa::Operand {
        if n == 0 { &self.machine.dst } else { &self.machine.src[n - 1] }
    }

    /// Replaces the destination, for 0, or a source.
    ///
    /// # Panics
    /// If `n` is above 3.
    #[inline(always)]
    pub fn set_operand(&mut self, n: usize, Operand { reg, form }: Operand) {
        self.regs[n] = reg;
        match n {
            0 if form.is_null() && form == isa::Operand::NONE => self.machine.dst = form,
            0 => self.machine.dst = form.as_destination(),
            _ => self.machine.src[n - 1] = form,
        }
    }

    /// Takes operand `n` out of its virtual register.
    #[inline]
    pub(crate) fn set_physical(&mut self, n: usize, form: isa::Operand) {
        self.regs[n] = None.into();
        *if n == 0 { &mut self.machine.dst } else { &mut self.machine.src[n - 1] } = form;
    }

    /// Whether it reads or writes the flag of its state.
    #[inline]
    pub(crate) fn uses_flag(&self) -> bool {
        self.machine.state.is_predicated() || self.machine.writes_flag()
    }

    /// The bytes of its register that operand `n` touches. `None` stands for all of them.
    #[inline(always)]
    pub(crate) fn extent(&self, target: Target, n: usize) -> Option<core::ops::Range<u32>> {
        let bytes = match (self.kind, n) {
            (Kind::Undefined | Kind::IndexedWrite, 0) | (Kind::IndexedRead, 1) | (Kind::InTurns(_), 3) => return None,
            (_, 0) => self.machine.bytes_written(target),
            _ => self.machine.bytes_read(target, n - 1),
        };
        let start = self.form(n).byte_offset();
        Some(start..start + bytes.max(1))
    }
}
