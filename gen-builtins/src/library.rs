//! Calls from a [`Builder`].

use alloc::vec::Vec;
use core::mem;

use gen_ir::{Builder, Op, Type, Value};

use crate::error::Error;
use crate::expr::{Emitter, Val};
use crate::functions::{Accuracy, LibFunc, VectorFunc};
use crate::printf::{Printable, printf};
use crate::{scalar, soft, vector};

/// Expands calls of library functions, with a choice of options.
///
/// A function may branch, so a call can end the builder's current block and leave it in a new one. In a kernel with
/// [`flush_denormals`](gen_ir::Kernel::flush_denormals), some take an `f32` denormal for zero, and are shorter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Library {
    accuracy: Accuracy,
}

impl Library {
    /// The library at [`Accuracy::Full`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how much accuracy the functions may trade for speed.
    pub fn accuracy(self, accuracy: Accuracy) -> Self {
        Self { accuracy }
    }

    /// Appends `function` of `args` to the current block, and returns its `N` results.
    ///
    /// # Errors
    /// The function does not take such operands, or has another number of results. Nothing is appended then.
    /// A value of another builder is, as always, for [`Builder::finish`] to report.
    pub fn call<const N: usize>(
        &self,
        builder: &mut Builder,
        function: LibFunc,
        args: &[Value],
    ) -> Result<[Value; N], Error> {
        with_emitter(builder, |emitter| {
            Ok(scalar::call(function, self.accuracy, &wrap(emitter, args))?.map(|result| result.value))
        })
    }

    /// As [`Library::call`], for a function of vectors, each given as its components. It returns those of the result.
    ///
    /// # Errors
    /// The function does not take such operands. Nothing is appended then.
    pub fn call_vector(
        &self,
        builder: &mut Builder,
        function: VectorFunc,
        args: &[&[Value]],
    ) -> Result<Vec<Value>, Error> {
        with_emitter(builder, |emitter| {
            let vectors: Vec<_> = args.iter().map(|components| wrap(emitter, components)).collect();
            let vectors: Vec<_> = vectors.iter().map(Vec::as_slice).collect();
            Ok(vector::call(function, self.accuracy, &vectors)?.iter().map(|result| result.value).collect())
        })
    }

    /// Appends a call of OpenCL's `printf`, whose format lies in a constant variable. It returns 0, or -1 if the buffer
    /// is full.
    ///
    /// # Errors
    /// An argument cannot be printed. Nothing is appended then.
    pub fn printf(&self, builder: &mut Builder, format: Value, args: &[Printable<'_, Value>]) -> Result<Value, Error> {
        with_emitter(builder, |emitter| {
            let values: Vec<_> = args.iter().map(|arg| wrap(emitter, arg.values())).collect();
            let like = |n: usize| match args[n] {
                Printable::String(_) => Printable::String(values[n][0]),
                Printable::Number(_) => Printable::Number(&values[n]),
            };
            Ok(printf(Val { emitter, value: format }, &(0..args.len()).map(like).collect::<Vec<_>>())?.value)
        })
    }

    /// Appends `op`, which gives a `ty`, with integers and `f32` in place of its arithmetic on doubles. The result is
    /// correctly rounded, with denormals. The compiler does this for a target that has no doubles.
    ///
    /// # Errors
    /// `op` is no arithmetic, comparison, conversion, reduction or scan of doubles, or does not take such operands.
    /// Nothing is appended then.
    pub fn soft_double(&self, builder: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Result<Value, Error> {
        with_emitter(builder, |emitter| Ok(soft::call(op, ty, &wrap(emitter, args))?.value))
    }
}

/// Lends `builder` to an emitter, which must own it, for as long as `emit` runs.
fn with_emitter<R>(builder: &mut Builder, emit: impl FnOnce(&Emitter) -> R) -> R {
    let may_flush_denormals = builder.kernel_mut().is_some_and(|kernel| kernel.flush_denormals);
    let emitter = Emitter::new(mem::replace(builder, Builder::function("", &[], &[])), may_flush_denormals);
    let result = emit(&emitter);
    *builder = emitter.into_builder();
    result
}

fn wrap<'e>(emitter: &'e Emitter, values: &[Value]) -> Vec<Val<'e>> {
    values.iter().map(|&value| Val { emitter, value }).collect()
}
