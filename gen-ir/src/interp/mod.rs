//! The reference interpreter.

use crate::{Op, Type};

/// The bits that arithmetic `op` makes, as a `ty`, of operands given by their types and bits.
///
/// `None` if the result is unspecified, the types do not fit, or `op` is not arithmetic.
pub fn evaluate(op: Op, ty: Type, operands: &[(Type, u64)]) -> Option<u64> {
    let operand = |n: usize| operands.get(n).copied().unwrap_or((Type::Void, 0));
    let [types, bits] = [0, 1].map(|_| [0, 1, 2].map(operand));
    let (types, bits) = (types.map(|(ty, _)| ty), bits.map(|(ty, bits)| bits & ty.mask()));
    let fits = !operands.is_empty() && crate::typing::well_typed(op, ty, types.get(..operands.len())?);
    (fits && op.is_pure()).then(|| crate::eval::evaluate(op, ty, types[0], bits))?
}
