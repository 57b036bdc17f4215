//! Random texts and numbers.

use data_encoding::BASE64;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::runtime_error;
use crate::Param::{self, Int};
use crate::go::unicode;
use crate::limits::{self, Excess};
use crate::{Error, Function, Result, Value, volatility};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("randAlphaNum", &[Int], |a| {
        text(&a[0], u8::is_ascii_alphanumeric)
    }),
    Function::new("randAlpha", &[Int], |a| {
        text(&a[0], u8::is_ascii_alphabetic)
    }),
    Function::new("randNumeric", &[Int], |a| text(&a[0], u8::is_ascii_digit)),
    Function::new("randAscii", &[Int], |a| text(&a[0], |_| true)),
    Function::new("randBytes", &[Int], bytes),
    Function::new("randInt", &[Int, Int], integer),
    Function::new("shuffle", &[Param::String], shuffle),
    Function::new("uuidv4", &[], |_| {
        Ok(uuid::Builder::from_random_bytes(volatility::rng().random())
            .into_uuid()
            .to_string()
            .into())
    }),
];

fn affordable(length: usize) -> Result<usize> {
    if length > limits::STRING_BYTES {
        return Err(Excess::String.into());
    }
    limits::afford(length).map(|()| length)
}

fn text(length: &Value, allowed: fn(&u8) -> bool) -> Result<Value> {
    let length = affordable(length.int().try_into().unwrap_or(0))?;
    let alphabet: Vec<u8> = (b' '..=b'~').filter(allowed).collect();
    let mut rng = volatility::rng();
    Ok((0..length)
        .map(|_| alphabet[rng.random_range(..alphabet.len())])
        .collect::<Vec<_>>()
        .into())
}

fn bytes(args: &[Value]) -> Result<Value> {
    let length = args[0]
        .int()
        .try_into()
        .map_err(|_| runtime_error("makeslice: len out of range"))?;
    let mut bytes = vec![0; affordable(length)?];
    volatility::rng().fill_bytes(&mut bytes);
    Ok(BASE64.encode(&bytes).into())
}

fn integer(args: &[Value]) -> Result<Value> {
    let (least, bound) = (args[0].int(), args[1].int());
    match bound.wrapping_sub(least) {
        choices @ 1.. => Ok(Value::Int(
            least.wrapping_add(volatility::rng().random_range(0..choices)),
        )),
        _ => Err(Error::new("invalid argument to Intn")),
    }
}

fn shuffle(args: &[Value]) -> Result<Value> {
    let mut chars = limits::collect(unicode::runes(args[0].as_bytes()))?;
    chars.shuffle(&mut volatility::rng());
    Ok(String::from_iter(chars).into())
}
