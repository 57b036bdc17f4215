//! Parses a file as Terraform does.

use hcl_edit::{
    parser::{Error, parse_body},
    structure::Body,
};

/// In the parsed tree, the key that an object repeats starts with this.
pub(super) const MASK: &str = "_";

/// Terraform lets an object repeat a key, and real modules do, but `hcl-edit` refuses that. So such a key is
/// masked for the parser. That moves nothing, and all code is copied from the real text.
pub(crate) fn parse(source: &str) -> Result<Body, Error> {
    let mut masked = source.to_owned();
    loop {
        let error = match parse_body(&masked) {
            Err(error) if error.message().contains("redefined object key") => error,
            result => return result,
        };
        let start = error.location().offset();
        let key = masked
            .get(start..)
            .and_then(|rest| rest.split(['=', '\n']).next());
        let Some(letter) = key.and_then(|key| key.find(|c: char| c.is_ascii_alphanumeric())) else {
            return Err(error);
        };
        masked.replace_range(start + letter..=start + letter, MASK);
    }
}
