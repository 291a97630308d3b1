//! Checks whole programs.

use alloc::vec::Vec;

use gen_isa::rules::{self, Rule};
use gen_isa::{Instruction, Opcode, Target};

use crate::program::{has_offsets, targets};
use crate::scoreboard::{self, Hazard};
use crate::{AtOffset, DecodeError, Decoder, Erratum, errata, without_padding};

/// Something that is wrong with a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The bytes are no instruction.
    #[error(transparent)]
    Decode(DecodeError),
    /// The instruction breaks a rule of the hardware, or has an erratum of its own.
    #[error("{0}")]
    Rule(Rule),
    /// The branch leads outside the code or into an instruction.
    #[error("the branch does not lead to an instruction")]
    BranchTarget,
    /// The branch leads the wrong way: `while` goes back, and the other structured branches ahead.
    #[error("the branch leads the wrong way")]
    BranchDirection,
    /// The scoreboard annotations miss a dependency.
    #[error(transparent)]
    Scoreboard(Hazard),
    /// A workaround that concerns several instructions is missing.
    #[error(transparent)]
    Erratum(Erratum),
}

impl Fault {
    /// Whether it is a precaution that some shipping code omits. Only [`validate_strict`] reports those.
    pub fn is_erratum(&self) -> bool {
        matches!(self, Self::Erratum(_)) || matches!(self, Self::Rule(rule) if rule.is_erratum())
    }
}

/// Every fault of a program but its errata, in the order of their offsets. Zeros at its end are padding.
///
/// ```
/// use gen_encode::{Fault, assemble, validate};
/// use gen_isa::{Target, rules::Rule};
///
/// let code = assemble(Target::SKL, "nop\n mov (8|M0) r10.0<1>:b r20.0<8;8,1>:d")?;
/// let faults = validate(Target::SKL, &code);
/// assert_eq!((faults[0].offset, faults[0].error), (16, Fault::Rule(Rule::PackedBytes)));
/// # Ok::<(), gen_encode::text::ParseError>(())
/// ```
pub fn validate(target: Target, code: &[u8]) -> Vec<AtOffset<Fault>> {
    faults(target, code, false)
}

/// The same with the [errata](Fault::is_erratum), for a whole kernel.
///
/// ```
/// use gen_encode::{Erratum, Fault, assemble, validate, validate_strict};
/// use gen_isa::Target;
///
/// let code = assemble(Target::SKL, "(W) send (1|M0) null r2 0x3 0x02000004 \n wait n0.0<0;1,0>:ud")?;
/// assert!(validate(Target::SKL, &code).is_empty());
/// assert_eq!(validate_strict(Target::SKL, &code)[0].error, Fault::Erratum(Erratum::StaleNotification));
/// # Ok::<(), gen_encode::text::ParseError>(())
/// ```
pub fn validate_strict(target: Target, code: &[u8]) -> Vec<AtOffset<Fault>> {
    faults(target, code, true)
}

fn faults(target: Target, code: &[u8], is_strict: bool) -> Vec<AtOffset<Fault>> {
    let code = without_padding(code);
    let (mut program, mut faults) = (Vec::with_capacity(code.len() / 12), Vec::new());
    let mut starts = alloc::vec![false; code.len() / 8 + 1];
    starts[code.len() / 8] = true;
    for decoded in Decoder::new(target, code) {
        starts[decoded.map_or_else(|fault| fault.offset, |found| found.0) / 8] = true;
        match decoded {
            Ok(found) => program.push(found),
            Err(AtOffset { offset, error }) => faults.push(AtOffset { offset, error: Fault::Decode(error) }),
        }
    }
    let decodes = faults.is_empty();
    for &(offset, ref instruction) in &program {
        let objections = rules::objections(target, instruction);
        let broken = if is_strict { objections } else { objections.without_errata() }.iter().map(Fault::Rule);
        let astray = check_branch(target, instruction, offset, &starts);
        faults.extend(broken.chain(astray).map(|error| AtOffset { offset, error }));
    }
    if decodes {
        let hazards = scoreboard::check(target, &program).into_iter();
        faults.extend(hazards.map(|AtOffset { offset, error }| AtOffset { offset, error: Fault::Scoreboard(error) }));
    }
    if decodes && is_strict {
        let mut missing = errata::check(target, &program);
        missing.extend(errata::check_waits(target, &program));
        faults.extend(
            missing.into_iter().map(|AtOffset { offset, error }| AtOffset { offset, error: Fault::Erratum(error) }),
        );
    }
    faults.sort_by_key(|fault| fault.offset);
    faults
}

fn check_branch(target: Target, instruction: &Instruction, offset: usize, starts: &[bool]) -> Option<Fault> {
    use Opcode::*;
    // The target of `calla` counts from a base that is not known here.
    if !has_offsets(instruction) || instruction.opcode == Calla {
        return None;
    }
    let reached = &targets(target, instruction, offset)[..1 + usize::from(instruction.opcode.has_uip(target))];
    if !reached.iter().all(|at| at.is_some_and(|at| at % 8 == 0 && starts.get(at / 8) == Some(&true))) {
        return Some(Fault::BranchTarget);
    }
    let is_reversed = match instruction.opcode {
        While => instruction.jip() > 0,
        If | Else | Endif | Break | Cont | Join => instruction.jip() < 0 || instruction.uip() < 0,
        _ => false,
    };
    is_reversed.then_some(Fault::BranchDirection)
}

/// `target`, with a larger register file if `code` names registers or tokens that its own lacks. Bare code does not say
/// how many it was made for.
pub fn fitting_target(target: Target, code: &[u8]) -> Target {
    let needs_more = |target: Target| {
        let objections =
            Decoder::new(target, without_padding(code)).flatten().map(|(_, it)| rules::objections(target, &it));
        let too_small = [Rule::RegisterBounds, Rule::SendLengths, Rule::TokenExists];
        objections.into_iter().any(|broken| too_small.iter().any(|&rule| broken.contains(rule)))
    };
    let larger = target.register_counts().filter(|&count| count > target.register_count());
    larger.fold(target, |so_far, count| if needs_more(so_far) { target.with_register_count(count) } else { so_far })
}
