//! Launches bare code with thread payloads that the caller has built.

use gen_isa::{Part, Product, Target};
use gen_zebin::Image;

use crate::code::Code;
use crate::image::{BoundImage, Images};
use crate::job::{Job, Kind, binding_table};
use crate::memory::{Buffer, Space, ThreadMemory};
use crate::{Error, Registers, Report, Simulator, ThreadId};

/// The threads of a launch of bare code. The simulator provides local memory and scratch space, whatever r0 says.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RawLaunch<'a> {
    payload: &'a [u8],
    thread_bytes: usize,
    masks: &'a [u32],
    groups: u64,
    local_bytes: u32,
    scratch_bytes: u32,
}

impl<'a> RawLaunch<'a> {
    /// `groups` work-groups, each with a thread for each dispatch mask in `masks`. `payload` holds `thread_bytes` for
    /// each thread of each group in order, which it finds in its registers from r0 up.
    pub fn new(groups: u64, masks: &'a [u32], payload: &'a [u8], thread_bytes: usize) -> Self {
        Self { payload, thread_bytes, masks, groups, local_bytes: 0, scratch_bytes: 0 }
    }

    /// Gives each group local memory.
    pub fn local_bytes(self, local_bytes: u32) -> Self {
        Self { local_bytes, ..self }
    }

    /// Gives each thread scratch space.
    pub fn scratch_bytes(self, scratch_bytes: u32) -> Self {
        Self { scratch_bytes, ..self }
    }
}

/// Global memory in a [`RawLaunch`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawBuffer {
    /// The content. A launch updates it.
    pub bytes: Vec<u8>,
    /// Where stateless messages find it.
    pub address: u64,
    /// The binding-table indices at which it is a surface.
    pub surfaces: Vec<u8>,
    /// If that is no raw surface: the image whose tightly packed texels it holds.
    pub image: Option<Image>,
}

impl RawBuffer {
    /// `bytes` at `address`, and bound at the indices `surfaces`.
    pub fn new(bytes: Vec<u8>, address: u64, surfaces: &[u8]) -> Self {
        Self { bytes, address, surfaces: surfaces.to_vec(), image: None }
    }

    /// Bound as an image, which typed messages and media blocks need.
    #[must_use]
    pub fn with_image(self, image: Image) -> Self {
        Self { image: Some(image), ..self }
    }

    fn end(&self) -> u64 {
        self.address.saturating_add(self.bytes.len() as u64)
    }
}

impl Simulator<'_> {
    /// Runs bare machine code.
    ///
    /// # Errors
    /// If the launch is malformed or exceeds a limit, or a thread faults. The buffers are then left as they were.
    pub fn run_raw(&self, code: &[u8], launch: &RawLaunch<'_>, buffers: &mut [RawBuffer]) -> Result<Report, Error> {
        let target = gen_encode::fitting_target(self.target, code);
        self.check_raw(target, launch).and_then(|()| check_buffers(buffers)).map_err(Error::Launch)?;
        let bound =
            buffers.iter().enumerate().flat_map(|(n, it)| it.surfaces.iter().map(move |&index| (index, n, it.image)));
        let raw = bound.clone().filter(|(.., image)| image.is_none());
        let surfaces = binding_table(raw.map(|(index, buffer, _)| (index, Space::Buffer(buffer))));
        let bind = |(index, buffer, image): (_, _, Option<_>)| Some(BoundImage::packed(index, buffer, image?));
        let images: Vec<_> = bound.filter_map(bind).collect();
        let code = Code::decode(target, self.math, code);
        let mut memory: Vec<_> = buffers
            .iter_mut()
            .enumerate()
            .map(|(n, buffer)| Buffer::new(format!("buffer {n}"), buffer.address, true, &mut buffer.bytes))
            .collect();
        let dispatcher = |id: ThreadId, registers: &mut Registers, _: &mut ThreadMemory| {
            let index = id.group as usize * launch.masks.len() + id.thread as usize;
            registers.set_general(0, &launch.payload[index * launch.thread_bytes..][..launch.thread_bytes]);
        };
        let job = Job {
            simulator: self,
            code: &code,
            entry: 0,
            groups: launch.groups,
            masks: launch.masks,
            surfaces: &surfaces,
            images: Images { surfaces: &images, samplers: &[] },
            local_bytes: launch.local_bytes,
            scratch_bytes: launch.scratch_bytes,
            private_bytes: 0,
            has_barrier: true,
            kind: Kind::Raw,
            is_timed: self.is_timed || code.reads_time(),
            dispatcher: &dispatcher,
        };
        let outcome = job.run(&mut memory);
        let undefined = memory.iter().map(|buffer| buffer.undefined_below(buffer.size())).collect();
        if outcome.is_err() {
            memory.iter_mut().for_each(Buffer::undo);
        }
        outcome.map(|report| Report { undefined, ..report })
    }

    fn check_raw(&self, target: Target, launch: &RawLaunch<'_>) -> Result<(), String> {
        // A bare name stands for any of its parts, and bare code does not say which it was made for.
        let parts = target.products().flat_map(Product::parts).filter(|_| target.product().is_none());
        let threads = parts.map(Part::max_threads_per_group).max().unwrap_or(target.max_threads_per_group());
        let limits = [
            ("threads in a group", launch.masks.len() as u64, 1, threads),
            (
                "bytes of payload a thread",
                launch.thread_bytes as u64,
                target.register_bytes().into(),
                target.register_file_bytes(),
            ),
            ("bytes of local memory", launch.local_bytes.into(), 0, target.max_slm_bytes()),
            ("bytes of scratch space", launch.scratch_bytes.into(), 0, target.max_scratch_bytes()),
        ];
        if let Some((what, given, least, most)) =
            limits.into_iter().find(|&(_, given, least, most)| given < least || given > most.into())
        {
            return Err(format!("{target} takes {least} to {most} {what}, not {given}"));
        }
        let wanted = u128::from(launch.groups) * (launch.masks.len() * launch.thread_bytes) as u128;
        if wanted != launch.payload.len() as u128 {
            return Err(format!("the payload has {} bytes, and the threads take {wanted}", launch.payload.len()));
        }
        Ok(())
    }
}

fn check_buffers(buffers: &[RawBuffer]) -> Result<(), String> {
    let mut sorted: Vec<_> = buffers.iter().filter(|buffer| !buffer.bytes.is_empty()).collect();
    sorted.sort_by_key(|buffer| buffer.address);
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0].end() > pair[1].address) {
        return Err(format!("the buffers at {:#x} and {:#x} overlap", pair[0].address, pair[1].address));
    }
    for (n, RawBuffer { bytes, image, .. }) in buffers.iter().enumerate() {
        if let Some(image) = image.filter(|image| image.bytes() != bytes.len() as u64) {
            return Err(format!("buffer {n} has {} bytes, and a {image} image has {}", bytes.len(), image.bytes()));
        }
    }
    let mut is_bound = [false; 256];
    match buffers
        .iter()
        .flat_map(|buffer| &buffer.surfaces)
        .find(|&&index| std::mem::replace(&mut is_bound[usize::from(index)], true))
    {
        Some(index) => Err(format!("binding-table index {index} is given twice")),
        None => Ok(()),
    }
}
