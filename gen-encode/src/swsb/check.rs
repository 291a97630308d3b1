//! Finds dependencies that the annotations miss. It shares no analysis with the filler: it follows every path, back
//! edges too, and tracks bytes rather than registers.

use alloc::{collections::BTreeMap, vec::Vec};

use gen_isa::{Footprint, Instruction, Opcode, Pipe, Pipes, RegisterSet, Sfid, Swsb, SyncFn, Target, Token};

use super::access::{Access, Bytes, shared_registers};
use super::graph::{Node, Position, graph};
use super::parking::Parking;
use super::tokens::TOKENS;
use super::{When, follows_local_loads, may_park_lanes};
use crate::AtOffset;

/// A dependency that an instruction does not wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Hazard {
    /// On an in-order instruction.
    #[error("r{register} depends on the instruction at {producer:#x}, which needs `{}@{distance}`", pipes.prefix())]
    Distance {
        /// The register.
        register: u32,
        /// The offset of the earlier instruction.
        producer: usize,
        /// The largest distance that serves.
        distance: u8,
        /// Where it counts.
        pipes: Pipes,
    },
    /// On an instruction of another pipe that uses a flag, an accumulator or `a0`.
    #[error("a flag, an accumulator or `a0` is overwritten before the instruction at {producer:#x} is done with it")]
    State {
        /// The offset of the earlier instruction.
        producer: usize,
    },
    /// On the result of a send or `math`.
    #[error("r{register} may still be written, which needs `${token}.dst`")]
    Write {
        /// The register.
        register: u32,
        /// The token of the earlier instruction.
        token: u8,
    },
    /// On the sources of a send or `math`.
    #[error("r{register} may still be read, which needs `${token}.src`")]
    Read {
        /// The register.
        register: u32,
        /// The token of the earlier instruction.
        token: u8,
    },
    /// A send or `math` takes no token, so nothing can wait for it.
    #[error("an out-of-order instruction needs a token")]
    NoToken,
}

/// Every missing dependency of a decoded program, by the offset of the instruction that should wait.
///
/// Indirect operands, and branches to addresses in registers, are not followed. Other targets' code has no hazards.
pub fn check(target: Target, program: &[(usize, Instruction)]) -> Vec<AtOffset<Hazard>> {
    if !target.has_software_scoreboard() {
        return Vec::new();
    }
    let found = Checker::run(target, &graph(target, program), Hardware::Ideal);
    found.into_iter().map(|((offset, _), error)| AtOffset { offset, error }).collect()
}

/// The dependencies that are missing only on each of some kinds of `hardware`, each with the tag of its kind.
pub(crate) fn hazards_of<T: Copy>(
    target: Target,
    program: &[(usize, Instruction)],
    hardware: impl Iterator<Item = (Hardware, T)>,
) -> Vec<(AtOffset<Hazard>, T)> {
    if !target.has_software_scoreboard() {
        return Vec::new();
    }
    let nodes = graph(target, program);
    let known = Checker::run(target, &nodes, Hardware::Ideal);
    let found = hardware.flat_map(|(hardware, tag)| {
        let new = Checker::run(target, &nodes, hardware).into_iter().filter(|(key, _)| !known.contains_key(key));
        new.map(move |((offset, _), error)| (AtOffset { offset, error }, tag))
    });
    found.collect()
}

/// The erratum to allow for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hardware {
    Ideal,
    /// An instruction with no lane enabled does not wait.
    DropsWaits,
    /// A register in which two sources lie is read as a whole.
    SharesReads,
    /// Pipes overtake each other at the architecture registers too, and a byte may be written by reading its word.
    UntrackedState,
    /// A store to local memory overtakes the loads from there.
    ReordersLocal,
}

/// One hazard for each instruction and token, and one for its distance.
type Found = BTreeMap<(usize, Option<u8>), Hazard>;

struct Checker<'a> {
    target: Target,
    nodes: &'a [Node<'a>],
    hardware: Hardware,
    found: Found,
}

impl<'a> Checker<'a> {
    fn run(target: Target, nodes: &'a [Node<'a>], hardware: Hardware) -> Found {
        let mut checker = Self { target, nodes, hardware, found: Found::new() };
        for (index, node) in nodes.iter().enumerate() {
            let has_token = matches!(node.token, Some(Token::Set(_)));
            if let Some(pipe) = node.pipe {
                checker.follow_in_order(index, pipe);
            } else if node.instruction.is_out_of_order(target) && !has_token && !checker.needs_no_token(node) {
                checker.found.insert((node.offset, None), Hazard::NoToken);
            }
        }
        if !matches!(hardware, Hardware::SharesReads | Hardware::UntrackedState) {
            (0..target.token_count() as u8).for_each(|token| checker.follow_token(token));
        }
        checker.found
    }

    /// Of a run of `dpas` that nothing can interrupt, the last one's token stands for all.
    fn needs_no_token(&self, node: &Node<'_>) -> bool {
        node.instruction.ends_thread() || super::graph::continues_run(node.instruction)
    }

    /// When the instruction's waits take place.
    fn waits_when(&self, node: &Node<'_>) -> When {
        if self.hardware == Hardware::DropsWaits { node.must_run } else { When::ALWAYS }
    }

    /// Follows an in-order instruction until something has waited for it or left it behind. A jump does.
    fn follow_in_order(&mut self, producer: usize, pipe: Pipe) {
        /// This many instructions of any pipe take longer than the pipeline.
        const LONGEST_PATH: usize = 64;
        let (nodes, mut distance) = (self.nodes, 1);
        let (earlier, mut awaited) = (&nodes[producer], Awaited::new(&nodes[producer]));
        let path = core::iter::successors(earlier.next, |&index| nodes[index].next);
        for node in path.map(|index| &nodes[index]).take(LONGEST_PATH) {
            let waits = (1..=distance).contains(&usize::from(node.instruction.swsb.distance))
                && node.instruction.awaits(self.target, pipe);
            awaited.arrive(node);
            if waits && awaited.wait(self.waits_when(node)) || distance > pipe.depth() {
                return;
            }
            if !waits && !awaited.covers(node) {
                let (producer, distance) = (earlier.offset, (distance as u8).min(Swsb::MAX_DISTANCE));
                let pipes = if self.target.has_separate_pipes() { Pipes::One(pipe) } else { Pipes::Implied };
                let hazard = self.conflict(earlier, node).map(|register| Hazard::Distance {
                    register,
                    producer,
                    distance,
                    pipes,
                });
                if let Some(hazard) =
                    hazard.or(self.overwrites_state(earlier, node).then_some(Hazard::State { producer }))
                {
                    self.found.insert((node.offset, None), hazard);
                    return;
                }
            }
            awaited.pass(node);
            distance += usize::from(node.pipe == Some(pipe));
        }
    }

    /// A pipe's instructions write in order and behind earlier reads, but the others can overtake them.
    fn conflict(&self, earlier: &Node<'_>, node: &Node<'_>) -> Option<u32> {
        let Access { reads, writes } = &earlier.access;
        writes.meets(&node.access.reads).or_else(|| match self.hardware {
            _ if node.pipe != earlier.pipe => writes.meets(&node.access.writes).or(reads.meets(&node.access.writes)),
            Hardware::SharesReads => writes.meets(&shared_registers(self.target, node.instruction)),
            Hardware::UntrackedState if self.target.has_narrow_packing_limits() => {
                let is_combined = earlier.instruction.options.has(gen_isa::Options::ATOMIC);
                writes.meets(&node.access.writes.rest_of_words()).filter(|_| !is_combined)
            }
            _ => None,
        })
    }

    fn overwrites_state(&self, earlier: &Node<'_>, node: &Node<'_>) -> bool {
        if self.hardware != Hardware::UntrackedState
            || node.pipe == earlier.pipe
            || earlier.instruction.opcode.is_branch()
        {
            return false;
        }
        let (before, after) =
            (Footprint::of(self.target, earlier.instruction), Footprint::of(self.target, node.instruction));
        let state = RegisterSet::FLAGS | RegisterSet::ACCUMULATORS | RegisterSet::ADDRESS;
        (before.reads | before.writes).intersects(after.writes & state)
    }

    /// Follows all holders of one token until each path has waited for them. The earliest instruction goes first, so
    /// that paths have merged before they go on.
    fn follow_token(&mut self, token: u8) {
        let nodes = self.nodes;
        let (mut paths, mut seen) = (Paths::new(), Paths::new());
        for (index, node) in nodes.iter().enumerate() {
            if let Some(next) = node.next.filter(|_| node.token == Some(Token::Set(token))) {
                add_path(&mut paths, Position { index: next, empty_until: None }, Pending::new(index, node));
            }
        }
        while let Some((key, (mut position, mut pending))) = paths.pop_first() {
            let node = &nodes[position.index];
            if node.is_merge {
                if !add_path(&mut seen, position, pending) {
                    continue;
                }
                (position, pending) = seen[&key].clone();
            }
            if let Some(hazard) = pending.pass(self, position.index, token) {
                self.found.insert((node.offset, Some(token)), hazard);
            } else if !pending.access.reads.is_empty() || !pending.access.writes.is_empty() {
                let [next, jumps @ ..] = node.successors(position);
                jumps.into_iter().flatten().for_each(|jump| _ = add_path(&mut paths, jump, pending.clone()));
                if let Some(next) = next {
                    add_path(&mut paths, next, pending);
                }
            }
        }
    }
}

/// By instruction, and by whether the thread has no lanes there.
type Paths = BTreeMap<(usize, bool), (Position, Pending)>;

/// Returns whether the path is news.
fn add_path(paths: &mut Paths, position: Position, pending: Pending) -> bool {
    let key = (position.index, position.empty_until.is_some());
    let Some((known, so_far)) = paths.get_mut(&key) else { return paths.insert(key, (position, pending)).is_none() };
    let goes_further = position.empty_until > known.empty_until;
    known.empty_until = known.empty_until.max(position.empty_until);
    so_far.merge(&pending) || goes_further
}

/// How far something has been waited for, by instructions that may have been dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Awaited {
    /// What holds of the present mask if the producer ran.
    issued: When,
    /// When a wait for it has taken place.
    waited: When,
}

impl Awaited {
    fn new(producer: &Node<'_>) -> Self {
        Self { issued: When::may_run(producer.instruction), waited: When::NEVER }
    }

    fn merged(self, other: Self) -> Self {
        Self { issued: self.issued.or(other.issued), waited: When(self.waited.0 & other.waited.0) }
    }

    fn arrive(&mut self, node: &Node<'_>) {
        if node.is_merge {
            self.waited = When::NEVER;
        }
    }

    /// Returns whether the wait is final.
    fn wait(&mut self, when: When) -> bool {
        self.waited = self.waited.or(when);
        self.issued.implies(self.waited)
    }

    /// Whether a wait has taken place if the instruction runs.
    fn covers(&self, node: &Node<'_>) -> bool {
        When::may_run(node.instruction).implies(self.waited)
    }

    fn pass(&mut self, node: &Node<'_>) {
        if may_park_lanes(node.instruction) {
            self.issued = When::ALWAYS;
        }
        if matches!(node.instruction.opcode, Opcode::Call | Opcode::Calla | Opcode::Ret) {
            self.waited = When::NEVER;
        }
    }
}

/// The tokens whose completion the instruction waits for, and those whose reads it does, a bit each.
fn waits(instruction: &Instruction) -> (u32, u32) {
    let listed = instruction.src[0].imm_bits().map_or(u32::MAX, |tokens| tokens as u32);
    let synced = |function| if instruction.sync_function() == Some(function) { listed } else { 0 };
    let named = instruction.swsb.token.map_or(0, |token| 1 << (usize::from(token.id()) % TOKENS));
    let complete =
        synced(SyncFn::AllWrite) | if matches!(instruction.swsb.token, Some(Token::Src(_))) { 0 } else { named };
    (complete, complete | synced(SyncFn::AllRead) | named)
}

/// The queue in which an out-of-order instruction reads its sources: that of its receiver, `math`'s or `dpas`'s. A bit
/// each.
fn queue(node: &Node<'_>) -> u32 {
    let unit = 16 + u8::from(node.instruction.matrix_shape().is_some());
    let is_queued =
        node.pipe.is_none() && !matches!(node.instruction.opcode, Opcode::Sync | Opcode::Nop | Opcode::Halt);
    u32::from(is_queued) << node.instruction.send_info().map_or(unit, |info| info.sfid.number() % 16)
}

/// What the holder of a token may not have done yet.
#[derive(Clone, Debug)]
struct Pending {
    access: Access,
    /// The queues that it may be in.
    queues: u32,
    /// The tokens whose holders are certainly behind it in its queue.
    behind: u32,
    completion: Awaited,
    reads: Awaited,
    parking: Parking,
}

impl Pending {
    fn new(index: usize, holder: &Node<'_>) -> Self {
        let (awaited, parking) = (Awaited::new(holder), Parking::new(index, holder));
        let (access, queues) = (holder.held.clone(), queue(holder));
        Self { access, queues, behind: 0, completion: awaited, reads: awaited, parking }
    }

    /// Allows for another path. Returns whether that is news.
    fn merge(&mut self, other: &Self) -> bool {
        let before = (self.queues, self.behind, self.completion, self.reads);
        // The order of a queue concerns only reads, so a path with none pending has no say in it.
        let behind = |path: &Self| if path.access.reads.is_empty() { u32::MAX } else { path.behind };
        (self.queues, self.behind) = (self.queues | other.queues, behind(self) & behind(other));
        (self.completion, self.reads) = (self.completion.merged(other.completion), self.reads.merged(other.reads));
        let grew = self.access.reads.add_all(&other.access.reads) | self.access.writes.add_all(&other.access.writes);
        self.parking.merge(&other.parking) || grew || before != (self.queues, self.behind, self.completion, self.reads)
    }

    /// Passes an instruction, and gives what that fails to wait for.
    fn pass(&mut self, checker: &Checker<'_>, index: usize, token: u8) -> Option<Hazard> {
        let (node, when) = (&checker.nodes[index], checker.waits_when(&checker.nodes[index]));
        self.completion.arrive(node);
        self.reads.arrive(node);
        self.parking.arrive(index);
        let (complete, read) = waits(node.instruction);
        let (awaits_completion, awaits_reads) = (complete >> token & 1 != 0, read & (self.behind | 1 << token) != 0);
        if awaits_completion && self.completion.wait(when) {
            self.access.writes = Bytes::default();
        }
        if awaits_reads && self.reads.wait(when) {
            self.access.reads = Bytes::default();
        }
        let is_behind = queue(node) == self.queues;
        if let Some(Token::Set(id)) = node.token {
            let (taken, is_issued) = (1 << (usize::from(id) % TOKENS), self.reads.issued.implies(when));
            self.behind = if is_behind && is_issued { self.behind | taken } else { self.behind & !taken };
        }
        let Access { reads, writes } = &self.access;
        let stale = writes.meets(&node.access.reads);
        let stale = stale.filter(|_| !self.parking.spares(checker.target, checker.nodes, node.instruction));
        let is_overtaken = checker.hardware == Hardware::ReordersLocal
            && self.queues == 1 << Sfid::LOCAL_MEMORY.number()
            && follows_local_loads(checker.target, node.instruction);
        let written = stale.or(writes.meets(&node.access.writes)).or(writes.meets(writes).filter(|_| is_overtaken));
        let written = written.filter(|_| !awaits_completion && !self.completion.covers(node));
        let read = reads.meets(&node.access.writes).filter(|_| !is_behind && !awaits_reads && !self.reads.covers(node));
        self.completion.pass(node);
        self.reads.pass(node);
        self.parking.pass(checker.nodes, index);
        written
            .map(|register| Hazard::Write { register, token })
            .or(read.map(|register| Hazard::Read { register, token }))
    }
}
