//! Splits instructions into pieces that the target can run, with `gen-encode`'s splitter. From here on every
//! instruction is legal and has its final regions.

use alloc::vec::Vec;

use gen_encode::text;
use gen_isa::Instruction;

use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::inst::{Inst, Kind};

#[derive(Default)]
pub(crate) struct Splitter {
    pieces: Vec<Instruction>,
}

impl Splitter {
    pub(crate) fn run(&mut self, function: &mut Function) -> Result<(), Error> {
        function.rewrite(|cursor| {
            if matches!(cursor.inst().kind, Kind::Plain | Kind::Message(_) | Kind::Address { .. })
                && let [first, others @ ..] = self.split(cursor, &cursor.function.insts[cursor.id])?
            {
                cursor.inst().machine = *first;
                cursor.keep();
                for &machine in others {
                    let piece = Inst { machine, ..*cursor.inst() };
                    cursor.add(piece);
                }
            } else {
                cursor.keep();
            }
            Ok(())
        })
    }

    /// Writes the pieces of an instruction that a later pass adds.
    pub(super) fn add(&mut self, cursor: &mut Cursor, inst: impl Into<Inst>) -> Result<(), Error> {
        let whole = inst.into();
        self.split(cursor, &whole)?.iter().for_each(|&machine| cursor.add(Inst { machine, ..whole }));
        Ok(())
    }

    #[inline(always)]
    fn split(&mut self, cursor: &Cursor, whole: &Inst) -> Result<&[Instruction], Error> {
        let target = cursor.function.target;
        let refuse = |problem: &dyn core::fmt::Display| {
            Error::invalid(cursor.location(), format_args!("`{}`: {problem}", text::display(target, &whole.machine)))
        };
        self.pieces.clear();
        gen_encode::split(target, &whole.machine, &mut self.pieces).map_err(|cause| refuse(&cause))?;
        if self.pieces.len() > 1 && whole.kind != Kind::Plain {
            return Err(refuse(&"a relocation patches one instruction, and this is too wide for one"));
        }
        Ok(&self.pieces)
    }
}
