use go_template::json::{self, Style};
use go_template::{Integers, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

fn render(text: &str, data: impl Into<Json>) -> String {
    go_template::render("property", text, &data.into()).unwrap()
}

fn any_json() -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        "(?s).{0,6}".prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec(("[a-c<é]{0,2}", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_survives_encoding_and_decoding(original in any_json()) {
        for style in [Style::Compact, Style::Raw, Style::Pretty] {
            let text = json::encode(&Value::from_json(&original, Integers::Float), style)?;
            prop_assert!(serde_json::from_slice::<Json>(&text).is_ok());
            prop_assert_eq!(&json::decode(&text)?.to_json()?, &original);
        }
    }

    #[test]
    fn a_deep_copy_is_equal_and_merging_it_changes_nothing(value in any_json()) {
        let text = "{{$c := deepCopy .}}{{deepEqual . $c}} {{deepEqual . (mergeOverwrite $c (deepCopy .))}}";
        prop_assert_eq!(render(text, json!({ "v": value })), "true true");
    }

    #[test]
    fn a_quoted_string_is_a_literal_for_itself(text in "(?s).*") {
        prop_assert_eq!(render(&format!("{{{{{}}}}}", render("{{quote .}}", &*text)), ()), text);
    }

    #[test]
    fn encodings_are_reversible(text in "(?s).*") {
        let chain = "{{b64enc . | b64dec | b32enc | b32dec | encryptAES `key` | decryptAES `key`}}";
        prop_assert_eq!(render(chain, &*text), text);
    }

    #[test]
    fn joining_undoes_splitting(text in "[ab,é]{0,8}", separator in "[a,é]{0,2}") {
        prop_assert_eq!(render("{{splitList .by .text | join .by}}", json!({ "text": text, "by": separator })), text);
    }

    #[test]
    fn a_quoted_pattern_matches_exactly_its_text(text in "(?s).{0,8}") {
        prop_assert_eq!(render("{{mustRegexFind (regexQuoteMeta .) .}}", &*text), text);
    }

    #[test]
    fn a_printed_float_reads_back(number in any::<f64>()) {
        prop_assert_eq!(render("{{.}}", number).parse::<f64>()?.to_bits(), number.to_bits());
        prop_assert_eq!(render("{{eq . (printf `%x` . | float64)}}", number), "true");
    }

    #[test]
    fn a_formatted_time_reads_back(seconds in -62_000_000_000_i64..250_000_000_000) {
        let text = "{{$l := `Mon Jan _2 2006 3:04:05PM Z07:00:00`}}{{dateInZone $l . `UTC` | mustToDate $l | unixEpoch}}";
        prop_assert_eq!(render(text, seconds), seconds.to_string());
    }

    #[test]
    fn a_printed_duration_reads_back(nanos in any::<i64>(), shift in 0..63) {
        let text = "{{$t := toDate `2006` `2000`}}{{(dateModify (print . `ns`) $t).Sub $t}}";
        prop_assert_eq!(go_duration::parse(&render(text, nanos >> shift))?, nanos >> shift);
    }
}
