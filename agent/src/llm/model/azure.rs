//! Azure OpenAI's addresses. Its `/openai/v1` routes are OpenAI's own. Its dated routes put a deployment in the path and
//! an `api-version` in the query.

use url::Url;

const DEPLOYMENTS: &str = "/deployments/";
/// Other hosts under azure.com are rented machines, which may run any server.
const DOMAINS: [&str; 3] = [".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"];

/// Returns true if the address can only be Azure's. Groq's also ends in `/openai/v1`, so that alone says nothing.
pub(super) fn is_azure(url: &Url) -> bool {
    url.query().is_some() || url.domain().is_some_and(|host| DOMAINS.iter().any(|domain| host.ends_with(domain)))
}

/// Returns true for an address of the routes that have a deployment in their path.
pub(super) fn is_dated(url: &Url) -> bool {
    url.query().is_some() && !url.path().split('/').any(|part| part == "v1")
}

/// Returns true if the query holds an API version and nothing else, so that it cannot hold a secret.
pub(super) fn is_only_a_version(query: &str) -> bool {
    let version = query.strip_prefix("api-version=").unwrap_or_default();
    !version.is_empty() && version.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
}

/// The deployment that the address names, if any.
pub(super) fn deployment(url: &Url) -> Option<&str> {
    url.path().split_once(DEPLOYMENTS)?.1.split('/').next().filter(|name| !name.is_empty())
}

/// The address of one of OpenAI's routes, such as `chat/completions`. Where the address names no deployment, the model's
/// name is taken as one.
pub(super) fn route(url: &Url, route: &str, model: &str) -> Url {
    let path = url.path().trim_end_matches('/');
    let root = match (path.split_once(DEPLOYMENTS), path.split_once("/openai")) {
        (Some((root, _)), _) => root.to_owned(),
        (None, Some((prefix, _))) => format!("{prefix}/openai"),
        (None, None) => format!("{path}/openai"),
    };
    let mut routed = url.clone();
    routed.set_path(&match (is_dated(url), route) {
        (false, _) => format!("{root}/v1/{route}"),
        (true, "models") => format!("{root}/models"),
        (true, _) => format!("{root}{DEPLOYMENTS}{}/{route}", deployment(url).unwrap_or(model)),
    });
    routed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_rented_from_azure_is_not_its_service() {
        let is_the_service = |host| is_azure(&Url::parse(&format!("https://{host}/v1")).unwrap());
        assert!(is_the_service("example.openai.azure.com") && !is_the_service("example.eastus.cloudapp.azure.com"));
    }

    #[test]
    fn every_form_of_address_leads_to_the_chat_route() {
        for (given, expected) in [
            ("", "/openai/v1/chat/completions"),
            ("/openai/v1/?api-version=preview", "/openai/v1/chat/completions?api-version=preview"),
            ("?api-version=1", "/openai/deployments/m/chat/completions?api-version=1"),
            ("/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1"),
            ("/x/deployments/d/chat/completions?api-version=1", "/x/deployments/d/chat/completions?api-version=1"),
        ] {
            let url = Url::parse(&format!("https://example.invalid{given}")).unwrap();
            assert_eq!(&route(&url, "chat/completions", "m")[url::Position::BeforePath..], expected);
        }
    }
}
