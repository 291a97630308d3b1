//! Finding the sums that one `add3` computes, and the logic that one `bfn` does.
//!
//! In the order of the code, each such instruction absorbs those of its operands that nothing else needs, as long as
//! the whole has no more than three inputs.

use cranelift_entity::EntitySet;
use gen_ir::{Function, Id, Op, Type};

/// The inputs of an instruction with three sources.
#[derive(Clone, Copy, Default)]
pub(crate) struct Inputs {
    ids: [Option<Id>; 3],
}

impl Inputs {
    pub(crate) fn iter(self) -> impl Iterator<Item = Id> + Clone {
        self.ids.into_iter().flatten()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Sum,
    Logic,
}

/// `None` also where a cheaper pattern is likely: a mask that is a view, or a sum with a boolean.
fn family(function: &Function, id: Id) -> Option<Family> {
    let inst = &function[id];
    let constants = || inst.args().iter().filter_map(|&arg| function.constant(arg));
    match inst.op() {
        Op::And | Op::Or | Op::Xor | Op::Not if inst.ty() == Type::I64 => Some(Family::Logic),
        op if !matches!(op, Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor | Op::Not) => None,
        _ if inst.ty() != Type::I32 || !constants().all(|bits| short_immediate(bits).is_some()) => None,
        Op::Add | Op::Sub if inst.args().iter().all(|&arg| !matches!(function[arg].op(), Op::Select)) => {
            Some(Family::Sum)
        }
        Op::And if constants().any(|bits| bits == 0xFF || bits == 0xFFFF) => None,
        Op::Add | Op::Sub => None,
        _ => Some(Family::Logic),
    }
}

/// The type of a word that stands for these bits of a dword.
pub(crate) fn short_immediate(bits: u64) -> Option<gen_isa::Type> {
    let signed = i16::try_from(bits as i32).ok().map(|_| gen_isa::Type::W);
    u16::try_from(bits).ok().map(|_| gen_isa::Type::UW).or(signed)
}

#[derive(Default)]
pub(crate) struct Joins {
    absorbed: EntitySet<Id>,
}

impl Joins {
    pub(super) fn clear(&mut self) {
        self.absorbed.clear();
    }

    /// Lets `id` absorb the operands that are `free` to be. Gives those that it has, if there are any.
    #[inline]
    pub(super) fn absorb_operands(
        &mut self,
        function: &Function,
        id: Id,
        is_free: impl Fn(Id) -> bool,
    ) -> Option<[Option<Id>; 2]> {
        let (own, args) = (family(function, id)?, function[id].args());
        let fits = |n: usize| args.get(n).copied().filter(|&arg| is_free(arg) && family(function, arg) == Some(own));
        let (first, second) = (fits(0), fits(1));
        first.or(second)?;
        [[first, second], [first, None], [None, second]].into_iter().find(|choice| {
            choice.iter().flatten().for_each(|&arg| _ = self.absorbed.insert(arg));
            let has_room = self.inputs(function, id).is_some();
            choice.iter().flatten().filter(|_| !has_room).for_each(|&arg| _ = self.absorbed.remove(arg));
            has_room
        })
    }

    #[inline]
    pub(crate) fn is_absorbed(&self, id: Id) -> bool {
        self.absorbed.contains(id)
    }

    /// Those of `id` and of all that it has absorbed, unless they are too many or all constant.
    pub(crate) fn inputs(&self, function: &Function, id: Id) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        self.collect(function, id, &mut inputs)?;
        inputs.iter().any(|input| function.constant(input).is_none()).then_some(inputs)
    }

    fn collect(&self, function: &Function, id: Id, inputs: &mut Inputs) -> Option<()> {
        let is_sum = matches!(function[id].op(), Op::Add | Op::Sub);
        for &arg in function[id].args() {
            if self.is_absorbed(arg) {
                self.collect(function, arg, inputs)?;
            } else {
                *inputs.ids.iter_mut().find(|slot| slot.is_none() || **slot == Some(arg) && !is_sum)? = Some(arg);
            }
        }
        Some(())
    }
}
