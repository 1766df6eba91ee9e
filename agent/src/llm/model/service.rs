//! Another program's HTTP service, reached under the same rules as a model's server.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Url};

use super::http::Http;
use super::{Breaker, Endpoint, ModelError};

const SHOWN_CHARS: usize = 300;

/// Its errors are sentences for the user, and hold none of its secrets.
pub struct Service {
    http: Http,
    url: Url,
    method: Method,
    headers: HeaderMap,
    secrets: Vec<String>,
    breaker: Breaker<String>,
}

impl Service {
    /// `secrets` are the parts of `headers` that must never be shown or stored.
    pub fn new(
        (method, url): (&str, &str),
        (headers, secrets): (&[(String, String)], Vec<String>),
        allow_remote: bool,
        deadline: Duration,
    ) -> Result<Self, String> {
        let url = Url::parse(url).map_err(|error| format!("the service's address cannot be read: {error}"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("the service's address is written into reports, so put its password in a header".into());
        }
        let origin = url.origin().ascii_serialization();
        let endpoint = if allow_remote { Endpoint::anywhere(&origin) } else { Endpoint::local(&origin) };
        let endpoint = endpoint.map_err(|error| error.to_string())?;
        if !secrets.is_empty() && !endpoint.is_encrypted() && Endpoint::local(&origin).is_err() {
            return Err(format!("{origin} is not encrypted, so no secret is sent to it; use https"));
        }
        let header = |(name, value): &(String, String)| {
            let read = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            read.ok_or_else(|| format!("the header {name:?} holds a character that HTTP does not allow"))
        };
        Ok(Self {
            http: Http::new(&endpoint, "", deadline).map_err(|error| error.to_string())?,
            method: method.to_uppercase().parse().map_err(|_| format!("{method:?} is not an HTTP method"))?,
            headers: headers.iter().map(header).collect::<Result<_, _>>()?,
            breaker: Breaker::default(),
            url,
            secrets,
        })
    }

    /// Returns the body of a successful reply. With the method GET, `body` is a JSON object whose fields become the query.
    pub async fn ask(&self, body: &str) -> Result<String, String> {
        if let Some(cause) = self.breaker.tripped() {
            return Err(format!("the service has failed too often to be asked again; {cause}"));
        }
        let (mut url, mut body) = (self.url.clone(), body);
        if self.method == Method::GET {
            let fields: serde_json::Map<_, _> = serde_json::from_str(std::mem::take(&mut body))
                .map_err(|_| "with GET, the request must be a JSON object, whose fields become the query")?;
            let pairs = fields.iter().map(|(name, value)| (name, crate::support::words::plain_text(value)));
            url.query_pairs_mut().extend_pairs(pairs);
        }
        let response = self.http.send(&self.method, &url, &self.headers, body).await.map_err(|error| match error {
            ModelError::Unreachable { url, reason } => format!("the service at {url} cannot be reached ({reason})"),
            ModelError::TimedOut(seconds) => format!("the service gave no reply in {seconds} s; raise --timeout"),
            other => self.without_secrets(&other.to_string()),
        });
        // A refusal of one request says nothing of the next.
        let is_down = response.as_ref().map_or(true, |response| response.status.is_server_error());
        let reply = response.and_then(|response| {
            let text = self.without_secrets(&String::from_utf8_lossy(&response.body));
            match response.status {
                status if status.is_success() => Ok(text),
                status => {
                    Err(format!("the service answered {status}: {}", String::from_iter(text.chars().take(SHOWN_CHARS))))
                }
            }
        });
        self.breaker.record(reply.as_ref().err().filter(|_| is_down).cloned());
        reply
    }

    /// A service may echo its headers, and its replies go into reports.
    fn without_secrets(&self, text: &str) -> String {
        let as_in_json = |secret: &String| secret.escape_default().to_string().replace('/', "\\/");
        let spellings = self.secrets.iter().flat_map(|secret| [secret.clone(), as_in_json(secret)]);
        spellings.fold(text.into(), |text: String, secret| text.replace(&secret, "[a secret]"))
    }
}
