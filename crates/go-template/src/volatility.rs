//! The clock and chance, and a count of their uses, from which a renderer knows whether its output
//! could differ next time.

use std::cell::Cell;

use jiff::{SignedDuration, Timestamp};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// The fixed clocks of two neighbouring seeds differ in every part of the date and the time.
const TIME_BETWEEN_SEEDS: SignedDuration = SignedDuration::new(400 * 86_400 + 3_661, 1_001_001);

thread_local! {
    static USES: Cell<u64> = const { Cell::new(0) };
    static SEED: Cell<Option<u8>> = const { Cell::new(None) };
}

/// Fixes chance and the clock for the renders of this thread, so that they take the same turns every time. Their
/// output is then good only for comparing, since its passwords can be foreseen and its keys are of the cheapest kind.
pub fn fix_chance(seed: u8) {
    SEED.set(Some(seed));
}

pub(crate) fn is_fixed() -> bool {
    SEED.get().is_some()
}

pub(crate) fn uses() -> u64 {
    USES.get()
}

/// For a library that draws its own random numbers.
pub(crate) fn note() {
    USES.set(USES.get() + 1);
}

/// A generator that is fit for secrets, unless chance is fixed.
pub(crate) fn rng() -> StdRng {
    note();
    match SEED.get() {
        Some(seed) => StdRng::seed_from_u64(uses() << u8::BITS | u64::from(seed)),
        None => StdRng::from_rng(&mut rand::rng()),
    }
}

pub(crate) fn now() -> Timestamp {
    note();
    SEED.get().map_or_else(Timestamp::now, |seed| {
        Timestamp::UNIX_EPOCH + TIME_BETWEEN_SEEDS * i32::from(seed)
    })
}
