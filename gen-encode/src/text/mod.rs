//! Assembly text: the syntax of Intel's assembler IGA, read and printed, and the classic syntax of Mesa, printed.
//!
//! ```
//! use gen_encode::text;
//! use gen_isa::Target;
//!
//! let line = "(~f1.0) sel (16|M0) r95.0<2>:b r100.0<16;8,2>:b 0:w";
//! let select = text::parse(Target::HSW, line)?;
//! assert_eq!(text::display(Target::HSW, &select).to_string(), line);
//! assert_eq!(
//!     text::display_classic(Target::HSW, &select).to_string(),
//!     "(-f1) sel(16) g95<2>:B g100<16,8,2>:B 0W { align1 WE_normal 1H };"
//! );
//! # Ok::<(), text::ParseError>(())
//! ```

mod assemble;
mod classic;
mod comments;
mod cursor;
mod disassemble;
mod error;
mod immediate;
mod line;
mod memo;
mod names;
mod operand;
mod parse;
mod print;
mod send;
mod truth_table;

use core::fmt;

use gen_isa::{Instruction, Operand, Target};

pub use self::assemble::{Assembler, assemble};
pub use self::disassemble::{Disassembler, Syntax, disassemble};
pub use self::error::ParseError;
pub use self::operand::parse_operand;
pub use self::parse::parse;

/// One instruction in IGA's syntax, with branch targets as byte offsets.
pub fn display(target: Target, instruction: &Instruction) -> impl fmt::Display + use<> {
    let instruction = *instruction;
    fmt::from_fn(move |f| {
        let mut blank = line::BLANK;
        let mut printer = print::Printer::new(target, line::Line::over(&mut blank));
        printer.instruction(&instruction, &[None; 2]);
        f.pad(printer.finish().as_str())
    })
}

/// One source operand in IGA's syntax, with its modifiers, its full region and its type. [`parse_operand`] reads it
/// back, [normalised](Operand::normalised).
///
/// ```
/// use gen_encode::text::{display_operand, parse_operand};
/// use gen_isa::{Operand, Target, Type};
///
/// let source = Operand::grf(4, Type::W).at(3).with_stride(2).negated();
/// assert_eq!(display_operand(Target::SKL, &source).to_string(), "-r4.3<2;1,0>:w");
/// assert_eq!(parse_operand(Target::SKL, "-r4.3<2;1,0>:w")?, source);
/// # Ok::<(), gen_encode::text::ParseError>(())
/// ```
pub fn display_operand(target: Target, operand: &Operand) -> impl fmt::Display + use<> {
    let operand = *operand;
    fmt::from_fn(move |f| {
        let mut blank = line::BLANK;
        let mut printer = print::Printer::new(target, line::Line::over(&mut blank));
        printer.lone_source(&operand);
        f.pad(printer.finish().as_str())
    })
}

/// One instruction in the classic syntax of Beignet and Mesa.
pub fn display_classic(target: Target, instruction: &Instruction) -> impl fmt::Display + use<> {
    let instruction = *instruction;
    fmt::from_fn(move |f| classic::write(f, target, &instruction, [None; 2]))
}
