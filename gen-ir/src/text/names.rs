//! The spelling of operations, for the printer and the parser alike.

use core::fmt::{self, Display, Formatter};

use crate::{
    Access, AtomicOp, Axis, Builtin, Fence, FloatCond, ImageType, IntCond, Intrinsic, List, Op, Reduction, Space,
};

/// Something with a spelling: words joined by dots.
pub(super) trait Spelled: Copy {
    fn spell(self, f: &mut Formatter<'_>) -> fmt::Result;
    fn read(text: &str) -> Option<Self>;
}

/// Displays a spelling.
pub(super) struct Name<T>(pub(super) T);

impl<T: Spelled> Display for Name<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.spell(f)
    }
}

/// Spells an enum's plain variants, those with one field, and then the rest by hand.
macro_rules! spelled {
    ($ty:ident { $($plain:ident $name:literal)* } $({ $($holder:ident $prefix:literal)* })?
     $(else |$f:ident, $text:ident| { $($pattern:pat => $spell:expr,)* } $read:block)?) => {
        impl Spelled for $ty {
            fn spell(self, f: &mut Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$plain => f.write_str($name),)*
                    $($(Self::$holder(field) => write!(f, concat!($prefix, ".{}"), Name(field)),)*)?
                    $($($pattern => { let $f = f; $spell })*)?
                }
            }

            fn read(text: &str) -> Option<Self> {
                let found = match text.split_once('.').unwrap_or((text, "")) {
                    $(($name, _) if text == $name => Some(Self::$plain),)*
                    $($(($prefix, field) => Spelled::read(field).map(Self::$holder),)*)?
                    _ => None,
                };
                $(let found = found.or_else(|| { let $text = text; $read });)?
                found
            }
        }
    };
}

impl Spelled for u32 {
    fn spell(self, f: &mut Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }

    fn read(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

/// Alignment and volatility follow the operands, and are not part of the name.
impl Spelled for Access {
    fn spell(self, f: &mut Formatter<'_>) -> fmt::Result {
        self.space().spell(f)
    }

    fn read(text: &str) -> Option<Self> {
        Space::read(text).map(|space| Self::new(space, 1))
    }
}

spelled!(Axis { X "x" Y "y" Z "z" });
spelled!(Fence { None "none" Local "local" Group "group" Global "global" });
spelled!(ImageType {
    Image1d "image1d" Image1dArray "image1d_array" Image1dBuffer "image1d_buffer" Image2d "image2d"
    Image2dArray "image2d_array" Image2dDepth "image2d_depth" Image2dArrayDepth "image2d_array_depth" Image3d "image3d"
});
spelled!(FloatCond { Eq "eq" Ne "ne" Lt "lt" Le "le" Gt "gt" Ge "ge" });
spelled!(IntCond {
    Eq "eq" Ne "ne" LtS "lt_s" LeS "le_s" GtS "gt_s" GeS "ge_s" LtU "lt_u" LeU "le_u" GtU "gt_u" GeU "ge_u"
});
spelled!(Space {
    Global "global" Constant "constant" Local "local" Private "private" Generic "generic"
} else |f, _text| {
    Self::Lowered(memory) => write!(f, "lowered.{memory}"),
} {
    None
});
spelled!(AtomicOp {
    Add "add" Sub "sub" And "and" Or "or" Xor "xor" MinS "min_s" MinU "min_u" MaxS "max_s" MaxU "max_u"
    Exchange "exchange" CompareExchange "compare_exchange"
});
spelled!(Reduction {
    Add "add" Mul "mul" MinS "min_s" MinU "min_u" MaxS "max_s" MaxU "max_u" And "and" Or "or" Xor "xor"
    FAdd "fadd" FMul "fmul" FMin "fmin" FMax "fmax"
});
spelled!(Builtin {
    WorkDim "work_dim" Lane "lane" SubgroupWidth "subgroup_width" SubgroupId "subgroup_id"
} {
    LocalId "local_id" GroupId "group_id" LocalSize "local_size" NumGroups "num_groups" GlobalSize "global_size"
    GlobalOffset "global_offset" ActualLocalSize "actual_local_size"
});
spelled!(Op {
    Undef "undef" Select "select"
    Add "add" Sub "sub" Mul "mul" MulHiS "mul_hi_s" MulHiU "mul_hi_u" DivS "div_s" DivU "div_u" RemS "rem_s"
    RemU "rem_u" AddSatS "add_sat_s" AddSatU "add_sat_u" SubSatS "sub_sat_s" SubSatU "sub_sat_u" MinS "min_s"
    MinU "min_u" MaxS "max_s" MaxU "max_u" Abs "abs" And "and" Or "or" Xor "xor" Not "not" Shl "shl" ShrS "shr_s"
    ShrU "shr_u" Rotl "rotl" Clz "clz" Ctz "ctz" Popcount "popcount" BitReverse "bit_reverse"
    FAdd "fadd" FSub "fsub" FMul "fmul" FDiv "fdiv" Fma "fma" FNeg "fneg" FAbs "fabs" FMin "fmin" FMax "fmax"
    Floor "floor" Ceil "ceil" RoundZero "round_zero" RoundEven "round_even" Sqrt "sqrt" Rcp "rcp" Rsqrt "rsqrt"
    Exp2 "exp2" Log2 "log2" Sin "sin" Cos "cos"
    ZExt "zext" SExt "sext" Trunc "trunc" FConvert "fconvert" FToS "f_to_s" FToU "f_to_u" SToF "s_to_f" UToF "u_to_f"
    Bitcast "bitcast" Low "low" High "high" Pack "pack" PtrAdd "ptr_add"
    Any "any" All "all" Ballot "ballot" Shuffle "shuffle" BroadcastFirst "broadcast_first"
} {
    Param "param" Builtin "builtin" BufferSize "buffer_size" CallResult "result" ICmp "icmp"
    FCmp "fcmp" InSpace "in_space" Load "load" Store "store" Fence "fence" Barrier "barrier" Reduce "reduce"
    ScanInclusive "scan_inclusive" ScanExclusive "scan_exclusive"
} else |f, text| {
    Self::Atomic(op, space) => write!(f, "atomic.{}.{}", Name(op), Name(space)),
    Self::Const(bits) => write!(f, "{bits:#x}"),
    Self::SlotAddr(slot) => slot.fmt(f),
    Self::GlobalAddr(global) => global.fmt(f),
    Self::Lowered(provided) => write!(f, "lowered.{provided}"),
    Self::Intrinsic(which, _) => f.write_str(which.name()),
    Self::Phi(_) => f.write_str("phi"),
    Self::Call(callee, _) => write!(f, "call {callee}"),
} {
    if let Some(&which) = Intrinsic::ALL.iter().find(|which| which.name() == text) {
        return Some(Self::Intrinsic(which, List::default()));
    }
    let (op, space) = text.strip_prefix("atomic.")?.split_once('.')?;
    Some(Self::Atomic(AtomicOp::read(op)?, Space::read(space)?))
});
