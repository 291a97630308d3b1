//! The buffer that a kernel's `printf` writes, in the format of Intel's runtime, and the text that it stands for.
//!
//! A driver gives a kernel that [prints](crate::Kernel::prints) a copy of [`buffer`] at
//! [`Addresses::printf`](crate::Addresses::printf), and hands it to [`format()`] after the launch.
//!
//! The buffer's first dword is the offset of its end. A record is the 8-byte address of a format, and then a dword tag
//! and a value for each argument. A call whose record does not fit returns -1, and sets the buffer's last dword.
//!
//! ```
//! use gen_zebin::{Addresses, Program, printf};
//!
//! let (mut program, mut addresses) = (Program::new(gen_isa::Target::SKL), Addresses::default());
//! (program.strings.bytes, addresses.strings) = (b"x = %04d\n\0".to_vec(), 0x1000);
//! let mut buffer = printf::buffer();
//! // What the kernel does: the end, the format's address, the tag of an `int`, and the value.
//! buffer[..20].copy_from_slice([20, 0x1000, 0, 3, 42].map(u32::to_le_bytes).as_flattened());
//! assert_eq!(printf::format(&program, &addresses, &buffer).text, b"x = 0042\n");
//! ```

mod conversion;
mod record;

use alloc::vec;
use alloc::vec::Vec;

use self::conversion::Conversion;
use self::record::{Argument, Number, Records};
use crate::{Addresses, Program};

/// The size of the buffer.
pub const BUFFER_BYTES: usize = 4 << 20;
const FIRST_RECORD: usize = 4;

/// The content with which a launch's buffer starts.
pub fn buffer() -> Vec<u8> {
    let mut bytes = vec![0; BUFFER_BYTES];
    bytes[0] = FIRST_RECORD as u8;
    bytes
}

/// What a launch has printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// The text of all calls, in the order of their records. It has whatever encoding the source gave it.
    pub text: Vec<u8>,
    /// Whether some calls are missing, as the buffer was full or a record is damaged.
    pub is_incomplete: bool,
}

/// The text of the records in `buffer`. A conversion that is invalid or has no argument is printed as it stands, and an
/// argument that has no conversion is passed over.
pub fn format(program: &Program, addresses: &Addresses, buffer: &[u8]) -> Printed {
    let dword = |bytes: Option<&[u8; 4]>| bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
    let end = dword(buffer.first_chunk());
    let is_full = end > buffer.len() || end + 4 <= buffer.len() && dword(buffer.last_chunk()) != 0;
    let mut records = Records(buffer.get(FIRST_RECORD..end.min(buffer.len())).unwrap_or_default());
    let (strings, mut text) = (Strings { program, addresses }, Vec::new());
    loop {
        let mut rest = records;
        if let Some(format) = rest.number(8).and_then(|address| strings.at(address)) {
            records = rest;
            print(format, &mut records, &strings, &mut text);
        } else if records.argument().is_none() {
            return Printed { text, is_incomplete: is_full || !records.0.is_empty() };
        }
    }
}

struct Strings<'a> {
    program: &'a Program,
    addresses: &'a Addresses,
}

impl Strings<'_> {
    /// The string at `address`, less its NUL. IGC keeps the empty one among the constants.
    fn at(&self, address: u64) -> Option<&[u8]> {
        let segments =
            [(&self.program.strings, self.addresses.strings), (&self.program.constants, self.addresses.constants)];
        let rest = segments.into_iter().find_map(|(segment, start)| {
            segment.bytes.get(usize::try_from(address.checked_sub(start)?).ok()?..).filter(|rest| !rest.is_empty())
        });
        rest?.split(|&byte| byte == 0).next()
    }
}

/// Prints one call, and takes its arguments from `records`.
fn print(mut format: &[u8], records: &mut Records<'_>, strings: &Strings<'_>, out: &mut Vec<u8>) {
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        out.extend_from_slice(&format[..start]);
        format = &format[start + 1..];
        let converted = Conversion::parse(format).and_then(|(how, rest)| Some((how, rest, records.argument()?)));
        let Some((conversion, rest, Argument { numbers })) = converted else {
            out.push(b'%');
            format = format.strip_prefix(b"%").unwrap_or(format);
            continue;
        };
        for (index, number) in numbers.into_iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            match number {
                Number::Address(address) if conversion.takes_string() => {
                    conversion.string(strings.at(address).unwrap_or_default(), out);
                }
                _ => conversion.number(number, out),
            }
        }
        format = rest;
    }
    out.extend_from_slice(format);
}
