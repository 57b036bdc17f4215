//! The names in a certificate.

use anyhow::{Result, bail, ensure};
use protocol::Model;
use serde::{Deserialize, Serialize};

use crate::validated::{Cidr, not_empty, validated_text};

const MAX_COMMON_NAME: usize = 64;

/// The keys that cert-manager knows in a literal subject, beside dotted OIDs.
const SUBJECT_KEYS: [&str; 10] = [
    "C",
    "O",
    "OU",
    "CN",
    "SERIALNUMBER",
    "L",
    "ST",
    "STREET",
    "DC",
    "UID",
];

#[derive(Model, Serialize, Deserialize, Default, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Subject {
    /// Organizations (O).
    pub organizations: Option<Vec<String>>,
    /// Organizational units (OU).
    pub organizational_units: Option<Vec<String>>,
    /// Countries (C).
    pub countries: Option<Vec<String>>,
    /// States or provinces (ST).
    pub provinces: Option<Vec<String>>,
    /// Cities (L).
    pub localities: Option<Vec<String>>,
    /// Street addresses.
    pub street_addresses: Option<Vec<String>>,
    /// Postal codes.
    pub postal_codes: Option<Vec<String>>,
    /// The subject's serial number.
    pub serial_number: Option<String>,
}

#[derive(Model, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OtherName {
    /// The name's type, as a dotted OID.
    #[attribute(validate = check_oid)]
    #[serde(default)]
    pub oid: String,
    /// The name.
    #[attribute(validate = not_empty)]
    #[serde(default)]
    pub utf8_value: String,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct NameConstraints {
    /// Marks the extension as critical.
    pub critical: Option<bool>,
    /// The names that may be signed for.
    pub permitted: Option<NameRanges>,
    /// The names that may not be signed for, even if permitted.
    pub excluded: Option<NameRanges>,
}

#[derive(Model, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NameRanges {
    /// DNS domains.
    pub dns_domains: Option<Vec<String>>,
    /// CIDRs.
    pub ip_ranges: Option<Vec<Cidr>>,
    /// Email addresses or their domains.
    pub email_addresses: Option<Vec<String>>,
    /// The domains of URIs.
    pub uri_domains: Option<Vec<String>>,
}

validated_text!(CommonName, check_common_name);
validated_text!(LiteralSubject, check_literal_subject);
validated_text!(Email, |text| {
    let is_atom = |atom: &str| {
        !atom.is_empty()
            && !atom.contains(|letter: char| letter <= ' ' || r#"()<>[]:;@\,""#.contains(letter))
    };
    let is_dotted = |part: &str| part.split('.').all(is_atom);
    ensure!(
        text.split_once('@')
            .is_some_and(|(local, domain)| is_dotted(local) && is_dotted(domain)),
        "Invalid email address {text:?}\nWrite the bare address, such as `ops@example.com`."
    );
    Ok(())
});

fn check_common_name(text: &str) -> Result<()> {
    ensure!(
        text.len() <= MAX_COMMON_NAME,
        "The common name has {} bytes\nX.509 allows {MAX_COMMON_NAME}. Put a longer name in `dns_names`.",
        text.len()
    );
    Ok(())
}

fn check_oid(text: &str) -> Result<()> {
    ensure!(
        is_oid(text),
        "It must be a dotted OID, such as `1.3.6.1.4.1.311.20.2.3`."
    );
    Ok(())
}

fn is_oid(text: &str) -> bool {
    text.contains('.') && text.split('.').all(|arc| arc.parse::<u64>().is_ok())
}

fn check_literal_subject(text: &str) -> Result<()> {
    let mut escaped = false;
    let pairs = text.split(|letter| {
        let separates = !escaped && matches!(letter, ',' | '+' | ';');
        escaped = !escaped && letter == '\\';
        separates
    });
    for pair in pairs {
        let Some((key, value)) = pair.split_once('=') else {
            bail!(
                "Invalid subject {text:?}\n`{pair}` is not `KEY=value`. Within a value, put a \
                 backslash before `,`, `+` and `;`."
            );
        };
        let key = key.trim();
        ensure!(
            SUBJECT_KEYS.contains(&key) || is_oid(key),
            "Invalid subject {text:?}\n`{key}` is no key that cert-manager knows. Use {} or a dotted OID.",
            SUBJECT_KEYS.join(", ")
        );
        // An escaped or hexadecimal value is shorter than its text, so the webhook judges that one.
        if key == "CN" && !value.contains(['\\', '#']) {
            check_common_name(value.trim())?;
        }
    }
    Ok(())
}
