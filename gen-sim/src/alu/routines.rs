//! The most common instructions each have a *routine*: a loop over a gang, with no choice of operation or operands
//! left in it.

use fearless_simd::{Simd, i32x8, i32x16, i64x8};

use super::Alu;
use super::operation::Operation::{self, Float, Integer};
use super::operation::{FloatOp, IntegerOp};
use super::vectors::{Form, Part, Shape, Slot};
use crate::registers::Gang;
use crate::vector::is_wide;

const NONE: Form = Form { row: false, scalar: false, constant: false };
const ROW: Form = Form { row: true, ..NONE };
const SCALAR: Form = Form { scalar: true, ..NONE };
const CONSTANT: Form = Form { constant: true, ..NONE };
const ANY: Form = Form { row: true, scalar: true, constant: true };

/// The number of a routine. Each line of the table has one for each [`Shape`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Routine(u8);

impl Routine {
    /// For an instruction that has none.
    pub const GENERAL: Self = Self(u8::MAX);

    /// The first that suits.
    pub fn find(operation: Operation, sources: [Slot; 3], shape: Shape) -> Self {
        let suits = |forms: &[Form; 3]| forms.iter().zip(sources).all(|(form, slot)| form.covers(slot));
        let line = TABLE.iter().position(|(own, forms)| *own == operation && suits(forms));
        line.map_or(Self::GENERAL, |line| Self::new(line, shape))
    }

    #[inline(always)]
    fn new(line: usize, shape: Shape) -> Self {
        Self(3 * line as u8 + shape as u8)
    }
}

macro_rules! routines {
    ($($operation:expr => $($forms:expr),+;)*) => {
        const TABLE: &[(Operation, [Form; 3])] = &[$($(($operation, $forms),)+)*];

        impl Alu {
            /// Computes an instruction's first vector as [`Alu::compute_vector`] does, by its routine if it has one.
            /// The tests become one jump through a table.
            #[inline(always)]
            pub(super) fn run_routine<S: Simd>(&self, simd: S, shape: Shape, part: Part, gang: &mut Gang<'_>) -> u32 {
                // A closure that held the whole `part` would load two fields at once, and wait for their stores.
                let Part { modes, to, lanes, .. } = part;
                // Each routine is optimised as a function of its own. All in one take minutes to compile.
                macro_rules! run {
                    ($vector:ident, $own_operation:expr, $own_forms:expr) => {
                        simd.vectorize(
                            #[inline(always)]
                            move || {
                                let part = Part { modes, offset: 0, to, lanes };
                                self.compute_each::<S, $vector<S>>(simd, $own_operation, $own_forms, part, gang)
                            },
                        )
                    };
                }
                if const { is_wide::<S>() } {
                    let mut line = 0;
                    $($(
                        if self.routine == Routine::new(line, Shape::Dwords8) {
                            return run!(i32x8, $operation, $forms);
                        } else if self.routine == Routine::new(line, Shape::Dwords16) {
                            return run!(i32x16, $operation, $forms);
                        } else if self.routine == Routine::new(line, Shape::Qwords8) {
                            return run!(i64x8, $operation, $forms);
                        }
                        line += 1;
                    )+)*
                    debug_assert_eq!(line, TABLE.len());
                }
                self.compute_vector(simd, shape, self.recipe.operation, part, gang)
            }
        }
    };
}

routines! {
    Integer(IntegerOp::Move) => [ROW, NONE, NONE], [ANY, NONE, NONE];
    Integer(IntegerOp::And) => [ROW, ROW, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::Or) => [ROW, ROW, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::Xor) => [ROW, ROW, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::ShiftLeft) => [ROW, CONSTANT, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::ShiftRightLogical) => [ROW, CONSTANT, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::Add) =>
        [ROW, ROW, NONE], [ROW, CONSTANT, NONE], [ROW, SCALAR, NONE], [SCALAR, ROW, NONE], [ANY, ANY, NONE];
    Integer(IntegerOp::RotateLeft) => [ROW, CONSTANT, NONE];
    Integer(IntegerOp::Compare) => [ANY, ANY, NONE];
    Integer(IntegerOp::Select) => [ROW, ROW, NONE];
    Integer(IntegerOp::Multiply) => [ANY, ANY, NONE];
    Float(FloatOp::AddProduct) => [ROW, ROW, ROW], [ANY, ANY, ANY];
}
