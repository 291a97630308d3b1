//! From optimised IR to IR in which each instruction is a few machine instructions at most.

mod addresses;
mod emulate;
mod float;
mod frame;
mod names;
mod narrow;
mod origins;
mod pointers;
mod subgroup;
mod wide;

use gen_ir::analysis::Cfg;
use gen_ir::pass::{Level, bypass_empty_blocks, dispatch_generic, place};
use gen_ir::rewrite::rewrite;
use gen_ir::{Function, Id, Op};

pub(crate) use self::frame::Frame;
pub(crate) use self::names::{Leaf, Memory};
use self::origins::Origins;
use crate::{Context, Error};

pub(crate) struct Lowered {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) frame: Frame,
}

pub(crate) fn lower(
    context: &Context,
    mut function: Function,
    observe: &mut dyn FnMut(&'static str, &Function),
) -> Result<Lowered, Error> {
    let mut cfg = Cfg::new(&function);
    if !cfg.is_reducible() || function.ids().any(|id| matches!(function[id].op(), Op::Call(..))) {
        return Err(Error::Unsupported("a function that has not been through the optimiser".into()));
    }
    let mut origins = Origins::new(&function, &cfg);
    if dispatch_generic(&mut function, |address| origins.root(address).is_none()) {
        cfg = Cfg::new(&function);
        origins = Origins::new(&function, &cfg);
    }
    let mut step = |name: &'static str, function: Function| {
        observe(name, &function);
        (Cfg::new(&function), function)
    };

    let (frame, homes) = Frame::new(context, &function, &cfg, &origins)?;
    let mut rule = pointers::Pointers { context, old: &function, origins: &origins, homes: &homes, frame: &frame };
    let (cfg, function) = step("pointers", rewrite(&function, &cfg, &mut rule));

    let mut rule = emulate::Emulate::new(context.target, &function);
    let (mut cfg, mut function) = match (rewrite(&function, &cfg, &mut rule), rule.fault) {
        (_, Some(fault)) => return Err(fault),
        (function, None) => step("emulate", function),
    };

    if context.options.level == Level::Full {
        (cfg, function) = step("addresses", rewrite(&function, &cfg, &mut addresses::Addresses::new(&function, &cfg)));
        place(&mut function, &cfg, may_hoist);
        if bypass_empty_blocks(&mut function, &cfg) {
            cfg = Cfg::new(&function);
        }
        observe("place", &function);
    }
    Ok(Lowered { function, cfg, frame })
}

fn may_hoist(function: &Function, id: Id) -> bool {
    match function[id].op() {
        Op::Load(access) => match Memory::from_space(access.space()) {
            Memory::Argument(_) => function.constant(function[id].args()[0]).is_some(),
            memory => memory.is_constant() && !memory.can_fault() && !access.is_volatile(),
        },
        _ => true,
    }
}
