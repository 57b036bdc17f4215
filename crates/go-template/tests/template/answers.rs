//! Templates with the answers that Helm 4.2.0 gave, in `cases/*.txt`.
//!
//! A case is a line of template, then an indented line with `=` and the output, or `!` and the
//! error. `⏎`, `␍` and `␉` stand for a line feed, a carriage return and a tab; in answers, `‹ff›`
//! is another unprintable byte. Where Helm's error quotes a value, a third line with `~` gives ours.
//! To add cases or record them again, write the templates and run
//!
//! ```text
//! RECORD_WITH=$PWD/.tools/env/bin/helm cargo test -p go-template answers
//! ```

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use bstr::ByteSlice;

use crate::{SPRIG, helm, render_within};

const STAND_INS: [(&str, &str); 3] = [("\n", "⏎"), ("\r", "␍"), ("\t", "␉")];
const INDENT: &str = "    ";
const OUR_ERROR: &str = "    ~";

/// The local zone of the cases on dates. It has summer time.
const ZONE: &str = "Europe/Berlin";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/template/cases")
}

fn is_template(line: &str) -> bool {
    !(line.is_empty() || line.starts_with('#') || line.starts_with(INDENT))
}

fn template(line: &str) -> String {
    STAND_INS
        .iter()
        .fold(line.to_owned(), |text, (real, shown)| {
            text.replace(shown, real)
        })
}

pub(crate) fn all_templates() -> Vec<String> {
    let mut files: Vec<_> = fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    let text: String = files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    text.lines()
        .filter(|line| is_template(line))
        .map(template)
        .collect()
}

fn answer_line(answer: &helm::Answer) -> String {
    let (mark, bytes) = match answer {
        Ok(output) => ('=', output.as_slice()),
        Err(error) => (
            '!',
            error
                .strip_prefix("template: gotpl:")
                .unwrap_or(error)
                .as_bytes(),
        ),
    };
    let bytes = STAND_INS
        .iter()
        .fold(bytes.to_vec(), |bytes, (real, shown)| {
            bytes.replace(real, shown)
        });
    let mut line = format!("{INDENT}{mark} ");
    for (start, end, c) in bytes.char_indices() {
        let piece = &bytes[start..end];
        if piece.is_utf8() && !c.is_control() && (c != ' ' || end < bytes.len()) {
            line.push(c);
        } else {
            write!(line, "‹{}›", hex::encode(piece)).unwrap();
        }
    }
    line.trim_end_matches(' ')
        .replace(r#": executing "gotpl" at <"#, " <")
}

fn our_answer(template: &str) -> helm::Answer {
    let output = render_within(go_template::limits::STEPS, template.as_bytes());
    output
        .map(|output| output.replace("<no value>", ""))
        .map_err(|error| error.to_string())
}

fn record(program: &Path, file: &Path) {
    let text = fs::read_to_string(file).unwrap();
    let templates: Vec<_> = text
        .lines()
        .filter(|line| is_template(line))
        .map(template)
        .collect();
    // A failure ends Helm's run, so those that we expect go alone. A wrong guess only costs time.
    let batches = templates.chunk_by(|a, b| our_answer(a).is_ok() && our_answer(b).is_ok());
    let mut answers = batches.flat_map(|batch| helm::answers(program, batch));
    let mut recorded = String::new();
    for line in text
        .lines()
        .filter(|line| !line.starts_with(INDENT) || line.starts_with(OUR_ERROR))
    {
        writeln!(recorded, "{line}").unwrap();
        if is_template(line) {
            writeln!(recorded, "{}", answer_line(&answers.next().unwrap())).unwrap();
        }
    }
    fs::write(file, recorded).unwrap();
}

fn place_of_error(answer: &str) -> &str {
    &answer[..=answer
        .find(">: ")
        .expect("only an error may differ from Helm's")]
}

fn check(name: &str) {
    let file = folder().join(name).with_extension("txt");
    if let Some(program) = env::var_os("RECORD_WITH") {
        record(Path::new(&program), &file);
    }
    let text = fs::read_to_string(file).unwrap();
    let lines: Vec<_> = text.lines().chain(["", ""]).collect();
    let mut differences = String::new();
    for case in lines.windows(3).filter(|case| is_template(case[0])) {
        let ours = answer_line(&our_answer(&template(case[0])));
        let wanted = match case[2].strip_prefix(OUR_ERROR) {
            // Only the cause may differ from Helm's error, and not the place before it.
            Some(cause) => format!("{}:{cause}", place_of_error(case[1])),
            None => case[1].to_owned(),
        };
        if ours != wanted {
            writeln!(differences, "{}\nwant{wanted}\nours{ours}", case[0]).unwrap();
        }
    }
    assert!(differences.is_empty(), "\n{differences}");
}

macro_rules! case_files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

case_files!(
    collections,
    crypto,
    encodings,
    language,
    numbers,
    printf,
    regexps,
    strings,
    syntax,
    urls,
    versions
);

/// The local zone belongs to the process, so this runs in one of its own.
#[test]
fn dates() {
    if env::var("TZ").is_ok_and(|zone| zone == ZONE) {
        return check("dates");
    }
    let run = Command::new(env::current_exe().unwrap())
        .args(["--exact", "answers::dates"])
        .env("TZ", ZONE)
        .output()
        .unwrap();
    assert!(
        run.stdout.contains_str("ok. 1 passed"),
        "{}",
        run.stdout.as_bstr()
    );
}

#[test]
fn every_function_has_a_case() {
    let templates = all_templates().join(" ");
    let words: Vec<_> = templates
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    let untested: Vec<_> = SPRIG.names().filter(|name| !words.contains(name)).collect();
    assert!(untested.is_empty(), "{untested:?}");
}
