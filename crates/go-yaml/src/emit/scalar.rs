//! Quotes, escapes and folds strings.

use super::style::{self, Style, is_break, is_printable};
use super::{Dialect, Emitter};

const FOLD_COLUMN: usize = 80;

impl Emitter {
    /// Writes a string whose further lines, if any, start at `indent`.
    pub(super) fn string(&mut self, text: &str, indent: usize) {
        self.styled(text, indent, self.dialect == Dialect::V2);
    }

    pub(super) fn simple_key(&mut self, text: &str) {
        self.styled(text, 0, false);
    }

    fn styled(&mut self, text: &str, indent: usize, fold: bool) {
        match style::choose(text, self.dialect) {
            Style::Plain => self.unescaped(text, "", indent, fold),
            Style::SingleQuoted => self.unescaped(&text.replace('\'', "''"), "'", indent, fold),
            Style::DoubleQuoted => self.double_quoted(text, indent, fold),
            Style::Literal => self.literal(text, indent),
        }
    }

    fn folds_at(&self, text: &str, at: usize) -> bool {
        self.column > FOLD_COLUMN && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ')
    }

    fn unescaped(&mut self, text: &str, quote: &str, indent: usize, fold: bool) {
        self.word(quote);
        for (at, c) in text.char_indices() {
            if c == ' ' && fold && self.folds_at(text, at) && !text[at + 1..].starts_with(' ') {
                self.indent_to(indent);
            } else {
                self.put_in_lines(c, indent);
            }
        }
        quote.chars().for_each(|c| self.put(c));
    }

    fn double_quoted(&mut self, text: &str, indent: usize, fold: bool) {
        // Go looks for a byte order mark at the start of the string, whichever character it is writing.
        let escape_all = text.starts_with('\u{FEFF}');
        self.word("\"");
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.escape(c);
            } else if c == ' ' && fold && self.folds_at(text, at) {
                self.indent_to(indent);
                if text[at + 1..].starts_with(' ') {
                    self.put('\\');
                }
            } else {
                self.put(c);
            }
        }
        self.put('"');
    }

    fn escape(&mut self, c: char) {
        self.put('\\');
        let letter = match c {
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0B' => 'v',
            '\x0C' => 'f',
            '\r' => 'r',
            '\x1B' => 'e',
            '"' | '\\' => c,
            '\u{85}' => 'N',
            '\u{A0}' => '_',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ => {
                let code = match u32::from(c) {
                    code @ ..=0xFF => format!("x{code:02X}"),
                    code @ ..=0xFFFF => format!("u{code:04X}"),
                    code => format!("U{code:08X}"),
                };
                return code.chars().for_each(|c| self.put(c));
            }
        };
        self.put(letter);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.word("|");
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            self.put('2');
        }
        match text.strip_suffix(is_break) {
            None => self.put('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.put('+'),
            Some(_) => {}
        }
        self.put_break('\n');
        text.chars().for_each(|c| self.put_in_lines(c, indent));
    }

    /// Empty lines get no indentation.
    fn put_in_lines(&mut self, c: char, indent: usize) {
        if is_break(c) {
            return self.put_break(c);
        }
        if self.column == 0 && !self.output.is_empty() {
            self.indent_to(indent);
        }
        self.put(c);
    }
}
