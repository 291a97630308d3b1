//! Replaces the pseudo-instructions by the machine's own, so that the scheduler sees every read and write.

use gen_isa::{Arf, ExecState, Instruction, Opcode, Operand, Options, Region, Type};

use super::address::AddressRegister;
use super::payload::load_arguments;
use super::reserved::last_register;
use super::scratch::copy_header;
use super::turns;
use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::id::Block;
use crate::inst::{Inst, Kind};
use crate::memory::Message;

const ADDRESS: Operand = Operand::arf(Arf::A0, Type::UW);

pub(crate) fn run(function: &mut Function) -> Result<(), Error> {
    let private_bytes = function.frame.private_bytes;
    let (mut arguments, mut address) = (load_arguments(function)?, AddressRegister::new(function));
    function.rewrite(|cursor| {
        if (cursor.block, cursor.index) == (Block::ENTRY, 0) {
            arguments.drain(..).for_each(|inst| cursor.add(inst));
            address.prologue(cursor);
        }
        address.prepare(cursor);
        let inst = cursor.inst();
        match inst.kind {
            Kind::IndexedRead | Kind::IndexedWrite => indexed_move(cursor),
            Kind::InTurns(message) => turns::expand(cursor, message),
            Kind::End => end_thread(cursor)?,
            kind => {
                match kind {
                    Kind::PrivateStride => (inst.kind, inst.machine.src[0]) = (Kind::Plain, private_bytes.into()),
                    Kind::Address { .. } => inst.machine = inst.machine.with_options(Options::NO_COMPACT),
                    _ => {}
                }
                cursor.keep();
            }
        }
        Ok(())
    })
}

/// Loads `a0`, then moves through it. One address is loaded once for the thread, and serves a move for each register.
fn indexed_move(cursor: &mut Cursor) {
    let (target, &mut Inst { kind, mut machine, .. }) = (cursor.function.target, cursor.inst());
    let (state, offset) = (machine.state, core::mem::replace(&mut machine.src[1], Operand::NONE));
    let indexed = if kind == Kind::IndexedRead { &mut machine.src[0] } else { &mut machine.dst };
    let start = Operand::imm(indexed.grf_address(target).unwrap_or(0).into(), Type::UW);
    let (loading, region) =
        if offset.is_scalar() { (ExecState::SCALAR, indexed.region()) } else { (state, Region::PER_LANE) };
    cursor.add(Instruction::binary(Opcode::Add, loading, ADDRESS, offset, start));
    let is_run = offset.is_scalar() && !region.is_scalar();
    let lanes = if is_run {
        (target.register_bytes() / indexed.ty().bytes()).min(state.width.into()) as u8
    } else {
        state.width
    };
    *indexed = Operand::indirect(0, 0, indexed.ty()).with_region(region);
    for first in (0..state.width).step_by(lanes.into()) {
        let [dst, source] = [machine.dst, machine.src[0]].map(|operand| operand.lane(first.into()).normalised(target));
        cursor.add(Instruction::mov(state.with_lanes(lanes, state.offset + first), dst, source));
    }
}

fn end_thread(cursor: &mut Cursor) -> Result<(), Error> {
    let (target, state) = (cursor.function.target, ExecState::new(8).unmasked());
    let payload = last_register(target);
    copy_header(cursor, payload);
    let send = Inst::message(target, Message::EndOfThread, state, Operand::null(Type::UD).into(), &[payload.into()]);
    cursor.add(send.map_err(|cause| Error::invalid(cursor.location(), cause))?);
    cursor.keep();
    Ok(())
}
