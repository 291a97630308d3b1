//! A thread's registers, with a shadow that marks each bit that nothing has written.

use gen_isa::{Arf, ExecState, Flag, Predicate};

pub(crate) const REGISTER: usize = 32;
pub(crate) const GRF_BYTES: usize = 128 * REGISTER;

// The architecture registers that are plain storage follow the general ones, so that operands reach both alike.
pub(crate) const ADDRESS: usize = GRF_BYTES;
pub(crate) const FLAGS: usize = ADDRESS + REGISTER;
pub(crate) const STATE: usize = FLAGS + 2 * REGISTER;
pub(crate) const CONTROL: usize = STATE + REGISTER;
pub(crate) const ENABLES: usize = CONTROL + REGISTER;
pub(crate) const POINTER: usize = ENABLES + REGISTER;
pub(crate) const TIME: usize = POINTER + REGISTER;
/// Code only ever clears this; the thread's status says whether a barrier has notified it.
const NOTIFICATION: usize = TIME + REGISTER;
const FILE_BYTES: usize = NOTIFICATION + REGISTER;

/// Where an architecture register lies in the file, and its size.
pub(crate) fn locate(register: Arf) -> Option<(usize, usize)> {
    Some(match register {
        Arf::A0 => (ADDRESS, REGISTER),
        Arf::F0 => (FLAGS, 4),
        Arf::F1 => (FLAGS + REGISTER, 4),
        Arf::SR0 => (STATE, 16),
        Arf::CR0 => (CONTROL, 12),
        Arf::CE => (ENABLES, 4),
        Arf::IP => (POINTER, 4),
        Arf::TM0 => (TIME, 20),
        Arf::N0 => (NOTIFICATION, 12),
        _ => return None,
    })
}

/// What a byte holds before it is written: never 0, and the same on every run.
pub(crate) const fn garbage(position: usize) -> u8 {
    ((position as u32).wrapping_add(1).wrapping_mul(0x9e37_79b9) >> 19) as u8 | 0x41
}

const GARBAGE: [u8; FILE_BYTES] = {
    let (mut bytes, mut at) = ([0; FILE_BYTES], 0);
    while at < STATE {
        bytes[at] = garbage(at);
        at += 1;
    }
    bytes
};

/// Bits, and which of them are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tracked<T> {
    pub bits: T,
    pub undefined: T,
}

/// One element of an accumulator, which holds more bits than its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Accumulated {
    pub value: Tracked<u64>,
    /// The size of the type that it was written as. It is undefined as any other.
    pub size: u8,
}

/// What an `mme` register adds to a float in a general register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extension {
    /// The power of two by which it is scaled.
    pub exponent: i16,
    /// The bits below its last.
    pub low_bits: u8,
}

/// The registers of one hardware thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    pub(crate) bytes: [u8; FILE_BYTES],
    pub(crate) undefined: [u8; FILE_BYTES],
    /// acc0 and acc1, by byte offset halved.
    pub(crate) accumulators: [Accumulated; 32],
    /// `mme0` to `mme7`, by lane.
    pub(crate) extensions: [[Extension; 32]; 8],
    /// The lanes that are enabled.
    pub(crate) active: u32,
}

impl Default for Registers {
    fn default() -> Self {
        Self::new(u32::MAX)
    }
}

impl Registers {
    /// A thread as it starts: the lanes of `execution_mask` are enabled, and its registers hold garbage.
    pub fn new(execution_mask: u32) -> Self {
        let unwritten = Accumulated { value: Tracked { bits: 0x5a5a_5a5a, undefined: !0 }, size: 0 };
        let mut registers = Self {
            bytes: GARBAGE,
            undefined: [0xff; FILE_BYTES],
            accumulators: [unwritten; 32],
            extensions: Default::default(),
            active: execution_mask,
        };
        registers.undefined[STATE..].fill(0);
        registers.set_dword(STATE + 8, execution_mask);
        registers.set_dword(STATE + 12, execution_mask);
        registers
    }

    /// The bytes of r0 to r127.
    pub fn general(&self) -> &[u8] {
        &self.bytes[..GRF_BYTES]
    }

    /// For each byte of [`Registers::general`], the bits that are undefined.
    pub fn undefined(&self) -> &[u8] {
        &self.undefined[..GRF_BYTES]
    }

    /// Writes the general registers from byte `start` on. What would lie past r127 is dropped.
    pub fn set_general(&mut self, start: usize, bytes: &[u8]) {
        let start = start.min(GRF_BYTES);
        self.set(start, &bytes[..bytes.len().min(GRF_BYTES - start)]);
    }

    /// The 16 bits of a flag.
    pub fn flag(&self, flag: Flag) -> u16 {
        self.flag_bits(flag).bits as u16
    }

    /// Writes the 16 bits of a flag.
    pub fn set_flag(&mut self, flag: Flag, bits: u16) {
        self.write_flag(flag, 0xffff, Tracked { bits: bits.into(), undefined: 0 });
    }

    /// Writes the 16 addresses of `a0`.
    pub fn set_addresses(&mut self, addresses: [u16; 16]) {
        self.set(ADDRESS, addresses.map(u16::to_le_bytes).as_flattened());
    }

    /// The lanes that are enabled.
    pub fn execution_mask(&self) -> u32 {
        self.active
    }

    fn set(&mut self, start: usize, bytes: &[u8]) {
        self.bytes[start..][..bytes.len()].copy_from_slice(bytes);
        self.undefined[start..][..bytes.len()].fill(0);
    }

    pub(crate) fn set_dword(&mut self, at: usize, value: u32) {
        self.set(at, &value.to_le_bytes());
    }

    /// The `N`-byte number at `at`.
    #[inline]
    pub(crate) fn number<const N: usize>(&self, at: usize) -> Tracked<u64> {
        Tracked { bits: load::<N>(&self.bytes, at), undefined: load::<N>(&self.undefined, at) }
    }

    #[inline]
    pub(crate) fn dword(&self, at: usize) -> Tracked<u32> {
        let Tracked { bits, undefined } = self.number::<4>(at);
        Tracked { bits: bits as u32, undefined: undefined as u32 }
    }

    /// A flag's bits, by lane of the thread.
    #[inline]
    fn flag_bits(&self, flag: Flag) -> Tracked<u32> {
        let (whole, shift) = (self.dword(flag_register(flag)), 16 * flag.half());
        Tracked { bits: whole.bits >> shift, undefined: whole.undefined >> shift }
    }

    /// Writes the bits of `lanes`, which are lanes of the thread.
    #[inline]
    pub(crate) fn write_flag(&mut self, flag: Flag, lanes: u32, value: Tracked<u32>) {
        let (at, shift) = (flag_register(flag), 16 * flag.half());
        let (old, merge) =
            (self.dword(at), |old: u32, new: u32| u64::from(old & !(lanes << shift) | (new & lanes) << shift));
        store::<4>(&mut self.bytes, at, merge(old.bits, value.bits));
        store::<4>(&mut self.undefined, at, merge(old.undefined, value.undefined));
    }

    /// Takes a flag's 16 bits as defined, whatever they hold.
    pub(crate) fn accept_flag(&mut self, flag: Flag) {
        self.set_flag(flag, self.flag(flag));
    }

    /// The lanes of an instruction that the execution mask enables, counted from its first.
    #[inline]
    pub(crate) fn enabled(&self, state: ExecState) -> u32 {
        lane_mask(state.width) & if state.no_mask { !0 } else { self.active >> state.offset }
    }

    /// The lanes of an instruction that pass its predicate, counted from its first.
    #[inline]
    pub(crate) fn predicate(&self, state: ExecState) -> Tracked<u32> {
        let flag = match state.predicate {
            Predicate::None => return Tracked { bits: !0, undefined: 0 },
            Predicate::Normal => self.flag_bits(state.flag),
            _ => self.combined_flags(state),
        };
        let bits = if state.invert { !flag.bits } else { flag.bits };
        Tracked { bits: bits >> state.offset, undefined: flag.undefined >> state.offset }
    }

    /// A vote's result is defined as soon as one defined bit settles it, so it is taken twice: with the undefined bits
    /// all clear, and all set.
    fn combined_flags(&self, state: ExecState) -> Tracked<u32> {
        let flag = self.flag_bits(state.flag);
        let other = self.flag_bits(Flag::from_index(state.flag.index() ^ 2));
        let combine = |pick: fn(Tracked<u32>) -> u32| combine(state.predicate, pick(flag), pick(other));
        let (least, most) = (combine(|flag| flag.bits & !flag.undefined), combine(|flag| flag.bits | flag.undefined));
        Tracked { bits: combine(|flag| flag.bits), undefined: least ^ most }
    }
}

fn combine(predicate: Predicate, flag: u32, other: u32) -> u32 {
    let (size, group) = (predicate.group(), lane_mask(predicate.group()));
    let holds = |bits: u32| match predicate {
        Predicate::X => bits & 1 != 0,
        Predicate::Y => bits & 2 != 0,
        Predicate::Z => bits & 4 != 0,
        Predicate::W => bits & 8 != 0,
        _ if predicate == Predicate::any(size) => bits != 0,
        _ => bits == group,
    };
    match predicate {
        Predicate::AnyV => flag | other,
        Predicate::AllV => flag & other,
        _ => {
            (0..32).step_by(size.into()).filter(|first| holds(flag >> first & group)).map(|first| group << first).sum()
        }
    }
}

fn flag_register(flag: Flag) -> usize {
    FLAGS + REGISTER * usize::from(flag.register() & 1)
}

/// The low `lanes` bits.
#[inline]
pub(crate) fn lane_mask(lanes: u8) -> u32 {
    ((1u64 << lanes) - 1) as u32
}

/// The positions of the set bits, from the lowest.
#[inline]
pub(crate) fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub(crate) fn load<const N: usize>(bytes: &[u8], at: usize) -> u64 {
    let mut number = [0; 8];
    number[..N].copy_from_slice(&bytes[at..at + N]);
    u64::from_le_bytes(number)
}

#[inline(always)]
pub(crate) fn store<const N: usize>(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + N].copy_from_slice(&value.to_le_bytes()[..N]);
}
