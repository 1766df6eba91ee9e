//! A model server's address. It is parsed as Ollama parses `OLLAMA_HOST`, and by default must be on this machine.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::{Deserialize, Serialize};
use url::{Host, Position, Url};

use super::{ModelError, azure};

const OLLAMA_PORT: u16 = 11434;

/// The kind of model server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    #[default]
    Ollama,
    /// llama-server, vLLM, LM Studio, OpenAI, Azure, Groq and others with OpenAI's routes.
    OpenAi,
}

/// An address that data may be sent to, and how to speak to it.
#[derive(Clone, PartialEq)]
pub struct Endpoint {
    url: Url,
    api: Api,
    key: Option<String>,
    revision: Option<String>,
}

impl Endpoint {
    /// Refuses anything but loopback. An empty text means Ollama's default address.
    pub fn local(text: &str) -> Result<Self, ModelError> {
        let endpoint = Self::anywhere(text)?;
        if endpoint.is_loopback() { Ok(endpoint) } else { Err(ModelError::NotLoopback(endpoint.to_string())) }
    }

    /// Any address. Only a person's explicit choice should lead here.
    pub fn anywhere(text: &str) -> Result<Self, ModelError> {
        let url = read(text)?;
        if !["http", "https"].contains(&url.scheme()) {
            return Err(ModelError::BadUrl { url: url.into(), reason: "only http and https are supported".into() });
        }
        Ok(Self { url, api: Api::Ollama, key: None, revision: None })
    }

    pub fn speaking(self, api: Api) -> Self {
        Self { api, ..self }
    }

    /// Sends `key` as a bearer token, or as Azure's `api-key`. Refuses to send it unencrypted to another machine.
    pub fn with_key(self, key: &str) -> Result<Self, ModelError> {
        if !self.is_encrypted() && !self.is_loopback() {
            return Err(ModelError::BadKey(format!("{self} is not encrypted; use https, or unset the key")));
        }
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ModelError::BadKey("it holds a space or an unprintable character; copy it again".into()));
        }
        Ok(Self { key: Some(key.into()), ..self })
    }

    /// Names the weights behind an OpenAI-compatible server, which cannot say so itself.
    pub fn with_revision(self, revision: Option<&str>) -> Self {
        Self { revision: revision.map(str::to_owned), ..self }
    }

    pub(super) fn api(&self) -> Api {
        self.api
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    pub(super) fn revision(&self) -> Option<&str> {
        self.revision.as_deref()
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn is_azure(&self) -> bool {
        azure::is_azure(&self.url)
    }

    pub(super) fn deployment(&self) -> Option<&str> {
        azure::deployment(&self.url)
    }

    /// Adds the key to a request, if there is one.
    pub(super) fn authorise(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        // Azure's dated routes take a bearer token only if it is from Entra ID. Such a token is a JWT, which begins so.
        match &self.key {
            Some(key) if azure::is_dated(&self.url) && !key.starts_with("eyJ") => request.header("api-key", key),
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    pub(super) fn route(&self, route: &str, model: &str) -> String {
        if let Some(route) = route.strip_prefix("v1/").filter(|_| self.is_azure()) {
            return azure::route(&self.url, route, model).into();
        }
        // People give an OpenAI-compatible server's address with or without its `/v1`, or copy the whole chat route.
        let base = self.url[..Position::AfterPath].trim_end_matches('/');
        format!("{}/{route}", base.trim_end_matches("/chat/completions").trim_end_matches("/v1"))
    }

    fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            // The client never looks this name up, so no resolver can send it elsewhere.
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        }
    }
}

fn read(text: &str) -> Result<Url, ModelError> {
    let text = text.trim().trim_matches(['"', '\'']);
    let bad = |reason: String| ModelError::BadUrl { url: text.to_owned(), reason };
    let full = if text.contains("://") {
        text.to_owned()
    } else {
        let (authority, path) = text.split_once('/').unwrap_or((text, ""));
        let has_port = authority.rsplit(']').next().is_some_and(|tail| tail.contains(':'));
        let authority = match authority {
            "" => format!("127.0.0.1:{OLLAMA_PORT}"),
            bare if bare.parse::<Ipv6Addr>().is_ok() => format!("[{bare}]:{OLLAMA_PORT}"),
            port if port.starts_with(':') => format!("127.0.0.1{port}"),
            whole if has_port => whole.to_owned(),
            host => format!("{host}:{OLLAMA_PORT}"),
        };
        format!("http://{authority}/{path}")
    };
    let mut url = Url::parse(&full).map_err(|error| bad(error.to_string()))?;
    // An address is written into reports, so it may hold no secret.
    let has_other_query = url.query().is_some_and(|query| !azure::is_only_a_version(query));
    if !url.username().is_empty() || url.password().is_some() || has_other_query {
        let (url, reason) = (url.host_str().unwrap_or_default().into(), "a key belongs in MUNSHI_API_KEY".into());
        return Err(ModelError::BadUrl { url, reason });
    }
    if url.path().contains("/openai/deployments/") && url.query().is_none() {
        return Err(bad("an Azure deployment's address must end in ?api-version=VERSION".into()));
    }
    // A server told to listen everywhere is reached on loopback.
    let loopback: Option<IpAddr> = match url.host() {
        Some(Host::Ipv4(Ipv4Addr::UNSPECIFIED)) => Some(Ipv4Addr::LOCALHOST.into()),
        Some(Host::Ipv6(Ipv6Addr::UNSPECIFIED)) => Some(Ipv6Addr::LOCALHOST.into()),
        _ => None,
    };
    if let Some(address) = loopback {
        url.set_ip_host(address).map_err(|()| bad("it has no host".into()))?;
    }
    Ok(url)
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

/// Written by hand so that the API key is never printed.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {self}", self.api)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_addresses_as_ollama_does() {
        for (text, url) in [
            ("", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("::", "http://[::1]:11434"),
            ("[::1]:9000", "http://[::1]:9000"),
            ("http://localhost", "http://localhost"),
            ("LOCALHOST/ollama/", "http://localhost:11434/ollama"),
        ] {
            assert_eq!(Endpoint::local(text).unwrap().to_string(), url);
        }
    }

    #[test]
    fn a_query_may_hold_only_an_api_version() {
        assert!(Endpoint::local("http://localhost?api-version=2025-01-01-preview").is_ok());
        for tail in ["?key=secret", "?api-version=1&api-key=secret", "/openai/deployments/d"] {
            let refusal = Endpoint::local(&format!("http://localhost{tail}")).unwrap_err();
            assert!(!refusal.to_string().contains("secret"), "{refusal}");
        }
    }

    #[test]
    fn a_key_crosses_a_network_only_encrypted() {
        let keyed = |text| Endpoint::anywhere(text).unwrap().with_key("secret");
        assert!(matches!(keyed("http://example.invalid"), Err(ModelError::BadKey(_))));
        for text in ["https://example.invalid", "http://localhost"] {
            assert!(!format!("{:?}", keyed(text).unwrap()).contains("secret"));
        }
    }

    #[test]
    fn refuses_other_machines_unless_asked() {
        for text in ["192.0.2.1", "https://example.invalid", "localhost.example.invalid", "127.0.0.1.example.invalid"] {
            assert!(matches!(Endpoint::local(text), Err(ModelError::NotLoopback(_))), "{text}");
        }
        assert!(Endpoint::anywhere("192.0.2.1").is_ok());
        for text in ["http://127.0.0.1@example.invalid", "localhost:port", "ftp://localhost"] {
            assert!(matches!(Endpoint::local(text), Err(ModelError::BadUrl { .. })), "{text}");
        }
    }
}
