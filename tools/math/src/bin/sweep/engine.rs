//! What runs a kernel.

use std::str::FromStr;

use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target, spirv};
use gen_sim::{Argument, MathAccuracy, Simulator};

use crate::{Result, kernel};

/// The work-items in a group. The buffers are padded to whole groups.
const GROUP: u32 = 64;

#[derive(Clone, Copy)]
pub enum Engine {
    /// The IR, with an exact math unit and flushed denormals.
    Interpreter,
    Simulator(Target),
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        if name == "ir" {
            Ok(Self::Interpreter)
        } else {
            name.parse().map(Self::Simulator).map_err(|why| format!("{why}"))
        }
    }
}

impl Engine {
    /// Whether it takes denormal floats for zero. Gen7, whose hardware has no halves either, does.
    pub fn flushes(self) -> bool {
        !matches!(self, Self::Simulator(target) if target.has_fp16())
    }

    /// Runs a work-item for each of the `count` elements of the buffers, and returns the first buffer.
    pub fn run(self, spirv: &[u8], options: &spirv::Options, count: u32, mut buffers: [Vec<u8>; 3]) -> Result<Vec<u8>> {
        let items = count.next_multiple_of(GROUP);
        buffers.iter_mut().for_each(|bytes| bytes.resize(bytes.len() / count as usize * items as usize, 0));
        let module = spirv::translate(spirv, options)?;
        let Self::Simulator(target) = self else {
            let mut arguments = buffers.each_mut().map(|bytes| interp::Argument::Buffer(bytes));
            let interpreter = Interpreter::new(&module)?.flush_denormals(true).step_limit(u64::MAX);
            interpreter.run(kernel::NAME, &Launch::new([items, 1, 1], [1; 3]), &mut arguments)?;
            return Ok(std::mem::take(&mut buffers[0]));
        };
        let program = Compiler::new(target).compile(&module)?.program;
        let mut arguments = buffers.map(Argument::Buffer);
        let simulator = Simulator::new(target).strict(true).timing(false).math(MathAccuracy::WorstCase);
        simulator.run(&program, kernel::NAME, &Grid::new(&[items]).local(&[GROUP]), &mut arguments)?;
        Ok(arguments[0].bytes().to_vec())
    }
}
