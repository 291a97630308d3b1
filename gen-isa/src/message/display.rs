//! Messages in words, for listings and errors.

use core::fmt;

use super::{Coherence, Message, MessageOp, Surface};

impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bound(index) => write!(f, "surface {index}"),
            Self::Local => f.write_str("local memory"),
            Self::Stateless(Coherence::Coherent) => f.write_str("A32"),
            Self::Stateless(Coherence::NonCoherent) => f.write_str("A32 non-coherent"),
            Self::A64(Coherence::Coherent) => f.write_str("A64"),
            Self::A64(Coherence::NonCoherent) => f.write_str("A64 non-coherent"),
            Self::Bindless(dword) => write!(f, "bindless surface a0.{dword}"),
            Self::Scratch(dword) => write!(f, "scratch surface a0.{dword}"),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use MessageOp::*;
        const CHANNELS: [&str; 16] =
            ["", "x", "y", "xy", "z", "xz", "yz", "xyz", "w", "xw", "yw", "xyw", "zw", "xzw", "yzw", "xyzw"];
        let verb = if self.writes_memory() { "write" } else { "read" };
        match self.op {
            UntypedRead { channels: 255 } | UntypedWrite { channels: 255 } => write!(f, "untyped {verb} x8")?,
            UntypedRead { channels } | UntypedWrite { channels } => {
                write!(f, "untyped {verb} {}", CHANNELS[usize::from(channels & 15)])?;
            }
            Atomic { op, bytes, returns } => {
                write!(f, "atomic {op:?} of {bytes} bytes{}", if returns { " with result" } else { "" })?;
            }
            ByteRead { bytes } | ByteWrite { bytes } => write!(f, "byte scattered {verb} x{bytes}")?,
            DwordRead { count, .. } | DwordWrite { count } => write!(f, "dword scattered {verb} x{count}")?,
            QwordRead { count } | QwordWrite { count } => write!(f, "qword scattered {verb} x{count}")?,
            BlockRead { owords, aligned: false, .. } => write!(f, "unaligned oword block read x{owords}")?,
            BlockRead { owords, .. } | BlockWrite { owords } => write!(f, "oword block {verb} x{owords}")?,
            ScratchRead { registers, offset, .. } | ScratchWrite { registers, offset, .. } => {
                return write!(f, "scratch {verb} x{registers} at register {offset}");
            }
            Sample { lookup, sampler, parameters, channels } => {
                write!(f, "{} of {parameters} to {channels} dwords, sampler {sampler}", lookup.name())?;
            }
            TypedWrite { coordinates, channels, .. } => {
                write!(f, "typed write {} at {coordinates} coordinates", CHANNELS[usize::from(channels & 15)])?;
            }
            MediaRead { registers } | MediaWrite { registers } => write!(f, "media block {verb} x{registers}")?,
            TypedRead { coordinates, channels } => {
                write!(f, "typed read {} at {coordinates} coordinates", CHANNELS[usize::from(channels & 15)])?;
            }
            TransposedRead { bytes, count } | TransposedWrite { bytes, count } => {
                write!(f, "transposed {verb} of {count} x {bytes} bytes")?;
            }
            Block2dRead { bytes, registers, .. } | Block2dWrite { bytes, registers } => {
                write!(f, "2D block {verb} x{registers} of {bytes}-byte elements")?;
            }
            ScopedFence { scope, flush, typed } => {
                let unit = if typed {
                    "image "
                } else if self.surface == Surface::Local {
                    "local "
                } else {
                    ""
                };
                return write!(f, "{unit}fence, scope {scope:?}, flush {flush:?}");
            }
            SamplerFlush => return f.write_str("sampler cache flush"),
            ImageFence => return f.write_str("render cache fence"),
            Other { sfid, desc, .. } => return write!(f, "{desc:#010x} to shared function {}", sfid.number()),
            Fence { .. } if self.surface == Surface::Local => return f.write_str("local fence"),
            Fence { .. } => return f.write_str("fence"),
            Barrier => return f.write_str("barrier"),
            EndOfThread => return f.write_str("end of thread"),
        }
        if matches!(self.op, DwordRead { constant: true, .. } | BlockRead { constant: true, .. }) {
            f.write_str(", constant cache")?;
        }
        if self.lanes != 0 {
            write!(f, ", SIMD{}", self.lanes)?;
        }
        write!(f, ", {}", self.surface)?;
        if self.offset == 0 { Ok(()) } else { write!(f, " {:+}", self.offset) }
    }
}
