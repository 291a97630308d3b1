//! Where an encoded instruction has the numbers of its operands' registers.

use gen_isa::{Format, Opcode, Target};

use crate::binary::field::{ABSENT, Field};
use crate::binary::layout::{LAYOUTS, Layout, index_of};
use crate::binary::table;
use crate::compact::copy_of;

/// The formats that differ in this.
const BASIC: usize = 0;
const TERNARY: usize = 1;
const SEND: usize = 2;
const SPLIT_SEND: usize = 3;

const fn fields(layout: &Layout, format: usize) -> [Field; 4] {
    let Layout { dst, src, ternary, .. } = layout;
    let send = if format == SEND { &layout.send } else { &layout.split_send };
    match format {
        BASIC => [dst.number, src[0].number, src[1].number, ABSENT],
        TERNARY => [ternary.dst.number, ternary.src[0].number, ternary.src[1].number, ternary.src[2].number],
        _ => [send.dst.number, send.src[0].number, send.src[1].number, ABSENT],
    }
}

/// In the full form and in the compact one.
const fn lowest_in_both(layout: &Layout, format: usize) -> [[u8; 4]; 2] {
    let (fields, generation) = (fields(layout, format), layout.target.generation());
    [
        table!(at < 4 => fields[at].low(), 0),
        table!(at < 4 => copy_of(generation, format == TERNARY, fields[at]).low(), 0),
    ]
}

/// The lowest bit of each number, for the destination and the sources of arithmetic or of a send.
#[inline]
pub(super) fn lowest_bits(target: Target, opcode: Opcode, is_compact: bool) -> [u8; 4] {
    const NONE: [[u8; 4]; 2] = [[0; 4]; 2];
    static BITS: [[[[u8; 4]; 2]; 4]; LAYOUTS.len()] =
        table!(at < LAYOUTS.len() => table!(format < 4 => lowest_in_both(&LAYOUTS[at], format), NONE), [NONE; 4]);
    let format = match opcode.format() {
        Format::Ternary | Format::Matrix => TERNARY,
        Format::Send if matches!(opcode, Opcode::Sends | Opcode::Sendsc) => SPLIT_SEND,
        Format::Send => SEND,
        _ => BASIC,
    };
    BITS[index_of(target)][format][usize::from(is_compact)]
}
