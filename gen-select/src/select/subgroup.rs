//! Votes, shuffles, reductions and scans.

use gen_ir::{Id, Op, Reduction};
use gen_isa::{CondMod, ExecState, Instruction, Opcode, Type};

use super::Selector;
use super::boolean::Test;
use super::integer::extremum;
use crate::builder::{Builder, Kind, Value};

impl Selector<'_> {
    pub(super) fn subgroup(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        let a = inst.args()[0];
        match inst.op() {
            Op::Any => {
                let votes = self.votes(a, false);
                self.out.if_any(votes)
            }
            Op::All => {
                let votes = self.votes(a, true);
                self.out.if_all(votes)
            }
            Op::Ballot => {
                let (votes, dst) = (self.votes(a, false), self.fresh(id));
                self.out.mov(dst, votes);
                dst
            }
            Op::Shuffle => self.shuffle(id, a, inst.args()[1]),
            Op::Reduce(how) => self.reduce(id, how, a),
            Op::ScanInclusive(how) => self.scan(id, how, a),
            _ => self.unexpected(id),
        }
    }

    /// A flag with the active lanes' votes, and `inactive` for the others.
    fn votes(&mut self, id: Id, inactive: bool) -> Value {
        if self.function.constant(id) == Some(1) {
            return self.out.votes(inactive, Builder::say_yes);
        }
        let test = self
            .fused_comparison(id, false)
            .unwrap_or_else(|| Test::new(CondMod::Ne, [self.flag_to_words(id), Value::imm(0, Type::UW)]));
        self.out.votes(inactive, |out| test.write(out))
    }

    /// Registers for a dword of every lane in one run, which instructions can reach across.
    fn row(&mut self) -> Value {
        self.out.raw(4 * u32::from(self.out.width), Type::UD)
    }

    fn shuffle(&mut self, id: Id, value: Id, lane: Id) -> Value {
        let (ty, last) = (super::operand::raw_type(self.function[id].ty()), u64::from(self.out.width - 1));
        let (source, dst) = (self.value(value), self.out.temp(self.is_uniform(id), Type::UD));
        if source.is_uniform() {
            self.copy_value(dst, value);
            return dst.view(ty, 0);
        }
        if let Some(lane) = self.value(lane).op.imm_bits() {
            let source = self.bit_source(value, ty);
            self.out.mov(dst, source.lane((lane & last) as u8));
            return dst.view(ty, 0);
        }
        let (row, offset) = (self.row(), self.lane_offset(lane));
        self.copy_value(row.as_kind(Kind::Lanes), value);
        self.out.indirect_move(dst, row, offset);
        dst.view(ty, 0)
    }

    /// Where a lane's dword lies in a row. Shuffles that follow each other often ask for the same lane.
    fn lane_offset(&mut self, lane: Id) -> Value {
        if let Some((_, offset)) = self.last_lane_offset.filter(|&(key, _)| key == (lane, self.block)) {
            return offset;
        }
        let (mut index, last) = (self.part(lane, Type::UW, 0), u64::from(self.out.width - 1));
        let offset = self.out.like(index, Type::UW);
        if !self.function.known_zeros(lane) > last {
            self.out.op(Opcode::And, offset, [index, Value::imm(last, Type::UW)]);
            index = offset;
        }
        self.out.op(Opcode::Shl, offset, [index, Value::imm(2, Type::UW)]);
        let offset = self.safe_offset(offset);
        self.last_lane_offset = Some(((lane, self.block), offset));
        offset
    }

    /// The active lanes' values in a row, with the identity for the others; and the instruction that combines two.
    fn operands(&mut self, id: Id, how: Reduction, value: Id) -> (Value, Instruction) {
        let (row, ty) = (self.row(), self.function[id].ty());
        self.out.with(
            |state| state.unmasked(),
            |out| out.mov(row.as_kind(Kind::Lanes), Value::imm(how.identity(ty), Type::UD)),
        );
        self.copy_value(row.as_kind(Kind::Lanes), value);
        let plain = |opcode| Instruction::new(opcode, ExecState::SCALAR);
        let inst = match how {
            Reduction::Add | Reduction::FAdd => plain(Opcode::Add),
            Reduction::And => plain(Opcode::And),
            Reduction::Or => plain(Opcode::Or),
            Reduction::Xor => plain(Opcode::Xor),
            Reduction::MinS | Reduction::MinU | Reduction::FMin => extremum(true),
            Reduction::MaxS | Reduction::MaxU | Reduction::FMax => extremum(false),
            _ => plain(Opcode::Mul),
        };
        let signed = matches!(how, Reduction::MinS | Reduction::MaxS);
        (
            row.view(
                if ty.is_float() {
                    Type::F
                } else if signed {
                    Type::D
                } else {
                    Type::UD
                },
                0,
            ),
            inst,
        )
    }

    fn reduce(&mut self, id: Id, how: Reduction, value: Id) -> Value {
        let ((row, inst), width) = (self.operands(id, how, value), self.out.width);
        for lanes in [16, 8, 4, 2].into_iter().filter(|&lanes| lanes < width) {
            combine(&mut self.out, inst, lanes, row, row.map(|op| op.at(lanes.into())));
        }
        let (dst, first) = (self.fresh(id).view(row.ty(), 0), row.as_kind(Kind::Scalar));
        self.out.emit(inst, dst, &[first, first.map(|op| op.at(1))]);
        dst
    }

    /// Each round doubles the runs that are done, by adding a run's last element to all of the next (Sklansky).
    fn scan(&mut self, id: Id, how: Reduction, value: Id) -> Value {
        let ((row, inst), width) = (self.operands(id, how, value), self.out.width);
        let every = |stride: u8, first: u8| row.map(|op| op.at(first.into()).with_stride(stride));
        for start in (0..width).step_by(8) {
            for (lanes, stride, to, from) in [(4, 2, 1, 0), (2, 4, 2, 1), (2, 4, 3, 1)] {
                combine(&mut self.out, inst, lanes, every(stride, start + to), every(stride, start + from));
            }
        }
        for run in [4, 8, 16].into_iter().filter(|&run| run < width) {
            for start in (run..width).step_by(2 * usize::from(run)) {
                combine(&mut self.out, inst, run, every(1, start), every(0, start - 1));
            }
        }
        let dst = self.fresh(id);
        self.out.mov(dst, row.view(Type::UD, 0).as_kind(Kind::Lanes));
        dst
    }
}

fn combine(out: &mut Builder, inst: Instruction, lanes: u8, into: Value, other: Value) {
    out.with(|state| state.lanes(lanes, 0).unmasked(), |out| out.emit(inst, into, &[into, other]));
}
