//! Reads and merges kubeconfigs as client-go does. No error quotes one, since it holds credentials.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Write};
use std::{fs, path::Path, path::PathBuf};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::invalid;
use crate::Result;
use crate::json::{entries, items, spelling, text};

/// The fields that name a file, which is relative to the kubeconfig.
const FILE_FIELDS: [&str; 5] = [
    "/certificate-authority",
    "/client-certificate",
    "/client-key",
    "/tokenFile",
    "/exec/command",
];

/// Merged kubeconfigs. The first to define a name, or a current context, wins.
#[derive(Default)]
pub(super) struct Kubeconfig {
    pub(super) current_context: Option<String>,
    /// Each `cluster`, `context` and `user` by its name, with the file that it came from.
    entries: BTreeMap<(&'static str, String), (Value, Option<PathBuf>)>,
}

impl Kubeconfig {
    /// A missing file is skipped, unless there is nothing else.
    pub(super) fn load(raw: Option<&str>, paths: &[PathBuf]) -> Result<Self> {
        let mut merged = Self::default();
        if let Some(raw) = raw {
            merged.add(raw.as_bytes(), None)?;
        }
        let files: Vec<_> = paths.iter().map(|path| expand_home(path)).collect();
        let has_any = raw.is_some() || files.iter().any(|file| file.exists());
        for (path, file) in paths.iter().zip(&files) {
            match fs::read(file) {
                Ok(content) => merged.add(&content, Some(file))?,
                Err(error) if error.kind() == ErrorKind::NotFound && has_any => {}
                Err(error) => {
                    return Err(invalid(format!(
                        "cannot read the kubeconfig {}: {error}",
                        path.display()
                    )));
                }
            }
        }
        Ok(merged)
    }

    fn add(&mut self, content: &[u8], file: Option<&Path>) -> Result<()> {
        let origin = file.map_or("the kubeconfig text".into(), Path::to_string_lossy);
        let refuse = |problem| invalid(format!("{origin} is not a valid kubeconfig: {problem}"));
        for mut document in parse(content).map_err(refuse)? {
            normalize(&mut document);
            let current = document.get("current-context").map(spelling);
            self.current_context = self.current_context.take().or(current);
            for kind in ["cluster", "context", "user"] {
                let mut names = BTreeSet::new();
                for named in items(&document[format!("{kind}s")]) {
                    let name = named.get("name").map(spelling).unwrap_or_default();
                    if !names.insert(name.clone()) {
                        return Err(refuse(format!("it has two {kind}s named {name:?}")));
                    }
                    let entry = (named[kind].clone(), file.map(Path::to_owned));
                    self.entries.entry((kind, name)).or_insert(entry);
                }
            }
        }
        Ok(())
    }

    pub(super) fn names(&self, kind: &str) -> Vec<&str> {
        let keys = self.entries.keys().filter(|key| key.0 == kind);
        keys.map(|key| key.1.as_str()).collect()
    }

    /// Decodes one entry. The others are never decoded, so a fault in them does no harm.
    pub(super) fn get<T: DeserializeOwned + Default>(
        &self,
        kind: &'static str,
        name: &str,
    ) -> Result<T> {
        let Some((entry, file)) = self.entries.get(&(kind, name.to_owned())) else {
            return Err(invalid(format!(
                "the kubeconfig has no {kind} {name:?}, only {:?}",
                self.names(kind)
            )));
        };
        let mut entry = entry.clone();
        if let Some(folder) = file.as_deref().and_then(Path::parent) {
            resolve_paths(&mut entry, folder);
        }
        Option::deserialize(&entry)
            .map(Option::unwrap_or_default)
            .map_err(|_| {
                let is_malformed = |(field, value): &(&String, &Value)| {
                    T::deserialize(json!({*field: value})).is_err()
                };
                let field = entries(&entry)
                    .find(is_malformed)
                    .map_or(kind, |(field, _)| field);
                invalid(format!(
                    "the kubeconfig's {kind} {name:?} has a malformed `{field}`"
                ))
            })
    }

    pub(super) fn user_entry(&self, name: &str) -> Option<UserEntry> {
        let name = name.to_owned();
        let file = self.entries.get(&("user", name.clone()))?.1.clone()?;
        // A symbolic link must stay one when the file is replaced.
        Some(UserEntry {
            file: file.canonicalize().ok()?,
            name,
        })
    }
}

/// A user in a kubeconfig file, whose `auth-provider` keeps its tokens there.
#[derive(Clone)]
pub(crate) struct UserEntry {
    pub(crate) file: PathBuf,
    name: String,
}

impl UserEntry {
    /// The `config` of the auth-provider as the file has it now.
    pub(crate) fn read_provider_config(&self) -> Option<Value> {
        let mut documents = parse(&fs::read(&self.file).ok()?).ok()?;
        let mut config = self.provider_config(&mut documents)?.take();
        normalize(&mut config);
        Some(config)
    }

    /// Sets fields of that `config`. The file is replaced in one step, so that no reader sees half of it.
    pub(crate) fn update_provider_config(&self, fields: &[(&str, String)]) -> io::Result<()> {
        let mut documents = parse(&fs::read(&self.file)?).map_err(io::Error::other)?;
        let config = self
            .provider_config(&mut documents)
            .ok_or(ErrorKind::NotFound)?;
        for (name, value) in fields {
            config[name] = json!(value);
        }
        let texts: Vec<_> = documents.iter().map(go_yaml::to_string).collect();
        let mut next = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
        next.write_all(texts.join("---\n").as_bytes())?;
        next.as_file()
            .set_permissions(fs::metadata(&self.file)?.permissions())?;
        next.persist(&self.file)?;
        Ok(())
    }

    fn provider_config<'a>(&self, documents: &'a mut [Value]) -> Option<&'a mut Value> {
        let lists = documents
            .iter_mut()
            .filter_map(|document| document.get_mut("users")?.as_array_mut());
        let user = lists
            .flatten()
            .find(|user| spelling(&user["name"]) == self.name)?;
        user.pointer_mut("/user/auth-provider/config")
            .filter(|config| config.is_object())
    }
}

fn parse(content: &[u8]) -> Result<Vec<Value>, String> {
    let documents = go_yaml::parse_all(content).map_err(|error| error.to_string())?;
    let documents: Vec<_> = documents
        .into_iter()
        .map(|document| document.value)
        .collect();
    let is_list = |value: &Value| {
        value.is_null() || items(value).iter().all(Value::is_object) && value.is_array()
    };
    let is_valid = |document: &Value| {
        document.is_null()
            || document.is_object()
                && ["clusters", "contexts", "users"]
                    .iter()
                    .all(|key| is_list(&document[key]))
    };
    let has_no_break_space = |document| entries(document).any(|(key, _)| key.contains('\u{a0}'));
    if documents.iter().any(has_no_break_space) {
        Err("replace its no-break spaces (U+00A0) with plain ones".into())
    } else if documents.iter().all(is_valid) {
        Ok(documents)
    } else {
        Err("it must be a map with lists of clusters, contexts and users; if it is base64, decode it".into())
    }
}

/// In Go an empty string is the same as an unset field, and base64 may be wrapped in lines.
fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(fields) => fields.retain(|name, value| {
            match value {
                Value::String(data) if name.ends_with("-data") => {
                    data.retain(|c| c != '\n' && c != '\r');
                }
                // An extension is passed on to an exec plugin as it is.
                _ if name == "extension" => return true,
                _ => normalize(value),
            }
            !value.is_null() && *value != ""
        }),
        _ => {}
    }
}

fn resolve_paths(entry: &mut Value, folder: &Path) {
    for field in FILE_FIELDS {
        // A command without a separator is looked up in `PATH`.
        let is_path = |name: &str| {
            !name.is_empty() && (field != "/exec/command" || name.contains(std::path::is_separator))
        };
        if let Some(value) = entry
            .pointer_mut(field)
            .filter(|value| is_path(text(value)))
        {
            *value = json!(folder.join(text(value)).to_string_lossy());
        }
    }
}

fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
