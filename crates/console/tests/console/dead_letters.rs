//! Retrying and discarding, singly and in bulk.

use std::time::Duration;

use axum::http::StatusCode;
use futures_util::future::join_all;
use statewise::EntryKind;

use crate::app::{App, DEAD_LETTERS, page_of};
use crate::claims::claim::{AnyClaim, Event, Id};
use crate::claims::{comment, fail_messages, open};
use crate::database::Database;
use crate::page::{Form, Page};

on_both_databases![
    one_is_retried_from_its_instance_unless_it_has_died_again,
    one_that_its_workflow_has_dealt_with_can_only_be_discarded,
    ticked_ones_are_settled_apart_from_those_whose_instance_has_changed,
    all_means_every_page_but_nothing_that_changed_or_died_since,
];

async fn with_dead_letters(db: Database, count: usize) -> (App, Vec<Id>) {
    let app = App::on(db);
    let numbers: Vec<_> = (0..count).map(|serial| format!("C-{serial}")).collect();
    let ids = join_all(numbers.iter().map(|number| open(&app.store, "no", number))).await;
    fail_messages(&app.store, "down").await;
    (app, ids)
}

fn bulk(page: &Page, action: &str) -> Form {
    page.form(".toolbar").set("action", action).set("reason", "it is up again")
}

async fn dead(app: &App) -> u64 {
    app.store.counts::<AnyClaim>().await.unwrap().dead_letters
}

async fn one_is_retried_from_its_instance_unless_it_has_died_again(db: Database) {
    let (app, ids) = with_dead_letters(db, 1).await;
    let page = app.get("operator", &page_of(ids[0])).await;
    let retry = page.form(".letter").set("action", "retry").set("reason", "it is up again");
    let page = app.follow("operator", app.post("operator", &retry).await).await;
    assert_eq!(page.text(".letter .badge"), "Queued");
    let entry = app.last_entry(ids[0]).await;
    assert_eq!((entry.kind, entry.actor.unwrap()), (EntryKind::Retried, "operator".into()));

    app.clock.jump(Duration::from_secs(1));
    fail_messages(&app.store, "down for another reason").await;
    let page = app.post("operator", &retry.set("action", "discard")).await;
    assert_eq!((page.status, dead(&app).await), (StatusCode::CONFLICT, 1));
    assert_eq!(page.attributes(".letter [name=reason]", "value"), ["it is up again"]);
}

async fn one_that_its_workflow_has_dealt_with_can_only_be_discarded(db: Database) {
    let (app, ids) = with_dead_letters(db, 1).await;
    app.store.deliver(ids[0], Event::Remind).await.unwrap();
    fail_messages(&app.store, "down").await;

    let page = app.get("operator", &page_of(ids[0])).await;
    assert_eq!(page.texts(".letter:last-child button"), ["Discard"]);
    let form = page.form(".letter:last-child").set("reason", "it is up again");
    let refused = app.post("operator", &form.clone().set("action", "retry")).await;
    assert!(refused.text("[role=alert]").ends_with("can only be discarded."));
    app.follow("operator", app.post("operator", &form.set("action", "discard")).await).await;
    assert_eq!(dead(&app).await, 1);
}

async fn ticked_ones_are_settled_apart_from_those_whose_instance_has_changed(db: Database) {
    let (app, ids) = with_dead_letters(db, 5).await;
    let page = app.get("operator", DEAD_LETTERS).await;
    let ticks = page.attributes("[name=letter]", "value");
    let ticked = ticks.iter().filter(|tick| !tick.starts_with(&ids[4].to_string()));
    let form = ticked.fold(bulk(&page, "discard"), |form, tick| form.and("letter", tick));

    assert!(
        app.post("operator", &bulk(&page, "retry")).await.text("[role=alert]").contains("Tick")
    );
    let refused = app.post("operator", &form.clone().set("reason", "")).await;
    assert_eq!(refused.attributes("[name=letter][checked]", "value").len(), 4);

    comment(&app.store, ids[0], "meanwhile").await;
    app.store.hold(ids[1], "fraud", "looks odd").await.unwrap();
    let page = app.follow("operator", app.post("operator", &form).await).await;
    assert!(page.text("[role=status]").starts_with("Discarded 2 dead letters.Passed over 2"));
    let mut left = page.texts("a.title");
    left.sort();
    assert_eq!(left, ["C-0", "C-1", "C-4"]);
}

async fn all_means_every_page_but_nothing_that_changed_or_died_since(db: Database) {
    let (app, ids) = with_dead_letters(db, 520).await;
    let page = app.get("operator", DEAD_LETTERS).await;
    assert!(page.has("[rel=next]"));

    app.clock.jump(Duration::from_secs(1));
    comment(&app.store, ids[0], "meanwhile").await;
    open(&app.store, "no", "C-new").await;
    fail_messages(&app.store, "down").await;

    let retried = app.post("operator", &bulk(&page, "retry").set("which", "all")).await;
    let page = app.follow("operator", retried).await;
    assert_eq!(page.texts("[role=status] strong"), ["Queued 519 dead letters again."]);
    assert_eq!(page.texts("a.title"), ["C-0", "C-new"]);
}
