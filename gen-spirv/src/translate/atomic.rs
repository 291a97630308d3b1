//! Atomic operations, fences and barriers.

use gen_builtins::frontend::Val;
use gen_ir::{Access, AtomicOp, Fence, Op as Ir, Space, Type};
use spirv::{MemorySemantics, Op, Scope};

use super::memory::Pointer;
use super::{Translator, exactly};
use crate::binary::{self, Id, Instruction};
use crate::error::{Result, malformed, unsupported};

const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const GLOBAL_MEMORY: MemorySemantics =
    MemorySemantics::CROSS_WORKGROUP_MEMORY.union(MemorySemantics::UNIFORM_MEMORY).union(MemorySemantics::IMAGE_MEMORY);

fn fence_of(semantics: MemorySemantics) -> Fence {
    if semantics.intersects(GLOBAL_MEMORY) {
        Fence::Global
    } else if semantics.intersects(MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::SUBGROUP_MEMORY) {
        Fence::Local
    } else {
        Fence::None
    }
}

impl<'e> Translator<'_, 'e> {
    /// Semantics that are not known until the kernel runs count as the strongest.
    fn semantics(&self, id: Id) -> MemorySemantics {
        let bits = self.module.integer_constant(id);
        bits.map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_truncate(bits as u32))
    }

    /// Whether an execution scope is the work-group, as against the sub-group.
    pub(super) fn is_work_group(&self, scope: Id) -> Result<bool> {
        match Scope::from_u32(self.module.integer_constant(scope)? as u32) {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => Err(unsupported!("an execution scope other than the work-group or the sub-group")),
        }
    }

    fn fence(&self, fence: Fence) {
        if fence != Fence::None {
            self.e.effect(Ir::Fence(fence));
        }
    }

    pub(super) fn barrier(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (waits, [scope, semantics]) = match *instruction.operands {
            [waiting, scope, semantics] => (self.is_work_group(waiting)?, [scope, semantics]),
            _ => (false, exactly(instruction.operands)?),
        };
        let scope = self.module.integer_constant(scope).ok().and_then(|scope| Scope::from_u32(scope as u32));
        let widest =
            if matches!(scope, Some(Scope::Workgroup | Scope::Subgroup)) { Fence::Group } else { Fence::Global };
        // A sub-group is one hardware thread, and has nothing to wait for.
        match fence_of(self.semantics(semantics)).min(widest) {
            fence if waits => self.e.effect(Ir::Barrier(fence)),
            fence => self.fence(fence),
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op = instruction.op;
        let has_result = !matches!(op, Op::AtomicStore | Op::AtomicFlagClear);
        let ([ty, id], operands) = if has_result { instruction.split()? } else { ([0, 0], instruction.operands) };
        let ([pointer, _scope, semantics], operands) = binary::split(operands)?;
        let pointer = self.pointer(pointer)?;
        let stored = self.component(pointer.pointee.ty)?;
        if stored.bits() < 32 {
            return Err(unsupported!("{}-bit atomics", stored.bits()));
        }

        let semantics = self.semantics(semantics);
        let own = if pointer.space == Space::Local { Fence::Local } else { Fence::Global };
        let fence = if fence_of(semantics) == Fence::Global { Fence::Global } else { own };
        if semantics.intersects(MemorySemantics::RELEASE | BOTH_WAYS) {
            self.fence(fence);
        }
        let old = self.if_in_bounds(pointer, |this| {
            this.atomic_update(op, pointer, stored.to_int(), operands).map(|old| this.push([old]))
        })?;
        let old = self.scalars[old.range().start];
        if semantics.intersects(MemorySemantics::ACQUIRE | BOTH_WAYS) {
            self.fence(fence);
        }
        match op {
            Op::AtomicFlagTestAndSet => self.define_scalar(id, ty, old.ne(0)),
            _ if has_result => self.define_scalar(id, ty, old.cast(stored)),
            _ => Ok(()),
        }
    }

    /// Updates the `ty` at `pointer`, and returns its former bits.
    fn atomic_update(&mut self, op: Op, pointer: Pointer<'e>, ty: Type, operands: &[Id]) -> Result<Val<'e>> {
        let (how, operand) = match (op, operands) {
            (Op::AtomicLoad, _) => (AtomicOp::Or, self.e.constant(ty, 0)),
            (Op::AtomicIIncrement, _) => (AtomicOp::Add, self.e.constant(ty, 1)),
            (Op::AtomicIDecrement, _) => (AtomicOp::Sub, self.e.constant(ty, 1)),
            (Op::AtomicFlagTestAndSet, _) => (AtomicOp::Exchange, self.e.constant(ty, 1)),
            (Op::AtomicFlagClear, _) => (AtomicOp::Exchange, self.e.constant(ty, 0)),
            (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, &[_, new, expected]) => {
                return Ok(compare_exchange(pointer, self.scalar(new)?.bits(), self.scalar(expected)?.bits()));
            }
            (Op::AtomicFAddEXT, &[operand]) => return Ok(float_update(pointer, Ir::FAdd, self.scalar(operand)?)),
            (Op::AtomicFMinEXT, &[operand]) => return Ok(float_update(pointer, Ir::FMin, self.scalar(operand)?)),
            (Op::AtomicFMaxEXT, &[operand]) => return Ok(float_update(pointer, Ir::FMax, self.scalar(operand)?)),
            (_, &[operand]) => (integer_update(op), self.scalar(operand)?.bits()),
            _ => return Err(malformed!("an atomic operation has the wrong number of operands")),
        };
        Ok(update(pointer, how, operand))
    }
}

fn integer_update(op: Op) -> AtomicOp {
    match op {
        Op::AtomicIAdd => AtomicOp::Add,
        Op::AtomicISub => AtomicOp::Sub,
        Op::AtomicSMin => AtomicOp::MinS,
        Op::AtomicUMin => AtomicOp::MinU,
        Op::AtomicSMax => AtomicOp::MaxS,
        Op::AtomicUMax => AtomicOp::MaxU,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        _ => AtomicOp::Exchange,
    }
}

fn update<'e>(pointer: Pointer<'e>, how: AtomicOp, operand: Val<'e>) -> Val<'e> {
    if pointer.space != Space::Private {
        return pointer.address.binary(Ir::Atomic(how, pointer.space), operand);
    }
    private_update(pointer, operand.ty(), |old| how.op().map_or(operand, |op| old.binary(op, operand)))
}

fn compare_exchange<'e>(pointer: Pointer<'e>, new: Val<'e>, expected: Val<'e>) -> Val<'e> {
    match pointer.space {
        Space::Private => private_update(pointer, new.ty(), |old| old.except(old.eq(expected), new)),
        space => pointer.address.ternary(Ir::Atomic(AtomicOp::CompareExchange, space), new, expected),
    }
}

/// No other work-item sees private memory, so a load and a store are atomic enough.
fn private_update<'e>(pointer: Pointer<'e>, ty: Type, new: impl FnOnce(Val<'e>) -> Val<'e>) -> Val<'e> {
    let access = Access::new(Space::Private, ty.bytes());
    let old = pointer.address.load(ty, access);
    pointer.address.store(new(old), access);
    old
}

/// Retries until no other work-item has come between the read and the write. One of them succeeds each time.
fn float_update<'e>(pointer: Pointer<'e>, op: Ir, operand: Val<'e>) -> Val<'e> {
    let e = operand.emitter;
    let first = update(pointer, AtomicOp::Or, e.constant(operand.ty().to_int(), 0));
    let attempt = |[expected, _]: [Val<'e>; 2]| {
        let found = compare_exchange(pointer, expected.cast(operand.ty()).binary(op, operand).bits(), expected);
        [found, found.ne(expected)]
    };
    e.repeat([first, e.constant(Type::Bool, 1)], |[_, failed]| failed, attempt)[0]
}
