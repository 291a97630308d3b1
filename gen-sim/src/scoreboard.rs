//! Gen12's software scoreboard: what an instruction's annotation waits for, and whether that is enough.
//!
//! This follows the path that a thread really takes, so it shares no analysis with the pass that writes annotations.
//! The rules are those of Mesa's `brw_fs_scoreboard.cpp` and IGC's `SWSB_G4IR.cpp`.
//!
//! The hardware drops an instruction that has no lane enabled, together with its waits (Wa_1407528679). What only such
//! an instruction has waited for is kept apart, since to touch it is an erratum rather than a broken rule.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use gen_isa::{Instruction, Opcode, Sfid, SyncFn, Target, Token, Workaround};

use crate::code::{Action, Op};
use crate::error::{Outcome, fault};
use crate::footprint::Footprint;
use crate::registers::{SLOT, lanes_of};
use crate::timing::Completion;

/// An in-order instruction is complete once this many more have issued.
const PIPELINE_DEPTH: usize = 10;

/// An instruction's footprint: the one in the code, or one that depends on `a0`.
#[derive(Clone)]
pub(crate) enum Touched<'a> {
    Fixed(&'a Footprint),
    Computed(Rc<Footprint>),
}

impl Deref for Touched<'_> {
    type Target = Footprint;

    #[inline]
    fn deref(&self) -> &Footprint {
        match self {
            Self::Fixed(footprint) => footprint,
            Self::Computed(footprint) => footprint,
        }
    }
}

/// An instruction as a thread meets it.
#[derive(Clone)]
pub(crate) struct Issued<'a> {
    op: &'a Op,
    action: &'a Action,
    footprint: Touched<'a>,
    /// Its lanes that the execution mask enables.
    enabled: u32,
    is_dropped: bool,
}

impl<'a> Issued<'a> {
    /// `is_idle` says that its predicate left it none of the lanes that are `enabled`.
    #[inline]
    pub fn new(
        target: Target,
        op: &'a Op,
        action: &'a Action,
        footprint: Touched<'a>,
        enabled: u32,
        is_idle: bool,
    ) -> Self {
        let may_be_dropped =
            target.needs(Workaround::UnmaskedWaits) && !matches!(op.instruction.opcode, Opcode::Sync | Opcode::Nop);
        Self { op, action, footprint, enabled, is_dropped: may_be_dropped && (enabled == 0 || is_idle) }
    }

    /// The receiver of a send, or `None` for `math`. Each takes its instructions' sources in order.
    fn pipe(&self) -> Option<Sfid> {
        self.op.instruction.send_info().map(|info| info.sfid)
    }

    /// Whether it runs for other lanes than `writer` did, and reads none of their bytes. IGC does not wait then.
    #[cold]
    fn reads_apart_from(&self, target: Target, writer: &Self) -> bool {
        let lanes =
            |it: &Self| if it.op.instruction.state.no_mask { !0 } else { it.enabled << it.op.instruction.state.offset };
        let [read, written] = [self, writer].map(|it| it.op.footprint_of_lanes(target, it.action, it.enabled));
        lanes(self) & lanes(writer) == 0
            && read.zip(written).is_some_and(|(it, other)| it.reads.meets(&other.writes).is_none())
    }
}

/// An instruction that may not be complete.
#[derive(Clone)]
struct InFlight<'a> {
    issued: Issued<'a>,
    completion: Completion,
    /// Counts up from one instruction to the next.
    number: u64,
}

/// What there is to wait for.
#[derive(Clone, Copy)]
enum Wait {
    /// An in-order instruction, this many back.
    Distance(usize),
    /// A token's instruction to have read its sources.
    Read(usize),
    /// A token's instruction to have written its result.
    Write(usize),
}

/// A register that an instruction touches too early.
pub(crate) struct Hazard {
    offset: u32,
    register: u16,
    verb: &'static str,
    wait: Wait,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, register, verb, wait } = self;
        write!(f, "the instruction at {offset:#x} may not have {verb} r{register} yet: wait for ")?;
        match wait {
            Wait::Distance(back) => write!(f, "@{}", back.min(&7)),
            Wait::Read(id) => write!(f, "${id}.src"),
            Wait::Write(id) => write!(f, "${id}.dst"),
        }
    }
}

impl InFlight<'_> {
    /// Why `later` must not go ahead without `wait`.
    #[inline(always)]
    fn hazard(&self, target: Target, wait: Wait, later: &Issued<'_>) -> Option<Hazard> {
        let (earlier, Footprint { reads, writes }) = (&*self.issued.footprint, &*later.footprint);
        if (earlier.reads.summary | earlier.writes.summary) & (reads.summary | writes.summary) == 0 {
            return None;
        }
        let overtakes = later.op.instruction.is_out_of_order();
        let (written, read) = match wait {
            // The in-order pipe keeps its own writes in order, and behind its reads.
            Wait::Distance(_) if !overtakes => (reads.meets(&earlier.writes), None),
            Wait::Distance(_) => {
                (reads.meets(&earlier.writes).or(writes.meets(&earlier.writes)), writes.meets(&earlier.reads))
            }
            Wait::Write(_) => {
                let stale = reads.meets(&earlier.writes).filter(|_| !later.reads_apart_from(target, &self.issued));
                (stale.or(writes.meets(&earlier.writes)), None)
            }
            Wait::Read(_) => {
                (None, writes.meets(&earlier.reads).filter(|_| !overtakes || self.issued.pipe() != later.pipe()))
            }
        };
        let (slot, verb) = written.zip(Some("written")).or(read.zip(Some("read")))?;
        let register = slot / (target.register_bytes() / SLOT as u32) as u16;
        Some(Hazard { offset: self.issued.op.offset, register, verb, wait })
    }
}

/// Room for the tokens of any target.
const TOKENS: u8 = Target::MAX_TOKENS as u8;

#[derive(Default)]
pub(crate) struct Scoreboard<'a> {
    /// The latest in-order instructions that nothing has waited for, the latest first.
    in_order: VecDeque<InFlight<'a>>,
    tokens: [Option<InFlight<'a>>; TOKENS as usize],
    /// The tokens whose instructions may not have read their sources, and those that may not be complete.
    reading: u32,
    writing: u32,
    /// What only dropped instructions have waited for.
    skipped: Vec<(Wait, InFlight<'a>)>,
    issued: u64,
}

/// The tokens whose reads an instruction waits for, and those whose completion it does, a bit each.
fn awaited_tokens(instruction: &Instruction) -> (u32, u32) {
    let named = || instruction.src[0].imm_bits().map_or(!0, |bits| bits as u32);
    let (mut read, mut written) = match instruction.sync_function() {
        Some(SyncFn::AllRead) => (named(), 0),
        Some(SyncFn::AllWrite) => (0, named()),
        _ => (0, 0),
    };
    match instruction.swsb.token {
        Some(Token::Src(id)) => read |= 1 << (id % TOKENS),
        Some(token) => written |= 1 << (token.id() % TOKENS),
        None => {}
    }
    let all = u32::MAX >> (u32::BITS - Target::MAX_TOKENS);
    ((read | written) & all, written & all)
}

impl<'a> Scoreboard<'a> {
    /// Waits as the instruction asks, and returns the cycle until which that takes.
    pub fn wait(&mut self, waiter: &Issued<'_>) -> u64 {
        let back = usize::from(waiter.op.instruction.swsb.distance).checked_sub(1).unwrap_or(PIPELINE_DEPTH);
        let (read, written) = awaited_tokens(&waiter.op.instruction);
        let until = self.in_order.get(back).map_or(0, |earlier| earlier.completion.written);
        let until = self.pending(read & self.reading).fold(until, |until, (_, it)| until.max(it.completion.read));
        let until = self.pending(written & self.writing).fold(until, |until, (_, it)| until.max(it.completion.written));
        let has_read = lanes_of(read & self.reading).fold(0, |tokens, id| tokens | self.no_later_than(id));
        if waiter.is_dropped {
            self.skip(back, has_read, written & self.writing);
        } else if !self.skipped.is_empty() {
            self.make_up(back, read, written);
        }
        self.in_order.truncate(back);
        self.reading &= !has_read;
        self.writing &= !written;
        until
    }

    /// Keeps what a dropped instruction would have waited for.
    fn skip(&mut self, back: usize, read: u32, written: u32) {
        let in_order = (1..).map(Wait::Distance).zip(&self.in_order).skip(back);
        let reads = self.pending(read).map(|(id, earlier)| (Wait::Read(id), earlier));
        let writes = self.pending(written).map(|(id, earlier)| (Wait::Write(id), earlier));
        let real = in_order.chain(reads).chain(writes).filter(|(_, earlier)| !earlier.issued.is_dropped);
        let skipped: Vec<_> = real.map(|(wait, earlier)| (wait, earlier.clone())).collect();
        self.skipped.extend(skipped);
    }

    /// Forgets the skipped waits that these make up for.
    fn make_up(&mut self, back: usize, read: u32, written: u32) {
        let awaited = || lanes_of(read).filter_map(|id| self.tokens[id].as_ref()).filter(|it| !it.issued.is_dropped);
        self.skipped.retain(|(wait, earlier)| match *wait {
            Wait::Distance(distance) => distance <= back,
            Wait::Read(id) => read >> id & 1 == 0 && !awaited().any(|later| is_behind(later, earlier)),
            Wait::Write(id) => written >> id & 1 == 0,
        });
    }

    /// The tokens whose instructions have read their sources once that of token `id` has.
    fn no_later_than(&self, id: usize) -> u32 {
        let Some(waited) = &self.tokens[id] else { return 0 };
        self.pending(self.reading).filter(|(_, other)| is_behind(waited, other)).map(|(id, _)| 1 << id).sum()
    }

    /// A jump takes longer than the in-order pipe is deep, so IGC states no distance across one.
    pub fn jump(&mut self) {
        self.in_order.clear();
        self.skipped.retain(|(wait, _)| !matches!(wait, Wait::Distance(_)));
    }

    fn pending(&self, tokens: u32) -> impl Iterator<Item = (usize, &InFlight<'a>)> {
        lanes_of(tokens).filter_map(|id| Some((id, self.tokens[id].as_ref()?)))
    }

    /// Checks that an instruction, having waited, touches nothing that is still in flight. Gives what it touches that
    /// only a dropped instruction has waited for.
    pub fn check(&self, target: Target, later: &Issued<'_>) -> Outcome<Option<Hazard>> {
        let require = |wait, earlier: &InFlight<'_>| match earlier.hazard(target, wait, later) {
            Some(hazard) => fault!(Dependency, "{hazard}"),
            None => Ok(()),
        };
        for (back, earlier) in self.in_order.iter().enumerate() {
            require(Wait::Distance(back + 1), earlier)?;
        }
        for (id, earlier) in self.pending(self.writing) {
            require(Wait::Write(id), earlier)?;
            if self.reading >> id & 1 != 0 {
                require(Wait::Read(id), earlier)?;
            }
        }
        let mut skipped = self.skipped.iter().filter(|_| !later.is_dropped);
        Ok(skipped.find_map(|(wait, earlier)| earlier.hazard(target, *wait, later)))
    }

    /// Notes that an instruction has issued.
    pub fn record(&mut self, issued: Issued<'a>, completion: Completion) -> Outcome {
        self.issued += 1;
        let (instruction, entry) = (&issued.op.instruction, InFlight { issued, completion, number: self.issued });
        match instruction.swsb.token {
            Some(Token::Set(id)) if instruction.is_out_of_order() => {
                let id = id % TOKENS;
                self.tokens[usize::from(id)] = Some(entry);
                self.reading |= 1 << id;
                self.writing |= 1 << id;
            }
            _ if instruction.ends_thread() || matches!(instruction.opcode, Opcode::Sync | Opcode::Nop) => {}
            _ if instruction.is_out_of_order() => fault!(Dependency, "it sets no token, so nothing can wait for it"),
            _ => {
                self.in_order.truncate(PIPELINE_DEPTH - 1);
                self.in_order.push_front(entry);
                self.skipped.retain_mut(|(wait, _)| {
                    let Wait::Distance(distance) = wait else { return true };
                    *distance += 1;
                    *distance <= PIPELINE_DEPTH
                });
            }
        }
        Ok(())
    }
}

/// Whether `later` reads its sources no sooner than `earlier` does.
fn is_behind(later: &InFlight<'_>, earlier: &InFlight<'_>) -> bool {
    later.issued.pipe() == earlier.issued.pipe() && earlier.number <= later.number
}
