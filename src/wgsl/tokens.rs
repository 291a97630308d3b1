//! WGSL as words, punctuation and matched brackets: as much as it takes to bound and to edit what `naga` will parse.
//!
//! `naga`'s own tokens and syntax tree are private. Nothing here judges the source: what is malformed is passed on.

use alloc::vec::Vec;
use core::iter;
use core::ops::Range;

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

/// Whether a character can be part of a name or a number.
pub(super) fn is_word(c: char) -> bool {
    c == '_' || !(c.is_ascii_punctuation() || is_blank(c))
}

/// The tokens of a source, known by their indices. Each is a word or one mark of punctuation.
pub(super) struct Tokens<'a> {
    pub source: &'a str,
    spans: Vec<Range<u32>>,
    /// For a bracket that opens, the index of the one that closes it; else the token's own.
    ends: Vec<u32>,
}

impl<'a> Tokens<'a> {
    /// Offsets have 32 bits, so the caller must have checked the size of `source`.
    pub fn new(source: &'a str) -> Self {
        let (mut spans, mut rest) = (Vec::new(), source);
        while let Some(first) = rest.chars().next() {
            let until = |ends: fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
            let (length, is_token) = match first {
                _ if rest.starts_with("//") => (until(is_line_break), false),
                _ if rest.starts_with("/*") => (block_comment_length(rest), false),
                _ if is_word(first) => (until(|c| !is_word(c)), true),
                _ => (first.len_utf8(), !is_blank(first)),
            };
            let start = (source.len() - rest.len()) as u32;
            spans.extend(is_token.then_some(start..start + length as u32));
            rest = &rest[length..];
        }
        let mut tokens = Self { source, ends: (0..spans.len() as u32).collect(), spans };
        tokens.match_brackets();
        tokens
    }

    /// Angle brackets are told from comparisons as in the WGSL specification's "template list discovery".
    fn match_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.len() {
            let start = self.span(index).start;
            let ahead = &self.source.as_bytes()[start..];
            let closes = match ahead {
                [b'<', b'<' | b'=', ..] => false,
                [b'<', ..] if !self.is_name(index.wrapping_sub(1)) => false,
                [b'(' | b'[' | b'<', ..] => {
                    open.push(index);
                    false
                }
                [b'>', ..] => open.last().is_some_and(|&last| self.text(last) == "<"),
                [b')' | b']' | b'}' | b'{' | b';' | b':', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => {
                    while open.pop_if(|last| self.text(*last) == "<").is_some() {}
                    open.extend((ahead[0] == b'{').then_some(index));
                    matches!(ahead[0], b')' | b']' | b'}')
                }
                _ => false,
            };
            if let Some(opener) = open.pop_if(|_| closes) {
                self.ends[opener] = index as u32;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// The token's bytes. Past the last token there are none.
    pub fn span(&self, index: usize) -> Range<usize> {
        let end = self.source.len();
        self.spans.get(index).map_or(end..end, |span| span.start as usize..span.end as usize)
    }

    pub fn text(&self, index: usize) -> &'a str {
        &self.source[self.span(index)]
    }

    /// The bytes from the first of some tokens to the last.
    pub fn span_of(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self.span(tokens.start).start;
        start..if tokens.is_empty() { start } else { self.span(tokens.end - 1).end }
    }

    pub fn text_of(&self, tokens: &Range<usize>) -> &'a str {
        &self.source[self.span_of(tokens)]
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.text(index).starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
    }

    /// The token after this one, or after its brackets if it opens some.
    pub fn after(&self, index: usize) -> usize {
        self.ends.get(index).map_or(index, |&end| end as usize) + 1
    }

    /// What lies between the brackets, if this token is `opener` and is closed.
    pub fn inside(&self, index: usize, opener: &str) -> Option<Range<usize>> {
        (self.text(index) == opener && self.after(index) > index + 1).then(|| index + 1..self.after(index) - 1)
    }

    /// The token after a name and its template list, if it has one.
    pub fn after_type(&self, name: usize) -> usize {
        self.inside(name + 1, "<").map_or(name + 1, |list| list.end + 1)
    }

    /// Some tokens, less those inside brackets.
    pub fn outermost(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        iter::successors(Some(tokens.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < tokens.end)
    }

    /// The parts of a list with commas.
    pub fn items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let ends = self.outermost(list.clone()).filter(|&index| self.text(index) == ",").chain([list.end]);
        let items = ends.scan(list.start, |start, end| Some(core::mem::replace(start, end + 1)..end));
        items.filter(|item| !item.is_empty()).collect()
    }

    /// The places of a keyword at module scope.
    pub fn declarations(&self, keyword: &'a str) -> impl Iterator<Item = usize> {
        self.outermost(0..self.len()).filter(move |&index| self.text(index) == keyword)
    }
}

/// Block comments nest.
fn block_comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while at < text.len() {
        match text.as_bytes()[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}
