//! Choosing the 64-bit integers that stay whole, where the hardware adds, shifts and rotates them at full speed.
//!
//! Indices and addresses are still best as [pairs](super::wide), whose high halves mostly fold away. So the values
//! that arithmetic and phis connect form a *web*, which stays whole if its high halves are needed, and the
//! instructions that it saves outweigh the moves that put its inputs together and take its results apart.

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_ir::{Function, Id, Op, Type};
use gen_isa::Target;

/// The instructions that a whole sum or shift saves, and that a pair takes to become a qword or the reverse.
const SAVED: i32 = 2;
const CONVERSION: i32 = 3;

#[derive(Clone, Copy, Default)]
struct Web {
    parent: Option<Id>,
    gain: i32,
    needs_high: bool,
}

#[derive(Default)]
struct Webs(SecondaryMap<Id, Web>);

impl Webs {
    fn root(&mut self, mut id: Id) -> Id {
        while let Some(parent) = self.0[id].parent {
            self.0[id].parent = self.0[parent].parent.or(Some(parent));
            id = parent;
        }
        id
    }

    fn of(&mut self, id: Id) -> &mut Web {
        let root = self.root(id);
        &mut self.0[root]
    }

    fn join(&mut self, a: Id, b: Id) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let Web { gain, needs_high, .. } =
                core::mem::replace(&mut self.0[a], Web { parent: Some(b), ..Web::default() });
            self.0[b].gain += gain;
            self.0[b].needs_high |= needs_high;
        }
    }
}

fn is_member(function: &Function, id: Id) -> bool {
    use Op::*;
    function[id].ty() == Type::I64
        && matches!(function[id].op(), Add | Sub | And | Or | Xor | Not | Shl | ShrU | ShrS | Rotl | Phi(_))
}

/// Whether an instruction may need the high half of a web.
fn may_need_high(function: &Function, id: Id) -> bool {
    match function[id].op() {
        Op::ShrU | Op::ShrS | Op::Rotl => function[id].ty() == Type::I64,
        Op::High => is_member(function, function[id].args()[0]),
        _ => false,
    }
}

/// The older targets that have qwords take four times as long for them as for dwords.
pub(super) fn whole_values(function: &Function, target: Target) -> EntitySet<Id> {
    let mut whole = EntitySet::new();
    if !target.has_int64() || !target.has_separate_pipes() || !function.ids().any(|id| may_need_high(function, id)) {
        return whole;
    }
    let (mut webs, mut converted) = (Webs::default(), EntitySet::new());
    let insts = || function.blocks().flat_map(|block| function.insts(block)).copied();
    for id in insts() {
        let (op, is_inside) = (function[id].op(), is_member(function, id));
        if is_inside {
            let web = webs.of(id);
            web.gain += if matches!(op, Op::And | Op::Or | Op::Xor | Op::Not | Op::Phi(_)) { 0 } else { SAVED };
            web.needs_high |= matches!(op, Op::ShrU | Op::ShrS | Op::Rotl);
        }
        function.for_each_operand(id, |operand| match (is_inside, is_member(function, operand)) {
            (true, true) => webs.join(id, operand),
            (true, false) if function[operand].op().is_leaf() || function[operand].ty() != Type::I64 => {}
            (false, false) => {}
            _ => {
                let web = webs.of(if is_inside { id } else { operand });
                web.gain -= if converted.insert(operand) { CONVERSION } else { 0 };
                web.needs_high |= op == Op::High;
            }
        });
    }
    for id in insts().filter(|&id| is_member(function, id)) {
        if let Web { gain: 1.., needs_high: true, .. } = webs.of(id) {
            whole.insert(id);
        }
    }
    whole
}
