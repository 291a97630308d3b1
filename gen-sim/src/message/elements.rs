//! Moving the elements of up to 16 lanes between the registers and one piece of memory.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, mask32x8, u32x4, u32x8, u32x16, u64x4};

use super::pattern::{Half, Pattern};
use crate::memory::Window;
use crate::registers::{Registers, Tracked, in_file, lanes_of, load, store};
use crate::vector::{lane_bits, load_vector, merge_vector, store_vector};

/// What a slot holds above an element that does not fill it.
pub(super) const FILLER: u32 = 0xc5d3_e9f7;

/// How the elements of one lane lie in memory, and in the registers.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The bytes of an element in memory. In the registers it has a slot of at least a dword.
    pub size: usize,
    /// Bit `n` is set if there is an element at `address + n * size`.
    pub elements: u32,
    /// Where lane 0's first slot lies in the register file.
    pub first_slot: usize,
    /// The bytes from each element's slots to the next one's.
    pub row: usize,
}

impl Shape {
    #[inline(always)]
    pub fn slot(&self) -> usize {
        self.size.max(4)
    }

    /// The bytes from a lane's address to the end of its last element.
    #[inline(always)]
    pub fn extent(&self) -> usize {
        (u32::BITS - self.elements.leading_zeros()) as usize * self.size
    }

    /// For each element, its offset from the lane's address, and lane 0's slot.
    #[inline(always)]
    pub fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        let rows = lanes_of(self.elements).enumerate();
        rows.map(move |(index, element)| (element * self.size, self.first_slot + index * self.row))
    }
}

impl Pattern {
    /// Reads every element from `memory`, which starts at the lowest address.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, memory: Window<&[u8]>, shape: Shape, registers: &mut Registers) {
        match shape.size {
            1 => self.gather_dwords::<S, 1>(simd, memory, shape, registers),
            2 => self.gather_dwords::<S, 2>(simd, memory, shape, registers),
            4 if shape.elements == 0b11 => self.gather_vectors::<S, 2>(simd, memory, shape, registers),
            4 if shape.elements == 0b1111 => self.gather_vectors::<S, 4>(simd, memory, shape, registers),
            4 => self.gather_dwords::<S, 4>(simd, memory, shape, registers),
            _ => gather_qwords(&self.offsets, self.lanes, memory, shape, registers),
        }
    }

    #[inline(always)]
    fn gather_dwords<S: Simd, const SIZE: usize>(
        &self,
        simd: S,
        memory: Window<&[u8]>,
        shape: Shape,
        registers: &mut Registers,
    ) {
        let unfilled = (!0u64 << (8 * SIZE)) as u32;
        for (index, (offsets, &half)) in self.offsets.as_chunks().0.iter().zip(&self.halves).enumerate() {
            if matches!(half, Half::Idle) {
                continue;
            }
            let lanes = self.lanes >> (8 * index) & 0xff;
            for (element, slots) in shape.rows() {
                let bits = gather_half::<S, SIZE>(simd, half, offsets, &memory.bytes[element..]) | FILLER & unfilled;
                let undefined = match memory.undefined {
                    Some(shadow) => gather_half::<S, SIZE>(simd, half, offsets, &shadow[element..]) | unfilled,
                    None => u32x8::splat(simd, unfilled),
                };
                set_slots(simd, registers, slots + 32 * index, lanes, Tracked { bits, undefined });
            }
        }
    }

    /// For lanes that each read `N` dwords in a row.
    #[inline(always)]
    fn gather_vectors<S: Simd, const N: usize>(
        &self,
        simd: S,
        memory: Window<&[u8]>,
        shape: Shape,
        registers: &mut Registers,
    ) {
        for (index, offsets) in self.offsets.as_chunks().0.iter().enumerate() {
            let lanes = self.lanes >> (8 * index) & 0xff;
            if lanes == 0 {
                continue;
            }
            let bits = transpose::<S, N>(simd, offsets, memory.bytes);
            let undefined = match memory.undefined {
                Some(shadow) => transpose::<S, N>(simd, offsets, shadow),
                None => [u32x8::splat(simd, 0); 4],
            };
            for element in 0..N {
                let value = Tracked { bits: bits[element], undefined: undefined[element] };
                set_slots(simd, registers, shape.first_slot + element * shape.row + 32 * index, lanes, value);
            }
        }
    }

    /// Whether all the data is defined that the lanes would write.
    #[inline(always)]
    pub fn has_defined_data<S: Simd>(&self, simd: S, shape: Shape, registers: &Registers) -> bool {
        let mut undefined = u32x16::splat(simd, 0);
        for (_, slots) in shape.rows() {
            let first: u32x16<S> = load_vector(simd, &registers.undefined, slots);
            undefined |= if shape.size <= 4 {
                first << (32 - 8 * shape.size as u32)
            } else {
                let (low, high) =
                    first.deinterleave(load_vector::<S, u32x16<S>>(simd, &registers.undefined, slots + 64));
                low | high
            };
        }
        self.lanes & !(undefined.simd_eq(0).to_bitmask() as u32) == 0
    }

    /// Writes every element to `memory`, which starts at the lowest address.
    #[inline(always)]
    pub fn scatter(&self, memory: Window<&mut [u8]>, shape: Shape, registers: &Registers) {
        let is_one_run = shape.elements == 1 && shape.size >= 4 && self.is_consecutive;
        let planes = [Some((memory.bytes, &registers.bytes)), memory.undefined.zip(Some(&registers.undefined))];
        for (memory, file) in planes.into_iter().flatten() {
            let (offsets, lanes) = (&self.offsets, self.lanes);
            match shape.size {
                _ if is_one_run => memory.copy_from_slice(&file[shape.first_slot..][..memory.len()]),
                1 => scatter::<1>(offsets, lanes, memory, shape, file),
                2 => scatter::<2>(offsets, lanes, memory, shape, file),
                4 => scatter::<4>(offsets, lanes, memory, shape, file),
                _ => scatter::<8>(offsets, lanes, memory, shape, file),
            }
        }
    }
}

/// Writes `lanes` of the eight dwords at `to`.
#[inline(always)]
fn set_slots<S: Simd>(simd: S, registers: &mut Registers, to: usize, lanes: u32, value: Tracked<u32x8<S>>) {
    let to = in_file(to);
    if lanes == 0xff {
        store_vector(&mut registers.bytes, to, value.bits);
        store_vector(&mut registers.undefined, to, value.undefined);
    } else {
        let enabled = lane_bits::<S, mask32x8<S>>(simd, lanes).cast_unsigned();
        merge_vector(simd, &mut registers.bytes, to, value.bits, enabled);
        merge_vector(simd, &mut registers.undefined, to, value.undefined, enabled);
    }
}

/// Loads `N` dwords, 2 or 4, from each of eight `offsets`. The first `N` results have one dword of each.
#[inline(always)]
fn transpose<S: Simd, const N: usize>(simd: S, offsets: &[u32; 8], memory: &[u8]) -> [u32x8<S>; 4] {
    let (low, high) = offsets.split_at(4);
    if N == 2 {
        let (x, y) = load_pairs(simd, low, memory).deinterleave(load_pairs(simd, high, memory));
        return [x, y, x, y];
    }
    let (low_xz, low_yw) = load_quads(simd, low, memory).deinterleave(load_quads(simd, &low[2..], memory));
    let (high_xz, high_yw) = load_quads(simd, high, memory).deinterleave(load_quads(simd, &high[2..], memory));
    let ((x, z), (y, w)) = (low_xz.deinterleave(high_xz), low_yw.deinterleave(high_yw));
    [x, y, z, w]
}

/// Two dwords from each of the first four `offsets`.
#[inline(always)]
fn load_pairs<S: Simd>(simd: S, offsets: &[u32], memory: &[u8]) -> u32x8<S> {
    let pair = |lane: usize| load::<8>(memory, offsets[lane] as usize);
    u64x4::load_array(simd, [pair(0), pair(1), pair(2), pair(3)]).bitcast()
}

/// Four dwords from each of the first two `offsets`.
#[inline(always)]
fn load_quads<S: Simd>(simd: S, offsets: &[u32], memory: &[u8]) -> u32x8<S> {
    let first: u32x4<S> = load_vector(simd, memory, offsets[0] as usize);
    first.combine(load_vector::<S, u32x4<S>>(simd, memory, offsets[1] as usize))
}

/// The elements of eight lanes, which lie at these `offsets` of `memory`.
#[inline(always)]
fn gather_half<S: Simd, const SIZE: usize>(simd: S, half: Half, offsets: &[u32; 8], memory: &[u8]) -> u32x8<S> {
    match half {
        Half::Uniform => u32x8::splat(simd, load::<SIZE>(memory, offsets[0] as usize) as u32),
        Half::Consecutive => load_vector(simd, memory, offsets[0] as usize),
        _ => u32x8::from_fn(
            simd,
            #[inline(always)]
            |lane| load::<SIZE>(memory, offsets[lane] as usize) as u32,
        ),
    }
}

fn gather_qwords(offsets: &[u32; 16], lanes: u32, memory: Window<&[u8]>, shape: Shape, registers: &mut Registers) {
    for (element, slots) in shape.rows() {
        for lane in lanes_of(lanes) {
            let (from, to) = (offsets[lane] as usize + element, slots + 8 * lane);
            store::<8>(&mut registers.bytes, to, load::<8>(memory.bytes, from));
            store::<8>(&mut registers.undefined, to, memory.undefined.map_or(0, |shadow| load::<8>(shadow, from)));
        }
    }
}

/// Where lanes write the same bytes, the highest wins.
#[inline(always)]
fn scatter<const SIZE: usize>(offsets: &[u32; 16], lanes: u32, memory: &mut [u8], shape: Shape, file: &[u8]) {
    for (element, slots) in shape.rows() {
        let (slots, memory) = (&file[slots..][..16 * SIZE.max(4)], &mut memory[element..]);
        for lane in lanes_of(lanes).map(|lane| lane % 16) {
            store::<SIZE>(memory, offsets[lane] as usize, load::<SIZE>(slots, lane * SIZE.max(4)));
        }
    }
}
