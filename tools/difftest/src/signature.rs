//! The parameters that every generated kernel has, and their values.

use fastrand::Rng;
use gen_ir::{ImageType, Kernel, Param, ParamKind, Space};
use gen_sim::Argument;

use crate::images;
use crate::tree::SCALARS;

pub const OUTPUT: usize = 0;
pub const TALLIES: usize = 1;
pub const INPUT: usize = 2;
pub const CONSTANTS: usize = 3;
pub const MAILBOXES: usize = 4;
pub const STRUCT: usize = 5;
pub const FIRST_SCALAR: usize = 6;
/// The parameters of [`images`] follow these, in a kernel that has any.
pub const COMMON_PARAMS: usize = FIRST_SCALAR + SCALARS.len();

/// The bytes of the tallies of 32 bits. Those of 64 follow.
pub const NARROW_TALLIES: u32 = 64;

/// The most work-items in a group.
pub const MAX_GROUP: u32 = 80;
/// The most work-groups in a launch.
pub const MAX_GROUPS: u32 = 2;
/// The size of each memory that is only read.
pub const TABLE_BYTES: u32 = 544;
/// The size of the struct, and of a work-item's part of the output and of local memory.
pub const OWN_BYTES: u32 = 64;
/// A work-item's own bytes are followed by 8 for each variable.
pub const OUTPUT_STRIDE: u32 = OWN_BYTES + 8 * 72;

/// With a `group_size` it demands that, and promises that its buffers do not overlap.
pub fn kernel(group_size: Option<[u32; 3]>, images: Option<ImageType>) -> Kernel {
    let others = [
        Param::pointer("out", Space::Global),
        Param::pointer("tallies", Space::Global),
        Param::pointer("input", Space::Global),
        Param::pointer("constants", Space::Constant),
        Param::pointer("mailboxes", Space::Local),
        Param::new("fields", ParamKind::Bytes { size: OWN_BYTES, align: 8 }),
    ];
    let mut kernel = Kernel::new(
        others.into_iter().chain(SCALARS.iter().enumerate().map(|(index, &ty)| Param::scalar(format!("s{index}"), ty))),
    );
    kernel.params.extend(images.into_iter().flat_map(images::params));
    kernel.group_size = group_size;
    kernel.params[..MAILBOXES].iter_mut().for_each(|param| param.restrict = group_size.is_some());
    kernel
}

/// The arguments of `kernel` for a launch of `items`.
pub fn arguments(kernel: &Kernel, seed: u64, items: u32) -> Vec<Argument> {
    let mut random = Rng::with_seed(seed);
    let mut bytes = |length: u32| data(&mut random, length);
    let scalars: Vec<_> = SCALARS.iter().map(|ty| Argument::Bytes(bytes(ty.bytes()))).collect();
    let (tallies, input, constants, fields) =
        (bytes(NARROW_TALLIES), bytes(TABLE_BYTES), bytes(TABLE_BYTES), bytes(OWN_BYTES));
    let output = bytes(OUTPUT_STRIDE).repeat(items as usize);
    let tallies = [tallies, bytes(2 * NARROW_TALLIES)].concat();
    let images = kernel.params.iter().skip(COMMON_PARAMS).map(|param| images::argument(&mut random, param, items));
    let buffers = [output, tallies, input, constants].map(Argument::Buffer);
    buffers
        .into_iter()
        .chain([Argument::Local(8 * MAX_GROUP), Argument::Bytes(fields)])
        .chain(scalars)
        .chain(images)
        .collect()
}

/// Bytes that read, at any width, as a mix of random, small, extreme and ordinary floating-point values.
pub fn data(random: &mut Rng, length: u32) -> Vec<u8> {
    let dword = |_| match random.u32(..8) {
        0 => random.u32(..5),
        1 => [0, !0, 1 << 31, !0 >> 1, 0x7fff_8000, 0x80ff_7f00][random.usize(..6)],
        2..5 => (random.i32(-2000..2000) as f32 / 16.0).to_bits(),
        _ => random.u32(..),
    };
    (0..length.div_ceil(4)).map(dword).flat_map(u32::to_le_bytes).take(length as usize).collect()
}
