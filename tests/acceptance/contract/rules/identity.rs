//! Group, kind, namespace and name say whether two objects are the same. The version does not.

use crate::contract::harness::Setting::{First, Second};
use crate::contract::harness::objects::{
    annotated, group, in_namespace, widget, widget_definition,
};
use crate::contract::harness::{Site, Trial, for_every_resource};

for_every_resource!(
    a_namesake_elsewhere_is_another_object,
    groups_and_namespaces_differ_and_versions_do_not if any_objects,
    the_keep_policy_keeps_no_namesake if any_objects,
);

fn a_namesake_elsewhere_is_another_object(trial: &Trial) {
    let elsewhere = Site::new(trial.row);
    let before = elsewhere.setting();
    trial.apply(format!(
        "{}{}",
        trial.block(First),
        elsewhere.block(Second).labelled("namesake")
    ));
    trial.site.assert_has(First);
    elsewhere.assert_has(Second);

    trial.apply(trial.block(First));
    trial.site.assert_has(First);
    assert_eq!(elsewhere.setting(), before);
}

fn groups_and_namespaces_differ_and_versions_do_not(trial: &Trial) {
    let (site, elsewhere) = (&trial.site, Site::new(trial.row));
    let [ours, theirs] = define_two_groups(site);
    let namesake = in_namespace(widget(&ours, "v1"), elsewhere.name());
    trial.apply(trial.block(First).with_objects([
        widget(&ours, "v1"),
        widget(&theirs, "v1"),
        namesake,
    ]));
    let uid = || site.get(&format!("widgets.{ours}"), "web")["metadata"]["uid"].clone();
    let before = uid();

    trial.apply(trial.block(First).with_objects([widget(&ours, "v2")]));
    assert_eq!(uid(), before);
    assert!(!site.exists(&format!("widgets.{theirs}"), "web"));
    assert!(!elsewhere.exists(&format!("widgets.{ours}"), "web"));
}

fn the_keep_policy_keeps_no_namesake(trial: &Trial) {
    let (site, elsewhere) = (&trial.site, Site::new(trial.row));
    let [other, kept] = define_two_groups(site);
    let namesake = in_namespace(widget(&kept, "v1"), elsewhere.name());
    let keepsake = annotated(widget(&kept, "v1"), "helm.sh/resource-policy", "keep");
    trial.apply(
        trial
            .block(First)
            .with_objects([widget(&other, "v1"), namesake, keepsake]),
    );

    trial.tf.destroy();
    assert!(site.exists(&format!("widgets.{kept}"), "web"));
    assert!(!site.exists(&format!("widgets.{other}"), "web"));
    assert!(!elsewhere.exists(&format!("widgets.{kept}"), "web"));
}

fn define_two_groups(site: &Site) -> [String; 2] {
    ["a", "b"].map(|label| {
        let group = group(site, label);
        site.apply(widget_definition(&group));
        group
    })
}
