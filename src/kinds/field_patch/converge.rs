//! Sets a patch's fields on its target, and lets go of them again.

use anyhow::Result;
use kube_ops::Error;
use kube_ops::patch::{self, PatchState};

use super::fields::owner;
use super::{Fields, Outputs, Patch, Private, is_same_object, subject};
use crate::lifecycle::{Context, StateMut, explain, list_under, warn};

pub(super) async fn converge<F: Fields>(
    arguments: &Patch<F>,
    context: &Context,
    previous: Option<&Patch<F>>,
    state: StateMut<'_, Patch<F>>,
) -> Result<()> {
    let StateMut {
        outputs,
        drift,
        private,
    } = state;
    let mut desired = arguments.options.patch(&arguments.fields, context)?;
    let awaited = arguments.fields.awaited();
    desired.is_unfinished = previous.is_none() && awaited.is_some();
    let target = desired.object.reference();
    // A target that was unknown in the plan cannot force a replacement, so an update moves the patch.
    if let Some(previous) = previous
        && !is_same_object(&previous.patched_object(private)?, &target)
    {
        release(previous, context, outputs, private).await?;
        private.patch = PatchState::default();
    }
    private.target = Some(target.clone());

    let (session, subject) = (context.session()?, subject(&target));
    let failure = |error: Error| match &error {
        Error::ManagerInUse { manager, .. } => {
            let advice = context.advice_on_taken(Some(&F::import_id(&target, manager)));
            explain(&subject, error.summary(), &error, [advice])
        }
        _ => context.failure(&subject, error),
    };
    let live = patch::await_target(&session, &target)
        .await
        .map_err(failure)?;
    arguments.fields.check_target(&live)?;
    let mut live = patch::apply(&session, &desired, &mut private.patch, live)
        .await
        .map_err(failure)?;
    warn(
        context,
        &subject,
        "got warnings from the cluster",
        &session.take_warnings(),
    );
    let unrestorable = list_under(
        "The values that these fields had before the patch were only in another state, so a destroy leaves them as they are:",
        private.patch.unrestorable(),
    );
    warn(
        context,
        &subject,
        "cannot restore every field",
        unrestorable.as_slice(),
    );
    if let Some(condition) = awaited {
        live = kube_ops::wait_for(&session, &target, &[condition])
            .await
            .map_err(|error| {
                let advice = "The patch's fields stay set, and the next apply waits again.";
                explain(&target, error.summary(), &error, [advice.to_owned()])
            })?;
    }
    // The last write of a create says that it has finished, unless another has resumed the patch meanwhile.
    if std::mem::take(&mut desired.is_unfinished) {
        live = patch::apply(&session, &desired, &mut private.patch, live)
            .await
            .map_err(failure)?;
    }
    *outputs = Outputs::new(&target, &private.patch, F::observe(&live)?);
    drift.clear();
    Ok(())
}

pub(super) async fn release<F: Fields>(
    arguments: &Patch<F>,
    context: &Context,
    outputs: &Outputs<F>,
    private: &mut Private,
) -> Result<()> {
    let target = arguments.patched_object(private)?;
    // A tainted resource comes without private state.
    if private.patch.manager().is_empty() {
        private.patch = PatchState::of(&outputs.field_manager);
    }
    let released = patch::release(
        &context.session()?,
        &target,
        &private.patch,
        &owner(context),
        arguments.options.on_destroy(),
    )
    .await;
    released.map_err(|error| context.failure(subject(&target), error))
}
