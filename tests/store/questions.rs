//! Counts, listings and the status of one instance.

use std::time::Duration;

use futures_util::TryStreamExt;
use statewise::order::{self, AnyOrder, Order, Submitted};
use statewise::{Call, Cursor, Error, ManualClock, Page, Status, Store};

use crate::database::Database;
use crate::orders::{created, submitted, submitting};
use crate::tickets::{self, AnyTicket, Event, Id, Open, Ticket, note};

on_both_databases![
    counts_cover_every_state_of_one_workflow,
    a_typed_listing_gives_values_that_can_be_saved,
    states_can_be_named_at_run_time,
    pages_neither_skip_nor_repeat_while_instances_come_and_go,
    a_stream_ends_although_its_reader_keeps_adding_instances,
    instances_unchanged_for_long_are_listed,
    a_corrupt_row_is_reported_and_fails_no_listing,
    a_status_says_where_since_when_and_what_next,
    a_page_points_to_a_next_one_only_if_there_is_more,
    a_new_hold_on_an_instance_unchanged_for_long_is_listed,
];

const MINUTE: Duration = Duration::from_mins(1);

fn with_clock(db: &Database) -> (Store, ManualClock) {
    let clock = ManualClock::default();
    (db.store.with_clock(&clock), clock)
}

fn ids(page: &Page<Status<AnyTicket>>) -> Vec<Id> {
    page.items.iter().map(|status| status.id).collect()
}

async fn counts_cover_every_state_of_one_workflow(db: Database) {
    tickets::open_many(&db.store, 3).await;
    db.store.save(tickets::new_ticket().assign().close()).await.unwrap();
    created(&db.store).await;
    let counts = db.store.counts::<AnyTicket>().await.unwrap();
    assert_eq!(counts.states, [("Open".into(), 3), ("Assigned".into(), 0), ("Closed".into(), 1)]);
    assert_eq!((counts.total(), counts.of("Open"), counts.of("Closed")), (4, 3, 1));
}

async fn a_typed_listing_gives_values_that_can_be_saved(db: Database) {
    submitting(&db.store).await;
    submitted(&db.store, "op-1").await;
    let mut page = db.store.list::<Order<Submitted>>().await.unwrap();
    assert_eq!((page.items.len(), page.next), (1, None));
    let order = page.items.remove(0).instance.unwrap();
    assert_eq!(order.state().operation_id, "op-1");
    db.store.save(order.cancel().unwrap()).await.unwrap();
}

async fn states_can_be_named_at_run_time(db: Database) {
    let (store, clock) = with_clock(&db);
    let [closed, assigned, open] = tickets::open_many(&store, 3).await[..] else { panic!() };
    for (id, event) in [(closed, Event::Assign), (closed, Event::Close), (assigned, Event::Assign)]
    {
        clock.jump(MINUTE);
        store.deliver(id, event).await.unwrap();
    }
    let list = || store.list::<AnyTicket>();
    assert_eq!(ids(&list().state("assigned").state("CLOSED").await.unwrap()), [closed, assigned]);
    assert_eq!(ids(&list().unfinished().await.unwrap()), [open, assigned]);
    let error = list().state("Done").await.unwrap_err();
    assert!(matches!(error, Error::UnknownState { .. }));
    assert!(error.to_string().ends_with("its states are Open, Assigned, Closed"));
}

async fn pages_neither_skip_nor_repeat_while_instances_come_and_go(db: Database) {
    // The clock stands still, so all of them tie on their time.
    let (store, clock) = with_clock(&db);
    let mut all = tickets::open_many(&store, 25).await;
    all.sort();
    let (mut seen, mut cursor) = (Vec::new(), None);
    loop {
        let page = store.list::<Ticket<Open>>().limit(10).after(cursor).await.unwrap();
        seen.extend(page.items.iter().map(|status| status.id));
        clock.jump(MINUTE);
        let (leaves, returns) = (page.items[0].id, page.items[1].id);
        for (id, event) in
            [(leaves, Event::Assign), (returns, Event::Assign), (returns, Event::Reopen)]
        {
            store.deliver(id, event).await.unwrap();
        }
        let Some(next) = page.next else { break };
        cursor = Some(next.to_string().parse::<Cursor>().unwrap());
    }
    assert_eq!(seen, all);
    assert!("page 2".parse::<Cursor>().is_err());
}

async fn a_stream_ends_although_its_reader_keeps_adding_instances(db: Database) {
    let (store, clock) = with_clock(&db);
    let mut stored = tickets::open_many(&store, 5).await;
    for states in [None, Some("Open")] {
        stored.sort();
        let (expected, mut seen) = (stored.clone(), Vec::new());
        let list = states.into_iter().fold(store.list::<AnyTicket>(), Call::state);
        let mut stream = list.limit(2).stream();
        while let Some(status) = stream.try_next().await.unwrap() {
            seen.push(status.id);
            assert!(seen.len() <= expected.len(), "the stream runs on");
            clock.jump(MINUTE);
            stored.push(tickets::open(&store).await);
        }
        assert_eq!(seen, expected);
    }
}

async fn instances_unchanged_for_long_are_listed(db: Database) {
    let (store, clock) = with_clock(&db);
    let [idle, noted] = tickets::open_many(&store, 2).await[..] else { panic!() };
    clock.jump(MINUTE * 10);
    store.deliver(idle, Event::Reopen).await.unwrap();
    store.deliver(noted, note("a transition that stays is a change")).await.unwrap();
    clock.jump(MINUTE);
    for (age, expected) in [(MINUTE * 5, &[idle][..]), (MINUTE * 12, &[]), (Duration::MAX, &[])] {
        let list = || store.list::<AnyTicket>().unchanged_for(age);
        assert_eq!(ids(&list().await.unwrap()), expected);
        assert_eq!(ids(&list().state("Open").await.unwrap()), expected);
    }
}

async fn a_corrupt_row_is_reported_and_fails_no_listing(db: Database) {
    let mut all = tickets::open_many(&db.store, 5).await;
    all.sort();
    let damage = ["data = '[]'", "version = -1", "state = 'Lost'", "deferred = '{}'"];
    for (&id, damage) in all.iter().zip(damage) {
        let id = db.literal(id);
        db.execute(&format!("UPDATE statewise_instances SET {damage} WHERE id = {id}")).await;
    }
    let page = db.store.list::<AnyTicket>().await.unwrap();
    assert_eq!(ids(&page), all);
    let loads = page.items.iter().map(|status| status.instance.is_ok());
    assert!(loads.eq([false, false, false, false, true]));
    assert_eq!(page.items[0].instance.as_ref().unwrap_err().id, all[0].uuid());
    assert_eq!(db.store.list::<Ticket<Open>>().await.unwrap().items.len(), 4);
    assert_eq!(db.store.counts::<AnyTicket>().await.unwrap().of("Lost"), 1);
    assert_eq!(db.store.load_many(all).await.unwrap().into_iter().flatten().count(), 1);
}

async fn a_status_says_where_since_when_and_what_next(db: Database) {
    let (store, clock) = with_clock(&db);
    let (id, start) = (created(&store).await.id(), clock.now());
    for event in [order::Event::SubmitRequested, order::Event::RequestPublished] {
        clock.jump(MINUTE);
        store.deliver(id, event).await.unwrap();
    }
    let status = store.status(id).await.unwrap();
    assert_eq!((&*status.state, status.overdue), ("Submitting", false));
    let times = [status.created_at, status.entered_at, status.updated_at, status.deadline.unwrap()];
    assert_eq!(times, [0, 1, 2, 6].map(|minutes| start + MINUTE * minutes));
    let allowed =
        "StockReserved RequestPublished ProviderAccepted ProviderRejected CancelRequested";
    assert_eq!(status.allowed.join(" "), allowed);

    clock.jump(MINUTE * 4);
    assert!(store.status(id).await.unwrap().overdue);
    assert_eq!(store.list::<AnyOrder>().overdue().await.unwrap().items.len(), 1);
    assert_eq!(store.counts::<AnyOrder>().await.unwrap().overdue, 1);
}

async fn a_page_points_to_a_next_one_only_if_there_is_more(db: Database) {
    tickets::open_many(&db.store, 3).await;
    for (limit, has_next) in [(2, true), (3, false)] {
        let page = db.store.list::<AnyTicket>().limit(limit).await.unwrap();
        assert_eq!((page.items.len(), page.next.is_some()), (limit, has_next));
    }
}

async fn a_new_hold_on_an_instance_unchanged_for_long_is_listed(db: Database) {
    let (store, clock) = with_clock(&db);
    let id = tickets::open(&store).await;
    clock.jump(MINUTE * 10);
    store.hold(id, "support", "it is stuck").await.unwrap();
    assert_eq!(ids(&store.list().held().unchanged_for(MINUTE * 5).await.unwrap()), [id]);
}
