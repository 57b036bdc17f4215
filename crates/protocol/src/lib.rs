//! Terraform's plugin protocol 6.
