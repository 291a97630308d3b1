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

use gen_ir::backend::{Origins, Unit, dispatch_generic, optimise_lowered};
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
    pub(crate) unit: Unit,
    pub(crate) frame: Frame,
}

type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

pub(crate) fn lower(context: &Context, mut unit: Unit, observe: Observer) -> Result<Legalised, Error> {
    intrinsics::demand_matrix_width(&mut unit.function, context.target)?;
    let has_two_subgroups = halves::share_threads(&mut unit, context.target)?;
    if has_two_subgroups {
        observe("halves", &unit.function);
    }
    let bindings = images::bind(&mut unit)?.inspect(|_| observe("images", &unit.function)).unwrap_or_default();
    let Unit { function, cfg, .. } = &mut unit;
    if library::call_library(function, context.target)? {
        cfg.update(function);
        observe("library", function);
    }
    let mut origins = Origins::new(function, cfg);
    if dispatch_generic(function, |address| origins.root(address).is_none()) {
        cfg.update(function);
        origins = Origins::new(function, cfg);
    }
    let has_lock = lock::lock_atomics(context.module, function, &origins)?;
    if has_lock {
        cfg.update(function);
        origins = Origins::new(function, cfg);
    }
    let objects = Objects::new(function, cfg, origins);
    let mut may_share = true;
    loop {
        let arrays = RegisterArrays::new(context, &unit.function, &unit.cfg, &objects, may_share);
        let start = Frame { bindings: bindings.clone(), has_lock, has_two_subgroups, ..Frame::default() };
        let (mut frame, homes) = start.lay_out(context, &unit.function, &objects, arrays)?;
        // Whether an array is the same in all lanes is certain only afterwards. If not, all is done again without that.
        let original = (may_share && !frame.uniform_arrays.is_empty()).then(|| unit.clone());
        frame.row_lanes = rows::row_lanes(context, &unit.function, &unit.cfg);
        lower_with(context, &mut unit, &objects, &frame, &homes, observe)?;
        let Unit { function, cfg, .. } = &unit;
        let holds = || arrays::are_still_uniform(function, cfg, &uniformity(context.target, function, cfg, |_| false));
        match original {
            Some(original) if !holds() => (unit, may_share) = (original, false),
            _ => return Ok(Legalised { unit, frame }),
        }
    }
}

fn lower_with(
    context: &Context,
    unit: &mut Unit,
    objects: &Objects,
    frame: &Frame,
    homes: &HashMap<Id, Home>,
    observe: Observer,
) -> Result<(), Error> {
    let Unit { function, cfg, rewriter } = unit;
    let new = rewriter.rewrite(function, cfg, &mut Pointers { context, old: function, objects, homes, frame });
    rewriter.replace(function, cfg, new);
    observe("pointers", function);

    // One walk legalises and reassociates, unless the second needs what the first uncovers.
    let is_full = context.options.level == Level::Full;
    let legalises_first = !is_full || addresses::are_hidden(function);
    if legalises_first {
        let mut rule = Legalise::new(context.target, function);
        let new = rewriter.rewrite(function, cfg, &mut rule);
        rule.fault.map_or(Ok(()), Err)?;
        rewriter.replace(function, cfg, new);
        observe("legalise", function);
    }
    if !is_full {
        return Ok(());
    }
    let legalise = (!legalises_first).then(|| Legalise::new(context.target, function));
    let mut rule = UniformIds { row_lanes: frame.row_lanes, next: Addresses::new(function, cfg, legalise) };
    let new = rewriter.rewrite(function, cfg, &mut rule);
    rule.next.legalise.and_then(|legalise| legalise.fault).map_or(Ok(()), Err)?;
    rewriter.replace(function, cfg, new);
    if !legalises_first {
        observe("legalise", function);
    }
    observe("addresses", function);
    Ok(optimise_lowered(context.module, unit, observe)?)
}
