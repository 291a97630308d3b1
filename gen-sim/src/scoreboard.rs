//! Gen12's software scoreboard: what an instruction's annotation waits for, and whether that is enough.
//!
//! This follows the path that a thread really takes, so it shares no analysis with the pass that writes annotations.
//! The rules are those of Mesa's `brw_fs_scoreboard.cpp` and IGC's `SWSB_G4IR.cpp`.

use std::borrow::Cow;
use std::collections::VecDeque;

use gen_isa::{Instruction, Opcode, Sfid, SyncFn, Token};

use crate::error::{Outcome, fault};
use crate::footprint::Footprint;
use crate::registers::lanes_of;
use crate::timing::Completion;

/// An in-order instruction is complete once this many more have issued.
const PIPELINE_DEPTH: usize = 10;

/// An instruction that may not be complete.
struct InFlight<'a> {
    offset: u32,
    footprint: Cow<'a, Footprint>,
    completion: Completion,
    /// The receiver of a send, or `None` for `math`. Each takes its instructions' sources in order.
    pipe: Option<Sfid>,
    /// Counts up from one instruction to the next.
    number: u64,
}

#[derive(Default)]
pub(crate) struct Scoreboard<'a> {
    /// The latest in-order instructions that nothing has waited for, the latest first.
    in_order: VecDeque<InFlight<'a>>,
    tokens: [Option<InFlight<'a>>; Token::COUNT as usize],
    /// The tokens whose instructions may not have read their sources, and those that may not be complete.
    reading: u32,
    writing: u32,
    issued: u64,
}

impl<'a> Scoreboard<'a> {
    /// Waits as the instruction asks, and returns the cycle until which that takes.
    pub fn wait(&mut self, instruction: &Instruction) -> u64 {
        let mut until = 0;
        if let Some(back) = usize::from(instruction.swsb.distance).checked_sub(1) {
            until = self.in_order.get(back).map_or(0, |earlier| earlier.completion.written);
            self.in_order.truncate(back);
        }
        let named = || instruction.src[0].imm_bits().map_or(!0, |bits| bits as u32);
        let (mut read, mut written) = match instruction.sync_function() {
            Some(SyncFn::AllRead) => (named(), 0),
            Some(SyncFn::AllWrite) => (0, named()),
            _ => (0, 0),
        };
        match instruction.swsb.token {
            Some(Token::Src(id)) => read |= 1 << (id % Token::COUNT),
            Some(token) => written |= 1 << (token.id() % Token::COUNT),
            None => {}
        }
        until = self.pending(read & self.reading).fold(until, |until, (_, earlier)| until.max(earlier.completion.read));
        until = self
            .pending(written & self.writing)
            .fold(until, |until, (_, earlier)| until.max(earlier.completion.written));
        for id in lanes_of((read | written) & self.reading) {
            self.reading &= !self.no_later_than(id);
        }
        self.writing &= !written;
        until
    }

    /// The tokens whose instructions have read their sources once that of token `id` has.
    fn no_later_than(&self, id: usize) -> u32 {
        let Some(waited) = &self.tokens[id] else { return 0 };
        let earlier =
            self.pending(self.reading).filter(|(_, other)| other.pipe == waited.pipe && other.number <= waited.number);
        earlier.map(|(id, _)| 1 << id).sum()
    }

    /// A jump takes longer than the in-order pipe is deep, so IGC states no distance across one.
    pub fn jump(&mut self) {
        self.in_order.clear();
    }

    fn pending(&self, tokens: u32) -> impl Iterator<Item = (usize, &InFlight<'a>)> {
        lanes_of(tokens).filter_map(|id| Some((id, self.tokens[id].as_ref()?)))
    }

    /// Checks that an instruction, having waited, touches nothing that is still in flight.
    pub fn check(&self, instruction: &Instruction, Footprint { reads, writes }: &Footprint) -> Outcome {
        let report = |slot: u8, earlier: &InFlight<'_>, verb: &str, wait: String| {
            fault!(
                Dependency,
                "the instruction at {:#x} may not have {verb} r{slot} yet: wait for {wait}",
                earlier.offset
            )
        };
        for (back, earlier) in self.in_order.iter().enumerate() {
            // The in-order pipe keeps its own writes in order, and behind its reads.
            let overtaking = |bytes| writes.meets(bytes).filter(|_| instruction.is_out_of_order());
            if let Some(slot) = reads.meets(&earlier.footprint.writes).or_else(|| overtaking(&earlier.footprint.writes))
            {
                return report(slot, earlier, "written", format!("@{}", (back + 1).min(7)));
            }
            if let Some(slot) = overtaking(&earlier.footprint.reads) {
                return report(slot, earlier, "read", format!("@{}", (back + 1).min(7)));
            }
        }
        for (id, earlier) in self.pending(self.writing) {
            if let Some(slot) =
                reads.meets(&earlier.footprint.writes).or_else(|| writes.meets(&earlier.footprint.writes))
            {
                return report(slot, earlier, "written", format!("${id}.dst"));
            }
            let is_queued_behind = instruction.is_out_of_order() && earlier.pipe == pipe(instruction);
            if let Some(slot) =
                writes.meets(&earlier.footprint.reads).filter(|_| self.reading >> id & 1 != 0 && !is_queued_behind)
            {
                return report(slot, earlier, "read", format!("${id}.src"));
            }
        }
        Ok(())
    }

    /// Notes that an instruction has issued.
    pub fn record(
        &mut self,
        instruction: &Instruction,
        offset: u32,
        footprint: Cow<'a, Footprint>,
        completion: Completion,
    ) -> Outcome {
        self.issued += 1;
        let issued = InFlight { offset, footprint, completion, pipe: pipe(instruction), number: self.issued };
        match instruction.swsb.token {
            Some(Token::Set(id)) if instruction.is_out_of_order() => {
                let id = id % Token::COUNT;
                self.tokens[usize::from(id)] = Some(issued);
                self.reading |= 1 << id;
                self.writing |= 1 << id;
            }
            _ if instruction.ends_thread() || matches!(instruction.opcode, Opcode::Sync | Opcode::Nop) => {}
            _ if instruction.is_out_of_order() => fault!(Dependency, "it sets no token, so nothing can wait for it"),
            _ => {
                self.in_order.truncate(PIPELINE_DEPTH - 1);
                self.in_order.push_front(issued);
            }
        }
        Ok(())
    }
}

fn pipe(instruction: &Instruction) -> Option<Sfid> {
    instruction.send_info().map(|info| info.sfid)
}
