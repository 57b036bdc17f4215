//! The rules that every resource keeps, each tested against every resource type.
//!
//! `rows` describes each type once, and `rules` holds tests that know no type. A test is named
//! `contract::rules::SUBJECT::RULE::TYPE`, so a filter can pick a rule or a type.

mod harness;
mod rows;
mod rules;
