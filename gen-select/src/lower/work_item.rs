//! What the kernel's demands say of a work-item's place: its group's size, and what its sub-group has in common.

use gen_ir::backend::{Provided, Rule, Writer};
use gen_ir::{Axis, Builtin, Id, Inst, IntCond, Op, Type};

pub(super) fn builtin(out: &mut Writer, which: Builtin) -> Id {
    let kernel = out.function().kernel();
    match (which, kernel.and_then(|kernel| kernel.group_size)) {
        (Builtin::LocalSize(axis), Some(size)) => out.constant(Type::I32, size[axis as usize].into()),
        (Builtin::LocalId(axis), Some(size)) if size[axis as usize] == 1 => out.constant(Type::I32, 0),
        (Builtin::SubgroupWidth, _) if let Some(width) = kernel.and_then(|kernel| kernel.subgroup_width) => {
            out.constant(Type::I32, width.into())
        }
        (Builtin::SubgroupId, _) => subgroup_id(out),
        _ => out.inst(Op::Builtin(which), Type::I32, &[]),
    }
}

pub(super) fn first_local_id(out: &mut Writer, axis: Axis) -> Id {
    let is_flat =
        out.function().kernel().and_then(|kernel| kernel.group_size).is_some_and(|size| size[axis as usize] == 1);
    if is_flat {
        out.constant(Type::I32, 0)
    } else {
        out.inst(Op::Lowered(Provided::FirstLocalId(axis)), Type::I32, &[])
    }
}

/// From the place of the sub-group's first work-item, so that it is a scalar.
fn subgroup_id(out: &mut Writer) -> Id {
    let is_partial = out.function().kernel().is_some_and(|kernel| kernel.partial_groups);
    let mut index = first_local_id(out, Axis::Z);
    for axis in [Axis::Y, Axis::X] {
        let size = builtin(out, if is_partial { Builtin::ActualLocalSize(axis) } else { Builtin::LocalSize(axis) });
        let terms = [out.op(Op::Mul, [index, size]), first_local_id(out, axis)];
        index = out.op(Op::Add, terms);
    }
    let width = builtin(out, Builtin::SubgroupWidth);
    let shift = out.op(Op::Ctz, [width]);
    out.op(Op::ShrU, [index, shift])
}

/// Makes tests such as `local_id.x < 64` uniform, and passes everything on to another rule.
///
/// Where the rows of a group are whole sub-groups, the ids of one sub-group differ in their low bits alone. An
/// operation that ignores those can read the first work-item's id in place of each one's own.
pub(super) struct UniformIds<R> {
    pub(super) row_lanes: Option<u32>,
    pub(super) next: R,
}

impl<R: Rule> Rule for UniformIds<R> {
    #[inline(always)]
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        let shared;
        let mut args = args;
        if let (Some(width), &[id, by]) = (self.row_lanes, args)
            && let Op::Builtin(Builtin::LocalId(Axis::X)) = out.function()[id].op()
            && out.function().constant(by).is_some_and(|bits| ignores_lane(inst.op(), bits, width.into()))
        {
            shared = [first_local_id(out, Axis::X), by];
            args = &shared;
        }
        self.next.inst(out, old, inst, args)
    }

    fn send(&mut self, out: &mut Writer, old: Id, from: Id, value: Id) -> (Id, Option<Id>) {
        self.next.send(out, old, from, value)
    }

    fn receive(&mut self, out: &mut Writer, old: Id, parts: (Id, Option<Id>)) -> Id {
        self.next.receive(out, old, parts)
    }
}

/// Whether `op` of `local_id.x` and `by` is the same throughout a sub-group.
fn ignores_lane(op: Op, by: u64, width: u64) -> bool {
    use IntCond::*;
    match op {
        Op::ShrU => by >= width.ilog2().into(),
        Op::And | Op::ICmp(LtS | LtU | GeS | GeU) => by.is_multiple_of(width),
        Op::ICmp(LeS | LeU | GtS | GtU) => by % width == width - 1,
        _ => false,
    }
}
