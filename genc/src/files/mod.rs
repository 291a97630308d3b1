//! Reading and writing. `-` is the standard stream.

mod kind;
mod output;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use self::kind::{Kind, is_binary};
pub use self::output::{is_same_file, print, refuse_overwrite, write, write_parts};
use crate::failure::{Failure, Outcome};

/// The most that is read from one file, so that an endless device is refused.
const MAX_INPUT_BYTES: u64 = 1 << 30;

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if is_stream(path) {
        io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(MAX_INPUT_BYTES) as usize);
            file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)
        })
    };
    match read.map_err(|error| Failure::in_file(path, error))? as u64 {
        ..=MAX_INPUT_BYTES => Ok(bytes),
        _ => Err(Failure::in_file(path, "the file is over the limit of 1 GiB")),
    }
}

/// UTF-8, or what a byte-order mark says, less the mark. Other bytes, as in a Latin-1 comment, are replaced.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The text of a file, where `wanted` says what it should be.
pub fn text<'a>(path: &Path, bytes: &'a [u8], wanted: &str) -> Outcome<Cow<'a, str>> {
    match is_binary(bytes) {
        true => Err(Kind::of(bytes).mismatch(path, wanted)),
        false => Ok(decode(bytes)),
    }
}
