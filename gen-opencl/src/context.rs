//! Contexts.

use std::sync::Arc;

use opencl_sys::*;

use crate::error::{Result, ensure, say};
use crate::handle::{Destructors, Handle, Object, object};
use crate::info::Info;
use crate::memory::svm::SharedMemory;
use crate::{device, platform};

/// The program's callback for errors.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    handle: Handle,
    properties: Properties,
    listener: Option<Listener>,
    pub shared_memory: SharedMemory,
    pub destructors: Destructors,
}

object!(Context, CL_INVALID_CONTEXT);

impl Context {
    pub fn new(properties: Properties, listener: Option<Listener>) -> Result<Arc<Self>> {
        properties.check(&[CL_CONTEXT_PLATFORM as u64, CL_CONTEXT_INTEROP_USER_SYNC as u64], CL_INVALID_PROPERTY)?;
        let given = properties.get(CL_CONTEXT_PLATFORM as u64);
        ensure(given.is_none_or(|it| it == platform::raw().addr() as u64), CL_INVALID_PLATFORM)?;
        ensure(properties.get(CL_CONTEXT_INTEROP_USER_SYNC as u64).is_none_or(|it| it <= 1), CL_INVALID_PROPERTY)?;
        let (handle, shared_memory, destructors) = Default::default();
        Ok(Arc::new(Self { handle, properties, listener, shared_memory, destructors }))
    }

    /// Refuses an object of another context.
    pub fn check_same(&self, other: &Self) -> Result {
        ensure(std::ptr::eq(self, other), CL_INVALID_CONTEXT)
    }

    /// Tells the user and the program of an error.
    pub fn report(&self, message: &str) {
        say(message);
        self.listener.iter().for_each(|listener| listener(message));
    }

    pub fn info(&self, name: cl_context_info) -> Result<Info> {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => self.reference_count().into(),
            CL_CONTEXT_NUM_DEVICES => 1u32.into(),
            CL_CONTEXT_DEVICES => device::raw().into(),
            CL_CONTEXT_PROPERTIES => self.properties.info(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.call(self.raw());
    }
}

/// The names and values with which an object was made, if it was given a list.
#[derive(Default)]
pub struct Properties(pub Option<Vec<[u64; 2]>>);

impl Properties {
    pub fn get(&self, name: u64) -> Option<u64> {
        self.0.iter().flatten().find(|pair| pair[0] == name).map(|pair| pair[1])
    }

    /// Refuses a name that is not `known`, or comes twice.
    pub fn check(&self, known: &[u64], code: cl_int) -> Result {
        let given = known.iter().filter(|&&name| self.get(name).is_some()).count();
        ensure(given == self.0.as_ref().map_or(0, Vec::len), code)
    }

    /// The list as it was given.
    pub fn info(&self) -> Info {
        Info::list(self.0.iter().flat_map(|pairs| pairs.as_flattened().iter().copied().chain([0])))
    }
}
