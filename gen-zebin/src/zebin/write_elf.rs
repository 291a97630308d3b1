//! Writes the ELF file.
//!
//! `object`'s `Encoder` writes the records, and this module places them. Its `Writer` would do both, but it makes one
//! string table for sections and another for symbols, and our files have one for both.

use alloc::string::String;
use alloc::vec::Vec;

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::{LittleEndian, U32, bytes_of, elf};

use super::*;
use crate::{Error, Program, Segment, SegmentId};

/// The instruction prefetcher reads past the end of the code. Intel's runtime allows for this much.
const PREFETCH_BYTES: usize = 512;
/// Each kernel takes up to two sections, and section numbers from 0xff00 are reserved.
const MAX_KERNELS: usize = 32_000;
/// The string table is written last, but has the first number, so that other sections can refer to it.
const STRING_SECTION: u32 = 1;
/// Relocations are of the kind `Rela`.
const HAS_ADDENDS: bool = true;
const MACHINE: elf::Machine = elf::Machine(MACHINE_INTEL_GT);

impl Program {
    /// The program as a zebin. The same program always gives the same bytes.
    ///
    /// Intel's runtime loads it on every product of the target's core family where all of them run the code, and
    /// otherwise on the product that the target names.
    ///
    /// # Errors
    /// If [`Program::check`] fails, or there are more than 32,000 kernels.
    pub fn to_zebin(&self) -> Result<Vec<u8>, Error> {
        self.check()?;
        if let Some(kernel) = self.kernels.get(MAX_KERNELS) {
            return Err(Error::kernel(&kernel.name, "a zebin holds at most 32,000 kernels"));
        }
        let mut info = String::with_capacity(8192 * self.kernels.len());
        write_info::write(&mut info, self);
        let code: usize = self.kernels.iter().map(|kernel| kernel.code.bytes.len() + PREFETCH_BYTES).sum();
        let mut file = File::new(1024 + code + info.len() + self.constants.bytes.len() + self.globals.bytes.len());
        file.code_and_data(self);
        let source = [
            (SPIRV, SECTION_TYPE_SPIRV, &self.spirv[..]),
            (BUILD_OPTIONS, SECTION_TYPE_MISC, self.build_options.as_bytes()),
        ];
        for (name, ty, content) in source.into_iter().filter(|(.., content)| !content.is_empty()) {
            file.section([name, ""], header(elf::SectionType(ty)), content);
        }
        file.section([".ze_info", ""], header(elf::SectionType(SECTION_TYPE_ZE_INFO)), info.as_bytes());
        file.section([NOTES, ""], header(elf::SHT_NOTE), &notes(self.target));
        Ok(file.finish())
    }
}

fn encoder() -> Encoder<LittleEndian> {
    let is_64_bit = true;
    Encoder::new(LittleEndian, is_64_bit, MACHINE)
}

fn header(sh_type: elf::SectionType) -> SectionHeader {
    SectionHeader { sh_type, ..SectionHeader::default() }
}

/// A section's name, as a prefix and the rest.
type Name<'a> = [&'a str; 2];

/// A file under construction.
struct File {
    bytes: Vec<u8>,
    /// The headers of the sections that follow the string table.
    sections: Vec<SectionHeader>,
    strings: Vec<u8>,
    symbols: Vec<u8>,
}

impl File {
    fn new(capacity: usize) -> Self {
        let (mut bytes, mut symbols) = (Vec::with_capacity(capacity), Vec::with_capacity(128));
        bytes.resize(encoder().file_header_size() as usize, 0);
        encoder().null_symbol(&mut symbols);
        let mut strings = Vec::with_capacity(256);
        strings.push(0);
        Self { bytes, sections: Vec::with_capacity(8), strings, symbols }
    }

    fn code_and_data(&mut self, program: &Program) {
        let mut segments = Vec::new();
        for kernel in &program.kernels {
            let (name, code) = ([TEXT_PREFIX, kernel.name.as_str()], &kernel.code);
            let padding = if code.bytes.ends_with(&[0; PREFETCH_BYTES]) { 0 } else { PREFETCH_BYTES };
            let section = self.segment(name, elf::SHF_ALLOC | elf::SHF_EXECINSTR, code, padding);
            self.symbol(&kernel.name, elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_FUNC), section, code);
            segments.push((name, section, code));
        }
        let data = || DATA_SECTIONS.into_iter().filter(|&(id, _)| !program.segment(id).bytes.is_empty());
        for (id, name) in data() {
            let flags = if id == SegmentId::Globals { elf::SHF_ALLOC | elf::SHF_WRITE } else { elf::SHF_ALLOC };
            let segment = program.segment(id);
            let section = self.segment([name, ""], flags, segment, 0);
            self.symbol(name, elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_OBJECT), section, segment);
            segments.push(([name, ""], section, segment));
        }
        let first_global = program.kernels.len() as u32 + 1;
        let symbol_table = self.symbol_table(first_global);
        let symbol_of = |id| first_global + data().take_while(|&(other, _)| other != id).count() as u32;
        for (name, section, segment) in segments.into_iter().filter(|(.., segment)| !segment.relocations.is_empty()) {
            let sh_entsize = encoder().rel_size(HAS_ADDENDS);
            let header = SectionHeader { sh_link: symbol_table, sh_info: section, sh_entsize, ..header(elf::SHT_RELA) };
            self.section([".rela", &name.concat()], header, &relocations(segment, symbol_of));
        }
    }

    fn symbol_table(&mut self, first_global: u32) -> u32 {
        let (symbols, sh_entsize) = (core::mem::take(&mut self.symbols), encoder().sym_size());
        let header =
            SectionHeader { sh_link: STRING_SECTION, sh_info: first_global, sh_entsize, ..header(elf::SHT_SYMTAB) };
        self.section([".symtab", ""], header, &symbols)
    }

    /// Adds a segment with zeros under its relocations, since the runtime adds an address to what it finds in data.
    fn segment(&mut self, name: Name<'_>, sh_flags: elf::SectionFlags, segment: &Segment, padding: usize) -> u32 {
        let start = self.append(&segment.bytes);
        for relocation in &segment.relocations {
            self.bytes[start..][relocation.range()].fill(0);
        }
        self.bytes.resize(self.bytes.len() + padding, 0);
        self.close(name, SectionHeader { sh_flags, ..header(elf::SHT_PROGBITS) }, start)
    }

    fn section(&mut self, name: Name<'_>, header: SectionHeader, content: &[u8]) -> u32 {
        let start = self.append(content);
        self.close(name, header, start)
    }

    /// Adds aligned bytes, and gives their offset.
    fn append(&mut self, content: &[u8]) -> usize {
        let start = self.bytes.len().next_multiple_of(8);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(content);
        start
    }

    /// Makes a section of the bytes from `start` on, and gives its number.
    fn close(&mut self, name: Name<'_>, header: SectionHeader, start: usize) -> u32 {
        let (sh_name, sh_size) = (self.string(name), (self.bytes.len() - start) as u64);
        self.sections.push(SectionHeader { sh_name, sh_offset: start as u64, sh_size, ..header });
        STRING_SECTION + self.sections.len() as u32
    }

    fn string(&mut self, parts: Name<'_>) -> u32 {
        let offset = self.strings.len() as u32;
        parts.iter().for_each(|part| self.strings.extend_from_slice(part.as_bytes()));
        self.strings.push(0);
        offset
    }

    /// Adds a symbol that covers a segment.
    fn symbol(&mut self, name: &str, st_info: elf::SymbolInfo, section: u32, segment: &Segment) {
        let symbol = Sym {
            section: Some(section),
            st_name: self.string([name, ""]),
            st_info,
            st_other: elf::SymbolOther::default(),
            st_shndx: elf::SHN_UNDEF,
            st_value: 0,
            st_size: segment.bytes.len() as u64,
        };
        encoder().symbol(&mut self.symbols, &symbol);
    }

    fn string_table(&mut self) -> SectionHeader {
        let sh_name = self.string([".strtab", ""]);
        let strings = core::mem::take(&mut self.strings);
        let (sh_offset, sh_size) = (self.append(&strings) as u64, strings.len() as u64);
        SectionHeader { sh_name, sh_offset, sh_size, ..header(elf::SHT_STRTAB) }
    }

    /// Adds the string table and the headers.
    fn finish(mut self) -> Vec<u8> {
        let strings = self.string_table();
        let layout = FileHeaderLayout {
            e_shoff: self.append(&[]) as u64,
            section_num: STRING_SECTION + 1 + self.sections.len() as u32,
            shstrtab_index: STRING_SECTION,
            ..FileHeaderLayout::default()
        };
        encoder().null_section_header(&mut self.bytes, &layout);
        for section in [&strings].into_iter().chain(&self.sections) {
            encoder().section_header(&mut self.bytes, section);
        }
        let header = FileHeader { abi_version: 1, e_type: elf::ET_REL, e_machine: MACHINE, ..FileHeader::default() };
        let written = encoder().file_header(&mut self.bytes.as_mut_slice(), &header, &layout);
        debug_assert!(written.is_ok(), "only program headers can be too many, and there are none");
        self.bytes
    }
}

fn relocations(segment: &Segment, symbol_of: impl Fn(SegmentId) -> u32) -> Vec<u8> {
    let mut out = Vec::with_capacity(128);
    for relocation in &segment.relocations {
        let kind = RELOCATION_TYPES.iter().find(|(kind, _)| *kind == relocation.kind).map_or(0, |&(_, number)| number);
        let entry = Rel {
            r_offset: relocation.offset.into(),
            r_sym: symbol_of(relocation.segment),
            r_type: elf::RelocationType(kind),
            r_addend: relocation.addend,
        };
        encoder().relocation(&mut out, HAS_ADDENDS, &entry);
    }
    out
}

fn notes(target: Target) -> Vec<u8> {
    let mut out = Vec::with_capacity(128);
    for (kind, value) in compatibility(target) {
        let value = value.to_le_bytes();
        let header = elf::NoteHeader64 {
            n_namesz: U32::new(LittleEndian, NOTE_OWNER.len() as u32),
            n_descsz: U32::new(LittleEndian, value.len() as u32),
            n_type: U32::new(LittleEndian, elf::NoteType(kind)),
        };
        [bytes_of(&header), NOTE_OWNER, &value].iter().for_each(|part| out.extend_from_slice(part));
    }
    out
}
