//! Kernels of any size, in the shapes of generated code on which a compiler easily takes quadratic time.

use std::ops::Range;

use gen_compiler::ir::{
    Axis, Block, Builder, Builtin, IntCond, Kernel, Module, Op, Param, Space, Type, Value, Variable,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// Each of many branches sets a variable of its own, and all are read at the end.
    Variables,
    /// An interpreter: a loop around a `switch` with many cases.
    Switch,
    /// A loop with many exits.
    Exits,
    /// Many values that are live throughout, so that most are spilled.
    Live,
}

impl Growth {
    pub const ALL: [Self; 4] = [Self::Variables, Self::Switch, Self::Exits, Self::Live];

    /// The dwords of the one buffer that each work-item loads at the start and stores at the end.
    pub fn row(self, size: usize) -> usize {
        if self == Self::Live { size } else { 16 }
    }

    /// A kernel `shape` with `size` variables, cases, exits or live values.
    pub fn module(self, size: usize) -> Module {
        let mut kernel = Generator::new(self.row(size));
        match self {
            Self::Variables => kernel.variables(size),
            Self::Switch => kernel.interpreter(size),
            Self::Exits => kernel.exits(size),
            Self::Live => (0..2 * size).for_each(|_| kernel.mix()),
        }
        kernel.finish()
    }
}

struct Generator {
    b: Builder,
    /// The work-item's part of the buffer.
    row: Value,
    /// One for each dword of the row.
    state: Vec<Variable>,
    seed: u64,
}

impl Generator {
    fn new(dwords: usize) -> Self {
        let mut b = Builder::kernel("shape", Kernel::new([Param::pointer("data", Space::Global)]));
        let id = b.global_id(0);
        let row = b.element(b.param(0), id, 4 * dwords as u32);
        let load = |n: usize| {
            let place = b.offset(row, 4 * n as i64);
            let value = b.load(Type::I32, Space::Global, place);
            b.variable(value)
        };
        let state = (0..dwords).map(load).collect();
        Self { b, row, state, seed: 1 }
    }

    fn finish(mut self) -> Module {
        for (n, &variable) in (0..).zip(&self.state) {
            let (place, value) = (self.b.offset(self.row, 4 * n), self.b.get(variable));
            self.b.store(Space::Global, place, value);
        }
        self.b.ret(&[]);
        let mut module = Module::new();
        module.add_function(self.b.finish().expect("the kernel is well formed"));
        module
    }

    /// A pseudo-random number below `bound`, from Knuth's linear congruential generator.
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % bound
    }

    fn any_variable(&mut self) -> Variable {
        let index = self.below(self.state.len());
        self.state[index]
    }

    fn any_value(&mut self) -> Value {
        let variable = self.any_variable();
        self.b.get(variable)
    }

    fn with(&mut self, op: Op, a: Value, constant: usize) -> Value {
        let constant = self.b.constant(Type::I32, constant as u64);
        self.b.binary(op, a, constant)
    }

    /// Loads the dword of the row that `index` picks.
    fn load(&mut self, index: Value) -> Value {
        let index = self.with(Op::RemU, index, self.state.len());
        let place = self.b.element(self.row, index, 4);
        self.b.load(Type::I32, Space::Global, place)
    }

    /// One statement, which changes a variable by two others.
    fn mix(&mut self) {
        let (variable, first, second, count) =
            (self.any_variable(), self.any_value(), self.any_value(), 1 + self.below(31));
        let (own, shifted) = (self.b.get(variable), self.with(Op::ShrU, first, count));
        let flipped = self.b.binary(Op::Xor, own, shifted);
        let sum = self.b.binary(Op::Add, flipped, second);
        self.b.set(variable, sum);
    }

    /// A loop whose count the compiler cannot know. `body` is given the round, and the block after the loop.
    fn repeat(&mut self, body: impl FnOnce(&mut Self, Value, Block)) {
        let (zero, rounds) = (self.b.constant(Type::I32, 0), self.b.builtin(Builtin::LocalSize(Axis::X)));
        let (counter, [header, first, end]) = (self.b.variable(zero), [(); 3].map(|()| self.b.block()));
        self.b.jump(header);
        self.b.switch_to(header);
        let round = self.b.get(counter);
        let goes_on = self.b.binary(Op::ICmp(IntCond::LtU), round, rounds);
        self.b.branch(goes_on, first, end);
        self.b.switch_to(first);
        body(self, round, end);
        let next = self.with(Op::Add, round, 1);
        self.b.set(counter, next);
        self.b.jump(header);
        self.b.switch_to(end);
    }

    fn variables(&mut self, count: usize) {
        let variables: Vec<_> = (0..count).map(|n| self.conditional_variable(n)).collect();
        for variable in variables {
            let total = self.any_variable();
            let (so_far, value) = (self.b.get(total), self.b.get(variable));
            let tripled = self.with(Op::Mul, so_far, 3);
            let sum = self.b.binary(Op::Add, tripled, value);
            self.b.set(total, sum);
        }
    }

    /// A variable that is `n` unless a branch loads it. A store keeps the branch from becoming a `select`.
    fn conditional_variable(&mut self, n: usize) -> Variable {
        let (initial, tested) = (self.b.constant(Type::I32, n as u64), self.any_value());
        let (variable, bit) = (self.b.variable(initial), self.with(Op::And, tested, 1 << (n % 32)));
        let is_set = self.with(Op::ICmp(IntCond::Ne), bit, 0);
        let [then, join] = [(); 2].map(|()| self.b.block());
        self.b.branch(is_set, then, join);
        self.b.switch_to(then);
        let index = self.any_value();
        let value = self.load(index);
        self.b.store(Space::Global, self.row, value);
        self.b.set(variable, value);
        self.b.jump(join);
        self.b.switch_to(join);
        variable
    }

    fn interpreter(&mut self, cases: usize) {
        self.repeat(|this, round, _| {
            let word = this.load(round);
            let (opcode, join) = (this.with(Op::RemU, word, cases), this.b.block());
            this.switch(opcode, 0..cases, join);
            this.b.switch_to(join);
        });
    }

    /// A binary search for the case of `opcode`. All cases jump to `join`.
    fn switch(&mut self, opcode: Value, cases: Range<usize>, join: Block) {
        if cases.len() == 1 {
            self.mix();
            self.mix();
            return self.b.jump(join);
        }
        let (middle, [low, high]) = (cases.start.midpoint(cases.end), [(); 2].map(|()| self.b.block()));
        let is_low = self.with(Op::ICmp(IntCond::LtU), opcode, middle);
        self.b.branch(is_low, low, high);
        for (block, half) in [(low, cases.start..middle), (high, middle..cases.end)] {
            self.b.switch_to(block);
            self.switch(opcode, half, join);
        }
    }

    fn exits(&mut self, count: usize) {
        self.repeat(|this, _, end| {
            for n in 0..count {
                this.mix();
                let (tested, next) = (this.any_value(), this.b.block());
                // Only the low bits are tested, so that some work-items do leave.
                let code = this.with(Op::And, tested, 8 * count.next_power_of_two() - 1);
                let leaves = this.with(Op::ICmp(IntCond::Eq), code, n);
                this.b.branch(leaves, end, next);
                this.b.switch_to(next);
            }
        });
    }
}
