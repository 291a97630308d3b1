//! Finding the image and the sampler that each intrinsic means. A message names them by constants, so where phis or
//! selects leave a choice, it becomes a branch.

use alloc::vec::Vec;

use gen_ir::backend::{Property, Provided};
use gen_ir::{Builder, Function, Id, IntCond, Intrinsic, Op, Sampler, Type, Value};

use super::library::replace;
use crate::error::{Error, within};

/// The most values that are followed from one operand, and the most ways that an intrinsic may branch.
const MAX_FOLLOWED: usize = 256;
const MAX_CHOICES: u64 = 1024;

/// An image or a sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Handle {
    Param(u32),
    /// A parameter that has been found to take the nearest texel, and the border beyond the edges.
    Snapping(u32),
    Constant(Sampler),
}

impl Handle {
    pub(super) fn of(function: &Function, id: Id) -> Option<Self> {
        match function[id].op() {
            Op::Param(param) => Some(Self::Param(param)),
            Op::Const(bits) => match (bits as u32 >> 8).checked_sub(1) {
                Some(param) => Some(if bits & 1 == 0 { Self::Param(param) } else { Self::Snapping(param) }),
                None => Sampler::from_bits(bits).map(Self::Constant),
            },
            _ => None,
        }
    }

    /// The constant that stands for it from here on.
    pub(super) fn bits(self) -> u64 {
        match self {
            Self::Param(param) => (u64::from(param) + 1) << 8,
            Self::Snapping(param) => Self::Param(param).bits() | 1,
            Self::Constant(sampler) => sampler.bits(),
        }
    }
}

/// All that a value can be, if that is known.
fn candidates(function: &Function, id: Id) -> Option<Vec<Handle>> {
    let (mut followed, mut handles) = (Vec::from([id]), Vec::new());
    for next in 0..MAX_FOLLOWED {
        let Some(&id) = followed.get(next) else { return Some(handles).filter(|handles| !handles.is_empty()) };
        let mut follow = |source: Id| followed.extend((!followed.contains(&source)).then_some(source));
        match function[id].op() {
            Op::Select => function[id].args()[1..].iter().copied().for_each(follow),
            Op::Phi(_) => function.incoming(id).iter().for_each(|incoming| follow(incoming.value)),
            Op::Undef => {}
            _ => handles.push(Handle::of(function, id)?),
        }
    }
    None
}

/// An intrinsic with so many operands, and what its image and its sampler can be.
#[derive(PartialEq, Eq, Hash)]
struct Dispatch {
    which: Intrinsic,
    operands: usize,
    images: Vec<Handle>,
    samplers: Vec<Handle>,
}

/// Leaves each intrinsic a leaf for its image and its sampler, where it can.
pub(super) fn dispatch(function: &mut Function) -> Result<bool, Error> {
    replace(function, Dispatch::of, Dispatch::build)
}

impl Dispatch {
    fn of(function: &Function, id: Id) -> Option<Self> {
        let (Op::Intrinsic(which, _), operands) = (function[id].op(), function.operands(id)) else { return None };
        let handles = &operands[..usize::from(which.takes_image()) + usize::from(which.takes_sampler())];
        // The border of an image of integers takes another message.
        let may_snap = which == Intrinsic::ImageSampleInt && matches!(function[handles[1]].op(), Op::Param(_));
        if !may_snap && handles.iter().all(|&handle| function[handle].op().is_leaf()) {
            return None;
        }
        let samplers = handles.get(1).map_or(Some(Vec::new()), |&sampler| candidates(function, sampler))?;
        Some(Self { which, operands: operands.len(), images: candidates(function, handles[0])?, samplers })
    }

    fn build(&self) -> Result<Function, Error> {
        let Self { which, operands, ref images, ref samplers } = *self;
        within(
            "choices of image and sampler for one access",
            (images.len() * samplers.len().max(1)) as u64,
            MAX_CHOICES,
        )?;
        let types: Vec<Type> = (0..operands).map(|n| which.params().get(n).copied().unwrap_or(Type::I32)).collect();
        let mut b = Builder::function("dispatch", &types, which.results());
        let finish = |b: &mut Builder, handles: &[Handle]| {
            let operand = |n| handles.get(n).map_or(b.param(n), |it: &Handle| b.constant(Type::I32, it.bits()));
            let args: Vec<Value> = (0..operands).map(operand).collect();
            let results = b.intrinsic(which, &args);
            b.ret(&results);
        };
        switch(&mut b, 0, images, &|b, image| match samplers.is_empty() {
            true => finish(b, &[image]),
            false => switch(b, 1, samplers, &|b, sampler| {
                if let (Intrinsic::ImageSampleInt, Handle::Param(param)) = (which, sampler) {
                    let snaps = b.inst(Op::Lowered(Provided::Property(param, Property::Snaps)), Type::I32, &[]);
                    when(b, IntCond::Ne, snaps, 0, |b| finish(b, &[image, Handle::Snapping(param)]));
                }
                finish(b, &[image, sampler]);
            }),
        });
        Ok(b.finish()?)
    }
}

/// Builds `arm`, which returns, for each of the handles that a parameter can be.
fn switch(b: &mut Builder, param: usize, handles: &[Handle], arm: &dyn Fn(&mut Builder, Handle)) {
    let Some((&last, others)) = handles.split_last() else { return };
    others.iter().for_each(|&handle| when(b, IntCond::Eq, b.param(param), handle.bits(), |b| arm(b, handle)));
    arm(b, last);
}

fn when(b: &mut Builder, cond: IntCond, value: Value, bits: u64, then: impl FnOnce(&mut Builder)) {
    let constant = b.constant(Type::I32, bits);
    let holds = b.binary(Op::ICmp(cond), value, constant);
    b.if_then(holds, then);
}
