//! The buffer and the strings of `printf`.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::datum::Datum;
use super::memory::Memory;
use crate::{Space, Type};

const BUFFER_BYTES: usize = 4 << 20;
/// The buffer's first dword is the offset of its end.
const FIRST_RECORD: u8 = 4;

/// What `printf` leaves for the host to format, as `gen_zebin::printf` does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// The records.
    pub buffer: Vec<u8>,
    /// The strings that they name, as they would lie at [`Printed::STRINGS_ADDRESS`].
    pub strings: Vec<u8>,
}

impl Printed {
    /// See [`Printed::strings`].
    pub const STRINGS_ADDRESS: u64 = 1 << 28;
}

#[derive(Default)]
pub(super) struct Printf {
    buffer: Option<u64>,
    strings: Vec<u8>,
    /// For the address of each string, its place among `strings`.
    places: BTreeMap<u64, usize>,
}

impl Printf {
    pub(super) fn buffer(&mut self, memory: &mut Memory) -> u64 {
        *self.buffer.get_or_insert_with(|| {
            let mut bytes = vec![0; BUFFER_BYTES];
            bytes[0] = FIRST_RECORD;
            memory.add(Space::Global, bytes)
        })
    }

    pub(super) fn string(&mut self, memory: &Memory, pointer: Datum) -> Datum {
        let Some(address) = pointer.get() else { return Datum::unspecified(Type::I64) };
        let place = self.places.entry(address).or_insert_with(|| {
            let rest = memory.object(address).and_then(|object| object.bytes.get(address as u32 as usize..));
            let start = self.strings.len();
            self.strings.extend(rest.unwrap_or_default().iter().take_while(|&&byte| byte != 0).chain(&[0]));
            start
        });
        Datum::known(Printed::STRINGS_ADDRESS + *place as u64)
    }

    pub(super) fn finish(self, memory: &Memory) -> Option<Printed> {
        Some(Printed { buffer: memory.object(self.buffer?)?.bytes.clone(), strings: self.strings })
    }
}
