//! Making functions.

mod context;
mod idioms;

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use cranelift_entity::PrimaryMap;

pub use self::context::BuilderContext;
use crate::analysis::Cfg;
use crate::arena::Arena;
use crate::pass::promote;
use crate::rewrite::Sweeper;
use crate::typing::{result_type, well_typed};
use crate::{
    Access, Block, Builtin, Error, ErrorKind, Function, FunctionId, GlobalId, Id, Incoming, Inst, Intrinsic, Kernel,
    List, Op, Slot, SlotId, Space, Terminator, Type, Unroll,
};

/// A value in the function that a [`Builder`] is making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    id: Id,
    owner: Owner,
    ty: Type,
}

/// How a builder knows its own values: a hash of its function's name, and of where that name lies in memory, which
/// tells apart namesakes that exist at the same time. No output depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Owner([u8; 3]);

impl Owner {
    fn of(name: &mut String) -> Self {
        name.reserve(1);
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let [.., a, b, c] = name.bytes().chain([0]).fold(name.as_ptr().addr() as u64, mix).to_le_bytes();
        Self([a, b, c])
    }
}

impl Value {
    /// Its type.
    #[inline]
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A value that can be assigned many times. The builder places the phis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    address: Value,
    ty: Type,
}

/// The type as which a variable lies in its slot.
fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

/// Makes a [`Function`], an instruction at a time.
///
/// Instructions go to the end of the current block, which is at first the entry. A mistake does not stop the builder:
/// [`Builder::finish`] reports the first one. A builder knows its own values; blocks, functions and the module's
/// variables are only numbers, which must exist.
#[derive(Debug)]
pub struct Builder {
    function: Function,
    owner: Owner,
    current: Block,
    lists: Lists,
    fault: Option<String>,
}

/// What a builder notes beside the function.
#[derive(Debug, Default)]
struct Lists {
    params: Vec<Value>,
    terminated: PrimaryMap<Block, bool>,
    incoming: Vec<(Id, Incoming)>,
    /// The slots that stand for variables, in order.
    variables: Vec<SlotId>,
    /// Blocks, each with the header of a loop that it belongs to.
    loop_members: Vec<(Block, Block)>,
}

impl Lists {
    fn clear(&mut self) {
        self.params.clear();
        self.terminated.clear();
        self.incoming.clear();
        self.variables.clear();
        self.loop_members.clear();
    }
}

impl Builder {
    /// Starts a function for others to call.
    pub fn function(name: impl Into<String>, params: &[Type], results: &[Type]) -> Self {
        BuilderContext::default().function(&name.into(), params, results)
    }

    /// Starts a function for the host to launch.
    pub fn kernel(name: impl Into<String>, kernel: Kernel) -> Self {
        BuilderContext::default().kernel(&name.into(), kernel)
    }

    /// `function` and `lists` are empty.
    fn start(name: &str, mut function: Function, lists: Lists) -> Self {
        function.name.push_str(name);
        function.insts.reserve(256);
        function.blocks.reserve(16);
        let mut builder =
            Self { owner: Owner::of(&mut function.name), function, current: Block::ENTRY, lists, fault: None };
        builder.block();
        builder
    }

    /// Gives a function one more parameter, for a front end that learns of them as it makes the body. A kernel's
    /// parameters must stay those of its [`Kernel`].
    pub fn add_param(&mut self, ty: Type) -> Value {
        let param = self.inst(Op::Param(self.lists.params.len() as u32), ty, &[]);
        self.function.params.push(ty);
        self.lists.params.push(param);
        param
    }

    /// What the host must know of the function, if it is a kernel: for demands that show only as its body is made.
    /// The parameters' types must stay as they are.
    pub fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        self.function.kernel.as_mut().map(Arc::make_mut)
    }

    /// Says where the instructions come from that are built from now on. [`crate::Module::add_line`] gives lines.
    pub fn set_line(&mut self, line: Option<crate::Line>) {
        self.function.line = line;
    }

    /// The finished function.
    ///
    /// # Errors
    /// The first mistake made: operands of the wrong type or from another function, an instruction after a
    /// terminator, a block without one. Whether definitions come before uses is the verifier's to check.
    pub fn finish(mut self) -> Result<Function, Error> {
        self.complete().map(|()| self.function)
    }

    fn complete(&mut self) -> Result<(), Error> {
        self.set_line(None);
        if let Some((open, _)) = self.lists.terminated.iter().find(|&(_, &done)| !done) {
            self.fail(|| format!("{open} has no terminator"));
        }
        if let Some(fault) = self.fault.take() {
            return Err(Error::new(ErrorKind::Invalid, &self.function.name, fault));
        }
        self.lists.incoming.sort_unstable_by_key(|&(phi, incoming)| (phi, incoming.from, incoming.value));
        self.lists.incoming.dedup();
        self.function.incoming.reserve(self.lists.incoming.len());
        for run in self.lists.incoming.chunk_by(|a, b| a.0 == b.0) {
            self.function.set_incoming(run[0].0, run.iter().map(|&(_, incoming)| incoming));
        }
        if !self.lists.loop_members.is_empty() {
            let cfg = Cfg::with_natural_loops(&self.function);
            self.lists.loop_members.retain(|&(block, header)| {
                cfg.dominates(header, block) && cfg.loop_at(header).is_some_and(|found| !cfg.is_in(block, found))
            });
            self.function.anchor(core::mem::take(&mut self.lists.loop_members));
        }
        if !self.lists.variables.is_empty() {
            let cfg = Cfg::new(&self.function);
            promote(&mut self.function, &cfg, &Arena::default(), |slot| {
                self.lists.variables.binary_search(&slot).is_ok()
            });
            Sweeper::default().remove_dead_code(&mut self.function);
        }
        Ok(())
    }

    #[cold]
    fn fail(&mut self, fault: impl FnOnce() -> String) {
        self.fault.get_or_insert_with(fault);
    }

    #[inline]
    fn own(&mut self, value: Value) -> Id {
        if value.owner != self.owner || self.function.insts.get(value.id).is_none_or(|inst| inst.ty != value.ty) {
            let block = self.current;
            self.fail(|| format!("{block} uses a value that is not of this function"));
        }
        value.id
    }

    fn own_block(&mut self, block: Block) -> Block {
        if self.function.blocks.is_valid(block) {
            return block;
        }
        self.fail(|| format!("{block} is not a block of this function"));
        Block::ENTRY
    }

    /// Appends any instruction but a phi, a call, an intrinsic or a slot's address, which have methods of their own.
    /// The other methods are short forms of this one.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if matches!(op, Op::Phi(_) | Op::Call(..) | Op::Intrinsic(..) | Op::SlotAddr(_)) {
            self.fail(|| "phis, calls, intrinsics and slots are made by `phi`, `call`, `intrinsic` and `slot`".into());
        }
        self.append(op, ty, args)
    }

    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let (mut ids, mut types) = ([Id::NONE; 3], [Type::Void; 3]);
        let count = args.len().min(Inst::MAX_ARGS);
        for (n, &arg) in args[..count].iter().enumerate() {
            (ids[n], types[n]) = (self.own(arg), arg.ty);
        }
        let block = self.current;
        if args.len() > count || !well_typed(op, ty, &types[..count]) {
            self.fail(|| format!("in {block}, {op:?} cannot make {ty} from {:?}", &types[..count]));
        }
        if self.lists.terminated[block] && !op.is_leaf() {
            self.fail(|| format!("{op:?} comes after the terminator of {block}"));
        }
        let inst = Inst { op, ty, len: count as u8, args: ids, line: None };
        Value { id: self.function.append(block, inst), owner: self.owner, ty }
    }

    /// An operation of one operand. For conversions see [`Builder::convert`].
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.inst(op, result_type(op, a.ty, a.ty), &[a])
    }

    /// An operation of two operands.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.inst(op, result_type(op, a.ty, b.ty), &[a, b])
    }

    /// An operation of three operands.
    pub fn ternary(&mut self, op: Op, a: Value, b: Value, c: Value) -> Value {
        self.inst(op, result_type(op, a.ty, c.ty), &[a, b, c])
    }

    /// A conversion to `ty`; `a` itself if it has that type and `op` keeps the kind of number.
    pub fn convert(&mut self, op: Op, ty: Type, a: Value) -> Value {
        let idle = a.ty == ty && matches!(op, Op::ZExt | Op::SExt | Op::Trunc | Op::FConvert | Op::Bitcast);
        if idle { a } else { self.inst(op, ty, &[a]) }
    }

    /// A parameter of the function. If it has no such parameter, any use of the result is a mistake.
    pub fn param(&self, index: usize) -> Value {
        self.lists.params.get(index).copied().unwrap_or(Value { id: Id::NONE, owner: self.owner, ty: Type::Void })
    }

    /// A constant of any type, from the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.inst(Op::Const(bits & ty.mask()), ty, &[])
    }

    /// The floating-point constant nearest to `number`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, ty.encode_float(number))
    }

    /// The bits of `value`, if it is a constant.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        (value.owner == self.owner && self.function.insts.is_valid(value.id))
            .then(|| self.function.constant(value.id))?
    }

    /// See [`Op::Undef`].
    pub fn undef(&mut self, ty: Type) -> Value {
        self.inst(Op::Undef, ty, &[])
    }

    /// See [`Op::Builtin`].
    pub fn builtin(&mut self, builtin: Builtin) -> Value {
        self.inst(Op::Builtin(builtin), Type::I32, &[])
    }

    /// The address of a variable of the module.
    pub fn global(&mut self, global: GlobalId) -> Value {
        self.inst(Op::GlobalAddr(global), Type::Ptr, &[])
    }

    /// The address of new private memory.
    pub fn slot(&mut self, size: u32, align: u32) -> Value {
        if !align.is_power_of_two() {
            self.fail(|| format!("a slot's alignment of {align} is no power of two"));
        }
        let slot = self.function.slots.push(Slot { size, align });
        self.append(Op::SlotAddr(slot), Type::Ptr, &[])
    }

    /// Reads a naturally aligned value.
    pub fn load(&mut self, ty: Type, space: Space, address: Value) -> Value {
        self.inst(Op::Load(Access::new(space, ty.bytes())), ty, &[address])
    }

    /// Writes a naturally aligned value.
    pub fn store(&mut self, space: Space, address: Value, value: Value) {
        self.binary(Op::Store(Access::new(space, value.ty.bytes())), address, value);
    }

    /// A new variable that starts as `initial`.
    pub fn variable(&mut self, initial: Value) -> Variable {
        let bytes = stored(initial.ty).bytes().max(1);
        self.lists.variables.push(self.function.slots.next_key());
        let variable = Variable { address: self.slot(bytes, bytes), ty: initial.ty };
        self.set(variable, initial);
        variable
    }

    /// The value last given to a variable.
    pub fn get(&mut self, variable: Variable) -> Value {
        let value = self.load(stored(variable.ty), Space::Private, variable.address);
        if variable.ty != Type::Bool {
            return value;
        }
        let zero = self.constant(value.ty, 0);
        self.binary(Op::ICmp(crate::IntCond::Ne), value, zero)
    }

    /// Gives a variable a new value.
    pub fn set(&mut self, variable: Variable, value: Value) {
        if value.ty != variable.ty {
            self.fail(|| format!("a variable of {} is given a value of {}", variable.ty, value.ty));
        }
        let value = self.convert(Op::ZExt, stored(value.ty), value);
        self.store(Space::Private, variable.address, value);
    }

    /// Calls a function that has these result types.
    pub fn call(&mut self, callee: FunctionId, args: &[Value], results: &[Type]) -> Vec<Value> {
        let list = self.list(args);
        let call = self.append(Op::Call(callee, list), Type::Void, &[]);
        self.results(call, results)
    }

    /// Appends an intrinsic, and gives its results.
    pub fn intrinsic(&mut self, which: Intrinsic, args: &[Value]) -> Vec<Value> {
        if !args.iter().map(|arg| arg.ty).eq(which.operand_types(args.len())) {
            let block = self.current;
            self.fail(|| format!("in {block}, `{}` takes {:?}", which.name(), which.params()));
        }
        let list = self.list(args);
        let value = self.append(Op::Intrinsic(which, list), which.ty(), &[]);
        if value.ty == Type::Void { self.results(value, which.results()) } else { Vec::from([value]) }
    }

    fn results(&mut self, call: Value, types: &[Type]) -> Vec<Value> {
        (0..).zip(types).map(|(index, &ty)| self.inst(Op::CallResult(index), ty, &[call])).collect()
    }

    fn list(&mut self, values: &[Value]) -> List {
        for &value in values {
            self.own(value);
        }
        self.function.add_list(values.iter().map(|value| value.id))
    }

    /// A phi with no operands yet, for those who place their own.
    pub fn phi(&mut self, ty: Type) -> Value {
        self.append(Op::Phi(List::default()), ty, &[])
    }

    /// Says that `phi` is `value` when control comes from the block `from`. Saying it twice does no harm.
    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        let entry = (self.own(phi), Incoming { from: self.own_block(from), value: self.own(value) });
        if phi.ty != value.ty || !self.function.insts.get(phi.id).is_some_and(|inst| matches!(inst.op, Op::Phi(_))) {
            self.fail(|| format!("{} is no phi of {}", phi.id, value.ty));
        }
        self.lists.incoming.push(entry);
    }

    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        self.lists.terminated.push(false);
        self.function.add_block()
    }

    /// The block that instructions go to.
    pub fn current(&self) -> Block {
        self.current
    }

    /// Makes `block` the current one.
    pub fn switch_to(&mut self, block: Block) {
        self.current = self.own_block(block);
    }

    /// Makes the current block part of the loop that starts at `header`, even if it only leads out of that loop.
    ///
    /// Its sub-group operations then see the work-items that leave in one trip, as in a structured language, where they
    /// would otherwise see all that leave this way. It does nothing unless `header` starts a loop and dominates the
    /// block.
    pub fn keep_in_loop(&mut self, header: Block) {
        let header = self.own_block(header);
        self.lists.loop_members.push((self.current, header));
    }

    /// Says how to unroll the loop that starts at `header`. It does nothing if no loop starts there.
    pub fn hint_unroll(&mut self, header: Block, hint: Unroll) {
        let header = self.own_block(header);
        self.function.blocks[header].unroll = Some(hint);
    }

    /// Whether the current block has its terminator.
    pub fn is_terminated(&self) -> bool {
        self.lists.terminated[self.current]
    }

    fn terminate(&mut self, terminator: Terminator) {
        let block = self.current;
        if core::mem::replace(&mut self.lists.terminated[block], true) {
            self.fail(|| format!("{block} has two terminators"));
        }
        for &to in terminator.successors() {
            if self.own_block(to) == Block::ENTRY {
                self.fail(|| format!("{block} branches to the entry block"));
            }
        }
        self.function.blocks[block].terminator = terminator;
    }

    /// Ends the block: control goes on in `to`.
    pub fn jump(&mut self, to: Block) {
        self.terminate(Terminator::Jump(to));
    }

    /// Ends the block: control goes on in `then` if `condition` holds, else in `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        if condition.ty != Type::Bool {
            self.fail(|| format!("a branch's condition is {}, not bool", condition.ty));
        }
        let condition = self.own(condition);
        self.terminate(if then == otherwise {
            Terminator::Jump(then)
        } else {
            Terminator::Branch(condition, [then, otherwise])
        });
    }

    /// Ends the block: the function returns `results`.
    pub fn ret(&mut self, results: &[Value]) {
        if !results.iter().map(|value| value.ty).eq(self.function.results.iter().copied()) {
            let block = self.current;
            self.fail(|| format!("{block} returns other types than the function does"));
        }
        let list = self.list(results);
        self.terminate(Terminator::Return(list));
    }

    /// Ends the block: control never gets here.
    pub fn unreachable(&mut self) {
        self.terminate(Terminator::Unreachable);
    }
}
