//! Asks the real Helm what templates give.

use std::fs;
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;
use data_encoding::BASE64;

pub(crate) type Answer = Result<Vec<u8>, String>;

const CHART: &str = "apiVersion: v2\nname: cases\nversion: 1.0.0\n";
const DRIVER: &str = r#"answers:
{{- range .Files.Get "cases.json" | fromJsonArray }}
- "{{ tpl . ($.Files.Get "data.json" | fromJson) | b64enc }}"
{{- end }}
"#;

/// One run for all of `templates`, or for each half if one of them fails.
pub(crate) fn answers(program: &Path, templates: &[String]) -> Vec<Answer> {
    let chart = tempfile::tempdir().unwrap();
    fs::create_dir(chart.path().join("templates")).unwrap();
    let cases = serde_json::to_string(templates).unwrap();
    for (name, text) in [
        ("Chart.yaml", CHART),
        ("templates/driver.yaml", DRIVER),
        ("cases.json", &cases),
        ("data.json", crate::DATA),
    ] {
        fs::write(chart.path().join(name), text).unwrap();
    }
    let run = Command::new(program)
        .arg("template")
        .arg(chart.path())
        .env("KUBECONFIG", chart.path().join("none"))
        .output()
        .unwrap();
    if run.status.success() {
        let items = run
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix(b"- \"")?.strip_suffix(b"\""));
        return items.map(|item| Ok(BASE64.decode(item).unwrap())).collect();
    }
    if templates.len() == 1 {
        return vec![Err(cause(&run.stderr.to_str_lossy()).to_owned())];
    }
    templates
        .chunks(templates.len().div_ceil(2))
        .flat_map(|half| answers(program, half))
        .collect()
}

/// The case's own error, without the driver's around it.
fn cause(report: &str) -> &str {
    let start = report.find("template: gotpl:").unwrap_or(0);
    report[start..].split("\n\nUse --debug").next().unwrap()
}
