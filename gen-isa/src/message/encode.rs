//! From a [`Message`] to its descriptors.

use super::MessageError::{Invalid, Unsupported};
use super::*;
use crate::{Descriptor, Generation, SendInfo, Sfid, Target};

pub(super) type Result<T> = core::result::Result<T, MessageError>;

pub(super) fn require(holds: bool, error: MessageError) -> Result<()> {
    if holds { Ok(()) } else { Err(error) }
}

/// The logarithm of a power of two up to `most`.
fn log2(value: u8, most: u8, what: &'static str) -> Result<u32> {
    require(value.is_power_of_two() && value <= most, Invalid(what)).map(|()| value.ilog2())
}

impl Message {
    /// The descriptors for sending the whole payload from one register range.
    ///
    /// # Errors
    /// The target does not have the message, or its numbers are out of range. The load/store cache takes its data only
    /// from a second range.
    pub fn send_info(&self, target: Target) -> Result<SendInfo> {
        let is_whole = !self.uses_load_store_cache(target) || self.lengths(target).data == 0;
        require(is_whole, Unsupported("such message with its data behind its addresses"))?;
        self.describe(target, self.lengths(target).payload(), 0)
    }

    /// The descriptors for sending the header and addresses from one register range, and the data from another.
    ///
    /// # Errors
    /// As for [`Message::send_info`], or there is data and the target has no split sends.
    pub fn split_send_info(&self, target: Target) -> Result<SendInfo> {
        let lengths = self.lengths(target);
        require(target.has_split_send() || lengths.data == 0, Unsupported("split sends"))?;
        self.describe(target, lengths.header + lengths.address, lengths.data)
    }

    fn describe(&self, target: Target, src0: u32, src1: u32) -> Result<SendInfo> {
        let (mut info, most) = match self.uses_load_store_cache(target) {
            true => (self.cache_function(target)?, 32),
            false => (self.port_function(target)?, 16),
        };
        let response = self.lengths(target).response;
        require(src0 <= 15 && src1 < most && response <= most, Invalid("length"))?;
        // The field stops at 31, which also stands for 32.
        info.desc = Descriptor::Imm(info.desc.bits().unwrap_or(0) | src0 << 25 | response.min(31) << 20);
        match &mut info.ex_desc {
            Descriptor::Imm(word) => *word |= src1 << 6,
            Descriptor::Address(_) => info.ex_desc_bits = Some(info.ex_desc_bits.unwrap_or(0) | src1 << 6),
        }
        Ok(if self.op == MessageOp::EndOfThread { info.ending_thread() } else { info })
    }

    /// The receiver and the descriptors, less the lengths, of a message that the load/store cache does not serve.
    fn port_function(&self, target: Target) -> Result<SendInfo> {
        require(self.offset == 0, Invalid("offset"))?;
        let (sfid, function) = self.function(target)?;
        let ex_desc =
            if let Surface::Bindless(dword) = self.surface { Descriptor::Address(dword) } else { Descriptor::Imm(0) };
        Ok(SendInfo::new(sfid, Descriptor::Imm(u32::from(self.header) << 19 | function), ex_desc))
    }

    /// The receiver and descriptor bits 18:0.
    pub(super) fn function(&self, target: Target) -> Result<(Sfid, u32)> {
        let usual = Self::new(self.op, self.surface, self.lanes);
        let fits = self.lanes.count_ones() <= 1 && self.lanes <= 2 * target.native_width();
        require(self.lanes == usual.lanes && fits, Invalid("number of lanes"))?;
        require(self.header || !usual.header, Invalid("lack of a header"))?;
        let (sfid, kind, control) = match (self.op, self.surface) {
            (MessageOp::Barrier, _) => return Ok((Sfid::GATEWAY, GATEWAY_BARRIER)),
            (MessageOp::EndOfThread, _) if target.has_counted_barriers() => return Ok((Sfid::GATEWAY, SPAWNER_END)),
            (MessageOp::EndOfThread, _) => return Ok((Sfid::THREAD_SPAWNER, SPAWNER_END)),
            (MessageOp::Other { sfid, desc, .. }, _) => return Ok((sfid, desc & !(0x1ff << 20))),
            _ if let Some(function) = self.image_function(target)? => return Ok(function),
            _ if !target.has_data_port() => return Err(Unsupported("data port")),
            (MessageOp::ScratchRead { registers, offset, per_dword }, _)
            | (MessageOp::ScratchWrite { registers, offset, per_dword }, _) => {
                let size = log2(registers, target.max_scratch_block() as u8, "block size")?;
                let size = if target.generation() >= Generation::Gen8 { size } else { u32::from(registers) - 1 };
                require(offset < 1 << 12, Invalid("scratch offset"))?;
                let mode = u32::from(self.writes_memory()) << 17 | u32::from(per_dword) << 16;
                return Ok((Sfid::DATA_CACHE0, port0::SCRATCH << 14 | mode | size << 12 | u32::from(offset)));
            }
            (_, Surface::A64(_)) => self.a64_function(target).map(|(kind, bits)| (Sfid::DATA_CACHE1, kind, bits))?,
            _ => self.a32_function(target)?,
        };
        Ok((sfid, kind << 14 | control << 8 | u32::from(self.binding_table_index(target)?)))
    }

    pub(super) fn binding_table_index(&self, target: Target) -> Result<u8> {
        Ok(match self.surface {
            Surface::Bound(index) => require(index < FIRST_SPECIAL_INDEX, Invalid("surface")).map(|()| index)?,
            Surface::Local if matches!(self.op, MessageOp::Fence { .. }) && !target.has_local_fence() => 0,
            Surface::Local => LOCAL_INDEX,
            Surface::Stateless(Coherence::Coherent) | Surface::A64(Coherence::Coherent) => COHERENT_INDEX,
            Surface::Stateless(Coherence::NonCoherent) | Surface::A64(Coherence::NonCoherent) => {
                require(target.has_data_cache1(), Unsupported("non-coherent stateless access"))?;
                NON_COHERENT_INDEX
            }
            Surface::Bindless(_) if target.has_load_store_cache() => BINDLESS_INDEX,
            Surface::Bindless(_) | Surface::Scratch(_) => return Err(Invalid("surface")),
        })
    }

    /// The receiver, message type and control bits of a message with 32-bit addresses.
    fn a32_function(&self, target: Target) -> Result<(Sfid, u32, u32)> {
        use MessageOp::*;
        let simd16 = u32::from(self.lanes == 16);
        let cache = |constant| if constant { Sfid::CONSTANT_CACHE } else { Sfid::DATA_CACHE0 };
        let untyped = |first, second, control| match target.has_data_cache1() {
            true => (Sfid::DATA_CACHE1, second, control),
            false => (Sfid::DATA_CACHE0, first, control),
        };
        Ok(match self.op {
            UntypedRead { channels } => untyped(port0::UNTYPED_READ, port1::UNTYPED_READ, self.untyped(channels)?),
            UntypedWrite { channels } => untyped(port0::UNTYPED_WRITE, port1::UNTYPED_WRITE, self.untyped(channels)?),
            Atomic { op, bytes, returns } => {
                let kind = match (bytes, op.is_float()) {
                    (4, false) => port1::ATOMIC,
                    (2, false) => port1::WORD_ATOMIC,
                    (4, true) => port1::FLOAT_ATOMIC,
                    (2, true) => port1::HALF_ATOMIC,
                    _ => return Err(Invalid("size of atomic")),
                };
                untyped(port0::ATOMIC, kind, atomic(target, op, bytes, returns)? | (1 - simd16) << 4)
            }
            ByteRead { bytes } => (cache(false), port0::BYTE_READ, log2(bytes, 4, "size")? << 2 | simd16),
            ByteWrite { bytes } => (cache(false), port0::BYTE_WRITE, log2(bytes, 4, "size")? << 2 | simd16),
            DwordRead { count: 1, constant } => (cache(constant), port0::DWORD_READ, 2 | simd16),
            DwordWrite { count: 1 } => (cache(false), port0::DWORD_WRITE, 2 | simd16),
            BlockRead { owords, aligned, constant } => {
                let kind = if aligned { port0::BLOCK_READ } else { port0::UNALIGNED_BLOCK_READ };
                (cache(constant), kind, self.block_size(target, owords)?)
            }
            BlockWrite { owords } => (cache(false), port0::BLOCK_WRITE, self.block_size(target, owords)?),
            Fence { commit, flush } if flush < 32 => {
                (cache(false), port0::FENCE, u32::from(commit) << 5 | u32::from(flush))
            }
            _ => return Err(Invalid("form with 32-bit addresses")),
        })
    }

    /// The message type and control bits of a message with 64-bit addresses.
    fn a64_function(&self, target: Target) -> Result<(u32, u32)> {
        use MessageOp::*;
        require(target.has_a64(), Unsupported("64-bit addresses"))?;
        require(!self.header || self.lanes == 0, Invalid("header with 64-bit addresses"))?;
        require(self.lanes < 16 || target.has_a64_simd16(), Unsupported("SIMD16 messages with 64-bit addresses"))?;
        let scattered = |element: u32, count: u8, most: u8| {
            let kind = if self.writes_memory() { port1::A64_SCATTERED_WRITE } else { port1::A64_SCATTERED_READ };
            Ok((kind, u32::from(self.lanes == 16) << 4 | log2(count, most, "size")? << 2 | element))
        };
        match self.op {
            UntypedRead { channels } => Ok((port1::A64_UNTYPED_READ, self.untyped(channels)?)),
            UntypedWrite { channels } => Ok((port1::A64_UNTYPED_WRITE, self.untyped(channels)?)),
            Atomic { op, bytes, returns } => {
                require(self.lanes == 8, Unsupported("SIMD16 atomics with 64-bit addresses"))?;
                let kind = match (bytes, op.is_float()) {
                    (4 | 8, false) => port1::A64_ATOMIC,
                    (2, false) => port1::A64_WORD_ATOMIC,
                    (4, true) => port1::A64_FLOAT_ATOMIC,
                    (2, true) => port1::A64_HALF_ATOMIC,
                    _ => return Err(Invalid("size of atomic")),
                };
                Ok((kind, atomic(target, op, bytes, returns)? | u32::from(bytes == 8) << 4))
            }
            ByteRead { bytes } | ByteWrite { bytes } => scattered(0, bytes, 8),
            DwordRead { count, constant: false } | DwordWrite { count } => scattered(1, count, 8),
            QwordRead { count } | QwordWrite { count } => scattered(2, count, 4),
            BlockRead { owords, aligned, constant: false } => {
                Ok((port1::A64_BLOCK_READ, u32::from(!aligned) << 3 | self.block_size(target, owords)?))
            }
            BlockWrite { owords } => Ok((port1::A64_BLOCK_WRITE, self.block_size(target, owords)?)),
            _ => Err(Invalid("form with 64-bit addresses")),
        }
    }

    /// The control bits of an untyped read or write, whose mask bits disable channels.
    fn untyped(&self, channels: u8) -> Result<u32> {
        let contiguous = matches!(channels, 1 | 3 | 7 | 15);
        require(contiguous || (matches!(channels, 1..16) && !self.writes_memory()), Invalid("channel mask"))?;
        Ok(if self.lanes == 16 { 1 << 4 } else { 2 << 4 } | u32::from(!channels & 15))
    }

    fn block_size(&self, target: Target, owords: u8) -> Result<u32> {
        let most = if self.surface == Surface::Local && target.has_local_fence() { 16 } else { 8 };
        log2(owords, most, "block size").map(|size| if size == 0 { 0 } else { size + 1 })
    }
}

/// The control bits that all atomics share.
fn atomic(target: Target, op: AtomicOp, bytes: u8, returns: bool) -> Result<u32> {
    require(!op.is_float() || target.has_float_atomics(), Unsupported("float atomics"))?;
    require(!matches!(op, AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::Load), Unsupported("such atomic operation"))?;
    require(bytes != 2 || target.has_word_atomics(), Unsupported("16-bit atomics"))?;
    Ok(u32::from(returns) << 5 | op as u32 & 15)
}
