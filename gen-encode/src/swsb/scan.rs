//! The filler's one walk over an instruction's registers. It finds what the instruction depends on, and stamps the
//! registers for later ones.
//!
//! A pipe writes in order and behind its reads, so there only a reader can conflict. Any other can be overtaken. Whole
//! registers are compared, as Wa_14018126777 needs.

use gen_isa::{Footprint, Instruction, Operand, Pipe, RegisterRun, RegisterSet, Target, Workaround};

use super::pipeline::{Pipeline, Stamp};
use super::tokens::{Conflicts, Pending};

/// What an instruction depends on, on a target with `PIPES` in-order pipes.
#[derive(Clone, Copy)]
pub(super) struct Dependencies<const PIPES: usize> {
    /// By pipe: the latest instruction that it conflicts with.
    pub latest: [Stamp; PIPES],
    pub tokens: Conflicts,
    pub touches_control: bool,
}

impl<const PIPES: usize> Dependencies<PIPES> {
    const NONE: Self = Self { latest: [0; PIPES], tokens: Conflicts::NONE, touches_control: false };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
    /// A byte is written by reading its word.
    ReadAndWrite,
}

pub(super) struct Scan<'a, const PIPES: usize> {
    pub pipeline: &'a mut Pipeline,
    pub pending: &'a Pending,
    /// The pipe that the instruction runs in, if any.
    pub own: Option<Pipe>,
}

impl<const PIPES: usize> Scan<'_, PIPES> {
    /// [`Scan::run`] for arithmetic with these [explicit](Instruction::explicit_sources) `sources`. It gives up unless
    /// each operand lies in one or two general registers, or in none. What it has stamped by then does no harm.
    #[inline(always)]
    pub fn run_explicit<const REGISTER_BYTES: u32>(
        mut self,
        target: Target,
        instruction: &Instruction,
        sources: usize,
    ) -> Option<Dependencies<PIPES>> {
        let (mut found, Instruction { state, dst, src: [a, b, c], .. }) = (Dependencies::NONE, instruction);
        if PIPES > 1 && (state.is_predicated() || instruction.writes_flag()) {
            return None;
        }
        self.visit_operand::<REGISTER_BYTES>(a, state.width, Use::Read, &mut found)?;
        if sources > 1 {
            self.visit_operand::<REGISTER_BYTES>(b, state.width, Use::Read, &mut found)?;
        }
        if sources > 2 {
            self.visit_operand::<REGISTER_BYTES>(c, state.width, Use::Read, &mut found)?;
        }
        if PIPES > 1 && target.has_narrow_packing_limits() && dst.ty().bytes() == 1 {
            return None;
        }
        self.visit_operand::<REGISTER_BYTES>(dst, state.width, Use::Write, &mut found)?;
        Some(found)
    }

    #[inline(always)]
    fn visit_operand<const REGISTER_BYTES: u32>(
        &mut self,
        operand: &Operand,
        lanes: u8,
        how: Use,
        found: &mut Dependencies<PIPES>,
    ) -> Option<()> {
        let Some(address) = operand.grf_address(const { with_registers_of(REGISTER_BYTES) }) else {
            return (operand.is_imm() || operand.is_null()).then_some(());
        };
        let elements = u32::from(lanes.wrapping_sub(1)) * u32::from(operand.region().even_stride()?) + 1;
        let end = address + (elements << operand.ty().log2_bytes());
        let [first, last] = [address / REGISTER_BYTES, (end - 1) / REGISTER_BYTES];
        if last >= Target::MAX_REGISTERS || last - first > 1 {
            core::hint::cold_path();
            return None;
        }
        let registers = [(first % Target::MAX_REGISTERS) as usize, last as usize].into_iter();
        self.find(registers.clone(), how, found);
        self.stamp(registers, how);
        Some(())
    }

    #[inline(always)]
    pub fn run(mut self, target: Target, instruction: &Instruction) -> Dependencies<PIPES> {
        let mut found = Dependencies::NONE;
        let orders_state = PIPES > 1 && target.needs(Workaround::OrderStateAcrossPipes);
        // Reads come first, so that none of them finds the instruction's own writes.
        Footprint::for_each_read(target, instruction, |run| self.visit(run, Use::Read, orders_state, &mut found));
        let reads_word = orders_state && target.has_narrow_packing_limits() && instruction.dst.ty().bytes() == 1;
        let write = if reads_word { Use::ReadAndWrite } else { Use::Write };
        Footprint::for_each_write(target, instruction, |run| self.visit(run, write, orders_state, &mut found));
        found
    }

    /// The hardware sees to flags and accumulators, except that with `orders_state` a write must wait for other pipes.
    #[inline(always)]
    fn visit(&mut self, run: RegisterRun, how: Use, orders_state: bool, found: &mut Dependencies<PIPES>) {
        if run == RegisterRun::CONTROL {
            found.touches_control = true;
        } else if run.is_within(RegisterRun::GENERAL) || run == RegisterRun::ADDRESS {
            self.visit_run(run, Some(how), how, found);
        } else if orders_state {
            self.visit_run(run, (how != Use::Read).then_some(Use::Write), how, found);
        }
    }

    #[inline(never)]
    fn visit_run(&mut self, run: RegisterRun, waits_as: Option<Use>, how: Use, found: &mut Dependencies<PIPES>) {
        let registers = run.members().start..run.members().end.min(RegisterSet::CAPACITY);
        match waits_as {
            None => {}
            Some(Use::Read) => self.find(registers.clone(), Use::Read, found),
            Some(how) => self.find(registers.clone(), how, found),
        }
        self.stamp(registers, how);
    }

    #[inline(always)]
    fn find(&self, registers: impl Iterator<Item = usize> + Clone, how: Use, found: &mut Dependencies<PIPES>) {
        let any = |tokens: &[u32]| registers.clone().fold(0, |any, register| any | tokens[register]);
        found.tokens.writers |= any(&self.pending.writers);
        if how != Use::Read {
            found.tokens.readers |= any(&self.pending.readers);
        }
        let last = |stamps: &[Stamp]| registers.clone().fold(0, |last, register| stamps[register].max(last));
        for pipe in 0..PIPES {
            let (recent, latest) = (&self.pipeline.0[pipe], &mut found.latest[pipe]);
            let is_own = self.own.is_some_and(|own| PIPES == 1 || own as usize == pipe);
            if PIPES > 1 && recent.is_idle() || is_own && how == Use::Write {
                continue;
            }
            *latest = last(&recent.written).max(*latest);
            if how != Use::Read && !is_own {
                *latest = last(&recent.read).max(*latest);
            }
        }
    }

    #[inline(always)]
    fn stamp(&mut self, registers: impl Iterator<Item = usize>, how: Use) {
        let Some(own) = self.own else { return };
        let recent = &mut self.pipeline.0[if PIPES == 1 { 0 } else { own as usize }];
        let stamp = recent.next();
        let stamps = if how == Use::Read { &mut recent.read } else { &mut recent.written };
        registers.for_each(|register| stamps[register] = stamp);
    }
}

/// Some target whose registers have this size.
const fn with_registers_of(bytes: u32) -> Target {
    let mut at = 0;
    while Target::ALL[at].register_bytes() != bytes {
        at += 1;
    }
    Target::ALL[at]
}
