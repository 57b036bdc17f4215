//! The `format` keyword, which Helm checks before draft 2019-09 and more loosely than the standards do.

use go_semver::Version;
use jsonschema::{Draft, Keyword, ValidationError};
use serde_json::{Value, json};

pub(super) struct Format {
    /// Empty where the draft makes it a mere note.
    name: String,
}

impl Format {
    pub(super) fn new(name: &Value, draft: Draft) -> Self {
        let is_checked = matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
        Self {
            name: name
                .as_str()
                .filter(|_| is_checked)
                .unwrap_or_default()
                .to_owned(),
        }
    }

    fn allows(&self, text: &str) -> bool {
        match self.name.as_str() {
            "uri" | "iri" => text.split_once(':').is_some_and(|(scheme, _)| {
                scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                    && scheme
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            }),
            "uri-reference" | "iri-reference" => !text.contains('\\'),
            "regex" => go_template::regex_source(text).is_ok(),
            "semver" => Version::parse_strict(text).is_ok(),
            "hostname" => self.allows_by_standard(text.strip_suffix('.').unwrap_or(text)),
            "date"
            | "time"
            | "date-time"
            | "duration"
            | "email"
            | "ipv4"
            | "ipv6"
            | "uuid"
            | "json-pointer"
            | "relative-json-pointer" => self.allows_by_standard(text),
            _ => true,
        }
    }

    fn allows_by_standard(&self, text: &str) -> bool {
        let validator = jsonschema::options()
            .should_validate_formats(true)
            .build(&json!({"format": self.name}));
        validator.is_ok_and(|validator| validator.is_valid(&text.into()))
    }
}

impl<'i> Keyword<'i> for Format {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        Err(ValidationError::custom(format!(
            "the value is not a valid {}",
            self.name
        )))
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        instance.as_str().is_none_or(|text| self.allows(text))
    }
}
