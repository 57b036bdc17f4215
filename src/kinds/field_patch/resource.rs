//! A patch's lifecycle.

use std::marker::PhantomData;

use anyhow::{Context, Result};
use kube_ops::{Hold, ObjectRef, PatchError, Session};
use protocol::{
    Change, Diagnostic, Model, Object, Partial, Plan, Presence, Private, Report, Resource, State,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::await_tests;
use super::{Fields, Terms, is_same_target, plan, subject};
use crate::kinds::object_set::{Home, failure, failure_in_state, warn};
use crate::provider::{Call, Windlass};

pub(crate) struct Patched<F>(PhantomData<F>);

#[derive(Model)]
pub(crate) struct Arguments<F: Fields> {
    #[attribute(flatten)]
    pub(super) fields: F,
    #[attribute(flatten)]
    pub(super) terms: Terms,
}

#[derive(Model)]
pub(crate) struct Outputs<F: Fields> {
    /// The patch's ID.
    id: String,
    /// The name under which the fields are held.
    field_manager: String,
    /// The fields that have another value now, or that the patch no longer holds.
    pub(super) drift: Vec<String>,
    #[attribute(flatten)]
    observed: F::Observed,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Remembered {
    home: Home,
    pub(super) hold: Hold,
    /// The target of a hold that a failed update has left at odds with the stored arguments.
    pub(super) unfinished: Option<ObjectRef>,
}

impl Private for Remembered {
    const VERSION: u32 = 1;
}

impl<F: Fields> Resource for Patched<F> {
    type Provider = Windlass;
    type Arguments = Arguments<F>;
    type Outputs = Outputs<F>;
    type Private = Remembered;

    const NAME: &'static str = F::NAME;

    fn description() -> String {
        F::DESCRIPTION.to_owned()
    }

    fn validate(config: &Partial<Arguments<F>>, _: &Report) -> Result<()> {
        let fields = config.part(Arguments::FIELDS);
        F::validate(&fields)?;
        fields
            .known()
            .map_or(Ok(()), |fields| fields.object().map(drop))
    }

    async fn plan(call: &Call, plan: &mut Plan<Self>) -> Result<()> {
        plan::plan(call, plan).await
    }

    async fn create(call: &Call, change: &Change<Self>) -> Result<(Outputs<F>, Remembered)> {
        let session = change
            .arguments
            .terms
            .oversight
            .session(call)?
            .first_contact();
        let mut private = Remembered::default();
        let taking = take(call, &session, &change.arguments, &mut private.hold);
        let outputs = private.home.learn(&session, taking).await?;
        Ok((outputs, private))
    }

    async fn read(call: &Call, state: &mut State<Self>) -> Result<Presence> {
        let (session, target) = (
            state.arguments.terms.oversight.session(call)?,
            held_target(state)?,
        );
        let read = state
            .private
            .home
            .confirm(&session, session.glance(&target))
            .await
            .flatten();
        let Some(live) = read.map_err(|error| failure_in_state(subject(&target), &error))? else {
            return Ok(Presence::Gone);
        };
        let drift = state.private.hold.drift(&live);
        state.outputs.drift = drift
            .iter()
            .map(|path| format!("{target}: {path}"))
            .collect();
        state.outputs.observed = F::observe(&live)?;
        Ok(Presence::Present)
    }

    async fn update(call: &Call, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        let (session, held) = (
            change.arguments.terms.oversight.session(call)?,
            held_target(state)?,
        );
        let target = change.arguments.fields.object()?.reference();
        // A target that was unknown in the plan cannot force a replacement, so the patch moves here.
        if is_same_target(&held, &target) {
            state
                .private
                .home
                .check(&session)
                .await
                .map_err(|error| failure(subject(&held), &error))?;
        } else {
            release(&session, state).await?;
            state.private.hold = Hold::default();
        }
        state.private.unfinished = Some(target);
        state.outputs = take(call, &session, &change.arguments, &mut state.private.hold).await?;
        state.private.unfinished = None;
        Ok(())
    }

    async fn delete(call: &Call, state: &mut State<Self>) -> Result<()> {
        release(&state.arguments.terms.oversight.session(call)?, state).await
    }

    async fn import(call: &Call, id: &str) -> Result<State<Self>> {
        let (target, manager) = F::parse_id(id)?;
        let terms = Terms::from_json(json!({}))?;
        let live = terms
            .oversight
            .session(call)?
            .glance(&target)
            .await
            .map_err(|error| failure(subject(&target), &error))?;
        let live = live.with_context(|| format!("{target} does not exist\nCheck the ID."))?;
        let (hold, object) =
            Hold::recover(&live, manager).map_err(|error| refusal(&target, &error))?;
        let outputs = Outputs::of(&target, &hold, F::Observed::default());
        let arguments = Arguments {
            fields: F::recover(object)?,
            terms,
        };
        Ok(State::new(
            arguments,
            outputs,
            Remembered {
                hold,
                ..Remembered::default()
            },
        ))
    }
}

impl<F: Fields> Outputs<F> {
    fn of(target: &ObjectRef, hold: &Hold, observed: F::Observed) -> Self {
        Self {
            id: F::id(target, hold.manager()),
            field_manager: hold.manager().to_owned(),
            drift: Vec::new(),
            observed,
        }
    }
}

async fn take<F: Fields>(
    call: &Call,
    session: &Session,
    arguments: &Arguments<F>,
    hold: &mut Hold,
) -> Result<Outputs<F>> {
    let patch = arguments.terms.patch(arguments.fields.object()?, call);
    let target = patch.object.reference();
    let live = session
        .await_target(&target)
        .await
        .map_err(|error| refusal(&target, &error))?;
    arguments.fields.check_target(&live)?;
    let taken = session
        .take_fields(&patch, hold, live)
        .await
        .map_err(|error| refusal(&target, &error))?;
    warn(
        call,
        subject(&target),
        "drew warnings from the cluster",
        &session.take_warnings(),
    );
    if taken.resumed {
        let why = format!(
            "{} already held these very fields, as after a run that was cut short. If another \
             patch has the same content, the two share this manager, and destroying either lets go \
             of the fields until the next apply. Keep only one.",
            hold.manager()
        );
        warn(call, subject(&target), "was resumed", &[why]);
    }
    let live = match arguments.fields.awaited() {
        Some(test) => await_tests(session, &target, &[test])
            .await
            .map_err(|error| {
                let Diagnostic {
                    summary, detail, ..
                } = error.into();
                Diagnostic::new(summary).detail(format!(
                    "{detail}\n\nThe patch's fields stay set, and the next apply waits again."
                ))
            })?,
        None => taken.live,
    };
    Ok(Outputs::of(&target, hold, F::observe(&live)?))
}

async fn release<F: Fields>(session: &Session, state: &mut State<Patched<F>>) -> Result<()> {
    let target = held_target(state)?;
    let in_state = |error| failure_in_state(subject(&target), &error);
    state.private.home.check(session).await.map_err(in_state)?;
    // Terraform withholds the private state of a tainted resource.
    if state.private.hold.manager().is_empty() {
        state.private.hold = Hold::of(&state.outputs.field_manager);
    }
    let released = session
        .release_fields(
            &target,
            &state.private.hold,
            state.arguments.terms.parting(),
        )
        .await;
    released.map_err(|error| match error {
        PatchError::Cluster(error) => in_state(error),
        error => refusal(&target, &error),
    })
}

pub(super) fn held_target<F: Fields>(state: &State<Patched<F>>) -> Result<ObjectRef> {
    match &state.private.unfinished {
        Some(target) => Ok(target.clone()),
        None => Ok(state.arguments.fields.object()?.reference()),
    }
}

fn refusal(target: &ObjectRef, error: &PatchError) -> anyhow::Error {
    let what = match error {
        PatchError::Cluster(error) => return failure(subject(target), error),
        PatchError::NoTarget(_) => "has no target",
        PatchError::Contested { .. } | PatchError::ManagerInUse { .. } => {
            "conflicts with another manager"
        }
        PatchError::NoSuchManager { .. } => "cannot be imported",
        PatchError::Indispensable(_) => "cannot let go of its fields",
    };
    Diagnostic::new(format!("{} {what}", subject(target)))
        .detail(error.to_string())
        .into()
}
