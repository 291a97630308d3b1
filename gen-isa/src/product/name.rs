//! A product's name, held in place so that the crate needs no allocator.

use core::fmt;

/// Twice the longest name of a part. What lies beyond is dropped.
const CAPACITY: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Name {
    bytes: [u8; CAPACITY],
    len: u8,
}

impl Name {
    /// In lower case, without separators and the words that vendors' lists add at will.
    pub(super) fn folded(mut name: &str) -> Self {
        const NOISE: [&str; 11] = [" ", "-", "_", ".", "(r)", "®", "(tm)", "™", "intel", "graphics", "gpu"];
        let characters = core::iter::from_fn(|| {
            let starts =
                |name: &str, with: &str| name.get(..with.len()).is_some_and(|it| it.eq_ignore_ascii_case(with));
            while let Some(noise) = NOISE.iter().find(|noise| starts(name, noise)) {
                name = &name[noise.len()..];
            }
            let first = name.chars().next()?;
            name = &name[first.len_utf8()..];
            Some(first.to_ascii_lowercase())
        });
        characters.collect()
    }

    pub(super) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

impl FromIterator<char> for Name {
    fn from_iter<I: IntoIterator<Item = char>>(characters: I) -> Self {
        let mut name = Self { bytes: [0; CAPACITY], len: 0 };
        for character in characters {
            let Some(room) = name.bytes[name.len.into()..].get_mut(..character.len_utf8()) else { break };
            name.len += character.encode_utf8(room).len() as u8;
        }
        name
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
