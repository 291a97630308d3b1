//! What a back end adds to the IR when it lowers pointers: values from the driver, and kinds of memory.

use core::fmt;

use crate::Axis;

/// A value that all work-items of a hardware thread share, from the thread's payload or from a relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Provided {
    /// The address of a parameter's buffer.
    BufferAddress(u32),
    /// How far a parameter points into its surface.
    SurfaceOffset(u32),
    /// Where a parameter's local memory starts, behind the kernel's own.
    LocalOffset(u32),
    /// A dword of the address of the module's variables.
    SegmentAddress {
        /// Of the constant ones, as against those that kernels may write.
        constant: bool,
        /// The high dword, as against the low one.
        high: bool,
    },
    /// The local id of the sub-group's first work-item.
    FirstLocalId(Axis),
    /// The thread's scratch space and its id.
    ThreadState,
    /// The number of the hardware thread, where that is not in its state.
    ThreadNumber,
    /// The address of private memory.
    PrivateBase,
    /// The bytes of private memory that each thread has.
    PrivateStride,
    /// The address of `printf`'s buffer.
    PrintfBuffer,
    /// A dword of the address that the host's copy of the constant variables has.
    StringsAddress {
        /// The high dword, as against the low one.
        high: bool,
    },
    /// What the driver tells of a parameter that is an image or a sampler.
    Property(u32, Property),
}

/// See [`Provided::Property`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// An image's texels along an axis.
    Size(Axis),
    /// An array's layers.
    Layers,
    /// OpenCL's number for its channel order.
    Order,
    /// OpenCL's number for its channel type.
    ChannelType,
    /// Not 0 if a sampler's coordinates are normalised.
    Normalized,
    /// Not 0 if it takes the nearest texel, and the border beyond the edges.
    Snaps,
}

/// How a lowered access reaches its memory. Nothing writes `constant` memory during the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Memory {
    /// A buffer, by an offset into the surface at `index` of the binding table.
    Surface { index: u8, constant: bool },
    /// Shared local memory.
    Local,
    /// Any global memory, on a target whose addresses have 32 bits.
    Stateless { constant: bool },
    /// The work-item's private memory, by 32-bit address.
    Private,
    /// Any global memory, by 64-bit address. It is the one kind whose addresses are pointers rather than `i32`.
    A64 { constant: bool },
    /// A variable within one `page` of its segment, by the low dword of its address. All lanes share the high one.
    Page { page: u16, constant: bool },
    /// An array in registers with a dword cell for each element and lane, by the offset of a cell.
    Array(u16),
    /// An array in registers that is the same for all lanes, and so is kept once.
    UniformArray(u16),
    /// A constant table in registers.
    Table(u16),
    /// The bytes of a parameter, in the thread's payload.
    Argument(u16),
}

impl Memory {
    /// Whether work-items that read one address get one value.
    pub fn is_shared(self) -> bool {
        !matches!(self, Self::Array(_) | Self::Private)
    }

    /// Whether nothing writes it during the launch.
    pub fn is_constant(self) -> bool {
        match self {
            Self::Surface { constant, .. }
            | Self::Stateless { constant }
            | Self::A64 { constant }
            | Self::Page { constant, .. } => constant,
            Self::Table(_) | Self::Argument(_) => true,
            Self::Local | Self::Private | Self::Array(_) | Self::UniformArray(_) => false,
        }
    }

    /// Whether its messages take 64-bit addresses.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::A64 { .. } | Self::Page { .. })
    }

    /// Whether an access is a move rather than a message.
    pub fn is_in_registers(self) -> bool {
        matches!(self, Self::Array(_) | Self::UniformArray(_) | Self::Table(_) | Self::Argument(_))
    }

    /// Whether a bad address faults, where a surface would give 0.
    pub fn can_fault(self) -> bool {
        !matches!(self, Self::Surface { .. } | Self::Local)
    }
}

impl fmt::Display for Provided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BufferAddress(param) => write!(f, "buffer_address.{param}"),
            Self::SurfaceOffset(param) => write!(f, "surface_offset.{param}"),
            Self::LocalOffset(param) => write!(f, "local_offset.{param}"),
            Self::SegmentAddress { constant, high } => {
                write!(f, "{}.{}", if constant { "constants" } else { "globals" }, if high { "high" } else { "low" })
            }
            Self::FirstLocalId(axis) => write!(f, "first_local_id.{}", ["x", "y", "z"][axis as usize]),
            Self::ThreadState => f.write_str("thread_state"),
            Self::ThreadNumber => f.write_str("thread_number"),
            Self::PrivateBase => f.write_str("private_base"),
            Self::PrivateStride => f.write_str("private_stride"),
            Self::PrintfBuffer => f.write_str("printf_buffer"),
            Self::StringsAddress { high } => write!(f, "strings.{}", if high { "high" } else { "low" }),
            Self::Property(param, property) => {
                let name = match property {
                    Property::Size(axis) => ["width", "height", "depth"][axis as usize],
                    Property::Layers => "layers",
                    Property::Order => "order",
                    Property::ChannelType => "channel_type",
                    Property::Normalized => "normalized",
                    Property::Snaps => "snaps",
                };
                write!(f, "{name}.{param}")
            }
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Surface { index, .. } => write!(f, "surface.{index}"),
            Self::Local => f.write_str("local"),
            Self::Stateless { .. } => f.write_str("stateless"),
            Self::Private => f.write_str("private"),
            Self::A64 { .. } => f.write_str("a64"),
            Self::Page { page, .. } => write!(f, "page.{page}"),
            Self::Array(index) => write!(f, "array.{index}"),
            Self::UniformArray(index) => write!(f, "uniform_array.{index}"),
            Self::Table(index) => return write!(f, "table.{index}"),
            Self::Argument(param) => return write!(f, "argument.{param}"),
        }?;
        f.write_str(if self.is_constant() { ".constant" } else { "" })
    }
}
