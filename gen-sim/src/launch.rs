//! Launches a described kernel, doing what a driver does.

use std::borrow::Cow;

use gen_isa::Target;
use gen_zebin::{AccessQualifier, Addresses, ArgumentKind, Dispatch, Grid, Kernel, Program, Value, printf};

use crate::address_space::AddressSpace;
use crate::code::Code;
use crate::image::{BoundImage, Images};
use crate::job::{Job, Kind, binding_table};
use crate::memory::{Buffer, Space, ThreadMemory};
use crate::{Error, Fault, Registers, Report, Simulator, ThreadId, registers};

/// The most private memory that a hardware thread may have.
const MAX_PRIVATE_BYTES: u32 = 16 << 20;

/// A launch in the caller's own memory, for a runtime whose buffers overlap or hold pointers to each other.
///
/// Start it with [`Simulator::launch`], lend it memory, and [run](Launch::run) it with values that name that memory.
#[must_use]
pub struct Launch<'a> {
    simulator: &'a Simulator<'a>,
    /// The parts that run the program.
    parts: Target,
    program: &'a Program,
    kernel: &'a Kernel,
    space: AddressSpace,
    addresses: Addresses,
    loans: Vec<Loan<'a>>,
    variables: Option<&'a mut Vec<u8>>,
    /// The images that are not tightly packed, by address.
    pitches: Vec<(u64, [u64; 2])>,
}

/// Global memory that a launch may use.
struct Loan<'a> {
    name: Cow<'a, str>,
    address: u64,
    is_writable: bool,
    bytes: &'a mut [u8],
    /// What stands in for `bytes` if they end within a dword, as a driver would round their size up.
    padded: Option<Vec<u8>>,
}

impl<'a> Loan<'a> {
    fn new(name: Cow<'a, str>, address: u64, is_writable: bool, bytes: &'a mut [u8]) -> Self {
        let padding = bytes.len()..bytes.len().next_multiple_of(4);
        let padded =
            (!padding.is_empty()).then(|| [&*bytes, &padding.map(registers::garbage).collect::<Vec<_>>()].concat());
        Self { name, address, is_writable, bytes, padded }
    }

    fn buffer(&mut self) -> Buffer<'_> {
        Buffer::new(&*self.name, self.address, self.is_writable, self.padded.as_deref_mut().unwrap_or(self.bytes))
    }

    fn give_back(self) {
        if let Some(padded) = self.padded.filter(|padded| !padded.starts_with(self.bytes)) {
            self.bytes.copy_from_slice(&padded[..self.bytes.len()]);
        }
    }
}

impl<'a> Simulator<'a> {
    /// Starts a launch of the kernel of `program` called `kernel`.
    ///
    /// # Errors
    /// If the program is for another target, has no such kernel, or that exceeds a limit.
    pub fn launch(&'a self, program: &'a Program, kernel: &str) -> Result<Launch<'a>, Error> {
        let parts = self.target.launching(program.target).ok_or_else(|| {
            Error::Launch(format!("the program is for {}, not {}", program.target.full_name(), self.target.full_name()))
        })?;
        let kernel = find_kernel(program, kernel)?;
        let mut space = AddressSpace::new(self.target, kernel);
        let addresses = space.place(program, kernel);
        let (loans, variables, pitches) = Default::default();
        Ok(Launch { simulator: self, parts, program, kernel, space, addresses, loans, variables, pitches })
    }
}

fn find_kernel<'p>(program: &'p Program, name: &str) -> Result<&'p Kernel, Error> {
    let kernel = program.kernel(name).ok_or_else(|| {
        let names: Vec<_> = program.kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
        Error::Launch(format!("there is no kernel `{name}`; the program has {}", names.join(", ")))
    })?;
    if kernel.private_bytes > MAX_PRIVATE_BYTES {
        let bytes = kernel.private_bytes;
        return Err(Error::Launch(format!(
            "a thread has {bytes} bytes of private memory, and the limit is {MAX_PRIVATE_BYTES}"
        )));
    }
    Ok(kernel)
}

impl std::fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.kernel.name).finish_non_exhaustive()
    }
}

impl<'a> Launch<'a> {
    /// The kernel that it runs.
    pub fn kernel(&self) -> &'a Kernel {
        self.kernel
    }

    /// Lets the kernel use `bytes`, which a fault calls `name`. Returns their address.
    pub fn lend(&mut self, name: String, bytes: &'a mut [u8], is_writable: bool) -> u64 {
        let address = self.space.allocate(bytes.len() as u64);
        self.lend_at(address, name, bytes, is_writable);
        address
    }

    /// The same at a given address, as shared virtual memory needs. No other memory may lie there.
    pub fn lend_at(&mut self, address: u64, name: String, bytes: &'a mut [u8], is_writable: bool) {
        self.loans.push(Loan::new(name.into(), address, is_writable, bytes));
    }

    /// Keeps the program-scope variables in `variables`, from one launch to the next. If that is empty, they start
    /// afresh.
    pub fn keep_variables(&mut self, variables: &'a mut Vec<u8>) {
        self.variables = Some(variables);
    }

    /// Gives the bytes between the texels of the image at `address` along its second and third axes. By default they
    /// are tightly packed.
    pub fn set_pitches(&mut self, address: u64, pitches: [u64; 2]) {
        self.pitches.push((address, pitches));
    }

    /// Runs over `grid`, with a value for each argument that is not hidden. [`Report::undefined`] counts the memory in
    /// the order in which it was lent.
    ///
    /// # Errors
    /// If the launch does not suit the kernel, or a thread faults. The memory is then left as it was.
    pub fn run(mut self, grid: &Grid, values: &[Value<'_>]) -> Result<Report, Error> {
        let Self { simulator, parts, program, kernel, addresses, .. } = self;
        let dispatch = Dispatch::new(parts, kernel, grid, values, &addresses)?;
        let dispatch = if simulator.generates_local_ids { dispatch } else { dispatch.without_generated_ids() };
        let code = Code::decode(kernel.target(parts), simulator.math, &kernel.code.link(&addresses)?);

        let (mut payload, mut fresh_variables) = (payload_in_memory(parts, &dispatch), Vec::new());
        let (mut constants, mut strings) = (program.constants.link(&addresses)?, program.strings.link(&addresses)?);
        let mut records = if kernel.prints() { printf::buffer() } else { Vec::new() };
        let variables = self.variables.take().unwrap_or(&mut fresh_variables);
        if variables.is_empty() {
            *variables = program.globals.link(&addresses)?;
        }
        let segments = [
            ("the payload", PAYLOAD_ADDRESS.into(), false, &mut payload),
            ("the program's constants", addresses.constants, false, &mut constants),
            ("the program's variables", addresses.globals, true, variables),
            ("the program's strings", addresses.strings, false, &mut strings),
            ("the printf buffer", addresses.printf, true, &mut records),
        ];
        let segments = segments.into_iter().filter(|(.., bytes)| !bytes.is_empty());
        let mut loans: Vec<Loan<'_>> = std::mem::take(&mut self.loans);
        let sizes: Vec<_> = loans.iter().map(|loan| loan.bytes.len()).collect();
        loans.extend(segments.map(|(name, at, is_writable, bytes)| Loan::new(name.into(), at, is_writable, bytes)));

        let mut buffers: Vec<_> = loans.iter_mut().map(Loan::buffer).collect();
        let outcome = self.run_dispatch(&code, &dispatch, &mut buffers);
        let undefined = buffers.iter().zip(sizes).map(|(buffer, size)| buffer.undefined_below(size)).collect();
        if outcome.is_err() {
            // What was printed before the fault is reported.
            buffers.pop_if(|_| kernel.prints());
            buffers.iter_mut().for_each(Buffer::undo);
        }
        drop(buffers);
        loans.into_iter().for_each(Loan::give_back);
        let printed = printf::format(program, &addresses, &records);
        match outcome {
            Err(Error::Fault(fault)) => Err(Box::new(Fault { printed: printed.text, ..*fault }).into()),
            outcome => outcome.map(|report| Report { undefined, printed, ..report }),
        }
    }

    fn bind_images(&self, dispatch: &Dispatch, buffers: &[Buffer<'_>]) -> Vec<BoundImage> {
        let bind = |&gen_zebin::ImageSurface { index, address, image, .. }: &_| {
            let buffer = buffers.iter().position(|buffer| buffer.holds(address))?;
            let mut bound = BoundImage::packed(index, buffer, image);
            bound.start = address - buffers[buffer].address;
            if let Some((_, pitches)) = self.pitches.iter().find(|&&(at, _)| at == address) {
                bound.pitches[1..].copy_from_slice(pitches);
            }
            let updated =
                ArgumentKind::Image { ty: image.ty(), access: AccessQualifier::ReadWrite, surface: Some(index) };
            bound.is_updated = self.kernel.arguments.iter().any(|argument| argument.kind == updated);
            Some(bound)
        };
        dispatch.images().iter().filter_map(bind).collect()
    }

    fn run_dispatch(&self, code: &Code, dispatch: &Dispatch, buffers: &mut [Buffer<'_>]) -> Result<Report, Error> {
        let Self { simulator, kernel, ref space, addresses: Addresses { private, .. }, .. } = *self;
        let target = simulator.target;
        let threads = 0..dispatch.threads_per_group();
        let masks: Vec<_> = threads.clone().map(|thread| dispatch.execution_mask(thread)).collect();
        let payloads: Vec<_> = threads.filter_map(|thread| dispatch.registers(thread)).collect();
        let bind = |&gen_zebin::Surface { index, address, size, .. }: &_| {
            let whole = buffers.iter().position(|buffer| (buffer.address, buffer.size() as u64) == (address, size));
            (index, whole.map_or(Space::Window { address, size }, Space::Buffer))
        };
        let surfaces = binding_table(dispatch.surfaces().iter().map(bind));
        let images = self.bind_images(dispatch, buffers);
        let dispatcher = |id: ThreadId, registers: &mut Registers, memory: &mut ThreadMemory| {
            let hardware_id = (id.group * masks.len() as u64 + u64::from(id.thread) + 1) % space.thread_ids;
            let scratch = SCRATCH_BASE + hardware_id * u64::from(dispatch.scratch_bytes());
            memory.scratch_address = Some(scratch);
            memory.private_address = Some(private + hardware_id * u64::from(kernel.private_bytes));
            let mut header = header(target, dispatch, id.group, (scratch | hardware_id) as u32);
            if target.loads_own_payload() {
                (header[0], header[2]) = (PAYLOAD_ADDRESS | 0x15, (masks.len() as u32) << 24 | 0x5a00 | id.thread);
                number_thread(target, hardware_id as u32, registers);
            }
            registers.set_general(0, header.map(u32::to_le_bytes).as_flattened());
            registers.set_general(target.register_bytes() as usize, &payloads[id.thread as usize]);
        };
        let job = Job {
            simulator,
            code,
            entry: code
                .index(dispatch.entry())
                .ok_or_else(|| Error::Launch("no instruction starts at the kernel's entry".into()))?,
            groups: dispatch
                .group_count()
                .into_iter()
                .fold(1, |groups: u64, count| groups.saturating_mul(count.into())),
            masks: &masks,
            surfaces: &surfaces,
            images: Images { surfaces: &images, samplers: dispatch.samplers() },
            local_bytes: dispatch.local_bytes().next_multiple_of(4),
            scratch_bytes: dispatch.scratch_bytes(),
            private_bytes: kernel.private_bytes,
            has_barrier: kernel.uses_barrier,
            kind: Kind::Described { kernel, dispatch },
            is_timed: simulator.is_timed || code.reads_time(),
            dispatcher: &dispatcher,
        };
        job.run(buffers)
    }
}

/// r0, with bits set beside each field so that code which forgets a mask goes wrong.
fn header(target: Target, dispatch: &Dispatch, group: u64, scratch_and_id: u32) -> [u32; 8] {
    let [width, height, _] = dispatch.group_count().map(u64::from);
    let slot = (group % 15 + 1) as u32;
    let barrier = slot << 24 | !target.barrier_id_mask() & 0x30ff_0000;
    let scratch_size = (dispatch.scratch_bytes() >> 10).checked_ilog2().unwrap_or(0);
    let [x, y, z] = [group % width, group / width % height, group / width / height].map(|id| id as u32);
    [slot << 24 | 0x20, x, barrier, 0x4000 | scratch_size, 0x1c0, scratch_and_id, y, z]
}

/// Puts the hardware thread's number where the target keeps it.
fn number_thread(target: Target, mut number: u32, registers: &mut Registers) {
    for field in target.thread_id_fields().iter().rev() {
        if let Some((at, _)) = registers::locate(field.register) {
            registers.set_dword(at, registers.dword(at).bits | (number / field.weight) << field.shift);
        }
        number %= field.weight;
    }
}

/// The payload that the kernel loads, if it does. It reads whole registers, and so past the end.
fn payload_in_memory(target: Target, dispatch: &Dispatch) -> Vec<u8> {
    if !target.loads_own_payload() {
        return Vec::new();
    }
    [dispatch.payload(), (0..4 * target.register_bytes() as usize).map(registers::garbage).collect()].concat()
}

const SCRATCH_BASE: u64 = 0x10_0000;
/// It lies below the scratch space, and is a multiple of no more than it must be.
const PAYLOAD_ADDRESS: u32 = 0x1_0040;
