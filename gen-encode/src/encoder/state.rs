//! The stack of execution states.

use alloc::vec::Vec;
use core::mem;

use gen_isa::ExecState;

use super::{Caller, Encoder, ErrorKind};

#[derive(Clone, Debug, Default)]
pub(super) struct Stack {
    /// The state before each push, and who pushed.
    outer: Vec<(ExecState, Caller)>,
    /// How many of those were pushed outside the present scope.
    floor: usize,
}

impl Stack {
    pub(super) fn clear(&mut self) {
        self.outer.clear();
        self.floor = 0;
    }
}

/// The execution state.
impl Encoder {
    /// The state that the methods named after operations use.
    pub fn state(&self) -> ExecState {
        self.state
    }

    /// Runs `body` in another state. It is a scope: what is [pushed](Encoder::push) in it must be popped in it.
    pub fn with<R>(&mut self, state: ExecState, body: impl FnOnce(&mut Self) -> R) -> R {
        let (outer, depth, caller) = (mem::replace(&mut self.state, state), self.stack.outer.len(), self.caller);
        let floor = mem::replace(&mut self.stack.floor, depth);
        let result = body(self);
        self.require_popped(depth);
        (self.state, self.stack.floor, self.caller) = (outer, floor, caller);
        result
    }

    /// Takes another state, until the matching [`Encoder::pop`].
    #[track_caller]
    pub fn push(&mut self, state: ExecState) {
        let outer = mem::replace(&mut self.called().state, state);
        self.stack.outer.push((outer, self.caller));
    }

    /// Returns to the state before the last [`Encoder::push`] of this scope.
    #[track_caller]
    pub fn pop(&mut self) {
        let is_own = self.stack.outer.len() > self.stack.floor;
        match self.stack.outer.pop_if(|_| is_own) {
            Some((outer, _)) => self.state = outer,
            None => self.called().fail(None, ErrorKind::PopWithoutPush),
        }
    }

    pub(super) fn require_popped(&mut self, depth: usize) {
        if let Some(&(_, caller)) = self.stack.outer.get(depth) {
            self.caller = caller;
            self.fail(None, ErrorKind::PushWithoutPop);
            self.stack.outer.truncate(depth);
        }
    }
}
