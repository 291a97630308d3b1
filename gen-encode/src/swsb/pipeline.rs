//! The filler's account of the in-order pipes: which of their instructions last touched each register, and who has
//! waited for those.

use gen_isa::{Instruction, Pipe, Pipes, RegisterRun, RegisterSet, Swsb, Target};

use super::When;

/// The number of an instruction in its pipe, from 1.
pub(super) type Stamp = u32;

#[derive(Clone, Debug)]
pub(super) struct Recent {
    /// The newest instruction.
    issued: Stamp,
    /// How many instructions may be incomplete.
    in_flight: u32,
    /// The same, when the last masked wait has taken place.
    masked_wait: (When, u32),
    /// By register: its last writer and its last reader.
    pub written: [Stamp; RegisterSet::CAPACITY],
    pub read: [Stamp; RegisterSet::CAPACITY],
}

impl Default for Recent {
    fn default() -> Self {
        let never = [0; RegisterSet::CAPACITY];
        Self { issued: 0, in_flight: 0, masked_wait: (When::NEVER, 0), written: never, read: never }
    }
}

impl Recent {
    const CONTROL: usize = RegisterRun::CONTROL.members().start;

    /// The stamp of the instruction that is about to be issued.
    #[inline(always)]
    pub fn next(&self) -> Stamp {
        self.issued + 1
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.in_flight == 0
    }

    /// The distance to the instruction `awaited`, or 0 if that is complete. Every instruction also depends on the
    /// control registers.
    #[inline(always)]
    fn distance(&self, awaited: Stamp, runs: When) -> u8 {
        let (distance, (waited, since)) = (self.next() - awaited.max(self.written[Self::CONTROL]), self.masked_wait);
        let is_complete = distance > self.in_flight || distance > since && runs.implies(waited);
        if is_complete { 0 } else { distance.min(Swsb::MAX_DISTANCE.into()) as u8 }
    }
}

/// Where a method takes `PIPES`, the target uses only that many: one, or all.
#[derive(Clone, Debug, Default)]
pub(super) struct Pipeline(pub [Recent; Pipe::ALL.len()]);

impl Pipeline {
    pub fn clear(&mut self) {
        for recent in &mut self.0 {
            // Old stamps do no harm, as long as they leave room for those of any program.
            if recent.issued > Stamp::MAX / 2 {
                *recent = Recent::default();
            }
            recent.in_flight = 0;
        }
        self.gain_lanes();
    }

    pub fn gain_lanes(&mut self) {
        self.0.iter_mut().for_each(|recent| recent.masked_wait = (When::NEVER, 0));
    }

    /// The wait for the instruction of each pipe that is `awaited`.
    #[inline(always)]
    pub fn dependency<const PIPES: usize>(&self, awaited: [Stamp; PIPES], runs: When) -> Swsb {
        let mut wait = Swsb::NONE;
        for pipe in (0..PIPES).filter(|&pipe| PIPES == 1 || !self.0[pipe].is_idle()) {
            wait = match self.0[pipe].distance(awaited[pipe], runs) {
                distance if PIPES == 1 => Swsb::new(distance, None),
                0 => wait,
                distance if wait.distance == 0 => Swsb::new(distance, None).in_pipes(Pipes::One(Pipe::ALL[pipe])),
                distance => Swsb::new(distance.min(wait.distance), None).in_pipes(Pipes::All),
            };
        }
        wait
    }

    /// Notes the distance of `waiter`, which takes effect `when` that holds.
    #[inline(always)]
    pub fn wait<const PIPES: usize>(&mut self, target: Target, waiter: &Instruction, when: When) {
        let Some(left) = u32::from(waiter.swsb.distance).checked_sub(1) else { return };
        for (recent, &pipe) in self.0[..PIPES].iter_mut().zip(&Pipe::ALL) {
            match when {
                _ if recent.is_idle() || PIPES > 1 && !waiter.awaits(target, pipe) => {}
                When::NEVER => {}
                When::ALWAYS => recent.in_flight = recent.in_flight.min(left),
                _ => recent.masked_wait = (when, left),
            }
        }
    }

    /// Ends the account of an instruction whose registers have been stamped.
    #[inline(always)]
    pub fn issue(&mut self, pipe: Pipe, touches_control: bool) {
        let recent = &mut self.0[pipe as usize];
        recent.issued += 1;
        if touches_control {
            recent.written[Recent::CONTROL] = recent.issued;
        }
        recent.in_flight = (recent.in_flight + 1).min(pipe.depth() as u32);
        recent.masked_wait.1 += 1;
    }
}
