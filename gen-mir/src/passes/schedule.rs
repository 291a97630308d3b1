//! List scheduling after allocation, which hides latency.
//!
//! Between labels, branches and instructions that must stay where they are, the dependencies form a graph. One walk
//! backwards builds it and gives each instruction its height: the cycles from its issue to the end of the longest chain
//! behind it. One walk forwards then issues the highest instruction whose operands are ready (Gibbons and Muchnick,
//! "Efficient instruction scheduling for a pipelined architecture", 1986). Both take n log n time.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use cranelift_entity::PrimaryMap;
use gen_isa::{Footprint, Options, RegisterRun, RegisterSet, Target, Timing};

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
    /// Where its writes start in the list of accesses, where its reads do, and where those end.
    accesses: [u32; 3],
    timing: Timing,
    /// Where its successors lie in the list of edges.
    edges: (u32, u32),
    height: u32,
    /// How many edges lead to it from instructions that have not issued.
    blockers: u32,
    /// The cycle at which its operands are ready.
    ready: u32,
}

/// Some resources that an instruction reads or writes, and the cycles until it has done so.
struct Access {
    resources: Range<u16>,
    latency: u32,
}

impl Access {
    #[inline]
    fn new(resources: Range<usize>, latency: u32) -> Self {
        Self { resources: resources.start as u16..resources.end as u16, latency }
    }

    #[inline]
    fn write(run: RegisterRun, timing: &Timing) -> Self {
        let latency = match run {
            _ if run.is_within(RegisterRun::GENERAL) || run == RegisterRun::ADDRESS => timing.latency,
            RegisterRun::ACCUMULATORS => timing.accumulator_latency,
            _ => timing.flag_latency,
        };
        Self::new(run.members(), latency)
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
    accesses: Vec<Access>,
    /// A successor, and the cycles by which it must follow.
    edges: Vec<(u32, u32)>,
    /// A reader, and the next link.
    readers: Vec<(u32, u32)>,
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
        let mut follows_fence = false;
        for end in 0..order.len() {
            let inst = &insts[order[end]];
            if self.nodes.len() == MAX_STRETCH {
                self.reorder(&mut order[end - MAX_STRETCH..end]);
            }
            // What follows a fence waits for it, and so stays too.
            if follows_fence || self.add(target, inst).is_none() {
                follows_fence = inst.machine.opcode.is_send();
                self.reorder(&mut order[end - self.nodes.len()..end]);
            }
        }
    }

    /// Adds a node, but not for what nothing may pass: fences, barriers, changes of mode, and instructions that only
    /// wait.
    #[inline]
    fn add(&mut self, target: Target, inst: &Inst) -> Option<()> {
        let memory = match inst.kind {
            Kind::Message(message) => Some((memory_of(message)?, message.writes_memory())),
            Kind::Plain | Kind::Address { .. } => None,
            _ => return None,
        };
        let (instruction, timing, accesses) = (&inst.machine, Timing::of(target, &inst.machine), &mut self.accesses);
        let mut is_fixed = instruction.options.has(Options::ATOMIC | Options::NO_DD_CHECK | Options::NO_DD_CLEAR);
        let writes = accesses.len();
        Footprint::for_each_write(target, instruction, |run| {
            is_fixed |= run == RegisterRun::CONTROL;
            accesses.push(Access::write(run, &timing));
        });
        is_fixed |= memory.is_none() && (accesses.len() == writes || !instruction.opcode.computes());
        if let Some((resource, _)) = memory {
            accesses.push(Access::new(resource..resource + 1, 0));
        }
        let reads = accesses.len() - usize::from(matches!(memory, Some((_, false))));
        Footprint::for_each_read(target, instruction, |run| {
            is_fixed |= run == RegisterRun::CONTROL;
            accesses.push(Access::new(run.members(), timing.read_latency));
        });
        let accesses = [writes as u32, reads as u32, accesses.len() as u32];
        (!is_fixed).then(|| self.nodes.push(Node { accesses, timing, edges: (0, 0), height: 0, blockers: 0, ready: 0 }))
    }

    fn link(&mut self) {
        let mut uses = [Uses { next_writer: NONE, readers: NONE }; RESOURCES];
        self.edges.clear();
        self.readers.clear();
        for index in (0..self.nodes.len()).rev() {
            let ([writes, reads, end], first_edge) = (self.nodes[index].accesses, self.edges.len());
            let mut height = 0;
            for &Access { ref resources, latency } in &self.accesses[writes as usize..reads as usize] {
                for later in &mut uses[resources.start.into()..resources.end.into()] {
                    if later.next_writer != index as u32 {
                        add_edge(&mut self.edges, first_edge, later.next_writer, latency);
                    }
                    let mut link = later.readers;
                    while let Some(&(reader, next)) = self.readers.get(link as usize) {
                        add_edge(&mut self.edges, first_edge, reader, latency);
                        link = next;
                    }
                    *later = Uses { next_writer: index as u32, readers: NONE };
                }
                height = height.max(latency);
            }
            for &Access { ref resources, latency } in &self.accesses[reads as usize..end as usize] {
                for later in &mut uses[resources.start.into()..resources.end.into()] {
                    if later.next_writer != index as u32 {
                        add_edge(&mut self.edges, first_edge, later.next_writer, latency);
                        self.readers.push((index as u32, later.readers));
                        later.readers = self.readers.len() as u32 - 1;
                    }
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
    #[inline]
    fn next(&mut self, now: &mut u32) -> Option<usize> {
        if self.ready.is_empty() {
            *now = self.waiting.peek()?.0.priority().max(*now);
        }
        while let Some(&Reverse(soonest)) = self.waiting.peek().filter(|soonest| soonest.0.priority() <= *now) {
            self.waiting.pop();
            self.ready.push(Key::new(self.nodes[soonest.node() as usize].height, soonest.node()));
        }
        self.ready.pop().map(|highest| highest.node() as usize)
    }

    /// Reorders the instructions that `nodes` stand for, and ends the stretch.
    fn reorder(&mut self, order: &mut [InstId]) {
        if order.len() > 1 {
            self.link();
            self.issue(order);
        }
        self.nodes.clear();
        self.accesses.clear();
    }

    fn issue(&mut self, order: &mut [InstId]) {
        self.unscheduled.clear();
        self.unscheduled.extend_from_slice(order);
        let roots = (0..).zip(&self.nodes).filter(|(_, node)| node.blockers == 0);
        roots.for_each(|(index, node)| self.ready.push(Key::new(node.height, index)));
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
                    self.ready.push(Key::new(node.height, successor));
                } else if node.blockers == 0 {
                    self.waiting.push(Reverse(Key::new(node.ready, successor)));
                }
            }
        }
    }
}

/// Adds an edge of the node whose edges start at `first`. A value in several registers would repeat the last one.
#[inline(always)]
fn add_edge(edges: &mut Vec<(u32, u32)>, first: usize, successor: u32, latency: u32) {
    if successor == NONE {
        return;
    }
    match edges[first..].last_mut() {
        Some(last) if last.0 == successor => last.1 = last.1.max(latency),
        _ => edges.push((successor, latency)),
    }
}
