//! Measurements, and the ratios between them.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::scenarios::Contender;
use crate::provider::Provider;

const PEERS: [Provider; 3] = [Provider::Helm, Provider::Kubectl, Provider::Kubernetes];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Command {
    Create,
    Plan,
    Update,
    Destroy,
}

impl Command {
    pub(super) const ALL: [Self; 4] = [Self::Create, Self::Plan, Self::Update, Self::Destroy];

    /// The value of `var.stamp` during this command.
    pub(super) fn stamp(self) -> &'static str {
        match self {
            Self::Create | Self::Plan => "first-stamp",
            Self::Update | Self::Destroy => "second-stamp",
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "create",
            Self::Plan => "plan",
            Self::Update => "update",
            Self::Destroy => "destroy",
        })
    }
}

/// Seconds in ascending order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Samples(Vec<f64>);

impl Samples {
    pub(super) fn add(&mut self, seconds: f64) {
        self.0.push(seconds);
        self.0.sort_by(f64::total_cmp);
    }

    pub(super) fn runs(&self) -> usize {
        self.0.len()
    }

    pub(super) fn spread(&self) -> Spread {
        let at = |index: usize| self.0.get(index).copied().unwrap_or(f64::NAN);
        let last = self.0.len().saturating_sub(1);
        Spread {
            low: at(0),
            median: f64::midpoint(at(last / 2), at(last.div_ceil(2))),
            high: at(last),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spread {
    pub(super) low: f64,
    pub(super) median: f64,
    pub(super) high: f64,
}

impl Spread {
    /// The ratio of the medians, between those of the least and the most favourable pair of runs.
    pub(super) fn over(self, other: Self) -> Self {
        Self {
            low: self.low / other.high,
            median: self.median / other.median,
            high: self.high / other.low,
        }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        Self {
            low: self.low * factor,
            median: self.median * factor,
            high: self.high * factor,
        }
    }

    pub(super) fn geometric_mean(spreads: &[Self]) -> Self {
        let mean = |field: fn(&Self) -> f64| {
            let (sum, count) = spreads.iter().fold((0.0, 0.0), |(sum, count), spread| {
                (sum + field(spread).ln(), count + 1.0)
            });
            f64::exp(sum / count)
        };
        Self {
            low: mean(|spread| spread.low),
            median: mean(|spread| spread.median),
            high: mean(|spread| spread.high),
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { low, median, high }, digits) = (self, f.precision().unwrap_or(2));
        write!(f, "{median:.digits$} ({low:.digits$}–{high:.digits$})")
    }
}

/// One contender's measurements.
#[derive(Serialize, Deserialize)]
pub(super) struct Series {
    pub(super) work: String,
    pub(super) provider: String,
    pub(super) seconds: BTreeMap<Command, Samples>,
    /// In bytes.
    pub(super) peak_memory: Option<u64>,
}

impl Series {
    pub(super) fn of(contender: &Contender) -> Self {
        Self {
            work: contender.work.clone(),
            provider: contender.provider.title().to_owned(),
            seconds: BTreeMap::new(),
            peak_memory: None,
        }
    }

    pub(super) fn add(&mut self, times: &[(Command, Duration)]) {
        for (command, time) in times {
            self.seconds
                .entry(*command)
                .or_default()
                .add(time.as_secs_f64());
        }
    }

    pub(super) fn is_ours(&self) -> bool {
        self.is(Provider::Windlass)
    }

    fn is(&self, provider: Provider) -> bool {
        self.provider == provider.title()
    }

    /// How many times as long `other` takes, for each command.
    pub(super) fn ratios<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Command, Spread)> {
        self.seconds.iter().filter_map(|(command, own)| {
            Some((
                *command,
                other.seconds.get(command)?.spread().over(own.spread()),
            ))
        })
    }
}

/// One scenario's measurements, in the order of its contenders.
#[derive(Serialize, Deserialize)]
pub(super) struct Figures {
    pub(super) series: Vec<Series>,
}

impl Figures {
    /// Each of Windlass's series with each peer's; the first pair is the one that counts.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&Series, &Series)> {
        let is_peer = |series: &&Series| PEERS.iter().any(|peer| series.is(*peer));
        let peers = move || self.series.iter().filter(is_peer);
        let ours = self.series.iter().filter(|series| series.is_ours());
        ours.flat_map(move |ours| peers().map(move |peer| (ours, peer)))
    }

    /// The first contender's configuration with a provider that stands in for Windlass.
    pub(super) fn with_stand_in(&self, provider: Provider) -> Option<&Series> {
        self.series.iter().find(|series| series.is(provider))
    }
}

#[cfg(test)]
mod tests {
    use super::{Samples, Spread};

    fn spread(seconds: &[f64]) -> Spread {
        let mut samples = Samples::default();
        for &sample in seconds {
            samples.add(sample);
        }
        samples.spread()
    }

    #[test]
    fn a_ratio_spans_the_worst_and_the_best_pair_of_runs() {
        let ratio = spread(&[12.0, 8.0, 10.0]).over(spread(&[4.0, 1.0]));
        assert_eq!(ratio.to_string(), "4.00 (2.00–12.00)");
    }

    #[test]
    fn the_mean_is_geometric() {
        let mean = Spread::geometric_mean(&[spread(&[2.0]), spread(&[8.0])]);
        assert_eq!(format!("{mean:.1}"), "4.0 (4.0–4.0)");
    }
}
