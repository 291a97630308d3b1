//! Random programs. Each draws a style first, so that it leans hard on a few features rather than lightly on all
//! (Groce et al., "Swarm testing").

mod expressions;
mod extremes;
mod images;
mod library;
mod sweep;

use fastrand::Rng;
use gen_ir::{IntCond, Type, Unroll};
use gen_isa::{Generation, Target};

use self::expressions::ATOMICS;
use crate::tree::{Action, Counting, Expr, MAX_ROUNDS, Node, Place, Program, Stmt, Variable};

/// How often a program has each feature. Numbers are percentages.
struct Style {
    types: Vec<Type>,
    memory: u32,
    sweeps: u32,
    subgroups: u32,
    control: u32,
    exits: u32,
    /// Loops with a constant count, and with a hint on unrolling.
    counted: u32,
    hints: u32,
    barriers: u32,
    calls: u32,
    math: u32,
    library: u32,
    images: u32,
    prints: u32,
    /// Whether the target has 64-bit atomics in global memory, as all have in local memory.
    has_wide_atomics: bool,
    uniform: u32,
    depth: u32,
}

/// What may stand at a point of the program.
#[derive(Clone, Copy)]
struct Scope {
    /// An expression should have one value in all lanes.
    is_uniform: bool,
    has_variables: bool,
    /// It is certain which work-items run together, so sub-group operations are defined.
    is_convergent: bool,
    /// All work-items of the group get here, so a barrier is.
    is_reached_by_all: bool,
    /// No enclosing loop goes round to a barrier or a sub-group operation.
    may_return: bool,
    nesting: u32,
}

struct Generator {
    random: Rng,
    style: Style,
    /// Each variable's type, and whether it is only given uniform values.
    variables: Vec<(Type, bool)>,
    arrays: Vec<(Type, u32)>,
    /// The statements still to make.
    budget: u32,
    has_returned: bool,
    /// The IR does not say where lanes meet again after an irreducible cycle.
    has_tangled: bool,
}

const MAX_NESTING: u32 = 5;

/// The program of `seed`, within what `target` can do.
pub fn program(seed: u64, target: Target) -> Program {
    let mut random = Rng::with_seed(seed);
    let style = Style::new(&mut random, target);
    let budget = [4, 8, 15, 30, 60][random.usize(..5)];
    let mut generator = Generator {
        random,
        style,
        variables: Vec::new(),
        arrays: Vec::new(),
        budget,
        has_returned: false,
        has_tangled: false,
    };
    let scope = Scope {
        is_uniform: false,
        has_variables: true,
        is_convergent: true,
        is_reached_by_all: true,
        may_return: true,
        nesting: 0,
    };
    let count = generator.pick(&[2, 4, 6, 8, 12, 12, 24, 70]);
    let variables = (0..count).map(|_| generator.variable(scope)).collect();
    for _ in 0..generator.random.u32(..3) {
        let array = (generator.number_type(), generator.pick(&[2, 3, 4, 5, 7, 8, 12, 24, 40]));
        generator.arrays.push(array);
    }
    let mut body = generator.block(scope, budget);
    body.extend(generator.extremes(target, scope));
    let makes_promises = generator.percent(if generator.style.sweeps > 0 { 70 } else { 30 });
    Program {
        makes_promises,
        images: (generator.style.images > 0).then(|| generator.pick(&crate::images::TYPES).0),
        variables,
        arrays: generator.arrays,
        body,
        avoids_denormals: target.generation() < Generation::Gen8,
    }
}

impl Style {
    fn new(random: &mut Rng, target: Target) -> Self {
        // Doubles in software make long programs.
        let floats = [(Type::F16, true), (Type::F32, true), (Type::F64, target.has_fp64() || random.u32(..3) == 0)];
        let optional = [Type::I8, Type::I16, Type::I32, Type::I64]
            .into_iter()
            .chain(floats.into_iter().filter(|has| has.1).map(|has| has.0));
        let types = optional.filter(|_| random.bool()).chain([Type::I32]).collect();
        let mut pick = |choices: &[u32]| choices[random.usize(..choices.len())];
        Self {
            types,
            memory: pick(&[0, 5, 15, 30]),
            sweeps: pick(&[0, 0, 0, 20]),
            subgroups: pick(&[0, 0, 3, 12]),
            control: pick(&[0, 15, 30, 45]),
            exits: pick(&[0, 40, 80]),
            counted: pick(&[25, 25, 80]),
            hints: pick(&[0, 30, 80]),
            barriers: pick(&[0, 0, 10]),
            calls: pick(&[0, 0, 10]),
            math: pick(&[0, 0, 25]),
            library: pick(&[0, 0, 6]),
            images: pick(&[0, 0, 0, 0, 20]),
            prints: pick(&[0, 0, 0, 0, 0, 0, 0, 8]),
            has_wide_atomics: target.has_a64(),
            uniform: pick(&[10, 35, 70]),
            depth: pick(&[1, 2, 2, 3, 4]),
        }
    }
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.random.u32(..100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn variable(&mut self, scope: Scope) -> Variable {
        let ty = if self.percent(15) { Type::Bool } else { self.number_type() };
        let is_uniform = self.percent(self.style.uniform);
        self.variables.push((ty, is_uniform));
        let initial = self.expression(ty, Scope { is_uniform, has_variables: false, is_convergent: false, ..scope }, 1);
        Variable { initial, is_observed: self.percent(85) }
    }

    fn block(&mut self, scope: Scope, length: u32) -> Vec<Stmt> {
        let mut block = Vec::new();
        for _ in 0..length.min(self.budget) {
            self.budget = self.budget.saturating_sub(1);
            let scope = if self.has_returned {
                Scope { is_convergent: false, is_reached_by_all: false, ..scope }
            } else {
                scope
            };
            self.statement(Scope { is_convergent: scope.is_convergent && !self.has_tangled, ..scope }, &mut block);
        }
        block
    }

    fn inner_block(&mut self, scope: Scope) -> Vec<Stmt> {
        let length = self.random.u32(..5);
        self.block(Scope { nesting: scope.nesting + 1, ..scope }, length)
    }

    fn value(&mut self, ty: Type, scope: Scope) -> Expr {
        let is_uniform = scope.is_uniform || self.percent(self.style.uniform / 2);
        self.expression(ty, Scope { is_uniform, ..scope }, self.style.depth)
    }

    fn statement(&mut self, scope: Scope, block: &mut Vec<Stmt>) {
        let variable = self.random.usize(..self.variables.len());
        let (ty, is_uniform) = self.variables[variable];
        if scope.nesting < MAX_NESTING && self.percent(self.style.control) {
            block.push(self.control(scope));
        } else if scope.nesting < MAX_NESTING && self.percent(self.style.calls) {
            block.push(Stmt::new(Action::Call, [], [self.inner_block(scope)]));
        } else if scope.is_reached_by_all && ty != Type::Bool && self.percent(self.style.barriers) {
            block.push(Stmt::new(
                Action::Exchange(variable),
                [self.value(ty, scope), self.value(Type::I32, scope)],
                [],
            ));
        } else if self.percent(self.style.images) {
            block.push(self.paint(scope));
        } else if self.percent(self.style.prints) {
            let types = [self.number_type(), self.number_type()];
            block.push(Stmt::new(Action::Print, types.map(|ty| self.value(ty, scope)), []));
        } else if self.percent(self.style.sweeps) {
            block.push(self.sweep(scope));
        } else if self.percent(self.style.memory + 4) {
            self.stores(scope, block);
        } else {
            block.push(Stmt::new(Action::Set(variable), [self.value(ty, Scope { is_uniform, ..scope })], []));
        }
    }

    /// A store, an atomic, or a run of stores to neighbouring places whose values may be such a run of loads.
    fn stores(&mut self, scope: Scope, block: &mut Vec<Stmt>) {
        if self.percent(12) {
            let ty = if self.style.has_wide_atomics && self.percent(30) { Type::I64 } else { Type::I32 };
            return block.push(Stmt::new(Action::Tally(self.pick(&ATOMICS[..9])), [self.value(ty, scope)], []));
        }
        let ty = self.number_type();
        let (to, from) = (self.writable(ty), self.readable(ty, scope));
        let (to, from, copies) = (self.place(&to), self.place(&from), self.percent(50));
        let [index, source, choice] = self.operands([Type::I32, Type::I32, Type::Bool], scope, 1);
        let steps = if self.percent(35) { 0..self.random.u32(2..=Place::RUN) } else { to.step..to.step + 1 };
        for step in steps {
            let load =
                Expr { ty, node: Node::Load(Place { step, ..from }), operands: vec![source.clone(), choice.clone()] };
            let value = if copies { load } else { self.value(ty, scope) };
            block.push(Stmt::new(Action::Store(Place { step, ..to }), [index.clone(), choice.clone(), value], []));
        }
    }

    /// Once lanes may leave early, it is open which of them run together until the statement ends.
    fn control(&mut self, scope: Scope) -> Stmt {
        let is_wild = !scope.is_convergent || self.percent(self.style.exits);
        let inner = Scope { is_convergent: !is_wild, is_reached_by_all: false, ..scope };
        let condition = self.value(Type::Bool, scope);
        match self.random.u32(..10) {
            0..3 if !scope.is_convergent && self.percent(self.style.exits) => {
                let (out, returns) = (self.pick(&[0, 0, 0, 1, 2]), scope.may_return && self.percent(20));
                self.has_returned |= returns;
                let action = if returns {
                    Action::Return
                } else {
                    self.pick(&[Action::Break, Action::Break, Action::Continue])(out)
                };
                Stmt::new(action, [condition], [self.inner_block(inner)])
            }
            3 if is_wild && scope.may_return => self.tangle(inner),
            4..7 => {
                let (is_fixed, mask) = (
                    self.percent(self.style.counted),
                    if scope.nesting < 2 && self.percent(30) { MAX_ROUNDS } else { 3 },
                );
                let rounds = if is_fixed {
                    self.constant(Type::I32)
                } else if self.percent(self.style.counted / 2) {
                    // A triangular nest.
                    Expr::leaf(Type::I32, Node::Round)
                } else {
                    self.value(Type::I32, scope)
                };
                let hint = self.pick(&[Unroll::Full, Unroll::Never, Unroll::By(2), Unroll::By(2), Unroll::By(3)]);
                let hint = self.percent(self.style.hints).then_some(hint);
                let is_reached_by_all = scope.is_reached_by_all && is_fixed && !is_wild;
                let body =
                    self.inner_block(Scope { is_reached_by_all, may_return: scope.may_return && is_wild, ..inner });
                let (start, counting) = self.counting(scope, is_fixed);
                let action = Action::Loop { has_exits: is_wild, runs_once: self.percent(40), mask, hint, counting };
                Stmt::new(action, [rounds, start], [body])
            }
            _ => {
                let then = self.inner_block(inner);
                let otherwise = if self.percent(50) { self.inner_block(inner) } else { Vec::new() };
                Stmt::new(Action::If, [condition], [then, otherwise])
            }
        }
    }

    /// A loop's counter and its first value: half of the time the usual one, and else of any type, step and test.
    fn counting(&mut self, scope: Scope, is_fixed: bool) -> (Expr, Counting) {
        use IntCond::*;
        if self.percent(50) {
            return (Expr::leaf(Type::I32, Node::Constant(0)), Counting { step: 1, cond: self.pick(&[LtS, LtU, Ne]) });
        }
        let (ty, step) = (self.integer_type(), self.pick(&[1, 1, 2, 3, 4, -1, -1, -3]));
        let cond = self.pick(&[LtS, LtU, LeS, LeU, Ne]);
        let start = if is_fixed || self.percent(30) { self.constant(ty) } else { self.value(ty, scope) };
        (start, Counting { step, cond: if step > 0 { cond } else { cond.swapped() } })
    }

    fn tangle(&mut self, scope: Scope) -> Stmt {
        self.has_tangled = true;
        let count = self.random.usize(2..6);
        let successors = (0..=count).map(|_| [self.random.usize(..count), self.random.usize(..=count)]).collect();
        let conditions: Vec<_> = (0..=count).map(|_| self.value(Type::Bool, scope)).collect();
        let blocks: Vec<_> =
            (0..count).map(|_| self.inner_block(Scope { nesting: scope.nesting + 1, ..scope })).collect();
        Stmt::new(Action::Tangle(successors), conditions, blocks)
    }
}
