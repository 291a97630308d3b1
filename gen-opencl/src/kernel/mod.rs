//! Kernels, and the setting of their arguments.

pub mod launch;
mod query;

use std::sync::{Arc, Weak};

use gen_zebin::{AccessQualifier, ArgumentKind};
use opencl_sys::*;
use parking_lot::Mutex;

use crate::c::HostPointer;
use crate::error::{Result, ensure};
use crate::handle::{Handle, Object, Raw, object};
use crate::memory::{Memory, svm};
use crate::program::Program;
use crate::program::binary::Executable;
use crate::sampler::Sampler;

pub struct Kernel {
    handle: Handle,
    program: Arc<Program>,
    executable: Arc<Executable>,
    /// Among the executable's kernels.
    index: usize,
    arguments: Mutex<Vec<Option<Setting>>>,
}

object!(Kernel, CL_INVALID_KERNEL);

/// What an argument is set to.
#[derive(Clone)]
enum Setting {
    Null,
    /// A kernel does not keep its arguments alive.
    Memory(Weak<Memory>),
    /// An address in shared memory.
    Shared(usize),
    Bytes(Vec<u8>),
    Local(usize),
    Sampler(gen_zebin::Sampler),
}

impl Kernel {
    fn new(program: &Arc<Program>, executable: &Arc<Executable>, index: usize) -> Arc<Self> {
        let arguments = Mutex::new(vec![None; executable.code.kernels[index].arguments.len()]);
        program.count_kernel(1);
        Arc::new(Self {
            handle: Handle::default(),
            program: program.clone(),
            executable: executable.clone(),
            index,
            arguments,
        })
    }

    pub fn named(program: &Arc<Program>, name: Option<&str>) -> Result<Arc<Self>> {
        let (executable, name) = (program.executable()?, name.ok_or(CL_INVALID_VALUE)?);
        let index = executable.code.kernels.iter().position(|kernel| kernel.name == name);
        Ok(Self::new(program, &executable, index.ok_or(CL_INVALID_KERNEL_NAME)?))
    }

    pub fn all(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        let executable = program.executable()?;
        Ok((0..executable.code.kernels.len()).map(|index| Self::new(program, &executable, index)).collect())
    }

    pub fn duplicate(&self) -> Arc<Self> {
        let copy = Self::new(&self.program, &self.executable, self.index);
        copy.arguments.lock().clone_from(&self.arguments.lock());
        copy
    }

    fn described(&self) -> &gen_zebin::Kernel {
        &self.executable.code.kernels[self.index]
    }

    fn argument(&self, index: u32) -> Result<&gen_zebin::Argument> {
        self.described().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
    }

    pub fn set_argument(&self, index: u32, size: usize, value: HostPointer) -> Result {
        let read = |wanted: usize| {
            ensure(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            ensure(size == wanted, CL_INVALID_ARG_SIZE)?;
            value.bytes(size).map(|bytes| bytes.to_vec())
        };
        let handle = || read(size_of::<Raw>()).map(|bytes| handle_in(&bytes));
        let setting = match self.argument(index)?.kind {
            ArgumentKind::Buffer { .. } if value.is_null() => {
                ensure(size == size_of::<Raw>(), CL_INVALID_ARG_SIZE).map(|()| Setting::Null)?
            }
            ArgumentKind::Buffer { .. } if handle()?.is_null() => Setting::Null,
            kind @ (ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. }) => {
                self.memory_setting(kind, handle()?)?
            }
            ArgumentKind::Sampler { .. } if value.is_null() => return Err(CL_INVALID_SAMPLER),
            ArgumentKind::Sampler { .. } => Setting::Sampler(Sampler::find(handle()?)?.state),
            ArgumentKind::Local { .. } => {
                ensure(value.is_null(), CL_INVALID_ARG_VALUE)?;
                ensure(size > 0, CL_INVALID_ARG_SIZE).map(|()| Setting::Local(size))?
            }
            ArgumentKind::Value { size } => Setting::Bytes(read(size as usize)?),
            // A shader's buffer length, which is set like any `uint`.
            _ => Setting::Bytes(read(4)?),
        };
        self.arguments.lock()[index as usize] = Some(setting);
        Ok(())
    }

    fn memory_setting(&self, kind: ArgumentKind, handle: Raw) -> Result<Setting> {
        let memory = Memory::find(handle)?;
        self.program.context.check_same(&memory.context).or(Err(CL_INVALID_MEM_OBJECT))?;
        match (kind, memory.layout) {
            (ArgumentKind::Buffer { .. }, None) => {}
            (ArgumentKind::Image { ty, access, .. }, Some(layout)) => {
                let barred = match access {
                    AccessQualifier::ReadOnly => CL_MEM_WRITE_ONLY,
                    AccessQualifier::WriteOnly => CL_MEM_READ_ONLY,
                    AccessQualifier::ReadWrite => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                };
                ensure(layout.image.ty() == ty && memory.flags & barred == 0, CL_INVALID_ARG_VALUE)?;
            }
            _ => return Err(CL_INVALID_MEM_OBJECT),
        }
        Ok(Setting::Memory(Arc::downgrade(&memory)))
    }

    pub fn set_shared_pointer(&self, index: u32, address: usize) -> Result {
        svm::check_support()?;
        let is_pointer = matches!(self.argument(index)?.kind, ArgumentKind::Buffer { .. });
        ensure(
            is_pointer && (address == 0 || self.program.context.shared_memory.holding(address).is_some()),
            CL_INVALID_ARG_VALUE,
        )?;
        self.arguments.lock()[index as usize] =
            Some(if address == 0 { Setting::Null } else { Setting::Shared(address) });
        Ok(())
    }

    pub fn set_execution_info(&self, name: cl_kernel_exec_info, size: usize, value: HostPointer) -> Result {
        svm::check_support()?;
        match name {
            // A launch may reach all of the context's shared memory anyway.
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                ensure(size.is_multiple_of(size_of::<Raw>()) && (size == 0 || !value.is_null()), CL_INVALID_VALUE)
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
                ensure(value.bytes(size)?.to_vec() == CL_FALSE.to_ne_bytes(), CL_INVALID_OPERATION)
            }
            _ => Err(CL_INVALID_VALUE),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.count_kernel(-1);
    }
}

/// The pointer that `bytes` hold.
fn handle_in(bytes: &[u8]) -> Raw {
    std::ptr::without_provenance_mut(bytes.first_chunk().map_or(0, |&bytes| usize::from_ne_bytes(bytes)))
}
