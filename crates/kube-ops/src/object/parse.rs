use super::{InvalidObject, Object};

/// An object and where its YAML document stands.
#[derive(Clone, Debug)]
pub struct Document {
    pub object: Object,
    /// The first document has the number 1.
    pub number: usize,
    pub line: usize,
}

/// Why a text is not a series of objects. It never quotes the text, which may be secret.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("the YAML is broken at {0}")]
    Yaml(go_yaml::Error),
    #[error("line {0} gives its document a second kind; put `---` between objects")]
    Joined(usize),
    #[error("document {number}, at line {line}, is invalid")]
    Object {
        number: usize,
        line: usize,
        source: InvalidObject,
    },
}

/// Reads any number of YAML or JSON documents. Empty ones are skipped and `List`s are flattened.
pub fn parse_documents(yaml: &str) -> Result<Vec<Document>, ParseError> {
    // Each of several joined files may bring its byte-order mark.
    let yaml = yaml.replace("\n\u{feff}", "\n");
    let parsed = go_yaml::parse_all(&yaml).map_err(ParseError::Yaml)?;
    if let Some(line) = second_kind(&yaml) {
        return Err(ParseError::Joined(line));
    }
    let mut documents = Vec::new();
    for (number, document) in (1..).zip(parsed) {
        let line = document.line;
        let objects = Object::flatten(document.value).map_err(|source| ParseError::Object {
            number,
            line,
            source,
        })?;
        documents.extend(objects.into_iter().map(|object| Document {
            object,
            number,
            line,
        }));
    }
    Ok(documents)
}

/// Files that are joined without `---` are valid YAML, in which the later object silently replaces the earlier.
fn second_kind(yaml: &str) -> Option<usize> {
    let mut has_kind = false;
    (1..).zip(yaml.lines()).find_map(|(number, line)| {
        has_kind &= !line.starts_with("---");
        let is_kind = ["kind:", "\"kind\":", "'kind':"]
            .iter()
            .any(|key| line.starts_with(key));
        (is_kind && std::mem::replace(&mut has_kind, true)).then_some(number)
    })
}

/// [`parse_documents`] without the positions.
pub fn parse_objects(yaml: &str) -> Result<Vec<Object>, ParseError> {
    Ok(parse_documents(yaml)?
        .into_iter()
        .map(|document| document.object)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattens_lists_and_skips_empty_documents() {
        let yaml = "\u{feff}# header\r\n---\r\n---\r\napiVersion: v1\r\nkind: ConfigMapList\r\nitems:\r\n\
                    - metadata: {name: a}\r\n- metadata: {name: b}\r\n---\r\n\
                    \u{feff}{\"apiVersion\": \"x.io/v1\", \"kind\": \"AllowList\", \"metadata\": {\"name\": \"c\"}}\r\n";
        let names: Vec<_> = parse_objects(yaml)
            .unwrap()
            .iter()
            .map(|object| object.reference().to_string())
            .collect();
        assert_eq!(names, ["ConfigMap a", "ConfigMap b", "AllowList c"]);
    }

    #[test]
    fn names_the_document_and_line() {
        let yaml = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Secret\n";
        let ParseError::Object {
            number,
            line,
            source,
        } = parse_documents(yaml).unwrap_err()
        else {
            panic!("expected an invalid object");
        };
        assert_eq!((number, line), (2, 5));
        assert_eq!(
            source,
            InvalidObject::NoName {
                kind: "Secret".into()
            }
        );
    }

    #[test]
    fn refuses_names_that_would_leave_their_url_segment() {
        assert!(parse_objects("{apiVersion: v1, kind: Secret, metadata: {name: ../x}}").is_err());
    }
}
