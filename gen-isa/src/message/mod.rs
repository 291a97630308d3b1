//! The messages that compute kernels send, as typed values that convert to and from descriptors.
//!
//! One [`Message`] serves both families of the hardware's: it goes to the load/store cache where the target has one
//! that does the job, and else to the data port.
//!
//! Sources: IGA's `MessageDecoderHDC.cpp` and `MessageDecoderOther.cpp`, and Mesa's `brw_eu.h`.

mod cache;
mod decode;
mod display;
mod encode;
mod image;

pub use self::cache::{Caching, Flush, Scope};
pub use self::image::Lookup;
use crate::{Sfid, Target};

/// Whether a stateless access is coherent with the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coherence {
    /// Binding-table index 255.
    Coherent,
    /// Binding-table index 253.
    NonCoherent,
}

/// The memory that a message addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Surface {
    /// An entry of the binding table, below 240, by 32-bit offset.
    Bound(u8),
    /// The work group's local memory, by 32-bit offset.
    Local,
    /// Memory by 32-bit address, plus the base in a header's dword 5.
    Stateless(Coherence),
    /// Memory by 64-bit address.
    A64(Coherence),
    /// By 32-bit offset, the surface whose state lies as far into the bindless heap as this dword of `a0` says.
    Bindless(u8),
    /// By 32-bit offset, the thread's scratch space. This dword of `a0` holds bits 31:10 of r0.5, shifted right by 4.
    Scratch(u8),
}

macro_rules! atomic_ops {
    ($($(#[$doc:meta])* $variant:ident = $number:literal, $operands:literal;)*) => {
        /// What an atomic message does to memory. It returns the old value, except for `PreDec`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum AtomicOp {
            $($(#[$doc])* $variant = $number,)*
        }

        impl AtomicOp {
            /// Every operation.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// How many values each lane sends besides its address.
            pub const fn operand_count(self) -> u32 {
                match self {
                    $(Self::$variant => $operands,)*
                }
            }
        }
    };
}

// The low four bits are the descriptor's; 16 marks the float messages.
atomic_ops! {
    /// Bitwise and.
    And = 1, 1;
    /// Bitwise or.
    Or = 2, 1;
    /// Bitwise exclusive or.
    Xor = 3, 1;
    /// Stores the operand.
    Exchange = 4, 1;
    /// Adds 1.
    Inc = 5, 0;
    /// Subtracts 1.
    Dec = 6, 0;
    /// Adds the operand.
    Add = 7, 1;
    /// Subtracts the operand.
    Sub = 8, 1;
    /// Subtracts from the operand.
    RevSub = 9, 1;
    /// Signed maximum.
    IMax = 10, 1;
    /// Signed minimum.
    IMin = 11, 1;
    /// Unsigned maximum.
    UMax = 12, 1;
    /// Unsigned minimum.
    UMin = 13, 1;
    /// Stores the second operand where memory equals the first.
    CompareExchange = 14, 2;
    /// Subtracts 1 and returns the new value.
    PreDec = 15, 0;
    /// Float maximum.
    FMax = 17, 1;
    /// Float minimum.
    FMin = 18, 1;
    /// As `CompareExchange`, comparing as floats.
    FCompareExchange = 19, 2;
    /// Float addition, in the load/store cache.
    FAdd = 20, 1;
    /// Float subtraction, likewise.
    FSub = 21, 1;
    /// Changes nothing, likewise.
    Load = 0, 0;
}

impl AtomicOp {
    /// Whether it works on floats.
    pub const fn is_float(self) -> bool {
        self as u8 >= 16
    }
}

/// What a message asks for.
///
/// A payload is the header, if there is one; then an address for each lane; then the data. Data and responses hold
/// one component for all lanes, then the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MessageOp {
    /// Reads up to four dwords a lane from a dword-aligned byte address.
    UntypedRead {
        /// Bit `n` is set to read the dword at `address + 4n`. The load/store cache also takes all eight.
        channels: u8,
    },
    /// Writes up to four dwords a lane at a dword-aligned byte address.
    UntypedWrite {
        /// Bit `n` is set to write the dword at `address + 4n`: 1, 3, 7 or 15.
        channels: u8,
    },
    /// Updates an aligned value for each lane.
    Atomic {
        /// The update.
        op: AtomicOp,
        /// The value's size: 4, 8 (on the data port with A64 only), or 2 in a dword slot.
        bytes: u8,
        /// Whether there is a response.
        returns: bool,
    },
    /// Reads 1, 2 or 4 bytes a lane from any byte address into a dword slot. The load/store cache clears the slot's
    /// other bytes, and the data port leaves them undefined.
    ByteRead {
        /// 1, 2 or 4; with A64 also 8, in a qword slot.
        bytes: u8,
    },
    /// Writes the low 1, 2 or 4 bytes of each lane's dword slot at any byte address.
    ByteWrite {
        /// 1, 2 or 4; with A64 also 8, in a qword slot.
        bytes: u8,
    },
    /// Reads consecutive dwords for each lane. 32-bit addresses count dwords, 64-bit ones bytes.
    DwordRead {
        /// 1; with A64, also 2, 4 or 8.
        count: u8,
        /// Whether it goes through the constant cache.
        constant: bool,
    },
    /// Writes consecutive dwords for each lane. 32-bit addresses count dwords, 64-bit ones bytes.
    DwordWrite {
        /// 1; with A64, also 2, 4 or 8.
        count: u8,
    },
    /// Reads consecutive qwords for each lane. The data port does so with A64 only.
    QwordRead {
        /// 1, 2 or 4; in the load/store cache also 3.
        count: u8,
    },
    /// Writes consecutive qwords for each lane. The data port does so with A64 only.
    QwordWrite {
        /// 1, 2 or 4; in the load/store cache also 3.
        count: u8,
    },
    /// Reads 16-byte owords from one address: the header's dword 2, or with A64 its first qword, in bytes.
    BlockRead {
        /// 1, 2, 4 or 8; from Gen11 local memory also takes 16.
        owords: u8,
        /// If so, the address is a multiple of 16, and a 32-bit one counts owords. If not, it is a multiple of 4.
        aligned: bool,
        /// Whether it goes through the constant cache.
        constant: bool,
    },
    /// Writes owords at one address, given as for an aligned `BlockRead`.
    BlockWrite {
        /// 1, 2, 4 or 8; from Gen11 local memory also takes 16.
        owords: u8,
    },
    /// Reads consecutive elements through the load/store cache, from the one address at the payload's start.
    TransposedRead {
        /// The size of an element, 4 or 8, to which the address is aligned.
        bytes: u8,
        /// 1, 2, 3, 4, 8, 16, 32 or 64.
        count: u8,
    },
    /// Writes them.
    TransposedWrite {
        /// The size of an element, 4 or 8, to which the address is aligned.
        bytes: u8,
        /// 1, 2, 3, 4, 8, 16, 32 or 64.
        count: u8,
    },
    /// Reads rectangles of a matrix in memory. The payload is a register: the matrix's address in a qword; its width in
    /// bytes, its height and its pitch, each less one; the first column and row; and in the bytes of dword 7, each less
    /// one, the rectangle's columns and rows, and how many rectangles lie side by side.
    Block2dRead {
        /// The size of an element: 1, 2, 4 or 8.
        bytes: u8,
        /// Whether columns become rows.
        transposed: bool,
        /// Whether each dword gets a column's elements from consecutive rows, as `dpas` takes them.
        packed: bool,
        /// The size of the response, up to 32. With none, it only prefetches.
        registers: u8,
    },
    /// Writes a rectangle that is given as for `Block2dRead`.
    Block2dWrite {
        /// The size of an element: 1, 2, 4 or 8.
        bytes: u8,
        /// The size of the data.
        registers: u8,
    },
    /// Reads whole registers from the thread's scratch space. The header is a copy of r0.
    ScratchRead {
        /// 1, 2, 4, or from Gen8 8.
        registers: u8,
        /// Where, in registers, below 4096.
        offset: u16,
        /// Whether each dword is under its lane's mask bit, rather than in groups of four.
        per_dword: bool,
    },
    /// Writes whole registers to the thread's scratch space. The header is a copy of r0.
    ScratchWrite {
        /// 1, 2, 4, or from Gen8 8.
        registers: u8,
        /// Where, in registers, below 4096.
        offset: u16,
        /// Whether each dword is under its lane's mask bit, rather than in groups of four.
        per_dword: bool,
    },
    /// Orders the thread's earlier accesses before its later ones.
    Fence {
        /// Whether there is a response, which is read to wait for the fence.
        commit: bool,
        /// The caches to flush or invalidate: descriptor bits 12:8.
        flush: u8,
    },
    /// As `Fence`, in the terms of the load/store cache. The payload is a copy of r0, and there is a response.
    ScopedFence {
        /// Who sees the accesses in order.
        scope: Scope,
        /// What happens to the cache.
        flush: Flush,
        /// Whether it is for images, rather than for the message's surface.
        typed: bool,
    },
    /// Reads a texel for each lane through the sampler. The payload has a dword a lane for each parameter. A header's
    /// dword 2 may drop channels, in bits 15:12; the response has the first of the others.
    Sample {
        /// What the parameters are.
        lookup: Lookup,
        /// The index in the sampler table, below 16.
        sampler: u8,
        /// How many are sent, 1 to 4. The others are 0.
        parameters: u8,
        /// How many come back, 1 to 4.
        channels: u8,
    },
    /// Empties the sampler's caches. The header is a copy of r0, and the response is read to wait for it.
    SamplerFlush,
    /// Writes a texel for each lane, in the image's format. The data port takes 8 lanes. Before Gen9 it needs a header,
    /// whose dword 7 has a bit for each lane that may write.
    TypedWrite {
        /// The dwords that name the texel, 1 to 4: its coordinates, and last a level.
        coordinates: u8,
        /// Bit `n` is set to write channel `n`: 1, 3, 7 or 15.
        channels: u8,
        /// Whether the header's bits 15:8 stand for the lanes, rather than 7:0.
        high_slots: bool,
    },
    /// From Xe-HPG: reads a texel for each lane past the sampler, and converts it as that does.
    TypedRead {
        /// As for `TypedWrite`.
        coordinates: u8,
        /// Bit `n` is set to read channel `n`.
        channels: u8,
    },
    /// As `Fence`, for the writes to images where those have a port of their own ([`Target::has_data_cache1`] is false).
    ImageFence,
    /// Reads a rectangle of an image's bytes. The header has its first byte in dword 0, its first row in dword 1, and
    /// in dword 2, each less one, its bytes in bits 5:0 and its rows in 21:16. Rows lie a power of two apart.
    /// Without a data port, the first byte is in dword 5, the first row in dword 6, and the sizes in bytes 28 and 29.
    MediaRead {
        /// The size of the response, up to 8.
        registers: u8,
    },
    /// Writes a rectangle that is given as for `MediaRead`.
    MediaWrite {
        /// The size of the data, up to 8.
        registers: u8,
    },
    /// Any other message, which [`Message::decode`] never gives. It counts as a write.
    Other {
        /// The receiver.
        sfid: Sfid,
        /// The descriptor, which has the lengths of the first payload and of the response.
        desc: u32,
        /// The registers of the second payload.
        data: u8,
    },
    /// Arrives at the group's barrier. The payload's dword 2 is r0.2 under [`crate::Target::barrier_id_mask`]; or with
    /// [counted barriers](Target::has_counted_barriers), it has byte 11 of r0 in both of its high bytes.
    Barrier,
    /// Ends the thread. The payload is a copy of r0.
    EndOfThread,
}

/// The registers of each part of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lengths {
    /// The header, or the only register of a barrier or an end of thread.
    pub header: u32,
    /// The lanes' addresses: their coordinates in a typed write. For the sampler it is the first parameter, unless
    /// there is a header.
    pub address: u32,
    /// The data that is sent. A split send takes it from its second source.
    pub data: u32,
    /// The response.
    pub response: u32,
}

impl Lengths {
    /// All that is sent.
    pub const fn payload(self) -> u32 {
        self.header + self.address + self.data
    }
}

/// Why a message has no descriptor on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MessageError {
    /// The target lacks something.
    #[error("the target has no {0}")]
    Unsupported(&'static str),
    /// A parameter is out of range.
    #[error("the message cannot have this {0}")]
    Invalid(&'static str),
}

/// A message of the kinds that compute kernels use.
///
/// ```
/// use gen_isa::{Descriptor, Message, MessageOp, Surface, Target};
///
/// let load = Message::new(MessageOp::UntypedRead { channels: 1 }, Surface::Bound(0), 8);
/// let info = load.send_info(Target::SKL)?;
/// assert_eq!(info.desc, Descriptor::Imm(0x0210_6e00));
/// assert_eq!(Message::decode(Target::SKL, info.sfid, 0x0210_6e00), Some(load));
/// # Ok::<(), gen_isa::MessageError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Message {
    /// What it asks for.
    pub op: MessageOp,
    /// The memory. For a fence, `Local` or (for all global memory) `Bound(0)`; where it means nothing, `Bound(0)`.
    pub surface: Surface,
    /// The lanes that the payload has room for, 8 to 32; 0 for messages that have no lanes.
    pub lanes: u8,
    /// Whether the payload starts with a header.
    pub header: bool,
    /// What the load/store cache keeps.
    pub caching: Caching,
    /// The bytes that are added to each address, where [`Target::has_message_offsets`]. For a 2D block, bits 9:0 are
    /// added to the column and 19:10 to the row.
    pub offset: i32,
}

impl Message {
    /// Arrives at the group's barrier.
    pub const BARRIER: Self = Self::new(MessageOp::Barrier, Surface::Bound(0), 0);
    /// Ends the thread.
    pub const END_OF_THREAD: Self = Self::new(MessageOp::EndOfThread, Surface::Bound(0), 0);

    /// A message for up to `lanes` lanes, with a header only if it needs one. Fewer than 8 lanes take the room of 8.
    pub const fn new(op: MessageOp, surface: Surface, lanes: u8) -> Self {
        use MessageOp::*;
        let (lanes, header) = match op {
            BlockRead { .. } | BlockWrite { .. } | ScratchRead { .. } | ScratchWrite { .. } | Fence { .. } => (0, true),
            SamplerFlush | ImageFence | MediaRead { .. } | MediaWrite { .. } | ScopedFence { .. } => (0, true),
            TransposedRead { .. } | TransposedWrite { .. } | Block2dRead { .. } | Block2dWrite { .. } => (0, true),
            Barrier | EndOfThread | Other { .. } => (0, false),
            _ => (if lanes < 8 { 8 } else { lanes }, false),
        };
        Self { op, surface, lanes, header, caching: Caching::DEFAULT, offset: 0 }
    }

    /// A fence with a response. Where [`crate::Target::has_local_fence`], `local` selects local memory alone.
    pub const fn fence(local: bool) -> Self {
        let surface = if local { Surface::Local } else { Surface::Bound(0) };
        Self::new(MessageOp::Fence { commit: true, flush: 0 }, surface, 0)
    }

    /// Reads `registers` registers from scratch space, `offset` registers in.
    pub const fn scratch_read(registers: u8, offset: u16) -> Self {
        Self::new(MessageOp::ScratchRead { registers, offset, per_dword: false }, Surface::Bound(0), 0)
    }

    /// Writes `registers` registers to scratch space, `offset` registers in.
    pub const fn scratch_write(registers: u8, offset: u16) -> Self {
        Self::new(MessageOp::ScratchWrite { registers, offset, per_dword: false }, Surface::Bound(0), 0)
    }

    /// With the optional header.
    #[must_use]
    pub const fn with_header(self) -> Self {
        Self { header: true, ..self }
    }

    /// With another policy for the load/store cache.
    #[must_use]
    pub const fn with_caching(self, caching: Caching) -> Self {
        Self { caching, ..self }
    }

    /// With bytes added to each address.
    #[must_use]
    pub const fn with_offset(self, offset: i32) -> Self {
        Self { offset, ..self }
    }

    /// Whether it changes memory.
    pub const fn writes_memory(&self) -> bool {
        use MessageOp::*;
        matches!(
            self.op,
            UntypedWrite { .. }
                | Atomic { .. }
                | ByteWrite { .. }
                | DwordWrite { .. }
                | QwordWrite { .. }
                | BlockWrite { .. }
                | TransposedWrite { .. }
                | Block2dWrite { .. }
                | ScratchWrite { .. }
                | TypedWrite { .. }
                | MediaWrite { .. }
                | Other { .. }
        )
    }

    /// The registers of each part.
    pub const fn lengths(&self, target: Target) -> Lengths {
        use MessageOp::*;
        let lanes = self.room(target);
        let component = target.registers_for(lanes * self.slot_bytes());
        let (data, response) = match self.op {
            UntypedRead { channels } => (0, channels.count_ones() * component),
            UntypedWrite { channels } => (channels.count_ones() * component, 0),
            Atomic { op, returns, .. } => (op.operand_count() * component, returns as u32 * component),
            ByteRead { .. } => (0, component),
            ByteWrite { .. } => (component, 0),
            DwordRead { count, .. } | QwordRead { count } => (0, count as u32 * component),
            DwordWrite { count } | QwordWrite { count } => (count as u32 * component, 0),
            BlockRead { owords, .. } => (0, target.registers_for(OWORD_BYTES * owords as u32)),
            BlockWrite { owords } => (target.registers_for(OWORD_BYTES * owords as u32), 0),
            ScratchRead { registers, .. } => (0, registers as u32),
            ScratchWrite { registers, .. } => (registers as u32, 0),
            TransposedRead { bytes, count } => (0, target.registers_for(bytes as u32 * count as u32)),
            TransposedWrite { bytes, count } => (target.registers_for(bytes as u32 * count as u32), 0),
            Fence { commit, .. } => (0, (commit || target.has_load_store_cache()) as u32),
            Sample { parameters, channels, .. } => {
                (parameters.saturating_sub(!self.header as u8) as u32 * component, channels as u32 * component)
            }
            TypedWrite { channels, .. } => (channels.count_ones() * component, 0),
            TypedRead { channels, .. } => (0, channels.count_ones() * component),
            SamplerFlush | ImageFence | ScopedFence { .. } => (0, 1),
            MediaRead { registers } | Block2dRead { registers, .. } => (0, registers as u32),
            MediaWrite { registers } | Block2dWrite { registers, .. } => (registers as u32, 0),
            Other { desc, data, .. } => {
                return Lengths {
                    header: desc >> 25 & 0xf,
                    address: 0,
                    data: data as u32,
                    response: desc >> 20 & 0x1f,
                };
            }
            Barrier | EndOfThread => return Lengths { header: 1, address: 0, data: 0, response: 0 },
        };
        let rows = match self.op {
            TypedWrite { coordinates, .. } | TypedRead { coordinates, .. } => coordinates as u32,
            Sample { .. } => !self.header as u32,
            _ => 1,
        };
        let address = rows * target.registers_for(lanes * self.address_bytes());
        Lengths { header: self.header as u32, address, data, response }
    }

    /// The lane to which a byte of the payload belongs. A header, and all of a message without lanes, belong to none.
    pub fn payload_lane(&self, target: Target, byte: u32) -> Option<u32> {
        let Lengths { header, address, .. } = self.lengths(target);
        let byte = byte.checked_sub(header * target.register_bytes())?;
        match byte.checked_sub(address * target.register_bytes()) {
            Some(data) => self.data_lane(target, data),
            None => self.lane_at(target, byte, self.address_bytes()),
        }
    }

    /// The lane to which a byte of the data or of the response belongs, if the message has lanes.
    pub fn data_lane(&self, target: Target, byte: u32) -> Option<u32> {
        self.lane_at(target, byte, self.slot_bytes())
    }

    /// The lane of a byte among components that each start a register, and have `slot` bytes for each lane.
    fn lane_at(&self, target: Target, byte: u32, slot: u32) -> Option<u32> {
        let component = (self.room(target) * slot).next_multiple_of(target.register_bytes());
        Some(byte.checked_rem(component)? / slot).filter(|&lane| lane < self.lanes.into())
    }

    /// The lanes that each component has room for: no fewer than a register has dwords.
    const fn room(&self, target: Target) -> u32 {
        (if self.lanes != 0 && self.lanes < target.native_width() { target.native_width() } else { self.lanes }) as u32
    }

    /// The room that one lane's address takes.
    const fn address_bytes(&self) -> u32 {
        if matches!(self.surface, Surface::A64(_)) { 8 } else { 4 }
    }

    /// The room that one lane takes in each component of the data or the response.
    const fn slot_bytes(&self) -> u32 {
        use MessageOp::*;
        match self.op {
            Atomic { bytes: 5.., .. } | ByteRead { bytes: 5.. } | ByteWrite { bytes: 5.. } => 8,
            QwordRead { .. } | QwordWrite { .. } => 8,
            _ => 4,
        }
    }
}

/// The message types, descriptor bits 18:14, of the first data-cache port and the constant cache.
mod port0 {
    pub const BLOCK_READ: u32 = 0;
    pub const UNALIGNED_BLOCK_READ: u32 = 1;
    pub const DWORD_READ: u32 = 3;
    pub const BYTE_READ: u32 = 4;
    pub const UNTYPED_READ: u32 = 5;
    pub const ATOMIC: u32 = 6;
    pub const FENCE: u32 = 7;
    pub const BLOCK_WRITE: u32 = 8;
    pub const DWORD_WRITE: u32 = 11;
    pub const BYTE_WRITE: u32 = 12;
    pub const UNTYPED_WRITE: u32 = 13;
    /// Marks a scratch block message, whose other bits have their own layout.
    pub const SCRATCH: u32 = 16;
}

/// The message types of the second data-cache port.
mod port1 {
    pub const UNTYPED_READ: u32 = 1;
    pub const ATOMIC: u32 = 2;
    pub const WORD_ATOMIC: u32 = 3;
    pub const UNTYPED_WRITE: u32 = 9;
    pub const A64_SCATTERED_READ: u32 = 0x10;
    pub const A64_UNTYPED_READ: u32 = 0x11;
    pub const A64_ATOMIC: u32 = 0x12;
    pub const A64_WORD_ATOMIC: u32 = 0x13;
    pub const A64_BLOCK_READ: u32 = 0x14;
    pub const A64_BLOCK_WRITE: u32 = 0x15;
    pub const A64_UNTYPED_WRITE: u32 = 0x19;
    pub const A64_SCATTERED_WRITE: u32 = 0x1a;
    pub const FLOAT_ATOMIC: u32 = 0x1b;
    pub const HALF_ATOMIC: u32 = 0x1c;
    pub const A64_FLOAT_ATOMIC: u32 = 0x1d;
    pub const A64_HALF_ATOMIC: u32 = 0x1e;
}

const OWORD_BYTES: u32 = 16;
const FIRST_SPECIAL_INDEX: u8 = 240;
const BINDLESS_INDEX: u8 = 252;
const NON_COHERENT_INDEX: u8 = 253;
const LOCAL_INDEX: u8 = 254;
const COHERENT_INDEX: u8 = 255;
const GATEWAY_BARRIER: u32 = 4;
/// Asks the thread spawner to end the thread and leave its URB handle alone. The gateway takes the same bits.
const SPAWNER_END: u32 = 0x10;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_follow_the_size_of_a_register() {
        let store =
            |lanes| Message::new(MessageOp::UntypedWrite { channels: 7 }, Surface::A64(Coherence::Coherent), lanes);
        let parts = |lengths: Lengths| (lengths.address, lengths.data);
        assert_eq!(parts(store(16).lengths(Target::TGL)), (4, 6));
        assert_eq!(parts(store(16).lengths(Target::BMG)), (2, 3));
        // Eight lanes take the room of sixteen.
        assert_eq!(parts(store(8).lengths(Target::BMG)), (2, 3));
        assert_eq!([28, 32, 68].map(|byte| store(8).data_lane(Target::BMG, byte)), [Some(7), None, Some(1)]);
    }
}
