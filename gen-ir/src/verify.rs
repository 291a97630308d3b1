//! The verifier: the rules of the IR, and its messages.

use alloc::format;

use crate::rules::{Fault, Memory, Part, Place, function, module};
use crate::{Error, ErrorKind, Function, Module};

impl Module {
    /// Checks the rules of the IR:
    ///
    /// - A function has an entry block, to which nothing branches. The two targets of a branch differ.
    /// - An instruction stands in one block at most, a leaf in none, and phis come first.
    /// - Operands and results have the types that their operation, callee or function demands.
    /// - A definition dominates its uses; a phi uses an operand at the end of that predecessor. Blocks that the entry
    ///   does not reach are exempt.
    /// - The results of an intrinsic that has several are read in its own block.
    /// - A phi has one operand for each reachable predecessor, and none for a block that is no predecessor.
    /// - Every block, slot, parameter, variable and function that is named exists, and a declared function is defined.
    /// - A kernel has a name of its own and no results, is not called, takes what a host can pass, and demands
    ///   sizes that can exist.
    /// - A variable is in global, constant or local memory, and holds its data. Local memory has none.
    ///
    /// A module remembers that it passed, so this costs nothing until it changes.
    ///
    /// # Errors
    /// The first rule broken, with the instruction as `{:#}` prints it.
    pub fn verify(&self) -> Result<(), Error> {
        self.verify_in(&mut Memory::default())
    }

    pub(crate) fn verify_in(&self, memory: &mut Memory) -> Result<(), Error> {
        module(self, memory).map_err(|Fault { place, message }| match place {
            Place::Variable(_, global) => Error::new(ErrorKind::Invalid, &global.name, message),
            Place::Function(_, function, part) => function.invalid(part, &message),
        })
    }
}

impl Function {
    /// Checks those rules of [`Module::verify`] that need no module.
    ///
    /// # Errors
    /// The first rule broken.
    pub fn verify(&self) -> Result<(), Error> {
        function(None, self, &mut Memory::default()).map_err(|(part, message)| self.invalid(part, &message))
    }

    fn invalid(&self, part: Part, message: &str) -> Error {
        let message = match part {
            Part::Head => message.into(),
            Part::Inst(id) => format!("`{}`: {message}", self.display_inst(id)),
            Part::Terminator(block) => format!("at the end of {block}: {message}"),
        };
        Error::new(ErrorKind::Invalid, &self.name, message)
    }
}
