//! Sub-groups that are half as wide as the narrowest thread: a kernel that requires 8 where there is no SIMD8.
//!
//! Each thread then holds two sub-groups, and each operation among lanes keeps to its half. Selection moves an
//! image's blocks for each half in turn.

use alloc::format;

use gen_ir::backend::{Rule, Unit, Writer};
use gen_ir::{Builtin, Effects, Id, Inst, IntCond, Op, Reduction, Type};
use gen_isa::Target;

use crate::error::Error;

/// Tells whether the kernel is one of those.
pub(super) fn share_threads(Unit { function, cfg, rewriter, .. }: &mut Unit, target: Target) -> Result<bool, Error> {
    let half = u32::from(target.native_width() / 2);
    let is_halved = half >= 8 && function.kernel().is_some_and(|kernel| kernel.subgroup_width == Some(half));
    let Some(kernel) = is_halved.then(|| function.kernel_mut()).flatten() else { return Ok(false) };
    kernel.subgroup_width = Some(2 * half);
    for &id in function.blocks().flat_map(|block| function.insts(block)) {
        if let Op::Intrinsic(which, _) = function[id].op()
            && which.effects().intersects(Effects::CONVERGENT)
            && !which.takes_image()
        {
            return Err(Error::Unsupported(format!("`{}` in sub-groups of {half}", which.name())));
        }
    }
    let new = rewriter.rewrite(function, cfg, &mut Halves { lanes: half.into() });
    rewriter.replace(function, cfg, new);
    Ok(true)
}

struct Halves {
    lanes: u64,
}

impl Halves {
    /// The thread's lane at which the work-item's sub-group starts.
    fn start(&self, out: &mut Writer) -> Id {
        let lane = out.inst(Op::Builtin(Builtin::Lane), Type::I32, &[]);
        out.op_with(Op::And, lane, self.lanes)
    }

    fn ballot(&self, out: &mut Writer, vote: Id) -> Id {
        let operands = [out.op(Op::Ballot, [vote]), self.start(out)];
        let own = out.op(Op::ShrU, operands);
        out.op_with(Op::And, own, (1 << self.lanes) - 1)
    }

    fn shuffle(&self, out: &mut Writer, value: Id, lane: Id) -> Id {
        let parts = [out.op_with(Op::And, lane, self.lanes - 1), self.start(out)];
        let lane = out.op(Op::Or, parts);
        out.op(Op::Shuffle, [value, lane])
    }

    /// `op` for each half in turn, while the other gives the identity.
    fn combine(&self, out: &mut Writer, op: Op, how: Reduction, value: Id) -> Id {
        let (ty, start) = (out.ty(value), self.start(out));
        let (is_low, identity) = (out.op_with(Op::ICmp(IntCond::Eq), start, 0), out.constant(ty, how.identity(ty)));
        let [low, high] = [[value, identity], [identity, value]].map(|[low, high]| {
            let own = out.op(Op::Select, [is_low, low, high]);
            out.op(op, [own])
        });
        out.op(Op::Select, [is_low, low, high])
    }
}

impl Rule for Halves {
    fn inst(&mut self, out: &mut Writer, _: Id, inst: &Inst, args: &[Id]) -> Id {
        match inst.op() {
            Op::Builtin(Builtin::SubgroupWidth) => out.constant(Type::I32, self.lanes),
            op @ Op::Builtin(Builtin::Lane) => {
                let lane = out.inst(op, Type::I32, &[]);
                out.op_with(Op::And, lane, self.lanes - 1)
            }
            op @ Op::Builtin(Builtin::SubgroupId) => {
                let (thread, start) = (out.inst(op, Type::I32, &[]), self.start(out));
                let parts = [out.op_with(Op::Shl, thread, 1), out.op_with(Op::ShrU, start, self.lanes.ilog2().into())];
                out.op(Op::Or, parts)
            }
            Op::Ballot => self.ballot(out, args[0]),
            Op::Any => {
                let ayes = self.ballot(out, args[0]);
                out.op_with(Op::ICmp(IntCond::Ne), ayes, 0)
            }
            Op::All => {
                let against = out.op(Op::Not, [args[0]]);
                let noes = self.ballot(out, against);
                out.op_with(Op::ICmp(IntCond::Eq), noes, 0)
            }
            Op::Shuffle => self.shuffle(out, args[0], args[1]),
            Op::BroadcastFirst => {
                let always = out.constant(Type::Bool, 1);
                let active = self.ballot(out, always);
                let first = out.op(Op::Ctz, [active]);
                self.shuffle(out, args[0], first)
            }
            op @ (Op::Reduce(how) | Op::ScanInclusive(how) | Op::ScanExclusive(how)) => {
                self.combine(out, op, how, args[0])
            }
            op => out.inst(op, inst.ty(), args),
        }
    }
}
