//! Gives Windlass the old providers' settings, declares it, and passes it to modules.
//!
//! The old providers' blocks and requirements stay, since Terraform needs them to apply the moves.

mod calls;
mod configurations;
mod requirement;
mod settings;

use hcl_edit::expr::Expression;

pub(crate) use calls::pass_to_modules;
pub(crate) use configurations::Configurations;
pub(crate) use requirement::{declare, is_declared};

use crate::syntax::steps_of;

pub(crate) const OLD_PROVIDERS: [&str; 3] = ["helm", "kubernetes", "kubectl"];
const WINDLASS: &str = "windlass";

/// The old provider that a type of resource belongs to.
pub(crate) fn provider_of(resource_type: &str) -> Option<&'static str> {
    let (prefix, _) = resource_type.split_once('_')?;
    OLD_PROVIDERS
        .into_iter()
        .find(|provider| *provider == prefix)
}

/// A provider's configuration, such as `helm` or `helm.staging`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    provider: String,
    alias: Option<String>,
}

impl Address {
    fn parse(text: &str) -> Self {
        let (provider, alias) = text
            .split_once('.')
            .map_or((text, None), |(provider, alias)| (provider, Some(alias)));
        Self {
            provider: provider.to_owned(),
            alias: alias.map(str::to_owned),
        }
    }

    fn of(expression: &Expression) -> Option<Self> {
        if let Some(quoted) = expression.as_str() {
            return Some(Self::parse(quoted));
        }
        let (provider, steps) = steps_of(expression)?;
        (steps.len() < 2).then(|| Self {
            provider: provider.to_owned(),
            alias: steps.first().and_then(|step| step.key.clone()),
        })
    }

    fn is_old(&self) -> bool {
        OLD_PROVIDERS.contains(&self.provider.as_str())
    }
}

/// How a reference names the configuration of Windlass with this alias.
fn windlass_address(alias: Option<&str>) -> String {
    alias.map_or_else(
        || WINDLASS.to_owned(),
        |alias| format!("{WINDLASS}.{alias}"),
    )
}
