//! Images and samplers.

use std::ptr::null;

use super::memory::{map, request};
use super::prelude::*;
use crate::memory::image::{self, Region};
use crate::memory::{Direction, Memory};
use crate::queue::Queue;
use crate::sampler::Sampler;

type Format = *const cl_image_format;
type Triple = *const usize;

unsafe fn region(queue: &Queue, image: Raw, origin: Triple, size: Triple) -> Result<Region> {
    unsafe { Region::new(queue, image, triple(origin), triple(size)) }
}

/// An image of OpenCL 1.1, which has one error for all that is wrong with its shape.
unsafe fn create_old(context: Raw, flags: u64, format: Format, ty: u32, numbers: [usize; 5], host: Raw) -> Result<Raw> {
    let [image_width, image_height, image_depth, image_row_pitch, image_slice_pitch] = numbers;
    // SAFETY: the description is plain data.
    let rest = unsafe { std::mem::zeroed() };
    let shape = cl_image_desc {
        image_type: ty,
        image_width,
        image_height,
        image_depth,
        image_row_pitch,
        image_slice_pitch,
        ..rest
    };
    let image = unsafe { image::create(request(context, null(), flags, host)?, optional(format), Some(shape)) };
    Ok(image.map_err(|code| if code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { code })?.publish())
}

entries!(
    #[create]
    fn clCreateImage(context: Raw, flags: u64, format: Format, shape: *const cl_image_desc, host: Raw) {
        Ok(image::create(request(context, null(), flags, host)?, optional(format), optional(shape))?.publish())
    }

    #[create]
    fn clCreateImageWithProperties(
        context: Raw,
        given: *const u64,
        flags: u64,
        format: Format,
        shape: *const cl_image_desc,
        host: Raw,
    ) {
        Ok(image::create(request(context, given, flags, host)?, optional(format), optional(shape))?.publish())
    }

    #[create]
    fn clCreateImage2D(context: Raw, flags: u64, format: Format, width: usize, height: usize, row: usize, host: Raw) {
        create_old(context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1, row, 0], host)
    }

    #[create]
    fn clCreateImage3D(
        context: Raw,
        flags: u64,
        format: Format,
        width: usize,
        height: usize,
        depth: usize,
        row: usize,
        slice: usize,
        host: Raw,
    ) {
        create_old(context, flags, format, CL_MEM_OBJECT_IMAGE3D, [width, height, depth, row, slice], host)
    }

    #[status]
    fn clGetSupportedImageFormats(
        context: Raw,
        flags: u64,
        ty: cl_mem_object_type,
        room: cl_uint,
        formats: *mut cl_image_format,
        count: *mut cl_uint,
    ) {
        Context::find(context)?;
        give_list(&image::supported_formats(flags, ty)?, room, formats, count)
    }

    #[query]
    fn clGetImageInfo(image: Raw, name: cl_image_info) {
        image::info(&*Memory::find(image)?, name)
    }

    #[enqueue]
    fn clEnqueueReadImage(
        queue: Raw,
        image: Raw,
        blocks: cl_bool,
        origin: Triple,
        size: Triple,
        row: usize,
        slice: usize,
        host: Raw,
    ) {
        let region = region(queue, image, origin, size)?;
        Ok(region.transfer(Direction::Read, HostPointer::new(host), [row, slice])?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueWriteImage(
        queue: Raw,
        image: Raw,
        blocks: cl_bool,
        origin: Triple,
        size: Triple,
        row: usize,
        slice: usize,
        host: *const c_void,
    ) {
        let region = region(queue, image, origin, size)?;
        Ok(region.transfer(Direction::Write, HostPointer::new(host), [row, slice])?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueCopyImage(queue: Raw, source: Raw, destination: Raw, from: Triple, to: Triple, size: Triple) {
        region(queue, source, from, size)?.copy_to(region(queue, destination, to, size)?)
    }

    #[enqueue]
    fn clEnqueueCopyImageToBuffer(queue: Raw, image: Raw, buffer: Raw, origin: Triple, size: Triple, offset: usize) {
        region(queue, image, origin, size)?.transfer_with_buffer(queue, Direction::Read, buffer, offset)
    }

    #[enqueue]
    fn clEnqueueCopyBufferToImage(queue: Raw, buffer: Raw, image: Raw, offset: usize, origin: Triple, size: Triple) {
        region(queue, image, origin, size)?.transfer_with_buffer(queue, Direction::Write, buffer, offset)
    }

    #[enqueue]
    fn clEnqueueFillImage(queue: Raw, image: Raw, colour: *const c_void, origin: Triple, size: Triple) {
        region(queue, image, origin, size)?.fill(HostPointer::new(colour))
    }

    #[create]
    fn clEnqueueMapImage(
        queue: Raw,
        image: Raw,
        blocks: cl_bool,
        flags: cl_map_flags,
        origin: Triple,
        size: Triple,
        row: *mut usize,
        slice: *mut usize,
        count: cl_uint,
        awaited: *const Raw,
        event: *mut Raw,
    ) {
        map(queue, blocks, Events(count, awaited, event), |queue| {
            let region = region(queue, image, origin, size)?;
            let pitches = region.layout().api_pitches();
            ensure(!row.is_null() && (pitches[1] == 0 || !slice.is_null()), CL_INVALID_VALUE)?;
            [row, slice].into_iter().zip(pitches).for_each(|(place, pitch)| give(place, pitch));
            region.map(flags)
        })
    }

    #[create]
    fn clCreateSampler(context: Raw, normalized: cl_bool, addressing: cl_addressing_mode, filter: cl_filter_mode) {
        let values = [normalized, addressing, filter].map(u64::from);
        Ok(Sampler::new(Context::find(context)?, values, Properties::default())?.publish())
    }

    #[create]
    fn clCreateSamplerWithProperties(context: Raw, given: *const cl_sampler_properties) {
        Ok(Sampler::with_properties(Context::find(context)?, properties(given, u64::from))?.publish())
    }

    #[status]
    fn clRetainSampler(sampler: Raw) {
        Sampler::retain(sampler)
    }

    #[status]
    fn clReleaseSampler(sampler: Raw) {
        Sampler::release(sampler)
    }

    #[query]
    fn clGetSamplerInfo(sampler: Raw, name: cl_sampler_info) {
        Sampler::find(sampler)?.info(name)
    }
);
