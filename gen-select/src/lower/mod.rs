//! From optimised IR to IR in which each instruction is a few machine instructions at most.

mod addresses;
mod arrays;
mod divide;
mod float;
mod frame;
mod halves;
mod handles;
mod images;
mod intrinsics;
mod legalise;
mod library;
mod lock;
mod narrow;
mod objects;
mod offsets;
mod pointers;
mod qwords;
mod rows;
mod subgroup;
mod uniform;
mod wide;
mod work_item;

use gen_ir::analysis::Cfg;
use gen_ir::backend::{Origins, dispatch_generic, optimise_lowered, rewrite_with_cfg};
use gen_ir::pass::Level;
use gen_ir::{Function, Id};
use hashbrown::HashMap;

use self::addresses::Addresses;
use self::arrays::RegisterArrays;
pub(crate) use self::frame::Frame;
use self::frame::Home;
pub use self::frame::Parameter;
pub(crate) use self::images::{Image, lost_handle};
pub(crate) use self::intrinsics::dot_signs;
use self::legalise::Legalise;
use self::objects::Objects;
pub(crate) use self::offsets::is_never_negative;
use self::pointers::Pointers;
pub(crate) use self::uniform::uniformity;
use self::work_item::UniformIds;
use crate::context::Context;
use crate::error::Error;

pub(crate) struct Legalised {
    pub(crate) function: Function,
    pub(crate) cfg: Cfg,
    pub(crate) frame: Frame,
}

type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

pub(crate) fn lower(context: &Context, mut function: Function, observe: Observer) -> Result<Legalised, Error> {
    intrinsics::demand_matrix_width(&mut function, context.target)?;
    let has_two_subgroups = halves::share_threads(&mut function, context.target)?;
    if has_two_subgroups {
        observe("halves", &function);
    }
    let bindings = images::bind(&mut function)?.inspect(|_| observe("images", &function)).unwrap_or_default();
    if library::call_library(&mut function, context.target)? {
        observe("library", &function);
    }
    let mut cfg = Cfg::new(&function);
    let mut origins = Origins::new(&function, &cfg);
    if dispatch_generic(&mut function, |address| origins.root(address).is_none()) {
        cfg = Cfg::new(&function);
        origins = Origins::new(&function, &cfg);
    }
    let has_lock = lock::lock_atomics(context.module, &mut function, &origins)?;
    if has_lock {
        cfg = Cfg::new(&function);
        origins = Origins::new(&function, &cfg);
    }
    let objects = Objects::new(&function, &cfg, origins);
    let mut attempt = |may_share| {
        let arrays = RegisterArrays::new(context, &function, &cfg, &objects, may_share);
        let start = Frame { bindings: bindings.clone(), has_lock, has_two_subgroups, ..Frame::default() };
        let (frame, homes) = start.lay_out(context, &function, &objects, arrays)?;
        lower_with(context, &function, &cfg, &objects, frame, &homes, observe)
    };
    let lowered = attempt(true)?;
    let Legalised { function, cfg, frame } = &lowered;
    let holds = frame.uniform_arrays.is_empty()
        || arrays::are_still_uniform(function, cfg, &uniformity(context.target, function, cfg, |_| false));
    if holds { Ok(lowered) } else { attempt(false) }
}

fn lower_with(
    context: &Context,
    function: &Function,
    cfg: &Cfg,
    objects: &Objects,
    mut frame: Frame,
    homes: &HashMap<Id, Home>,
    observe: Observer,
) -> Result<Legalised, Error> {
    frame.row_lanes = rows::row_lanes(context, function, cfg);
    let mut rule = Pointers { context, old: function, objects, homes, frame: &frame };
    let (function, cfg) = rewrite_with_cfg(function, cfg, &mut rule);
    observe("pointers", &function);

    let mut rule = Legalise::new(context.target, &function);
    let (function, cfg) = match (rewrite_with_cfg(&function, &cfg, &mut rule), rule.fault) {
        (_, Some(fault)) => return Err(fault),
        (legal, None) => legal,
    };
    observe("legalise", &function);
    if context.options.level != Level::Full {
        return Ok(Legalised { function, cfg: cfg.into_owned(), frame });
    }

    let mut rule = UniformIds { row_lanes: frame.row_lanes, next: Addresses::new(&function, &cfg) };
    let (function, cfg) = rewrite_with_cfg(&function, &cfg, &mut rule);
    observe("addresses", &function);
    let (function, cfg) = optimise_lowered(context.module, function, cfg.into_owned(), observe)?;
    Ok(Legalised { function, cfg, frame })
}
