//! The filler's account of the in-order pipes: what their last instructions touch, and who has waited for those.

use gen_isa::{Footprint, Instruction, Pipe, Pipes, RegisterSet, Swsb, Target};

use super::When;

/// The size of the ring of a pipe's recent instructions.
const RING: usize = Pipe::Math.depth().next_power_of_two();

#[derive(Clone, Debug, Default)]
struct Recent {
    /// The newest is at `issued - 1`.
    footprints: [Footprint; RING],
    issued: usize,
    /// How many of them may be incomplete.
    in_flight: usize,
    /// The same, when the last masked wait has taken place.
    masked_wait: (When, usize),
}

impl Recent {
    /// The distance to the nearest instruction that writes what is `touched` or reads what is `overwritten`, or 0.
    #[inline]
    fn distance(&self, touched: RegisterSet, overwritten: RegisterSet, runs: When) -> u8 {
        let conflicts = |&distance: &usize| {
            let earlier = &self.footprints[self.issued.wrapping_sub(distance) % RING];
            !(earlier.writes & touched | earlier.reads & overwritten).is_empty()
        };
        let (waited, since) = self.masked_wait;
        let in_flight = if runs.implies(waited) { self.in_flight.min(since) } else { self.in_flight };
        (1..in_flight + 1).find(conflicts).map_or(0, |distance| (distance as u8).min(Swsb::MAX_DISTANCE))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pipeline([Recent; Pipe::ALL.len()]);

impl Pipeline {
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(|recent| recent.in_flight = 0);
        self.gain_lanes();
    }

    pub fn gain_lanes(&mut self) {
        self.0.iter_mut().for_each(|recent| recent.masked_wait = (When::NEVER, 0));
    }

    /// The wait of an instruction that runs in the pipe `own`, if in any. The hardware sees to its reads of flags and
    /// accumulators, which `footprint` leaves out.
    ///
    /// A pipe writes in order and behind its reads, so there only a reader can conflict. Any other can be overtaken.
    /// Whole registers are compared, as Wa_14018126777 needs.
    #[inline]
    pub fn dependency(&self, target: Target, footprint: &Footprint, own: Option<Pipe>, runs: When) -> Swsb {
        let mut wait = Swsb::NONE;
        for (recent, pipe) in self.0.iter().zip(Pipe::ALL).filter(|(recent, _)| recent.in_flight != 0) {
            let overwritten = if own == Some(pipe) { RegisterSet::EMPTY } else { footprint.writes };
            wait = match recent.distance(footprint.reads | overwritten | RegisterSet::CONTROL, overwritten, runs) {
                0 => wait,
                distance if !target.has_separate_pipes() => return Swsb::new(distance, None),
                distance if wait.distance == 0 => Swsb::new(distance, None).in_pipes(Pipes::One(pipe)),
                distance => Swsb::new(distance.min(wait.distance), None).in_pipes(Pipes::All),
            };
        }
        wait
    }

    /// Notes the distance of `waiter`, which takes effect `when` that holds.
    #[inline]
    pub fn wait(&mut self, target: Target, waiter: &Instruction, when: When) {
        let Some(left) = usize::from(waiter.swsb.distance).checked_sub(1) else { return };
        for (recent, pipe) in self.0.iter_mut().zip(Pipe::ALL).filter(|(recent, _)| recent.in_flight != 0) {
            match when {
                _ if !waiter.awaits(target, pipe) => {}
                When::NEVER => {}
                When::ALWAYS => recent.in_flight = recent.in_flight.min(left),
                _ => recent.masked_wait = (when, left),
            }
        }
    }

    #[inline]
    pub fn issue(&mut self, pipe: Pipe, footprint: Footprint) {
        let recent = &mut self.0[pipe as usize];
        recent.footprints[recent.issued % RING] = footprint;
        recent.issued = recent.issued.wrapping_add(1);
        recent.in_flight = (recent.in_flight + 1).min(pipe.depth());
        recent.masked_wait.1 += 1;
    }
}
