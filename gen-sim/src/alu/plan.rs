//! What is worked out about an arithmetic instruction before any thread runs it.

use std::ops::RangeInclusive;

use gen_isa::{CondMod, Generation, Instruction, MathFn, Opcode, Options, Target, Type};
use smallvec::SmallVec;

use super::condition::Condition;
use super::operation::{FloatOp, IntegerOp, Operation, Recipe};
use super::packing::Carrier;
use super::rounding::Format;
use super::{MathAccuracy, pairs};
use crate::error::{Outcome, fault};
use crate::operand::{Access, Layout, type_mask};
use crate::registers::{Registers, Tracked, lane_mask};

/// How an instruction's result comes about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// A source's bits are copied, whatever they mean.
    Copy,
    /// Arithmetic on integers, whose result may become a float.
    Integer,
    /// Arithmetic in this format.
    Float(Format),
    /// A move from a float to another type.
    Convert,
    /// A step of the division or square-root macros.
    Extended(Format),
}

/// An arithmetic instruction with its operands located.
pub(crate) struct Plan {
    pub(super) target: Target,
    pub(super) accuracy: MathAccuracy,
    /// With one lane for each value, and with conversions as `mov`.
    pub(super) instruction: Instruction,
    pub(super) class: Class,
    /// The lanes that the instruction itself does not mask off.
    pub(super) unmasked: u32,
    pub dst: Access,
    /// The sources, and after them the accumulator if it is an implicit one.
    pub sources: SmallVec<[Access; 3]>,
    /// A second destination: the accumulator, or the register for a remainder.
    pub side: Option<Access>,
}

/// How to compute an instruction on host vectors, which the choice of `carrier` makes exact.
#[derive(Clone, Copy)]
pub(super) struct Vectorization {
    pub carrier: Carrier,
    pub recipe: Recipe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Signed,
    Unsigned,
}

impl Plan {
    pub(super) fn new(target: Target, accuracy: MathAccuracy, instruction: &Instruction) -> Outcome<Self> {
        let instruction = restate(target, instruction)?;
        let mut sources = SmallVec::new();
        for &source in instruction.sources() {
            sources.push(Access::source(target, &instruction, source)?);
        }
        let accumulator = || Access::implicit_accumulator(target, &instruction, accumulator_type(&instruction));
        if matches!(instruction.opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl) {
            sources.push(accumulator()?);
        }
        let side = match instruction.math_function() {
            Some(MathFn::IntDivRem) => {
                Some(Access::destination(target, &instruction, instruction.dst.offset(target.register_bytes()))?)
            }
            _ => {
                let always_writes = !target.has_accumulator_write_control()
                    && matches!(instruction.opcode, Opcode::Mach | Opcode::Addc | Opcode::Subb);
                (instruction.state.acc_write || always_writes).then(accumulator).transpose()?
            }
        };
        let (dst, class) = (Access::destination(target, &instruction, instruction.dst)?, classify(&instruction));
        Ok(Self { target, accuracy, instruction, class, unmasked: unmasked_lanes(&instruction), dst, sources, side })
    }

    #[inline(always)]
    pub fn width(&self) -> u8 {
        self.instruction.state.width
    }

    /// The lanes that may be written, and those of them for which an undefined flag decides it.
    #[inline(always)]
    pub fn lanes(&self, registers: &Registers) -> Tracked<u32> {
        let enabled = registers.enabled(self.instruction.state) & self.unmasked;
        if self.instruction.opcode == Opcode::Sel {
            return Tracked { bits: enabled, undefined: 0 };
        }
        let predicate = registers.predicate(self.instruction.state);
        Tracked { bits: enabled & (predicate.bits | predicate.undefined), undefined: enabled & predicate.undefined }
    }

    /// Whether it is a `sel` that chooses by its predicate, which then stands in for a third source.
    #[inline(always)]
    pub(super) fn selects_by_predicate(&self) -> bool {
        self.instruction.opcode == Opcode::Sel && self.instruction.cond_mod.is_none()
    }

    #[inline(always)]
    pub(super) fn compares(&self) -> bool {
        matches!(self.instruction.opcode, Opcode::Cmp | Opcode::Cmpn)
    }

    /// Whether the second destination gets a value of its own, rather than the result.
    #[inline(always)]
    pub(super) fn has_second_result(&self) -> bool {
        self.side.is_some()
            && self.class == Class::Integer
            && matches!(self.instruction.opcode, Opcode::Addc | Opcode::Subb | Opcode::Mach | Opcode::Math)
    }

    /// Whether a negated source is inverted bitwise.
    #[inline(always)]
    pub(super) fn inverts(&self) -> bool {
        self.instruction.opcode.is_logic() && self.target.has_logic_not_modifier()
    }

    /// The bits of a shift's count that matter.
    pub(super) fn count_mask(&self) -> u8 {
        if self.sources[0].ty().bytes() == 8 || self.dst.ty().bytes() == 8 { 63 } else { 31 }
    }

    pub(super) fn recipe(&self, operation: Operation) -> Recipe {
        let rotates = matches!(self.instruction.opcode, Opcode::Rol | Opcode::Ror);
        let sizes = self.sources.iter().take(if rotates { 1 } else { 2 }).map(|source| source.ty().bytes());
        Recipe {
            operation,
            condition: Condition::new(self.instruction.cond_mod),
            is_unsigned: false,
            control: if self.instruction.opcode == Opcode::Bfn {
                self.instruction.control()
            } else {
                self.count_mask()
            },
            type_bits: 8 * sizes.fold(1, u32::max) as u8,
        }
    }

    /// What it does to integers, unless that is done lane by lane.
    pub(super) fn integer_operation(&self) -> Option<IntegerOp> {
        use IntegerOp as Op;
        use Opcode::*;
        let generation = self.target.generation();
        // Gen7 and Gen12 multiply 32 by 16 bits, and so see only the low word of a dword in the second source.
        let has_narrow_multiplier = !(Generation::Gen8..Generation::Gen12).contains(&generation);
        Some(match self.instruction.opcode {
            Mov | Smov => Op::Move,
            Sel if !self.selects_by_predicate() => Op::Select,
            Sel | Csel => Op::SelectByThird,
            Cmp | Cmpn => Op::Compare,
            Not => Op::Not,
            And => Op::And,
            Or => Op::Or,
            Xor => Op::Xor,
            Shl => Op::ShiftLeft,
            Shr => Op::ShiftRightLogical,
            Asr => Op::ShiftRight,
            Rol => Op::RotateLeft,
            Ror => Op::RotateRight,
            Add => Op::Add,
            Add3 => Op::AddThree,
            Bfn => Op::LookUp,
            Macl => Op::CompleteProduct,
            Avg => Op::Average,
            Mul if has_narrow_multiplier && self.sources[1].ty().bytes() == 4 => Op::MultiplyByWord,
            Mul => Op::Multiply,
            Mad => Op::AddProduct,
            Mac => Op::Accumulate,
            // From Gen11, a `mach` that leaves the accumulator alone gives the low half.
            Mach if self.side.is_none() && generation >= Generation::Gen11 => Op::CompleteProduct,
            Mach => Op::CompleteProductHigh,
            Addc => Op::AddDwords,
            Subb => Op::SubtractDwords,
            _ => return None,
        })
    }

    /// What it leaves in the accumulator, where that is not its result.
    #[inline(always)]
    pub(super) fn second_operation(&self) -> Option<IntegerOp> {
        match self.instruction.opcode {
            Opcode::Addc => Some(IntegerOp::Carry),
            Opcode::Subb => Some(IntegerOp::Borrow),
            Opcode::Mach => Some(IntegerOp::CompleteProduct),
            _ => None,
        }
    }

    /// What it does to floats, unless that is done lane by lane.
    pub(super) fn float_operation(&self) -> Option<FloatOp> {
        use FloatOp as Op;
        use Opcode::*;
        Some(match self.instruction.opcode {
            Mov | Smov => Op::Move,
            Sel if matches!(self.instruction.cond_mod, Some(CondMod::Lt | CondMod::Ge)) => Op::Extreme,
            Sel if !self.selects_by_predicate() => Op::Select,
            Sel | Csel => Op::SelectByThird,
            Cmp => Op::Compare,
            Cmpn => Op::CompareDespiteNan,
            Rndd => Op::Floor,
            Rndu => Op::Ceiling,
            Rndz => Op::TowardZero,
            Rnde => Op::NearestEven,
            Add => Op::Add,
            Mul => Op::Multiply,
            Mad => Op::AddProduct,
            Mac => Op::Accumulate,
            _ => match self.instruction.math_function().filter(|_| self.accuracy == MathAccuracy::Exact)? {
                MathFn::Inv => Op::Inverse,
                MathFn::Fdiv => Op::Divide,
                MathFn::Sqrt => Op::SquareRoot,
                _ => return None,
            },
        })
    }

    /// `None` where no host vector gives the exact result.
    pub(super) fn vectorization(&self) -> Option<Vectorization> {
        match self.class {
            Class::Integer if self.dst.ty().is_float() && !self.compares() => self.rounding(),
            Class::Copy | Class::Integer => {
                let operation = self.integer_operation()?;
                [Carrier::Dword, Carrier::Qword].into_iter().find_map(|carrier| self.integers_in(carrier, operation))
            }
            Class::Float(format) => self.floats_in(format),
            Class::Convert => self.truncation(),
            Class::Extended(_) => None,
        }
    }

    /// Whether lanes of `carrier` hold all that the destinations keep.
    fn holds_result(&self, carrier: Carrier) -> bool {
        let kept_size = if self.compares() && self.dst.layout == Layout::Null { 0 } else { self.dst.size() };
        let side_size = self.side.filter(|_| !self.has_second_result()).map_or(0, |side| side.size());
        kept_size.max(side_size) <= carrier.bytes()
    }

    /// The hardware computes at more than the operands' precision, and then truncates or saturates. Fewer bits give the
    /// same where the result's low bits depend on the sources' low bits alone, or where the sources' values fit.
    fn integers_in(&self, carrier: Carrier, operation: IntegerOp) -> Option<Vectorization> {
        use IntegerOp::*;
        let loses_sign = |source: &Access| source.operand.is_abs() && source.size() > carrier.bytes();
        let is_too_wide = |source: &Access| source.ty().bytes() as usize > carrier.bytes() || loses_sign(source);
        if !self.holds_result(carrier) || self.sources.iter().any(is_too_wide) {
            return None;
        }
        let is_shift = matches!(operation, ShiftRight | ShiftRightLogical);
        let fit = self.fit(carrier, if is_shift { 1 } else { 3 });
        let saturates = self.instruction.state.saturate && operation != Compare;
        let is_exact = match operation {
            Move if saturates => fit == Some(Fit::Signed) && carrier == Carrier::Dword,
            _ if saturates => false,
            SelectByThird if self.selects_by_predicate() => true,
            Compare | Select | SelectByThird | ShiftRightLogical => fit.is_some(),
            ShiftRight => fit == Some(Fit::Signed),
            Average => carrier == Carrier::Qword && self.fit(Carrier::Dword, 2).is_some(),
            CompleteProduct | CompleteProductHigh => carrier == Carrier::Qword,
            _ => true,
        };
        let recipe = self.recipe(Operation::Integer(if saturates { Clamp } else { operation }));
        is_exact
            .then_some(Vectorization { carrier, recipe: Recipe { is_unsigned: fit == Some(Fit::Unsigned), ..recipe } })
    }

    /// How lanes of `carrier` hold every value of the first `count` sources, if they do.
    fn fit(&self, carrier: Carrier, count: usize) -> Option<Fit> {
        let (mut least, mut most, half) = (0, 0, 1i128 << (8 * carrier.bytes() - 1));
        for values in self.sources.iter().take(count).map(values) {
            (least, most) = (least.min(*values.start()), most.max(*values.end()));
        }
        match (least, most) {
            _ if least >= -half && most < half => Some(Fit::Signed),
            _ if least >= 0 && most < 2 * half => Some(Fit::Unsigned),
            _ => None,
        }
    }

    fn floats_in(&self, format: Format) -> Option<Vectorization> {
        let carrier = match format {
            Format::Brain | Format::Half => return None,
            Format::Single => Carrier::Dword,
            Format::Double => Carrier::Qword,
        };
        let has_format = |access: &Access| Format::of(access.ty()) == Some(format);
        let keeps_format = self.compares() || has_format(&self.dst) && !self.instruction.state.saturate;
        let recipe = self.recipe(Operation::Float(self.float_operation()?));
        (self.sources.iter().all(has_format) && keeps_format && self.holds_result(carrier))
            .then_some(Vectorization { carrier, recipe })
    }

    /// For a move from a dword or less to a single.
    fn rounding(&self) -> Option<Vectorization> {
        let (Instruction { opcode, state, .. }, fit) = (self.instruction, self.fit(Carrier::Dword, 1)?);
        let recipe = Recipe { is_unsigned: fit == Fit::Unsigned, ..self.recipe(Operation::Round) };
        (opcode == Opcode::Mov && !state.saturate && self.dst.ty() == Type::F && self.holds_result(Carrier::Dword))
            .then_some(Vectorization { carrier: Carrier::Dword, recipe })
    }

    /// For a move from a single to a dword or less.
    fn truncation(&self) -> Option<Vectorization> {
        let recipe = Recipe { is_unsigned: self.dst.ty() == Type::UD, ..self.recipe(Operation::Truncate) };
        (self.sources[0].ty() == Type::F && self.dst.ty().is_integer() && self.holds_result(Carrier::Dword))
            .then_some(Vectorization { carrier: Carrier::Dword, recipe })
    }
}

/// The values that the integer type `ty` holds.
pub(super) fn range(ty: Type) -> RangeInclusive<i128> {
    let all = i128::from(type_mask(ty));
    if ty.is_signed() { !(all >> 1)..=all >> 1 } else { 0..=all }
}

/// The values that an integer source can have after its modifiers, and maybe more.
fn values(source: &Access) -> RangeInclusive<i128> {
    let own = match source.layout {
        Layout::Immediate if source.is_scalar() && source.ty() != Type::UQ => {
            let value = i128::from(source.constant(0) as i64);
            value..=value
        }
        _ if source.operand.is_accumulator() => range(Type::Q),
        _ => range(source.ty()),
    };
    let magnitude = own.start().abs().max(own.end().abs()) + 1;
    if source.operand.has_modifier() { -magnitude..=magnitude } else { own }
}

fn restate(target: Target, instruction: &Instruction) -> Outcome<Instruction> {
    use Opcode::*;
    let mut instruction = pairs::by_lane(target, instruction)?;
    match instruction.opcode {
        Movi | Sad2 | Sada2 | Dp4 | Dph | Dp3 | Dp2 | Line | Pln | Srnd => {
            fault!(Unsupported, "`{}`", instruction.opcode)
        }
        F32to16 => (instruction.opcode, instruction.dst) = (Mov, instruction.dst.with_type(Type::HF)),
        F16to32 => (instruction.opcode, instruction.src[0]) = (Mov, instruction.src[0].with_type(Type::HF)),
        Dim => instruction.opcode = Mov,
        _ => {}
    }
    if instruction.cond_mod == Some(CondMod::Overflow) {
        fault!(Unsupported, "the overflow condition");
    }
    if instruction.sources().iter().chain([&instruction.dst]).any(|operand| operand.ty() == Type::NF) {
        fault!(Unsupported, "the type `nf`");
    }
    Ok(instruction)
}

fn unmasked_lanes(Instruction { opcode, state, options, dst, src, .. }: &Instruction) -> u32 {
    let by_component = if options.has(Options::ALIGN16) { u32::from(dst.write_mask()) * 0x1111_1111 } else { !0 };
    let by_source = if *opcode == Opcode::Smov { src[1].imm_bits().unwrap_or(!0) as u32 } else { !0 };
    lane_mask(state.width) & by_component & by_source
}

fn classify(instruction: &Instruction) -> Class {
    use Opcode::{Cmp, Cmpn, Mov, Sel, Smov};
    let (opcode, dst) = (instruction.opcode, instruction.dst.ty());
    let sources = &instruction.sources()[..if opcode == Smov { 1 } else { instruction.source_count() }];
    let is_plain = !instruction.state.saturate && sources.iter().all(|source| !source.has_modifier());
    let keeps_bits = sources.iter().all(|source| Format::of(source.ty()) == Format::of(dst));
    let only_moves = matches!(opcode, Mov | Smov) || opcode == Sel && instruction.cond_mod.is_none();
    // A comparison's destination only takes the mask; any other's can widen the arithmetic from half to single.
    let widening = Format::of(dst).filter(|&format| format == Format::Single && !matches!(opcode, Cmp | Cmpn));
    match sources.iter().filter_map(|source| Format::of(source.ty())).max() {
        _ if only_moves && is_plain && keeps_bits => Class::Copy,
        None => Class::Integer,
        Some(_) if opcode == Mov && !keeps_bits => Class::Convert,
        Some(format) if instruction.is_macro() => Class::Extended(format),
        Some(Format::Brain) => Class::Float(Format::Single),
        Some(format) => Class::Float(format.max(widening.unwrap_or(format))),
    }
}

/// The accumulator's channels have the execution type.
fn accumulator_type(instruction: &Instruction) -> Type {
    let widest = instruction.sources().iter().map(|source| source.ty()).max_by_key(|ty| (ty.is_float(), ty.bytes()));
    match widest.unwrap_or(Type::D) {
        Type::VF => Type::F,
        ty if ty.is_float() => ty,
        _ if instruction.dst.ty().bytes() >= 4 => Type::D,
        ty => Type::integer(ty.bytes().clamp(2, 4), true).unwrap_or(Type::D),
    }
}
