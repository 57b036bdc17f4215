use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;
use crate::model::{Decoder, Model};

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<u64>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        any::<String>().prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::btree_map(any::<String>(), inner, 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_dynamic_value_survives_the_wire(json in any_json()) {
        let read = Value::from_msgpack(&json.encode().to_msgpack().unwrap(), &Type::Dynamic).unwrap();
        prop_assert_eq!(Decoder::default().whole::<Json>(&read).unwrap(), json);
    }

    #[test]
    fn a_truncated_value_is_an_error(json in any_json(), cut in any::<prop::sample::Index>()) {
        let bytes = json.encode().to_msgpack().unwrap();
        prop_assert!(Value::from_msgpack(&bytes[..cut.index(bytes.len())], &Type::Dynamic).is_err());
    }
}

#[test]
fn stored_numbers_keep_every_digit() {
    let digits = [
        "0.1",
        "123456789012345678901234567890",
        "3.14159265358979323846264338327950288",
    ];
    let state = format!(
        r#"{{"value": [{}], "type": ["set", "number"]}}"#,
        digits.join(", ")
    );
    let value = Value::from_state(&state, &Type::Dynamic).unwrap();
    let resent = Value::from_msgpack(&value.to_msgpack().unwrap(), &Type::Dynamic).unwrap();
    let numbers = digits.map(|digits| Value::Number(Number::Decimal(digits.to_owned())));
    assert_eq!(
        resent,
        Value::dynamic(
            Type::Set(Box::new(Type::Number)),
            Value::List(numbers.into())
        )
    );
}

#[test]
fn numbers_are_equal_in_any_form() {
    assert_eq!(Number::Float(0.1), Number::Decimal("0.1".to_owned()));
    assert_eq!(Number::Float(2.0), Number::Integer(2));
    assert_ne!(
        Number::Float(0.1),
        Number::Decimal("0.10000000000000000001".to_owned())
    );
}

#[test]
fn an_unknown_value_with_refinements_is_unknown() {
    let not_null = [0xc7, 3, 12, 0x81, 1, 0xc2];
    assert_eq!(
        Value::from_msgpack(&not_null, &Type::String).unwrap(),
        Value::Unknown
    );
}

#[test]
fn depth_is_limited_but_allows_real_documents() {
    let read = |depth| {
        let nested = (0..depth).fold(json!(1), |inner, _| Json::Array(vec![inner]));
        Value::from_msgpack(&nested.encode().to_msgpack().unwrap(), &Type::Dynamic)
    };
    assert!(read(200).is_ok());
    assert!(matches!(read(MAX_DEPTH + 1), Err(ReadError::TooDeep)));
}
