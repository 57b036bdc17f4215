//! A file for each ephemeral resource: something that is read in every run, and reaches neither plan nor state.

mod object;
mod token;

pub(crate) use object::AnyKind;
pub(crate) use token::Token;
