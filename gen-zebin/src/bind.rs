//! Matching a launch's values and addresses with what a kernel expects, and refusing what its code would get wrong.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use gen_isa::Target;

use crate::{AccessQualifier, Addresses, Addressing, Argument, ArgumentKind, Content, Image, Kernel, Sampler};

/// The size of [`Kernel::address_space_surface`]: all that Gen7's page tables map, as in Beignet's
/// `intel_gpgpu_map_address_space`.
pub(crate) const ADDRESS_SPACE_BYTES: u64 = 1 << 31;
/// What a 32-bit offset reaches.
const SURFACE_BYTES: u64 = 1 << 32;
const PAGE_BYTES: u64 = 4096;
/// No segment that the compiler makes is larger.
pub(crate) const SEGMENT_BYTES: u64 = 256 << 20;

/// The value of one argument in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Memory that the GPU can reach. A null pointer has address and size 0.
    Buffer {
        /// The GPU address, a multiple of 4.
        address: u64,
        /// The size in bytes.
        size: u64,
    },
    /// A pointer into the middle of an allocation, from which the kernel may index backwards too.
    Pointer {
        /// The allocation's GPU address, a multiple of 4.
        address: u64,
        /// The allocation's size in bytes.
        size: u64,
        /// How many bytes into it the pointer points.
        offset: u64,
    },
    /// A value passed by copy, in memory order.
    Bytes(&'a [u8]),
    /// The number of bytes behind a local pointer.
    Local(u32),
    /// An image.
    Image {
        /// The GPU address of its texels.
        address: u64,
        /// Its shape and format.
        image: Image,
    },
    /// A sampler.
    Sampler(Sampler),
}

/// An argument's value, checked against its kind.
#[derive(Clone, Copy)]
pub(crate) enum Bound<'a> {
    Buffer(Span),
    Bytes(&'a [u8]),
    Local(u32),
    Image { address: u64, image: Image },
    Sampler(Sampler),
    Hidden,
}

/// The memory that a buffer's surface covers, and where in it the pointer points.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) offset: u64,
}

/// The value of each argument.
pub(crate) fn bind<'a>(target: Target, kernel: &Kernel, values: &[Value<'a>]) -> Result<Vec<Bound<'a>>, String> {
    let wanted = || kernel.arguments.iter().filter(|argument| !argument.is_hidden());
    if values.len() != wanted().count() {
        let labels: Vec<String> = wanted().map(Argument::label).collect();
        let list = if labels.iter().all(String::is_empty) { String::new() } else { format!(": {}", labels.join("; ")) };
        return Err(format!("it takes {} arguments, not {}{list}", labels.len(), values.len()));
    }
    let mut values = values.iter().copied();
    let bound = (0..).zip(&kernel.arguments).map(|(index, argument)| {
        let Some(value) = (if argument.is_hidden() { None } else { values.next() }) else { return Ok(Bound::Hidden) };
        bind_one(target, kernel, index, value).map_err(|problem| match argument.label() {
            label if label.is_empty() => format!("argument {index} {problem}"),
            label => format!("argument {index} ({label}) {problem}"),
        })
    });
    bound.collect()
}

fn bind_one<'a>(target: Target, kernel: &Kernel, index: u32, value: Value<'a>) -> Result<Bound<'a>, String> {
    match (kernel.arguments[index as usize].kind, value) {
        (ArgumentKind::Buffer { .. }, Value::Buffer { address, size }) => {
            bind_buffer(target, kernel, index, Span { address, size, offset: 0 }).map(Bound::Buffer)
        }
        (ArgumentKind::Buffer { .. }, Value::Pointer { address, size, offset }) => {
            bind_buffer(target, kernel, index, Span { address, size, offset }).map(Bound::Buffer)
        }
        (ArgumentKind::Local { .. }, Value::Local(size)) => Ok(Bound::Local(size)),
        (ArgumentKind::Value { size }, Value::Bytes(bytes)) if bytes.len() == size as usize => Ok(Bound::Bytes(bytes)),
        (ArgumentKind::Value { size }, Value::Bytes(bytes)) => Err(format!("takes {size} bytes, not {}", bytes.len())),
        (ArgumentKind::Image { ty, access, .. }, Value::Image { address, image }) => match image.ty() {
            given if given != ty => Err(format!("must be a {} image, not a {} one", ty.name(), given.name())),
            _ if image.order().is_srgb() && access != AccessQualifier::ReadOnly => {
                Err(format!("is written, and the order {} can only be read", image.order().name()))
            }
            _ => Ok(Bound::Image { address, image }),
        },
        (ArgumentKind::Sampler { .. }, Value::Sampler(sampler)) => match sampler.addressing {
            mode @ (Addressing::Repeat | Addressing::MirroredRepeat) if !sampler.normalized => {
                Err(format!("has the addressing `{}`, which needs normalized coordinates", mode.name()))
            }
            _ => Ok(Bound::Sampler(sampler)),
        },
        (ArgumentKind::Image { ty, .. }, _) => Err(format!("must be a {} image", ty.name())),
        (ArgumentKind::Sampler { .. }, _) => Err("must be a sampler".into()),
        (ArgumentKind::Buffer { .. }, _) => Err("must be a buffer".into()),
        (ArgumentKind::Local { .. }, _) => Err("must be a size of local memory".into()),
        _ => Err("must be a value".into()),
    }
}

fn bind_buffer(target: Target, kernel: &Kernel, index: u32, mut span: Span) -> Result<Span, String> {
    let (argument, Span { address, size, offset }) = (&kernel.arguments[index as usize], span);
    if address % 4 != 0 || address.saturating_add(size) > reach(target, kernel) {
        return Err(format!("lies at {address:#x}, which is unaligned or out of the GPU's reach"));
    }
    let rest = size.checked_sub(offset).ok_or_else(|| format!("points {offset} bytes into a buffer of {size}"))?;
    if argument.surface().is_none() {
        // A surface drops the writes past its end. By address, nothing does.
        if rest < argument.min_size.into() && kernel.has_field(Content::Address(index)) {
            return Err(format!("has {rest} bytes, and its type needs {}", argument.min_size));
        }
        return Ok(span);
    }
    if !kernel.has_field(Content::SurfaceOffset(index)) {
        if offset % 4 != 0 {
            return Err(format!("points {offset} bytes into its buffer, and the code needs a multiple of 4"));
        }
        span = Span { address: address + offset, size: rest, offset: 0 };
    }
    if span.size > SURFACE_BYTES {
        return Err("is over 4 GiB, too large for a surface".into());
    }
    Ok(span)
}

/// The end of the addresses that the code can use.
fn reach(target: Target, kernel: &Kernel) -> u64 {
    match kernel.address_space_surface {
        Some(_) => ADDRESS_SPACE_BYTES,
        None if target.has_a64() => 1 << 48,
        None => 1 << 32,
    }
}

/// Checks the memory that the driver allocates on the program's behalf.
pub(crate) fn check_addresses(target: Target, kernel: &Kernel, addresses: &Addresses) -> Result<(), String> {
    let private_bytes = u64::from(kernel.private_bytes) * u64::from(target.thread_id_mask() + 1);
    if kernel.private_bytes > 0 && addresses.private.saturating_add(private_bytes) > reach(target, kernel) {
        return Err(format!("its private memory at {:#x} ends out of the GPU's reach", addresses.private));
    }
    if kernel.prints() && addresses.printf.saturating_add(crate::printf::BUFFER_BYTES as u64) > reach(target, kernel) {
        return Err(format!("its printf buffer at {:#x} ends out of the GPU's reach", addresses.printf));
    }
    for address in [addresses.constants, addresses.globals] {
        if address >= reach(target, kernel) {
            return Err(format!("the program's data at {address:#x} is out of the GPU's reach"));
        }
        // Where 64-bit sums are emulated, the code takes the addresses within a page of a segment to share their high dword.
        let may_cross = address % (1 << 32) > (1 << 32) - SEGMENT_BYTES;
        if target.has_a64() && !target.has_int64() && may_cross && address % PAGE_BYTES != 0 {
            return Err(format!("the program's data at {address:#x} must start on a page of {PAGE_BYTES} bytes"));
        }
    }
    Ok(())
}
