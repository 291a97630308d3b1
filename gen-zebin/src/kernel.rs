//! One kernel: its code, its arguments, and what it expects in its registers.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use gen_isa::Target;
use gen_isa::payload::{self, Content, Field, Layout};

use crate::{Argument, ArgumentKind, Error, Sampler, Segment};

/// Higher binding-table indices are reserved for local memory, stateless access and the like.
const SURFACES: u8 = 240;
/// The entries of the sampler table that a descriptor can name.
const SAMPLERS: u8 = 16;
/// The most cross-thread data in memory, which is more than any register file holds.
const MAX_LOADED_BYTES: u32 = 64 << 10;

/// An entry point with all that a dispatch needs to know of it. The [crate docs](crate) give the register layout.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The entry point's name.
    pub name: String,
    /// The machine code. Execution starts at its first byte, or at [`Kernel::entry_with_local_ids`].
    pub code: Segment,
    /// Work-items in a hardware thread: 8, 16 or 32.
    pub simd: u32,
    /// The arguments, in the order in which the host gives them.
    pub arguments: Vec<Argument>,
    /// The layout of the cross-thread data.
    pub fields: Vec<Field>,
    /// Whether the payload has local ids.
    pub uses_local_ids: bool,
    /// For how many axes it has them, from x on: 1 to 3.
    pub local_id_axes: u32,
    /// Where the kernel [loads its own payload](Target::loads_own_payload): the offset at which a thread starts if the
    /// hardware has made its local ids. With 0, the hardware never makes them.
    pub entry_with_local_ids: u32,
    /// There, whether the hardware delivers the start of the cross-thread data as inline data. Code from `gen-mir`
    /// expects it to, and other targets ignore this.
    pub takes_inline_data: bool,
    /// The general registers of each thread, one of [`Target::register_counts`].
    pub registers: u32,
    /// Whether the code signals the work-group barrier.
    pub uses_barrier: bool,
    /// Whether the code has atomics on global memory.
    pub uses_global_atomics: bool,
    /// Whether it has `dpas`. The driver must then turn the systolic mode on, and fused EUs off.
    pub uses_matrix_unit: bool,
    /// Bytes of the kernel's own local variables. Local arguments follow them, so this is a multiple of each one's
    /// alignment.
    pub local_bytes: u32,
    /// Bytes for each hardware thread behind [`Content::PrivateBase`].
    pub private_bytes: u32,
    /// Bytes of scratch space for each hardware thread.
    pub scratch_bytes: u32,
    /// The places where the code spills registers to memory, if the compiler says. This serves tools.
    pub spills: u32,
    /// On Gen7, the binding-table index of a surface over the whole address space, through which the code reaches
    /// whatever it knows by address. [`Dispatch::surfaces`](crate::Dispatch::surfaces) has it.
    pub address_space_surface: Option<u8>,
    /// The binding-table index at which the code expects the program's constants, if it does.
    pub constants_surface: Option<u8>,
    /// The same for the program's variables.
    pub globals_surface: Option<u8>,
    /// The source's constant samplers, each with its place in the sampler table.
    pub samplers: Vec<(u8, Sampler)>,
    /// The only work-group size that the kernel may run with.
    pub required_group_size: Option<[u32; 3]>,
    /// Whether the source relies on `simd` as its sub-group size.
    pub requires_simd: bool,
    /// Where the code comes from, in the order of its offsets. It may be empty, and no file format keeps it.
    pub lines: Vec<SourceLine>,
}

/// The place in the source from which a run of code was compiled. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// Where the run starts in the code.
    pub offset: u32,
    /// The file's name, as the front end gave it. WGSL has none.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
}

impl SourceLine {
    /// The code from `offset` on comes from a place in `file`.
    pub fn new(offset: u32, file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { offset, file: file.into(), line, column }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.file, if self.file.is_empty() { "line " } else { ":" }, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

impl Kernel {
    /// A kernel of width `simd` that takes local ids, and has no code, arguments or memory yet.
    pub fn new(name: impl Into<String>, simd: u32) -> Self {
        Self {
            name: name.into(),
            code: Segment::default(),
            simd,
            arguments: Vec::new(),
            fields: Vec::new(),
            uses_local_ids: true,
            local_id_axes: 3,
            entry_with_local_ids: 0,
            takes_inline_data: true,
            registers: 128,
            uses_barrier: false,
            uses_global_atomics: false,
            uses_matrix_unit: false,
            local_bytes: 0,
            private_bytes: 0,
            scratch_bytes: 0,
            spills: 0,
            address_space_surface: None,
            constants_surface: None,
            globals_surface: None,
            samplers: Vec::new(),
            required_group_size: None,
            requires_simd: false,
            lines: Vec::new(),
        }
    }

    /// Where the instruction at `offset` comes from.
    pub fn line_at(&self, offset: u32) -> Option<&SourceLine> {
        self.lines[..self.lines.partition_point(|line| line.offset <= offset)].last()
    }

    /// Appends an argument, and returns its index.
    pub fn add_argument(&mut self, argument: Argument) -> u32 {
        self.arguments.push(argument);
        self.arguments.len() as u32 - 1
    }

    /// Appends `size` bytes of `content` to the cross-thread data, and returns their offset in it.
    ///
    /// The field is aligned so that, on any target, one that fits a register does not cross into the next.
    pub fn add_field(&mut self, content: Content, size: u32) -> u32 {
        let offset = payload::portable_field_offset(self.fields_end(), size);
        self.fields.push(Field::new(content, offset, size));
        offset
    }

    /// The program's `target` with this kernel's register file.
    pub fn target(&self, target: Target) -> Target {
        target.with_register_count(self.registers)
    }

    /// The registers in which the local ids and the cross-thread data lie.
    pub fn payload_layout(&self, target: Target) -> Layout {
        Layout::new(self.target(target), self.simd, self.uses_local_ids).with_axes(self.local_id_axes)
    }

    /// The length of the cross-thread data.
    pub fn cross_thread_registers(&self, target: Target) -> u32 {
        target.registers_for(self.fields_end())
    }

    /// Whether it needs a [buffer for `printf`](crate::printf).
    pub fn prints(&self) -> bool {
        self.has_field(Content::PrintfBuffer)
    }

    pub(crate) fn has_field(&self, content: Content) -> bool {
        self.fields.iter().any(|field| field.content == content)
    }

    pub(crate) fn fields_end(&self) -> u32 {
        self.fields.iter().map(|field| field.offset.saturating_add(field.size)).max().unwrap_or(0)
    }

    pub(crate) fn check(&self, target: Target) -> Result<(), Error> {
        let fail = |problem: String| Err(Error::kernel(&self.name, problem));
        if self.name.is_empty() || self.name.contains('\0') {
            return fail("a name must be neither empty nor hold a NUL".into());
        }
        if ![8, 16, 32].contains(&self.simd) {
            return fail(format!("SIMD{} is none of 8, 16 and 32", self.simd));
        }
        if self.simd < target.native_width().into() {
            return fail(format!("{target} has no SIMD{}", self.simd));
        }
        if self.target(target).register_count() != self.registers {
            return fail(format!("a thread of {target} cannot have {} registers", self.registers));
        }
        if !(1..=3).contains(&self.local_id_axes) || self.entry_with_local_ids as usize > self.code.bytes.len() {
            return fail("its local ids have more than three axes or none, or their entry lies past its code".into());
        }
        let room = self.payload_layout(target).max_cross_thread_bytes();
        // A kernel that loads its payload may take it a piece at a time.
        let room = if target.loads_own_payload() { MAX_LOADED_BYTES } else { room };
        if self.fields_end() > room {
            return fail(format!("its arguments take {} bytes, and the registers hold {room}", self.fields_end()));
        }
        if let Some(field) = self.fields.iter().find(|field| !self.admits(field)) {
            return fail(format!("{} bytes of {:?} do not suit its arguments", field.size, field.content));
        }
        if let Some(index) = self.address_space_surface
            && (index >= SURFACES || self.arguments.iter().any(|argument| argument.surface() == Some(index)))
        {
            return fail(format!("binding-table index {index} is not free for the address space"));
        }
        if let Some((index, _)) = self.samplers.iter().find(|&&(index, _)| index >= SAMPLERS) {
            return fail(format!("the sampler table has no entry {index}"));
        }
        (0..).zip(&self.arguments).try_for_each(|(index, argument)| {
            self.check_argument(index, argument).or_else(|problem| fail(format!("argument {index} {problem}")))
        })
    }

    fn check_argument(&self, index: u32, argument: &Argument) -> Result<(), &'static str> {
        match argument.kind {
            _ if argument.surface() >= Some(SURFACES) => Err("has a reserved binding-table index"),
            ArgumentKind::Sampler { index: Some(SAMPLERS..) } => Err("lies beyond the sampler table"),
            ArgumentKind::Local { align } if !align.is_power_of_two() => Err("is not aligned to a power of two"),
            ArgumentKind::Local { .. } if !self.has_field(Content::LocalOffset(index)) => {
                Err("is local, and needs a field even if it is unused")
            }
            ArgumentKind::BufferLength { buffer }
                if !matches!(self.kind(buffer), Some(ArgumentKind::Buffer { .. })) =>
            {
                Err("is the length of something that is no buffer")
            }
            _ => Ok(()),
        }
    }

    fn kind(&self, argument: u32) -> Option<ArgumentKind> {
        self.arguments.get(argument as usize).map(|argument| argument.kind)
    }

    fn admits(&self, &Field { content, size, .. }: &Field) -> bool {
        use ArgumentKind::{Buffer, BufferLength, Local, Value};
        match (content, content.argument().and_then(|argument| self.kind(argument))) {
            (Content::Address(_), Some(Buffer { .. })) | (Content::LocalOffset(_), Some(Local { .. })) => {
                size == 4 || size == 8
            }
            (Content::SurfaceOffset(_), Some(Buffer { .. })) | (Content::Dimensions, _) => size == 4,
            (Content::Value { start, .. }, Some(Value { size: whole })) => start.saturating_add(size) <= whole,
            (Content::Value { start, .. }, Some(BufferLength { .. })) => start == 0 && size == 4,
            (Content::Property { property, .. }, Some(ArgumentKind::Image { .. })) => {
                size == 4 && !property.is_of_sampler()
            }
            (Content::Property { property, .. }, Some(ArgumentKind::Sampler { .. })) => {
                size == 4 && property.is_of_sampler()
            }
            (Content::PrivateBase | Content::PrintfBuffer | Content::SamplerHandle(_), _)
            | (Content::Handle(_), Some(Buffer { .. } | ArgumentKind::Image { .. } | ArgumentKind::Sampler { .. })) => {
                size == 4 || size == 8
            }
            (Content::ConstantsBase | Content::GlobalsBase, _) => size == 8,
            _ => content.argument().is_none() && matches!(size, 4 | 8 | 12),
        }
    }
}
