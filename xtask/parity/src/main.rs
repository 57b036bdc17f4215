//! Compares the chart engine with Helm on a folder of charts.

fn main() {}
