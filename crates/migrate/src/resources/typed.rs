//! Turns a typed resource of hashicorp/kubernetes into a manifest's `object`, as the table directs.

use hcl_edit::expr::Expression;
use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::coercion::coerce;
use super::table::{Field, KINDS, Kind, Shape, TOKEN_TYPE};
use super::{Conversion, Rewrite};
use crate::syntax::{
    Entry, Item, Member, Result, Span, Value, find, is_off, literal, members, quote, refuse,
};

pub(super) fn kind_of(resource_type: &str) -> Option<&'static Kind> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    // The unversioned Ingress is of an API that Kubernetes 1.22 removed, and has other fields.
    let name = name
        .strip_suffix("_v1")
        .or(Some(name).filter(|name| *name != "ingress"))?;
    KINDS.iter().find(|kind| kind.name == name)
}

/// How a reference reaches a block of the old resource and the same part of the new one.
struct Paths {
    old: String,
    new: String,
}

impl Paths {
    fn then(&self, old: &str, new: &str) -> Self {
        Self {
            old: format!("{}{old}", self.old),
            new: format!("{}{new}", self.new),
        }
    }
}

impl Field {
    fn key(&self) -> String {
        self.api_name
            .map_or_else(|| self.name.to_lower_camel_case(), str::to_owned)
    }
}

impl Conversion<'_> {
    pub(super) fn typed(&mut self, kind: &Kind, arguments: &[Member], span: &Span) -> Result<()> {
        let mut object = vec![
            Entry::new("apiVersion", quote(kind.api_version)),
            Entry::new("kind", quote(&kind.name.to_upper_camel_case())),
        ];
        let root = Paths {
            old: String::new(),
            new: ".object".to_owned(),
        };
        object.extend(self.fields(kind.fields, arguments, Some(&root))?);
        if !self.attributes.contains_key("metadata.0.name") {
            return refuse(span, "it has no `metadata` block with a `name`");
        }
        let id = if self.attributes.contains_key("metadata.0.namespace") {
            Rewrite::wrapped(
                "join(\"/\", [for part in [\"namespace\", \"name\"] : ",
                ".object.metadata[part]])",
            )
        } else {
            Rewrite::to(".object.metadata.name")
        };
        self.attributes.insert("id".to_owned(), id);
        // The cluster fills in a token, so the configuration does not hold all of such a Secret's data.
        if find(arguments, "type")
            .is_some_and(|value| value.as_str().is_none_or(|name| name == TOKEN_TYPE))
        {
            self.attributes.remove("data");
        }
        if let Some(write_only) = arguments.iter().find(|member| member.name == "data_wo")
            && (find(arguments, "binary_data").is_some()
                || find(arguments, "data_wo_revision").is_none())
        {
            return write_only
                .refuse("converts only with `data_wo_revision` and without `binary_data`");
        }
        if let Some(first) = self.entries.first_mut() {
            first.starts_paragraph = true;
        }
        let object = Entry::new("object", self.draft.braces(&object, None));
        self.entries.insert(0, object.apart());
        Ok(())
    }

    /// Within a `dynamic` block there are no `paths`, since the text does not say what exists.
    fn fields(
        &mut self,
        fields: &[Field],
        given: &[Member],
        paths: Option<&Paths>,
    ) -> Result<Vec<Entry>> {
        let (mut entries, mut seen) = (Vec::new(), Vec::new());
        for member in given {
            let Some(field) = fields.iter().find(|field| field.name == member.name) else {
                return member.unknown();
            };
            if seen.contains(&field.name) {
                continue;
            }
            seen.push(field.name);
            match field.shape {
                Shape::One(_) | Shape::Many(_) => {
                    entries.push(self.blocks(field, member, given, paths)?);
                }
                Shape::Unsupported if is_off(member.expression()?) => {}
                Shape::Unsupported => return member.unknown(),
                _ => {
                    let code = self.value(field, Some(member.expression()?), given);
                    entries.extend(code.and_then(|code| {
                        self.place(field, Entry::new("", code).at(&member.span), paths)
                    }));
                }
            }
        }
        for field in fields.iter().filter(|field| !seen.contains(&field.name)) {
            let code = self.value(field, None, given);
            entries.extend(code.and_then(|code| self.place(field, Entry::new("", code), paths)));
        }
        Ok(entries)
    }

    /// The code of a field that is not a block, unless the old provider would not have used it.
    fn value(
        &mut self,
        field: &Field,
        given: Option<&Expression>,
        siblings: &[Member],
    ) -> Option<String> {
        let mut condition = None;
        if let Some((argument, wanted)) = field.condition {
            let actual = find(siblings, argument)?;
            match literal(actual) {
                Some(actual) if actual != wanted => return None,
                Some(_) => {}
                None => condition = Some((actual, wanted)),
            }
        }
        let mut code = match given {
            Some(value) => coerce(&mut self.draft, field, value)?,
            None => field.default?.to_owned(),
        };
        match (field.shape, code.as_str()) {
            (Shape::WaitFor(_), "false") => return None,
            (Shape::WaitFor(path), "true") => code = format!("[{{ field = {} }}]", quote(path)),
            (Shape::WaitFor(path), _) => {
                code = format!("({code}) ? [{{ field = {} }}] : []", quote(path));
            }
            (Shape::Unordered, _) if given?.as_array().is_none_or(|items| items.len() > 1) => self
                .ignored_fields
                .push(quote(&format!("spec.{}", field.key()))),
            _ => {}
        }
        Some(match condition {
            Some((actual, wanted)) => format!(
                "{} == {} ? ({code}) : null",
                self.draft.operand(actual),
                quote(wanted)
            ),
            None => code,
        })
    }

    /// Gives the entry its key, and returns it unless it belongs beside `object`.
    fn place(&mut self, field: &Field, mut entry: Entry, paths: Option<&Paths>) -> Option<Entry> {
        let beside = match field.shape {
            Shape::Beside(argument) => Some(argument),
            Shape::Wait => Some("wait"),
            Shape::WaitFor(_) => Some("wait_for"),
            _ => None,
        };
        entry.key = beside.map_or_else(|| field.key(), str::to_owned);
        if let Some(paths) = paths {
            let parent = if beside.is_some() { "" } else { &paths.new };
            self.attributes.insert(
                format!("{}{}", paths.old, field.name),
                Rewrite::to(format!("{parent}.{}", entry.key)),
            );
        }
        if beside.is_none() {
            return Some(entry);
        }
        self.entries.push(entry);
        None
    }

    /// One entry for all the blocks among `given` that have the name of `first`.
    fn blocks(
        &mut self,
        field: &Field,
        first: &Member,
        given: &[Member],
        paths: Option<&Paths>,
    ) -> Result<Entry> {
        let (Shape::One(fields) | Shape::Many(fields)) = field.shape else {
            return first.unknown();
        };
        let (key, is_single) = (field.key(), matches!(field.shape, Shape::One(_)));
        let blocks: Vec<_> = given
            .iter()
            .filter(|member| member.name == field.name)
            .collect();
        let paths = paths.filter(|_| {
            blocks
                .iter()
                .all(|member| matches!(member.value, Value::Block(_)))
        });
        let mut items = Vec::new();
        for (index, member) in blocks.iter().enumerate() {
            items.push(match member.value {
                Value::Expression(_) => {
                    return member.refuse("is an attribute, where a block is expected");
                }
                Value::Block(block) => {
                    let step = if is_single {
                        format!(".{key}")
                    } else {
                        format!(".{key}[{index}]")
                    };
                    let paths =
                        paths.map(|paths| paths.then(&format!("{}.{index}.", field.name), &step));
                    let entries = self.fields(fields, &members(&block.body), paths.as_ref())?;
                    let code = self.draft.braces(&entries, Some(&member.span));
                    if is_single && blocks.len() == 1 {
                        return Ok(Entry::new(key, code).at(&member.span));
                    }
                    Item::One(Entry::new("", code).at(&member.span))
                }
                Value::Dynamic(block) => {
                    let repeated = self.draft.repeat(block)?;
                    let entries = self.fields(fields, &repeated.content, None)?;
                    let element = self.draft.braces(&entries, Some(&member.span));
                    Item::Several(Entry::new("", repeated.list_of(&element)).at(&member.span))
                }
            });
        }
        let list = self.draft.list(items);
        Ok(Entry::new(
            key,
            if is_single {
                format!("one({list})")
            } else {
                list
            },
        )
        .at(&first.span))
    }
}

/// The path in the object of what an entry of `ignore_changes` names.
pub(super) fn field_path(kind: &Kind, steps: &[String]) -> Option<String> {
    let (mut fields, mut path, mut steps) = (kind.fields, String::new(), steps.iter());
    while let Some(step) = steps.next() {
        let field = fields.iter().find(|field| field.name == step)?;
        path = format!("{path}.{}", field.key());
        match (field.shape, steps.next()) {
            (Shape::One(nested), _) => fields = nested,
            (Shape::Many(nested), Some(index)) => {
                (fields, path) = (nested, format!("{path}[{index}]"));
            }
            (Shape::TextMap | Shape::Beside(_), Some(key)) => path = format!("{path}[{key:?}]"),
            (Shape::Wait | Shape::WaitFor(_) | Shape::Unsupported, _) | (_, Some(_)) => {
                return None;
            }
            (_, None) => {}
        }
    }
    // Ignoring these would hide which object is meant.
    let is_identity = matches!(
        path.as_str(),
        ".metadata" | ".metadata.name" | ".metadata.namespace"
    );
    path.strip_prefix('.')
        .filter(|_| !is_identity)
        .map(str::to_owned)
}
