//! The clock and chance, and a count of their uses, from which a renderer knows whether its output
//! could differ next time.

use std::cell::Cell;

use rand::rngs::ThreadRng;

thread_local! {
    static USES: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn uses() -> u64 {
    USES.get()
}

/// For a library that draws its own random numbers.
pub(crate) fn note() {
    USES.set(USES.get() + 1);
}

/// A generator fit for secrets.
pub(crate) fn rng() -> ThreadRng {
    note();
    rand::rng()
}

pub(crate) fn now() -> jiff::Timestamp {
    note();
    jiff::Timestamp::now()
}
