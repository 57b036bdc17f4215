use std::ops::Index;

use bstr::ByteSlice;

use crate::go::quote::quoted;

/// A stretch of a template's text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[expect(
        clippy::cast_possible_truncation,
        reason = "longer texts are refused before parsing"
    )]
    pub(super) fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub(crate) fn start(self) -> usize {
        self.start as usize
    }

    pub(super) fn end(self) -> usize {
        self.end as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Where a template's text came from, which decides whether errors may quote it.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    File,
    /// A value, which may be a secret.
    Value,
}

/// A file. Trees point into it rather than copy from it.
pub(crate) struct Source {
    pub(super) origin: Origin,
    pub(crate) name: String,
    pub(super) text: Box<[u8]>,
}

impl Source {
    pub(crate) fn line(&self, position: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text[..position]).count()
    }

    pub(crate) fn column(&self, position: usize) -> usize {
        position
            - self.text[..position]
                .rfind_byte(b'\n')
                .map_or(0, |newline| newline + 1)
    }

    /// A piece of this source as an error may show it. All quoting of a source goes through here.
    pub(crate) fn excerpt<'a>(&self, piece: &'a str) -> &'a str {
        match self.origin {
            Origin::Value if !piece.is_empty() => "…",
            _ => piece,
        }
    }

    pub(crate) fn show(&self, span: Span) -> String {
        self.excerpt(&self[span].to_str_lossy()).to_owned()
    }

    pub(crate) fn quote(&self, piece: &[u8]) -> String {
        match self.origin {
            Origin::File => quoted(piece),
            Origin::Value => quoted(self.excerpt(&piece.to_str_lossy())),
        }
    }
}

impl Index<Span> for Source {
    type Output = [u8];

    fn index(&self, span: Span) -> &[u8] {
        &self.text[span.start()..span.end()]
    }
}
