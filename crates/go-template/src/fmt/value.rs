//! Prints a value under a verb, applying the verb to each element of a map, list or struct.

use std::rc::Rc;

use super::{Printer, Spec, call_string_method};
use crate::{List, Map, Object, Result, Value, limits};

impl Printer<'_> {
    /// Prints one of `printf`'s own arguments.
    pub(super) fn argument(&mut self, value: &Value, verb: char) -> Result<()> {
        match (value, verb) {
            (Value::Nil, 'v' | 'T') => self.pad(b"<nil>"),
            (_, 'T') => _ = self.string(value.type_name().as_bytes(), 's'),
            (Value::List(list), 'p') => self.address(list.address()),
            (Value::Map(map), 'p') => self.address(map.address()),
            (Value::Object(object), 'p') if object.go_type().is_pointer() => {
                self.address(Rc::as_ptr(object).addr());
            }
            (Value::Nil, _) | (_, 'p' | 'w') => return self.complain(value, verb),
            _ => return self.value(value, verb),
        }
        Ok(())
    }

    /// Prints `type=value`.
    pub(super) fn typed(&mut self, value: &Value) -> Result<()> {
        self.out.push(value.type_name());
        if value.is_nil() {
            return Ok(());
        }
        self.out.push("=");
        self.value(value, 'v')
    }

    fn complain(&mut self, value: &Value, verb: char) -> Result<()> {
        write!(self.out, "%!{verb}(");
        self.complaining = true;
        self.typed(value)?;
        self.complaining = false;
        self.out.push(")");
        Ok(())
    }

    fn value(&mut self, value: &Value, verb: char) -> Result<()> {
        limits::afford(2)?;
        self.out.check()?;
        if let Some(text) = self.own_text(value, verb)? {
            self.string(text.as_bytes(), verb);
            return Ok(());
        }
        let verb_fits = match value {
            Value::Nil => {
                self.out.push(if self.spec.go_syntax {
                    "interface {}(nil)"
                } else {
                    "<nil>"
                });
                true
            }
            Value::Bool(truth) => self.boolean(*truth, verb),
            Value::Float(number) => self.float(*number, verb),
            Value::Complex(real, imaginary) => self.complex(*real, *imaginary, verb),
            Value::String(text) => self.string(text, verb),
            Value::Bytes(bytes) if matches!(verb, 's' | 'q' | 'x' | 'X') => {
                self.string(bytes, verb)
            }
            Value::Bytes(bytes) => return self.bytes(bytes, verb),
            Value::List(list) => return self.list(list, verb),
            Value::Map(map) => return self.map(map, verb),
            Value::Object(object) if object.underlying().is_none() => {
                if object.go_type().is_pointer() {
                    self.out.push("&");
                }
                return self.structure(object.as_ref(), verb);
            }
            _ => {
                let is_signed = !matches!(value, Value::Uint8(_) | Value::Uint64(_));
                self.integer(value.as_integer().unwrap_or_default(), is_signed, verb)
            }
        };
        if verb_fits {
            Ok(())
        } else {
            self.complain(value, verb)
        }
    }

    /// What the value's `String` method gives, where Go would call it.
    fn own_text(&self, value: &Value, verb: char) -> Result<Option<Value>> {
        let applies = matches!(verb, 'v' | 's' | 'q' | 'x' | 'X')
            && !self.complaining
            && !self.spec.go_syntax
            && value
                .method(b"String")
                .is_some_and(|method| !method.pointer_receiver || value.kind() == "ptr");
        if applies {
            call_string_method(value)
        } else {
            Ok(None)
        }
    }

    fn bytes(&mut self, bytes: &[u8], verb: char) -> Result<()> {
        let frame = self.frame("[]byte", false, ["[", "]"]);
        if verb != 'v' || self.spec != Spec::default() {
            return self.sequence(frame, bytes.iter(), |printer, &byte| {
                printer.value(&Value::Uint8(byte), verb)
            });
        }
        // Charts that print their whole context come here with every byte of their files.
        limits::afford(bytes.len() / 32)?;
        self.sequence(frame, bytes.chunks(4096), |printer, chunk| {
            printer.out.push(decimals(chunk));
            Ok(())
        })
    }

    fn list(&mut self, list: &List, verb: char) -> Result<()> {
        let frame = self.frame(list.go_type().name, list.is_nil(), ["[", "]"]);
        self.sequence(frame, list.items().iter(), |printer, item| {
            printer.value(item, verb)
        })
    }

    fn map(&mut self, map: &Map, verb: char) -> Result<()> {
        let frame = self.frame(map.go_type().name, map.is_nil(), ["map[", "]"]);
        self.sequence(frame, map.entries().iter(), |printer, (key, value)| {
            printer.value(&key.clone().into(), verb)?;
            printer.out.push(":");
            printer.value(value, verb)
        })
    }

    pub(super) fn structure(&mut self, object: &dyn Object, verb: char) -> Result<()> {
        let frame = self.frame(
            object.go_type().name.trim_start_matches('*'),
            false,
            ["{", "}"],
        );
        self.sequence(
            frame,
            object.fields().into_iter(),
            |printer, (name, value)| {
                if printer.spec.field_names || printer.spec.go_syntax {
                    write!(printer.out, "{name}:");
                }
                printer.value(&value, verb)
            },
        )
    }

    /// Starts a collection, and returns what goes before, between and after its elements.
    fn frame(
        &mut self,
        type_name: &str,
        is_nil: bool,
        [open, close]: [&'static str; 2],
    ) -> [&'static str; 3] {
        if !self.spec.go_syntax {
            return [open, " ", close];
        }
        self.out.push(type_name);
        if is_nil {
            ["(nil", "", ")"]
        } else {
            ["{", ", ", "}"]
        }
    }

    fn sequence<T>(
        &mut self,
        [open, separator, close]: [&str; 3],
        elements: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        limits::descend(|| {
            self.out.push(open);
            for (index, element) in elements.enumerate() {
                self.out.push(if index == 0 { "" } else { separator });
                print(self, element)?;
            }
            self.out.push(close);
            Ok(())
        })
    }
}

/// The bytes as numbers, with spaces between them.
fn decimals(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(4 * bytes.len());
    for &byte in bytes {
        let [hundreds, tens, ones] =
            [byte / 100, byte / 10 % 10, byte % 10].map(|digit| b'0' + digit);
        match byte {
            100.. => text.extend([hundreds, tens, ones, b' ']),
            10.. => text.extend([tens, ones, b' ']),
            _ => text.extend([ones, b' ']),
        }
    }
    text.pop();
    text
}
