//! The parts of Go's standard library whose exact behaviour shows through templates.

pub(crate) mod number;
pub(crate) mod quote;
pub(crate) mod regexp;
pub(crate) mod time;
pub(crate) mod unicode;
pub(crate) mod url;
