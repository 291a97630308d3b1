//! The words for messages and fields, which the printer and the parser share.

use alloc::format;
use alloc::string::String;

use gen_isa::AtomicOp;
use gen_isa::payload::Content;

use crate::inst::{Divergence, Segment};
use crate::memory::{Data, Message, Operation, Space};

pub(super) const DIVERGENCES: [(&str, Divergence); 3] =
    [("divergent", Divergence::Divergent), ("uniform", Divergence::Uniform), ("first_lane", Divergence::FirstLane)];
pub(super) const SEGMENTS: [(&str, Segment); 2] = [("constants", Segment::Constants), ("globals", Segment::Globals)];
const SPACES: [(&str, Space); 4] =
    [("local", Space::Local), ("flat32", Space::Flat32), ("flat64", Space::Flat64), ("near64", Space::Near64)];
const SIGNALS: [(&str, Message); 4] = [
    ("fence", Message::Fence { local: false }),
    ("local_fence", Message::Fence { local: true }),
    ("barrier", Message::Barrier),
    ("end_of_thread", Message::EndOfThread),
];
const CONTENTS: [(&str, Content); 7] = [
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
        signal => return name_in(&SIGNALS, &signal).into(),
    };
    let operation = match operation {
        Operation::Load(loaded) => format!("load.{}", data(loaded)),
        Operation::Store(stored) => format!("store.{}", data(stored)),
        Operation::Atomic { op, returns } => {
            format!("atomic.{}.{}", if returns { "fetch" } else { "only" }, atomic_name(op))
        }
        Operation::LoadBlock(bytes) => format!("load.block.{bytes}"),
        Operation::StoreBlock(bytes) => format!("store.block.{bytes}"),
    };
    match space {
        Space::Surface(index) => format!("{operation}.surface.{index}"),
        other => format!("{operation}.{}", name_in(&SPACES, &other)),
    }
}

/// The message whose mnemonic has these words.
pub(super) fn message_named(words: &[&str]) -> Option<Message> {
    let (verb, what, which, space) = match *words {
        [signal] => return named(&SIGNALS, signal),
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
        ("atomic", "fetch" | "only") => {
            let &op = AtomicOp::ALL.iter().find(|&&op| atomic_name(op) == which)?;
            Operation::Atomic { op, returns: what == "fetch" }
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
        [name] => named(&CONTENTS, name)?,
        _ => return None,
    })
}
