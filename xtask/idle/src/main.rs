//! A provider that does nothing. It takes the configurations that `make bench` gives Windlass, stores
//! only their arguments and reaches no cluster, so a command's time with it is the CLI's own.

use std::marker::PhantomData;
use std::process::ExitCode;

use anyhow::Result;
use protocol::{
    Call, Change, DataSource, Model, Object, Partial, Presence, Provider, Report, Resource, Server,
    State,
};
use serde_json::Value;

fn main() -> ExitCode {
    Server::<Idle>::default()
        .resource::<Stored<Release>>()
        .resource::<Stored<Manifest>>()
        .resource::<Stored<Patch>>()
        .data_source::<Template>()
        .data_source::<Lookup>()
        .serve()
}

struct Idle;

#[derive(Model)]
struct Settings {
    config_path: Option<String>,
}

impl Provider for Idle {
    type Settings = Settings;

    const LOGGED_CRATES: &'static [&'static str] = &[];

    fn configure(_: &Partial<Settings>, _: &Report) -> Result<Self> {
        Ok(Self)
    }
}

/// The arguments of a type of resource.
trait Arguments: Object + Default {
    const TYPE_NAME: &'static str;
}

#[derive(Model, Default)]
struct Release {
    name: String,
    namespace: Option<String>,
    repository: Option<String>,
    chart: String,
    version: Option<String>,
    values: Option<Vec<String>>,
    wait: Option<bool>,
    kube_version: Option<String>,
}

impl Arguments for Release {
    const TYPE_NAME: &'static str = "windlass_helm_release";
}

#[derive(Model, Default)]
struct Manifest {
    yaml: String,
}

impl Arguments for Manifest {
    const TYPE_NAME: &'static str = "windlass_manifest";
}

#[derive(Model, Default)]
struct Patch {
    field_manager: String,
    object: Value,
}

impl Arguments for Patch {
    const TYPE_NAME: &'static str = "windlass_patch";
}

#[derive(Model, Default)]
struct Id {
    #[attribute(stable)]
    id: String,
}

struct Stored<A>(PhantomData<A>);

impl<A: Arguments> Resource for Stored<A> {
    type Provider = Idle;
    type Arguments = A;
    type Outputs = Id;
    type Private = ();

    const NAME: &'static str = A::TYPE_NAME;

    async fn create(_: &Call<Idle>, _: &Change<Self>) -> Result<(Id, ())> {
        Ok(Default::default())
    }

    async fn read(_: &Call<Idle>, _: &mut State<Self>) -> Result<Presence> {
        Ok(Presence::Present)
    }

    async fn update(_: &Call<Idle>, _: &Change<Self>, _: &mut State<Self>) -> Result<()> {
        Ok(())
    }

    async fn delete(_: &Call<Idle>, _: &mut State<Self>) -> Result<()> {
        Ok(())
    }

    async fn import(_: &Call<Idle>, _: &str) -> Result<State<Self>> {
        Ok(State::new(A::default(), Id::default(), ()))
    }
}

struct Template;

#[derive(Model, Default)]
struct Rendered {
    manifest: String,
}

impl DataSource for Template {
    type Provider = Idle;
    type Arguments = Release;
    type Outputs = Rendered;

    const NAME: &'static str = "windlass_helm_template";

    async fn read(_: &Call<Idle>, _: Release) -> Result<Rendered> {
        Ok(Rendered::default())
    }
}

struct Lookup;

#[derive(Model)]
struct Address {
    api_version: String,
    kind: String,
    metadata: Value,
}

#[derive(Model, Default)]
struct Found {
    object: Option<Value>,
}

impl DataSource for Lookup {
    type Provider = Idle;
    type Arguments = Address;
    type Outputs = Found;

    const NAME: &'static str = "windlass_object";

    async fn read(_: &Call<Idle>, _: Address) -> Result<Found> {
        Ok(Found::default())
    }
}
