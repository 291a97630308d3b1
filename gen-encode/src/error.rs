//! What can go wrong between an instruction and its bytes.

use gen_isa::{Opcode, Type};

/// Why an instruction has no encoding on a target. Nothing is ever truncated to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// The target lacks the opcode.
    #[error("the target has no `{0}`")]
    Opcode(Opcode),
    /// An operand cannot have this type here.
    #[error("the type `{0}` cannot be encoded in this place")]
    Type(Type),
    /// A value does not fit its field, or the format has no such field.
    #[error("the {} cannot be encoded", .0.name())]
    Field(Part),
    /// The instruction is marked as compacted, but has no compact form.
    #[error("the instruction has no compact form")]
    NotCompactable,
    /// The caller's buffer is shorter than the instruction.
    #[error("the buffer has no room for the instruction")]
    NoRoom,
}

/// Why bytes are not an instruction of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end within the instruction.
    #[error("the code ends within an instruction")]
    Truncated,
    /// No opcode has this number.
    #[error("the target has no opcode {0:#04x}")]
    Opcode(u8),
    /// A field holds a reserved value.
    #[error("the {} has a reserved encoding", .0.name())]
    Reserved(Part),
}

/// An error, and the byte offset of its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset:#x}: {error}")]
#[non_exhaustive]
pub struct AtOffset<E> {
    /// From the start of the code.
    pub offset: usize,
    /// What is wrong there.
    pub error: E,
}

macro_rules! parts {
    ($($variant:ident $name:literal,)*) => {
        /// The part of an instruction that an error is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Part {
            $(#[doc = concat!("The ", $name, ".")] $variant,)*
        }

        impl Part {
            /// What messages call it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

parts! {
    Width "execution width",
    ChannelOffset "channel offset",
    Predicate "predicate",
    Flag "flag register",
    CondMod "condition modifier",
    Saturation "saturation",
    Function "function",
    Options "set of options",
    AccessMode "access mode",
    Swsb "scoreboard annotation",
    File "kind of operand",
    Type "operand type",
    Register "register number",
    Subregister "subregister",
    Address "address register",
    AddressOffset "address offset",
    Region "region",
    Swizzle "swizzle or write mask",
    Modifier "source modifier",
    Mme "macro accumulator",
    Immediate "immediate",
    Descriptor "descriptor",
    ExDescriptor "extended descriptor",
    Jump "jump offset",
    Compaction "compact form",
}

impl From<Part> for EncodeError {
    #[inline]
    fn from(part: Part) -> Self {
        Self::Field(part)
    }
}

impl From<Part> for DecodeError {
    #[inline]
    fn from(part: Part) -> Self {
        Self::Reserved(part)
    }
}
