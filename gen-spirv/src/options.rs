//! What the caller can choose.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use gen_ir::{Kernel, Type};

/// How to translate a module.
///
/// ```
/// let options = gen_spirv::Options::new().kernel("blur").fast_math(true).specialize(0, 64).specialize(1, 0.5);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) kernel: Option<String>,
    fast_math: bool,
    unsafe_math: bool,
    mad_enable: bool,
    no_signed_zeros: bool,
    finite_math_only: bool,
    denorms_are_zero: bool,
    pub(crate) correctly_rounded_divide_sqrt: bool,
    pub(crate) exact_math: bool,
    pub(crate) robust_buffers: bool,
    pub(crate) source_lines: bool,
    pub(crate) constants: Vec<(u32, Constant)>,
}

impl Options {
    /// Every kernel, with full precision and the defaults of the specialisation constants.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether instructions keep the module's source lines, so that the simulator can name them. The code is the same.
    pub fn source_lines(mut self, source_lines: bool) -> Self {
        self.source_lines = source_lines;
        self
    }

    /// Translates this kernel alone. What the others use need not be supported.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernel = Some(name.into());
        self
    }

    /// OpenCL's `-cl-fast-relaxed-math`: [`Options::unsafe_math`] and [`Options::finite_math_only`].
    pub fn fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// OpenCL's `-cl-unsafe-math-optimizations`: the short forms of division and of the math functions, with
    /// [`Options::mad_enable`], [`Options::no_signed_zeros`] and [`Options::denorms_are_zero`].
    pub fn unsafe_math(self, unsafe_math: bool) -> Self {
        Self { unsafe_math, ..self }
    }

    /// OpenCL's `-cl-mad-enable`: products fuse with sums even in a kernel that says `ContractionOff`.
    pub fn mad_enable(self, mad_enable: bool) -> Self {
        Self { mad_enable, ..self }
    }

    /// OpenCL's `-cl-no-signed-zeros`: a result of zero may have either sign, so `x + 0` is `x`.
    pub fn no_signed_zeros(self, no_signed_zeros: bool) -> Self {
        Self { no_signed_zeros, ..self }
    }

    /// OpenCL's `-cl-finite-math-only`: no operand or result is infinite or NaN, so `x - x` is 0.
    pub fn finite_math_only(self, finite_math_only: bool) -> Self {
        Self { finite_math_only, ..self }
    }

    /// OpenCL's `-cl-denorms-are-zero`: `f32` denormals may count as zero, which shortens some math functions.
    pub fn denorms_are_zero(self, denorms_are_zero: bool) -> Self {
        Self { denorms_are_zero, ..self }
    }

    /// OpenCL's `-cl-fp32-correctly-rounded-divide-sqrt`. It holds whatever the other options allow.
    pub fn correctly_rounded_divide_sqrt(self, correctly_rounded_divide_sqrt: bool) -> Self {
        Self { correctly_rounded_divide_sqrt, ..self }
    }

    /// Turns on the one of the options above that `clBuildProgram` calls `name`, if there is one.
    pub fn build_option(self, name: &str) -> Self {
        match name {
            "-cl-fast-relaxed-math" => self.fast_math(true),
            "-cl-unsafe-math-optimizations" => self.unsafe_math(true),
            "-cl-mad-enable" => self.mad_enable(true),
            "-cl-no-signed-zeros" => self.no_signed_zeros(true),
            "-cl-finite-math-only" => self.finite_math_only(true),
            "-cl-denorms-are-zero" => self.denorms_are_zero(true),
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.correctly_rounded_divide_sqrt(true),
            _ => self,
        }
    }

    /// Gives the math functions OpenCL's full precision everywhere. Without it, shaders get the short forms.
    pub fn exact_math(self, exact_math: bool) -> Self {
        Self { exact_math, ..self }
    }

    /// Checks each index into a shader's buffers and push constants: out of range, a read or an atomic operation gives
    /// zero and nothing is written.
    pub fn robust_buffers(mut self, robust: bool) -> Self {
        self.robust_buffers = robust;
        self
    }

    /// Gives a value to the specialisation constant whose `SpecId` is `id`. If the module has none, it is ignored, as
    /// in Vulkan; [`translate_each`](crate::translate_each) reports that.
    pub fn specialize(mut self, id: u32, value: impl Into<Constant>) -> Self {
        self.constants.push((id, value.into()));
        self
    }

    pub(crate) fn is_unsafe_math(&self) -> bool {
        self.unsafe_math || self.fast_math
    }

    pub(crate) fn forces_contraction(&self) -> bool {
        self.mad_enable || self.is_unsafe_math()
    }

    /// A kernel with no parameters yet, and the liberties that these options give to the optimiser.
    pub(crate) fn relaxed_kernel(&self) -> Kernel {
        let mut kernel = Kernel::default();
        kernel.no_signed_zeros = self.no_signed_zeros || self.is_unsafe_math();
        kernel.finite_math = self.finite_math_only || self.fast_math;
        kernel.flush_denormals = self.denorms_are_zero || self.is_unsafe_math();
        kernel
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
