//! From what the user wrote to a place and the means to enter it.

use std::path::PathBuf;

use url::Url;

use crate::access::{Access, Login, Site};
use crate::reference::Form;
use crate::{Error, Sources};

pub(crate) enum Location {
    Local(PathBuf),
    Remote(Box<Remote>),
}

pub(crate) struct Remote {
    /// Of the chart, or with `listed_as` of the repository whose index lists it.
    pub(crate) url: Url,
    pub(crate) listed_as: Option<String>,
    pub(crate) access: Access,
}

impl Sources {
    /// `access_to` combines the arguments with what the URL and `repositories.yaml` give.
    pub(crate) async fn locate(
        &self,
        form: Form<'_>,
        access_to: impl FnOnce(&Url, Access) -> Access,
    ) -> Result<Location, Error> {
        let (mut url, chart, saved) = match form {
            Form::Path(path) => return Ok(Location::Local(path)),
            Form::Url(url) => (parse(url, "chart")?, None, None),
            Form::InRepository { url, chart } => (parse(url, "repository")?, Some(chart), None),
            Form::InNamedRepository { name, chart } => {
                let saved = self.saved_repositories().await?.named(name)?;
                (
                    parse(&saved.url, "repository")?,
                    Some(chart),
                    Some(saved.access),
                )
            }
        };
        let in_url = Access {
            login: Login::take_from(&mut url),
            ..Access::default()
        };
        let saved = match saved {
            Some(saved) => Some(saved),
            // A URL does not need the file, so a fault in it is no reason to fail.
            None => self
                .saved_repositories()
                .await
                .ok()
                .and_then(|all| all.access_to(&url)),
        };
        let mut access = access_to(&url, in_url.or(saved.unwrap_or_default()));
        access.home = Some(Site::of(&url));

        let mut listed_as = chart.map(str::to_owned);
        if let Some(chart) = listed_as.take_if(|_| url.scheme() == "oci") {
            url.set_path(&format!("{}/{chart}", url.path().trim_end_matches('/')));
        }
        Ok(Location::Remote(Box::new(Remote {
            url,
            listed_as,
            access,
        })))
    }
}

fn parse(text: &str, argument: &'static str) -> Result<Url, Error> {
    let problem = match Url::parse(text) {
        Ok(url) if url.has_host() => return Ok(url),
        Ok(_) => "it has no host".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::invalid(
        argument,
        format!(
            "`{argument}` is not a valid URL: {problem}. A login is best given in \
             `repository_username` and `repository_password`."
        ),
    ))
}
