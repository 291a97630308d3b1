//! Reads one instruction in IGA's syntax.

use core::ops::Range;

use gen_isa::{
    CondMod, Descriptor, ExecState, Flag, Format, Instruction, MathFn, Opcode, Operand, Options, Pipe, Pipes,
    Predicate, SendInfo, Sfid, SyncFn, Target, Token, Type,
};

use super::ParseError;
use super::cursor::{Cursor, Parsed};
use super::memo::{Memo, Role};
use super::names::{may_have_function, receivers};
use super::operand::drop_payload_regions;
use crate::binary::layout::{LAYOUTS, index_of};

/// Where the text names a label for JIP and for UIP.
pub(super) type LabelSpans = [Option<Range<usize>>; 2];

/// A name of up to eight bytes as one number.
const fn key(name: &[u8]) -> u64 {
    let (mut key, mut at) = (0, 0);
    while at < name.len() {
        key = key << 8 | name[at] as u64;
        at += 1;
    }
    if name.len() <= 8 { key } else { 0 }
}

const fn slot(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}

/// A hash table of the mnemonics, with linear probing.
const MNEMONICS: &[Option<(u64, Opcode)>; 256] = &{
    let (mut table, mut at) = ([None; 256], 0);
    while at < Opcode::ALL.len() {
        let key = key(Opcode::ALL[at].name().as_bytes());
        let mut free = slot(key);
        while table[free].is_some() {
            free = (free + 1) % table.len();
        }
        table[free] = Some((key, Opcode::ALL[at]));
        at += 1;
    }
    table
};

#[inline(always)]
fn opcode_named(name: &[u8]) -> Option<Opcode> {
    let wanted = key(name);
    let mut probes = (slot(wanted)..).map_while(|at| MNEMONICS[at % MNEMONICS.len()]);
    probes.find(|&(known, _)| known == wanted).map(|(_, opcode)| opcode)
}

/// Other names that IGA accepts for conditions.
const CONDITION_ALIASES: [(&str, CondMod); 8] = {
    use CondMod::*;
    [("e", Eq), ("z", Eq), ("ze", Eq), ("nz", Ne), ("g", Gt), ("l", Lt), ("o", Overflow), ("u", Unordered)]
};

/// Reads a text of one instruction, whose branch targets are byte offsets. [`super::assemble`] reads programs.
///
/// # Errors
/// The text is not one instruction in IGA's syntax.
pub fn parse(target: Target, text: &str) -> Result<Instruction, ParseError> {
    let mut cursor = Cursor::new(target, text);
    let mut labels = LabelSpans::default();
    cursor.separators();
    let mut instruction = Instruction::NOP;
    cursor.instruction(&mut instruction, &mut labels, &mut Memo::default())?;
    if let Some(span) = labels.into_iter().flatten().next() {
        return Err(ParseError::new(text, span, "a lone instruction has no labels: give a byte offset"));
    }
    cursor.separators();
    if cursor.is_done() { Ok(instruction) } else { Err(cursor.expected("the end of the text")) }
}

impl Cursor<'_> {
    /// Reads up to the end of the statement, into a `nop`. Gives where the instruction's own text ends.
    #[inline(always)]
    pub(super) fn instruction(
        &mut self,
        instruction: &mut Instruction,
        labels: &mut LabelSpans,
        memo: &mut Memo,
    ) -> Parsed<usize> {
        self.without_options(instruction, labels, memo)?;
        let mut end = self.position();
        self.blanks();
        // Most lists of options are this one.
        if self.eat_word("{Compacted}") {
            instruction.options = instruction.options | Options::COMPACTED;
            end = self.position();
        } else if self.eat(b'{') {
            self.aside(|cursor| cursor.options(instruction))?;
            end = self.position();
        }
        if instruction.opcode.is_send() {
            drop_payload_regions(instruction);
        }
        Ok(end)
    }

    /// Reads all but the options.
    #[inline(never)]
    fn without_options(
        &mut self,
        instruction: &mut Instruction,
        labels: &mut LabelSpans,
        memo: &mut Memo,
    ) -> Parsed<()> {
        let mut cursor = *self;
        cursor.predicate(&mut instruction.state)?;
        memo.head(&mut cursor, instruction, Self::head)?;
        match instruction.opcode.format() {
            Format::Unary | Format::Binary | Format::Ternary => cursor.arithmetic(instruction, memo)?,
            Format::Matrix => cursor.aside(|cursor| cursor.matrices(instruction))?,
            Format::Send => cursor.aside(|cursor| cursor.send(instruction, memo))?,
            Format::Branch => cursor.aside(|cursor| cursor.branch(instruction, labels))?,
            Format::Sync => instruction.src[0] = cursor.aside(|cursor| cursor.sync_source(instruction))?,
            _ => {}
        }
        self.rewind(cursor.position());
        Ok(())
    }

    /// Reads the mnemonic and the lanes.
    #[inline(never)]
    fn head(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        self.mnemonic(instruction)?;
        self.lanes(&mut instruction.state)
    }

    /// Reads a word and looks it up.
    #[inline(always)]
    fn named<T>(&mut self, what: &'static str, find: impl FnOnce(&[u8]) -> Option<T>) -> Parsed<T> {
        let (start, word) = (self.position(), self.word());
        match find(word) {
            Some(found) => Ok(found),
            None => Err(self.aside(|cursor| cursor.unknown(what, start, word))),
        }
    }

    #[cold]
    fn unknown(&self, what: &str, start: usize, word: &[u8]) -> ParseError {
        match word {
            [] => self.expected(&alloc::format!("the {what}")),
            _ => self.error_from(start, alloc::format!("unknown {what} `{}`", word.escape_ascii())),
        }
    }

    #[inline(never)]
    fn flag(&mut self) -> Parsed<Flag> {
        self.rare_blanks();
        let start = self.position();
        if !self.eat(b'f') {
            return Err(self.expected("a flag, such as `f0.0`"));
        }
        let register = self.small()?;
        let half = if self.peek_at(1).is_ascii_digit() && self.eat(b'.') { self.small()? } else { 0 };
        let index = 2 * u32::from(register) + u32::from(half);
        if half > 1 || index >= self.target.flag_count() {
            return Err(self.error_from(start, "unknown flag"));
        }
        Ok(Flag::from_index(index as u8))
    }

    /// NoMask and the predicate, in parentheses, if they are there.
    #[inline(always)]
    fn predicate(&mut self, state: &mut ExecState) -> Parsed<()> {
        if !self.eat(b'(') {
            return Ok(());
        }
        state.no_mask = self.eat_after_blanks(b'W');
        if !state.no_mask || self.eat_after_blanks(b'&') {
            self.aside(|cursor| cursor.flag_test(state))?;
        }
        self.expect(b')')?;
        self.blanks();
        Ok(())
    }

    /// Such as `~f0.1.any8h`.
    #[inline(never)]
    fn flag_test(&mut self, state: &mut ExecState) -> Parsed<()> {
        (state.invert, state.flag, state.predicate) = (self.eat_after_blanks(b'~'), self.flag()?, Predicate::Normal);
        if self.eat(b'.') {
            let find = |word: &[u8]| Predicate::ALL[2..].iter().find(|known| known.name().as_bytes() == word);
            state.predicate = *self.named("predicate", find)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn mnemonic(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        let start = self.position();
        let opcode = self.named("mnemonic", opcode_named)?;
        // As the decoder does, it takes what another part with this encoding has, and leaves that to the rules.
        if !opcode.exists_on(LAYOUTS[index_of(self.target)].target) {
            return Err(
                self.aside(|cursor| cursor.error_from(start, alloc::format!("{} has no `{opcode}`", cursor.target)))
            );
        }
        instruction.opcode = opcode;
        if may_have_function(opcode) {
            *instruction = self.aside(|cursor| cursor.function(opcode, instruction.state))?;
        }
        Ok(())
    }

    /// Reads what follows the dot in a mnemonic, for the opcodes that have one.
    #[inline(never)]
    fn function(&mut self, opcode: Opcode, state: ExecState) -> Parsed<Instruction> {
        let mut instruction = Instruction::new(opcode, state);
        if opcode == Opcode::Math {
            self.expect(b'.')?;
            let function = self.named("function", |word| match word {
                b"sqrt" => Some(MathFn::Sqrt),
                b"rsqrt" => Some(MathFn::Rsqrt),
                _ => MathFn::ALL.iter().copied().find(|known| known.name().as_bytes() == word),
            })?;
            instruction = Instruction::math(function, state, Operand::NONE, Operand::NONE, Operand::NONE);
        } else if opcode == Opcode::Sync {
            self.expect(b'.')?;
            let find = |word: &[u8]| SyncFn::ALL.iter().find(|known| known.name().as_bytes() == word);
            instruction = Instruction::sync(*self.named("function", find)?);
            instruction.state = state;
        } else if opcode.is_send() && self.target.has_software_scoreboard() {
            self.expect(b'.')?;
            let names = receivers(self.target);
            let number =
                self.named("receiver", |word| names.iter().position(|known| known.bytes().eq(word.iter().copied())))?;
            let zero = Descriptor::Imm(0);
            instruction = instruction.with_send_info(SendInfo::new(Sfid::from_number(number as u8), zero, zero));
        } else if opcode == Opcode::Bfn {
            self.expect(b'.')?;
            instruction = instruction.with_control(self.truth_table()?);
        } else if opcode.format() == Format::Matrix {
            if !self.eat_word(".8x") {
                return Err(self.expected("a depth of 8 and a number of rows, such as `.8x8`"));
            }
            instruction = instruction.with_control(self.small()?);
        } else if opcode.is_branch() && self.eat_word(".b") {
            instruction = instruction.with_options(Options::BRANCH_CONTROL);
        }
        Ok(instruction)
    }

    /// `(width|Moffset)`, or `(width)`, or nothing for width 1.
    #[inline(always)]
    fn lanes(&mut self, state: &mut ExecState) -> Parsed<()> {
        let start = self.position();
        self.eat(b' ');
        if !(self.eat_after_blanks(b'(') && (self.rare_blanks(), self.peek().is_ascii_digit()).1) {
            self.rewind(start);
            return Ok(());
        }
        state.width = self.small()?;
        if self.eat_after_blanks(b'|') {
            self.expect(b'M')?;
            state.offset = self.small()?;
        }
        self.expect(b')')
    }

    /// `(condition)flag` and `(sat)`, either of which may be missing.
    #[inline(never)]
    fn result_controls(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        if !self.looking_at("(sat") && self.eat(b'(') {
            self.condition(instruction)?;
            self.blanks();
        }
        instruction.state.saturate = self.eat_word("(sat)");
        self.rare_blanks();
        Ok(())
    }

    /// What follows the `(` of a condition.
    fn condition(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        let names = CondMod::ALL.iter().map(|&condition| (condition.name(), condition)).chain(CONDITION_ALIASES);
        let condition =
            self.named("condition", |word| names.clone().find(|(name, _)| name.bytes().eq(word.iter().copied())))?.1;
        self.expect(b')')?;
        let (flag_start, flag) = (self.position(), self.flag()?);
        if instruction.state.is_predicated() && flag != instruction.state.flag {
            return Err(self.error_from(flag_start, "the condition must use the predicate's flag"));
        }
        (instruction.cond_mod, instruction.state.flag) = (Some(condition), flag);
        Ok(())
    }

    #[inline(always)]
    fn arithmetic(&mut self, instruction: &mut Instruction, memo: &mut Memo) -> Parsed<()> {
        self.blanks();
        if self.peek() == b'(' {
            self.aside(|cursor| cursor.result_controls(instruction))?;
        }
        memo.operand(self, Role::DESTINATION, &mut instruction.dst, Self::typed_destination)?;
        let role = Role::source(instruction);
        for index in 0..instruction.source_count() {
            self.blanks();
            if !memo.recall(self, role, &mut instruction.src[index]) {
                instruction.src[index] =
                    self.aside(|cursor| memo.learn(cursor, role, |cursor| cursor.typed_source(instruction)))?;
            }
        }
        if instruction.opcode == Opcode::Movi && (self.blanks(), self.looking_at("null")).1 {
            self.aside(|cursor| cursor.bare_source(instruction, Type::UD))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn matrices(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        for matrix in [&mut instruction.dst].into_iter().chain(&mut instruction.src) {
            self.blanks();
            *matrix = self.typed_destination()?;
        }
        Ok(())
    }

    /// Whether a register, and not a label, starts here.
    fn at_register(&mut self) -> bool {
        self.blanks();
        let (start, word) = (self.position(), self.word());
        let is_general =
            matches!(word, [b'r', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit));
        let found = is_general || (self.peek() == b'.' && !word.is_empty());
        self.rewind(start);
        found
    }

    #[inline(never)]
    fn branch(&mut self, instruction: &mut Instruction, labels: &mut LabelSpans) -> Parsed<()> {
        let opcode = instruction.opcode;
        if matches!(opcode, Opcode::Call | Opcode::Calla) {
            instruction.dst = self.bare_destination(Type::D)?;
        }
        if opcode == Opcode::Ret || self.at_register() {
            instruction.src[0] = self.bare_source(instruction, Type::D)?.scalar();
            self.blanks();
            self.eat_word("null");
            return Ok(());
        }
        let mut offsets = [0; 2];
        for index in 0..1 + usize::from(opcode.has_uip(self.target)) {
            self.blanks();
            let start = self.position();
            if self.peek().is_ascii_alphabetic() || self.peek() == b'_' {
                labels[index] = Some(start..start + self.word().len());
            } else if matches!(self.peek(), b'0'..=b'9' | b'-' | b'+') {
                offsets[index] = self.signed()?;
            } else {
                return Err(self.expected("a label or a byte offset"));
            }
            self.optional_type()?;
        }
        *instruction = instruction.with_offsets(offsets[0], offsets[1]);
        Ok(())
    }

    fn token(&mut self) -> Parsed<u8> {
        let (start, id) = (self.position(), self.small()?);
        match self.target.with_register_count(u32::MAX).token_count() {
            count if u32::from(id) < count => Ok(id),
            0 => Err(self.error_from(start, alloc::format!("{} has no tokens", self.target))),
            count => Err(self.error_from(start, alloc::format!("tokens go from $0 to ${}", count - 1))),
        }
    }

    /// A source, or a list of tokens such as `($0,$3)`.
    #[inline(never)]
    fn sync_source(&mut self, instruction: &Instruction) -> Parsed<Operand> {
        self.blanks();
        if self.looking_at("(abs)") || !self.eat(b'(') {
            return self.bare_source(instruction, Type::UD);
        }
        let mut tokens = 0u32;
        while self.eat_after_blanks(b'$') {
            tokens |= 1 << self.token()?;
            self.eat_after_blanks(b',');
        }
        self.expect(b')').map(|()| tokens.into())
    }

    /// What precedes a distance, up to its `@`, if one is here.
    #[inline]
    fn pipes(&mut self) -> Option<Pipes> {
        if self.eat(b'@') {
            return Some(Pipes::Implied);
        } else if self.peek_at(1) != b'@' {
            return None;
        }
        let pipes =
            Pipe::ALL.map(Pipes::One).into_iter().chain([Pipes::All]).find(|pipes| self.eat_word(pipes.prefix()))?;
        self.eat(b'@').then_some(pipes)
    }

    /// What follows `{`.
    #[inline(never)]
    fn options(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        while !self.eat_after_blanks(b'}') {
            let start = self.position();
            let repeats = if self.eat_word("Compacted,") {
                instruction.options = instruction.options | Options::COMPACTED;
                continue;
            } else if let Some(pipes) = self.pipes() {
                instruction.swsb.pipes = pipes;
                core::mem::replace(&mut instruction.swsb.distance, self.small()?) != 0
            } else if self.eat(b'$') {
                let id = self.token()?;
                let token = if self.eat_word(".src") {
                    Token::Src(id)
                } else if self.eat_word(".dst") {
                    Token::Dst(id)
                } else {
                    Token::Set(id)
                };
                instruction.swsb.token.replace(token).is_some()
            } else {
                self.named("option", |word| set_option(instruction, word))?;
                false
            };
            if repeats {
                return Err(self.error_from(start, "an instruction has room for one distance and one token"));
            }
            self.eat_after_blanks(b',');
        }
        Ok(())
    }
}

fn set_option(instruction: &mut Instruction, name: &[u8]) -> Option<()> {
    match name {
        b"Compacted" => instruction.options = instruction.options | Options::COMPACTED,
        b"AccWrEn" => instruction.state.acc_write = true,
        b"NoMask" => instruction.state.no_mask = true,
        b"Align1" => {}
        b"ExBSO" => _ = instruction.send_info()?.ex_desc_bits?,
        b"Uncompacted" => instruction.options = instruction.options | Options::NO_COMPACT,
        b"EOT" => *instruction = instruction.with_send_info(instruction.send_info()?.ending_thread()),
        _ => {
            instruction.options =
                instruction.options | Options::named(name).filter(|&it| it != Options::BRANCH_CONTROL)?
        }
    }
    Some(())
}
