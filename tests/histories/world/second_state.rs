//! Imports, and a second state that meets the first one's objects.

use serde_json::Value;
use testbed::Workspace;

use super::commands::Circumstances;
use super::{World, workspace};
use crate::catalogue::{Kind, Object, Resource, role_arn};
use crate::configuration::Options;
use crate::hcl::Hcl;
use crate::judge::{Promise, Verdict, check_untouched};
use crate::run::Run;

impl World {
    /// Returns a state that has the resource as it was before.
    pub(super) fn import(&mut self, resource: Resource) -> Verdict<Value> {
        let earlier = self.forget(resource);
        let id = self.import_id(resource);
        self.model
            .configuration
            .options_mut(resource)
            .temporary
            .import_id = Some(id);
        self.converge(Circumstances::default())?;
        Ok(earlier)
    }

    fn import_id(&self, resource: Resource) -> String {
        let home = &self.model.home;
        let id_of = |object: Object| {
            format!(
                "{}/{}/{}",
                object.api_version(),
                object.kind(),
                object.qualified_name(home)
            )
        };
        match resource.kind() {
            Kind::Manifest => self
                .model
                .configuration
                .objects_of(resource)
                .map(id_of)
                .collect::<Vec<_>>()
                .join(","),
            _ if resource == Resource::ClusterAuth => role_arn(home),
            _ if resource == Resource::Project => {
                format!("{}/{}", Object::Team.name(home), resource.name(home))
            }
            _ => format!("{home}/{}", resource.name(home)),
        }
    }

    pub(super) fn import_from_second_state(&mut self, resource: Resource) -> Verdict {
        let earlier = self.import(resource)?;
        let second = workspace(self.cli, &self.namespace);
        second.file("terraform.tfstate", earlier.to_string());
        self.log("In a second folder, with the state from before `state rm` and no resources:");
        self.apply_in(&second).map(drop)
    }

    pub(super) fn create_in_second_state(&mut self, resource: Resource) -> Verdict {
        let mut configuration = self.model.configuration.clone();
        *configuration.options_mut(resource) = Options::default();
        let blocks = Hcl {
            configuration: &configuration,
            home: &self.model.home,
        }
        .blocks(resource);
        let second = workspace(self.cli, &self.namespace);
        second.write(&blocks);
        self.log(format!(
            "In a second folder, with no state:\n$ cat > main.tf <<'END'\n{blocks}END"
        ));
        if self.apply_in(&second)?.succeeded {
            return Promise::NothingIsLost.broken(format!(
                "two states own {resource:?}, and a destroy in one deletes what the other needs"
            ));
        }
        Ok(())
    }

    fn apply_in(&mut self, second: &Workspace) -> Verdict<Run> {
        let before = self.snapshot();
        let run = self.run_in(Some(second), &["apply", "-json", "-auto-approve"]);
        self.observe();
        check_untouched(&self.model, &before)?;
        Ok(run)
    }
}
