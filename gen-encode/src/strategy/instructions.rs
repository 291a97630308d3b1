//! Instructions from choices. They are likely to be legal; the rules have the last word.

use alloc::vec::Vec;

use gen_isa::{
    Arf, AtomicOp, Coherence, CondMod, Descriptor, ExecState, Flag, Format, Generation, Instruction, MathFn, Message,
    MessageOp, Opcode, Operand, Options, Pipe, Pipes, Predicate, Region, Surface, Swizzle, Swsb, SyncFn, Target, Token,
    Type,
};

use super::choices::Choices;
use crate::binary::ternary_region;
use crate::fit;

const TYPES: [Type; 16] = {
    use Type::*;
    [F, F, F, D, D, UD, UD, W, UW, UW, B, UB, HF, DF, Q, UQ]
};
const CONDITIONS: [CondMod; 6] = [CondMod::Eq, CondMod::Ne, CondMod::Gt, CondMod::Ge, CondMod::Lt, CondMod::Le];

/// The operations whose lanes are independent, and whose results the hardware defines exactly.
const LANE_WISE: [Opcode; 24] = {
    use Opcode::*;
    [
        Mov, Mov, Mov, Add, Add, Mul, Sel, Sel, Cmp, Cmp, Mad, Mad, Math, And, Or, Xor, Not, Shl, Asr, Avg, Rndd, Lzd,
        Bfi1, Csel,
    ]
};

pub(super) struct Maker {
    target: Target,
    choices: Choices,
    /// How many registers the operands are spread over.
    registers: u32,
}

impl Maker {
    pub(super) fn new(target: Target, choices: Choices) -> Self {
        Self { target, choices, registers: target.register_count() }
    }

    fn opcode(&mut self, wanted: impl Fn(Opcode) -> bool) -> Opcode {
        let exists = |opcode: &Opcode| opcode.exists_on(self.target) && wanted(*opcode);
        let opcodes: Vec<_> = Opcode::ALL.iter().copied().filter(exists).collect();
        self.choices.pick(&opcodes)
    }

    fn state(&mut self, widths: &[u8], predicates: &[Predicate]) -> ExecState {
        let width = self.choices.pick(widths);
        let mut state = ExecState::new(width);
        if self.choices.one_in(3) {
            state.offset = self.choices.below(32 / u32::from(width.max(4))) * width.max(4);
        }
        state.no_mask = self.choices.one_in(4);
        if self.choices.one_in(4) {
            let predicate = if self.choices.one_in(3) { self.choices.pick(predicates) } else { Predicate::Normal };
            state = state.predicated(predicate, Flag::from_index(self.choices.below(self.target.flag_count())));
            state.invert = self.choices.one_in(2);
        }
        state
    }

    fn align1_state(&mut self, widths: &[u8]) -> ExecState {
        match self.target.has_predicate_groups() {
            true => self.state(widths, &Predicate::ALL[1..=Predicate::All32H as usize]),
            false => self.state(widths, &[Predicate::Any, Predicate::All]),
        }
    }

    fn register(&mut self, ty: Type) -> Operand {
        let element =
            if self.choices.one_in(3) { self.choices.below(self.target.register_bytes() / ty.bytes()) } else { 0 };
        Operand::grf(self.choices.below(self.registers).into(), ty).at(element.into())
    }

    fn modified(&mut self, source: Operand) -> Operand {
        source.with_modifiers(self.choices.one_in(8), self.choices.one_in(12))
    }

    /// Arithmetic on general registers and immediates, with strides for regions.
    fn arithmetic(&mut self, opcode: Opcode, state: ExecState) -> Instruction {
        let function = self.choices.pick(MathFn::ALL);
        let mut instruction = match opcode {
            Opcode::Math => Instruction::math(function, state, Operand::NONE, Operand::NONE, Operand::NONE),
            Opcode::Bfn => Instruction::new(opcode, state).with_control(self.choices.byte()),
            _ => Instruction::new(opcode, state),
        };
        let (usual, count) = (self.choices.pick(&TYPES), instruction.source_count());
        for index in 0..count {
            let ty = if self.choices.one_in(5) { self.choices.pick(&TYPES) } else { usual };
            instruction.src[index] = if index + 1 == count && self.choices.one_in(4) {
                Operand::imm(self.choices.bits(), if ty.bytes() == 1 { Type::W } else { ty })
            } else {
                let source = self.register(ty).with_stride(self.choices.pick(&[1, 1, 1, 1, 0, 0, 2, 4]));
                self.modified(source)
            };
        }
        let ty = if self.choices.one_in(4) { self.choices.pick(&TYPES) } else { usual };
        let narrowing = (usual.bytes().max(2) / ty.bytes()).clamp(1, 4) as u8;
        instruction.dst = self.register(ty).with_stride(self.choices.pick(&[narrowing, narrowing, narrowing, 1, 2, 4]));
        instruction.state.saturate = self.choices.one_in(10);
        let needs_condition = matches!(opcode, Opcode::Cmp | Opcode::Cmpn | Opcode::Csel)
            || opcode == Opcode::Sel && !state.is_predicated();
        if opcode != Opcode::Math && (needs_condition || self.choices.one_in(10)) {
            instruction.cond_mod = Some(self.choices.pick(&CONDITIONS));
        }
        if instruction.cond_mod.is_some() && !state.is_predicated() {
            instruction.state.flag = Flag::from_index(self.choices.below(self.target.flag_count()));
        }
        if opcode == Opcode::Cmp && self.choices.one_in(2) {
            instruction.dst = Operand::null(ty).with_region(instruction.dst.region());
        }
        instruction
    }

    pub(super) fn wide(&mut self) -> Instruction {
        self.registers = self.choices.pick(&[16, 4]);
        let (opcode, state) = (self.choices.pick(&LANE_WISE), self.align1_state(&[16, 16, 32, 32, 8]));
        let mut instruction = self.arithmetic(opcode, state);
        if opcode.format() != Format::Ternary && self.choices.one_in(6) {
            instruction.src[0] = instruction.src[0].with_region(self.region());
        }
        if self.choices.one_in(12) {
            self.accumulate(&mut instruction);
        }
        instruction
    }

    /// Brings in the accumulator: as the result, as a source, or implied.
    fn accumulate(&mut self, instruction: &mut Instruction) {
        let accumulator = |like: Operand| Operand::arf(Arf::ACC0, like.ty());
        match self.choices.below(4) {
            0 => instruction.dst = accumulator(instruction.dst),
            1 => instruction.src[0] = accumulator(instruction.src[0]),
            2 if instruction.opcode.format() == Format::Binary => instruction.opcode = Opcode::Mac,
            _ => instruction.state.acc_write = self.target.has_accumulator_write_control(),
        }
    }

    fn region(&mut self) -> Region {
        let (vertical, width) = (self.choices.pick(&[8, 0, 1, 2, 4, 16, 32]), self.choices.pick(&[8, 1, 2, 4, 16]));
        Region::new(vertical, width, self.choices.pick(&[1, 0, 2, 4]))
    }

    pub(super) fn any(&mut self) -> Option<Instruction> {
        let mut instruction = match self.choices.below(64) {
            60 if self.target.has_matrix_unit() => self.matrices(),
            0..=60 => self.any_arithmetic(),
            61 => self.send()?,
            62 => self.branch(),
            _ => self.sync(),
        };
        if self.target.has_software_scoreboard() && self.choices.one_in(2) {
            let id = self.choices.below(self.target.token_count());
            let token = self.choices.pick(&[None, Some(Token::Dst(id)), Some(Token::Src(id)), Some(Token::Set(id))]);
            instruction.swsb = Swsb::new(self.choices.below(8), token);
            if self.target.has_separate_pipes() {
                let one = Pipes::One(self.choices.pick(&Pipe::ALL));
                instruction.swsb =
                    instruction.swsb.in_pipes(self.choices.pick(&[Pipes::Implied, Pipes::All, one, one]));
            }
        }
        Some(instruction)
    }

    fn matrices(&mut self) -> Instruction {
        use Type::*;
        let small = [(); 2].map(|()| self.choices.pick(&[B, UB, S4, U4, S2, U2]));
        let types = [[F, F, HF, HF], [F, F, BF, BF], [HF, HF, HF, HF], [F, BF, BF, BF], [D, D, small[0], small[1]]];
        let [dst, sum, b, a] =
            self.choices.pick(&types).map(|ty| Operand::grf(self.choices.below(self.registers).into(), ty));
        let sum = if self.choices.one_in(4) { Operand::null(sum.ty()) } else { sum };
        let a = a.offset(32 * u32::from(self.choices.below(2))).normalised(self.target);
        let dpas = Instruction::dpas(
            self.choices.pick(&[8, 1, 2, 4, 7]),
            ExecState::new(self.target.native_width()),
            dst,
            sum,
            b,
            a,
        );
        if self.choices.one_in(2) { dpas.with_options(Options::ATOMIC) } else { dpas }
    }

    fn any_arithmetic(&mut self) -> Instruction {
        let opcode = match self.choices.one_in(2) {
            true => {
                self.opcode(|opcode| opcode.is_alu() && !matches!(opcode, Opcode::Dim | Opcode::Smov | Opcode::Movi))
            }
            false => self.choices.pick(&LANE_WISE),
        };
        let state = self.align1_state(&[8, 8, 16, 16, 1, 1, 2, 4, 32]);
        let mut instruction = fit(self.target, &self.arithmetic(opcode, state));
        if instruction.is_macro() {
            self.extend_for_macro(&mut instruction);
        } else if opcode.format() == Format::Ternary {
            self.state_ternary_regions(&mut instruction);
        } else if self.choices.one_in(4) {
            self.vary_operands(&mut instruction);
        }
        instruction.state.acc_write = opcode != Opcode::Math && self.choices.one_in(16);
        if self.choices.one_in(16) && !instruction.options.has(Options::SWITCH) {
            let (switch, clear, check) = (Options::SWITCH, Options::NO_DD_CLEAR, Options::NO_DD_CHECK);
            instruction.options =
                self.choices.pick(&[Options::BREAKPOINT, Options::ATOMIC, switch, clear, check, clear | check]);
        }
        instruction
    }

    fn extend_for_macro(&mut self, instruction: &mut Instruction) {
        let count = instruction.source_count();
        for operand in instruction.src[..count].iter_mut().chain([&mut instruction.dst]) {
            let mme = Some(self.choices.below(9)).filter(|&index| index < 8);
            *operand =
                Operand::grf(self.choices.below(self.target.register_count()).into(), operand.ty()).with_mme(mme);
        }
    }

    fn state_ternary_regions(&self, instruction: &mut Instruction) {
        let has_align1 = self.target.has_align1_ternary();
        for source in instruction.src[..2].iter_mut().filter(|source| !source.is_scalar()) {
            *source = source
                .with_region(ternary_region(if has_align1 { 8 } else { 2 }, source.region().stride(32).unwrap_or(1)));
        }
        if !has_align1 {
            instruction.dst = instruction.dst.with_stride(1);
            instruction.state = match instruction.state.predicate {
                Predicate::None => instruction.state,
                _ => instruction.state.predicated(Predicate::Normal, instruction.state.flag),
            };
        }
    }

    /// Brings in two-dimensional regions, indirect operands, architecture registers and packed vectors.
    fn vary_operands(&mut self, instruction: &mut Instruction) {
        let (dst, source, last) = (instruction.dst, instruction.src[0], instruction.source_count() - 1);
        let (address, offset) = (self.choices.below(16), i16::from(self.choices.byte()) * 4 - 512);
        let indirect = |like: Operand| Operand::indirect(address, offset, like.ty()).with_region(like.region());
        let register = self.choices.pick(&[Arf::ACC0, Arf::A0, Arf::F1, Arf::ACC1, Arf::SR0, Arf::CR0, Arf::TM0]);
        let arf = |like: Operand| Operand::arf(register, like.ty()).with_region(like.region());
        match self.choices.below(8) {
            0 => instruction.src[0] = source.with_region(self.region()),
            1 => instruction.src[last] = instruction.src[last].with_region(self.region()),
            2 => instruction.dst = indirect(dst),
            3 => instruction.src[last] = indirect(instruction.src[last]),
            4 => instruction.src[0] = indirect(source).with_region(Region::PER_LANE),
            5 => instruction.dst = arf(dst),
            6 => instruction.src[0] = arf(source),
            _ => {
                instruction.src[last] =
                    Operand::imm(self.choices.bits(), self.choices.pick(&[Type::V, Type::UV, Type::VF]))
            }
        }
    }

    pub(super) fn align16(&mut self) -> Instruction {
        use Opcode::*;
        let opcode = self.choices.pick(&[Mov, Add, Mul, Sel, Cmp, And, Dp3, Dp4, Mad, Lrp]);
        let state = self.state(
            &[8, 4],
            &[Predicate::X, Predicate::Y, Predicate::Z, Predicate::W, Predicate::Any4H, Predicate::All4H],
        );
        let mut instruction = fit(self.target, &self.arithmetic(opcode, state)).with_options(Options::ALIGN16);
        let aligned = |maker: &mut Self, like: &Operand| {
            Operand::grf(maker.choices.below(maker.target.register_count()).into(), like.ty())
                .offset(16 * u32::from(maker.choices.below(2)))
        };
        // Masks of two components have no Align1 form, which the decoder would prefer.
        let masks = if opcode.format() == Format::Ternary { &[5, 6, 9, 10][..] } else { &[15, 1, 2, 3, 4, 7, 8, 12] };
        instruction.dst = aligned(self, &instruction.dst).with_write_mask(self.choices.pick(masks));
        let registers = instruction.sources().iter().take_while(|source| !source.is_imm()).count();
        for index in 0..registers {
            let region = match (opcode.format(), index) {
                (Format::Ternary, 2) => Region::linear(1),
                (Format::Ternary, _) => ternary_region(2, 1),
                _ => Region::new(self.choices.pick(&[4, 0]), 4, 1),
            };
            let source = aligned(self, &instruction.src[index]).with_swizzle(Swizzle::from_bits(self.choices.byte()));
            instruction.src[index] = self.modified(source.with_region(region));
        }
        instruction
    }

    pub(super) fn message(&mut self) -> Message {
        use MessageOp::*;
        let choices = &mut self.choices;
        let (size, channels, flag, other) =
            (1 << choices.below(4), choices.below(16), choices.one_in(2), choices.one_in(4));
        let atomic = Atomic { op: choices.pick(AtomicOp::ALL), bytes: choices.pick(&[4, 4, 8, 2]), returns: flag };
        let (coherence, offset) =
            (choices.pick(&[Coherence::Coherent, Coherence::NonCoherent]), 16 * u16::from(choices.byte()));
        let bound = Surface::Bound(choices.below(240));
        let surface = choices.pick(&[bound, Surface::Local, Surface::Stateless(coherence), Surface::A64(coherence)]);
        let op = choices.pick(&[
            UntypedRead { channels },
            UntypedWrite { channels },
            atomic,
            ByteRead { bytes: size },
            ByteWrite { bytes: size },
            DwordRead { count: size, constant: other },
            DwordWrite { count: size },
            QwordRead { count: size },
            QwordWrite { count: size },
            BlockRead { owords: size, aligned: flag, constant: other },
            BlockWrite { owords: size },
        ]);
        let mut access = Message::new(op, surface, choices.pick(&[1, 2]) * self.target.native_width());
        if self.target.has_load_store_cache() {
            let (bytes, count, dword) = (choices.pick(&[4, 8]), choices.pick(&[1, 3, 16, 32]), choices.below(8));
            let op = choices.pick(&[op, op, op, TransposedRead { bytes, count }, TransposedWrite { bytes, count }]);
            let surface = choices.pick(&[surface, surface, Surface::Bindless(dword), Surface::Scratch(dword)]);
            let offset = if choices.one_in(2) { 4 * i32::from(choices.byte() as i8) } else { 0 };
            access = Message::new(op, surface, access.lanes.max(self.target.native_width())).with_offset(offset);
        }
        let fence = Message::fence(other && self.target.has_local_fence());
        let scratch = if flag { Message::scratch_write(size, offset) } else { Message::scratch_read(size, offset) };
        let rare =
            choices.pick(&[scratch, scratch, fence, Message::BARRIER, Message::END_OF_THREAD, access.with_header()]);
        if choices.one_in(4) { rare } else { access }
    }

    fn send(&mut self) -> Option<Instruction> {
        let (target, message, state) = (self.target, self.message(), self.align1_state(&[8, 16, 1]));
        let [dst, src0, src1] =
            [(); 3].map(|()| Operand::grf(self.choices.below(self.target.register_count()).into(), Type::UD));
        let is_split = message.lengths(target).data > 0 && (self.choices.one_in(2) || target.has_load_store_cache());
        let mut info = if is_split { message.split_send_info(target) } else { message.send_info(target) }.ok()?;
        if self.choices.one_in(8) {
            info.desc = Descriptor::Address(0);
        }
        let dst = if message.lengths(self.target).response == 0 { Operand::NONE } else { dst };
        Some(Instruction::send(target, state, dst, src0, if is_split { src1 } else { Operand::NONE }, info))
    }

    fn branch(&mut self) -> Instruction {
        let is_gen7 = self.target.generation() < Generation::Gen8;
        let opcode =
            self.opcode(|opcode| opcode.is_branch() && !(is_gen7 && matches!(opcode, Opcode::Brd | Opcode::Brc)));
        let state = match opcode {
            Opcode::Jmpi => self.align1_state(&[1]).with_lanes(1, 0).unmasked(),
            _ => self.align1_state(&[8, 16, 32, 1]),
        };
        let [jip, uip] = [(); 2].map(|()| 16 * (1 + i32::from(self.choices.below(4))));
        let jip = if opcode == Opcode::While { -jip } else { jip };
        let mut branch = Instruction::branch(opcode, state, jip, if opcode.has_uip(self.target) { uip } else { 0 });
        let pair = Operand::grf(self.choices.below(self.target.register_count()).into(), Type::D)
            .at(2 * u32::from(self.choices.below(4)));
        match opcode {
            Opcode::Call | Opcode::Calla => branch.dst = pair,
            Opcode::Ret => branch = branch.with_offsets(0, 0),
            Opcode::Goto | Opcode::If if !is_gen7 && self.choices.one_in(4) => branch.options = Options::BRANCH_CONTROL,
            _ => {}
        }
        if opcode == Opcode::Ret {
            branch.src[0] = pair.scalar();
        }
        branch
    }

    fn sync(&mut self) -> Instruction {
        if !self.target.has_software_scoreboard() {
            return self.choices.pick(&[Instruction::NOP, Instruction::barrier_wait(self.target)]);
        }
        let function = self.choices.pick(SyncFn::ALL);
        let mut sync = Instruction::sync(function);
        if matches!(function, SyncFn::AllRead | SyncFn::AllWrite) && self.choices.one_in(2) {
            sync.src[0] = (self.choices.bits() as u32 & 0xffff | 1).into();
        }
        sync
    }
}
