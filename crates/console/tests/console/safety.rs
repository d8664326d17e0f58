//! Forged requests, hostile text, odd addresses, and places to be mounted.

use axum::Router;
use axum::http::{Request, StatusCode};

use crate::app::{App, CLAIMS, DEAD_LETTERS, OVERVIEW, console, page_of, search};
use crate::claims::{HOSTILE, hostile, open};
use crate::database::Database;

on_both_databases![
    a_request_from_another_site_is_refused,
    stored_and_typed_text_stays_text_on_every_page,
    an_odd_address_gets_a_page_that_says_so,
    a_database_without_tables_is_explained,
    every_link_works_wherever_the_console_is_mounted,
    links_follow_a_proxy_that_rewrites_paths,
];

async fn a_request_from_another_site_is_refused(db: Database) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    let hold = app.get("operator", &page_of(id)).await.action("hold");
    let send = async |path: &str, (name, value)| {
        let request = Request::post(path).header("host", "ops.test").header(name, value);
        app.send(request, "operator", hold.encoded()).await.status
    };

    let forged = [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://other.test"),
        ("origin", "https://ops.test.other.test"),
        ("origin", "null"),
    ];
    for header in forged {
        assert_eq!(send(&hold.path, header).await, StatusCode::FORBIDDEN, "{header:?}");
        assert_eq!(send(DEAD_LETTERS, header).await, StatusCode::FORBIDDEN, "{header:?}");
    }
    app.get("operator", &format!("{}?{}", hold.path, hold.encoded())).await;
    assert_eq!(app.store.status(id).await.unwrap().hold, None);

    assert_eq!(send(&hold.path, ("origin", "https://ops.test")).await, StatusCode::SEE_OTHER);
}

async fn stored_and_typed_text_stays_text_on_every_page(db: Database) {
    let app = App::on(db);
    let id = hostile(&app.store).await;
    let lost = open(&app.store, "no", HOSTILE).await;
    let quoted = HOSTILE.replace('\'', "''");
    app.db
        .execute(&format!("UPDATE statewise_instances SET state = '{quoted}' WHERE scope = 'no'"))
        .await;

    let query = search(HOSTILE).split_off("/ops/search?q".len());
    let mut pages = vec![app.overview("hostile").await];
    let filtered = [format!("{CLAIMS}?state{query}"), format!("{CLAIMS}?scope{query}")];
    let paths = [CLAIMS.into(), DEAD_LETTERS.into(), page_of(id), page_of(lost), search(HOSTILE)];
    for path in paths.iter().chain(&filtered) {
        pages.push(app.get("hostile", path).await);
    }
    let approve = pages[3].action("send.Approve").approving(HOSTILE).set("reason", HOSTILE);
    pages.push(app.post("hostile", &approve).await);

    for page in &pages {
        let title = page.text("head title");
        assert!(page.text("main").contains(&HOSTILE[..70]), "{title} does not show the text");
        assert!(!page.has(".pwned, [onerror], [style], style, script:not([src])"), "{title}");
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; "));
        assert!(!page.header("content-security-policy").contains("unsafe"));
        assert_eq!(page.header("cache-control"), "no-store");
    }
    assert_eq!(pages[8].attributes("[open] [name=reason]", "value"), [HOSTILE]);
}

async fn an_odd_address_gets_a_page_that_says_so(db: Database) {
    let app = App::on(db);
    let odd = [
        ("/not-an-id", 404),
        ("/%ff", 404),
        ("?after=x", 400),
        ("?age=soon", 400),
        ("?show=everything", 400),
        ("?state=%00", 400),
        ("?scope=%00", 400),
        ("?state=Nowhere", 200),
        ("/dead-letters?done=nothing", 400),
    ];
    for (rest, status) in odd {
        let page = app.get("operator", &format!("{CLAIMS}{rest}")).await;
        assert_eq!((page.status.as_u16(), page.has(".empty")), (status, true), "{rest}");
    }
    for text in ["", "\0", &"x".repeat(5000)] {
        assert!(app.get("operator", &search(text)).await.text(".empty").starts_with("Nothing has"));
    }
}

async fn a_database_without_tables_is_explained(db: Database) {
    let mut app = App::on(db);
    let empty = Database::empty(app.store.dialect()).await;
    app.router = Router::new().nest(OVERVIEW, console(&empty.store).into_router());
    let page = app.overview("operator").await;
    assert_eq!(page.status, StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(page.text("h1"), "The database has no statewise tables");
}

async fn every_link_works_wherever_the_console_is_mounted(db: Database) {
    let mut app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    let router = || console(&app.store).into_router();
    let theirs = || Router::new().fallback(async || StatusCode::IM_A_TEAPOT);
    let mounts = [
        ("", theirs().merge(router())),
        ("/ops", theirs().nest("/ops", router())),
        ("/ops", theirs().nest_service("/ops", router())),
        ("/t/7/ops", theirs().nest("/t/{instance}", Router::new().nest("/ops", router()))),
    ];
    for (base, router) in mounts {
        app.router = router;
        assert_eq!(app.get("", "/elsewhere").await.status, StatusCode::IM_A_TEAPOT);
        let found = app.get("operator", &format!("{base}/search?q=C-1")).await;
        assert_eq!(found.header("location"), format!("{base}/workflows/claim/{id}"));

        let instance = app.follow("operator", found).await;
        let overview = app.get("operator", instance.attributes(".brand", "href")[0]).await;
        for page in [instance, overview] {
            let links = ["href", "src", "action"].map(|name| page.attributes("*", name)).concat();
            for link in links.iter().filter(|link| !link.starts_with('#')) {
                assert!(link.starts_with(base) && link.starts_with('/'), "{link}");
                assert_eq!(app.get("operator", link).await.status, StatusCode::OK, "{link}");
            }
        }
    }
}

async fn links_follow_a_proxy_that_rewrites_paths(db: Database) {
    let mut app = App::on(db);
    assert_eq!(app.get("operator", "/ops/").await.attributes(".brand", "href"), [OVERVIEW]);
    app.router = console(&app.store).public_path("/admin/flows/").into_router();
    let page = app.get("operator", "/").await;
    assert_eq!(page.attributes(".search", "action"), ["/admin/flows/search"]);
}
