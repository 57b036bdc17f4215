//! Sends `tracing` events to Terraform's log, scrubbed of every secret that the process has seen.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::secrets::Secrets;

static ENABLED: AtomicBool = AtomicBool::new(false);
static SECRETS: Mutex<Secrets> = Mutex::new(Secrets::new());

/// Starts logging the events of `crates`, if Terraform keeps a log.
pub(crate) fn start(crates: &[&'static str]) {
    // The default hook would print a panic's message unscrubbed.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));

    let Some(level) = ["TF_LOG_PROVIDER", "TF_LOG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|level| !level.is_empty()))
    else {
        return;
    };
    // To Terraform, `JSON` and every word that is not a level mean "trace".
    let level = level.parse().unwrap_or(LevelFilter::TRACE);
    let crates = crates.iter().copied().chain([env!("CARGO_CRATE_NAME")]);
    let filter: Targets = crates.map(|name| (name, level)).collect();
    let subscriber = tracing_subscriber::registry()
        .with(filter)
        .with(TerraformLog);
    ENABLED.store(
        tracing::subscriber::set_global_default(subscriber).is_ok(),
        Ordering::Relaxed,
    );
}

pub(crate) fn conceal(secret: &Arc<str>) {
    if ENABLED.load(Ordering::Relaxed) {
        secrets().insert(Arc::clone(secret));
    }
}

pub(crate) fn spare_object(kind: &str, namespace: Option<&str>, name: &str) {
    if ENABLED.load(Ordering::Relaxed) {
        secrets().spare_object(kind, namespace, name);
    }
}

fn secrets() -> MutexGuard<'static, Secrets> {
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes the lines of JSON that go-plugin reads from a plugin's standard error.
struct TerraformLog;

impl<S: Subscriber> Layer<S> for TerraformLog {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(
            &mut |field: &tracing::field::Field, value: &dyn fmt::Debug| {
                _ = match field.name() {
                    "message" => write!(message, "{value:?} "),
                    name => write!(message, "{name}={value:?} "),
                };
            },
        );
        let line = serde_json::json!({
            "@timestamp": format!("{:.6}", jiff::Timestamp::now()),
            "@level": event.metadata().level().as_str().to_lowercase(),
            "@module": event.metadata().target(),
            "@message": secrets().scrub(message.trim_end()),
        });
        // Once Terraform has stopped reading there is nobody left to tell.
        _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }
}
