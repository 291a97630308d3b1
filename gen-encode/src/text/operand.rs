//! Reads operands.

use gen_isa::{ExecState, Format, Instruction, Opcode, Operand, Options, Place, Region, Swizzle, Target, Type};

use super::ParseError;
use super::cursor::{Cursor, Parsed};
use super::names::{COMPONENTS, arf_named};
use crate::binary::ternary_region;

/// Reads a text of one source operand, as [`display_operand`](super::display_operand) prints it. Without a region, its
/// elements are consecutive.
///
/// # Errors
/// The text is not one source operand with a type in IGA's syntax.
pub fn parse_operand(target: Target, text: &str) -> Result<Operand, ParseError> {
    let mut cursor = Cursor::new(target, text);
    let source = cursor.lone_source()?;
    cursor.blanks();
    if cursor.is_done() { Ok(source) } else { Err(cursor.expected("the end of the operand")) }
}

/// A register as it is written, before its type gives the subregister a size.
struct Register {
    start: usize,
    operand: Operand,
    subregister: u8,
    in_bytes: bool,
}

impl Cursor<'_> {
    #[inline(always)]
    fn register(&mut self) -> Parsed<Register> {
        let start = self.position();
        let operand = if self.peek() == b'r' && self.peek_at(1).is_ascii_digit() {
            self.eat(b'r');
            Operand::grf(self.small()?.into(), Type::UD)
        } else {
            Operand::new(self.aside(Self::rare_place)?, Type::UD)
        };
        let mut register = Register { start, operand, subregister: 0, in_bytes: false };
        if self.peek() == b'.' && self.peek_at(1).is_ascii_digit() && !operand.is_indirect() {
            self.eat(b'.');
            (register.subregister, register.in_bytes) = (self.small()?, self.eat(b'b'));
        } else if self.peek() == b'.' {
            register.operand = operand.with_mme(self.aside(Self::mme)?);
        }
        Ok(register)
    }

    /// A register with neither region nor type.
    pub(super) fn untyped_register(&mut self) -> Parsed<Operand> {
        let register = self.register()?;
        self.typed(&register, Type::UD)
    }

    /// Any register but `r` with its number right behind.
    #[inline(never)]
    fn rare_place(&mut self) -> Parsed<Place> {
        let start = self.position();
        match self.letters() {
            b"r" if self.eat(b'[') => self.indirect(),
            b"r" => Ok(Place::Grf { number: self.small()?.into(), byte: 0 }),
            b"" => Err(self.expected("an operand")),
            name => {
                let index = if self.peek().is_ascii_digit() { self.small()? } else { 0 };
                let register = arf_named(self.target, name, index.into());
                Ok(Place::Arf {
                    register: register.ok_or_else(|| self.error_from(start, "unknown register"))?,
                    byte: 0,
                })
            }
        }
    }

    /// `.mme` with a number, or `.nomme`, if either is there.
    #[inline(never)]
    fn mme(&mut self) -> Parsed<Option<u8>> {
        if self.eat_word(".mme") {
            return self.small().map(Some);
        }
        self.eat_word(".nomme");
        Ok(None)
    }

    /// What follows `r[`.
    fn indirect(&mut self) -> Parsed<Place> {
        self.blanks();
        if !self.eat_word("a0") {
            return Err(self.expected("`a0`"));
        }
        let address = if self.eat(b'.') { self.small()? } else { 0 };
        let has_offset = self.eat_after_blanks(b',') || matches!(self.peek(), b'+' | b'-');
        let offset = if has_offset { self.signed()? } else { 0 };
        self.expect(b']').map(|()| Place::Indirect { address, offset })
    }

    #[inline(always)]
    fn typed(&self, register: &Register, ty: Type) -> Parsed<Operand> {
        let bit = u32::from(register.subregister) * if register.in_bytes { 8 } else { ty.bits() };
        let byte = bit / 8;
        if byte >= self.target.register_bytes() || bit % 8 != 0 {
            return Err(self.error_from(register.start, "the subregister is no byte of the register"));
        }
        Ok(register.operand.with_type(ty).offset(byte))
    }

    /// The components after a dot, as in `.xxyz`, each from 0 to 3.
    fn components(&mut self) -> Parsed<impl Iterator<Item = u8> + Clone> {
        let (start, letters) = (self.position(), self.letters());
        let index = |&letter: &u8| COMPONENTS.iter().position(|&known| known == char::from(letter)).map(|at| at as u8);
        if letters.is_empty() || letters.len() > 4 || letters.iter().any(|letter| index(letter).is_none()) {
            return Err(self.error_from(start, "expected one to four of x, y, z and w"));
        }
        let mut found = [0; 4];
        found.iter_mut().zip(letters.iter().filter_map(index)).for_each(|(slot, component)| *slot = component);
        Ok(found.into_iter().take(letters.len()))
    }

    /// What follows the dot of a write mask.
    #[inline(never)]
    fn write_mask(&mut self) -> Parsed<u8> {
        Ok(if self.eat(b'0') { 0 } else { self.components()?.fold(0, |mask, component| mask | 1 << component) })
    }

    /// What follows the dot of a swizzle. The last component repeats, so `.x` is `.xxxx`.
    #[inline(never)]
    fn swizzle(&mut self) -> Parsed<Swizzle> {
        let given = self.components()?;
        Ok(Swizzle::new([0, 1, 2, 3].map(|at| given.clone().take(at + 1).last().unwrap_or(0))))
    }

    /// The destination of a send or a branch, whose type may be left out if it is the `usual` one.
    pub(super) fn bare_destination(&mut self, usual: Type) -> Parsed<Operand> {
        self.blanks();
        self.destination(Some(usual))
    }

    /// A source of anything but arithmetic, whose type may be left out if it is the `usual` one.
    pub(super) fn bare_source(&mut self, instruction: &Instruction, usual: Type) -> Parsed<Operand> {
        self.source(instruction, Some(usual))
    }

    pub(super) fn typed_destination(&mut self) -> Parsed<Operand> {
        self.destination(None)
    }

    pub(super) fn typed_source(&mut self, instruction: &Instruction) -> Parsed<Operand> {
        self.source(instruction, None)
    }

    /// A destination. Its type may be left out where there is a `usual` one.
    #[inline(never)]
    fn destination(&mut self, usual: Option<Type>) -> Parsed<Operand> {
        let register = self.register()?;
        let stride = if self.eat(b'<') { (self.small()?, self.expect(b'>')?).0 } else { 1 };
        let mask = if self.eat(b'.') { self.aside(Self::write_mask)? } else { 0xf };
        let ty = self.type_or(usual)?;
        Ok(self.typed(&register, ty)?.with_stride(stride).with_write_mask(mask))
    }

    #[inline(always)]
    pub(super) fn type_or(&mut self, usual: Option<Type>) -> Parsed<Type> {
        match usual {
            Some(usual) => Ok(self.optional_type()?.unwrap_or(usual)),
            None => self.required_type(),
        }
    }

    /// What follows `<` in a source.
    #[inline(always)]
    fn region(&mut self, ternary: bool) -> Parsed<Region> {
        let start = self.position();
        let first = self.small()?;
        let (vertical, width, horizontal) = if self.eat_after_blanks(b';') {
            let second = self.small()?;
            if ternary && !(self.eat_after_blanks(b',')) {
                return self.expect(b'>').map(|()| ternary_region(first, second));
            }
            if !ternary {
                self.expect(b',')?;
            }
            (Some(first), second, self.small()?)
        } else if self.eat(b',') {
            (None, first, self.small()?)
        } else if ternary {
            (Some(first), 1, 0)
        } else {
            return Err(self.expected("a region, such as `<8;8,1>`"));
        };
        if width == 0 || vertical == Some(u8::MAX) {
            return Err(self.error_from(start, "no region has this shape"));
        }
        self.expect(b'>')?;
        Ok(vertical
            .map_or(Region::addressed_rows(width, horizontal), |vertical| Region::new(vertical, width, horizontal)))
    }

    /// A source outside any instruction, where even an immediate may have modifiers.
    fn lone_source(&mut self) -> Parsed<Operand> {
        self.blanks();
        let start = self.position();
        let (negate, abs, minus) = (self.eat(b'~'), self.eat_word("(abs)"), self.eat(b'-'));
        if self.at_literal() {
            return Ok(self.immediate(start, minus, None)?.with_modifiers(negate, abs));
        }
        self.rewind(start);
        self.source(&Instruction::new(Opcode::Mov, ExecState::new(8)), None)
    }

    /// A source of `instruction`, whose opcode and width are known. Its type may be left out where there is a
    /// `usual` one.
    #[inline(never)]
    fn source(&mut self, instruction: &Instruction, usual: Option<Type>) -> Parsed<Operand> {
        self.blanks();
        let (start, mut negate, mut abs) = (self.position(), false, false);
        if self.peek() != b'r' {
            let minus = self.eat(b'-');
            if self.at_literal() {
                return self.aside(|cursor| cursor.immediate(start, minus, usual));
            }
            (negate, abs) = (minus || self.eat(b'~'), self.eat_word("(abs)"));
        }
        let register = self.register()?;
        let format = instruction.opcode.format();
        let region = match self.eat(b'<') {
            // From Xe2, IGA prints the region that a macro implies.
            true if instruction.is_macro() => self.region(format == Format::Ternary).map(|_| Region::linear(1))?,
            true => self.region(format == Format::Ternary)?,
            false if instruction.is_macro() => Region::linear(1),
            false if instruction.state.width == 1 || !instruction.opcode.is_alu() => Region::SCALAR,
            false => Region::linear(1),
        };
        let swizzle = if self.eat(b'.') { self.aside(Self::swizzle)? } else { Swizzle::XYZW };
        let ty = self.type_or(usual)?;
        Ok(self.typed(&register, ty)?.with_region(region).with_modifiers(negate, abs).with_swizzle(swizzle))
    }
}

/// Outside Align16, a send's operands have no region.
pub(super) fn drop_payload_regions(instruction: &mut Instruction) {
    if !instruction.options.has(Options::ALIGN16) {
        instruction.dst = instruction.dst.with_stride(1);
        instruction.src = instruction.src.map(Operand::scalar);
    }
}
