//! The floating-point formats, and the fields of a float.

use gen_ir::Type;

use crate::emit::Val;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) fraction_bits: u32,
    exponent_bits: u32,
}

impl Format {
    pub(crate) fn of(ty: Type) -> Self {
        let (fraction_bits, exponent_bits) = match ty {
            Type::F16 => (10, 5),
            Type::F64 => (52, 11),
            _ => (23, 8),
        };
        Self { fraction_bits, exponent_bits }
    }

    /// 2 to an exponent that a normal double can have.
    pub(crate) const fn power(exponent: i32) -> f64 {
        f64::from_bits(((exponent + 1023) as u64) << 52)
    }

    /// The exponent field of 1, which is also the largest exponent.
    pub(crate) fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub(crate) fn least_normal(self) -> f64 {
        Self::power(1 - self.bias())
    }

    pub(crate) fn largest_power(self) -> f64 {
        Self::power(self.bias())
    }

    /// The gap between 1 and the next number.
    pub(crate) fn epsilon(self) -> f64 {
        Self::power(-(self.fraction_bits as i32))
    }
}

/// Fields are handled in the word that holds the sign and the exponent, so that doubles need no 64-bit integers.
impl<'e> Val<'e> {
    pub(super) fn is_double(self) -> bool {
        self.ty() == Type::F64
    }

    pub(super) fn format(self) -> Format {
        Format::of(self.ty())
    }

    /// What suits this value's precision.
    pub(super) fn by_precision<T>(self, float: T, double: T) -> T {
        if self.is_double() { double } else { float }
    }

    /// The integer that holds the sign, the exponent and the start of the fraction.
    pub(super) fn top(self) -> Self {
        if self.is_double() { self.high() } else { self.bits() }
    }

    /// This float with another [`Val::top`].
    pub(super) fn with_top(self, top: Self) -> Self {
        if self.is_double() { self.low().pack(top, Type::F64) } else { top.cast(self.ty()) }
    }

    pub(crate) fn sign_bit(self) -> Self {
        self.top().lt(0)
    }

    pub(crate) fn copysign(self, sign: Self) -> Self {
        let top = self.top();
        let bit = top.ty().sign_bit();
        self.with_top(top & !bit | sign.top() & bit)
    }
}
