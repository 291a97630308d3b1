//! Reads the function of `bfn`: a number, or an expression such as `(s0&~s2|s1&s2)`.

use super::cursor::{Cursor, Parsed};

/// The operators, the loosest first.
const OPERATORS: [u8; 3] = [b'|', b'^', b'&'];
/// The tables of the names.
const NAMES: [(&str, u8); 5] = [("s0", 0xaa), ("s1", 0xcc), ("s2", 0xf0), ("zeros", 0), ("ones", 0xff)];
/// No function of three bits needs parentheses this deep.
const MAX_DEPTH: usize = 16;

impl Cursor<'_> {
    pub(super) fn truth_table(&mut self) -> Parsed<u8> {
        if self.peek().is_ascii_digit() { self.signed() } else { self.factor(0) }
    }

    /// An expression of the operators from `level` on.
    fn expression(&mut self, level: usize, depth: usize) -> Parsed<u8> {
        let Some(&operator) = OPERATORS.get(level) else { return self.factor(depth) };
        let mut table = self.expression(level + 1, depth)?;
        while self.eat_after_blanks(operator) {
            let other = self.expression(level + 1, depth)?;
            table = [table | other, table ^ other, table & other][level];
        }
        Ok(table)
    }

    fn factor(&mut self, depth: usize) -> Parsed<u8> {
        let mut inversion = 0;
        while self.eat_after_blanks(b'~') {
            inversion = !inversion;
        }
        if depth < MAX_DEPTH && self.eat(b'(') {
            let table = self.expression(0, depth + 1)?;
            return self.expect(b')').map(|()| table ^ inversion);
        }
        let name = NAMES.iter().find(|(name, _)| self.eat_word(name));
        name.map(|(_, table)| table ^ inversion).ok_or_else(|| self.expected("`s0`, `s1` or `s2`"))
    }
}
