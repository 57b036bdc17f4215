//! Creates a resource. A failure stores nothing, since Terraform would taint what it stored.

use anyhow::Result;
use futures::future::join;
use protocol::Change;

use super::context::Operation;
use super::update::{planned_changes, resolve_as_planned};
use super::{Action, Context, Kind, Managed, Outputs, PrivateState, StateMut};
use crate::provider::Call;

pub(super) async fn create<K: Kind>(
    call: &Call,
    change: &Change<Managed<K>>,
) -> Result<(Outputs<K>, PrivateState<K::Private>)> {
    let context = Context::new::<K>(call, Operation::Create, change.arguments.common, None)?;
    let (kind, session) = (&change.arguments.kind, context.session()?);
    let resolved = resolve_as_planned(&context, change, None).await?;
    let mut outputs = Outputs::new(K::Outputs::default(), context.token());
    let mut private = PrivateState::<K::Private>::default();

    let state = StateMut::of(&mut outputs, &mut private.kind);
    let converging = kind.converge(&context, &resolved, Action::Converge, None, state);
    // Failing to learn the cluster's UID must not lose what was created. The next refresh asks again.
    let (_, converged) = join(private.cluster.check(&session), converging).await;
    converged?;
    private.unfinished = None;
    outputs.changes = Some(planned_changes(change));
    kind.record(&resolved, StateMut::of(&mut outputs, &mut private.kind));
    Ok((outputs, private))
}
