//! The figures as Markdown.

use std::{fs, thread};

use super::figures::{Command, Figures, Samples, Series, Spread};
use super::report::Report;
use crate::provider::Provider;

const COMMANDS: &str = "Create | Plan | Update | Destroy";
const PICTURE: &str =
    "![How many times as fast Windlass is as its peer, by command](performance.svg)";
const IDLE: &str = "\
    The same commands were timed with a provider that has the same attributes and does nothing. Each cell gives that time as a\n\
    share of Windlass's, and then how many times as fast as the peer that provider is.";
const WAITING: &str = "\
    Here that provider also waits one round trip for each dry run, each write and each data source. It opens no connection,\n\
    and its server takes no time. A provider that sends these requests cannot beat its ratio.";

pub(super) fn markdown(report: &Report) -> String {
    let sections = [
        mean(report).map(|_| format!("{}\n\n{PICTURE}", headline(report))),
        Some(machine()),
        table(
            "The CLI's own time",
            &format!("Work | {COMMANDS}"),
            &limits(report, Provider::Idle),
        )
        .map(|table| format!("{table}\n\n{IDLE}")),
        table(
            "The CLI's own time, with the round trips",
            &format!("Work | {COMMANDS}"),
            &limits(report, Provider::Waiting),
        )
        .map(|table| format!("{table}\n\n{WAITING}")),
        table(
            "Times as fast as each peer",
            &format!("Work | Peer | {COMMANDS}"),
            &ratios(report),
        ),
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
            "Migrating a module",
            "Blocks | Seconds",
            &migrations(report),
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

/// The ratios of the headline scenarios, and their mean.
pub(super) fn headline(report: &Report) -> String {
    let row = |(ours, peer): (&Series, &Series)| {
        let ratios = ours.ratios(peer);
        let medians = ratios.map(|(command, ratio)| (command, format!("{:.1}", ratio.median)));
        format!("{} | {} | {}", ours.work, peer.provider, columns(medians))
    };
    let rows: Vec<_> = report.headline().map(row).collect();
    let table = untitled(&format!("Work | Peer | {COMMANDS}"), &rows);
    format!("{table}\n\n{}", mean(report).unwrap_or_default())
}

fn table(title: &str, header: &str, rows: &[String]) -> Option<String> {
    (!rows.is_empty()).then(|| format!("## {title}\n\n{}", untitled(header, rows)))
}

fn untitled(header: &str, rows: &[String]) -> String {
    let rule = "---|".repeat(header.split('|').count());
    format!("| {header} |\n|{rule}\n| {} |", rows.join(" |\n| "))
}

fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!(
        "Measured on {} cores of {}, with a simulated node. Each figure is a median. Brackets hold its range.",
        thread::available_parallelism().map_or(1, usize::from),
        model.map_or("an unnamed processor", |(_, model)| model),
    )
}

/// A cell for every command, empty for those that the scenario lacks.
fn columns(texts: impl Iterator<Item = (Command, String)>) -> String {
    let mut cells = Command::ALL.map(|_| String::new());
    for (command, text) in texts {
        cells[command as usize] = text;
    }
    cells.join(" | ")
}

fn cells(figures: impl Iterator<Item = (Command, Spread)>, digits: usize) -> String {
    columns(figures.map(|(command, figure)| (command, format!("{figure:.digits$}"))))
}

fn limits(report: &Report, stand_in: Provider) -> Vec<String> {
    let row = |figures: &Figures| {
        let (idle, (ours, peer)) = (figures.with_stand_in(stand_in)?, figures.pairs().next()?);
        let both = ours.ratios(idle).zip(idle.ratios(peer));
        let texts = both.map(|((command, share), (_, limit))| {
            let text = format!("{:.0}%, {:.1}×", 100.0 * share.median, limit.median);
            (command, text)
        });
        Some(format!("{} | {}", ours.work, columns(texts)))
    };
    report.scenarios.values().filter_map(row).collect()
}

fn ratios(report: &Report) -> Vec<String> {
    let scenarios = report.scenarios.iter();
    scenarios
        .filter(|(name, _)| !name.is_scaling())
        .flat_map(|(_, figures)| figures.pairs())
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
    let ratios: Vec<_> = report
        .headline()
        .flat_map(|(ours, peer)| ours.ratios(peer))
        .map(|(_, ratio)| ratio)
        .collect();
    let lowest = ratios
        .iter()
        .map(|ratio| ratio.median)
        .min_by(f64::total_cmp)?;
    Some(format!(
        "The geometric mean of these {} ratios is **{:.1}**, and the lowest is {lowest:.1}.",
        ratios.len(),
        Spread::geometric_mean(&ratios).median,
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
        let runs = series
            .seconds
            .values()
            .map(Samples::runs)
            .min()
            .unwrap_or(0);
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

fn migrations(report: &Report) -> Vec<String> {
    let rows = report.migrations.iter();
    rows.map(|(blocks, samples)| format!("{blocks} | {:.2}", samples.spread()))
        .collect()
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
