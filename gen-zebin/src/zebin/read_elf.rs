//! Reads the ELF file.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex};

use super::*;
use crate::bind::SEGMENT_BYTES;
use crate::{Error, Program, Relocation, Segment, SegmentId};

type Header = FileHeader64<LittleEndian>;
const LE: LittleEndian = LittleEndian;

/// Sections that share a segment each start at a multiple of OpenCL's largest alignment, that of `long16`.
const DATA_ALIGNMENT: usize = 128;

/// How far the payload in memory lies behind what a debugger or a stack needs. Without those it is 0, as the code has it.
const PAYLOAD_SHIFT: &[u8] = b"__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";

impl From<object::Error> for Malformed {
    fn from(error: object::Error) -> Self {
        Self(Error::Container(error.to_string()))
    }
}

/// Lets `?` convert the ELF reader's errors without their type becoming part of our API.
struct Malformed(Error);

fn malformed(problem: impl Into<String>) -> Malformed {
    Malformed(Error::Container(problem.into()))
}

impl Program {
    /// Reads a zebin, be it IGC's or ours.
    ///
    /// # Errors
    /// If the file is malformed, is for a later GPU, or uses what [`Program`] cannot describe, such as pipes.
    pub fn from_zebin(bytes: &[u8]) -> Result<Self, Error> {
        let program = Reader::new(bytes).and_then(Reader::program).map_err(|Malformed(error)| error)?;
        program.check()?;
        Ok(program)
    }
}

/// Where the content of a section went.
#[derive(Clone, Copy)]
enum Place {
    Code { kernel: usize },
    Data { segment: SegmentId, start: usize },
}

struct Reader<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// By section number.
    places: Vec<Option<Place>>,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self, Malformed> {
        if !bytes.starts_with(b"\x7fELF\x02\x01") {
            return Err(malformed("it is no 64-bit little-endian ELF file"));
        }
        let header = Header::parse(bytes)?;
        if header.e_machine(LE).0 != MACHINE_INTEL_GT {
            return Err(malformed("it is an ELF file for another kind of machine"));
        }
        let sections = header.sections(LE, bytes)?;
        // Sections that overlap could make a small file take any amount of memory.
        let content = sections.iter().filter_map(|section| section.file_range(LE));
        if content.fold(0u64, |sum, (_, size)| sum.saturating_add(size)) > bytes.len() as u64 {
            return Err(malformed("its sections are larger than the file"));
        }
        let symbols = sections.symbols(LE, bytes, object::elf::SHT_SYMTAB)?;
        Ok(Self { bytes, sections, symbols, places: vec![None; sections.len()] })
    }

    fn program(mut self) -> Result<Program, Malformed> {
        let info = self.sections.iter().find(|section| section.sh_type(LE).0 == SECTION_TYPE_ZE_INFO);
        let info = info.ok_or_else(|| malformed("it has no .ze_info section"))?.data(LE, self.bytes)?;
        let info = str::from_utf8(info).map_err(|_| malformed(".ze_info is not UTF-8"))?;
        let noted = self.target().map_err(|Malformed(error)| error);
        let (kernels, target) = read_info::read(info, noted).map_err(Malformed)?;
        let mut program = Program::new(target);
        program.kernels = kernels;
        program.spirv = self.content(SPIRV)?.to_vec();
        program.build_options = String::from_utf8_lossy(self.content(BUILD_OPTIONS)?).into();
        self.load_sections(&mut program)?;
        self.trim_code(&mut program)?;
        for section in self.sections.iter() {
            self.load_relocations(&mut program, section)?;
        }
        Ok(program)
    }

    /// That of the section with this name, if there is one.
    fn content(&self, name: &str) -> Result<&'a [u8], Malformed> {
        let section = self.sections.section_by_name(LE, name.as_bytes());
        Ok(section.map_or(Ok(&[][..]), |(_, section)| section.data(LE, self.bytes))?)
    }

    fn target(&self) -> Result<Target, Malformed> {
        let notes = self.sections.section_by_name(LE, NOTES.as_bytes()).map(|(_, section)| section);
        let notes = notes.map(|section| section.notes(LE, self.bytes)).transpose()?.flatten();
        let mut notes = notes.ok_or_else(|| malformed("it does not say what GPU it is for"))?;
        let (mut product, mut core) = (0, 0);
        while let Some(note) = notes.next()? {
            match (note.n_type(LE).0, note.desc().try_into()) {
                (NOTE_PRODUCT, Ok(value)) => product = u32::from_le_bytes(value),
                (NOTE_CORE, Ok(value)) => core = u32::from_le_bytes(value),
                _ => {}
            }
        }
        let (table, number) = if product == 0 { (&CORES[..], core) } else { (&PRODUCTS[..], product) };
        let target = table.iter().find(|row| row.1 == number).and_then(|(name, _)| name.parse().ok());
        target.ok_or_else(|| malformed(format!("it is for an unknown GPU (product {product}, core {core})")))
    }

    fn load_sections(&mut self, program: &mut Program) -> Result<(), Malformed> {
        let mut kernels: BTreeMap<Vec<u8>, usize> = (program.kernels.iter().enumerate())
            .map(|(index, kernel)| ([TEXT_PREFIX.as_bytes(), kernel.name.as_bytes()].concat(), index))
            .collect();
        let prints = program.kernels.iter().any(|kernel| kernel.prints());
        let mut data = Vec::new();
        for ((index, section), place) in self.sections.iter().enumerate().zip(&mut self.places) {
            let name = self.sections.section_name(LE, section)?;
            if let Some(kernel) = kernels.remove(name) {
                program.kernels[kernel].code.bytes = section.data(LE, self.bytes)?.to_vec();
                *place = Some(Place::Code { kernel });
            } else if let Some(segment) = segment_named(&DATA_SECTIONS, name).or(segment_named(&ZERO_SECTIONS, name)) {
                data.push((segment, segment_named(&ZERO_SECTIONS, name).is_some(), index, section));
            }
        }
        // A segment's base is that of its data, which its zeros follow at once.
        data.sort_by_key(|&(segment, is_zeros, ..)| (segment == SegmentId::Strings, is_zeros));
        for (segment, is_zeros, index, section) in data {
            // IGC takes any table of bytes for a string, so only a program that prints has real ones.
            let segment = if segment == SegmentId::Strings && !prints { SegmentId::Constants } else { segment };
            let bytes = &mut segment_mut(program, segment).bytes;
            let start = bytes.len().next_multiple_of(if is_zeros { 1 } else { DATA_ALIGNMENT });
            let end = (start as u64).saturating_add(if is_zeros { section.sh_size(LE) } else { 0 });
            if is_zeros && end > SEGMENT_BYTES {
                return Err(malformed(format!("its variables take {end} bytes, and the limit is {SEGMENT_BYTES}")));
            }
            bytes.resize(end as usize, 0);
            bytes.extend_from_slice(section.data(LE, self.bytes)?);
            self.places[index] = Some(Place::Data { segment, start });
        }
        match kernels.keys().next() {
            Some(name) => Err(malformed(format!("the section {} is missing", String::from_utf8_lossy(name)))),
            None => Ok(()),
        }
    }

    /// Drops the padding behind each kernel, whose true length is that of the symbol with its name.
    fn trim_code(&self, program: &mut Program) -> Result<(), Malformed> {
        for symbol in self.symbols.iter() {
            if let Some(Place::Code { kernel }) = self.place(symbol.st_shndx(LE).0.into()) {
                let kernel = &mut program.kernels[kernel];
                let size = usize::try_from(symbol.st_size(LE)).unwrap_or(usize::MAX);
                let is_padding = |rest: &[u8]| rest.iter().all(|&byte| byte == 0);
                if self.symbols.symbol_name(LE, symbol)? == kernel.name.as_bytes()
                    && kernel.code.bytes.get(size..).is_some_and(is_padding)
                {
                    kernel.code.bytes.truncate(size);
                }
            }
        }
        Ok(())
    }

    fn place(&self, section: usize) -> Option<Place> {
        self.places.get(section).copied().flatten()
    }

    fn load_relocations(&self, program: &mut Program, table: &SectionHeader64<LittleEndian>) -> Result<(), Malformed> {
        let SectionIndex(patched) = table.info_link(LE);
        let Some(place) = self.place(patched) else { return Ok(()) };
        let plain = table.rel(LE, self.bytes)?.map_or(&[][..], |(entries, _)| entries);
        let with_addend = table.rela(LE, self.bytes)?.map_or(&[][..], |(entries, _)| entries);
        let entries = (plain.iter().map(|entry| (entry.r_offset.get(LE), entry.r_info.get(LE), 0))).chain(
            with_addend.iter().map(|entry| (entry.r_offset.get(LE), entry.r_info.get(LE), entry.r_addend.get(LE))),
        );
        for (offset, info, addend) in entries {
            if self.symbols.symbol_name(LE, self.symbols.symbol(SymbolIndex((info >> 32) as usize))?)? == PAYLOAD_SHIFT
            {
                continue;
            }
            let (segment, start) = match place {
                Place::Code { kernel } => (&mut program.kernels[kernel].code, 0),
                Place::Data { segment, start } => (segment_mut(program, segment), start),
            };
            let mut relocation = self.relocation(offset.saturating_add(start as u64), info, addend)?;
            if let Place::Data { .. } = place {
                relocation.addend = relocation.addend.wrapping_add(addend_in_place(segment, &relocation));
            }
            segment.relocations.push(relocation);
        }
        Ok(())
    }

    fn relocation(&self, offset: u64, info: u64, addend: i64) -> Result<Relocation, Malformed> {
        let offset = u32::try_from(offset).map_err(|_| malformed("a relocation lies outside its section"))?;
        let (number, symbol) = (info as u32, self.symbols.symbol(SymbolIndex((info >> 32) as usize))?);
        let kind = RELOCATION_TYPES.iter().find(|&&(_, known)| known == number);
        let &(kind, _) = kind.ok_or_else(|| malformed(format!("relocation type {number} is not supported")))?;
        let Some(Place::Data { segment, start }) = self.place(symbol.st_shndx(LE).0.into()) else {
            let name = String::from_utf8_lossy(self.symbols.symbol_name(LE, symbol)?);
            return Err(malformed(format!("it refers to `{name}`, which is not in its data")));
        };
        let addend = addend.wrapping_add_unsigned(symbol.st_value(LE)).wrapping_add_unsigned(start as u64);
        Ok(Relocation::new(offset, kind, segment, addend))
    }
}

/// In data, the runtime adds the address to what is there; in code it overwrites.
fn addend_in_place(segment: &Segment, relocation: &Relocation) -> i64 {
    let bytes = segment.bytes.get(relocation.range()).unwrap_or_default();
    let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
    if relocation.kind == RelocationKind::High32 { value << 32 } else { value }
}

fn segment_named(table: &[(SegmentId, &str)], section: &[u8]) -> Option<SegmentId> {
    table.iter().find(|(_, name)| name.as_bytes() == section).map(|&(id, _)| id)
}

fn segment_mut(program: &mut Program, id: SegmentId) -> &mut Segment {
    match id {
        SegmentId::Constants => &mut program.constants,
        SegmentId::Globals => &mut program.globals,
        SegmentId::Strings => &mut program.strings,
    }
}
