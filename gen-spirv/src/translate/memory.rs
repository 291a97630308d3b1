//! Pointers, loads, stores and copies.

use gen_builtins::frontend::Val;
use gen_ir::{Access, Op as Ir, Space, Type};
use spirv::{MemoryAccess, MemorySemantics, Op, StorageClass};

use super::Translator;
use super::values::{Bound, PointerFacts, Span};
use crate::binary::{self, Id, Instruction};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Definition, Pointee, stored_bytes};

/// A copy or a clearing of more pieces than this is a loop.
const UNROLLED_PIECES: u64 = 64;

/// A pointer operand.
#[derive(Clone, Copy)]
pub(super) struct Pointer<'e> {
    pub(super) address: Val<'e>,
    pub(super) space: Space,
    pub(super) pointee: Pointee,
    /// Whether it may be accessed, if that is checked.
    pub(super) in_bounds: Option<Val<'e>>,
    pub(super) is_volatile: bool,
}

pub(super) fn space_of(class: StorageClass) -> Result<Space> {
    use StorageClass::*;
    Ok(match class {
        CrossWorkgroup | StorageBuffer | PhysicalStorageBuffer | Uniform => Space::Global,
        UniformConstant => Space::Constant,
        Workgroup => Space::Local,
        Function | Private | Input | PushConstant => Space::Private,
        Generic => Space::Generic,
        Image => return Err(unsupported!("atomics on images")),
        _ => return Err(unsupported!("the storage class {class:?}")),
    })
}

/// The widest integer, up to a word, whose size divides all of `multiples`, which are or-ed together.
fn piece(multiples: u64) -> Type {
    [Type::I8, Type::I16, Type::I32][multiples.trailing_zeros().min(2) as usize]
}

/// Calls `visit` to move two pointers to each piece of `bytes`, which is a multiple of the piece's size.
fn for_pieces<'e>(bytes: Val<'e>, ty: Type, mut visit: impl FnMut(&dyn Fn(Val<'e>, Access) -> (Val<'e>, Access))) {
    let step = ty.bytes();
    match bytes.as_constant().filter(|&bytes| bytes <= UNROLLED_PIECES * u64::from(step)) {
        Some(bytes) => {
            for at in (0..bytes as u32).step_by(step as usize) {
                visit(&|address, access| (address.offset(at.into()), access.at_offset(at)));
            }
        }
        None => {
            let each = |[at]: [Val<'e>; 1]| {
                visit(&|address, access| (address.element(at.unsigned_to(Type::I64), 1), access.at_offset(step)));
                [at + step]
            };
            bytes.emitter.repeat([bytes.like(0)], |[at]| at.lt_unsigned(bytes), each);
        }
    }
}

pub(super) fn copy_bytes<'e>(to: (Val<'e>, Access), from: (Val<'e>, Access), bytes: Val<'e>) {
    let ty = piece(u64::from(to.1.align() | from.1.align()) | bytes.as_constant().unwrap_or(1));
    for_pieces(bytes, ty, |advance| {
        let ((to, write), (from, read)) = (advance(to.0, to.1), advance(from.0, from.1));
        to.store(from.load(ty, read), write);
    });
}

/// Clears memory. With `share`, a work-item's index and the number of them, each clears its part.
pub(super) fn zero_bytes<'e>(address: Val<'e>, access: Access, bytes: u32, share: Option<[Val<'e>; 2]>) {
    let e = address.emitter;
    let ty = piece((access.align() | bytes).into());
    let zero = e.constant(ty, 0);
    if let Some([index, count]) = share {
        let clear = |[at]: [Val<'e>; 1]| {
            address.element(at.unsigned_to(Type::I64), ty.bytes().into()).store(zero, access.at_offset(ty.bytes()));
            [at + count]
        };
        e.repeat([index], |[at]| at.lt_unsigned(bytes / ty.bytes()), clear);
    } else {
        for_pieces(e.constant(Type::I32, bytes.into()), ty, |advance| {
            let (address, access) = advance(address, access);
            address.store(zero, access);
        });
    }
}

impl<'e> Translator<'_, 'e> {
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer<'e>> {
        let bound = self.value(id)?;
        self.pointer_from(bound)
    }

    pub(super) fn pointer_from(&self, bound: Bound) -> Result<Pointer<'e>> {
        let (class, ty) = self.module.pointer_type(bound.ty)?;
        let &[address] = &self.scalars[bound.span.range()] else { return Err(malformed!("a pointer is needed")) };
        let space = bound.origin.facts.space.map_or_else(|| space_of(class), Ok)?;
        let in_bounds = self.scalars[bound.origin.in_bounds.range()].first().copied();
        // A pointer that was chosen among others, or loaded, may lead to any of the module's buffers.
        let is_untraced =
            bound.origin.facts.space.is_none() && self.entry.is_shader && class != StorageClass::PhysicalStorageBuffer;
        let is_volatile = self.module.has_volatile
            && space != Space::Private
            && (bound.origin.facts.is_volatile || is_untraced || self.module.ty(ty).is_ok_and(|ty| ty.has_volatile));
        Ok(Pointer {
            address,
            space,
            pointee: Pointee { ty, matrix: bound.origin.facts.matrix },
            in_bounds,
            is_volatile,
        })
    }

    /// The access that memory operands describe, and the words after them.
    pub(super) fn access<'w>(&self, pointer: Pointer<'e>, words: &'w [u32]) -> Result<(Access, &'w [u32])> {
        let ([mask], mut rest) = binary::split(words).unwrap_or(([0], &[]));
        let mask = MemoryAccess::from_bits(mask)
            .ok_or_else(|| unsupported!("the memory operands {:#x}", mask & !MemoryAccess::all().bits()))?;
        // Vulkan aligns a vector or a structure no further than its scalars, which `leaf_access` sees to.
        let mut align = if self.entry.is_shader { 1 } else { self.module.ty(pointer.pointee.ty)?.align };
        if mask.contains(MemoryAccess::ALIGNED) {
            ([align], rest) = binary::split(rest)?;
        }
        // What is made visible or available passes between work-items, so it must be read or written each time.
        let scopes = mask & (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE);
        let is_volatile = pointer.is_volatile || mask.contains(MemoryAccess::VOLATILE) || !scopes.is_empty();
        let with_operand = scopes | mask & (MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK);
        let rest = rest.get(with_operand.bits().count_ones() as usize..).unwrap_or(&[]);
        Ok((Access::new(pointer.space, align).with_volatile(is_volatile), rest))
    }

    pub(super) fn load(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id, from], operands) = instruction.split()?;
        if let Some(variable) = self.module.global_variable(from)?
            && variable.class == StorageClass::Input
        {
            let span = self.builtin(variable)?;
            return self.bind(
                id,
                Bound { ty, span, origin: PointerFacts { variable: from, ..PointerFacts::default() }.into() },
            );
        }
        let from = self.pointer(from)?;
        let span = self.load_through(from, self.access(from, operands)?.0)?;
        self.define(id, ty, span)
    }

    fn load_through(&mut self, from: Pointer<'e>, access: Access) -> Result<Span> {
        self.if_in_bounds(from, |this| this.load_value(from.address, from.pointee, access))
    }

    fn store_through(&mut self, to: Pointer<'e>, value: Span, access: Access) -> Result<()> {
        self.if_in_bounds(to, |this| this.store_value(to.address, to.pointee, value, access).map(|()| Span::EMPTY))
            .map(drop)
    }

    pub(super) fn load_value(&mut self, address: Val<'e>, of: Pointee, access: Access) -> Result<Span> {
        let is_shader = self.entry.is_shader;
        self.each_leaf(of, |_, leaf| {
            address.offset(leaf.offset).load(leaf.ty, leaf_access(access, leaf.ty, leaf.offset, is_shader))
        })
    }

    pub(super) fn store(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([to, value], operands) = instruction.split()?;
        let (is_table, to) = (self.body.tables.contains(&to), self.pointer(to)?);
        let (access, _) = self.access(to, operands)?;
        match to.in_bounds {
            _ if is_table => Ok(()),
            None => self.store_id(to.address, to.pointee, value, access),
            Some(_) => self.span(value).and_then(|value| self.store_through(to, value, access)),
        }
    }

    /// Stores the value `id`. A large null is not split into scalars.
    pub(super) fn store_id(&mut self, address: Val<'e>, of: Pointee, id: Id, access: Access) -> Result<()> {
        let ty = *self.module.ty(of.ty)?;
        let has_own_padding = matches!(access.space(), Space::Private | Space::Local) || !self.entry.is_shader;
        if let (Definition::Zero { .. }, Ok(bytes)) = (self.module.definition(id), self.module.extent(of)?.try_into())
            && u64::from(ty.scalars) > UNROLLED_PIECES
            && has_own_padding
        {
            // A shader's layout may align a vector no further than its scalars.
            let align = if self.entry.is_shader { ty.align.min(4) } else { access.align() };
            zero_bytes(address, Access::new(access.space(), align).with_volatile(access.is_volatile()), bytes, None);
            return Ok(());
        }
        let value = self.span(id)?;
        self.store_value(address, of, value, access)
    }

    pub(super) fn store_value(&mut self, address: Val<'e>, of: Pointee, value: Span, access: Access) -> Result<()> {
        let mut fits = value.len() == self.module.ty(of.ty)?.scalars as usize;
        if fits {
            self.for_leaves(of, |this, index, leaf| {
                let scalar = this.scalars[value.range()][index];
                fits &= scalar.ty() == leaf.ty;
                address
                    .offset(leaf.offset)
                    .store(scalar, leaf_access(access, leaf.ty, leaf.offset, this.entry.is_shader));
            })?;
        }
        if fits { Ok(()) } else { Err(malformed!("a stored value does not have the pointer's type")) }
    }

    /// Stores the second result of a built-in function through its pointer operand.
    pub(super) fn store_result(&mut self, pointer: Id, value: Span) -> Result<()> {
        let to = self.pointer(pointer)?;
        self.store_through(to, value, self.access(to, &[])?.0)
    }

    pub(super) fn copy_memory(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([to, from], mut operands) = instruction.split()?;
        let (to, from) = (self.pointer(to)?, self.pointer(from)?);
        let mut bytes = None;
        if instruction.op == Op::CopyMemorySized {
            let size;
            ([size], operands) = binary::split(operands)?;
            bytes = Some(self.scalar(size)?);
        }
        let (write, rest) = self.access(to, operands)?;
        let (read, _) = self.access(from, if rest.is_empty() { operands } else { rest })?;
        if bytes.is_none() && self.entry.is_shader {
            let value = self.load_through(from, read)?;
            return self.store_through(to, value, write);
        }
        let whole = || Ok(self.e.constant(Type::I64, self.module.ty(to.pointee.ty)?.size));
        copy_bytes((to.address, write), (from.address, read), bytes.map_or_else(whole, Ok)?);
        self.charge(UNROLLED_PIECES as usize)
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id, base], mut indices) = instruction.split()?;
        let base = self.value(base)?;
        let Pointer { mut address, mut pointee, .. } = self.pointer_from(base)?;
        let mut origin = base.origin;
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let element;
            ([element], indices) = binary::split(indices)?;
            address = address.element(self.scalar(element)?, self.module.pointer_stride(base.ty)?);
        }
        for &index in indices {
            let index = self.scalar(index)?;
            if let Some(member) =
                self.module.member(self.module.ty(pointee.ty)?, index.as_constant().unwrap_or(u64::MAX))
            {
                let member = member?;
                origin.facts.is_volatile |= member.is_volatile;
                (address, pointee) = (address.offset(member.offset), member.pointee);
            } else {
                let (element, stride) = self.module.elements(pointee)?;
                self.check_index(&mut origin, pointee, index)?;
                // A shader's index is never negative, and an unsigned one keeps the address arithmetic in 32 bits.
                let is_unsigned = self.entry.is_shader && index.as_constant().is_none();
                let index = if is_unsigned { index.unsigned_to(Type::I64) } else { index };
                (address, pointee) = (address.element(index, stride), element);
            }
        }
        let span = self.push([address]);
        origin.facts.matrix = pointee.matrix;
        self.bind(id, Bound { ty, span, origin })
    }

    pub(super) fn pointer_operation(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let [ty, id, operand] = instruction.take()?;
        let bound = self.value(operand)?;
        let Pointer { address, space, .. } = self.pointer_from(bound)?;
        let result = match instruction.op {
            // A generic pointer remembers its space for as long as it is not chosen, stored or loaded.
            Op::PtrCastToGeneric => {
                let mut origin = bound.origin;
                origin.facts.space = Some(space);
                return self.bind(id, Bound { ty, origin, ..bound });
            }
            Op::GenericCastToPtr => address,
            Op::GenericCastToPtrExplicit => {
                address.unary(Ir::InSpace(space_of(self.module.pointer_type(ty)?.0)?)).select(address, 0)
            }
            Op::GenericPtrMemSemantics => {
                let bits = |semantics: MemorySemantics| self.e.constant(Type::I32, semantics.bits().into());
                let is_local = address.unary(Ir::InSpace(Space::Local));
                is_local.select(bits(MemorySemantics::WORKGROUP_MEMORY), bits(MemorySemantics::CROSS_WORKGROUP_MEMORY))
            }
            _ => {
                let other = self.scalar(instruction.take::<4>()?[3])?;
                ((address.bits() - other.bits()) / self.module.pointer_stride(bound.ty)?).to(self.component(ty)?)
            }
        };
        self.define_scalar(id, ty, result)
    }
}

/// The access to a scalar that lies `offset` bytes into a value.
fn leaf_access(whole: Access, ty: Type, offset: u64, is_natural: bool) -> Access {
    let access = whole.at_offset(offset as u32);
    if is_natural && access.align() < stored_bytes(ty) {
        return Access::new(whole.space(), stored_bytes(ty)).with_volatile(whole.is_volatile());
    }
    access
}
