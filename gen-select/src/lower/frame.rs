//! Choosing a home for each object: a surface, a place in local or private memory, or registers.

use alloc::vec::Vec;

use gen_ir::backend::{Arena, Table};
use gen_ir::{Function, GlobalId, Id, Op, Param, ParamKind, Space};
use gen_isa::Workaround;
use gen_mir::Segment;
use smallvec::{SmallVec, smallvec};

use super::arrays::RegisterArrays;
use super::images::Bindings;
use super::lock::LOCK_BYTES;
use super::objects::{Objects, Usage};
use crate::context::Context;
use crate::error::{Error, within};
use crate::limits::{LOCAL_ALIGN, MAX_PRIVATE_BYTES};

/// The binding table's entries.
const SURFACES: usize = 240;
/// The most parameters that a kernel may have.
const MAX_PARAMS: u64 = 1 << 13;
/// The most private memory a work-item that goes into scratch space, where spills must stay within reach behind it.
const SCRATCH_FRAME: u32 = 2048;

/// How the code reaches a parameter's buffer, image or sampler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The binding-table index at which it expects the buffer or the image, if it does.
    pub surface: Option<u8>,
    /// The index in the sampler table at which it expects the sampler.
    pub sampler: Option<u8>,
    /// Whether it may write the buffer.
    pub written: bool,
}

/// Where an object lives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Home {
    Buffer {
        param: u32,
        surface: Option<u8>,
        constant: bool,
        /// Whether the surface may start before the pointer.
        has_offset: bool,
    },
    LocalParam(u32),
    Local(u32),
    Private(u32),
    /// Private memory in which all lanes' copies of a cell lie together, so that they share cache lines.
    Interleaved {
        start: u32,
        cell_bytes: u32,
    },
    Array {
        index: u16,
        cell_bytes: u32,
    },
    UniformArray(u16),
    Table(u16),
    Argument(u16),
    Data {
        global: GlobalId,
        segment: Segment,
        offset: u32,
    },
}

/// The home of each object that is used, by its root.
pub(super) type Homes<'a> = Table<'a, Id, Option<Home>>;

/// What a kernel needs, whatever its width.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    pub(crate) params: SmallVec<[Parameter; 32]>,
    pub(crate) bindings: Bindings,
    pub(crate) local_bytes: u32,
    /// Whether each parameter has its fields in the payload, used or not.
    pub(crate) keeps_arguments: bool,
    /// Whether local memory starts with the lock of its 64-bit atomics.
    pub(super) has_lock: bool,
    /// Whether each thread holds [two sub-groups](super::halves).
    pub(crate) has_two_subgroups: bool,
    /// Bytes of private memory for each work-item.
    pub(crate) private_bytes: u32,
    /// How many of them lie together for each lane. The interleaved ones follow those of all lanes.
    pub(super) lane_bytes: u32,
    /// Whether private memory lies at the start of scratch space.
    pub(crate) private_in_scratch: bool,
    /// The cells of each array in registers.
    pub(crate) arrays: Vec<u32>,
    /// The bytes of each array in registers that all lanes share.
    pub(crate) uniform_arrays: Vec<u32>,
    /// The dwords of each constant table in registers.
    pub(crate) tables: Vec<Vec<u32>>,
    /// The surface that takes the place of 32-bit stateless access, where the target wants one.
    pub(crate) address_space_surface: Option<u8>,
    /// If the code counts on each sub-group lying within one row of its group, the most lanes with which that holds.
    pub(crate) row_lanes: Option<u32>,
}

impl Frame {
    /// Completes a frame that has only its bindings and its lock. Gives the objects' homes too.
    pub(super) fn lay_out<'a>(
        mut self,
        context: &Context,
        function: &Function,
        objects: &Objects,
        arrays: RegisterArrays,
        arena: &'a Arena,
    ) -> Result<(Self, Homes<'a>), Error> {
        let params = function.kernel().map_or(&[][..], |kernel| &kernel.params);
        within("parameters", params.len() as u64, MAX_PARAMS)?;
        let Bindings { images, sampler_params, .. } = &self.bindings;
        // One entry is kept for the surface over the address space.
        within("images", images.len() as u64, SURFACES as u64 - 1)?;
        self.params = smallvec![Parameter::default(); params.len()];
        images.iter().zip(0..).for_each(|(image, index)| self.params[image.param as usize].surface = Some(index));
        sampler_params.iter().zip(0..).for_each(|(&param, index)| self.params[param as usize].sampler = Some(index));
        let mut layout = Layout {
            context,
            function,
            objects,
            arrays,
            local: Area { size: if self.has_lock { LOCK_BYTES.into() } else { 0 }, align: 0 },
            private: Area::default(),
            interleaved: Area::default(),
            surfaces: images.len(),
            frame: self,
        };
        if context.options.keep_arguments {
            let is_buffer = |param: &Param| matches!(param.kind, ParamKind::Pointer(Space::Global | Space::Constant));
            (0..).zip(params).filter(|(_, param)| is_buffer(param)).for_each(|(index, _)| layout.bind(index));
        }
        let mut homes = arena.table(0, None);
        for (root, usage) in objects.used_roots() {
            homes[root] = Some(layout.home(params, root, usage)?);
        }
        Ok((layout.finish(params)?, homes))
    }

    /// The bytes of registers that uniform arrays and tables take, at any width.
    pub(crate) fn shared_register_bytes(&self, register_bytes: u32) -> u32 {
        let sizes = self.uniform_arrays.iter().copied().chain(self.tables.iter().map(|table| 4 * table.len() as u32));
        sizes.map(|bytes| bytes.next_multiple_of(register_bytes)).sum()
    }
}

/// Memory in which objects are placed one after the other.
#[derive(Default)]
struct Area {
    size: u64,
    align: u32,
}

impl Area {
    /// Gives the object's offset.
    fn place(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.size.next_multiple_of(align.max(4).into());
        (self.size, self.align) = (offset + u64::from(size), self.align.max(align));
        offset as u32
    }

    fn aligned_size(&self) -> u64 {
        self.size.next_multiple_of(self.align.max(4).into())
    }
}

/// A frame that is being laid out.
struct Layout<'a> {
    context: &'a Context<'a>,
    function: &'a Function,
    objects: &'a Objects<'a>,
    arrays: RegisterArrays<'a>,
    frame: Frame,
    local: Area,
    private: Area,
    interleaved: Area,
    surfaces: usize,
}

impl Layout<'_> {
    fn home(&mut self, params: &[Param], root: Id, usage: Usage) -> Result<Home, Error> {
        Ok(match self.function[root].op() {
            Op::SlotAddr(slot) => self.slot(root, self.function.slot(slot), usage),
            Op::GlobalAddr(id) => self.variable(id, usage)?,
            Op::Param(index) => match params[index as usize].kind {
                ParamKind::Bytes { size, align } if usage.written || usage.exposed => {
                    Home::Private(self.private.place(size.next_multiple_of(4), align))
                }
                ParamKind::Bytes { .. } => Home::Argument(index as u16),
                ParamKind::Pointer(Space::Local) => Home::LocalParam(index),
                _ => self.buffer(index, &params[index as usize], usage),
            },
            _ => return Err(Error::Internal("a pointer's root is no object".into())),
        })
    }

    fn slot(&mut self, root: Id, slot: gen_ir::Slot, usage: Usage) -> Home {
        let Frame { arrays, uniform_arrays, .. } = &mut self.frame;
        if self.arrays.takes_uniform(root, slot.size) {
            uniform_arrays.push(slot.size.next_multiple_of(4));
            return Home::UniformArray(uniform_arrays.len() as u16 - 1);
        }
        let Some(cell_bytes) = usage.cell_bytes() else {
            return Home::Private(self.private.place(slot.size, slot.align));
        };
        let cells = slot.size.div_ceil(cell_bytes);
        if self.arrays.takes(root, cells, usage) {
            arrays.push(cells);
            return Home::Array { index: arrays.len() as u16 - 1, cell_bytes };
        }
        // The parts of a vector stay together, so that one message can move them.
        let cell_bytes = if cell_bytes == 4 { slot.align.clamp(4, 16) } else { cell_bytes };
        let size = slot.size.checked_next_multiple_of(cell_bytes).unwrap_or(u32::MAX);
        Home::Interleaved { start: self.interleaved.place(size, cell_bytes), cell_bytes }
    }

    fn variable(&mut self, id: GlobalId, usage: Usage) -> Result<Home, Error> {
        let missing = || Error::Internal("a variable is not in the module".into());
        let global = self.context.module.global(id).ok_or_else(missing)?;
        Ok(match self.context.data.place(id) {
            Some(_) if let Some(dwords) = self.arrays.takes_table(global, usage) => {
                self.frame.tables.push(dwords);
                Home::Table(self.frame.tables.len() as u16 - 1)
            }
            Some((segment, offset)) => Home::Data { global: id, segment, offset },
            None => Home::Local(self.local.place(global.size, global.align.max(16))),
        })
    }

    /// Gives a buffer the next entry of the binding table, if it has none and can use one.
    fn bind(&mut self, param: u32) {
        let is_small = !self.context.options.large_buffers || has_small_type(self.function, param);
        let has_room = self.surfaces < SURFACES - usize::from(self.maps_addresses());
        let surface = &mut self.frame.params[param as usize].surface;
        if surface.is_none() && is_small && has_room {
            *surface = Some(self.surfaces as u8);
            self.surfaces += 1;
        }
    }

    fn buffer(&mut self, index: u32, param: &Param, usage: Usage) -> Home {
        if usage.accesses > 0 {
            self.bind(index);
        }
        let written = self.objects.is_written(usage);
        self.frame.params[index as usize].written = written;
        let surface = self.frame.params[index as usize].surface;
        let constant =
            param.kind == ParamKind::Pointer(Space::Constant) || param.restrict && !written && !usage.irregular;
        // A shader's buffer starts at its binding, and nothing before that may be reached.
        let is_displaced = usage.displaced && param.binding.is_none();
        Home::Buffer { param: index, surface, constant, has_offset: usage.misaligned || is_displaced }
    }

    fn maps_addresses(&self) -> bool {
        self.context.target.needs(Workaround::PreferSurfaces)
    }

    fn finish(self, params: &[Param]) -> Result<Frame, Error> {
        let Context { target, options, .. } = self.context;
        let has_local_param = params.iter().any(|param| param.kind == ParamKind::Pointer(Space::Local));
        let local = self.local.size.next_multiple_of(if has_local_param { LOCAL_ALIGN.into() } else { 1 });
        let local_bytes = within("bytes of local memory", local, target.max_slm_bytes().into())?;
        let private = self.private.aligned_size() + self.interleaved.aligned_size();
        let private_bytes = within("bytes of private memory a work-item", private, MAX_PRIVATE_BYTES.into())?;
        // Only stateless messages reach scratch space with an address for each lane.
        let reaches_scratch = !target.needs(Workaround::StatelessHeader);
        Ok(Frame {
            keeps_arguments: options.keep_arguments,
            local_bytes,
            private_bytes,
            lane_bytes: self.private.aligned_size() as u32,
            private_in_scratch: reaches_scratch && options.scratch && private_bytes <= SCRATCH_FRAME,
            address_space_surface: self.maps_addresses().then_some(self.surfaces as u8),
            ..self.frame
        })
    }
}

/// Whether a parameter is a shader's buffer that cannot use over 4 GiB, as its type is fixed or its length is taken as
/// a dword. It keeps its surface, which drops the writes beyond a buffer that is smaller than its type.
fn has_small_type(function: &Function, param: u32) -> bool {
    let declared = function.kernel().map(|kernel| &kernel.params[param as usize]);
    declared.is_some_and(|declared| declared.min_size > 0 && !declared.has_runtime_array)
        || function.ids().any(|id| matches!(function[id].op(), Op::BufferSize(of) if of == param))
}
