//! Who may look and act, and in which scopes.

use std::time::Duration;

use axum::http::StatusCode;
use statewise::order::{self, Order};

use crate::app::{App, CLAIMS, DEAD_LETTERS, OVERVIEW, page_of, search};
use crate::claims::{claim, fail_messages, open};
use crate::database::Database;

on_both_databases![
    nothing_is_shown_or_done_without_the_applications_word,
    one_who_may_only_look_gets_no_form_and_cannot_use_anothers,
    scopes_confine_every_count_list_and_search,
    an_instance_of_another_scope_is_like_one_that_does_not_exist,
    all_dead_letters_means_those_in_the_scopes_of_action,
    a_workflow_without_scopes_is_hidden_from_one_who_is_confined,
];

/// An overdue, held claim with a dead letter in each of three scopes, all with one number.
async fn three_tenants(db: Database) -> (App, [claim::Id; 3]) {
    let app = App::on(db);
    let mut ids = Vec::new();
    for tenant in ["no", "se", "de"] {
        ids.push(open(&app.store, tenant, "C-1").await);
    }
    fail_messages(&app.store, "down").await;
    for &id in &ids {
        app.store.hold(id, "support", "odd").await.unwrap();
    }
    app.clock.jump(Duration::from_hours(2));
    (app, ids.try_into().unwrap())
}

async fn nothing_is_shown_or_done_without_the_applications_word(db: Database) {
    let (app, [id, ..]) = three_tenants(db).await;
    let release = app.get("operator", &page_of(id)).await.action("release");
    let refusals = [("", 401), ("stranger", 403), ("scopeless", 403)];
    for (who, status) in refusals {
        for path in [OVERVIEW, CLAIMS, DEAD_LETTERS, &page_of(id), &search("C-1")] {
            let page = app.get(who, path).await;
            assert_eq!(page.status, status, "{who} at {path}");
            assert!(!page.html.to_lowercase().contains("claim"), "{who} at {path}");
        }
        assert_eq!(app.post(who, &release).await.status, status);
    }
    assert_eq!(app.get("", OVERVIEW).await.html, "sign in first");
    assert!(app.store.status(id).await.unwrap().hold.is_some());
}

async fn one_who_may_only_look_gets_no_form_and_cannot_use_anothers(db: Database) {
    let (app, [_, swedish, _]) = three_tenants(db).await;
    let page = app.get("operator", &page_of(swedish)).await;
    let retry = page.form(".letter").set("action", "retry").set("reason", "up again");
    let forms = [page.action("release"), page.action("send.Approve").approving("1"), retry];
    let before = app.last_entry(swedish).await.sequence;

    for who in ["viewer", "nordic"] {
        let page = app.get(who, &page_of(swedish)).await;
        assert_eq!((page.status, page.has("form[method=post]")), (StatusCode::OK, false));
        for form in &forms {
            assert_eq!(app.post(who, form).await.status, StatusCode::FORBIDDEN);
        }
    }
    assert!(!app.get("viewer", DEAD_LETTERS).await.has("main button, main input"));
    let bulk = forms[2].clone().at(DEAD_LETTERS);
    assert_eq!(app.post("viewer", &bulk).await.status, StatusCode::FORBIDDEN);
    assert_eq!(app.post("nordic", &bulk).await.status, StatusCode::CONFLICT);
    assert_eq!(app.last_entry(swedish).await.sequence, before);
}

async fn scopes_confine_every_count_list_and_search(db: Database) {
    let (app, [norwegian, swedish, _]) = three_tenants(db).await;
    let totals = "[data-workflow=claim] strong";
    assert_eq!(app.overview("operator").await.texts(totals), ["3"; 4]);
    let overview = app.overview("nordic").await;
    assert_eq!(overview.texts(totals), ["2"; 4]);
    assert_eq!(overview.texts(".sw-badge-text"), ["2"]);

    let lists = ["", "?show=all", "?show=held", "?show=overdue", "?state=Open", "/dead-letters"];
    for path in lists.map(|list| format!("{CLAIMS}{list}")).iter().chain([&search("C-1")]) {
        let page = app.get("nordic", path).await;
        let mut links = page.attributes("a.title", "href");
        links.sort_unstable();
        assert_eq!(links, [page_of(norwegian), page_of(swedish)], "{path}");
    }
    for (scope, listed) in [("se", 1), ("de", 0)] {
        let page = app.get("nordic", &format!("{CLAIMS}?scope={scope}")).await;
        assert_eq!(page.texts("a.title").len(), listed);
    }
}

async fn an_instance_of_another_scope_is_like_one_that_does_not_exist(db: Database) {
    let (app, [.., german]) = three_tenants(db).await;
    let page = app.get("operator", &page_of(german)).await;
    let retry = page.form(".letter").set("action", "retry").set("reason", "up again");
    let letter = page.attributes("[name=letter]", "value")[0];

    let answers = async |id: claim::Id| {
        let ticked =
            retry.clone().set("letter", &letter.replace(&german.to_string(), &id.to_string()));
        let pages = [
            app.get("nordic", &page_of(id)).await,
            app.get("nordic", &format!("{}?before=x", page_of(id))).await,
            app.get("nordic", &search(&id.to_string())).await,
            app.post("nordic", &page.action("release").at(&page_of(id))).await,
            app.post("nordic", &ticked.at(DEAD_LETTERS)).await,
        ];
        pages
            .map(|page| (page.status, page.headers.len(), page.html.replace(&id.to_string(), "ID")))
    };
    assert_eq!(answers(german).await, answers(claim::Id::generate()).await);
    assert_eq!(app.get("nordic", &page_of(german)).await.status, StatusCode::NOT_FOUND);
    assert_eq!(app.store.counts::<claim::AnyClaim>().await.unwrap().dead_letters, 3);
}

async fn all_dead_letters_means_those_in_the_scopes_of_action(db: Database) {
    let (app, [norwegian, ..]) = three_tenants(db).await;
    let page = app.get("nordic", DEAD_LETTERS).await;
    assert_eq!(page.attributes("[name=letter]", "value").len(), 1);
    let all = page.form(".toolbar").set("which", "all").set("action", "discard").set("reason", "x");
    let page = app.follow("nordic", app.post("nordic", &all).await).await;

    assert_eq!(page.text("[role=status]"), "Discarded 1 dead letter.");
    assert!(app.store.outbox(norwegian).await.unwrap().is_empty());
    assert_eq!(app.store.counts::<claim::AnyClaim>().await.unwrap().dead_letters, 2);
}

async fn a_workflow_without_scopes_is_hidden_from_one_who_is_confined(db: Database) {
    let app = App::on(db);
    let data = order::Data::new("A-1", "customer-7", "EUR", [("MUG", 1, 900)]).unwrap();
    let id = app.store.save(Order::new(data)).await.unwrap().id();

    for rest in [String::new(), "/dead-letters".into(), format!("/{id}")] {
        let path = format!("/ops/workflows/order{rest}");
        assert_eq!(app.get("viewer", &path).await.status, StatusCode::OK);
        assert_eq!(app.get("nordic", &path).await.status, StatusCode::NOT_FOUND);
    }
    assert_eq!(app.overview("nordic").await.texts(".top nav a"), ["Overview", "Claim"]);
    assert!(app.get("nordic", &search("A-1")).await.has(".empty"));
}
