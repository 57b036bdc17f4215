//! Versions and version ranges as Helm reads them, which is as Masterminds/semver 3.5 does.
//!
//! ```
//! use go_semver::{Constraints, Version};
//!
//! let range = Constraints::parse(">=1.25-0 <2")?;
//! assert!(range.matches(&Version::parse("v1.31.2-eks-7f9249a")?));
//! # Ok::<(), go_semver::Error>(())
//! ```

mod comparator;
mod constraints;
mod error;
mod version;

pub use constraints::Constraints;
pub use error::Error;
pub use version::Version;
