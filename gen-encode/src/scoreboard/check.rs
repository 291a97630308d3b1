//! Finds dependencies that the annotations miss. It shares no analysis with the filler: it follows every path, back
//! edges too, and tracks bytes rather than registers.

use alloc::{collections::BTreeMap, vec::Vec};

use gen_isa::{Instruction, Opcode, Operand, Swsb, SyncFn, Target, Token};

use super::{PIPELINE_DEPTH, is_counted};
use crate::AtOffset;
use crate::program::targets;

/// A dependency that an instruction does not wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Hazard {
    /// On an in-order instruction.
    #[error("r{register} depends on the instruction at {producer:#x}, which needs `@{distance}`")]
    Distance {
        /// The register.
        register: u32,
        /// The offset of the earlier instruction.
        producer: usize,
        /// The largest distance that serves.
        distance: u8,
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

/// Bytes of the general registers: by register, in order, a bit for each.
#[derive(Clone, Debug, Default, PartialEq)]
struct Bytes(Vec<(u32, u64)>);

impl Bytes {
    /// Returns whether that is news.
    fn add(&mut self, register: u32, bits: u64) -> bool {
        match self.0.binary_search_by_key(&register, |entry| entry.0) {
            Ok(at) => {
                let known = self.0[at].1;
                self.0[at].1 |= bits;
                bits & !known != 0
            }
            Err(at) => {
                self.0.insert(at, (register, bits));
                true
            }
        }
    }

    fn add_all(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |grew, &(register, bits)| self.add(register, bits) | grew)
    }

    /// Adds an operand: its lanes' elements, or for a payload and the like all `extent` bytes.
    fn add_operand(&mut self, target: Target, operand: &Operand, lanes: u8, extent: u32) {
        let (Some(address), size) = (operand.grf_address(), target.register_bytes()) else { return };
        let mut add_run = |start: u32, length: u32| {
            for register in start / size..(start + length).div_ceil(size) {
                let (low, high) = (start.max(register * size), (start + length).min((register + 1) * size));
                self.add(register, (u64::MAX >> (64 - (high - low).max(1))) << (low % size));
            }
        };
        if extent == operand.extent(lanes) && operand.region().stride(lanes).is_none_or(|stride| stride > 1) {
            let bytes = operand.ty().bytes();
            (0..lanes.into()).for_each(|lane| add_run(address + operand.region().element(lane) * bytes, bytes));
        } else if extent != 0 {
            add_run(address, extent);
        }
    }

    /// A register in which the sets share a byte.
    fn meets(&self, other: &Self) -> Option<u32> {
        let shared = |&&(register, bits): &&(u32, u64)| {
            self.0.binary_search_by_key(&register, |entry| entry.0).is_ok_and(|at| self.0[at].1 & bits != 0)
        };
        other.0.iter().find(shared).map(|entry| entry.0)
    }
}

#[derive(Clone, Debug, Default)]
struct Access {
    reads: Bytes,
    writes: Bytes,
}

impl Access {
    /// Indirect operands are left out, and a computed descriptor is taken to give one register.
    fn of(target: Target, instruction: &Instruction) -> Self {
        let (mut access, lanes) = (Self::default(), instruction.state.width);
        let info = instruction.send_info();
        let known = |bytes: u32, is_computed: bool| if is_computed { target.register_bytes() } else { bytes };
        let computed = [info.map(|info| info.desc), info.map(|info| info.ex_desc), None];
        let is_computed = |index: usize| computed[index].is_some_and(|descriptor| descriptor.bits().is_none());
        access.writes.add_operand(
            target,
            &instruction.dst,
            lanes,
            known(instruction.bytes_written(target), is_computed(0)),
        );
        for (index, source) in instruction.sources().iter().enumerate() {
            access.reads.add_operand(
                target,
                source,
                lanes,
                known(instruction.bytes_read(target, index), is_computed(index)),
            );
        }
        access
    }
}

struct Node<'a> {
    offset: usize,
    instruction: &'a Instruction,
    access: Access,
    /// The next instruction, and those at JIP and UIP.
    successors: [Option<usize>; 3],
    is_merge: bool,
}

/// Every missing dependency of a decoded program, by the offset of the instruction that should wait.
///
/// Indirect operands, and branches to addresses in registers, are not followed. Other targets' code has no hazards.
pub fn check(target: Target, program: &[(usize, Instruction)]) -> Vec<AtOffset<Hazard>> {
    if !target.has_software_scoreboard() {
        return Vec::new();
    }
    let nodes = graph(target, program);
    let mut found = BTreeMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let has_token = matches!(node.instruction.swsb.token, Some(Token::Set(_)));
        if is_counted(node.instruction) {
            follow_in_order(&nodes, index, &mut found);
        } else if node.instruction.is_out_of_order() && !has_token && !node.instruction.ends_thread() {
            found.insert((node.offset, None), Hazard::NoToken);
        }
    }
    (0..Token::COUNT).for_each(|token| follow_token(&nodes, token, &mut found));
    found.into_iter().map(|((offset, _), error)| AtOffset { offset, error }).collect()
}

/// One hazard for each instruction and token, and one for its distance.
type Found = BTreeMap<(usize, Option<u8>), Hazard>;

fn graph(target: Target, program: &[(usize, Instruction)]) -> Vec<Node<'_>> {
    let index_of = |offset: usize| program.binary_search_by_key(&offset, |entry| entry.0).ok();
    let mut nodes = Vec::with_capacity(program.len());
    for (index, &(offset, ref instruction)) in program.iter().enumerate() {
        let always_leaves = matches!(instruction.opcode, Opcode::Jmpi | Opcode::Ret | Opcode::Call | Opcode::Calla);
        let stops = instruction.ends_thread() || always_leaves && !instruction.state.is_predicated();
        let next = Some(index + 1).filter(|&next| !stops && next < program.len());
        let [jip, uip] = targets(target, instruction, offset).map(|offset| offset.and_then(index_of));
        // Only `goto` can take the thread to its UIP; for the rest that is where lanes wait.
        let successors = [next, jip, uip.filter(|_| instruction.opcode == Opcode::Goto)];
        nodes.push(Node { offset, instruction, access: Access::of(target, instruction), successors, is_merge: false });
    }
    for index in 0..nodes.len() {
        let [_, jip, uip] = nodes[index].successors;
        [jip, uip].into_iter().flatten().for_each(|merge| nodes[merge].is_merge = true);
    }
    nodes
}

/// Follows an in-order instruction until something has waited for it or left it behind. A jump does.
fn follow_in_order(nodes: &[Node<'_>], producer: usize, found: &mut Found) {
    /// This many uncounted instructions take longer than the pipeline.
    const LONGEST_PATH: usize = 64;
    let (earlier, mut distance) = (&nodes[producer], 1);
    let path = core::iter::successors(earlier.successors[0], |&index| nodes[index].successors[0]);
    for node in path.map(|index| &nodes[index]).take(LONGEST_PATH) {
        if (1..=distance).contains(&usize::from(node.instruction.swsb.distance)) || distance > PIPELINE_DEPTH {
            return;
        }
        // In-order instructions write in order and behind earlier reads, but the others can overtake them.
        let overtakes =
            || earlier.access.writes.meets(&node.access.writes).or(earlier.access.reads.meets(&node.access.writes));
        let conflict = earlier.access.writes.meets(&node.access.reads);
        if let Some(register) = conflict.or_else(|| node.instruction.is_out_of_order().then(overtakes).flatten()) {
            let distance = (distance as u8).min(Swsb::MAX_DISTANCE);
            found.insert((node.offset, None), Hazard::Distance { register, producer: earlier.offset, distance });
            return;
        }
        distance += usize::from(is_counted(node.instruction));
    }
}

/// The tokens whose completion the instruction waits for, and those whose reads it does, a bit each.
fn waits(instruction: &Instruction) -> (u16, u16) {
    let listed = instruction.src[0].imm_bits().map_or(u16::MAX, |tokens| tokens as u16);
    let synced = |function| if instruction.sync_function() == Some(function) { listed } else { 0 };
    let named = instruction.swsb.token.map_or(0, |token| 1 << (token.id() % Token::COUNT));
    let complete =
        synced(SyncFn::AllWrite) | if matches!(instruction.swsb.token, Some(Token::Src(_))) { 0 } else { named };
    (complete, complete | synced(SyncFn::AllRead) | named)
}

/// The queue in which an out-of-order instruction reads its sources: that of its receiver, or `math`'s. A bit each.
fn queue(instruction: &Instruction) -> u32 {
    let receiver = instruction.send_info().map_or(16, |info| info.sfid.number() % 16);
    u32::from(instruction.is_out_of_order()) << receiver
}

/// What the holder of a token may not have done yet.
#[derive(Clone, Debug)]
struct Pending {
    access: Access,
    /// The queues that it may be in.
    queues: u32,
    /// The tokens whose holders are certainly behind it in its queue.
    behind: u16,
}

impl Pending {
    /// Allows for another path. Returns whether that is news.
    fn merge(&mut self, other: &Self) -> bool {
        let before = (self.queues, self.behind);
        (self.queues, self.behind) = (self.queues | other.queues, self.behind & other.behind);
        let grew = self.access.reads.add_all(&other.access.reads) | self.access.writes.add_all(&other.access.writes);
        grew || before != (self.queues, self.behind)
    }

    /// Passes an instruction that does not wait for the token's completion.
    fn pass(&mut self, node: &Node<'_>, token: u8) -> Option<Hazard> {
        if waits(node.instruction).1 & (self.behind | 1 << token) != 0 {
            self.access.reads.0.clear();
        }
        let is_behind = queue(node.instruction) == self.queues;
        if let Some(Token::Set(id)) = node.instruction.swsb.token {
            let taken = 1 << (id % Token::COUNT);
            self.behind = if is_behind { self.behind | taken } else { self.behind & !taken };
        }
        let Access { reads, writes } = &self.access;
        let written = writes.meets(&node.access.reads).or(writes.meets(&node.access.writes));
        let read =
            || reads.meets(&node.access.writes).filter(|_| !is_behind).map(|register| Hazard::Read { register, token });
        written.map(|register| Hazard::Write { register, token }).or_else(read)
    }
}

/// Follows all holders of one token until each path has waited for them.
fn follow_token(nodes: &[Node<'_>], token: u8, found: &mut Found) {
    let holders = nodes.iter().filter(|node| node.instruction.swsb.token == Some(Token::Set(token)));
    let start = |node: &Node<'_>| {
        Some((node.successors[0]?, Pending { access: node.access.clone(), queues: queue(node.instruction), behind: 0 }))
    };
    let mut paths: Vec<_> = holders.filter_map(start).collect();
    let mut merged = BTreeMap::<usize, Pending>::new();
    while let Some((index, mut pending)) = paths.pop() {
        let node = &nodes[index];
        if let Some(known) = merged.get_mut(&index) {
            if !known.merge(&pending) {
                continue;
            }
            pending.clone_from(known);
        } else if node.is_merge {
            merged.insert(index, pending.clone());
        }
        if waits(node.instruction).0 >> token & 1 != 0 {
            continue;
        }
        if let Some(hazard) = pending.pass(node, token) {
            found.insert((node.offset, Some(token)), hazard);
        } else if !pending.access.reads.0.is_empty() || !pending.access.writes.0.is_empty() {
            let [next, jip, uip] = node.successors;
            paths.extend([jip, uip].into_iter().flatten().map(|other| (other, pending.clone())));
            paths.extend(next.map(|next| (next, pending)));
        }
    }
}
