//! YAML as Go reads and writes it.
//!
//! Helm and Kubernetes pass YAML 1.1 through JSON with `sigs.k8s.io/yaml`. This crate gives the same values when
//! reading and the same bytes when writing, which matters because charts hash what they write.
//!
//! ```
//! let value = go_yaml::parse("on: 0755\nports: [80]")?;
//! assert_eq!(go_yaml::to_string(&value), "ports:\n- 80\n\"true\": 493\n");
//! # Ok::<(), go_yaml::Error>(())
//! ```

mod emit;
mod error;
mod events;
mod number;
mod parse;
mod reader;
mod resolve;

pub use emit::{to_string, to_string_pretty};
pub use error::Error;
pub use number::{format_float, json_number, scalar_text};
pub use parse::{Document, parse, parse_all};
pub use reader::{MAX_DEPTH, Reader, footprint, height};
