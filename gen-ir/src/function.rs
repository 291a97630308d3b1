//! Functions: instructions in blocks.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};
use core::mem::{discriminant, take};
use core::ops::Index;

use cranelift_entity::PrimaryMap;

use crate::{Block, Id, Kernel, Line, List, Op, SlotId, Type};

/// The most lists of instructions that are kept beyond those of the last blocks.
const MAX_SPARE_LISTS: usize = 256;

/// An operation with its result type and operands. Its source line has no part in comparisons.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Inst {
    pub(crate) op: Op,
    pub(crate) ty: Type,
    pub(crate) len: u8,
    pub(crate) args: [Id; 3],
    pub(crate) line: Option<Line>,
}

impl PartialEq for Inst {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let are_alike = self.args[0] == other.args[0] && self.args[1] == other.args[1] && self.args[2] == other.args[2];
        match (self.op, other.op) {
            _ if !are_alike || self.ty != other.ty => false,
            (Op::Const(ours), Op::Const(theirs)) => ours == theirs,
            (ours, theirs) => discriminant(&ours) == discriminant(&theirs) && ours == theirs,
        }
    }
}

impl Hash for Inst {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.args.map(|arg| u64::from(arg.0));
        match self.op {
            Op::Const(bits) => (bits, self.ty as u64).hash(state),
            leaf if self.len == 0 => (leaf, self.ty).hash(state),
            // With the operands, the kind of operation tells most instructions apart, and is quick to hash.
            op => ((a << 32 | b) ^ c << 16 ^ (self.ty as u64) << 59, discriminant(&op)).hash(state),
        }
    }
}

impl Inst {
    /// The most operands that an instruction holds itself. Calls and intrinsics keep theirs in a [`List`].
    pub(crate) const MAX_ARGS: usize = 3;

    #[inline(always)]
    pub(crate) fn new(op: Op, ty: Type, args: &[Id]) -> Self {
        Self { op, ty, len: args.len() as u8, args: Self::padded(args), line: None }
    }

    /// From operands that are [padded](Inst::padded).
    #[inline(always)]
    pub(crate) fn of_padded(op: Op, ty: Type, args @ [a, b, c]: [Id; 3]) -> Self {
        let len = u8::from(a != Id::NONE) + u8::from(b != Id::NONE) + u8::from(c != Id::NONE);
        Self { op, ty, len, args, line: None }
    }

    /// The operands, with [`Id::NONE`] for those that are lacking.
    #[inline(always)]
    pub(crate) fn padded(args: &[Id]) -> [Id; 3] {
        assert!(args.len() <= Self::MAX_ARGS, "only a call or an intrinsic has more than three operands");
        let arg = |n: usize| args.get(n).copied().unwrap_or(Id::NONE);
        [arg(0), arg(1), arg(2)]
    }

    /// The operand that was made last, or [`Id::NONE`] if it holds none.
    #[inline(always)]
    pub(crate) fn newest_arg(&self) -> Id {
        let [a, b, c] = self.args;
        Id(a.0.cast_signed().max(b.0.cast_signed()).max(c.0.cast_signed()).cast_unsigned())
    }

    /// Where it comes from, if that is known.
    #[inline]
    pub fn line(&self) -> Option<Line> {
        self.line
    }

    /// What it does.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
    }

    /// The type of its result.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The operands that it holds itself: all but those of a phi, a call or an intrinsic.
    /// [`Function::for_each_operand`] serves for any instruction.
    #[inline]
    pub fn args(&self) -> &[Id] {
        &self.args[..usize::from(self.len & 3)]
    }

    #[inline]
    pub(crate) fn args_mut(&mut self) -> &mut [Id] {
        &mut self.args[..usize::from(self.len & 3)]
    }
}

/// One operand of a phi.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incoming {
    /// The predecessor.
    pub from: Block,
    /// The phi's value when control comes from there.
    pub value: Id,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Terminator {
    /// Goes on in another block.
    Jump(Block),
    /// Goes on in the first block if the `bool` is true, else in the second. The two differ.
    Branch(Id, [Block; 2]),
    /// Leaves the function with these results.
    Return(List),
    /// Control never gets here.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The blocks that can come next.
    #[inline]
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(to) => core::slice::from_ref(to),
            Self::Branch(_, to) => to,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub(crate) fn successors_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(to) => core::slice::from_mut(to),
            Self::Branch(_, to) => to,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }
}

/// Private memory that lives as long as a call of its function, and starts with unspecified content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    /// In bytes.
    pub size: u32,
    /// A power of two.
    pub align: u32,
}

/// What the source asks for a loop, as with `#pragma unroll`. It never changes what a program computes.
///
/// A loop is unrolled only if its trips can be counted, and only within a bound on the code's growth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unroll {
    /// One copy of the body for each trip, if their number is a constant, and else a few.
    Full,
    /// At most this many copies of the body.
    By(u32),
    /// The loop stays, unless it runs once.
    Never,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    /// It means nothing unless the block is a loop's header.
    pub(crate) unroll: Option<Unroll>,
    pub(crate) insts: Vec<Id>,
    pub(crate) terminator: Terminator,
}

/// A function in SSA form, with any control flow. Index it with an [`Id`] for the instruction.
///
/// # Panics
/// Ids are indices, so as a slice does, the methods that read a function panic if they are given an id of another one
/// that is past its end. [`Function::get`] does not.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) name: String,
    pub(crate) params: Vec<Type>,
    pub(crate) results: Vec<Type>,
    /// Shared with the copies that the rewriter makes.
    pub(crate) kernel: Option<Arc<Kernel>>,
    pub(crate) slots: PrimaryMap<SlotId, Slot>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    /// Every instruction ever made; one that is no leaf and stands in no block is dead.
    pub(crate) insts: PrimaryMap<Id, Inst>,
    pub(crate) incoming: Vec<Incoming>,
    pub(crate) lists: Vec<Id>,
    /// For the first instructions, the bits that are known to be zero.
    pub(crate) zeros: PrimaryMap<Id, u64>,
    /// Whether it only holds a place in a module.
    pub(crate) is_declaration: bool,
    /// While it is built or copied, the line of the instructions that are appended.
    pub(crate) line: Option<Line>,
    /// Memory for the instructions of new blocks. The next block takes the last.
    pub(crate) spare_lists: Vec<Vec<Id>>,
}

impl Function {
    /// One with no name and no blocks, which must get an entry before anyone else sees it.
    pub(crate) fn empty() -> Self {
        Self {
            name: String::new(),
            params: Vec::new(),
            results: Vec::new(),
            kernel: None,
            slots: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            incoming: Vec::new(),
            lists: Vec::new(),
            zeros: PrimaryMap::new(),
            is_declaration: false,
            line: None,
            spare_lists: Vec::new(),
        }
    }

    /// The instruction `id`, if the function has one.
    pub fn get(&self, id: Id) -> Option<&Inst> {
        self.insts.get(id)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The types of its parameters.
    pub fn params(&self) -> &[Type] {
        &self.params
    }

    /// The types of its results.
    pub fn results(&self) -> &[Type] {
        &self.results
    }

    /// How the host launches it, if it is a kernel.
    pub fn kernel(&self) -> Option<&Kernel> {
        self.kernel.as_deref()
    }

    /// The same, to be changed. Its parameters must keep their types.
    pub fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        self.kernel.as_mut().map(Arc::make_mut)
    }

    /// Its private memory.
    pub fn slots(&self) -> impl ExactSizeIterator<Item = (SlotId, Slot)> {
        self.slots.iter().map(|(id, slot)| (id, *slot))
    }

    /// One piece of its private memory.
    pub fn slot(&self, id: SlotId) -> Slot {
        self.slots[id]
    }

    /// Its blocks, the entry first.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Every id in use, the leaves' among them: its length is that of a side table.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<> {
        (0..self.insts.len() as u32).map(Id)
    }

    /// The instructions of a block, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Id] {
        &self.blocks[block].insts
    }

    /// The phis that open a block.
    #[inline]
    pub fn phis(&self, block: Block) -> &[Id] {
        let insts = self.insts(block);
        &insts[..insts.iter().take_while(|&&id| matches!(self[id].op, Op::Phi(_))).count()]
    }

    /// How a block ends.
    #[inline]
    pub fn terminator(&self, block: Block) -> &Terminator {
        &self.blocks[block].terminator
    }

    /// What is asked for the loop whose header is `block`.
    pub fn unroll_hint(&self, block: Block) -> Option<Unroll> {
        self.blocks[block].unroll
    }

    /// The operands of a phi; none for any other instruction.
    #[inline]
    pub fn incoming(&self, phi: Id) -> &[Incoming] {
        match self[phi].op {
            Op::Phi(list) => &self.incoming[list.range()],
            _ => &[],
        }
    }

    /// The operands of any instruction but a phi.
    #[inline]
    pub fn operands(&self, id: Id) -> &[Id] {
        let inst = &self[id];
        if inst.len > 0 { inst.args() } else { inst.op.list().map_or(&[], |list| self.list(list)) }
    }

    /// The operands of a call, an intrinsic or a return.
    #[inline]
    pub fn list(&self, list: List) -> &[Id] {
        &self.lists[list.range()]
    }

    /// The bits of a constant.
    #[inline]
    pub fn constant(&self, id: Id) -> Option<u64> {
        match self[id].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Bits that are zero whenever the value is computed, those beyond its type included.
    #[inline]
    pub fn known_zeros(&self, id: Id) -> u64 {
        self.zeros.get(id).copied().unwrap_or_else(|| self.evident_zeros(id))
    }

    #[cold]
    fn evident_zeros(&self, id: Id) -> u64 {
        !self.constant(id).unwrap_or(self[id].ty.mask())
    }

    /// Notes further bits that are zero whenever the value is computed.
    pub(crate) fn add_known_zeros(&mut self, id: Id, zeros: u64) {
        while !self.zeros.is_valid(id) {
            self.zeros.push(self.known_zeros(self.zeros.next_key()));
        }
        self.zeros[id] |= zeros;
    }

    /// For an instruction that is made to compute something else.
    pub(crate) fn forget_known_zeros(&mut self, id: Id) {
        let beyond = !self[id].ty.mask();
        self.zeros.get_mut(id).into_iter().for_each(|zeros| *zeros = beyond);
    }

    /// Calls `visit` with each operand of an instruction, those of a phi included.
    #[inline(always)]
    pub fn for_each_operand(&self, id: Id, mut visit: impl FnMut(Id)) {
        let inst = &self[id];
        match inst.op {
            _ if inst.len > 0 => inst.args().iter().copied().for_each(visit),
            Op::Phi(list) => self.incoming[list.range()].iter().for_each(|incoming| visit(incoming.value)),
            _ => self.operands(id).iter().copied().for_each(visit),
        }
    }

    /// The values that a block's terminator reads.
    #[inline]
    pub fn terminator_operands(&self, block: Block) -> &[Id] {
        match self.terminator(block) {
            Terminator::Branch(condition, _) => core::slice::from_ref(condition),
            Terminator::Return(list) => self.list(*list),
            _ => &[],
        }
    }

    /// Whether both have the same blocks, with the same successors.
    pub(crate) fn has_edges_of(&self, other: &Self) -> bool {
        let is_alike = |block| self.terminator(block).successors().iter().eq(other.terminator(block).successors());
        self.blocks.len() == other.blocks.len() && self.blocks().all(is_alike)
    }

    /// Each instruction that stands in a block, with that block.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (Id, Block)> {
        self.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |&id| (id, block)))
    }

    /// Makes it [empty](Function::empty), and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.spare_lists.truncate(MAX_SPARE_LISTS);
        self.spare_lists.extend(self.blocks.values_mut().rev().map(|block| take(&mut block.insts)));
        self.name.clear();
        self.params.clear();
        self.results.clear();
        self.slots.clear();
        self.blocks.clear();
        self.insts.clear();
        self.incoming.clear();
        self.lists.clear();
        self.zeros.clear();
        (self.kernel, self.is_declaration, self.line) = (None, false, None);
    }

    pub(crate) fn add_block(&mut self) -> Block {
        let mut insts = self.spare_lists.pop().unwrap_or_default();
        insts.clear();
        self.blocks.push(BlockData { insts, ..BlockData::default() })
    }

    /// Makes an instruction and, unless it is a leaf, puts it at the end of `block`.
    #[inline(always)]
    pub(crate) fn append(&mut self, block: Block, inst: Inst) -> Id {
        let id = self.insts.push(Inst { line: inst.line.or(self.line), ..inst });
        if !inst.op.is_leaf() {
            let insts = &mut self.blocks[block].insts;
            if insts.len() == insts.capacity() {
                grow(insts);
            }
            insts.push(id);
        }
        id
    }

    pub(crate) fn add_list(&mut self, ids: impl IntoIterator<Item = Id>) -> List {
        let start = self.lists.len() as u32;
        self.lists.extend(ids);
        List { start, len: self.lists.len() as u32 - start }
    }

    /// Gives `phi` these operands in place of its present ones.
    pub(crate) fn set_incoming(&mut self, phi: Id, incoming: impl IntoIterator<Item = Incoming>) {
        let start = self.incoming.len() as u32;
        self.incoming.extend(incoming);
        self.insts[phi].op = Op::Phi(List { start, len: self.incoming.len() as u32 - start });
    }
}

impl Index<Id> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, id: Id) -> &Inst {
        &self.insts[id]
    }
}

/// Few blocks have fewer instructions than this makes room for at first.
#[cold]
fn grow(insts: &mut Vec<Id>) {
    insts.reserve(16);
}
