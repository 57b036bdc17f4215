//! A real control plane, a simulated node and the CLIs, for tests.
