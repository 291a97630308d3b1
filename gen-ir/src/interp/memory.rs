//! Memory as separate objects. An address holds an object's number in its high word.

use alloc::format;
use alloc::vec::Vec;

use super::datum::{Datum, GARBAGE};
use super::{Fault, FaultKind};
use crate::{Access, Space, Type};

/// The most bytes of variables, local memory and private memory that may exist at once.
const LIMIT: usize = 1 << 30;

pub(super) struct Object {
    space: Space,
    pub(super) bytes: Vec<u8>,
    /// A one for each unspecified bit of `bytes`.
    pub(super) unspecified: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Memory {
    objects: Vec<Object>,
    /// Addresses of private objects whose call has returned.
    free: Vec<u64>,
    reserved: usize,
}

fn index(address: u64) -> usize {
    ((address >> 32) as usize).wrapping_sub(1)
}

impl Memory {
    /// The address of a new object that holds `bytes`.
    pub(super) fn add(&mut self, space: Space, bytes: Vec<u8>) -> u64 {
        self.objects.push(Object { space, unspecified: alloc::vec![0; bytes.len()], bytes });
        (self.objects.len() as u64) << 32
    }

    /// The address of a new object with unspecified content.
    pub(super) fn reserve(&mut self, space: Space, size: u32) -> Result<u64, Fault> {
        self.reserved = self.reserved.saturating_add(size as usize);
        if self.reserved > LIMIT {
            return Err(Fault::new(FaultKind::Limit, format!("a group needs more than {LIMIT} bytes of memory")));
        }
        let address = self.free.pop().unwrap_or_else(|| self.add(space, Vec::new()));
        let object = &mut self.objects[index(address)];
        object.space = space;
        object.bytes.resize(size as usize, 0);
        object.unspecified.resize(size as usize, 0);
        self.forget(address);
        Ok(address)
    }

    /// Gives an object these first bytes, and zeros after them.
    pub(super) fn fill(&mut self, address: u64, data: &[u8]) {
        let object = &mut self.objects[index(address)];
        object.unspecified.fill(0);
        object.bytes.fill(0);
        object.bytes[..data.len()].copy_from_slice(data);
    }

    /// Makes an object's content unspecified.
    pub(super) fn forget(&mut self, address: u64) {
        let object = &mut self.objects[index(address)];
        object.bytes.fill(GARBAGE as u8);
        object.unspecified.fill(u8::MAX);
    }

    pub(super) fn release(&mut self, address: u64) {
        let object = &mut self.objects[index(address)];
        self.reserved -= object.bytes.len();
        object.bytes.clear();
        object.unspecified.clear();
        self.free.push(address);
    }

    /// Adds `base` to the 64-bit word at `address`, which lies inside an object.
    pub(super) fn relocate(&mut self, address: u64, base: u64) {
        if let Some(word) = self.objects[index(address)].bytes[address as u32 as usize..].first_chunk_mut() {
            *word = u64::from_le_bytes(*word).wrapping_add(base).to_le_bytes();
        }
    }

    pub(super) fn object(&self, address: u64) -> Option<&Object> {
        self.objects.get(index(address))
    }

    pub(super) fn is_in(&self, address: u64, space: Space) -> bool {
        match self.object(address).map(|object| object.space) {
            Some(own @ (Space::Local | Space::Private)) => own == space,
            _ => space == Space::Global,
        }
    }

    /// The bytes that an access reaches, and their unspecified bits.
    #[inline]
    fn reach(&mut self, address: Datum, ty: Type, access: Access, writes: bool) -> Result<[&mut [u8]; 2], Fault> {
        let fault = |message| Err(Fault::new(FaultKind::Memory, message));
        let address = address.get().ok_or_else(|| Fault::new(FaultKind::Unspecified, "the address is unspecified"))?;
        let Some(object) = self.objects.get_mut(index(address)) else {
            return fault(format!("the address {address:#x} is in no object"));
        };
        let is_allowed = match (access.space(), object.space) {
            (Space::Global | Space::Generic, Space::Constant) => !writes,
            (Space::Generic, _) | (Space::Constant, Space::Global) => true,
            (named, own) => named == own,
        };
        let (start, size) = (address as u32 as usize, object.bytes.len());
        let end = start.saturating_add(ty.bytes() as usize);
        if end > size {
            fault(format!("bytes {start}..{end} are outside an object of {size} in {:?} memory", object.space))
        } else if !is_allowed {
            fault(format!("the object is in {:?} memory", object.space))
        } else if !start.is_multiple_of(access.align() as usize) {
            fault(format!("offset {start} is not a multiple of {}", access.align()))
        } else {
            Ok([&mut object.bytes[start..end], &mut object.unspecified[start..end]])
        }
    }

    pub(super) fn load(&mut self, address: Datum, ty: Type, access: Access) -> Result<Datum, Fault> {
        let number = |bytes: &mut [u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let [bits, unspecified] = self.reach(address, ty, access, false)?.map(number);
        Ok(Datum { bits, unspecified })
    }

    pub(super) fn store(&mut self, address: Datum, ty: Type, access: Access, value: Datum) -> Result<(), Fault> {
        for (bytes, number) in self.reach(address, ty, access, true)?.into_iter().zip([value.bits, value.unspecified]) {
            bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
        }
        Ok(())
    }
}
