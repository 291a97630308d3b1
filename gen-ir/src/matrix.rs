//! The operands of the intrinsics that multiply matrices and move their rectangles.

/// The bytes of a row of the left factor, and of a column of the right one.
pub const FACTOR_BYTES: u32 = 32;

/// The type of a factor of [`Intrinsic::MatrixMad`](crate::Intrinsic::MatrixMad), whose operand is `factor as u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Factor {
    I8,
    U8,
    I4,
    U4,
    F16,
    Bfloat16,
}

impl Factor {
    /// The two that these operands name, if they can be multiplied: integers of one size, or floats of one type.
    pub fn pair(left: u32, right: u32) -> Option<[Self; 2]> {
        let all = [Self::I8, Self::U8, Self::I4, Self::U4, Self::F16, Self::Bfloat16];
        let (left, right) = (*all.get(left as usize)?, *all.get(right as usize)?);
        (left == right || !left.is_float() && left.bits() == right.bits()).then_some([left, right])
    }

    /// The size of an element.
    pub const fn bits(self) -> u32 {
        match self {
            Self::I4 | Self::U4 => 4,
            Self::I8 | Self::U8 => 8,
            Self::F16 | Self::Bfloat16 => 16,
        }
    }

    /// Whether the sums are `f32`, rather than `i32`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bfloat16)
    }
}

/// How a [`Rectangle`]'s elements are put into lines. The operand is `arrangement as u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrangement {
    /// A line is a row.
    Rows,
    /// A line is a column. The elements have 4 bytes, and there is one rectangle of up to 8 columns.
    Columns,
    /// A line has a dword for each column, with its elements from 2 or 4 rows: as a right factor has them.
    Packed,
}

/// What [`Intrinsic::RectangleRead`](crate::Intrinsic::RectangleRead) and its kin move.
///
/// Each line is padded with zeros to a power of two, and the lines follow each other. Work-items take that in turns: an
/// element each, or if a line has more than they are, an equal share of it, up to a dword. That is one value. Each
/// rectangle starts a new round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rectangle {
    /// The size of an element: 1, 2 or 4.
    pub element_bytes: u32,
    /// Its width in elements, which is whole dwords.
    pub columns: u32,
    /// Its height, up to 32.
    pub rows: u32,
    /// How many lie side by side: 1, 2 or 4, and up to 64 bytes in all.
    pub count: u32,
    /// What its lines are.
    pub arrangement: Arrangement,
}

/// Where the work-items' values lie, among a [`Rectangle`]'s lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// Which of the rectangles.
    pub rectangle: u32,
    /// The byte of its lines at which the first work-item's value starts.
    pub start: u32,
    /// The size of a value. The next work-item's follows it.
    pub bytes: u32,
}

impl Rectangle {
    /// The sub-group's width.
    pub const LANES: u32 = 16;
    /// The intrinsics' operands that describe one.
    pub const OPERANDS: core::ops::Range<usize> = 6..11;

    /// The one that those operands describe, if there is one.
    pub fn new([element_bytes, columns, rows, count, arrangement]: [u32; 5]) -> Option<Self> {
        let arrangement = *[Arrangement::Rows, Arrangement::Columns, Arrangement::Packed].get(arrangement as usize)?;
        let this = Self { element_bytes, columns, rows, count, arrangement };
        let is_small = [element_bytes, count].iter().all(|it| matches!(it, 1 | 2 | 4))
            && (1..=64).contains(&columns)
            && (1..=32).contains(&rows);
        let suits = || match arrangement {
            Arrangement::Rows => true,
            Arrangement::Columns => element_bytes == 4 && count == 1 && columns <= 8,
            Arrangement::Packed => element_bytes < 4 && columns <= Self::LANES,
        };
        let row_bytes = || element_bytes * columns;
        (is_small && row_bytes().is_multiple_of(4) && row_bytes() * count <= 64 && suits()).then_some(this)
    }

    /// Whether it can be written: alone, in rows, and with up to 8 of those.
    pub fn is_writable(self) -> bool {
        self.arrangement == Arrangement::Rows && self.count == 1 && self.rows <= 8
    }

    /// The size of a line's element, the elements of a padded line, and the lines.
    fn lines(self) -> [u32; 3] {
        match self.arrangement {
            Arrangement::Rows => [self.element_bytes, self.columns.next_power_of_two(), self.rows],
            Arrangement::Columns => [self.element_bytes, self.rows.next_power_of_two(), self.columns],
            Arrangement::Packed => [4, self.columns.next_power_of_two(), (self.rows * self.element_bytes).div_ceil(4)],
        }
    }

    /// The size of one rectangle's lines.
    pub fn bytes(self) -> u32 {
        self.lines().iter().product()
    }

    /// Each of a work-item's values, in order.
    pub fn shares(self) -> impl Iterator<Item = Share> + Clone {
        let [element, length, _] = self.lines();
        let bytes = (element * length.div_ceil(Self::LANES)).min(4);
        let starts = (0..self.bytes()).step_by((bytes * Self::LANES) as usize);
        (0..self.count).flat_map(move |rectangle| starts.clone().map(move |start| Share { rectangle, start, bytes }))
    }

    /// The row of a byte of the lines, and its byte in that row, unless it is padding.
    pub fn place(self, byte: u32) -> Option<(u32, u32)> {
        let ([element, length, _], size) = (self.lines(), self.element_bytes);
        let (line, along, within) = (byte / element / length, byte / element % length, byte % element);
        let (row, column) = match self.arrangement {
            Arrangement::Rows => (line, along),
            Arrangement::Columns => (along, line),
            Arrangement::Packed => ((line * 4 + within) / size, along),
        };
        (row < self.rows && column < self.columns).then_some((row, column * size + within % size))
    }
}
