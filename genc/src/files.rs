//! Reading and writing: `-` is the standard stream, and a file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use crate::failure::{Failure, Outcome};

/// The most that is read from one file, so that an endless device is refused.
const MAX_INPUT_BYTES: u64 = 1 << 30;

/// What a file holds, going by its first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Elf,
    Spirv,
    Bitcode,
    Text,
    /// Bare machine code, for all we can tell.
    Other,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Self {
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        match bytes {
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => Self::Spirv,
            [b'B', b'C', 0xc0, 0xde, ..] => Self::Bitcode,
            [_, ..] if !bytes.iter().any(is_control) && str::from_utf8(bytes).is_ok() => Self::Text,
            _ => Self::Other,
        }
    }

    /// The failure for a file of this kind where `wanted` is needed.
    pub fn mismatch(self, path: &Path, wanted: &str) -> Failure {
        let found = match self {
            Self::Elf => "an ELF file",
            Self::Spirv => "a SPIR-V module",
            Self::Bitcode => "LLVM bitcode",
            Self::Text => "text",
            Self::Other => "binary data",
        };
        Failure::in_file(path, format_args!("this is {found}, not {wanted}"))
    }
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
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

/// Whether the bytes start as UTF-16 does, or have no NUL near their start, as machine code always has.
pub fn may_be_text(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || !bytes[..bytes.len().min(4096)].contains(&0)
}

/// The text of a file, where `wanted` says what it should be. UTF-16 with a byte-order mark is converted, and bytes
/// that are not UTF-8, such as those of a Latin-1 comment, are replaced.
pub fn text(path: &Path, bytes: Vec<u8>, wanted: &str) -> Outcome<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes[2..].as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let start = &bytes[..bytes.len().min(4096)];
    match (start, Kind::of(start)) {
        ([0xff, 0xfe, ..], _) => Ok(utf16(u16::from_le_bytes)),
        ([0xfe, 0xff, ..], _) => Ok(utf16(u16::from_be_bytes)),
        (_, kind @ (Kind::Elf | Kind::Spirv | Kind::Bitcode)) => Err(kind.mismatch(path, wanted)),
        _ if !may_be_text(start) => Err(Kind::Other.mismatch(path, wanted)),
        _ => Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())),
    }
}

/// Writes to standard output. Use this rather than `print!`, which panics on a closed pipe.
pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_ref()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ => Failure::new(format_args!("standard output: {error}")),
    })
}

/// Replaces a file, or writes to standard output for `-`. On failure an existing file is as it was.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
    if is_stream(path) {
        return print(bytes);
    }
    replace(path, bytes.as_ref()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ => Failure::in_file(path, format_args!("cannot write: {error}")),
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must stay what it is.
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Created as any file is, so that the user's umask decides its permissions.
    let mut file = tempfile::Builder::new().prefix(".genc").make_in(folder, |name| File::create_new(name))?;
    file.write_all(bytes)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
