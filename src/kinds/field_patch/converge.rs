//! Sets a patch's fields on its target, and lets go of them again.

use anyhow::Result;
use kube_ops::patch::{self, PatchState};

use super::{Fields, Outputs, Patch, Private, is_same_object, subject};
use crate::lifecycle::{Context, StateMut, explain, warn};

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
    let desired = arguments.options.patch(arguments.fields.object()?, context);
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
    let failure = |error| context.failure(&subject, error);
    let live = patch::await_target(&session, &target)
        .await
        .map_err(failure)?;
    arguments.fields.check_target(&live)?;
    let applied = patch::apply(&session, &desired, &mut private.patch, live)
        .await
        .map_err(failure)?;
    warn(
        context,
        &subject,
        "got warnings from the cluster",
        &session.take_warnings(),
    );
    if applied.resumed {
        let explanation = format!(
            "{} already held these very fields, as after a run that was cut short. If another \
             patch has the same content, the two share this manager, and destroying either lets go \
             of the fields until the next apply. Keep only one.",
            private.patch.manager()
        );
        warn(context, &subject, "was resumed", &[explanation]);
    }
    let live = match arguments.fields.awaited() {
        Some(condition) => kube_ops::wait_for(&session, &target, &[condition])
            .await
            .map_err(|error| {
                let advice = "The patch's fields stay set, and the next apply waits again.";
                explain(&target, error.summary(), &error, [advice.to_owned()])
            })?,
        None => applied.live,
    };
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
        arguments.options.on_destroy(),
    )
    .await;
    released.map_err(|error| context.failure(subject(&target), error))
}
