//! Getting the bytes at a URL.

mod failure;
mod http;
mod plugin;
mod tls;

use reqwest::StatusCode;
use url::Url;

pub(crate) use self::http::{Http, Request, Response};
use crate::access::{Access, Login};
use crate::{Error, Sources};

impl Sources {
    pub(crate) async fn fetch(
        &self,
        url: &Url,
        access: &Access,
        limit: u64,
    ) -> Result<Vec<u8>, Error> {
        // Without `Accept-Encoding`, an archive that is wrongly marked as encoded stays intact.
        let accept = (
            "accept",
            "application/gzip,application/octet-stream,*/*;q=0.1",
        );
        let request = Request {
            headers: &[accept],
            ..Request::new(url, access, limit)
        };
        Ok(self.fetch_with(request).await?.body)
    }

    /// Sends the login if it belongs there, and fails unless the file is served or unchanged.
    pub(crate) async fn fetch_with(&self, mut request: Request<'_>) -> Result<Response, Error> {
        let Request {
            url, access, limit, ..
        } = request;
        if !matches!(url.scheme(), "http" | "https") {
            let body = plugin::download(&self.environment, url, access, limit).await?;
            return Ok(Response {
                url: url.clone(),
                status: StatusCode::OK,
                headers: <_>::default(),
                body,
            });
        }
        request.authorization = access.login_for(url).map(Login::basic);
        let response = self.http.send(&self.environment, &request).await?;
        let remedy = if access.login.is_none() {
            "Set `repository_username` and `repository_password`."
        } else if !access.trusts(url) {
            "The login was not sent, as this is not the repository's own host. If you trust the \
             host, set `pass_credentials`."
        } else if !request.reaches(&response.url) {
            "The login was not sent, as it never follows a redirect to another host. Set \
             `repository` to the address that the redirect leads to."
        } else {
            "Check `repository_username` and `repository_password`."
        };
        response.successful(remedy)
    }
}
