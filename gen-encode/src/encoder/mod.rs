//! Builds programs from instructions and labels.

mod error;
mod multiply;
mod operations;

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::mem;

use gen_isa::rules;
use gen_isa::{Arf, ExecState, Instruction, Opcode, Operand, Options, Target, Type, Workaround};

pub use self::error::{Error, ErrorKind};
use crate::binary::swsb::Annotations;
use crate::binary::{for_generation, native};
use crate::compact::{compact_on, may_compact};
use crate::program::{has_offsets, origin};
use crate::split::{Grade, fit_in_place, split_as};
use crate::swsb::Filler;
use crate::{EncodeError, Encoded, Part, SplitError, encode, pairs, text};

/// A place in the code that branches can name before or after it is [bound](Encoder::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    index: u32,
    program: u32,
}

/// A branch whose offsets are filled in at the end.
#[derive(Clone, Debug)]
struct Patch {
    offset: usize,
    instruction: Instruction,
    labels: [Label; 2],
}

/// Turns instructions of any width into legal machine code.
///
/// Each instruction is [split](crate::split) as far as the target needs, checked against the hardware's rules, given
/// its scoreboard annotation on targets that have one, and compacted if it can be. The first error is kept, and
/// returned by [`Encoder::finish`].
///
/// An instruction means the same on every target. So a double is one lane even on Ivy Bridge, and a `mul` of two dwords
/// uses all their bits. Where the hardware has no such multiply, it goes through the accumulator, which the program
/// then cannot use itself.
///
/// ```
/// use gen_encode::Encoder;
/// use gen_isa::{CondMod, ExecState, Flag, Opcode, Operand, Predicate, Target, Type};
///
/// let (count, sum) = (Operand::grf(2, Type::D).scalar(), Operand::grf(4, Type::F));
/// let mut encoder = Encoder::new(Target::TGL);
/// let again = encoder.label();
/// encoder.bind(again);
/// // Four registers wide, so this becomes two instructions.
/// encoder.with(ExecState::new(32), |e| e.binary(Opcode::Add, sum, sum, 1.5f32));
/// encoder.with(ExecState::SCALAR, |e| {
///     e.binary(Opcode::Add, count, count, -1);
///     e.cmp(CondMod::Gt, Operand::null(Type::D), count, 0);
///     e.with(e.state().predicated(Predicate::Normal, Flag::F0_0), |e| e.jump(again));
/// });
/// let listing = gen_encode::disassemble(Target::TGL, encoder.finish()?)?;
/// assert!(listing.contains("add (16|M16)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    target: Target,
    state: ExecState,
    grade: Grade,
    compacts: bool,
    fills_scoreboard: bool,
    padding: usize,
    code: Vec<u8>,
    count: usize,
    /// Whether the last instruction ends the thread.
    has_ended: bool,
    /// Whether a multiply was expanded through the accumulator, and whether the program uses that itself.
    borrows_accumulator: bool,
    uses_accumulator: bool,
    last_offset: usize,
    /// What this program's labels carry. It starts as the box's address, which no other encoder has at the time, and a
    /// reset advances it. No output depends on it.
    program: Box<u32>,
    /// The instruction count and the end of the code, once it is finished.
    finished: Option<(usize, usize)>,
    /// By label.
    offsets: Vec<Option<usize>>,
    patches: Vec<Patch>,
    pieces: Vec<Instruction>,
    filler: Filler,
    error: Option<Error>,
}

impl Encoder {
    /// An empty program, in the state of 8 masked lanes.
    pub fn new(target: Target) -> Self {
        let mut program = Box::new(0);
        *program = (&raw const *program).addr() as u32;
        Self {
            program,
            finished: None,
            target,
            state: ExecState::new(8),
            grade: Grade::Strict,
            compacts: true,
            fills_scoreboard: true,
            padding: 0,
            code: Vec::new(),
            count: 0,
            has_ended: false,
            borrows_accumulator: false,
            uses_accumulator: false,
            last_offset: 0,
            offsets: Vec::new(),
            patches: Vec::new(),
            pieces: Vec::new(),
            filler: Filler::default(),
            error: None,
        }
    }

    /// Whether to refuse an instruction with an erratum that cannot be mended, which is the default, or to emit it.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { grade: if is_strict { Grade::Strict } else { Grade::Lenient }, ..self }
    }

    /// Whether to compact all that can be, which is the default, or only what is marked [`Options::COMPACTED`].
    #[must_use]
    pub fn compaction(self, compacts: bool) -> Self {
        Self { compacts, ..self }
    }

    /// Whether to work out scoreboard annotations, which is the default, or to keep those of the instructions.
    #[must_use]
    pub fn scoreboard(self, fills_scoreboard: bool) -> Self {
        Self { fills_scoreboard, ..self }
    }

    /// Ends the code with this many zero bytes. The hardware prefetches up to 128 bytes past the last instruction.
    #[must_use]
    pub fn padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    /// Starts another program, keeping the options and the memory. An earlier label is then an error.
    pub fn reset(&mut self, target: Target) {
        (self.target, self.state, self.error, self.count, self.last_offset) = (target, ExecState::new(8), None, 0, 0);
        (*self.program, self.finished) = (self.program.wrapping_add(0x9e37_79b9), None);
        (self.has_ended, self.borrows_accumulator, self.uses_accumulator) = (false, false, false);
        self.code.clear();
        self.offsets.clear();
        self.patches.clear();
        self.filler.reset();
    }

    /// The target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The bytes so far.
    pub fn offset(&self) -> usize {
        self.code.len()
    }

    /// Where the last instruction starts. If that is marked [`Options::NO_COMPACT`], a 32-bit immediate of it is 12
    /// bytes further, and up to Gen11 a 64-bit one 8.
    pub fn last_offset(&self) -> usize {
        self.last_offset
    }

    /// The machine instructions so far, with all pieces and scoreboard waits.
    pub fn instruction_count(&self) -> usize {
        self.count
    }

    /// The state that the methods named after operations use.
    pub fn state(&self) -> ExecState {
        self.state
    }

    /// Runs `body` in another state.
    pub fn with<R>(&mut self, state: ExecState, body: impl FnOnce(&mut Self) -> R) -> R {
        let outer = mem::replace(&mut self.state, state);
        let result = body(self);
        self.state = outer;
        result
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.offsets.push(None);
        Label { index: self.offsets.len() as u32 - 1, program: *self.program }
    }

    fn owns(&self, label: Label) -> bool {
        label.program == *self.program && (label.index as usize) < self.offsets.len()
    }

    /// Places `label` before the next instruction.
    pub fn bind(&mut self, label: Label) {
        if !self.owns(label) {
            return self.fail(None, ErrorKind::ForeignLabel);
        } else if self.offsets[label.index as usize].replace(self.code.len()).is_some() {
            return self.fail(None, ErrorKind::ReboundLabel);
        }
        if self.has_scoreboard() {
            self.filler.arrive(label.index as usize);
        }
    }

    /// Emits an instruction that states all of its own state. A branch to a label goes through [`Encoder::branch`].
    #[inline]
    pub fn emit(&mut self, instruction: Instruction) {
        if !self.admit(&instruction) {
            return;
        }
        let mut fitted = instruction;
        fit_in_place(self.target, &mut fitted);
        match rules::objections(self.target, &fitted) {
            objections if objections.is_empty() && !pairs::are_counted(self.target, &fitted) => self.place(&mut fitted),
            objections if multiply::is_lacking(&fitted, objections) => self.emit_multiply(&instruction),
            _ => self.emit_split(&instruction),
        }
    }

    /// Emits a piece that [`split`](crate::split) has given for this target, with its scoreboard annotation and
    /// compacted if it can be.
    ///
    /// It is not fitted, split or held to the hardware's rules again, so a double on Ivy Bridge is two lanes here.
    #[inline]
    pub fn emit_legal(&mut self, mut piece: Instruction) {
        if self.admit(&piece) {
            self.place(&mut piece);
        }
    }

    /// Pads with idle instructions up to a multiple of `bytes`, which is taken to be one of 16.
    pub fn align(&mut self, bytes: usize) {
        let size = |offset: usize| if offset.is_multiple_of(16) { Options::NO_COMPACT } else { Options::NONE };
        for _ in 0..(self.offset().next_multiple_of(bytes.max(1)) - self.offset()).div_ceil(16) {
            let idle = if Opcode::Sync.exists_on(self.target) {
                Instruction::sync(gen_isa::SyncFn::Nop)
            } else {
                Instruction::NOP
            };
            self.emit(idle.with_options(size(self.offset())));
        }
    }

    /// Refuses a branch that needs labels, and notes any use of the accumulator.
    #[inline]
    fn admit(&mut self, instruction: &Instruction) -> bool {
        if has_offsets(instruction) {
            self.fail(Some(instruction), ErrorKind::BranchWithoutLabel);
            return false;
        }
        if !self.target.has_dword_multiply() {
            self.share_accumulator(instruction);
        }
        true
    }

    fn emit_split(&mut self, instruction: &Instruction) {
        let mut pieces = mem::take(&mut self.pieces);
        match split_as(self.grade, self.target, instruction, &mut pieces) {
            Ok(_) => pieces.iter_mut().for_each(|piece| self.place(piece)),
            Err(error) => self.fail(Some(instruction), error.into()),
        }
        pieces.clear();
        self.pieces = pieces;
    }

    /// Emits a branch whose offsets lead to labels. `uip` is ignored where the opcode has none.
    ///
    /// On Gen7 the offsets have 16 bits. `jmpi` and `while` reach any distance all the same; the rest reach 256 KiB.
    pub fn branch(&mut self, instruction: Instruction, jip: Label, uip: Label) {
        let mut instruction = instruction.with_offsets(0, 0);
        instruction.options = instruction.options.with(Options::COMPACTED, false);
        let labels = [jip, if instruction.opcode.has_uip(self.target) { uip } else { jip }];
        let violations = rules::violations(self.target, &instruction);
        if !has_offsets(&instruction) {
            return self.fail(Some(&instruction), ErrorKind::BranchWithoutLabel);
        } else if !violations.is_empty() {
            return self.fail(Some(&instruction), SplitError::Illegal(violations).into());
        } else if !labels.iter().all(|&label| self.owns(label)) {
            return self.fail(Some(&instruction), ErrorKind::ForeignLabel);
        } else if self.is_far_loop(&instruction, jip) {
            return self.far_loop(instruction, jip);
        }
        if self.has_scoreboard() {
            let ahead = labels.map(|label| Some(label.index as usize).filter(|&index| self.offsets[index].is_none()));
            self.annotate(&mut instruction, Some(ahead));
        }
        self.patches.push(Patch { offset: self.code.len(), instruction, labels });
        self.push(Encoded::new(0));
        self.has_ended = false;
    }

    fn is_far_loop(&self, instruction: &Instruction, head: Label) -> bool {
        let Some(offset) = self.offsets[head.index as usize].filter(|_| instruction.opcode == Opcode::While) else {
            return false;
        };
        let distance = i32::try_from(self.code.len() - offset).unwrap_or(i32::MAX);
        encode(self.target, &instruction.with_offsets(-distance, 0)) == Err(Part::Jump.into())
    }

    /// The lanes that loop go back to a jump nearby, and that takes the thread the rest of the way.
    fn far_loop(&mut self, instruction: Instruction, head: Label) {
        let (relay, past) = (self.label(), self.label());
        self.with(ExecState::SCALAR, |encoder| {
            encoder.jump(past);
            encoder.bind(relay);
            encoder.jump(head);
        });
        self.bind(past);
        self.branch(instruction, relay, relay);
    }

    /// Resolves the branches, and gives the code. More can be emitted only after a reset.
    ///
    /// # Errors
    /// The first one that was met since the last reset; see [`ErrorKind`].
    pub fn finish(&mut self) -> Result<&[u8], Error> {
        if let Some((_, end)) = self.finished.filter(|&(count, _)| count != self.count) {
            self.fail_at(end, None, ErrorKind::Finished);
        }
        if self.has_ended && self.finished.is_none() && self.target.needs(Workaround::InstructionAfterEnd) {
            self.write(&Instruction::NOP);
        }
        for index in 0..self.patches.len() {
            let Patch { offset, instruction, .. } = self.patches[index];
            match self.resolve(&self.patches[index]) {
                Ok(encoded) => self.code[offset..offset + encoded.len()].copy_from_slice(&encoded),
                Err(kind) => self.fail_at(offset, Some(&instruction), kind),
            }
        }
        self.patches.clear();
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let end = self.last_offset + if self.count == 0 { 0 } else { Encoded::size_at(&self.code[self.last_offset..]) };
        self.finished = Some((self.count, end));
        self.code.resize(end + self.padding, 0);
        Ok(&self.code)
    }

    fn resolve(&self, Patch { offset, instruction, labels }: &Patch) -> Result<Encoded, ErrorKind> {
        let distance = |label: Label| -> Result<i32, ErrorKind> {
            let at = self.offsets[label.index as usize].ok_or(ErrorKind::UnboundLabel)?;
            Ok(i32::try_from(at as i64 - origin(instruction.opcode, *offset) as i64)
                .map_err(|_| EncodeError::from(Part::Jump))?)
        };
        let jip = distance(labels[0])?;
        let uip = if instruction.opcode.has_uip(self.target) { distance(labels[1])? } else { 0 };
        Ok(match encode(self.target, &instruction.with_offsets(jip, uip)) {
            Err(EncodeError::Field(Part::Jump)) if instruction.opcode == Opcode::Jmpi => {
                let ip = Operand::arf(Arf::IP, Type::UD).scalar();
                let add = Instruction::binary(Opcode::Add, instruction.state, ip, ip, jip.into());
                encode(self.target, &add.with_options(Options::SWITCH))?
            }
            other => other?,
        })
    }

    #[inline]
    fn has_scoreboard(&self) -> bool {
        self.target.has_software_scoreboard() && self.fills_scoreboard
    }

    /// Sets the instruction's scoreboard annotation, and emits the waits that it has no room for.
    fn annotate(&mut self, instruction: &mut Instruction, ahead: Option<[Option<usize>; 2]>) {
        let waits = self.filler.annotate(self.target, instruction, ahead);
        if let Some(swsb) = waits.on_previous {
            Annotations::of(self.target).replace(&mut self.code[self.last_offset..], swsb);
        }
        waits.syncs(self.target).for_each(|sync| self.write(&sync));
    }

    #[inline]
    fn place(&mut self, instruction: &mut Instruction) {
        if self.has_scoreboard() {
            self.annotate(instruction, None);
        }
        self.write(instruction);
    }

    fn write(&mut self, instruction: &Instruction) {
        let is_marked = instruction.options.has(Options::COMPACTED);
        let compacts = (self.compacts || is_marked) && may_compact(instruction);
        let bits = for_generation!(self.target, G => native::<G>(instruction).map(|full| {
            compacts.then(|| compact_on::<G>(full)).flatten().map_or(full, u128::from)
        }));
        match bits {
            Ok(bits) => self.push(Encoded::new(bits)),
            Err(error) => self.fail(Some(instruction), error.into()),
        }
        self.has_ended = instruction.ends_thread();
    }

    #[inline]
    fn push(&mut self, encoded: Encoded) {
        (self.last_offset, self.count) = (self.code.len(), self.count + 1);
        encoded.append_to(&mut self.code);
    }

    fn fail(&mut self, instruction: Option<&Instruction>, kind: ErrorKind) {
        self.fail_at(self.code.len(), instruction, kind);
        // The previous instruction may be missing now, so nothing more is added to it.
        self.filler.reset();
    }

    #[cold]
    fn fail_at(&mut self, offset: usize, instruction: Option<&Instruction>, kind: ErrorKind) {
        if self.error.is_none() {
            let instruction = instruction.map(|instruction| text::display(self.target, instruction).to_string().into());
            self.error = Some(Error { offset, instruction, kind });
        }
    }
}
