//! The figures as Markdown.

use std::{fs, thread};

use super::figures::{Command, Figures, Samples, Series, Spread};
use super::report::Report;
use super::scenarios::Name;

const COMMANDS: &str = "Create | Plan | Update | Destroy";

pub(super) fn markdown(report: &Report) -> String {
    let sections = [
        Some(machine()),
        table(
            "Times as fast as the peer",
            &format!("Work | Peer | {COMMANDS}"),
            &ratios(report),
        ),
        mean(report),
        table(
            "Seconds",
            &format!("Work | Provider | Runs | {COMMANDS}"),
            &seconds(report),
        ),
        table(
            "Growth for ten times the work",
            &format!("From | To | {COMMANDS} | Memory"),
            &growth(report),
        ),
        table(
            "Peak memory of the provider",
            "Work | Provider | MiB",
            &memory(report),
        ),
        table(
            "From start to handshake",
            "Provider | Starts | Milliseconds",
            &handshakes(report),
        ),
    ];
    sections
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn table(title: &str, header: &str, rows: &[String]) -> Option<String> {
    let rule = "---|".repeat(header.split('|').count());
    let body = rows.join(" |\n| ");
    (!rows.is_empty()).then(|| format!("### {title}\n\n| {header} |\n|{rule}\n| {body} |"))
}

fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!(
        "Measured on {} cores of {}, with a simulated node. Each figure is a median, with its range.",
        thread::available_parallelism().map_or(1, usize::from),
        model.map_or("an unnamed processor", |(_, model)| model),
    )
}

/// A cell for every command, empty for those that the scenario lacks.
fn cells(figures: impl Iterator<Item = (Command, Spread)>, digits: usize) -> String {
    let mut cells = Command::ALL.map(|_| String::new());
    for (command, figure) in figures {
        cells[command as usize] = format!("{figure:.digits$}");
    }
    cells.join(" | ")
}

fn ratios(report: &Report) -> Vec<String> {
    let pairs = report.scenarios.values().flat_map(Figures::pairs);
    pairs
        .map(|(ours, peer)| {
            format!(
                "{} | {} | {}",
                ours.work,
                peer.provider,
                cells(ours.ratios(peer), 1)
            )
        })
        .collect()
}

fn mean(report: &Report) -> Option<String> {
    let pairs: Vec<_> = Name::HEADLINE
        .iter()
        .filter_map(|name| report.scenarios.get(name)?.pairs().next())
        .collect();
    let ratios: Vec<_> = pairs
        .iter()
        .flat_map(|(ours, peer)| ours.ratios(peer))
        .map(|(_, ratio)| ratio)
        .collect();
    let lowest = ratios
        .iter()
        .map(|ratio| ratio.median)
        .min_by(f64::total_cmp)?;
    let works: Vec<_> = pairs
        .iter()
        .map(|(ours, _)| format!("\"{}\"", ours.work))
        .collect();
    Some(format!(
        "The geometric mean is **{:.1}** and the lowest ratio {lowest:.1}, over the {} commands of {}, \
         each against its first peer.",
        Spread::geometric_mean(&ratios),
        ratios.len(),
        works.join(", "),
    ))
}

fn all_series(report: &Report) -> impl Iterator<Item = &Series> {
    report
        .scenarios
        .values()
        .flat_map(|figures| &figures.series)
}

fn seconds(report: &Report) -> Vec<String> {
    let row = |series: &Series| {
        let runs = series.seconds.values().next().map_or(0, Samples::runs);
        let times = series
            .seconds
            .iter()
            .map(|(command, samples)| (*command, samples.spread()));
        format!(
            "{} | {} | {runs} | {}",
            series.work,
            series.provider,
            cells(times, 2)
        )
    };
    all_series(report).map(row).collect()
}

fn growth(report: &Report) -> Vec<String> {
    let scaling = report
        .scenarios
        .iter()
        .filter(|(name, _)| name.is_scaling());
    scaling
        .filter_map(|(_, figures)| {
            let [large, small] = figures.series.first_chunk()?;
            let memory = mebibytes(large)? / mebibytes(small)?;
            Some(format!(
                "{} | {} | {} | {memory:.1}",
                small.work,
                large.work,
                cells(small.ratios(large), 1)
            ))
        })
        .collect()
}

fn mebibytes(series: &Series) -> Option<f64> {
    Some(f64::from(u32::try_from(series.peak_memory? / 1024).ok()?) / 1024.0)
}

fn memory(report: &Report) -> Vec<String> {
    let row = |series: &Series| {
        Some(format!(
            "{} | {} | {:.0}",
            series.work,
            series.provider,
            mebibytes(series)?
        ))
    };
    all_series(report).filter_map(row).collect()
}

fn handshakes(report: &Report) -> Vec<String> {
    let rows = report.handshakes.iter().map(|(provider, samples)| {
        format!(
            "{provider} | {} | {:.1}",
            samples.runs(),
            samples.spread().times(1000.0)
        )
    });
    rows.collect()
}
