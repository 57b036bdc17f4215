use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

const TRICKY: &str = "([a-c0-9 .:#'\"\\\\\n\t\r_+é😀\u{85}\u{2028}\u{FEFF}-]|yes|null|0x|e3| {30}|word word word ){0,12}";
const SYNTAX: &str =
    "([a1 \n\t:,\\[\\]{}\"'\\\\|>#?%é-]|- |: |&a |\\*a|<<: |!!int |---\n|\n  ){0,40}";

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<i32>().prop_map(|whole| Value::from(f64::from(whole) + 0.25)),
        TRICKY.prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((TRICKY, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(value in values()) {
        let text = go_yaml::to_string(&value);
        prop_assert_eq!(go_yaml::parse(&text), Ok(value), "{}", text);
    }

    #[test]
    fn any_text_gives_an_error_within_it_or_a_stable_value(text in SYNTAX) {
        match go_yaml::parse_all(&text) {
            Err(error) => prop_assert!(error.line <= text.lines().count() + 2),
            Ok(documents) => for document in documents {
                prop_assert_eq!(go_yaml::parse(go_yaml::to_string(&document.value)), Ok(document.value));
            },
        }
    }
}
