//! Prints one instruction in IGA's syntax.

use gen_isa::{
    CondMod, Descriptor, Format, Instruction, Opcode, Operand, Options, Place, Region, SendInfo, Swizzle, Target,
    Token, Type,
};

use super::immediate::push_value;
use super::line::{Line, Word, numbers, push_decimal, push_hex, words};
use super::names::{COMPONENTS, arf_name, may_have_function, receivers};
use crate::binary::{always_states_length, table, ternary_region};

/// For JIP and UIP, the offset that names the label to print in place of a number.
pub(super) type Labels = [Option<usize>; 2];

/// Where the mnemonic, the destination and each source start in a listing, a byte each.
const COLUMNS: u64 = u64::from_le_bytes([8, 32, 48, 68, 88, 0, 0, 0]);

/// The text of a region, in parts that each fit a word.
#[inline(always)]
const fn region_words(region: Region) -> [Word; 4] {
    let rows = if let Some(vertical) = region.vertical() { Word::decimal(vertical).then(b';') } else { Word::new("") };
    [Word::new("<"), rows, Word::decimal(region.width()).then(b','), Word::decimal(region.horizontal()).then(b'>')]
}

/// By [`Region::index`]: the text of a source's region in two words, and of a destination's.
const REGIONS: &[[Word; 3]; 256] = &table!(index < 256 => match Region::from_index(index as u8) {
    Some(region) => {
        let [open, rows, width, horizontal] = region_words(region);
        [open.followed_by(rows), width.followed_by(horizontal), stride_word(region)]
    }
    None => [Word::new(""); 3],
}, [Word::new(""); 3]);

#[inline(never)]
const fn stride_word(region: Region) -> Word {
    Word::new("<").followed_by(Word::decimal(if let Some(stride) = region.stride(32) { stride } else { 0 })).then(b'>')
}

/// Appends to a line, which is several times faster than `core::fmt`.
pub(super) struct Printer<'l> {
    target: Target,
    out: Line<'l>,
    line_start: usize,
    /// The columns that are still to come on this line, the next in the lowest byte.
    columns: u64,
}

impl<'l> Printer<'l> {
    /// Prints with single spaces.
    #[inline]
    pub(super) fn new(target: Target, out: Line<'l>) -> Self {
        Self { target, line_start: out.len(), out, columns: 0 }
    }

    /// Prints in the columns of a listing.
    #[inline]
    pub(super) fn aligned(target: Target, out: Line<'l>) -> Self {
        Self { columns: COLUMNS, ..Self::new(target, out) }
    }

    #[inline]
    pub(super) fn finish(self) -> Line<'l> {
        self.out
    }

    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    #[inline(always)]
    fn char(&mut self, character: char) -> &mut Self {
        self.out.push(character);
        self
    }

    #[inline(always)]
    fn word(&mut self, word: Word) -> &mut Self {
        self.out.push_word(word);
        self
    }

    #[inline(always)]
    fn number(&mut self, value: impl Into<i64>) -> &mut Self {
        push_decimal(&mut self.out, value.into());
        self
    }

    /// Separates two fields of the line.
    #[inline(always)]
    fn gap(&mut self) -> &mut Self {
        let column = self.line_start + usize::from(self.columns as u8);
        self.columns >>= u8::BITS;
        self.out.pad_to(column.max(self.out.len() + 1));
        self
    }

    #[inline(never)]
    pub(super) fn instruction(&mut self, instruction: &Instruction, labels: &Labels) {
        self.predicate(instruction);
        if self.columns != 0 || self.out.len() != self.line_start {
            self.gap();
        }
        self.mnemonic(instruction);
        match instruction.opcode.format() {
            // Most instructions are these. Each arm is a copy of the code without what does not concern it.
            Format::Binary if instruction.opcode != Opcode::Math => {
                self.destination(instruction, false);
                self.source(instruction, 0, true);
                self.source(instruction, 1, true);
            }
            Format::Unary if instruction.opcode != Opcode::Movi => {
                self.destination(instruction, false);
                self.source(instruction, 0, true);
            }
            _ => self.operands(instruction, labels),
        }
        self.options(instruction);
    }

    #[inline(never)]
    fn operands(&mut self, instruction: &Instruction, labels: &Labels) {
        match instruction.opcode.format() {
            Format::Unary | Format::Binary | Format::Ternary => self.arithmetic(instruction),
            Format::Matrix => self.matrices(instruction),
            Format::Branch => self.branch(instruction, *labels),
            Format::Sync => self.sync(instruction),
            _ => instruction.send_info().into_iter().for_each(|info| self.send(instruction, info)),
        }
    }

    fn flag(&mut self, instruction: &Instruction) -> &mut Self {
        let flag = instruction.state.flag;
        self.char('f').number(flag.register()).char('.').number(flag.half())
    }

    #[inline(always)]
    fn predicate(&mut self, instruction: &Instruction) {
        match instruction.state.is_predicated() {
            true => self.flag_test(instruction),
            false => {
                _ = self.word(const { &[Word::new(""), Word::new("(W)")] }[usize::from(instruction.state.no_mask)])
            }
        }
    }

    #[inline(never)]
    fn flag_test(&mut self, instruction: &Instruction) {
        let state = instruction.state;
        self.text(if state.no_mask { "(W&" } else { "(" }).text(if state.invert { "~" } else { "" }).flag(instruction);
        if !state.predicate.name().is_empty() {
            self.char('.').text(state.predicate.name());
        }
        self.char(')');
    }

    #[inline(always)]
    fn mnemonic(&mut self, instruction: &Instruction) {
        let (opcode, state) = (instruction.opcode, instruction.state);
        self.word(words!("", Opcode)[opcode as usize]);
        if may_have_function(opcode) || instruction.options.has(Options::BRANCH_CONTROL) {
            self.function(instruction);
        }
        let width_is_implied = matches!(opcode.format(), Format::Nullary | Format::Sync) || opcode == Opcode::Jmpi;
        if !width_is_implied || state.width != 1 || state.offset != 0 {
            self.word(numbers!(" (", "")[usize::from(state.width)])
                .word(numbers!("|M", ")")[usize::from(state.offset)]);
        }
        if let Some(condition) = instruction.cond_mod {
            self.condition(condition, instruction);
        }
    }

    #[inline(never)]
    fn condition(&mut self, condition: CondMod, instruction: &Instruction) {
        self.char(' ').word(words!("(", CondMod)[condition as usize]).char(')').flag(instruction);
    }

    /// What follows the dot in a mnemonic, for the opcodes that have one.
    #[inline(never)]
    fn function(&mut self, instruction: &Instruction) {
        let receiver = instruction.send_info().filter(|_| self.target.has_software_scoreboard());
        let function = (instruction.math_function().map(|function| function.name()))
            .or(instruction.sync_function().map(|function| function.name()))
            .or(receiver.map(|info| receivers(self.target)[usize::from(info.sfid.number() & 15)]))
            .or(instruction.options.has(Options::BRANCH_CONTROL).then_some("b"));
        if let Some(function) = function {
            self.char('.').text(function);
        } else if instruction.opcode == Opcode::Bfn {
            push_hex(&mut self.char('.').out, instruction.control().into(), 2);
        } else if instruction.opcode.format() == Format::Matrix {
            self.text(".8x").number(instruction.control());
        }
    }

    /// A register without its subregister.
    fn register(&mut self, place: Place) -> &mut Self {
        match place {
            Place::Grf { number, .. } => self.char('r').number(number),
            Place::Arf { register, .. } => match arf_name(self.target, register) {
                (name, Some(index)) => self.text(name).number(index),
                (name, None) => self.text(name),
            },
            Place::Indirect { address, offset: 0 } => self.text("r[a0.").number(address).char(']'),
            Place::Indirect { address, offset } => {
                self.text("r[a0.").number(address).char(',').number(offset).char(']')
            }
            Place::Imm(_) => self,
        }
    }

    /// A register with its subregister. An offset that is no whole number of elements is given in bytes, as `.3b`.
    #[inline(always)]
    fn place(&mut self, operand: &Operand) -> &mut Self {
        match u8::try_from(operand.number()) {
            Ok(number) if operand.is_grf() && operand.byte_offset() == 0 => {
                self.word(numbers!("r", ".0")[usize::from(number)])
            }
            _ => self.any_place(operand),
        }
    }

    #[inline(never)]
    fn any_place(&mut self, operand: &Operand) -> &mut Self {
        let (place, ty) = (operand.place(self.target), operand.ty());
        match place {
            Place::Grf { number, byte } => self.char('r').number(number).subregister(byte, ty),
            Place::Arf { register, byte: 0 } if arf_name(self.target, register).1.is_none() => self.register(place),
            Place::Arf { byte, .. } => self.register(place).subregister(byte, ty),
            Place::Imm(_) => self.subregister(0, ty),
            _ => self.register(place),
        }
    }

    #[inline(always)]
    fn subregister(&mut self, byte: u8, ty: Type) -> &mut Self {
        match byte {
            0 => self.text(".0"),
            _ if byte.trailing_zeros() >= ty.log2_bytes() => {
                self.char('.').number((8 * u32::from(byte)) >> ty.bits().ilog2())
            }
            _ => self.char('.').number(byte).char('b'),
        }
    }

    #[inline(always)]
    fn ty(&mut self, operand: &Operand) -> &mut Self {
        self.word(words!(":", Type)[operand.ty() as usize])
    }

    fn macro_register(&mut self, operand: &Operand) -> &mut Self {
        match operand.mme() {
            Some(index) => self.register(operand.place(self.target)).text(".mme").number(index),
            None => self.register(operand.place(self.target)).text(".nomme"),
        }
    }

    #[inline(always)]
    fn destination(&mut self, instruction: &Instruction, is_macro: bool) {
        let dst = &instruction.dst;
        self.gap();
        if instruction.state.saturate {
            self.text("(sat)");
        }
        if is_macro {
            self.macro_register(dst).ty(dst);
            return;
        }
        let [.., stride] = REGIONS[usize::from(dst.region().index())];
        self.place(dst).word(if stride.is_empty() { stride_word(dst.region()) } else { stride });
        if !dst.is_align1() {
            self.write_mask(dst.write_mask());
        }
        self.ty(dst);
    }

    #[inline(never)]
    fn write_mask(&mut self, mask: u8) {
        if mask != 0xf {
            self.char('.').text(if mask == 0 { "0" } else { "" });
            (0..4).filter(|index| mask >> index & 1 != 0).for_each(|index| _ = self.char(COMPONENTS[index]));
        }
    }

    #[inline(always)]
    fn region(&mut self, region: Region) {
        match REGIONS[usize::from(region.index())] {
            [first, ..] if first.is_empty() => self.any_region(region),
            [first, second, _] => _ = self.word(first).word(second),
        }
    }

    #[inline(never)]
    fn any_region(&mut self, region: Region) {
        region_words(region).into_iter().for_each(|word| _ = self.word(word));
    }

    /// The short forms of a three-source instruction: `<vertical;horizontal>`, and for the third `<horizontal>`.
    fn ternary_region(&mut self, region: Region, index: usize, lanes: u8) {
        let exact = region.vertical().filter(|&vertical| ternary_region(vertical, region.horizontal()) == region);
        let is_stated = exact.is_some_and(|vertical| vertical != 1 || self.target.has_software_scoreboard());
        let (vertical, horizontal) = match (exact, region.stride(lanes)) {
            (_, Some(stride)) if index == 2 => {
                self.char('<').number(stride).char('>');
                return;
            }
            (Some(vertical), _) if is_stated && index < 2 => (vertical, region.horizontal()),
            (_, Some(stride)) => (if stride == 0 { 0 } else { 8 }, stride),
            _ => return self.region(region),
        };
        self.char('<').number(vertical).char(';').number(horizontal).char('>');
    }

    /// `has_full_region` tells that the instruction is known to be neither a macro nor of three sources.
    #[inline(always)]
    fn source(&mut self, instruction: &Instruction, index: usize, has_full_region: bool) {
        let source = &instruction.src[index];
        self.gap();
        if source.is_plain_grf() && has_full_region {
            self.place(source).region(source.region());
        } else if let Some(bits) = source.imm_bits().filter(|_| source.is_plain_imm()) {
            push_value(&mut self.out, bits, source.ty());
        } else {
            self.any_source(instruction, source, index);
        }
        self.ty(source);
    }

    #[inline(never)]
    fn any_source(&mut self, instruction: &Instruction, source: &Operand, index: usize) {
        if source.is_negated() && matches!(instruction.opcode, Opcode::Rol | Opcode::Ror) {
            // IGC sets this bit on Gen11, but IGA neither prints nor accepts it.
            self.text("/*-*/");
        } else if source.is_negated() {
            self.char(if instruction.opcode.is_logic() && self.target.has_logic_not_modifier() { '~' } else { '-' });
        }
        if source.is_abs() {
            self.text("(abs)");
        }
        if let Some(bits) = source.imm_bits() {
            push_value(&mut self.out, bits, source.ty());
        } else if instruction.is_macro() {
            self.macro_register(source);
        } else {
            self.place(source);
            match instruction.opcode.format() {
                Format::Ternary => self.ternary_region(source.region(), index, instruction.state.width),
                _ => self.region(source.region()),
            }
        }
        self.swizzle(source.swizzle());
    }

    /// A source outside any instruction, with its full region. `-` would be an immediate's sign, so `~` negates one.
    pub(super) fn lone_source(&mut self, source: &Operand) {
        if source.is_negated() {
            self.char(if source.is_imm() { '~' } else { '-' });
        }
        self.text(if source.is_abs() { "(abs)" } else { "" });
        match (source.imm_bits(), source.mme()) {
            (Some(bits), _) => push_value(&mut self.out, bits, source.ty()),
            (None, Some(_)) => self.macro_register(source).region(source.region()),
            (None, None) => self.place(source).region(source.region()),
        }
        self.swizzle(source.swizzle()).ty(source);
    }

    #[inline(always)]
    fn swizzle(&mut self, swizzle: Swizzle) -> &mut Self {
        if swizzle != Swizzle::XYZW {
            self.char('.');
            (0..4).for_each(|index| _ = self.char(COMPONENTS[usize::from(swizzle.component(index))]));
        }
        self
    }

    fn arithmetic(&mut self, instruction: &Instruction) {
        self.destination(instruction, instruction.is_macro());
        (0..instruction.source_count()).for_each(|index| self.source(instruction, index, false));
        if instruction.opcode == Opcode::Movi && self.target.has_align1_ternary() {
            self.gap().text("null<0;1,0>:ud");
        }
    }

    fn matrices(&mut self, Instruction { dst, src: [sum, b, a], .. }: &Instruction) {
        for (matrix, with_subregister) in [(dst, false), (sum, false), (b, false), (a, true)] {
            self.gap();
            match (matrix.byte_in_register(self.target), with_subregister) {
                (0, false) => self.register(matrix.place(self.target)),
                _ => self.place(matrix),
            }
            .ty(matrix);
        }
    }

    /// An operand whose type is left out if it is the usual one.
    fn bare(&mut self, operand: &Operand, usual: Type, with_subregister: bool) {
        self.gap();
        if with_subregister || operand.byte_in_register(self.target) != 0 {
            self.place(operand);
        } else {
            self.register(operand.place(self.target));
        }
        if operand.ty() != usual {
            self.ty(operand);
        }
    }

    fn send(&mut self, instruction: &Instruction, info: SendInfo) {
        let is_gen12 = self.target.has_software_scoreboard();
        let is_split = is_gen12 || matches!(instruction.opcode, Opcode::Sends | Opcode::Sendsc);
        if instruction.options.has(Options::ALIGN16) {
            self.destination(instruction, false);
            self.source(instruction, 0, true);
        } else {
            let untyped = |operand: &Operand, drop: bool| if drop { operand.with_type(Type::UD) } else { *operand };
            self.bare(&untyped(&instruction.dst, is_gen12), Type::UD, false);
            self.columns = 0;
            if instruction.gathers_payload() && self.target.has_gather_send() {
                self.text(" r[s0.").number(instruction.src[0].byte_offset()).char(']');
                return self.descriptors(info, 0);
            }
            self.bare(&untyped(&instruction.src[0], is_split), Type::UD, false);
        }
        if is_split {
            self.bare(&instruction.src[1].with_type(Type::UD), Type::UD, false);
        }
        // Up to Gen11 the text has the receiver and the end of the thread in the extended descriptor. From Xe-HPG it has
        // the second length outside it.
        let toggled = match info.src1_registers().filter(|_| self.target.has_load_store_cache()) {
            Some(length) => (self.char(':').number(length), length << 6).1,
            None if is_gen12 => 0,
            None => u32::from(info.sfid.number()) | u32::from(info.end_of_thread) << 5,
        };
        self.descriptors(info, toggled);
    }

    fn descriptors(&mut self, info: SendInfo, toggled: u32) {
        let stated = info.stated_ex_desc().map_or(0, |word| word ^ toggled).into();
        self.char(' ');
        match info.ex_desc {
            Descriptor::Imm(_) => push_hex(&mut self.out, stated, 1),
            Descriptor::Address(dword) if stated == 0 => _ = self.text("a0.").number(dword),
            Descriptor::Address(dword) => {
                push_hex(&mut self.out, stated, 1);
                self.text(":a0.").number(dword);
            }
        }
        match info.desc {
            Descriptor::Imm(word) => push_hex(&mut self.char(' ').out, word.into(), 8),
            Descriptor::Address(dword) => _ = self.text(" a0.").number(dword),
        }
    }

    fn branch(&mut self, instruction: &Instruction, labels: Labels) {
        let opcode = instruction.opcode;
        if matches!(opcode, Opcode::Call | Opcode::Calla) {
            self.bare(&instruction.dst, Type::D, true);
        }
        if !instruction.src[0].is_null() || opcode == Opcode::Ret {
            self.bare(&instruction.src[0], Type::D, true);
            self.text(if opcode == Opcode::Brc { " null" } else { "" });
            return;
        }
        let offsets = [instruction.jip(), instruction.uip()];
        for (offset, label) in offsets.into_iter().zip(labels).take(1 + usize::from(opcode.has_uip(self.target))) {
            match label {
                Some(label) => self.gap().char('L').number(label as i64),
                None => self.gap().number(offset),
            };
        }
    }

    fn sync(&mut self, instruction: &Instruction) {
        let (source, count) = (&instruction.src[0], self.target.with_register_count(u32::MAX).token_count());
        match source.imm_bits() {
            Some(id) if instruction.sync_function() == Some(gen_isa::SyncFn::Barrier) && source.ty() == Type::UD => {
                push_value(&mut self.gap().out, id, Type::UD);
            }
            Some(tokens @ 1..) if source.ty() == Type::UD && tokens >> count == 0 => {
                let mut separator = '(';
                self.gap();
                for token in (0..count).filter(|token| tokens >> token & 1 != 0) {
                    self.char(core::mem::replace(&mut separator, ',')).char('$').number(token);
                }
                self.char(')');
            }
            None if instruction.opcode == Opcode::Sync && source.is_null() => _ = self.gap().text("null"),
            _ => self.source(instruction, 0, true),
        }
    }

    /// What comes before an option, in a list that begins at `start`.
    #[inline(always)]
    fn option(&mut self, start: usize) -> &mut Self {
        if self.out.len() == start { self.text(" {") } else { self.char(',') }
    }

    #[inline(always)]
    fn options(&mut self, instruction: &Instruction) {
        let (start, swsb) = (self.out.len(), &instruction.swsb);
        if instruction.options == Options::COMPACTED && !instruction.state.acc_write && !instruction.opcode.is_send() {
            self.text(" {Compacted");
        } else if instruction.options != Options::NONE || instruction.state.acc_write || instruction.opcode.is_send() {
            self.named_options(instruction);
        }
        if swsb.distance != 0 {
            self.option(start);
            swsb.pipes.prefix().chars().for_each(|letter| _ = self.char(letter));
            self.word(numbers!("@", "")[usize::from(swsb.distance)]);
        }
        if let Some(token) = swsb.token {
            self.option(start).word(numbers!("$", "")[usize::from(token.id())]);
            match token {
                Token::Set(_) => {}
                Token::Src(_) => _ = self.text(".src"),
                Token::Dst(_) => _ = self.text(".dst"),
            }
        }
        if self.out.len() != start {
            self.char('}');
        }
    }

    #[inline(never)]
    fn named_options(&mut self, instruction: &Instruction) {
        let (start, target) = (self.out.len(), self.target);
        if instruction.state.acc_write {
            self.option(start).text("AccWrEn");
        }
        if instruction.ends_thread() {
            self.option(start).text("EOT");
        }
        if instruction.send_info().is_some_and(|it| it.ex_desc_bits.is_some() && !always_states_length(target, it.sfid))
        {
            self.option(start).text("ExBSO");
        }
        let options = instruction.options.with(Options::BRANCH_CONTROL, false);
        options.names().for_each(|name| _ = self.option(start).text(name));
    }
}
