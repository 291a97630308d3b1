//! Branches.
//!
//! As in the hardware, each lane has an instruction pointer of its own. A lane that takes another way than the thread
//! is parked there, and wakes when the thread arrives (Ivy Bridge PRM vol. 4 part 3, chapter 6, "PcIP").

use gen_isa::{Instruction, Opcode, Options, Target};

use crate::error::{Outcome, fault};
use crate::registers::{Registers, lane_mask};

/// Where a branch is, and where its offsets lead: all as offsets in the code.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    here: u32,
    next: u32,
    jip: u32,
    uip: u32,
    /// Before Gen11 a forward `goto` takes the lanes that fail its predicate.
    takes_failing: bool,
    /// Where the two dwords of a return address lie, if that is in the general registers.
    link: Option<u16>,
}

impl Branch {
    /// `size_at` gives the size of the instruction at an offset, if one starts there.
    pub fn new(
        target: Target,
        instruction: &Instruction,
        here: u32,
        size_at: impl Fn(u32) -> Option<u32>,
    ) -> Outcome<Self> {
        let (opcode, next) = (instruction.opcode, here + instruction.encoded_bytes() as u32);
        let base = if opcode == Opcode::Calla { 0 } else { here };
        let (mut jip, mut uip) =
            (base.wrapping_add_signed(instruction.jip()), here.wrapping_add_signed(instruction.uip()));
        match opcode {
            Opcode::Brc | Opcode::Brd => fault!(Unsupported, "`{opcode}`"),
            Opcode::Ret => {}
            _ if !instruction.src[0].is_null() => fault!(Unsupported, "`{opcode}` through a register"),
            // UIP names the `while`, and the lanes resume behind it.
            Opcode::Break => uip = uip.wrapping_add(size_at(uip).unwrap_or(0)),
            Opcode::Endif | Opcode::Join if jip == here => jip = next,
            Opcode::Goto if (uip <= here) != instruction.options.has(Options::BRANCH_CONTROL) => {
                fault!(Illegal, "a `goto` has branch control (.b) exactly if it goes backward")
            }
            _ => {}
        }
        let takes_failing = opcode == Opcode::Goto && uip > here && !target.goto_jumps_on_true();
        let link = if opcode == Opcode::Ret { &instruction.src[0] } else { &instruction.dst };
        let link = link.grf_address(target).filter(|address| address + 8 <= target.register_file_bytes());
        Ok(Self { here, next, jip, uip, takes_failing, link: link.map(|address| address as u16) })
    }

    fn link(&self) -> Outcome<usize> {
        let Some(address) = self.link else { fault!(Unsupported, "a return address outside the general registers") };
        Ok(address.into())
    }

    pub fn goes_back(&self) -> bool {
        self.jip.min(self.uip) < self.here
    }

    /// Where it may send the thread, or park lanes.
    pub fn targets(&self) -> [u32; 3] {
        [self.next, self.jip, self.uip]
    }
}

/// The lanes of a thread that are not running.
#[derive(Default)]
pub(crate) struct Flow {
    /// Offsets, each with the lanes that wait there.
    parked: Vec<(u32, u32)>,
    /// The lanes that have yet to return from the current call.
    in_call: u32,
}

impl Flow {
    /// Wakes the lanes that wait at `offset`.
    #[inline]
    pub fn arrive(&mut self, offset: u32, registers: &mut Registers) {
        if let Some(index) = self.parked.iter().position(|&(at, _)| at == offset) {
            registers.active |= self.parked.swap_remove(index).1;
        }
    }

    /// An offset at which lanes wait, and those lanes.
    #[inline]
    pub fn parked(&self) -> Option<(u32, u32)> {
        self.parked.first().copied()
    }

    /// Checks that no lane is left behind when the thread ends.
    pub fn finish(&self) -> Outcome {
        match self.parked() {
            Some((offset, lanes)) => {
                fault!(ControlFlow, "the thread ends while lanes {lanes:#x} wait at offset {offset:#x}")
            }
            None => Ok(()),
        }
    }

    pub fn park(&mut self, offset: u32, lanes: u32, registers: &mut Registers) {
        registers.active &= !lanes;
        match self.parked.iter_mut().find(|(at, _)| *at == offset) {
            Some((_, waiting)) => *waiting |= lanes,
            None if lanes != 0 => self.parked.push((offset, lanes)),
            None => {}
        }
    }

    /// Runs a branch, and returns the offset at which the thread goes on.
    pub fn branch(&mut self, instruction: &Instruction, branch: &Branch, registers: &mut Registers) -> Outcome<u32> {
        let (state, predicate) = (instruction.state, registers.predicate(instruction.state));
        if instruction.opcode == Opcode::Jmpi {
            let enabled = registers.enabled(state) & 1;
            require_defined(registers.doubts(predicate.undefined) & enabled, 0)?;
            return Ok(if predicate.bits & enabled != 0 { branch.jip } else { branch.next });
        }
        // A branch of one lane that ignores the mask takes the whole thread along.
        let is_uniform = state.no_mask && state.width == 1;
        let spread = |bits: u32| {
            if is_uniform { (bits & 1).wrapping_neg() } else { (bits & lane_mask(state.width)) << state.offset }
        };
        let lanes = registers.active & spread(!0);
        require_defined(lanes & spread(registers.doubts(predicate.undefined)), state.offset)?;
        let (taken, others) = (lanes & spread(predicate.bits), lanes & !spread(predicate.bits));
        let mut watched = !0;
        match instruction.opcode {
            Opcode::While => return Ok(self.repeat(branch.jip, branch, taken, others, registers)),
            Opcode::Goto if branch.uip <= branch.here && taken != 0 => {
                return Ok(self.repeat(branch.uip, branch, taken, others, registers));
            }
            Opcode::Call | Opcode::Calla => return self.call(branch, taken, registers),
            Opcode::Ret => return self.ret(branch, taken, registers),
            Opcode::If => {
                self.park(branch.jip, others, registers);
                watched = spread(!0);
            }
            Opcode::Else => {
                self.park(branch.jip, lanes, registers);
                watched = spread(!0);
            }
            Opcode::Endif | Opcode::Join => {}
            _ if branch.takes_failing => self.park(branch.uip, others, registers),
            _ => self.park(branch.uip, taken, registers),
        }
        self.arrive(branch.next, registers);
        Ok(if registers.active & watched == 0 { branch.jip } else { branch.next })
    }

    fn repeat(&mut self, head: u32, branch: &Branch, taken: u32, others: u32, registers: &mut Registers) -> u32 {
        if taken == 0 {
            return branch.next;
        }
        self.park(branch.next, others, registers);
        head
    }

    fn call(&mut self, branch: &Branch, taken: u32, registers: &mut Registers) -> Outcome<u32> {
        if taken == 0 {
            return Ok(branch.next);
        }
        let link = branch.link()?;
        registers.set_dword(link, branch.next);
        registers.set_dword(link + 4, std::mem::replace(&mut self.in_call, taken));
        self.park(branch.next, registers.active & !taken, registers);
        Ok(branch.jip)
    }

    fn ret(&mut self, branch: &Branch, taken: u32, registers: &mut Registers) -> Outcome<u32> {
        let link = registers.number::<8>(branch.link()?);
        if registers.checks_definedness && link.undefined != 0 {
            fault!(Undefined, "the return address");
        }
        self.park(link.bits as u32, taken, registers);
        self.in_call &= !taken;
        if self.in_call != 0 {
            return Ok(branch.next);
        }
        self.in_call = (link.bits >> 32) as u32;
        Ok(link.bits as u32)
    }
}

/// `undefined` has lanes of the thread, of which the branch's `first` is one.
fn require_defined(undefined: u32, first: u8) -> Outcome {
    if undefined != 0 {
        fault!(Undefined in undefined >> first, "a branch, in lanes {undefined:#x}");
    }
    Ok(())
}
