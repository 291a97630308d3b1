//! Memory objects. All lie in the host's memory, which the simulator uses in place, so mapping one copies nothing.

mod block;
pub mod buffer;
pub mod image;
pub mod svm;

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use self::image::Layout;
use crate::c::{Bytes, HostPointer};
use crate::context::{Context, Properties};
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::{Destructors, Handle, Object, Raw, object};
use crate::info::Info;
use crate::queue::{Command, Queue};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    handle: Handle,
    pub context: Arc<Context>,
    pub flags: cl_mem_flags,
    pub bytes: Bytes,
    /// `None` for a buffer.
    pub layout: Option<Layout>,
    /// The buffer that it is a part of.
    parent: Option<Arc<Self>>,
    properties: Properties,
    /// The address of each mapping.
    mappings: Mutex<Vec<usize>>,
    pub destructors: Destructors,
}

object!(Memory, CL_INVALID_MEM_OBJECT);

/// Which way the host moves data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

impl Direction {
    /// The source and the destination.
    fn order<T>(self, device: T, host: T) -> (T, T) {
        if self == Self::Read { (device, host) } else { (host, device) }
    }

    fn choose(self, read: cl_command_type, write: cl_command_type) -> cl_command_type {
        self.order(read, write).0
    }
}

/// What buffers and images are made with alike.
pub struct Request {
    pub context: Arc<Context>,
    pub properties: Properties,
    pub flags: cl_mem_flags,
    pub host: HostPointer,
}

impl Request {
    fn check(&self) -> Result {
        self.properties.check(&[], CL_INVALID_PROPERTY)?;
        check_flags(self.flags)?;
        let takes_pointer = self.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        ensure(takes_pointer != self.host.is_null(), CL_INVALID_HOST_PTR)
    }

    fn has(&self, flag: cl_mem_flags) -> bool {
        self.flags & flag != 0
    }

    fn finish(self, bytes: Bytes, layout: Option<Layout>, parent: Option<Arc<Memory>>) -> Arc<Memory> {
        let Self { context, properties, flags, .. } = self;
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        let (handle, mappings, destructors) = Default::default();
        Arc::new(Memory { handle, context, flags, bytes, layout, parent, properties, mappings, destructors })
    }
}

fn check_flags(flags: cl_mem_flags) -> Result {
    let exclusive = [KERNEL_ACCESS, HOST_ACCESS, PLACEMENT & !CL_MEM_COPY_HOST_PTR, PLACEMENT & !CL_MEM_ALLOC_HOST_PTR];
    let is_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0;
    ensure(is_known && exclusive.iter().all(|group| (flags & group).count_ones() <= 1), CL_INVALID_VALUE)
}

/// Memory for an object that does not use the host's.
fn allocate(size: usize) -> Result<Bytes> {
    Bytes::zeroed(size, device::ALIGNMENT).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)
}

fn check_map_flags(flags: cl_map_flags) -> Result {
    ensure(flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)
}

impl Memory {
    /// The object that `raw` names, for a command of `queue`.
    fn for_queue(queue: &Queue, raw: Raw) -> Result<Arc<Self>> {
        let memory = Self::find(raw)?;
        queue.context.check_same(&memory.context).map(|()| memory)
    }

    /// The flags of a part of this buffer, which may narrow its access but not widen it.
    fn inherited_flags(&self, flags: cl_mem_flags) -> Result<cl_mem_flags> {
        check_flags(flags)?;
        let inherit = |group: cl_mem_flags, widest, narrowest| match (self.flags & group, flags & group) {
            (own, 0) => Ok(own),
            (own, given) if own == 0 || own == widest || given == own || given == narrowest => Ok(given),
            _ => Err(CL_INVALID_VALUE),
        };
        ensure(flags & PLACEMENT == 0, CL_INVALID_VALUE)?;
        let access = inherit(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)? | inherit(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?;
        Ok(access | self.flags & PLACEMENT)
    }

    fn check_host_access(&self, direction: Direction) -> Result {
        let barred = if direction == Direction::Read { CL_MEM_HOST_WRITE_ONLY } else { CL_MEM_HOST_READ_ONLY };
        ensure(self.flags & (barred | CL_MEM_HOST_NO_ACCESS) == 0, CL_INVALID_OPERATION)
    }

    /// Whether its bytes are the program's own, and may lie in pages that cannot be written.
    pub fn may_be_protected(&self) -> bool {
        let flags = self.parent.as_ref().map_or(self.flags, |parent| parent.flags);
        flags & CL_MEM_USE_HOST_PTR != 0 && flags & CL_MEM_READ_ONLY != 0
    }

    /// Maps `part` of it, and gives the pointer.
    fn map(self: Arc<Self>, kind: cl_command_type, flags: cl_map_flags, part: &Bytes) -> Result<(Command, Raw)> {
        check_map_flags(flags)?;
        let directions = [(CL_MAP_READ, Direction::Read), (!CL_MAP_READ, Direction::Write)];
        directions
            .into_iter()
            .filter(|(bits, _)| flags & bits != 0)
            .try_for_each(|(_, it)| self.check_host_access(it))?;
        self.mappings.lock().push(part.address());
        Ok((Command::marker(kind).holding(self), part.raw()))
    }

    pub fn info(&self, name: cl_mem_info) -> Result<Info> {
        let uses_host = self.flags & CL_MEM_USE_HOST_PTR != 0;
        Ok(match name {
            CL_MEM_TYPE => self.layout.map_or(CL_MEM_OBJECT_BUFFER, Layout::object_type).into(),
            CL_MEM_FLAGS => self.flags.into(),
            CL_MEM_SIZE => self.bytes.len().into(),
            CL_MEM_HOST_PTR => (if uses_host { self.bytes.raw() } else { std::ptr::null_mut() }).into(),
            CL_MEM_MAP_COUNT => (self.mappings.lock().len() as u32).into(),
            CL_MEM_REFERENCE_COUNT => self.reference_count().into(),
            CL_MEM_CONTEXT => self.context.raw().into(),
            CL_MEM_ASSOCIATED_MEMOBJECT => self.parent_info(),
            CL_MEM_OFFSET => self.parent.as_ref().map_or(0, |it| self.bytes.address() - it.bytes.address()).into(),
            CL_MEM_USES_SVM_POINTER => self.context.shared_memory.holding(self.bytes.address()).is_some().into(),
            CL_MEM_PROPERTIES => self.properties.info(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    fn parent_info(&self) -> Info {
        self.parent.as_ref().map_or(0usize.into(), |parent| parent.raw().into())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.destructors.call(self.raw());
    }
}

pub fn unmap(queue: &Queue, memory: Raw, pointer: Raw) -> Result<Command> {
    let memory = Memory::for_queue(queue, memory)?;
    let mut mappings = memory.mappings.lock();
    let index = mappings.iter().rposition(|&address| address == pointer.addr()).ok_or(CL_INVALID_VALUE)?;
    mappings.swap_remove(index);
    drop(mappings);
    Ok(Command::marker(CL_COMMAND_UNMAP_MEM_OBJECT).holding(memory))
}

/// There is nowhere to move them to.
pub fn migrate(queue: &Queue, objects: &[Raw], flags: cl_mem_migration_flags) -> Result<Command> {
    check_migration(objects.len(), flags)?;
    objects.iter().try_for_each(|&raw| Memory::for_queue(queue, raw).map(drop))?;
    Ok(Command::marker(CL_COMMAND_MIGRATE_MEM_OBJECTS))
}

fn check_migration(count: usize, flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure(count > 0 && flags & !known == 0, CL_INVALID_VALUE)
}
