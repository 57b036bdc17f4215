//! Cuts the connection, or kills the provider, at a write of an install, an upgrade and an uninstall.
//!
//! By default a sample of the writes is struck, chosen by `WINDLASS_FAULT_SEED`. `WINDLASS_FAULTS=all` strikes every
//! write, both before and after the API server handles it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{env, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use testbed::{Chart, Fault, Moment, Namespace, Spy, image};

use super::recovery::{CLAIM, configure, statuses, uid};
use super::{message, revision};
use crate::tofu;

/// A killed run's heartbeat takes 30 s to run out, so cases wait side by side.
const SIDE_BY_SIDE: usize = 12;

/// How many writes an undisturbed install, upgrade and uninstall take.
static WRITES: LazyLock<[usize; 3]> = LazyLock::new(|| {
    Case {
        blow: Blow::Cut,
        moment: Moment::Before,
        at: [None; 3],
    }
    .run()
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    Cut,
    Kill,
}

#[derive(Debug)]
struct Case {
    blow: Blow,
    moment: Moment,
    /// The write to strike in the install, the upgrade and the uninstall.
    at: [Option<usize>; 3],
}

/// Each version has a ConfigMap of its own, and no hook is meant to outlive its run.
fn chart(version: &str) -> Chart {
    let config_map =
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: only-{version}}}\n");
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: hook\n  annotations:\n    \
                   helm.sh/hook: post-install,post-upgrade,post-delete\n    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded\n";
    let job = format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: hook-{{{{ .Release.Revision }}}}\n  annotations:\n    \
         helm.sh/hook: pre-install,pre-upgrade,pre-delete\n    helm.sh/hook-delete-policy: hook-succeeded\n\
         spec:\n  template:\n    spec:\n      restartPolicy: Never\n      containers: [{{name: hook, image: '{}', args: [-v]}}]\n",
        image::READY
    );
    Chart::web()
        .template("only.yaml", config_map)
        .template("claim.yaml", CLAIM)
        .template("account.yaml", account)
        .template("job.yaml", job)
}

/// All that the chart can have made.
fn objects(ns: &Namespace) -> Vec<String> {
    let kinds = [
        "configmap",
        "deployment",
        "job",
        "pvc",
        "service",
        "serviceaccount",
    ];
    let all = kinds.into_iter().flat_map(|kind| {
        ns.names(kind)
            .into_iter()
            .map(move |name| format!("{kind}/{name}"))
    });
    all.filter(|object| {
        !["configmap/kube-root-ca.crt", "serviceaccount/default"].contains(&object.as_str())
    })
    .collect()
}

impl Case {
    /// Returns how many writes each operation took.
    fn run(&self) -> [usize; 3] {
        let ns = Namespace::new("faults");
        let spy = Spy::on(&ns);
        let tf = configure(tofu(&spy.access()), &chart("one"));
        let operate = |at: Option<usize>, destroy: bool| {
            spy.reset();
            let struck = Arc::new(AtomicBool::new(false));
            if let Some(write) = at {
                let (struck, blow, running) = (Arc::clone(&struck), self.blow, tf.handle());
                let strike = move || {
                    struck.store(true, Ordering::SeqCst);
                    if blow == Blow::Kill {
                        running.kill_provider();
                    }
                };
                spy.at_write(write, Fault::call_and_cut(self.moment, strike));
            }
            let start = || {
                if destroy {
                    tf.start_destroy()
                } else {
                    tf.start_apply()
                }
            };
            let first = start().wait();
            assert_eq!(
                struck.load(Ordering::SeqCst),
                at.is_some(),
                "{}",
                first.text()
            );
            if self.blow == Blow::Kill && at.is_some() {
                first.assert_failure();
                start().wait().assert_success();
            } else {
                first.assert_success();
            }
            // Heartbeats come with the time taken, so they cannot be counted on.
            spy.writes()
                .iter()
                .filter(|write| {
                    !(write.method == "PATCH"
                        && String::from_utf8_lossy(&write.body).contains("heartbeat"))
                })
                .count()
        };
        let assert_deployed = |version: &str| {
            let only = format!("configmap/only-{version}");
            assert_eq!(
                objects(&ns),
                [
                    &only,
                    "configmap/web",
                    "deployment/web",
                    "pvc/data",
                    "service/web"
                ]
            );
            let statuses = statuses(&ns);
            let (last, earlier) = statuses.split_last().unwrap();
            assert!(
                last == "deployed"
                    && earlier
                        .iter()
                        .all(|status| status == "superseded" || status == "failed"),
                "{statuses:?}"
            );
            assert_eq!(revision(&tf), statuses.len());
        };

        let install = operate(self.at[0], false);
        assert_deployed("one");
        let claim = uid(&ns, "pvc", "data");

        tf.chart(&chart("two"));
        tf.set("message", "two");
        let upgrade = operate(self.at[1], false);
        assert_deployed("two");
        assert_eq!(
            (uid(&ns, "pvc", "data"), message(&ns)),
            (claim, "two".into())
        );
        tf.assert_empty_plan();

        let uninstall = operate(self.at[2], true);
        assert_eq!(
            (objects(&ns), statuses(&ns), tf.addresses()),
            (vec![], vec![], vec![])
        );
        [install, upgrade, uninstall]
    }
}

fn cases(blow: Blow) -> Vec<Case> {
    let moments = [Moment::Before, Moment::After];
    if env::var("WINDLASS_FAULTS").is_ok_and(|faults| faults == "all") {
        let at = |write| WRITES.map(|writes| Some(write).filter(|write| *write <= writes));
        return (1..=WRITES.into_iter().max().unwrap())
            .flat_map(|write| {
                moments.map(|moment| Case {
                    blow,
                    moment,
                    at: at(write),
                })
            })
            .collect();
    }
    let mut random = StdRng::seed_from_u64(
        env::var("WINDLASS_FAULT_SEED").map_or(1, |seed| seed.parse().unwrap()),
    );
    let mut sample = |operation: usize| {
        let mut at = [None; 3];
        at[operation] = Some(random.random_range(1..=WRITES[operation]));
        Case {
            blow,
            moment: moments[random.random_range(0..2)],
            at,
        }
    };
    (0..3).map(&mut sample).collect()
}

fn strike(blow: Blow) {
    let (cases, next) = (cases(blow), AtomicUsize::new(0));
    let work = || {
        let mut failed = Vec::new();
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::SeqCst)) {
            let outcome = thread::scope(|scope| {
                thread::Builder::new()
                    .name(format!("{case:?}"))
                    .spawn_scoped(scope, || case.run())
                    .unwrap()
                    .join()
            });
            failed.extend(outcome.err().map(|_| case));
        }
        failed
    };
    let failed: Vec<_> = thread::scope(|scope| {
        [(); SIDE_BY_SIDE]
            .map(|()| scope.spawn(work))
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    println!("{blow:?}: {} cases over {:?} writes", cases.len(), *WRITES);
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
fn an_apply_carries_on_through_a_cut_connection() {
    strike(Blow::Cut);
}

#[test]
fn one_apply_converges_after_the_provider_is_killed() {
    strike(Blow::Kill);
}
