//! The checking mode: a launch runs with our code, is undone, and runs with the runtime's, whose results the program
//! keeps.

use opencl_sys::CL_IMAGE_FORMAT;

use super::Layer;
use super::compare::Element;
use super::kernels::{Known, Output};
use crate::c::{Enqueue, Foreign, Runtime};
use crate::error::Result;
use crate::settings::SETTINGS;
use crate::stats::Record;

/// Memory that a launch may write.
struct Watched {
    /// What a message calls it.
    name: String,
    element: Element,
    handle: Foreign,
    /// Its size, if it is shared memory.
    shared_size: Option<usize>,
}

impl Watched {
    fn read(&self, runtime: &Runtime, queue: Foreign) -> Result<Vec<u8>> {
        self.shared_size
            .map_or_else(|| runtime.read(queue, self.handle), |size| runtime.read_shared(queue, self.handle, size))
    }

    fn write(&self, runtime: &Runtime, queue: Foreign, bytes: &[u8]) -> Result {
        (if self.shared_size.is_some() { Runtime::write_shared } else { Runtime::write })(
            runtime,
            queue,
            self.handle,
            bytes,
        )
    }
}

/// The content of each piece of watched memory.
type Snapshot = Vec<Vec<u8>>;

impl Layer {
    pub fn launch(&self, kernel: Foreign, launch: &Enqueue<'_>) -> Result {
        let Some(known) = self.known(kernel) else { return launch.pass_on(kernel) };
        let name = &known.described().name;
        let difference = match SETTINGS.compares.then(|| self.prepare(&known, launch)) {
            None => launch.pass_on(kernel).map(|()| None)?,
            Some(Ok((twin, watched, before))) => self.run_both([twin, kernel], launch, &watched, &before)?,
            Some(Err(why)) => {
                self.say_once(&format!("{name} {why}"), format_args!("kernel `{name}` is not checked: {why}"));
                return launch.pass_on(kernel);
            }
        };
        let mut record = Record::of(known.described());
        record.error = difference.as_deref();
        record.append_to(SETTINGS.layer_stats.as_deref());
        if let Some(difference) = difference {
            self.say_once(name, format_args!("kernel `{name}` differs: {difference}"));
        }
        Ok(())
    }

    /// The twin, and the memory with its content before the launch. Or else why the launch cannot be checked.
    fn prepare(
        &self,
        known: &Known,
        launch: &Enqueue<'_>,
    ) -> std::result::Result<(Foreign, Vec<Watched>, Snapshot), &'static str> {
        known.mismatch.map_or(Ok(()), Err)?;
        let twin = known.twin.ok_or("the runtime makes no kernel of our code")?;
        if !self.open_events.lock().is_empty() {
            return Err("it may wait for a user event");
        }
        let watched = self.watched(known).ok_or("it has a pointer to memory that the layer does not know")?;
        let before = launch.wait_for_turn().and_then(|()| self.snapshot(launch.queue, &watched));
        Ok((twin, watched, before.or(Err("its memory cannot be read"))?))
    }

    fn watched(&self, known: &Known) -> Option<Vec<Watched>> {
        let shared = |name, element, address: usize| {
            let (handle, size) = *self.shared.lock().range(..=address).next_back()?.1;
            (address - handle.address() <= size).then_some(Watched { name, element, handle, shared_size: Some(size) })
        };
        let arguments = known.outputs.iter().map(|(&index, &output)| {
            let argument = &known.described().arguments[index];
            let name = format!("argument {index} (`{}`)", argument.name);
            match (output, argument.kind) {
                (Output::Object(handle), gen_zebin::ArgumentKind::Image { .. }) => {
                    let channel = self.runtime.image_info(handle, CL_IMAGE_FORMAT).ok()?.number() >> 32;
                    Some(Watched { name, element: Element::of_channel(channel as u32), handle, shared_size: None })
                }
                (Output::Object(handle), _) => {
                    Some(Watched { name, element: Element::of_type(&argument.type_name), handle, shared_size: None })
                }
                (Output::Pointer(address), _) => shared(name, Element::of_type(&argument.type_name), address),
            }
        });
        let indirect =
            known.indirect.iter().map(|&it| shared(format!("the shared memory at {it:#x}"), Element::BYTE, it));
        arguments.chain(indirect).collect()
    }

    fn snapshot(&self, queue: Foreign, watched: &[Watched]) -> Result<Snapshot> {
        watched.iter().map(|memory| memory.read(&self.runtime, queue)).collect()
    }

    /// Gives how our results differ, if they do.
    fn run_both(
        &self,
        [ours, theirs]: [Foreign; 2],
        launch: &Enqueue<'_>,
        watched: &[Watched],
        before: &Snapshot,
    ) -> Result<Option<String>> {
        let results = launch.rehearse(ours).and_then(|()| self.snapshot(launch.queue, watched));
        for (index, memory) in watched.iter().enumerate() {
            if !results.as_ref().is_ok_and(|results| results[index] == before[index]) {
                memory.write(&self.runtime, launch.queue, &before[index])?;
            }
        }
        launch.pass_on(theirs)?;
        let expected = self.runtime.finish(launch.queue).and_then(|()| self.snapshot(launch.queue, watched));
        let (results, expected) = match (results, expected) {
            (Ok(results), Ok(expected)) => (results, expected),
            (Err(code), _) => return Ok(Some(format!("our code fails with error {code}"))),
            (_, Err(code)) => return Ok(Some(format!("the runtime's own code fails with error {code}"))),
        };
        let differences = watched.iter().zip(results.iter().zip(&expected)).filter_map(|(memory, (ours, theirs))| {
            Some(format!("in {}, {}", memory.name, memory.element.difference(ours, theirs, SETTINGS.tolerance)?))
        });
        Ok(differences.reduce(|all, next| format!("{all}; {next}")))
    }
}
