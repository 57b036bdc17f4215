//! Prints booleans, integers and strings. Each method says whether the verb fits.

use super::{Printer, Spec};
use crate::buffer::Buffer;
use crate::go::quote::{self, Quoting};
use crate::go::unicode;

impl Printer<'_> {
    pub(super) fn pad(&mut self, text: &[u8]) {
        self.pad_with(text, if self.spec.zero { b"0" } else { b" " });
    }

    pub(super) fn pad_with(&mut self, text: &[u8], fill: &[u8]) {
        let missing = self.spec.width - unicode::runes(text).take(self.spec.width).count();
        if self.spec.minus {
            self.out.push(text);
            self.out.push_repeated(b" ", missing);
        } else {
            self.out.push_repeated(fill, missing);
            self.out.push(text);
        }
    }

    pub(super) fn sign(&self, is_negative: bool) -> &'static str {
        match self.spec {
            _ if is_negative => "-",
            Spec { plus: true, .. } => "+",
            Spec { space: true, .. } => " ",
            _ => "",
        }
    }

    pub(super) fn boolean(&mut self, truth: bool, verb: char) -> bool {
        let fits = matches!(verb, 't' | 'v');
        if fits {
            self.pad(if truth { b"true" } else { b"false" });
        }
        fits
    }

    pub(super) fn address(&mut self, address: usize) {
        self.pad(format!("{address:#x}").as_bytes());
    }

    pub(super) fn integer(&mut self, number: i128, is_signed: bool, verb: char) -> bool {
        let magnitude = number.unsigned_abs();
        let sharp = |prefix| if self.spec.sharp { prefix } else { "" };
        let (prefix, digits) = match verb {
            'v' if self.spec.go_syntax && !is_signed => ("0x", format!("{magnitude:x}")),
            'v' | 'd' => ("", magnitude.to_string()),
            'b' => (sharp("0b"), format!("{magnitude:b}")),
            'o' => ("", format!("{magnitude:o}")),
            'O' => ("0o", format!("{magnitude:o}")),
            'x' => (sharp("0x"), format!("{magnitude:x}")),
            'X' => (sharp("0X"), format!("{magnitude:X}")),
            'c' | 'q' | 'U' => return self.character(number, verb),
            _ => return false,
        };
        let sign = self.sign(number < 0);
        let least_digits = match self.spec {
            Spec {
                precision: Some(0), ..
            } if number == 0 => {
                self.pad_with(b"", b" ");
                return true;
            }
            Spec {
                precision: Some(precision),
                ..
            } => precision,
            Spec {
                zero: true,
                minus: false,
                width,
                ..
            } => width.saturating_sub(sign.len()),
            _ => 0,
        };
        let octal_zero = self.spec.sharp && matches!(verb, 'o' | 'O') && number != 0;
        let zeros = "0".repeat(
            least_digits
                .saturating_sub(digits.len())
                .max(octal_zero.into()),
        );
        self.pad_with([sign, prefix, &zeros, &digits].concat().as_bytes(), b" ");
        true
    }

    fn character(&mut self, number: i128, verb: char) -> bool {
        let exact = u32::try_from(number).ok().and_then(char::from_u32);
        let c = exact.unwrap_or(char::REPLACEMENT_CHARACTER);
        let mut text = Buffer::default();
        match verb {
            'c' => text.push_char(c),
            'q' => quote::write(
                &mut text,
                c.encode_utf8(&mut [0; 4]).as_bytes(),
                self.quoting(b'\''),
            ),
            _ => {
                let digits = format!("{:04X}", number & i128::from(u64::MAX));
                text.push("U+");
                text.push_repeated(
                    b"0",
                    self.spec
                        .precision
                        .unwrap_or(0)
                        .saturating_sub(digits.len()),
                );
                text.push(digits);
                if self.spec.sharp && exact.is_some_and(unicode::is_print) {
                    write!(text, " '{c}'");
                }
                self.pad_with(&text, b" ");
                return true;
            }
        }
        self.pad(&text);
        true
    }

    fn quoting(&self, mark: u8) -> Quoting {
        Quoting {
            mark,
            ascii_only: self.spec.plus,
        }
    }

    pub(super) fn string(&mut self, text: &[u8], verb: char) -> bool {
        let shortened = self
            .spec
            .precision
            .map_or(text, |precision| unicode::prefix(text, precision));
        let mut written = Buffer::default();
        match verb {
            's' | 'v' if !self.spec.go_syntax => {
                self.pad(shortened);
                return true;
            }
            'q' if self.spec.sharp && quote::can_backquote(shortened) => {
                for part in [b"`", shortened, b"`"] {
                    written.push(part);
                }
            }
            'q' | 'v' | 's' => quote::write(&mut written, shortened, self.quoting(b'"')),
            'x' | 'X' => self.hexadecimal(&mut written, text, verb),
            _ => return false,
        }
        self.out.inherit_overflow(&written);
        self.pad(&written);
        true
    }

    fn hexadecimal(&self, out: &mut Buffer, bytes: &[u8], verb: char) {
        let Spec {
            space,
            sharp,
            precision,
            ..
        } = self.spec;
        crate::limits::spend(bytes.len());
        for (index, byte) in bytes
            .iter()
            .take(precision.unwrap_or(usize::MAX))
            .enumerate()
        {
            if space && index > 0 {
                out.push(" ");
            }
            if sharp && (space || index == 0) {
                write!(out, "0{verb}");
            }
            if verb == 'x' {
                write!(out, "{byte:02x}");
            } else {
                write!(out, "{byte:02X}");
            }
        }
    }
}
