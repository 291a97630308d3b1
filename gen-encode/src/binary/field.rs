//! Bit fields of an instruction.

/// Adjacent bits.
#[derive(Clone, Copy, Debug)]
struct Run {
    low: u8,
    width: u8,
}

impl Run {
    const EMPTY: Self = Self { low: 0, width: 0 };

    #[inline(always)]
    const fn ones(self) -> u64 {
        (1 << self.width) - 1
    }

    #[inline(always)]
    const fn get(self, bits: u128) -> u64 {
        // Few runs straddle the halves, and the rest need no 128-bit shift.
        self.ones()
            & if self.low + self.width <= 64 { bits as u64 >> (self.low % 64) } else { (bits >> self.low) as u64 }
    }
}

/// A field of up to 32 bits, in one or two runs. A format that lacks a field has it as [`ABSENT`], where only 0 fits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field([Run; 2]);

/// What a value without an encoding puts into an instruction. Nothing that is added can hide it, so one test at the end
/// serves for any number of fields.
pub(crate) const VOID: u128 = u128::MAX;

/// Whether either half of `bits` is that of [`VOID`].
#[inline(always)]
pub(crate) const fn is_void(bits: u128) -> bool {
    bits as u64 == u64::MAX || (bits >> 64) as u64 == u64::MAX
}

pub(crate) const ABSENT: Field = Field([Run::EMPTY; 2]);

/// Bits `high` down to `low`, as the manuals give them.
#[inline(always)]
pub(crate) const fn bits(high: u8, low: u8) -> Field {
    Field([Run { low, width: high - low + 1 }, Run::EMPTY])
}

pub(crate) const fn bit(position: u8) -> Field {
    bits(position, position)
}

impl Field {
    /// This run as the low bits of the value, and `high` as the rest.
    #[inline(always)]
    pub(crate) const fn then(self, high: Field) -> Self {
        let (low, high) = (self.0[0], high.0[0]);
        if low.low + low.width == high.low { bits(high.low + high.width - 1, low.low) } else { Self([low, high]) }
    }

    #[inline(always)]
    pub(crate) const fn width(self) -> u32 {
        (self.0[0].width + self.0[1].width) as u32
    }

    /// The position of its lowest bit.
    pub(crate) const fn low(self) -> u8 {
        self.0[0].low
    }

    #[inline(always)]
    pub(crate) const fn exists(self) -> bool {
        self.width() != 0
    }

    /// Whether its bits are adjacent.
    #[inline(always)]
    pub(crate) const fn is_one_run(self) -> bool {
        self.0[1].width == 0
    }

    #[inline(always)]
    pub(crate) const fn fits(self, value: u32) -> bool {
        (value as u64) >> self.width() == 0
    }

    /// The bits of an instruction that the field takes.
    #[inline(always)]
    pub(crate) const fn mask(self) -> u128 {
        self.place(((1u64 << self.width()) - 1) as u32)
    }

    /// `value`, which fits, moved into the field.
    #[inline(always)]
    pub(crate) const fn place(self, value: u32) -> u128 {
        let [low, high] = self.0;
        if high.width == 0 {
            // Few fields straddle the halves, and the rest need no 128-bit shift.
            return match (low.low / 64, (low.low + low.width).saturating_sub(1) / 64) {
                _ if low.low % 64 + low.width <= 32 => ((value << (low.low % 64)) as u128) << (low.low & 64),
                (0, 0) => ((value as u64) << low.low) as u128,
                _ => (value as u128) << low.low,
            };
        }
        ((value as u64 & low.ones()) as u128) << low.low | ((value >> low.width) as u128) << high.low
    }

    /// `value` moved into the field, or [`VOID`] if it does not fit.
    #[inline(always)]
    pub(crate) const fn place_or_void(self, value: u32) -> u128 {
        if self.fits(value) { self.place(value) } else { VOID }
    }

    #[inline(always)]
    pub(crate) const fn get(self, bits: u128) -> u32 {
        let [low, high] = self.0;
        (low.get(bits) | high.get(bits) << low.width) as u32
    }

    #[inline(always)]
    pub(crate) const fn get_signed(self, bits: u128) -> i32 {
        let unused = 64 - self.width();
        if self.exists() { ((self.get(bits) as i64) << unused >> unused) as i32 } else { 0 }
    }
}

/// A word whose bits lie all over an instruction: each field, with the word's bit that it starts at.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scattered(pub(crate) &'static [(Field, u8)]);

impl Scattered {
    /// `word` moved into the fields, unless it has a bit that none of them holds.
    #[inline(always)]
    pub(crate) fn place(self, word: u32) -> Option<u128> {
        let (mut bits, mut rest) = (0, word);
        for &(field, low) in self.0 {
            let ones = field.get(u128::MAX);
            (bits, rest) = (bits | field.place(word >> low & ones), rest & !(ones << low));
        }
        (rest == 0).then_some(bits)
    }

    #[inline(always)]
    pub(crate) fn get(self, bits: u128) -> u32 {
        let mut word = 0;
        for &(field, low) in self.0 {
            word |= field.get(bits) << low;
        }
        word
    }
}

/// A small enumeration's codes, both ways.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codes<T: 'static> {
    values: [Option<T>; 16],
    codes: [u8; 32],
}

/// What [`Codes`] has for a value without a code. It fits no field.
const NO_CODE: u8 = u8::MAX;

macro_rules! codes_of {
    ($($kind:ty),*) => {$(
        impl Codes<$kind> {
            pub(crate) const fn new(pairs: &[($kind, u8)]) -> Self {
                let (mut values, mut codes, mut at) = ([None; 16], [NO_CODE; 32], 0);
                while at < pairs.len() {
                    let (value, code) = pairs[at];
                    (values[code as usize], codes[value as usize]) = (Some(value), code);
                    at += 1;
                }
                Self { values, codes }
            }

            #[inline(always)]
            pub(crate) const fn code(&self, value: $kind) -> Option<u32> {
                match self.codes[value as usize & 31] {
                    NO_CODE => None,
                    code => Some(code as u32),
                }
            }

            #[inline(always)]
            pub(crate) const fn value(&self, code: u32) -> Option<$kind> {
                self.values[code as usize & 15]
            }
        }
    )*};
}

codes_of!(gen_isa::Type, gen_isa::CondMod);
