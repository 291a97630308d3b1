//! The meaning of arithmetic, shared by constant folding and the interpreter.

use crate::{FloatCond, IntCond, Intrinsic, Op, Type};

/// The bits that `op` makes, as a `ty`, of operands whose first is a `from`. Operands have no bits beyond their type.
///
/// `None` means that the result is unspecified, or that `op` is not arithmetic. The approximate operations give the
/// correctly rounded result.
pub(crate) fn evaluate(op: Op, ty: Type, from: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    let bits = match op {
        Op::Select => [c, b][usize::from(a != 0)],
        Op::Bitcast | Op::ZExt | Op::Trunc | Op::Low => a,
        Op::SExt => from.signed(a) as u64,
        Op::High => a >> 32,
        Op::Pack => a | b << 32,
        Op::SToF => int_to_float(ty, from.signed(a).into()),
        Op::UToF => int_to_float(ty, a.into()),
        _ if from.is_float() => float(op, ty, from, [a, b, c])?,
        _ => integer(op, from, a, b)?,
    };
    Some(bits & ty.mask())
}

/// The bits of one of the results of an intrinsic, if that is arithmetic.
pub(crate) fn evaluate_intrinsic(which: Intrinsic, result: usize, operands: &[u64]) -> Option<u64> {
    let (signed, unsigned) = (|byte: u64| i64::from(byte as i8), |byte: u64| i64::from(byte as u8));
    let dot4 = |first: fn(u64) -> i64, second: fn(u64) -> i64| {
        let products = [0, 8, 16, 24].map(|shift| first(operands[0] >> shift) * second(operands[1] >> shift));
        operands[2].wrapping_add_signed(products.iter().sum())
    };
    let bits = match which {
        Intrinsic::Dot4S => dot4(signed, signed),
        Intrinsic::Dot4U => dot4(unsigned, unsigned),
        Intrinsic::Dot4SU => dot4(signed, unsigned),
        Intrinsic::BitInsert => {
            let (offset, count) = (operands[2] % 32, operands[3] % 32);
            let mask = ((1 << count) - 1) << offset;
            operands[0] & !mask | operands[1] << offset & mask
        }
        Intrinsic::ToBfloat if f32::from_bits(operands[0] as u32).is_nan() => operands[0] >> 16 | 0x40,
        Intrinsic::ToBfloat => (operands[0] + 0x7FFF + (operands[0] >> 16 & 1)) >> 16,
        Intrinsic::MulWideS => (Type::I32.signed(operands[0]) * Type::I32.signed(operands[1])) as u64 >> (32 * result),
        Intrinsic::MulWideU => (operands[0] * operands[1]) >> (32 * result),
        _ => return None,
    };
    Some(bits & which.results()[result].mask())
}

fn integer(op: Op, ty: Type, a: u64, b: u64) -> Option<u64> {
    let width = ty.bits();
    let (x, y) = (i128::from(ty.signed(a)), i128::from(ty.signed(b)));
    let largest = i128::from(ty.mask() >> 1);
    let saturated = |exact: i128| exact.clamp(-largest - 1, largest) as u64;
    let count = b as u32 & width.wrapping_sub(1);
    Some(match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHiS => ((x * y) >> width) as u64,
        Op::MulHiU => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::DivS | Op::RemS if y == 0 || x / y > largest => return None,
        Op::DivS => (x / y) as u64,
        Op::RemS => (x % y) as u64,
        Op::DivU => a.checked_div(b)?,
        Op::RemU => a.checked_rem(b)?,
        Op::AddSatS => saturated(x + y),
        Op::SubSatS => saturated(x - y),
        Op::AddSatU => a.saturating_add(b).min(ty.mask()),
        Op::SubSatU => a.saturating_sub(b),
        Op::MinS => x.min(y) as u64,
        Op::MaxS => x.max(y) as u64,
        Op::MinU => a.min(b),
        Op::MaxU => a.max(b),
        Op::Abs => x.unsigned_abs() as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::ShrS => (x >> count) as u64,
        Op::ShrU => a >> count,
        Op::Rotl => a << count | a >> ((width - count) % width),
        Op::Clz => (a.leading_zeros() + width - 64).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::Popcount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::ICmp(cond) => {
            let order = if cond.is_signed() { x.cmp(&y) } else { a.cmp(&b) };
            u64::from(match cond {
                IntCond::Eq => order.is_eq(),
                IntCond::Ne => order.is_ne(),
                IntCond::LtS | IntCond::LtU => order.is_lt(),
                IntCond::LeS | IntCond::LeU => order.is_le(),
                IntCond::GtS | IntCond::GtU => order.is_gt(),
                IntCond::GeS | IntCond::GeU => order.is_ge(),
            })
        }
        _ => return None,
    })
}

/// A double holds sums, products, quotients and roots of narrower floats well enough for a second rounding.
fn float(op: Op, ty: Type, from: Type, operands: [u64; 3]) -> Option<u64> {
    let [x, y, z] = operands.map(|bits| from.decode_float(bits));
    let exact = match op {
        Op::FNeg => return Some(operands[0] ^ ty.sign_bit()),
        Op::FAbs => return Some(operands[0] & !ty.sign_bit()),
        Op::FToS => return Some((x as i64).clamp(ty.signed(ty.sign_bit()), (ty.mask() >> 1) as i64) as u64),
        Op::FToU => return Some((x as u64).min(ty.mask())),
        Op::FCmp(cond) => {
            return Some(u64::from(match cond {
                FloatCond::Eq => x == y,
                FloatCond::Ne => x != y,
                FloatCond::Lt => x < y,
                FloatCond::Le => x <= y,
                FloatCond::Gt => x > y,
                FloatCond::Ge => x >= y,
            }));
        }
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::Fma if ty == Type::F32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Op::Fma => libm::fma(x, y, z),
        Op::FMin => libm::fmin(x, y),
        Op::FMax => libm::fmax(x, y),
        Op::Floor => libm::floor(x),
        Op::Ceil => libm::ceil(x),
        Op::RoundZero => libm::trunc(x),
        Op::RoundEven => libm::roundeven(x),
        Op::Sqrt => libm::sqrt(x),
        Op::Rcp => 1.0 / x,
        Op::Rsqrt => 1.0 / libm::sqrt(x),
        Op::Exp2 => libm::exp2(x),
        Op::Log2 => libm::log2(x),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::FConvert => x,
        _ => return None,
    };
    // Hosts differ in the NaN that they make.
    Some(ty.encode_float(if exact.is_nan() { f64::from_bits(0x7FF8 << 48) } else { exact }))
}

fn int_to_float(ty: Type, number: i128) -> u64 {
    match ty {
        Type::F32 => (number as f32).to_bits().into(),
        _ => ty.encode_float(number as f64),
    }
}
