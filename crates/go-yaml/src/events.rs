//! A safe face on libyaml's event parser, which Go's parser is a translation of.
#![expect(unsafe_code, reason = "libyaml-rs has only a C-style interface")]

use std::ffi::{CStr, c_void};
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::slice;

use libyaml_rs as sys;

use crate::error::{Error, Stage};

/// A position in the input, counted from 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    pub offset: usize,
    pub line: usize,
    pub column: usize,
}

pub(crate) struct Event {
    pub kind: Kind,
    pub anchor: Option<String>,
    pub mark: Mark,
}

pub(crate) enum Kind {
    StreamStart,
    StreamEnd,
    DocumentStart,
    DocumentEnd,
    MapStart,
    ListStart,
    /// The end of a map or a list.
    End,
    Alias(String),
    Scalar(Scalar),
}

pub(crate) struct Scalar {
    pub text: String,
    pub tag: Option<String>,
    pub plain: bool,
}

pub(crate) struct Events<'a> {
    /// From `Box::into_raw`, since the parser points into it.
    state: *mut State<'a>,
}

struct State<'a> {
    parser: MaybeUninit<sys::yaml_parser_t>,
    input: Input<'a>,
}

struct Input<'a> {
    source: Box<dyn Read + 'a>,
    failure: Option<io::Error>,
}

impl<'a> Events<'a> {
    pub(crate) fn new(source: impl Read + 'a) -> Self {
        let input = Input {
            source: Box::new(source),
            failure: None,
        };
        let state = Box::into_raw(Box::new(State {
            parser: MaybeUninit::uninit(),
            input,
        }));
        let events = Self { state };
        // SAFETY: `state` stays in place until `drop`. Initialising only allocates, which aborts rather than fails.
        unsafe {
            let _ = sys::yaml_parser_initialize(events.parser());
            sys::yaml_parser_set_input(events.parser(), read, (&raw mut (*state).input).cast());
        }
        events
    }

    pub(crate) fn next(&mut self) -> Result<Event, Error> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised, and it initialises the event, which is deleted once copied.
        unsafe {
            if !sys::yaml_parser_parse(self.parser(), raw.as_mut_ptr()).ok {
                return Err(self.error());
            }
            let event = copy(raw.assume_init_ref());
            sys::yaml_event_delete(raw.as_mut_ptr());
            Ok(event)
        }
    }

    fn parser(&self) -> *mut sys::yaml_parser_t {
        // SAFETY: `state` is live.
        unsafe { (&raw mut (*self.state).parser).cast() }
    }

    fn error(&self) -> Error {
        // SAFETY: `state` is live, no parse is running, and the problem is null or a static C string.
        let (parser, failure, problem) = unsafe {
            let parser = &*self.parser();
            (
                parser,
                &(*self.state).input.failure,
                c_string(parser.problem.cast()),
            )
        };
        let problem = failure
            .as_ref()
            .map(ToString::to_string)
            .or(problem)
            .unwrap_or_default();
        match parser.error {
            sys::YAML_SCANNER_ERROR => {
                Error::new(Stage::Tokens, mark(parser.problem_mark), problem)
            }
            sys::YAML_PARSER_ERROR => {
                Error::new(Stage::Structure, mark(parser.problem_mark), problem)
            }
            _ => {
                let mark = Mark {
                    offset: size(parser.problem_offset),
                    ..Mark::default()
                };
                Error::new(Stage::Characters, mark, problem)
            }
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: both were made in `new` and are not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser());
            drop(Box::from_raw(self.state));
        }
    }
}

/// `data` must be an `Input`, and `buffer` must have room for `capacity` bytes.
unsafe fn read(data: *mut c_void, buffer: *mut u8, capacity: u64, filled: *mut u64) -> i32 {
    // SAFETY: libyaml passes what `Events::new` gave it. The buffer may be uninitialised, so it gets a copy.
    unsafe {
        let input = &mut *data.cast::<Input>();
        let mut chunk = Vec::new();
        if let Err(failure) = input.source.by_ref().take(capacity).read_to_end(&mut chunk) {
            input.failure = Some(failure);
            return 0;
        }
        buffer.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
        *filled = chunk.len() as u64;
    }
    1
}

/// `event` must come from the parser.
unsafe fn copy(event: &sys::yaml_event_t) -> Event {
    // SAFETY: the type says which member of the union is set, and its pointers are null or live.
    let (kind, anchor) = unsafe {
        match event.type_ {
            sys::YAML_STREAM_START_EVENT => (Kind::StreamStart, None),
            sys::YAML_DOCUMENT_START_EVENT => (Kind::DocumentStart, None),
            sys::YAML_DOCUMENT_END_EVENT => (Kind::DocumentEnd, None),
            sys::YAML_MAPPING_START_EVENT => {
                (Kind::MapStart, c_string(event.data.mapping_start.anchor))
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                (Kind::ListStart, c_string(event.data.sequence_start.anchor))
            }
            sys::YAML_MAPPING_END_EVENT | sys::YAML_SEQUENCE_END_EVENT => (Kind::End, None),
            sys::YAML_ALIAS_EVENT => (
                Kind::Alias(c_string(event.data.alias.anchor).unwrap_or_default()),
                None,
            ),
            sys::YAML_SCALAR_EVENT => {
                let raw = event.data.scalar;
                let text =
                    String::from_utf8_lossy(slice::from_raw_parts(raw.value, size(raw.length)))
                        .into_owned();
                let plain = raw.style == sys::YAML_PLAIN_SCALAR_STYLE;
                (
                    Kind::Scalar(Scalar {
                        text,
                        tag: c_string(raw.tag),
                        plain,
                    }),
                    c_string(raw.anchor),
                )
            }
            _ => (Kind::StreamEnd, None),
        }
    };
    Event {
        kind,
        anchor,
        mark: mark(event.start_mark),
    }
}

/// `pointer` must be null or point to a C string.
unsafe fn c_string(pointer: *const u8) -> Option<String> {
    // SAFETY: as required above.
    (!pointer.is_null()).then(|| {
        unsafe { CStr::from_ptr(pointer.cast()) }
            .to_string_lossy()
            .into_owned()
    })
}

fn mark(raw: sys::yaml_mark_t) -> Mark {
    Mark {
        offset: size(raw.index),
        line: size(raw.line),
        column: size(raw.column),
    }
}

fn size(raw: u64) -> usize {
    usize::try_from(raw).unwrap_or(usize::MAX)
}
