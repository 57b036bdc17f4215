//! `windlass_project`.

mod amounts;
mod import;
mod members;
mod objects;

use anyhow::Result;
use kube_client::Session;
use kube_ops::Object;
use protocol::{Diagnostic, Model, Plan, Report};

use self::amounts::Amounts;
use crate::kinds::object_set::{Adopted, Component, Objects, Settings};
use crate::lifecycle::Prior;
use crate::validated::{Arn, DnsLabel};

/// Gives a team a namespace with a quota, and rights in it by IAM ARN. Each ARN is taken as a
/// Kubernetes user name. EKS gives an IAM user that name, and a role has to be mapped to it.
#[derive(Model)]
pub(crate) struct Project {
    /// The project's name, and that of the cluster role which lets its members see namespaces and nodes.
    name: DnsLabel,
    /// The namespace to create. Without it, `name`. A destroy deletes it with all that it holds.
    /// Another namespace replaces the resource.
    namespace: Option<DnsLabel>,
    /// The most that all pods in the namespace may ask for together.
    #[attribute(optional)]
    resources: Amounts,
    /// What a container gets if it states nothing itself. A quota refuses such containers otherwise.
    #[attribute(optional)]
    container_defaults: Amounts,
    /// The Pod Security level that the namespace enforces. With `privileged`, a member who may
    /// create pods can take over a node.
    #[attribute(default = "baseline")]
    pod_security: PodSecurity,
    /// Users with the `admin` role in the namespace.
    #[attribute(optional)]
    admin_user_arns: Vec<Arn>,
    /// Users with the `edit` role in the namespace.
    #[attribute(optional)]
    edit_user_arns: Vec<Arn>,
    /// Users with the `view` role in the namespace.
    #[attribute(optional)]
    view_user_arns: Vec<Arn>,
}

#[derive(Model)]
pub(crate) enum PodSecurity {
    Privileged,
    Baseline,
    Restricted,
}

#[derive(Model, Default)]
pub(crate) struct Outputs {
    /// The project's namespace.
    namespace: String,
}

impl Project {
    fn namespace(&self) -> &str {
        self.namespace.as_ref().unwrap_or(&self.name)
    }
}

impl Component for Project {
    const NAME: &'static str = "windlass_project";
    const NOUN: &'static str = "Project";

    type Outputs = Outputs;
    type Facts = ();

    fn id(&self) -> Result<String> {
        Ok(format!("{}/{}", self.namespace(), self.name))
    }

    fn objects(&self, (): &()) -> Result<Vec<Object>> {
        let mut objects = vec![self.own_namespace()?, self.quota()?];
        objects.extend(self.limit_range()?);
        objects.extend(self.cluster_reader()?);
        objects.extend(self.bindings()?);
        Ok(objects)
    }

    async fn outputs(&self, _: &Session, (): &()) -> Result<Outputs> {
        Ok(Outputs {
            namespace: self.namespace().to_owned(),
        })
    }

    fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            namespace: self.namespace().to_owned(),
            ..Settings::default()
        })
    }

    fn plan(
        plan: &mut Plan<'_, Self, Outputs>,
        prior: Option<Prior<'_, Objects<Self>>>,
        report: &Report,
    ) -> Result<()> {
        let config = plan.config().clone();
        if let Some(name) = config.get(Project::NAME)
            && config.is_set(Self::NAMESPACE) == Some(false)
        {
            plan.set(Outputs::NAMESPACE, name.to_string());
        }
        if let Some(prior) = prior {
            let wanted = config
                .get(Self::NAMESPACE)
                .and_then(|given| given.or_else(|| config.get(Project::NAME)));
            match wanted {
                None => plan.may_replace(Self::NAMESPACE),
                Some(wanted) if *wanted == *prior.arguments.component.namespace() => {}
                Some(_) => plan.replace(Self::NAMESPACE),
            }
        }
        if !plan.is_replacement() {
            members::warn_of_new_roles(
                &config,
                prior.map(|prior| &prior.arguments.component),
                report,
            );
        }
        let unmet = config
            .get(Self::RESOURCES)
            .zip(config.get(Self::CONTAINER_DEFAULTS));
        let unmet = unmet
            .map(|(quota, defaults)| quota.without_default_in(&defaults))
            .unwrap_or_default();
        if plan.is_changed() && !plan.is_replacement() && !unmet.is_empty() {
            let caution =
                Diagnostic::new("The quota refuses containers that do not state their resources");
            let remedy = format!(
                "To admit them, set `{}` in `container_defaults`.",
                unmet.join("`, `")
            );
            report.warn(caution.detail(remedy).at(Self::RESOURCES));
        }
        Ok(())
    }

    async fn import(session: &Session, id: &str) -> Result<Adopted<Self>> {
        import::project(session, id).await
    }
}
