//! A kernel written by hand with the `Encoder` alone, for every target.
//!
//! It computes `y = 2 * x + y` for 16 floats, with `x` at binding-table index 0 and `y` at index 1.

use std::error::Error;

use gen_encode::Encoder;
use gen_isa::{ExecState, Opcode, Operand, Surface, Target, Type};

fn saxpy(target: Target) -> Result<Vec<u8>, gen_encode::Error> {
    let mut encoder = Encoder::new(target);
    encoder.allocate_from(2..32);
    encoder.with(ExecState::new(16), |e| {
        let (lanes, offsets, factor) = (e.vector(Type::UW), e.vector(Type::UD), e.scalar(Type::F));
        let (x, y) = (e.vector(Type::F), e.vector(Type::F));
        e.with(ExecState::SCALAR, |e| e.mov(factor, 2.0f32));
        e.with(ExecState::new(8).unmasked(), |e| {
            e.mov(lanes, Operand::imm(0x7654_3210, Type::UV));
            e.mov(lanes.at(8), Operand::imm(0xfedc_ba98, Type::UV));
        });
        e.binary(Opcode::Shl, offsets, lanes, 2u16);
        e.load(Surface::Bound(0), offsets, x, 1);
        e.load(Surface::Bound(1), offsets, y, 1);
        e.ternary(Opcode::Mad, y, y, x, factor);
        e.store(Surface::Bound(1), offsets, y, 1);
    });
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
