//! The instruction set `OpenCL.std`.

use alloc::vec::Vec;

use gen_builtins::Sign::{Signed, Unsigned};
use gen_builtins::frontend::printf;
use gen_builtins::{Accuracy, LibFunc, Printable, VectorFunc};
use gen_ir::{Op as Ir, Space, Type};
use spirv::OpenclStd100Op as Cl;

use super::Translator;
use super::conversion::join;
use super::values::Span;
use crate::binary::{self, Id};
use crate::error::{Result, malformed, unsupported};
use crate::module::Kind;

/// The instructions that are one operation of the IR.
fn direct(op: Cl) -> Option<Ir> {
    Some(match op {
        Cl::fabs => Ir::FAbs,
        Cl::floor => Ir::Floor,
        Cl::ceil => Ir::Ceil,
        Cl::trunc => Ir::RoundZero,
        Cl::rint => Ir::RoundEven,
        Cl::half_sqrt | Cl::native_sqrt => Ir::Sqrt,
        Cl::fmax | Cl::fmax_common => Ir::FMax,
        Cl::fmin | Cl::fmin_common => Ir::FMin,
        Cl::half_divide | Cl::native_divide => Ir::FDiv,
        Cl::fma | Cl::mad => Ir::Fma,
        Cl::s_abs => Ir::Abs,
        Cl::clz => Ir::Clz,
        Cl::ctz => Ir::Ctz,
        Cl::popcount => Ir::Popcount,
        Cl::rotate => Ir::Rotl,
        Cl::s_add_sat => Ir::AddSatS,
        Cl::u_add_sat => Ir::AddSatU,
        Cl::s_sub_sat => Ir::SubSatS,
        Cl::u_sub_sat => Ir::SubSatU,
        Cl::s_max => Ir::MaxS,
        Cl::u_max => Ir::MaxU,
        Cl::s_min => Ir::MinS,
        Cl::u_min => Ir::MinU,
        Cl::s_mul_hi => Ir::MulHiS,
        Cl::u_mul_hi => Ir::MulHiU,
        // Beyond 24 bits the product is for the implementation to define.
        Cl::s_mul24 | Cl::u_mul24 => Ir::Mul,
        _ => return None,
    })
}

/// The math functions with one result. The `native_` and `half_` ones have an accuracy of their own.
fn math(op: Cl, accuracy: Accuracy) -> Option<(LibFunc, Accuracy)> {
    use Accuracy::{Full, Native};
    use LibFunc::*;
    Some(match op {
        Cl::native_sin => (Sin, Native),
        Cl::native_cos => (Cos, Native),
        Cl::native_tan => (Tan, Native),
        Cl::native_log => (Log, Native),
        Cl::native_log2 => (Log2, Native),
        Cl::native_log10 => (Log10, Native),
        Cl::native_powr => (Powr, Native),
        Cl::native_exp | Cl::half_exp => (Exp, Native),
        Cl::native_exp2 | Cl::half_exp2 => (Exp2, Native),
        Cl::native_exp10 | Cl::half_exp10 => (Exp10, Native),
        Cl::native_recip | Cl::half_recip => (Recip, Native),
        Cl::native_rsqrt | Cl::half_rsqrt => (Rsqrt, Native),
        Cl::half_sin => (Sin, Full),
        Cl::half_cos => (Cos, Full),
        Cl::half_tan => (Tan, Full),
        Cl::half_log => (Log, Full),
        Cl::half_log2 => (Log2, Full),
        Cl::half_log10 => (Log10, Full),
        Cl::half_powr => (Powr, Full),
        Cl::sin => (Sin, accuracy),
        Cl::cos => (Cos, accuracy),
        Cl::tan => (Tan, accuracy),
        Cl::sinpi => (SinPi, accuracy),
        Cl::cospi => (CosPi, accuracy),
        Cl::tanpi => (TanPi, accuracy),
        Cl::asin => (Asin, accuracy),
        Cl::acos => (Acos, accuracy),
        Cl::atan => (Atan, accuracy),
        Cl::atan2 => (Atan2, accuracy),
        Cl::asinpi => (AsinPi, accuracy),
        Cl::acospi => (AcosPi, accuracy),
        Cl::atanpi => (AtanPi, accuracy),
        Cl::atan2pi => (Atan2Pi, accuracy),
        Cl::sinh => (Sinh, accuracy),
        Cl::cosh => (Cosh, accuracy),
        Cl::tanh => (Tanh, accuracy),
        Cl::asinh => (Asinh, accuracy),
        Cl::acosh => (Acosh, accuracy),
        Cl::atanh => (Atanh, accuracy),
        Cl::exp => (Exp, accuracy),
        Cl::exp2 => (Exp2, accuracy),
        Cl::exp10 => (Exp10, accuracy),
        Cl::expm1 => (Expm1, accuracy),
        Cl::log => (Log, accuracy),
        Cl::log2 => (Log2, accuracy),
        Cl::log10 => (Log10, accuracy),
        Cl::log1p => (Log1p, accuracy),
        Cl::pow => (Pow, accuracy),
        Cl::powr => (Powr, accuracy),
        Cl::pown => (Pown, accuracy),
        Cl::rootn => (Rootn, accuracy),
        Cl::rsqrt => (Rsqrt, accuracy),
        Cl::cbrt => (Cbrt, accuracy),
        Cl::hypot => (Hypot, accuracy),
        Cl::erf => (Erf, accuracy),
        Cl::erfc => (Erfc, accuracy),
        Cl::tgamma => (Tgamma, accuracy),
        Cl::lgamma => (Lgamma, accuracy),
        Cl::fmod => (Fmod, accuracy),
        Cl::remainder => (Remainder, accuracy),
        Cl::round => (Round, accuracy),
        Cl::ldexp => (Ldexp, accuracy),
        Cl::logb => (Logb, accuracy),
        Cl::ilogb => (Ilogb, accuracy),
        Cl::copysign => (CopySign, accuracy),
        Cl::nextafter => (NextAfter, accuracy),
        Cl::fdim => (Fdim, accuracy),
        Cl::maxmag => (MaxMag, accuracy),
        Cl::minmag => (MinMag, accuracy),
        Cl::degrees => (Degrees, accuracy),
        Cl::radians => (Radians, accuracy),
        Cl::sign => (Sign, accuracy),
        _ => return None,
    })
}

/// The common and integer functions that are a few instructions.
fn short(op: Cl) -> Option<LibFunc> {
    use LibFunc::*;
    Some(match op {
        Cl::mix => Mix,
        Cl::step => Step,
        Cl::smoothstep => SmoothStep,
        Cl::bitselect => BitSelect,
        Cl::s_abs_diff => AbsDiff(Signed),
        Cl::u_abs_diff => AbsDiff(Unsigned),
        Cl::s_hadd => HalfAdd(Signed),
        Cl::u_hadd => HalfAdd(Unsigned),
        Cl::s_rhadd => RoundedHalfAdd(Signed),
        Cl::u_rhadd => RoundedHalfAdd(Unsigned),
        Cl::s_clamp => Clamp(Signed),
        Cl::u_clamp => Clamp(Unsigned),
        Cl::s_mad_hi => MadHi(Signed),
        Cl::u_mad_hi => MadHi(Unsigned),
        Cl::s_mad_sat => MadSat(Signed),
        Cl::u_mad_sat => MadSat(Unsigned),
        _ => return None,
    })
}

impl Translator<'_, '_> {
    pub(super) fn opencl(&mut self, ty: Id, id: Id, number: u32, operands: &[Id]) -> Result<Span> {
        use Accuracy::{Full, Native, Relaxed};
        let op = Cl::from_u32(number).ok_or_else(|| unsupported!("instruction {number} of OpenCL.std"))?;
        if let Some(op) = direct(op) {
            return self.map_direct(ty, op, operands);
        }
        if let Some(function) = short(op) {
            return self.map_library(ty, function, operands);
        }
        let accuracy = if self.is_relaxed(ty, id) { Relaxed } else { Full };
        if let Some((function, accuracy)) = math(op, accuracy) {
            return self.map_math(ty, function, accuracy, operands);
        }
        match op {
            Cl::sqrt => self.square_root(ty, operands),
            Cl::fract => self.with_second_result(LibFunc::Fract, accuracy, operands),
            Cl::modf => self.with_second_result(LibFunc::Modf, accuracy, operands),
            Cl::frexp => self.with_second_result(LibFunc::Frexp, accuracy, operands),
            Cl::lgamma_r => self.with_second_result(LibFunc::LgammaR, accuracy, operands),
            Cl::remquo => self.with_second_result(LibFunc::Remquo, accuracy, operands),
            Cl::sincos => self.with_second_result(LibFunc::SinCos, accuracy, operands),
            Cl::nan => self.map_library(ty, LibFunc::Nan(self.component(ty)?), operands),

            Cl::fclamp => self.map(ty, operands, |[x, low, high]| x.clamp(low, high)),
            Cl::select if self.module.ty(ty)?.scalars == 1 => self.map(ty, operands, |[a, b, c]| c.ne(0).select(b, a)),
            Cl::select => self.map(ty, operands, |[a, b, c]| c.lt(0).select(b, a)),
            Cl::u_abs => self.map(ty, operands, |[x]| x),
            Cl::s_mad24 | Cl::u_mad24 => self.map(ty, operands, |[x, y, z]| x * y + z),
            Cl::s_upsample | Cl::u_upsample => {
                let to = self.component(ty)?;
                self.map(ty, operands, |[high, low]| join(&[low, high], to))
            }

            Cl::cross => self.call_vector(VectorFunc::Cross, Full, operands),
            Cl::length => self.geometry(VectorFunc::Length, Full, operands),
            Cl::distance => self.geometry(VectorFunc::Distance, Full, operands),
            Cl::normalize => self.geometry(VectorFunc::Normalize, Full, operands),
            Cl::fast_length => self.geometry(VectorFunc::Length, Native, operands),
            Cl::fast_distance => self.geometry(VectorFunc::Distance, Native, operands),
            Cl::fast_normalize => self.geometry(VectorFunc::Normalize, Native, operands),

            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn => self.vector_load(op, ty, operands),
            Cl::vstoren
            | Cl::vstore_half
            | Cl::vstore_half_r
            | Cl::vstore_halfn
            | Cl::vstore_halfn_r
            | Cl::vstorea_halfn
            | Cl::vstorea_halfn_r => self.vector_store(op, operands),
            Cl::shuffle | Cl::shuffle2 => self.shuffle_by_mask(operands),
            Cl::prefetch => Ok(Span::EMPTY),
            Cl::printf => self.printf(operands),
            _ => Err(unsupported!("`{op:?}` of OpenCL.std")),
        }
    }

    /// A pointer to constant characters counts as a string, whatever the format says.
    fn printf(&mut self, operands: &[Id]) -> Result<Span> {
        let ([format], operands) = binary::split(operands)?;
        let format = self.pointer(format)?;
        if format.space != Space::Constant {
            return Err(unsupported!("a format of `printf` that is not in constant memory"));
        }
        let values = operands.iter().map(|&id| self.value(id)).collect::<Result<Vec<_>>>()?;
        let is_text =
            |ty| matches!(self.module.ty(ty).map(|ty| ty.kind), Ok(Kind::Scalar(Type::I8) | Kind::Array { .. }));
        let printable = |&value| match self.pointer_from(value) {
            Ok(pointer) if pointer.space == Space::Constant && is_text(pointer.pointee.ty) => {
                Printable::String(pointer.address)
            }
            _ => Printable::Number(&self.scalars[value.span.range()]),
        };
        let result = printf(format.address, &values.iter().map(printable).collect::<Vec<_>>());
        Ok(self.push([result.map_err(|error| unsupported!("{error}"))?]))
    }

    fn shuffle_by_mask(&mut self, operands: &[Id]) -> Result<Span> {
        let (&mask, vectors) = operands.split_last().ok_or_else(|| malformed!("an operand is missing"))?;
        let (mask, source) = (self.span(mask)?, self.concatenate(vectors)?);
        let is_constant = self.scalars[mask.range()].iter().all(|index| index.as_constant().is_some());
        let table = self.table(source, if is_constant { 0 } else { mask.len() })?;
        let used_bits = source.len().next_power_of_two() as u32 - 1;
        Ok(self.generate(mask.len(), |scalars, lane| {
            let index = scalars[mask.range()][lane];
            table.read(scalars, if is_constant { index } else { index.unsigned_to(Type::I32) & used_bits })
        }))
    }
}
