//! The instructions that workarounds add.

use gen_isa::{
    Arf, CondMod, ExecState, Flag, Flush, Instruction, Message, MessageOp, Opcode, Operand, Options, Scope, Surface,
    Target, Type,
};

/// The fence of [`FenceUncachedWrites`](gen_isa::Workaround::FenceUncachedWrites).
pub const UNCACHED_FENCE: Message =
    Message::new(MessageOp::ScopedFence { scope: Scope::Tile, flush: Flush::Wait, typed: false }, Surface::Bound(0), 0);

/// A `csel` that leaves the last register as it is, for [`DropKeptSources`](gen_isa::Workaround::DropKeptSources) and
/// [`IdleBeforeLargeEnd`](gen_isa::Workaround::IdleBeforeLargeEnd).
pub fn idle_select(target: Target) -> Instruction {
    let words = Operand::grf(target.register_count() as u16 - 1, Type::W);
    Instruction::ternary(Opcode::Csel, ExecState::new(4).unmasked(), words, words, words, words)
        .with_cond_mod(CondMod::Eq)
}

/// For [`ResetNotification`](gen_isa::Workaround::ResetNotification).
pub fn reset_notification() -> Instruction {
    Instruction::mov(ExecState::SCALAR, Operand::arf(Arf::N0, Type::UD), 0u32.into()).with_options(Options::SWITCH)
}

/// For [`ReadFlagsAtEnd`](gen_isa::Workaround::ReadFlagsAtEnd): reads the flag register with this number.
pub fn read_flags(register: u8) -> Instruction {
    Instruction::mov(
        ExecState::SCALAR,
        Operand::null(Type::UD),
        Operand::flag(Flag::from_index(2 * register), Type::UD),
    )
}

/// For [`ClearAccumulatorAtEnd`](gen_isa::Workaround::ClearAccumulatorAtEnd).
pub fn clear_accumulator() -> Instruction {
    Instruction::mov(ExecState::new(16).unmasked(), Operand::arf(Arf::ACC0, Type::F), 0f32.into())
}

/// Waits for the fence that gives this response.
pub fn await_fence(response: Operand) -> Instruction {
    Instruction::mov(ExecState::new(8).unmasked(), Operand::null(Type::UD), response)
}
