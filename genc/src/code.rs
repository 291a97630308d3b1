//! The machine code in a file: a zebin's kernels, or bare code.

use std::fmt::Display;
use std::path::Path;

use gen_encode::text::Disassembler;
use gen_isa::Target;
use gen_zebin::Program;

use crate::failure::{Failure, Outcome};
use crate::files::{self, Kind};

/// One kernel's code, without padding.
pub struct Code {
    /// The kernel's name, unless the code is bare.
    pub name: Option<String>,
    /// The code with its padding, and its length without.
    padded: Box<dyn AsRef<[u8]>>,
    len: usize,
    /// How many registers the kernel has, unless the code is bare.
    registers: Option<u32>,
}

impl Code {
    fn new(name: Option<String>, padded: Box<dyn AsRef<[u8]>>) -> Self {
        let len = gen_encode::without_padding((*padded).as_ref()).len();
        Self { name, padded, len, registers: None }
    }

    pub fn bytes(&self) -> &[u8] {
        &(*self.padded).as_ref()[..self.len]
    }

    /// `target` with the register file that the code is for.
    pub fn target(&self, target: Target) -> Target {
        self.registers
            .map_or_else(|| gen_encode::fitting_target(target, self.bytes()), |it| target.with_register_count(it))
    }

    /// `message`, after the kernel's name if it has one.
    pub fn describe(&self, message: impl Display) -> String {
        match &self.name {
            Some(name) => format!("kernel `{}` {message}", name.escape_debug()),
            None => message.to_string(),
        }
    }
}

/// Reads every kernel of a file, or the one named `kernel`.
pub fn read(path: &Path, target: Target, kernel: Option<&str>) -> Outcome<Vec<Code>> {
    let file = files::read_large(path)?;
    let bytes = (*file).as_ref();
    let mut codes = match Kind::of(bytes) {
        Kind::Other => vec![Code::new(None, file)],
        Kind::Elf => {
            let program = Program::from_zebin(bytes).map_err(|error| Failure::in_file(path, error))?;
            if program.target.generation() != target.generation() {
                return Err(Failure::in_file(path, format_args!("the file is for {}, not {target}", program.target)));
            }
            of_program(program)
        }
        other => return Err(other.mismatch(path, "a zebin or machine code")),
    };
    if let Some(name) = kernel {
        codes.retain(|code| code.name.as_deref() == Some(name));
        if codes.is_empty() {
            return Err(Failure::in_file(path, format_args!("there is no kernel `{name}`")));
        }
    }
    Ok(codes)
}

/// The code of each kernel.
pub fn of_program(program: Program) -> Vec<Code> {
    program
        .kernels
        .into_iter()
        .map(|kernel| Code {
            registers: Some(kernel.registers),
            ..Code::new(Some(kernel.name), Box::new(kernel.code.bytes))
        })
        .collect()
}

/// The kernels of the file at `path` as one text, in which no two have a label in common.
pub fn listing(path: &Path, codes: Vec<Code>, disassembler: Disassembler) -> Outcome<String> {
    let mut listing = String::new();
    stream_listing(path, codes, disassembler, |text| listing.push_str(text)).map(|()| listing)
}

/// Gives that listing to `sink` as it is made. What does not decode is a comment there, and the first such an error.
pub fn stream_listing(
    path: &Path,
    codes: Vec<Code>,
    disassembler: Disassembler,
    mut sink: impl FnMut(&str),
) -> Outcome {
    let (mut base, mut outcome) = (0, Ok(()));
    for code in codes {
        if let Some(name) = &code.name {
            sink(&format!("{}// kernel {}\n", if base == 0 { "" } else { "\n" }, name.escape_debug()));
        }
        let streamed = disassembler.label_base(base).stream(code.bytes(), &mut sink);
        outcome = outcome.and(streamed.map_err(|error| Failure::in_file(path, code.describe(error))));
        // Past the end, where this kernel may have a label too.
        base += code.len + 8;
    }
    outcome
}
