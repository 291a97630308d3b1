//! A thread's registers, with a shadow that marks each bit that nothing has written.

use gen_isa::{Arf, ExecState, Flag, Predicate, Target};

/// The unit in which the file is laid out and footprints are kept, whatever the size of a register: a `u32` has a bit
/// for each of its bytes.
pub(crate) const SLOT: usize = u32::BITS as usize;
/// Room for the general registers of any target.
pub(crate) const GRF_BYTES: usize = (Target::MAX_REGISTERS * Target::MAX_REGISTER_BYTES) as usize;
/// Room for the flag registers of any target, each of which has two flags.
pub(crate) const FLAG_REGISTERS: usize = Target::MAX_FLAGS as usize / 2;

// The architecture registers that are plain storage follow the general ones, so that operands reach both alike.
pub(crate) const ADDRESS: usize = GRF_BYTES;
pub(crate) const FLAGS: usize = ADDRESS + SLOT;
pub(crate) const STATE: usize = FLAGS + FLAG_REGISTERS * SLOT;
pub(crate) const CONTROL: usize = STATE + SLOT;
pub(crate) const ENABLES: usize = CONTROL + SLOT;
pub(crate) const POINTER: usize = ENABLES + SLOT;
pub(crate) const TIME: usize = POINTER + SLOT;
/// Code only ever clears this; the thread's status says whether a barrier has notified it.
const NOTIFICATION: usize = TIME + SLOT;
/// `msg0`, which numbers the subslice.
const MESSAGE_CONTROL: usize = NOTIFICATION + SLOT;
/// `s0`.
pub(crate) const LIST: usize = MESSAGE_CONTROL + SLOT;

/// Room for 32 lanes of 64 bits.
pub(crate) const ROW: usize = 32 * 8;
/// The accumulators, as channels of 64 bits: a row for words, one for dwords and one for qwords.
const ACCUMULATORS: usize = (LIST + SLOT).next_multiple_of(ROW);
/// The most accumulators that a thread has, and the channels that they have as words.
pub(crate) const ACCUMULATOR_COUNT: usize = 8;
const CHANNELS: usize = ACCUMULATOR_COUNT * Target::MAX_REGISTER_BYTES as usize / 2;

// The rest is the simulator's own, and holds nothing from one instruction to the next.
/// A row that is always 0, and defined.
pub(crate) const ZEROS: usize = accumulator_row(16);
/// A row for each of three sources, where those are unpacked that arithmetic cannot take as they lie.
pub(crate) const STAGE: usize = ZEROS + ROW;
/// Where a result waits to be packed into its destination.
pub(crate) const RESULT: usize = STAGE + 3 * ROW;
/// The same for an instruction's second result.
pub(crate) const SIDE: usize = RESULT + ROW;
const FILE_BYTES: usize = SIDE + ROW;
/// A message may take all of those rows for a copy of its payload.
pub(crate) const STAGE_BYTES: usize = FILE_BYTES - STAGE;

/// `at` itself, in a form that shows the compiler that a vector there needs no bounds check.
#[inline(always)]
pub(crate) fn in_file(at: usize) -> usize {
    at.min(FILE_BYTES - 64)
}

/// Where the channel lies that holds the element of `size` bytes at byte `offset` of acc0.
pub(crate) fn accumulator_channel(size: usize, offset: usize) -> usize {
    let size = size.max(2);
    accumulator_row(size) + 8 * (offset / size)
}

/// Where the channels for elements of `size` bytes start. Each row has half as many as the one before.
const fn accumulator_row(size: usize) -> usize {
    ACCUMULATORS + 8 * (2 * CHANNELS - 4 * CHANNELS / size)
}

/// Where an architecture register lies in the file, and its size.
pub(crate) fn locate(register: Arf) -> Option<(usize, usize)> {
    Some(match register {
        Arf::A0 => (ADDRESS, SLOT),
        Arf::SR0 => (STATE, 16),
        Arf::CR0 => (CONTROL, 12),
        Arf::CE => (ENABLES, 4),
        Arf::IP => (POINTER, 4),
        Arf::TM0 => (TIME, 20),
        Arf::N0 => (NOTIFICATION, 12),
        Arf::MSG0 => (MESSAGE_CONTROL, 4),
        Arf::S0 => (LIST, SLOT),
        flags if flags.kind() == Arf::F0 && usize::from(flags.index()) < FLAG_REGISTERS => {
            (FLAGS + SLOT * usize::from(flags.index()), 4)
        }
        _ => return None,
    })
}

/// What a byte holds before it is written: never 0, and the same on every run.
pub(crate) const fn garbage(position: usize) -> u8 {
    ((position as u32).wrapping_add(1).wrapping_mul(0x9e37_79b9) >> 19) as u8 | 0x41
}

/// The registers as a thread finds them, and their shadow.
static UNWRITTEN: Tracked<[u8; ZEROS]> = {
    let (mut file, mut at) = (Tracked { bits: [0; ZEROS], undefined: [0; ZEROS] }, 0);
    while at < ZEROS {
        if at < STATE || at >= LIST {
            (file.bits[at], file.undefined[at]) = (garbage(at), 0xff);
        }
        at += 1;
    }
    file
};

/// Bits, and which of them are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tracked<T> {
    pub bits: T,
    pub undefined: T,
}

impl<T: Copy> Tracked<T> {
    /// Does the same to the bits and to their shadow.
    #[inline(always)]
    pub fn map<U>(self, function: impl Fn(T) -> U) -> Tracked<U> {
        Tracked { bits: function(self.bits), undefined: function(self.undefined) }
    }
}

/// What an `mme` register adds to a float in a general register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extension {
    /// The power of two by which it is scaled.
    pub exponent: i16,
    /// The bits below its last.
    pub low_bits: u8,
}

/// The registers of one hardware thread, with room for those of any target.
#[derive(Clone, Debug, Eq)]
#[repr(C, align(64))]
pub struct Registers {
    pub(crate) bytes: [u8; FILE_BYTES],
    pub(crate) undefined: [u8; FILE_BYTES],
    /// The lanes that are enabled.
    pub(crate) active: u32,
    /// Whether it is a fault if undefined bits decide something.
    pub(crate) checks_definedness: bool,
    /// The sizes of the elements that the accumulators have been written as, or-ed together.
    accumulated_sizes: usize,
    /// `mme0` to `mme7`, by lane.
    pub(crate) extensions: [[Extension; 32]; 8],
}

/// The registers of threads that run an instruction together. They have one execution mask and one float mode.
pub(crate) type Gang<'a> = [&'a mut Registers];

impl PartialEq for Registers {
    fn eq(&self, other: &Self) -> bool {
        (self.active, &self.extensions) == (other.active, &other.extensions)
            && self.bytes[..ZEROS] == other.bytes[..ZEROS]
            && self.undefined[..ZEROS] == other.undefined[..ZEROS]
    }
}

impl Default for Registers {
    fn default() -> Self {
        Self::new(u32::MAX)
    }
}

impl Registers {
    /// A thread as it starts: the lanes of `execution_mask` are enabled, and its registers hold garbage.
    pub fn new(execution_mask: u32) -> Self {
        let mut registers = Self {
            bytes: [0; FILE_BYTES],
            undefined: [0; FILE_BYTES],
            active: 0,
            checks_definedness: true,
            accumulated_sizes: 0,
            extensions: Default::default(),
        };
        registers.reset(GRF_BYTES, execution_mask);
        registers
    }

    /// Makes these the registers of a new thread, whose general ones take `file_bytes`.
    pub(crate) fn reset(&mut self, file_bytes: usize, execution_mask: u32) {
        let end = if self.accumulated_sizes == 0 && file_bytes < GRF_BYTES { ACCUMULATORS } else { ZEROS };
        for part in [0..file_bytes, GRF_BYTES..end] {
            self.bytes[part.clone()].copy_from_slice(&UNWRITTEN.bits[part.clone()]);
            self.undefined[part.clone()].copy_from_slice(&UNWRITTEN.undefined[part]);
        }
        self.extensions.as_flattened_mut().fill(Extension::default());
        (self.active, self.accumulated_sizes) = (execution_mask, 0);
        self.set_dword(STATE + 8, execution_mask);
        self.set_dword(STATE + 12, execution_mask);
    }

    /// The bytes of the general registers from r0 on, of which a target uses [`Target::register_file_bytes`].
    pub fn general(&self) -> &[u8] {
        &self.bytes[..GRF_BYTES]
    }

    /// For each byte of [`Registers::general`], the bits that are undefined.
    pub fn undefined(&self) -> &[u8] {
        &self.undefined[..GRF_BYTES]
    }

    /// Writes the general registers from byte `start` on. What would lie past the last is dropped.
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

    /// Those of the `undefined` bits that must not decide anything: all, or none.
    #[inline]
    pub(crate) fn doubts(&self, undefined: u32) -> u32 {
        if self.checks_definedness { undefined } else { 0 }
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
        self.number::<4>(at).map(|bits| bits as u32)
    }

    /// The element of `size` bytes at `at`.
    #[inline(always)]
    pub(crate) fn element(&self, at: usize, size: usize) -> Tracked<u64> {
        match size {
            1 => self.number::<1>(at),
            2 => self.number::<2>(at),
            4 => self.number::<4>(at),
            _ => self.number::<8>(at),
        }
    }

    #[inline(always)]
    pub(crate) fn set_element(&mut self, at: usize, size: usize, value: Tracked<u64>) {
        match size {
            1 => self.set_number::<1>(at, value),
            2 => self.set_number::<2>(at, value),
            4 => self.set_number::<4>(at, value),
            _ => self.set_number::<8>(at, value),
        }
    }

    #[inline(always)]
    fn set_number<const N: usize>(&mut self, at: usize, value: Tracked<u64>) {
        store::<N>(&mut self.bytes, at, value.bits);
        store::<N>(&mut self.undefined, at, value.undefined);
    }

    /// Makes bytes undefined.
    pub(crate) fn spoil(&mut self, start: usize, length: usize) {
        self.bytes[start..start + length].copy_from_slice(&UNWRITTEN.bits[start % GRF_BYTES..][..length]);
        self.undefined[start..start + length].fill(0xff);
    }

    /// Notes a write to the accumulator `channels` of elements of `size` bytes, after which the same bytes are
    /// undefined as elements of any other size.
    #[inline(always)]
    pub(crate) fn claim_accumulator(&mut self, size: usize, channels: impl Iterator<Item = usize>) {
        let size = size.max(2);
        self.accumulated_sizes |= size;
        if self.accumulated_sizes != size {
            channels.for_each(|channel| self.spoil_other_channels(size, (channel - accumulator_row(size)) / 8 * size));
        }
    }

    fn spoil_other_channels(&mut self, size: usize, offset: usize) {
        let written = self.accumulated_sizes & !size;
        for other in [2, 4, 8].into_iter().filter(|&other| other & written != 0) {
            (offset..offset + size).step_by(other).for_each(|byte| self.spoil(accumulator_channel(other, byte), 8));
        }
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
        enabled_lanes(state, self.active)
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

    /// A vote's result is defined as soon as one defined bit settles it, so it is taken twice more: with the undefined
    /// bits all clear, and all set.
    fn combined_flags(&self, state: ExecState) -> Tracked<u32> {
        let variants = |flag| {
            let Tracked { bits, undefined } = self.flag_bits(flag);
            [bits, bits & !undefined, bits | undefined]
        };
        let (flag, other) = (variants(state.flag), || variants(Flag::from_index(state.flag.index() ^ 2)));
        let size = state.predicate.group();
        let [bits, least, most] = match state.predicate {
            Predicate::AnyV => std::array::from_fn(|n| flag[n] | other()[n]),
            Predicate::AllV => std::array::from_fn(|n| flag[n] & other()[n]),
            Predicate::Any | Predicate::All => {
                let lanes = lane_mask(state.width) << state.offset;
                let holds =
                    |bits: u32| if state.predicate == Predicate::Any { bits & lanes != 0 } else { !bits & lanes == 0 };
                flag.map(|bits| if holds(bits) { !0 } else { 0 })
            }
            Predicate::X => flag.map(|bits| any_in_group(bits & 0x1111_1111, size)),
            Predicate::Y => flag.map(|bits| any_in_group(bits & 0x2222_2222, size)),
            Predicate::Z => flag.map(|bits| any_in_group(bits & 0x4444_4444, size)),
            Predicate::W => flag.map(|bits| any_in_group(bits & 0x8888_8888, size)),
            vote if vote == Predicate::any(size) => flag.map(|bits| any_in_group(bits, size)),
            _ => flag.map(|bits| !any_in_group(!bits, size)),
        };
        Tracked { bits, undefined: least ^ most }
    }
}

/// Sets all the bits of each group of `size` that has any set.
#[inline(always)]
fn any_in_group(bits: u32, size: u8) -> u32 {
    const HIGHEST: [u32; 6] = [!0, 0xaaaa_aaaa, 0x8888_8888, 0x8080_8080, 0x8000_8000, 0x8000_0000];
    let highest = HIGHEST[size.ilog2() as usize];
    // Any lower bit carries into the group's highest.
    let found = (((bits & !highest) + !highest) | bits) & highest;
    found | (found - (found >> (size - 1)))
}

fn flag_register(flag: Flag) -> usize {
    FLAGS + SLOT * (usize::from(flag.register()) % FLAG_REGISTERS)
}

/// The lanes of an instruction that the execution mask `active` enables, counted from its first.
#[inline]
pub(crate) fn enabled_lanes(state: ExecState, active: u32) -> u32 {
    lane_mask(state.width) & if state.no_mask { !0 } else { active >> state.offset }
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
    number.as_chunks_mut::<N>().0[0] = bytes[at..at + N].as_chunks().0[0];
    u64::from_le_bytes(number)
}

#[inline(always)]
pub(crate) fn store<const N: usize>(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + N].as_chunks_mut::<N>().0[0] = value.to_le_bytes().as_chunks().0[0];
}
