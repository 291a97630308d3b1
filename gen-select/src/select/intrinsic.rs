//! The intrinsics that legalisation leaves, because the target has instructions for them.

use gen_ir::{Id, Intrinsic};
use gen_isa::{Opcode, Type};

use super::Selector;
use crate::builder::Value;
use crate::lower::dot_signs;

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, id: Id, which: Intrinsic) -> Value {
        match (which, self.function.operands(id)) {
            (_, &[a, b, start]) if let Some(signs) = dot_signs(which) => {
                let [first, second] = signs.map(|is_signed| if is_signed { Type::D } else { Type::UD });
                let sources =
                    [(start, first), (a, first), (b, second)].map(|(id, ty)| self.materialise(id).view(ty, 0));
                let dst = self.ternary_result(id, first);
                self.out.op(Opcode::Dp4a, dst, sources);
                dst
            }
            (Intrinsic::BitInsert, &[base, field, offset, count]) => {
                let (count, offset) = (self.materialise(count), self.bit_source(offset, Type::UD));
                let mask = self.out.temp(count.is_uniform() && offset.is_uniform(), Type::UD);
                self.out.op(Opcode::Bfi1, mask, [count, offset]);
                let (sources, dst) =
                    ([mask, self.materialise(field), self.materialise(base)], self.ternary_result(id, Type::UD));
                self.out.op(Opcode::Bfi2, dst, sources);
                dst
            }
            (Intrinsic::ToBfloat, &[float]) => {
                let (source, dst) = (self.materialise(float).view(Type::F, 0), self.fresh(id));
                self.out.mov(dst.view(Type::BF, 0), source);
                dst
            }
            _ => self.unexpected(id),
        }
    }
}
