//! Launching a kernel in the simulator.

use std::sync::Arc;

use gen_sim::{Check, Report};
use gen_zebin::{Grid, Value};
use opencl_sys::*;

use super::{Kernel, Setting};
use crate::c::{self, Bytes};
use crate::context::Context;
use crate::device;
use crate::error::{Result, ensure, say};
use crate::memory::Memory;
use crate::program::binary::Executable;
use crate::queue::{Command, Queue};
use crate::settings::SETTINGS;
use crate::stats::Record;

/// An NDRange. Each slice has a number for each dimension, or is empty if it was not given.
pub struct Range<'a> {
    pub offset: &'a [usize],
    pub global: &'a [usize],
    pub local: &'a [usize],
}

impl Kernel {
    pub fn launch(&self, queue: &Queue, kind: cl_command_type, range: &Range<'_>) -> Result<Command> {
        queue.context.check_same(&self.program.context)?;
        let settings = self.arguments.lock().clone();
        let arguments = settings.iter().enumerate().map(|(index, it)| self.resolve(index, it.as_ref()));
        let arguments = arguments.collect::<Result<_>>()?;
        let Some(grid) = self.grid(range)? else { return Ok(Command::marker(kind)) };
        ensure(self.local_bytes(&settings) <= device::target().max_slm_bytes().into(), CL_OUT_OF_RESOURCES)?;
        let launch = Launch {
            context: queue.context.clone(),
            executable: self.executable.clone(),
            index: self.index,
            grid,
            arguments,
            is_timed: queue.is_profiled() || SETTINGS.stats.is_some(),
        };
        Ok(Command::new(kind, move || launch.run()))
    }

    fn resolve(&self, index: usize, setting: Option<&Setting>) -> Result<Argument> {
        let gone = || {
            let message =
                format!("kernel `{}`: the memory of argument {index} has been released", self.described().name);
            self.program.context.report(&message);
            CL_INVALID_KERNEL_ARGS
        };
        let shared = &self.program.context.shared_memory;
        Ok(match setting.ok_or(CL_INVALID_KERNEL_ARGS)? {
            Setting::Memory(memory) => {
                let memory = memory.upgrade().ok_or_else(gone)?;
                // A buffer in shared memory is a pointer like any other there.
                match shared
                    .holding(memory.bytes.address())
                    .filter(|it| memory.layout.is_none() && it.overlaps(&memory.bytes))
                {
                    Some(allocation) => {
                        Argument::Shared { allocation, address: memory.bytes.address(), _buffer: Some(memory) }
                    }
                    None => Argument::Memory(memory),
                }
            }
            &Setting::Shared(address) => {
                Argument::Shared { allocation: shared.holding(address).ok_or_else(gone)?, address, _buffer: None }
            }
            Setting::Bytes(bytes) => Argument::Bytes(bytes.clone()),
            Setting::Null => Argument::Other(Value::Buffer { address: 0, size: 0 }),
            &Setting::Local(size) => Argument::Other(Value::Local(size as u32)),
            &Setting::Sampler(sampler) => Argument::Other(Value::Sampler(sampler)),
        })
    }

    /// `None` if there are no work-items.
    fn grid(&self, &Range { offset, global, local }: &Range<'_>) -> Result<Option<Grid>> {
        if global.is_empty() || global.contains(&0) {
            return Ok(None);
        }
        // A global id has 32 bits.
        let narrow =
            |sizes: &[usize], code| sizes.iter().map(|&it| u32::try_from(it).or(Err(code))).collect::<Result<Vec<_>>>();
        let (global, offset) =
            (narrow(global, CL_INVALID_GLOBAL_WORK_SIZE)?, narrow(offset, CL_INVALID_GLOBAL_OFFSET)?);
        ensure(
            offset.iter().zip(&global).all(|(first, size)| first.checked_add(size - 1).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
        )?;
        let grid = Grid::new(&global).offset(&offset);

        let required = self.described().required_group_size;
        ensure(local.iter().all(|&items| items <= device::max_group_size()), CL_INVALID_WORK_ITEM_SIZE)?;
        let given = (!local.is_empty()).then(|| std::array::from_fn(|axis| local.get(axis).map_or(1, |&it| it as u32)));
        let Some(local) = given.or(required) else { return Ok(Some(grid)) };
        let divides = (0..3).all(|axis| global.get(axis).unwrap_or(&1).is_multiple_of(local[axis]));
        let items = local.iter().fold(1, |all: usize, &one| all.saturating_mul(one as usize));
        ensure(
            divides && items <= self.max_group_size() && required.is_none_or(|it| it == local),
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        Ok(Some(grid.local(&local)))
    }
}

/// An argument's value, which holds its memory.
enum Argument {
    Memory(Arc<Memory>),
    Shared { allocation: Bytes, address: usize, _buffer: Option<Arc<Memory>> },
    Bytes(Vec<u8>),
    Other(Value<'static>),
}

impl Argument {
    fn memory(&self) -> Option<&Bytes> {
        match self {
            Self::Memory(memory) => Some(&memory.bytes),
            Self::Shared { allocation, .. } => Some(allocation),
            _ => None,
        }
    }

    /// `place` gives the device's address for the host's.
    fn value(&self, place: impl Fn(&Bytes) -> u64) -> Value<'_> {
        let (address, size) = self.memory().map_or((0, 0), |bytes| (place(bytes), bytes.len() as u64));
        match self {
            Self::Memory(memory) => {
                memory.layout.map_or(Value::Buffer { address, size }, |it| Value::Image { address, image: it.image })
            }
            Self::Shared { allocation, address: pointer, .. } => {
                Value::Pointer { address, size, offset: (pointer - allocation.address()) as u64 }
            }
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Other(value) => *value,
        }
    }
}

/// A launch as it was enqueued.
struct Launch {
    context: Arc<Context>,
    executable: Arc<Executable>,
    index: usize,
    grid: Grid,
    arguments: Vec<Argument>,
    is_timed: bool,
}

impl Launch {
    fn kernel(&self) -> &gen_zebin::Kernel {
        &self.executable.code.kernels[self.index]
    }

    /// Gives the cycles that the device takes.
    fn run(self) -> Result<u64> {
        let mut record = Record::of(self.kernel());
        let report = self.simulate().map_err(|error| self.explain(error));
        (record.instructions, record.cycles) = match &report {
            Ok(report) => (Some(report.instructions), Some(report.cycles)),
            Err(_) => (Some(0), Some(0)),
        };
        record.error = report.as_ref().err().map(String::as_str);
        record.append_to(SETTINGS.stats.as_deref());
        let report = report.inspect_err(|message| self.context.report(message)).or(Err(CL_OUT_OF_RESOURCES))?;
        c::print(&report.printed.text);
        if report.printed.is_incomplete {
            say(format_args!("kernel `{}` printed more than its buffer holds", self.kernel().name));
        }
        // The model's cycles are those of one EU that runs every thread.
        Ok(report.cycles / report.threads.clamp(1, device::target().eus_per_subslice().into()))
    }

    fn explain(&self, error: gen_sim::Error) -> String {
        let kernel = self.kernel();
        let gen_sim::Error::Fault(mut fault) = error else { return format!("kernel `{}`: {error}", kernel.name) };
        c::print(&fault.printed);
        self.executable.add_lines(kernel, &mut fault);
        format!("kernel `{}`, {fault}", kernel.name)
    }

    fn simulate(&self) -> std::result::Result<Report, gen_sim::Error> {
        let (kernel, mut simulator) = (self.kernel(), SETTINGS.simulator().timing(self.is_timed));
        if kernel.arguments.iter().any(|argument| argument.binding.is_some()) {
            // A shader may write out of bounds, to no effect.
            simulator = simulator.check(Check::StrayWrites, false);
        }
        // Any pointer in memory may lead to shared memory.
        let shared = self.context.shared_memory.all();
        let memory: Vec<&Bytes> = self.arguments.iter().filter_map(Argument::memory).chain(&shared).collect();
        Bytes::lend(&memory, |pieces| {
            let mut variables = self.executable.variables.lock();
            let mut launch = simulator.launch(&self.executable.code, &kernel.name)?;
            launch.keep_variables(&mut variables);
            let places: Vec<_> = pieces.into_iter().map(|piece| self.lend(&mut launch, piece, &shared)).collect();
            let place = |bytes: &Bytes| {
                let (host, device) = places[places.partition_point(|&(host, _)| host <= bytes.address()) - 1];
                device + (bytes.address() - host) as u64
            };
            for argument in &self.arguments {
                if let Argument::Memory(memory) = argument
                    && let Some(layout) = memory.layout
                {
                    launch.set_pitches(place(&memory.bytes), layout.pitches.map(|pitch| pitch as u64));
                }
            }
            let shown = self.arguments.iter().zip(&kernel.arguments).filter(|(_, described)| !described.is_hidden());
            launch.run(&self.grid, &shown.map(|(argument, _)| argument.value(place)).collect::<Vec<_>>())
        })
    }

    /// Lends a piece of memory that several arguments may share. Gives its address on the host and on the device.
    fn lend<'a>(&self, launch: &mut gen_sim::Launch<'a>, piece: &'a mut [u8], shared: &[Bytes]) -> (usize, u64) {
        let host = piece.as_ptr().addr();
        let is_inside = |bytes: &Bytes| (host..host + piece.len()).contains(&bytes.address());
        let users =
            || self.arguments.iter().enumerate().filter(|(_, argument)| argument.memory().is_some_and(is_inside));
        let name = match users().min_by_key(|(_, argument)| argument.memory().map(Bytes::address)) {
            Some((index, _)) if self.kernel().arguments[index].name.is_empty() => format!("argument {index}"),
            Some((index, _)) => format!("argument {index}, `{}`", self.kernel().arguments[index].name),
            None => format!("the shared memory at {host:#x}"),
        };
        let is_protected =
            |(_, argument): (_, &Argument)| matches!(argument, Argument::Memory(it) if it.may_be_protected());
        let is_writable = users().next().is_none() || !users().all(is_protected);
        if shared.binary_search_by_key(&host, Bytes::address).is_ok() {
            launch.lend_at(host as u64, name, piece, is_writable);
            return (host, host as u64);
        }
        (host, launch.lend(name, piece, is_writable))
    }
}
