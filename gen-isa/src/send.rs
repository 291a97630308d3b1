//! The raw form of a message: its receiver and its descriptors.

/// The shared function that receives a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sfid(u8);

impl Sfid {
    /// Discards messages.
    pub const NULL: Self = Self(0);
    /// The sampler.
    pub const SAMPLER: Self = Self(2);
    /// The message gateway, which serves barriers.
    pub const GATEWAY: Self = Self(3);
    /// The sampler cache; from Gen9, the third data-cache port.
    pub const DATA_CACHE2: Self = Self(4);
    /// The render cache.
    pub const RENDER_CACHE: Self = Self(5);
    /// The unified return buffer.
    pub const URB: Self = Self(6);
    /// The thread spawner, which ends compute threads.
    pub const THREAD_SPAWNER: Self = Self(7);
    /// The constant cache.
    pub const CONSTANT_CACHE: Self = Self(9);
    /// The first data-cache port.
    pub const DATA_CACHE0: Self = Self(10);
    /// The second data-cache port.
    pub const DATA_CACHE1: Self = Self(12);
    /// The load/store cache's unit for images, `tgm`.
    pub const TYPED_MEMORY: Self = Self(13);
    /// Its unit for local memory, `slm`.
    pub const LOCAL_MEMORY: Self = Self(14);
    /// Its unit for all other memory, `ugm`.
    pub const GLOBAL_MEMORY: Self = Self(15);

    /// The function with this number, 0 to 15.
    #[inline]
    pub const fn from_number(number: u8) -> Self {
        Self(number)
    }

    /// The number in the encoding.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0
    }
}

/// A descriptor, given in the instruction or computed at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    /// These bits.
    Imm(u32),
    /// What this dword of `a0` holds. The main descriptor can only be in dword 0.
    Address(u8),
}

impl Descriptor {
    /// The bits, if they are given in the instruction.
    #[inline]
    pub const fn bits(self) -> Option<u32> {
        if let Self::Imm(bits) = self { Some(bits) } else { None }
    }
}

/// All that a send says besides its operands. [`crate::Message`] makes and reads the common ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SendInfo {
    /// The receiver.
    pub sfid: Sfid,
    /// The descriptor: payload length in bits 28:25, response length in 24:20, header in 19, and the function below.
    pub desc: Descriptor,
    /// The extended descriptor: the second payload's length in bits 10:6. Bits 5:0 are zero here, as `sfid` and
    /// `end_of_thread` stand for them.
    pub ex_desc: Descriptor,
    /// From Xe-HPG, what the instruction itself may state beside an extended descriptor in `a0`, in the same bits: the
    /// second payload's length, and on Xe2 an offset. `a0` then holds only a surface.
    pub ex_desc_bits: Option<u32>,
    /// Whether the thread ends with this message.
    pub end_of_thread: bool,
}

impl SendInfo {
    /// A message to `sfid`, from raw descriptors.
    #[inline]
    pub const fn new(sfid: Sfid, desc: Descriptor, ex_desc: Descriptor) -> Self {
        Self { sfid, desc, ex_desc, ex_desc_bits: None, end_of_thread: false }
    }

    /// As the last message of the thread.
    #[inline]
    #[must_use]
    pub const fn ending_thread(self) -> Self {
        Self { end_of_thread: true, ..self }
    }

    /// What the instruction states of the extended descriptor.
    #[inline]
    pub fn stated_ex_desc(&self) -> Option<u32> {
        self.ex_desc.bits().or(self.ex_desc_bits)
    }

    /// The registers of the first payload, if the instruction states it.
    #[inline]
    pub fn src0_registers(&self) -> Option<u32> {
        self.desc.bits().map(|desc| desc >> 25 & 0xf)
    }

    /// The registers of the second payload, if the instruction states it.
    #[inline]
    pub fn src1_registers(&self) -> Option<u32> {
        self.stated_ex_desc().map(|desc| desc >> 6 & 0x1f)
    }

    /// The registers of the response, if the instruction states it.
    #[inline]
    pub fn response_registers(&self) -> Option<u32> {
        self.desc.bits().map(|desc| desc >> 20 & 0x1f)
    }
}
