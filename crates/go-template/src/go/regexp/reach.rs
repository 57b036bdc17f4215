//! How far a search reads, which can be well past its match and which `regex` does not tell.

use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};

/// A pattern's automaton, unless none could be built.
pub(super) struct Reach(Option<(DFA, Cache)>);

impl Reach {
    pub(super) fn new(pattern: &str) -> Self {
        let automaton = DFA::builder()
            .configure(DFA::config().skip_cache_capacity_check(true))
            .build(pattern);
        Self(automaton.ok().map(|automaton| {
            let cache = automaton.create_cache();
            (automaton, cache)
        }))
    }

    /// What a search from `start` reads before it can settle on a match: at worst, all the rest.
    pub(super) fn read_from<'a>(&mut self, text: &'a [u8], start: usize) -> &'a [u8] {
        let rest = &text[start..];
        self.length(text, start)
            .map_or(rest, |length| &rest[..length])
    }

    fn length(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let (automaton, cache) = self.0.as_mut()?;
        let input = Input::new(text).range(start..);
        let mut state = automaton.start_state_forward(cache, &input).ok()?;
        for (length, &byte) in text[start..].iter().enumerate() {
            state = automaton.next_state(cache, state, byte).ok()?;
            if state.is_dead() {
                return Some(length);
            }
        }
        None
    }
}
