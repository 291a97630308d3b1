//! The checks behind [`Module::verify`], which lists the rules.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering;

use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::arena::{Arena, Table};
use crate::typing::well_typed;
use crate::{
    Access, Block, Function, FunctionId, Global, GlobalId, Id, Kernel, Module, Op, Param, ParamKind, Space, Terminator,
    Type,
};

/// A broken rule.
pub(crate) struct Fault<'m> {
    pub(crate) place: Place<'m>,
    pub(crate) message: String,
}

pub(crate) enum Place<'m> {
    Variable(GlobalId, &'m Global),
    Function(FunctionId, &'m Function, Part),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Head,
    Inst(Id),
    Terminator(Block),
}

pub(crate) const LOWERED: &str = "`lowered` has a meaning only inside the back end";

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// The verifier's memory, which serves one function after another.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    arena: Arena,
    cfg: Cfg,
}

pub(crate) fn module<'m>(module: &'m Module, memory: &mut Memory) -> Result<(), Fault<'m>> {
    if module.is_verified.load(Ordering::Relaxed) {
        return Ok(());
    }
    for (id, global) in module.globals() {
        variable(module, global).map_err(|message| Fault { place: Place::Variable(id, global), message })?;
    }
    for (id, each) in module.functions() {
        function(Some(module), each, memory)
            .map_err(|(part, message)| Fault { place: Place::Function(id, each, part), message })?;
    }
    let mut kernels = memory.arena.collect(module.kernels());
    kernels.sort_unstable_by_key(|&(id, kernel)| (kernel.name(), id));
    if let Some(&[_, (id, kernel)]) = kernels.windows(2).find(|pair| pair[0].1.name() == pair[1].1.name()) {
        return Err(Fault {
            place: Place::Function(id, kernel, Part::Head),
            message: "two kernels have this name".into(),
        });
    }
    module.is_verified.store(true, Ordering::Relaxed);
    Ok(())
}

fn variable(module: &Module, global: &Global) -> Checked {
    require!(is_host_space(global.space), "a variable must be in global, constant or local memory");
    require!(global.align.is_power_of_two(), "an alignment of {} is no power of two", global.align);
    require!(global.data.len() <= global.size as usize, "the data is longer than the variable");
    let is_blank = global.data.is_empty() && global.pointers.is_empty();
    require!(global.space != Space::Local || is_blank, "local memory cannot have data");
    for &(offset, to) in &global.pointers {
        require!(offset.checked_add(8).is_some_and(|end| end <= global.size), "the pointer at {offset} is outside");
        let is_fixed = module.global(to).is_some_and(|to| to.space != Space::Local);
        require!(is_fixed, "the pointer at {offset} names no variable in global or constant memory");
    }
    Ok(())
}

fn is_host_space(space: Space) -> bool {
    matches!(space, Space::Global | Space::Constant | Space::Local)
}

fn head(function: &Function) -> Checked {
    require!(!function.is_declaration, "the function is declared, but not defined");
    require!(!function.blocks.is_empty(), "the function has no blocks");
    let mut types = function.params.iter().chain(&function.results);
    require!(types.all(|&ty| ty != Type::Void), "a parameter or a result is void");
    function.kernel().map_or(Ok(()), |kernel| kernel_head(function, kernel))
}

fn kernel_head(function: &Function, kernel: &Kernel) -> Checked {
    require!(!function.name.is_empty() && !function.name.contains('\0'), "a kernel needs a name, with no NUL in it");
    require!(function.results.is_empty(), "a kernel cannot have results");
    require!(kernel.params.iter().map(Param::ty).eq(function.params.iter().copied()), "the parameters' types differ");
    for (index, param) in kernel.params.iter().enumerate() {
        let can_be_passed = match param.kind {
            ParamKind::Scalar(ty) => ty.is_int() || ty.is_float(),
            ParamKind::Pointer(space) => is_host_space(space),
            ParamKind::Bytes { align, .. } => align.is_power_of_two(),
            ParamKind::Image(_) => param.access.is_some(),
            ParamKind::Sampler => true,
        };
        require!(can_be_passed, "a host cannot pass parameter {index}, {:?}", param.kind);
    }
    if let Some(size) = kernel.group_size {
        let items = size.into_iter().try_fold(1, u32::checked_mul);
        require!(items.is_some_and(|items| items > 0), "no group has the size {size:?}");
    }
    if let Some(width) = kernel.subgroup_width {
        require!(width.is_power_of_two() && width <= 32, "a sub-group's width must be a power of two up to 32");
    }
    Ok(())
}

pub(crate) fn function(
    module: Option<&Module>,
    function: &Function,
    memory: &mut Memory,
) -> Result<(), (Part, String)> {
    let at = |part| move |message| (part, message);
    head(function).map_err(at(Part::Head))?;
    let (arena, cfg) = (memory.arena.reset(), &mut memory.cfg);
    let mut points = arena.value_table(function, None);
    for block in function.blocks() {
        targets(function, block).map_err(at(Part::Terminator(block)))?;
        let mut phis_are_over = false;
        for (index, &id) in (0..).zip(function.insts(block)) {
            place(function, id, (block, index), &mut points, &mut phis_are_over).map_err(at(Part::Inst(id)))?;
        }
    }
    cfg.update(function);
    let mut verifier = Verifier { module, function, cfg, points, last_phi: arena.block_table(function, Id::NONE) };
    for block in function.blocks() {
        for (index, &id) in (0..).zip(function.insts(block)) {
            verifier.inst(id, (block, index)).map_err(at(Part::Inst(id)))?;
        }
        verifier.terminator(block).map_err(at(Part::Terminator(block)))?;
    }
    Ok(())
}

/// A block and an index among its instructions.
type Point = (Block, u32);

/// Where each instruction stands.
type Points<'a> = Table<'a, Id, Option<Point>>;

const BLOCK_END: u32 = u32::MAX;

fn targets(function: &Function, block: Block) -> Checked {
    let successors = function.terminator(block).successors();
    for &to in successors {
        require!(function.blocks.is_valid(to), "{to} does not exist");
        require!(to != Block::ENTRY, "nothing may branch to the entry block");
    }
    require!(!matches!(successors, [a, b] if a == b), "the targets of a branch must differ");
    Ok(())
}

fn place(function: &Function, id: Id, at: Point, points: &mut Points, phis_are_over: &mut bool) -> Checked {
    require!(function.insts.is_valid(id), "it does not exist");
    require!(!function[id].op.is_leaf(), "a leaf cannot stand in a block");
    require!(points[id].replace(at).is_none(), "it stands in two places");
    let is_phi = matches!(function[id].op, Op::Phi(_));
    require!(!(is_phi && *phis_are_over), "a phi must come before the other instructions of its block");
    *phis_are_over = !is_phi;
    Ok(())
}

struct Verifier<'m> {
    module: Option<&'m Module>,
    function: &'m Function,
    cfg: &'m Cfg,
    points: Points<'m>,
    /// For each block, the last phi seen to name it.
    last_phi: Table<'m, Block, Id>,
}

impl Verifier<'_> {
    fn inst(&mut self, id: Id, at: Point) -> Checked {
        let inst = &self.function[id];
        let mut types = [Type::Void; 3];
        for (ty, &arg) in types.iter_mut().zip(inst.args()) {
            *ty = self.operand(arg, at)?;
        }
        let types = &types[..inst.args().len()];
        require!(well_typed(inst.op, inst.ty, types), "the operation cannot make {} from {}", inst.ty, listed(types));
        match inst.op {
            Op::Load(Access { space, .. }) | Op::Store(Access { space, .. }) | Op::Atomic(_, space) => {
                require!(!matches!(space, Space::Lowered(_)) || self.module.is_none(), "{LOWERED}");
                Ok(())
            }
            Op::Phi(_) => self.phi(id, at.0),
            Op::Call(callee, list) => {
                let args = self.function.list(list);
                match self.callee(callee)? {
                    Some(callee) => self.operands(args, &callee.params, at),
                    None => args.iter().try_for_each(|&arg| self.operand(arg, at).map(drop)),
                }
            }
            Op::Intrinsic(which, list) => {
                let args = self.function.list(list);
                self.operands(args, &which.operand_types(args.len()).collect::<SmallVec<[_; 16]>>(), at)
            }
            Op::CallResult(index) => {
                let results = match self.function[inst.args[0]].op {
                    Op::Call(callee, _) => self.callee(callee)?.map(Function::results),
                    Op::Intrinsic(which, _) => {
                        let is_near = self.points[inst.args[0]].is_some_and(|(block, _)| block == at.0);
                        require!(is_near, "the intrinsic stands in another block");
                        Some(which.results())
                    }
                    _ => return Err("the operand is no call".into()),
                };
                let fits = results.is_none_or(|results| results.get(index as usize) == Some(&inst.ty));
                require!(fits, "the callee has no result {index} of type {}", inst.ty);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn callee(&self, id: FunctionId) -> Checked<Option<&Function>> {
        let Some(module) = self.module else { return Ok(None) };
        let callee = module.function(id).ok_or_else(|| format!("{id} does not exist"))?;
        require!(!callee.is_declaration, "{id} is declared, but not defined");
        require!(callee.kernel.is_none(), "a kernel cannot be called");
        Ok(Some(callee))
    }

    fn phi(&mut self, id: Id, block: Block) -> Checked {
        require!(block != Block::ENTRY, "the entry block cannot have a phi");
        let function = self.function;
        for incoming in function.incoming(id) {
            let from = incoming.from;
            let is_edge = function.blocks.is_valid(from) && function.terminator(from).successors().contains(&block);
            require!(is_edge, "{from} is no predecessor of {block}");
            require!(core::mem::replace(&mut self.last_phi[from], id) != id, "{from} is named twice");
            self.operands(&[incoming.value], &[function[id].ty], (from, BLOCK_END))?;
        }
        for &from in self.cfg.preds(block) {
            require!(self.last_phi[from] == id, "the predecessor {from} has no operand");
        }
        Ok(())
    }

    fn terminator(&self, block: Block) -> Checked {
        let types = match self.function.terminator(block) {
            Terminator::Branch(..) => &[Type::Bool],
            Terminator::Return(_) => self.function.results(),
            _ => &[],
        };
        self.operands(self.function.terminator_operands(block), types, (block, BLOCK_END))
    }

    fn operands(&self, ids: &[Id], types: &[Type], at: Point) -> Checked {
        require!(ids.len() == types.len(), "the operands must be {}", listed(types));
        for (&id, &needed) in ids.iter().zip(types) {
            let given = self.operand(id, at)?;
            require!(given == needed, "an operand is {given} where {needed} is needed");
        }
        Ok(())
    }

    /// The type of `id`, if it can be used `at` this point.
    #[inline]
    fn operand(&self, id: Id, (block, index): Point) -> Checked<Type> {
        let Some(inst) = self.function.insts.get(id) else { return Err(format!("{id} does not exist")) };
        let is_available = match self.points[id] {
            Some((defining, earlier)) if defining == block => earlier < index,
            Some((defining, _)) => self.cfg.dominates(defining, block),
            None if inst.op.is_leaf() => return self.leaf(inst.op, inst.ty),
            None => false,
        };
        require!(is_available || !self.cfg.is_reachable(block), "an operand is not defined on every path to here");
        Ok(inst.ty)
    }

    fn leaf(&self, op: Op, ty: Type) -> Checked<Type> {
        let function = self.function;
        let exists = match op {
            Op::Param(index) => function.params.get(index as usize) == Some(&ty),
            Op::Lowered(_) if self.module.is_some() => return Err(LOWERED.into()),
            Op::SlotAddr(slot) => function.slots.is_valid(slot),
            Op::GlobalAddr(global) => self.module.is_none_or(|module| module.global(global).is_some()),
            Op::BufferSize(index) => {
                let param = function.kernel().and_then(|kernel| kernel.params.get(index as usize));
                param.is_some_and(|param| matches!(param.kind, ParamKind::Pointer(Space::Global | Space::Constant)))
            }
            _ => true,
        };
        require!(exists && well_typed(op, ty, &[]), "there is no {op:?} of type {ty}");
        Ok(ty)
    }
}

fn listed(types: &[Type]) -> String {
    format!("({})", types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", "))
}
