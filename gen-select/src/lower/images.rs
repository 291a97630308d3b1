//! Binding images and samplers, and making up for what the hardware's sampler gets wrong.
//!
//! Afterwards an intrinsic's image is its entry in the binding table, and its sampler is its entry in the sampler table.
//! The corrections are those that IGC and Beignet make (IGC's `images.cl`, Beignet's `ocl_image.cl`).

use alloc::format;
use alloc::vec::Vec;

use gen_ir::analysis::Cfg;
use gen_ir::backend::{Property, Provided, Rule, Unit, Writer};
use gen_ir::{
    AccessQualifier, Addressing, Axis, Effects, Fence, FloatCond, Function, Id, ImageType, Inst, IntCond, Intrinsic,
    Op, Param, ParamKind, Sampler, Type,
};
use gen_isa::Target;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::handles::{self, Handle};
use crate::error::{Error, within};

/// The entries of the sampler table that a descriptor can name.
const SAMPLERS: u64 = 16;

/// An image parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Image {
    pub(crate) param: u32,
    pub(crate) ty: ImageType,
    pub(crate) access: AccessQualifier,
}

impl Image {
    /// Whether its texels go through the sampler even where they are not sampled. From Xe-HPG, IGC reads an image that
    /// the kernel also writes with typed messages, and never flushes the sampler's cache.
    pub(crate) fn is_read_by_sampler(self, target: Target) -> bool {
        self.access != AccessQualifier::ReadWrite || !target.has_load_store_cache()
    }
}

/// The images at the start of the binding table, and the sampler table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings {
    pub(crate) images: Vec<Image>,
    /// The parameters that are samplers. The constant ones follow them.
    pub(crate) sampler_params: Vec<u32>,
    pub(crate) constant_samplers: Vec<Sampler>,
    samples_updated_image: bool,
}

impl Bindings {
    fn of(params: &[Param]) -> Self {
        let mut this = Self::default();
        for (param, given) in (0..).zip(params) {
            match (given.kind, given.access) {
                (ParamKind::Image(ty), Some(access)) => this.images.push(Image { param, ty, access }),
                (ParamKind::Sampler, _) => this.sampler_params.push(param),
                _ => {}
            }
        }
        this
    }

    /// Whether the kernel may read what it has written to an image.
    pub(crate) fn has_updated_images(&self) -> bool {
        self.images.iter().any(|image| image.access == AccessQualifier::ReadWrite)
    }

    /// Whether the sampler's cache may hold a texel that the kernel writes.
    pub(crate) fn needs_sampler_flush(&self, target: Target) -> bool {
        let is_cached = |image: &Image| image.access == AccessQualifier::ReadWrite && image.is_read_by_sampler(target);
        self.samples_updated_image || self.images.iter().any(is_cached)
    }

    fn sampler_index(&mut self, handle: Handle) -> Option<usize> {
        let sampler = match handle {
            Handle::Param(param) | Handle::Snapping(param) => return self.sampler_params.binary_search(&param).ok(),
            Handle::Constant(sampler) => sampler,
        };
        if !self.constant_samplers.contains(&sampler) {
            self.constant_samplers.push(sampler);
        }
        Some(self.sampler_params.len() + self.constant_samplers.iter().position(|&known| known == sampler)?)
    }
}

/// Gives `None`, and changes nothing, if the kernel has neither images nor samplers.
pub(super) fn bind(Unit { function, cfg, rewriter, .. }: &mut Unit) -> Result<Option<Bindings>, Error> {
    let bindings = Bindings::of(function.kernel().map_or(&[], |kernel| &kernel.params));
    if bindings.images.is_empty() && bindings.sampler_params.is_empty() {
        return Ok(None);
    }
    handles::dispatch(function)?;
    cfg.update(function);
    let mut rule = Images { bindings, fenced: reads_of_own_writes(function, cfg), fault: None };
    let new = rewriter.rewrite(function, cfg, &mut rule);
    rewriter.replace(function, cfg, new);
    let Images { bindings, fault, .. } = rule;
    within("samplers", (bindings.sampler_params.len() + bindings.constant_samplers.len()) as u64, SAMPLERS)?;
    fault.map_or(Ok(Some(bindings)), Err)
}

/// The reads of a shader's images that may follow a write to the same one.
fn reads_of_own_writes(function: &Function, cfg: &Cfg) -> HashSet<Id> {
    let is_bound = |param: u32| function.kernel().and_then(|it| it.params.get(param as usize)?.binding).is_some();
    let image_of = |which: Intrinsic, id: Id| match function[id].op() {
        Op::Intrinsic(found, _) if found == which => Handle::of(function, function.operands(id)[0])
            .filter(|&handle| matches!(handle, Handle::Param(param) if is_bound(param))),
        _ => None,
    };
    let all = || cfg.order().iter().flat_map(|&block| function.insts(block).iter().map(move |&id| (block, id)));
    let written: HashSet<Handle> = all().filter_map(|(_, id)| image_of(Intrinsic::ImageWrite, id)).collect();
    let mut written_so_far = HashSet::new();
    let follows = |&(block, id): &(_, Id)| {
        written_so_far.extend(image_of(Intrinsic::ImageWrite, id));
        let earlier = if cfg.loop_depth(block) > 0 { &written } else { &written_so_far };
        image_of(Intrinsic::ImageRead, id).is_some_and(|image| earlier.contains(&image))
    };
    all().filter(follows).map(|(_, id)| id).collect()
}

pub(crate) fn lost_handle() -> Error {
    Error::Unsupported("an image or a sampler that cannot be traced to a parameter or a constant".into())
}

struct Images {
    bindings: Bindings,
    /// The reads that a fence must come before.
    fenced: HashSet<Id>,
    fault: Option<Error>,
}

impl Rule for Images {
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        if self.fenced.contains(&old) {
            out.inst(Op::Fence(Fence::Global), Type::Void, &[]);
        }
        let kind = |param: u32| out.function().kernel().map(|kernel| kernel.params[param as usize].kind);
        match inst.op() {
            Op::Param(param) if matches!(kind(param), Some(ParamKind::Image(_) | ParamKind::Sampler)) => {
                out.constant(Type::I32, Handle::Param(param).bits())
            }
            Op::Intrinsic(which, _) if which.takes_image() => {
                self.intrinsic(out, which, args).unwrap_or_else(|fault| {
                    self.fault.get_or_insert(fault);
                    out.intrinsic(which, args)
                })
            }
            Op::CallResult(index) => self.result(out, args[0], index, inst.ty()),
            op => out.inst(op, inst.ty(), args),
        }
    }
}

impl Images {
    fn intrinsic(&mut self, out: &mut Writer, which: Intrinsic, args: &[Id]) -> Result<Id, Error> {
        let Some(Handle::Param(param)) = Handle::of(out.function(), args[0]) else { return Err(lost_handle()) };
        let index =
            self.bindings.images.binary_search_by_key(&param, |image| image.param).map_err(|_| lost_handle())?;
        let (image, mut args) = (self.bindings.images[index], SmallVec::<[Id; 16]>::from_slice(args));
        let (forbidden, misuse) = match image.access {
            AccessQualifier::ReadOnly => (Effects::WRITES, "writing a read-only"),
            AccessQualifier::WriteOnly => (Effects::READS, "reading a write-only"),
            AccessQualifier::ReadWrite => (Effects::NONE, ""),
        };
        if which.effects().intersects(forbidden) {
            return Err(Error::Unsupported(format!("{misuse} image, parameter {param},")));
        }
        args[0] = out.constant(Type::I32, index as u64);
        let first = 1 + usize::from(which.takes_sampler());
        if which.takes_sampler() || matches!(which, Intrinsic::ImageRead | Intrinsic::ImageWrite) {
            args[first..][image.ty.coordinates()..3].fill(out.constant(which.params()[first], 0));
        }
        if !which.takes_sampler() {
            return Ok(out.intrinsic(which, &args));
        }
        let sampler = Handle::of(out.function(), args[1]).ok_or_else(lost_handle)?;
        let coordinates = [args[2], args[3], args[4]];
        if let Some([x, y, z]) = texel(out, which, image, sampler, coordinates) {
            return Ok(out.intrinsic(Intrinsic::ImageRead, &[args[0], x, y, z]));
        }
        self.bindings.samples_updated_image |= image.access == AccessQualifier::ReadWrite;
        args[1] = out.constant(Type::I32, self.bindings.sampler_index(sampler).ok_or_else(lost_handle)? as u64);
        if which == Intrinsic::ImageSample {
            args[2..][..image.ty.dimensions()].iter_mut().for_each(|each| *each = snapped(out, sampler, *each));
        }
        Ok(out.intrinsic(which, &args))
    }

    /// A query's results come from the driver. Those of a sample that has become a read have another type.
    fn result(&self, out: &mut Writer, of: Id, index: u32, ty: Type) -> Id {
        let Op::Intrinsic(which, _) = out.function()[of].op() else {
            return out.inst(Op::CallResult(index), ty, &[of]);
        };
        let entry = out.function().operands(of).first().and_then(|&image| out.function().constant(image));
        match (which, entry.and_then(|entry| self.bindings.images.get(entry as usize))) {
            (Intrinsic::ImageSize, Some(&image)) => size(out, image, index as usize),
            (Intrinsic::ImageFormat, Some(image)) => {
                property(out, image.param, if index == 0 { Property::Order } else { Property::ChannelType })
            }
            _ => {
                let result = out.inst(Op::CallResult(index), which.results()[index as usize], &[of]);
                out.convert(Op::Bitcast, ty, result)
            }
        }
    }
}

fn property(out: &mut Writer, param: u32, which: Property) -> Id {
    out.inst(Op::Lowered(Provided::Property(param, which)), Type::I32, &[])
}

fn is_set(out: &mut Writer, param: u32, which: Property) -> Id {
    let bits = property(out, param, which);
    out.op_with(Op::ICmp(IntCond::Ne), bits, 0)
}

fn size(out: &mut Writer, image: Image, axis: usize) -> Id {
    match axis {
        _ if axis < image.ty.dimensions() => property(out, image.param, Property::Size(Axis::ALL[axis])),
        _ if axis < image.ty.coordinates() => property(out, image.param, Property::Layers),
        _ => out.constant(Type::I32, 1),
    }
}

fn snaps(sampler: Sampler) -> bool {
    sampler.addressing == Addressing::Clamp && !sampler.linear
}

/// The integer that a float was made of. One that was rounded on the way lies outside any image.
fn whole(out: &mut Writer, coordinate: Id) -> Option<Id> {
    let inst = out.function()[coordinate];
    match (inst.op(), inst.args()) {
        (Op::SToF, &[x]) if out.ty(x) != Type::I64 => Some(out.convert(Op::SExt, Type::I32, x)),
        (Op::UToF, &[x]) if out.ty(x) != Type::I64 => Some(out.convert(Op::ZExt, Type::I32, x)),
        (Op::Const(bits), _) => {
            let number = Type::F32.decode_float(bits);
            (f64::from(number as i32) == number).then(|| out.constant(Type::I32, number as i32 as u64))
        }
        _ => None,
    }
}

/// Just below 0, the sampler can miss the border. So a negative coordinate becomes -1 where that would show.
fn snapped(out: &mut Writer, sampler: Handle, coordinate: Id) -> Id {
    let applies = match sampler {
        _ if whole(out, coordinate).is_some() => return coordinate,
        Handle::Constant(sampler) => out.constant(Type::Bool, snaps(sampler).into()),
        Handle::Param(param) | Handle::Snapping(param) => is_set(out, param, Property::Snaps),
    };
    let is_negative = out.op_with(Op::FCmp(FloatCond::Lt), coordinate, 0);
    let (moves, outside) =
        (out.op(Op::And, [applies, is_negative]), out.constant(Type::F32, Type::F32.encode_float(-1.0)));
    out.op(Op::Select, [moves, outside, coordinate])
}

/// The texel that a sample takes, where that is to be read without the sampler: for the border of an image of integers,
/// which the sampler gets wrong, and where it has nothing to do.
fn texel(out: &mut Writer, which: Intrinsic, image: Image, sampler: Handle, coordinates: [Id; 3]) -> Option<[Id; 3]> {
    const PLAIN: Sampler = Sampler { addressing: Addressing::None, linear: false, normalized: false };
    let dimensions = image.ty.dimensions();
    let is_normalized = match sampler {
        Handle::Snapping(param) => is_set(out, param, Property::Normalized),
        Handle::Constant(it) if which == Intrinsic::ImageSampleInt && snaps(it) => {
            out.constant(Type::Bool, it.normalized.into())
        }
        Handle::Constant(PLAIN) if coordinates[..dimensions].iter().all(|&each| whole(out, each).is_some()) => {
            out.constant(Type::Bool, 0)
        }
        _ => return None,
    };
    let rounded = |out: &mut Writer, how: Op, coordinate: Id| {
        whole(out, coordinate).unwrap_or_else(|| {
            let rounded = out.op(how, [coordinate]);
            out.inst(Op::FToS, Type::I32, &[rounded])
        })
    };
    Some([0, 1, 2].map(|axis| {
        let (coordinate, size) = (coordinates[axis], size(out, image, axis));
        if axis < dimensions {
            let size = out.inst(Op::UToF, Type::F32, &[size]);
            let scaled = out.op(Op::FMul, [coordinate, size]);
            let scaled = out.op(Op::Select, [is_normalized, scaled, coordinate]);
            return rounded(out, Op::Floor, scaled);
        }
        let (layer, last) = (rounded(out, Op::RoundEven, coordinate), out.op_with(Op::Sub, size, 1));
        let layer = out.op_with(Op::MaxS, layer, 0);
        out.op(Op::MinS, [layer, last])
    }))
}
