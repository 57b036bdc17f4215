//! Reads a format string. Like Go, it writes its complaints into the output.

use bstr::ByteSlice;

use super::{Printer, Spec};
use crate::buffer::Buffer;
use crate::go::unicode;
use crate::{Result, Value, limits};

/// Go's own limit on a width, a precision or an index.
const LARGEST_NUMBER: usize = 1_000_000;

pub(crate) fn sprintf(format: &[u8], arguments: &[Value]) -> Result<Value> {
    let mut formatter = Formatter {
        out: Buffer::default(),
        rest: format,
        arguments,
        next: 0,
        reordered: false,
        bad_index: false,
    };
    formatter.run()?;
    formatter.out.finish()
}

struct Formatter<'a> {
    out: Buffer,
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Some directive has named its argument, as in `%[2]d`.
    reordered: bool,
    bad_index: bool,
}

impl Formatter<'_> {
    fn run(&mut self) -> Result<()> {
        while let Some(percent) = self.rest.find_byte(b'%') {
            limits::step()?;
            self.out.push(&self.rest[..percent]);
            self.rest = &self.rest[percent + 1..];
            self.directive()?;
        }
        self.out.push(self.rest);
        if self.reordered || self.next == self.arguments.len() {
            return Ok(());
        }
        for (index, extra) in self.arguments[self.next..].iter().enumerate() {
            self.out.push(if index == 0 { "%!(EXTRA " } else { ", " });
            Printer::new(&mut self.out, Spec::default()).typed(extra)?;
        }
        self.out.push(")");
        Ok(())
    }

    fn directive(&mut self) -> Result<()> {
        self.bad_index = false;
        let mut spec = self.spec();
        let (verb, length) = unicode::decode(self.rest);
        self.rest = &self.rest[length..];
        match self.arguments.get(self.next) {
            _ if length == 0 => self.out.push("%!(NOVERB)"),
            _ if verb == '%' => self.out.push("%"),
            _ if self.bad_index => write!(self.out, "%!{verb}(BADINDEX)"),
            None => write!(self.out, "%!{verb}(MISSING)"),
            Some(argument) => {
                if matches!(verb, 'v' | 'w') {
                    spec.go_syntax = std::mem::take(&mut spec.sharp);
                    spec.field_names = std::mem::take(&mut spec.plus);
                }
                self.next += 1;
                Printer::new(&mut self.out, spec).argument(argument, verb)?;
            }
        }
        Ok(())
    }

    fn spec(&mut self) -> Spec {
        let mut spec = self.flags();
        let mut after_index = self.index();
        if self.accept(b'*') {
            let width = self.number_argument().unwrap_or_else(|| {
                self.out.push("%!(BADWIDTH)");
                0
            });
            spec.minus |= width < 0;
            spec.width = width.unsigned_abs();
            after_index = false;
        } else if let Some(width) = number(&mut self.rest) {
            spec.width = width;
            self.bad_index |= after_index;
        }
        if self.rest.len() > 1 && self.accept(b'.') {
            self.bad_index |= after_index;
            after_index = self.index();
            if self.accept(b'*') {
                spec.precision = self
                    .number_argument()
                    .and_then(|precision| precision.try_into().ok());
                if spec.precision.is_none() {
                    self.out.push("%!(BADPREC)");
                }
                after_index = false;
            } else {
                spec.precision = Some(number(&mut self.rest).unwrap_or(0));
            }
        }
        if !after_index {
            self.index();
        }
        spec
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            match self.rest.first() {
                Some(b'#') => spec.sharp = true,
                Some(b'0') => spec.zero = true,
                Some(b'+') => spec.plus = true,
                Some(b'-') => spec.minus = true,
                Some(b' ') => spec.space = true,
                _ => return spec,
            }
            self.rest = &self.rest[1..];
        }
    }

    fn accept(&mut self, byte: u8) -> bool {
        self.rest
            .strip_prefix(&[byte])
            .inspect(|rest| self.rest = rest)
            .is_some()
    }

    /// Reads `[n]`, and says whether there was a well-formed one.
    fn index(&mut self) -> bool {
        if !self.accept(b'[') {
            return false;
        }
        self.reordered = true;
        let close = self.rest.find_byte(b']');
        limits::spend_on_bytes(close.unwrap_or(self.rest.len()));
        let index = close.filter(|_| self.rest.len() > 1).and_then(|close| {
            let mut digits = &self.rest[..close];
            self.rest = &self.rest[close + 1..];
            number(&mut digits).filter(|_| digits.is_empty())
        });
        match index {
            Some(index) if (1..=self.arguments.len()).contains(&index) => self.next = index - 1,
            _ => self.bad_index = true,
        }
        index.is_some()
    }

    /// The argument that a `*` stands for.
    fn number_argument(&mut self) -> Option<isize> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        isize::try_from(argument.as_integer()?)
            .ok()
            .filter(|number| number.unsigned_abs() <= LARGEST_NUMBER)
    }
}

/// Takes digits off the front of `text`. Too many of them take all the rest along.
fn number(text: &mut &[u8]) -> Option<usize> {
    let mut number = None;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        if number > Some(LARGEST_NUMBER) {
            *text = &[];
            return None;
        }
        number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
        *text = rest;
    }
    number
}
