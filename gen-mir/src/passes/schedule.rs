//! List scheduling after allocation, which hides latency.
//!
//! Between labels, branches and instructions that must stay where they are, the dependencies form a graph. One walk
//! backwards builds it and gives each instruction its height: the cycles from its issue to the end of the longest chain
//! behind it. One walk forwards then issues the highest instruction whose operands are ready (Gibbons and Muchnick,
//! "Efficient instruction scheduling for a pipelined architecture", 1986). Both take n log n time.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use cranelift_entity::PrimaryMap;
use gen_isa::{Footprint, Options, RegisterSet, Target, Timing};

use crate::function::Function;
use crate::id::InstId;
use crate::inst::{Inst, Kind};
use crate::memory::{ImageOperation, Message, Space};

/// Memory takes part as four more registers, whose accesses need only issue in order. Spills have memory of their
/// own, so they meet no other access. Nothing is ordered with the sampler.
const GLOBAL: usize = RegisterSet::CAPACITY;
const LOCAL: usize = GLOBAL + 1;
const SCRATCH: usize = GLOBAL + 2;
const SAMPLED: usize = GLOBAL + 3;
const RESOURCES: usize = GLOBAL + 4;

/// The most instructions that are scheduled together. The registers let none move that far, and the graph stays in the
/// host's cache.
const MAX_STRETCH: usize = 2048;

/// Ends a list.
const NONE: u32 = u32::MAX;

struct Node {
    footprint: Footprint,
    timing: Timing,
    /// The memory that it accesses, and whether it changes it.
    memory: Option<(usize, bool)>,
    /// Where its successors lie in the list of edges.
    edges: (u32, u32),
    height: u32,
    /// How many edges lead to it from instructions that have not issued.
    blockers: u32,
    /// The cycle at which its operands are ready.
    ready: u32,
}

impl Node {
    /// `None` for what nothing may pass: fences, barriers, changes of mode, and instructions that only wait.
    fn new(target: Target, inst: &Inst) -> Option<Self> {
        let memory = match inst.kind {
            Kind::Message(message) => Some((memory_of(message)?, message.writes_memory())),
            Kind::Plain | Kind::Address { .. } => None,
            _ => return None,
        };
        let (instruction, footprint) = (&inst.machine, Footprint::of(target, &inst.machine));
        let only_waits = memory.is_none() && (footprint.writes.is_empty() || !instruction.opcode.computes());
        let is_chained = instruction.options.has(Options::ATOMIC | Options::NO_DD_CHECK | Options::NO_DD_CLEAR);
        let is_fixed =
            only_waits || is_chained || (footprint.reads | footprint.writes).intersects(RegisterSet::CONTROL);
        let timing = Timing::of(target, instruction);
        (!is_fixed).then_some(Self { footprint, timing, memory, edges: (0, 0), height: 0, blockers: 0, ready: 0 })
    }

    /// The cycles until what it writes to `resource` can be used.
    fn latency(&self, resource: usize) -> u32 {
        match RegisterSet::member(resource) {
            member if member.intersects(RegisterSet::GENERAL | RegisterSet::ADDRESS) => self.timing.latency,
            member if member.intersects(RegisterSet::FLAGS) => self.timing.flag_latency,
            member if member.intersects(RegisterSet::ACCUMULATORS) => self.timing.accumulator_latency,
            _ => 0,
        }
    }
}

fn memory_of(message: Message) -> Option<usize> {
    match message {
        Message::Access(_, Space::Local) => Some(LOCAL),
        Message::Image(ImageOperation::Sample { .. }, _) => Some(SAMPLED),
        Message::Access(..) | Message::Image(..) => Some(GLOBAL),
        Message::Fill { .. } | Message::Spill { .. } => Some(SCRATCH),
        Message::Fence { .. } | Message::GroupFence | Message::ImageFence | Message::SamplerFlush => None,
        Message::Other { .. } | Message::Barrier | Message::EndOfThread => None,
    }
}

/// What later instructions do with a register, in the walk backwards.
#[derive(Clone, Copy)]
struct Uses {
    next_writer: u32,
    /// The first link of the list of those that read it before that.
    readers: u32,
}

/// The graph of one stretch of code, and memory that serves them all.
#[derive(Default)]
pub(crate) struct Scheduler {
    nodes: Vec<Node>,
    /// A successor, and the cycles by which it must follow.
    edges: Vec<(u32, u32)>,
    /// A reader, and the next link.
    readers: Vec<(u32, u32)>,
    /// By the cycle at which they are ready.
    waiting: BinaryHeap<Reverse<(u32, u32)>>,
    /// By height, then in their first order.
    ready: BinaryHeap<(u32, Reverse<u32>)>,
    unscheduled: Vec<InstId>,
}

impl Scheduler {
    /// Reorders instructions so that fewer wait for their operands. Labels and branches stay where they are.
    pub(crate) fn run(&mut self, function: &mut Function) {
        let target = function.target;
        for block in function.blocks() {
            let (order, insts) = function.order_mut(block);
            self.block(target, order, insts);
        }
    }

    /// The terminator ends the last stretch.
    fn block(&mut self, target: Target, order: &mut [InstId], insts: &PrimaryMap<InstId, Inst>) {
        let mut follows_fence = false;
        for end in 0..order.len() {
            let inst = &insts[order[end]];
            // What follows a fence waits for it, and so stays too.
            if let Some(node) = Node::new(target, inst).filter(|_| !follows_fence) {
                if self.nodes.len() == MAX_STRETCH {
                    self.reorder(&mut order[end - MAX_STRETCH..end]);
                    self.nodes.clear();
                }
                self.nodes.push(node);
                continue;
            }
            follows_fence = inst.machine.opcode.is_send();
            if self.nodes.len() > 1 {
                self.reorder(&mut order[end - self.nodes.len()..end]);
            }
            self.nodes.clear();
        }
    }

    fn link(&mut self) {
        let mut uses = [Uses { next_writer: NONE, readers: NONE }; RESOURCES];
        self.edges.clear();
        self.readers.clear();
        for index in (0..self.nodes.len()).rev() {
            let (node, first_edge) = (&self.nodes[index], self.edges.len());
            let memory = |writes: bool| node.memory.filter(|access| access.1 == writes).map(|access| access.0);
            let mut height = 0;
            for resource in node.footprint.writes.members().chain(memory(true)) {
                let (later, latency) = (uses[resource], node.latency(resource));
                add_edge(&mut self.edges, first_edge, later.next_writer, latency);
                let mut link = later.readers;
                while let Some(&(reader, next)) = self.readers.get(link as usize) {
                    add_edge(&mut self.edges, first_edge, reader, latency);
                    link = next;
                }
                uses[resource] = Uses { next_writer: index as u32, readers: NONE };
                height = height.max(latency);
            }
            for resource in node.footprint.reads.members().chain(memory(false)) {
                let later = &mut uses[resource];
                if later.next_writer != index as u32 {
                    let latency = if resource < GLOBAL { node.timing.read_latency } else { 0 };
                    add_edge(&mut self.edges, first_edge, later.next_writer, latency);
                    self.readers.push((index as u32, later.readers));
                    later.readers = self.readers.len() as u32 - 1;
                }
            }
            for &(successor, latency) in &self.edges[first_edge..] {
                let successor = &mut self.nodes[successor as usize];
                successor.blockers += 1;
                height = height.max(successor.height.saturating_add(latency));
            }
            let node = &mut self.nodes[index];
            node.height = height.saturating_add(node.timing.issue);
            node.edges = (first_edge as u32, self.edges.len() as u32);
        }
    }

    /// The highest instruction that is ready by `now`, or else by the soonest cycle at which any is.
    fn next(&mut self, now: &mut u32) -> Option<usize> {
        if self.ready.is_empty() {
            *now = self.waiting.peek()?.0.0.max(*now);
        }
        while let Some(&Reverse((_, index))) = self.waiting.peek().filter(|soonest| soonest.0.0 <= *now) {
            self.waiting.pop();
            self.ready.push((self.nodes[index as usize].height, Reverse(index)));
        }
        self.ready.pop().map(|(_, Reverse(index))| index as usize)
    }

    /// Reorders the instructions that `nodes` stand for.
    fn reorder(&mut self, order: &mut [InstId]) {
        self.link();
        self.unscheduled.clear();
        self.unscheduled.extend_from_slice(order);
        let roots = (0..).zip(&self.nodes).filter(|(_, node)| node.blockers == 0);
        self.ready.extend(roots.map(|(index, node)| (node.height, Reverse(index))));
        let (mut now, mut port_is_free) = (0, 0);
        for id in order {
            let Some(index) = self.next(&mut now) else { unreachable!("edges lead forwards, so there is no cycle") };
            *id = self.unscheduled[index];
            let Node { timing, edges, .. } = self.nodes[index];
            now = now.saturating_add(timing.issue);
            let mut begins = now;
            if timing.unit.serves_messages() {
                begins = begins.max(port_is_free);
                port_is_free = begins.saturating_add(timing.occupancy);
            }
            for &(successor, latency) in &self.edges[edges.0 as usize..edges.1 as usize] {
                let node = &mut self.nodes[successor as usize];
                node.ready = node.ready.max(if latency == 0 { now } else { begins.saturating_add(latency) });
                node.blockers -= 1;
                if node.blockers == 0 && node.ready <= now {
                    self.ready.push((node.height, Reverse(successor)));
                } else if node.blockers == 0 {
                    self.waiting.push(Reverse((node.ready, successor)));
                }
            }
        }
    }
}

/// Adds an edge of the node whose edges start at `first`. A value in several registers would repeat the last one.
#[inline]
fn add_edge(edges: &mut Vec<(u32, u32)>, first: usize, successor: u32, latency: u32) {
    match edges[first..].last_mut() {
        _ if successor == NONE => {}
        Some(last) if last.0 == successor => last.1 = last.1.max(latency),
        _ => edges.push((successor, latency)),
    }
}
