//! List scheduling after allocation, which hides latency.
//!
//! Between labels, branches and instructions that must stay where they are, the dependencies form a graph. One walk
//! backwards builds it from the instructions' footprints, and gives each instruction its height: the cycles from its
//! issue to the end of the longest chain behind it. One walk forwards then issues the highest instruction whose
//! operands are ready (Gibbons and Muchnick, "Efficient instruction scheduling for a pipelined architecture", 1986).
//! Both take n log n time.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem;

use cranelift_entity::PrimaryMap;
use gen_isa::{Arf, Footprint, Instruction, Operand, Options, RegisterRun, RegisterSet, SendInfo, Target, Timing};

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

#[derive(Clone, Copy, Default)]
struct Node {
    /// The cycles that it takes to issue, and for which it then holds a message port.
    issue: u32,
    port_cycles: Option<u32>,
    /// Where its successors lie in the list of edges.
    edges: (u32, u32),
    height: u32,
    /// How many edges lead to it from instructions that have not issued.
    blockers: u32,
    /// The cycle at which its operands are ready.
    ready: u32,
}

/// The cycles until an instruction has written some registers.
#[inline]
fn write_latency(run: RegisterRun, timing: &Timing) -> u32 {
    match run {
        _ if run.is_within(RegisterRun::GENERAL) || run == RegisterRun::ADDRESS => timing.latency,
        RegisterRun::ACCUMULATORS => timing.accumulator_latency,
        _ => timing.flag_latency,
    }
}

/// A priority and a node as one number, which a heap compares quickly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    /// Of equal priorities, the earlier node's is the greater.
    #[inline]
    fn new(priority: u32, node: u32) -> Self {
        Self(u64::from(priority) << 32 | u64::from(!node))
    }

    #[inline]
    fn priority(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    fn node(self) -> u32 {
        !(self.0 as u32)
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

/// Whether nothing may pass it: a fence, a barrier, a change of mode, or an instruction that only waits.
#[inline]
fn is_fixed(target: Target, Inst { kind, machine, .. }: &Inst) -> bool {
    let has_effect = match kind {
        Kind::Message(message) if memory_of(*message).is_some() => true,
        Kind::Plain | Kind::Address { .. } if machine.opcode.computes() => machine.dst.is_grf(),
        _ => return true,
    };
    let is_special = |operand: &Operand| operand.arf_register().is_some_and(|register| register != Arf::NULL);
    let is_evident = has_effect && !is_special(&machine.dst) && !machine.src.iter().any(is_special);
    machine.options.has(Options::ATOMIC | Options::NO_DD_CHECK | Options::NO_DD_CLEAR)
        || !is_evident && is_fixed_by_footprint(target, machine, has_effect)
}

#[inline(never)]
fn is_fixed_by_footprint(target: Target, machine: &Instruction, mut has_effect: bool) -> bool {
    let mut controls = false;
    Footprint::for_each_write(target, machine, |run| {
        (has_effect, controls) = (true, controls || run == RegisterRun::CONTROL);
    });
    Footprint::for_each_read(target, machine, |run| controls |= run == RegisterRun::CONTROL);
    controls || !has_effect
}

/// What later instructions do with a register, in the walk backwards.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Uses {
    next_writer: u32,
    /// The first link of the list of those that read it before that.
    readers: u32,
}

/// The dependencies within one stretch of code.
#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    /// A successor, and the cycles by which it must follow.
    edges: Vec<(u32, u32)>,
    /// A reader, and the next link.
    readers: Vec<(u32, u32)>,
    /// All that a message's timing depends on, with that timing. It takes decoding, and most repeat the last one.
    last_message: Option<((Target, SendInfo, u8, bool), Timing)>,
}

impl Graph {
    fn build(&mut self, target: Target, order: &[InstId], insts: &PrimaryMap<InstId, Inst>) {
        let mut uses = [Uses { next_writer: NONE, readers: NONE }; RESOURCES];
        self.nodes.clear();
        self.nodes.resize(order.len(), Node::default());
        self.edges.clear();
        self.readers.clear();
        for (index, &id) in order.iter().enumerate().rev() {
            let (Inst { kind, machine, .. }, node, first_edge) = (&insts[id], index as u32, self.edges.len());
            let (timing, mut height) = (self.timing(target, machine), 0);
            Footprint::for_each_write(
                target,
                machine,
                #[inline(always)]
                |run| {
                    let latency = write_latency(run, &timing);
                    self.write(node, &mut uses[run.members()], latency);
                    height = height.max(latency);
                },
            );
            if let Kind::Message(message) = *kind
                && let Some(memory) = memory_of(message)
            {
                let access = if message.writes_memory() { Self::write } else { Self::read };
                access(self, node, &mut uses[memory..=memory], 0);
            }
            Footprint::for_each_read(
                target,
                machine,
                #[inline(always)]
                |run| self.read(node, &mut uses[run.members()], timing.read_latency),
            );
            for &(successor, latency) in &self.edges[first_edge..] {
                let successor = &mut self.nodes[successor as usize];
                successor.blockers += 1;
                height = height.max(successor.height.saturating_add(latency));
            }
            self.nodes[index] = Node {
                issue: timing.issue,
                port_cycles: timing.unit.serves_messages().then_some(timing.occupancy),
                edges: (first_edge as u32, self.edges.len() as u32),
                height: height.saturating_add(timing.issue),
                ..Node::default()
            };
        }
    }

    #[inline(always)]
    fn timing(&mut self, target: Target, machine: &Instruction) -> Timing {
        let Some(info) = machine.send_info() else { return Timing::of(target, machine) };
        let message = (target, info, machine.state.width, machine.src[1].is_null());
        self.last_message.take_if(|(last, _)| *last != message);
        self.last_message.get_or_insert_with(|| (message, Timing::of(target, machine))).1
    }

    /// Orders the later uses of some resources after a write. The next writer needs no edge if it follows a reader.
    #[inline(always)]
    fn write(&mut self, node: u32, resources: &mut [Uses], latency: u32) {
        let written = Uses { next_writer: node, readers: NONE };
        let mut done = written;
        for later in resources {
            // The registers of one value mostly have the same uses.
            if *later != done {
                done = *later;
                if later.readers == NONE && later.next_writer != NONE && later.next_writer != node {
                    self.edges.push((later.next_writer, latency));
                }
                let mut link = later.readers;
                while let Some(&(reader, next)) = self.readers.get(link as usize) {
                    self.edges.push((reader, latency));
                    link = next;
                }
            }
            *later = written;
        }
    }

    /// Orders the next writes of some resources after a read, and notes the reader.
    #[inline(always)]
    fn read(&mut self, node: u32, resources: &mut [Uses], latency: u32) {
        let mut done = Uses { next_writer: node, readers: NONE };
        for later in resources.iter_mut().filter(|later| later.next_writer != node) {
            if *later != done {
                done = *later;
                if later.next_writer != NONE {
                    self.edges.push((later.next_writer, latency));
                }
                self.readers.push((node, later.readers));
            }
            later.readers = self.readers.len() as u32 - 1;
        }
    }
}

/// Memory that serves all stretches of code.
#[derive(Default)]
pub(crate) struct Scheduler {
    graph: Graph,
    /// By the cycle at which they are ready.
    waiting: BinaryHeap<Reverse<Key>>,
    /// By height, then in their first order.
    ready: BinaryHeap<Key>,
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
        let (mut start, mut follows_fence) = (0, false);
        for end in 0..order.len() {
            let inst = &insts[order[end]];
            // What follows a fence waits for it, and so stays too.
            let stays = follows_fence || is_fixed(target, inst);
            if stays || end - start == MAX_STRETCH {
                if end - start > 1 {
                    self.graph.build(target, &order[start..end], insts);
                    self.issue(&mut order[start..end]);
                }
                (start, follows_fence) = (end + usize::from(stays), stays && inst.machine.opcode.is_send());
            }
        }
    }

    /// The highest instruction that is ready by `now`, or else by the soonest cycle at which any is.
    #[inline]
    fn next(&mut self, now: &mut u32) -> Option<usize> {
        if self.ready.is_empty() {
            *now = self.waiting.peek()?.0.priority().max(*now);
        }
        // The highest of those that have just become ready often goes at once, and then never enters the heap.
        let mut highest: Option<Key> = None;
        while let Some(&Reverse(soonest)) = self.waiting.peek().filter(|soonest| soonest.0.priority() <= *now) {
            self.waiting.pop();
            let key = Key::new(self.graph.nodes[soonest.node() as usize].height, soonest.node());
            if let Some(other) = highest {
                self.ready.push(other.min(key));
            }
            highest = highest.max(Some(key));
        }
        let next = match highest {
            None => self.ready.pop()?,
            Some(key) => {
                self.ready.peek_mut().filter(|top| **top > key).map_or(key, |mut top| mem::replace(&mut *top, key))
            }
        };
        Some(next.node() as usize)
    }

    /// Reorders the instructions for which the graph stands.
    fn issue(&mut self, order: &mut [InstId]) {
        self.unscheduled.clear();
        self.unscheduled.extend_from_slice(order);
        let roots = (0..).zip(&self.graph.nodes).filter(|(_, node)| node.blockers == 0);
        roots.for_each(|(index, node)| self.ready.push(Key::new(node.height, index)));
        let (mut now, mut port_is_free) = (0, 0);
        for id in order {
            let Some(index) = self.next(&mut now) else { unreachable!("edges lead forwards, so there is no cycle") };
            *id = self.unscheduled[index];
            let nodes = &mut self.graph.nodes[..];
            let Node { issue, port_cycles, edges, .. } = nodes[index];
            now = now.saturating_add(issue);
            let mut begins = now;
            if let Some(cycles) = port_cycles {
                begins = begins.max(port_is_free);
                port_is_free = begins.saturating_add(cycles);
            }
            for &(successor, latency) in &self.graph.edges[edges.0 as usize..edges.1 as usize] {
                let node = &mut nodes[successor as usize];
                node.ready = node.ready.max(if latency == 0 { now } else { begins.saturating_add(latency) });
                node.blockers -= 1;
                if node.blockers == 0 && node.ready <= now {
                    self.ready.push(Key::new(node.height, successor));
                } else if node.blockers == 0 {
                    self.waiting.push(Reverse(Key::new(node.ready, successor)));
                }
            }
        }
    }
}
