//! The words for messages and fields, which the printer and the parser share.

use alloc::format;
use alloc::string::String;

use gen_isa::payload::{Content, Property};
use gen_isa::{AtomicOp, Caching, Lookup, Sfid};

use crate::inst::{Divergence, Segment};
use crate::memory::{Data, ImageOperation, Message, Operation, Space};

pub(super) const DIVERGENCES: [(&str, Divergence); 3] =
    [("divergent", Divergence::Divergent), ("uniform", Divergence::Uniform), ("first_lane", Divergence::FirstLane)];
pub(super) const SEGMENTS: [(&str, Segment); 3] =
    [("constants", Segment::Constants), ("globals", Segment::Globals), ("strings", Segment::Strings)];
pub(super) const CACHINGS: [(&str, Caching); 5] = [
    ("uncached", Caching::UNCACHED),
    ("l3_only", Caching::L3_ONLY),
    ("cached", Caching::CACHED),
    ("constant", Caching::CONSTANT),
    ("write_back", Caching::WRITE_BACK),
];
const SPACES: [(&str, Space); 5] = [
    ("local", Space::Local),
    ("scratch", Space::Scratch),
    ("flat32", Space::Flat32),
    ("flat64", Space::Flat64),
    ("near64", Space::Near64),
];
/// Whether a rectangle is transposed, and whether it is packed.
const RECTANGLES: [(&str, (bool, bool)); 3] =
    [("rectangle", (false, false)), ("transposed", (true, false)), ("packed", (false, true))];
const SIGNALS: [(&str, Message); 7] = [
    ("group_fence", Message::GroupFence),
    ("image_fence", Message::ImageFence),
    ("sampler_flush", Message::SamplerFlush),
    ("fence", Message::Fence { local: false }),
    ("local_fence", Message::Fence { local: true }),
    ("barrier", Message::Barrier),
    ("end_of_thread", Message::EndOfThread),
];
const CONTENTS: [(&str, Content); 8] = [
    ("printf_buffer", Content::PrintfBuffer),
    ("global_offset", Content::GlobalOffset),
    ("global_size", Content::GlobalSize),
    ("local_size", Content::LocalSize),
    ("enqueued_local_size", Content::EnqueuedLocalSize),
    ("group_count", Content::GroupCount),
    ("dimensions", Content::Dimensions),
    ("private_base", Content::PrivateBase),
];

pub(super) fn name_in<T: PartialEq>(table: &[(&'static str, T)], value: &T) -> &'static str {
    table.iter().find(|(_, known)| known == value).map_or("?", |&(name, _)| name)
}

pub(super) fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|&&(known, _)| known == name).map(|&(_, value)| value)
}

fn atomic_name(op: AtomicOp) -> String {
    format!("{op:?}").to_lowercase()
}

/// The mnemonic of a message, such as `load.dwords.2.surface.0`.
pub(super) fn message_name(message: Message) -> String {
    let data = |data| match data {
        Data::Bytes(count) => format!("bytes.{count}"),
        Data::Dwords(count) => format!("dwords.{count}"),
        Data::Channels(mask) => format!("channels.{mask}"),
    };
    let (operation, space) = match message {
        Message::Access(operation, space) => (operation, space),
        Message::Fill { registers, offset } => return format!("fill.{registers}.at.{offset}"),
        Message::Spill { registers, offset } => return format!("spill.{registers}.at.{offset}"),
        Message::Image(operation, index) => return format!("image.{index}.{}", image_operation_name(operation)),
        Message::Other { sfid, descriptor } => return format!("other.{}.{descriptor:#x}", sfid.number()),
        signal => return name_in(&SIGNALS, &signal).into(),
    };
    let operation = match operation {
        Operation::Load(loaded) => format!("load.{}", data(loaded)),
        Operation::Store(stored) => format!("store.{}", data(stored)),
        Operation::Atomic { op, bytes, returns } => {
            let verb = if bytes == 8 { "atomic64" } else { "atomic" };
            format!("{verb}.{}.{}", if returns { "fetch" } else { "only" }, atomic_name(op))
        }
        Operation::LoadBlock(bytes) => format!("load.block.{bytes}"),
        Operation::StoreBlock(bytes) => format!("store.block.{bytes}"),
        Operation::LoadRectangle { bytes, transposed, packed, registers } => {
            format!("load.{}.{bytes}x{registers}", name_in(&RECTANGLES, &(transposed, packed)))
        }
        Operation::StoreRectangle { bytes, registers } => format!("store.rectangle.{bytes}x{registers}"),
    };
    match space {
        Space::Surface(index) => format!("{operation}.surface.{index}"),
        other => format!("{operation}.{}", name_in(&SPACES, &other)),
    }
}

fn image_operation_name(operation: ImageOperation) -> String {
    match operation {
        ImageOperation::Sample { lookup, sampler, parameters, channels } => {
            format!("{}.{parameters}.to.{channels}.sampler.{sampler}", lookup.name())
        }
        ImageOperation::Read { coordinates, channels } => format!("read.{channels}.at.{coordinates}"),
        ImageOperation::Write { coordinates, channels } => format!("write.{channels}.at.{coordinates}"),
        ImageOperation::ReadBlock(registers) => format!("read_block.{registers}"),
        ImageOperation::WriteBlock(registers) => format!("write_block.{registers}"),
    }
}

fn image_operation_named(words: &[&str]) -> Option<ImageOperation> {
    let number = |word: &str| word.parse().ok();
    Some(match *words {
        [name, parameters, "to", channels, "sampler", sampler] => ImageOperation::Sample {
            lookup: Lookup::ALL.into_iter().find(|lookup| lookup.name() == name)?,
            sampler: number(sampler)?,
            parameters: number(parameters)?,
            channels: number(channels)?,
        },
        ["read", channels, "at", coordinates] => {
            ImageOperation::Read { coordinates: number(coordinates)?, channels: number(channels)? }
        }
        ["write", channels, "at", coordinates] => {
            ImageOperation::Write { coordinates: number(coordinates)?, channels: number(channels)? }
        }
        ["read_block", registers] => ImageOperation::ReadBlock(number(registers)?),
        ["write_block", registers] => ImageOperation::WriteBlock(number(registers)?),
        _ => return None,
    })
}

/// The message whose mnemonic has these words.
pub(super) fn message_named(words: &[&str]) -> Option<Message> {
    let (verb, what, which, space) = match *words {
        [signal] => return named(&SIGNALS, signal),
        ["image", index, ref rest @ ..] => {
            return Some(Message::Image(image_operation_named(rest)?, index.parse().ok()?));
        }
        ["other", sfid, descriptor] => {
            let descriptor = u32::from_str_radix(descriptor.strip_prefix("0x")?, 16).ok()?;
            return Some(Message::Other { sfid: Sfid::from_number(sfid.parse().ok()?), descriptor });
        }
        ["fill", count, "at", at] => {
            return Some(Message::Fill { registers: count.parse().ok()?, offset: at.parse().ok()? });
        }
        ["spill", count, "at", at] => {
            return Some(Message::Spill { registers: count.parse().ok()?, offset: at.parse().ok()? });
        }
        [verb, what, which, "surface", index] => (verb, what, which, Space::Surface(index.parse().ok()?)),
        [verb, what, which, space] => (verb, what, which, named(&SPACES, space)?),
        _ => return None,
    };
    let operation = match (verb, what) {
        ("atomic" | "atomic64", "fetch" | "only") => {
            let &op = AtomicOp::ALL.iter().find(|&&op| atomic_name(op) == which)?;
            Operation::Atomic { op, bytes: if verb == "atomic" { 4 } else { 8 }, returns: what == "fetch" }
        }
        ("load", _) if let Some((transposed, packed)) = named(&RECTANGLES, what) => {
            let (bytes, registers) = which.split_once('x')?;
            Operation::LoadRectangle {
                bytes: bytes.parse().ok()?,
                transposed,
                packed,
                registers: registers.parse().ok()?,
            }
        }
        ("store", "rectangle") => {
            let (bytes, registers) = which.split_once('x')?;
            Operation::StoreRectangle { bytes: bytes.parse().ok()?, registers: registers.parse().ok()? }
        }
        ("load", "bytes") => Operation::Load(Data::Bytes(which.parse().ok()?)),
        ("load", "dwords") => Operation::Load(Data::Dwords(which.parse().ok()?)),
        ("load", "channels") => Operation::Load(Data::Channels(which.parse().ok()?)),
        ("load", "block") => Operation::LoadBlock(which.parse().ok()?),
        ("store", "bytes") => Operation::Store(Data::Bytes(which.parse().ok()?)),
        ("store", "dwords") => Operation::Store(Data::Dwords(which.parse().ok()?)),
        ("store", "channels") => Operation::Store(Data::Channels(which.parse().ok()?)),
        ("store", "block") => Operation::StoreBlock(which.parse().ok()?),
        _ => return None,
    };
    Some(Message::Access(operation, space))
}

pub(super) fn content_name(content: Content) -> String {
    match content {
        Content::Address(argument) => format!("address.{argument}"),
        Content::SurfaceOffset(argument) => format!("surface_offset.{argument}"),
        Content::LocalOffset(argument) => format!("local_offset.{argument}"),
        Content::Value { argument, start } => format!("value.{argument}.from.{start}"),
        Content::Property { argument, property } => format!("{}.{argument}", property.name()),
        other => name_in(&CONTENTS, &other).into(),
    }
}

pub(super) fn content_named(words: &[&str]) -> Option<Content> {
    Some(match *words {
        ["address", argument] => Content::Address(argument.parse().ok()?),
        ["surface_offset", argument] => Content::SurfaceOffset(argument.parse().ok()?),
        ["local_offset", argument] => Content::LocalOffset(argument.parse().ok()?),
        ["value", argument, "from", start] => {
            Content::Value { argument: argument.parse().ok()?, start: start.parse().ok()? }
        }
        [name, argument] => Content::Property { argument: argument.parse().ok()?, property: Property::named(name)? },
        [name] => named(&CONTENTS, name)?,
        _ => return None,
    })
}
