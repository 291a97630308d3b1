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

/// As [`read`], for a file that may have many megabytes. In pages of the usual size, the faults of its buffer would take
/// half as long as to assemble it.
pub fn read_large(path: &Path) -> Outcome<Box<dyn AsRef<[u8]>>> {
    const HUGE_PAGE_BYTES: u64 = 2 << 20;
    let size = path.metadata().map_or(0, |file| file.len());
    if is_stream(path) || !(HUGE_PAGE_BYTES..=MAX_INPUT_BYTES).contains(&size) {
        return Ok(Box::new(read(path)?));
    }
    let read = memmap2::MmapMut::map_anon(size as usize).and_then(|mut bytes| {
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        File::open(path)?.read_exact(&mut bytes).map(|()| bytes)
    });
    Ok(Box::new(read.map_err(|error| Failure::in_file(path, error))?))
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
