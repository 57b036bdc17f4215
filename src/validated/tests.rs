use std::str::FromStr;

use protocol::{Diagnostic, Object};
use serde_json::Value;

use super::*;

/// Asserts that `arguments` are refused at `path`, with a message that holds `words`.
#[track_caller]
pub(crate) fn assert_refused<T: Object>(arguments: Value, path: &str, words: &str) {
    let Err(error) = T::from_json(arguments) else {
        panic!("{path} was accepted")
    };
    let problem = Diagnostic::from(error);
    assert_eq!(
        problem.path.clone().unwrap_or_default().to_string(),
        path,
        "{problem}"
    );
    assert!(problem.to_string().contains(words), "{problem}");
}

#[track_caller]
fn assert_sorts<T: FromStr>(valid: &[&str], invalid: &[&str]) {
    for text in valid {
        assert!(text.parse::<T>().is_ok(), "{text:?} was refused");
    }
    for text in invalid {
        assert!(text.parse::<T>().is_err(), "{text:?} was accepted");
    }
}

#[test]
fn names_follow_the_rules_of_kubernetes() {
    let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
    assert_sorts::<DnsLabel>(
        &["a", "0-a", &longest],
        &["", "A", "-a", "a-", "a.b", "é", &too_long],
    );
    assert_sorts::<DnsName>(
        &["a.b-c.d", &too_long],
        &["", "a..b", "a.", "*.a", &"a".repeat(254)],
    );
    assert_sorts::<LabelKey>(
        &["App", "a.io/B_c"],
        &["", "/a", "a/", "a/b/c", "A.io/b", &too_long],
    );
    assert_sorts::<LabelValue>(&["", "v1.0_A"], &["v1@sha256:0", "_a", "a b", &too_long]);
}

#[test]
fn a_range_is_unambiguous() {
    assert_sorts::<Cidr>(
        &["0.0.0.0/0", "10.1.2.3/32", "2001:db8::/32"],
        &[
            "10.0.0.0",
            "10.0.0.0/33",
            "10.0.0.1/8",
            "010.0.0.0/8",
            " 10.0.0.0/8",
        ],
    );
    assert!("::/0".parse::<Cidr>().unwrap().is_everyone());
    assert!(!"0.0.0.0/1".parse::<Cidr>().unwrap().is_everyone());
}

#[test]
fn aws_identifiers_name_an_account() {
    assert_sorts::<AccountId>(&["012345678901"], &["12345678901", "0123-4567-8901"]);
    assert_sorts::<Arn>(
        &[
            "arn:aws:iam::123456789012:root",
            "arn:aws-cn:acm:cn-north-1:123456789012:certificate/a",
        ],
        &[
            "alice",
            "arn:aws:iam::1234:user/a",
            "arn:aws:iam::123456789012:",
            "arn:aws:iam::123456789012:user/a ",
        ],
    );
}

#[test]
fn quantities_compare_by_value() {
    assert_sorts::<Quantity>(
        &["0", "0.5", "500m", "2Gi", "1e3"],
        &["", "-1", "2GB", "1 Gi"],
    );
    let gibibyte: Quantity = "1Gi".parse().unwrap();
    assert!(gibibyte.exceeds("1G") && !gibibyte.exceeds("1024Mi"));
}

#[test]
fn durations_and_schedules_are_those_of_go() {
    assert_sorts::<GoDuration>(&["1m", "1.5h", "1h30m"], &["", "90d", "60", "0s", "-1m"]);
    assert_sorts::<Cron>(
        &[
            "*/1 * * * *",
            "0,30 8-18/2 ? JAN-mar mon-fri",
            "5/10 * * * *",
            "@hourly",
            "@every 90s",
        ],
        &[
            "* * * *",
            "0 * * * * *",
            "60 * * * *",
            "* * 0 * *",
            "* * * * 7",
            "5-1 * * * *",
            "*/0 * * * *",
            "@often",
            "TZ=UTC * * * *",
        ],
    );
}
