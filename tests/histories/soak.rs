//! Runs random histories side by side, and shrinks the shortest that breaks a promise.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::history::History;

/// The histories that `make test` runs have the seeds from 0 up to this one.
const SAMPLE: u64 = 6;

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a whole number")),
    )
}

#[derive(Default)]
struct Totals {
    histories: usize,
    steps: usize,
    runs: usize,
    failures: Vec<History>,
}

#[test]
fn random_histories_keep_the_promises() {
    let deadline = setting("WINDLASS_SOAK_SECONDS")
        .map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let first_seed = setting("WINDLASS_SOAK_SEED")
        .unwrap_or_else(|| deadline.map_or(0, |_| rand::random::<u32>().into()));
    let is_due = |seed: u64| {
        deadline.map_or(seed < first_seed + SAMPLE, |deadline| {
            seed == first_seed || Instant::now() < deadline
        })
    };
    let (next_seed, totals) = (AtomicU64::new(first_seed), Mutex::new(Totals::default()));
    let work = || loop {
        let seed = next_seed.fetch_add(1, Ordering::SeqCst);
        if !is_due(seed) {
            break;
        }
        let history = History::random(seed);
        let mut totals = totals.lock().unwrap();
        totals.histories += 1;
        totals.steps += history.steps.len();
        totals.runs += history.runs();
        let Totals {
            histories,
            steps,
            runs,
            ..
        } = *totals;
        let outcome = history
            .broken
            .as_ref()
            .map_or("The promises hold.".to_owned(), ToString::to_string);
        println!(
            "Seed {seed}: {outcome} So far: {histories} histories, {steps} steps, {runs} runs of the CLI."
        );
        if history.broken.is_some() {
            let path = format!("{}/history-{seed}.txt", env!("CARGO_TARGET_TMPDIR"));
            fs::write(&path, history.to_string()).unwrap();
            println!("  Its {} steps are in {path}", history.steps.len());
            totals.failures.push(history);
        }
    };
    thread::scope(|scope| {
        for _ in 0..setting("WINDLASS_SOAK_JOBS").unwrap_or(3) {
            scope.spawn(work);
        }
    });

    let failures = totals.into_inner().unwrap().failures;
    if let Some(history) = failures
        .into_iter()
        .min_by_key(|history| history.steps.len())
    {
        let patience = Duration::from_secs(setting("WINDLASS_SOAK_SHRINK_SECONDS").unwrap_or(300));
        panic!("{}", history.shrink(Instant::now() + patience));
    }
}
