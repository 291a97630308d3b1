//! A tape of random choices. Shrinking moves its bytes towards 0, which always picks the plainest alternative.

use alloc::vec::Vec;

pub(super) struct Choices {
    tape: Vec<u8>,
    used: usize,
    /// The state of a SplitMix64 generator, which goes on where the tape ends.
    state: u64,
}

impl Choices {
    pub(super) const COUNT: usize = 64;

    pub(super) fn new(tape: Vec<u8>) -> Self {
        let state = tape.iter().fold(0, |state: u64, &byte| state.wrapping_mul(257).wrapping_add(byte.into()));
        Self { tape, used: 0, state }
    }

    pub(super) fn byte(&mut self) -> u8 {
        self.used += 1;
        self.tape.get(self.used - 1).copied().unwrap_or_else(|| {
            self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 56) as u8
        })
    }

    /// A number below `limit`, which is at most 256.
    pub(super) fn below(&mut self, limit: u32) -> u8 {
        ((u32::from(self.byte()) * limit) >> 8) as u8
    }

    /// True one time in `times`.
    pub(super) fn one_in(&mut self, times: u32) -> bool {
        u32::from(self.below(times)) == times - 1
    }

    pub(super) fn pick<T: Copy>(&mut self, alternatives: &[T]) -> T {
        alternatives[usize::from(self.below(alternatives.len() as u32))]
    }

    /// Bits that are small, small and negative, set at the top only, or anything.
    pub(super) fn bits(&mut self) -> u64 {
        let small = u64::from(self.byte());
        match self.below(5) {
            0 => small,
            1 => small.wrapping_neg(),
            2 => small << 24 | small << 56,
            3 => small << 8,
            _ => (0..7).fold(small, |bits, _| bits << 8 | u64::from(self.byte())),
        }
    }
}
