//! Plans a release: which chart it gets, and which outputs may change.

use anyhow::Result;
use helm_source::Pin;
use protocol::{Plan, State};

use super::{Arguments, HelmRelease, Outputs, moved};
use crate::arguments::ChartArguments;
use crate::kinds::release::{Held, Prior, Step};
use crate::provider::Call;

pub(super) async fn plan(call: &Call, plan: &mut Plan<HelmRelease>) -> Result<()> {
    match plan.config().get(Arguments::NAMING) {
        Some(naming) => {
            plan.set(Outputs::ID, naming.id());
            plan.set(Outputs::NAMESPACE, naming.namespace().to_owned());
        }
        None => plan.unknown(Outputs::NAMESPACE),
    }
    if plan.is_replacement() {
        return Ok(());
    }
    let (prior, held) = (plan.prior(), held(plan));
    let Some(arguments) = plan.arguments() else {
        return plan_what_is_known(call, plan, held).await;
    };
    let prior = prior.as_deref();
    let stored = prior.map(|prior| (&*prior.arguments, &prior.private.release));
    let wanted = arguments.wanted(stored, call)?;
    // The registries' logins may be unknown yet, and only a pinned remote chart needs none.
    let is_pinned = matches!(held, Held::Content(_)) && !wanted.chart.is_local();
    if !is_pinned && !call.provider().has_charts() {
        plan.update();
        return Ok(());
    }
    if let Some((moved, _)) = stored.filter(|(_, tracked)| tracked.pin().is_none()) {
        moved::warn_of_reinterpretation(moved, &arguments, call);
    }

    let last = prior.map(
        |State {
             outputs, private, ..
         }| Prior {
            tracked: &private.release,
            drift: &outputs.drift,
        },
    );
    let (pin, step) = wanted.plan(call, held, last, plan.is_for_apply()).await?;
    promise(plan, pin);
    match step {
        Step::Nothing => {
            plan.keep(Outputs::LATEST);
            plan.keep(Outputs::DRIFT);
        }
        Step::Repair => {
            plan.keep(Outputs::LATEST);
            plan.set(Outputs::DRIFT, Vec::new());
        }
        Step::Converge => {
            plan.update();
            if arguments.policy.oversight.repairs_drift() {
                plan.set(Outputs::DRIFT, Vec::new());
            }
        }
    }
    Ok(())
}

/// Nothing can be rendered yet, but broken values or a missing chart need not wait for the apply.
async fn plan_what_is_known(call: &Call, plan: &mut Plan<HelmRelease>, held: Held) -> Result<()> {
    let config = plan.config().clone();
    if let Some(given) = config.get(Arguments::GIVEN) {
        given.merged()?;
    }
    let source = config
        .get(Arguments::SOURCE)
        .zip(config.get(Arguments::REPOSITORY_PASSWORD_WO));
    if let Some((source, password)) = source
        && config.get(Arguments::AUTO_UPGRADE).is_some()
        && call.provider().has_charts()
    {
        let (pin, _) = held.choose(call, &source.reference(password)).await?;
        promise(plan, pin);
    }
    Ok(())
}

/// Terraform plans again before it applies, and stops if that gives another chart.
fn promise(plan: &mut Plan<HelmRelease>, Pin { version, digest }: Pin) {
    plan.set(Outputs::CHART_VERSION, version);
    plan.set(Outputs::CHART_DIGEST, Some(digest));
}

fn held(plan: &Plan<HelmRelease>) -> Held {
    let stays = plan.config().get(Arguments::AUTO_UPGRADE) == Some(false);
    let Some(prior) = plan.prior().filter(|_| stays) else {
        return Held::Nothing;
    };
    let Some(pin) = prior.private.release.pin() else {
        return Held::Version(prior.outputs.chart_version.clone());
    };
    let source = Arguments::SOURCE;
    if plan.changes(source.clone().then(ChartArguments::CHART))
        || plan.changes(source.clone().then(ChartArguments::REPOSITORY))
        || plan.changes(source.clone().then(ChartArguments::VERSION))
    {
        Held::Nothing
    } else if plan.changes(source.clone().then(ChartArguments::VERIFY))
        || plan.changes(source.then(ChartArguments::KEYRING))
    {
        // The chart has to be fetched again, for its signature.
        Held::Version(pin.version)
    } else {
        Held::Content(pin)
    }
}
