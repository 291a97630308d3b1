//! From a tree to IR: statements and control flow.

mod call;
mod extremes;
mod images;
mod loops;
mod math;
mod memory;
mod sweep;
mod values;

use gen_ir::{AtomicOp, Axis, Block, Builder, Builtin, Fence, IntCond, Module, Op, Space, Type, Value, Variable};

use self::loops::{Carried, Loop};
use crate::signature::{self, MAILBOXES, NARROW_TALLIES, OUTPUT, OUTPUT_STRIDE, OWN_BYTES, TALLIES};
use crate::tree::{Action, Expr, Memory, Program, Stmt};

/// The name of the kernel.
pub const KERNEL: &str = "random";

/// The jumps that a tangle may take.
const FUEL: u64 = 6;
/// The bytes by which a loop advances its pointer.
const CURSOR_STEP: u32 = 24;

struct Lowering<'a> {
    program: &'a Program,
    module: Module,
    b: Builder,
    /// `None` for one that the program does not use.
    variables: Vec<Option<Variable>>,
    /// The start of each memory that the program uses.
    bases: Vec<(Memory, Value)>,
    /// Where each enclosing loop with exits goes round, and where it ends.
    exits: Vec<[Block; 2]>,
    carried: Option<Carried>,
    is_callee: bool,
}

/// The module of `program`, with one kernel for groups of `group_size`.
///
/// # Panics
/// If the tree is ill-typed, which is a fault of the generator.
pub fn module(program: &Program, group_size: [u32; 3]) -> Module {
    let (used, memories) = program.uses();
    let b = Builder::kernel(KERNEL, signature::kernel(program.makes_promises.then_some(group_size), program.images));
    let mut lowering = Lowering {
        program,
        module: Module::new(),
        b,
        variables: Vec::new(),
        bases: Vec::new(),
        exits: Vec::new(),
        carried: None,
        is_callee: false,
    };
    memories.into_iter().for_each(|memory| lowering.prepare(memory));
    for (variable, is_used) in program.variables.iter().zip(used) {
        let initial = is_used.then(|| lowering.value(&variable.initial));
        lowering.variables.push(initial.map(|initial| lowering.b.variable(initial)));
    }
    lowering.block(&program.body);
    lowering.observe();
    let Lowering { mut module, mut b, .. } = lowering;
    b.ret(&[]);
    module.add_function(b.finish().expect("the generator makes well-typed trees"));
    module
}

impl Lowering<'_> {
    fn int(&mut self, value: impl Into<u64>) -> Value {
        self.b.constant(Type::I32, value.into())
    }

    fn with_constant(&mut self, op: Op, a: Value, constant: impl Into<u64>) -> Value {
        let constant = self.b.constant(a.ty(), constant.into());
        self.b.binary(op, a, constant)
    }

    /// The number of a point in a box, X varying fastest.
    fn flatten(&mut self, id: fn(Axis) -> Builtin, size: fn(Axis) -> Builtin) -> Value {
        let z = self.b.builtin(id(Axis::Z));
        [Axis::Y, Axis::X].into_iter().fold(z, |outer, axis| {
            let (id, size) = (self.b.builtin(id(axis)), self.b.builtin(size(axis)));
            let start = self.b.binary(Op::Mul, outer, size);
            self.b.binary(Op::Add, start, id)
        })
    }

    fn local_item(&mut self) -> Value {
        self.flatten(Builtin::LocalId, Builtin::LocalSize)
    }

    fn group_size(&mut self) -> Value {
        let [x, y, z] = Axis::ALL.map(|axis| self.b.builtin(Builtin::LocalSize(axis)));
        let area = self.b.binary(Op::Mul, x, y);
        self.b.binary(Op::Mul, area, z)
    }

    /// Groups lie along X only.
    fn item(&mut self) -> Value {
        let (group, size, local) = (self.b.builtin(Builtin::GroupId(Axis::X)), self.group_size(), self.local_item());
        let first = self.b.binary(Op::Mul, group, size);
        self.b.binary(Op::Add, first, local)
    }

    fn own_output(&mut self) -> Value {
        let item = self.item();
        self.b.element(self.b.param(OUTPUT), item, OUTPUT_STRIDE)
    }

    /// Stores the observed variables.
    fn observe(&mut self) {
        let output = self.own_output();
        for (index, _) in self.program.variables.iter().enumerate().filter(|(_, variable)| variable.is_observed) {
            let value = self.get(index);
            let value = if value.ty() == Type::Bool {
                self.b.convert(Op::ZExt, Type::I8, value)
            } else {
                self.without_nan(value)
            };
            let address = self.b.offset(output, i64::from(OWN_BYTES) + 8 * index as i64);
            self.b.store(Space::Global, address, value);
        }
    }

    fn variable(&self, index: usize) -> Variable {
        self.variables[index].expect("`Program::uses` finds every variable")
    }

    fn get(&mut self, index: usize) -> Value {
        self.b.get(self.variable(index))
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, Stmt { action, operands, blocks }: &Stmt) {
        let exit = |out: usize, which: usize| {
            self.exits.get(self.exits.len().saturating_sub(out + 1)).map(|exits| exits[which])
        };
        match *action {
            Action::Set(variable) => {
                let value = self.value(&operands[0]);
                self.b.set(self.variable(variable), value);
            }
            Action::Store(place) => self.store(place, operands),
            Action::Tally(op) => {
                let value = self.value(&operands[0]);
                self.tally(op, value);
            }
            Action::Paint => self.paint(operands),
            Action::Print => self.print(operands),
            Action::If => self.choose(&operands[0], &blocks[0], &blocks[1], Self::fall_through),
            Action::Loop { has_exits, runs_once, mask, hint, counting } => {
                let rounds = self.value(&operands[0]);
                let rounds = self.with_constant(Op::And, rounds, mask);
                self.repeat(&Loop { has_exits, runs_once, hint, counting, body: &blocks[0] }, &operands[1], rounds);
            }
            Action::Continue(out) | Action::Break(out) => {
                let to = exit(out, usize::from(matches!(action, Action::Break(_))));
                self.choose(&operands[0], &blocks[0], &[], |this, next| this.b.jump(to.unwrap_or(next)));
            }
            Action::Return => self.choose(&operands[0], &blocks[0], &[], |this, _| this.leave()),
            Action::Call => self.call(&blocks[0]),
            Action::Tangle(ref successors) => self.tangle(successors, operands, blocks),
            Action::Exchange(variable) => self.exchange(variable, &operands[0], &operands[1]),
            Action::Filler(instructions) => self.filler(instructions, &operands[0]),
            Action::Sweep(sweep) => self.sweep(sweep, &operands[0], &blocks[0]),
            Action::Booleans(count) => self.booleans(count, &operands[0], &blocks[0]),
        }
    }

    fn tally(&mut self, op: AtomicOp, value: Value) {
        let (ty, first) = (value.ty(), if value.ty() == Type::I64 { NARROW_TALLIES } else { 0 });
        let cell = self.b.offset(self.b.param(TALLIES), (first + ty.bytes() * op as u32).into());
        self.b.inst(Op::Atomic(op, Space::Global), ty, &[cell, value]);
    }

    fn fall_through(&mut self, next: Block) {
        self.b.jump(next);
    }

    /// Two arms, of which `end_first` ends the first.
    fn choose(
        &mut self,
        condition: &Expr,
        then: &[Stmt],
        otherwise: &[Stmt],
        end_first: impl FnOnce(&mut Self, Block),
    ) {
        let (condition, first, next) = (self.value(condition), self.b.block(), self.b.block());
        let second = if otherwise.is_empty() { next } else { self.b.block() };
        self.b.branch(condition, first, second);
        self.b.switch_to(first);
        self.block(then);
        end_first(self, next);
        if !otherwise.is_empty() {
            self.b.switch_to(second);
            self.block(otherwise);
            self.b.jump(next);
        }
        self.b.switch_to(next);
    }

    /// Only a jump that does not go forward burns fuel, so the others keep their plain shape.
    fn tangle(&mut self, successors: &[[usize; 2]], conditions: &[Expr], blocks: &[Vec<Stmt>]) {
        let (full, count) = (self.int(FUEL), blocks.len());
        let (fuel, starts): (_, Vec<_>) = (self.b.variable(full), (0..=count).map(|_| self.b.block()).collect());
        let entry = self.value(&conditions[count]);
        self.b.branch(entry, starts[successors[count][0]], starts[successors[count][1]]);
        for (index, block) in blocks.iter().enumerate() {
            self.b.switch_to(starts[index]);
            self.block(block);
            if successors[index].iter().any(|&successor| successor <= index) {
                let (left, more) = (self.b.get(fuel), self.b.block());
                let (is_empty, less) =
                    (self.with_constant(Op::ICmp(IntCond::Eq), left, 0u32), self.with_constant(Op::Sub, left, 1u32));
                self.b.set(fuel, less);
                self.b.branch(is_empty, starts[count], more);
                self.b.switch_to(more);
            }
            let condition = self.value(&conditions[index]);
            self.b.branch(condition, starts[successors[index][0]], starts[successors[index][1]]);
        }
        self.b.switch_to(starts[count]);
    }

    fn exchange(&mut self, variable: usize, value: &Expr, partner: &Expr) {
        let (value, partner, own, size) =
            (self.value(value), self.value(partner), self.local_item(), self.group_size());
        let partner = self.b.binary(Op::RemU, partner, size);
        let [own, theirs] = [own, partner].map(|item| self.b.element(self.b.param(MAILBOXES), item, 8));
        self.b.store(Space::Local, own, value);
        self.b.inst(Op::Barrier(Fence::Local), Type::Void, &[]);
        let received = self.b.load(value.ty(), Space::Local, theirs);
        self.b.inst(Op::Barrier(Fence::Local), Type::Void, &[]);
        self.b.set(self.variable(variable), received);
    }
}
