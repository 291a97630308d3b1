//! Images, and the commands on them.

use std::sync::Arc;

use gen_zebin::{ChannelType, Image, ImageType, Order};
use opencl_sys::*;

use super::block::{Block, Triple, Window};
use super::{Direction, Memory, Request, allocate, buffer, check_flags};
use crate::c::HostPointer;
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::{Object, Raw};
use crate::info::Info;
use crate::queue::{Command, Queue};

const TYPES: [(cl_mem_object_type, ImageType); 8] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageType::Image1d),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageType::Image1dArray),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageType::Image1dBuffer),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Image2d),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Image2dDepth),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::Image2dArray),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::Image2dArrayDepth),
    (CL_MEM_OBJECT_IMAGE3D, ImageType::Image3d),
];

/// An image, and how its texels lie in memory.
#[derive(Clone, Copy)]
pub struct Layout {
    pub image: Image,
    /// Along its second and third axes. The layers of a 1D array are its second.
    pub pitches: [usize; 2],
}

impl Layout {
    pub(super) fn object_type(self) -> cl_mem_object_type {
        TYPES.iter().find(|row| row.1 == self.image.ty()).map_or(0, |row| row.0)
    }

    fn texel_bytes(self) -> usize {
        self.image.texel_bytes() as usize
    }

    /// The size in bytes of a box of texels.
    fn in_bytes(self, [x, y, z]: Triple) -> Triple {
        [x.saturating_mul(self.texel_bytes()), y, z]
    }

    /// A box of texels in the host's memory, with the row pitch and slice pitch that the API was given.
    fn host_window(self, size: Triple, [row, slice]: [usize; 2]) -> Result<Window> {
        let size = self.in_bytes(size);
        match self.image.ty() {
            ImageType::Image1dArray => {
                ensure((row == 0 || row >= size[0]) && (slice == 0 || slice >= row), CL_INVALID_VALUE)?;
                Window::new([0; 3], size, [row.max(slice), 0])
            }
            _ if self.image.size().len() < 3 => Window::new([0; 3], size, [row, 0]),
            _ => Window::new([0; 3], size, [row, slice]),
        }
    }

    /// The row pitch and the slice pitch, as the API tells them.
    pub fn api_pitches(self) -> [usize; 2] {
        match self.image.ty() {
            ImageType::Image1dArray => [self.pitches[0]; 2],
            _ if self.image.size().len() < 3 => [self.pitches[0], 0],
            _ => self.pitches,
        }
    }
}

fn image_type(number: cl_mem_object_type) -> Option<ImageType> {
    TYPES.iter().find(|row| row.0 == number).map(|row| row.1)
}

/// The formats that an image of this type can have, where kernels use it as `flags` say.
fn formats(ty: ImageType, flags: cl_mem_flags) -> impl Iterator<Item = (Order, ChannelType)> {
    let is_written = flags & (CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    let orders =
        Order::ALL.iter().filter(move |order| !(order.is_srgb() && (is_written || ty == ImageType::Image1dBuffer)));
    let all = orders.flat_map(|&order| ChannelType::ALL.iter().map(move |&channel| (order, channel)));
    all.filter(move |&(order, channel)| Image::new(ty, order, channel, ty.max_size()).is_ok())
}

pub fn supported_formats(flags: cl_mem_flags, ty: cl_mem_object_type) -> Result<Vec<cl_image_format>> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    // A program takes a format that is listed for `CL_MEM_READ_WRITE` to be one that kernels can write.
    let flags = if flags & CL_MEM_READ_ONLY == 0 { flags | CL_MEM_WRITE_ONLY } else { flags };
    let numbers = |(order, channel)| cl_image_format {
        image_channel_order: order as u32,
        image_channel_data_type: channel as u32,
    };
    Ok(formats(image_type(ty).ok_or(CL_INVALID_VALUE)?, flags).map(numbers).collect())
}

/// Refuses what is no format on any device (OpenCL 3.0, "Image Format Descriptor").
fn check_format(
    cl_image_format { image_channel_order: order, image_channel_data_type: channel }: cl_image_format,
) -> Result {
    let is_packed = (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&channel);
    #[expect(non_upper_case_globals, reason = "OpenCL's spelling")]
    let suits = match order {
        CL_RGB | CL_RGBx => is_packed,
        _ if is_packed => false,
        CL_INTENSITY | CL_LUMINANCE => !(CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&channel),
        CL_ARGB | CL_BGRA | CL_ABGR => {
            matches!(channel, CL_UNORM_INT8 | CL_SNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8)
        }
        _ => (CL_R..=CL_ABGR).contains(&order),
    };
    ensure(suits && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
}

fn describe(flags: cl_mem_flags, format: cl_image_format, shape: &cl_image_desc) -> Result<Image> {
    let ty = image_type(shape.image_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure(ty != ImageType::Image2d || shape.buffer.is_null(), CL_INVALID_OPERATION)?;
    let is_plain = shape.num_mip_levels == 0 && shape.num_samples == 0;
    ensure(is_plain && shape.buffer.is_null() != (ty == ImageType::Image1dBuffer), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let mut size = [shape.image_width, shape.image_height, shape.image_depth][..ty.max_size().len()].to_vec();
    size.last_mut().filter(|_| ty.is_array()).into_iter().for_each(|layers| *layers = shape.image_array_size);
    let is_given = |&(order, channel): &(Order, ChannelType)| {
        (order as u32, channel as u32) == (format.image_channel_order, format.image_channel_data_type)
    };
    let (order, channel) = formats(ty, flags).find(is_given).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    ensure(size[0] <= device::max_buffer_texels(), CL_INVALID_IMAGE_SIZE)?;
    let size: Vec<u32> = size.into_iter().map(|texels| texels.try_into().unwrap_or(u32::MAX)).collect();
    Image::new(ty, order, channel, &size).or(Err(CL_INVALID_IMAGE_SIZE))
}

pub fn create(request: Request, format: Option<cl_image_format>, shape: Option<cl_image_desc>) -> Result<Arc<Memory>> {
    check_flags(request.flags)?;
    let format = format.ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    check_format(format)?;
    let shape = shape.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let image = describe(request.flags, format, &shape)?;
    let (size, volume) = (image.extent().map(|texels| texels as usize), image.bytes() as usize);
    let mut layout = Layout { image, pitches: [0; 2] };
    let packed = layout.host_window(size, [0; 2])?;
    layout.pitches = packed.pitches;
    if image.ty() == ImageType::Image1dBuffer {
        return create_in_buffer(request, layout, shape.buffer);
    }
    request.check()?;
    let given = [shape.image_row_pitch, shape.image_slice_pitch];
    let on_host = layout.host_window(size, given).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
    let is_whole = given[0].is_multiple_of(layout.texel_bytes());
    ensure(is_whole && (!request.host.is_null() || given == [0; 2]), CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure(volume <= device::max_allocation(), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    if request.has(CL_MEM_USE_HOST_PTR) {
        let bytes = on_host.on_host(request.host)?.bytes;
        return Ok(request.finish(bytes, Some(Layout { pitches: on_host.pitches, ..layout }), None));
    }
    let bytes = allocate(volume)?;
    if request.has(CL_MEM_COPY_HOST_PTR) {
        packed.within(&bytes)?.copy_from(&on_host.on_host(request.host)?);
    }
    Ok(request.finish(bytes, Some(layout), None))
}

fn create_in_buffer(request: Request, layout: Layout, buffer: Raw) -> Result<Arc<Memory>> {
    let buffer = Memory::find(buffer).ok().filter(|it| it.layout.is_none()).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let flags = buffer.inherited_flags(request.flags)?;
    request.check()?;
    let bytes = buffer.bytes.part(0, layout.pitches[0]).ok_or(CL_INVALID_IMAGE_SIZE)?;
    Ok(Request { flags, ..request }.finish(bytes, Some(layout), Some(buffer)))
}

pub fn info(image: &Memory, name: cl_image_info) -> Result<Info> {
    let layout = image.layout.ok_or(CL_INVALID_MEM_OBJECT)?;
    let (layers, size) = match layout.image.size().split_last() {
        Some((&layers, size)) if layout.image.ty().is_array() => (layers, size),
        _ => (0, layout.image.size()),
    };
    let along = |axis: usize| Info::from(size.get(axis).map_or(0, |&texels| texels as usize));
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list([layout.image.order() as u32, layout.image.channel_type() as u32]),
        CL_IMAGE_ELEMENT_SIZE => layout.texel_bytes().into(),
        CL_IMAGE_ROW_PITCH => layout.api_pitches()[0].into(),
        CL_IMAGE_SLICE_PITCH => layout.api_pitches()[1].into(),
        CL_IMAGE_WIDTH => along(0),
        CL_IMAGE_HEIGHT => along(1),
        CL_IMAGE_DEPTH => along(2),
        CL_IMAGE_ARRAY_SIZE => (layers as usize).into(),
        CL_IMAGE_BUFFER => image.parent_info(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// A box of an image's texels, for a command.
pub struct Region {
    memory: Arc<Memory>,
    layout: Layout,
    size: Triple,
    block: Block,
}

impl Region {
    pub fn new(queue: &Queue, image: Raw, origin: Result<Triple>, size: Result<Triple>) -> Result<Self> {
        let memory = Memory::for_queue(queue, image)?;
        let layout = memory.layout.ok_or(CL_INVALID_MEM_OBJECT)?;
        let (origin, size, extent) = (origin?, size?, layout.image.extent());
        let is_inside =
            |axis: usize| size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= extent[axis] as usize;
        ensure((0..3).all(is_inside), CL_INVALID_VALUE)?;
        let window = Window { origin: layout.in_bytes(origin), size: layout.in_bytes(size), pitches: layout.pitches };
        Ok(Self { block: window.within(&memory.bytes)?, memory, layout, size })
    }

    /// A read or a write.
    pub fn transfer(self, direction: Direction, host: HostPointer, pitches: [usize; 2]) -> Result<Command> {
        let on_host = self.layout.host_window(self.size, pitches)?.on_host(host)?;
        self.memory.check_host_access(direction)?;
        let kind = direction.choose(CL_COMMAND_READ_IMAGE, CL_COMMAND_WRITE_IMAGE);
        Ok(Block::copy_command(kind, direction.order(self.block, on_host)).holding(self.memory))
    }

    /// The same with a buffer in the host's place.
    pub fn transfer_with_buffer(
        self,
        queue: &Queue,
        direction: Direction,
        buffer: Raw,
        offset: usize,
    ) -> Result<Command> {
        let buffer = buffer::find(queue, buffer)?;
        ensure(self.memory.parent.as_ref().is_none_or(|own| !Arc::ptr_eq(own, &buffer)), CL_INVALID_MEM_OBJECT)?;
        let in_buffer = Window::new([offset, 0, 0], self.block.size, [0; 2])?.within(&buffer.bytes)?;
        let kind = direction.choose(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_COMMAND_COPY_BUFFER_TO_IMAGE);
        Ok(Block::copy_command(kind, direction.order(self.block, in_buffer)).holding((self.memory, buffer)))
    }

    pub fn copy_to(self, destination: Self) -> Result<Command> {
        let format = |region: &Self| (region.layout.image.order(), region.layout.image.channel_type());
        ensure(format(&self) == format(&destination), CL_IMAGE_FORMAT_MISMATCH)?;
        self.block.check_apart(&destination.block)?;
        let command = Block::copy_command(CL_COMMAND_COPY_IMAGE, (self.block, destination.block));
        Ok(command.holding((self.memory, destination.memory)))
    }

    pub fn fill(self, colour: HostPointer) -> Result<Command> {
        let image = self.layout.image;
        let given = colour.bytes(if image.order() == Order::Depth { 4 } else { 16 })?.to_vec();
        let colour =
            std::array::from_fn(|channel| given.as_chunks().0.get(channel).map_or(0, |&it| u32::from_ne_bytes(it)));
        Ok(self.block.fill_command(CL_COMMAND_FILL_IMAGE, move || gen_sim::texel(&image, colour)).holding(self.memory))
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn map(self, flags: cl_map_flags) -> Result<(Command, Raw)> {
        self.memory.map(CL_COMMAND_MAP_IMAGE, flags, &self.block.bytes)
    }
}
