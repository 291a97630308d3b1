//! Single instructions in a kernel driver that has no allocator.
//!
//! Depend on `gen-isa` and `gen-encode` with `default-features = false`.
#![no_std]

use gen_encode::{Decoder, EncodeError, encode_into};
use gen_isa::{Opcode, Operand, Target, rules};

/// Gives each `mov` of the immediate `placeholder` in `code` the immediate `value`. Returns how many there were.
///
/// # Errors
/// The value does not fit a compacted instruction.
pub fn patch(target: Target, code: &mut [u8], placeholder: u32, value: u32) -> Result<usize, EncodeError> {
    let (mut offset, mut count) = (0, 0);
    while let Some(Ok((_, mut instruction))) = Decoder::new(target, &code[offset..]).next() {
        if instruction.opcode == Opcode::Mov && instruction.src[0] == Operand::from(placeholder) {
            instruction.src[0] = value.into();
            debug_assert!(rules::is_legal(target, &instruction));
            encode_into(target, &instruction, &mut code[offset..])?;
            count += 1;
        }
        offset += instruction.encoded_bytes();
    }
    Ok(count)
}

#[test]
fn an_immediate_is_replaced_in_place() {
    let fill = |value: u32| {
        let state = gen_isa::ExecState::new(16);
        gen_isa::Instruction::mov(state, Operand::grf(4, gen_isa::Type::UD), value.into())
    };
    let mut code = [0; 24];
    assert_eq!(encode_into(Target::BMG, &fill(0xdead_beef), &mut code), Ok(16));
    assert_eq!(encode_into(Target::BMG, &fill(0), &mut code[16..]), Err(EncodeError::NoRoom));
    assert_eq!(patch(Target::BMG, &mut code, 0xdead_beef, 7), Ok(1));
    assert_eq!(gen_encode::decode(Target::BMG, &code), Ok(fill(7)));
}
