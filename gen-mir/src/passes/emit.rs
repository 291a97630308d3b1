//! Hands the finished instructions to the encoder, which fills the scoreboard, compacts them and resolves the labels.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use cranelift_entity::PrimaryMap;
use gen_encode::Encoder;
use gen_isa::Target;

use super::payload::{ENTRY_ALIGN, load_local_ids};
use crate::error::Error;
use crate::function::Function;
use crate::id::Label;
use crate::inst::{Kind, Segment};
use crate::options::Options;

/// Room behind the last instruction for the prefetcher: as much as Intel's runtime leaves.
const PADDING: usize = 512;
/// Where an instruction's 32-bit immediate lies.
const IMMEDIATE_OFFSET: usize = 12;

/// A function's machine code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// The instructions, and zeros after them for the prefetcher.
    pub bytes: Vec<u8>,
    /// How many instructions there are.
    pub instructions: usize,
    /// The offset at which a thread starts if the hardware has made its local ids, where a kernel
    /// [loads its own payload](Target::loads_own_payload).
    pub entry_with_local_ids: u32,
    /// The dwords that a loader must fill in.
    pub relocations: Vec<Relocation>,
    /// The offsets at which [`Inst::line`](crate::Inst::line) changes, each with the new number.
    pub lines: Vec<(u32, NonZeroU32)>,
}

/// What has become of a [`Kind::Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// Where the dword lies in the code.
    pub at: u32,
    /// Whose address it takes.
    pub segment: Segment,
    /// The bytes to add to that first.
    pub offset: u32,
    /// The high dword, rather than the low.
    pub high: bool,
}

pub(crate) struct Emitter {
    encoder: Encoder,
    labels: PrimaryMap<Label, gen_encode::Label>,
}

impl Default for Emitter {
    fn default() -> Self {
        // Each function brings its own target.
        Self { encoder: Encoder::new(Target::ALL[0]).padding(PADDING), labels: PrimaryMap::new() }
    }
}

impl Emitter {
    pub(crate) fn run(&mut self, function: &Function, options: Options) -> Result<Code, Error> {
        let (Self { encoder, labels }, mut code) = (self, Code::default());
        encoder.reset(function.target);
        labels.clear();
        (0..function.labels).for_each(|_| _ = labels.push(encoder.label()));
        load_local_ids(function)?.iter().for_each(|inst| encoder.emit(inst.machine));
        encoder.align(ENTRY_ALIGN);
        code.entry_with_local_ids = encoder.offset() as u32;
        for inst in function.all_insts() {
            if let Some(line) = inst.line.filter(|&line| code.lines.last().is_none_or(|&(_, last)| last != line)) {
                code.lines.pop_if(|&mut (offset, _)| offset == encoder.offset() as u32);
                code.lines.push((encoder.offset() as u32, line));
            }
            match inst.kind {
                Kind::Label(label) => encoder.bind(labels[label]),
                Kind::Goto([jip, uip]) => encoder.branch(inst.machine, labels[jip], labels[uip]),
                _ => encoder.emit_legal(inst.machine),
            }
            if let Kind::Address { segment, offset, high } = inst.kind {
                let at = (encoder.last_offset() + IMMEDIATE_OFFSET) as u32;
                code.relocations.push(Relocation { at, segment, offset, high });
            }
        }
        code.bytes = encoder.finish().map_err(Box::new)?.to_vec();
        code.instructions = encoder.instruction_count();
        match options.check.then(|| gen_encode::validate_strict(function.target, &code.bytes)).as_deref() {
            Some([fault, ..]) => Err(Error::invalid("the code", fault)),
            _ => Ok(code),
        }
    }
}
