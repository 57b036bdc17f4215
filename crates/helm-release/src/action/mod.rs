//! A file for each thing that is done to a release.

mod assess;
mod converge;
mod deploy;
mod observe;
mod plan;
mod read;
mod repair;
mod undo;
mod uninstall;
mod unlock;

pub use converge::{Converged, Failure};
pub use observe::Observation;
pub use plan::{Action, Plan, plan_offline};

/// At most this many names are listed in a message.
const LISTED: usize = 20;

/// One indented line for each of the first items, and a count of the rest.
fn listing(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let mut lines: Vec<_> = items
        .by_ref()
        .take(LISTED)
        .map(|item| format!("  {}", item.to_string()))
        .collect();
    match items.count() {
        0 => {}
        rest => lines.push(format!("  and {rest} more")),
    }
    lines.join("\n")
}
