//! Kubernetes' rules for names, labels and annotations.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use kube_ops::PATCH_MANAGER_PREFIX;

use super::validated_text;

const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;

pub(crate) type Labels = BTreeMap<LabelKey, LabelValue>;
pub(crate) type Annotations = BTreeMap<LabelKey, String>;

validated_text!(
    /// An RFC 1123 label, such as a namespace's name.
    DnsLabel,
    |text| {
        ensure!(
            text.len() <= MAX_LABEL && is_dns_part(text),
            "Invalid name {text:?}\nUse 1 to {MAX_LABEL} lowercase letters, digits and hyphens, \
             and start and end with a letter or a digit."
        );
        Ok(())
    }
);

validated_text!(
    /// An RFC 1123 subdomain, such as a domain or the name of most objects.
    DnsName,
    |text| {
        ensure!(
            is_subdomain(text),
            "Invalid name {text:?}\nUse 1 to {MAX_SUBDOMAIN} lowercase letters, digits, hyphens \
             and dots. Each part between dots starts and ends with a letter or a digit."
        );
        Ok(())
    }
);

validated_text!(
    /// The key of a label or an annotation.
    LabelKey,
    |text| {
        let valid = match text.split_once('/') {
            Some((prefix, name)) => is_subdomain(prefix) && is_label_text(name),
            None => is_label_text(text),
        };
        ensure!(
            valid,
            "Invalid key {text:?}\nAfter an optional prefix such as `example.com/`, use 1 to \
             {MAX_LABEL} letters, digits, `-`, `_` and `.`, and start and end with a letter or a digit."
        );
        Ok(())
    }
);

validated_text!(
    /// The value of a label, which may be empty.
    LabelValue,
    |text| {
        ensure!(
            text.is_empty() || is_label_text(text),
            "Invalid label value {text:?}\nUse at most {MAX_LABEL} letters, digits, `-`, `_` and \
             `.`, and start and end with a letter or a digit."
        );
        Ok(())
    }
);

validated_text!(
    /// The name of a manager in server-side apply, with room for a prefix within the server's 128 bytes.
    FieldManager,
    |text| {
        ensure!(
            text.len() <= 100 && is_word(text, &['-', '_', '.']),
            "Invalid field manager {text:?}\nUse 1 to 100 letters, digits, `-`, `_` and `.`, and start \
             and end with a letter or a digit."
        );
        Ok(())
    }
);

impl FieldManager {
    /// The rule for a resource that owns whole objects.
    pub(crate) fn is_not_a_patch(&self) -> Result<()> {
        ensure!(
            !self.starts_with(PATCH_MANAGER_PREFIX),
            "This field manager is reserved\nNames that start with `{PATCH_MANAGER_PREFIX}` are for patches. Choose another."
        );
        Ok(())
    }
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN && text.split('.').all(is_dns_part)
}

fn is_dns_part(text: &str) -> bool {
    is_word(text, &['-']) && !text.contains(|letter: char| letter.is_ascii_uppercase())
}

fn is_label_text(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_word(text, &['-', '_', '.'])
}

/// Letters and digits, with `inner` characters between them.
fn is_word(text: &str, inner: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(inner) == text
        && text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || inner.contains(&letter))
}
