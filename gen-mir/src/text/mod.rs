//! The text form. The crate's README shows it, and `docs/machine-ir.md` in the repository has its syntax.

mod names;
mod parse;
mod print;

pub use self::parse::parse;
