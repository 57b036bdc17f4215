//! Helm's own answers for many more ranges are among `go-template`'s cases, under `semverCompare`.
#![cfg(test)]

use go_semver::{Constraints, Error, Version};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn matches(range: &str, version: &str) -> bool {
    Constraints::parse(range)
        .unwrap()
        .matches(&version.parse().unwrap())
}

#[test]
fn lenient_versions_are_normalised() {
    for (text, normal) in [
        ("v1", "1.0.0"),
        ("1.02", "1.2.0"),
        ("1.2-rc.1+b-7", "1.2.0-rc.1+b-7"),
    ] {
        let version = Version::parse(text).unwrap();
        assert_eq!(
            (version.to_string().as_str(), version.original()),
            (normal, text)
        );
    }
}

#[test]
fn strict_versions_follow_the_specification() {
    for (text, error) in [
        ("", Error::Empty),
        ("1.2", Error::Invalid),
        ("v1.2.3", Error::InvalidCharacters),
        ("1.2.3.4", Error::InvalidCharacters),
        ("1.02.3", Error::LeadingZero),
        ("1.2.3-01", Error::LeadingZero),
        ("1.2.3-", Error::InvalidPrerelease),
        ("1.2.3+a_b", Error::InvalidMetadata),
    ] {
        assert_eq!(Version::parse_strict(text), Err(error), "{text}");
    }
}

#[test]
fn versions_sort_by_precedence() {
    let ascending = [
        "1-2",
        "1-11",
        "1-alpha",
        "1-alpha.1",
        "1-alpha.beta",
        "1-rc",
        "1",
        "1.9",
        "1.10",
    ];
    assert!(
        ascending
            .map(|text| Version::parse(text).unwrap())
            .is_sorted_by(|a, b| a < b)
    );
    assert_eq!(Version::parse("1+a"), Version::parse("1+b"));
}

#[test]
fn ranges_hold_what_they_name() {
    for (range, inside, outside) in [
        ("^1.2", "1.9.0", "2.0.0"),
        ("^0.2.1", "0.2.9", "0.3.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        ("1.2 - 1.4", "1.4.9", "1.5.0"),
        (">=1, <2 || 3.x", "3.1.0", "2.0.0"),
        (">=1.25-0 <2", "1.31.2-eks-1", "1.24.0-eks-1"),
        ("*", "7.0.0", "7.0.0-rc.1"),
    ] {
        assert!(
            matches(range, inside) && !matches(range, outside),
            "{range}"
        );
    }
}

const VERSION: &str = r"[0-3]\.[0-3]\.[0-3](-(a|b|1|2)(\.(a|1))?)?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_printed_version_reads_back_strictly(text in r"v?[0-9]{1,3}(\.[0-9]{1,3}){0,2}(-[a-z]{1,3})?(\+[0-9a-z]{1,3})?") {
        let version = Version::parse(&text)?;
        prop_assert_eq!(Version::parse_strict(&version.to_string())?.to_string(), version.to_string());
    }

    #[test]
    fn operators_agree_with_the_order(a in VERSION, b in VERSION) {
        let order = Version::parse(&a)?.cmp(&Version::parse(&b)?);
        for (operator, holds) in [("<", order.is_lt()), (">=", order.is_ge()), ("!=", order.is_ne())] {
            prop_assert_eq!(matches(&format!(">=0.0.0-0 {operator}{b}"), &a), holds);
        }
    }

    #[test]
    fn spaces_around_a_range_change_nothing(range in r"[0-2xv*.|,<>=~^+é -]{0,8}", version in VERSION) {
        let version = Version::parse(&version)?;
        let answer = |range: &str| Constraints::parse(range).ok().map(|range| range.matches(&version));
        prop_assert_eq!(answer(&range), answer(&format!(" {range} ")));
    }
}
