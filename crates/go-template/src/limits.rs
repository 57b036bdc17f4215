//! What one render may use, and the meter that holds it to that.
//!
//! Values never leave their thread, so the meter is thread-local: strings, lists and maps report
//! to it as they come and go, and no function needs a handle. Work is counted in steps rather than
//! seconds, so that a busy machine refuses nothing that an idle one accepts.

use std::cell::Cell;

use crate::{Error, Result};

const MIB: usize = 1 << 20;

/// Templates that call one another, through `template` or a host's function.
pub const CALL_DEPTH: usize = 2_000;
/// Blocks and parentheses inside one another. A chain of `else if` counts once.
pub const SYNTAX_DEPTH: usize = 200;
/// Words, marks and runs of text in one template file.
pub const SYNTAX_TOKENS: usize = 1_000_000;
/// Maps and lists inside one another, wherever a value is printed, copied, merged or compared.
pub const VALUE_DEPTH: usize = 500;
/// One string, one template's text, or its output.
pub const STRING_BYTES: usize = 32 * MIB;
/// One list.
pub const LIST_ITEMS: usize = 1_000_000;
/// All that a render keeps alive at once, with the output so far.
pub const MEMORY_BYTES: usize = 256 * MIB;
/// The work of one file, with all that it calls. A step is an action, a call, a turn of a loop or a value visited.
pub const STEPS: usize = 50_000_000;
/// The work of a whole render, as a multiple of what one file may do.
pub const FULL_FILES_PER_RENDER: usize = 4;

/// The rate at which hashing and key generation are charged, by their usual time on one core of a
/// server. An endless loop of them thus runs out of [`STEPS`] in about five seconds.
pub(crate) const STEPS_PER_MILLISECOND: usize = 10_000;

/// Copying or scanning this many bytes is a step.
const BYTES_PER_STEP: usize = 64;

/// Enough for the libraries that functions call, which do not grow the stack themselves.
const STACK_RESERVE: usize = MIB;
const STACK_SEGMENT: usize = 8 * MIB;
const STEPS_PER_STACK_SEGMENT: usize = 100;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static CEILING: Cell<isize> = const { Cell::new(isize::MAX) };
    static STEPS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// A limit that was passed.
#[derive(Clone, Copy)]
pub(crate) enum Excess {
    CallDepth,
    SyntaxDepth,
    SyntaxTokens,
    ValueDepth,
    String,
    List,
    Memory,
    Steps,
    RenderSteps,
}

impl From<Excess> for Error {
    fn from(excess: Excess) -> Self {
        let message = match excess {
            Excess::CallDepth => format!(
                "templates call one another more than {CALL_DEPTH} deep; look for one that includes itself without end"
            ),
            Excess::SyntaxDepth => format!(
                "blocks and parentheses nest more than {SYNTAX_DEPTH} deep; move inner parts to variables or named templates"
            ),
            Excess::SyntaxTokens => {
                format!(
                    "the template has more than {SYNTAX_TOKENS} tokens; split it into several files"
                )
            }
            Excess::ValueDepth => format!(
                "a value nests more than {VALUE_DEPTH} deep; look for a map that contains itself"
            ),
            Excess::String => format!(
                "a text would be larger than {} MiB; look for a wrong count or width, or a loop that doubles it",
                STRING_BYTES / MIB
            ),
            Excess::List => format!(
                "a list would have more than {LIST_ITEMS} items; look for a wrong count, or a loop that doubles it"
            ),
            Excess::Memory => format!(
                "rendering needs more than {} MiB; look for a loop or recursion that keeps adding to a value",
                MEMORY_BYTES / MIB
            ),
            Excess::Steps => {
                "rendering takes too many steps; look for a loop or recursion that does not end"
                    .into() }
Excess::RenderSteps => "the templates together take too many steps; look for a long loop in a template that many files include, or split the chart".into(),
};
        Self::limit(message)
    }
}

/// What is left to one renderer.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    ceiling: isize,
    pub(crate) steps: usize,
}

impl Budget {
    /// Values that exist already are the host's, and do not count.
    pub(crate) fn new() -> Self {
        Self {
            ceiling: HELD.get().saturating_add_unsigned(MEMORY_BYTES),
            steps: STEPS,
        }
    }

    /// Puts this budget on the thread's meter, and returns the one that was there.
    pub(crate) fn install(self) -> Self {
        Self {
            ceiling: CEILING.replace(self.ceiling),
            steps: STEPS_LEFT.replace(self.steps),
        }
    }

    /// The next file gets steps of its own, but only the memory that is left.
    pub(crate) fn with_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Counts memory that has passed to the host.
    pub(crate) fn forfeit(&mut self, bytes: usize) {
        self.ceiling = self.ceiling.saturating_sub_unsigned(bytes);
    }
}

pub(crate) fn hold(bytes: usize) {
    HELD.set(HELD.get().wrapping_add_unsigned(bytes));
    spend_on_bytes(bytes);
}

pub(crate) fn release(bytes: usize) {
    HELD.set(HELD.get().wrapping_sub_unsigned(bytes));
}

/// Counts memory other than values' for as long as `work` runs.
pub(crate) fn holding<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    HELD.set(HELD.get().wrapping_add_unsigned(bytes));
    let result = work();
    release(bytes);
    result
}

/// Runs `work`, which makes values that are the host's, so that the render pays for neither it nor them.
pub(crate) fn free_of_charge<T>(work: impl FnOnce() -> T) -> T {
    let (held, steps) = (HELD.get(), STEPS_LEFT.get());
    let result = work();
    CEILING.set(CEILING.get().saturating_add(HELD.get().wrapping_sub(held)));
    STEPS_LEFT.set(steps);
    result
}

/// Counts work. The next [`step`] fails if it was too much.
pub(crate) fn spend(steps: usize) {
    STEPS_LEFT.set(STEPS_LEFT.get().saturating_sub(steps));
}

pub(crate) fn spend_on_bytes(bytes: usize) {
    spend(bytes / BYTES_PER_STEP);
}

/// Counts work that is about to be done, and fails if steps or memory have run out.
pub fn afford(steps: usize) -> Result<()> {
    spend(steps);
    if STEPS_LEFT.get() == 0 {
        Err(Excess::Steps.into())
    } else if HELD.get() > CEILING.get() {
        Err(Excess::Memory.into())
    } else {
        Ok(())
    }
}

pub(crate) fn step() -> Result<()> {
    afford(1)
}

/// Collects the items of a list, giving up at the first one too many.
pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items: Vec<_> = items.into_iter().take(LIST_ITEMS + 1).collect();
    if items.len() > LIST_ITEMS {
        Err(Excess::List.into())
    } else {
        Ok(items)
    }
}

/// Runs `work` with stack to spare, adding a segment if the thread's own is nearly used up.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    if stacker::remaining_stack().is_some_and(|left| left > STACK_RESERVE) {
        return work();
    }
    spend(STEPS_PER_STACK_SEGMENT);
    holding(STACK_SEGMENT, || stacker::grow(STACK_SEGMENT, work))
}

/// Goes one level down into a map or list, unless that is too deep or the render is out of steps.
pub fn descend<T>(visit: impl FnOnce() -> Result<T>) -> Result<T> {
    let depth = DEPTH.get();
    if depth >= VALUE_DEPTH {
        return Err(Excess::ValueDepth.into());
    }
    step()?;
    DEPTH.set(depth + 1);
    let result = with_stack(visit);
    DEPTH.set(depth);
    result
}
