//! The thread's path through a function.
//!
//! Lanes follow the blocks' edges. The thread runs the blocks in layout order, and a lane that branches ahead waits
//! until the thread gets there. A branch that all lanes take together is a plain jump, unless it would pass a place
//! where others wait. Targets with `goto` and `join` do the waiting in hardware ([`gotos`]). The others spell it with
//! `if`, `endif` and a register that says where each lane waits ([`nested`], and for long code [`flat`]).

pub(crate) mod flat;
mod gotos;
mod graph;
mod nested;
mod step;

use gen_isa::Target;

pub use self::graph::{Exits, ThreadGraph};
pub(crate) use self::step::{Step, When};
use crate::error::Error;

impl ThreadGraph {
    /// Works the graph out anew from each block's exits, in layout order, and keeps its memory.
    ///
    /// # Errors
    /// The blocks are not laid out as [`Function::verify`](crate::Function::verify) demands.
    pub fn compute(&mut self, target: Target, blocks: impl IntoIterator<Item = Exits>) -> Result<(), Error> {
        self.read(blocks)?;
        if !target.has_goto() {
            nested::plan(self);
            return Ok(());
        }
        gotos::plan(self, gotos::UniformBranches::Jump);
        if target.has_fused_eus() {
            // Fused threads must branch together, so there is no `jmpi`. Who waits where stays the same.
            gotos::plan(self, gotos::UniformBranches::Goto);
        }
        if !target.goto_jumps_on_true() {
            gotos::predicate_all(self);
        }
        Ok(())
    }

    /// Changes to steps of which none but a jump reaches beyond its block. Who waits where stays the same.
    pub(crate) fn flatten(&mut self) {
        flat::plan(self);
    }
}
