//! An application that has mounted the console, on a database of its own.

use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::request::{Builder, Parts};
use axum::http::{Request, StatusCode, header};
use statewise::order::AnyOrder;
use statewise::{Entry, ManualClock, Store};
use statewise_console::{Access, Console, Scopes};
use tower::ServiceExt;

use crate::claims::HOSTILE;
use crate::claims::claim::{AnyClaim, Id};
use crate::database::Database;
use crate::page::{Form, Page};

pub const OVERVIEW: &str = "/ops";
pub const CLAIMS: &str = "/ops/workflows/claim";
pub const DEAD_LETTERS: &str = "/ops/workflows/claim/dead-letters";

pub struct App {
    pub db: Database,
    pub store: Store,
    pub clock: ManualClock,
    pub router: Router,
}

impl App {
    pub fn on(db: Database) -> Self {
        let clock = ManualClock::at("2026-03-02T09:32:00Z".parse().unwrap());
        let store = db.store.with_clock(&clock);
        let router = Router::new().nest_service(OVERVIEW, console(&store).into_router());
        Self { db, store, clock, router }
    }

    pub async fn get(&self, who: &str, path: &str) -> Page {
        self.send(Request::get(path), who, String::new()).await
    }

    /// Submits a form as a browser would from one of the console's own pages.
    pub async fn post(&self, who: &str, form: &Form) -> Page {
        let request = Request::post(&form.path).header("sec-fetch-site", "same-origin");
        self.send(request, who, form.encoded()).await
    }

    /// The page to which a redirect leads.
    pub async fn follow(&self, who: &str, redirect: Page) -> Page {
        assert_eq!(redirect.status, StatusCode::SEE_OTHER, "{}", redirect.text("main"));
        self.get(who, redirect.header("location")).await
    }

    pub async fn send(&self, request: Builder, who: &str, form: String) -> Page {
        let request = (request.header(header::COOKIE, format!("who={who}")))
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let request = request.body(Body::from(form)).unwrap();
        let path = request.uri().to_string();
        Page::read(path, self.router.clone().oneshot(request).await.unwrap()).await
    }

    /// The overview, once it has its counts. On a busy machine the first may come without.
    pub async fn overview(&self, who: &str) -> Page {
        eventually("the overview has counted", async || {
            Some(self.get(who, OVERVIEW).await).filter(|page| !page.html.contains("Counting…"))
        })
        .await
    }

    pub async fn last_entry(&self, id: Id) -> Entry {
        self.store.timeline(id).latest(1).await.unwrap().remove(0)
    }
}

pub fn console(store: &Store) -> Console {
    let authorize = |request| std::future::ready(access(&request));
    Console::new(store, authorize).workflow::<AnyClaim>().workflow::<AnyOrder>()
}

pub fn page_of(id: Id) -> String {
    format!("{CLAIMS}/{id}")
}

pub fn search(text: &str) -> String {
    format!(
        "/ops/search?q={}",
        form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
    )
}

/// Waits for something, and fails the test if it has not come in a minute.
pub async fn eventually<T>(what: &str, mut found: impl AsyncFnMut() -> Option<T>) -> T {
    let wait = async {
        loop {
            match found().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    let waited = tokio::time::timeout(Duration::from_mins(1), wait).await;
    waited.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}

fn access(request: &Parts) -> Result<Access, (StatusCode, &'static str)> {
    let cookie = request.headers.get(header::COOKIE).and_then(|it| it.to_str().ok());
    let who = cookie.and_then(|it| it.strip_prefix("who=")).unwrap_or_default();
    let access = Access::new(who);
    Ok(match who {
        "operator" => access.act(Scopes::all()),
        "viewer" => access.look(Scopes::all()),
        "nordic" => access.look(Scopes::only(["se"])).act(Scopes::only(["no"])),
        "hostile" => Access::new(HOSTILE).act(Scopes::all()),
        "scopeless" => access.act(Scopes::only([""; 0])),
        "stranger" => access,
        _ => return Err((StatusCode::UNAUTHORIZED, "sign in first")),
    })
}
