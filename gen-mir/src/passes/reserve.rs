//! Gives virtual registers to the temporaries of code that is written after allocation.

use gen_isa::{self as isa, ExecState, Flag, Opcode, Predicate, Type, Workaround};

use super::reserved::whole_register;
use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::id::VReg;
use crate::inst::{Inst, Kind, Operand};
use crate::memory::{Message, Space};
use crate::register::Register;

pub(crate) fn run(function: &mut Function) -> Result<(), Error> {
    let sends_in_turns = function.target.needs(Workaround::SameHighAddress);
    for block in function.blocks() {
        // See `ThreadGraph::compute`: a `goto` may need a predicate even where the lanes have no choice.
        let is_predicated = function.thread.reads_every_lane(block);
        if !sends_in_turns && !is_predicated {
            continue;
        }
        function.rewrite_block(block, |cursor| {
            match cursor.inst().kind {
                Kind::Jump if is_predicated => predicate_on_false(cursor),
                Kind::Message(message @ Message::Access(_, Space::Flat64)) if sends_in_turns => {
                    reserve_turns(cursor, message)?;
                }
                _ => {}
            }
            cursor.keep();
            Ok(())
        })?;
    }
    Ok(())
}

fn zero(cursor: &mut Cursor, state: ExecState, reg: VReg, form: isa::Operand) -> Operand {
    let operand = Operand::new(reg, form);
    cursor.add(Inst::new(Opcode::Mov, state, operand, &[isa::Operand::imm(0, form.ty()).into()]));
    operand
}

/// Predicates the instruction on a new flag, which is zero.
fn predicate_on_false(cursor: &mut Cursor) {
    let (flag, ty) = (cursor.function.add_register(Register::flag()), cursor.function.flag_type());
    zero(cursor, ExecState::SCALAR, flag, isa::Operand::flag(Flag::F0_0, ty));
    let inst = cursor.inst();
    *inst = inst.with_flag(flag);
    inst.machine.state = inst.machine.state.predicated(Predicate::Normal, Flag::F0_0);
}

fn reserve_turns(cursor: &mut Cursor, message: Message) -> Result<(), Error> {
    let (state, target) = (cursor.inst().machine.state, cursor.function.target);
    if state.width == 1 || message.layout(target, state.width).lanes == 0 {
        return Ok(());
    } else if state.is_predicated() || state.no_mask {
        let problem = "a message that this target must send in turns can have no predicate, and must obey the mask";
        return Err(Error::invalid(cursor.location(), problem));
    }
    predicate_on_false(cursor);
    let spare = cursor.function.add_register(Register::raw(target.register_bytes()));
    let spare = zero(cursor, whole_register(target), spare, isa::Operand::grf(0, Type::UD));
    cursor.inst().set_operand(3, spare.map(isa::Operand::scalar));
    cursor.inst().kind = Kind::InTurns(message);
    Ok(())
}
