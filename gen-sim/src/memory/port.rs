//! The data port: finds the memory behind an address.

use std::ops::Range;

use gen_isa::Surface;
use hashbrown::HashSet;

use super::{Buffer, Ram, Reach, within};
use crate::error::{Outcome, fault};
use crate::registers::{Tracked, garbage};

/// A thread's own memory.
#[derive(Default)]
pub(crate) struct ThreadMemory {
    pub scratch: Ram,
    pub private: Ram,
    /// Where stateless messages find them, if they can.
    pub scratch_address: Option<u64>,
    pub private_address: Option<u64>,
    /// The texels that it has written since it last flushed the sampler's cache, by buffer and offset.
    pub stale_texels: HashSet<(usize, u64)>,
}

/// An address space, with a binding-table index already looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    /// A surface that is a buffer, by that one's index.
    Buffer(usize),
    /// Any other surface: a part of the address space.
    Window {
        address: u64,
        size: u64,
    },
    Local,
    Scratch,
    Stateless {
        is_64_bit: bool,
    },
}

/// The memory that holds some bytes, and their indices in it.
enum Found<'a, 'b> {
    Buffer(&'a mut Buffer<'b>, Range<usize>),
    Ram(&'a mut Ram, Range<usize>),
}

/// Memory that several work-items can write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Memory {
    Local,
    Buffer { address: u64 },
}

/// Some bytes of such memory.
pub(crate) struct Location<'a> {
    pub memory: Memory,
    /// What a fault calls it.
    pub name: &'a str,
    pub bytes: Range<usize>,
}

/// Bytes of memory, and their shadow unless they are all defined and stay so.
pub(crate) struct Window<T> {
    pub bytes: T,
    pub undefined: Option<T>,
}

/// All the memory that one thread can reach.
pub(crate) struct Port<'a, 'b> {
    /// By binding-table index.
    pub surfaces: &'a [Option<Space>],
    pub buffers: &'a mut [Buffer<'b>],
    pub local: &'a mut Ram,
    pub own: &'a mut ThreadMemory,
    pub checks_stray_writes: bool,
}

impl<'b> Port<'_, 'b> {
    #[inline(always)]
    pub fn space(&self, surface: Surface) -> Outcome<Space> {
        Ok(match surface {
            Surface::Bound(index) => match self.surfaces.get(usize::from(index)) {
                Some(&Some(space)) => space,
                _ => fault!(Access, "nothing is bound at binding-table index {index}"),
            },
            Surface::Local => Space::Local,
            Surface::Stateless(_) => Space::Stateless { is_64_bit: false },
            _ => Space::Stateless { is_64_bit: true },
        })
    }

    /// The memory from `address` on, if all of `reach` can be read from one piece of it.
    #[inline(always)]
    pub fn readable(&mut self, space: Space, address: u64, reach: &Reach<'_>) -> Option<Window<&[u8]>> {
        match self.find(space, address, reach.length)? {
            Found::Buffer(buffer, range) if !buffer.undefined.is_clear(&range) => None,
            Found::Buffer(buffer, range) => Some(Window { bytes: buffer.readable(range, reach), undefined: None }),
            Found::Ram(ram, range) => {
                Some(Window { bytes: &ram.bytes[range.clone()], undefined: Some(&ram.undefined[range]) })
            }
        }
    }

    /// The same for writing data, which `is_defined` or may not be.
    #[inline(always)]
    pub fn writable(
        &mut self,
        space: Space,
        address: u64,
        reach: &Reach<'_>,
        is_defined: bool,
    ) -> Option<Window<&mut [u8]>> {
        match self.find(space, address, reach.length)? {
            Found::Buffer(buffer, range) if !is_defined || !buffer.undefined.is_clear(&range) => None,
            Found::Buffer(buffer, range) => Some(Window { bytes: buffer.writable(range, reach)?, undefined: None }),
            Found::Ram(ram, range) => {
                Some(Window { bytes: &mut ram.bytes[range.clone()], undefined: Some(&mut ram.undefined[range]) })
            }
        }
    }

    /// Where `length` bytes lie, if several work-items can write them.
    pub fn locate(&mut self, space: Space, address: u64, length: usize) -> Option<Location<'_>> {
        match self.find(space, address, length)? {
            Found::Buffer(buffer, bytes) if buffer.is_writable => {
                Some(Location { memory: Memory::Buffer { address: buffer.address }, name: &buffer.name, bytes })
            }
            Found::Ram(_, bytes) if space == Space::Local => {
                Some(Location { memory: Memory::Local, name: "local memory", bytes })
            }
            _ => None,
        }
    }

    /// Reads one element of up to 8 bytes from anywhere.
    pub fn read(&mut self, space: Space, address: u64, size: usize) -> Outcome<Tracked<u64>> {
        let (mut bytes, mut undefined) = ([0; 8], [0; 8]);
        match self.find(space, address, size) {
            Some(Found::Buffer(buffer, range)) => {
                buffer.undefined.read(range.start, &mut undefined[..size]);
                bytes[..size].copy_from_slice(buffer.readable(range, &Reach::dense(size)));
            }
            Some(Found::Ram(ram, range)) => {
                bytes[..size].copy_from_slice(&ram.bytes[range.clone()]);
                undefined[..size].copy_from_slice(&ram.undefined[range]);
            }
            // The allocation is rounded up, so this may well be memory, but not the kernel's.
            None if space == Space::Local => {
                bytes[..size].fill(garbage(address as usize));
                undefined[..size].fill(0xff);
            }
            None => self.miss(space, address, size)?,
        }
        Ok(Tracked { bits: bytes, undefined }.map(u64::from_le_bytes))
    }

    /// Writes one element of up to 8 bytes anywhere.
    pub fn write(&mut self, space: Space, address: u64, size: usize, value: Tracked<u64>) -> Outcome {
        let Tracked { bits: bytes, undefined } = value.map(u64::to_le_bytes);
        match self.find(space, address, size) {
            Some(Found::Buffer(buffer, range)) => {
                match buffer.writable(range.clone(), &Reach::dense(size)) {
                    Some(memory) => memory.copy_from_slice(&bytes[..size]),
                    None => fault!(Access, "a write to {}, which is constant", buffer.name),
                }
                buffer.undefined.write(range.start, &undefined[..size]);
            }
            Some(Found::Ram(ram, range)) => {
                ram.bytes[range.clone()].copy_from_slice(&bytes[..size]);
                ram.undefined[range].copy_from_slice(&undefined[..size]);
            }
            None => {
                self.miss(space, address, size)?;
                self.check_dropped_write(space, address, size)?;
            }
        }
        Ok(())
    }

    /// Faults, if that is wanted, for a write at `offset` of a surface that ends before it.
    fn check_dropped_write(&self, space: Space, offset: u64, length: usize) -> Outcome {
        let (start, size) = match space {
            _ if !self.checks_stray_writes => return Ok(()),
            Space::Buffer(index) => (self.buffers[index].address, self.buffers[index].size() as u64),
            Space::Window { address, size } => (address, size),
            _ => return Ok(()),
        };
        // The code works out an offset before the surface modulo 2^32.
        let (offset, holder) = (i64::from(offset as i32), self.buffers.iter().find(|buffer| buffer.holds(start)));
        let address = start.wrapping_add_signed(offset);
        let place = match holder {
            Some(buffer) => format!("offset {offset} from {}, which has {size} bytes", buffer.name),
            None => format!("offset {offset} from a null pointer"),
        };
        fault!(Access, "a write of {length} bytes at {address:#x} is outside its buffer ({place})")
    }

    /// Faults for bytes that are not there, unless they lie past the end of a surface.
    fn miss(&self, space: Space, address: u64, length: usize) -> Outcome {
        let address = match space {
            Space::Buffer(_) => return Ok(()),
            Space::Window { size, .. } if address.saturating_add(length as u64) > size => return Ok(()),
            Space::Window { address: start, .. } => start.wrapping_add(address),
            Space::Local => {
                fault!(Access, "a write at {address:#x}, past the {} bytes of local memory", self.local.size())
            }
            Space::Scratch => {
                fault!(Access, "offset {address:#x} is past the {} bytes of scratch space", self.own.scratch.size())
            }
            Space::Stateless { .. } => address,
        };
        fault!(Access, "{length} bytes at {address:#x} are outside every buffer{}", nearest(self.buffers, address))
    }

    #[inline(always)]
    fn find(&mut self, space: Space, address: u64, length: usize) -> Option<Found<'_, 'b>> {
        match space {
            Space::Buffer(index) => {
                let buffer = &mut self.buffers[index];
                within(address, length, buffer.size()).map(|range| Found::Buffer(buffer, range))
            }
            Space::Local => {
                let range = self.local.reach(address, length)?;
                Some(Found::Ram(self.local, range))
            }
            Space::Scratch => {
                self.own.scratch.reach(address, length).map(|range| Found::Ram(&mut self.own.scratch, range))
            }
            Space::Window { size, .. } if address.saturating_add(length as u64) > size => None,
            Space::Window { address: start, .. } => self.find_stateless(start.wrapping_add(address), length, true),
            Space::Stateless { is_64_bit } => self.find_stateless(address, length, is_64_bit),
        }
    }

    fn find_stateless(&mut self, address: u64, length: usize, is_64_bit: bool) -> Option<Found<'_, 'b>> {
        let ThreadMemory { scratch, private, scratch_address, private_address, .. } = &mut *self.own;
        for (ram, base) in [(scratch, scratch_address.filter(|_| !is_64_bit)), (private, *private_address)] {
            if let Some(range) = base.and_then(|base| ram.reach(address.wrapping_sub(base), length)) {
                return Some(Found::Ram(ram, range));
            }
        }
        self.buffers.iter_mut().find_map(|buffer| {
            within(address.wrapping_sub(buffer.address), length, buffer.size())
                .map(|range| Found::Buffer(buffer, range))
        })
    }
}

/// Names the buffer that a stray address was probably meant for.
fn nearest(buffers: &[Buffer<'_>], address: u64) -> String {
    let distance = |buffer: &Buffer<'_>| address.wrapping_sub(buffer.address) as i64;
    let nearest =
        buffers.iter().min_by_key(|buffer| distance(buffer).saturating_sub(buffer.size() as i64 / 2).unsigned_abs());
    nearest.map_or(String::new(), |buffer| {
        format!(" (offset {} from {}, which has {} bytes)", distance(buffer), buffer.name, buffer.size())
    })
}
