//! Comparisons.

use gen_ir::FloatCond;

use super::parts::{SIGN, is_nan, size};
use crate::expr::Val;

/// A signed integer that is ordered as the number is, with -0 just below 0.
fn key(x: Val<'_>) -> Val<'_> {
    x ^ x.shr_signed(63) & !SIGN
}

pub(super) fn compare<'e>(cond: FloatCond, a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let (are_ordered, are_zeros) = (!is_nan(a) & !is_nan(b), (size(a) | size(b)).eq(0));
    match cond {
        FloatCond::Eq => (a.eq(b) | are_zeros) & are_ordered,
        FloatCond::Ne => !compare(FloatCond::Eq, a, b),
        FloatCond::Lt => key(a).lt(key(b)) & !are_zeros & are_ordered,
        FloatCond::Le => (key(a).le(key(b)) | are_zeros) & are_ordered,
        FloatCond::Gt | FloatCond::Ge => compare(cond.swapped(), b, a),
    }
}

pub(super) fn extremum<'e>(lesser: bool, a: Val<'e>, b: Val<'e>) -> Val<'e> {
    let wins = if lesser { key(a).lt(key(b)) } else { key(b).lt(key(a)) };
    (wins & !is_nan(a) | is_nan(b)).select(a, b)
}
