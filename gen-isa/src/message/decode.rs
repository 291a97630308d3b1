//! From a descriptor to its [`Message`].

use super::MessageOp::*;
use super::*;
use crate::{Descriptor, Generation, Instruction, SendInfo, Sfid, Target};

impl Message {
    /// The message that a descriptor asks of `sfid`, if it is one of ours and the target has it.
    ///
    /// The descriptor's lengths are looked at only for messages to images: compare them with [`Message::lengths`].
    pub fn decode(target: Target, sfid: Sfid, desc: u32) -> Option<Self> {
        // The load/store cache takes the width from the instruction. Here the registers of addresses tell it.
        let address_bytes = if desc >> 7 & 3 == 3 { 8 } else { 4 };
        let width = ((desc >> 25 & 0xf) * target.register_bytes() / address_bytes).min(32) as u8;
        Self::of_send(target, &SendInfo::new(sfid, Descriptor::Imm(desc), Descriptor::Imm(0)), width)
    }

    /// The message of a send whose descriptor is in the instruction.
    pub fn of(target: Target, instruction: &Instruction) -> Option<Self> {
        let mut info = instruction.send_info()?;
        if instruction.src[1].is_null() && !target.has_load_store_cache() {
            info.ex_desc = Descriptor::Imm(0);
        }
        Self::of_send(target, &info, instruction.state.width)
    }

    /// The message that a send of `width` lanes asks for, if its descriptor is an immediate.
    pub fn of_send(target: Target, info: &SendInfo, width: u8) -> Option<Self> {
        if info.sfid >= Sfid::TYPED_MEMORY && target.has_load_store_cache() {
            return cache::decode(target, info, width);
        }
        let (sfid, desc, more) = (info.sfid, info.desc.bits()?, info.src1_registers().unwrap_or(0));
        let (kind, control) = (desc >> 14 & 0x1f, desc >> 8 & 0x3f);
        let header = desc >> 19 & 1 != 0;
        let a64 =
            sfid == Sfid::DATA_CACHE1 && kind >= 0x10 && !matches!(kind, port1::FLOAT_ATOMIC | port1::HALF_ATOMIC);
        let (op, lanes) = match sfid {
            Sfid::GATEWAY if desc & 7 == GATEWAY_BARRIER => return Some(Self::BARRIER),
            Sfid::GATEWAY if desc & 7 == 0 && target.has_counted_barriers() => return Some(Self::END_OF_THREAD),
            Sfid::THREAD_SPAWNER if desc & 1 == 0 && !target.has_counted_barriers() => {
                return Some(Self::END_OF_THREAD);
            }
            _ if sfid != Sfid::SAMPLER && !target.has_data_port() => return None,
            Sfid::DATA_CACHE0 if kind & port0::SCRATCH != 0 => return scratch(target, desc).filter(|_| header),
            Sfid::DATA_CACHE0 => first_port(kind, control, false)?,
            Sfid::CONSTANT_CACHE => first_port(kind, control, true)?,
            Sfid::SAMPLER => image::of_sampler(target, desc, more)?,
            Sfid::RENDER_CACHE => image::of_port(target, desc, more)?,
            Sfid::DATA_CACHE1 => second_port(kind, control).or_else(|| image::of_port(target, desc, more))?,
            _ => return None,
        };
        let stateless = if a64 { Surface::A64 } else { Surface::Stateless };
        let surface = match desc as u8 {
            COHERENT_INDEX => stateless(Coherence::Coherent),
            NON_COHERENT_INDEX => stateless(Coherence::NonCoherent),
            _ if a64 => return None,
            LOCAL_INDEX => Surface::Local,
            BINDLESS_INDEX if let Descriptor::Address(dword) = info.ex_desc => Surface::Bindless(dword),
            index => Surface::Bound(index),
        };
        let message = Self { lanes, header, ..Self::new(op, surface, lanes) };
        // Haswell still serves media blocks where Ivy Bridge does, and Linux's kernel that clears registers sends them there.
        let is_kept = matches!(op, MediaRead { .. } | MediaWrite { .. }) && target.generation() == Generation::Gen75;
        let is_ours = message.function(target).is_ok_and(|(receiver, _)| receiver == sfid || is_kept);
        (is_ours && !message.uses_load_store_cache(target)).then_some(message)
    }
}

fn scratch(target: Target, desc: u32) -> Option<Message> {
    let size = (desc >> 12 & 3) as u8;
    let registers = if target.generation() >= Generation::Gen8 { 1 << size } else { size + 1 };
    let (offset, per_dword) = (desc as u16 & 0xfff, desc >> 16 & 1 != 0);
    let op = match desc >> 17 & 1 {
        0 => ScratchRead { registers, offset, per_dword },
        _ => ScratchWrite { registers, offset, per_dword },
    };
    registers.is_power_of_two().then_some(Message::new(op, Surface::Bound(0), 0))
}

/// The operation and lanes of a message to the first data-cache port or the constant cache.
fn first_port(kind: u32, control: u32, constant: bool) -> Option<(MessageOp, u8)> {
    let (lanes, size) = (8 << (control & 1), 1 << (control >> 2 & 3));
    Some(match kind {
        port0::BLOCK_READ | port0::UNALIGNED_BLOCK_READ => {
            (BlockRead { owords: owords(control)?, aligned: kind == port0::BLOCK_READ, constant }, 0)
        }
        port0::BLOCK_WRITE => (BlockWrite { owords: owords(control)? }, 0),
        port0::DWORD_READ if control & 2 != 0 => (DwordRead { count: size, constant }, lanes),
        port0::DWORD_WRITE if control & 2 != 0 => (DwordWrite { count: size }, lanes),
        port0::BYTE_READ => (ByteRead { bytes: size }, lanes),
        port0::BYTE_WRITE => (ByteWrite { bytes: size }, lanes),
        port0::UNTYPED_READ => second_port(port1::UNTYPED_READ, control)?,
        port0::UNTYPED_WRITE => second_port(port1::UNTYPED_WRITE, control)?,
        port0::ATOMIC => second_port(port1::ATOMIC, control)?,
        port0::FENCE => (Fence { commit: control & 0x20 != 0, flush: control as u8 & 0x1f }, 0),
        _ => return None,
    })
}

/// The operation and lanes of a message to the second data-cache port.
fn second_port(kind: u32, control: u32) -> Option<(MessageOp, u8)> {
    let channels = !control as u8 & 15;
    let untyped_lanes = [None, Some(16), Some(8), None][control as usize >> 4];
    let bit4 = control >> 4 & 1;
    let atomic = |float: bool, bytes: u8| {
        let number = control & 15 | u32::from(float) << 4;
        let op = *AtomicOp::ALL.iter().find(|&&op| op as u32 == number)?;
        Some(Atomic { op, bytes, returns: control & 0x20 != 0 })
    };
    Some(match kind {
        port1::UNTYPED_READ | port1::A64_UNTYPED_READ => (UntypedRead { channels }, untyped_lanes?),
        port1::UNTYPED_WRITE | port1::A64_UNTYPED_WRITE => (UntypedWrite { channels }, untyped_lanes?),
        port1::ATOMIC => (atomic(false, 4)?, 16 >> bit4),
        port1::WORD_ATOMIC => (atomic(false, 2)?, 16 >> bit4),
        port1::FLOAT_ATOMIC => (atomic(true, 4)?, 16 >> bit4),
        port1::HALF_ATOMIC => (atomic(true, 2)?, 16 >> bit4),
        port1::A64_ATOMIC => (atomic(false, 4 << bit4)?, 8),
        port1::A64_WORD_ATOMIC => (atomic(false, 2)?, 8),
        port1::A64_FLOAT_ATOMIC => (atomic(true, 4 << bit4)?, 8),
        port1::A64_HALF_ATOMIC => (atomic(true, 2)?, 8),
        port1::A64_SCATTERED_READ | port1::A64_SCATTERED_WRITE => {
            let count = 1 << (control >> 2 & 3);
            let op = match (control & 3, kind == port1::A64_SCATTERED_WRITE) {
                (0, false) => ByteRead { bytes: count },
                (0, true) => ByteWrite { bytes: count },
                (1, false) => DwordRead { count, constant: false },
                (1, true) => DwordWrite { count },
                (2, false) => QwordRead { count },
                (2, true) => QwordWrite { count },
                _ => return None,
            };
            (op, 8 << bit4)
        }
        port1::A64_BLOCK_READ if bit4 == 0 => {
            (BlockRead { owords: owords(control)?, aligned: control & 8 == 0, constant: false }, 0)
        }
        port1::A64_BLOCK_WRITE if control & 0x18 == 0 => (BlockWrite { owords: owords(control)? }, 0),
        _ => return None,
    })
}

/// The size of a block. The form that uses the upper half of a register is not one of ours.
fn owords(control: u32) -> Option<u8> {
    [Some(1), None, Some(2), Some(4), Some(8), Some(16), None, None][control as usize & 7]
}
