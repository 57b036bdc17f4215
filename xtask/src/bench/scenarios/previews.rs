//! Plans of updates, which fill in `changes` and send dry runs.

use super::{Contender, Scenario, objects, public_charts, releases};
use crate::bench::Options;
use crate::bench::evidence::Evidence;
use crate::bench::figures::Command;
use crate::provider::Provider;

pub(super) fn small_and_large(options: &Options) -> anyhow::Result<Scenario> {
    let mut scenario = public_charts::prometheus(options)?;
    let contenders = &mut scenario.contenders;
    contenders.retain(|contender| contender.provider == Provider::Windlass);
    contenders.extend([200, 2000].map(objects::one_resource));
    contenders.push(releases::one_published_in(&scenario.repository));
    for contender in contenders {
        *contender = Contender {
            work: format!("{}, plan of an update", contender.work),
            commands: &[Command::Plan],
            evidence: Evidence::Previewed,
            ..contender.clone()
        };
    }
    Ok(scenario)
}
