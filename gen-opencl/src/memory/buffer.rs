//! Buffers, and the commands on them.

use std::sync::Arc;

use opencl_sys::*;

use super::block::{Block, Triple, Window};
use super::{Direction, Memory, Request, allocate};
use crate::c::{Bytes, HostPointer};
use crate::context::Properties;
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::{Object, Raw};
use crate::queue::{Command, Queue};

pub fn create(request: Request, size: usize) -> Result<Arc<Memory>> {
    request.check()?;
    ensure((1..=device::max_allocation()).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    let bytes = if request.has(CL_MEM_USE_HOST_PTR) {
        let host = request.host.bytes(size)?;
        let shared = request.context.shared_memory.holding(host.address());
        shared
            .map_or(Some(host.clone()), |it| it.part(host.address() - it.address(), size))
            .ok_or(CL_INVALID_BUFFER_SIZE)?
    } else {
        allocate(size)?
    };
    if request.has(CL_MEM_COPY_HOST_PTR) {
        bytes.copy_from(&request.host.bytes(size)?);
    }
    Ok(request.finish(bytes, None, None))
}

pub fn create_part(parent: Raw, flags: cl_mem_flags, region: Result<cl_buffer_region>) -> Result<Arc<Memory>> {
    let parent = Memory::find(parent)?;
    ensure(parent.layout.is_none() && parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
    let (flags, cl_buffer_region { origin, size }) = (parent.inherited_flags(flags)?, region?);
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let bytes = parent.part(origin, size)?;
    ensure(origin.is_multiple_of(device::ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    let (context, properties) = (parent.context.clone(), Properties::default());
    Ok(Request { context, properties, flags, host: HostPointer::NULL }.finish(bytes, None, Some(parent)))
}

/// The buffer that `raw` names, for a command of `queue`.
pub(super) fn find(queue: &Queue, raw: Raw) -> Result<Arc<Memory>> {
    let memory = Memory::for_queue(queue, raw)?;
    ensure(memory.layout.is_none(), CL_INVALID_MEM_OBJECT).map(|()| memory)
}

impl Memory {
    fn part(&self, offset: usize, size: usize) -> Result<Bytes> {
        self.bytes.part(offset, size).ok_or(CL_INVALID_VALUE)
    }
}

/// One end of a copy: where the box starts, and the pitches.
#[derive(Clone, Copy)]
pub struct Corner(pub Triple, pub [usize; 2]);

impl Corner {
    fn window(self, size: Triple) -> Result<Window> {
        let window = Window::new(self.0, size, self.1)?;
        ensure(window.pitches[1].is_multiple_of(window.pitches[0]), CL_INVALID_VALUE).map(|()| window)
    }
}

/// What a copy moves.
#[derive(Clone, Copy)]
pub enum Shape {
    /// So many bytes, at two offsets.
    Row([usize; 2], usize),
    /// A box of this size, at two corners.
    Rectangle([Corner; 2], Triple),
}

impl Shape {
    fn windows(self) -> Result<(Window, Window)> {
        let (corners, size) = match self {
            Self::Row(offsets, size) => (offsets.map(|offset| Corner([offset, 0, 0], [0; 2])), [size, 1, 1]),
            Self::Rectangle(corners, size) => (corners, size),
        };
        Ok((corners[0].window(size)?, corners[1].window(size)?))
    }
}

/// A read or a write. The first place of `shape` is the buffer's.
pub fn transfer(queue: &Queue, direction: Direction, buffer: Raw, host: HostPointer, shape: Shape) -> Result<Command> {
    let buffer = find(queue, buffer)?;
    buffer.check_host_access(direction)?;
    let kind = match shape {
        Shape::Row(..) => direction.choose(CL_COMMAND_READ_BUFFER, CL_COMMAND_WRITE_BUFFER),
        Shape::Rectangle(..) => direction.choose(CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_WRITE_BUFFER_RECT),
    };
    if let Shape::Row([offset, _], 0) = shape {
        return host.bytes(0).and(buffer.part(offset, 0)).map(|_| Command::marker(kind));
    }
    let (in_buffer, on_host) = shape.windows()?;
    let blocks = direction.order(in_buffer.within(&buffer.bytes)?, on_host.on_host(host)?);
    Ok(Block::copy_command(kind, blocks).holding(buffer))
}

pub fn copy(queue: &Queue, source: Raw, destination: Raw, shape: Shape) -> Result<Command> {
    let (source, destination, (from, to)) = (find(queue, source)?, find(queue, destination)?, shape.windows()?);
    let has_two_layouts = from.pitches[0] != to.pitches[0] && from.pitches[1] != to.pitches[1];
    ensure(!(Arc::ptr_eq(&source, &destination) && has_two_layouts), CL_INVALID_VALUE)?;
    let (from, to) = (from.within(&source.bytes)?, to.within(&destination.bytes)?);
    from.check_apart(&to)?;
    let kind = if let Shape::Row(..) = shape { CL_COMMAND_COPY_BUFFER } else { CL_COMMAND_COPY_BUFFER_RECT };
    Ok(Block::copy_command(kind, (from, to)).holding((source, destination)))
}

pub fn fill(queue: &Queue, buffer: Raw, pattern: (HostPointer, usize), offset: usize, size: usize) -> Result<Command> {
    let buffer = find(queue, buffer)?;
    Ok(fill_command(CL_COMMAND_FILL_BUFFER, buffer.part(offset, size)?, offset, pattern)?.holding(buffer))
}

/// Fills `bytes`, whose `start` the pattern's size must divide.
pub(super) fn fill_command(
    kind: cl_command_type,
    bytes: Bytes,
    start: usize,
    (pattern, length): (HostPointer, usize),
) -> Result<Command> {
    let is_of_a_type = length.is_power_of_two() && length <= device::ALIGNMENT;
    ensure(is_of_a_type && start.is_multiple_of(length) && bytes.len().is_multiple_of(length), CL_INVALID_VALUE)?;
    let pattern = pattern.bytes(length)?.to_vec();
    Ok(Command::transfer(kind, bytes.len(), move || bytes.fill(&pattern)))
}

pub fn map(queue: &Queue, buffer: Raw, flags: cl_map_flags, offset: usize, size: usize) -> Result<(Command, Raw)> {
    let buffer = find(queue, buffer)?;
    ensure(size > 0, CL_INVALID_VALUE)?;
    let part = buffer.part(offset, size)?;
    buffer.map(CL_COMMAND_MAP_BUFFER, flags, &part)
}
