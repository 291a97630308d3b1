//! The published workarounds that touch compute code on production parts, as a pass over the final instructions.
//!
//! Those that concern one instruction are rules in `gen_isa::rules`, which the encoder obeys. It also applies those of
//! the scoreboard. Those that concern the choice of messages, and the NoMask sends of fused EUs (Wa_1407528679), are
//! part of selection. Each other [`Workaround`] has a method here.

use alloc::vec::Vec;

use gen_ir::Line;
use gen_isa::{
    Arf, CondMod, ExecState, Flag, Instruction, MathFn, Message, Opcode, Operand, Options, Surface, Target, Type,
    Workaround,
};

use crate::Item;

/// What the kernel does anywhere, which decides what it must do first and last.
#[derive(Clone, Copy, Default)]
struct Survey {
    has_lane_addresses: bool,
    writes_global: bool,
    writes_local: bool,
    writes_accumulator: bool,
    /// By flag register: whether a block ends with a write to it that nothing has read.
    unread_flags: [bool; 2],
}

impl Survey {
    fn new(target: Target, items: &[Item]) -> Self {
        let (mut survey, mut unread) = (Self::default(), [false; 2]);
        let flag_register =
            |operand: &Operand| operand.arf_register().filter(|it| it.kind() == Arf::F0).map(Arf::index);
        for item in items {
            let (Item::Instruction(inst) | Item::Address { inst, .. } | Item::Branch { inst, .. }) = item else {
                continue;
            };
            let flag = inst.state.flag.register();
            let reads = inst.state.is_predicated().then_some(flag).into_iter().chain(flag_register(&inst.src[0]));
            reads.for_each(|register| unread[usize::from(register & 1)] = false);
            if let Some(register) = inst.writes_flag().then_some(flag).or(flag_register(&inst.dst)) {
                unread[usize::from(register & 1)] = true;
            }
            if inst.opcode.is_branch() || inst.ends_thread() {
                survey.unread_flags = [0, 1].map(|register| survey.unread_flags[register] | unread[register]);
            }
            survey.has_lane_addresses |= inst.src[0].region().vertical().is_none();
            survey.writes_accumulator |= inst.dst.is_accumulator() || inst.writes_accumulator_implicitly();
            if target.needs(Workaround::FenceAtEnd)
                && let Some(message) = Message::of(target, inst).filter(Message::writes_memory)
            {
                *if message.surface == Surface::Local { &mut survey.writes_local } else { &mut survey.writes_global } =
                    true;
            }
        }
        survey
    }
}

struct Patcher {
    target: Target,
    survey: Survey,
    items: Vec<Item>,
    /// Whether the last instruction was `math.pow` or `math.fdiv`.
    follows_long_math: bool,
    /// Whether there is no instruction yet.
    is_at_start: bool,
}

impl Patcher {
    fn push(&mut self, instruction: Instruction) {
        self.items.push(Item::Instruction(instruction));
        self.is_at_start = false;
    }

    fn reset_addresses(&mut self) {
        if self.survey.has_lane_addresses && self.target.needs(Workaround::ResetAddresses) {
            let state = ExecState::new(self.target.address_registers() as u8).unmasked();
            self.push(Instruction::mov(state, Operand::arf(Arf::A0, Type::UW), 0u16.into()));
        }
    }

    fn start_with_lanes(&mut self, first: &Instruction) {
        let may_have_none = first.state.is_predicated() || !first.state.no_mask && first.state.offset != 0;
        if self.is_at_start && may_have_none && self.target.needs(Workaround::StartWithLanes) {
            self.push(Instruction::mov(ExecState::new(8).unmasked(), Operand::null(Type::UD), 0u32.into()));
        }
        self.is_at_start = false;
    }

    fn reset_notification(&mut self, send: &Instruction) {
        if self.target.needs(Workaround::ResetNotification) && Message::of(self.target, send) == Some(Message::BARRIER)
        {
            let clear = Instruction::mov(ExecState::SCALAR, Operand::arf(Arf::N0, Type::UD), 0u32.into());
            self.push(clear.with_options(Options::SWITCH));
        }
    }

    fn separate_from_long_math(&mut self, next: &Instruction) {
        let end = || next.dst.byte_in_register(self.target) + next.dst.extent(next.state.width);
        if self.follows_long_math && next.opcode.is_alu() && !next.dst.is_null() && end() > self.target.register_bytes()
        {
            self.push(Instruction::NOP);
        }
        self.follows_long_math = matches!(next.math_function(), Some(MathFn::Pow | MathFn::Fdiv))
            && self.target.needs(Workaround::SeparateFromLongMath);
    }

    fn drop_kept_sources(&mut self, next: &Instruction) {
        let diverges = matches!(next.opcode, Opcode::If | Opcode::Goto | Opcode::Break | Opcode::While);
        let loads = next.opcode.is_send() && !next.dst.is_null();
        if self.target.needs(Workaround::DropKeptSources) && next.state.is_predicated() && (diverges || loads) {
            let words = Operand::grf(self.target.register_count() as u16 - 1, Type::W);
            let select = Instruction::ternary(Opcode::Csel, ExecState::new(4).unmasked(), words, words, words, words);
            self.push(select.with_cond_mod(CondMod::Eq));
        }
    }

    fn read_flags(&mut self) {
        for (flag, is_unread) in [Flag::F0_0, Flag::F1_0].into_iter().zip(self.survey.unread_flags) {
            if is_unread && self.target.needs(Workaround::ReadFlagsAtEnd) {
                self.push(Instruction::mov(ExecState::SCALAR, Operand::null(Type::UD), Operand::flag(flag, Type::UD)));
            }
        }
    }

    fn complete_writes(&mut self, header: Operand) {
        let (state, response) = (ExecState::new(8).unmasked(), Operand::grf(0, Type::UD));
        for (is_local, is_written) in [(false, self.survey.writes_global), (true, self.survey.writes_local)] {
            if let (true, Ok(info)) = (is_written, Message::fence(is_local).send_info(self.target)) {
                // Nothing is live any more. The second fence's response waits for the first's.
                self.push(Instruction::send(self.target, state, response, header, Operand::NONE, info));
            }
        }
        if self.survey.writes_global || self.survey.writes_local {
            self.push(Instruction::mov(state, Operand::null(Type::UD), response));
        }
    }

    fn clear_accumulator(&mut self) {
        if self.survey.writes_accumulator && self.target.needs(Workaround::ClearAccumulatorAtEnd) {
            self.push(Instruction::mov(ExecState::new(16).unmasked(), Operand::arf(Arf::ACC0, Type::F), 0f32.into()));
        }
    }

    fn copy(&mut self, item: Item) {
        if let Item::Instruction(inst) | Item::Address { inst, .. } | Item::Branch { inst, .. } = &item {
            self.start_with_lanes(inst);
            if inst.ends_thread() {
                self.read_flags();
                self.clear_accumulator();
                self.complete_writes(inst.src[0]);
            }
            if inst.opcode.is_send() {
                self.reset_notification(inst);
            }
            self.drop_kept_sources(inst);
            self.separate_from_long_math(inst);
        }
        self.items.push(item);
    }
}

/// Adds to the final code what the target's workarounds demand, and keeps its `lines` in step.
pub(crate) fn apply(target: Target, items: &mut Vec<Item>, lines: &mut Vec<Option<Line>>) {
    let (survey, room) = (Survey::new(target, items), items.len() + items.len() / 8 + 8);
    let mut patcher =
        Patcher { target, survey, items: Vec::with_capacity(room), follows_long_math: false, is_at_start: true };
    patcher.reset_addresses();
    let old_lines = core::mem::take(lines);
    for (index, &item) in items.iter().enumerate() {
        patcher.copy(item);
        old_lines.get(index).into_iter().for_each(|&line| lines.resize(patcher.items.len(), line));
    }
    *items = patcher.items;
}

#[cfg(test)]
mod tests {
    use gen_isa::{Footprint, MessageOp, Predicate, Region};

    use super::*;

    const WIDE: ExecState = ExecState::new(16);
    const FLOATS: Operand = Operand::grf(2, Type::F);

    fn send(target: Target, message: Message, payload: Operand) -> Instruction {
        Instruction::send(target, WIDE, Operand::NONE, payload, Operand::NONE, message.send_info(target).unwrap())
    }

    /// The body with its workarounds, less the end of the thread that is put after it.
    fn patched(target: Target, body: &[Instruction]) -> Vec<Instruction> {
        let end = send(target, Message::END_OF_THREAD, Operand::grf(127, Type::UD));
        let mut items = body.iter().copied().chain([end]).map(Item::Instruction).collect();
        apply(target, &mut items, &mut Vec::new());
        assert_eq!(items.pop(), Some(Item::Instruction(end)));
        items.iter().filter_map(|item| if let Item::Instruction(inst) = item { Some(*inst) } else { None }).collect()
    }

    fn opcodes(target: Target, body: &[Instruction]) -> Vec<Opcode> {
        patched(target, body).iter().map(|instruction| instruction.opcode).collect()
    }

    #[test]
    fn a_wide_result_does_not_follow_a_division() {
        let body =
            [Instruction::math(MathFn::Fdiv, WIDE, FLOATS, FLOATS, FLOATS), Instruction::mov(WIDE, FLOATS, FLOATS)];
        assert_eq!(opcodes(Target::SKL, &body), [Opcode::Math, Opcode::Nop, Opcode::Mov]);
        assert_eq!(patched(Target::ICL, &body), body);
    }

    #[test]
    fn an_unread_flag_is_read_at_the_end() {
        let compare = Instruction::cmp(CondMod::Lt, WIDE.with_flag(Flag::F1_1), Operand::null(Type::F), FLOATS, FLOATS);
        assert_eq!(patched(Target::BDW, &[compare])[1].src[0], Operand::flag(Flag::F1_0, Type::UD));
        let body = [compare, Instruction::mov(WIDE.predicated(Predicate::Normal, Flag::F1_1), FLOATS, FLOATS)];
        assert_eq!(patched(Target::BDW, &body), body);
    }

    #[test]
    fn gen9_resets_the_notification_before_a_barrier() {
        let barrier = |target| send(target, Message::BARRIER, FLOATS);
        let clear = patched(Target::BXT, &[barrier(Target::BXT)])[0];
        assert!(clear.dst.is_arf(Arf::N0) && clear.options.has(Options::SWITCH));
        assert_eq!(patched(Target::BDW, &[barrier(Target::BDW)]), [barrier(Target::BDW)]);
    }

    #[test]
    fn gen12_starts_with_an_instruction_that_has_lanes() {
        let upper_half = Instruction::mov(WIDE.with_lanes(16, 16), FLOATS, FLOATS);
        let started = patched(Target::TGL, &[upper_half, upper_half]);
        assert!(started[0].state.no_mask && started[1..] == [upper_half; 2]);
        assert_eq!(patched(Target::ICL, &[upper_half]), [upper_half]);
    }

    #[test]
    fn addresses_start_as_zero() {
        let gather = Instruction::mov(WIDE, FLOATS, Operand::indirect(0, 0, Type::F).with_region(Region::PER_LANE));
        assert!(patched(Target::ICL, &[gather])[0].dst.is_arf(Arf::A0));
        assert_eq!(patched(Target::SKL, &[gather]), [gather]);
    }

    #[test]
    fn a_store_is_fenced_from_gen11() {
        let store = |target| send(target, Message::new(MessageOp::ByteWrite { bytes: 1 }, Surface::Local, 16), FLOATS);
        assert_eq!(
            Message::of(Target::ICL, &patched(Target::ICL, &[store(Target::ICL)])[1]),
            Some(Message::fence(true))
        );
        let fenced = patched(Target::TGL, &[store(Target::TGL)]);
        assert_eq!(Message::of(Target::TGL, &fenced[1]), Some(Message::fence(true)));
        assert!(Footprint::of(Target::TGL, &fenced[2]).reads.intersects(Footprint::of(Target::TGL, &fenced[1]).writes));
    }

    #[test]
    fn gen12_drops_kept_sources_and_clears_the_accumulator() {
        let branch = Instruction::new(Opcode::Goto, WIDE.predicated(Predicate::Normal, Flag::F0_0));
        let body = [Instruction::binary(Opcode::Mach, WIDE, FLOATS, FLOATS, FLOATS), branch];
        assert_eq!(opcodes(Target::TGL, &body), [Opcode::Mach, Opcode::Csel, Opcode::Goto, Opcode::Mov]);
        assert_eq!(patched(Target::ICL, &body), body);
    }
}
