//! A Certificate's `spec`. Every field is optional and none has a default, since a patch owns
//! whatever it sends.

use protocol::Model;
use serde::{Deserialize, Serialize};

use super::keystores::Keystores;
use super::names::{CommonName, Email, LiteralSubject, NameConstraints, OtherName, Subject};
use super::rules;
use crate::validated::{
    Annotations, Cron, DnsName, GoDuration, IpAddress, Labels, not_empty, validated_text,
};

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = rules::check_spec)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spec {
    /// The Secret that receives the key and the certificate.
    pub secret_name: Option<DnsName>,
    /// The issuer that signs the certificate.
    pub issuer_ref: Option<IssuerRef>,
    /// The subject's common name, of at most 64 bytes.
    pub common_name: Option<CommonName>,
    /// The whole subject as an RFC 4514 name, in place of `common_name` and `subject`.
    pub literal_subject: Option<LiteralSubject>,
    /// The other parts of the subject.
    pub subject: Option<Subject>,
    /// DNS names among the alternative names.
    pub dns_names: Option<Vec<String>>,
    /// URIs among the alternative names.
    pub uris: Option<Vec<String>>,
    /// IP addresses among the alternative names.
    pub ip_addresses: Option<Vec<IpAddress>>,
    /// Email addresses among the alternative names, without display names.
    pub email_addresses: Option<Vec<Email>>,
    /// Alternative names of other types.
    pub other_names: Option<Vec<OtherName>>,
    /// The lifetime to ask for, at least `1h`. cert-manager assumes `2160h`.
    pub duration: Option<GoDuration>,
    /// How long before expiry to renew: at least `5m`, and less than `duration`. cert-manager
    /// assumes a third of the lifetime.
    pub renew_before: Option<GoDuration>,
    /// The share of the lifetime that is left at renewal, in place of `renew_before`.
    #[attribute(range = 1..=99)]
    pub renew_before_percentage: Option<i32>,
    /// Whether and when renewals take place.
    pub renewal: Option<Renewal>,
    /// Asks for a CA certificate, which adds the usage `cert sign`.
    #[serde(rename = "isCA")]
    pub is_ca: Option<bool>,
    /// Key usages, such as `server auth` and `client auth`. cert-manager assumes
    /// `digital signature` and `key encipherment`.
    pub usages: Option<Vec<Usage>>,
    /// Whether the signing request carries the usages. cert-manager assumes that it does.
    pub encode_usages_in_request: Option<bool>,
    /// How the private key is made and stored.
    pub private_key: Option<PrivateKey>,
    /// `SHA256WithRSA`, `SHA384WithRSA`, `SHA512WithRSA`, `ECDSAWithSHA256`, `ECDSAWithSHA384`,
    /// `ECDSAWithSHA512` or `PureEd25519`, as fits the key.
    pub signature_algorithm: Option<SignatureAlgorithm>,
    /// How many past certificate requests to keep.
    #[attribute(range = 1..)]
    pub revision_history_limit: Option<i32>,
    /// Metadata that is copied to the Secret.
    pub secret_template: Option<SecretTemplate>,
    /// Further encodings to write to the Secret.
    pub additional_output_formats: Option<Vec<OutputFormat>>,
    /// Keystores to write to the Secret.
    pub keystores: Option<Keystores>,
    /// The names that a CA certificate may sign for. The Certificate must have `is_ca`.
    pub name_constraints: Option<NameConstraints>,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = rules::check_issuer)]
pub(crate) struct IssuerRef {
    /// The issuer's name.
    #[attribute(validate = not_empty)]
    pub name: Option<String>,
    /// `Issuer` or `ClusterIssuer`, or a kind of another group. cert-manager assumes `Issuer`.
    pub kind: Option<String>,
    /// The issuer's API group. cert-manager assumes `cert-manager.io`.
    pub group: Option<String>,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = rules::check_renewal)]
pub(crate) struct Renewal {
    /// `RenewBefore` or `Disabled`. A Certificate that has `renewal` needs it.
    pub policy: Option<RenewalPolicy>,
    /// The times at which a renewal may start.
    pub windows: Option<Vec<RenewalWindow>>,
}

#[derive(Model, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RenewalWindow {
    /// When the window opens, in five fields.
    #[attribute(validate = rules::five_fields)]
    pub cron: Cron,
    /// How long it stays open, in `h`, `m` and `s`.
    #[attribute(validate = rules::coarse_units)]
    pub window_duration: GoDuration,
    /// The IANA time zone of `cron`. cert-manager assumes UTC.
    #[attribute(validate = rules::known_time_zone)]
    pub timezone: Option<String>,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = rules::check_key)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PrivateKey {
    /// `RSA`, `ECDSA` or `Ed25519`. cert-manager assumes `RSA`.
    pub algorithm: Option<KeyAlgorithm>,
    /// Bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA. Ed25519 ignores it.
    pub size: Option<i64>,
    /// `PKCS1` or `PKCS8`. cert-manager assumes `PKCS1`.
    pub encoding: Option<KeyEncoding>,
    /// Whether each issuance makes a new key: `Always` or `Never`.
    pub rotation_policy: Option<RotationPolicy>,
}

#[derive(Model, Serialize, Deserialize)]
#[attribute(validate = rules::check_secret_template)]
pub(crate) struct SecretTemplate {
    /// The Secret's labels.
    pub labels: Option<Labels>,
    /// The Secret's annotations. Under `cert-manager.io/`, only `allow-direct-injection` is allowed.
    pub annotations: Option<Annotations>,
}

#[derive(Model, Serialize, Deserialize)]
pub(crate) struct OutputFormat {
    /// `DER` writes `key.der`, and `CombinedPEM` writes `tls-combined.pem`.
    pub r#type: OutputType,
}

validated_text!(RenewalPolicy, one of ["RenewBefore", "Disabled"]);
validated_text!(KeyAlgorithm, one of ["RSA", "ECDSA", "Ed25519"]);
validated_text!(KeyEncoding, one of ["PKCS1", "PKCS8"]);
validated_text!(RotationPolicy, one of ["Never", "Always"]);
validated_text!(OutputType, one of ["DER", "CombinedPEM"]);
validated_text!(SignatureAlgorithm, one of [
    "SHA256WithRSA", "SHA384WithRSA", "SHA512WithRSA",
    "ECDSAWithSHA256", "ECDSAWithSHA384", "ECDSAWithSHA512",
    "PureEd25519",
]);
validated_text!(Usage, one of [
    "signing", "digital signature", "content commitment", "key encipherment", "key agreement",
    "data encipherment", "cert sign", "crl sign", "encipher only", "decipher only", "any",
    "server auth", "client auth", "code signing", "email protection", "s/mime", "ipsec end system",
    "ipsec tunnel", "ipsec user", "timestamping", "ocsp signing", "microsoft sgc", "netscape sgc",
]);
