//! Writes out the conversions that Terraform made for a typed argument, since `object` takes values as they are.

use hcl_edit::expr::Expression;

use super::table::{Field, Shape};
use crate::syntax::{Draft, Type, is_never_null, literal, quote};

/// The code of a field's value, or nothing if the old provider would not have sent it.
pub(super) fn coerce(draft: &mut Draft, field: &Field, value: &Expression) -> Option<String> {
    let is_empty =
        value.as_str() == Some("") && matches!(field.shape, Shape::NonEmpty | Shape::Port);
    if value.is_null() || is_empty {
        return field.default.map(str::to_owned);
    }
    let code = match field.shape {
        Shape::Namespace => return Some(text(draft, value)),
        Shape::Text => text(draft, value),
        Shape::NonEmpty if literal(value).is_some() => text(draft, value),
        Shape::NonEmpty => format!("{0} == \"\" ? null : {0}", draft.operand(value)),
        Shape::Number => convert(draft, value, Type::Number),
        Shape::Flag | Shape::Wait | Shape::WaitFor(_) => convert(draft, value, Type::Flag),
        Shape::Port => port(draft, value),
        Shape::Texts | Shape::Unordered => texts(draft, value),
        Shape::TextMap => text_map(draft, value),
        _ => draft.code(value),
    };
    Some(match field.default {
        Some(default) if !is_never_null(value) => format!("coalesce({code}, {default})"),
        _ => code,
    })
}

pub(super) fn convert(draft: &mut Draft, value: &Expression, wanted: Type) -> String {
    match (wanted, literal(value)) {
        _ if draft.type_of(value) == wanted || value.is_null() => draft.code(value),
        (Type::Text, Some(text)) if value.is_bool() || text.parse::<i64>().is_ok() => quote(&text),
        (Type::Number, Some(text)) if text.parse::<i64>().is_ok() => text,
        (Type::Flag, Some(text)) if text.parse::<bool>().is_ok() => text,
        (Type::Number, _) => format!("tonumber({})", draft.argument(value)),
        (Type::Flag, _) => format!("tobool({})", draft.argument(value)),
        _ => format!("tostring({})", draft.argument(value)),
    }
}

/// Names and the like are converted only if they are known to need it. The API server refuses any other type.
pub(super) fn text(draft: &mut Draft, value: &Expression) -> String {
    match draft.type_of(value) {
        Type::Number | Type::Flag => convert(draft, value, Type::Text),
        _ => draft.code(value),
    }
}

fn texts(draft: &mut Draft, value: &Expression) -> String {
    for item in value.as_array().into_iter().flatten() {
        let code = text(draft, item);
        draft.substitute(item, &code);
    }
    draft.code(value)
}

pub(super) fn text_map(draft: &mut Draft, value: &Expression) -> String {
    if let Some(object) = value.as_object() {
        for (_, item) in object {
            let code = convert(draft, item.expr(), Type::Text);
            draft.substitute(item.expr(), &code);
        }
    } else if draft.type_of(value) != Type::TextMap {
        let map = draft.operand(value);
        // A `for` refuses null, and `merge` skips it.
        let map = if is_never_null(value) {
            map
        } else {
            format!("merge({{}}, {map})")
        };
        return format!("{{ for key, value in {map} : key => tostring(value) }}");
    }
    draft.code(value)
}

fn port(draft: &mut Draft, value: &Expression) -> String {
    match literal(value) {
        Some(text) if text.parse::<u16>().is_ok() => text,
        None if draft.type_of(value) != Type::Number => format!(
            "try(tonumber({0}), {0} == \"\" ? null : {0})",
            draft.operand(value)
        ),
        _ => draft.code(value),
    }
}
