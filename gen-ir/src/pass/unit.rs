//! What goes from pass to pass.

use crate::Function;
use crate::analysis::Cfg;
use crate::rewrite::Rewriter;

/// A function with its control flow, and the memory for rewriting it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unit {
    /// The function.
    pub function: Function,
    /// Its control flow, which whoever changes that must [update](Cfg::update).
    pub cfg: Cfg,
    /// What has rewritten it so far.
    pub rewriter: Rewriter,
}

impl Unit {
    /// Analyses `function`.
    pub fn new(function: Function) -> Self {
        Self { cfg: Cfg::new(&function), function, rewriter: Rewriter::default() }
    }
}

impl Clone for Unit {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), cfg: self.cfg.clone(), rewriter: Rewriter::default() }
    }
}
