//! Builds programs from instructions and labels.

mod branches;
mod control;
mod error;
mod memory;
mod multiply;
mod numbers;
mod operations;
mod registers;
mod state;
mod stencils;
mod thread;

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::panic::Location;
use core::{mem, slice};

use gen_isa::rules::{self, Rules};
use gen_isa::{ExecState, Instruction, Opcode, Options, Target, Workaround};

pub use self::branches::Label;
use self::branches::Patch;
pub use self::control::Condition;
pub use self::error::{Error, ErrorKind};
use self::state::Stack;
use self::stencils::{Key, Stencils};
use self::thread::Written;
use crate::binary::native;
use crate::binary::swsb::Annotations;
use crate::compact::{compact, may_compact};
use crate::fit::fit_in_place;
use crate::program::has_offsets;
use crate::split::{Grade, split_as};
use crate::swsb::{Filler, Waits};
use crate::{Allocator, EncodeError, Encoded, decode, pairs, text};

/// A call of one of the encoder's public methods.
type Caller = &'static Location<'static>;

/// Turns instructions of any width into legal machine code.
///
/// Each instruction is [split](crate::split) as far as the target needs, checked against the hardware's rules, given
/// its scoreboard annotation on targets that have one, and compacted if it can be. The first error is kept with its
/// caller's file and line, and returned by [`Encoder::finish`].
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
    stack: Stack,
    allocator: Allocator,
    /// The call that is being served.
    caller: Caller,
    written: Written,
    /// Whether the thread has selected its group's local memory, where it has to.
    has_local_memory: bool,
    grade: Grade,
    compacts: bool,
    fills_scoreboard: bool,
    padding: usize,
    code: Vec<u8>,
    count: usize,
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
    stencils: Stencils,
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
            stack: Stack::default(),
            allocator: Allocator::EMPTY,
            caller: Location::caller(),
            written: Written::default(),
            has_local_memory: false,
            grade: Grade::Strict,
            compacts: true,
            fills_scoreboard: true,
            padding: 0,
            code: Vec::new(),
            count: 0,
            borrows_accumulator: false,
            uses_accumulator: false,
            last_offset: 0,
            offsets: Vec::new(),
            patches: Vec::new(),
            pieces: Vec::new(),
            stencils: Stencils::default(),
            filler: Filler::default(),
            error: None,
        }
    }

    /// Whether to refuse an instruction with an erratum that cannot be mended, which is the default, or to emit it.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { grade: if is_strict { Grade::Strict } else { Grade::Lenient }, stencils: Stencils::default(), ..self }
    }

    /// Whether to compact all that can be, which is the default, or only what is marked [`Options::COMPACTED`].
    #[must_use]
    pub fn compaction(self, compacts: bool) -> Self {
        Self { compacts, stencils: Stencils::default(), ..self }
    }

    /// Whether to work out scoreboard annotations, which is the default, or to keep those of the instructions.
    #[must_use]
    pub fn scoreboard(self, fills_scoreboard: bool) -> Self {
        Self { fills_scoreboard, stencils: Stencils::default(), ..self }
    }

    /// Ends the code with this many zero bytes. The hardware prefetches up to 128 bytes past the last instruction.
    #[must_use]
    pub fn padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    /// Starts another program, keeping the options and the memory. An earlier label is then an error.
    pub fn reset(&mut self, target: Target) {
        if (target, target.register_count()) != (self.target, self.target.register_count()) {
            self.stencils.clear();
        }
        (self.target, self.state, self.error, self.count, self.last_offset) = (target, ExecState::new(8), None, 0, 0);
        (*self.program, self.finished) = (self.program.wrapping_add(0x9e37_79b9), None);
        (self.borrows_accumulator, self.uses_accumulator) = (false, false);
        (self.allocator, self.written, self.has_local_memory) = (Allocator::EMPTY, Written::default(), false);
        self.stack.clear();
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

    /// Emits an instruction that states all of its own state. A branch to a label goes through [`Encoder::branch`].
    #[inline]
    #[track_caller]
    pub fn emit(&mut self, instruction: Instruction) {
        self.called().put_unknown(&instruction);
    }

    #[inline(never)]
    fn put_unknown(&mut self, instruction: &Instruction) {
        self.written.note_unknown(instruction);
        self.put_from(instruction);
    }

    /// Notes the caller, whom an error will name. Public methods start with this, and call no others.
    #[inline]
    #[track_caller]
    fn called(&mut self) -> &mut Self {
        self.caller = Location::caller();
        self
    }

    #[inline(always)]
    fn put(&mut self, instruction: Instruction) {
        self.put_from(&instruction);
    }

    /// Emits an instruction that has no stencil. With a `key`, it gets one.
    #[inline(always)]
    fn put_anew(&mut self, instruction: &Instruction, key: Option<Key>) {
        if !self.admit(instruction) {
            return;
        }
        let mut fitted = *instruction;
        fit_in_place(&self.target, &mut fitted);
        match rules::objections(self.target, &fitted) {
            objections if objections.is_empty() && !pairs::are_counted(self.target, &fitted) => {
                self.place_pieces(instruction, slice::from_mut(&mut fitted), key)
            }
            objections => self.put_mended(instruction, objections, key),
        }
    }

    /// Emits an instruction that the target cannot run as it is. The `objections` are to its fitted form.
    #[inline(never)]
    fn put_mended(&mut self, instruction: &Instruction, objections: Rules, key: Option<Key>) {
        match multiply::is_lacking(instruction, objections) {
            true => self.emit_multiply(instruction),
            false if pairs::are_counted(self.target, instruction) => self.emit_split(instruction),
            false => self.put_split(instruction, Some(objections), key),
        }
    }

    /// Emits a piece that [`split`](crate::split) has given for this target, with its scoreboard annotation and
    /// compacted if it can be.
    ///
    /// It is not fitted, split or held to the hardware's rules again, so a double on Ivy Bridge is two lanes here.
    #[inline]
    #[track_caller]
    pub fn emit_legal(&mut self, mut piece: Instruction) {
        self.written.note_unknown(&piece);
        if self.called().admit(&piece) {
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
            self.put(idle.with_options(size(self.offset())));
        }
    }

    /// Refuses a branch that needs labels, and notes any use of the accumulator.
    #[inline(always)]
    fn admit(&mut self, instruction: &Instruction) -> bool {
        if has_offsets(instruction) {
            self.fail(Some(instruction), ErrorKind::BranchWithoutLabel);
            return false;
        }
        if !self.target.has_dword_multiply() && (self.borrows_accumulator || multiply::may_use_accumulator(instruction))
        {
            self.share_accumulator(instruction);
        }
        true
    }

    fn emit_split(&mut self, instruction: &Instruction) {
        self.put_split(instruction, None, None);
    }

    fn put_split(&mut self, instruction: &Instruction, objections: Option<Rules>, key: Option<Key>) {
        let mut pieces = mem::take(&mut self.pieces);
        match split_as(self.grade, self.target, instruction, objections, &mut pieces) {
            Ok(_) => self.place_pieces(instruction, &mut pieces, key),
            Err(error) => self.fail(Some(instruction), error.into()),
        }
        pieces.clear();
        self.pieces = pieces;
    }

    /// Resolves the branches, and gives the code. More can be emitted only after a reset.
    ///
    /// # Errors
    /// The first one that was met since the last reset; see [`ErrorKind`].
    pub fn finish(&mut self) -> Result<&[u8], Error> {
        if let Some((_, end)) = self.finished.filter(|&(count, _)| count != self.count) {
            self.fail_at(end, None, ErrorKind::Finished);
        }
        let has_ended = || decode(self.target, &self.code[self.last_offset..]).is_ok_and(|last| last.ends_thread());
        if self.finished.is_none() && self.target.needs(Workaround::InstructionAfterEnd) && has_ended() {
            self.write(&Instruction::NOP);
        }
        self.resolve_branches();
        self.require_popped(0);
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let end = self.last_offset + if self.count == 0 { 0 } else { Encoded::size_at(&self.code[self.last_offset..]) };
        self.finished = Some((self.count, end));
        self.code.resize(end + self.padding, 0);
        Ok(&self.code)
    }

    #[inline]
    fn has_scoreboard(&self) -> bool {
        self.target.has_software_scoreboard() && self.fills_scoreboard
    }

    /// Sets the instruction's scoreboard annotation, and emits the waits that it has no room for.
    #[inline(always)]
    fn annotate(&mut self, instruction: &mut Instruction, ahead: &[Option<usize>; 2]) {
        if let Some(waits) = &self.filler.annotate(&self.target, instruction, ahead) {
            self.write_waits(waits);
        }
    }

    #[inline(never)]
    fn write_waits(&mut self, waits: &Waits) {
        if let Some(swsb) = waits.on_previous {
            Annotations::of(self.target).replace(&mut self.code[self.last_offset..], swsb);
        }
        if waits.has_syncs() {
            waits.syncs(self.target).for_each(|sync| self.write(&sync));
        }
    }

    #[inline(always)]
    fn place(&mut self, instruction: &mut Instruction) {
        if self.has_scoreboard() {
            self.annotate(instruction, &[None; 2]);
        }
        self.write(instruction);
    }

    fn write(&mut self, instruction: &Instruction) {
        match self.bits_of(instruction) {
            Ok(bits) => self.append(Encoded::new(bits)),
            Err(error) => self.fail(Some(instruction), error.into()),
        }
    }

    /// The compact form if it is wanted and there is one, else the full one.
    #[inline(always)]
    fn bits_of(&self, instruction: &Instruction) -> Result<u128, EncodeError> {
        let bits = native(self.target, instruction)?;
        let compacts = (self.compacts || instruction.options.has(Options::COMPACTED)) && may_compact(instruction);
        Ok(if compacts { compact(self.target, bits).map_or(bits, u128::from) } else { bits })
    }

    #[inline(always)]
    fn append(&mut self, encoded: Encoded) {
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
            self.error = Some(Error { location: self.caller, offset, instruction, kind });
        }
    }
}
