//! The reference interpreter: what a kernel means, with no hardware in the picture.
//!
//! It is strict, so that it can be the oracle of a compiler's tests. It faults on an access outside the object that a
//! pointer came from, in the wrong space, or less aligned than it claims; on a branch or an address that depends on
//! an unspecified value; on a barrier that not every work-item reaches; and at a step limit.
//!
//! ```
//! use gen_ir::interp::{Argument, Interpreter, Launch};
//!
//! let module: gen_ir::Module = "
//!     version 1
//!     kernel number(out: global) {
//!     entry:
//!         offset: i64 = zext local_id.x
//!         place: ptr = ptr_add out, offset
//!         byte: i8 = trunc local_id.x
//!         store.global place, byte
//!         return
//!     }"
//! .parse()?;
//! let mut out = [0; 4];
//! Interpreter::new(&module)?.run("number", &Launch::new([4, 1, 1], [4, 1, 1]), &mut [Argument::Buffer(&mut out)])?;
//! assert_eq!(out, [0, 1, 2, 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod datum;
mod fault;
mod group;
mod image;
mod item;
mod launch;
mod matrix;
mod memory;
mod printf;
mod sampling;
mod state;
mod subgroup;
mod texel;
mod visit;

use alloc::vec::Vec;

pub use self::fault::{Fault, FaultKind};
pub use self::launch::{Argument, Launch, Report};
pub use self::printf::Printed;
use self::state::State;
pub use self::texel::Image;
use self::visit::Observer;
pub use self::visit::Visit;
use crate::analysis::Cfg;
use crate::{Error, Module, Op, Type};

/// Runs the kernels of one module.
#[derive(Clone, Debug)]
pub struct Interpreter<'m> {
    module: &'m Module,
    /// One for each function.
    cfgs: Vec<Cfg>,
    subgroup_width: u32,
    step_limit: u64,
    flush_denormals: bool,
    shared_functions: Option<SharedFunctions<'m>>,
}

/// See [`Interpreter::shared_functions`].
type Answer<'a> = &'a (dyn Fn(u32, u32, &[u32]) -> Option<Vec<u32>> + Sync);

#[derive(Clone, Copy)]
struct SharedFunctions<'a>(Answer<'a>);

impl core::fmt::Debug for SharedFunctions<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("..")
    }
}

impl<'m> Interpreter<'m> {
    /// An interpreter with sub-groups of 16, a limit of 2<sup>30</sup> steps, and exact denormals.
    ///
    /// # Errors
    /// The module does not pass [`Module::verify`].
    pub fn new(module: &'m Module) -> Result<Self, Error> {
        module.verify()?;
        let cfgs = module.functions().map(|(_, function)| Cfg::with_natural_loops(function)).collect();
        Ok(Self {
            module,
            cfgs,
            subgroup_width: 16,
            step_limit: 1 << 30,
            flush_denormals: false,
            shared_functions: None,
        })
    }

    /// Sets the size of a sub-group, a power of two up to 32, for the kernels that demand none.
    #[must_use]
    pub fn subgroup_width(self, subgroup_width: u32) -> Self {
        Self { subgroup_width, ..self }
    }

    /// Sets the most instructions that a launch may run, summed over its work-items.
    #[must_use]
    pub fn step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    /// Makes `f32` arithmetic read and write denormals as zero, as a target may.
    #[must_use]
    pub fn flush_denormals(self, flush_denormals: bool) -> Self {
        Self { flush_denormals, ..self }
    }

    /// Gives [`Intrinsic::Send`](crate::Intrinsic::Send) a meaning. `answer` gets the shared function's number, the
    /// descriptor and the payload's dwords, and gives the reply's; or `None`, which is a fault.
    #[must_use]
    pub fn shared_functions(self, answer: Answer<'m>) -> Self {
        Self { shared_functions: Some(SharedFunctions(answer)), ..self }
    }

    /// Runs a kernel over a launch, with an argument for each of its parameters.
    ///
    /// Groups run one after the other. Within a group the sub-groups take turns, so one may wait in a loop for another.
    ///
    /// # Errors
    /// The launch does not fit the kernel, or a work-item faults. The buffers are then left as they were.
    pub fn run(&self, kernel: &str, launch: &Launch, arguments: &mut [Argument<'_>]) -> Result<Report, Fault> {
        self.run_groups(kernel, launch, arguments, None).map_err(|fault| fault.in_kernel(kernel))
    }

    /// As [`Interpreter::run`], but the work-items of a sub-group go through the blocks in step, as the lanes of a
    /// hardware thread do, and `observe` sees them at the end of each.
    ///
    /// # Errors
    /// As for [`Interpreter::run`].
    pub fn run_observed(
        &self,
        kernel: &str,
        launch: &Launch,
        arguments: &mut [Argument<'_>],
        observe: &mut dyn FnMut(Visit<'_>),
    ) -> Result<Report, Fault> {
        self.run_groups(kernel, launch, arguments, Some(observe)).map_err(|fault| fault.in_kernel(kernel))
    }

    fn run_groups(
        &self,
        kernel: &str,
        launch: &Launch,
        arguments: &mut [Argument<'_>],
        mut observer: Observer<'_>,
    ) -> Result<Report, Fault> {
        let mut state = State::new(self, kernel, launch, arguments, observer.is_some())?;
        let [x, y, z] = launch.groups();
        for group in (0..z).flat_map(|z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z]))) {
            state.start_group(group);
            group::run(&mut state, &mut observer)?;
        }
        Ok(state.finish(arguments))
    }
}

/// The bits that arithmetic `op` makes, as a `ty`, of operands given by their types and bits.
///
/// `None` if the result is unspecified, the types do not fit, or `op` is not arithmetic.
pub fn evaluate(op: Op, ty: Type, operands: &[(Type, u64)]) -> Option<u64> {
    let padded = [0, 1, 2].map(|n| operands.get(n).copied().unwrap_or((Type::Void, 0)));
    let (types, bits) = (padded.map(|(ty, _)| ty), padded.map(|(ty, bits)| bits & ty.mask()));
    let fits = !operands.is_empty() && crate::typing::well_typed(op, ty, types.get(..operands.len())?);
    (fits && op.is_pure()).then(|| crate::eval::evaluate(op, ty, types[0], bits))?
}
