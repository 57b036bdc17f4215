//! A unified diff of one file.

use std::fmt::Write;

use similar::{Algorithm, DiffOp, capture_diff, group_diff_ops, udiff::UnifiedHunkHeader};

use crate::file::File;
use crate::syntax::{Edits, Span};

const CONTEXT: usize = 3;

/// Only the lines that an edit touches are compared, because comparing whole files takes quadratic time.
pub(crate) fn unified(file: &File, edits: &Edits) -> String {
    let whole = 0..file.text.len();
    let (before, after) = (
        format!("{}{}", file.mark, file.text),
        format!("{}{}", file.mark, edits.apply(&file.text, whole.clone())),
    );
    let [old, new] = [&before, &after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());

    let mut regions: Vec<Span> = Vec::new();
    for lines in edits
        .outermost(whole)
        .map(|(span, _)| file.whole_lines(&span))
    {
        match regions.last_mut() {
            Some(last) if lines.start < last.end => last.end = lines.end,
            _ => regions.push(lines),
        }
    }
    let (mut operations, mut old_index, mut new_index) = (Vec::new(), 0, 0);
    for region in regions {
        let len = file.line(region.start) - 1 - old_index;
        push(
            &mut operations,
            DiffOp::Equal {
                old_index,
                new_index,
                len,
            },
        );
        let [old_length, new_length] =
            [&file.text[region.clone()], &edits.apply(&file.text, region)]
                .map(|text| text.split_inclusive('\n').count());
        let (old_lines, new_lines) = (
            old_index + len..old_index + len + old_length,
            new_index + len..new_index + len + new_length,
        );
        (old_index, new_index) = (old_lines.end, new_lines.end);
        for operation in capture_diff(Algorithm::Myers, &old, old_lines, &new, new_lines) {
            push(&mut operations, operation);
        }
    }
    push(
        &mut operations,
        DiffOp::Equal {
            old_index,
            new_index,
            len: old.len() - old_index,
        },
    );

    let path = file.path.display().to_string();
    let mut diff = format!(
        "--- {}\n+++ {path}\n",
        if old.is_empty() { "/dev/null" } else { &path }
    );
    for hunk in group_diff_ops(operations, CONTEXT) {
        _ = writeln!(diff, "{}", UnifiedHunkHeader::new(&hunk));
        for change in hunk
            .iter()
            .flat_map(|operation| operation.iter_changes(&old, &new))
        {
            let ending = if change.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            _ = write!(diff, "{}{}{ending}", change.tag(), change.value());
        }
    }
    diff
}

/// Hunks are cut at long runs of equal lines, so neighbouring runs are joined.
fn push(operations: &mut Vec<DiffOp>, next: DiffOp) {
    match (operations.last_mut(), next) {
        (_, DiffOp::Equal { len: 0, .. }) => {}
        (Some(DiffOp::Equal { len, .. }), DiffOp::Equal { len: more, .. }) => *len += more,
        _ => operations.push(next),
    }
}
