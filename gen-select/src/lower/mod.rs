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

use gen_ir::Function;
use gen_ir::backend::{Origins, Unit, dispatch_generic, optimise_lowered};
use gen_ir::pass::Level;

use self::addresses::Addresses;
use self::arrays::RegisterArrays;
pub(crate) use self::frame::Frame;
pub use self::frame::Parameter;
pub(crate) use self::images::{Image, lost_handle};
pub(crate) use self::intrinsics::dot_signs;
use self::legalise::Legalise;
use self::objects::Objects;
pub(crate) use self::offsets::is_never_negative;
use self::pointers::Pointers;
pub(crate) use self::uniform::branch_sharing;
use self::uniform::uniformity;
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
    let (mut start, mut may_share) = (Frame { bindings, has_two_subgroups, ..Frame::default() }, true);
    loop {
        let (frame, original) = lower_pointers(context, &mut unit, &mut start, may_share)?;
        observe("pointers", &unit.function);
        legalise(context, &mut unit, &frame, observe)?;
        let Unit { function, cfg, .. } = &mut unit;
        let holds = || arrays::are_still_uniform(function, cfg, &uniformity(context.target, function, cfg, |_| false));
        let Some(original) = original.filter(|_| !holds()) else { return Ok(Legalised { unit, frame }) };
        (*function, may_share) = (original, false);
        cfg.update(function);
    }
}

/// Gives each object a home, and completes a copy of `start` with those.
///
/// Whether an array is the same in all lanes is certain only after the later passes. If the frame counts on that, this
/// also gives the function as it was, to be lowered again without `may_share`.
fn lower_pointers(
    context: &Context,
    Unit { function, cfg, rewriter, arena }: &mut Unit,
    start: &mut Frame,
    may_share: bool,
) -> Result<(Frame, Option<Function>), Error> {
    let arena = arena.reset();
    let mut origins = Origins::new(function, cfg, arena);
    if dispatch_generic(function, |address| origins.root(address).is_none()) {
        cfg.update(function);
        origins = Origins::new(function, cfg, arena);
    }
    if lock::lock_atomics(context.module, function, &origins)? {
        start.has_lock = true;
        cfg.update(function);
        origins = Origins::new(function, cfg, arena);
    }
    let objects = &Objects::new(function, cfg, origins, arena);
    let arrays = RegisterArrays::new(context, function, cfg, objects, may_share);
    let (mut frame, homes) = start.clone().lay_out(context, function, objects, arrays, arena)?;
    let original = (may_share && !frame.uniform_arrays.is_empty()).then(|| function.clone());
    frame.row_lanes = rows::row_lanes(context, function, cfg);
    let mut rule = Pointers { context, old: function, objects, homes: &homes, frame: &frame };
    let new = rewriter.rewrite(function, cfg, &mut rule);
    rewriter.replace(function, cfg, new);
    Ok((frame, original))
}

/// Expands what the target lacks, and optimises what that and the lowering of pointers uncover.
fn legalise(context: &Context, unit: &mut Unit, frame: &Frame, observe: Observer) -> Result<(), Error> {
    let Unit { function, cfg, rewriter, arena } = unit;
    // One walk legalises and reassociates, unless the second needs what the first uncovers.
    let is_full = context.options.level == Level::Full;
    let legalises_first = !is_full || addresses::are_hidden(function);
    if legalises_first {
        let mut rule = Legalise::new(context.target, function, arena.reset());
        let new = rewriter.rewrite(function, cfg, &mut rule);
        rule.fault.map_or(Ok(()), Err)?;
        rewriter.replace(function, cfg, new);
        observe("legalise", function);
    }
    if !is_full {
        return Ok(());
    }
    let arena = arena.reset();
    let legalise = (!legalises_first).then(|| Legalise::new(context.target, function, arena));
    let mut rule = UniformIds { row_lanes: frame.row_lanes, next: Addresses::new(function, cfg, legalise, arena) };
    let new = rewriter.rewrite(function, cfg, &mut rule);
    rule.next.legalise.and_then(|legalise| legalise.fault).map_or(Ok(()), Err)?;
    rewriter.replace(function, cfg, new);
    if !legalises_first {
        observe("legalise", function);
    }
    observe("addresses", function);
    Ok(optimise_lowered(context.module, unit, observe)?)
}
