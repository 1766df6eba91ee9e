//! A model server's address, read as Ollama reads `OLLAMA_HOST` and held to this machine.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

use super::ModelError;

const OLLAMA_PORT: u16 = 11434;

/// An address that data may be sent to.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint(Url);

impl Endpoint {
    /// Refuses anything but loopback. An empty text means Ollama's default address.
    pub fn local(text: &str) -> Result<Self, ModelError> {
        let url = read(text)?;
        let loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            // The client never looks this name up, so no resolver can send it elsewhere.
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        };
        if !loopback {
            return Err(ModelError::NotLoopback(Self(url).to_string()));
        }
        Self::plain(url)
    }

    /// Any address. Only a person's explicit choice should lead here.
    pub fn anywhere(text: &str) -> Result<Self, ModelError> {
        Self::plain(read(text)?)
    }

    fn plain(url: Url) -> Result<Self, ModelError> {
        if url.scheme() != "http" {
            return Err(ModelError::BadUrl { url: url.into(), reason: "only http is supported".into() });
        }
        Ok(Self(url))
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
    if !url.username().is_empty() || url.password().is_some() {
        return Err(bad("a user name or password would be written into reports".into()));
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
        f.write_str(self.0.as_str().trim_end_matches('/'))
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
