use testbed::{Chart, Namespace, Repository};

use super::{WEB, installed, local, message, release, revision};
use crate::tofu;

#[test]
fn a_range_is_resolved_once_unless_auto_upgrade_is_set() {
    let ns = Namespace::new("range");
    let repository = Repository::serve(&[Chart::web(), Chart::web().version("2.0.0")]);
    let tf = tofu(&ns);
    let source = format!(
        "repository = \"{}\"\nchart = \"web\"\nversion = \"^1\"\n",
        repository.url()
    );
    tf.write(release(&source));
    tf.apply();

    repository.publish(&Chart::web().version("1.1.0"));
    tf.write(release(&format!("{source}set = {{ message = \"new\" }}")));
    tf.apply();
    assert_eq!(tf.attributes(WEB)["chart_version"], "1.0.0");
    assert_eq!(message(&ns), "new");

    tf.write(release(&format!("{source}auto_upgrade = true")));
    tf.apply();
    assert_eq!(tf.attributes(WEB)["chart_version"], "1.1.0");
}

#[test]
fn a_saved_plan_is_refused_once_its_chart_has_changed() {
    let (ns, tf) = installed("saved", &Chart::web(), "");
    tf.write(local("set = { replicas = 2 }"));
    let plan = tf.plan();
    tf.chart(&Chart::web().values("{message: unreviewed, image: other}"));
    plan.apply_error().assert_contains("chart_digest");
    assert_eq!(revision(&tf), 1);
    assert_eq!(message(&ns), "hello");
}
