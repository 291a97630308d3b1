//! The table of intrinsics: operations with any number of operands and results.
//!
//! A row gives the name, the signature and the effects, none of which has a default. The builder, the verifier, the
//! text form and the passes all read the table, so a new intrinsic needs only its row, its meaning in `eval.rs` or the
//! interpreter, and its lowering.

use crate::{Effects, Type};

/// `(I32, F32)`, or `[I32; 4]`.
macro_rules! types {
    (($($ty:ident),*)) => { &[$(Type::$ty),*] };
    ([$ty:ident; $count:literal]) => { &[Type::$ty; $count] };
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $name:literal $params:tt $(+ $more:literal)? -> $results:tt, $($effect:ident)|+;)*) => {
        /// An operation that [`Builder::intrinsic`](crate::Builder::intrinsic) appends.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            /// Every intrinsic.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The types of the operands that it always has.
            pub const fn params(self) -> &'static [Type] {
                match self {
                    $(Self::$variant => types!($params),)*
                }
            }

            /// How many more operands it may have, each an `i32`.
            pub const fn optional_params(self) -> usize {
                match self {
                    $(Self::$variant => 0 $(+ $more)?,)*
                }
            }

            /// The types of its results.
            pub const fn results(self) -> &'static [Type] {
                match self {
                    $(Self::$variant => types!($results),)*
                }
            }

            /// What it does besides giving those.
            #[inline]
            pub const fn effects(self) -> Effects {
                match self {
                    $(Self::$variant => Effects::NONE$(.union(Effects::$effect))+,)*
                }
            }
        }
    };
}

intrinsics! {
    /// `c` plus the dot product of the four signed bytes of `a` and of `b`. The sum wraps.
    Dot4S "dot4_s" (I32, I32, I32) -> (I32), NONE;
    /// As [`Intrinsic::Dot4S`], of unsigned bytes.
    Dot4U "dot4_u" (I32, I32, I32) -> (I32), NONE;
    /// As [`Intrinsic::Dot4S`], with the bytes of `b` unsigned.
    Dot4SU "dot4_su" (I32, I32, I32) -> (I32), NONE;
    /// `a`, with the `d` bits from bit `c` up replaced by the low bits of `b`. `c` and `d` are taken modulo 32.
    BitInsert "bit_insert" (I32, I32, I32, I32) -> (I32), NONE;
    /// The low and the high half of the signed product.
    MulWideS "mul_wide_s" (I32, I32) -> (I32, I32), NONE;
    /// The low and the high half of the unsigned product.
    MulWideU "mul_wide_u" (I32, I32) -> (I32, I32), NONE;
    /// The nearest `bfloat16`, which is the high half of an `f32`. A NaN stays one.
    ToBfloat "to_bfloat" (F32) -> (I16), NONE;

    /// Of two constant [factors](crate::matrix::Factor), the right matrix's column in 8 dwords, and for each of 1 to 8
    /// rows the left matrix's part and a sum: each row's sum, plus its product with the column.
    ///
    /// The whole sub-group runs it, at the width that the target's matrix unit has. A row is 32 bytes, of which each
    /// work-item has its equal share in the low bits of its part. Sums of floats are the bits of an `f32`, and are
    /// rounded in any order.
    MatrixMad "matrix_mad" [I32; 12] + 14 -> [I32; 8], CONVERGENT;
    /// Of a matrix in global memory, a column, a row and a constant [rectangle](crate::matrix::Rectangle): the
    /// work-item's values of that, which are 0 outside the matrix.
    ///
    /// A matrix is its address, a multiple of 64; its width in bytes, a multiple of 4 from 64 up; its height; and its
    /// pitch, a multiple of 16. The column starts a dword. A whole sub-group of 16 runs it with the same operands.
    RectangleRead "rectangle_read" (Ptr, I32, I32, I32, I32, I32, I32, I32, I32, I32, I32) -> [I32; 128], READS | CONVERGENT;
    /// As [`Intrinsic::RectangleRead`], followed by the values: writes what lies within the matrix.
    RectangleWrite "rectangle_write" (Ptr, I32, I32, I32, I32, I32, I32, I32, I32, I32, I32) + 8 -> (), WRITES | CONVERGENT;
    /// As [`Intrinsic::RectangleRead`], into the caches alone. It counts as a write, so that it stays where it is.
    RectanglePrefetch "rectangle_prefetch" (Ptr, I32, I32, I32, I32, I32, I32, I32, I32, I32, I32) -> (), WRITES | CONVERGENT;

    /// Of an image: its texels along each [coordinate](crate::ImageType::coordinates), and 1 for those that it lacks.
    ImageSize "image_size" (I32) -> [I32; 3], NONE;
    /// Of an image: OpenCL's numbers for its channel order and its channel type.
    ImageFormat "image_format" (I32) -> [I32; 2], NONE;
    /// Of an image and three coordinates: the red, green, blue and alpha of that texel, or outside the image those of
    /// the border. They are integers if the format holds those, and else the bits of floats.
    ///
    /// A write to the image is seen only after a [`Fence::Group`](crate::Fence::Group). But in a shader's image, which
    /// has a [binding](crate::Param::binding), a work-item sees its own at once.
    ImageRead "image_read" [I32; 4] -> [I32; 4], READS;
    /// Of an image of floats, a sampler and three coordinates: the colour there. A layer is rounded and clamped.
    ImageSample "image_sample" (I32, I32, F32, F32, F32) -> [F32; 4], READS;
    /// As [`Intrinsic::ImageSample`], for an image of integers and a sampler that is not linear.
    ImageSampleInt "image_sample_int" (I32, I32, F32, F32, F32) -> [I32; 4], READS;
    /// Of an image, three coordinates and four channels: writes that texel, if it is inside. Each channel becomes the
    /// nearest value of the format.
    ImageWrite "image_write" [I32; 8] -> (), WRITES;
    /// Of a 2D image, `x` in bytes, `y`, an element's size of 1, 2 or 4 bytes, and a width in elements and a height:
    /// the block there, as it is stored. Beyond the image, the texels of its edge repeat.
    ///
    /// The whole sub-group runs it with the same operands, the last three of which are constants, or the sub-group's
    /// width. `x` and a row's bytes are multiples of 4. With the rows padded to a power of two, element
    /// `n × sub-group width + lane` is result `n`; padding is unspecified.
    ImageBlockRead "image_block_read" [I32; 6] -> [I32; 16], READS | CONVERGENT;
    /// As [`Intrinsic::ImageBlockRead`], followed by 1, 2, 4, 8 or 16 elements: writes those that lie within the block
    /// and the image.
    ImageBlockWrite "image_block_write" [I32; 6] + 16 -> (), WRITES | CONVERGENT;

    /// The address of the global memory in which `printf` leaves its records for the host.
    PrintfBuffer "printf_buffer" () -> (Ptr), NONE;
    /// The number by which the host knows the string at a pointer into a constant variable.
    PrintfString "printf_string" (Ptr) -> (I64), NONE;

    /// Of the number of a shared function, a descriptor and a payload: sends that message for the active work-items,
    /// and gives the reply. It may do anything to memory, and no access moves across it.
    ///
    /// The kernel requires sub-groups of 8 or 16. The first two operands are constants. Each other operand and each
    /// result is the next dword for every lane, so a register or two; the descriptor says how many registers count. The
    /// kernel's images are the first entries of the binding table, in their order.
    Send "send" [I32; 2] + 15 -> [I32; 16], READS | WRITES | SYNCHRONISES | CONVERGENT;
    /// As [`Intrinsic::Send`], for a message that at most reads memory. It goes if its reply is not used.
    SendRead "send_read" [I32; 2] + 15 -> [I32; 16], READS | CONVERGENT;
}

impl Intrinsic {
    /// Whether its first operand is an image.
    pub const fn takes_image(self) -> bool {
        use Intrinsic::*;
        matches!(self, ImageSize | ImageFormat | ImageRead | ImageWrite | ImageBlockRead | ImageBlockWrite)
            || self.takes_sampler()
    }

    /// Whether it moves a rectangle of a matrix.
    pub const fn takes_rectangle(self) -> bool {
        matches!(self, Self::RectangleRead | Self::RectangleWrite | Self::RectanglePrefetch)
    }

    /// Whether its second operand is a sampler.
    pub const fn takes_sampler(self) -> bool {
        matches!(self, Self::ImageSample | Self::ImageSampleInt)
    }

    /// The types that it takes if it is given `count` operands, or as near to that as it can have.
    pub(crate) fn operand_types(self, count: usize) -> impl Iterator<Item = Type> {
        let more = count.saturating_sub(self.params().len()).min(self.optional_params());
        self.params().iter().copied().chain(core::iter::repeat_n(Type::I32, more))
    }

    /// The type of its instruction. That is the result itself if there is one; several are each read with
    /// [`Op::CallResult`](crate::Op::CallResult).
    pub const fn ty(self) -> Type {
        if let &[only] = self.results() { only } else { Type::Void }
    }
}
