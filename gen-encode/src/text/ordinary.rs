//! A shortcut for most lines of a listing: arithmetic on general registers and integers, spelt as the printers spell
//! it. It reads from a window of fixed size, which needs no bounds checks, and leaves all else, errors included, to the
//! general reader. A test compares the two.

use gen_isa::{CondMod, ExecState, Flag, Format, Instruction, Opcode, Operand, Predicate, Region, Target, Type};

use super::cursor::type_named;
use super::parse::opcode_named;
use crate::binary::ternary_region;

/// The bytes that must be left in the text for the shortcut to apply.
pub(super) const WINDOW: usize = 256;

struct Window<'a> {
    bytes: &'a [u8; WINDOW],
    at: usize,
    register_bytes: u32,
}

/// The instruction at the start of `bytes`, up to any options, and its length.
#[inline]
pub(super) fn instruction(target: Target, bytes: &[u8; WINDOW]) -> Option<(Instruction, usize)> {
    let mut window = Window { bytes, at: 0, register_bytes: target.register_bytes() };
    let mut instruction = window.head(target)?;
    let is_ternary = instruction.opcode.format() == Format::Ternary;
    instruction.dst = window.destination()?;
    for index in 0..instruction.source_count() {
        instruction.src[index] = window.source(is_ternary, index)?;
    }
    (window.at < WINDOW).then_some((instruction, window.at))
}

impl Window<'_> {
    /// Past the window's end this wraps round, and [`instruction`] drops the result.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.bytes[self.at % WINDOW]
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek() == byte).then(|| self.at += 1)
    }

    /// The next eight bytes, the first lowest.
    #[inline(always)]
    fn chunk(&self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.bytes.get(self.at..)?.first_chunk()?))
    }

    #[inline(always)]
    fn spaces(&mut self) -> Option<()> {
        loop {
            let count = (self.chunk()? ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
            self.at += count;
            if count < 8 {
                return Some(());
            }
        }
    }

    #[inline(always)]
    fn digit(&mut self) -> Option<u8> {
        let digit = self.peek().wrapping_sub(b'0');
        (digit < 10).then(|| self.at += 1).map(|()| digit)
    }

    /// One or two digits.
    #[inline(always)]
    fn number(&mut self) -> Option<u8> {
        let (first, second) = (self.digit()?, self.peek().wrapping_sub(b'0'));
        self.at += usize::from(second < 10);
        Some(if second < 10 { 10 * first + second } else { first })
    }

    #[inline(always)]
    fn flag(&mut self) -> Option<Flag> {
        let (register, half) =
            (self.expect(b'f').and_then(|()| self.digit())?, self.expect(b'.').and_then(|()| self.digit())?);
        (register < 2 && half < 2).then_some(Flag::from_index(2 * register + half))
    }

    /// All before the destination.
    #[inline(always)]
    fn head(&mut self, target: Target) -> Option<Instruction> {
        let mut state = ExecState::new(1);
        if self.eat(b'(') {
            state.no_mask = self.eat(b'W');
            if !state.no_mask || self.eat(b'&') {
                (state.invert, state.flag, state.predicate) = (self.eat(b'~'), self.flag()?, Predicate::Normal);
            }
            self.expect(b')')?;
            self.spaces()?;
        }
        let name = self.chunk()?.to_le_bytes();
        let name = &name[..name.iter().position(|&byte| byte == b' ')?];
        let is_ordinary = |opcode: &Opcode| {
            opcode.is_alu() && opcode.exists_on(target) && !matches!(opcode, Opcode::Math | Opcode::Madm | Opcode::Movi)
        };
        let opcode = opcode_named(name).filter(|opcode| is_ordinary(opcode) && opcode.name().len() == name.len())?;
        self.at += name.len() + 1;
        self.expect(b'(')?;
        state.width = self.number()?;
        self.expect(b'|')?;
        self.expect(b'M')?;
        state.offset = self.number()?;
        self.expect(b')')?;
        self.spaces()?;
        let mut instruction = Instruction::new(opcode, state);
        if self.eat(b'(') {
            let [a, b, close, ..] = self.chunk()?.to_le_bytes();
            instruction.cond_mod =
                Some(*CondMod::ALL.iter().find(|known| close == b')' && known.name().as_bytes() == [a, b])?);
            self.at += 3;
            instruction.state.flag = self.flag().filter(|&flag| !state.is_predicated() || flag == state.flag)?;
            self.expect(b' ')?;
            self.spaces()?;
        }
        Some(instruction)
    }

    /// The number of a general register, and the subregister's number.
    #[inline(always)]
    fn register(&mut self) -> Option<(u32, u32)> {
        self.expect(b'r')?;
        let number = u32::from(self.number()?);
        let number = self.digit().map_or(number, |digit| 10 * number + u32::from(digit));
        self.expect(b'.')?;
        (number < 256).then_some((number, self.number()?.into()))
    }

    #[inline(always)]
    fn ty(&mut self) -> Option<Type> {
        self.expect(b':')?;
        let [first, second, third, ..] = self.chunk()?.to_le_bytes();
        let is_long = second.is_ascii_lowercase();
        self.at += 1 + usize::from(is_long);
        let is_whole = first.is_ascii_lowercase() && (if is_long { third } else { second }) <= b' ';
        type_named([first, if is_long { second } else { 0 }]).filter(|_| is_whole)
    }

    /// What follows a region's numbers.
    #[inline(always)]
    fn operand(&mut self, (number, subregister): (u32, u32), region: Region) -> Option<Operand> {
        self.expect(b'>')?;
        let ty = self.ty()?;
        let byte = subregister << ty.log2_bytes();
        (byte < self.register_bytes).then_some(Operand::grf(number as u16, ty).offset(byte).with_region(region))
    }

    #[inline(always)]
    fn destination(&mut self) -> Option<Operand> {
        if self.chunk()? == u64::from_le_bytes(*b"null<1>:") {
            self.at += 7;
            return self.ty().map(Operand::null);
        }
        let register = self.register()?;
        self.expect(b'<')?;
        let stride = self.digit()?;
        self.operand(register, Region::linear(stride))
    }

    #[inline(always)]
    fn source(&mut self, is_ternary: bool, index: usize) -> Option<Operand> {
        self.spaces()?;
        let negate = self.eat(b'-');
        if self.peek() != b'r' {
            return self.integer().filter(|_| !negate);
        }
        let register = self.register()?;
        self.expect(b'<')?;
        let first = self.number()?;
        let region = if is_ternary && index == 2 {
            Region::linear(first)
        } else {
            self.expect(b';')?;
            match self.number()? {
                second if is_ternary => ternary_region(first, second),
                0 => return None,
                width => Region::new(first, width, self.expect(b',').and_then(|()| self.digit())?),
            }
        };
        Some(self.operand(register, region)?.with_modifiers(negate, false))
    }

    /// A decimal or hexadecimal integer of up to nine digits.
    #[inline(always)]
    fn integer(&mut self) -> Option<Operand> {
        let radix = if self.chunk()? as u16 == u16::from_le_bytes(*b"0x") { 16 } else { 10 };
        self.at += if radix == 16 { 2 } else { 0 };
        let (start, mut value) = (self.at, 0);
        while let Some(digit) = char::from(self.peek()).to_digit(radix).filter(|_| self.at < start + 9) {
            (value, self.at) = (value * u64::from(radix) + u64::from(digit), self.at + 1);
        }
        let is_number = self.at > start;
        let ty = self.ty().filter(|ty| is_number && !ty.is_packed_vector() && (radix == 16 || ty.is_integer()))?;
        (value >> (8 * ty.bytes() - 1) <= 1).then_some(Operand::imm(value, ty))
    }
}
