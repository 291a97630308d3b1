//! The software scoreboard: what an instruction's annotation waits for, and whether that is enough.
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

use gen_isa::{Instruction, Opcode, Options, Pipe, Pipes, Sfid, SyncFn, Target, Token, Workaround};

use crate::code::{Action, Op};
use crate::error::{Outcome, fault};
use crate::footprint::Footprint;
use crate::registers::{SLOT, lanes_of};
use crate::timing::Completion;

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

    /// The receiver of a send, or else whether it is `dpas` rather than `math`. Each takes its instructions' sources in
    /// order.
    fn queue(&self) -> Result<Sfid, bool> {
        self.op.instruction.send_info().map(|info| info.sfid).ok_or(matches!(self.action, Action::Matrices(_)))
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
    /// An in-order instruction, this many back in its pipe.
    Distance(Pipe, usize),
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
    names_pipe: bool,
    wait: Wait,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, register, verb, names_pipe, wait } = self;
        write!(f, "the instruction at {offset:#x} may not have {verb} r{register} yet: wait for ")?;
        match wait {
            &Wait::Distance(pipe, back) => {
                write!(f, "{}@{}", if *names_pipe { Pipes::One(pipe) } else { Pipes::Implied }.prefix(), back.min(7))
            }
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
        let (written, read) = match wait {
            // A pipe keeps its own writes in order, and behind its reads.
            Wait::Distance(pipe, _) if later.op.pipe == Some(pipe) => (reads.meets(&earlier.writes), None),
            Wait::Distance(..) => {
                (reads.meets(&earlier.writes).or(writes.meets(&earlier.writes)), writes.meets(&earlier.reads))
            }
            Wait::Write(_) => {
                let stale = reads.meets(&earlier.writes).filter(|_| !later.reads_apart_from(target, &self.issued));
                (stale.or(writes.meets(&earlier.writes)), None)
            }
            Wait::Read(_) => (
                None,
                writes
                    .meets(&earlier.reads)
                    .filter(|_| !later.op.is_out_of_order || self.issued.queue() != later.queue()),
            ),
        };
        let (slot, verb) = written.zip(Some("written")).or(read.zip(Some("read")))?;
        let register = slot / (target.register_bytes() / SLOT as u32) as u16;
        Some(Hazard { offset: self.issued.op.offset, register, verb, names_pipe: target.has_separate_pipes(), wait })
    }
}

/// Room for the tokens of any target.
const TOKENS: u8 = Target::MAX_TOKENS as u8;

#[derive(Default)]
pub(crate) struct Scoreboard<'a> {
    /// By pipe, the latest instructions that nothing has waited for, the latest first.
    in_order: [VecDeque<InFlight<'a>>; Pipe::ALL.len()],
    /// The pipes that have any, a bit each.
    busy: u8,
    /// What a run of `dpas` touches so far. The last one's token stands for all.
    run: Option<Footprint>,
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
        let back = usize::from(waiter.op.instruction.swsb.distance).wrapping_sub(1);
        let pipes = if back == usize::MAX { 0 } else { waiter.op.awaited_pipes };
        let (read, written) = awaited_tokens(&waiter.op.instruction);
        let awaited = lanes_of((pipes & self.busy).into()).filter_map(|pipe| self.in_order[pipe].get(back));
        let until = awaited.fold(0, |until, earlier| earlier.completion.written.max(until));
        let until = self.pending(read & self.reading).fold(until, |until, (_, it)| until.max(it.completion.read));
        let until = self.pending(written & self.writing).fold(until, |until, (_, it)| until.max(it.completion.written));
        let has_read = lanes_of(read & self.reading).fold(0, |tokens, id| tokens | self.no_later_than(id));
        if waiter.is_dropped {
            self.skip(pipes, back, has_read, written & self.writing);
        } else if !self.skipped.is_empty() {
            self.make_up(pipes, back, read, written);
        }
        lanes_of((pipes & self.busy).into()).for_each(|pipe| self.in_order[pipe].truncate(back));
        self.reading &= !has_read;
        self.writing &= !written;
        until
    }

    /// Keeps what a dropped instruction would have waited for.
    fn skip(&mut self, pipes: u8, back: usize, read: u32, written: u32) {
        let in_order = lanes_of(pipes.into()).flat_map(|pipe| self.in_pipe(pipe).skip(back));
        let reads = self.pending(read).map(|(id, earlier)| (Wait::Read(id), earlier));
        let writes = self.pending(written).map(|(id, earlier)| (Wait::Write(id), earlier));
        let real = in_order.chain(reads).chain(writes).filter(|(_, earlier)| !earlier.issued.is_dropped);
        let skipped: Vec<_> = real.map(|(wait, earlier)| (wait, earlier.clone())).collect();
        self.skipped.extend(skipped);
    }

    /// Forgets the skipped waits that these make up for.
    fn make_up(&mut self, pipes: u8, back: usize, read: u32, written: u32) {
        let awaited = || lanes_of(read).filter_map(|id| self.tokens[id].as_ref()).filter(|it| !it.issued.is_dropped);
        self.skipped.retain(|(wait, earlier)| match *wait {
            Wait::Distance(pipe, distance) => distance <= back || pipes >> pipe as u8 & 1 == 0,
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
        lanes_of(std::mem::take(&mut self.busy).into()).for_each(|pipe| self.in_order[pipe].clear());
        self.skipped.retain(|(wait, _)| !matches!(wait, Wait::Distance(..)));
    }

    fn in_pipe(&self, pipe: usize) -> impl Iterator<Item = (Wait, &InFlight<'a>)> {
        (1..).map(move |back| Wait::Distance(Pipe::ALL[pipe], back)).zip(&self.in_order[pipe])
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
        for pipe in lanes_of(self.busy.into()) {
            self.in_pipe(pipe).try_for_each(|(wait, earlier)| require(wait, earlier))?;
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
    pub fn record(&mut self, target: Target, mut issued: Issued<'a>, completion: Completion) -> Outcome {
        self.issued += 1;
        let Op { instruction, pipe, is_out_of_order, .. } = issued.op;
        if matches!(issued.action, Action::Matrices(_)) {
            let mut run = self.run.take().unwrap_or_default();
            run.merge(&issued.footprint);
            self.run = instruction.options.has(Options::ATOMIC).then(|| run.clone());
            issued.footprint = Touched::Computed(Rc::new(run));
        }
        let entry = InFlight { issued, completion, number: self.issued };
        if let &Some(pipe) = pipe {
            self.in_order[pipe as usize].truncate(pipe.depth() - 1);
            self.in_order[pipe as usize].push_front(entry);
            self.busy |= 1 << pipe as u8;
            self.skipped.retain_mut(|(wait, _)| match wait {
                Wait::Distance(of, distance) if *of == pipe => {
                    *distance += 1;
                    *distance <= pipe.depth()
                }
                _ => true,
            });
        } else if let (true, Some(Token::Set(id))) = (is_out_of_order, instruction.token_use(target)) {
            let id = id % TOKENS;
            self.tokens[usize::from(id)] = Some(entry);
            self.reading |= 1 << id;
            self.writing |= 1 << id;
        } else if *is_out_of_order && !instruction.ends_thread() && self.run.is_none() {
            fault!(Dependency, "it sets no token, so nothing can wait for it");
        }
        Ok(())
    }
}

/// Whether `later` reads its sources no sooner than `earlier` does.
fn is_behind(later: &InFlight<'_>, earlier: &InFlight<'_>) -> bool {
    later.issued.queue() == earlier.issued.queue() && earlier.number <= later.number
}
