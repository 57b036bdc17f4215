//! The command `migrate`.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use crate::{Depth, Error, Finding, Migration};

const USAGE: &str = "\
Usage: terraform-provider-windlass migrate [--write] [--recursive] [DIR]

Rewrites the module in DIR, or in the current folder, from the helm, kubernetes and kubectl
providers to Windlass. It reads no state and no cluster.

  --write      Change the files. Without it, the diff is printed.
  --recursive  Also migrate every module below DIR.
";
const NEXT_STEPS: &str =
    "Run `init` and `plan`. Keep the old providers declared until the moves are applied.";

struct Options {
    folder: PathBuf,
    depth: Depth,
    writes: bool,
}

/// Runs the command with the arguments that follow its name. Resources that are left do not make it fail.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let result = if arguments
        .iter()
        .any(|argument| argument == "--help" || argument == "-h")
    {
        Ok(USAGE.to_owned())
    } else {
        parse(arguments).and_then(|options| migrate(&options).map_err(|error| error.to_string()))
    };
    // A reader that stops early, such as `head`, is no failure.
    match result {
        Ok(output) => {
            _ = io::stdout().write_all(output.as_bytes());
            ExitCode::SUCCESS
        }
        Err(problem) => {
            _ = writeln!(io::stderr(), "Error: {}", problem.trim_end());
            ExitCode::FAILURE
        }
    }
}

fn parse(arguments: Vec<OsString>) -> Result<Options, String> {
    let (mut folder, mut depth, mut writes) = (None, Depth::Module, false);
    for argument in arguments {
        match argument.to_str() {
            Some("--write") => writes = true,
            Some("--recursive") => depth = Depth::Recursive,
            Some(option) if option.starts_with('-') => {
                return Err(format!("There is no option {option}\n\n{USAGE}"));
            }
            _ if folder.is_some() => {
                return Err(format!("Only one folder can be given\n\n{USAGE}"));
            }
            _ => folder = Some(argument.into()),
        }
    }
    Ok(Options {
        folder: folder.unwrap_or_else(|| ".".into()),
        depth,
        writes,
    })
}

fn migrate(options: &Options) -> Result<String, Error> {
    let migration = Migration::plan(&options.folder, options.depth)?;
    let mut paragraphs = Vec::new();
    if options.writes {
        migration.write()?;
    } else {
        paragraphs.push(migration.diff());
    }
    paragraphs.push(section(
        "These resources stay as they are:",
        migration.left(),
    ));
    paragraphs.push(section("Notes:", migration.notes()));
    let (converted, files) = (migration.converted(), migration.changed_files().len());
    let counts = format!(
        "{converted} of {} resources; files changed: {files}",
        converted + migration.left().len()
    );
    paragraphs.push(match (files, options.writes) {
        (0, _) => "There is nothing to change.\n".to_owned(),
        (_, true) => format!("Converted {counts}.\n{NEXT_STEPS}\n"),
        (_, false) => format!(
            "Would convert {counts}.\nNothing was written. Add --write to change the files.\n"
        ),
    });
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(paragraphs.join("\n"))
}

fn section<'a>(heading: &str, findings: impl Iterator<Item = &'a Finding>) -> String {
    let lines: Vec<_> = findings.map(|finding| format!("  {finding}\n")).collect();
    if lines.is_empty() {
        String::new()
    } else {
        format!("{heading}\n{}", lines.concat())
    }
}
