//! A history: made at random, replayed, and shrunk when it breaks a promise.

use std::fmt;
use std::time::Instant;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use testbed::Cli;

use crate::generate::{is_possible, next_step};
use crate::judge::Broken;
use crate::step::{Command, Edit, Step};
use crate::world::World;

const RANDOM_STEPS: usize = 48;
/// Every history ends by destroying what it made, which must leave nothing behind.
const ENDING: [Step; 2] = [Step::User(Edit::RemoveAll), Step::Cli(Command::Apply)];

pub(crate) struct History {
    cli: Cli,
    /// The steps that were taken. If a promise is broken, the last one broke it.
    pub(crate) steps: Vec<Step>,
    pub(crate) broken: Option<Broken>,
    world: World,
}

impl History {
    /// Each step is drawn after the one before has run, since what can follow a kill or a race depends on how it went.
    /// So a seed gives the same history only as far as those go the same way.
    pub(crate) fn random(seed: u64) -> Self {
        let mut history = Self::new(Cli::BOTH[usize::from(seed % 2 == 1)]);
        let mut runner = TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(seed),
            ..Config::default()
        });
        for _ in 0..RANDOM_STEPS {
            history.take(
                next_step(&history.world.model)
                    .new_tree(&mut runner)
                    .unwrap()
                    .current(),
            );
        }
        for step in ENDING {
            history.take(step);
        }
        history
    }

    pub(crate) fn replay(cli: Cli, steps: &[Step]) -> Self {
        let mut history = Self::new(cli);
        for step in steps {
            history.take(*step);
        }
        history
    }

    fn new(cli: Cli) -> Self {
        Self {
            cli,
            steps: Vec::new(),
            broken: None,
            world: World::new(cli),
        }
    }

    fn take(&mut self, step: Step) {
        if self.broken.is_none() && is_possible(step, &self.world.model) {
            self.steps.push(step);
            self.broken = self.world.take(step).err();
        }
    }

    pub(crate) fn runs(&self) -> usize {
        self.world.runs
    }

    /// Leaves out ever shorter stretches of steps, as long as the same promise breaks and time remains.
    pub(crate) fn shrink(mut self, deadline: Instant) -> Self {
        let promise = |history: &Self| history.broken.as_ref().map(|broken| broken.promise);
        let mut length = self.steps.len() / 2;
        while length > 0 {
            let mut end = self.steps.len() - 1;
            while end > 0 && Instant::now() < deadline {
                let start = end.saturating_sub(length);
                let shorter = Self::replay(
                    self.cli,
                    &[&self.steps[..start], &self.steps[end..]].concat(),
                );
                if promise(&shorter) == promise(&self) {
                    self = shorter;
                }
                end = start.min(self.steps.len() - 1);
            }
            length /= 2;
        }
        self
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.world.transcript.join("\n"))?;
        if let Some(broken) = &self.broken {
            writeln!(f, "{broken}\n")?;
        }
        writeln!(
            f,
            "For tests/histories/regressions.rs:\n\n    check({:?}, &[",
            self.cli
        )?;
        self.steps
            .iter()
            .try_for_each(|step| writeln!(f, "        {step:?},"))?;
        writeln!(f, "    ]);")
    }
}
