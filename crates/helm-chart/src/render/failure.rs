//! Words a template's failure: the cause first, then where it happened and how the render got there.

use go_template::{ErrorKind, Frame};

use crate::Error;

/// The name that Helm gives a text passed to `tpl`.
pub(super) const TPL_TEXT: &str = "gotpl";
const MAX_CALLERS: usize = 6;

pub(super) fn describe(path: &str, error: &go_template::Error) -> Error {
    let mut frames: Vec<_> = error.frames().collect();
    let cause = error.message();
    let mut message = if let Some((file, line)) = error.syntax_location() {
        format!("{}:{line}: {cause}", name(file))
    } else {
        match frames.pop() {
            // The engine quotes no part of a text for `tpl`, so its node says nothing.
            Some(frame) if error.kind() == ErrorKind::Raised || frame.file == TPL_TEXT => {
                format!("{}: {cause}", place(frame))
            }
            Some(frame) => format!("{}: at <{}>: {cause}", place(frame), frame.node),
            None => format!("{path}: {cause}"),
        }
    };
    let mut callers: Vec<_> = frames.into_iter().rev().map(place).collect();
    callers.dedup();
    if callers.len() > MAX_CALLERS {
        callers.splice(MAX_CALLERS - 2..callers.len() - 1, ["...".to_owned()]);
    }
    message.extend(
        callers
            .iter()
            .flat_map(|caller| ["\n  called from ", caller]),
    );
    Error::Template(message)
}

fn place(frame: &Frame) -> String {
    format!("{}:{}:{}", name(&frame.file), frame.line, frame.column)
}

fn name(file: &str) -> &str {
    if file == TPL_TEXT {
        "(text given to tpl)"
    } else {
        file
    }
}
