//! Random reads and writes of images.

use gen_ir::{Addressing, Sampler, Type};

use super::{Generator, Scope};
use crate::tree::{Action, Expr, Lookup, Node, Stmt};

impl Generator {
    /// A channel of an image, as an `f32` or an `i32`.
    pub(super) fn texel(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        let (first, second) = (self.sampler(ty), self.sampler(ty));
        let lookup = match self.random.u32(..10) {
            0 if ty == Type::I32 => Lookup::Size,
            0..3 => Lookup::Read,
            3 | 4 => Lookup::Painted,
            5 => Lookup::Sample([first, second]),
            _ => Lookup::Sample([first; 2]),
        };
        let mut operands = Vec::from(self.operands([Type::I32; 3], scope, depth));
        operands.push(if self.percent(15) { self.expression(Type::Bool, scope, 1) } else { self.constant(Type::Bool) });
        Expr { ty, node: Node::Texel(lookup, self.random.usize(..4)), operands }
    }

    /// A constant sampler, of which there are fewer than a kernel may have, or `None` for the parameter.
    fn sampler(&mut self, ty: Type) -> Option<Sampler> {
        let addressing = self.pick(&Addressing::ALL[1..]);
        let normalized = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat) || self.percent(50);
        let sampler = Sampler { addressing, linear: ty.is_float() && self.percent(50), normalized };
        self.percent(70).then_some(sampler)
    }

    pub(super) fn paint(&mut self, scope: Scope) -> Stmt {
        let ty = self.pick(&[Type::F32, Type::I32]);
        Stmt::new(Action::Paint, [Type::I32, ty, ty, ty, ty].map(|ty| self.value(ty, scope)), [])
    }
}
