//! Following the kernels of the programs that we have built.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl_sys::*;

use super::programs::Built;
use super::{Layer, Reply};
use crate::c::Foreign;
use crate::error::Result;
use crate::settings::SETTINGS;

/// What the layer knows of a kernel that the program holds.
#[derive(Clone)]
pub(super) struct Known {
    references: usize,
    /// The program's own object.
    program: Foreign,
    built: Arc<Built>,
    /// Among the kernels of `built`.
    index: usize,
    /// Ours, in the checking mode.
    pub twin: Option<Foreign>,
    /// Why the twin cannot stand in for the kernel, if it cannot.
    pub mismatch: Option<&'static str>,
    /// What its arguments let it write, by their indices.
    pub outputs: BTreeMap<usize, Output>,
    /// The addresses in shared memory that it reaches through other pointers.
    pub indirect: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Output {
    Object(Foreign),
    /// An address in shared memory.
    Pointer(usize),
}

impl Known {
    pub fn described(&self) -> &gen_zebin::Kernel {
        &self.built.code.kernels[self.index]
    }

    /// Whether the source lets the kernel write an argument. That our code does not is what is to be checked.
    fn may_write(&self, index: usize) -> bool {
        self.described().arguments.get(index).is_some_and(|argument| argument.kind.is_writable())
    }
}

impl Layer {
    /// Starts to follow a new kernel of `program`, if we have built that.
    pub fn adopt(&self, program: Foreign, kernel: Foreign) {
        let Some(built) = self.programs.lock().get(&program).and_then(|known| known.built.clone()) else { return };
        let name = self.runtime.kernel_info(kernel, CL_KERNEL_FUNCTION_NAME).map(|it| it.text()).unwrap_or_default();
        let Some(index) = built.code.kernels.iter().position(|kernel| kernel.name == name) else {
            return self.say_once(&name, format_args!("kernel `{name}` is not checked: our build lacks it"));
        };
        let twin = SETTINGS.compares.then(|| self.runtime.create_kernel(built.loaded, &name).ok()).flatten();
        let (mismatch, outputs, indirect) = Default::default();
        self.follow(kernel, Known { references: 1, program, built, index, twin, mismatch, outputs, indirect });
    }

    fn follow(&self, kernel: Foreign, known: Known) {
        _ = self.retain_program(known.program).and_then(|()| self.with_program(known.program, |it| it.kernels += 1));
        self.kernels.lock().insert(kernel, known);
    }

    pub(super) fn known(&self, kernel: Foreign) -> Option<Known> {
        self.kernels.lock().get(&kernel).cloned()
    }

    fn update(&self, kernel: Foreign, change: impl FnOnce(&mut Known)) {
        self.kernels.lock().entry(kernel).and_modify(change);
    }

    pub fn clone_kernel(&self, kernel: Foreign) -> Result<Foreign> {
        let copy = self.runtime.clone_kernel(kernel)?;
        if let Some(known) = self.known(kernel) {
            let twin = known.twin.and_then(|twin| self.runtime.clone_kernel(twin).ok());
            self.follow(copy, Known { references: 1, twin, ..known });
        }
        Ok(copy)
    }

    pub fn count_reference(&self, kernel: Foreign) {
        self.update(kernel, |known| known.references += 1);
    }

    pub fn release_kernel(&self, kernel: Foreign) -> Result {
        let mut kernels = self.kernels.lock();
        kernels.entry(kernel).and_modify(|known| known.references -= 1);
        let ended = kernels.extract_if(kernel..=kernel, |_, known| known.references == 0).next();
        drop(kernels);
        self.runtime.release_kernel(kernel)?;
        let Some((_, Known { program, twin, .. })) = ended else { return Ok(()) };
        twin.map_or(Ok(()), |twin| self.runtime.release_kernel(twin))?;
        self.with_program(program, |known| known.kernels -= 1)?;
        self.release_program(program)
    }

    pub fn kernel_info(&self, kernel: Foreign, name: cl_kernel_info) -> Reply {
        let known = self.known(kernel).filter(|_| name == CL_KERNEL_PROGRAM);
        known.map_or(Reply::Ask(kernel), |known| Reply::Own(known.program.into()))
    }

    /// Sets on a kernel's twin what has been set on the kernel.
    pub fn mirror(&self, kernel: Foreign, set: impl FnOnce(Foreign) -> Result) {
        let twin = self.kernels.lock().get(&kernel).and_then(|known| known.twin);
        if twin.is_some_and(|twin| set(twin).is_err()) {
            self.update(kernel, |known| known.mismatch = Some("our kernel refuses an argument"));
        }
    }

    fn note(&self, kernel: Foreign, index: u32, output: Option<Output>) {
        self.update(kernel, |known| match output.filter(|_| known.may_write(index as usize)) {
            Some(output) => _ = known.outputs.insert(index as usize, output),
            None => _ = known.outputs.remove(&(index as usize)),
        });
    }

    /// `handle` is the argument's value, if that could be a memory object.
    pub fn note_object(&self, kernel: Foreign, index: u32, handle: Option<Foreign>) {
        self.note(kernel, index, handle.map(Output::Object));
    }

    pub fn note_pointer(&self, kernel: Foreign, index: u32, address: usize) {
        self.note(kernel, index, (address != 0).then_some(Output::Pointer(address)));
    }

    /// `pointers` is `None` where the program allows the kernel more than a list of them.
    pub fn note_indirect(&self, kernel: Foreign, pointers: Option<&[Foreign]>) {
        self.update(kernel, |known| match pointers {
            Some(pointers) => known.indirect = pointers.iter().map(|pointer| pointer.address()).collect(),
            None => known.mismatch = Some("it may reach memory that the layer does not know"),
        });
    }
}
