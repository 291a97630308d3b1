//! The OpenCL objects that stand for a launch's arguments.

use std::ptr;

use gen_sim::Argument;
use gen_zebin::{Addressing, Filter, ImageType};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::memory::{self, Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem, Image, Sampler};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use super::failed;

pub(super) enum Object {
    None,
    Buffer(Buffer<u8>),
    /// With the buffer that holds its texels, for an image of that type.
    Image(Image, Option<Buffer<u8>>),
    Sampler(Sampler),
}

impl Object {
    /// OpenCL has no empty buffers, so one of those becomes a null pointer.
    pub fn new(context: &Context, argument: &Argument) -> Result<Self, String> {
        match argument {
            Argument::Buffer(bytes) if !bytes.is_empty() => buffer(context, bytes).map(Self::Buffer),
            Argument::Image(described, texels) => image(context, described, texels),
            &Argument::Sampler(described) => sampler(context, described).map(Self::Sampler),
            _ => Ok(Self::None),
        }
    }

    pub fn handle(&self) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Buffer(buffer) => Some(buffer.get().expose_provenance()),
            Self::Image(image, _) => Some(image.get().expose_provenance()),
            Self::Sampler(sampler) => Some(sampler.get().expose_provenance()),
        }
    }

    /// Updates the argument that this was made of.
    pub fn read_back(&self, queue: &CommandQueue, argument: &mut Argument) -> Result<(), String> {
        let read = match (self, argument) {
            (Self::Buffer(buffer), Argument::Buffer(bytes))
            | (Self::Image(_, Some(buffer)), Argument::Image(_, bytes)) => {
                // SAFETY: the read blocks, and the buffer was made with the size of `bytes`.
                unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }
            }
            (Self::Image(image, None), Argument::Image(described, texels)) => {
                let (origin, region, place) = ([0; 3], region(described), texels.as_mut_ptr().cast());
                // SAFETY: the read blocks, and `image` has seen that `texels` has the size of the region.
                unsafe {
                    queue.enqueue_read_image(image, CL_BLOCKING, origin.as_ptr(), region.as_ptr(), 0, 0, place, &[])
                }
            }
            _ => return Ok(()),
        };
        read.map(drop).map_err(failed("reading a result"))
    }
}

fn buffer(context: &Context, bytes: &[u8]) -> Result<Buffer<u8>, String> {
    let (flags, content) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
    // SAFETY: with these flags the runtime only reads `bytes.len()` bytes, and only during the call.
    unsafe { Buffer::create(context, flags, bytes.len(), content) }.map_err(failed("creating a buffer"))
}

fn region(image: &gen_zebin::Image) -> [usize; 3] {
    image.extent().map(|size| size as usize)
}

fn image(context: &Context, described: &gen_zebin::Image, texels: &[u8]) -> Result<Object, String> {
    if described.bytes() != texels.len() as u64 {
        return Err(format!("a {described} image has {} bytes, not {}", described.bytes(), texels.len()));
    }
    let image_type = match described.ty() {
        ImageType::Image1d => memory::CL_MEM_OBJECT_IMAGE1D,
        ImageType::Image1dArray => memory::CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageType::Image1dBuffer => memory::CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageType::Image3d => memory::CL_MEM_OBJECT_IMAGE3D,
        ty if ty.is_array() => memory::CL_MEM_OBJECT_IMAGE2D_ARRAY,
        _ => memory::CL_MEM_OBJECT_IMAGE2D,
    };
    let holder = (described.ty() == ImageType::Image1dBuffer).then(|| buffer(context, texels)).transpose()?;
    let [image_width, image_height, image_depth] = region(described);
    let shape = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: described.size().last().map_or(1, |&layers| layers as usize),
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: holder.as_ref().map_or(ptr::null_mut(), ClMem::get),
    };
    let format = cl_image_format {
        image_channel_order: described.order() as u32,
        image_channel_data_type: described.channel_type() as u32,
    };
    let access = if described.order().is_srgb() { memory::CL_MEM_READ_ONLY } else { CL_MEM_READ_WRITE };
    let (flags, content) = match holder {
        Some(_) => (access, ptr::null_mut()),
        None => (access | CL_MEM_COPY_HOST_PTR, texels.as_ptr().cast_mut().cast()),
    };
    // SAFETY: the runtime only reads the image's bytes, which `texels` has, and only during the call.
    let image = unsafe { Image::create(context, flags, &format, &shape, content) };
    Ok(Object::Image(image.map_err(failed("creating an image"))?, holder))
}

fn sampler(context: &Context, described: gen_zebin::Sampler) -> Result<Sampler, String> {
    let addressing = match described.addressing {
        Addressing::Clamp => memory::CL_ADDRESS_CLAMP,
        Addressing::ClampToEdge => memory::CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Repeat => memory::CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => memory::CL_ADDRESS_MIRRORED_REPEAT,
        _ => memory::CL_ADDRESS_NONE,
    };
    let filter = if described.filter == Filter::Linear { memory::CL_FILTER_LINEAR } else { memory::CL_FILTER_NEAREST };
    Sampler::create(context, described.normalized.into(), addressing, filter).map_err(failed("creating a sampler"))
}
