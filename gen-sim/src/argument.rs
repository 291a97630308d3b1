//! Launches whose arguments own their memory.

use gen_zebin::{Grid, Image, Program, Sampler, Value};

use crate::{Error, Report, Simulator};

/// The value of a kernel's argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The content of a global or constant buffer. A launch updates it.
    Buffer(Vec<u8>),
    /// A pointer into the middle of a buffer, as shared virtual memory allows. A launch updates the buffer.
    Pointer {
        /// The whole buffer.
        bytes: Vec<u8>,
        /// How many bytes into it the pointer is.
        offset: u64,
    },
    /// A null pointer.
    Null,
    /// A value passed by copy, in memory order.
    Bytes(Vec<u8>),
    /// The number of bytes behind a local pointer.
    Local(u32),
    /// An image and its texels, tightly packed with x first. A launch updates them.
    Image(Image, Vec<u8>),
    /// A sampler.
    Sampler(Sampler),
}

impl Argument {
    /// The content of a buffer, an image or a value; else nothing.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Buffer(bytes) | Self::Pointer { bytes, .. } | Self::Bytes(bytes) | Self::Image(_, bytes) => bytes,
            Self::Null | Self::Local(_) | Self::Sampler(_) => &[],
        }
    }

    fn has_memory(&self) -> bool {
        matches!(self, Self::Buffer(_) | Self::Pointer { .. } | Self::Image(..))
    }

    /// As a driver passes it, with any allocation at `address`.
    pub fn value(&self, address: u64) -> Value<'_> {
        match self {
            Self::Buffer(bytes) => Value::Buffer { address, size: bytes.len() as u64 },
            Self::Pointer { bytes, offset } => Value::Pointer { address, size: bytes.len() as u64, offset: *offset },
            Self::Null => Value::Buffer { address: 0, size: 0 },
            Self::Bytes(bytes) => Value::Bytes(bytes),
            &Self::Local(size) => Value::Local(size),
            &Self::Image(image, _) => Value::Image { address, image },
            &Self::Sampler(sampler) => Value::Sampler(sampler),
        }
    }
}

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
        let mut launch = self.launch(program, kernel)?;
        check_images(arguments)?;
        let mut described = launch.kernel().arguments.iter().enumerate().filter(|(_, argument)| !argument.is_hidden());
        let mut lenders = Vec::new();
        let mut values = Vec::new();
        for (position, argument) in arguments.iter_mut().enumerate() {
            let (index, is_writable) =
                described.next().map_or((position, true), |(index, it)| (index, it.kind.is_writable()));
            lenders.push(argument.has_memory());
            let mut lend = |bytes| launch.lend(format!("argument {index}"), bytes, is_writable);
            let size = argument.bytes().len() as u64;
            values.push(match argument {
                Argument::Buffer(bytes) => Value::Buffer { address: lend(bytes), size },
                Argument::Pointer { bytes, offset } => Value::Pointer { address: lend(bytes), size, offset: *offset },
                Argument::Image(image, bytes) => Value::Image { address: lend(bytes), image: *image },
                other => other.value(0),
            });
        }
        let report = launch.run(grid, &values)?;
        let mut of_loans = report.undefined.into_iter();
        let undefined = lenders.into_iter().map(|lends| lends.then(|| of_loans.next()).flatten().unwrap_or_default());
        Ok(Report { undefined: undefined.collect(), ..report })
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
