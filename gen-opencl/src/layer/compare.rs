//! Comparing two compilers' results.

use gen_zebin::ChannelType;

use crate::bytes::number;

/// What memory is an array of.
#[derive(Clone, Copy)]
pub(super) struct Element {
    bytes: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Exact,
    /// A normalised integer, which is a rounded float.
    Fixed {
        is_signed: bool,
    },
    Float,
}

impl Element {
    pub const BYTE: Self = Self { bytes: 1, kind: Kind::Exact };

    /// For a pointer's type in OpenCL C, such as `float4*`. A struct counts as bytes.
    pub fn of_type(name: &str) -> Self {
        let (bytes, kind) = match name.trim_end_matches(|it: char| it == '*' || it.is_ascii_digit()) {
            "half" => (2, Kind::Float),
            "float" => (4, Kind::Float),
            "double" => (8, Kind::Float),
            "short" | "ushort" => (2, Kind::Exact),
            "int" | "uint" => (4, Kind::Exact),
            "long" | "ulong" => (8, Kind::Exact),
            _ => return Self::BYTE,
        };
        Self { bytes, kind }
    }

    /// For an image's `cl_channel_type`.
    pub fn of_channel(number: u32) -> Self {
        let Some(&channel) = ChannelType::ALL.iter().find(|&&channel| channel as u32 == number) else {
            return Self::BYTE;
        };
        let kind = match channel {
            ChannelType::Half | ChannelType::Float => Kind::Float,
            ChannelType::Unorm8 | ChannelType::Unorm16 => Kind::Fixed { is_signed: false },
            ChannelType::Snorm8 | ChannelType::Snorm16 => Kind::Fixed { is_signed: true },
            _ => Kind::Exact,
        };
        Self { bytes: channel.bytes() as usize, kind }
    }

    /// How many steps lie between two values that differ, if they can be near each other. All NaNs are alike.
    fn distance(self, a: u64, b: u64) -> Option<u64> {
        let sign = 1 << (8 * self.bytes - 1);
        let infinity = match self.bytes {
            2 => 0x7c00,
            4 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        let rank = |bits: u64| if bits & sign == 0 { bits.cast_signed() } else { -(bits ^ sign).cast_signed() };
        match (self.kind, [a, b].map(|bits| bits & !sign > infinity)) {
            (Kind::Fixed { is_signed: false }, _) => Some(a.abs_diff(b)),
            (Kind::Fixed { is_signed: true }, _) => Some((a ^ sign).abs_diff(b ^ sign)),
            (Kind::Float, [true, true]) => Some(0),
            (Kind::Float, [false, false]) => Some(rank(a).abs_diff(rank(b))),
            _ => None,
        }
    }

    fn show(self, bits: u64) -> String {
        match (self.kind, self.bytes) {
            (Kind::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Kind::Float, 8) => format!("{:?}", f64::from_bits(bits)),
            _ => format!("{bits:#x}"),
        }
    }

    /// In words, how `ours` is more than `tolerance` steps from `theirs`.
    pub fn difference(self, ours: &[u8], theirs: &[u8], tolerance: u64) -> Option<String> {
        let pairs = ours.chunks(self.bytes).zip(theirs.chunks(self.bytes)).enumerate().filter(|(_, (a, b))| a != b);
        let pairs = pairs.map(|(index, (a, b))| (index, number(a), number(b), self.distance(number(a), number(b))));
        let mut wrong = pairs.filter(|(.., distance)| distance.is_none_or(|it| it > tolerance));
        let (index, a, b, first) = wrong.next()?;
        let (count, worst) =
            wrong.fold((1, first), |(count, worst), (.., it)| (count + 1, worst.zip(it).map(|(a, b)| a.max(b))));
        let (all, worst) =
            (ours.len().div_ceil(self.bytes), worst.map_or(String::new(), |it| format!(", by up to {it} ULP")));
        Some(format!(
            "{count} of {all} elements{worst}: the first is [{index}], {} for the runtime's {}",
            self.show(a),
            self.show(b)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_may_differ_within_the_tolerance_and_integers_may_not() {
        let bytes = |values: [f32; 4]| values.map(f32::to_le_bytes).concat();
        let (ours, theirs) =
            (bytes([f32::NAN, 0.0, 1.0, 2.0]), bytes([-f32::NAN, -0.0, 1f32.next_up(), 2f32.next_up().next_up()]));
        let float = Element::of_type("float4*");
        assert_eq!(float.difference(&ours, &theirs, 2), None);
        assert_eq!(
            float.difference(&ours, &theirs, 0).unwrap(),
            "2 of 4 elements, by up to 2 ULP: the first is [2], 1.0 for the runtime's 1.0000001"
        );
        assert!(Element::of_type("uint*").difference(&ours, &theirs, 2).unwrap().starts_with("4 of 4 elements: "));
        assert!(float.difference(&bytes([f32::NAN; 4]), &bytes([f32::INFINITY; 4]), u64::MAX).is_some());
        assert_eq!(Element::of_channel(ChannelType::Snorm8 as u32).difference(&[0xff], &[0], 1), None);
    }
}
