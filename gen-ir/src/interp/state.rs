//! What all work-items of a launch share.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use super::Interpreter;
use super::fault::{Fault, FaultKind};
use super::launch::{Argument, Launch, Report};
use super::memory::Memory;
use super::printf::Printf;
use super::texel::Texels;
use crate::{AccessQualifier, Axis, Builtin, FunctionId, Param, ParamKind, Space};

/// A parameter's value.
pub(super) enum Passed {
    Bits(u64),
    /// The first content of each work-item's private copy.
    Copy(Vec<u8>),
}

pub(super) struct State<'a> {
    pub(super) interpreter: &'a Interpreter<'a>,
    pub(super) kernel: FunctionId,
    pub(super) launch: Launch,
    pub(super) width: u32,
    pub(super) is_observed: bool,
    group: [u32; 3],
    pub(super) memory: Memory,
    pub(super) params: Vec<Passed>,
    /// By their parameters' numbers, which are also their values.
    pub(super) images: BTreeMap<u64, (Texels, AccessQualifier)>,
    pub(super) printf: Printf,
    /// The address of each variable of the module.
    pub(super) globals: Vec<u64>,
    /// The objects in local memory.
    locals: Vec<u64>,
    steps: u64,
}

impl<'a> State<'a> {
    /// Checks a launch of the kernel called `name`, and puts its arguments and the module's variables in memory.
    pub(super) fn new(
        interpreter: &'a Interpreter<'a>,
        name: &str,
        launch: &Launch,
        arguments: &[Argument<'_>],
        is_observed: bool,
    ) -> Result<Self, Fault> {
        let refuse = |message: &str| Fault::new(FaultKind::Launch, message);
        let mut named = interpreter.module.kernels().filter(|(_, function)| function.name() == name);
        let (id, kernel) = named.find_map(|(id, f)| Some((id, f.kernel()?))).ok_or_else(|| refuse("no such kernel"))?;
        launch.check(kernel)?;
        let width = kernel.subgroup_width.unwrap_or(interpreter.subgroup_width);
        if !width.is_power_of_two() || width > 32 {
            return Err(refuse("a sub-group's width must be a power of two up to 32"));
        }
        if arguments.len() != kernel.params.len() {
            return Err(refuse(&format!("it takes {} arguments, not {}", kernel.params.len(), arguments.len())));
        }

        let mut state = Self {
            interpreter,
            kernel: id,
            launch: *launch,
            width,
            is_observed,
            group: [0; 3],
            memory: Memory::default(),
            params: Vec::new(),
            images: BTreeMap::new(),
            printf: Printf::default(),
            globals: Vec::new(),
            locals: Vec::new(),
            steps: 0,
        };
        kernel.params.iter().zip(arguments).try_for_each(|(param, argument)| state.pass(param, argument))?;
        state.place_globals()?;
        Ok(state)
    }

    pub(super) fn start_group(&mut self, group: [u32; 3]) {
        self.group = group;
        self.locals.iter().for_each(|&address| self.memory.forget(address));
    }

    fn pass(&mut self, param: &Param, argument: &Argument<'_>) -> Result<(), Fault> {
        let passed = match (param.kind, argument) {
            (ParamKind::Scalar(ty), Argument::Value(bytes)) if bytes.len() == ty.bytes() as usize => {
                Passed::Bits(bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
            }
            (ParamKind::Bytes { size, .. }, Argument::Value(bytes)) if bytes.len() == size as usize => {
                Passed::Copy(bytes.to_vec())
            }
            (ParamKind::Pointer(Space::Local), &Argument::Local(size)) => {
                Passed::Bits(self.reserve(Space::Local, size)?)
            }
            (ParamKind::Pointer(Space::Global | Space::Constant), Argument::Null) => Passed::Bits(0),
            (ParamKind::Pointer(space @ (Space::Global | Space::Constant)), Argument::Buffer(bytes))
                if u32::try_from(bytes.len()).is_ok() =>
            {
                Passed::Bits(self.memory.add(space, bytes.to_vec()))
            }
            (ParamKind::Sampler, Argument::Sampler(sampler)) => Passed::Bits(sampler.bits()),
            (ParamKind::Image(ty), Argument::Image(image, bytes))
                if let Some(bound) = Texels::new(ty, *image, bytes).zip(param.access) =>
            {
                self.images.insert(self.params.len() as u64, bound);
                Passed::Bits(self.params.len() as u64)
            }
            (kind, _) => {
                let message = format!("argument {} does not fit `{}`, a {kind:?}", self.params.len(), param.name);
                return Err(Fault::new(FaultKind::Launch, message));
            }
        };
        self.params.push(passed);
        Ok(())
    }

    fn reserve(&mut self, space: Space, size: u32) -> Result<u64, Fault> {
        let address = self.memory.reserve(space, size)?;
        self.locals.extend((space == Space::Local).then_some(address));
        Ok(address)
    }

    fn place_globals(&mut self) -> Result<(), Fault> {
        let module = self.interpreter.module;
        for (_, global) in module.globals() {
            let address = self.reserve(global.space, global.size)?;
            self.memory.fill(address, &global.data);
            self.globals.push(address);
        }
        for (id, global) in module.globals() {
            for &(offset, to) in &global.pointers {
                self.memory.relocate(self.globals[id.index()] + u64::from(offset), self.globals[to.index()]);
            }
        }
        Ok(())
    }

    pub(super) fn finish(self, arguments: &mut [Argument<'_>]) -> Report {
        let copy_back = |(argument, passed): (&mut Argument<'_>, &Passed)| {
            let (bytes, result, unspecified) = match (argument, passed) {
                (Argument::Buffer(bytes), &Passed::Bits(address)) => {
                    self.memory.object(address).map(|object| (bytes, &object.bytes, &object.unspecified))?
                }
                (Argument::Image(_, bytes), Passed::Bits(number)) => {
                    self.images.get(number).map(|(texels, _)| (bytes, &texels.bytes, &texels.unspecified))?
                }
                _ => return None,
            };
            bytes.copy_from_slice(result);
            Some(unspecified.clone())
        };
        let unspecified =
            arguments.iter_mut().zip(&self.params).map(copy_back).map(Option::unwrap_or_default).collect();
        Report { steps: self.steps, unspecified, printed: self.printf.finish(&self.memory) }
    }

    #[inline]
    pub(super) fn count_step(&mut self) -> Result<(), Fault> {
        self.steps += 1;
        if self.steps > self.interpreter.step_limit {
            return Err(Fault::new(FaultKind::Limit, format!("no end after {} steps", self.interpreter.step_limit)));
        }
        Ok(())
    }

    /// The value of `builtin` for the work-item at `index` in the current group.
    pub(super) fn builtin(&self, builtin: Builtin, index: u32) -> u32 {
        let Launch { global, local, offset, dimensions } = self.launch;
        match builtin {
            Builtin::LocalId(axis) => index / local[..axis as usize].iter().product::<u32>() % local[axis as usize],
            Builtin::GroupId(axis) => self.group[axis as usize],
            Builtin::LocalSize(axis) | Builtin::ActualLocalSize(axis) => local[axis as usize],
            Builtin::NumGroups(axis) => self.launch.groups()[axis as usize],
            Builtin::GlobalSize(axis) => global[axis as usize],
            Builtin::GlobalOffset(axis) => offset[axis as usize],
            Builtin::WorkDim => dimensions,
            Builtin::Lane => index % self.width,
            Builtin::SubgroupWidth => self.width,
            Builtin::SubgroupId => index / self.width,
        }
    }

    pub(super) fn global_id(&self, index: u32) -> [u32; 3] {
        Axis::ALL.map(|axis| {
            let of = |builtin: fn(Axis) -> Builtin| self.builtin(builtin(axis), index);
            of(Builtin::GroupId) * of(Builtin::LocalSize) + of(Builtin::LocalId) + of(Builtin::GlobalOffset)
        })
    }
}
