//! The way from a resource to one of its values.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Attribute(&'static str),
    Key(String),
    Index(usize),
}

/// Where a value is within a resource. It is made from a [`Field`](crate::Field).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributePath(pub(crate) Vec<Step>);

impl AttributePath {
    /// The top-level attribute of this name, for when no `Field` is at hand.
    pub fn attribute(name: &'static str) -> Self {
        Self(vec![Step::Attribute(name)])
    }

    /// The same place, seen from an object that holds this path's start at `parent`.
    #[must_use]
    pub fn within(self, parent: impl Into<Self>) -> Self {
        let mut path = parent.into();
        path.0.extend(self.0);
        path
    }
}

impl fmt::Display for AttributePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Attribute(name) if position == 0 => write!(formatter, "{name}")?,
                Step::Attribute(name) => write!(formatter, ".{name}")?,
                Step::Key(key) => write!(formatter, "[{key:?}]")?,
                Step::Index(index) => write!(formatter, "[{index}]")?,
            }
        }
        Ok(())
    }
}
