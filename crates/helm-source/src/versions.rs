//! Choosing among a chart's versions, by Helm's rules.

use std::cmp::Reverse;

use go_semver::{Constraints, Version};

use crate::Error;
use crate::reference::given;

pub(crate) struct Wanted {
    text: Option<String>,
    range: Constraints,
}

impl Wanted {
    pub(crate) fn new(version: Option<&str>, devel: bool) -> Result<Self, Error> {
        let text = given(version);
        let newest = if devel { ">=0.0.0-0" } else { "*" };
        let range = Constraints::parse(text.unwrap_or(newest)).map_err(|_| {
            let text = text.unwrap_or_default();
            Error::invalid(
                "version",
                format!("{text:?} is neither a version, such as 1.2.3, nor a range, such as ^1.2."),
            )
        })?;
        Ok(Self {
            text: text.map(str::to_owned),
            range,
        })
    }

    /// The version, if one was named rather than a range.
    pub(crate) fn exact(&self) -> Option<&str> {
        self.text
            .as_deref()
            .filter(|text| Version::parse(text).is_ok())
    }

    pub(crate) fn accepts(&self, version: &str) -> bool {
        self.text.is_none()
            || Version::parse(version).is_ok_and(|version| self.range.matches(&version))
    }

    /// Checks a chart that was named directly, and so has only one version to offer.
    pub(crate) fn check(&self, chart: &str, version: &str) -> Result<(), Error> {
        if self.accepts(version) {
            Ok(())
        } else {
            Err(self.not_among(chart, vec![version.to_owned()]))
        }
    }

    /// The candidate spelled exactly as asked, else the highest in range.
    pub(crate) fn choose<'a, T>(
        &self,
        chart: &str,
        candidates: &'a [T],
        version_of: impl Fn(&T) -> &str,
    ) -> Result<&'a T, Error> {
        let spelled = |candidate: &&T| self.text.as_deref() == Some(version_of(candidate));
        if let Some(exact) = candidates.iter().find(spelled) {
            return Ok(exact);
        }
        let mut ranked: Vec<_> = candidates
            .iter()
            .filter_map(|candidate| Some((Version::parse(version_of(candidate)).ok()?, candidate)))
            .collect();
        ranked.sort_by(|(left, _), (right, _)| right.cmp(left));
        if let Some((_, chosen)) = ranked
            .iter()
            .find(|(version, _)| self.range.matches(version))
        {
            return Ok(chosen);
        }
        // The message has room for a few, so the neighbours of a mistyped version come first.
        if let Some(asked) = self
            .text
            .as_deref()
            .and_then(|text| Version::parse(text).ok())
        {
            ranked.sort_by_key(|(version, _)| {
                let same_major = version.major() == asked.major();
                Reverse((same_major, same_major && version.minor() == asked.minor()))
            });
        }
        let available = ranked
            .iter()
            .map(|(_, candidate)| version_of(candidate).to_owned());
        Err(self.not_among(chart, available.collect()))
    }

    fn not_among(&self, chart: &str, available: Vec<String>) -> Error {
        let wanted = match &self.text {
            Some(text) => format!("version matching {text:?}"),
            None => "stable version, and `devel` is off".to_owned(),
        };
        Error::NoSuchVersion {
            chart: chart.to_owned(),
            wanted,
            available,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSIONS: [&str; 7] = [
        "1.2.0",
        "v1.10.0",
        "2.0.0-rc.1",
        "1.9.0+b",
        "1.9.0+a",
        "0.3.1",
        "latest",
    ];

    fn choose(version: &str, devel: bool) -> Result<&'static str, Error> {
        Wanted::new(Some(version), devel)?
            .choose("web", &VERSIONS, |text| text)
            .copied()
    }

    #[test]
    fn the_exact_spelling_wins_and_then_the_highest() {
        for (version, devel, expected) in [
            ("", false, "v1.10.0"),
            ("", true, "2.0.0-rc.1"),
            ("1.10.0", false, "v1.10.0"),
            ("1.9.0+a", false, "1.9.0+a"),
            ("~1.2", false, "1.2.0"),
            (">=1", true, "v1.10.0"),
            (">=1.0.0-0", false, "2.0.0-rc.1"),
        ] {
            assert_eq!(choose(version, devel).unwrap(), expected, "{version:?}");
        }
    }

    #[test]
    fn a_missing_version_lists_its_neighbours_first() {
        assert_eq!(
            choose("1.2.7", false).unwrap_err().to_string(),
            "web has no version matching \"1.2.7\". Set `version` to one that it has: \
             1.2.0, v1.10.0, 1.9.0+b, 1.9.0+a, 2.0.0-rc.1, 0.3.1."
        );
        assert_eq!(choose("newest", false).unwrap_err().argument(), "version");
    }
}
