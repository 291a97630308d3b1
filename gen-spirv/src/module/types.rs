//! Types, their layout in memory, and the scalars that a value of each is split into.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use gen_ir::Type as Scalar;
use spirv::{Decoration, Op, StorageClass};

use super::{Definition, Image, Module, Opaque, decorations};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result, malformed, unsupported};

/// A type with its layout: OpenCL C's, unless decorations give another.
#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub(crate) kind: Kind,
    /// Bytes, with padding. It saturates.
    pub(crate) size: u64,
    /// The bytes up to the end of its last scalar. It saturates.
    pub(crate) extent: u64,
    pub(crate) align: u32,
    /// How many scalars a value is split into. It saturates.
    pub(crate) scalars: u32,
    /// Whether a member, at any depth, is volatile or coherent.
    pub(crate) has_volatile: bool,
    /// What it is, if its `i32`s stand for an image or a sampler.
    pub(crate) opaque: Option<Opaque>,
    /// Why it, or its first such part, cannot be translated.
    unsupported: Option<Refusal>,
}

#[derive(Clone, Copy)]
enum Refusal {
    /// As an error names it.
    Feature(&'static str),
    /// By its number.
    Decoration(u32),
}

impl Refusal {
    fn error(self) -> Error {
        match self {
            Self::Feature(name) => unsupported!("{name}"),
            Self::Decoration(number) => decorations::refusal(number),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// `void`, a function, or something unsupported.
    Empty,
    Scalar(Scalar),
    Vector {
        element: Id,
        scalar: Scalar,
        count: u32,
    },
    Matrix {
        column: Id,
        columns: u32,
        rows: u32,
        scalar: Scalar,
    },
    /// A runtime array has no size and no scalars.
    Array {
        element: Id,
        stride: u64,
        /// The matrix type that it is an array of, through any depth of arrays.
        matrix: Option<Id>,
    },
    /// `first` indexes [`Module::members`].
    Struct {
        first: u32,
        count: u32,
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
        stride: Option<u32>,
    },
}

/// How the enclosing structure lays out a matrix, or the matrices of an array. Columns inherit it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct MatrixLayout {
    /// Bytes between columns, or between rows if `row_major`; 0 where no decoration says.
    stride: u32,
    row_major: bool,
}

/// A type in memory: what a pointer points to.
#[derive(Clone, Copy)]
pub(crate) struct Pointee {
    pub(crate) ty: Id,
    pub(crate) matrix: MatrixLayout,
}

impl Pointee {
    pub(crate) fn plain(ty: Id) -> Self {
        Self { ty, matrix: MatrixLayout::default() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(crate) pointee: Pointee,
    pub(crate) offset: u64,
    /// It is declared volatile or coherent.
    pub(crate) is_volatile: bool,
    /// How many scalars the members before it have.
    first_scalar: u32,
}

/// One scalar of a type in memory.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) ty: Scalar,
    pub(crate) offset: u64,
}

/// The memory that [`Module::leaves`] works in, kept between calls.
#[derive(Default)]
pub(crate) struct LeafWalk {
    pending: Vec<(Pointee, u64)>,
    pub(crate) leaves: Vec<Leaf>,
}

/// Bytes in memory. A boolean has no layout that a program can see, and takes one.
pub(crate) fn stored_bytes(scalar: Scalar) -> u32 {
    if scalar == Scalar::Bool { 1 } else { scalar.bits() / 8 }
}

impl Type {
    const EMPTY: Self = Self {
        kind: Kind::Empty,
        size: 0,
        extent: 0,
        align: 1,
        scalars: 0,
        has_volatile: false,
        opaque: None,
        unsupported: None,
    };

    fn scalar(scalar: Scalar) -> Self {
        let bytes = stored_bytes(scalar);
        Self {
            kind: Kind::Scalar(scalar),
            size: bytes.into(),
            extent: bytes.into(),
            align: bytes,
            scalars: 1,
            ..Self::EMPTY
        }
    }

    fn opaque(opaque: Opaque) -> Self {
        Self { opaque: Some(opaque), ..Self::scalar(Scalar::I32) }
    }

    fn unsupported(name: &'static str) -> Self {
        Self { unsupported: Some(Refusal::Feature(name)), ..Self::EMPTY }
    }

    /// The matrix type that this type, whose id is `own`, is or is an array of.
    fn matrix(&self, own: Id) -> Option<Id> {
        match self.kind {
            Kind::Matrix { .. } => Some(own),
            Kind::Array { matrix, .. } => matrix,
            _ => None,
        }
    }

    /// The type of each scalar, for a type whose scalars are all alike by construction.
    pub(crate) fn component(&self) -> Result<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) | Kind::Vector { scalar, .. } | Kind::Matrix { scalar, .. } => Ok(scalar),
            Kind::Pointer { .. } => Ok(Scalar::Ptr),
            _ => Err(malformed!("a scalar or vector type is needed")),
        }
    }
}

impl Module<'_> {
    /// The type that `id` names, if it can be translated.
    #[inline]
    pub(crate) fn ty(&self, id: Id) -> Result<&Type> {
        let ty = self.any_type(id)?;
        ty.unsupported.as_ref().map_or(Ok(ty), |refusal| Err(refusal.error()))
    }

    /// The type that `id` names. An unsupported one is no error until a kernel uses it.
    #[inline]
    pub(super) fn any_type(&self, id: Id) -> Result<&Type> {
        match self.definition(id) {
            Definition::Type(index) => Ok(&self.types[index as usize]),
            _ => Err(malformed!("%{id} is not a type")),
        }
    }

    /// The storage class and the pointee of a pointer type.
    pub(crate) fn pointer_type(&self, id: Id) -> Result<(StorageClass, Id)> {
        match self.ty(id)?.kind {
            Kind::Pointer { class, pointee, .. } => Ok((class, pointee)),
            _ => Err(malformed!("%{id} is not a pointer type")),
        }
    }

    /// The bytes between the objects of an array that a pointer of this type points into.
    pub(crate) fn pointer_stride(&self, ty: Id) -> Result<u64> {
        match self.ty(ty)?.kind {
            Kind::Pointer { stride: Some(stride), .. } => Ok(stride.into()),
            _ => Ok(self.ty(self.pointer_type(ty)?.1)?.size),
        }
    }

    pub(super) fn read_type(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let [id] = instruction.take()?;
        let ty = match instruction.op {
            Op::TypeVoid | Op::TypeFunction => Type::EMPTY,
            Op::TypeBool => Type::scalar(Scalar::Bool),
            Op::TypeInt => match instruction.take()? {
                [_, 8] => Type::scalar(Scalar::I8),
                [_, 16] => Type::scalar(Scalar::I16),
                [_, 32] => Type::scalar(Scalar::I32),
                [_, 64] => Type::scalar(Scalar::I64),
                _ => Type::unsupported("integers of other than 8, 16, 32 or 64 bits"),
            },
            Op::TypeFloat => match instruction.operands {
                [_, 16] => Type::scalar(Scalar::F16),
                [_, 32] => Type::scalar(Scalar::F32),
                [_, 64] => Type::scalar(Scalar::F64),
                _ => Type::unsupported("floating-point formats other than half, float and double"),
            },
            // Copies finish before they return, so an event is a word that says nothing.
            Op::TypeEvent => Type::scalar(Scalar::I64),
            Op::TypeVector => self.vector_type(instruction.take()?)?,
            Op::TypeMatrix => self.matrix_type(instruction.take()?)?,
            Op::TypeArray => {
                let [_, element, length] = instruction.take()?;
                self.array_type(id, element, self.integer_constant(length)?)?
            }
            Op::TypeRuntimeArray => self.array_type(id, instruction.take::<2>()?[1], 0)?,
            Op::TypeStruct => self.struct_type(id, &instruction.operands[1..])?,
            Op::TypeForwardPointer => self.make_pointer_type([id, instruction.take::<2>()?[1], 0])?,
            Op::TypePointer => {
                let ty = self.make_pointer_type(instruction.take()?)?;
                if let Definition::Type(index) = self.definition(id)
                    && let Kind::Pointer { pointee: 0, .. } = self.types[index as usize].kind
                {
                    self.types[index as usize] = self.unless_refused(id, ty);
                    return Ok(());
                }
                ty
            }
            Op::TypeImage => {
                Image::read(instruction.operands)?.map(Opaque::Image).map_or_else(Type::unsupported, Type::opaque)
            }
            Op::TypeSampler => Type::opaque(Opaque::Sampler),
            Op::TypeSampledImage => self.sampled_image_type(instruction.take()?)?,
            Op::TypePipe | Op::TypePipeStorage | Op::TypeReserveId => Type::unsupported("pipes"),
            Op::TypeQueue | Op::TypeDeviceEvent => Type::unsupported("device-side enqueue"),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Type::unsupported("cooperative matrices"),
            Op::TypeUntypedPointerKHR => Type::unsupported("untyped pointers"),
            Op::TypeOpaque => Type::unsupported("values of an opaque type"),
            _ => Type::unsupported("the types of this extension"),
        };
        if let Kind::Scalar(scalar) = ty.kind
            && scalar.is_float()
        {
            self.float_widths |= scalar.bits();
        }
        self.types.push(self.unless_refused(id, ty));
        self.define(id, Definition::Type(self.types.len() as u32 - 1))
    }

    fn unless_refused(&self, id: Id, ty: Type) -> Type {
        Type { unsupported: ty.unsupported.or(self.decorations.refused_kind(id).map(Refusal::Decoration)), ..ty }
    }

    fn vector_type(&self, [_, element, count]: [u32; 3]) -> Result<Type> {
        let part = self.any_type(element)?;
        if part.unsupported.is_some() {
            return Ok(*part);
        }
        let (Kind::Scalar(_) | Kind::Pointer { .. }, 2..=16) = (part.kind, count) else {
            return Err(malformed!("a vector must have 2 to 16 scalars"));
        };
        let bytes = part.align * count.next_power_of_two();
        let kind = Kind::Vector { element, scalar: part.component()?, count };
        Ok(Type {
            kind,
            size: bytes.into(),
            extent: (part.align * count).into(),
            align: bytes,
            scalars: count,
            ..Type::EMPTY
        })
    }

    fn sampled_image_type(&self, [id, image]: [u32; 2]) -> Result<Type> {
        match *self.any_type(image)? {
            Type { opaque: Some(Opaque::Image(sampled)), .. } => {
                Ok(Type { opaque: Some(Opaque::SampledImage(sampled)), ..self.vector_type([id, image, 2])? })
            }
            refused @ Type { unsupported: Some(_), .. } => Ok(refused),
            _ => Err(malformed!("%{image} is not the type of an image")),
        }
    }

    fn matrix_type(&self, [_, column, columns]: [u32; 3]) -> Result<Type> {
        let part = self.ty(column)?;
        let (Kind::Vector { scalar, count: rows @ 2..=4, .. }, 2..=4) = (part.kind, columns) else {
            return Err(malformed!("a matrix must have 2 to 4 rows and columns"));
        };
        let kind = Kind::Matrix { column, columns, rows, scalar };
        let last_column = part.size * u64::from(columns - 1);
        Ok(Type {
            kind,
            size: last_column + part.size,
            extent: last_column + part.extent,
            scalars: rows * columns,
            ..*part
        })
    }

    fn array_type(&self, id: Id, element: Id, count: u64) -> Result<Type> {
        let part = self.any_type(element)?;
        let stride = self.decorations.value(id, Decoration::ArrayStride).map_or(part.size, u64::from);
        Ok(Type {
            kind: Kind::Array { element, stride, matrix: part.matrix(element) },
            extent: count.checked_sub(1).map_or(0, |last| stride.saturating_mul(last).saturating_add(part.extent)),
            size: stride.max(part.size).saturating_mul(count),
            scalars: part.scalars.saturating_mul(count.try_into().unwrap_or(u32::MAX)),
            opaque: None,
            ..*part
        })
    }

    fn struct_type(&mut self, id: Id, members: &[Id]) -> Result<Type> {
        const UNPLACED: u64 = u64::MAX;
        let first = self.members.len();
        self.members.extend(members.iter().map(|&ty| Member {
            pointee: Pointee::plain(ty),
            offset: UNPLACED,
            is_volatile: false,
            first_scalar: 0,
        }));
        for entry in self.decorations.all(id) {
            let Some(member) = entry.member.and_then(|index| self.members[first..].get_mut(index as usize)) else {
                continue;
            };
            match entry.kind {
                Decoration::Offset => member.offset = entry.value.into(),
                Decoration::MatrixStride => member.pointee.matrix.stride = entry.value,
                Decoration::RowMajor => member.pointee.matrix.row_major = true,
                kind => member.is_volatile |= decorations::is_volatile(kind),
            }
        }

        let packed = self.decorations.has(id, Decoration::CPacked);
        let mut ty = Type { kind: Kind::Struct { first: first as u32, count: members.len() as u32 }, ..Type::EMPTY };
        let align_up = |offset: u64, align: u32| offset.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        for (index, &member_type) in members.iter().enumerate() {
            let part = *self.any_type(member_type)?;
            let align = if packed { 1 } else { part.align };
            let member = &mut self.members[first + index];
            if member.offset == UNPLACED {
                member.offset = align_up(ty.size, align);
            }
            member.first_scalar = ty.scalars;
            ty.has_volatile |= member.is_volatile || part.has_volatile;
            let size = match (part.kind, member.pointee.matrix) {
                (Kind::Matrix { rows, columns, .. }, MatrixLayout { stride: stride @ 1.., row_major }) => {
                    u64::from(stride) * u64::from(if row_major { rows } else { columns })
                }
                _ => part.size,
            };
            let Member { pointee, offset, .. } = *member;
            let end = offset.saturating_add(self.extent(pointee)?);
            ty.extent = ty.extent.max(end);
            ty.size = ty.size.max(offset.saturating_add(size)).max(end);
            ty.align = ty.align.max(align);
            ty.scalars = ty.scalars.saturating_add(part.scalars);
            ty.unsupported = ty.unsupported.or(part.unsupported);
        }
        Ok(Type { size: align_up(ty.size, ty.align), ..ty })
    }

    fn make_pointer_type(&self, [id, class, pointee]: [u32; 3]) -> Result<Type> {
        let class = StorageClass::from_u32(class).ok_or_else(|| unsupported!("storage class {class}"))?;
        let stride = self.decorations.value(id, Decoration::ArrayStride);
        Ok(Type { kind: Kind::Pointer { class, pointee, stride }, ..Type::scalar(Scalar::Ptr) })
    }

    /// [`Type::extent`], with the layout that a structure gives to its matrices.
    pub(crate) fn extent(&self, of: Pointee) -> Result<u64> {
        let (ty, MatrixLayout { stride, row_major }) = (self.any_type(of.ty)?, of.matrix);
        match ty.matrix(of.ty).map(|matrix| self.any_type(matrix)).transpose()? {
            Some(&Type { kind: Kind::Matrix { rows, columns, scalar, .. }, extent, .. })
                if stride > 0 && ty.extent > 0 =>
            {
                let (vectors, length) = if row_major { (rows, columns) } else { (columns, rows) };
                let laid_out = u64::from(stride) * u64::from(vectors - 1) + u64::from(length * stored_bytes(scalar));
                Ok((ty.extent - extent).saturating_add(laid_out))
            }
            _ => Ok(ty.extent),
        }
    }

    /// Member `index` of a structure, or `None` if `ty` is not a structure.
    pub(crate) fn member(&self, ty: &Type, index: u64) -> Option<Result<Member>> {
        let Kind::Struct { first, count } = ty.kind else { return None };
        let members = &self.members[first as usize..][..count as usize];
        let member = usize::try_from(index).ok().and_then(|index| members.get(index)).copied();
        Some(member.ok_or_else(|| malformed!("a structure has no member {index}")))
    }

    /// Whether `id` is a structure whose members all have a decoration.
    pub(crate) fn all_members_have(&self, id: Id, kind: Decoration) -> bool {
        let Ok(&Type { kind: Kind::Struct { count: count @ 1.., .. }, .. }) = self.any_type(id) else { return false };
        let members = self.decorations.all(id).filter(|entry| entry.kind == kind).filter_map(|entry| entry.member);
        members.collect::<BTreeSet<u32>>().len() == count as usize
    }

    /// The last member of a structure that has any.
    pub(crate) fn last_member(&self, ty: &Type) -> Option<Member> {
        let Kind::Struct { count, .. } = ty.kind else { return None };
        self.member(ty, count.checked_sub(1)?.into())?.ok()
    }

    /// The elements of a vector, matrix or array in memory, and the bytes from each to the next.
    pub(crate) fn elements(&self, of: Pointee) -> Result<(Pointee, u64)> {
        let MatrixLayout { stride, row_major } = of.matrix;
        Ok(match self.ty(of.ty)?.kind {
            Kind::Vector { element, .. } if row_major => (Pointee::plain(element), stride.into()),
            Kind::Vector { element, scalar, .. } => (Pointee::plain(element), stored_bytes(scalar).into()),
            Kind::Matrix { column, scalar, .. } if row_major => {
                (Pointee { ty: column, ..of }, stored_bytes(scalar).into())
            }
            Kind::Matrix { column, .. } if stride == 0 => (Pointee::plain(column), self.ty(column)?.size),
            Kind::Matrix { column, .. } => (Pointee::plain(column), stride.into()),
            // A variable may have the type of a buffer's array of matrices, but not the member's decorations that made
            // its stride enough.
            Kind::Array { element, stride, matrix: Some(_) } if of.matrix.stride == 0 => {
                (Pointee::plain(element), stride.max(self.ty(element)?.size))
            }
            Kind::Array { element, stride, .. } => (Pointee { ty: element, ..of }, stride),
            _ => return Err(malformed!("an index is applied to a type that has no parts")),
        })
    }

    /// The type of the part of a value that `indices` select, and how many of the value's scalars precede it.
    pub(crate) fn part(&self, mut ty: Id, indices: &[u32]) -> Result<(Id, usize)> {
        let mut before = 0_u32;
        for &index in indices {
            let whole = self.ty(ty)?;
            let skipped;
            (ty, skipped) = if let Some(member) = self.member(whole, index.into()) {
                member.map(|member| (member.pointee.ty, member.first_scalar))?
            } else {
                let element = self.elements(Pointee::plain(ty))?.0.ty;
                let skipped = self.ty(element)?.scalars.saturating_mul(index);
                if skipped >= whole.scalars.max(1) {
                    return Err(malformed!("index {index} is out of range"));
                }
                (element, skipped)
            };
            before = before.saturating_add(skipped);
        }
        Ok((ty, before as usize))
    }

    /// Lists the scalars of `of` in order, in `walk.leaves`, and returns the steps that this took.
    /// The caller has checked that they are not too many.
    pub(crate) fn leaves(&self, of: Pointee, walk: &mut LeafWalk) -> Result<usize> {
        let mut steps = 0;
        walk.leaves.clear();
        walk.pending.clear();
        walk.pending.push((of, 0));
        while let Some((pointee, offset)) = walk.pending.pop() {
            let ty = self.ty(pointee.ty)?;
            let waiting = walk.pending.len();
            match ty.kind {
                _ if ty.scalars == 0 => {}
                Kind::Struct { first, count } => {
                    let members = self.members[first as usize..][..count as usize].iter().rev();
                    walk.pending.extend(members.map(|member| (member.pointee, offset.wrapping_add(member.offset))));
                }
                Kind::Vector { .. } | Kind::Matrix { .. } | Kind::Array { .. } => {
                    let (element, stride) = self.elements(pointee)?;
                    let count = u64::from(ty.scalars / self.ty(element.ty)?.scalars);
                    let place = |index: u64| (element, offset.wrapping_add(index.wrapping_mul(stride)));
                    walk.pending.extend((0..count).rev().map(place));
                }
                _ => walk.leaves.push(Leaf { ty: ty.component()?, offset }),
            }
            steps += 1 + walk.pending.len() - waiting;
            crate::limits::check_steps(steps)?;
        }
        Ok(steps)
    }
}
