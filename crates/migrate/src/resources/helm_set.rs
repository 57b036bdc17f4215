//! Turns the lists `set`, `set_list` and `set_sensitive` into maps.

use std::collections::BTreeSet;

use hcl_edit::{Ident, expr::Expression};

use super::Conversion;
use crate::syntax::{
    Entry, Item, Member, Result, Span, Value, find, is_never_null, literal, members,
    object_members, quote, refuse, span,
};

/// The order is that in which hashicorp/helm applies them.
pub(super) const SETTERS: [&str; 3] = ["set", "set_list", "set_sensitive"];
const TARGETS: [&str; 3] = ["set", "set_string", "set_sensitive"];
const LITERAL_TYPE: &str =
    "Windlass has no setting of the type \"literal\". Give the value in values_object.";

/// The items of the new maps.
#[derive(Default)]
struct Maps {
    items: Vec<(&'static str, Item)>,
    /// The names that are written as literals.
    names: BTreeSet<String>,
}

/// One setting in its new form, as code.
struct Setting {
    key: String,
    value: String,
    target: Target,
}

enum Target {
    Known(&'static str),
    /// The code of a `type` that only a plan can tell.
    ByType(String),
}

impl Conversion<'_> {
    pub(super) fn setters(&mut self, arguments: &[Member]) -> Result<()> {
        let (mut maps, mut origins) = (Maps::default(), Vec::new());
        for setter in SETTERS {
            for member in arguments.iter().filter(|member| member.name == setter) {
                self.setter(member, &mut maps)?;
                if member.expression().is_ok() {
                    origins.push((setter, member.span.clone()));
                }
            }
        }
        for target in TARGETS {
            let items: Vec<_> = maps
                .items
                .extract_if(.., |(name, _)| *name == target)
                .map(|(_, item)| item)
                .collect();
            if !items.is_empty() {
                let origin = origins
                    .iter()
                    .find(|(name, _)| *name == target)
                    .map(|(_, origin)| origin.clone());
                self.entries.push(Entry {
                    origin,
                    ..Entry::new(target, self.draft.map(items)).apart()
                });
            }
        }
        Ok(())
    }

    fn setter(&mut self, member: &Member, maps: &mut Maps) -> Result<()> {
        match member.value {
            Value::Block(block) => {
                self.single(member.name, &members(&block.body), &member.span, maps)
            }
            Value::Dynamic(block) => {
                let repeated = self.draft.repeat(block)?;
                let setting = self.setting(member.name, &repeated.content, &member.span)?;
                self.several(
                    &setting,
                    |element| repeated.list_of(element),
                    &member.span,
                    maps,
                );
                Ok(())
            }
            Value::Expression(list) if list.is_null() => Ok(()),
            Value::Expression(list) => {
                let written_out = list.as_array().and_then(|items| {
                    items
                        .iter()
                        .map(|item| Some((object_members(item)?, span(item))))
                        .collect::<Option<Vec<_>>>()
                });
                if let Some(settings) = written_out {
                    return settings.iter().try_for_each(|(fields, origin)| {
                        self.single(member.name, fields, origin, maps)
                    });
                }
                let code = self.draft.operand(list);
                let code = if is_never_null(list) {
                    code
                } else {
                    format!("[for given in flatten([{code}]) : given if given != null]")
                };
                self.several(
                    &computed_setting(member.name),
                    |element| format!("[for setting in {code} : {element}]"),
                    &member.span,
                    maps,
                );
                Ok(())
            }
        }
    }

    fn single(
        &mut self,
        setter: &str,
        fields: &[Member],
        origin: &Span,
        maps: &mut Maps,
    ) -> Result<()> {
        if find(fields, "name")
            .and_then(literal)
            .is_some_and(|name| !maps.add_name(name))
        {
            return refuse(
                origin,
                "this setting overlaps another, so their order matters, and a map has none",
            );
        }
        let setting = self.setting(setter, fields, origin)?;
        match setting.target {
            Target::Known(target) => maps.items.push((
                target,
                Item::One(Entry::new(setting.key, setting.value).at(origin)),
            )),
            Target::ByType(_) => self.several(
                &setting,
                |element| format!("[for once in [1] : {element}]"),
                origin,
                maps,
            ),
        }
        Ok(())
    }

    /// `list_of` gives the `for` expression that has an element for each setting.
    fn several(
        &mut self,
        setting: &Setting,
        list_of: impl Fn(&str) -> String,
        origin: &Span,
        maps: &mut Maps,
    ) {
        let mut add = |target, filter: String| {
            let list = list_of(&format!(
                "{{ {} = {} }}{filter}",
                setting.key, setting.value
            ));
            maps.items.push((
                target,
                Item::Several(Entry::new("", format!("merge({list}...)")).at(origin)),
            ));
        };
        match &setting.target {
            Target::Known(target) => add(target, String::new()),
            Target::ByType(code) => {
                add("set", format!(" if {code} != \"string\""));
                add("set_string", format!(" if {code} == \"string\""));
                self.require(
                    "precondition",
                    format!("!contains({}, \"literal\")", list_of(code)),
                    LITERAL_TYPE,
                );
            }
        }
    }

    fn setting(&mut self, setter: &str, fields: &[Member], origin: &Span) -> Result<Setting> {
        let Some(name) = find(fields, "name") else {
            return refuse(origin, "a setting has no `name`");
        };
        let key = match name.as_str() {
            Some(name)
                if Ident::try_new(name).is_ok()
                    && !matches!(name, "for" | "null" | "true" | "false") =>
            {
                name.to_owned()
            }
            _ if name.is_str() || name.is_string_template() => self.draft.code(name),
            _ => format!("({})", self.draft.argument(name)),
        };
        let (value, kind) = (find(fields, "value"), find(fields, "type"));
        let written_kind = kind.and_then(literal);
        let target = match (setter, kind, written_kind.as_deref()) {
            (_, _, Some("literal")) => {
                return refuse(
                    origin,
                    "a setting of the type `literal` must be moved to `values_object` by hand",
                );
            }
            ("set_sensitive", ..) => Target::Known("set_sensitive"),
            (_, _, Some("string")) => Target::Known("set_string"),
            (_, Some(kind), None) => Target::ByType(self.draft.operand(kind)),
            _ => Target::Known("set"),
        };
        let value = match value {
            None => quote(""),
            Some(items) if setter == "set_list" => self.list_value(items),
            Some(value) => self.scalar_value(
                value,
                setter == "set_sensitive",
                written_kind.as_deref() == Some("string"),
            )?,
        };
        Ok(Setting { key, value, target })
    }

    fn list_value(&mut self, items: &Expression) -> String {
        match items
            .as_array()
            .and_then(|items| items.iter().map(literal).collect::<Option<Vec<_>>>())
        {
            Some(items) => quote(&format!("{{{}}}", items.join(","))),
            None => joined(&self.draft.operand(items)),
        }
    }

    fn scalar_value(
        &mut self,
        value: &Expression,
        is_sensitive: bool,
        is_string: bool,
    ) -> Result<String> {
        let written = literal(value);
        if let Some(text) = &written {
            if !text.starts_with('{') && text.replace("\\\\", "").replace("\\,", "").contains(',') {
                return refuse(
                    &span(value),
                    "a comma in this value starts another setting, while Windlass takes it as text",
                );
            }
            let is_typed = text.parse::<i64>().is_ok()
                || matches!(text.to_lowercase().as_str(), "true" | "false" | "null");
            if is_sensitive && (text.starts_with('{') || is_typed && !is_string) {
                return refuse(
                    &span(value),
                    "this sensitive value is not a string, so it must be moved to `values_wo` by hand",
                );
            }
        }
        let code = if is_never_null(value) {
            self.draft.argument(value)
        } else {
            or_empty(&self.draft.operand(value))
        };
        Ok(
            if is_sensitive && written.is_none_or(|text| text.contains('\\')) {
                unescaped(&code)
            } else {
                code
            },
        )
    }
}

impl Maps {
    /// Returns false if the name is that of another setting, or lies above or below it.
    fn add_name(&mut self, name: String) -> bool {
        let is_below = name
            .match_indices(['.', '['])
            .any(|(end, _)| self.names.contains(&name[..end]));
        let is_above = ['.', '[']
            .into_iter()
            .map(|step| format!("{name}{step}"))
            .any(|prefix| {
                self.names
                    .range(prefix.clone()..)
                    .next()
                    .is_some_and(|other| other.starts_with(&prefix))
            });
        self.names.insert(name) && !is_below && !is_above
    }
}

/// The setting for each element, named `setting`, of a list that is not written out.
fn computed_setting(setter: &str) -> Setting {
    let (value, target) = match setter {
        "set" => (
            or_empty("setting.value"),
            Target::ByType("try(setting.type, null)".to_owned()),
        ),
        "set_list" => (joined("setting.value"), Target::Known("set")),
        _ => (unescaped("setting.value"), Target::Known("set_sensitive")),
    };
    Setting {
        key: "(setting.name)".to_owned(),
        value,
        target,
    }
}

/// hashicorp/helm set a null value as an empty string, while Windlass would not set it at all.
fn or_empty(code: &str) -> String {
    format!("{code} == null ? \"\" : {code}")
}

/// hashicorp/helm read backslashes in a sensitive value as escapes, while Windlass takes it verbatim.
fn unescaped(code: &str) -> String {
    format!(r#"replace({code}, "/\\\\(.)/", "$1")"#)
}

fn joined(items: &str) -> String {
    format!(r#"format("{{%s}}", join(",", [for item in {items} : item if item != null]))"#)
}
