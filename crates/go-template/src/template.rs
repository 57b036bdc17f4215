use std::collections::HashMap;
use std::sync::Arc;

use crate::syntax::{self, Origin, Tree};
use crate::{Functions, Result, Str};

/// One parsed file, with the templates that it defines. It is cheap to clone.
#[derive(Clone)]
pub struct Template {
    pub(crate) trees: Arc<HashMap<Str, Arc<Tree>>>,
    size: usize,
}

impl Template {
    pub fn parse(name: &str, text: &[u8], functions: &Functions) -> Result<Self> {
        Self::parse_from(Origin::File, name, text, functions)
    }

    pub(crate) fn parse_from(
        origin: Origin,
        name: &str,
        text: &[u8],
        functions: &Functions,
    ) -> Result<Self> {
        let (trees, size) = syntax::parse(origin, name, text, functions)?;
        Ok(Self {
            trees: Arc::new(trees),
            size,
        })
    }

    /// Roughly how many bytes of memory it takes.
    pub fn size(&self) -> usize {
        self.size
    }
}

/// Templates that can call one another by name.
#[derive(Clone, Default)]
pub struct Templates {
    pub(crate) trees: HashMap<Str, Arc<Tree>>,
}

impl Templates {
    /// Adds a file and its definitions. They replace earlier ones, unless they are blank.
    pub fn add(&mut self, template: &Template) {
        for (name, tree) in template.trees.iter() {
            if !(tree.is_blank && self.trees.contains_key(name)) {
                self.trees.insert(name.clone(), Arc::clone(tree));
            }
        }
    }
}
