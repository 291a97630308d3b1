//! Finds the missing [workarounds](gen_isa::Workaround) that concern a sequence of instructions.
//!
//! It reads the code in the order of its offsets, as the compilers that apply them do.

pub mod remedy;

use alloc::vec::Vec;

use gen_isa::{
    Arf, Instruction, MathFn, Message, MessageOp, Opcode, Operand, Options, Pipe, Pipes, Surface, SyncFn, Target,
    Workaround,
};

use crate::AtOffset;
use crate::swsb::{Hardware, Hazard, hazards_of};

const FLAG_REGISTERS: usize = Target::MAX_FLAGS as usize / 2;

/// A workaround that the code lacks at some instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Erratum {
    /// See [`Workaround::SeparateFromLongMath`].
    #[error("a result in two registers follows `math.pow` or `math.fdiv`, which needs a `nop` between")]
    AfterLongMath,
    /// See [`Workaround::ResetNotification`].
    #[error("the barrier needs `mov n0.0 0 {{Switch}}` before it [WaResetN0BeforeGatewayMessage]")]
    StaleNotification,
    /// See [`Workaround::ResetAddresses`].
    #[error("disabled lanes may have any address, which needs all of `a0` written first")]
    StaleAddresses,
    /// See [`Workaround::DropKeptSources`].
    #[error("a divergent branch or a predicated load needs an idle `csel` before it [Wa_16012061344]")]
    KeptSources,
    /// See [`Workaround::WaitAfterIndirect`].
    #[error("the instruction after an indirect source needs `@1` [Wa_16012061344]")]
    AfterIndirect,
    /// See [`Workaround::StartWithLanes`].
    #[error("the first instruction may have no lane enabled [Wa_14015360517]")]
    StartWithoutLanes,
    /// See [`Workaround::ReadFlagsAtEnd`].
    #[error("the thread ends with a flag that is written and not read [WaClearArfDependenciesBeforeEot]")]
    UnreadFlag,
    /// See [`Workaround::FenceAtEnd`].
    #[error("the thread ends with no fence after its writes [Wa_1807084924]")]
    UnfencedWrite,
    /// See [`Workaround::ClearAccumulatorAtEnd`].
    #[error("the thread ends without clearing the accumulator [Wa_14010017096]")]
    DirtyAccumulator,
    /// See [`Workaround::WaitBeforeEnd`].
    #[error("the send that ends the thread needs `@1` [Wa_14013672992]")]
    EndWithoutWait,
    /// See [`Workaround::InstructionAfterEnd`].
    #[error("the send that ends the thread needs a valid instruction after it [Wa_16013338947]")]
    NothingAfterEnd,
    /// See [`Workaround::UnmaskedWaits`].
    #[error("{0}: the earlier wait is dropped if its instruction has no lane enabled [Wa_1407528679]")]
    DroppedWait(Hazard),
    /// See [`Workaround::WaitForSharedRegister`].
    #[error("{0}: two sources lie in that register, so a write to any part of it counts [Wa_14018126777]")]
    SharedRegister(Hazard),
    /// See [`Workaround::OrderStateAcrossPipes`].
    #[error("{0}: the hardware orders neither another pipe's write to those, nor two writes of bytes to one word")]
    UnorderedState(Hazard),
    /// See [`Workaround::LocalLoadsFirst`].
    #[error("{0}: a store to local memory or a fence waits for the loads from there")]
    OvertakenLocalLoad(Hazard),
    /// See [`Workaround::FenceUncachedWrites`].
    #[error("the thread ends with no fence after an atomic without result or an uncached store [Wa_22013689345]")]
    UnfencedUncachedWrite,
    /// See [`Workaround::KeepHeaderAtSplitBarrier`].
    #[error("r0 is written in a kernel that works between a barrier's message and its wait [Wa_14017131883]")]
    OverwrittenHeader,
    /// See [`Workaround::WaitBeforeAddressWrite`].
    #[error("a write to `a0` needs `A@1`")]
    AddressWriteWithoutWait,
    /// See [`Workaround::IdleBeforeLargeEnd`].
    #[error("with 256 registers, the send that ends the thread needs an idle `csel` before it [Wa_14016880151]")]
    LargeEndWithoutIdle,
    /// See [`Workaround::SeparateMultiplies`].
    #[error("the multiply may get the second source that the last integer instruction kept [Wa_18035690555]")]
    KeptFactor,
    /// See [`Workaround::DropKeptMatrix`].
    #[error("`dpas` may get the right factor that the last one kept, and needs an idle one before it [Wa_18023229625]")]
    KeptMatrix,
}

/// The errata of a decoded kernel that the order of its instructions shows. Those that take the scoreboard's analysis
/// are left to [`crate::validate_strict`].
pub fn check(target: Target, program: &[(usize, Instruction)]) -> Vec<AtOffset<Erratum>> {
    let (mut history, mut found) = (History::default(), Vec::new());
    let splits_barrier = target.needs(Workaround::KeepHeaderAtSplitBarrier) && has_split_barrier(target, program);
    for (index, (offset, instruction)) in program.iter().enumerate() {
        let mut demand = |workaround: Workaround, error: Erratum, is_missing: bool| {
            if is_missing && target.needs(workaround) {
                found.push(AtOffset { offset: *offset, error });
            }
        };
        let message = Message::of(target, instruction);
        history.check(target, instruction, message, &mut demand);
        let writes_header =
            instruction.dst.grf_address(target).is_some_and(|address| address < target.register_bytes());
        demand(Workaround::KeepHeaderAtSplitBarrier, Erratum::OverwrittenHeader, splits_barrier && writes_header);
        if instruction.ends_thread() {
            let is_last = program.get(index + 1).is_none_or(|(_, next)| next.opcode == Opcode::Illegal);
            demand(Workaround::InstructionAfterEnd, Erratum::NothingAfterEnd, is_last);
            history.check_end(target, instruction, &mut demand);
        }
        history.pass(target, instruction, message);
    }
    found
}

/// Whether anything but `sync` lies between a barrier's message and its wait.
fn has_split_barrier(target: Target, program: &[(usize, Instruction)]) -> bool {
    let mut work = program
        .iter()
        .map(|(_, it)| it)
        .filter(|it| it.opcode != Opcode::Sync || it.sync_function() == Some(SyncFn::Barrier));
    while work.any(|it| Message::of(target, it) == Some(Message::BARRIER)) {
        if work.next().is_none_or(|next| next.opcode != Opcode::Sync) {
            return true;
        }
    }
    false
}

/// Whether `instruction`, as the integer pipe's next after `previous`, needs an idle one between. See
/// [`Workaround::SeparateMultiplies`].
pub fn gets_kept_factor(target: Target, previous: &Instruction, instruction: &Instruction) -> bool {
    let completes = |it: &Instruction| matches!(it.opcode, Opcode::Mach | Opcode::Macl);
    let begins = |it: &Instruction| matches!(it.opcode, Opcode::Mul | Opcode::Mac);
    let is_exposed = match (begins(previous), completes(previous)) {
        (true, _) => begins(instruction) && !has_flat_factor(target, previous),
        (_, true) => completes(instruction) && !has_flat_factor(target, previous),
        _ => completes(instruction),
    };
    let registers = |it: &Instruction| {
        let start = it.sources().get(1)?.grf_address(target)?;
        Some(start / target.register_bytes()..=(start + it.bytes_read(target, 1).max(1) - 1) / target.register_bytes())
    };
    is_exposed
        && has_flat_factor(target, instruction)
        && registers(previous)
            .zip(registers(instruction))
            .is_some_and(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
}

/// Whether `instruction` needs an idle `dpas` before it. `previous` is the last `dpas` since any branch or label. See
/// [`Workaround::DropKeptMatrix`].
pub fn gets_kept_matrix(previous: Option<&Instruction>, instruction: &Instruction) -> bool {
    let [sum, right, _] = instruction.src;
    let is_idle = sum.is_null() && right.with_type(instruction.dst.ty()) == instruction.dst.with_region(right.region());
    instruction.matrix_shape().is_some_and(|shape| shape.rows == 8)
        && !is_idle
        && previous.is_none_or(|previous| previous.src[1] == right && !previous.options.has(Options::ATOMIC))
}

/// Whether each lane's second source lies where its result does.
fn has_flat_factor(target: Target, Instruction { dst, src, state, .. }: &Instruction) -> bool {
    let pitch = |it: &Operand| it.region().stride(state.width).map(|stride| u32::from(stride) * it.ty().bytes());
    pitch(&src[1]) == pitch(dst) && src[1].byte_in_register(target) == dst.byte_in_register(target)
}

/// Whether the thread must fence after this message before it ends. See [`Workaround::FenceUncachedWrites`].
pub fn bypasses_l1(target: Target, message: &Message) -> bool {
    let is_global = message.uses_load_store_cache(target) && message.surface != Surface::Local;
    is_global
        && match message.op {
            MessageOp::Atomic { returns, .. } => !returns,
            _ => message.writes_memory() && message.caching.bypasses_l1(),
        }
}

/// The dependencies that are missing only because of an erratum.
pub(crate) fn check_waits(target: Target, program: &[(usize, Instruction)]) -> Vec<AtOffset<Erratum>> {
    let flaws = [
        (Workaround::UnmaskedWaits, Hardware::DropsWaits, Erratum::DroppedWait as fn(Hazard) -> Erratum),
        (Workaround::WaitForSharedRegister, Hardware::SharesReads, Erratum::SharedRegister),
        (Workaround::OrderStateAcrossPipes, Hardware::UntrackedState, Erratum::UnorderedState),
        (Workaround::LocalLoadsFirst, Hardware::ReordersLocal, Erratum::OvertakenLocalLoad),
    ];
    let present = flaws.into_iter().filter(|&(workaround, ..)| target.needs(workaround));
    let found = hazards_of(target, program, present.map(|(_, hardware, erratum)| (hardware, erratum)));
    found.into_iter().map(|(AtOffset { offset, error }, erratum)| AtOffset { offset, error: erratum(error) }).collect()
}

/// What the instructions so far have left behind.
#[derive(Default)]
struct History<'a> {
    previous: Option<&'a Instruction>,
    /// The last opcode but `sync`.
    last_operation: Option<Opcode>,
    last_integer: Option<&'a Instruction>,
    last_product: Option<&'a Instruction>,
    has_reset_notification: bool,
    has_reset_addresses: bool,
    /// By flag register.
    has_unread_flag: [bool; FLAG_REGISTERS],
    has_unfenced_write: bool,
    has_uncached_write: bool,
    has_dirty_accumulator: bool,
}

impl<'a> History<'a> {
    fn check(
        &self,
        target: Target,
        instruction: &Instruction,
        message: Option<Message>,
        demand: &mut impl FnMut(Workaround, Erratum, bool),
    ) {
        let Instruction { opcode, state, dst, .. } = instruction;
        let follows = |test: fn(&Instruction) -> bool| self.previous.is_some_and(test);
        let is_long_math = |it: &Instruction| matches!(it.math_function(), Some(MathFn::Pow | MathFn::Fdiv));
        let is_wide = dst.is_grf() && dst.byte_in_register(target) + dst.extent(state.width) > target.register_bytes();
        demand(
            Workaround::SeparateFromLongMath,
            Erratum::AfterLongMath,
            follows(is_long_math) && opcode.is_alu() && is_wide,
        );

        let is_barrier = message == Some(Message::BARRIER);
        demand(Workaround::ResetNotification, Erratum::StaleNotification, is_barrier && !self.has_reset_notification);

        let has_lane_addresses = instruction.sources().iter().any(|source| source.region().vertical().is_none());
        demand(Workaround::ResetAddresses, Erratum::StaleAddresses, has_lane_addresses && !self.has_reset_addresses);

        let diverges = matches!(opcode, Opcode::If | Opcode::Goto | Opcode::Break | Opcode::While);
        let skips_reads = state.is_predicated() && (diverges || opcode.is_send() && dst.is_grf());
        demand(
            Workaround::DropKeptSources,
            Erratum::KeptSources,
            skips_reads && self.last_operation != Some(Opcode::Csel),
        );

        let after_indirect = follows(|it| it.sources().iter().any(Operand::is_indirect));
        demand(Workaround::WaitAfterIndirect, Erratum::AfterIndirect, after_indirect && instruction.swsb.distance != 1);

        let waits_for_all = |it: &Instruction| it.swsb.distance == 1 && it.swsb.pipes == Pipes::All;
        let has_waited = waits_for_all(instruction)
            || self.previous.is_some_and(|it| it.opcode == Opcode::Sync && waits_for_all(it));
        demand(
            Workaround::WaitBeforeAddressWrite,
            Erratum::AddressWriteWithoutWait,
            dst.is_arf(Arf::A0) && !has_waited,
        );

        let is_stale = |previous| {
            instruction.pipe(target) == Some(Pipe::Integer) && gets_kept_factor(target, previous, instruction)
        };
        demand(Workaround::SeparateMultiplies, Erratum::KeptFactor, self.last_integer.is_some_and(is_stale));
        demand(Workaround::DropKeptMatrix, Erratum::KeptMatrix, gets_kept_matrix(self.last_product, instruction));

        let may_have_no_lanes = state.is_predicated() || !state.no_mask && state.offset != 0;
        demand(Workaround::StartWithLanes, Erratum::StartWithoutLanes, self.previous.is_none() && may_have_no_lanes);
    }

    fn check_end(&self, target: Target, send: &Instruction, demand: &mut impl FnMut(Workaround, Erratum, bool)) {
        demand(Workaround::ReadFlagsAtEnd, Erratum::UnreadFlag, self.has_unread_flag.contains(&true));
        demand(Workaround::FenceAtEnd, Erratum::UnfencedWrite, self.has_unfenced_write);
        demand(Workaround::FenceUncachedWrites, Erratum::UnfencedUncachedWrite, self.has_uncached_write);
        let is_large = target.register_count() == 256;
        demand(
            Workaround::IdleBeforeLargeEnd,
            Erratum::LargeEndWithoutIdle,
            is_large && self.last_operation != Some(Opcode::Csel),
        );
        demand(Workaround::ClearAccumulatorAtEnd, Erratum::DirtyAccumulator, self.has_dirty_accumulator);
        demand(Workaround::WaitBeforeEnd, Erratum::EndWithoutWait, send.swsb.distance != 1);
    }

    fn pass(&mut self, target: Target, instruction: &'a Instruction, message: Option<Message>) {
        let Instruction { opcode, state, dst, src, options, .. } = instruction;
        self.previous = Some(instruction);
        self.last_operation = Some(*opcode).filter(|&opcode| opcode != Opcode::Sync).or(self.last_operation);
        if instruction.pipe(target) == Some(Pipe::Integer) {
            self.last_integer = Some(instruction);
        }
        if opcode.is_branch() || instruction.matrix_shape().is_some() {
            self.last_product = Some(instruction).filter(|_| !opcode.is_branch());
        }
        let is_unconditional = state.no_mask && !state.is_predicated();
        let is_clear = *opcode == Opcode::Mov && src[0].imm_bits() == Some(0) && is_unconditional;
        self.has_reset_notification |= is_clear && dst.is_arf(Arf::N0) && options.has(Options::SWITCH);
        self.has_reset_addresses |=
            is_unconditional && dst.is_arf(Arf::A0) && dst.extent(state.width) >= 2 * target.address_registers();
        if dst.is_accumulator() || instruction.writes_accumulator_implicitly() {
            self.has_dirty_accumulator = !(is_clear && dst.extent(state.width) >= 2 * target.register_bytes());
        }
        match message {
            Some(Message::BARRIER) => self.has_reset_notification = false,
            Some(Message { surface: Surface::Local, .. }) | None => {}
            Some(Message { op: MessageOp::Fence { .. }, .. }) => self.has_unfenced_write = false,
            Some(Message { op: MessageOp::ScopedFence { scope, typed: false, .. }, .. }) => {
                self.has_uncached_write &= scope < gen_isa::Scope::Tile;
            }
            Some(message) => {
                self.has_unfenced_write |= message.writes_memory();
                self.has_uncached_write |= bypasses_l1(target, &message);
            }
        }
        let named_flag = |operand: &Operand| operand.arf_register().filter(|it| it.kind() == Arf::F0).map(Arf::index);
        let read = instruction.sources().iter().filter_map(named_flag);
        for register in read.chain(state.is_predicated().then_some(state.flag.register())) {
            self.has_unread_flag[usize::from(register) % FLAG_REGISTERS] = false;
        }
        if let Some(register) = instruction.writes_flag().then_some(state.flag.register()).or(named_flag(dst)) {
            self.has_unread_flag[usize::from(register) % FLAG_REGISTERS] = true;
        }
    }
}
