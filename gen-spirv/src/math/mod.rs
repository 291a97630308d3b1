//! The math library. So far it has only the hardware's forms of the commonest functions; the rest are errors.

mod format;

pub(crate) use self::format::Format;
use crate::emit::Val;

pub(crate) fn widened<'e, const N: usize, const M: usize>(
    args: [Val<'e>; N],
    function: impl FnOnce([Val<'e>; N]) -> [Val<'e>; M],
) -> [Val<'e>; M] {
    function(args)
}

fn missing(x: Val<'_>) -> Val<'_> {
    x.unary(gen_ir::Op::Undef).by_precision(x, x).like(x.format().epsilon())
}

macro_rules! missing {
    ($($a:ident)*; $($b:ident)*; $($c:ident)*) => {
        $(pub(crate) fn $a(x: Val<'_>) -> Val<'_> { missing(x) })*
        $(pub(crate) fn $b<'e>(x: Val<'e>, _: Val<'e>) -> Val<'e> { missing(x) })*
        $(pub(crate) fn $c(x: Val<'_>) -> [Val<'_>; 2] { [missing(x); 2] })*
    };
}

missing!(acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cosh cospi erf erfc expm1 ilogb log1p logb sinh
    sinpi tanh tanpi tgamma; pow pown rootn atan2 atan2pi fdim fmod hypot ldexp nextafter maxmag minmag floored_modulo;
    lgamma fract modf frexp sincos);

pub(crate) fn remquo<'e>(x: Val<'e>, _: Val<'e>) -> [Val<'e>; 2] {
    [missing(x); 2]
}

pub(crate) fn nan(code: Val<'_>, _: gen_ir::Type) -> Val<'_> {
    missing(code)
}

pub(crate) fn round(x: Val<'_>) -> Val<'_> {
    (x + x.like(0.5 - x.format().epsilon() / 4.0).copysign(x)).trunc()
}

pub(crate) use self::native::{cos, exp, exp2, exp10, log, log2, log10, powr, rsqrt, sin, tan};

pub(crate) mod fast {
    pub(crate) use super::{cos, pow, sin, tan};
}

pub(crate) mod native {
    use core::f64::consts::*;

    use gen_ir::Op;

    use crate::emit::Val;

    macro_rules! forms {
        ($($name:ident |$x:ident| $body:expr;)*) => {$(pub(crate) fn $name($x: Val<'_>) -> Val<'_> { $body })*};
    }

    forms! {
        sin |x| x.unary(Op::Sin); cos |x| x.unary(Op::Cos); tan |x| sin(x) / cos(x); exp2 |x| x.unary(Op::Exp2);
        exp |x| exp2(x * LOG2_E); exp10 |x| exp2(x * LOG2_10); log2 |x| x.unary(Op::Log2); log |x| log2(x) * LN_2;
        log10 |x| log2(x) * LOG10_2; recip |x| x.unary(Op::Rcp); rsqrt |x| x.unary(Op::Rsqrt);
    }

    pub(crate) fn powr<'e>(x: Val<'e>, y: Val<'e>) -> Val<'e> {
        exp2(log2(x) * y)
    }
}
