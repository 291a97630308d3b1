//! Compares a GPU's results with the simulator's, in a report that can be pasted into a bug.

use std::fmt::Write;

use gen_sim::Argument;
use gen_zebin::{Kernel, Program};

use super::array::Element;
use super::{KernelLaunch, show};

/// How many differing elements of a buffer are listed.
const LISTED: usize = 8;

/// The report, and whether the buffers of `launch` agree with `expected`.
pub(super) fn report(
    program: &Program,
    launch: &KernelLaunch,
    expected: &[Argument],
    device: &str,
    tolerance: u64,
) -> (String, bool) {
    let mut text =
        format!("genc      {} on {} {}\n", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    _ = writeln!(text, "device    {device}\ntarget    {}", program.target);
    if let Some(kernel) = program.kernel(&launch.kernel) {
        _ = writeln!(text, "kernel    {}", describe(kernel));
    }
    let (local, offset) = (launch.local.as_deref().unwrap_or_default(), launch.offset.as_deref().unwrap_or_default());
    _ = writeln!(text, "launch    global {:?}, local {local:?}, offset {offset:?}", launch.global);
    for (index, argument) in launch
        .arguments
        .iter()
        .enumerate()
        .filter(|(_, argument)| !matches!(argument, Argument::Buffer(_) | Argument::Image(..)))
    {
        _ = writeln!(text, "arg {index:<5} {argument:?}");
    }
    let mut agrees = true;
    for buffer in show::buffers(program, launch) {
        agrees &= compare(&mut text, &buffer, expected[buffer.index].bytes(), tolerance);
    }
    (
        text + if agrees { "verdict   the GPU agrees with the simulator\n" } else { "verdict   THE GPU DIFFERS\n" },
        agrees,
    )
}

fn describe(kernel: &Kernel) -> String {
    // FNV-1a, which tells whether two reports are of the same code.
    let hash =
        kernel.code.bytes.iter().fold(0x811c_9dc5u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let Kernel { name, simd, local_bytes, private_bytes, scratch_bytes, uses_barrier, .. } = kernel;
    format!(
        "`{name}`, SIMD{simd}, {} bytes of code (FNV-1a {hash:08x}); bytes: local {local_bytes}, private {private_bytes}, \
         scratch {scratch_bytes}; barrier: {uses_barrier}",
        kernel.code.bytes.len()
    )
}

fn compare(text: &mut String, buffer: &show::Buffer<'_>, expected: &[u8], tolerance: u64) -> bool {
    let element = buffer.layout.element;
    let pairs = element.unpack(buffer.bytes).zip(element.unpack(expected)).enumerate();
    let mut wrong = pairs
        .filter(|&(_, (got, wanted))| got != wanted && ulps(element, got, wanted).is_none_or(|ulps| ulps > tolerance));
    let listed: Vec<_> = wrong.by_ref().take(LISTED).collect();
    let (count, name, shape) = (listed.len() + wrong.count(), element.name(), &buffer.layout.shape);
    _ = writeln!(text, "arg {:<5} `{}`, {name}{shape:?}: {count} elements differ", buffer.index, buffer.name);
    for (index, (got, wanted)) in listed {
        let distance = ulps(element, got, wanted).map_or(String::new(), |ulps| format!(", {ulps} ULP apart"));
        let (got_text, wanted_text) = (element.show(got), element.show(wanted));
        _ = writeln!(
            text,
            "          [{index}] GPU {got_text} ({got:#x}), simulator {wanted_text} ({wanted:#x}){distance}"
        );
    }
    count == 0
}

/// How far apart two floats are. All NaNs are alike.
fn ulps(element: Element, a: u64, b: u64) -> Option<u64> {
    let sign = 1 << (8 * element.size - 1);
    let rank = |bits: u64| if bits & sign == 0 { bits.cast_signed() } else { !(bits ^ sign).cast_signed() };
    match (element.float(a).is_nan(), element.float(b).is_nan()) {
        _ if !element.is_float() => None,
        (true, true) => Some(0),
        (false, false) => Some(rank(a).abs_diff(rank(b))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_as_far_apart_as_the_steps_between_them() {
        let single = Element::named("f32").unwrap();
        let distance = |a: f32, b: f32| ulps(single, a.to_bits().into(), b.to_bits().into());
        assert_eq!(
            [distance(1.0, 1f32.next_up()), distance(0.0, -0.0), distance(f32::NAN, -f32::NAN)],
            [Some(1), Some(1), Some(0)]
        );
        assert_eq!([distance(f32::NAN, 1.0), ulps(Element::named("u32").unwrap(), 1, 2)], [None, None]);
    }
}
