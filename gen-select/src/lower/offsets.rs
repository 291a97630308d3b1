//! Finding the pointers that may lie before the kernel's argument that they derive from, or off its dwords.
//!
//! An argument may point into the middle of an allocation. A surface that starts at the argument serves only offsets
//! that are not negative, and it must start on a dword. For other offsets the surface starts at the allocation, and
//! each address pays an addition.

use alloc::vec::Vec;
use core::cell::LazyCell;

use gen_ir::backend::{Arena, Provided, Table, Uses};
use gen_ir::{Function, Id, Op, Type};

/// The greatest constant that counts as a part of a position: a group's size, or a stride within a work-item's data.
const SMALL: u64 = 2048;
/// What a 64-bit counter stays below while it indexes memory, whose addresses have no more bits.
const COUNTER_BOUND: u64 = 1 << 48;
/// How far below an offset to look for a bound.
const MAX_DEPTH: u32 = 10;

/// For each value, whether it is such a pointer. `derived` has all that pointer arithmetic makes, of which only those
/// that are `of_argument` matter.
pub(super) fn displaced_pointers<'a>(
    function: &Function,
    derived: &[Id],
    arena: &'a Arena,
    of_argument: impl Fn(Id) -> bool,
) -> Table<'a, Id, bool> {
    let mut displaced = arena.value_table(function, false);
    for &id in derived.iter().filter(|&&id| of_argument(id)) {
        if let (Op::PtrAdd, &[base, step]) = (function[id].op(), function[id].args()) {
            displaced[id] = displaced[base] || !is_forward_by_dwords(function, step);
        }
    }
    // Selects and phis pass it on, and a phi may do so to pointers that come before it.
    if derived.iter().any(|&id| !matches!(function[id].op(), Op::PtrAdd)) {
        let uses = LazyCell::new(|| Uses::new(function, arena));
        let mut work: Vec<Id> = derived.iter().copied().filter(|&id| displaced[id]).collect();
        while let Some(id) = work.pop() {
            let pointers = uses[id].iter().copied().filter(|&user| of_argument(user));
            work.extend(pointers.filter(|&user| !core::mem::replace(&mut displaced[user], true)));
        }
    }
    displaced
}

fn is_forward_by_dwords(function: &Function, step: Id) -> bool {
    function.known_zeros(step) & 3 == 3 && upper_bound(function, step, MAX_DEPTH) < function[step].ty().sign_bit()
}

/// The most that an integer can be, taken as unsigned.
fn upper_bound(function: &Function, id: Id, depth: u32) -> u64 {
    let (inst, known) = (&function[id], !function.known_zeros(id));
    if known < inst.ty().sign_bit() || depth == 0 {
        return known;
    }
    let bound = |n: usize| upper_bound(function, inst.args()[n], depth - 1);
    let is_dword = |term: Id, depth: u32| upper_bound(function, term, depth) <= u32::MAX.into();
    known.min(match inst.op() {
        Op::SExt if is_position(function, inst.args()[0], depth) => i32::MAX as u64,
        Op::Phi(_) if inst.ty() == Type::I64 && counts_up(function, id, |term| is_dword(term, depth / 2)) => {
            COUNTER_BOUND
        }
        Op::Add => bound(0).saturating_add(bound(1)),
        Op::Mul => bound(0).saturating_mul(bound(1)),
        Op::Shl if let Some(count @ 0..64) = function.constant(inst.args()[1]) => bound(0).saturating_mul(1 << count),
        _ => known,
    })
}

/// Whether a dword, as the base of an address, has not wrapped below zero.
pub(crate) fn is_never_negative(function: &Function, id: Id) -> bool {
    function.known_zeros(id) & Type::I32.sign_bit() != 0 || is_position(function, id, MAX_DEPTH)
}

/// Whether a dword is built by sums, products and counting from the launch's ids and sizes and small constants, as
/// `int i = get_global_id(0)` and `4 * i + 1` are. Like IGC, we take such a value not to overflow an `int`.
fn is_position(function: &Function, id: Id, depth: u32) -> bool {
    let (inst, is_term) = (&function[id], |term: Id| depth > 0 && is_position(function, term, depth - 1));
    inst.ty() == Type::I32
        && match inst.op() {
            Op::Builtin(_) | Op::Lowered(Provided::FirstLocalId(_) | Provided::LocalOffset(_)) => true,
            Op::Const(value) => value <= SMALL,
            Op::Add | Op::Or | Op::Mul => inst.args().iter().all(|&term| is_term(term)),
            Op::Shl => {
                function.constant(inst.args()[1]).is_some_and(|count| count <= SMALL.ilog2().into())
                    && is_term(inst.args()[0])
            }
            Op::Phi(_) => counts_up(function, id, |term| depth > 1 && is_position(function, term, depth / 2)),
            _ => false,
        }
}

/// Whether `phi` is a loop's counter whose start and step both pass `test`.
fn counts_up(function: &Function, phi: Id, test: impl Fn(Id) -> bool) -> bool {
    let term = |value: Id| match (function[value].op(), function[value].args()) {
        (Op::Add, &[a, b]) if a == phi || b == phi => {
            if a == phi {
                b
            } else {
                a
            }
        }
        _ => value,
    };
    matches!(function.incoming(phi), [first, second] if test(term(first.value)) && test(term(second.value)))
}
