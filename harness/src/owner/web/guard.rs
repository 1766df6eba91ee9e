//! Lets in only the browser that this run of the server opened.
//!
//! Any site that she visits can send requests to loopback. The Host check stops one that has
//! rebound its name to 127.0.0.1, the Origin check stops its forms, and the token stops other
//! programs on the machine.

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use munshi_agent::internal::fingerprint;

use super::{App, layout};
use crate::report::html::{POLICY, VIEWER_POLICY};

pub(super) async fn admit(State(app): State<App>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let named = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let is_own =
        |address: &str| ["127.0.0.1", "localhost"].iter().any(|host| address == format!("{host}:{}", app.port));
    let is_at_home = named(header::HOST).is_some_and(is_own)
        && named(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == named(header::HOST));

    // A browser shares cookies between ports, so the port is part of the name.
    let cookie = format!("munshi-{}=", app.port);
    // Hashes are compared, so that the time a comparison takes cannot reveal the token.
    let is_token = |given: Option<&str>| given.is_some_and(|given| fingerprint(given) == fingerprint(&app.token));
    let in_address = request.uri().query().unwrap_or("").split('&').any(|pair| is_token(pair.strip_prefix("token=")));
    let in_cookie = named(header::COOKIE).unwrap_or("").split("; ").any(|pair| is_token(pair.strip_prefix(&cookie)));

    let mut response = match (is_at_home, in_address || in_cookie) {
        (false, _) => (StatusCode::FORBIDDEN, layout::bare("Munshi answers only its own page.")).into_response(),
        (_, false) => (StatusCode::FORBIDDEN, layout::bare("This address is out of date. Please open Munshi again."))
            .into_response(),
        (true, true) => next.run(request).await,
    };
    let admitted =
        (is_at_home && in_address).then(|| format!("{cookie}{}; Path=/; HttpOnly; SameSite=Strict", app.token));
    let policy = response.extensions().get::<layout::HoldsTheViewer>().map_or(POLICY, |_| &VIEWER_POLICY);
    let headers = [
        (header::CONTENT_SECURITY_POLICY, Some(format!("{policy}; frame-ancestors 'none'"))),
        (header::X_CONTENT_TYPE_OPTIONS, Some("nosniff".into())),
        // Under "no-referrer" a browser sends `Origin: null` with her own forms.
        (header::REFERRER_POLICY, Some("same-origin".into())),
        (header::CACHE_CONTROL, Some("no-store".into())),
        (header::SET_COOKIE, admitted),
    ];
    let valid = headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?)));
    response.headers_mut().extend(valid);
    response
}
