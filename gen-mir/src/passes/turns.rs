//! Sending an A64 message in turns, each for the lanes that agree in bits 47:32 of their addresses
//! ([`SameHighAddress`](gen_isa::Workaround::SameHighAddress)).
//!
//! One turn nearly always serves all lanes. It stands before the loop for the others, because a branch back waits for
//! every message under way.
//!
//! ```text
//!       turn: pending = the lanes whose high word differs from one lane's; (~pending) send
//!       (~pending) goto done
//! loop: turn
//!       (pending) while loop
//! done: join
//! ```

use gen_isa::{CondMod, ExecState, Instruction, Opcode, Operand, Type};

use crate::function::Cursor;
use crate::id::Label;
use crate::inst::{Inst, Kind};
use crate::memory::Message;

/// Writes the turns of the cursor's [`Kind::InTurns`].
pub(super) fn expand(cursor: &mut Cursor, message: Message) {
    let (target, width) = (cursor.function.target, cursor.function.width);
    let mut send = cursor.inst().with_kind(Kind::Message(message));
    let spare = core::mem::replace(&mut send.machine.src[2], Operand::NONE).with_type(Type::UW).with_stride(1);
    let pending = ExecState::new(width).predicated(send.machine.state.predicate, send.machine.state.flag);
    send.machine.state = send.machine.state.inverted();
    let [again, done, after] = [(); 3].map(|()| cursor.function.add_label());
    let branch = |opcode, state, to: Label| Inst::from(Instruction::new(opcode, state)).with_kind(Kind::Goto([to; 2]));

    // Where all lanes are together, the first is on if any is.
    let choice = if cursor.function.thread.is_convergent(cursor.block) { None } else { Some(spare) };
    turn(cursor, send, choice);
    cursor.add(branch(Opcode::Goto, if target.goto_jumps_on_true() { pending.inverted() } else { pending }, done));
    cursor.add(Inst::pseudo(Kind::Label(again)));
    cursor.add(Instruction::mov(ExecState::new(16).unmasked(), spare, 0u16.into()));
    turn(cursor, send, Some(spare));
    cursor.add(branch(Opcode::While, pending, again));
    cursor.add(Inst::pseudo(Kind::Label(done)));
    cursor.add(branch(Opcode::Join, ExecState::new(width), after));
    cursor.add(Inst::pseudo(Kind::Label(after)));
}

/// Serves the lanes that agree with the first; or, given a `spare` register of zeros, with some lane that is on.
fn turn(cursor: &mut Cursor, send: Inst, spare: Option<Operand>) {
    let (state, high) = (send.machine.state, send.machine.src[0].with_type(Type::UW).with_stride(4).offset(4));
    let lanes = ExecState::new(state.width).with_lanes(state.width, state.offset);
    if let Some(spare) = spare {
        // Lanes that are off leave zeros, so the greatest word is that of a lane which is on.
        cursor.add(Instruction::mov(lanes, spare, high));
        for half in [8, 4, 2, 1].into_iter().filter(|&half| half < lanes.width) {
            let (state, upper) = (ExecState::new(half).unmasked(), spare.at(half.into()));
            cursor.add(Instruction::binary(Opcode::Sel, state, spare, spare, upper).with_cond_mod(CondMod::Ge));
        }
    }
    let chosen = spare.unwrap_or(high).scalar();
    cursor.add(Instruction::cmp(CondMod::Ne, lanes.with_flag(state.flag), Operand::null(Type::UW), high, chosen));
    cursor.add(send);
}
