//! Runs a command beside a confined one-node cluster whose containers really run.

fn main() -> std::process::ExitCode {
    testbed::real_node::main()
}
