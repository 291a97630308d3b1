//! A kernel written by hand with the `Encoder` alone, for every target.
//!
//! It computes `y = 2 * x + y` for 16 floats, with `x` at binding-table index 0 and `y` at index 1.

use std::error::Error;

use gen_encode::Encoder;
use gen_isa::{ExecState, Message, MessageOp, Opcode, Operand, Surface, Target, Type, Workaround};

fn saxpy(target: Target) -> Result<Vec<u8>, gen_encode::Error> {
    let (lanes, factor) = (Operand::grf(2, Type::UW), Operand::grf(3, Type::F).scalar());
    // A store's payload is its addresses followed by its data, so `y` lies right behind them.
    let vector = |index: u16, ty| Operand::grf(10 + index * target.registers_for(16 * 4) as u16, ty);
    let (offsets, y, x) = (vector(0, Type::UD), vector(1, Type::F), vector(2, Type::F));
    let access = |op, index| Message::new(op, Surface::Bound(index), 16);

    let mut encoder = Encoder::new(target);
    encoder.with(ExecState::SCALAR, |e| e.mov(factor, 2.0f32));
    encoder.with(ExecState::new(8).unmasked(), |e| {
        e.mov(lanes, Operand::imm(0x7654_3210, Type::UV));
        e.mov(lanes.at(8), Operand::imm(0xfedc_ba98, Type::UV));
    });
    encoder.with(ExecState::new(16), |e| {
        e.binary(Opcode::Shl, offsets, lanes, 2u16);
        e.send(access(MessageOp::UntypedRead { channels: 1 }, 0), x, offsets);
        e.send(access(MessageOp::UntypedRead { channels: 1 }, 1), y, offsets);
        e.ternary(Opcode::Mad, y, y, x, factor);
        e.send(access(MessageOp::UntypedWrite { channels: 1 }, 1), Operand::NONE, offsets);
    });
    if target.needs(Workaround::FenceAtEnd) {
        // Reading the fence's response waits for the store.
        encoder.with(ExecState::new(8).unmasked(), |e| {
            e.send(Message::fence(false), offsets, Operand::grf(0, Type::UD));
            e.mov(Operand::null(Type::UD), offsets);
        });
    }
    encoder.end_thread();
    encoder.finish().map(<[u8]>::to_vec)
}

fn main() -> Result<(), Box<dyn Error>> {
    for &target in Target::ALL {
        let code = saxpy(target)?;
        assert!(gen_encode::validate_strict(target, &code).is_empty());
        println!("// {target}: {} bytes\n{}", code.len(), gen_encode::disassemble(target, &code)?);
    }
    Ok(())
}
