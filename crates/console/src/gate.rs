//! What every request passes on its way in, and every response on its way out.

use std::sync::Arc;

use axum::extract::{OriginalUri, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use tower_http::csrf::ProtectionError;

use crate::Access;
use crate::links::Links;
use crate::pages::layout;
use crate::problem::Problem;
use crate::visit::{Site, Visit};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub type Authorize =
    Box<dyn Fn(Parts) -> BoxFuture<'static, Result<Access, Response>> + Send + Sync>;

pub struct Gate {
    pub site: Arc<Site>,
    pub authorize: Authorize,
    pub public_path: Option<String>,
}

/// Asks the application who this is, gives the handler its [`Visit`], and draws any [`Problem`].
pub async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let access = match (gate.authorize)(head.clone()).await {
        Ok(access) => access,
        Err(refusal) => return refusal,
    };
    let links = Links::under(gate.public_path.as_deref().unwrap_or_else(|| mount_point(&head)));
    let visit = Arc::new(Visit { site: gate.site.clone(), access, links });
    if visit.access.looks.is_empty() {
        return layout::problem(&visit, Problem::MayNotLook);
    }
    head.extensions.insert(visit.clone());
    let response = next.run(Request::from_parts(head, body)).await;
    match response.extensions().get() {
        Some(&problem) => layout::problem(&visit, problem),
        None => response,
    }
}

pub fn forged(_: ProtectionError) -> Response {
    (StatusCode::FORBIDDEN, "This request came from another site, so nothing was done.")
        .into_response()
}

pub async fn harden(mut response: Response) -> Response {
    let defaults = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer` a browser would not tell us the origin of our own forms.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// What the routers around ours have taken off the path. Unlike axum's `NestedPath`, it has the
/// values of their parameters.
fn mount_point(head: &Parts) -> &str {
    let whole = head.extensions.get().map_or("", |OriginalUri(uri)| uri.path());
    whole.strip_suffix(head.uri.path()).unwrap_or(whole)
}
