//! Results and profiles, for people.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use gen_isa::Target;
use gen_sim::{Argument, Report};
use gen_zebin::{Image, Program};

use super::array::{Element, Layout};
use super::{KernelLaunch, image};

/// How many elements show at each end of a long buffer.
const EDGE: usize = 8;

/// A buffer or an image of a launch.
pub(super) struct Buffer<'a> {
    pub index: usize,
    pub name: String,
    pub layout: Layout,
    pub image: Option<Image>,
    pub bytes: &'a [u8],
}

impl Buffer<'_> {
    pub fn file_name(&self) -> String {
        let is_picture = self.image.is_some_and(|it| image::png_format(&it).is_ok() && !it.ty().is_array());
        format!("{}.{}", self.name, if is_picture { "png" } else { "npy" })
    }
}

/// The buffers of a launch. One whose name is missing, unfit for a file, or shared is called `argN`.
pub(super) fn buffers<'a>(program: &Program, launch: &'a KernelLaunch) -> Vec<Buffer<'a>> {
    let all = program.kernel(&launch.kernel).into_iter().flat_map(|kernel| &kernel.arguments);
    let described: Vec<_> = all.filter(|argument| !argument.is_hidden()).collect();
    let is_fit = |name: &str| {
        // Some file systems ignore case.
        let is_unique = described.iter().filter(|other| other.name.to_lowercase() == name.to_lowercase()).count() == 1;
        is_unique && !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let unused = |mut name: String| {
        while described.iter().any(|other| other.name.eq_ignore_ascii_case(&name) && is_fit(&other.name)) {
            name.push('_');
        }
        name
    };
    let given = described.iter().zip(&launch.arguments).zip(&launch.layouts).enumerate();
    let buffers = given.filter_map(|(index, ((described, argument), layout))| {
        let (image, bytes) = match argument {
            Argument::Buffer(bytes) => (None, bytes),
            Argument::Image(image, bytes) => (Some(*image), bytes),
            _ => return None,
        };
        let name = if is_fit(&described.name) { described.name.clone() } else { unused(format!("arg{index}")) };
        let layout = image
            .as_ref()
            .map(image::layout)
            .or(layout.clone())
            .unwrap_or_else(|| Layout::row(Element::declared(&described.type_name), bytes.len()));
        Some(Buffer { index, name, layout, image, bytes })
    });
    buffers.collect()
}

/// Tells later whether some bytes have changed, at less cost than a copy.
pub(super) fn fingerprint(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// The buffers whose fingerprints differ from `before`, and what the launch cost. A `?` follows an undefined element.
pub(super) fn results(buffers: &[Buffer<'_>], before: &[u64], report: Option<&Report>, is_full: bool) -> String {
    let mut text = String::new();
    for buffer in buffers {
        let undefined = report.map_or(&[][..], |report| report.undefined(buffer.index));
        if undefined.is_empty() && fingerprint(buffer.bytes) == before[buffer.index] {
            continue;
        }
        let Layout { element, shape } = &buffer.layout;
        let count = buffer.bytes.len() / element.size;
        let show = |(index, bits): (usize, u64)| {
            let next = undefined.get(undefined.partition_point(|run| run.end <= index * element.size));
            element.show(bits) + if next.is_some_and(|run| run.start < (index + 1) * element.size) { "?" } else { "" }
        };
        let elements = |range: Range<usize>| {
            let bytes = &buffer.bytes[range.start * element.size..range.end * element.size];
            range.zip(element.unpack(bytes)).map(show).collect::<Vec<_>>().join(", ")
        };
        let values = match count {
            _ if is_full || count <= 4 * EDGE => elements(0..count),
            _ => format!("{}, ..., {}", elements(0..EDGE), elements(count - EDGE..count)),
        };
        _ = writeln!(text, "{}: {}{shape:?} = [{values}]", buffer.name, element.name());
        undefined_bytes(undefined).into_iter().for_each(|note| _ = writeln!(text, "  ?: {note}"));
    }
    if text.is_empty() {
        text += "no buffer changed\n";
    }
    text + &report.map_or(String::new(), summary)
}

/// What to say of a buffer with these runs of undefined bytes, if it has any.
pub(super) fn undefined_bytes(runs: &[Range<usize>]) -> Option<String> {
    let (count, first) = (runs.iter().map(Range::len).sum::<usize>(), runs.first()?.start);
    Some(format!("{count} bytes are undefined, the first at offset {first}: they come from memory that nothing wrote"))
}

fn summary(Report { instructions, threads, cycles, bound, .. }: &Report) -> String {
    let timing = bound.map_or(String::new(), |_| format!("; {cycles} modelled cycles on one EU"));
    format!("{instructions} instructions in {threads} hardware threads{timing}\n")
}

/// The code, each instruction with its count and the share of all threads' time that went into waiting before it.
pub(super) fn profile(target: Target, report: &Report) -> String {
    let mut text = format!("{:>10} {:>11} {:>6} offset\n", "count", "stall", "");
    for line in &report.profile {
        let share = match 100.0 * line.stall_cycles as f64 / report.thread_cycles.max(1) as f64 {
            share if share >= 0.1 => format!("{share:.1}%"),
            _ => String::new(),
        };
        let instruction = gen_encode::text::display(target, &line.instruction);
        _ = writeln!(
            text,
            "{:>10} {:>11} {share:>6} {:#06x} {instruction}",
            line.count, line.stall_cycles, line.offset
        );
    }
    text + &bottleneck(report)
}

/// How busy each unit is, and what bounds the kernel.
fn bottleneck(report: &Report) -> String {
    let Report { cycles, resident_threads, resident_limit, bound, .. } = *report;
    let share = |busy: u64| 100 * busy / cycles.max(1);
    let [alu, math, memory] = [report.alu_cycles, report.math_cycles, report.memory_cycles].map(share);
    let others = [("local memory", report.local_memory_cycles), ("sampler", report.sampler_cycles)];
    let others: String =
        others.iter().filter(|it| it.1 > 0).map(|&(unit, busy)| format!(", {unit} {}%", share(busy))).collect();
    let limit = resident_limit.map_or(String::new(), |limit| format!("; {limit} limits the threads"));
    let bound = bound.map_or(String::new(), |bound| format!("bound by {bound}{limit}\n"));
    format!(
        "{cycles} cycles, {resident_threads} threads at a time; \
         busy: arithmetic {alu}%, math {math}%, data port {memory}%{others}\n{bound}"
    )
}
