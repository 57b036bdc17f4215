//! Development tasks: demo, benchmarks, docs and packages.

fn main() {}
