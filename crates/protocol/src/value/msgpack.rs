//! The `MessagePack` in which Terraform and a provider exchange values.

use std::io;

use rmp::{Marker, decode, encode};

use super::{Members, Number, ReadError, Type, Value, deeper};

impl Value {
    pub(crate) fn from_msgpack(bytes: &[u8], of: &Type) -> Result<Self, ReadError> {
        Reader { rest: bytes }.value(of, 0)
    }

    pub(crate) fn to_msgpack(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write(&mut bytes)?;
        Ok(bytes)
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let count = |length: usize| u32::try_from(length).map_err(io::Error::other);
        match self {
            Self::Null => encode::write_nil(out)?,
            Self::Unknown => {
                encode::write_ext_meta(out, 1, 0)?;
                out.push(0);
            }
            Self::Bool(flag) => encode::write_bool(out, *flag)?,
            Self::Number(Number::Integer(integer)) => _ = encode::write_sint(out, *integer)?,
            Self::Number(Number::Float(float)) => encode::write_f64(out, *float)?,
            Self::Number(Number::Decimal(text)) => encode::write_str(out, text)?,
            Self::String(text) => encode::write_str(out, text)?,
            Self::List(elements) => {
                encode::write_array_len(out, count(elements.len())?)?;
                for element in elements {
                    element.write(out)?;
                }
            }
            Self::Map(members) => {
                encode::write_map_len(out, count(members.len())?)?;
                for (name, member) in members {
                    encode::write_str(out, name)?;
                    member.write(out)?;
                }
            }
            Self::Dynamic(typed) => {
                encode::write_array_len(out, 2)?;
                encode::write_bin(out, &typed.0.to_json())?;
                typed.1.write(out)?;
            }
        }
        Ok(())
    }
}

struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn value(&mut self, of: &Type, depth: usize) -> Result<Value, ReadError> {
        let marker = Marker::from_u8(*self.rest.first().ok_or(ReadError::Malformed)?);
        match (marker, of) {
            (Marker::Null, _) => self.take(1).map(|_| Value::Null),
            // Every extension is an unknown value. What it adds, such as "not null", may be dropped.
            (
                Marker::FixExt1
                | Marker::FixExt2
                | Marker::FixExt4
                | Marker::FixExt8
                | Marker::FixExt16
                | Marker::Ext8
                | Marker::Ext16
                | Marker::Ext32,
                _,
            ) => {
                let extension = self.read(decode::read_ext_meta)?;
                self.take(extension.size).map(|_| Value::Unknown)
            }
            (_, Type::Bool) => self.read(decode::read_bool).map(Value::Bool),
            (_, Type::Number) => self.number(marker).map(Value::Number),
            (_, Type::String) => self.text().map(Value::from),
            (_, Type::Dynamic) => self.dynamic(deeper(depth)?),
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => self.list(of, deeper(depth)?),
            (_, Type::Map(_) | Type::Object(_)) => self.map(of, deeper(depth)?),
        }
    }

    fn number(&mut self, marker: Marker) -> Result<Number, ReadError> {
        match marker {
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                Number::parse(self.text()?).ok_or(ReadError::Malformed)
            }
            Marker::F32 => self
                .read(decode::read_f32)
                .map(|float| Number::Float(float.into())),
            Marker::F64 => self.read(decode::read_f64).map(Number::Float),
            _ => self
                .read(decode::read_int::<i128, _>)
                .map(Number::from_integer),
        }
    }

    fn dynamic(&mut self, depth: usize) -> Result<Value, ReadError> {
        if self.read(decode::read_array_len)? != 2 {
            return Err(ReadError::Malformed);
        }
        let length = self.read(decode::read_bin_len)?;
        let of = Type::parse(self.utf8(length)?, depth)?;
        let value = self.value(&of, depth)?;
        Ok(Value::dynamic(of, value))
    }

    fn list(&mut self, of: &Type, depth: usize) -> Result<Value, ReadError> {
        let length = self.read(decode::read_array_len)? as usize;
        (0..length)
            .map(|index| self.value(of.element(index).ok_or(ReadError::Malformed)?, depth))
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn map(&mut self, of: &Type, depth: usize) -> Result<Value, ReadError> {
        let mut members = Members::new();
        for _ in 0..self.read(decode::read_map_len)? {
            let name = self.text()?;
            let member = self.value(of.member(name).ok_or(ReadError::Malformed)?, depth)?;
            members.insert(name.to_owned(), member);
        }
        Ok(Value::Map(members))
    }

    fn text(&mut self) -> Result<&'a str, ReadError> {
        let length = self.read(decode::read_str_len)?;
        self.utf8(length)
    }

    fn utf8(&mut self, length: u32) -> Result<&'a str, ReadError> {
        str::from_utf8(self.take(length)?).map_err(|_| ReadError::Malformed)
    }

    fn take(&mut self, length: u32) -> Result<&'a [u8], ReadError> {
        self.rest
            .split_off(..length as usize)
            .ok_or(ReadError::Malformed)
    }

    fn read<T, E>(&mut self, read: fn(&mut &'a [u8]) -> Result<T, E>) -> Result<T, ReadError> {
        read(&mut self.rest).map_err(|_| ReadError::Malformed)
    }
}
