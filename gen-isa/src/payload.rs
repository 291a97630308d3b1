//! The thread payload: what a thread finds in its registers when it starts.
//!
//! r0 is the header. The per-thread data follows, which is the local ids for each axis. Then comes the cross-thread
//! data, a run of [`Field`]s that is the same for every thread of a launch.
//!
//! Where the kernel [loads its own payload](Target::loads_own_payload), the hardware delivers only the first
//! [`INLINE_BYTES`] of the cross-thread data, in a register of their own. The rest lies in memory, at the
//! [address that r0.0 gives](INDIRECT_DATA_MASK), and each thread's local ids follow it there.
//!
//! ```
//! use gen_isa::{Target, payload::Layout};
//!
//! let layout = Layout::new(Target::SKL, 32, true);
//! assert_eq!((layout.local_id_register(1), layout.first_cross_thread_register()), (3, 7));
//! // A pointer after a dword.
//! assert_eq!(layout.field_offset(4, 8), 8);
//! ```

use crate::Target;

const HEADER_REGISTERS: u32 = 1;
const AXES: u32 = 3;
const LOCAL_ID_BYTES: u32 = 2;
/// The dwords of r0 that hold the work group's id along each axis.
pub const GROUP_ID_DWORDS: [u32; 3] = [1, 6, 7];
/// The size of the inline data, and the unit in which the cross-thread data is padded beside it.
pub const INLINE_BYTES: u32 = 32;
/// The bits of r0.0 that are the 32-bit stateless address of the payload in memory.
pub const INDIRECT_DATA_MASK: u32 = !63;
/// The byte of r0 that numbers the thread in its group, where the kernel loads its own payload.
pub const THREAD_NUMBER_BYTE: u32 = 8;
/// The byte of r0 that counts the group's threads, where [barriers are counted](Target::has_counted_barriers).
pub const THREAD_COUNT_BYTE: u32 = 11;
/// The two bytes of such a barrier's message that count the threads which signal and which wait.
pub const BARRIER_COUNT_BYTES: u32 = 10;

/// Where the parts of one kernel's payload lie in the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    target: Target,
    simd: u32,
    axes: u32,
}

impl Layout {
    /// The layout for threads of `simd` lanes. Any local ids come for all three axes.
    pub const fn new(target: Target, simd: u32, uses_local_ids: bool) -> Self {
        Self { target, simd, axes: if uses_local_ids { AXES } else { 0 } }
    }

    /// With local ids for only the first `axes` axes.
    #[must_use]
    pub const fn with_axes(self, axes: u32) -> Self {
        Self { axes: if axes < self.axes { axes } else { self.axes }, ..self }
    }

    /// How many axes have local ids.
    pub const fn axes(self) -> u32 {
        self.axes
    }

    /// The registers that the local ids of one axis take, a 16-bit word for each lane.
    pub const fn registers_per_axis(self) -> u32 {
        self.target.registers_for(self.simd.saturating_mul(LOCAL_ID_BYTES))
    }

    /// The register at which the local ids of `axis` (0, 1 or 2) start.
    pub const fn local_id_register(self, axis: u32) -> u32 {
        HEADER_REGISTERS + axis * self.registers_per_axis()
    }

    /// The registers between r0 and the cross-thread data. Hardware that delivers the whole payload needs one even with
    /// no local ids.
    pub const fn per_thread_registers(self) -> u32 {
        if self.axes == 0 { !self.target.loads_own_payload() as u32 } else { self.axes * self.registers_per_axis() }
    }

    /// The size of [those registers](Layout::per_thread_registers).
    pub const fn per_thread_bytes(self) -> u32 {
        self.per_thread_registers().saturating_mul(self.target.register_bytes())
    }

    /// The register that holds byte 0 of the cross-thread data.
    pub const fn first_cross_thread_register(self) -> u32 {
        HEADER_REGISTERS + self.per_thread_registers()
    }

    /// The byte address in the registers of byte `offset` of the cross-thread data.
    pub const fn address(self, offset: u32) -> u32 {
        let start = self.first_cross_thread_register() * self.target.register_bytes();
        start.saturating_add(offset).saturating_add(if offset < INLINE_BYTES { 0 } else { self.gap() })
    }

    /// What the inline data leaves of its register.
    const fn gap(self) -> u32 {
        self.target.register_bytes() - INLINE_BYTES
    }

    /// The most cross-thread data that the registers hold.
    pub const fn max_cross_thread_bytes(self) -> u32 {
        self.target.register_file_bytes().saturating_sub(self.address(0) + self.gap())
    }

    /// Where a field of `size` bytes goes after `end` bytes of fields, or `u32::MAX` if that overflows.
    ///
    /// It is [`portable_field_offset`] on every target.
    pub fn field_offset(self, end: u32, size: u32) -> u32 {
        portable_field_offset(end, size)
    }
}

/// As [`Layout::field_offset`], where the target is not known. A field is aligned to its size rounded up to a power of
/// two, at least 4 and at most 32: one that fits 32 bytes never crosses into another register.
pub fn portable_field_offset(end: u32, size: u32) -> u32 {
    end.checked_next_multiple_of(size.clamp(4, INLINE_BYTES).next_power_of_two()).unwrap_or(u32::MAX)
}

/// A run of bytes in the cross-thread data, which is the same for every thread of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// What the driver puts there.
    pub content: Content,
    /// Bytes from the start of the cross-thread data.
    pub offset: u32,
    /// Its length in bytes.
    pub size: u32,
}

impl Field {
    /// A field at a place of the caller's choice. [`Layout::field_offset`] gives the usual one.
    pub fn new(content: Content, offset: u32, size: u32) -> Self {
        Self { content, offset, size }
    }
}

/// What a [`Field`] holds. Numbers are indices of arguments.
///
/// The sizes and offsets of a launch are a dword for each axis from x on: 4, 8 or 12 bytes. Intel's runtime fills only
/// one field of each content, but for [`Content::Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A buffer's address, 0 for a null pointer: 8 bytes, or 4 on Gen7.
    Address(u32),
    /// A dword: how far the pointer lies past the start of its surface. It is 0 unless the host passes a pointer into
    /// the middle of an allocation. A buffer without this field has a surface that starts at the pointer.
    SurfaceOffset(u32),
    /// A dword: where a local argument starts, counted from the end of the kernel's own local variables.
    LocalOffset(u32),
    /// Bytes of a value or of a buffer's length.
    Value {
        /// The argument.
        argument: u32,
        /// The first of its bytes that the field holds.
        start: u32,
    },
    /// The id of the launch's first work-item.
    GlobalOffset,
    /// The number of work-items in the launch.
    GlobalSize,
    /// The size of this work-group.
    LocalSize,
    /// The size of a work-group that the host asked for, by which a group id is multiplied. It differs from
    /// [`Content::LocalSize`] only in the partial groups that OpenCL 2 allows.
    EnqueuedLocalSize,
    /// The number of work-groups.
    GroupCount,
    /// A dword: the number of dimensions that the host gave.
    Dimensions,
    /// The address of the private memory of hardware thread 0: 8 bytes, or 4 on Gen7.
    PrivateBase,
    /// The address of the buffer that `printf` writes: 8 bytes, or 4 on Gen7.
    PrintfBuffer,
    /// The address of the program's constants: 8 bytes.
    ConstantsBase,
    /// The address of the program's variables: 8 bytes.
    GlobalsBase,
    /// Where the state of a buffer's or an image's surface, or of a sampler, lies in the bindless heap.
    Handle(u32),
    /// The same for the constant sampler with this index in the sampler table.
    SamplerHandle(u8),
    /// A dword that describes an image or a sampler.
    Property {
        /// The argument.
        argument: u32,
        /// What it tells.
        property: Property,
    },
}

/// What the payload can tell of an image or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// An image's texels along x.
    Width,
    /// Its texels along y.
    Height,
    /// Its texels along z.
    Depth,
    /// An array's layers.
    Layers,
    /// An image's `cl_channel_order`.
    Order,
    /// Its `cl_channel_type`.
    ChannelType,
    /// A sampler's addressing: 0 for none, 1 for the border, 2 for the edge, 3 to repeat, and 4 to mirror.
    Addressing,
    /// 8 if its coordinates are normalised, and else 0.
    Normalized,
    /// All ones if it clamps to the border and takes the nearest texel, and else 0.
    Snaps,
}

impl Property {
    /// Each, with its name in Intel's container.
    pub const NAMES: [(&'static str, Self); 9] = [
        ("image_width", Self::Width),
        ("image_height", Self::Height),
        ("image_depth", Self::Depth),
        ("image_array_size", Self::Layers),
        ("image_channel_order", Self::Order),
        ("image_channel_data_type", Self::ChannelType),
        ("sampler_address", Self::Addressing),
        ("sampler_normalized", Self::Normalized),
        ("sampler_snap_wa", Self::Snaps),
    ];

    /// Its name in Intel's container.
    pub const fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The one of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// Whether it is a sampler's, rather than an image's.
    pub const fn is_of_sampler(self) -> bool {
        matches!(self, Self::Addressing | Self::Normalized | Self::Snaps)
    }
}

impl Content {
    /// The index of the argument that this comes from, if it does from one.
    pub fn argument(self) -> Option<u32> {
        match self {
            Self::Address(argument)
            | Self::SurfaceOffset(argument)
            | Self::LocalOffset(argument)
            | Self::Handle(argument)
            | Self::Property { argument, .. }
            | Self::Value { argument, .. } => Some(argument),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_follows_the_size_of_a_register() {
        let (narrow, wide) =
            (Layout::new(Target::TGL, 32, true), Layout::new(Target::BMG.with_register_count(256), 32, true));
        assert_eq!([narrow, wide].map(|layout| layout.local_id_register(2)), [5, 3]);
        assert_eq!([narrow, wide].map(Layout::first_cross_thread_register), [7, 4]);
        assert_eq!([narrow, wide].map(Layout::max_cross_thread_bytes), [121 * 32, 252 * 64 - 32]);
        assert_eq!([narrow, wide].map(|layout| layout.address(40)), [7 * 32 + 40, 5 * 64 + 8]);
    }
}
