//! How a subcommand fails: one message on standard error, and an exit status.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// What a subcommand's `run` returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Prints a warning.
pub fn warn(message: impl Display) {
    let group = Group::with_title(Level::WARNING.primary_title(message.to_string()));
    _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(&[group]));
}

/// Reports all failures but the last, which is returned.
pub fn all(failures: impl IntoIterator<Item = Failure>) -> Outcome {
    let last = failures.into_iter().reduce(|earlier, later| {
        earlier.report();
        later
    });
    last.map_or(Ok(()), Err)
}

/// Why a subcommand stops. Any error converts to one with `?`; prefer [`Failure::in_file`], which names the place.
#[derive(Debug)]
pub struct Failure {
    /// Rendered, with colours that are stripped where standard error is no terminal.
    text: String,
    status: u8,
}

impl Failure {
    /// The reader of our output has gone, which is no fault of ours.
    pub const CLOSED_PIPE: Self = Self { text: String::new(), status: 0 };

    /// Another program has ended with this status, and has said why itself.
    pub fn passed_on(status: u8) -> Self {
        Self { text: String::new(), status }
    }

    /// The input is wrong or unsupported.
    pub fn new(message: impl Display) -> Self {
        Self::rendered(Group::with_title(Level::ERROR.primary_title(message.to_string())))
    }

    /// Something is wrong with a file.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format_args!("{}: {message}", path.display()))
    }

    /// Something is wrong with some bytes of a text, which are shown.
    pub fn in_source(path: &Path, text: &str, span: Range<usize>, message: impl Display) -> Self {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end.max(span.start));
        let snippet = Snippet::source(text).path(path.to_string_lossy()).annotation(AnnotationKind::Primary.span(span));
        Self::rendered(Level::ERROR.primary_title(message.to_string()).element(snippet))
    }

    /// The arguments make no sense together.
    pub fn usage(message: impl Display) -> Self {
        Self { status: 2, ..Self::new(message) }
    }

    fn rendered(group: Group<'_>) -> Self {
        Self { text: Renderer::styled().render(&[group]), status: 1 }
    }

    /// The bare message, to be made part of another.
    pub fn into_message(self) -> String {
        let plain = anstream::adapter::strip_str(&self.text).to_string();
        plain.trim_start_matches("error: ").into()
    }

    /// Prints the message, and gives the exit status.
    pub fn report(&self) -> ExitCode {
        if !self.text.is_empty() {
            // There is nowhere left to complain to if this fails.
            _ = writeln!(anstream::stderr(), "{}", self.text);
        }
        ExitCode::from(self.status)
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
