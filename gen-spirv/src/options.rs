//! What the caller can choose.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use gen_ir::Type;

/// How to translate a module.
///
/// ```
/// let options = gen_spirv::Options::new().kernel("blur").fast_math(true).specialize(0, 64).specialize(1, 0.5);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) kernel: Option<String>,
    pub(crate) fast_math: bool,
    pub(crate) robust_buffers: bool,
    pub(crate) constants: Vec<(u32, Constant)>,
}

impl Options {
    /// Every kernel, with full precision and the defaults of the specialisation constants.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates this kernel alone. What the others use need not be supported.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernel = Some(name.into());
        self
    }

    /// Chooses the short forms of the math functions, as OpenCL's `-cl-fast-relaxed-math` allows.
    pub fn fast_math(mut self, fast: bool) -> Self {
        self.fast_math = fast;
        self
    }

    /// Checks each index into a shader's buffers and push constants: out of range, a read or an atomic operation gives
    /// zero and nothing is written.
    pub fn robust_buffers(mut self, robust: bool) -> Self {
        self.robust_buffers = robust;
        self
    }

    /// Gives a value to the specialisation constant whose `SpecId` is `id`.
    pub fn specialize(mut self, id: u32, value: impl Into<Constant>) -> Self {
        self.constants.push((id, value.into()));
        self
    }
}

/// The value of a specialisation constant. It takes the constant's own type, if it fits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// For a boolean.
    Bool(bool),
    /// For an integer of either sign, a float, or, if it is 0 or 1, a boolean.
    Integer(i128),
    /// For a float.
    Float(f64),
}

impl Constant {
    pub(crate) fn bits(self, ty: Type) -> Option<u64> {
        let float = |number: f64| {
            Some(ty.encode_float(number)).filter(|&bits| ty.decode_float(bits).is_finite() == number.is_finite())
        };
        match self {
            Self::Bool(truth) if ty == Type::Bool => Some(truth.into()),
            Self::Integer(number @ (0 | 1)) if ty == Type::Bool => Some(number as u64),
            Self::Integer(number) if ty.is_int() => {
                (-i128::from(ty.sign_bit())..=ty.mask().into()).contains(&number).then_some(number as u64)
            }
            Self::Integer(number) if ty.is_float() => float(number as f64),
            Self::Float(number) if ty.is_float() => float(number),
            _ => None,
        }
    }
}

macro_rules! constant_from {
    ($($variant:ident: $($ty:ty)*;)*) => {$($(
        impl From<$ty> for Constant {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

constant_from! {
    Bool: bool;
    Integer: i8 u8 i16 u16 i32 u32 i64 u64;
    Float: f32 f64;
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
        }
    }
}
