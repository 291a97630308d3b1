//! What the ids inside a kernel stand for.

use core::array;
use core::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use gen_builtins::frontend::Val;
use gen_ir::{Block, Space, Type};

use super::{Translator, exactly};
use crate::binary::Id;
use crate::error::{Result, malformed, too_large};
use crate::limits;
use crate::module::{ConstantScalar, Definition, Kind, Leaf, MatrixLayout, Pointee};

/// The scalars of a value: a run of [`Translator::scalars`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    len: u32,
}

impl Span {
    pub(super) const EMPTY: Self = Self { start: 0, len: 0 };

    pub(super) fn len(self) -> usize {
        self.len as usize
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    pub(super) fn part(self, skip: usize, len: usize) -> Result<Self> {
        if skip.saturating_add(len) > self.len() {
            return Err(malformed!("a part lies outside its value"));
        }
        Ok(Self { start: self.start + skip as u32, len: len as u32 })
    }
}

/// What is known of a value, mostly of a pointer, beyond its type.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PointerFacts {
    pub(super) space: Option<Space>,
    pub(super) matrix: MatrixLayout,
    /// The variable that it points into, or the built-in variable that it was read from, or 0.
    pub(super) variable: Id,
    /// A variable, parameter or member on the way to it is declared volatile or coherent.
    pub(super) is_volatile: bool,
}

/// What comes with a value from where it was made.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub(super) facts: PointerFacts,
    /// Nothing, or a boolean that says whether it may be accessed.
    pub(super) in_bounds: Span,
}

impl From<PointerFacts> for Origin {
    fn from(facts: PointerFacts) -> Self {
        Self { facts, in_bounds: Span::EMPTY }
    }
}

/// A translated value.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) ty: Id,
    pub(super) span: Span,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Value(Bound),
    /// A label that some edge has reached.
    Block(Block),
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// The function that made it.
    pub(super) scope: u32,
    pub(super) meaning: Meaning,
}

impl Binding {
    const NONE: Self = Self { scope: 0, meaning: Meaning::Block(Block::ENTRY) };
}

/// The binding of each id. Of a large module's ids, the kernels reach few.
pub(super) struct Bindings<'m> {
    /// Where in `all` each id's is. The first there stands for none.
    places: &'m mut [u32],
    all: ArenaVec<'m, Binding>,
}

impl<'m> Bindings<'m> {
    pub(super) fn new(id_bound: usize, arena: &'m Bump) -> Self {
        let mut all = ArenaVec::with_capacity_in(id_bound.min(4096), arena);
        all.push(Binding::NONE);
        Self { places: arena.alloc_slice_fill_default(id_bound), all }
    }

    #[inline]
    pub(super) fn get(&self, id: Id) -> &Binding {
        &self.all[self.places.get(id as usize).map_or(0, |&place| place as usize)]
    }

    /// `None` if the id is beyond the bound.
    #[inline]
    pub(super) fn get_mut(&mut self, id: Id) -> Option<&mut Binding> {
        let place = self.places.get_mut(id as usize)?;
        if *place == 0 {
            *place = self.all.len() as u32;
            self.all.push(Binding::NONE);
        }
        self.all.get_mut(*place as usize)
    }
}

impl<'e> Translator<'_, 'e> {
    /// The value that `id` names. Constants and module-scope variables are translated at their first use in a
    /// function, and again if a callee has used them since.
    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result<Bound> {
        match *self.shared.bindings.get(id) {
            Binding { scope, meaning: Meaning::Value(bound) } if scope == self.body.scope => Ok(bound),
            _ => self.first_use(id),
        }
    }

    fn first_use(&mut self, id: Id) -> Result<Bound> {
        let module = self.module;
        let plain = |ty, span| Bound { ty, span, origin: Origin::default() };
        let bound = match module.definition(id) {
            Definition::Constant { ty, .. } => {
                plain(ty, self.constant(ty, module.constant_scalars(id).unwrap_or(&[]))?)
            }
            Definition::Zero { ty } => plain(ty, self.constant(ty, &[])?),
            Definition::Undefined { ty } => plain(ty, self.undefined(ty)?),
            Definition::Variable { at } => {
                return self.global_variable(module.variable(module.binary.instruction(at)?)?);
            }
            Definition::Unsupported { at } => return self.late_constant(at).and_then(|()| self.value(id)),
            _ => return Err(malformed!("%{id} is used where it is not a defined value")),
        };
        self.remember(id, bound);
        Ok(bound)
    }

    /// Whether this function has a value for the module-scope `id`.
    pub(super) fn is_bound(&self, id: Id) -> bool {
        self.shared.bindings.get(id).scope == self.body.scope
    }

    /// Binds a module-scope id for this function.
    pub(super) fn remember(&mut self, id: Id, bound: Bound) {
        if let Some(binding) = self.shared.bindings.get_mut(id) {
            *binding = Binding { scope: self.body.scope, meaning: Meaning::Value(bound) };
        }
    }

    /// A constant; the scalars that `given` lacks are zero.
    fn constant(&mut self, ty: Id, given: &[ConstantScalar]) -> Result<Span> {
        let e = self.e;
        let scalar = |index: usize| given.get(index).copied().unwrap_or_default();
        let span = self.each_leaf(Pointee::plain(ty), |index, leaf| e.constant(leaf.ty, scalar(index).bits))?;
        for (index, address) in span.range().zip(given).filter(|(_, scalar)| scalar.base != 0) {
            let base = self.scalar(address.base)?;
            let ty = self.scalars[index].ty();
            self.scalars[index] = self.in_prologue(|_| base.offset(address.bits).cast(ty));
        }
        Ok(span)
    }

    pub(super) fn undefined(&mut self, ty: Id) -> Result<Span> {
        let e = self.e;
        self.each_leaf(Pointee::plain(ty), |_, leaf| e.undefined(leaf.ty))
    }

    /// Calls `visit` with the index, type and offset of each scalar of a type.
    pub(super) fn for_leaves(&mut self, of: Pointee, mut visit: impl FnMut(&mut Self, usize, Leaf)) -> Result<()> {
        let ty = self.module.ty(of.ty)?;
        match ty.kind {
            Kind::Scalar(_) | Kind::Pointer { .. } => visit(self, 0, Leaf { ty: ty.component()?, offset: 0 }),
            Kind::Vector { scalar, count, .. } => {
                let (_, stride) = self.module.elements(of)?;
                (0..count).for_each(|index| {
                    visit(self, index as usize, Leaf { ty: scalar, offset: u64::from(index) * stride })
                });
            }
            _ if ty.scalars as usize > limits::VALUE_SCALARS => {
                return Err(too_large("scalars in one value", limits::VALUE_SCALARS));
            }
            _ => {
                let steps = self.module.leaves(of, &mut self.shared.walk)?;
                self.charge(steps)?;
                (0..self.shared.walk.leaves.len()).for_each(|index| visit(self, index, self.shared.walk.leaves[index]));
            }
        }
        Ok(())
    }

    /// A value of a type, each of whose scalars `make` supplies.
    pub(super) fn each_leaf(&mut self, of: Pointee, mut make: impl FnMut(usize, Leaf) -> Val<'e>) -> Result<Span> {
        let start = self.scalars.len();
        self.for_leaves(of, |this, index, leaf| this.scalars.push(make(index, leaf)))?;
        Ok(self.since(start))
    }

    /// The scalars that were pushed since there were `start` of them.
    pub(super) fn since(&self, start: usize) -> Span {
        Span { start: start as u32, len: (self.scalars.len() - start) as u32 }
    }

    pub(super) fn push(&mut self, scalars: impl IntoIterator<Item = Val<'e>>) -> Span {
        let start = self.scalars.len();
        self.scalars.extend(scalars);
        self.since(start)
    }

    /// A value of `count` scalars, which `make` supplies from their index and those of the earlier values.
    pub(super) fn generate(&mut self, count: usize, mut make: impl FnMut(&[Val<'e>], usize) -> Val<'e>) -> Span {
        let start = self.scalars.len();
        for index in 0..count {
            let scalar = make(&self.scalars, index);
            self.scalars.push(scalar);
        }
        self.since(start)
    }

    /// [`Translator::generate`], where making a scalar can fail.
    #[inline]
    pub(super) fn try_generate(
        &mut self,
        count: usize,
        mut make: impl FnMut(&[Val<'e>], usize) -> Result<Val<'e>>,
    ) -> Result<Span> {
        let start = self.scalars.len();
        for index in 0..count {
            let scalar = make(&self.scalars, index)?;
            self.scalars.push(scalar);
        }
        Ok(self.since(start))
    }

    pub(super) fn span(&mut self, id: Id) -> Result<Span> {
        Ok(self.value(id)?.span)
    }

    /// The operand `id`, which must be one scalar.
    pub(super) fn scalar(&mut self, id: Id) -> Result<Val<'e>> {
        match self.span(id)? {
            Span { start, len: 1 } => Ok(self.scalars[start as usize]),
            _ => Err(malformed!("%{id} is not a scalar")),
        }
    }

    /// The type of the components of `ty`.
    pub(super) fn component(&self, ty: Id) -> Result<Type> {
        self.module.ty(ty)?.component()
    }

    /// `N` operands that have `count` components each, or one that serves for all.
    pub(super) fn spans<const N: usize>(&mut self, operands: &[Id], count: usize) -> Result<[Span; N]> {
        let mut spans = [Span::EMPTY; N];
        for (span, id) in spans.iter_mut().zip(exactly::<N>(operands)?) {
            *span = self.span(id)?;
            if span.len() != count && span.len != 1 {
                return Err(malformed!("%{id} has {} components where {count} are needed", span.len));
            }
        }
        Ok(spans)
    }

    /// A value of type `ty`: `apply` on each component of the operands.
    #[inline]
    pub(super) fn map<const N: usize>(
        &mut self,
        ty: Id,
        operands: &[Id],
        mut apply: impl FnMut([Val<'e>; N]) -> Val<'e>,
    ) -> Result<Span> {
        self.try_map(ty, operands, |args| Ok(apply(args)))
    }

    /// [`Translator::map`], where `apply` can fail.
    #[inline]
    pub(super) fn try_map<const N: usize>(
        &mut self,
        ty: Id,
        operands: &[Id],
        mut apply: impl FnMut([Val<'e>; N]) -> Result<Val<'e>>,
    ) -> Result<Span> {
        let count = self.module.ty(ty)?.scalars as usize;
        if count > limits::VALUE_SCALARS {
            return Err(too_large("scalars in one value", limits::VALUE_SCALARS));
        }
        let spans = self.spans(operands, count)?;
        self.try_generate(count, |scalars, lane| apply(lanes(scalars, spans, lane)))
    }

    /// Two values with as many components as the first operand, one after the other.
    pub(super) fn map_pair<const N: usize>(
        &mut self,
        operands: &[Id],
        mut apply: impl FnMut([Val<'e>; N]) -> Result<[Val<'e>; 2]>,
    ) -> Result<[Span; 3]> {
        let count = self.span(exactly::<N>(operands)?[0])?.len();
        let spans = self.spans(operands, count)?;
        let woven = self.scalars.len();
        for lane in 0..count {
            self.scalars.extend(apply(lanes(&self.scalars, spans, lane))?);
        }
        let both = self.generate(2 * count, |scalars, index| scalars[woven + index % count * 2 + index / count]);
        Ok([both.part(0, count)?, both.part(count, count)?, both])
    }

    /// Binds the result of an instruction.
    #[inline]
    pub(super) fn define(&mut self, id: Id, ty: Id, span: Span) -> Result<()> {
        self.bind(id, Bound { ty, span, origin: Origin::default() })
    }

    pub(super) fn define_scalar(&mut self, id: Id, ty: Id, scalar: Val<'e>) -> Result<()> {
        let span = self.push([scalar]);
        self.define(id, ty, span)
    }

    pub(super) fn bind(&mut self, id: Id, bound: Bound) -> Result<()> {
        let ty = self.module.ty(bound.ty)?;
        let fits = bound.span.len == ty.scalars
            && match ty.kind {
                Kind::Scalar(scalar) | Kind::Vector { scalar, .. } => {
                    self.scalars[bound.span.start as usize].ty() == scalar
                }
                _ => true,
            };
        if !fits {
            return Err(malformed!("the value of %{id} does not have its type"));
        }
        let may_be_bound = match self.module.definition(id) {
            Definition::None => true,
            Definition::Unsupported { .. } => self.body.is_in_constant,
            _ => false,
        };
        match self.shared.bindings.get_mut(id) {
            Some(binding) if may_be_bound && binding.scope != self.body.scope => {
                *binding = Binding { scope: self.body.scope, meaning: Meaning::Value(bound) };
                Ok(())
            }
            _ => Err(malformed!("%{id} is defined twice, or is outside the id bound")),
        }
    }
}

/// Component `lane` of each span; a span of one scalar serves for every lane.
#[inline]
fn lanes<'e, const N: usize>(scalars: &[Val<'e>], spans: [Span; N], lane: usize) -> [Val<'e>; N] {
    array::from_fn(|n| scalars[spans[n].start as usize + lane.min(spans[n].len() - 1)])
}
