//! Takes over what exists already, by an import or by a `moved` block. A refresh follows either.

use anyhow::Result;
use protocol::{Moved, Object, Report, State};
use serde_json::json;

use super::context::Operation;
use super::ownership::new_token;
use super::{
    Action, Arguments, ClusterUid, CommonArguments, Context, Imported, Kind, Managed, Outputs,
    PrivateState,
};
use crate::provider::Call;

pub(super) async fn import<K: Kind>(call: &Call, id: &str) -> Result<State<Managed<K>>> {
    let common = CommonArguments::from_json(json!({}))?;
    let context = Context::new::<K>(call, Operation::Import, common, None)?;
    into_state(K::import(&context, id).await?)
}

pub(super) fn move_from<K: Kind>(
    source: &Moved,
    report: &Report,
) -> Result<Option<State<Managed<K>>>> {
    K::move_from(source, report)?.map(into_state).transpose()
}

fn into_state<K: Kind>(imported: Imported<K>) -> Result<State<Managed<K>>> {
    let arguments = Arguments {
        kind: imported.arguments,
        common: CommonArguments::from_json(json!({ "timeout": imported.timeout }))?,
    };
    // The token is a new one, so that an earlier owner can no longer delete what was imported.
    let outputs = Outputs::new(imported.outputs, Some(&new_token()?));
    let private = PrivateState {
        cluster: ClusterUid::default(),
        unfinished: imported.needs_apply.then_some(Action::Converge),
        is_imported: true,
        kind: imported.private,
    };
    Ok(State::new(arguments, outputs, private))
}
