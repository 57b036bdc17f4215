//! Loads, validates and renders Helm charts.
