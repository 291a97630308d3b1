//! The descriptors of the load/store cache, which serves memory from Xe-HPG on.
//!
//! Sources: IGA's `MessageDecoderLSC.cpp`, and IGC's `TranslateSendLdStLsc.cpp`.

use super::MessageError::{Invalid, Unsupported};
use super::MessageOp::*;
use super::encode::{Result, require};
use super::{AtomicOp, COHERENT_INDEX, Coherence, FIRST_SPECIAL_INDEX, Message, MessageOp, Surface};
use crate::{Descriptor, Generation, SendInfo, Sfid, Target};

/// What L1 and L3 keep of an access. It is Xe2's code, whose lowest bit Xe-HPG lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caching(u8);

impl Caching {
    /// As the surface's state says.
    pub const DEFAULT: Self = Self(0);
    /// Neither keeps it.
    pub const UNCACHED: Self = Self(2);
    /// Only L3 keeps it.
    pub const L3_ONLY: Self = Self(4);
    /// Both keep what is loaded, and a store is written through L1.
    pub const CACHED: Self = Self(8);
    /// From Xe2: both keep what is loaded, and take it never to change.
    pub const CONSTANT: Self = Self(9);
    /// Both keep what is stored, and write it back later.
    pub const WRITE_BACK: Self = Self(14);

    /// Whether a store with this policy is stated to bypass L1.
    pub const fn bypasses_l1(self) -> bool {
        matches!(self, Self::UNCACHED | Self::L3_ONLY)
    }
}

/// Who sees a thread's accesses in order once a fence is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The work group.
    Group,
    /// The threads that share its L1.
    Local,
    /// Those that share its L3.
    Tile,
    /// The GPU.
    Gpu,
    /// All GPUs.
    Gpus,
    /// The host too, which then sees this thread's writes.
    SystemRelease,
    /// The host too, whose writes this thread then sees.
    SystemAcquire,
}

/// What a fence does to the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flush {
    /// Nothing.
    None,
    /// Writes dirty lines back, and drops all.
    Evict,
    /// Drops the clean lines.
    Invalidate,
    /// Drops all, dirty or not.
    Discard,
    /// Writes dirty lines back.
    Clean,
    /// Flushes L3.
    L3,
    /// Nothing, but the scope is kept, where `None` lets the hardware narrow it.
    Wait,
}

const SCOPES: [Scope; 7] = {
    use Scope::*;
    [Group, Local, Tile, Gpu, Gpus, SystemRelease, SystemAcquire]
};
const FLUSHES: [Flush; 7] = {
    use Flush::*;
    [None, Evict, Invalidate, Discard, Clean, L3, Wait]
};

/// The operations, descriptor bits 5:0.
const LOAD: u32 = 0;
const LOAD_CHANNELS: u32 = 2;
const LOAD_2D: u32 = 3;
const STORE: u32 = 4;
const STORE_CHANNELS: u32 = 6;
const STORE_2D: u32 = 7;
const FIRST_ATOMIC: u32 = 8;
const FENCE: u32 = 0x1f;
const ATOMICS: [AtomicOp; 19] = {
    use AtomicOp::*;
    [
        Inc,
        Dec,
        Load,
        Exchange,
        Add,
        Sub,
        IMin,
        IMax,
        UMin,
        UMax,
        CompareExchange,
        FAdd,
        FSub,
        FMin,
        FMax,
        FCompareExchange,
        And,
        Or,
        Xor,
    ]
};

/// The sizes of an address, bits 8:7.
const A32: u32 = 2 << 7;
const A64: u32 = 3 << 7;
/// By the code in bits 11:9, the bytes of an element. The last two are widened to a dword in the registers.
const ELEMENT_BYTES: [u8; 6] = [1, 2, 4, 8, 1, 2];
/// By the code in bits 14:12, the elements at each address.
const COUNTS: [u8; 8] = [1, 2, 3, 4, 8, 16, 32, 64];
const TRANSPOSED: u32 = 1 << 15;
const PACKED: u32 = 1 << 7;
/// The kinds of surface, bits 30:29.
const FLAT: u32 = 0;
const BINDLESS: u32 = 1;
const SCRATCH: u32 = 2;
const BOUND: u32 = 3;

fn code_of<T: PartialEq>(table: &[T], value: T, what: &'static str) -> Result<u32> {
    table.iter().position(|known| *known == value).map(|code| code as u32).ok_or(Invalid(what))
}

/// The data size of elements that each have at least a dword in the registers.
fn widened(bytes: u8) -> Result<u32> {
    Ok((2 + code_of(&ELEMENT_BYTES[2..], bytes, "size")?) << 9)
}

fn vector(bytes: u8, count: u8) -> Result<u32> {
    Ok(widened(bytes)? | code_of(&COUNTS, count, "number of elements")? << 12)
}

impl Message {
    /// The fence that makes a thread's accesses to global memory, or to images if `typed`, visible to the whole GPU, and
    /// the GPU's to it. It is the one that IGC sends.
    pub fn device_fence(target: Target, typed: bool) -> Self {
        let scope = if target.generation() >= Generation::Xe2 { Scope::Gpu } else { Scope::Tile };
        let flush = if typed || target == Target::DG2 { Flush::Evict } else { Flush::Invalidate };
        Self::new(ScopedFence { scope, flush, typed }, Surface::Bound(0), 0)
    }

    /// Whether the load/store cache serves it on the target.
    pub const fn uses_load_store_cache(&self, target: Target) -> bool {
        match self.op {
            TransposedRead { .. } | TransposedWrite { .. } | Block2dRead { .. } | Block2dWrite { .. } => true,
            ScopedFence { .. } => true,
            UntypedRead { .. } | UntypedWrite { .. } | ByteRead { .. } | ByteWrite { .. } | Atomic { .. } => {
                target.has_load_store_cache()
            }
            QwordRead { .. } | QwordWrite { .. } | Fence { .. } | ImageFence => target.has_load_store_cache(),
            TypedRead { .. } | TypedWrite { .. } | MediaRead { .. } | MediaWrite { .. } => !target.has_data_port(),
            _ => false,
        }
    }

    /// The offsets that a message to `surface` can add to its addresses, if they are multiples of 4.
    pub fn offsets(target: Target, surface: Surface) -> core::ops::Range<i32> {
        let bits = match surface {
            _ if !target.has_message_offsets() => return 0..1,
            Surface::Bound(_) | Surface::Stateless(_) => 12,
            Surface::Bindless(_) | Surface::Scratch(_) => 17,
            Surface::Local | Surface::A64(_) => 20,
        };
        -(1 << (bits - 1))..1 << (bits - 1)
    }

    /// The receiver and the descriptors, less the lengths.
    pub(super) fn cache_function(&self, target: Target) -> Result<SendInfo> {
        require(target.has_load_store_cache(), Unsupported("load/store cache"))?;
        require(self.header == (self.lanes == 0), Invalid("header"))?;
        require(self.lanes <= 2 * target.native_width(), Unsupported("messages of so many lanes"))?;
        let typed = match self.op {
            Fence { .. } if self.surface == Surface::Local => {
                let op = ScopedFence { scope: Scope::Group, flush: Flush::None, typed: false };
                return Self { op, ..*self }.cache_function(target);
            }
            Fence { .. } | ImageFence => {
                return Self::device_fence(target, self.op == ImageFence).cache_function(target);
            }
            ScopedFence { typed, .. } => typed,
            op => matches!(op, TypedRead { .. } | TypedWrite { .. } | MediaRead { .. } | MediaWrite { .. }),
        };
        let sfid = match self.surface {
            Surface::Local => require(!typed, Invalid("surface")).map(|()| Sfid::LOCAL_MEMORY)?,
            _ if typed => Sfid::TYPED_MEMORY,
            _ => Sfid::GLOBAL_MEMORY,
        };
        if let ScopedFence { scope, flush, .. } = self.op {
            let desc = FENCE | (scope as u32) << 9 | (flush as u32) << 12;
            return Ok(SendInfo::new(sfid, Descriptor::Imm(desc), Descriptor::Imm(0)));
        }
        require(self.caching.0 & 1 == 0 || target.generation() >= Generation::Xe2, Unsupported("constant caching"))?;
        self.addressed(target, sfid, self.operation(target)? | u32::from(self.caching.0) << 16)
    }

    /// Descriptor bits 15:0.
    fn operation(&self, target: Target) -> Result<u32> {
        let address = if matches!(self.surface, Surface::A64(_)) { A64 } else { A32 };
        let [plain, masked, rectangle] =
            if self.writes_memory() { [STORE, STORE_CHANNELS, STORE_2D] } else { [LOAD, LOAD_CHANNELS, LOAD_2D] };
        let block_2d = |bytes: u8| {
            require(target.has_2d_blocks(), Unsupported("2D block messages"))?;
            require(address == A64, Invalid("surface"))?;
            Ok(rectangle | code_of(&ELEMENT_BYTES, bytes, "size")? << 9)
        };
        Ok(match self.op {
            UntypedRead { channels: channels @ (1 | 3 | 7 | 15 | 255) }
            | UntypedWrite { channels: channels @ (1 | 3 | 7 | 15 | 255) } => {
                plain | address | vector(4, channels.count_ones() as u8)?
            }
            UntypedRead { channels }
            | UntypedWrite { channels }
            | TypedRead { channels, .. }
            | TypedWrite { channels, .. } => {
                require(matches!(channels, 1..16), Invalid("channel mask"))?;
                masked | address | widened(4)? | u32::from(channels) << 12
            }
            ByteRead { bytes } | ByteWrite { bytes } => plain | address | widened(bytes)?,
            QwordRead { count: count @ 1..=4 } | QwordWrite { count: count @ 1..=4 } => {
                plain | address | vector(8, count)?
            }
            TransposedRead { bytes: bytes @ (4 | 8), count } | TransposedWrite { bytes: bytes @ (4 | 8), count } => {
                plain | address | vector(bytes, count)? | TRANSPOSED
            }
            Atomic { op, bytes: bytes @ (2 | 4 | 8), .. } => {
                let code = code_of(&ATOMICS, op, "").map_err(|_| Unsupported("such atomic operation"))?;
                (FIRST_ATOMIC + code) | address | widened(bytes)?
            }
            Block2dRead { bytes, transposed, packed, .. } => {
                block_2d(bytes)? | (u32::from(transposed) * TRANSPOSED) | (u32::from(packed) * PACKED)
            }
            Block2dWrite { bytes, .. } => block_2d(bytes)?,
            MediaRead { .. } | MediaWrite { .. } => rectangle,
            _ => return Err(Invalid("size")),
        })
    }

    /// With the surface and the offset.
    fn addressed(&self, target: Target, sfid: Sfid, function: u32) -> Result<SendInfo> {
        let is_2d = matches!(self.op, Block2dRead { .. } | Block2dWrite { .. });
        require(Self::offsets(target, self.surface).contains(&self.offset), Invalid("offset"))?;
        require(self.offset % 4 == 0 || is_2d, Invalid("offset"))?;
        let offset = self.offset as u32;
        let bound = |index: u8| (BOUND, Descriptor::Imm(u32::from(index) << 24 | (offset & 0xfff) << 12));
        let (kind, ex_desc) = match self.surface {
            Surface::A64(_) | Surface::Local if sfid != Sfid::TYPED_MEMORY => (FLAT, Descriptor::Imm(offset << 12)),
            Surface::Bound(index @ ..FIRST_SPECIAL_INDEX) => bound(index),
            Surface::Stateless(_) => bound(COHERENT_INDEX),
            Surface::Bindless(dword) => (BINDLESS, Descriptor::Address(dword)),
            Surface::Scratch(dword) => (SCRATCH, Descriptor::Address(dword)),
            _ => return Err(Invalid("surface")),
        };
        let mut info = SendInfo::new(sfid, Descriptor::Imm(function | kind << 29), ex_desc);
        // Bits 18:16 name the dword of `a0`, so the offset goes round them.
        info.ex_desc_bits = ex_desc.bits().is_none().then_some(offset >> 4 << 19 | (offset & 15) << 12);
        Ok(info)
    }
}

/// The message of a send of `width` lanes to one of the cache's units.
pub(super) fn decode(target: Target, info: &SendInfo, width: u8) -> Option<Message> {
    let (desc, stated) = (info.desc.bits()?, info.stated_ex_desc().unwrap_or(0));
    let (is_local, is_typed) = (info.sfid == Sfid::LOCAL_MEMORY, info.sfid == Sfid::TYPED_MEMORY);
    if desc & 0x3f == FENCE {
        let (scope, flush) = (*SCOPES.get(desc as usize >> 9 & 7)?, *FLUSHES.get(desc as usize >> 12 & 7)?);
        let surface = if is_local { Surface::Local } else { Surface::Bound(0) };
        return Some(Message::new(ScopedFence { scope, flush, typed: is_typed }, surface, 0));
    }
    let lanes = width.max(target.native_width());
    let op = if is_typed { typed_op(target, info, lanes)? } else { untyped_op(info)? };
    let is_wide = desc & A64 == A64 || matches!(op, Block2dRead { .. } | Block2dWrite { .. });
    let beside_address = (stated as i32) >> 19 << 4 | (stated >> 12 & 15) as i32;
    let (surface, offset) = match (desc >> 29 & 3, info.ex_desc) {
        (FLAT, Descriptor::Imm(word)) if is_local => (Surface::Local, (word as i32) >> 12),
        (FLAT, Descriptor::Imm(word)) if is_wide => (Surface::A64(Coherence::Coherent), (word as i32) >> 12),
        (BOUND, Descriptor::Imm(word)) => match ((word >> 24) as u8, (word as i32) << 8 >> 20) {
            (COHERENT_INDEX, offset) => (Surface::Stateless(Coherence::Coherent), offset),
            (index, offset) => (Surface::Bound(index), offset),
        },
        (BINDLESS, Descriptor::Address(dword)) => (Surface::Bindless(dword), beside_address),
        (SCRATCH, Descriptor::Address(dword)) => (Surface::Scratch(dword), beside_address),
        _ => return None,
    };
    let message = Message { caching: Caching((desc >> 16 & 15) as u8), offset, ..Message::new(op, surface, lanes) };
    let same_address_size = message.lanes == 0 && !matches!(op, TransposedRead { .. } | TransposedWrite { .. })
        || desc & A64 == if matches!(surface, Surface::A64(_)) { A64 } else { A32 };
    (same_address_size && message.cache_function(target).is_ok_and(|it| it.sfid == info.sfid)).then_some(message)
}

fn untyped_op(info: &SendInfo) -> Option<MessageOp> {
    let desc = info.desc.bits()?;
    let (size, count) = (desc as usize >> 9 & 7, COUNTS[desc as usize >> 12 & 7]);
    let (bytes, channels, transposed) = (*ELEMENT_BYTES.get(size)?, (desc >> 12 & 15) as u8, desc & TRANSPOSED != 0);
    let (received, sent) = (info.response_registers()? as u8, info.src1_registers().unwrap_or(0) as u8);
    let first_channels = || (count <= 8).then(|| u8::MAX >> (8 - count));
    Some(match (desc & 0x3f, size) {
        (LOAD_2D, 0..4) => {
            let registers = received + u8::from(received == 31);
            Block2dRead { bytes, transposed, packed: desc & PACKED != 0, registers }
        }
        (STORE_2D, 0..4) if desc & (TRANSPOSED | PACKED) == 0 => Block2dWrite { bytes, registers: sent },
        (LOAD_CHANNELS, 2) => UntypedRead { channels },
        (STORE_CHANNELS, 2) => UntypedWrite { channels },
        (LOAD, 2 | 3) if transposed => TransposedRead { bytes, count },
        (STORE, 2 | 3) if transposed => TransposedWrite { bytes, count },
        _ if transposed => return None,
        (LOAD, 2) => UntypedRead { channels: first_channels()? },
        (STORE, 2) => UntypedWrite { channels: first_channels()? },
        (LOAD, 3) => QwordRead { count },
        (STORE, 3) => QwordWrite { count },
        (LOAD, 4..) if count == 1 => ByteRead { bytes },
        (STORE, 4..) if count == 1 => ByteWrite { bytes },
        (code, 2..) if count == 1 => {
            Atomic { op: *ATOMICS.get(code.checked_sub(FIRST_ATOMIC)? as usize)?, bytes, returns: received != 0 }
        }
        _ => return None,
    })
}

fn typed_op(target: Target, info: &SendInfo, lanes: u8) -> Option<MessageOp> {
    let (desc, more) = (info.desc.bits()?, info.src1_registers().unwrap_or(0));
    let (channels, sent) = ((desc >> 12 & 15) as u8, info.src0_registers()? + more);
    let components = (sent / target.registers_for(4 * u32::from(lanes))) as u8;
    let op = match desc & 0x3f {
        LOAD_CHANNELS => TypedRead { coordinates: components, channels },
        STORE_CHANNELS => TypedWrite {
            coordinates: components.checked_sub(channels.count_ones() as u8)?,
            channels,
            high_slots: false,
        },
        LOAD_2D => MediaRead { registers: info.response_registers()? as u8 },
        STORE_2D => MediaWrite { registers: sent.checked_sub(1)? as u8 },
        _ => return None,
    };
    Some(op)
        .filter(|op| !matches!(op, TypedRead { coordinates: 0 | 5.., .. } | TypedWrite { coordinates: 0 | 5.., .. }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Descriptors from IGC's code, each with its width and the length of its second payload.
    #[test]
    fn descriptors_are_igcs() {
        let (flat, bti, scratch) = (Surface::A64(Coherence::Coherent), Surface::Bound, Surface::Scratch(2));
        let at = |op, surface, lanes| Message::new(op, surface, lanes);
        let (dword, cas) =
            (UntypedRead { channels: 1 }, Atomic { op: AtomicOp::CompareExchange, bytes: 8, returns: true });
        let spill = at(TransposedWrite { bytes: 4, count: 64 }, scratch, 0).with_offset(-0xffc0);
        let texels = TypedWrite { coordinates: 2, channels: 15, high_slots: false };
        let rows = [
            (Target::DG2, 0x6428_0500, 0x0100_0000, at(dword, bti(1), 16).with_caching(Caching::CACHED)),
            (Target::DG2, 0x0800_0590, 2 << 6, at(Atomic { op: AtomicOp::UMin, bytes: 4, returns: false }, flat, 16)),
            (Target::DG2, 0x0210_141f, 0, Message::device_fence(Target::DG2, true)),
            (Target::BMG, 0x0820_0b80, 0x4000, at(ByteRead { bytes: 2 }, flat, 32).with_offset(4)),
            (Target::BMG, 0x0440_0712, 8 << 6, at(cas, Surface::Local, 32)),
            (Target::BMG, 0x4200_f504, 0x8020_0000 | 4 << 6, spill),
            (Target::BMG, 0x6800_f506, 0x0200_0000 | 8 << 6, at(texels, bti(2), 32)),
        ];
        for (target, desc, ex_desc, message) in rows {
            let info = message.split_send_info(target).unwrap();
            assert_eq!((info.desc.bits(), info.stated_ex_desc()), (Some(desc), Some(ex_desc)), "{message}");
            assert_eq!(decode(target, &info, message.lanes.max(1)), Some(message));
        }
    }
}
