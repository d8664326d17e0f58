//! Searching, listing, and reading an instance.

use std::time::Duration;

use crate::app::{App, CLAIMS, page_of, search};
use crate::claims::claim::{Claim, Data, Event};
use crate::claims::{comment, data, open};
use crate::database::Database;

on_both_databases![
    a_search_forgives_what_pasting_adds,
    a_list_is_oldest_first_in_pages_that_keep_its_filters,
    an_instance_opens_with_one_sentence_and_draws_its_path,
    rows_in_a_state_that_the_code_lacks_are_counted_and_listed,
    a_long_timeline_comes_in_pages_and_a_large_payload_is_cut,
];

async fn a_search_forgives_what_pasting_adds(db: Database) {
    let app = App::on(db);
    let (id, spaced) = (open(&app.store, "no", "C-1").await, open(&app.store, "no", "c 2").await);
    let wrapped = format!(" {} ", id.to_string().to_uppercase().replace('-', "-\n"));
    let searches = [
        ("\u{a0}C-1\t\n", id),
        ("c - 1", id),
        ("\u{200b}C-1", id),
        (&wrapped, id),
        (" c  2", spaced),
    ];
    for (text, id) in searches {
        assert_eq!(app.get("viewer", &search(text)).await.header("location"), page_of(id));
    }
    assert!(app.get("viewer", &search("C-")).await.has(".empty"));
}

async fn a_list_is_oldest_first_in_pages_that_keep_its_filters(db: Database) {
    let app = App::on(db);
    let numbers: Vec<_> = (0..130).map(|serial| format!("C-{serial}")).collect();
    for number in &numbers {
        open(&app.store, "no", number).await;
        app.clock.jump(Duration::from_mins(1));
    }

    let first = app.get("viewer", &format!("{CLAIMS}?state=Open&age=1h")).await;
    let second = app.get("viewer", first.attributes("[rel=next]", "href")[0]).await;
    assert_eq!([first.texts("a.title"), second.texts("a.title")].concat(), numbers[..=70]);
    assert!(!second.has("[rel=next]"));
    let charged = app.get("viewer", &format!("{CLAIMS}?state=Charged")).await;
    assert_eq!(charged.text(".empty h2"), "Nothing matches");
}

async fn an_instance_opens_with_one_sentence_and_draws_its_path(db: Database) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    app.clock.jump(Duration::from_mins(5));
    for card in ["1111", "2222"] {
        app.store.deliver(id, Event::Charge { card: card.into(), pin: "1".into() }).await.unwrap();
    }

    let page = app.get("viewer", &page_of(id)).await;
    assert_eq!(
        page.text("h1"),
        "C-1 has been in Charged since 2 Mar 2026, 09:37 UTC; next: Approve"
    );
    assert_eq!(page.attributes(".sw-current", "data-state"), ["Charged"]);
    assert_eq!(page.attributes(".sw-edge.sw-taken", "data-from"), ["Open"]);
    assert_eq!(page.attributes(".timeline li", "data-kind"), ["rejected", "applied", "created"]);
}

async fn rows_in_a_state_that_the_code_lacks_are_counted_and_listed(db: Database) {
    let app = App::on(db);
    open(&app.store, "no", "C-1").await;
    app.db.execute("UPDATE statewise_instances SET state = 'Parked'").await;

    let overview = app.overview("viewer").await;
    for path in [overview.attributes(".banner a", "href")[0], CLAIMS] {
        assert_eq!(app.get("viewer", path).await.texts("td.remarks"), ["Does not load"]);
    }
}

async fn a_long_timeline_comes_in_pages_and_a_large_payload_is_cut(db: Database) {
    let app = App::on(db);
    let notes = (0..5000).map(|serial| (serial.to_string(), "note".to_owned())).collect();
    let large = app.store.save(Claim::new(Data { notes, ..data("no", "C-1") })).await.unwrap().id();
    comment(&app.store, large, &"é".repeat(200_000)).await;
    let page = app.get("viewer", &page_of(large)).await;
    assert!(page.html.len() < 200_000, "{} bytes", page.html.len());
    assert!(page.datum("notes").ends_with("more, not shown"));

    let busy = open(&app.store, "no", "C-2").await;
    for _ in 0..60 {
        comment(&app.store, busy, "ping").await;
    }
    let latest = app.get("viewer", &page_of(busy)).await;
    assert_eq!(latest.text("[rel=next]"), "11 earlier");
    let link = latest.attributes("[rel=next]", "href")[0].trim_end_matches("#timeline");
    let earlier = app.get("viewer", link).await;
    assert_eq!(earlier.attributes(".timeline li", "data-kind").len(), 11);
    assert!(earlier.has("[data-kind=created]") && !earlier.has("[rel=next]"));
}
