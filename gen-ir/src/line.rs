//! Source lines, as instructions carry them.

use core::num::NonZeroU16;

/// A place in the source, by its number in a [`Module`](crate::Module). The text form has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line(NonZeroU16);

impl Line {
    /// Its number, counted from 1 in the order of [`Module::add_line`](crate::Module::add_line). It is not the line
    /// of the source file, which [`Module::position`](crate::Module::position) gives.
    #[inline]
    pub const fn number(self) -> u32 {
        self.0.get() as u32
    }

    /// Undoes [`Line::number`]. Gives `None` for a number that no line can have, such as 0.
    ///
    /// ```
    /// use gen_ir::Line;
    ///
    /// assert_eq!(Line::from_number(7).map(Line::number), Some(7));
    /// assert_eq!(Line::from_number(0), None);
    /// assert_eq!(Line::from_number(65_537), None);
    /// ```
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        NonZeroU16::new(number.try_into().ok()?).map(Self)
    }
}
