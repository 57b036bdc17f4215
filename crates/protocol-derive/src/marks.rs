//! Reads `#[attribute(..)]`.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Expr, ExprRange, LitStr, Result, Token};

#[derive(Default)]
pub(crate) struct TypeMarks {
    pub(crate) parse: bool,
    pub(crate) validate: Option<Expr>,
}

/// What a field reads as when it is not set.
#[derive(Default)]
pub(crate) enum Absence {
    /// Its type decides.
    #[default]
    Unmarked,
    Optional,
    Default(Box<Expr>),
}

#[derive(Default)]
pub(crate) struct FieldMarks {
    pub(crate) rename: Option<String>,
    pub(crate) flatten: bool,
    pub(crate) absence: Absence,
    pub(crate) range: Option<ExprRange>,
    pub(crate) validate: Option<Expr>,
    /// The marks that are copied to the schema under their own names.
    pub(crate) flags: Vec<syn::Ident>,
}

impl TypeMarks {
    pub(crate) fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut marks = Self::default();
        for_each_mark(attributes, |name, mark| {
            match name.to_string().as_str() {
                "parse" => marks.parse = true,
                "validate" => marks.validate = Some(mark.value()?.parse()?),
                _ => return Err(mark.error("a type takes the marks `parse` and `validate`")),
            }
            Ok(())
        })?;
        Ok(marks)
    }
}

impl FieldMarks {
    pub(crate) fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut marks = Self::default();
        let mut count = 0;
        for_each_mark(attributes, |name, mark| {
            match name.to_string().as_str() {
                "optional" | "default" if !matches!(marks.absence, Absence::Unmarked) => {
                    return Err(mark.error("a field is either `optional` or has a `default`"));
                }
                "optional" => marks.absence = Absence::Optional,
                "default" if mark.input.peek(Token![=]) => {
                    marks.absence = Absence::Default(mark.value()?.parse()?);
                }
                "default" => {
                    marks.absence =
                        Absence::Default(syn::parse_quote!(::core::default::Default::default()));
                }
                "flatten" => marks.flatten = true,
                "rename" => marks.rename = Some(mark.value()?.parse::<LitStr>()?.value()),
                "range" => marks.range = Some(mark.value()?.parse()?),
                "validate" => marks.validate = Some(mark.value()?.parse()?),
                "sensitive" | "write_only" | "forces_replacement" | "stable" => {
                    marks.flags.push(name.clone());
                }
                _ => return Err(mark.error("there is no such mark")),
            }
            count += 1;
            if marks.flatten && count > 1 {
                Err(mark.error("a flattened field takes no other mark"))
            } else {
                Ok(())
            }
        })?;
        Ok(marks)
    }
}

/// The name that a variant's marks give it.
pub(crate) fn variant_name(attributes: &[Attribute]) -> Result<Option<String>> {
    let mut renamed = None;
    for_each_mark(attributes, |name, mark| {
        if name != "rename" {
            return Err(mark.error("a variant takes only the mark `rename`"));
        }
        renamed = Some(mark.value()?.parse::<LitStr>()?.value());
        Ok(())
    })?;
    Ok(renamed)
}

fn for_each_mark(
    attributes: &[Attribute],
    mut read: impl FnMut(&syn::Ident, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("attribute"))
        .try_for_each(|attribute| {
            attribute.parse_nested_meta(|mark| read(mark.path.require_ident()?, &mark))
        })
}
