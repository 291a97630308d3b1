//! Runs loose instructions on registers that the caller has filled.

use gen_isa::Instruction;

use crate::code::Code;
use crate::job::{Job, Kind};
use crate::{Error, Registers, Simulator, group};

impl Simulator<'_> {
    /// Runs a few loose instructions on `registers`, with no memory.
    ///
    /// They are not held to the target's rules or to its scoreboard, and each reads all its sources before it writes.
    /// So an instruction that is too wide for the hardware shows what its pieces must add up to.
    ///
    /// # Errors
    /// On a fault, which leaves `registers` as they were just before it.
    pub fn execute(&self, instructions: &[Instruction], registers: &mut Registers) -> Result<(), Error> {
        if instructions.is_empty() {
            return Ok(());
        }
        let code = Code::unchecked(self.target, self.math, instructions);
        let job = Job {
            simulator: self,
            code: &code,
            entry: 0,
            groups: 1,
            masks: &[registers.execution_mask()],
            surfaces: &[],
            images: Default::default(),
            local_bytes: 0,
            scratch_bytes: 0,
            private_bytes: 0,
            has_barrier: false,
            kind: Kind::Fragment,
            is_timed: self.tracer.is_some() || code.reads_time(),
            dispatcher: &|_, _, _| {},
        };
        Ok(group::run_fragment(&job, registers)?)
    }
}
