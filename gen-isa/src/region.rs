//! Regions: which element each lane reads or writes.

/// `<vertical;width,horizontal>`, in elements: lanes form rows of `width`, `horizontal` apart within a row, and rows
/// start `vertical` apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// The index and the three numbers are the bytes of one word, so that they are moved and compared as one.
pub struct Region(u32);

/// The vertical stride of a region whose rows each have their own address.
const ADDRESSED: u8 = u8::MAX;

/// What an instruction can state. A [`Region::index`] has a position in each list, in 3, 3 and 2 bits.
const VERTICALS: &[u8] = &[0, 1, 2, 4, 8, 16, 32, ADDRESSED];
const WIDTHS: &[u8] = &[1, 2, 4, 8, 16];
const HORIZONTALS: &[u8] = &[0, 1, 2, 4];
const NO_INDEX: u8 = u8::MAX;

/// What each value adds to an index: its position in `values`, moved up by `shift`.
const fn index_bits(values: &[u8], shift: u32) -> [u8; 256] {
    let (mut bits, mut at) = ([NO_INDEX; 256], 0);
    while at < values.len() {
        bits[values[at] as usize] = (at as u8) << shift;
        at += 1;
    }
    bits
}

const INDEX_BITS: &[[u8; 256]; 3] = &[index_bits(VERTICALS, 5), index_bits(WIDTHS, 2), index_bits(HORIZONTALS, 0)];

/// By index: the stride of a region that has one at any width, or else [`UNEVEN`].
const STRIDES: &[u8; 256] = &{
    let (mut strides, mut index) = ([UNEVEN; 256], 0);
    while index < strides.len() {
        if let Some(region) = Region::from_index(index as u8)
            && let Some(stride) = region.stride_by_rows(u8::MAX)
        {
            strides[index] = stride;
        }
        index += 1;
    }
    strides
};
const UNEVEN: u8 = u8::MAX;

impl Region {
    /// `<0;1,0>`: every lane gets the same element.
    pub const SCALAR: Self = Self::linear(0);
    /// `<1;1,0>`: lane `n` gets element `n`.
    pub const PACKED: Self = Self::linear(1);
    /// `<1,0>`: every lane has its own address register.
    pub const PER_LANE: Self = Self::addressed_rows(1, 0);

    /// `<vertical;width,horizontal>`. A width of 0 is taken as 1.
    #[inline]
    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        let (width, [verticals, widths, horizontals]) = (if width == 0 { 1 } else { width }, INDEX_BITS);
        let index = verticals[vertical as usize] | widths[width as usize] | horizontals[horizontal as usize];
        Self(u32::from_le_bytes([index, vertical, width, horizontal]))
    }

    /// The region that has this [index](Region::index), if an instruction can state one.
    pub const fn from_index(index: u8) -> Option<Self> {
        let (vertical, width, horizontal) = (index as usize >> 5, index as usize >> 2 & 7, index as usize & 3);
        if width >= WIDTHS.len() {
            return None;
        }
        Some(Self::new(VERTICALS[vertical], WIDTHS[width], HORIZONTALS[horizontal]))
    }

    /// A key for tables. Each region that an instruction can state has its own, and all others share one.
    #[inline]
    pub const fn index(self) -> u8 {
        self.byte(0)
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
        if self.row_stride() == ADDRESSED { None } else { Some(self.row_stride()) }
    }

    /// The same, or [`ADDRESSED`].
    #[inline]
    const fn row_stride(self) -> u8 {
        self.byte(1)
    }

    #[inline(always)]
    pub(crate) const fn word(self) -> u32 {
        self.0
    }

    #[inline(always)]
    const fn byte(self, at: u32) -> u8 {
        (self.0 >> (8 * at)) as u8
    }

    /// The lanes in a row.
    #[inline]
    pub const fn width(self) -> u8 {
        self.byte(2)
    }

    /// The distance between the elements of a row.
    #[inline]
    pub const fn horizontal(self) -> u8 {
        self.byte(3)
    }

    /// Whether every lane gets the same element.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.row_stride() == 0 && (self.horizontal() == 0 || self.width() == 1)
    }

    /// The distance between neighbouring lanes' elements, if it is the same for all of `lanes` lanes.
    #[inline(always)]
    pub const fn stride(self, lanes: u8) -> Option<u8> {
        if let Some(stride) = self.even_stride() { Some(stride) } else { self.stride_by_rows(lanes) }
    }

    /// The stride of a region that an instruction can state, if it has one at any width. Nearly all do.
    #[inline(always)]
    pub const fn even_stride(self) -> Option<u8> {
        match STRIDES[self.index() as usize] {
            UNEVEN => None,
            stride => Some(stride),
        }
    }

    #[cold]
    #[inline]
    const fn stride_by_rows(self, lanes: u8) -> Option<u8> {
        if self.row_stride() == ADDRESSED {
            None
        } else if self.width() == 1 {
            Some(self.row_stride())
        } else if lanes <= self.width() || self.row_stride() as u32 == self.width() as u32 * self.horizontal() as u32 {
            Some(self.horizontal())
        } else {
            None
        }
    }

    /// The element of `lane`, counted from the operand's first, or from its row's address if it has one.
    #[inline(always)]
    pub const fn element(self, lane: u32) -> u32 {
        match self.even_stride() {
            Some(stride) => lane.saturating_mul(stride as u32),
            None => self.element_by_rows(lane),
        }
    }

    #[cold]
    #[inline]
    const fn element_by_rows(self, lane: u32) -> u32 {
        if self.width() <= 1 && self.row_stride() != ADDRESSED {
            return lane.saturating_mul(self.row_stride() as u32);
        }
        // Widths that can be encoded are powers of two.
        let (row, column) = (lane >> (self.width() as u32 | 1).ilog2(), lane & (self.width() as u32 - 1));
        let vertical = if self.row_stride() == ADDRESSED { 0 } else { self.row_stride() as u32 };
        row.saturating_mul(vertical).saturating_add(column * self.horizontal() as u32)
    }
}

impl core::fmt::Debug for Region {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let [_, vertical, width, horizontal] = &self.0.to_le_bytes();
        f.debug_struct("Region")
            .field("vertical", vertical)
            .field("width", width)
            .field("horizontal", horizontal)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_names_one_region() {
        let stated = (0..=u8::MAX).filter_map(|index| Some((index, Region::from_index(index)?)));
        assert_eq!(stated.clone().count(), VERTICALS.len() * WIDTHS.len() * HORIZONTALS.len());
        for (index, region) in stated {
            assert_eq!(region.index(), index);
            for lanes in 0..=64 {
                assert_eq!(region.stride(lanes), region.stride_by_rows(lanes));
                assert_eq!(region.element(lanes.into()), region.element_by_rows(lanes.into()));
            }
        }
        assert_eq!(Region::from_index(Region::linear(3).index()), None);
    }
}
