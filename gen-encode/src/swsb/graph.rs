//! The paths that a thread can take through a program, for the checker.

use alloc::{vec, vec::Vec};

use gen_isa::{Instruction, Opcode, Options, Pipe, Target, Token};

use super::access::Access;
use super::{When, may_park_lanes};
use crate::program::targets;

pub(super) struct Node<'a> {
    pub offset: usize,
    pub instruction: &'a Instruction,
    pub access: Access,
    /// What its token stands for: its own access, and those of the run of `dpas` that it ends.
    pub held: Access,
    pub pipe: Option<Pipe>,
    pub token: Option<Token>,
    /// The next instruction, unless the thread never falls through.
    pub next: Option<usize>,
    /// Where the thread may jump to.
    jump: Option<usize>,
    /// Where a `goto` back sends a thread that has no lanes.
    escape: Option<usize>,
    /// Where the lanes that this disables wait.
    pub parks_at: Option<usize>,
    /// Whether a branch leads here, with the thread or with some lanes.
    pub is_merge: bool,
    /// What is enough for it to run.
    pub must_run: When,
}

/// A thread before an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub index: usize,
    /// If it has no lane enabled, the instruction by which it has one again.
    pub empty_until: Option<usize>,
}

impl Position {
    fn new(index: usize, empty_until: Option<usize>) -> Self {
        Self { index, empty_until: empty_until.filter(|&until| index < until) }
    }
}

impl Node<'_> {
    /// Where a thread that is at this instruction can be next.
    pub fn successors(&self, Position { index, empty_until }: Position) -> [Option<Position>; 3] {
        let jump = |empty_until| self.jump.map(|to| Position::new(to, empty_until));
        let next = |empty_until| self.next.map(|to| Position::new(to, empty_until));
        let escape = empty_until.and(self.escape).map(|to| Position::new(to, empty_until));
        let [next, jump] = match self.instruction.opcode {
            // These jump exactly when no lane runs into them or waits at them.
            Opcode::Join | Opcode::Endif => [next(None), empty_until.and_then(|_| jump(empty_until))],
            // The lanes that go round a loop take the thread with them.
            _ if self.parks_at.is_none() || self.jump <= Some(index) => [next(empty_until), jump(None)],
            _ => [next(empty_until), jump(empty_until.or(self.parks_at))],
        };
        [next, jump, escape]
    }
}

pub(super) fn graph(target: Target, program: &[(usize, Instruction)]) -> Vec<Node<'_>> {
    let index_of = |offset: usize| program.binary_search_by_key(&offset, |entry| entry.0).ok();
    let mut nodes = Vec::with_capacity(program.len());
    for (index, &(offset, ref instruction)) in program.iter().enumerate() {
        let always_leaves = matches!(instruction.opcode, Opcode::Jmpi | Opcode::Ret | Opcode::Call | Opcode::Calla);
        let stops = instruction.ends_thread() || always_leaves && !instruction.state.is_predicated();
        let next = Some(index + 1).filter(|&next| !stops && next < program.len());
        let reached = targets(target, instruction, offset);
        let [jip, uip] = reached.map(|offset| offset.and_then(index_of));
        let (jump, parks_at) = match instruction.opcode {
            Opcode::While => (jip, next),
            Opcode::Goto if reached[1] <= Some(offset) => (uip, next),
            Opcode::If | Opcode::Else => (jip, jip),
            Opcode::Goto | Opcode::Break | Opcode::Cont | Opcode::Halt => (jip, uip.or(Some(program.len()))),
            _ => (jip, None),
        };
        let escape = jip.filter(|_| jump != jip);
        let (access, must_run) = (Access::of(target, instruction), When::must_run(instruction));
        let (pipe, token) = (instruction.pipe(target), instruction.token_use(target));
        nodes.push(Node {
            offset,
            instruction,
            held: access.clone(),
            access,
            pipe,
            token,
            next,
            jump,
            escape,
            parks_at,
            is_merge: false,
            must_run,
        });
    }
    for index in 0..nodes.len() {
        let Node { jump, escape, parks_at, .. } = nodes[index];
        for merge in [jump, escape, parks_at].into_iter().flatten().filter(|&at| at < program.len()) {
            nodes[merge].is_merge = true;
        }
    }
    mark_convergent(&mut nodes);
    for index in 1..nodes.len() {
        if let [earlier, later] = &mut nodes[index - 1..=index]
            && continues_run(earlier.instruction)
        {
            later.held = earlier.held.clone();
            later.held.reads.add_all(&later.access.reads);
            later.held.writes.add_all(&later.access.writes);
        }
    }
    nodes
}

/// Whether it is a `dpas` that the next one follows without interruption.
pub(super) fn continues_run(instruction: &Instruction) -> bool {
    instruction.matrix_shape().is_some() && instruction.options.has(Options::ATOMIC)
}

/// A dispatch enables the first lane. So where no lane can be waiting elsewhere, what includes that lane is not dropped.
fn mark_convergent(nodes: &mut [Node<'_>]) {
    // By instruction: the end of the longest divergent stretch that starts there.
    let mut ends = vec![0; nodes.len() + 1];
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| may_park_lanes(node.instruction)) {
        let (start, end) = match node.jump.zip(node.parks_at) {
            Some((jump, parks_at)) => (jump.min(index + 1), parks_at + 1),
            None => (0, nodes.len()),
        };
        ends[start] = ends[start].max(end);
    }
    let mut divergent_until = 0;
    for (index, node) in nodes.iter_mut().enumerate() {
        divergent_until = divergent_until.max(ends[index]);
        if index >= divergent_until && When::FIRST_LANE.implies(node.must_run) {
            node.must_run = When::ALWAYS;
        }
    }
}
