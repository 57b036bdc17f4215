//! Damages the recorded cases at random and runs them. `MUTATIONS` sets how many.

use std::panic::catch_unwind;

use bstr::ByteSlice;
use go_template::ErrorKind;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::answers::all_templates;
use crate::{SPRIG, render_within};

const STEPS: usize = 100_000;

const FRAGMENTS: &str = r#"{{ }} {{- -}} ( ) | $ . := , " ` ' \ % [ ] { } * ? - + 0 1 -1 é 日 nil .nil .list .map 1e308 0x 99999 9223372036854775807 -9223372036854775808 {{end}} {{else}} /*"#;

fn mutate(text: &mut Vec<u8>, donors: &[String], words: &[&str], rng: &mut StdRng) {
    let start = rng.random_range(..=text.len());
    let end = (start + rng.random_range(..4_usize)).min(text.len());
    let donor = donors.choose(rng).unwrap().as_bytes();
    let fragments: Vec<_> = FRAGMENTS.split(' ').collect();
    let (range, new) = match rng.random_range(0..8) {
        0 => (start..end, vec![rng.random()]),
        1 => (start..end, Vec::new()),
        2 => (
            start..start,
            donor[rng.random_range(..donor.len())..]
                .iter()
                .copied()
                .take(12)
                .collect(),
        ),
        3 | 4 => (
            start..end,
            fragments.choose(rng).unwrap().as_bytes().to_vec(),
        ),
        // A whole word for a word often still parses, and so reaches the functions.
        choice => {
            let word = text[..start]
                .rfind_byteset(b" (")
                .map_or(0, |before| before + 1)
                ..text[start..]
                    .find_byteset(b" )")
                    .map_or(text.len(), |after| start + after);
            let donated: Vec<_> = donor.split_str(" ").collect();
            let new = match choice {
                5 => words.choose(rng).unwrap().as_bytes(),
                6 => fragments.choose(rng).unwrap().as_bytes(),
                _ => donated.choose(rng).unwrap(),
            };
            (word, new.to_vec())
        }
    };
    text.splice(range, new);
}

#[test]
fn damaged_templates_never_panic_and_errors_say_where() {
    let count = std::env::var("MUTATIONS").map_or(2000, |count| count.parse().unwrap());
    let (templates, mut rng) = (all_templates(), StdRng::seed_from_u64(1));
    let mut words: Vec<_> = SPRIG.names().collect();
    words.sort_unstable();
    for _ in 0..count {
        let mut text = templates.choose(&mut rng).unwrap().clone().into_bytes();
        for _ in 0..rng.random_range(1..=3) {
            mutate(&mut text, &templates, &words, &mut rng);
        }
        let outcome = catch_unwind(|| render_within(STEPS, &text));
        if let Err(error) = outcome.unwrap_or_else(|_| panic!("{:?}", text.as_bstr())) {
            let is_placed = if error.kind() == ErrorKind::Syntax {
                error.syntax_location().is_some()
            } else {
                error.frames().count() > 0
            };
            assert!(is_placed, "{:?}: {error}", text.as_bstr());
        }
    }
}
