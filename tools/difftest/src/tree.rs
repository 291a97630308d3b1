//! A random program as a tree. Every tree is a well-defined program, so a shrinker may cut it anywhere: what could go
//! wrong (a zero divisor, an index out of range, an endless loop) is repaired when it becomes IR.

use gen_builtins::LibFunc;
use gen_ir::{AtomicOp, Builtin, ImageType, IntCond, Intrinsic, Op, Sampler, Type, Unroll};

/// The type of each scalar parameter, which follow the pointers.
pub const SCALARS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::F32];

pub const MAX_ROUNDS: u32 = 7;

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub variables: Vec<Variable>,
    /// Each private array's element type and length.
    pub arrays: Vec<(Type, u32)>,
    pub body: Vec<Stmt>,
    /// Whether singles are kept away from denormals, for a target that flushes them.
    pub avoids_denormals: bool,
    /// Whether the kernel declares its group size, and that its buffers do not overlap.
    pub makes_promises: bool,
    /// The type of the images that it samples, if it has any images.
    pub images: Option<ImageType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// It names no variable.
    pub initial: Expr,
    /// Whether its last value is stored, which keeps it live to the end.
    pub is_observed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub node: Node,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    Constant(u64),
    Variable(usize),
    Scalar(usize),
    Builtin(Builtin),
    /// The work-item's number in the launch.
    Item,
    /// The round of the innermost loop.
    Round,
    /// The value that the innermost loop tests.
    Counter,
    /// One result of an intrinsic.
    Intrinsic(Intrinsic, usize),
    Op(Op),
    /// An approximate operation, coarsely rounded. Each operand is an `i32` that picks a float.
    Math {
        op: Op,
        /// Whether the first float is negated.
        negates: bool,
    },
    /// One result of a library function.
    Library(LibFunc, usize),
    /// The operands are an index, and a condition that chooses the memory.
    Load(Place),
    /// Updates the work-item's own memory. The operands are as for a load, then two values.
    Atomic(AtomicOp, Place),
    /// One channel of an image, of floats or of integers as its own type is. The operands are three coordinates, and a
    /// condition that chooses between two images and between two samplers.
    Texel(Lookup, usize),
}

/// How a texel is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    Read,
    /// Through a constant sampler, or else the parameter. With two, the condition chooses.
    Sample([Option<Sampler>; 2]),
    /// In the work-item's row of the image that [`Action::Paint`] writes.
    Painted,
    /// No texel, but the size along an axis.
    Size,
}

/// Where an access goes, given an index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub memory: Memory,
    /// The memory if the condition does not hold, so that the pointer is a choice.
    pub other: Option<Memory>,
    /// Whether the pointer is null, and the access skipped, if the condition does not hold.
    pub may_be_null: bool,
    /// Elements past the index, below [`Place::RUN`], so that accesses can be neighbours.
    pub step: u32,
    /// Whether the index counts bytes rather than elements.
    pub is_unaligned: bool,
    pub indexing: Indexing,
    pub is_volatile: bool,
}

/// How an index is brought into range, each in a shape that address arithmetic may treat in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    Masked,
    /// Counted from the middle, and so negative half of the time.
    Signed,
    /// Growing with the round of the innermost loop.
    Induction,
    /// The same, by one element a round.
    Consecutive,
    /// Left as it is, under a branch that skips the access if it is out of range.
    Checked,
}

impl Place {
    pub const RUN: u32 = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Input,
    /// The input, through a pointer that the innermost loop advances.
    Cursor,
    ConstantBuffer,
    ConstantTable,
    /// A constant table that is small enough for registers.
    SmallTable,
    /// [`Memory::Output`] and [`Memory::Global`] in turns, through pointers that the innermost loop exchanges.
    Alternating,
    /// The work-item's part of the output.
    Output,
    /// The work-item's part of a local variable.
    Local,
    /// The work-item's part of a variable of the module.
    Global,
    /// A copy of the input in local memory, which the whole group reads.
    Shared,
    /// The struct that is passed by value.
    Struct,
    Array(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub action: Action,
    pub operands: Vec<Expr>,
    pub blocks: Vec<Vec<Stmt>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Set(usize),
    /// The operands are as for a load, then the value.
    Store(Place),
    /// Adds the operand into a cell that all work-items share, in a way whose order does not matter.
    Tally(AtomicOp),
    /// Writes a texel of the work-item's row of an image. The operands are its column and its four channels.
    Paint,
    /// Prints the operands.
    Print,
    /// Two blocks, by a condition.
    If,
    /// Runs its block a few times, as the first operand says. The second is where its counter starts.
    Loop {
        /// Whether [`Action::Break`] and [`Action::Continue`] may name it.
        has_exits: bool,
        /// Whether the test follows the block.
        runs_once: bool,
        /// The bits of the operand that count: at most [`MAX_ROUNDS`].
        mask: u32,
        hint: Option<Unroll>,
        counting: Counting,
    },
    /// Runs its block, then leaves the loop this many out, if the operand holds.
    Break(usize),
    /// The same, but goes on with that loop's next round.
    Continue(usize),
    /// The same, but ends the work-item.
    Return,
    /// Blocks that jump to each other while fuel lasts, which is often irreducible. Each has a condition and two
    /// successors; a last pair and condition choose the entry. A successor past the blocks is the way out.
    Tangle(Vec<[usize; 2]>),
    /// Passes the first operand through local memory, between barriers, and sets the variable to that of the work-item
    /// which the second names.
    Exchange(usize),
    /// Runs its block in a function of its own, which takes and returns all variables. A return ends only that.
    Call,
    /// So many instructions on the operand, whose result is tallied.
    Filler(u32),
    /// Makes so many booleans from the operand, runs its block, and only then reads them for a tally.
    Booleans(u32),
    /// Loads from where the operand says, and runs its block halfway through.
    Sweep(Sweep),
}

/// A run of `count` loads, `stride` elements apart. It starts a few `unit`s of bytes into its place's memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    pub place: Place,
    pub ty: Type,
    pub count: u32,
    pub stride: u32,
    pub unit: u32,
    /// Whether it starts one element later for each local id in X, and one run later in each round of its loop.
    pub follows_lanes: bool,
    pub follows_rounds: bool,
}

impl Sweep {
    /// How many places there are for a start.
    pub const STARTS: u32 = 8;
}

/// How a loop counts: it goes round while its counter has the relation `cond` to a bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counting {
    pub step: i64,
    pub cond: IntCond,
}

impl Expr {
    pub fn leaf(ty: Type, node: Node) -> Self {
        Self { ty, node, operands: Vec::new() }
    }

    pub fn op(ty: Type, op: Op, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty, node: Node::Op(op), operands: operands.into() }
    }

    fn visit(&self, visitor: &mut impl FnMut(&Node)) {
        visitor(&self.node);
        self.operands.iter().for_each(|operand| operand.visit(visitor));
    }
}

impl Stmt {
    pub fn new(action: Action, operands: impl Into<Vec<Expr>>, blocks: impl Into<Vec<Vec<Self>>>) -> Self {
        Self { action, operands: operands.into(), blocks: blocks.into() }
    }

    /// Calls `visitor` with every node, and with what a store or an assignment would be if it were a read.
    fn visit(&self, visitor: &mut impl FnMut(&Node)) {
        match self.action {
            Action::Set(variable) | Action::Exchange(variable) => visitor(&Node::Variable(variable)),
            Action::Store(place) | Action::Sweep(Sweep { place, .. }) => visitor(&Node::Load(place)),
            _ => {}
        }
        self.operands.iter().for_each(|operand| operand.visit(visitor));
        self.blocks.iter().flatten().for_each(|stmt| stmt.visit(visitor));
    }
}

impl Program {
    /// Calls `visitor` as [`Stmt::visit`] does, for the whole body.
    pub fn visit(&self, visitor: &mut impl FnMut(&Node)) {
        self.body.iter().for_each(|stmt| stmt.visit(visitor));
    }

    /// For each variable whether the program needs it, and the memories that it touches.
    pub fn uses(&self) -> (Vec<bool>, Vec<Memory>) {
        let mut variables: Vec<_> = self.variables.iter().map(|variable| variable.is_observed).collect();
        let mut memories = Vec::new();
        let mut note = |node: &Node| match *node {
            Node::Variable(variable) => variables[variable] = true,
            Node::Load(place) | Node::Atomic(_, place) => {
                memories.extend([place.memory].into_iter().chain(place.other))
            }
            _ => {}
        };
        self.visit(&mut note);
        (variables, memories)
    }
}
