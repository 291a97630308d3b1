//! Variables: their memory and their first values.

use alloc::vec;
use alloc::vec::Vec;

use gen_builtins::frontend::Val;
use gen_ir::{Access, Global, GlobalId, Space, Type};
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::body::Capture;
use super::memory::{copy_bytes, space_of, zero_bytes};
use super::values::{Bound, Origin, PointerFacts};
use crate::binary::{Id, Instruction};
use crate::error::{Result, malformed, too_large, unsupported};
use crate::limits;
use crate::module::{ConstantScalar, Definition, Module, Pointee, Variable, stored_bytes};

const LARGEST_ALIGNMENT: u32 = 1 << 16;

/// The size and alignment of a `ty` that the variable or parameter `id` holds.
pub(super) fn layout(module: &Module<'_>, ty: Id, id: Id) -> Result<(u32, u32)> {
    let ty = module.ty(ty)?;
    if ty.size > limits::VARIABLE_BYTES as u64 {
        return Err(too_large("bytes in one variable", limits::VARIABLE_BYTES));
    }
    let by_constant =
        module.decorations.value(id, Decoration::AlignmentId).map(|id| module.integer_constant(id)).transpose()?;
    let asked = by_constant.map(|align| align as u32).or(module.decorations.value(id, Decoration::Alignment));
    let align = asked.unwrap_or(1).max(ty.align);
    if !align.is_power_of_two() || align > LARGEST_ALIGNMENT {
        return Err(malformed!("{align} is no alignment"));
    }
    Ok((ty.size as u32, align))
}

impl<'e> Translator<'_, 'e> {
    pub(super) fn local_variable(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let variable = self.module.variable(instruction)?;
        let bound = if let Some(value) = self.only_value(variable, instruction)? {
            self.body.tables.insert(variable.id);
            let address = self.constant_table(variable, value)?;
            self.address_of(variable, address, Space::Constant)
        } else {
            let address = self.slot(variable.id, variable.pointee)?;
            self.initialize(variable, address)?;
            self.address_of(variable, address, Space::Private)
        };
        self.bind(variable.id, bound)
    }

    /// The address of constant memory that holds `value`, the only one of `variable`. Equal tables share it.
    fn constant_table(&mut self, variable: Variable, value: Id) -> Result<Val<'e>> {
        let table = Variable { id: value, class: StorageClass::UniformConstant, initializer: Some(value), ..variable };
        let global = self.output_global(table)?;
        Ok(self.e.val(|b| b.global(global)))
    }

    fn slot(&self, id: Id, ty: Id) -> Result<Val<'e>> {
        let (size, align) = layout(self.module, ty, id)?;
        Ok(self.e.val(|b| b.slot(size, align)))
    }

    pub(super) fn initialize(&mut self, variable: Variable, address: Val<'e>) -> Result<()> {
        let Some(value) = variable.initializer else { return Ok(()) };
        let access = Access::new(Space::Private, self.module.ty(variable.pointee)?.align);
        self.store_id(address, Pointee::plain(variable.pointee), value, access)
    }

    fn address_of(&mut self, variable: Variable, address: Val<'e>, space: Space) -> Bound {
        let is_volatile = self.module.has_volatile && self.module.decorations.is_volatile(variable.id);
        let origin =
            PointerFacts { space: Some(space), variable: variable.id, is_volatile, ..PointerFacts::default() }.into();
        Bound { ty: variable.pointer_type, span: self.push([address]), origin }
    }

    /// A pointer to a copy of what `original` points to, for a parameter that is passed by value.
    pub(super) fn private_copy(&mut self, original: Bound) -> Result<Bound> {
        let from = self.pointer_from(original)?;
        let (size, align) = layout(self.module, from.pointee.ty, 0)?;
        let copy = self.e.val(|b| b.slot(size, align));
        let [to_access, from_access] = [Space::Private, from.space].map(|space| Access::new(space, align));
        copy_bytes((copy, to_access), (from.address, from_access), self.e.constant(Type::I32, size.into()));
        Ok(Bound { span: self.push([copy]), origin: Origin::default(), ..original })
    }

    /// The address of a module-scope variable.
    pub(super) fn global_variable(&mut self, variable: Variable) -> Result<Bound> {
        use StorageClass::*;
        let of_kernel = Capture::Address(variable.id);
        let (address, space) = match (variable.class, variable.initializer) {
            (StorageBuffer | Uniform | PushConstant, _) => {
                (self.captured(of_kernel)?, self.interface.resource(variable.id)?.space)
            }
            (UniformConstant, _) if self.interface.has_resource(variable.id) => {
                (self.captured(of_kernel)?, Space::Private)
            }
            (Private, Some(value)) if self.is_table(variable)? => {
                (self.constant_table(variable, value)?, Space::Constant)
            }
            // Clang keeps the constant part of a variable's first value in a module-scope one of the class `Function`.
            (Private | Function, _) => (self.captured(of_kernel)?, Space::Private),
            (Workgroup, Some(_)) => (self.captured(of_kernel)?, Space::Local),
            // A built-in variable that is not simply loaded gets a copy where it is used.
            (Input, _) => {
                let (address, value) = (self.slot(variable.id, variable.pointee)?, self.builtin(variable)?);
                let access = Access::new(Space::Private, self.module.ty(variable.pointee)?.align);
                self.store_value(address, Pointee::plain(variable.pointee), value, access)?;
                return Ok(self.address_of(variable, address, Space::Private));
            }
            (class, _) => {
                let global = self.output_global(variable)?;
                (self.e.val(|b| b.global(global)), space_of(class)?)
            }
        };
        let bound = self.address_of(variable, address, space);
        self.remember(variable.id, bound);
        Ok(bound)
    }

    /// Sets up, in the kernel, a module-scope variable that the host passes or that needs a first value.
    pub(super) fn kernel_variable(&mut self, id: Id) -> Result<Val<'e>> {
        let variable = self.module.global_variable(id)?.ok_or_else(|| malformed!("%{id} is no variable"))?;
        match variable.class {
            StorageClass::Private | StorageClass::Function => {
                let address = self.slot(id, variable.pointee)?;
                self.body.uninitialized.push((variable, address));
                Ok(address)
            }
            StorageClass::Workgroup => {
                let global = self.output_global(variable)?;
                let address = self.e.val(|b| b.global(global));
                self.clear_local(variable, address).map(|()| address)
            }
            // An image or a sampler is loaded from its variable, which the optimiser sees through.
            StorageClass::UniformConstant => {
                let (address, first) = (self.slot(id, variable.pointee)?, self.interface.resource(id)?.param);
                for n in 0..self.module.ty(variable.pointee)?.scalars as usize {
                    let handle = self.e.val(|b| b.param(first + n));
                    self.in_prologue(|_| address.offset(4 * n as u64).store(handle, Access::new(Space::Private, 4)));
                }
                Ok(address)
            }
            _ => self.interface.resource(id).map(|resource| self.e.val(|b| b.param(resource.param))),
        }
    }

    /// Has the group's work-items share the zeroing of a variable in local memory.
    fn clear_local(&mut self, variable: Variable, address: Val<'e>) -> Result<()> {
        let scalars = variable.initializer.and_then(|id| self.module.constant_scalars(id));
        let is_zero = |scalar: &ConstantScalar| (scalar.bits, scalar.base) == (0, 0);
        match variable.initializer.map(|id| self.module.definition(id)) {
            Some(Definition::Zero { .. }) => self.body.clears_local_memory = true,
            Some(Definition::Undefined { .. }) => return Ok(()),
            _ if scalars.is_some_and(|all| all.iter().all(is_zero)) => self.body.clears_local_memory = true,
            _ => return Err(unsupported!("local memory that starts as other than zero")),
        }
        let (size, align) = layout(self.module, variable.pointee, variable.id)?;
        self.in_prologue(|this| {
            let share = [this.local_index(), this.group_items()];
            zero_bytes(address, Access::new(Space::Local, align), size, Some(share));
        });
        Ok(())
    }

    /// The IR's variable for `root`, made along with all that its data points to.
    fn output_global(&mut self, root: Variable) -> Result<GlobalId> {
        let mut unfilled = Vec::new();
        let id = self.declare_global(root, &mut unfilled)?;
        while let Some((global, variable)) = unfilled.pop() {
            let Some(initializer) = variable.initializer else { continue };
            let scalars = match (self.module.definition(initializer), self.module.constant_scalars(initializer)) {
                (Definition::Zero { .. } | Definition::Undefined { .. }, _) => continue,
                (Definition::Variable { .. }, _) => &[ConstantScalar { bits: 0, base: initializer }],
                (Definition::Unsupported { at }, _) => return Err(self.module.unsupported_constant(at)),
                (_, scalars) => scalars.ok_or_else(|| malformed!("%{initializer} is not a constant"))?,
            };
            self.fill_global(global, variable.pointee, scalars, &mut unfilled)?;
        }
        Ok(id)
    }

    fn declare_global(&mut self, variable: Variable, unfilled: &mut Vec<(GlobalId, Variable)>) -> Result<GlobalId> {
        if let Some(&global) = self.shared.globals.get(&variable.id) {
            return Ok(global);
        }
        let (name, space) = (self.module.name(variable.id), space_of(variable.class)?);
        let (size, align) = layout(self.module, variable.pointee, variable.id)?;
        if space == Space::Private {
            return Err(unsupported!(
                "the address of `{name}`, which each work-item has its own copy of, in constant data"
            ));
        }
        if space == Space::Local && self.module.decorations.has(variable.pointee, Decoration::Block) {
            return Err(unsupported!("work-group memory with an explicit layout, `{name}`"));
        }
        if space != Space::Local && variable.initializer.is_none() && self.module.is_imported(variable.id) {
            return Err(unsupported!("the variable `{name}`, which the module does not define"));
        }
        // Whole words let the back end use its fastest messages.
        let global = self.shared.output.add_global(Global::new(name, space, size, align.max(4)));
        self.shared.globals.insert(variable.id, global);
        self.shared.new_globals.push(variable.id);
        if space != Space::Local {
            unfilled.push((global, variable));
        }
        Ok(global)
    }

    fn fill_global(
        &mut self,
        global: GlobalId,
        ty: Id,
        scalars: &[ConstantScalar],
        unfilled: &mut Vec<(GlobalId, Variable)>,
    ) -> Result<()> {
        let misfit = || malformed!("a variable's first value does not fit its type");
        if scalars.len() != self.module.ty(ty)?.scalars as usize {
            return Err(misfit());
        }
        let steps = self.module.leaves(Pointee::plain(ty), &mut self.shared.walk)?;
        self.charge((steps + self.module.ty(ty)?.size as usize / 4) / 4)?;
        let (mut data, mut pointers) = (vec![0; self.module.ty(ty)?.size as usize], Vec::new());
        for (index, scalar) in scalars.iter().enumerate() {
            let leaf = self.shared.walk.leaves[index];
            let bytes = &scalar.bits.to_le_bytes()[..stored_bytes(leaf.ty) as usize];
            let place = usize::try_from(leaf.offset).ok().and_then(|at| data.get_mut(at..)?.get_mut(..bytes.len()));
            place.ok_or_else(misfit)?.copy_from_slice(bytes);
            if let Some(target) = self.module.global_variable(scalar.base)? {
                pointers.push((leaf.offset as u32, self.declare_global(target, unfilled)?));
            }
        }
        if let Some(global) = self.shared.output.global_mut(global) {
            (global.data, global.pointers) = (data, pointers);
        }
        Ok(())
    }
}
