//! Each function of scalars: its signature, and the code that expands it at each accuracy.

use core::{array, fmt};

use gen_ir::{Op, Type};

use crate::error::{Error, tuple};
use crate::expr::Val;
use crate::functions::{Accuracy, LibFunc};
use crate::math::{self, correctly_rounded, fast, native, widened};
use crate::{common, convert, division, integer, relational};

/// The types that an operand or a result may have.
#[derive(Clone, Copy)]
enum Class {
    Float,
    Int,
    Number,
    ByteOrWord,
    DwordOrQword,
    Exactly(Type),
    /// That of the first operand.
    Same,
}

impl Class {
    fn admits(self, ty: Type, first: Type) -> bool {
        match self {
            Self::Float => ty.is_float(),
            Self::Int => ty.is_int(),
            Self::Number => ty.is_float() || ty.is_int(),
            Self::ByteOrWord => matches!(ty, Type::I8 | Type::I16),
            Self::DwordOrQword => matches!(ty, Type::I32 | Type::I64),
            Self::Exactly(only) => ty == only,
            Self::Same => ty == first,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "a float",
            Self::Int => "an integer",
            Self::Number => "a float or an integer",
            Self::ByteOrWord => "i8 or i16",
            Self::DwordOrQword => "i32 or i64",
            Self::Exactly(only) => only.name(),
            Self::Same => "the same type",
        })
    }
}

/// A call whose signature is yet to be checked. Its methods check it, and only then expand it.
struct Call<'a, 'e> {
    function: LibFunc,
    args: &'a [Val<'e>],
    results: usize,
}

/// Two results, or the only one twice.
type Expansion<'e> = Result<[Val<'e>; 2], Error>;

impl<'e> Call<'_, 'e> {
    fn check(&self, classes: &[Class], results: usize) -> Result<(), Error> {
        let types = self.args.iter().map(|arg| arg.ty());
        let fits = |(class, ty): (&Class, Type)| class.admits(ty, self.args[0].ty());
        if self.args.len() != classes.len() || !classes.iter().zip(types.clone()).all(fits) {
            return Err(Error::new(&self.function, format_args!("takes {}, not {}", tuple(classes), tuple(types))));
        }
        if self.results != results {
            let count = if results == 1 { "1 result" } else { "2 results" };
            return Err(Error::new(&self.function, format_args!("has {count}, not {}", self.results)));
        }
        Ok(())
    }

    /// Checks the type that a conversion is asked to make.
    fn making(&self, ty: Type, class: Class) -> Result<&Self, Error> {
        if !class.admits(ty, ty) {
            return Err(Error::new(&self.function, format_args!("makes {class}, not {ty}")));
        }
        Ok(self)
    }

    fn one<const N: usize>(&self, classes: [Class; N], expand: impl FnOnce([Val<'e>; N]) -> Val<'e>) -> Expansion<'e> {
        self.check(&classes, 1)?;
        Ok([expand(array::from_fn(|n| self.args[n])); 2])
    }

    fn two<const N: usize>(
        &self,
        classes: [Class; N],
        expand: impl FnOnce([Val<'e>; N]) -> [Val<'e>; 2],
    ) -> Expansion<'e> {
        self.check(&classes, 2)?;
        Ok(expand(array::from_fn(|n| self.args[n])))
    }

    /// A function of one float, which computes a half as a float.
    fn unary(&self, expand: fn(Val<'e>) -> Val<'e>) -> Expansion<'e> {
        self.one([Class::Float], |args| widened(args, |[x]| [expand(x)])[0])
    }

    /// A function of a float and a `second` operand, which computes halves as floats.
    fn binary(&self, second: Class, expand: fn(Val<'e>, Val<'e>) -> Val<'e>) -> Expansion<'e> {
        self.one([Class::Float, second], |args| widened(args, |[x, y]| [expand(x, y)])[0])
    }

    /// As [`Call::unary`], with two results.
    fn split(&self, expand: fn(Val<'e>) -> [Val<'e>; 2]) -> Expansion<'e> {
        self.two([Class::Float], |args| widened(args, |[x]| expand(x)))
    }

    fn expand(&self, accuracy: Accuracy) -> Expansion<'e> {
        use Class::{ByteOrWord, DwordOrQword, Exactly, Float, Int, Number, Same};
        use LibFunc::*;
        let is_double = self.args.first().is_some_and(|x| x.is_double());
        let is_half = self.args.first().is_some_and(|x| x.ty() == Type::F16);
        let is_native = !is_double && accuracy == Accuracy::Native;
        let is_relaxed = !is_double && accuracy != Accuracy::Full;
        match self.function {
            Sin if is_native => self.unary(native::sin),
            Cos if is_native => self.unary(native::cos),
            SinCos if is_native => self.split(|x| [native::sin(x), native::cos(x)]),
            Tan if is_native => self.unary(native::tan),
            Exp if is_native || is_half => self.unary(native::exp),
            Log if is_native => self.unary(native::log),
            Log2 if is_native => self.unary(native::log2),
            Log10 if is_native => self.unary(native::log10),
            Powr if is_native => self.binary(Same, native::powr),
            Rsqrt if is_native || is_half => self.unary(native::rsqrt),

            Log if is_half => self.unary(|x| fast::half_logarithm(x, native::log)),
            Log2 if is_half => self.unary(|x| fast::half_logarithm(x, native::log2)),
            Log10 if is_half => self.unary(|x| fast::half_logarithm(x, native::log10)),

            Sin if is_relaxed => self.unary(fast::sin),
            Cos if is_relaxed => self.unary(fast::cos),
            SinCos if is_relaxed => self.split(|x| [fast::sin(x), fast::cos(x)]),
            Tan if is_relaxed => self.unary(fast::tan),
            Exp10 if is_relaxed || is_half => self.unary(native::exp10),
            Log2 if is_relaxed => self.unary(fast::log2),
            Pow if is_relaxed => self.binary(Same, fast::pow),
            Powr if is_relaxed => self.binary(Same, fast::powr),
            Pown if is_relaxed => self.binary(Exactly(Type::I32), |x, n| fast::pow(x, n.to(x.ty()))),

            Sin => self.unary(math::sin),
            Cos => self.unary(math::cos),
            SinCos => self.split(math::sincos),
            Tan => self.unary(math::tan),
            SinPi => self.unary(math::sinpi),
            CosPi => self.unary(math::cospi),
            TanPi => self.unary(math::tanpi),
            Asin => self.unary(math::asin),
            Acos => self.unary(math::acos),
            Atan => self.unary(math::atan),
            Atan2 => self.binary(Same, math::atan2),
            AsinPi => self.unary(math::asinpi),
            AcosPi => self.unary(math::acospi),
            AtanPi => self.unary(math::atanpi),
            Atan2Pi => self.binary(Same, math::atan2pi),
            Sinh => self.unary(math::sinh),
            Cosh => self.unary(math::cosh),
            Tanh => self.unary(math::tanh),
            Asinh => self.unary(math::asinh),
            Acosh => self.unary(math::acosh),
            Atanh => self.unary(math::atanh),

            Exp => self.unary(math::exp),
            Exp2 => self.unary(math::exp2),
            Exp10 => self.unary(math::exp10),
            Expm1 => self.unary(math::expm1),
            Log => self.unary(math::log),
            Log2 => self.unary(math::log2),
            Log10 => self.unary(math::log10),
            Log1p => self.unary(math::log1p),
            Pow => self.binary(Same, math::pow),
            Powr => self.binary(Same, math::powr),
            Pown => self.binary(Exactly(Type::I32), math::pown),
            Rootn => self.binary(Exactly(Type::I32), math::rootn),
            Recip => self.unary(native::recip),
            Rsqrt => self.unary(math::rsqrt),
            Cbrt => self.unary(math::cbrt),
            Hypot => self.binary(Same, math::hypot),
            CorrectlyRoundedDiv if is_double => self.binary(Same, |x, y| x / y),
            CorrectlyRoundedDiv => self.binary(Same, correctly_rounded::divide),
            CorrectlyRoundedSqrt if is_double => self.unary(Val::sqrt),
            CorrectlyRoundedSqrt => self.unary(correctly_rounded::sqrt),
            Erf => self.unary(math::erf),
            Erfc => self.unary(math::erfc),
            Tgamma => self.unary(math::tgamma),
            Lgamma => self.unary(|x| math::lgamma(x)[0]),
            LgammaR => self.split(math::lgamma),

            Fmod => self.binary(Same, math::fmod),
            FlooredMod => self.binary(Same, math::floored_modulo),
            Remainder => self.binary(Same, |x, y| math::remquo(x, y)[0]),
            Remquo => self.two([Float, Same], |args| widened(args, |[x, y]| math::remquo(x, y))),
            Round => self.unary(math::round),
            Fract => self.two([Float], |[x]| math::fract(x)),
            Modf => self.two([Float], |[x]| math::modf(x)),
            Frexp => self.split(math::frexp),
            Ldexp => self.binary(Int, math::ldexp),
            Logb => self.unary(math::logb),
            Ilogb => self.unary(math::ilogb),
            CopySign => self.one([Float, Same], |[x, y]| x.copysign(y)),
            NextAfter => self.one([Float, Same], |[x, y]| math::nextafter(x, y)),
            Fdim => self.binary(Same, math::fdim),
            MaxMag => self.one([Float, Same], |[x, y]| math::maxmag(x, y)),
            MinMag => self.one([Float, Same], |[x, y]| math::minmag(x, y)),
            Nan(to) => self.making(to, Float)?.one([Int], |[code]| math::nan(code, to)),
            IsNormal => self.one([Float], |[x]| relational::is_normal(x)),
            SignBit => self.one([Float], |[x]| x.sign_bit()),

            Degrees => self.unary(common::degrees),
            Radians => self.unary(common::radians),
            Sign => self.unary(common::sign),
            Mix => self.one([Float, Same, Same], |[x, y, a]| (y - x).fma(a, x)),
            Step => self.one([Float, Same], common::step),
            SmoothStep => self.one([Float, Same, Same], common::smoothstep),

            AbsDiff(sign) => self.one([Int, Same], |args| integer::abs_diff(args, sign)),
            HalfAdd(sign) => self.one([Int, Same], |[x, y]| (x & y) + sign.shr(x ^ y, 1)),
            RoundedHalfAdd(sign) => self.one([Int, Same], |[x, y]| (x | y) - sign.shr(x ^ y, 1)),
            Clamp(sign) => self.one([Int, Same, Same], |[x, low, high]| sign.min(sign.max(x, low), high)),
            MadHi(sign) => self.one([Int, Same, Same], |[x, y, z]| sign.mul_high(x, y) + z),
            MadSat(sign) => self.one([Int, Same, Same], |args| integer::saturating_mad(args, sign)),
            Modulo => self.one([Int, Same], integer::modulo),
            DivRem64(sign) => self.two([Exactly(Type::I64), DwordOrQword], |args| division::div_rem(args, sign)),
            AddCarry => self.two([Int, Same], integer::add_with_carry),
            SubBorrow => self.two([Int, Same], integer::sub_with_borrow),
            HighestBit(sign) => self.one([Int], |[x]| integer::highest_bit(x, sign)),
            InsertBits => self.one([Int, Same, Int, Int], integer::insert_bits),
            ExtractBits(sign) => self.one([Int, Int, Int], |args| integer::extract_bits(args, sign)),
            BitSelect => self.one([Number, Same, Same], relational::bit_select),

            Saturate(from, to, sign) => self.making(to, Int)?.one([Int], |[x]| convert::saturate(x, from, to, sign)),
            IntToFloat(sign, to, mode) => {
                self.making(to, Float)?.one([Int], |[x]| convert::int_to_float(x, sign, to, mode))
            }
            FloatToInt(to, sign, mode) => self
                .making(to, Int)?
                .one([Float], |[x]| convert::round(x, mode).convert(sign.pick(Op::FToS, Op::FToU), to)),
            FloatToFloat(to, mode) => self.making(to, Float)?.one([Float], |[x]| convert::float_to_float(x, to, mode)),
            QuantizeToHalf => self.one([Float], |[x]| convert::quantize_to_half(x)),
            ToNormalized(to, sign) => {
                self.making(to, ByteOrWord)?.one([Exactly(Type::F32)], |[x]| convert::to_normalized(x, sign, to))
            }
            FromNormalized(sign) => self.one([ByteOrWord], |[x]| convert::from_normalized(x, sign)),
        }
    }
}

/// The `N` results of `function`.
///
/// # Errors
/// The call does not fit the function's signature. Nothing is emitted then.
#[inline]
pub fn call<'e, const N: usize>(
    function: LibFunc,
    accuracy: Accuracy,
    args: &[Val<'e>],
) -> Result<[Val<'e>; N], Error> {
    let results = Call { function, args, results: N }.expand(accuracy)?;
    Ok(array::from_fn(|n| results[n]))
}
