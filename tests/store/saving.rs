//! Typed values go in, come back, and leave a history.

use std::time::Duration;

use serde_json::{Value, json};
use statewise::order::{AnyOrder, Created, Event, Id, Order, Submitted, Submitting};
use statewise::{EntryKind, Error, Fault, Instance, ManualClock, Timestamp};

use crate::database::Database;
use crate::orders::{accepted, created, kinds, new_order, path, submitted, submitting};
use crate::tickets::{self, Open, Ticket};

on_both_databases![
    a_saved_value_loads_as_its_state_or_as_any,
    loading_as_another_state_says_which_it_is_in,
    an_id_finds_nothing_in_another_workflow,
    many_load_at_once_with_a_result_each,
    chained_transitions_are_all_recorded,
    an_entry_says_who_did_what_when_and_why,
    saving_an_unchanged_value_records_nothing,
    a_value_from_a_plain_row_is_never_saved,
    a_damaged_row_names_the_instance_and_the_field,
    a_row_with_an_unknown_field_is_left_alone,
    a_row_under_the_former_name_of_its_state_goes_on,
    a_value_that_breaks_an_invariant_is_not_saved,
    saving_an_unchanged_value_spoils_no_other_copy,
];

async fn a_saved_value_loads_as_its_state_or_as_any(db: Database) {
    let saved = submitted(&db.store, "op-1").await;
    let restarted = db.other_process().await;
    let typed: Order<Submitted> = restarted.load(saved.id()).await.unwrap();
    assert_eq!((typed.data(), typed.state(), typed.version()), (saved.data(), saved.state(), 2));
    assert!(matches!(restarted.load_any(saved.id()).await.unwrap(), AnyOrder::Submitted(_)));
}

async fn loading_as_another_state_says_which_it_is_in(db: Database) {
    let id = submitting(&db.store).await.id();
    let error = db.store.load::<Order<Created>>(id).await.unwrap_err();
    assert_eq!(error.to_string(), format!("order {id} is in Submitting, not in Created"));
}

async fn an_id_finds_nothing_in_another_workflow(db: Database) {
    let uuid = created(&db.store).await.id().uuid();
    let id = tickets::Id::from(uuid);
    assert_fails!(db.store.load_any(id), Error::NotFound { workflow: "ticket", .. });
    assert_fails!(db.store.history(id), Error::NotFound { .. });

    db.store.save(Ticket::with_id(id, tickets::Data::default()).assign()).await.unwrap();
    assert_eq!(path(&db.store.history(Id::from(uuid)).await.unwrap()), ["Created"]);
}

async fn many_load_at_once_with_a_result_each(db: Database) {
    let mut ids = tickets::open_many(&db.store, 600).await;
    ids.reverse();
    ids.extend([tickets::Id::generate(), ids[0]]);
    let loaded = db.store.load_many(ids.clone()).await.unwrap();
    let found: Vec<_> =
        loaded.iter().map(|it| it.as_ref().ok().map(tickets::AnyTicket::id)).collect();
    let mut expected: Vec<_> = ids.into_iter().map(Some).collect();
    expected[600] = None;
    assert_eq!(found, expected);
    assert!(matches!(loaded[600], Err(Error::NotFound { .. })));
    assert!(db.store.load_many::<AnyOrder>([]).await.unwrap().is_empty());
}

async fn chained_transitions_are_all_recorded(db: Database) {
    let order = created(&db.store).await.submit().mark_published();
    let order = order.reject(1, "closed".into()).unwrap().retry().unwrap();
    let order = db.store.save(order).await.unwrap();
    let order = db.store.save(order.cancel().unwrap()).await.unwrap();

    let history = db.store.history(order.id()).await.unwrap();
    let states = ["Created", "Submitting", "Submitting", "Failed", "Submitting", "Cancelled"];
    assert_eq!(path(&history), states);
    assert!(history.iter().map(|entry| entry.version).eq(0..=5));
    assert!(
        history[1..].iter().map(|it| it.from.as_deref().unwrap()).eq(states.into_iter().take(5))
    );
    let outbox = db.store.outbox(order.id()).await.unwrap();
    let names: Vec<_> = outbox.iter().map(|letter| &*letter.name).collect();
    assert_eq!(names, ["SubmitToProvider", "SubmitToProvider", "CancelAtProvider"]);
}

async fn an_entry_says_who_did_what_when_and_why(db: Database) {
    let clock = ManualClock::at("2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap());
    let store = db.store.with_clock(&clock);
    let order = store.save(new_order().submit()).actor("shop").reason("paid").await.unwrap();
    clock.jump(Duration::from_secs(90));
    let delivery = store.deliver(order.id(), accepted("op-1")).key("evt-1").actor("provider");
    delivery.reason("webhook").metadata(json!({ "request": 7 })).await.unwrap();

    let history = store.history(order.id()).await.unwrap();
    assert_eq!(kinds(&history), [EntryKind::Created, EntryKind::Applied, EntryKind::Applied]);
    assert!(history[..2].iter().all(|it| it.actor.as_deref() == Some("shop")));
    let expected = json!({
        "id": order.id(), "version": 2, "from": "Submitting", "to": "Submitted",
        "event": "ProviderAccepted",
        "payload": { "type": "ProviderAccepted", "attempt": 1, "operation_id": "op-1" },
        "key": "evt-1", "at": "2030-01-01T00:01:30Z",
        "actor": "provider", "reason": "webhook", "metadata": { "request": 7 },
    });
    let entry: Value = serde_json::from_str(&serde_json::to_string(&history[2]).unwrap()).unwrap();
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&entry[field], value, "{field}");
    }
    assert_eq!(history[1].event::<AnyOrder>().unwrap(), Some(Event::SubmitRequested));
    assert_eq!(
        history[2].to_string(),
        "2030-01-01T00:01:30.000Z  v2  ProviderAccepted: Submitting -> Submitted, \
         by \"provider\", because \"webhook\""
    );
}

async fn saving_an_unchanged_value_records_nothing(db: Database) {
    let order = db.store.save(submitting(&db.store).await).await.unwrap();
    assert_eq!(db.store.timeline(order.id()).await.unwrap().len(), 2);
    assert_eq!(db.store.outbox(order.id()).await.unwrap().len(), 1);
    db.store.save(order.mark_published()).await.unwrap();
}

async fn a_value_from_a_plain_row_is_never_saved(db: Database) {
    let order = submitting(&db.store).await;
    let copy = || Order::<Submitting>::from_row(&order.to_row().unwrap()).unwrap();
    assert_fails!(db.store.save(copy().mark_published()), Error::Detached { .. });
    assert_fails!(db.store.create(copy(), "key"), Error::Detached { .. });
    assert_eq!(db.store.timeline(order.id()).await.unwrap().len(), 2);
}

async fn a_damaged_row_names_the_instance_and_the_field(db: Database) {
    let id = submitted(&db.store, "op-1").await.id();
    db.execute(r#"UPDATE statewise_instances SET state_data = '{"operation_id": 7}'"#).await;
    let error = db.store.load_any(id).await.unwrap_err();
    assert!(matches!(error, Error::Unloadable(_)) && !error.is_retryable());
    let text = error.to_string();
    assert!(text.contains(&id.to_string()) && text.contains("state.operation_id"), "{text}");
    assert_fails!(db.store.deliver(id, Event::CancelRequested), Error::Unloadable(_));
}

async fn a_row_with_an_unknown_field_is_left_alone(db: Database) {
    let id = tickets::open(&db.store).await;
    db.execute(r#"UPDATE statewise_instances SET data = '{"tags":[],"notes":[],"rush":1}'"#).await;
    let unknown = Fault::UnknownField { path: "data.rush".into() };
    let assign = db.store.deliver(id, tickets::Event::Assign);
    assert_fails!(assign, Error::NeedsNewerCode(error) if error.fault == unknown);
    assert!(db.store.status(id).await.unwrap().row.data.contains("rush"));
}

async fn a_row_under_the_former_name_of_its_state_goes_on(db: Database) {
    let id = tickets::open(&db.store).await;
    db.execute("UPDATE statewise_instances SET state = 'New'").await;
    assert_eq!(db.store.counts::<tickets::AnyTicket>().await.unwrap().of("Open"), 1);
    assert_eq!(db.store.list::<Ticket<Open>>().await.unwrap().items.len(), 1);
    let ticket: Ticket<Open> = db.store.load(id).await.unwrap();
    db.store.save(ticket.assign()).await.unwrap();
    assert_eq!(db.count("statewise_instances WHERE state = 'Assigned'").await, 1);
}

async fn a_value_that_breaks_an_invariant_is_not_saved(db: Database) {
    let ticket = tickets::new_ticket().assign().note(tickets::INVALID.into());
    assert_fails!(db.store.save(ticket), Error::Unstorable { cause, .. } if cause.path == "data.notes");
    assert_eq!(db.count("statewise_instances").await + db.count("statewise_outbox").await, 0);
}

async fn saving_an_unchanged_value_spoils_no_other_copy(db: Database) {
    let order = submitting(&db.store).await;
    let copy: Order<Submitting> = db.store.load(order.id()).await.unwrap();
    db.store.save(copy).await.unwrap();
    db.store.save(order.mark_published()).await.unwrap();
}
