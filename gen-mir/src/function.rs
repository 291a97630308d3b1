//! A kernel in machine IR.

use alloc::vec::Vec;
use core::mem;

use cranelift_entity::{EntityList, EntityRef, ListPool, PrimaryMap, SecondaryMap};
use gen_isa::payload::{Content, Field, INLINE_BYTES, Layout};
use gen_isa::{Target, Type};
use gen_regalloc::Shape;

use crate::error::Error;
use crate::flow::{Exits, ThreadGraph};
use crate::id::{Block, InstId, Label, VReg};
use crate::inst::{Divergence, Inst, Kind};
use crate::pass::Pass;
use crate::register::Register;

/// What a thread needs from its driver. Allocation may add to the memory, and a field for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Whether the payload has local ids.
    pub uses_local_ids: bool,
    /// The payload's cross-thread data.
    pub fields: Vec<Field>,
    /// The bytes of each thread behind [`Content::PrivateBase`].
    pub private_bytes: u32,
    /// The bytes of each thread's scratch space.
    pub scratch_bytes: u32,
}

/// Figures from register allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The most registers that were live at once, before spilling. Until allocation it is an estimate, or 0.
    pub pressure: u32,
    /// The places where registers are written to memory.
    pub spills: u32,
    /// The places where they are read back.
    pub fills: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) to: Block,
    arguments: EntityList<VReg>,
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockData {
    params: EntityList<VReg>,
    edges: [Option<Edge>; 2],
}

/// A kernel as the machine's instructions on virtual registers, in SSA form, and as the [passes](Pass) leave it.
///
/// The first write to a part of a register defines it, and later writes in the same block complete it. Blocks have
/// parameters in place of phis. The edges between blocks are those that lanes follow; the thread's own are in the
/// [`ThreadGraph`]. [`Function::verify`] lists the rules.
///
/// The methods that take a block or a register panic if the function does not have it.
#[derive(Clone, Debug)]
pub struct Function {
    /// What it needs from its driver.
    pub frame: Frame,
    pub(crate) target: Target,
    pub(crate) width: u8,
    pub(crate) last_pass: Option<Pass>,
    pub(crate) statistics: Statistics,
    pub(crate) regs: PrimaryMap<VReg, (Register, Shape)>,
    pub(crate) insts: PrimaryMap<InstId, Inst>,
    pub(crate) labels: u32,
    /// Whether the rules that the passes rely on have been checked since the last change, and `thread` is up to date.
    pub(crate) is_checked: bool,
    pub(crate) thread: ThreadGraph,
    blocks: PrimaryMap<Block, BlockData>,
    reg_lists: ListPool<VReg>,
    /// Each block's instructions. Those past the last block are left from earlier functions, for their memory.
    orders: SecondaryMap<Block, Vec<InstId>>,
    /// The memory of [`Function::rewrite_block`].
    spare: Vec<InstId>,
}

impl Function {
    /// A function of `width` lanes, with one empty block.
    pub fn new(target: Target, width: u8) -> Self {
        Self {
            frame: Frame::default(),
            target,
            width,
            last_pass: None,
            statistics: Statistics::default(),
            regs: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            labels: 0,
            is_checked: false,
            thread: ThreadGraph::default(),
            blocks: [BlockData::default()].into_iter().collect(),
            reg_lists: ListPool::new(),
            orders: SecondaryMap::new(),
            spare: Vec::new(),
        }
    }

    /// Makes it as new, and keeps its memory.
    pub fn reset(&mut self, target: Target, width: u8) {
        (self.target, self.width, self.last_pass, self.labels, self.is_checked) = (target, width, None, 0, false);
        self.frame.fields.clear();
        self.frame = Frame { fields: mem::take(&mut self.frame.fields), ..Frame::default() };
        self.statistics = Statistics::default();
        self.regs.clear();
        self.insts.clear();
        self.blocks.clear();
        self.reg_lists.clear();
        self.add_block();
    }

    /// The target.
    #[inline]
    pub fn target(&self) -> Target {
        self.target
    }

    /// The lanes of a thread.
    #[inline]
    pub fn width(&self) -> u8 {
        self.width
    }

    /// The type that holds a bit for each lane.
    #[inline]
    pub fn flag_type(&self) -> Type {
        if self.width > 16 { Type::UD } else { Type::UW }
    }

    /// The last pass that it has been through.
    pub fn last_pass(&self) -> Option<Pass> {
        self.last_pass
    }

    /// How allocation went.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Where the thread's payload lies in its registers.
    pub fn payload(&self) -> Layout {
        Layout::new(self.target, self.width.into(), self.frame.uses_local_ids)
    }

    /// The bytes of cross-thread data that lie in memory, where the kernel [loads its own](Target::loads_own_payload).
    pub(crate) fn indirect_bytes(&self) -> u32 {
        let end = self.frame.fields.iter().map(|field| field.offset.saturating_add(field.size)).max().unwrap_or(0);
        end.saturating_sub(1) / INLINE_BYTES * INLINE_BYTES
    }

    /// The offset of a field in the cross-thread data. It is added if it is new.
    pub fn field(&mut self, content: Content, size: u32) -> u32 {
        if let Some(field) = self.frame.fields.iter().find(|field| field.content == content) {
            return field.offset;
        }
        // A field that is larger than the inline data has its registers to itself.
        let (layout, unit) = (self.payload(), self.target.register_bytes());
        let next_register = |offset: u32| match offset {
            0 if unit == INLINE_BYTES => 0,
            _ => offset
                .saturating_sub(INLINE_BYTES)
                .checked_next_multiple_of(unit)
                .unwrap_or(u32::MAX)
                .saturating_add(INLINE_BYTES),
        };
        let is_large = |size: u32| size > INLINE_BYTES;
        let (end, last) =
            self.frame.fields.last().map_or((0, 0), |last| (last.offset.saturating_add(last.size), last.size));
        let offset = layout.field_offset(if is_large(last) || is_large(size) { next_register(end) } else { end }, size);
        self.frame.fields.push(Field::new(content, offset, size));
        offset
    }

    /// Adds a virtual register.
    #[inline(always)]
    pub fn add_register(&mut self, register: Register) -> VReg {
        self.is_checked = false;
        self.regs.push((register, register.shape(self.target, self.flag_type().bytes())))
    }

    /// A virtual register's description, if there is such a register.
    #[inline]
    pub fn register(&self, reg: VReg) -> Option<&Register> {
        self.regs.get(reg).map(|(register, _)| register)
    }

    /// The size of each part of a virtual register.
    #[inline]
    pub fn part_bytes(&self, reg: VReg) -> u32 {
        self.regs[reg].1.part_bytes()
    }

    /// Adds a block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        self.is_checked = false;
        self.orders[self.blocks.next_key()].clear();
        self.blocks.push(BlockData::default())
    }

    /// The blocks, in layout order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// Gives a block another parameter: a register that the edges into it define.
    pub fn add_param(&mut self, block: Block, reg: VReg) {
        self.is_checked = false;
        self.blocks[block].params.push(reg, &mut self.reg_lists);
    }

    /// A block's parameters.
    pub fn params(&self, block: Block) -> &[VReg] {
        self.blocks[block].params.as_slice(&self.reg_lists)
    }

    /// Appends an instruction to a block. The last is a [terminator](Kind::is_terminator).
    pub fn push(&mut self, block: Block, inst: Inst) {
        self.push_with(block, &inst, |_| {});
    }

    /// As [`Function::push`], for a copy of `template` that `edit` changes where it lies. That is quicker than to copy
    /// an instruction that has just been put together.
    #[inline(always)]
    pub fn push_with(&mut self, block: Block, template: &Inst, edit: impl FnOnce(&mut Inst)) {
        assert!(self.blocks.is_valid(block), "the function has no {block}");
        self.is_checked = false;
        let id = self.insts.push(*template);
        let inst = &mut self.insts[id];
        edit(inst);
        if let Some((register, shape)) = inst.regs[0].expand().and_then(|reg| self.regs.get_mut(reg))
            && !register.keeps_to_lanes(self.target, shape, &inst.machine)
        {
            *shape = shape.lanes(0);
        }
        self.orders[block].push(id);
    }

    /// A block's instructions.
    #[inline]
    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = &Inst> + ExactSizeIterator {
        assert!(self.blocks.is_valid(block), "the function has no {block}");
        self.inst_ids(block).iter().map(|&id| &self.insts[id])
    }

    /// Sets a block's successors, at most two, each with the arguments for its parameters.
    pub fn set_successors<'a>(&mut self, block: Block, successors: impl IntoIterator<Item = (Block, &'a [VReg])>) {
        self.is_checked = false;
        let mut edges = successors
            .into_iter()
            .map(|(to, arguments)| Edge { to, arguments: EntityList::from_slice(arguments, &mut self.reg_lists) });
        self.blocks[block].edges = [edges.next(), edges.next()];
    }

    /// A block's successors, each with the arguments for its parameters.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = (Block, &[VReg])> {
        self.blocks[block].edges.iter().flatten().map(|edge| (edge.to, edge.arguments.as_slice(&self.reg_lists)))
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    #[inline]
    pub(crate) fn inst_ids(&self, block: Block) -> &[InstId] {
        &self.orders[block]
    }

    /// Whether `pass` has been run.
    #[inline]
    pub(crate) fn is_past(&self, pass: Pass) -> bool {
        self.last_pass >= Some(pass)
    }

    pub(crate) fn exits(&self, block: Block) -> Exits {
        let successors = self.blocks[block].edges.map(|edge| edge.map(|edge| edge.to));
        let diverges =
            self.insts(block).next_back().is_some_and(|last| last.kind == Kind::Branch(Divergence::Divergent));
        Exits { successors, diverges }
    }

    pub(crate) fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label::from_u32(self.labels - 1)
    }

    /// Forgets the virtual registers, and with them the parameters and their arguments.
    pub(crate) fn leave_ssa(&mut self) {
        self.regs.clear();
        self.reg_lists.clear();
        for block in self.blocks.values_mut() {
            block.params = EntityList::new();
            block.edges.iter_mut().flatten().for_each(|edge| edge.arguments = EntityList::new());
        }
    }

    /// A block's instructions, to be reordered.
    pub(crate) fn order_mut(&mut self, block: Block) -> (&mut [InstId], &PrimaryMap<InstId, Inst>) {
        (&mut self.orders[block], &self.insts)
    }

    /// Replaces each instruction of a block by whatever `step` keeps and adds for it. Meanwhile the block is empty.
    #[inline(always)]
    pub(crate) fn rewrite_block(
        &mut self,
        block: Block,
        mut step: impl FnMut(&mut Cursor<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (old, mut written) = (mem::take(&mut self.orders[block]), mem::take(&mut self.spare));
        written.clear();
        let mut cursor = Cursor { function: self, written, block, index: 0, id: InstId::new(0) };
        for (index, &id) in old.iter().enumerate() {
            (cursor.index, cursor.id) = (index, id);
            step(&mut cursor)?;
        }
        // The block keeps its own memory, so that the next function finds it as large as it was.
        let (written, mut order) = (cursor.written, old);
        order.clone_from(&written);
        (self.orders[block], self.spare) = (order, written);
        Ok(())
    }

    /// As [`Function::rewrite_block`], for every block.
    #[inline]
    pub(crate) fn rewrite(&mut self, mut step: impl FnMut(&mut Cursor<'_>) -> Result<(), Error>) -> Result<(), Error> {
        self.blocks().try_for_each(|block| self.rewrite_block(block, &mut step))
    }
}

/// An instruction that is being rewritten. It is dropped unless it is kept.
pub(crate) struct Cursor<'a> {
    pub(crate) function: &'a mut Function,
    written: Vec<InstId>,
    pub(crate) block: Block,
    pub(crate) index: usize,
    pub(crate) id: InstId,
}

impl Cursor<'_> {
    #[inline]
    pub(crate) fn inst(&mut self) -> &mut Inst {
        &mut self.function.insts[self.id]
    }

    /// Writes the instruction, as it now is.
    #[inline]
    pub(crate) fn keep(&mut self) {
        self.written.push(self.id);
    }

    /// Writes a new instruction, which has the source line of the present one.
    pub(crate) fn add(&mut self, inst: impl Into<Inst>) {
        let inst = Inst { line: self.inst().line, ..inst.into() };
        self.written.push(self.function.insts.push(inst));
    }

    /// The last instruction written to this block that is `wanted`.
    pub(crate) fn last_written(&mut self, wanted: impl Fn(&Inst) -> bool) -> Option<&mut Inst> {
        let &id = self.written.iter().rfind(|&&id| wanted(&self.function.insts[id]))?;
        Some(&mut self.function.insts[id])
    }

    pub(crate) fn location(&self) -> crate::error::Location {
        crate::error::Location { block: self.block, index: self.index }
    }
}
