//! A kernel's instructions to IR.
//!
//! Every value is split into its scalars. Only what the kernel reaches is translated.

mod arithmetic;
mod atomic;
mod body;
mod bounds;
mod calls;
mod composite;
mod control;
mod conversion;
mod glsl;
mod group;
mod image;
mod interface;
pub(crate) mod kernels;
mod late_constants;
mod library;
mod loops;
mod matrix;
mod memory;
mod opencl;
mod shared;
mod subgroup;
mod systolic;
mod tables;
mod values;
mod variables;
mod vector_memory;
mod work_item;

use alloc::vec::Vec;

use gen_builtins::frontend::{Emitter, Val};
use gen_ir::GlobalId;
use hashbrown::HashSet;
use spirv::{Decoration, FPFastMathMode, Op};

use self::body::Body;
use self::calls::Caller;
use self::interface::Interface;
use self::shared::Shared;
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Result, malformed, unsupported};
use crate::module::{Definition, EntryPoint, InstructionSet, Line, Module, SYSTOLIC};
use crate::{limits, operations};

fn kernel<'m>(module: &'m Module<'m>, entry: &'m EntryPoint, shared: &mut Shared<'m>) -> Result<gen_ir::Function> {
    let source = module.source_position(module.kernel_line(entry));
    let head = entry.refusal.clone().map_or_else(|| Interface::of(module, entry, &mut shared.steps), Err);
    let (mut kernel, interface) = head.map_err(|error| error.in_source(source.clone()))?;
    kernel.source.clone_from(&source);
    let may_flush = kernel.flush_denormals || entry.is_shader && !module.options.exact_math;
    let emitter = Emitter::new(shared.ir.kernel(&entry.name, kernel), may_flush);
    let mut translator = Translator {
        module,
        entry,
        e: &emitter,
        interface,
        shared,
        scalars: Vec::with_capacity(512),
        body: Body::default(),
        callers: Vec::new(),
        active: HashSet::new(),
        group_scratch: None,
        line: None,
    };
    let outcome = translator.run().map_err(|error| {
        let line = translator.line.or_else(|| translator.callers.iter().rev().find_map(|caller| caller.line));
        error.in_source(module.source_position(line).or(source))
    });
    translator.shared.steps += translator.scalars.len();
    outcome?;
    drop(translator);
    shared.ir.finish(emitter.into_builder()).map_err(|error| malformed!("{}", error.message()))
}

struct Translator<'m, 'e> {
    module: &'m Module<'m>,
    entry: &'m EntryPoint,
    e: &'e Emitter,
    interface: Interface,
    shared: &'e mut Shared<'m>,
    /// The scalars of every value, which a [`values::Span`] indexes.
    scalars: Vec<Val<'e>>,
    body: Body<'e>,
    /// The functions that wait for the current one, from the kernel down.
    callers: Vec<Caller<'e>>,
    /// Their ids, and that of the current one.
    active: HashSet<Id>,
    /// Local memory through which work-group functions pass values.
    group_scratch: Option<GlobalId>,
    /// The last line given in this block.
    line: Option<Line>,
}

impl<'m> Translator<'m, '_> {
    fn run(&mut self) -> Result<()> {
        let mut next = Some(self.enter_kernel()?);
        while let Some(at) = next {
            let instruction = self.module.binary.instruction(at)?;
            next = self.step(instruction).map_err(|error| instruction.blame(error))?;
        }
        if let Some(kernel) = self.e.builder().kernel_mut() {
            kernel.fixed_subgroup_width = self.entry.is_shader && self.body.traits.uses_subgroups;
        }
        Ok(())
    }

    /// Translates one instruction, and returns where the next one is.
    fn step(&mut self, instruction: Instruction<'m>) -> Result<Option<u32>> {
        self.charge(1 + instruction.operands.len() / 4)?;
        if self.module.decorations.may_refuse()
            && let Some(id) = self.module.result(instruction)
        {
            self.module.decorations.check_result(instruction.op, id)?;
        }
        if self.module.options.source_lines {
            self.e.builder().set_line(self.line.and_then(|line| self.shared.line_number(self.module, line)));
        }
        let next = match instruction.op {
            Op::FunctionCall => Some(self.call(instruction)?),
            Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable => {
                self.terminator(instruction)?;
                self.next_block()?
            }
            _ => {
                self.instruction(instruction)?;
                Some(instruction.end())
            }
        };
        self.e.builder().first_mistake().map_or(Ok(next), |mistake| Err(malformed!("{mistake}")))
    }

    fn instruction(&mut self, instruction: Instruction<'_>) -> Result<()> {
        use Op::*;
        if let Some(direct) = operations::direct(instruction.op) {
            return self.direct(instruction, direct);
        }
        match instruction.op {
            // Phis are made when the first edge reaches their block.
            Phi | Nop | SelectionMerge | NoLine | LifetimeStart | LifetimeStop | AssumeTrueKHR => Ok(()),
            LoopMerge => self.open_loop(instruction),
            LoopControlINTEL => self.loop_control(instruction.operands),
            Op::Line => {
                self.line = self.module.line(instruction).or(self.line);
                Ok(())
            }
            Label | FunctionEnd | Function | FunctionParameter => Err(malformed!("a block has no terminator")),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(instruction),

            Variable => self.local_variable(instruction),
            Load => self.load(instruction),
            Store => self.store(instruction),
            CopyMemory | CopyMemorySized => self.copy_memory(instruction),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                self.access_chain(instruction)
            }
            ArrayLength => self.array_length(instruction),
            PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit | GenericPtrMemSemantics | PtrDiff => {
                self.pointer_operation(instruction)
            }

            Undef | CopyObject | CopyLogical | ExpectKHR | CompositeConstruct | CompositeExtract | CompositeInsert
            | VectorShuffle | VectorExtractDynamic | VectorInsertDynamic => self.composite(instruction),
            Transpose | OuterProduct | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => {
                self.matrix(instruction)
            }

            Bitcast => self.bitcast(instruction),
            UConvert | SConvert | FConvert | ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | SatConvertSToU
            | SatConvertUToS | ConvertPtrToU | ConvertUToPtr | QuantizeToF16 => self.conversion(instruction),

            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicCompareExchangeWeak
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFlagTestAndSet
            | AtomicFlagClear
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(instruction),
            ControlBarrier | MemoryBarrier => self.barrier(instruction),
            GroupAsyncCopy => self.async_copy(instruction),
            GroupWaitEvents => {
                self.e.effect(gen_ir::Op::Barrier(gen_ir::Fence::Group));
                Ok(())
            }
            SampledImage | Image | ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQueryOrder
            | ImageQueryFormat => self.image_query(instruction),
            ImageRead | ImageFetch | ImageSampleExplicitLod | ImageGather => self.image_read(instruction),
            ImageWrite => self.image_write(instruction),
            SubgroupImageBlockReadINTEL
            | SubgroupImageBlockWriteINTEL
            | SubgroupImageMediaBlockReadINTEL
            | SubgroupImageMediaBlockWriteINTEL => self.image_block(instruction).and_then(|()| self.stay_in_loops()),
            op if SYSTOLIC.iter().any(|&(_, known)| known == op) => self.systolic(instruction),
            op if group::is_collective(op) => self.collective(instruction).and_then(|()| self.stay_in_loops()),
            op if subgroup::is_exchange(op) => self.exchange(instruction).and_then(|()| self.stay_in_loops()),
            _ => self.arithmetic(instruction),
        }
    }

    fn extended(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id, set, number], operands) = instruction.split()?;
        let Definition::InstructionSet(set) = self.module.definition(set) else {
            return Err(malformed!("%{set} is not an instruction set"));
        };
        let result = match set {
            InstructionSet::OpenCl => self.opencl(ty, id, number, operands)?,
            InstructionSet::Glsl => self.glsl(ty, number, operands)?,
            InstructionSet::Debug { .. } | InstructionSet::Ignored => {
                self.line = self.module.line(instruction).or(self.line);
                return Ok(());
            }
            InstructionSet::Unknown { at } => {
                return Err(unsupported!("the instruction set `{}`", self.module.string_at(at)));
            }
        };
        self.define(id, ty, result)
    }

    /// Whether the math functions need only Vulkan's precision.
    fn has_shader_precision(&self) -> bool {
        self.entry.is_shader && !self.module.options.exact_math
    }

    /// Whether the instruction that makes `id`, a `ty`, may trade precision for speed. OpenCL allows that for floats
    /// alone.
    fn is_relaxed(&self, ty: Id, id: Id) -> bool {
        const APPROXIMATE: FPFastMathMode = FPFastMathMode::FAST.union(FPFastMathMode::ALLOW_TRANSFORM);
        let (options, mode) = (self.module.options, self.module.decorations.value(id, Decoration::FPFastMathMode));
        (options.is_unsafe_math() || mode.is_some_and(|mode| mode & APPROXIMATE.bits() != 0))
            && !options.exact_math
            && self.component(ty) == Ok(gen_ir::Type::F32)
    }

    /// Counts work toward [`limits::STEPS`].
    #[inline]
    fn charge(&mut self, steps: usize) -> Result<()> {
        self.shared.steps += steps;
        limits::check_steps(self.shared.steps + self.scalars.len())
    }
}

/// The refusal of an instruction that nothing translates.
fn refusal(op: Op) -> Error {
    let name = alloc::format!("{op:?}");
    let feature = match name.as_str() {
        "ImageTexelPointer" => "atomics on images",
        name if name.contains("Dref") => "depth comparison",
        name if name.contains("Image") => "this operation on images",
        name if name.contains("Pipe") => "pipes",
        name if ["Enqueue", "Event", "Queue", "NDRange", "GetKernel"].iter().any(|word| name.contains(word)) => {
            "device-side enqueue"
        }
        _ => "this instruction",
    };
    unsupported!("{feature}")
}

/// Exactly `N` operands.
fn exactly<const N: usize>(operands: &[u32]) -> Result<[u32; N]> {
    match binary::split(operands)? {
        (first, []) => Ok(first),
        _ => Err(malformed!("there are too many operands")),
    }
}
