mod bad_input;
mod cluster;
mod editing;
mod fixtures;
mod like_helm;
mod loading;
mod schema_references;
mod values;
