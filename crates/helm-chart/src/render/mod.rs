//! From a chart and values to a release's documents.

mod capabilities;
mod encodings;
mod engine;
mod failure;
mod files;
mod relay;
mod scope;
mod to_toml;

use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::{panic, thread};

use crate::limits::Budget;
use crate::metadata::in_range;
use crate::resolve::{Resolved, Resolver};
use crate::{
    Chart, Cluster, Consulted, Document, Error, KeyPath, Patch, PostRenderer, RenderError,
    Rendered, Values,
};
use relay::{Closing, Relay};

/// Schemas and values are walked recursively, which a caller's stack may have no room for.
const STACK_BYTES: usize = 64 << 20;
const NOTES: &str = "NOTES.txt";

/// The release to render for, and what to do with the result.
#[derive(Clone, Default)]
pub struct RenderOptions {
    pub name: String,
    pub namespace: String,
    /// 0 is taken as 1.
    pub revision: u32,
    pub is_upgrade: bool,
    /// Whether the subcharts' notes follow the chart's own.
    pub subchart_notes: bool,
    pub post_renderer: Option<PostRenderer>,
    /// Applied in order, after the post-renderer.
    pub patches: Vec<Patch>,
    /// Fixes chance and the clock, for a render that is only compared and never applied.
    pub seed: Option<u8>,
    /// Polled while templates and the post-renderer run.
    pub cancelled: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl RenderOptions {
    fn is_cancelled(&self) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| cancelled())
    }
}

/// Checks Helm's rule: a DNS subdomain of at most 53 characters.
pub fn validate_release_name(name: &str) -> Result<(), Error> {
    let is_label = |label: &str| {
        let allowed = label
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        allowed && !label.is_empty() && !label.starts_with('-') && !label.ends_with('-')
    };
    if name.len() <= 53 && name.split('.').all(is_label) {
        Ok(())
    } else {
        Err(Error::ReleaseName(name.to_owned()))
    }
}

impl Chart {
    /// Renders the chart. This blocks, and the calling thread meanwhile puts the chart's questions to `cluster`.
    pub fn render(
        &self,
        values: &Values,
        options: &RenderOptions,
        cluster: &dyn Cluster,
    ) -> Result<Rendered, RenderError> {
        let (sender, questions) = mpsc::channel();
        thread::scope(|scope| {
            let worker =
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || {
                        options.seed.into_iter().for_each(go_template::fix_chance);
                        let relay = Rc::new(Relay::new(sender));
                        let _closing = Closing(&relay);
                        let result = self.render_here(values, options, &relay);
                        let (consulted, failure) = relay.outcome();
                        match failure.map_or(result, Err) {
                            Ok(rendered) => Ok(Rendered {
                                consulted,
                                asked_api_versions: capabilities::take_asked(),
                                ..rendered
                            }),
                            Err(error) => Err(RenderError { error, consulted }),
                        }
                    });
            let worker = worker.map_err(|error| RenderError {
                error: Error::Thread(error),
                consulted: Consulted::default(),
            })?;
            for question in questions {
                question(cluster);
            }
            worker
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic))
        })
    }

    /// Takes the `optional` keys out of `values`, if the chart's schema refuses the values only because of those.
    pub fn without_forbidden(&self, values: Values, optional: &[KeyPath]) -> Values {
        if optional.is_empty() {
            return values;
        }
        let mut fewer = values.clone();
        for path in optional {
            fewer.remove(path);
        }
        let accepts = |values| {
            let mut resolver = Resolver::new();
            let chart = resolver.resolve(self, values);
            chart.is_ok_and(|chart| resolver.final_values(&chart, values).is_ok())
        };
        let is_forbidden = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let worker = builder.spawn_scoped(scope, || !accepts(&values) && accepts(&fewer));
            // Whatever stopped the check will stop the render too, which reports it.
            worker.is_ok_and(|worker| worker.join().unwrap_or(false))
        });
        if is_forbidden { fewer } else { values }
    }

    fn render_here(
        &self,
        values: &Values,
        options: &RenderOptions,
        relay: &Rc<Relay>,
    ) -> Result<Rendered, Error> {
        validate_release_name(&options.name)?;
        if self.metadata().is_library() {
            return Err(Error::Library(self.metadata().name.clone()));
        }
        let mut resolver = Resolver::new();
        let chart = resolver.resolve(self, values)?;
        let values = resolver.final_values(&chart, values)?;
        check_kube_version(&chart, relay)?;
        let output = engine::run(
            &scope::templates(&chart, &values, options, relay),
            options,
            relay,
        )?;

        let own_notes = format!("{}/templates/{NOTES}", chart.name());
        let mut notes = Vec::new();
        let mut documents = Vec::new();
        let mut budget = Budget::parsed_yaml();
        for (path, bytes) in output.files {
            if !path.ends_with(NOTES) {
                let text = str::from_utf8(&bytes).map_err(|error| {
                    let lines = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n');
                    let problem = format!(
                        "line {} of its output is not UTF-8; save the template, and any file that it includes, as UTF-8",
                        lines.count()
                    );
                    Error::file(&path, problem)
                })?;
                documents.extend(Document::split(&path, text, &mut budget)?);
            } else if path == own_notes {
                notes.insert(0, bytes);
            } else if options.subchart_notes {
                notes.push(bytes);
            }
        }
        notes.retain(|notes| !notes.is_empty());
        Ok(Rendered {
            crds: chart.crds(),
            notes: String::from_utf8_lossy(&notes.join(&b'\n')).into_owned(),
            nondeterministic: output.nondeterministic || options.post_renderer.is_some(),
            most_steps: output.most_steps,
            ..Rendered::sort(edit(documents, options)?)?
        })
    }
}

fn check_kube_version(chart: &Resolved, relay: &Relay) -> Result<(), Error> {
    let required = &chart.metadata.kube_version;
    if required.is_empty() || in_range(required, relay.kube_version().normalized()) {
        return Ok(());
    }
    let (chart, actual) = (
        chart.name().to_owned(),
        relay.kube_version().version.clone(),
    );
    Err(Error::UnsupportedKubernetes {
        chart,
        required: required.clone(),
        actual,
    })
}

fn edit(mut documents: Vec<Document>, options: &RenderOptions) -> Result<Vec<Document>, Error> {
    if let Some(post_renderer) = &options.post_renderer {
        documents = post_renderer.run(&documents, &|| options.is_cancelled())?;
        documents.sort_by(|a, b| a.path.cmp(&b.path));
    }
    for (index, patch) in options.patches.iter().enumerate() {
        patch
            .apply(&mut documents, &options.namespace)
            .map_err(|cause| Error::Patch {
                index,
                cause: Box::new(cause),
            })?;
    }
    Ok(documents)
}
