//! Derives a Terraform schema from a Rust type.
