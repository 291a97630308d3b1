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
    let whole = pieces.push_mut(*instruction);
    normalise(target, whole);
    fit_in_place(&target, whole);
    let objections = rules::objections(target, whole);
    if objections.is_empty() && !pairs::are_counted(target, instruction) {
        return Ok(Rules::default());
    }
    pieces.truncate(start);
    split_as(Grade::Strict, target, instruction, Some(objections), pieces)
}

/// What is refused, where splitting does not mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grade {
    /// Errata, as well as broken rules.
    Strict,
    /// Only broken rules.
    Lenient,
}

/// `objections` are those to the fitted instruction, if the caller has them.
pub(crate) fn split_as(
    grade: Grade,
    target: Target,
    instruction: &Instruction,
    objections: Option<Rules>,
    pieces: &mut Vec<Instruction>,
) -> Result<Rules, SplitError> {
    let (start, has_pairs) = (pieces.len(), pairs::are_counted(target, instruction));
    let mut splitter = Splitter { target, grade, has_pairs, whole: instruction, pieces, reasons: Rules::default() };
    let lanes = instruction.state.width;
    let outcome = match objections.map(Rules::width_limits) {
        Some(limits) if !limits.is_empty() && !has_pairs && can_be_halved(lanes) => {
            splitter.add_halves(0, lanes, limits)
        }
        _ => {
            splitter.pieces.push(*instruction);
            splitter.finish(0)
        }
    };
    let outcome = outcome.map(|()| splitter.reasons);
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
    /// Fits the last piece, which starts at lane `first` of the whole, and replaces it with its halves if need be.
    fn finish(&mut self, first: u8) -> Result<(), SplitError> {
        let Some(part) = self.pieces.last_mut() else { return Ok(()) };
        normalise(self.target, part);
        fit_in_place(&self.target, part);
        let objections = match self.has_pairs {
            true => {
                rules::objections(self.target, &fit(self.target, &pairs::counted(part).ok_or(SplitError::Doubles)?))
            }
            false => rules::objections(self.target, part),
        };
        if objections.is_empty() && !self.has_pairs {
            return Ok(());
        }
        let (limits, lanes) = (objections.width_limits(), part.state.width);
        // Twice 32 lanes is no width, but their halves have one.
        let is_doubled_past_limit = self.has_pairs && lanes == 32;
        if limits.is_empty() && !is_doubled_past_limit || !can_be_halved(lanes) {
            let refused = if self.grade == Grade::Strict { objections } else { objections.without_errata() };
            return if refused.is_empty() { Ok(()) } else { Err(SplitError::Illegal(objections)) };
        }
        self.pieces.pop();
        self.add_halves(first, lanes, limits)
    }

    /// Appends the halves of the `lanes` lanes from `first`, which are too many for `limits`.
    fn add_halves(&mut self, first: u8, lanes: u8, limits: Rules) -> Result<(), SplitError> {
        if !is_separable(self.whole) {
            return Err(SplitError::Inseparable(limits));
        }
        self.reasons = self.reasons | limits;
        for first in [first, first + lanes / 2] {
            let half = self.pieces.push_mut(*self.whole);
            narrow(self.target, half, first, lanes / 2).ok_or(SplitError::Inseparable(limits))?;
            self.finish(first)?;
        }
        Ok(())
    }
}

fn can_be_halved(lanes: u8) -> bool {
    lanes > 1 && lanes.is_power_of_two()
}

/// Whether each lane's result depends on that lane's elements alone, and on nothing that another lane changes.
pub(crate) fn is_separable(whole: &Instruction) -> bool {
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

/// Makes an instruction that [`is_separable`] the piece for `lanes` of its lanes, from its lane `first`.
pub(crate) fn narrow(target: Target, piece: &mut Instruction, first: u8, lanes: u8) -> Option<()> {
    let offset = piece.state.offset.checked_add(first)?;
    // Without a mask or a flag the channel offset means nothing, and need not be one that the hardware lacks.
    let is_free = piece.state.no_mask && !piece.state.is_predicated() && !piece.writes_flag();
    if offset & (target.native_width() / 2 - 1) != 0 && !is_free {
        return None;
    }
    (piece.state.width, piece.state.offset) = (lanes, if is_free { offset & !7 } else { offset });
    piece.options = piece.options.with(Options::COMPACTED | Options::NO_DD_CHECK | Options::NO_DD_CLEAR, false);
    let advance = |operand: &mut Operand| {
        match operand.is_grf() && operand.region().width() <= lanes {
            true => *operand = operand.lane(first.into()),
            false => *operand = advanced(target, operand, first, lanes)?,
        }
        Some(())
    };
    let count = piece.source_count();
    advance(&mut piece.dst)?;
    piece.src[..count].iter_mut().try_for_each(advance)
}

/// What `lanes` lanes from `first` use of an operand.
#[inline(never)]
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
