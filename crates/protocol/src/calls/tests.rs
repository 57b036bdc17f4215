use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

use super::{Encoded, ResourceCalls, ResourceHandler};
use crate::layout::Layout;
use crate::model::tests::with_unknowns;
use crate::value::Value;
use crate::{
    Call, Change, Model, Object, Partial, Plan, Presence, Private, Provider, Report, Resource,
    State,
};

pub(crate) struct Shed;

impl Provider for Shed {
    type Settings = ();
    const LOGGED_CRATES: &'static [&'static str] = &[];

    fn configure(_: &Partial<()>, _: &Report) -> Result<Self> {
        Ok(Self)
    }
}

/// A resource that does what its `mode` says.
struct Widget;

#[derive(Model)]
struct Arguments {
    place: Option<Place>,
    #[attribute(default = "work")]
    mode: String,
    #[attribute(forces_replacement)]
    label: Option<String>,
    #[attribute(write_only)]
    key: Option<String>,
}

#[derive(Model)]
struct Place {
    #[attribute(forces_replacement)]
    room: String,
    shelf: Option<String>,
}

#[derive(Model)]
struct Outputs {
    #[attribute(stable)]
    id: String,
    label: String,
    revision: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Attempts(u32);

impl Private for Attempts {
    const VERSION: u32 = 1;
}

impl Resource for Widget {
    type Provider = Shed;
    type Arguments = Arguments;
    type Outputs = Outputs;
    type Private = Attempts;
    const NAME: &'static str = "shed_widget";
    const VERSION: u32 = 1;

    async fn plan(
        _: &Call<Shed>,
        plan: &mut Plan<'_, Arguments, Outputs>,
        _: Option<&State<Self>>,
    ) -> Result<()> {
        match plan.config().get(Arguments::MODE).as_deref() {
            Some("drift") => plan.update(),
            Some("wear") => plan.replace(Arguments::MODE),
            Some("pin") => plan.set(Outputs::REVISION, 7),
            Some("hang") => std::future::pending().await,
            _ => {}
        }
        Ok(())
    }

    async fn create(_: &Call<Shed>, change: &Change<Self>) -> Result<(Outputs, Attempts)> {
        ensure!(
            change.arguments.mode != "fail",
            "No room for {:?}",
            change.arguments.key
        );
        Ok((
            Outputs {
                id: "first".to_owned(),
                label: "generated".to_owned(),
                revision: 1,
            },
            Attempts(1),
        ))
    }

    async fn read(_: &Call<Shed>, state: &mut State<Self>) -> Result<Presence> {
        state.outputs.revision = state.private.0 * 10 + u32::from(state.arguments.label.is_some());
        Ok(Presence::Present)
    }

    async fn update(_: &Call<Shed>, change: &Change<Self>, state: &mut State<Self>) -> Result<()> {
        state.outputs.revision += 1;
        match change.arguments.mode.as_str() {
            "fail" | "lie" => "second".clone_into(&mut state.outputs.id),
            "pin" => state.outputs.revision = 7,
            _ => {}
        }
        state.private.0 += 1;
        ensure!(change.arguments.mode != "fail", "Stuck");
        Ok(())
    }

    async fn delete(_: &Call<Shed>, state: &mut State<Self>) -> Result<()> {
        state.outputs.revision = 0;
        ensure!(state.arguments.mode != "stick", "Stuck");
        Ok(())
    }

    async fn import(_: &Call<Shed>, id: &str) -> Result<State<Self>> {
        let outputs = Outputs {
            id: id.to_owned(),
            label: "found".to_owned(),
            revision: 1,
        };
        Ok(State::new(
            Arguments::from_json(json!({}))?,
            outputs,
            Attempts(0),
        ))
    }

    fn upgrade(_: u32, state: &mut Json) -> Result<()> {
        let Some(name) = state.get("name").cloned() else {
            bail!("No name")
        };
        state["id"] = name;
        Ok(())
    }
}

/// Plays Terraform's part for one widget.
struct Run {
    calls: ResourceHandler<Widget>,
    call: Call<Shed>,
    stored: Encoded,
}

fn msgpack(json: &Json) -> Vec<u8> {
    with_unknowns(json).to_msgpack().unwrap()
}

/// The widget's attributes that are not null, with `?` for those that are unknown.
fn shown(msgpack: &[u8]) -> Json {
    let members = Value::from_msgpack(msgpack, &Layout::of::<Arguments, Outputs>().object_type)
        .unwrap()
        .into_members();
    let set = members.into_iter().filter(|(_, member)| !member.is_null());
    set.map(|(name, member)| (name, member.to_json().unwrap_or_else(|| json!("?"))))
        .collect()
}

impl Run {
    fn new() -> Self {
        let call = Call::new(Arc::new(Shed), CancellationToken::new(), Report::default());
        Self {
            calls: ResourceHandler::new(),
            call,
            stored: Encoded::ABSENT,
        }
    }

    async fn created(config: Json) -> Self {
        let mut run = Self::new();
        run.apply(config).await;
        run
    }

    async fn plan(&self, config: Json) -> (Json, Vec<String>) {
        let (planned, paths) = self
            .calls
            .plan(&self.call, &self.stored, &msgpack(&config))
            .await
            .unwrap();
        (
            shown(&planned.state),
            paths.iter().map(ToString::to_string).collect(),
        )
    }

    async fn apply(&mut self, config: Json) -> Json {
        self.apply_ignoring_changes(&config, &config).await
    }

    /// Terraform honours `ignore_changes` in the configuration that it sends to the plan, and only there.
    async fn apply_ignoring_changes(&mut self, for_plan: &Json, written: &Json) -> Json {
        let (planned, _) = self
            .calls
            .plan(&self.call, &self.stored, &msgpack(for_plan))
            .await
            .unwrap();
        self.stored.private = planned.private;
        self.stored = self
            .calls
            .apply(
                &self.call,
                &self.stored,
                planned.state.clone(),
                msgpack(written).into(),
            )
            .await
            .unwrap();
        shown(&self.stored.state)
    }

    async fn read(&self) -> Json {
        shown(
            &self
                .calls
                .read(&self.call, &self.stored)
                .await
                .unwrap()
                .state,
        )
    }
}

#[tokio::test]
async fn an_unchanged_plan_is_the_prior_state_whatever_the_write_only_arguments() {
    let run = Run::created(json!({ "key": "open sesame" })).await;
    let state = json!({ "id": "first", "label": "generated", "mode": "work", "revision": 1 });
    assert_eq!(shown(&run.stored.state), state);
    assert_eq!(
        run.plan(json!({ "key": "?" })).await,
        (state.clone(), vec![])
    );
    assert_eq!(
        run.plan(json!({ "label": "generated" })).await,
        (state, vec![])
    );
}

#[tokio::test]
async fn a_change_leaves_only_stable_and_derived_outputs_known() {
    let run = Run::created(json!({})).await;
    let planned = json!({ "id": "first", "label": "generated", "mode": "?", "revision": "?" });
    assert_eq!(run.plan(json!({ "mode": "?" })).await, (planned, vec![]));
}

#[tokio::test]
async fn a_known_change_of_a_marked_argument_forces_a_replacement() {
    let place = json!({ "room": "a", "shelf": null });
    let run = Run::created(json!({ "place": place, "label": "x" })).await;
    for (config, expected) in [
        (
            json!({ "place": { "room": "a", "shelf": "?" }, "label": "x" }),
            None,
        ),
        (
            json!({ "place": { "room": "b" }, "label": "x" }),
            Some("place.room"),
        ),
        (json!({ "label": "x" }), Some("place")),
        (json!({ "place": place, "label": "y" }), Some("label")),
        // The label that the resource then derives is unknown.
        (json!({ "place": place }), None),
    ] {
        assert_eq!(run.plan(config).await.1, Vec::from_iter(expected));
    }
}

#[tokio::test]
async fn an_unknown_argument_plans_an_update_and_warns() {
    for (place, cause) in [
        (json!({ "room": "?" }), "place.room"),
        (json!("?"), "place"),
    ] {
        let run = Run::created(json!({ "place": { "room": "a" } })).await;
        assert_eq!(run.plan(json!({ "place": place })).await.1, [""; 0]);
        assert_eq!(
            run.call.warnings()[0].summary,
            format!("A change of {cause} would replace the resource")
        );
    }
}

#[tokio::test]
async fn a_resource_can_force_a_change_with_unchanged_arguments() {
    let drifted = Run::created(json!({ "mode": "drift" })).await;
    assert_eq!(
        drifted.plan(json!({ "mode": "drift" })).await.0["revision"],
        "?"
    );
    let worn = Run::created(json!({ "mode": "wear" })).await;
    assert_eq!(worn.plan(json!({ "mode": "wear" })).await.1, ["id"]);
}

#[tokio::test]
async fn the_plans_promises_stand() {
    let state = Run::created(json!({}))
        .await
        .apply(json!({ "mode": "pin" }))
        .await;
    assert_eq!(
        state,
        json!({ "id": "first", "label": "generated", "mode": "pin", "revision": 7 })
    );
}

#[cfg(debug_assertions)]
#[tokio::test]
#[should_panic(expected = "gave `id` another value than the plan promised")]
async fn a_broken_promise_is_a_fault_of_the_resource() {
    Run::created(json!({}))
        .await
        .apply(json!({ "mode": "lie" }))
        .await;
}

#[tokio::test]
async fn an_apply_acts_on_the_plan_and_not_on_ignored_changes() {
    let mut run = Run::created(json!({ "label": "kept" })).await;
    let for_plan = json!({ "label": "kept", "place": null, "mode": "rest" });
    let state = run
        .apply_ignoring_changes(&for_plan, &json!({ "mode": "fail" }))
        .await;
    assert_eq!(
        state,
        json!({ "id": "first", "label": "kept", "mode": "rest", "revision": 2 })
    );
    assert_eq!(
        run.read().await["revision"],
        21,
        "the label still reads as set"
    );
}

#[tokio::test]
async fn a_failed_create_stores_nothing_and_tells_no_secret() {
    let run = Run::created(json!({ "mode": "fail", "key": "open \"sesame\" now" })).await;
    assert_eq!(run.stored.state, Encoded::ABSENT.state);
    assert_eq!(
        run.call.errors()[0].summary,
        "No room for Some(\"(sensitive value)\")"
    );
}

#[tokio::test]
async fn a_failed_update_stores_its_progress_with_the_old_arguments() {
    let mut run = Run::created(json!({})).await;
    let state = run.apply(json!({ "mode": "fail" })).await;
    assert_eq!(
        state,
        json!({ "id": "second", "label": "generated", "mode": "work", "revision": 2 })
    );
    assert_eq!(
        run.read().await["revision"],
        20,
        "private state is kept, and the label reads as not set"
    );
}

#[tokio::test]
async fn only_a_successful_delete_removes_the_state() {
    for (mode, revision) in [("work", Json::Null), ("stick", json!(0))] {
        let run = Run::created(json!({ "mode": mode })).await;
        let null = Encoded::ABSENT.state;
        let after = run
            .calls
            .apply(&run.call, &run.stored, null.clone(), null)
            .await
            .unwrap();
        assert_eq!(shown(&after.state)["revision"], revision);
    }
}

#[tokio::test]
async fn an_import_plans_empty() {
    let mut run = Run::new();
    run.stored = run.calls.import(&run.call, "old").await.unwrap();
    assert_eq!(
        run.plan(json!({})).await.0,
        json!({ "id": "old", "label": "found", "mode": "work", "revision": 1 })
    );
}

#[tokio::test]
async fn cancellation_ends_a_plan() {
    let run = Run::new();
    let config = msgpack(&json!({ "mode": "hang" }));
    let (planned, ()) = tokio::join!(run.calls.plan(&run.call, &run.stored, &config), async {
        run.call.cancel().cancel();
    });
    assert_eq!(planned.err().unwrap().to_string(), "Interrupted");
}

#[test]
fn old_state_is_upgraded_and_newer_state_refused() {
    let calls = Run::new().calls;
    let old = br#"{"name": "old", "revision": 3}"#;
    assert_eq!(
        shown(&calls.upgrade(0, old).unwrap()),
        json!({ "id": "old", "mode": "work", "revision": 3 })
    );
    assert!(
        calls
            .upgrade(2, old)
            .unwrap_err()
            .to_string()
            .contains("newer release")
    );
}

#[test]
fn a_client_that_would_store_a_write_only_argument_is_refused() {
    for (config, supported, errors) in [
        (json!({ "key": "?" }), false, 1),
        (json!({ "key": "k" }), true, 0),
        (json!({}), false, 0),
    ] {
        let run = Run::new();
        run.calls
            .validate(&msgpack(&config), supported, &run.call)
            .unwrap();
        assert_eq!(run.call.errors().len(), errors);
    }
}
