//! Taking arguments from C and giving results to it, and the four shapes that entry points have.
//!
//! Every `unsafe` function here needs its pointers to be null, or valid as its caller's contract with the program says.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use opencl_sys::*;

use crate::context::Properties;
use crate::error::{Result, ensure};
use crate::event::Event;
use crate::handle::{Object, Raw};
use crate::info::Info;
use crate::queue::{Command, Queue};

/// Keeps a panic from reaching C. It has been printed by then.
pub fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

pub fn code(outcome: Result) -> cl_int {
    outcome.err().unwrap_or(CL_SUCCESS)
}

/// The program's own data for a callback, which any thread may hand back.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    /// There must be none without a callback.
    pub fn of<F>(callback: Option<F>, data: Raw) -> Result<Option<(F, Self)>> {
        ensure(callback.is_some() || data.is_null(), CL_INVALID_VALUE)?;
        Ok(callback.map(|callback| (callback, Self(data.expose_provenance()))))
    }

    /// For a call that needs a callback.
    pub fn required<F>(callback: Option<F>, data: Raw) -> Result<(F, Self)> {
        Self::of(callback, data)?.ok_or(CL_INVALID_VALUE)
    }

    pub fn raw(self) -> Raw {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

/// Stores a result that the program need not want.
pub unsafe fn give<T>(place: *mut T, value: T) {
    if !place.is_null() {
        unsafe { place.write_unaligned(value) };
    }
}

/// Stores as many of `items` as there is `room` for, and their count.
pub unsafe fn give_list<T: Copy>(items: &[T], room: cl_uint, list: *mut T, count: *mut cl_uint) -> Result {
    ensure(room > 0 || list.is_null(), CL_INVALID_VALUE)?;
    if !list.is_null() {
        unsafe { list.copy_from(items.as_ptr(), items.len().min(room as usize)) };
    }
    unsafe { give(count, items.len() as cl_uint) };
    Ok(())
}

pub unsafe fn give_info(Info(bytes): Info, room: usize, value: Raw, size: *mut usize) -> Result {
    if !value.is_null() {
        ensure(room >= bytes.len(), CL_INVALID_VALUE)?;
        unsafe { value.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
    }
    unsafe { give(size, bytes.len()) };
    Ok(())
}

/// An array that is empty if it is null.
pub unsafe fn array<'a, T>(start: *const T, count: cl_uint) -> &'a [T] {
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}

/// An array that must be null exactly if it is empty.
pub unsafe fn list<'a, T>(start: *const T, count: cl_uint) -> Result<&'a [T]> {
    ensure(start.is_null() == (count == 0), CL_INVALID_VALUE).map(|()| unsafe { array(start, count) })
}

pub unsafe fn optional<T>(pointer: *const T) -> Option<T> {
    (!pointer.is_null()).then(|| unsafe { pointer.read_unaligned() })
}

pub unsafe fn triple(start: *const usize) -> Result<[usize; 3]> {
    unsafe { optional(start.cast()) }.ok_or(CL_INVALID_VALUE)
}

pub unsafe fn text<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

/// Pairs of a name and a value, up to the name 0.
pub unsafe fn properties<T: Copy>(start: *const T, widen: fn(T) -> u64) -> Properties {
    let word = |index| widen(unsafe { start.add(index).read() });
    let pairs = (0..).step_by(2).take_while(|&index| word(index) != 0).map(|index| [word(index), word(index + 1)]);
    Properties((!start.is_null()).then(|| pairs.collect()))
}

/// The three arguments with which every `clEnqueue…` ends.
pub struct Events(pub cl_uint, pub *const cl_event, pub *mut cl_event);

impl Events {
    pub unsafe fn enqueue(
        self,
        queue: cl_command_queue,
        command: impl FnOnce(&Arc<Queue>) -> Result<Command>,
    ) -> Result {
        let (Self(count, awaited, place), queue) = (self, Queue::find(queue)?);
        let find = |awaited: &[Raw]| awaited.iter().map(|&event| Event::find(event)).collect::<Result<Vec<_>>>();
        let awaited = unsafe { list(awaited, count) }.and_then(find).or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        awaited.iter().try_for_each(|event| queue.context.check_same(&event.context))?;
        let event = queue.enqueue(command(&queue)?, awaited, !place.is_null())?;
        if !place.is_null() {
            unsafe { give(place, event.publish()) };
        }
        Ok(())
    }
}

/// Defines entry points. Each body gives a `Result`, and is an `unsafe` block. Its attribute adds the arguments
/// with which all of its kind end:
///
/// - `status` adds none.
/// - `create` adds the place for an error code. The body gives a handle or a pointer.
/// - `query` adds the room for the answer, and its place and that of its size. The body gives an [`Info`].
/// - `enqueue` adds the [`Events`]. The body gives a [`Command`], and gets its first argument as a [`Queue`].
macro_rules! entries {
    ($(#[$kind:ident] fn $name:ident($($argument:ident: $ty:ty),* $(,)?) $body:block)*) => {
        $($crate::c::arguments::entries!(@$kind $name($($argument: $ty),*) $body);)*
    };
    (@status $name:ident($($argument:ident: $ty:ty),*) $body:block) => {
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($argument: $ty),*) -> cl_int {
            code(guard(|| unsafe { $body }))
        }
    };
    (@create $name:ident($($argument:ident: $ty:ty),*) $body:block) => {
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($argument: $ty,)* error: *mut cl_int) -> Raw {
            let outcome: Result<Raw> = guard(|| unsafe { $body });
            unsafe { give(error, code(outcome.map(drop))) };
            outcome.unwrap_or_default()
        }
    };
    (@query $name:ident($($argument:ident: $ty:ty),*) $body:block) => {
        pub unsafe extern "C" fn $name($($argument: $ty,)* room: usize, value: Raw, size: *mut usize) -> cl_int {
            code(guard(|| unsafe { give_info($body?, room, value, size) }))
        }
    };
    (@enqueue $name:ident($queue:ident: $queue_ty:ty $(, $argument:ident: $ty:ty)*) $body:block) => {
        pub unsafe extern "C" fn $name(
            $queue: $queue_ty,
            $($argument: $ty,)*
            count: cl_uint,
            awaited: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            let events = Events(count, awaited, event);
            code(guard(|| unsafe { events.enqueue($queue, |#[allow(unused_variables)] $queue| $body) }))
        }
    };
}
pub(super) use entries;
