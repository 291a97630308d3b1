//! Tests of `gen-sim` on hand-written assembly.

mod arithmetic;
mod checks;
mod control;
mod errata;
mod founding;
mod launches;
mod macros;
mod memory;
mod scoreboard;
mod timing;

use gen_isa::Target;
use gen_sim::{Argument, Cause, Error, Registers, Report, Simulator};
use gen_zebin::{Access, ArgumentKind, Content, Grid, Kernel, Program};

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

fn strict(target: Target) -> Simulator<'static> {
    Simulator::new(target).strict(true)
}

/// Runs loose instructions on `registers`.
fn execute_with(simulator: Simulator<'_>, target: Target, text: &str, registers: &mut Registers) -> Result<(), Error> {
    let code = gen_encode::assemble(target, text).unwrap_or_else(|error| panic!("{error}"));
    let instructions: Vec<_> = gen_encode::Decoder::new(target, &code).map(|decoded| decoded.unwrap().1).collect();
    simulator.execute(&instructions, registers)
}

/// Runs loose instructions with `inputs` as the dwords from r2 up, and returns the registers.
fn execute(target: Target, text: &str, inputs: &[u32]) -> Registers {
    let mut registers = Registers::new(0xffff);
    registers.set_general(64, &to_bytes(inputs));
    execute_with(Simulator::new(target), target, text, &mut registers).unwrap_or_else(|error| panic!("{error}"));
    registers
}

/// The first `N` dwords of a register.
fn register<const N: usize>(registers: &Registers, number: usize) -> [u32; N] {
    to_dwords(&registers.general()[32 * number..][..4 * N]).try_into().unwrap()
}

fn to_bytes(dwords: &[u32]) -> Vec<u8> {
    dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect()
}

fn to_dwords(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect()
}

/// A SIMD8 kernel `k` of `body` and an end of thread. Its one buffer is surface 0, with its address in r4.0. It has a
/// barrier, 64 bytes of local memory and 1 KB of scratch space.
fn program(target: Target, body: &str) -> Program {
    let end = match target.has_software_scoreboard() {
        true if target.has_counted_barriers() => "(W) send.gtwy (1|M0) null r112 null:0 0x0 0x02000010 {EOT,A@1}\nnop",
        true => "(W) send.ts (8|M0) null r112 null 0x0 0x02000010 {EOT,@1}\nnop",
        false => "(W) send (8|M0) null r112 0x27 0x02000010 {EOT}",
    };
    let text = format!("{body}\n(W) mov (8|M0) r112.0<1>:ud r0.0<8;8,1>:ud\n{end}");
    let mut kernel = Kernel::new("k", 8);
    kernel.code = gen_encode::assemble(target, &text).unwrap_or_else(|error| panic!("{error}")).into();
    kernel.add_argument(gen_zebin::Argument::new(
        "data",
        ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) },
    ));
    kernel.add_field(Content::Address(0), 8);
    (kernel.uses_barrier, kernel.local_bytes, kernel.scratch_bytes) = (true, 64, 1024);
    let mut program = Program::new(target);
    program.kernels.push(kernel);
    program
}

fn run_with(
    simulator: Simulator<'_>,
    program: &Program,
    grid: Grid,
    data: &[u32],
) -> Result<(Vec<u32>, Report), Error> {
    let mut arguments = [Argument::Buffer(to_bytes(data))];
    let report = simulator.run(program, "k", &grid, &mut arguments)?;
    Ok((to_dwords(arguments[0].bytes()), report))
}

/// Runs [`program`] as one group of `items`, and returns the buffer.
fn run(target: Target, body: &str, items: u32, data: &[u32]) -> Result<Vec<u32>, Error> {
    let simulator = strict(target).step_limit(100_000);
    run_with(simulator, &program(target, body), Grid::new(&[items]).local(&[items]), data).map(|(data, _)| data)
}

/// The cause of the fault that a launch must end in.
fn cause<T: std::fmt::Debug>(outcome: Result<T, Error>) -> Cause {
    match outcome {
        Err(Error::Fault(fault)) => fault.cause,
        other => panic!("expected a fault, not {other:?}"),
    }
}

/// Stores r11 at `data[local id]`, from Haswell to Gen11.
const STORE: &str = "shl (8|M0) r10.0<1>:ud r1.0<8;8,1>:uw 2:uw\nsend (8|M0) null r10 0xC 0x04026E00";

/// Signals the barrier and waits for it, on Gen9.
const BARRIER: &str = "(W) and (8|M0) r20.0<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
                       (W) mov (1|M0) n0.0<1>:ud 0:ud {Switch}
                       (W) send (1|M0) null r20 0x3 0x02000004
                       (W) wait n0.0<0;1,0>:ud";
