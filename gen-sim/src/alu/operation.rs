//! What each opcode computes, stated once for lanes of any size and number.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::condition::Condition;
use super::lanes::{Integers, Vector};

/// A function of up to three sources, `a`, `b` and `c`, with what it needs to know of its instruction.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub operation: Operation,
    pub condition: Condition,
    /// Whether the lanes are unsigned, where that shows.
    pub is_unsigned: bool,
    /// The bits of a shift's count that matter, or the truth table of `bfn`.
    pub control: u8,
    /// The bits of the type that is rotated, or that a logical shift fills with zeros from the top.
    pub type_bits: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Integer(IntegerOp),
    Float(FloatOp),
    /// From an integer to the nearest float.
    Round,
    /// From a float to an integer: unsigned, or else between `b` and `c`.
    Truncate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IntegerOp {
    Move,
    /// `a`, between `b` and `c`.
    Clamp,
    /// `a` if the condition holds for `a` and `b`, else `b`.
    Select,
    /// `a` if the condition holds for `c` and 0, else `b`.
    SelectByThird,
    Compare,
    Not,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightLogical,
    RotateLeft,
    RotateRight,
    Add,
    AddThree,
    /// Each bit by the truth table.
    LookUp,
    Average,
    Multiply,
    /// By the low word of `b`.
    MultiplyByWord,
    /// `a + b * c`.
    AddProduct,
    /// `a * b + c`.
    Accumulate,
    /// Completes the product whose first part is `c`, with the high word of `b`.
    CompleteProduct,
    /// The high dword of that.
    CompleteProductHigh,
    /// The sum of two dwords, without its carry.
    AddDwords,
    Carry,
    SubtractDwords,
    Borrow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FloatOp {
    Move,
    Select,
    /// A minimum or maximum, which prefers a number to a NaN and puts -0 below +0.
    Extreme,
    SelectByThird,
    Compare,
    /// A NaN in `b` makes every condition but "not equal" hold.
    CompareDespiteNan,
    Floor,
    Ceiling,
    TowardZero,
    NearestEven,
    Add,
    Multiply,
    /// `a + b * c`, rounded once.
    AddProduct,
    /// `a * b + c`, rounded once.
    Accumulate,
    Inverse,
    Divide,
    SquareRoot,
}

impl FloatOp {
    #[inline(always)]
    pub fn compares(self) -> bool {
        matches!(self, Self::Compare | Self::CompareDespiteNan)
    }

    /// Whether its result may need rounding.
    pub fn is_inexact(self) -> bool {
        use FloatOp::*;
        matches!(self, Add | Multiply | AddProduct | Accumulate | Inverse | Divide | SquareRoot)
    }
}

impl Recipe {
    #[inline(always)]
    pub fn integers<T: Integers>(&self, operation: IntegerOp, a: T, b: T, c: T) -> T {
        use IntegerOp::*;
        let (zero, one, dword) = (a.constant(0), a.constant(1), a.constant(0xffff_ffff));
        match operation {
            Move => a,
            Clamp => a.less(b).choose(b, c.less(a).choose(c, a)),
            Select => self.compare(a, b).choose(a, b),
            SelectByThird => self.compare(c, zero).choose(a, b),
            Compare => self.compare(a, b),
            Not => !a,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a.shift_left(self.count(b)),
            ShiftRight => a.shift_right(self.count(b)),
            ShiftRightLogical => a.less(zero).choose(self.in_type(a), a).shift_right_logical(self.count(b)),
            RotateLeft => self.rotate(a, b),
            RotateRight => self.rotate(a, zero - b),
            Add => a + b,
            AddThree => a + b + c,
            LookUp => {
                let entry = |index: u32| a.truth(self.control >> index & 1 != 0);
                let by_two = |first| {
                    b.choose(a.choose(entry(first + 3), entry(first + 2)), a.choose(entry(first + 1), entry(first)))
                };
                c.choose(by_two(4), by_two(0))
            }
            Average => (a + b + one).shift_right(one),
            Multiply => a * b,
            MultiplyByWord => a * (b & a.constant(0xffff)),
            AddProduct => a + b * c,
            Accumulate => a * b + c,
            CompleteProduct => complete_product(a, b, c),
            CompleteProductHigh => complete_product(a, b, c).shift_right(a.constant(32)),
            AddDwords => (a + b) & dword,
            Carry => ((a + b) & dword).biased(true).less((a & dword).biased(true)) & one,
            SubtractDwords => (a & dword) - (b & dword),
            Borrow => (a & dword).biased(true).less((b & dword).biased(true)) & one,
        }
    }

    #[inline(always)]
    fn compare<T: Integers>(&self, a: T, b: T) -> T {
        self.condition.of_integers(a.biased(self.is_unsigned), b.biased(self.is_unsigned))
    }

    #[inline(always)]
    fn count<T: Integers>(&self, count: T) -> T {
        count & count.constant(self.control.into())
    }

    #[inline(always)]
    fn in_type<T: Integers>(&self, value: T) -> T {
        value & value.constant((u64::MAX >> (64 - self.type_bits)).into())
    }

    #[inline(always)]
    fn rotate<T: Integers>(&self, value: T, count: T) -> T {
        let (value, last) = (self.in_type(value), value.constant(i128::from(self.type_bits) - 1));
        value.shift_left(count & last) | value.shift_right_logical((value.constant(0) - count) & last)
    }

    /// Rounds to nearest and keeps denormals. Which NaN comes of an inexact operation is up to the host.
    #[inline(always)]
    pub fn floats<S: Simd, V: Vector<S>>(&self, operation: FloatOp, a: V, b: V, c: V) -> V {
        use FloatOp::*;
        let (condition, x, y, z) = (self.condition, a.floats(), b.floats(), c.floats());
        match operation {
            Move => a,
            Select => condition.of_floats::<S, V>(x, y).choose(a, b),
            Extreme => {
                let of_zeros = condition.of_integers(a, b);
                x.simd_eq(y).to_vector().choose(of_zeros, self.despite_nan(a, b)).choose(a, b)
            }
            SelectByThird => condition.of_floats::<S, V>(z, a.constant(0).floats()).choose(a, b),
            Compare => condition.of_floats::<S, V>(x, y),
            CompareDespiteNan => self.despite_nan(a, b),
            Floor => V::of_floats(x.floor()),
            Ceiling => V::of_floats(x.ceil()),
            TowardZero => V::of_floats(x.trunc()),
            NearestEven => V::of_floats(x.round_ties_even()),
            Add => V::of_floats(x + y),
            Multiply => V::of_floats(x * y),
            AddProduct => V::of_floats(y.mul_add_precise(z, x)),
            Accumulate => V::of_floats(x.mul_add_precise(y, z)),
            Inverse => V::of_floats(x.recip()),
            Divide => V::of_floats(x / y),
            SquareRoot => V::of_floats(x.sqrt()),
        }
    }

    #[inline(always)]
    fn despite_nan<S: Simd, V: Vector<S>>(&self, a: V, b: V) -> V {
        let of_numbers = self.condition.of_floats::<S, V>(a.floats(), b.floats());
        b.floats().is_nan().to_vector().choose(a.truth(self.condition != Condition::NOT_EQUAL), of_numbers)
    }
}

/// The accumulator keeps 64 bits of it.
#[inline(always)]
fn complete_product<T: Integers>(a: T, b: T, partial: T) -> T {
    let lost = a.constant(T::BITS.saturating_sub(64).into());
    (a * (b & a.constant(!0xffff)) + partial).shift_left(lost).shift_right(lost)
}
