//! Regions: which element each lane reads or writes.

/// `<vertical;width,horizontal>`, in elements: lanes form rows of `width`, `horizontal` apart within a row, and rows
/// start `vertical` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    vertical: u8,
    width: u8,
    horizontal: u8,
}

/// The vertical stride of a region whose rows each have their own address.
const ADDRESSED: u8 = u8::MAX;

impl Region {
    /// `<0;1,0>`: every lane gets the same element.
    pub const SCALAR: Self = Self::linear(0);
    /// `<1,0>`: every lane has its own address register.
    pub const PER_LANE: Self = Self::addressed_rows(1, 0);

    /// `<vertical;width,horizontal>`. A width of 0 is taken as 1.
    #[inline]
    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width: if width == 0 { 1 } else { width }, horizontal }
    }

    /// `<stride;1,0>`: lane `n` gets element `n * stride`. Every destination has this form.
    #[inline]
    pub const fn linear(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    /// `<width,horizontal>`, for an indirect source: row `n` starts at the `n`th address from the operand's first.
    #[inline]
    pub const fn addressed_rows(width: u8, horizontal: u8) -> Self {
        Self::new(ADDRESSED, width, horizontal)
    }

    /// The distance between rows, or `None` where each row has its own address.
    #[inline]
    pub const fn vertical(self) -> Option<u8> {
        if self.vertical == ADDRESSED { None } else { Some(self.vertical) }
    }

    /// The lanes in a row.
    #[inline]
    pub const fn width(self) -> u8 {
        self.width
    }

    /// The distance between the elements of a row.
    #[inline]
    pub const fn horizontal(self) -> u8 {
        self.horizontal
    }

    /// Whether every lane gets the same element.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.vertical == 0 && (self.horizontal == 0 || self.width == 1)
    }

    /// The distance between neighbouring lanes' elements, if it is the same for all of `lanes` lanes.
    #[inline]
    pub const fn stride(self, lanes: u8) -> Option<u8> {
        if self.vertical == ADDRESSED {
            None
        } else if self.width == 1 {
            Some(self.vertical)
        } else if lanes <= self.width || self.vertical as u32 == self.width as u32 * self.horizontal as u32 {
            Some(self.horizontal)
        } else {
            None
        }
    }

    /// The element of `lane`, counted from the operand's first, or from its row's address if it has one.
    #[inline(always)]
    pub const fn element(self, lane: u32) -> u32 {
        if self.width <= 1 && self.vertical != ADDRESSED {
            return lane.saturating_mul(self.vertical as u32);
        }
        // Widths that can be encoded are powers of two.
        let (row, column) = (lane >> (self.width as u32 | 1).ilog2(), lane & (self.width as u32 - 1));
        let vertical = if self.vertical == ADDRESSED { 0 } else { self.vertical as u32 };
        row.saturating_mul(vertical).saturating_add(column * self.horizontal as u32)
    }
}
