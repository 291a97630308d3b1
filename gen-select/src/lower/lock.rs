//! 64-bit atomics on local memory, which no message has. They take a lock: the first dword of local memory.

use gen_ir::backend::{Memory, Origins, Writer};
use gen_ir::{Access, AtomicOp, Builder, Fence, Function, Id, IntCond, Module, Op, ParamKind, Space, Type, Value};

use super::library::replace;
use crate::error::Error;

pub(super) const LOCK_BYTES: u32 = 4;

/// Tells whether there were any. Each generic pointer that they use must have a known origin.
pub(super) fn lock_atomics(module: &Module, function: &mut Function, origins: &Origins) -> Result<bool, Error> {
    let is_local = |function: &Function, root: Id| match function[root].op() {
        Op::GlobalAddr(id) => module.global(id).is_some_and(|global| global.space == Space::Local),
        Op::Param(n) => {
            function.kernel().is_some_and(|it| it.params[n as usize].kind == ParamKind::Pointer(Space::Local))
        }
        _ => false,
    };
    let pick = |function: &Function, id: Id| match (function[id].ty(), function[id].op()) {
        (Type::I64, Op::Atomic(how, Space::Local)) => Some(how),
        (Type::I64, Op::Atomic(how, Space::Generic)) => {
            is_local(function, origins.root(function[id].args()[0])?).then_some(how)
        }
        _ => None,
    };
    replace(function, pick, |&how| locked(how))
}

/// Frees the lock, before any work-item goes on.
pub(super) fn open(out: &mut Writer) {
    let zero = out.constant(Type::I32, 0);
    out.op(Op::Atomic(AtomicOp::Exchange, Memory::Local.into()), [zero, zero]);
    out.inst(Op::Barrier(Fence::Local), Type::Void, &[]);
}

/// The lane that wins the lock works and frees it within the loop: were it to leave first, it would wait for the others.
fn locked(how: AtomicOp) -> Result<Function, Error> {
    let operands = if how == AtomicOp::CompareExchange { 3 } else { 2 };
    let mut b = Builder::function("locked", &[Type::Ptr, Type::I64, Type::I64][..operands], &[Type::I64]);
    let (lock, [free, taken]) = (b.constant(Type::Ptr, 0), [0, 1].map(|bits| b.constant(Type::I32, bits)));
    let (nothing, [header, after]) = (b.undef(Type::I64), [(); 2].map(|()| b.block()));
    let old = b.variable(nothing);
    b.jump(header);
    b.switch_to(header);
    let state = b.binary(Op::Atomic(AtomicOp::Exchange, Space::Local), lock, taken);
    let wins = b.binary(Op::ICmp(IntCond::Eq), state, free);
    b.if_then(wins, |b| {
        let access = Access::new(Space::Local, 8).with_volatile(true);
        b.inst(Op::Fence(Fence::Local), Type::Void, &[]);
        let value = b.inst(Op::Load(access), Type::I64, &[b.param(0)]);
        let new = updated(b, how, value);
        b.binary(Op::Store(access), b.param(0), new);
        b.inst(Op::Fence(Fence::Local), Type::Void, &[]);
        b.binary(Op::Atomic(AtomicOp::Exchange, Space::Local), lock, free);
        b.set(old, value);
    });
    b.branch(wins, after, header);
    b.switch_to(after);
    let result = b.get(old);
    b.ret(&[result]);
    Ok(b.finish()?)
}

fn updated(b: &mut Builder, how: AtomicOp, old: Value) -> Value {
    match how.op() {
        Some(op) => b.binary(op, old, b.param(1)),
        None if how == AtomicOp::Exchange => b.param(1),
        None => {
            let is_equal = b.binary(Op::ICmp(IntCond::Eq), old, b.param(2));
            b.select(is_equal, b.param(1), old)
        }
    }
}
