//! Takes over what exists already, by an import or by a `moved` block. A refresh follows either.

use anyhow::Result;
use protocol::{Moved, Object, Report, State};
use serde_json::json;

use super::context::Operation;
use super::{
    Action, Arguments, ClusterUid, CommonArguments, Context, Imported, Kind, Managed, Outputs,
    PrivateState,
};
use crate::provider::Call;

pub(super) async fn import<K: Kind>(call: &Call, id: &str) -> Result<State<Managed<K>>> {
    let context = Context::new(
        call,
        Operation::Import,
        CommonArguments::from_json(json!({}))?,
    );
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
    let outputs = Outputs {
        kind: imported.outputs,
        drift: Vec::new(),
    };
    let private = PrivateState {
        cluster: ClusterUid::default(),
        unfinished: imported.needs_apply.then_some(Action::Converge),
        is_imported: true,
        kind: imported.private,
    };
    Ok(State::new(arguments, outputs, private))
}
