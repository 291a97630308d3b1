//! What runs a kernel.

use std::str::FromStr;

use gen_ir::Type;
use gen_ir::interp::{self, Interpreter, Launch};

use crate::{Result, kernel};

#[derive(Clone, Copy)]
pub enum Engine {
    Interpreter,
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        if name == "ir" { Ok(Self::Interpreter) } else { Err(name.into()) }
    }
}

impl Engine {
    pub fn has(self, _: Type) -> bool {
        true
    }

    /// Runs `count` work-items, and returns the first buffer.
    pub fn run(self, spirv: &[u8], count: u32, mut buffers: [Vec<u8>; 3]) -> Result<Vec<u8>> {
        let module = gen_spirv::translate(spirv, &gen_spirv::Options::new())?;
        let mut arguments = buffers.each_mut().map(|bytes| interp::Argument::Buffer(bytes));
        let interpreter = Interpreter::new(&module)?.flush_denormals(true).step_limit(u64::MAX);
        interpreter.run(kernel::NAME, &Launch::new([count, 1, 1], [1; 3]), &mut arguments)?;
        Ok(std::mem::take(&mut buffers[0]))
    }
}
