//! One pass over a module: what each id outside the functions is, and where the functions and their blocks start.

mod constants;
mod decorations;
mod entry_points;
mod lines;
mod opaque;
mod specialize;
mod types;

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use hashbrown::{DefaultHashBuilder, HashMap};
use spirv::{AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass};

pub(crate) use self::constants::{ConstantScalar, constant_operands};
use self::decorations::{Decorations, Treatment};
pub(crate) use self::entry_points::EntryPoint;
pub(crate) use self::lines::Line;
pub(crate) use self::opaque::{Image, Opaque};
pub(crate) use self::types::{Kind, Leaf, LeafWalk, MatrixLayout, Pointee, stored_bytes};
use self::types::{Member, Type};
use crate::Options;
use crate::binary::{self, Binary, Id, Instruction};
use crate::error::{Result, malformed, unsupported};

/// The version in an `OpSource` of OpenCL C 2.0.
const OPENCL_2: u32 = 200_000;

/// What an id names. An `at` is the index of the defining instruction's first word.
#[derive(Clone, Copy, Default)]
pub(crate) enum Definition {
    /// Nothing, or a value inside a function.
    #[default]
    None,
    /// An index into the types.
    Type(u32),
    /// `first` indexes the scalars of all constants.
    Constant {
        ty: Id,
        first: u32,
    },
    Zero {
        ty: Id,
    },
    Undefined {
        ty: Id,
    },
    /// A constant that has no value before the kernel runs, or is an error if a kernel uses it.
    Unsupported {
        at: u32,
    },
    Variable {
        at: u32,
    },
    Function {
        at: u32,
    },
    Label {
        at: u32,
    },
    String {
        at: u32,
    },
    /// The debug information's name for the file whose path is the string `file`.
    Source {
        file: Id,
    },
    InstructionSet(InstructionSet),
}

#[derive(Clone, Copy)]
pub(crate) enum InstructionSet {
    OpenCl,
    Glsl,
    /// Debug information, whose numbers are literals in the older sets and constants in the newer.
    Debug {
        has_literals: bool,
    },
    /// Any other that changes nothing.
    Ignored,
    Unknown {
        at: u32,
    },
}

/// An `OpVariable`.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub(crate) id: Id,
    pub(crate) pointer_type: Id,
    pub(crate) pointee: Id,
    pub(crate) class: StorageClass,
    pub(crate) initializer: Option<Id>,
}

pub(crate) struct Module<'m> {
    pub(crate) binary: &'m Binary<'m>,
    pub(crate) options: &'m Options,
    pub(crate) decorations: Decorations<'m>,
    pub(crate) entry_points: Vec<EntryPoint>,
    pub(crate) arena: &'m Bump,
    definitions: &'m mut [Definition],
    /// Where each id's `OpName` is, or 0.
    names: &'m mut [u32],
    /// By kernel, its parameters' types and their qualifiers: lists with a comma after each.
    argument_types: HashMap<&'m str, [Option<&'m str>; 2], DefaultHashBuilder, &'m Bump>,
    types: ArenaVec<'m, Type>,
    members: ArenaVec<'m, Member>,
    constants: Vec<ConstantScalar>,
    /// The constants that come before one of their operands.
    early_constants: BTreeMap<Id, Instruction<'m>>,
    /// How many scalars have been copied from one constant to make another.
    copied_scalars: usize,
    /// Execution modes, which wait for the constants that they may name.
    modes: ArenaVec<'m, Instruction<'m>>,
    /// The first entry point that is not for compute.
    other_stage: Option<ExecutionModel>,
    /// The widths of its floating-point types, or-ed together.
    float_widths: u32,
    /// Whether its source is OpenCL C before 2.0, in which all groups of a launch have one size.
    is_opencl_1: bool,
    /// Whether it declares `FloatControls2`.
    has_float_controls: bool,
    /// Whether anything in it is volatile or coherent.
    pub(crate) has_volatile: bool,
    /// Where the debug information says that each function starts, by its name.
    function_lines: BTreeMap<String, Line>,
    /// Whether it has an `OpLine` in a function, or a set of debug instructions.
    has_lines: bool,
    /// The LLVM translator's functions for `llvm.umul.with.overflow`.
    overflow_helpers: BTreeSet<Id>,
    /// The imported functions that stand for instructions.
    instructions: BTreeMap<Id, Op>,
}

/// The instructions for matrix units, with their names.
pub(crate) const SYSTOLIC: [(&str, Op); 8] = [
    ("SubgroupMatrixMultiplyAccumulateINTEL", Op::SubgroupMatrixMultiplyAccumulateINTEL),
    ("Subgroup2DBlockLoadINTEL", Op::Subgroup2DBlockLoadINTEL),
    ("Subgroup2DBlockLoadTransformINTEL", Op::Subgroup2DBlockLoadTransformINTEL),
    ("Subgroup2DBlockLoadTransposeINTEL", Op::Subgroup2DBlockLoadTransposeINTEL),
    ("Subgroup2DBlockPrefetchINTEL", Op::Subgroup2DBlockPrefetchINTEL),
    ("Subgroup2DBlockStoreINTEL", Op::Subgroup2DBlockStoreINTEL),
    ("ConvertFToBF16INTEL", Op::ConvertFToBF16INTEL),
    ("ConvertBF16ToFINTEL", Op::ConvertBF16ToFINTEL),
];

fn check_memory_model([addressing, memory]: [u32; 2]) -> Result<()> {
    match (AddressingModel::from_u32(addressing), MemoryModel::from_u32(memory)) {
        (Some(AddressingModel::Physical32), _) => {
            Err(unsupported!("32-bit addresses; compile for `spir64`, which serves every target"))
        }
        (None, _) => Err(unsupported!("addressing model {addressing}")),
        (_, None) => Err(unsupported!("memory model {memory}")),
        _ => Ok(()),
    }
}

impl<'m> Module<'m> {
    pub(crate) fn read(binary: &'m Binary<'m>, options: &'m Options, arena: &'m Bump) -> Result<Self> {
        let ids = binary.id_bound();
        let mut module = Self {
            binary,
            options,
            decorations: Decorations::new(ids, arena),
            entry_points: Vec::new(),
            arena,
            definitions: arena.alloc_slice_fill_default(ids),
            names: arena.alloc_slice_fill_default(ids),
            argument_types: HashMap::new_in(arena),
            types: ArenaVec::with_capacity_in(32, arena),
            members: ArenaVec::new_in(arena),
            constants: Vec::with_capacity(64),
            early_constants: BTreeMap::new(),
            copied_scalars: 0,
            modes: ArenaVec::new_in(arena),
            other_stage: None,
            float_widths: 0,
            is_opencl_1: false,
            has_float_controls: false,
            has_volatile: false,
            has_lines: false,
            function_lines: BTreeMap::new(),
            overflow_helpers: BTreeSet::new(),
            instructions: BTreeMap::new(),
        };
        let mut next = binary.first()?;
        while let Some(instruction) = next {
            let end = match instruction.op {
                Op::Function => module.read_function(instruction),
                Op::Name => module.read_names(instruction),
                _ => module.read_declaration(instruction).map(|()| instruction.end()),
            };
            next = binary.starting_at(end.map_err(|error| instruction.blame(error))?)?;
        }
        module.define_early_constants()?;
        module.check_decorated_ids()?;
        module.has_volatile = module.decorations.find(|kind, _| decorations::is_volatile(kind)).is_some();
        module.finish_entry_points()?;
        Ok(module)
    }

    /// Notes a run of `OpName`s, of which a large module has very many, and returns where it ends.
    fn read_names(&mut self, first: Instruction<'m>) -> Result<u32> {
        first.take::<1>()?;
        let mut end = first.at;
        for (at, opcode, operands) in self.binary.skim_from(first.at) {
            let (&[id, ..], true) = (operands, opcode == Op::Name as u32) else { break };
            self.names.get_mut(id as usize).into_iter().for_each(|name| *name = at);
            end = at + 1 + operands.len() as u32;
        }
        Ok(end)
    }

    /// Notes where a function and its blocks start, and returns where it ends.
    fn read_function(&mut self, start: Instruction<'m>) -> Result<u32> {
        self.define(start.take::<2>()?[1], Definition::Function { at: start.at })?;
        let mut at = start.end();
        loop {
            let (found, opcode, end) = self.binary.skim_to(at, [Op::Label, Op::FunctionEnd, Op::Line])?;
            match opcode {
                Op::Label => {
                    self.define(self.binary.instruction(found)?.take::<1>()?[0], Definition::Label { at: found })?
                }
                Op::Line => self.has_lines = true,
                _ => return Ok(end),
            }
            at = end;
        }
    }

    fn read_declaration(&mut self, instruction: Instruction<'m>) -> Result<()> {
        let at = instruction.at;
        match instruction.op {
            Op::String => {
                let ([id], words) = instruction.split()?;
                self.define(id, Definition::String { at })?;
                if words.first() == Some(&u32::from_le_bytes(*b"kern")) {
                    self.note_argument_types(&binary::string(words));
                }
            }
            Op::Source => {
                let [language, version] = instruction.take()?;
                self.is_opencl_1 = language == spirv::SourceLanguage::OpenCL_C as u32 && version < OPENCL_2;
            }
            Op::ExtInstImport => self.read_import(instruction)?,
            Op::MemoryModel => check_memory_model(instruction.take()?)?,
            Op::Capability => self.read_capability(instruction.take::<1>()?[0])?,
            Op::EntryPoint => self.read_entry_point(instruction)?,
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(instruction),
            Op::Variable => self.define(instruction.take::<2>()?[1], Definition::Variable { at })?,
            Op::ExtInst => self.read_debug_information(instruction)?,
            Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => {
                return Err(unsupported!("composites that are continued in another instruction"));
            }
            op if op.is_annotation() => {
                self.note_linkage(instruction);
                self.decorations.read(instruction)?;
            }
            op if op.is_type() || op == Op::TypeForwardPointer => self.read_type(instruction)?,
            op if op.is_constant() || op == Op::Undef => self.read_constant(instruction)?,
            // Whatever else defines an id is refused where a kernel uses that.
            _ => {}
        }
        Ok(())
    }

    /// Front ends declare too few capabilities and too many, so the instructions decide what is refused. But what an
    /// unknown one changes cannot be told.
    fn read_capability(&mut self, number: u32) -> Result<()> {
        use Capability::*;
        match Capability::from_u32(number).ok_or_else(|| unsupported!("capability {number}"))? {
            // A pointer that is chosen among others sheds its bounds.
            VariablePointers | VariablePointersStorageBuffer if self.options.robust_buffers => {
                return Err(unsupported!("variable pointers together with robust buffers"));
            }
            capability @ (SpecConditionalINTEL | FunctionVariantsINTEL) => {
                return Err(unsupported!("the capability {capability:?}"));
            }
            FloatControls2 => self.has_float_controls = true,
            _ => {}
        }
        Ok(())
    }

    /// The LLVM translator can leave a decoration on an id that it has replaced. The instruction that was meant would
    /// then give a wrong result.
    fn check_decorated_ids(&self) -> Result<()> {
        let matters = |entry: &decorations::Entry| {
            decorations::treatment(entry.kind, entry.value) == Treatment::Honoured
                && matches!(self.definition(entry.id), Definition::None)
        };
        if !self.decorations.entries().any(|entry| matters(&entry)) {
            return Ok(());
        }
        let mut undefined = vec![false; self.binary.id_bound()];
        self.decorations.entries().filter(matters).for_each(|entry| undefined[entry.id as usize] = true);
        for (at, opcode, operands) in self.binary.skim_all() {
            let is_group = opcode == Op::DecorationGroup as u32;
            let named = operands.get(usize::from(!is_group)).and_then(|&id| undefined.get_mut(id as usize));
            if let Some(is_undefined @ true) = named {
                *is_undefined = !is_group && self.result(self.binary.instruction(at)?).is_none();
            }
        }
        match self.decorations.entries().filter(matters).find(|entry| undefined[entry.id as usize]) {
            Some(entry) => Err(malformed!("%{} is decorated with {:?}, but is never defined", entry.id, entry.kind)),
            None => Ok(()),
        }
    }

    /// The id of the value that an instruction makes, which follows its type.
    pub(crate) fn result(&self, instruction: Instruction<'_>) -> Option<Id> {
        let [ty, id] = *instruction.operands.first_chunk()?;
        let op = instruction.op;
        let is_value = !(op.is_type() || op.is_annotation() || op.is_debug());
        (is_value && matches!(self.definition(ty), Definition::Type(_))).then_some(id)
    }

    fn note_linkage(&mut self, annotation: Instruction<'_>) {
        if let (Op::Decorate, &[id, kind, ref name @ ..]) = (annotation.op, annotation.operands)
            && kind == Decoration::LinkageAttributes as u32
        {
            let name = binary::string(name);
            if name.starts_with("spirv.llvm_umul_with_overflow_") {
                self.overflow_helpers.insert(id);
            }
            let unmangled = name.trim_start_matches("_Z").trim_start_matches(|it: char| it.is_ascii_digit());
            let named =
                |&&(own, _): &&(&str, Op)| unmangled.strip_prefix("__spirv_").is_some_and(|it| it.starts_with(own));
            self.instructions.extend(SYSTOLIC.iter().find(named).map(|&(_, op)| (id, op)));
        }
    }

    /// The instruction for which a function stands. An LLVM translator leaves such calls where it is too old to know it.
    pub(crate) fn instruction_of(&self, function: Id) -> Option<Op> {
        self.instructions.get(&function).copied()
    }

    /// Whether a function stands for `llvm.umul.with.overflow`. The LLVM translator gives it a body that tests the
    /// wrong factor.
    pub(crate) fn is_overflow_helper(&self, function: Id) -> bool {
        self.overflow_helpers.contains(&function)
    }

    /// The LLVM translator keeps a kernel's source types in strings: `kernel_arg_type.NAME.float*,uint,` and
    /// `kernel_arg_type_qual.NAME.restrict const,,`.
    fn note_argument_types(&mut self, text: &str) {
        let Some((key, (kernel, list))) =
            text.split_once('.').and_then(|(key, rest)| Some((key, rest.split_once('.')?)))
        else {
            return;
        };
        if let Some(which) = ["kernel_arg_type", "kernel_arg_type_qual"].iter().position(|&known| known == key) {
            let lists = self.argument_types.entry(self.arena.alloc_str(kernel)).or_default();
            lists[which] = Some(self.arena.alloc_str(list));
        }
    }

    /// The types of a kernel's `count` parameters as its source spells them, and their qualifiers, where the module
    /// says.
    pub(crate) fn argument_types(&self, kernel: &str, count: usize) -> impl Iterator<Item = [Option<&str>; 2]> {
        let mut lists = self.argument_types.get(kernel).copied().unwrap_or_default().map(|list| {
            let items = list.map(|list| list.split_terminator(','));
            items.filter(|items| items.clone().count() == count)
        });
        (0..count).map(move |_| lists.each_mut().map(|items| items.as_mut()?.next()))
    }

    fn read_import(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([id], name) = instruction.split()?;
        let set = match &*binary::string(name) {
            "OpenCL.std" => InstructionSet::OpenCl,
            "GLSL.std.450" => InstructionSet::Glsl,
            "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug" => InstructionSet::Debug { has_literals: true },
            name if name.starts_with("NonSemantic.Shader.DebugInfo.") => InstructionSet::Debug { has_literals: false },
            name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
            _ => InstructionSet::Unknown { at: instruction.at },
        };
        self.has_lines |= matches!(set, InstructionSet::Debug { .. });
        self.define(id, Definition::InstructionSet(set))
    }

    fn define(&mut self, id: Id, definition: Definition) -> Result<()> {
        match self.definitions.get_mut(id as usize) {
            Some(place @ Definition::None) if id != 0 => *place = definition,
            _ => return Err(malformed!("%{id} is defined twice, or is outside the id bound")),
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn definition(&self, id: Id) -> Definition {
        self.definitions.get(id as usize).copied().unwrap_or_default()
    }

    /// Whether an instruction may stand anywhere, even among phis, and changes nothing.
    pub(crate) fn is_debug_information(&self, instruction: Instruction<'_>) -> bool {
        match (instruction.op, instruction.operands) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, _, set, ..]) => {
                matches!(
                    self.definition(set),
                    Definition::InstructionSet(InstructionSet::Debug { .. } | InstructionSet::Ignored)
                )
            }
            (op, _) => matches!(op, Op::Line | Op::NoLine),
        }
    }

    /// The debug name of `id`, or an empty string.
    pub(crate) fn name(&self, id: Id) -> Cow<'m, str> {
        self.names.get(id as usize).filter(|&&at| at != 0).map_or_else(Cow::default, |&at| self.string_at(at))
    }

    /// The text of an instruction that holds an id and then a string.
    pub(crate) fn string_at(&self, at: u32) -> Cow<'m, str> {
        let text = self.binary.instruction(at).and_then(Instruction::split::<1>);
        text.map_or_else(|_| Cow::default(), |(_, words)| binary::string(words))
    }

    /// The module-scope variable that `id` names, if it names one.
    pub(crate) fn global_variable(&self, id: Id) -> Result<Option<Variable>> {
        let Definition::Variable { at } = self.definition(id) else { return Ok(None) };
        self.variable(self.binary.instruction(at)?).map(Some)
    }

    pub(crate) fn variable(&self, instruction: Instruction<'_>) -> Result<Variable> {
        let ([pointer_type, id, _], initializer) = instruction.split()?;
        let (class, pointee) = self.pointer_type(pointer_type)?;
        self.decorations.check(id)?;
        Ok(Variable { id, pointer_type, pointee, class, initializer: initializer.first().copied() })
    }

    /// Whether a variable with no first value is another module's to define.
    pub(crate) fn is_imported(&self, id: Id) -> bool {
        self.decorations.has_value(id, Decoration::LinkageAttributes, spirv::LinkageType::Import as u32)
    }

    /// The `OpFunction` of `id`.
    pub(crate) fn function(&self, id: Id) -> Result<Instruction<'m>> {
        match self.definition(id) {
            Definition::Function { at } => self.binary.instruction(at),
            _ => Err(malformed!("%{id} is not a function")),
        }
    }
}
