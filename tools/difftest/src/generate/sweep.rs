//! Runs of neighbouring loads.

use gen_ir::Type;

use super::{Generator, MAX_NESTING, Scope};
use crate::tree::{Action, MAX_ROUNDS, Memory, Place, Stmt, Sweep};

impl Generator {
    /// A sweep that stays within its memory.
    pub(super) fn sweep(&mut self, scope: Scope) -> Stmt {
        let memory = self.pick(&[Memory::Input, Memory::Input, Memory::ConstantBuffer, Memory::Shared, Memory::Output]);
        let (ty, unit) = (self.pick(&[Type::I8, Type::I16, Type::I32, Type::I32]), self.pick(&[1, 4, 4, 16]));
        let place = Place { memory, other: None, ..self.place(&[memory]) };
        let (count, stride) = (self.pick(&[1, 1, 2, 3, 4, 8, 16, 32]), self.pick(&[1, 1, 1, 2]));
        let mut sweep = Sweep { place, ty, count, stride, unit, follows_lanes: false, follows_rounds: false };
        if memory == Memory::Output {
            sweep = Sweep { count: count.min(4), unit: unit.min(4), ..sweep };
        } else {
            sweep.follows_lanes = self.percent(40);
            sweep.follows_rounds = count * ty.bytes() * MAX_ROUNDS <= 128 && self.percent(50);
            sweep.count = count.min(if stride == 1 { 32 } else { 8 });
        }
        let is_uniform = self.percent(70);
        let index = self.value(Type::I32, Scope { is_uniform, ..scope });
        let pause =
            if scope.nesting < MAX_NESTING && self.percent(40) { vec![self.control(scope)] } else { Vec::new() };
        Stmt::new(Action::Sweep(sweep), [index], [pause])
    }
}
