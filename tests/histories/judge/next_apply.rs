//! The next apply works, or its error gives the one step that makes it work.

use std::collections::BTreeSet;

use crate::catalogue::{Kind, Object, Resource};
use crate::model::Model;
use crate::run::{Diagnostic, Run};

/// Follows the advice in errors as a user would, and each piece of it only once.
#[derive(Default)]
pub(crate) struct Advice {
    followed: BTreeSet<(Resource, &'static str)>,
}

impl Advice {
    /// Edits the configuration, and says whether any error gave a step that has not been tried.
    pub(crate) fn follow(&mut self, model: &mut Model, run: &Run) -> bool {
        let mut has_acted = false;
        for error in &run.errors {
            if error.text.contains("remove the `import` block") {
                // The CLI does not say whose import has failed.
                for (resource, _) in &self.followed {
                    let options = model.configuration.options_mut(*resource);
                    has_acted |= options.temporary.import_id.take().is_some();
                }
            }
            if let Some(resource) = error
                .resource
                .filter(|resource| model.configuration.has(*resource))
            {
                has_acted |= self.follow_one(model, resource, error);
            }
        }
        has_acted
    }

    fn follow_one(&mut self, model: &mut Model, resource: Resource, error: &Diagnostic) -> bool {
        let mut offers = |word: &'static str| {
            error.text.contains(word) && self.followed.insert((resource, word))
        };
        if let Some(id) = import_id(&error.text)
            && !model.is_in_state(resource)
            && offers("import {")
        {
            model.note_forgotten(resource);
            model
                .configuration
                .options_mut(resource)
                .temporary
                .import_id = Some(id);
            return true;
        }
        if offers("allow_recreate") {
            let is_named = |object: &Object| error.text.contains(&object.title(&model.home));
            let named: Vec<_> = model
                .configuration
                .objects_of(resource)
                .filter(is_named)
                .collect();
            model
                .configuration
                .options_mut(resource)
                .temporary
                .allow_recreate
                .extend(named);
            return true;
        }
        let switches: &[_] = match resource.kind() {
            Kind::Release => &["take_ownership", "upgrade_install"],
            Kind::Manifest | Kind::Component => &["take_ownership"],
            Kind::Patch => &[],
        };
        let Some(switch) = switches.iter().copied().find(|switch| offers(switch)) else {
            return false;
        };
        if !model.is_in_state(resource) {
            model.note_forgotten(resource);
        }
        model
            .configuration
            .options_mut(resource)
            .temporary
            .switches
            .insert(switch)
    }
}

/// The ID in the `import` block that an error prints.
fn import_id(error: &str) -> Option<String> {
    let (_, block) = error.split_once("import {")?;
    let (_, rest) = block.split_once("id = \"")?;
    Some(rest.split_once('"')?.0.to_owned())
}
