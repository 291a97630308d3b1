//! What a message asks for.

use gen_isa::{AtomicOp, Caching, Lookup, Sfid};

/// The memory that a message addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// An entry of the binding table, by 32-bit offset.
    Surface(u8),
    /// The group's local memory, by 32-bit offset.
    Local,
    /// All memory, by 32-bit address.
    Flat32,
    /// All memory, by 64-bit address.
    Flat64,
    /// As `Flat64`, with a promise that all lanes' addresses have the same high dword. Some targets are then quicker.
    Near64,
    /// With a load/store cache, the thread's scratch space, by 32-bit offset.
    Scratch,
}

impl Space {
    /// The size of an address.
    pub const fn address_bytes(self) -> u32 {
        if matches!(self, Self::Flat64 | Self::Near64) { 8 } else { 4 }
    }
}

/// What each lane loads or stores. Each dword is a component of the message, for all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Data {
    /// 1, 2 or 4 bytes at any address, as the low bytes of a dword.
    Bytes(u8),
    /// 1 to 4 dwords, at a multiple of 4.
    Dwords(u8),
    /// Those of 4 dwords whose bits are set, at a multiple of 4. Only a load can leave gaps.
    Channels(u8),
}

/// What a message does with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Loads at an address for each lane.
    Load(Data),
    /// Stores at an address for each lane.
    Store(Data),
    /// Updates a number for each lane.
    Atomic {
        /// The update.
        op: AtomicOp,
        /// Its size: 4, or with 64-bit addresses also 8. Each lane's two dwords then lie together.
        bytes: u8,
        /// Whether the old value is wanted.
        returns: bool,
    },
    /// Loads 16, 32, 64 or 128 bytes at one address, which is a multiple of 4; in the data port's local memory, of
    /// 16. The load/store cache also takes 4, 8 and 12.
    LoadBlock(u8),
    /// Stores as many at one address, which is a multiple of 16.
    StoreBlock(u8),
    /// Loads rectangles of a matrix, as [`gen_isa::MessageOp::Block2dRead`] does.
    LoadRectangle {
        /// The size of an element.
        bytes: u8,
        /// Whether columns become rows.
        transposed: bool,
        /// Whether each dword gets a column's elements from consecutive rows.
        packed: bool,
        /// The size of the response. With none, it only prefetches.
        registers: u8,
    },
    /// Stores one.
    StoreRectangle {
        /// The size of an element.
        bytes: u8,
        /// The size of the data.
        registers: u8,
    },
}

/// What a message does with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageOperation {
    /// Reads a texel for each lane, through the sampler. It is not ordered with any write.
    Sample {
        /// What the parameters are.
        lookup: Lookup,
        /// The entry of the sampler table.
        sampler: u8,
        /// How many are sent. The first counts as the address, and the others as data.
        parameters: u8,
        /// How many channels come back.
        channels: u8,
    },
    /// Reads a texel for each lane by the way that writes take, where there is a load/store cache. The address is the
    /// coordinates.
    Read {
        /// How many coordinates.
        coordinates: u8,
        /// How many channels come back.
        channels: u8,
    },
    /// Writes a texel for each lane. The address is any header, and then the coordinates.
    Write {
        /// How many coordinates.
        coordinates: u8,
        /// How many channels.
        channels: u8,
    },
    /// Reads the rectangle of bytes that the header names, into so many registers.
    ReadBlock(u8),
    /// Writes one from so many.
    WriteBlock(u8),
}

/// A message to a shared function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Message {
    /// An access to memory.
    Access(Operation, Space),
    /// An access to the image at an entry of the binding table.
    Image(ImageOperation, u8),
    /// Reads whole registers from scratch space.
    Fill {
        /// How many.
        registers: u8,
        /// Where, in registers. The load/store cache takes that from its payload instead.
        offset: u16,
    },
    /// Writes whole registers to scratch space.
    Spill {
        /// How many.
        registers: u8,
        /// Where, in registers. The load/store cache takes that from its payload instead.
        offset: u16,
    },
    /// Orders the thread's accesses. The payload is r0, and the fence is over when the response has been read.
    Fence {
        /// Whether it is for local memory alone, on a target that fences that separately.
        local: bool,
    },
    /// As `Fence` for global memory, but only the work-group need see the order.
    GroupFence,
    /// As `Fence`, for the writes to images on a target that fences those separately.
    ImageFence,
    /// Makes the sampler see the writes that have been fenced. It is sent and awaited as a fence is.
    SamplerFlush,
    /// Any other message, with its lengths in its descriptor. Nothing is moved past it.
    Other {
        /// The receiver.
        sfid: Sfid,
        /// The descriptor.
        descriptor: u32,
    },
    /// Arrives at the group's barrier.
    Barrier,
    /// Ends the thread.
    EndOfThread,
}

impl Message {
    /// Whether it changes memory.
    pub const fn writes_memory(self) -> bool {
        match self {
            Self::Access(operation, _) => !matches!(
                operation,
                Operation::Load(_) | Operation::LoadBlock(_) | Operation::LoadRectangle { registers: 1.., .. }
            ),
            Self::Image(operation, _) => {
                matches!(operation, ImageOperation::Write { .. } | ImageOperation::WriteBlock(_))
            }
            _ => matches!(self, Self::Spill { .. } | Self::Other { .. }),
        }
    }
}

/// What an access can tell the load/store cache. The default is all that the data port takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hints {
    /// The bytes to add to each address, where [`Message::takes_offset`]. A 32-bit address must not be negative
    /// without them.
    pub offset: i32,
    /// What the caches keep.
    pub caching: Caching,
}

impl Default for Hints {
    fn default() -> Self {
        Self { offset: 0, caching: Caching::DEFAULT }
    }
}

/// Where a message has what. Sizes count registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageLayout {
    /// The lanes that each component has room for; 0 in a message with one address or none.
    pub lanes: u8,
    /// The start of the payload: each lane's address, or else a header.
    pub address: u32,
    /// The components that are sent.
    pub data: u32,
    /// The components that come back.
    pub response: u32,
    /// Whether the data is the send's second source. Otherwise it follows the addresses in the first.
    pub is_split: bool,
    /// For a block, the byte of the header that takes its address, or in an image its first column.
    pub address_byte: u32,
    /// For a block, by how many bits its address is shifted right.
    pub address_shift: u32,
}
