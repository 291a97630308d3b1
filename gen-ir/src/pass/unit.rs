//! What goes from pass to pass.

use crate::Function;
use crate::analysis::Cfg;
use crate::arena::Arena;
use crate::rewrite::Rewriter;

/// A function with its control flow, and the memory for rewriting it. One serves function after function.
#[derive(Debug)]
pub struct Unit {
    /// The function.
    pub function: Function,
    /// Its control flow, which whoever changes that must [update](Cfg::update).
    pub cfg: Cfg,
    /// What has rewritten it so far.
    pub rewriter: Rewriter,
    /// The memory of the pass that is running.
    pub arena: Arena,
}

impl Default for Unit {
    /// One that holds no function yet, for [`optimise_into`](crate::backend::optimise_into).
    fn default() -> Self {
        Self {
            function: Function::empty(),
            cfg: Cfg::default(),
            rewriter: Rewriter::default(),
            arena: Arena::default(),
        }
    }
}

impl Clone for Unit {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), cfg: self.cfg.clone(), ..Self::default() }
    }
}
