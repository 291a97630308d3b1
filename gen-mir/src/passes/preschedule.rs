//! Scheduling before allocation, which lowers the register pressure of the blocks that would spill.
//!
//! A block is list-scheduled from its end. While few registers are live it keeps its order. Otherwise the instruction
//! that frees the most goes next, which brings definitions down to their uses (Goodman and Hsu, "Code Scheduling and
//! Register Allocation in Large Basic Blocks"). The new order is kept only if its peak is lower.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::iter;
use core::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use gen_isa::Arf;

use super::listing::parts;
use super::reserved::general_file;
use crate::function::Function;
use crate::id::{Block, InstId, VReg};
use crate::inst::{Inst, Kind};
use crate::memory::{Message, Space};
use crate::options::Options;

/// Something whose accesses keep their order: one of those below, or a part of a virtual general register.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Resource(u32);
entity_impl!(Resource);

/// The flags and the architecture registers. Were their accesses to cross, they would run out.
const SPECIAL: Resource = Resource(0);
const GLOBAL_MEMORY: Resource = Resource(1);
const LOCAL_MEMORY: Resource = Resource(2);

/// An instruction, by its place in its block.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Node(u32);
entity_impl!(Node);

#[derive(Clone, Copy)]
struct Access {
    resource: Resource,
    /// Those of a part of a register; 0 for anything else.
    bytes: i32,
    writes: bool,
    /// Whether it is the first write, before which the part is dead.
    defines: bool,
    /// Whether the part is needed after the block.
    is_live_out: bool,
}

impl Access {
    /// How many bytes fewer are live before it than after it, where its resource is live or not.
    fn relief(&self, is_live_after: bool) -> i32 {
        self.bytes * (i32::from(is_live_after) - i32::from(!self.defines))
    }
}

struct NodeData {
    id: InstId,
    accesses: Range<usize>,
    /// The nodes that must come before it, and how many of those that must come after it are not scheduled.
    preds: Range<usize>,
    blockers: u32,
}

/// From when to when a register is live, in instructions from the function's start.
#[derive(Clone, Copy, Default)]
struct Life {
    from: u32,
    to: u32,
    first_part: Resource,
}

/// An entry in a linked list of a resource's readers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Read(u32);
entity_impl!(Read);

/// The last node that wrote a resource, and the latest of those that have read it since.
#[derive(Clone, Copy, Default)]
struct History {
    writer: PackedOption<Node>,
    last_read: PackedOption<Read>,
}

#[derive(Default)]
pub(crate) struct Prescheduler {
    lives: SecondaryMap<VReg, Life>,
    /// The bytes that are live after each instruction.
    live_bytes: Vec<i32>,
    /// The starts and ends of the loops around the present place, the outermost first.
    loops: Vec<Range<u32>>,
    nodes: PrimaryMap<Node, NodeData>,
    accesses: Vec<Access>,
    preds: Vec<Node>,
    histories: SecondaryMap<Resource, History>,
    /// Each reader, and the read before it.
    reads: PrimaryMap<Read, (Node, PackedOption<Read>)>,
    /// Whether a part is needed after what is scheduled of the block.
    live: SecondaryMap<Resource, bool>,
    /// The nodes that may go next: the latest first, and those first that free the most.
    by_order: BinaryHeap<Node>,
    by_relief: BinaryHeap<(i32, Node)>,
    scheduled: Vec<Node>,
}

impl Prescheduler {
    /// Also leaves an estimate of the pressure in the function's statistics.
    pub(crate) fn run(&mut self, function: &mut Function, options: Options) {
        let room = (general_file(function, options).capacity() * function.target.register_bytes()) as i32;
        self.find_lives(function);
        let peak = self.live_bytes.iter().copied().max().unwrap_or(0);
        function.statistics.pressure = function.target.registers_for(peak as u32);
        let mut start = 0;
        for block in function.blocks() {
            let times = start..start + function.inst_ids(block).len();
            start = times.end;
            if options.schedule && peak > room && self.live_bytes[times.clone()].iter().any(|&bytes| bytes > room) {
                self.link(function, block, times.start as u32..times.end as u32);
                self.reorder(function, block, self.live_bytes[times.end - 1], room - room / 4);
            }
        }
    }

    /// Takes a register to be live from its definition to its last use, and through every loop that it enters.
    fn find_lives(&mut self, function: &Function) {
        self.lives.clear();
        self.lives.resize(function.regs.len());
        self.loops.clear();
        let mut now = 0;
        for block in function.blocks() {
            while self.loops.pop_if(|around| around.end <= now).is_some() {}
            let length = |block| function.inst_ids(block).len() as u32;
            self.loops.extend(function.thread.loop_at(block).map(|blocks| now..now + blocks.map(length).sum::<u32>()));
            function.params(block).iter().for_each(|&param| self.mention(param, now));
            for inst in function.insts(block) {
                inst.regs.iter().filter_map(|reg| reg.expand()).for_each(|reg| self.mention(reg, now));
                now += 1;
            }
            function.successors(block).flat_map(|(_, arguments)| arguments).for_each(|&reg| self.mention(reg, now));
        }
        self.live_bytes.clear();
        self.live_bytes.resize(now as usize + 1, 0);
        let mut next_part = LOCAL_MEMORY.0 + 1;
        for (reg, (register, shape)) in function.regs.iter().filter(|(_, it)| !it.0.is_flag()) {
            let life = &mut self.lives[reg];
            (life.from, life.first_part) = (if register.fixed.is_some() { 0 } else { life.from }, Resource(next_part));
            next_part += u32::from(register.parts);
            self.live_bytes[life.from as usize] += shape.bytes() as i32;
            self.live_bytes[life.to.saturating_sub(1) as usize] -= shape.bytes() as i32;
        }
        let mut total = 0;
        self.live_bytes.iter_mut().for_each(|bytes| (total, *bytes) = (total + *bytes, total + *bytes));
    }

    #[inline(always)]
    fn mention(&mut self, reg: VReg, now: u32) {
        let life = &mut self.lives[reg];
        if life.to == 0 {
            (life.from, life.to) = (now, now + 1);
        } else if life.to <= now {
            // Otherwise it already lasts through any loop that it has entered.
            let entered = self.loops.iter().find(|around| life.from < around.start);
            life.to = entered.map_or(now, |around| around.end) + 1;
        }
    }

    /// Builds the graph of a block's dependencies.
    fn link(&mut self, function: &Function, block: Block, times: Range<u32>) {
        self.nodes.clear();
        self.accesses.clear();
        self.preds.clear();
        self.reads.clear();
        // The last instruction that nothing may pass.
        let mut fence = None;
        for &id in function.inst_ids(block) {
            let (inst, node, first_access, first_pred) =
                (&function.insts[id], self.nodes.next_key(), self.accesses.len(), self.preds.len());
            self.note_accesses(function, inst, &times);
            for index in first_access..self.accesses.len() {
                let Access { resource, writes, defines, .. } = &mut self.accesses[index];
                let history = &mut self.histories[*resource];
                *defines &= history.writer.is_none();
                if let Some(writer) = history.writer.expand().filter(|&writer| writer != node) {
                    self.preds.push(writer);
                }
                if *writes {
                    let reads = iter::successors(history.last_read.take(), |&read| self.reads[read].1.expand());
                    self.preds.extend(reads.map(|read| self.reads[read].0).filter(|&reader| reader != node));
                    history.writer = node.into();
                } else {
                    history.last_read = self.reads.push((node, history.last_read)).into();
                }
            }
            self.preds.extend(fence);
            if is_fixed(inst) {
                self.preds.extend((fence.map_or(0, Node::as_u32)..node.0).map(Node));
                fence = Some(node);
            }
            self.preds[first_pred..].iter().for_each(|&pred| self.nodes[pred].blockers += 1);
            let (accesses, preds) = (first_access..self.accesses.len(), first_pred..self.preds.len());
            self.nodes.push(NodeData { id, accesses, preds, blockers: 0 });
        }
        self.accesses.iter().for_each(|access| self.histories[access.resource] = History::default());
    }

    fn note_accesses(&mut self, function: &Function, inst: &Inst, times: &Range<u32>) {
        let (machine, mut is_special) = (&inst.machine, inst.uses_flag());
        for (n, operand) in inst.operands().into_iter().enumerate() {
            is_special |= operand.form.arf_register().is_some() && !operand.form.is_null();
            let Some(reg) = operand.reg().filter(|_| operand.form.is_grf()) else { continue };
            let (life, (first, count), writes) =
                (self.lives[reg], parts(function.target, inst, n, &function.regs[reg].1), n == 0);
            for resource in (first..first + count).map(|part| Resource(life.first_part.0 + u32::from(part))) {
                let (bytes, defines) = (function.part_bytes(reg) as i32, writes && life.from >= times.start);
                self.accesses.push(Access { resource, bytes, writes, defines, is_live_out: life.to > times.end });
            }
        }
        is_special |= machine.reads_accumulator_implicitly() || machine.writes_accumulator_implicitly();
        is_special |= matches!(inst.kind, Kind::IndexedRead | Kind::IndexedWrite);
        let memory = match inst.kind {
            Kind::Message(it @ Message::Access(_, Space::Local)) => Some((LOCAL_MEMORY, it.writes_memory())),
            Kind::Message(it) => Some((GLOBAL_MEMORY, it.writes_memory())),
            _ => None,
        };
        let others = memory.into_iter().chain(is_special.then_some((SPECIAL, true)));
        self.accesses.extend(others.map(|(resource, writes)| Access {
            resource,
            bytes: 0,
            writes,
            defines: false,
            is_live_out: false,
        }));
    }

    /// `at_end` bytes are live after the block, and from `crowded` on it matters.
    fn reorder(&mut self, function: &mut Function, block: Block, at_end: i32, crowded: i32) {
        self.start_from_end();
        let old_peak = self.nodes.keys().rev().fold((at_end, at_end), |(now, peak), node| {
            let before = now - self.pass(node);
            (before, peak.max(before))
        });
        self.start_from_end();
        self.scheduled.clear();
        self.by_order.extend(self.nodes.keys().next_back());
        let (mut now, mut peak) = (at_end, at_end);
        while let Some(node) = self.next(now > crowded) {
            now -= self.pass(node);
            peak = peak.max(now);
            self.scheduled.push(node);
            for index in self.nodes[node].preds.clone() {
                let pred = self.preds[index];
                self.nodes[pred].blockers -= 1;
                if self.nodes[pred].blockers == 0 {
                    self.by_order.push(pred);
                    // The others would never be taken from there.
                    if let relief @ 1.. = self.relief(pred) {
                        self.by_relief.push((relief, pred));
                    }
                }
            }
        }
        self.by_relief.clear();
        if peak < old_peak.1 {
            let order = function.order_mut(block).0.iter_mut();
            order.zip(self.scheduled.iter().rev()).for_each(|(id, &node)| *id = self.nodes[node].id);
        }
    }

    fn start_from_end(&mut self) {
        self.accesses.iter().for_each(|access| self.live[access.resource] = access.is_live_out);
    }

    fn next(&mut self, is_crowded: bool) -> Option<Node> {
        loop {
            let node =
                if is_crowded && !self.by_relief.is_empty() { self.by_relief.pop()?.1 } else { self.by_order.pop()? };
            // Both heaps may have a node, so the one that has gone is marked.
            if core::mem::replace(&mut self.nodes[node].blockers, u32::MAX) == 0 {
                return Some(node);
            }
        }
    }

    /// How many bytes fewer are live before a node than after it.
    fn relief(&self, node: Node) -> i32 {
        let change = |access: &Access| access.relief(self.live[access.resource]);
        self.accesses[self.nodes[node].accesses.clone()].iter().map(change).sum()
    }

    /// Takes what is live back over a node, and gives its relief.
    fn pass(&mut self, node: Node) -> i32 {
        let mut relief = 0;
        for access in &self.accesses[self.nodes[node].accesses.clone()] {
            relief += access.relief(core::mem::replace(&mut self.live[access.resource], !access.defines));
        }
        relief
    }
}

/// Whether nothing may pass it: a terminator, a fence, a barrier, a change of mode, or an instruction that only waits.
fn is_fixed(inst: &Inst) -> bool {
    let machine = &inst.machine;
    match inst.kind {
        Kind::Message(message) => !matches!(message, Message::Access(..) | Message::Image(..)),
        Kind::Undefined => false,
        _ => {
            let is_known = |kind| machine.dst.is_arf(kind);
            let has_result = machine.dst.is_grf()
                || machine.writes_flag()
                || [Arf::F0, Arf::ACC0, Arf::A0].into_iter().any(is_known);
            !machine.opcode.computes() || !has_result
        }
    }
}
