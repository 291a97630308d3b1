//! A YAML document as a tree of strings that knows its line numbers. Aliases, which could multiply its size, and deep
//! nesting are refused.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::str::FromStr;

use saphyr_parser::{Event, Parser};

use crate::Error;

const MAX_DEPTH: usize = 16;

pub(super) struct Node<'a> {
    line: usize,
    /// A scalar's text.
    pub(super) text: Cow<'a, str>,
    /// A list's items, or a map's keys and values in turn.
    children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Error> {
        let mut open: Vec<Self> = Vec::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event
                .map_err(|error| Error::Metadata { line: error.marker().line(), problem: error.info().to_string() })?;
            let mut node = Self { line: span.start.line(), text: Cow::Borrowed(""), children: Vec::new() };
            match event {
                Event::Scalar(text, ..) => node.text = text,
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() < MAX_DEPTH => {
                    open.push(node);
                    continue;
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => return Err(node.error("it nests too deeply")),
                Event::SequenceEnd | Event::MappingEnd => node = open.pop().unwrap_or(node),
                Event::Alias(_) => return Err(node.error("aliases are not supported")),
                _ => continue,
            }
            match open.last_mut() {
                Some(parent) => parent.children.push(node),
                None => return Ok(node),
            }
        }
        Err(Error::Metadata { line: 1, problem: "it is empty".into() })
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Metadata { line: self.line, problem: problem.into() }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.children.chunks_exact(2).find(|pair| pair[0].text == key).map(|pair| &pair[1])
    }

    pub(super) fn require(&self, key: &str) -> Result<&Self, Error> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    /// The items of the list under `key`: none if the key is absent.
    pub(super) fn items(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], |list| &list.children)
    }

    /// The scalar under `key`: empty if the key is absent.
    pub(super) fn word(&self, key: &str) -> &str {
        self.get(key).map_or("", |node| &node.text)
    }

    pub(super) fn value<T: FromStr>(&self) -> Result<T, Error> {
        self.text.parse().map_err(|_| self.error(format!("`{}` is not a valid value here", self.text)))
    }

    pub(super) fn optional<T: FromStr>(&self, key: &str) -> Result<Option<T>, Error> {
        self.get(key).map(Self::value).transpose()
    }

    /// The value under `key`: 0 or `false` if the key is absent.
    pub(super) fn or_default<T: FromStr + Default>(&self, key: &str) -> Result<T, Error> {
        Ok(self.optional(key)?.unwrap_or_default())
    }
}
