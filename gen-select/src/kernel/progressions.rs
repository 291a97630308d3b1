//! The values that grow by a constant from each lane to the next, where all lanes are active.

use cranelift_entity::SecondaryMap;
use gen_ir::analysis::{Cfg, Uniformity};
use gen_ir::{Axis, Builtin, Function, Id, Op, Type};

/// The narrowest sub-group's lanes, as a power of two. A row's first id is a multiple of that.
const LOG2_LANES: u32 = 3;

/// Lane `n` has the first lane's value plus `n` steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Progression {
    pub(super) step: u32,
    /// How many of the first lane's low bits are 0.
    pub(super) zeros: u32,
}

pub(super) struct Progressions<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    varying: SecondaryMap<Id, Option<Progression>>,
}

impl<'a> Progressions<'a> {
    /// Each sub-group must lie within a row of its group. Only the `convergent` blocks are looked at.
    pub(super) fn new(
        function: &'a Function,
        cfg: &Cfg,
        uniformity: &'a Uniformity,
        convergent: impl Fn(gen_ir::Block) -> bool,
    ) -> Self {
        let mut this = Self { function, uniformity, varying: SecondaryMap::with_capacity(function.ids().len()) };
        for id in function.ids() {
            if matches!(function[id].op(), Op::Builtin(Builtin::LocalId(Axis::X) | Builtin::Lane)) {
                this.varying[id] = Some(Progression { step: 1, zeros: LOG2_LANES });
            }
        }
        for &block in cfg.order().iter().filter(|&&block| convergent(block)) {
            for &id in function.insts(block).iter().filter(|&&id| function[id].ty() == Type::I32) {
                let is_counter = matches!(function[id].op(), Op::Phi(_)) && cfg.loop_at(block).is_some();
                // Lanes that have left a loop at different times hold values of different iterations.
                let mut is_in_step = true;
                function.for_each_operand(id, |it| is_in_step &= !uniformity.outlives_its_loop(cfg, it, block));
                this.varying[id] = if is_counter { this.counter(id) } else { this.derive(id) }.filter(|_| is_in_step);
            }
        }
        this
    }

    pub(super) fn of(&self, id: Id) -> Option<Progression> {
        let zeros = self.function.known_zeros(id).trailing_ones().min(u32::BITS);
        if self.uniformity.is_uniform(id) { Some(Progression { step: 0, zeros }) } else { self.varying[id] }
    }

    fn derive(&self, id: Id) -> Option<Progression> {
        let (function, &[a, b]) = (self.function, self.function[id].args()) else { return None };
        let factor = match function[id].op() {
            Op::Shl => 1 << (function.constant(b)? % 32),
            Op::Mul => function.constant(b)? as u32,
            Op::Add => return self.sum(a, b, 1),
            Op::Sub => return self.sum(a, b, u32::MAX),
            Op::Or if function.known_zeros(a) | function.known_zeros(b) == u64::MAX => return self.sum(a, b, 1),
            _ => return None,
        };
        let Progression { step, zeros } = self.of(a)?;
        Some(Progression { step: step.wrapping_mul(factor), zeros: (zeros + factor.trailing_zeros()).min(u32::BITS) })
    }

    fn sum(&self, a: Id, b: Id, sign: u32) -> Option<Progression> {
        let (a, b) = (self.of(a)?, self.of(b)?);
        Some(Progression { step: a.step.wrapping_add(b.step.wrapping_mul(sign)), zeros: a.zeros.min(b.zeros) })
    }

    /// A loop's phi, to which each iteration adds a uniform value.
    fn counter(&self, phi: Id) -> Option<Progression> {
        let &[one, other] = self.function.incoming(phi) else { return None };
        [(one.value, other.value), (other.value, one.value)].into_iter().find_map(|(start, next)| {
            let (Op::Add, &[a, b]) = (self.function[next].op(), self.function[next].args()) else { return None };
            let increment = if a == phi { b } else { Some(a).filter(|_| b == phi)? };
            self.sum(start, Some(increment).filter(|&it| self.uniformity.is_uniform(it))?, 1)
        })
    }
}
