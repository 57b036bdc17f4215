//! Passes a release's documents through a program of the user's.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;

use crate::limits::MAX_POST_RENDERED_BYTES;
use crate::manifest::document;
use crate::{Document, Error, parse_manifest};

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const QUOTED_STDERR_BYTES: usize = 2000;

/// A program that reads a release's YAML, hooks included, and writes what is to be installed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PostRenderer {
    pub binary_path: PathBuf,
    pub args: Vec<String>,
}

struct Outcome {
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl PostRenderer {
    pub(crate) fn run(
        &self,
        input: &[Document],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<Document>, Error> {
        let failed = |problem| Error::PostRenderer {
            program: self.binary_path.clone(),
            problem,
        };
        let outcome = self.execute(document::join(input), cancelled);
        let outcome = outcome
            .map_err(|error| failed(format!("cannot run it: {error}")))?
            .ok_or(Error::Cancelled)?;
        if outcome.stdout.len().max(outcome.stderr.len()) as u64 > MAX_POST_RENDERED_BYTES {
            return Err(failed(format!(
                "it wrote more than {} MiB",
                MAX_POST_RENDERED_BYTES >> 20
            )));
        }
        if !outcome.status.success() {
            return Err(failed(format!(
                "it failed ({}): {}",
                outcome.status,
                quotable(&outcome.stderr, input)
            )));
        }
        let text = str::from_utf8(&outcome.stdout)
            .map_err(|error| failed(format!("in its output: {error}")))?;
        let mut output =
            parse_manifest(text).map_err(|error| failed(format!("in its output: {error}")))?;
        let has_objects =
            |documents: &[Document]| documents.iter().any(|document| !document.object.is_null());
        if has_objects(input) && !has_objects(&output) {
            return Err(failed(
                "it wrote no objects; it must write the whole release to standard output"
                    .to_owned(),
            ));
        }
        restore_paths(&mut output, input);
        Ok(output)
    }

    /// `None` if cancelled.
    fn execute(&self, input: String, cancelled: &dyn Fn() -> bool) -> io::Result<Option<Outcome>> {
        let mut command = go_exec::command(&self.binary_path);
        command
            .args(&self.args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = Running(command.spawn()?);
        // The threads are not waited for after a cancel, since a child of the program may hold its pipes open.
        let stdin = child.0.stdin.take();
        thread::Builder::new()
            .spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())))?;
        let (stdout, stderr) = (
            collect(child.0.stdout.take())?,
            collect(child.0.stderr.take())?,
        );
        while !cancelled() {
            if let Some(status) = child
                .0
                .try_wait()?
                .filter(|_| stdout.is_finished() && stderr.is_finished())
            {
                let finish = |reader: JoinHandle<_>| {
                    reader
                        .join()
                        .unwrap_or(Err(io::ErrorKind::BrokenPipe.into()))
                };
                return Ok(Some(Outcome {
                    status,
                    stdout: finish(stdout)?,
                    stderr: finish(stderr)?,
                }));
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }
}

/// Ends the program however its caller returns.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // These fail only when it has already ended.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn collect(
    pipe: Option<impl Read + Send + 'static>,
) -> io::Result<JoinHandle<io::Result<Vec<u8>>>> {
    let mut pipe = pipe
        .ok_or(io::ErrorKind::BrokenPipe)?
        .take(MAX_POST_RENDERED_BYTES + 1);
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).map(|_| bytes)
    })
}

/// The end of what the program said, without the data of any Secret that it was given.
fn quotable(stderr: &[u8], input: &[Document]) -> String {
    let secrets = input
        .iter()
        .map(|document| &document.object)
        .filter(|object| object["kind"] == "Secret");
    let maps = secrets
        .flat_map(|secret| [&secret["data"], &secret["stringData"]])
        .filter_map(Value::as_object);
    let values: Vec<_> = maps
        .flat_map(|map| map.values())
        .filter_map(go_yaml::scalar_text)
        .collect();
    let mut lines: Vec<_> = values
        .iter()
        .flat_map(|value| value.lines())
        .map(str::trim)
        .collect();
    lines.retain(|line| !line.is_empty());
    lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
    let text = lines.iter().fold(
        String::from_utf8_lossy(stderr).into_owned(),
        |text, line| text.replace(line, "*"),
    );
    text[text.floor_char_boundary(text.len().saturating_sub(QUOTED_STDERR_BYTES))..]
        .trim()
        .to_owned()
}

/// Many programs drop the comments that name each document's template, so objects are matched up by name.
fn restore_paths(output: &mut [Document], input: &[Document]) {
    let identity = |document: &Document| {
        (
            document.kind(),
            document.object["metadata"]["name"].to_string(),
        )
    };
    let paths: HashMap<_, _> = input
        .iter()
        .map(|document| (identity(document), &document.path))
        .collect();
    for (index, document) in output.iter_mut().enumerate() {
        let known = paths.get(&identity(document));
        document.path = known.map_or_else(
            || format!("generated-by-postrender-{index}.yaml"),
            |&path| path.clone(),
        );
    }
}
