//! Votes among the active lanes.

use gen_isa::{CondMod, Opcode, Predicate, Type};

use super::{Builder, Kind, State, Value};

impl Builder<'_> {
    /// A uniform condition: whether `a` and `b` compare so in any active lane.
    pub fn any(&mut self, condition: CondMod, a: Value, b: Value) -> Value {
        let votes = self.votes(false, |builder| builder.test(Opcode::Cmp, condition, [a, b]));
        self.if_any(votes)
    }

    /// A uniform condition: whether they do in all active lanes.
    pub fn all(&mut self, condition: CondMod, a: Value, b: Value) -> Value {
        let votes = self.votes(true, |builder| builder.test(Opcode::Cmp, condition, [a, b]));
        self.if_all(votes)
    }

    /// A flag with every bit set, or none.
    pub(crate) fn constant_flag(&mut self, holds: bool) -> Value {
        let flag = self.flag();
        self.mov(flag, Value::imm(if holds { u64::MAX } else { 0 }, flag.ty()));
        flag
    }

    /// A flag that `vote` sets in the active lanes. The group predicates see all its bits, so it is preset to what the
    /// inactive lanes are to say.
    pub(crate) fn votes(&mut self, inactive: bool, vote: impl FnOnce(&mut Self)) -> Value {
        let flag = self.constant_flag(inactive);
        self.with(|state| state.setting(flag), vote);
        flag
    }

    /// A vote in which every active lane says yes.
    pub(crate) fn say_yes(&mut self) {
        self.test(Opcode::Cmp, CondMod::Eq, [self.header(0).view(Type::UW, 0); 2]);
    }

    pub(crate) fn if_any(&mut self, votes: Value) -> Value {
        self.tally(votes, Predicate::any(self.width), CondMod::Ne, 0)
    }

    pub(crate) fn if_all(&mut self, votes: Value) -> Value {
        self.tally(votes, Predicate::all(self.width), CondMod::Eq, u64::MAX)
    }

    /// The votes as a `predicate` reads them; or without such predicates, whether they compare so with `bits`.
    fn tally(&mut self, votes: Value, predicate: Predicate, condition: CondMod, bits: u64) -> Value {
        if self.target.has_predicate_groups() {
            return votes.as_kind(Kind::Flag(predicate));
        }
        let (number, lanes) = (self.scalar(votes.ty()), State::new(self.width).unmasked());
        self.mov(number, votes);
        self.with(|_| lanes, |builder| builder.compare(condition, number, Value::imm(bits, number.ty())))
    }
}
