//! Splits an instruction into pieces that the target can run.

use alloc::vec::Vec;

use gen_isa::rules::{self, Rules};
use gen_isa::{Arf, Instruction, MathFn, Opcode, Operand, Options, Place, Predicate, Region, Target, Type};

use crate::fit::{fit, fit_in_place, normalise};
use crate::pairs;

/// Why no sequence of narrower instructions does what an instruction says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SplitError {
    /// It breaks these rules at any width.
    #[error("it is illegal: {0}")]
    Illegal(Rules),
    /// It is too wide for these rules, but its lanes are not independent: it uses an accumulator, say.
    #[error("it is too wide, and its lanes cannot be separated: {0}")]
    Inseparable(Rules),
    /// It is too wide for these rules, and in any order one piece would overwrite what another reads.
    #[error("it is too wide, and its pieces would overwrite each other's sources: {0}")]
    Clobbers(Rules),
    /// It has doubles in a form that Ivy Bridge, which counts each as two elements, cannot express.
    #[error("Ivy Bridge has doubles only as packed results of direct doubles, or of a `mov` from 32 bits")]
    Doubles,
}

/// Appends to `pieces` the legal instructions that do what `instruction` says, in the order in which they must run.
/// Returns the rules that forced a split, which are none if there is one piece. On an error nothing is appended.
///
/// Each piece is also [fitted](fit), and is free of errata. Indirect operands are taken not to overlap the other
/// operands. A double is one lane of `instruction` on every target; Ivy Bridge's pieces count it as two.
///
/// # Errors
/// The instruction is illegal at any width, cannot be taken apart, or would overwrite its own source in any order.
///
/// ```
/// use gen_encode::{split, text};
/// use gen_isa::{Target, rules::Rule};
///
/// let add = text::parse(Target::SKL, "add (16|M0) r10.0<1>:df r20.0<4;4,1>:df r30.0<0;1,0>:df")?;
/// let mut pieces = Vec::new();
/// assert!(split(Target::SKL, &add, &mut pieces)?.contains(Rule::TwoRegisters));
/// let second = text::display(Target::SKL, &pieces[1]).to_string();
/// assert_eq!(second, "add (8|M8) r12.0<1>:df r22.0<4;4,1>:df r30.0<0;1,0>:df");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[inline]
pub fn split(target: Target, instruction: &Instruction, pieces: &mut Vec<Instruction>) -> Result<Rules, SplitError> {
    // Most instructions are legal once they are fitted.
    let start = pieces.len();
    pieces.push(*instruction);
    let whole = &mut pieces[start];
    normalise(target, whole);
    fit_in_place(&target, whole);
    if rules::objections(target, whole).is_empty() && !pairs::are_counted(target, instruction) {
        return Ok(Rules::default());
    }
    pieces.truncate(start);
    split_as(Grade::Strict, target, instruction, pieces)
}

/// What is refused, where splitting does not mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grade {
    /// Errata, as well as broken rules.
    Strict,
    /// Only broken rules.
    Lenient,
}

pub(crate) fn split_as(
    grade: Grade,
    target: Target,
    instruction: &Instruction,
    pieces: &mut Vec<Instruction>,
) -> Result<Rules, SplitError> {
    let (start, has_pairs) = (pieces.len(), pairs::are_counted(target, instruction));
    let mut splitter = Splitter { target, grade, has_pairs, whole: instruction, pieces, reasons: Rules::default() };
    let outcome = splitter.add(*instruction, 0).map(|()| splitter.reasons);
    let outcome = outcome.and_then(|reasons| match order(target, instruction, &mut pieces[start..]) {
        true => Ok(reasons),
        false => Err(SplitError::Clobbers(reasons)),
    });
    if outcome.is_err() {
        pieces.truncate(start);
    } else if has_pairs {
        pieces[start..].iter_mut().for_each(|piece| *piece = fit(target, &pairs::counted(piece).unwrap_or(*piece)));
    }
    outcome
}

struct Splitter<'a> {
    target: Target,
    grade: Grade,
    /// Whether the pieces are held to the rules with each double counted as two elements.
    has_pairs: bool,
    whole: &'a Instruction,
    pieces: &'a mut Vec<Instruction>,
    reasons: Rules,
}

impl Splitter<'_> {
    /// Appends `part`, which starts at lane `first` of the whole, or else its halves.
    fn add(&mut self, mut part: Instruction, first: u8) -> Result<(), SplitError> {
        normalise(self.target, &mut part);
        fit_in_place(&self.target, &mut part);
        let objections = match self.has_pairs {
            true => {
                rules::objections(self.target, &fit(self.target, &pairs::counted(&part).ok_or(SplitError::Doubles)?))
            }
            false => rules::objections(self.target, &part),
        };
        let (limits, lanes) = (objections.width_limits(), part.state.width);
        // Twice 32 lanes is no width, but their halves have one.
        let is_doubled_past_limit = self.has_pairs && lanes == 32;
        if limits.is_empty() && !is_doubled_past_limit || lanes == 1 || !lanes.is_power_of_two() {
            let refused = if self.grade == Grade::Strict { objections } else { objections.without_errata() };
            self.pieces.push(part);
            return if refused.is_empty() { Ok(()) } else { Err(SplitError::Illegal(objections)) };
        }
        self.reasons = self.reasons | limits;
        for first in [first, first + lanes / 2] {
            let half = piece(self.target, self.whole, first, lanes / 2).ok_or(SplitError::Inseparable(limits))?;
            self.add(half, first)?;
        }
        Ok(())
    }
}

/// Whether each lane's result depends on that lane's elements alone, and on nothing that another lane changes.
fn is_separable(whole: &Instruction) -> bool {
    use Opcode::*;
    let crosses_lanes = matches!(whole.opcode, Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Sad2 | Movi | Smov)
        || whole.math_function() == Some(MathFn::IntDivRem)
        || matches!(whole.state.predicate, Predicate::Any | Predicate::All);
    let reads_flags = whole.state.predicate.group() > 1 || whole.sources().iter().any(|source| source.is_arf(Arf::F0));
    let moves_addresses = whole.dst.is_arf(Arf::A0) && whole.sources().iter().any(|it| !it.is_grf() && !it.is_imm());
    let writes_state = whole.dst.arf_register().is_some() && !whole.dst.is_null() && !whole.dst.is_arf(Arf::A0);
    whole.opcode.is_alu()
        && !(crosses_lanes || moves_addresses || writes_state || whole.options.has(Options::ALIGN16))
        && !(whole.reads_accumulator_implicitly() || whole.writes_accumulator_implicitly())
        && !(reads_flags && whole.writes_flag())
        && !whole.sources().iter().chain([&whole.dst]).any(Operand::is_accumulator)
}

/// The instruction for `lanes` of the lanes of `whole`, from its lane `first`.
pub(crate) fn piece(target: Target, whole: &Instruction, first: u8, lanes: u8) -> Option<Instruction> {
    let mut piece = *whole;
    let (state, offset) = (whole.state, whole.state.offset.checked_add(first)?);
    // Without a mask or a flag the channel offset means nothing, and need not be one that the hardware lacks.
    let is_free = state.no_mask && !state.is_predicated() && !whole.writes_flag();
    if !is_separable(whole) || offset % (target.native_width() / 2) != 0 && !is_free {
        return None;
    }
    piece.state = state.with_lanes(lanes, if is_free { offset & !7 } else { offset });
    piece.options = whole.options.with(Options::COMPACTED | Options::NO_DD_CHECK | Options::NO_DD_CLEAR, false);
    piece.dst = advanced(target, &whole.dst, first, lanes)?;
    for index in 0..whole.source_count() {
        piece.src[index] = advanced(target, &whole.src[index], first, lanes)?;
    }
    Some(piece)
}

/// What `lanes` lanes from `first` use of an operand.
fn advanced(target: Target, operand: &Operand, first: u8, lanes: u8) -> Option<Operand> {
    if let Some(bits) = operand.imm_bits() {
        let element_bits = if operand.ty() == Type::VF { 8 } else { 4 };
        let rotated = || Operand::imm((bits as u32).rotate_right(element_bits * u32::from(first)).into(), operand.ty());
        return Some(if operand.ty().is_packed_vector() { rotated() } else { *operand });
    }
    let (region, mut moved) = (operand.region(), operand.lane(first.into()));
    if region.width() > lanes {
        let horizontal = region.horizontal();
        moved = moved.with_region(match region.vertical() {
            Some(_) => Region::linear(horizontal),
            None => Region::addressed_rows(lanes, if lanes == 1 { 0 } else { horizontal }),
        });
    }
    match (operand.place(target), moved.place(target)) {
        // An offset's low bits do not carry into the register number.
        (Place::Indirect { offset: old, .. }, Place::Indirect { offset: new, .. }) => {
            (i32::from(new) - i32::from(old)).unsigned_abs().is_multiple_of(target.register_bytes()).then_some(moved)
        }
        _ => Some(moved),
    }
}

/// Whether `early` writes a byte that `late` reads.
fn clobbers(target: Target, early: &Instruction, late: &Instruction) -> bool {
    let elements = |operand: Operand, lanes: u8| {
        let starts = (0..lanes.into()).filter_map(move |lane| operand.lane(lane).grf_address(target));
        starts.map(move |start| (start, start + operand.ty().bytes()))
    };
    late.sources()
        .iter()
        .filter(|source| may_overlap(target, &early.dst, early.state.width, source, late.state.width))
        .any(|source| {
            elements(early.dst, early.state.width)
                .any(|written| elements(*source, late.state.width).any(|read| written.0 < read.1 && read.0 < written.1))
        })
}

#[inline]
fn may_overlap(target: Target, a: &Operand, a_lanes: u8, b: &Operand, b_lanes: u8) -> bool {
    let Some((a_start, b_start)) = a.grf_address(target).zip(b.grf_address(target)) else { return false };
    a_start < b_start + b.extent(b_lanes) && b_start < a_start + a.extent(a_lanes)
}

/// Puts the pieces in an order in which none overwrites what a later one reads, moving as few as it can.
pub(crate) fn order(target: Target, whole: &Instruction, pieces: &mut [Instruction]) -> bool {
    let lanes = whole.state.width;
    if pieces.len() == 1 || !whole.sources().iter().any(|source| may_overlap(target, &whole.dst, lanes, source, lanes))
    {
        return true;
    }
    (0..pieces.len()).all(|done| {
        let waiting = &mut pieces[done..];
        let spares_others =
            |at: usize| (0..waiting.len()).all(|other| other == at || !clobbers(target, &waiting[at], &waiting[other]));
        (0..waiting.len()).find(|&at| spares_others(at)).map(|next| waiting[..=next].rotate_right(1)).is_some()
    })
}
