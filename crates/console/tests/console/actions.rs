//! Events and holds, as an operator sends and places them.

use axum::http::StatusCode;
use statewise::EntryKind;

use crate::app::{App, page_of};
use crate::claims::claim::Id;
use crate::claims::{comment, open};
use crate::database::Database;
use crate::page::Page;

on_both_databases![
    an_event_is_sent_with_its_fields_under_the_operators_name,
    a_refused_form_says_why_and_keeps_what_was_entered,
    only_events_that_are_open_to_operators_can_be_sent,
    an_action_is_refused_after_a_transition_and_can_then_be_repeated,
    an_event_is_refused_if_a_hold_was_placed_since,
    only_the_hold_that_was_seen_is_resolved,
];

async fn an_open_claim(db: Database) -> (App, Id, Page) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    let page = app.get("operator", &page_of(id)).await;
    (app, id, page)
}

async fn an_event_is_sent_with_its_fields_under_the_operators_name(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    assert_eq!(page.attributes(".action", "data-action"), ["send.Approve", "hold"]);
    let fields = ["event.amount", "event.code", "event.speed", "event.notify", "event.reason"];
    assert_eq!(page.attributes("[name^=event]", "name"), fields);

    let form = page.action("send.Approve").approving(" 500 ").set("event.code", "42");
    let form = form.set("event.by", "someone else").set("event.at", "2000-01-01T00:00:00Z");
    let page = app.follow("operator", app.post("operator", &form).await).await;

    assert_eq!(page.text("[role=status]"), "The event was applied.");
    let entry = app.last_entry(id).await;
    assert_eq!(
        (entry.actor.unwrap(), entry.reason.unwrap()),
        ("operator".into(), "asked by phone".into())
    );
    let expected = r#"{"type":"Approve","amount":500,"code":"42","speed":"Express","notify":true,"by":"operator","at":"2026-03-02T09:32:00Z"}"#;
    assert_eq!(entry.payload.unwrap().get(), expected);
}

async fn a_refused_form_says_why_and_keeps_what_was_entered(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    let approve = || page.action("send.Approve").approving("12");
    let refused = [
        (approve().set("reason", "  "), "Give a reason"),
        (approve().set("reason", "a\0b"), "NUL"),
        (approve().set("event.code", ""), "Fill in “Code”"),
        (approve().set("event.amount", "-3"), "Check “Amount”"),
        (approve().set("event.amount", "lots"), "Check “Amount”"),
        (approve().set("event.speed", "Warp"), "expected `Normal` or `Express`"),
        (approve().set("event.amount", &u128::MAX.to_string()), "may get at most 500"),
    ];
    for (form, why) in refused {
        let page = app.post("operator", &form.set("event.reason", "goodwill")).await;
        assert_eq!(page.status, StatusCode::UNPROCESSABLE_ENTITY, "{why}");
        assert!(page.text("[role=alert]").contains(why), "{}", page.text("[role=alert]"));
        assert_eq!(page.attributes("[open] [name='event.reason']", "value"), ["goodwill"]);
        assert_eq!(page.texts("[open] option[selected]"), ["Yes"]);
    }
    assert_eq!(app.store.status(id).await.unwrap().state, "Open");
    assert_eq!(app.last_entry(id).await.kind, EntryKind::Rejected);
}

async fn only_events_that_are_open_to_operators_can_be_sent(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    for action in ["send.Comment", "send.Nothing", "set_state", "release", ""] {
        let form = page.action("hold").set("action", action).set("event.text", "hello");
        assert_eq!(app.post("operator", &form).await.status, StatusCode::BAD_REQUEST, "{action}");
    }
    let blind = page.action("hold").set("seen", "");
    assert_eq!(app.post("operator", &blind).await.status, StatusCode::BAD_REQUEST);
    assert_eq!(app.last_entry(id).await.kind, EntryKind::Created);
}

async fn an_action_is_refused_after_a_transition_and_can_then_be_repeated(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    comment(&app.store, id, "meanwhile").await;

    assert_eq!(app.post("operator", &page.action("hold")).await.status, StatusCode::CONFLICT);
    let approve = page.action("send.Approve").approving("12");
    let redrawn = app.post("operator", &approve).await;
    assert_eq!(redrawn.status, StatusCode::CONFLICT);
    let status = app.store.status(id).await.unwrap();
    assert_eq!((&*status.state, status.hold), ("Open", None));

    let again = redrawn.form("[open]").set("event.notify", "false");
    assert_eq!(app.post("operator", &again).await.status, StatusCode::SEE_OTHER);

    // The form is gone with the state, so the notice keeps what was written.
    let late = app.post("operator", &approve).await;
    assert_eq!(late.status, StatusCode::CONFLICT);
    assert!(late.texts("[role=alert] blockquote").contains(&"asked by phone".into()));
}

async fn an_event_is_refused_if_a_hold_was_placed_since(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    app.store.hold(id, "fraud", "looks odd").await.unwrap();

    for form in [page.action("send.Approve").approving("12"), page.action("hold")] {
        assert_eq!(app.post("operator", &form).await.status, StatusCode::CONFLICT);
    }
    assert_eq!(app.last_entry(id).await.actor.unwrap(), "fraud");
}

async fn only_the_hold_that_was_seen_is_resolved(db: Database) {
    let (app, id, page) = an_open_claim(db).await;
    let held = app.follow("operator", app.post("operator", &page.action("hold")).await).await;
    assert!(held.text(".banner.held").ends_with("asked by phone"));
    let released =
        app.follow("operator", app.post("operator", &held.action("release")).await).await;
    assert!(!released.has(".banner.held"));

    app.store.hold(id, "fraud", "another matter").await.unwrap();
    for form in [held.action("release"), held.action("send.Approve").approving("12")] {
        assert_eq!(app.post("operator", &form).await.status, StatusCode::CONFLICT);
    }

    let approve = app.get("operator", &page_of(id)).await.action("send.Approve").approving("12");
    app.follow("operator", app.post("operator", &approve).await).await;
    let status = app.store.status(id).await.unwrap();
    assert_eq!((&*status.state, status.hold), ("Approved", None));
}
