//! Runs a case in the interpreter and, compiled, in the simulator.

use std::borrow::Cow;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use gen_compiler::{Compiler, Level, Options};
use gen_ir::interp::{self, Interpreter, Launch, Visit};
use gen_ir::{Module, pass};
use gen_sim::{Argument, MathAccuracy, Simulator, Step, ThreadId};
use gen_zebin::{Addresses, Grid, Program, printf};

use crate::case::{Case, Settings};
use crate::images;
use crate::lower::KERNEL;
use crate::signature::{self, OUTPUT, OUTPUT_STRIDE, OWN_BYTES};

const STEP_LIMIT: u64 = 20_000_000;

/// Where a case went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The interpreter refuses the program or leaves a result open, so the case itself is at fault.
    Generator,
    /// The compiler panics or gives an error.
    Compiler,
    /// The simulator faults.
    Simulator,
    /// A value that the analysis calls uniform varies.
    Uniformity,
    /// The results differ.
    Results,
}

/// A case that went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub stage: Stage,
    pub message: String,
}

impl Failure {
    pub(crate) fn at<E: fmt::Display>(stage: Stage) -> impl Fn(E) -> Self {
        move |error| Self { stage, message: error.to_string() }
    }

    /// The failure less its numbers and the instruction that it quotes: the same for most cases of one fault.
    pub fn kind(&self) -> String {
        let first_line =
            if self.stage == Stage::Results { "" } else { self.message.lines().next().unwrap_or_default() };
        let words = first_line.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        format!("{:?} {}", self.stage, words.take(14).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.stage, self.message)
    }
}

impl Case {
    /// Compiles the case with every check of the compiler on.
    pub fn compile(&self) -> Result<Program, Failure> {
        let Settings { target, simd, optimises, registers, .. } = self.settings;
        let given = |number: u32| Some(number).filter(|&number| number != 0);
        let mut module = Cow::Borrowed(&self.module);
        if self.settings.has_half_threads() {
            let (id, kernel) = module
                .functions()
                .find(|(_, it)| it.name() == KERNEL)
                .ok_or("no kernel")
                .map_err(Failure::at(Stage::Compiler))?;
            let mut kernel = kernel.clone();
            kernel.kernel_mut().into_iter().for_each(|it| it.subgroup_width = Some(simd));
            module.to_mut().define_function(id, kernel);
        }
        let options = Options::new()
            .check(true)
            .simd(given(simd).filter(|_| !self.settings.has_half_threads()))
            .registers(given(registers))
            .level(level(optimises));
        let options = options.large_buffers(self.settings.has_large_buffers);
        let compile = || {
            let compiled = Compiler::new(target).options(options).compile(&module);
            compiled
                .map(|compiled| compiled.program)
                .map_err(|error| error.to_string().replace(&format!("kernel `{KERNEL}` for {target}: "), ""))
        };
        let outcome = panic::catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("panic: {}", text.unwrap_or_default()))
        });
        outcome.map_err(Failure::at(Stage::Compiler))
    }

    /// Checks that the compiled kernel leaves in its buffers what the interpreter does.
    pub fn check(&self) -> Result<(), Failure> {
        let program = self.compile()?;
        let width = if self.settings.has_half_threads() { self.settings.simd } else { program.kernels[0].simd };
        let expected = interpret(&self.module, &self.settings, width, None).map_err(Failure::at(Stage::Generator))?;
        let got = self.simulate(Simulator::new(self.settings.target).strict(true).timing(false), &program)?;
        let Some(difference) = difference(&got, &expected) else {
            return self
                .check_uniformity(width, |claim| claim.uniformity.is_uniform_at(claim.cfg, claim.value, claim.reader));
        };
        let culprit = self
            .faulty_pass(width, &expected)
            .map_or(String::new(), |pass| format!("; the IR is wrong after `{pass}`"));
        Err(Failure { stage: Stage::Results, message: format!("{difference}, at SIMD{width}{culprit}") })
    }

    /// Calls `tracer` for each instruction of one thread of the compiled kernel.
    pub fn trace(&self, thread: ThreadId, tracer: &(dyn Fn(&Step<'_>) + Sync)) -> Result<(), Failure> {
        self.simulate(Simulator::new(self.settings.target).strict(true).trace(thread, tracer), &self.compile()?)
            .map(drop)
    }

    /// The arguments after a run, and then what it printed.
    fn simulate(&self, simulator: Simulator<'_>, program: &Program) -> Result<Vec<Argument>, Failure> {
        let Settings { is_fused, local, offset, .. } = self.settings;
        let grid = Grid::new(&self.settings.global()).local(&local).offset(&[offset]);
        let mut arguments = arguments(&self.module, &self.settings);
        let simulator = simulator
            .generate_local_ids(self.settings.data.is_multiple_of(2))
            .workers(1)
            .step_limit(STEP_LIMIT)
            .fuse_threads(is_fused)
            .math(MathAccuracy::WorstCase);
        let report = simulator.run(program, KERNEL, &grid, &mut arguments).map_err(Failure::at(Stage::Simulator))?;
        arguments.push(sorted_lines(&report.printed.text));
        Ok(arguments)
    }

    /// The first pass of the optimiser after which the interpreter no longer gives `expected`.
    fn faulty_pass(&self, width: u32, expected: &[Argument]) -> Option<&'static str> {
        let (id, _) = self.module.kernels().next()?;
        let (mut module, mut culprit) = (self.module.clone(), None);

        let outcome = pass::optimise(&self.module, id, level(self.settings.optimises), &mut |name, function| {
            module.define_function(id, function.clone());
            if culprit.is_none() && !interpret(&module, &self.settings, width, None).is_ok_and(|got| got == expected) {
                culprit = Some(name);
            }
        });
        outcome.ok().and(culprit)
    }
}

pub(crate) fn level(optimises: bool) -> Level {
    if optimises { Level::Full } else { Level::Quick }
}

fn arguments(module: &Module, settings: &Settings) -> Vec<Argument> {
    let kernel = module.kernels().next().and_then(|(_, function)| function.kernel());
    kernel.map_or(Vec::new(), |kernel| signature::arguments(kernel, settings.data, settings.items()))
}

/// Work-items print in any order.
fn sorted_lines(text: &[u8]) -> Argument {
    let mut lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    lines.sort_unstable();
    Argument::Bytes(lines.concat())
}

fn printed_text(printed: &interp::Printed, settings: &Settings) -> Vec<u8> {
    let (mut program, mut addresses) = (Program::new(settings.target), Addresses::default());
    (program.strings.bytes, addresses.strings) = (printed.strings.clone(), interp::Printed::STRINGS_ADDRESS);
    printf::format(&program, &addresses, &printed.buffer).text
}

/// The arguments after a run in the interpreter, and then what it printed.
pub(crate) fn interpret(
    module: &Module,
    settings: &Settings,
    width: u32,
    observe: Option<&mut dyn FnMut(Visit<'_>)>,
) -> Result<Vec<Argument>, String> {
    let mut arguments = arguments(module, settings);
    let passed = arguments.iter_mut().map(|argument| match argument {
        Argument::Buffer(bytes) => interp::Argument::Buffer(bytes),
        Argument::Bytes(bytes) => interp::Argument::Value(bytes),
        Argument::Local(size) => interp::Argument::Local(*size),
        Argument::Image(image, texels) => interp::Argument::Image(images::image_for_interpreter(image), texels),
        Argument::Sampler(sampler) => interp::Argument::Sampler(images::sampler_for_interpreter(*sampler)),
        _ => interp::Argument::Null,
    });
    let launch = Launch::new(settings.global(), settings.local).offset([settings.offset, 0, 0]).dimensions(3);
    let interpreter =
        Interpreter::new(module).map_err(|error| error.to_string())?.subgroup_width(width).step_limit(50 * STEP_LIMIT);
    let mut passed: Vec<_> = passed.collect();
    let report = match observe {
        Some(observe) => interpreter.run_observed(KERNEL, &launch, &mut passed, observe),
        None => interpreter.run(KERNEL, &launch, &mut passed),
    };
    let report = report.map_err(|fault| fault.to_string())?;
    match (0..arguments.len()).find(|&argument| report.unspecified_bits(argument).iter().any(|&bits| bits != 0)) {
        Some(argument) => Err(format!("argument {argument} is left with unspecified bits")),
        None => {
            arguments.push(sorted_lines(&report.printed().map_or(Vec::new(), |it| printed_text(it, settings))));
            Ok(arguments)
        }
    }
}

/// Describes the first 8 bytes that differ.
fn difference(got: &[Argument], expected: &[Argument]) -> Option<String> {
    let (argument, (got, expected)) =
        got.iter().zip(expected).enumerate().find(|(_, (got, expected))| got != expected)?;
    let mut pairs = got.bytes().as_chunks().0.iter().zip(expected.bytes().as_chunks().0).enumerate();
    let Some((index, (&got, &expected))) = pairs.find(|(_, (got, expected))| got != expected) else {
        return Some(format!("argument {argument} differs at its end"));
    };
    let (item, byte) = (8 * index as u32 / OUTPUT_STRIDE, 8 * index as u32 % OUTPUT_STRIDE);
    let place = match byte.checked_sub(OWN_BYTES) {
        _ if argument != OUTPUT => format!("argument {argument}, byte {}", 8 * index),
        Some(past) => format!("work-item {item}, variable {} (byte {byte})", past / 8),
        None => format!("work-item {item}, byte {byte}"),
    };
    Some(format!("{place} is {:#018x}, not {:#018x}", u64::from_le_bytes(got), u64::from_le_bytes(expected)))
}
