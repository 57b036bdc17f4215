//! Go's built-in functions and Sprig's, a file for each family.
//!
//! Sprig's `must` variants differ from the plain functions only where those hide a failure: a panic
//! in Go becomes the same error. So most of them are further names.

mod builtins;
mod case;
mod cast;
mod certificates;
mod comparison;
mod dates;
mod decimal;
mod defaults;
mod dicts;
mod digests;
mod encodings;
mod escaping;
mod keys;
mod lists;
mod merging;
mod numbers;
mod passwords;
mod paths;
mod random;
mod reflection;
mod regexps;
mod sequences;
mod strings;
mod urls;
mod versions;
mod words;
mod x509;

use crate::{Error, Function};

pub(crate) static FAMILIES: &[&[Function]] = &[
    builtins::FUNCTIONS,
    case::FUNCTIONS,
    cast::FUNCTIONS,
    certificates::FUNCTIONS,
    comparison::FUNCTIONS,
    dates::FUNCTIONS,
    decimal::FUNCTIONS,
    defaults::FUNCTIONS,
    dicts::FUNCTIONS,
    digests::FUNCTIONS,
    encodings::FUNCTIONS,
    escaping::FUNCTIONS,
    keys::FUNCTIONS,
    lists::FUNCTIONS,
    merging::FUNCTIONS,
    numbers::FUNCTIONS,
    passwords::FUNCTIONS,
    paths::FUNCTIONS,
    random::FUNCTIONS,
    reflection::FUNCTIONS,
    regexps::FUNCTIONS,
    sequences::FUNCTIONS,
    strings::FUNCTIONS,
    urls::FUNCTIONS,
    versions::FUNCTIONS,
    words::FUNCTIONS,
];

/// What a template sees of a panic in Go's runtime.
fn runtime_error(problem: impl std::fmt::Display) -> Error {
    Error::new(format!("runtime error: {problem}"))
}

fn nil_dereference() -> Error {
    runtime_error("invalid memory address or nil pointer dereference")
}
