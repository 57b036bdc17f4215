//! Proof that a timed command did its work, from what it printed and from the cluster.

use anyhow::ensure;
use serde_json::Value;
use testbed::{Access, Output, items, text};

use super::figures::Command;
use super::scenarios::Contender;

const QUERY_RESULT: &str = "list.windlass_manifest.it";

#[derive(Clone, Copy)]
pub(super) enum Evidence {
    /// Releases in any namespace.
    Releases(usize),
    /// Releases in the run's namespace, each with the stamp in one of its workloads.
    StampedReleases(usize),
    /// Objects with the stamp in them, among those at a path of the API.
    Stamped(&'static str, usize),
    /// Users in `aws-auth` with the stamp in their ARN.
    Admitted(usize),
    /// The output `found` counts the data sources that hold the stamp.
    Found(usize),
    /// The plan imports every resource.
    Imported,
    /// The plan updates every resource, and says how in `changes`.
    Previewed,
    /// `terraform query` prints this many results.
    Listed(usize),
}

pub(super) fn check(
    contender: &Contender,
    command: Command,
    output: &Output,
    namespace: &Access,
) -> anyhow::Result<()> {
    let resources = contender.resources;
    let is_idle = contender.provider.is_stand_in();
    let summary = match (contender.evidence, command) {
        (Evidence::Found(_), _) if is_idle => "found = 0 ".to_owned(),
        (Evidence::Found(count), _) => format!("found = {count} "),
        (Evidence::Imported, _) => format!("Plan: {resources} to import, 0 to add"),
        (Evidence::Previewed, _) => format!("Plan: 0 to add, {resources} to change"),
        (Evidence::Listed(_), _) => QUERY_RESULT.to_owned(),
        (_, Command::Create) => format!("Resources: {resources} added, 0 changed, 0 destroyed"),
        (_, Command::Plan) => "No changes.".to_owned(),
        (_, Command::Update) => format!("Resources: 0 added, {resources} changed, 0 destroyed"),
        (_, Command::Destroy) => format!("Resources: {resources} destroyed"),
    };
    ensure!(
        output.success() && output.contains(&summary),
        "expected {summary:?} from {output}"
    );

    if is_idle {
        return Ok(());
    }

    let expect = |what: &str, found: usize, count: usize| {
        let expected = if command == Command::Destroy {
            0
        } else {
            count
        };
        ensure!(
            found == expected,
            "the cluster has {found} {what}, not {expected}"
        );
        Ok(())
    };
    let stamp = command.stamp();
    match contender.evidence {
        Evidence::Releases(count) => {
            expect("releases", deployed_releases(namespace, command), count)
        }
        Evidence::StampedReleases(count) => {
            expect("releases", deployed_releases(namespace, command), count)?;
            expect(
                "releases that run the stamp",
                releases_running(namespace, stamp),
                count,
            )
        }
        Evidence::Stamped(path, count) => {
            let (_, list) = namespace.request("GET", path, None);
            let stamped = |object: &&Value| object.to_string().contains(stamp);
            let found = items(&list["items"]).iter().filter(stamped).count();
            expect(&format!("stamped objects at {path}"), found, count)
        }
        Evidence::Admitted(count) => {
            let map = namespace
                .within("kube-system")
                .find("configmap", "aws-auth");
            let users = map.unwrap_or_default()["data"]["mapUsers"].to_string();
            expect(
                "stamped users",
                users.matches(&format!("user/{stamp}")).count(),
                count,
            )
        }
        Evidence::Previewed => {
            let is_known = output.contains("~ changes") && output.contains("= <<-EOT");
            ensure!(is_known, "`changes` is not known in {output}");
            Ok(())
        }
        Evidence::Listed(count) => {
            let found = output.stdout.matches(QUERY_RESULT).count();
            expect("objects that the query found", found, count)
        }
        Evidence::Found(_) | Evidence::Imported => Ok(()),
    }
}

fn deployed_releases(cluster: &Access, after: Command) -> usize {
    let labels = match after {
        Command::Create | Command::Plan => "owner=helm,status=deployed,version=1",
        Command::Update => "owner=helm,status=deployed,version=2",
        Command::Destroy => "owner=helm",
    };
    let (_, records) = cluster.request(
        "GET",
        &format!("/api/v1/secrets?labelSelector={labels}"),
        None,
    );
    items(&records["items"]).len()
}

fn releases_running(namespace: &Access, stamp: &str) -> usize {
    let workloads = [
        namespace.list("deployments"),
        namespace.list("statefulsets"),
    ]
    .concat();
    let mut releases: Vec<_> = workloads
        .iter()
        .filter(|workload| workload["status"]["readyReplicas"].is_number())
        .filter(|workload| workload["spec"]["template"].to_string().contains(stamp))
        .map(|workload| text(&workload["metadata"]["annotations"]["meta.helm.sh/release-name"]))
        .collect();
    releases.sort_unstable();
    releases.dedup();
    releases.len()
}
