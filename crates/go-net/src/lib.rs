//! Go's rules for choosing a proxy and for trusting a TLS server, which kubectl and Helm both follow.
//!
//! ```
//! let variable = |name: &str| match name {
//!     "HTTPS_PROXY" => Some("proxy.example.com:3128".to_owned()),
//!     "NO_PROXY" => Some("10.0.0.0/8, .internal,".to_owned()),
//!     _ => None,
//! };
//! let proxy = go_net::proxy_for("https", "charts.example.com", 443, variable);
//! assert_eq!(proxy.unwrap().as_str(), "http://proxy.example.com:3128/");
//! assert_eq!(go_net::proxy_for("https", "api.internal", 443, variable), None);
//! ```

mod certificates;
mod proxy;
mod trust;

pub use certificates::{Authorities, Identity, PemError};
pub use proxy::{parse_proxy, proxy_for};
pub use trust::{SystemRoots, Trust};
