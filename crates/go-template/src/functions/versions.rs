//! Semantic versions and ranges.

use std::cmp::Ordering;

use go_semver::{Constraints, Version};

use crate::{Error, Function, Object, Param, Result, Type, Value, limits};

const STEPS_TO_PARSE: usize = 16;
static OTHER: [Param; 1] = [Param::Object(&POINTER)];

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("semver", &[Param::String], |a| {
        object(&POINTER, &a[0].to_text())
    }),
    Function::new("semverCompare", &[Param::String; 2], |a| {
        limits::spend(STEPS_TO_PARSE + a[0].as_bytes().len());
        let range = Constraints::parse(&a[0].to_text()).map_err(refusal)?;
        Ok(range.matches(&parse(&a[1].to_text())?).into())
    }),
];

static POINTER: Type = Type::object("*semver.Version", &METHODS);
static STRUCT: Type = Type::object("semver.Version", &METHODS);

static METHODS: [Function; 18] = [
    Function::new("Major", &[], |a| Ok(Value::Uint64(version(&a[0])?.major()))),
    Function::new("Minor", &[], |a| Ok(Value::Uint64(version(&a[0])?.minor()))),
    Function::new("Patch", &[], |a| Ok(Value::Uint64(version(&a[0])?.patch()))),
    Function::new("Prerelease", &[], |a| {
        Ok(version(&a[0])?.prerelease().into())
    }),
    Function::new("Metadata", &[], |a| Ok(version(&a[0])?.metadata().into())),
    Function::new("Original", &[], |a| Ok(version(&a[0])?.original().into())),
    Function::new("String", &[], |a| Ok(version(&a[0])?.to_string().into())),
    Function::new("Compare", &OTHER, |a| Ok(Value::Int(order(a)? as i64))),
    Function::new("Equal", &OTHER, |a| Ok(order(a)?.is_eq().into())),
    Function::new("LessThan", &OTHER, |a| Ok(order(a)?.is_lt().into())),
    Function::new("LessThanEqual", &OTHER, |a| Ok(order(a)?.is_le().into())),
    Function::new("GreaterThan", &OTHER, |a| Ok(order(a)?.is_gt().into())),
    Function::new("GreaterThanEqual", &OTHER, |a| Ok(order(a)?.is_ge().into())),
    Function::new("IncMajor", &[], |a| increment(version(&a[0])?, 0)),
    Function::new("IncMinor", &[], |a| increment(version(&a[0])?, 1)),
    Function::new("IncPatch", &[], |a| increment(version(&a[0])?, 2)),
    Function::new("SetPrerelease", &[Param::String], |a| {
        let version = version(&a[0])?;
        derive(
            version,
            numbers(version),
            &a[1].to_text(),
            version.metadata(),
        )
    }),
    Function::new("SetMetadata", &[Param::String], |a| {
        let version = version(&a[0])?;
        derive(
            version,
            numbers(version),
            version.prerelease(),
            &a[1].to_text(),
        )
    }),
];

struct VersionObject(&'static Type, Version);

impl Object for VersionObject {
    fn go_type(&self) -> &'static Type {
        self.0
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let version = &self.1;
        let texts = [
            ("pre", version.prerelease()),
            ("metadata", version.metadata()),
            ("original", version.original()),
        ];
        let numbers = ["major", "minor", "patch"]
            .into_iter()
            .zip(numbers(version).map(Value::Uint64));
        numbers
            .chain(texts.map(|(name, text)| (name, text.into())))
            .collect()
    }

    fn to_json(&self) -> Value {
        self.1.to_string().into()
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn refusal(error: go_semver::Error) -> Error {
    Error::new(match error {
        go_semver::Error::SegmentTooLarge(_) => {
            "error parsing version segment: value out of range".into()
        }
        go_semver::Error::ImproperConstraint(_) => "improper constraint".into(),
        _ => error.to_string(),
    })
}

fn parse(text: &str) -> Result<Version> {
    limits::spend(STEPS_TO_PARSE + text.len() / 4);
    Version::parse(text).map_err(refusal)
}

fn object(go_type: &'static Type, text: &str) -> Result<Value> {
    Ok(Value::object(VersionObject(go_type, parse(text)?)))
}

fn version(value: &Value) -> Result<&Version> {
    value
        .downcast::<VersionObject>()
        .map(|object| &object.1)
        .ok_or_else(super::nil_dereference)
}

fn order(args: &[Value]) -> Result<Ordering> {
    Ok(version(&args[0])?.cmp(version(&args[1])?))
}

fn numbers(version: &Version) -> [u64; 3] {
    [version.major(), version.minor(), version.patch()]
}

/// The next patch after a prerelease is that release itself.
fn increment(version: &Version, position: usize) -> Result<Value> {
    let mut numbers = numbers(version);
    let step = u64::from(position < 2 || version.prerelease().is_empty());
    numbers[position] = numbers[position].checked_add(step).ok_or_else(|| {
        Error::new(format!(
            "{} version increment would overflow uint64",
            ["major", "minor", "patch"][position]
        ))
    })?;
    numbers[position + 1..].fill(0);
    derive(version, numbers, "", "")
}

fn derive(
    from: &Version,
    [major, minor, patch]: [u64; 3],
    prerelease: &str,
    metadata: &str,
) -> Result<Value> {
    let suffix = |mark, part: &str| {
        if part.is_empty() {
            String::new()
        } else {
            format!("{mark}{part}")
        }
    };
    let text = format!(
        "{major}.{minor}.{patch}{}{}",
        suffix('-', prerelease),
        suffix('+', metadata)
    );
    Version::parse_strict(&text).map_err(refusal)?;
    object(
        &STRUCT,
        &if from.original().starts_with('v') {
            format!("v{text}")
        } else {
            text
        },
    )
}
