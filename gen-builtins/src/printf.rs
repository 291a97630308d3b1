//! `printf`, which leaves a record for the host to format. `gen_zebin::printf` describes the buffer.

use alloc::vec::Vec;
use core::slice;

use gen_ir::{Access, AtomicOp, Intrinsic, Op, Space, Type};

use crate::error::{Error, tuple};
use crate::expr::Val;

/// Where the records end at the latest. The dword there is set when one does not fit.
const ROOM: u32 = (4 << 20) - 4;
const STRING_TAG: u32 = 5;

/// An argument of `printf`.
#[derive(Clone, Copy, Debug)]
pub enum Printable<'a, V> {
    /// An integer, a float or a pointer; or the 2 to 16 components of a vector.
    Number(&'a [V]),
    /// A pointer to text in a constant variable.
    String(V),
}

impl<V> Printable<'_, V> {
    pub(crate) fn values(&self) -> &[V] {
        match self {
            Self::Number(values) => values,
            Self::String(pointer) => slice::from_ref(pointer),
        }
    }
}

/// The number that tells the host an argument's type (Intel's runtime, `print_formatter.h`).
fn tag(arg: &Printable<'_, Val<'_>>) -> Option<u32> {
    let (values, ty) = (arg.values(), arg.values().first()?.ty());
    let [scalar, vector] = match ty {
        Type::Ptr if values.len() == 1 => [if matches!(arg, Printable::String(_)) { STRING_TAG } else { 7 }; 2],
        _ if matches!(arg, Printable::String(_)) => return None,
        Type::I8 => [1, 9],
        Type::I16 => [2, 10],
        Type::I32 => [3, 11],
        Type::I64 => [6, 12],
        Type::F16 | Type::F32 => [4, 13],
        Type::F64 => [8, 14],
        _ => return None,
    };
    (values.len() <= 16 && values.iter().all(|it| it.ty() == ty)).then_some(if values.len() == 1 {
        scalar
    } else {
        vector
    })
}

/// Appends the dwords of `values`, which are packed, and then padded to at least a dword each.
fn pack<'e>(record: &mut Vec<Val<'e>>, values: &[Val<'e>]) {
    let (end, ty) = (record.len() + values.len(), values[0].ty());
    match ty.bits() {
        64 => record.extend(values.iter().flat_map(|value| [value.low(), value.high()])),
        _ if ty.is_float() => record.extend(values.iter().map(|value| value.to(Type::F32).bits())),
        bits => {
            let zero = values[0].emitter.constant(Type::I32, 0);
            let join = |dword: Val<'e>, (n, value): (u32, &Val<'e>)| dword | value.unsigned_to(Type::I32) << (n * bits);
            record.extend(values.chunks(32 / bits as usize).map(|run| (0..).zip(run).fold(zero, join)));
            record.resize(end, zero);
        }
    }
}

/// See [`Library::printf`](crate::Library::printf).
///
/// # Errors
/// As there.
pub fn printf<'e>(format: Val<'e>, args: &[Printable<'_, Val<'e>>]) -> Result<Val<'e>, Error> {
    let (e, format) = (format.emitter, Printable::String(format));
    if let Some(bad) = [&format].into_iter().chain(args).find(|arg| tag(arg).is_none()) {
        let types = tuple(bad.values().iter().map(|value| value.ty()));
        return Err(Error::new(&format_args!("printf"), format_args!("cannot print {types}")));
    }
    let (dword, mut record) = (|number: u32| e.constant(Type::I32, number.into()), Vec::new());
    for (n, arg) in [&format].into_iter().chain(args).enumerate() {
        record.extend(tag(arg).filter(|_| n > 0).map(dword));
        record.extend((arg.values().len() > 1).then(|| dword(arg.values().len() as u32)));
        match *arg {
            Printable::String(pointer) => pack(&mut record, &e.intrinsic::<1>(Intrinsic::PrintfString, &[pointer])),
            Printable::Number(values) => pack(&mut record, values),
        }
    }
    let ([buffer], bytes) = (e.intrinsic(Intrinsic::PrintfBuffer, &[]), 4 * record.len() as u32);
    let start = buffer.binary(Op::Atomic(AtomicOp::Add, Space::Global), dword(bytes));
    let write = || {
        let place = buffer.binary(Op::PtrAdd, start.unsigned_to(Type::I64));
        (0..).zip(&record).for_each(|(n, &value)| place.offset(4 * n).store(value, Access::new(Space::Global, 4)));
        dword(0)
    };
    // The call that crosses the end takes the count back, so that the host finds whole records and it never wraps.
    let give_up = || {
        start.lt_unsigned(ROOM + 1).guard(|| {
            buffer.offset(ROOM.into()).binary(Op::Atomic(AtomicOp::Exchange, Space::Global), dword(1));
            buffer.binary(Op::Atomic(AtomicOp::Exchange, Space::Global), start);
        });
        dword(u32::MAX)
    };
    Ok(start.lt_unsigned((ROOM + 1).saturating_sub(bytes)).choose(write, give_up))
}
