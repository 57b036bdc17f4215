//! Arguments that the module refuses.

use testbed::Workspace;

const BAD_INPUT: [(&str, &str); 9] = [
    (
        "api = {public = {enabled = false}, private = {enabled = false}}",
        "Both API endpoints are off",
    ),
    (
        r#"api = {public = {whitelist = ["203.0.113.0"]}}"#,
        "one or more CIDRs",
    ),
    (
        r#"node_groups = [{name = "a", min_count = 3}]"#,
        "min_count <= max_count",
    ),
    (
        r#"authentication = {mode = "API_AND_CONFIG_MAP", accounts = ["123"]}"#,
        "12 digits",
    ),
    (
        r#"authentication = {roles = [{rolearn = "a", username = "a"}]}"#,
        "A rolearn looks like",
    ),
    ("metrics = {data_retention = 2}", "CloudWatch keeps logs"),
    ("overrides = {argo_cd = {}}", "unknown key"),
    (
        r#"api = {public = {whitelist = ["203.0.113.0/24"]}, private = {enabled = false}}"#,
        "would lock them out",
    ),
    (
        r#"authentication = {trusted_arns = ["*"]}"#,
        "trusted_arns are ARNs",
    ),
];

/// Each argument gets a module of its own, so that one plan reports them all.
pub(super) fn check(tf: &Workspace) {
    let modules = BAD_INPUT.iter().enumerate().map(|(index, (argument, _))| {
        format!("module \"bad{index}\" {{\n source = \"./eks\"\n name = \"bad\"\n {argument}\n}}\n")
    });
    tf.write(modules.collect::<String>());
    tf.run(&["get"]).assert_success();
    let refusals = tf.plan_error();
    for (index, (_, refusal)) in BAD_INPUT.iter().enumerate() {
        refusals
            .assert_contains(format!("in module \"bad{index}\""))
            .assert_contains(refusal);
    }
}
