//! From a kernel, a launch size and arguments to the numbers and bytes that the hardware wants.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use gen_isa::Target;
use gen_isa::payload::INLINE_BYTES;

use crate::bind::{ADDRESS_SPACE_BYTES, Bound, Span, bind, check_addresses};
use crate::{
    Addresses, Addressing, Argument, ArgumentKind, Content, Error, Filter, Grid, Image, Kernel, Property, Sampler,
    Value,
};

/// What a [handle](Content::Handle) is to the index of its surface or its sampler: the bindless heap is taken to start
/// with the surface states in order, and to have a sampler's state every 32 bytes.
const SURFACE_STATE_BYTES: u32 = 64;
const SAMPLER_STRIDE: u32 = 32;

/// An entry of the binding table: a buffer surface of format `RAW`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Surface {
    /// The binding-table index.
    pub index: u8,
    /// The surface's base address.
    pub address: u64,
    /// Its size: the buffer's, rounded up to whole dwords. Size 0 stands for a null surface.
    pub size: u64,
}

/// An entry of the binding table that is an image. Its pitches and its tiling are the driver's choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageSurface {
    /// The binding-table index.
    pub index: u8,
    /// The surface's base address.
    pub address: u64,
    /// Its type, format and size.
    pub image: Image,
}

/// One launch of a kernel, ready for an interface descriptor and a `GPGPU_WALKER` or a `COMPUTE_WALKER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    register_bytes: u32,
    simd: u32,
    group_size: [u32; 3],
    group_count: [u32; 3],
    first_id: [u32; 3],
    local_bytes: u32,
    scratch_bytes: u32,
    surfaces: Vec<Surface>,
    images: Vec<ImageSurface>,
    samplers: Vec<(u8, Sampler)>,
    /// What all threads share. Empty where every thread gets a copy in `per_thread`.
    cross_thread: Vec<u8>,
    per_thread: Vec<u8>,
    /// Where the kernel loads its own payload.
    start: Option<Start>,
}

/// How a thread starts that loads its own payload.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Start {
    inline_data: Vec<u8>,
    entry: u32,
    generated_axes: u32,
}

impl Dispatch {
    /// Lays out a launch of `kernel` over `grid`. There is one of `values` for each argument that is not hidden.
    ///
    /// # Errors
    /// If the values do not suit the arguments, or the launch exceeds a limit of `target`.
    pub fn new(
        target: Target,
        kernel: &Kernel,
        grid: &Grid,
        values: &[Value<'_>],
        addresses: &Addresses,
    ) -> Result<Self, Error> {
        kernel.check(target)?;
        Self::lay_out(kernel.target(target), kernel, grid, values, addresses)
            .map_err(|problem| Error::Launch { kernel: kernel.name.clone(), problem })
    }

    fn lay_out(
        target: Target,
        kernel: &Kernel,
        grid: &Grid,
        values: &[Value<'_>],
        addresses: &Addresses,
    ) -> Result<Self, String> {
        let group_size = grid.group_size(target, kernel)?;
        let group_count = [0, 1, 2].map(|axis| grid.global[axis] / group_size[axis]);
        let bound = bind(target, kernel, values)?;
        check_addresses(target, kernel, addresses)?;
        let (local_offsets, local_bytes) = place_local_arguments(target, kernel, &bound)?;
        let sources = Sources { kernel, grid, group_size, group_count, bound: &bound, local_offsets, addresses };
        let mut cross_thread = sources.cross_thread_data(target)?;
        let copied = if has_cross_thread_data(target) { Vec::new() } else { core::mem::take(&mut cross_thread) };
        let start = target.loads_own_payload().then(|| {
            cross_thread.truncate(kernel.fields_end().next_multiple_of(INLINE_BYTES) as usize);
            let inline_bytes = if kernel.takes_inline_data { cross_thread.len().min(INLINE_BYTES as usize) } else { 0 };
            let generated_axes = generated_axes(kernel, group_size);
            let entry = if generated_axes == 0 { 0 } else { kernel.entry_with_local_ids };
            Start { inline_data: cross_thread.drain(..inline_bytes).collect(), entry, generated_axes }
        });
        Ok(Self {
            start,
            register_bytes: target.register_bytes(),
            simd: kernel.simd,
            group_size,
            group_count,
            first_id: grid.offset,
            local_bytes,
            scratch_bytes: scratch_allocation(target, kernel.scratch_bytes)?,
            surfaces: surfaces(kernel, &bound, addresses),
            images: images(kernel, &bound),
            samplers: samplers(kernel, &bound),
            cross_thread,
            per_thread: per_thread_data(target, kernel, group_size, &copied),
        })
    }

    /// The work-items in a group, by axis.
    pub fn group_size(&self) -> [u32; 3] {
        self.group_size
    }

    /// The groups in the launch, by axis.
    pub fn group_count(&self) -> [u32; 3] {
        self.group_count
    }

    /// The global id of the work-item in a lane of a thread. Groups are counted with x varying fastest.
    pub fn global_id(&self, group: u64, thread: u32, lane: u32) -> [u64; 3] {
        let by_axis = |number: u64, sizes: [u32; 3]| {
            let [width, height, _] = sizes.map(|size| u64::from(size.max(1)));
            [number % width, number / width % height, number / width / height]
        };
        let item = u64::from(thread) * u64::from(self.simd) + u64::from(lane);
        let (group, local) = (by_axis(group, self.group_count), by_axis(item, self.group_size));
        let first = |axis: usize| group[axis].wrapping_mul(self.group_size[axis].into());
        [0, 1, 2].map(|axis| first(axis).wrapping_add(u64::from(self.first_id[axis]) + local[axis]))
    }

    /// The hardware threads in a group.
    pub fn threads_per_group(&self) -> u32 {
        self.items_per_group().div_ceil(self.simd)
    }

    /// The lanes that are on in thread `thread` of a group. The last thread's is the walker's right execution mask.
    pub fn execution_mask(&self, thread: u32) -> u32 {
        let lanes = self.items_per_group().saturating_sub(thread.saturating_mul(self.simd)).min(self.simd);
        ((1u64 << lanes) - 1) as u32
    }

    /// The bytes of local memory that a group uses, its arguments' included.
    pub fn local_bytes(&self) -> u32 {
        self.local_bytes
    }

    /// The scratch space to allocate for each thread: the kernel's need, rounded up to a size that the hardware has.
    pub fn scratch_bytes(&self) -> u32 {
        self.scratch_bytes
    }

    /// The binding table's entries that are buffers.
    pub fn surfaces(&self) -> &[Surface] {
        &self.surfaces
    }

    /// The binding table's entries that are images.
    pub fn images(&self) -> &[ImageSurface] {
        &self.images
    }

    /// The sampler table's entries, each with its index: those of the arguments, and the kernel's constant ones.
    pub fn samplers(&self) -> &[(u8, Sampler)] {
        &self.samplers
    }

    /// The descriptor's cross-thread constant read length, in registers. It is 0 on Gen7 and Gen7.5.
    pub fn cross_thread_read_length(&self) -> u32 {
        self.cross_thread.len() as u32 / self.register_bytes
    }

    /// The descriptor's constant URB entry read length: the registers that are each thread's own.
    pub fn per_thread_read_length(&self) -> u32 {
        self.per_thread.len() as u32 / self.threads_per_group() / self.register_bytes
    }

    /// The data of one group, which serves all groups: the walker's indirect data from Gen8, the CURBE before.
    pub fn payload(&self) -> Vec<u8> {
        [self.cross_thread.as_slice(), if self.generated_axes() == 0 { &self.per_thread } else { &[] }].concat()
    }

    /// The inline data of a `COMPUTE_WALKER`. If there is any, the walker is to emit it.
    pub fn inline_data(&self) -> &[u8] {
        self.start.as_ref().map_or(&[], |start| &start.inline_data)
    }

    /// For how many axes, from x on, a `COMPUTE_WALKER` is to generate and emit local ids, with x varying fastest.
    pub fn generated_axes(&self) -> u32 {
        self.start.as_ref().map_or(0, |start| start.generated_axes)
    }

    /// The offset in the code at which threads start.
    pub fn entry(&self) -> u32 {
        self.start.as_ref().map_or(0, |start| start.entry)
    }

    /// The same launch with any local ids in [the payload](Dispatch::payload), although the hardware could make them.
    #[must_use]
    pub fn without_generated_ids(mut self) -> Self {
        self.start.iter_mut().for_each(|start| (start.entry, start.generated_axes) = (0, 0));
        self
    }

    /// What thread `thread` of a group finds in its registers from r1 on, or `None` past the last thread.
    pub fn registers(&self, thread: u32) -> Option<Vec<u8>> {
        let size = (self.per_thread_read_length() * self.register_bytes) as usize;
        let own =
            self.per_thread.get(size * thread as usize..)?.get(..size).filter(|_| thread < self.threads_per_group())?;
        Some(match &self.start {
            None => [own, &self.cross_thread].concat(),
            Some(start) if start.generated_axes == 0 => start.inline_data.clone(),
            Some(start) => [own, &start.inline_data].concat(),
        })
    }

    fn items_per_group(&self) -> u32 {
        self.group_size.iter().product()
    }
}

/// Ivy Bridge has no cross-thread data. Haswell has, but only in the CURBE, where it would precede the local ids; so
/// both get a copy for each thread, and one register layout serves every target.
fn has_cross_thread_data(target: Target) -> bool {
    target.has_a64()
}

/// The hardware counts in bits along all axes but the last that it walks (Intel's runtime,
/// `isRuntimeLocalIdsGenerationRequired`).
fn generated_axes(kernel: &Kernel, group_size: [u32; 3]) -> u32 {
    let (counted, unused) = group_size.split_at(kernel.local_id_axes as usize);
    let can_count =
        counted.iter().rev().skip(1).all(|size| size.is_power_of_two()) && unused.iter().all(|&size| size == 1);
    if kernel.uses_local_ids && kernel.entry_with_local_ids != 0 && can_count { kernel.local_id_axes } else { 0 }
}

/// Each argument's offset from the end of the kernel's own local memory, and the size of the whole.
fn place_local_arguments(target: Target, kernel: &Kernel, bound: &[Bound<'_>]) -> Result<(Vec<u64>, u32), String> {
    let mut offsets = vec![0; bound.len()];
    let mut end = 0u64;
    for ((argument, value), offset) in kernel.arguments.iter().zip(bound).zip(&mut offsets) {
        if let (ArgumentKind::Local { align }, Bound::Local(size)) = (argument.kind, value) {
            *offset = end.next_multiple_of(align.into());
            end = *offset + u64::from(*size);
        }
    }
    let (total, limit) = (end + u64::from(kernel.local_bytes), target.max_slm_bytes());
    if total > limit.into() {
        return Err(format!("it needs {total} bytes of local memory, and {target} has {limit}"));
    }
    Ok((offsets, total as u32))
}

fn scratch_allocation(target: Target, bytes: u32) -> Result<u32, String> {
    let limit = target.max_scratch_bytes();
    match bytes {
        0 => Ok(0),
        _ if bytes > limit => Err(format!("it needs {bytes} bytes of scratch a thread, and {target} has {limit}")),
        // Ivy Bridge counts kilobytes up to 12; the others double, Haswell from 2 KB.
        _ if !limit.is_power_of_two() => Ok(bytes.next_multiple_of(1024)),
        _ => Ok(bytes.next_power_of_two().max(if target.has_a64() { 1024 } else { 2048 })),
    }
}

fn surfaces(kernel: &Kernel, bound: &[Bound<'_>], addresses: &Addresses) -> Vec<Surface> {
    let buffers = kernel.arguments.iter().zip(bound).filter_map(|(argument, &value)| match value {
        Bound::Buffer(Span { address, size, .. }) => {
            Some(Surface { index: argument.surface()?, address, size: size.next_multiple_of(4) })
        }
        _ => None,
    });
    let everything = kernel.address_space_surface.map(|index| Surface { index, address: 0, size: ADDRESS_SPACE_BYTES });
    let segments = [(kernel.constants_surface, addresses.constants), (kernel.globals_surface, addresses.globals)];
    let segments = (segments.into_iter().zip(addresses.sizes)).filter_map(|((index, address), size)| {
        Some(Surface { index: index?, address, size: size.next_multiple_of(4) })
    });
    buffers.chain(everything).chain(segments).collect()
}

fn images(kernel: &Kernel, bound: &[Bound<'_>]) -> Vec<ImageSurface> {
    let images = kernel.arguments.iter().zip(bound).filter_map(|(argument, &value)| match value {
        Bound::Image { address, image } => Some(ImageSurface { index: argument.surface()?, address, image }),
        _ => None,
    });
    images.collect()
}

fn samplers(kernel: &Kernel, bound: &[Bound<'_>]) -> Vec<(u8, Sampler)> {
    let given = kernel.arguments.iter().zip(bound).filter_map(|(argument, &value)| match (argument.kind, value) {
        (ArgumentKind::Sampler { index }, Bound::Sampler(sampler)) => Some((index?, sampler)),
        _ => None,
    });
    given.chain(kernel.samplers.iter().copied()).collect()
}

/// The dword of a [`Content::Property`].
fn property_of(value: Bound<'_>, property: Property) -> Option<u32> {
    Some(match (value, property) {
        (Bound::Image { image, .. }, Property::Width) => image.extent()[0],
        (Bound::Image { image, .. }, Property::Height) => image.extent()[1],
        (Bound::Image { image, .. }, Property::Depth) => image.extent()[2],
        (Bound::Image { image, .. }, Property::Layers) => *image.size().last()?,
        (Bound::Image { image, .. }, Property::Order) => image.order() as u32,
        (Bound::Image { image, .. }, Property::ChannelType) => image.channel_type() as u32,
        (Bound::Sampler(sampler), Property::Addressing) => sampler.addressing as u32,
        (Bound::Sampler(sampler), Property::Normalized) => 8 * u32::from(sampler.normalized),
        (Bound::Sampler(Sampler { addressing: Addressing::Clamp, filter: Filter::Nearest, .. }), Property::Snaps) => !0,
        (Bound::Sampler(_), Property::Snaps) => 0,
        _ => return None,
    })
}

/// For each thread of a group, its local ids (x varies fastest) and then `tail`.
fn per_thread_data(target: Target, kernel: &Kernel, [width, height, depth]: [u32; 3], tail: &[u8]) -> Vec<u8> {
    let ids = kernel.payload_layout(target).per_thread_bytes() as usize;
    let (items, stride, axes) = (width * height * depth, ids + tail.len(), kernel.local_id_axes as usize);
    let mut data = vec![0; items.div_ceil(kernel.simd) as usize * stride];
    for (thread, block) in (0..).zip(data.chunks_mut(stride.max(1))) {
        block[ids..].copy_from_slice(tail);
        if !kernel.uses_local_ids {
            continue;
        }
        for (lane, item) in (thread * kernel.simd..items).take(kernel.simd as usize).enumerate() {
            for (axis, id) in
                [item % width, item / width % height, item / width / height].into_iter().take(axes).enumerate()
            {
                block[axis * ids / axes + 2 * lane..][..2].copy_from_slice(&(id as u16).to_le_bytes());
            }
        }
    }
    data
}

/// All that the cross-thread data is made from.
struct Sources<'a> {
    kernel: &'a Kernel,
    grid: &'a Grid,
    group_size: [u32; 3],
    group_count: [u32; 3],
    bound: &'a [Bound<'a>],
    local_offsets: Vec<u64>,
    addresses: &'a Addresses,
}

impl Sources<'_> {
    fn cross_thread_data(&self, target: Target) -> Result<Vec<u8>, String> {
        let mut data = vec![0; (self.kernel.cross_thread_registers(target) * target.register_bytes()) as usize];
        for field in &self.kernel.fields {
            self.fill(field.content, &mut data[field.offset as usize..][..field.size as usize])?;
        }
        Ok(data)
    }

    fn fill(&self, content: Content, place: &mut [u8]) -> Result<(), String> {
        let axes = |[x, y, z]: [u32; 3]| u128::from(x) | u128::from(y) << 32 | u128::from(z) << 64;
        let number = match content {
            Content::Address(argument) => (self.buffer(argument).address + self.buffer(argument).offset).into(),
            Content::SurfaceOffset(argument) => self.buffer(argument).offset.into(),
            Content::LocalOffset(argument) => self.local_offsets[argument as usize].into(),
            Content::Value { argument, start } => return self.fill_value(argument as usize, start as usize, place),
            Content::GlobalOffset => axes(self.grid.offset),
            Content::GlobalSize => axes(self.grid.global),
            Content::LocalSize | Content::EnqueuedLocalSize => axes(self.group_size),
            Content::GroupCount => axes(self.group_count),
            Content::Dimensions => self.grid.dimensions.into(),
            Content::PrivateBase => self.addresses.private.into(),
            Content::PrintfBuffer => self.addresses.printf.into(),
            Content::ConstantsBase => self.addresses.constants.into(),
            Content::GlobalsBase => self.addresses.globals.into(),
            Content::Handle(argument) => match self.kernel.arguments[argument as usize] {
                Argument { kind: ArgumentKind::Sampler { index }, .. } => {
                    (SAMPLER_STRIDE * u32::from(index.unwrap_or(0))).into()
                }
                ref other => (SURFACE_STATE_BYTES * u32::from(other.surface().unwrap_or(0))).into(),
            },
            Content::SamplerHandle(index) => (SAMPLER_STRIDE * u32::from(index)).into(),
            Content::Property { argument, property }
                if let Some(dword) = property_of(self.bound[argument as usize], property) =>
            {
                dword.into()
            }
            _ => return Err(format!("a dispatch cannot provide {content:?}")),
        };
        place.copy_from_slice(&u128::to_le_bytes(number)[..place.len()]);
        Ok(())
    }

    fn fill_value(&self, argument: usize, start: usize, place: &mut [u8]) -> Result<(), String> {
        if let ArgumentKind::BufferLength { buffer } = self.kernel.arguments[argument].kind {
            let length = u32::try_from(self.buffer(buffer).size - self.buffer(buffer).offset);
            let length = length.map_err(|_| format!("the length of argument {buffer} does not fit 32 bits"))?;
            place.copy_from_slice(&length.to_le_bytes());
        } else if let Bound::Bytes(bytes) = self.bound[argument] {
            place.copy_from_slice(&bytes[start..][..place.len()]);
        }
        Ok(())
    }

    fn buffer(&self, argument: u32) -> Span {
        if let Bound::Buffer(span) = self.bound[argument as usize] { span } else { Span::default() }
    }
}
