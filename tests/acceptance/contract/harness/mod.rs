//! What a rule works with, and the macro that makes a test of it for each row.

mod block;
pub(super) mod objects;
mod site;
mod trial;
mod webhook;

pub(super) use block::Block;
pub(super) use site::{Setting, Site};
pub(super) use trial::Trial;
pub(super) use webhook::Webhook;

/// Makes a test of each rule for each row.
///
/// A rule is a function of a [`Trial`]. `rule(field)` also gives it the content of a field of the
/// row. With that form and with `rule if field`, a row that has a reason there is passed over.
macro_rules! for_every_resource {
    ($($rule:ident $(($field:ident))? $(if $condition:ident)?),+ $(,)?) => {
        const RULES: &[&str] = &[$(stringify!($rule)),+];
        $(mod $rule {
            use $crate::contract::harness::Trial;
            use $crate::contract::rows::{Row, test_each_row};

            fn check(row: &'static Row) {
                $(if let Err(reason) = row.$condition {
                    return row.pass_over(reason);
                })?
                $(let $field = match row.$field {
                    Ok(content) => content,
                    Err(reason) => return row.pass_over(reason),
                };)?
                let turn = super::RULES.iter().position(|rule| *rule == stringify!($rule));
                super::$rule(&Trial::new(row, turn.unwrap()) $(, $field)?);
            }

            test_each_row!(check);
        })+
    };
}
pub(super) use for_every_resource;
