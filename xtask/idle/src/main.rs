//! A provider that does nothing. Its resources have the same attributes as Windlass's, but it stores only their
//! arguments and reaches no cluster, so a command's time with it is the CLI's own.
//!
//! `IDLE_SCHEMAS` holds the schemas. With `IDLE_ROUND_TRIP_MS`, it also waits that long for each dry run, write and
//! data source, which are the requests that Windlass must send for each block.

mod schema;

use std::env;
use std::marker::PhantomData;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use protocol::{
    Call, Change, DataSource, Model, Partial, Plan, Presence, Provider, Report, Resource, Server,
    State,
};
use schema::{Arguments, Outputs};

fn main() -> Result<ExitCode> {
    schema::load(&env::var("IDLE_SCHEMAS")?)?;
    Ok(Server::<Idle>::default()
        .resource::<Empty<Release>>()
        .resource::<Empty<Manifest>>()
        .resource::<Empty<Patch>>()
        .data_source::<Empty<Template>>()
        .data_source::<Empty<Lookup>>()
        .serve())
}

trait Named: Send + Sync + 'static {
    const NAME: &'static str;
}

macro_rules! named {
    ($($marker:ident = $name:literal),*) => {$(
        struct $marker;

        impl Named for $marker {
            const NAME: &'static str = $name;
        }
    )*};
}

named!(
    Release = "windlass_helm_release",
    Manifest = "windlass_manifest",
    Patch = "windlass_patch",
    Template = "windlass_helm_template",
    Lookup = "windlass_object"
);

struct Idle {
    round_trip: Option<Duration>,
    is_applying: AtomicBool,
}

#[derive(Model)]
struct Settings {
    config_path: Option<String>,
}

impl Provider for Idle {
    type Settings = Settings;

    const LOGGED_CRATES: &'static [&'static str] = &[];

    fn configure(_: &Partial<Settings>, _: &Report) -> Result<Self> {
        let milliseconds = env::var("IDLE_ROUND_TRIP_MS").ok().map(|it| it.parse());
        Ok(Self {
            round_trip: milliseconds.transpose()?.map(Duration::from_millis),
            is_applying: AtomicBool::new(false),
        })
    }
}

impl Idle {
    async fn request(&self) {
        if let Some(round_trip) = self.round_trip {
            tokio::time::sleep(round_trip).await;
        }
    }

    async fn write(&self) {
        self.is_applying.store(true, Ordering::Relaxed);
        self.request().await;
    }
}

struct Empty<N>(PhantomData<N>);

impl<N: Named> Resource for Empty<N> {
    type Provider = Idle;
    type Arguments = Arguments<N>;
    type Outputs = Outputs<N>;
    type Private = ();

    const NAME: &'static str = N::NAME;

    async fn plan(
        call: &Call<Idle>,
        plan: &mut Plan<'_, Arguments<N>, Outputs<N>>,
        _: Option<&State<Self>>,
    ) -> Result<()> {
        if plan.is_changed() && !call.provider().is_applying.load(Ordering::Relaxed) {
            call.provider().request().await;
        }
        Ok(())
    }

    async fn create(call: &Call<Idle>, _: &Change<Self>) -> Result<(Outputs<N>, ())> {
        call.provider().write().await;
        Ok(Default::default())
    }

    async fn read(_: &Call<Idle>, _: &mut State<Self>) -> Result<Presence> {
        Ok(Presence::Present)
    }

    async fn update(call: &Call<Idle>, _: &Change<Self>, _: &mut State<Self>) -> Result<()> {
        call.provider().write().await;
        Ok(())
    }

    async fn delete(call: &Call<Idle>, _: &mut State<Self>) -> Result<()> {
        call.provider().write().await;
        Ok(())
    }

    async fn import(_: &Call<Idle>, _: &str) -> Result<State<Self>> {
        Ok(State::new(Arguments::default(), Outputs::default(), ()))
    }
}

impl<N: Named> DataSource for Empty<N> {
    type Provider = Idle;
    type Arguments = Arguments<N>;
    type Outputs = Outputs<N>;

    const NAME: &'static str = N::NAME;

    async fn read(call: &Call<Idle>, _: Arguments<N>) -> Result<Outputs<N>> {
        call.provider().request().await;
        Ok(Outputs::default())
    }
}
