//! Finds and fetches Helm charts.
