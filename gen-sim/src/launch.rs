//! Launches a described kernel, doing what a driver does.

use gen_isa::Target;
use gen_zebin::{Access, AccessQualifier, Addresses, ArgumentKind, Dispatch, Grid, Kernel, Program, printf};

use crate::code::Code;
use crate::image::{BoundImage, Images};
use crate::job::{Job, Kind, binding_table};
use crate::memory::{Buffer, Space, ThreadMemory};
use crate::{Argument, Error, Fault, Registers, Report, Simulator, ThreadId, registers};

/// The most private memory that a hardware thread may have.
const MAX_PRIVATE_BYTES: u32 = 16 << 20;

impl Simulator<'_> {
    /// Runs the kernel of `program` called `kernel` over `grid`, with a value for each argument that is not hidden.
    /// Program-scope variables start afresh.
    ///
    /// # Errors
    /// If the launch does not suit the kernel, or a thread faults. The buffers are then left as they were.
    pub fn run(
        &self,
        program: &Program,
        kernel: &str,
        grid: &Grid,
        arguments: &mut [Argument],
    ) -> Result<Report, Error> {
        let parts = self.target.launching(program.target).ok_or_else(|| {
            Error::Launch(format!("the program is for {}, not {}", program.target.full_name(), self.target.full_name()))
        })?;
        let kernel = self.find_kernel(program, kernel)?;
        check_images(arguments)?;
        let mut space = AddressSpace::new(self.target, kernel);
        let addresses = space.place(program, kernel);
        let starts: Vec<_> = arguments
            .iter_mut()
            .map(|it| it.allocation().map_or(0, |bytes| space.allocate(bytes.len() as u64)))
            .collect();
        let values: Vec<_> = arguments.iter().zip(&starts).map(|(argument, &start)| argument.value(start)).collect();
        let dispatch = Dispatch::new(parts, kernel, grid, &values, &addresses)?;
        let dispatch = if self.generates_local_ids { dispatch } else { dispatch.without_generated_ids() };

        let code = Code::decode(kernel.target(parts), self.math, &kernel.code.link(&addresses)?);
        let segments = [
            ("the payload", PAYLOAD_ADDRESS.into(), false, payload_in_memory(parts, &dispatch)),
            ("the program's constants", addresses.constants, false, program.constants.link(&addresses)?),
            ("the program's variables", addresses.globals, true, program.globals.link(&addresses)?),
            ("the program's strings", addresses.strings, false, program.strings.link(&addresses)?),
            ("the printf buffer", addresses.printf, true, if kernel.prints() { printf::buffer() } else { Vec::new() }),
        ];
        let segments = segments.into_iter().filter(|(.., bytes)| !bytes.is_empty());

        let mut buffers = lend_buffers(kernel, arguments, &starts);
        buffers.extend(
            segments.map(|(name, at, is_writable, bytes)| Buffer::new(name.into(), at, is_writable, bytes).padded()),
        );
        let outcome = self.run_dispatch(&code, kernel, &dispatch, &space, addresses.private, &mut buffers);
        let records = buffers.pop_if(|_| kernel.prints()).map(|buffer| buffer.into_bytes(true));
        let printed = records.map(|records| printf::format(program, &addresses, &records)).unwrap_or_default();
        let mut undefined = vec![Vec::new(); arguments.len()];
        let lenders =
            arguments.iter_mut().zip(&mut undefined).filter_map(|(it, marks)| Some((it.allocation()?, marks)));
        for ((bytes, marks), buffer) in lenders.zip(buffers) {
            *marks = buffer.undefined();
            *bytes = buffer.into_bytes(outcome.is_ok());
        }
        match outcome {
            Err(Error::Fault(fault)) => Err(Box::new(Fault { printed: printed.text, ..*fault }).into()),
            outcome => outcome.map(|report| Report { undefined, printed, ..report }),
        }
    }

    fn find_kernel<'p>(&self, program: &'p Program, name: &str) -> Result<&'p Kernel, Error> {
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

    fn run_dispatch(
        &self,
        code: &Code,
        kernel: &Kernel,
        dispatch: &Dispatch,
        space: &AddressSpace,
        private: u64,
        buffers: &mut [Buffer<'_>],
    ) -> Result<Report, Error> {
        let threads = 0..dispatch.threads_per_group();
        let masks: Vec<_> = threads.clone().map(|thread| dispatch.execution_mask(thread)).collect();
        let payloads: Vec<_> = threads.filter_map(|thread| dispatch.registers(thread)).collect();
        let bind = |surface: &gen_zebin::Surface| {
            let window = Space::Window { address: surface.address, size: surface.size.next_multiple_of(4) };
            (
                surface.index,
                buffers.iter().position(|buffer| buffer.address == surface.address).map_or(window, Space::Buffer),
            )
        };
        let surfaces = binding_table(dispatch.surfaces().iter().map(bind));
        let images = bind_images(kernel, dispatch, buffers);
        let dispatcher = |id: ThreadId, registers: &mut Registers, memory: &mut ThreadMemory| {
            let hardware_id = (id.group * masks.len() as u64 + u64::from(id.thread) + 1) % space.thread_ids;
            let scratch = SCRATCH_BASE + hardware_id * u64::from(dispatch.scratch_bytes());
            memory.scratch_address = Some(scratch);
            memory.private_address = Some(private + hardware_id * u64::from(kernel.private_bytes));
            let mut header = header(self.target, dispatch, id.group, (scratch | hardware_id) as u32);
            if self.target.loads_own_payload() {
                (header[0], header[2]) = (PAYLOAD_ADDRESS | 0x15, (masks.len() as u32) << 24 | 0x5a00 | id.thread);
                number_thread(self.target, hardware_id as u32, registers);
            }
            registers.set_general(0, header.map(u32::to_le_bytes).as_flattened());
            registers.set_general(self.target.register_bytes() as usize, &payloads[id.thread as usize]);
        };
        let job = Job {
            simulator: self,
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
            is_timed: self.is_timed || code.reads_time(),
            dispatcher: &dispatcher,
        };
        job.run(buffers)
    }
}

/// Refuses an image whose bytes are not its texels.
fn check_images(arguments: &[Argument]) -> Result<(), Error> {
    arguments.iter().enumerate().try_for_each(|(index, argument)| match argument {
        Argument::Image(image, bytes) if image.bytes() != bytes.len() as u64 => Err(Error::Launch(format!(
            "argument {index} has {} bytes, and a {image} image has {}",
            bytes.len(),
            image.bytes()
        ))),
        _ => Ok(()),
    })
}

fn bind_images(kernel: &Kernel, dispatch: &Dispatch, buffers: &[Buffer<'_>]) -> Vec<BoundImage> {
    let bind = |&gen_zebin::ImageSurface { index, address, image, .. }: &_| {
        let updated = ArgumentKind::Image { ty: image.ty(), access: AccessQualifier::ReadWrite, surface: Some(index) };
        let is_updated = kernel.arguments.iter().any(|argument| argument.kind == updated);
        Some(BoundImage { index, buffer: buffers.iter().position(|it| it.address == address)?, image, is_updated })
    };
    dispatch.images().iter().filter_map(bind).collect()
}

/// Moves the content of each argument that has an allocation into a buffer, in order.
fn lend_buffers(kernel: &Kernel, arguments: &mut [Argument], starts: &[u64]) -> Vec<Buffer<'static>> {
    let described = kernel.arguments.iter().enumerate().filter(|(_, argument)| !argument.is_hidden());
    let buffers = described.zip(arguments).zip(starts).filter_map(|(((index, described), argument), &address)| {
        let is_constant = matches!(
            described.kind,
            ArgumentKind::Buffer { access: Access::Constant, .. }
                | ArgumentKind::Image { access: AccessQualifier::ReadOnly, .. }
        );
        let bytes = std::mem::take(argument.allocation()?);
        Some(Buffer::new(format!("argument {index}"), address, !is_constant, bytes).padded())
    });
    buffers.collect()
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

/// Hands out addresses, far enough apart that a stray access hits nothing.
struct AddressSpace {
    is_64_bit: bool,
    /// How many hardware thread ids there are.
    thread_ids: u64,
    free: u64,
}

impl AddressSpace {
    fn new(target: Target, kernel: &Kernel) -> Self {
        // Fewer ids let large threads fit 32-bit addresses.
        let thread_ids = if kernel.private_bytes.max(kernel.scratch_bytes) > 1 << 18 { 64 } else { 512 };
        Self { is_64_bit: target.has_a64(), thread_ids, free: 0x1000_0000 }
    }

    /// Places all that a kernel needs besides its arguments.
    fn place(&mut self, program: &Program, kernel: &Kernel) -> Addresses {
        let mut addresses = Addresses::default();
        addresses.private = self.allocate(u64::from(kernel.private_bytes) * self.thread_ids);
        addresses.constants = self.allocate_pages(program.constants.bytes.len() as u64);
        addresses.globals = self.allocate_pages(program.globals.bytes.len() as u64);
        addresses.sizes = [&program.constants, &program.globals].map(|segment| segment.bytes.len() as u64);
        if kernel.prints() {
            addresses.printf = self.allocate_pages(printf::BUFFER_BYTES as u64);
        }
        if !program.strings.bytes.is_empty() {
            addresses.strings = self.allocate_pages(program.strings.bytes.len() as u64);
        }
        addresses
    }

    fn allocate(&mut self, size: u64) -> u64 {
        self.allocate_aligned(size, 256)
    }

    fn allocate_pages(&mut self, size: u64) -> u64 {
        self.allocate_aligned(size, 4096)
    }

    /// A 64-bit address lies just below a multiple of 4 GiB, so that code which drops a carry goes wrong.
    fn allocate_aligned(&mut self, size: u64, alignment: u64) -> u64 {
        let address = if self.is_64_bit {
            (self.free + (1 << 33)).next_multiple_of(1 << 32) - alignment
        } else {
            (self.free + (1 << 20)).next_multiple_of(1 << 20)
        };
        self.free = address + size;
        address
    }
}
