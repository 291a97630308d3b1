#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod code;
mod data;
mod error;
mod finish;
mod flow;
mod lower;
mod options;
mod output;
mod schedule;
mod select;
mod spill;
mod width;
mod workarounds;

use alloc::format;

pub use data::{Data, MAX_DATA_BYTES, Segment};
pub use error::Error;
use gen_ir::analysis::{Sharing, Uniformity};
use gen_ir::{Function, FunctionId, Module};
use gen_isa::{Opcode, Target};
pub use options::Options;
pub use output::{Field, Input, Item, Parameter, Selected, Statistics};

use crate::code::Code;
use crate::flow::Flow;
use crate::lower::{Lowered, Memory};
use crate::select::Usage;
use crate::width::Attempt;

/// The most private memory, in bytes, that a work-item may have.
pub const MAX_PRIVATE_BYTES: u32 = 256 << 10;
/// The most bytes of arguments and launch sizes that a kernel may read.
pub const MAX_PAYLOAD_BYTES: u32 = 2304;
/// What the local memory of a parameter is aligned to: enough for any vector.
pub const LOCAL_ALIGN: u32 = 128;
/// The most items that 16-bit branch offsets span for certain, when the encoder splits each in two.
const SHORT_CODE: usize = 7000;

/// Is told the name of each pass as it ends, and shown the IR if the pass works on that.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, Option<&Function>);

#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    data: &'a Data,
    target: Target,
    options: &'a Options,
}

/// The bits of r0.5 that number the hardware thread.
fn thread_id_mask(target: Target) -> u32 {
    if target.has_local_fence() { 0x3FF } else { 0x1FF }
}

/// Compiles one kernel of a [verified](Module::verify) module, whose variables lie as `data` says.
///
/// # Errors
/// The kernel needs something that the target or the options rule out, or passes a limit.
pub fn select(
    module: &Module,
    kernel: FunctionId,
    data: &Data,
    target: Target,
    options: &Options,
    observe: Observer,
) -> Result<Selected, Error> {
    if module.function(kernel).and_then(Function::kernel).is_none() {
        return Err(Error::Unsupported("compiling a function that is no kernel".into()));
    }
    let (context, mut fault) = (Context { module, data, target, options }, None);
    let mut after_pass = |pass: &'static str, function: &Function| {
        if options.check && fault.is_none() {
            fault =
                function.verify().err().map(|cause| Error::Internal(format!("after `{pass}`: {}", cause.message())));
        }
        observe(pass, Some(function));
    };
    let function = gen_ir::pass::optimise(module, kernel, options.level, &mut after_pass)?;
    let lowered = lower::lower(&context, function, &mut after_pass)?;
    fault.map_or(Ok(()), Err)?;

    let mut analysed = Analysed::new(target, lowered);
    let widths = width::candidates(&context, &analysed)?;
    observe("analyse", None);
    let mut outcome = Err(Error::Internal("no width was tried".into()));
    for attempt in widths {
        outcome = at_width(&context, &analysed, attempt, observe);
        if outcome.as_ref().is_ok_and(|selected| is_too_long(target, selected)) {
            analysed.flatten(target);
            outcome = at_width(&context, &analysed, attempt, observe);
        }
        if !matches!(outcome, Err(Error::Registers(_))) {
            break;
        }
    }
    outcome
}

/// A kernel with all that holds of it at any width.
struct Analysed {
    lowered: Lowered,
    uniformity: Uniformity,
    flow: Flow,
    usage: Usage,
}

impl Analysed {
    fn new(target: Target, lowered: Lowered) -> Self {
        let Lowered { function, cfg, .. } = &lowered;
        // Fused threads follow one path, so a branch is only uniform if both take it.
        let branches = if target.has_fused_eus() { Sharing::Group } else { Sharing::Subgroup };
        let uniformity = Uniformity::new(function, cfg, branches, |space| Memory::from_space(space).is_shared());
        let flow = Flow::new(target, function, cfg, &uniformity, false);
        let usage = Usage::new(function, cfg, &uniformity, &flow, target);
        Self { lowered, uniformity, flow, usage }
    }

    /// Changes to the control flow that needs no long offsets.
    fn flatten(&mut self, target: Target) {
        let Lowered { function, cfg, .. } = &self.lowered;
        self.flow = Flow::new(target, function, cfg, &self.uniformity, true);
        self.usage = Usage::new(function, cfg, &self.uniformity, &self.flow, target);
    }
}

fn at_width(context: &Context, analysed: &Analysed, attempt: Attempt, observe: Observer) -> Result<Selected, Error> {
    let room = analysed.lowered.function.ids().len() * usize::from(attempt.width).div_ceil(16);
    let (code, payload) = select::select(analysed, Code::new(context.target, attempt.width, room))?;
    observe("select", None);
    let selected = finish::finish(context, &analysed.lowered.frame, &analysed.flow, &code, payload, attempt.spilling);
    observe("allocate", None);
    let mut selected = selected?;
    if context.options.level == gen_ir::pass::Level::Full {
        schedule::schedule(context.target, &mut selected.items);
        observe("schedule", None);
    }
    workarounds::apply(context.target, &mut selected.items);
    observe("workarounds", None);
    Ok(selected)
}

/// Whether an `if` may not reach its end.
fn is_too_long(target: Target, selected: &Selected) -> bool {
    let is_if = |item: &Item| matches!(item, Item::Branch { inst, .. } if inst.opcode == Opcode::If);
    !target.has_goto() && selected.items.len() > SHORT_CODE && selected.items.iter().any(is_if)
}
