//! The decorations of every id, as linked lists in one array, and which of them can be honoured.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::iter;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use spirv::{Decoration, FPRoundingMode, FunctionParameterAttribute, Op};

use crate::binary::{Id, Instruction};
use crate::error::{Error, Result, malformed, too_large, unsupported};
use crate::limits;

/// Another work-item may change coherent memory at any time, so a load from it must be repeated as a volatile one is.
pub(super) fn is_volatile(kind: Decoration) -> bool {
    matches!(kind, Decoration::Volatile | Decoration::Coherent)
}

/// Ends a list.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) kind: Decoration,
    /// The member of a structure that is meant, if it is not the id itself.
    pub(crate) member: Option<u32>,
    /// The last operand, or 0 if there is none.
    pub(crate) value: u32,
    pub(super) id: Id,
    next: u32,
}

pub(crate) struct Decorations<'m> {
    heads: &'m mut [u32],
    entries: ArenaVec<'m, Entry>,
    /// The ids that cannot be used, each with the number of a decoration that is the reason.
    refused: BTreeMap<Id, u32>,
    /// Whether there is a rounding mode other than the default.
    has_directed_rounding: bool,
}

/// What translation does about a decoration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    /// Results depend on it.
    Honoured,
    /// It promises, permits or describes something, so a result is right without it.
    Optional,
    /// Results may depend on it, and it is not implemented.
    Refused,
}

pub(super) fn treatment(kind: Decoration, value: u32) -> Treatment {
    use Decoration::*;
    match kind {
        SpecId | BuiltIn | Binding | DescriptorSet | Block | BufferBlock | Volatile | Coherent => Treatment::Honoured,
        Offset | ArrayStride | MatrixStride | RowMajor | ColMajor | CPacked => Treatment::Honoured,
        FPRoundingMode | SaturatedConversion | NoContraction => Treatment::Honoured,
        FuncParamAttr if FunctionParameterAttribute::from_u32(value).is_none() => Treatment::Refused,
        FuncParamAttr | LinkageAttributes | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId => {
            Treatment::Optional
        }
        RelaxedPrecision | FPFastMathMode | NoSignedWrap | NoUnsignedWrap | Uniform | UniformId | NonUniform => {
            Treatment::Optional
        }
        Restrict | RestrictPointer | Aliased | AliasedPointer | AliasScopeINTEL | NoAliasINTEL => Treatment::Optional,
        Constant | NonWritable | NonReadable | CacheControlLoadINTEL | CacheControlStoreINTEL => Treatment::Optional,
        GLSLShared | GLSLPacked | CounterBuffer | UserSemantic | UserTypeGOOGLE | HostAccessINTEL => {
            Treatment::Optional
        }
        ReferencedIndirectlyINTEL | StackCallINTEL => Treatment::Optional,
        // A compute shader may share a structure with another stage's interface.
        Location | Component | Index | Flat | NoPerspective | Centroid | Sample | Patch | Invariant => {
            Treatment::Optional
        }
        Stream | XfbBuffer | XfbStride => Treatment::Optional,
        _ => Treatment::Refused,
    }
}

/// The error for the decoration with this number.
pub(super) fn refusal(number: u32) -> Error {
    match Decoration::from_u32(number) {
        Some(kind) => unsupported!("the decoration {kind:?}"),
        None => unsupported!("decoration {number}"),
    }
}

impl<'m> Decorations<'m> {
    pub(super) fn new(id_bound: usize, arena: &'m Bump) -> Self {
        Self {
            heads: arena.alloc_slice_fill_copy(id_bound, END),
            entries: ArenaVec::with_capacity_in(32, arena),
            refused: BTreeMap::new(),
            has_directed_rounding: false,
        }
    }

    /// Records an annotation instruction.
    pub(super) fn read(&mut self, instruction: Instruction<'_>) -> Result<()> {
        match instruction.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let ([id, kind], values) = instruction.split()?;
                self.add_new(id, None, kind, values)
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let ([id, member, kind], values) = instruction.split()?;
                self.add_new(id, Some(member), kind, values)
            }
            Op::GroupDecorate => {
                let ([group], ids) = instruction.split()?;
                ids.iter().try_for_each(|&id| self.add_group(group, id, None))
            }
            Op::GroupMemberDecorate => {
                let ([group], pairs) = instruction.split()?;
                pairs.as_chunks().0.iter().try_for_each(|&[id, member]| self.add_group(group, id, Some(member)))
            }
            _ => Ok(()),
        }
    }

    fn add_new(&mut self, id: Id, member: Option<u32>, kind: u32, values: &[u32]) -> Result<()> {
        let value = values.last().copied().unwrap_or(0);
        let Some(kind) = Decoration::from_u32(kind).filter(|&kind| treatment(kind, value) != Treatment::Refused) else {
            self.refused.insert(id, kind);
            return Ok(());
        };
        self.has_directed_rounding |= kind == Decoration::FPRoundingMode && value != FPRoundingMode::RTE as u32;
        self.add(id, Entry { kind, member, value, id, next: END })
    }

    fn add_group(&mut self, group: Id, id: Id, member: Option<u32>) -> Result<()> {
        self.refused.extend(self.refused_kind(group).map(|kind| (id, kind)));
        let entries: Vec<Entry> = self.all(group).collect();
        entries.into_iter().try_for_each(|entry| self.add(id, Entry { member, ..entry }))
    }

    fn add(&mut self, id: Id, entry: Entry) -> Result<()> {
        if self.entries.len() >= limits::DECORATIONS {
            return Err(too_large("decorations in a module", limits::DECORATIONS));
        }
        let head = self.heads.get_mut(id as usize).ok_or_else(|| malformed!("%{id} is beyond the id bound"))?;
        let next = core::mem::replace(head, self.entries.len() as u32);
        self.entries.push(Entry { id, next, ..entry });
        Ok(())
    }

    /// The number of a decoration of `id` or of a member that cannot be honoured.
    pub(super) fn refused_kind(&self, id: Id) -> Option<u32> {
        self.refused.get(&id).copied()
    }

    /// Refuses an id with a decoration that cannot be honoured.
    pub(crate) fn check(&self, id: Id) -> Result<()> {
        self.refused_kind(id).map_or(Ok(()), |kind| Err(refusal(kind)))
    }

    /// Whether [`Decorations::check_result`] can fail.
    #[inline]
    pub(crate) fn may_refuse(&self) -> bool {
        self.has_directed_rounding || !self.refused.is_empty()
    }

    /// [`Decorations::check`] for the result of `op`. Only conversions can round in a given direction.
    pub(crate) fn check_result(&self, op: Op, id: Id) -> Result<()> {
        let converts =
            matches!(op, Op::FConvert | Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF);
        let is_exact = matches!(op, Op::SConvert | Op::UConvert | Op::SatConvertSToU | Op::SatConvertUToS);
        match self.value(id, Decoration::FPRoundingMode) {
            Some(mode) if mode != FPRoundingMode::RTE as u32 && !converts && !is_exact => {
                Err(unsupported!("the decoration FPRoundingMode on other than a conversion"))
            }
            _ => self.check(id),
        }
    }

    /// Whether `id` itself asks that each access happen as written.
    pub(crate) fn is_volatile(&self, id: Id) -> bool {
        self.all(id).any(|entry| entry.member.is_none() && is_volatile(entry.kind))
    }

    /// The decorations of `id` and of its members.
    pub(crate) fn all(&self, id: Id) -> impl Iterator<Item = Entry> {
        let entry = |index: u32| self.entries.get(index as usize).copied();
        iter::successors(self.heads.get(id as usize).and_then(|&head| entry(head)), move |last| entry(last.next))
    }

    /// Every decoration in the module.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        self.entries.iter().copied()
    }

    /// The last operand of a decoration of `id` itself.
    pub(crate) fn value(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.all(id).find(|entry| entry.kind == kind && entry.member.is_none()).map(|entry| entry.value)
    }

    /// An id with a decoration whose kind and last operand are `wanted`.
    pub(super) fn find(&self, wanted: impl Fn(Decoration, u32) -> bool) -> Option<Id> {
        self.entries.iter().find(|entry| wanted(entry.kind, entry.value)).map(|entry| entry.id)
    }

    pub(crate) fn has(&self, id: Id, kind: Decoration) -> bool {
        self.value(id, kind).is_some()
    }

    /// Whether `id` has a decoration that may be given several times, with this operand.
    pub(crate) fn has_value(&self, id: Id, kind: Decoration, value: u32) -> bool {
        self.all(id).any(|entry| entry.kind == kind && entry.value == value)
    }
}
