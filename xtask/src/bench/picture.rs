//! The ratios as an SVG bar chart.

use super::report::Report;

const WIDTH: f64 = 860.0;
const ROW: f64 = 20.0;
/// Where a ratio of 1 lies. A bar to its left means that Windlass is slower.
const ORIGIN: f64 = 420.0;
const AXIS: f64 = 380.0;

pub(super) fn svg(report: &Report) -> String {
    let pairs: Vec<_> = report.headline().collect();
    let ratios = pairs.iter().flat_map(|(ours, peer)| ours.ratios(peer));
    let doublings = ratios
        .map(|(_, ratio)| ratio.high)
        .fold(4.0, f64::max)
        .log2()
        .ceil();
    let place = |ratio: f64| ORIGIN + AXIS * ratio.log2() / doublings;

    let mut marks = Vec::new();
    let mut y = 3.0 * ROW;
    for (ours, peer) in pairs {
        marks.push(label(16.0, y, r#"font-weight="600""#, &ours.work));
        marks.push(label(
            16.0,
            y + 16.0,
            r##"fill="#59636e""##,
            &format!("against {}", peer.provider),
        ));
        let top = y;
        for (command, ratio) in ours.ratios(peer) {
            let (low, end, high) = (place(ratio.low), place(ratio.median), place(ratio.high));
            marks.extend([
                label(
                    ORIGIN - 50.0,
                    y,
                    r#"text-anchor="end""#,
                    &command.to_string(),
                ),
                format!(
                    r##"<path d="M{ORIGIN} {y}H{end:.1}" stroke="#4493f8" stroke-width="14"/>"##
                ),
                format!(r##"<path d="M{low:.1} {y}H{high:.1}" stroke="#1f2328"/>"##),
                label(
                    high.max(ORIGIN) + 6.0,
                    y,
                    "",
                    &format!("{:.1}×", ratio.median),
                ),
            ]);
            y += ROW;
        }
        y = y.max(top + 2.0 * ROW) + ROW / 2.0;
    }

    let grid = (0..)
        .map(f64::from)
        .take_while(|step| *step <= doublings)
        .flat_map(|step| {
            let x = place(step.exp2());
            [
                format!(
                    r##"<path d="M{x:.1} {}V{}" stroke="#d1d9e0"/>"##,
                    2.0 * ROW,
                    y - ROW
                ),
                label(
                    x,
                    y - ROW / 4.0,
                    r#"text-anchor="middle""#,
                    &format!("{}×", step.exp2()),
                ),
            ]
        });
    let title = "Times as fast as the peer: median and range, on a logarithmic scale";
    let frame = [
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{}" font-family="sans-serif" font-size="13" fill="#1f2328">"##,
            y + ROW
        ),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.to_owned(),
        label(16.0, ROW, r#"font-size="15""#, title),
    ];
    let lines: Vec<_> = frame.into_iter().chain(grid).chain(marks).collect();
    lines.join("\n") + "\n</svg>\n"
}

/// Text whose middle is at the height `y`.
fn label(x: f64, y: f64, attributes: &str, text: &str) -> String {
    format!(
        r#"<text x="{x:.1}" y="{:.1}" {attributes}>{text}</text>"#,
        y + 4.5
    )
}
