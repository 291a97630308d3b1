//! The handles by which a program names objects, and their reference counts.
//!
//! A handle is only ever looked up, so one that is stale or of another kind is an error like any other. But the ICD
//! loader follows it to find the dispatch table, so it points to a word that holds the table's address and is never
//! freed.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::sync::{Arc, Weak};

use opencl_sys::cl_int;
use parking_lot::Mutex;

use crate::c::DispatchPointer;
use crate::error::Result;

/// A handle or a pointer, as C has it.
pub type Raw = *mut c_void;

/// How many objects must die after one before its handle names a new one.
const QUARANTINE: usize = 1 << 16;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { slots: BTreeMap::new(), retired: VecDeque::new() });

struct Registry {
    /// By the handle's address.
    slots: BTreeMap<usize, Slot>,
    retired: VecDeque<&'static DispatchPointer>,
}

/// An object outlives the program's references while another object or a command needs it. Its handle stays valid.
struct Slot {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each of the program's references.
    references: Vec<Arc<dyn Any + Send + Sync>>,
}

/// What an object is known by, for as long as it lives.
pub struct Handle(&'static DispatchPointer);

impl Default for Handle {
    fn default() -> Self {
        let mut registry = REGISTRY.lock();
        let old = if registry.retired.len() > QUARANTINE { registry.retired.pop_front() } else { None };
        Self(old.unwrap_or_else(|| Box::leak(Box::new(DispatchPointer::NEW))))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut registry = REGISTRY.lock();
        registry.slots.remove(&self.0.raw().addr());
        registry.retired.push_back(self.0);
    }
}

/// What a handle can name.
pub trait Object: Any + Send + Sync + Sized {
    /// The error for a handle that names nothing of this kind.
    const INVALID: cl_int;

    fn handle(&self) -> &Handle;

    fn raw(&self) -> Raw {
        self.handle().0.raw()
    }

    /// Gives the program its first reference.
    fn publish(self: &Arc<Self>) -> Raw {
        let reference: Arc<dyn Any + Send + Sync> = self.clone();
        let slot = Slot { object: Arc::downgrade(&reference), references: vec![reference] };
        REGISTRY.lock().slots.insert(self.raw().addr(), slot);
        self.raw()
    }

    fn find(raw: Raw) -> Result<Arc<Self>> {
        let object = REGISTRY.lock().slots.get(&raw.addr()).and_then(|slot| slot.object.upgrade());
        object.and_then(|object| object.downcast().ok()).ok_or(Self::INVALID)
    }

    fn retain(raw: Raw) -> Result {
        let object = Self::find(raw)?;
        with_references(raw, |references| references.push(object.clone())).ok_or(Self::INVALID)
    }

    fn release(raw: Raw) -> Result {
        // Dropping an object takes the registry's lock, and may call the program back. So it happens out here.
        let _object = Self::find(raw)?;
        with_references(raw, Vec::pop).flatten().map(drop).ok_or(Self::INVALID)
    }

    /// The program's references, and at least the one that keeps the object alive.
    fn reference_count(&self) -> u32 {
        with_references(self.raw(), |references| references.len() as u32).unwrap_or(0).max(1)
    }
}

fn with_references<R>(raw: Raw, use_them: impl FnOnce(&mut Vec<Arc<dyn Any + Send + Sync>>) -> R) -> Option<R> {
    REGISTRY.lock().slots.get_mut(&raw.addr()).map(|slot| use_them(&mut slot.references))
}

/// Makes a type with a field `handle` an [`Object`].
macro_rules! object {
    ($ty:ty, $invalid:expr) => {
        impl $crate::handle::Object for $ty {
            const INVALID: opencl_sys::cl_int = $invalid;

            fn handle(&self) -> &$crate::handle::Handle {
                &self.handle
            }
        }
    };
}
pub(crate) use object;

/// The program's callbacks for an object's end, which get its handle. The last that was added is called first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Destructor>>);

type Destructor = Box<dyn FnOnce(Raw) + Send>;

impl Destructors {
    pub fn add(&self, callback: impl FnOnce(Raw) + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }

    pub fn call(&mut self, handle: Raw) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback(handle));
    }
}
