//! Creation keys, references and scopes.

use statewise::order::{self, AnyOrder};
use statewise::{Creation, EntryKind, Error, Reference};

use crate::database::Database;
use crate::orders::{accepted, fulfilled, new_order, submitted, submitting};
use crate::tickets::{self, AnyTicket, Data, Event, Ticket, by_number, by_tags, numbered};

on_both_databases![
    a_repeated_creation_gets_the_instance_in_its_present_state,
    a_creation_key_with_other_data_is_an_error,
    a_creation_key_is_neither_a_reference_nor_the_key_of_an_event,
    a_reference_finds_its_instance_after_its_state_is_left,
    an_escalated_or_deferred_acceptance_registers_its_id,
    a_rejected_event_registers_nothing,
    a_reference_can_be_optional_or_a_list,
    a_reference_is_unique_within_its_workflow_and_field,
    a_taken_reference_fails_the_whole_change_and_spares_the_key,
    references_and_creation_keys_are_unique_per_scope,
    listings_and_counts_can_be_confined_to_a_scope,
    an_instance_that_gains_a_scope_takes_its_references_along_and_stays,
    a_repeated_creation_gets_the_instance_of_its_own_scope,
];

async fn a_repeated_creation_gets_the_instance_in_its_present_state(db: Database) {
    let create = || db.store.create(numbered("acme", 1).note("hello".into()), "cart");
    let Creation::New(ticket) = create().await.unwrap() else { panic!() };
    let id = db.store.save(ticket.assign().note("more".into())).await.unwrap().id();
    let Creation::Existing(existing) = create().await.unwrap() else { panic!() };
    assert_eq!((existing.id(), existing.state_name()), (id, "Assigned"));
    assert_eq!(db.count("statewise_history").await, 4);
}

async fn a_creation_key_with_other_data_is_an_error(db: Database) {
    let first = db.store.create(numbered("acme", 1), "cart").await.unwrap().into_any().id();
    let other_data = db.store.create(numbered("acme", 2), "cart");
    assert_fails!(other_data, Error::KeyReused { id, .. } if *id == first.uuid());
    let other_key = db.store.create(numbered("acme", 1), "other cart");
    assert_fails!(other_key, Error::ReferenceTaken { field: "number", .. });
    assert_eq!(db.count("statewise_instances").await, 1);
}

async fn a_creation_key_is_neither_a_reference_nor_the_key_of_an_event(db: Database) {
    let ticket = db.store.create(tickets::new_ticket().assign(), "cart").await.unwrap().into_any();
    assert_fails!(db.store.find(Reference::<AnyTicket>::any_field("cart")), Error::NotFound { .. });
    let outcome = db.store.deliver(ticket.id(), Event::Close).key("cart").await.unwrap();
    assert_eq!(outcome.kind(), EntryKind::Applied);
}

async fn a_reference_finds_its_instance_after_its_state_is_left(db: Database) {
    let left = submitted(&db.store, "op-1").await.cancel().unwrap();
    let never_saved = new_order().submit().accept(1, "op-2".into()).unwrap().cancel().unwrap();
    for (order, operation) in [(left, "op-1"), (never_saved, "op-2")] {
        let id = db.store.save(order).await.unwrap().id();
        let webhook =
            db.store.deliver(order::by_operation_id(operation), fulfilled(operation, "T"));
        assert_eq!(webhook.await.unwrap().instance().id(), id);
    }
}

async fn an_escalated_or_deferred_acceptance_registers_its_id(db: Database) {
    let id = db.store.save(new_order().submit().cancel().unwrap()).await.unwrap().id();
    for (operation, kind) in [("op-1", EntryKind::Escalated), ("op-2", EntryKind::Deferred)] {
        assert_eq!(db.store.deliver(id, accepted(operation)).await.unwrap().kind(), kind);
        assert_eq!(db.store.find(order::by_operation_id(operation)).await.unwrap().id(), id);
    }
}

async fn a_rejected_event_registers_nothing(db: Database) {
    let id = db.store.save(new_order()).await.unwrap().id();
    assert_eq!(db.store.deliver(id, accepted("op-1")).await.unwrap().kind(), EntryKind::Rejected);
    assert_fails!(db.store.find(order::by_operation_id("op-1")), Error::NotFound { .. });
}

async fn a_reference_can_be_optional_or_a_list(db: Database) {
    let ids = tickets::open_many(&db.store, 2).await;
    for tag in ["red", "blue", "red"] {
        db.store.deliver(ids[1], Event::Tag { text: tag.into() }).await.unwrap();
    }
    for tag in ["red", "blue"] {
        assert_eq!(db.store.find(by_tags(tag)).await.unwrap().id(), ids[1]);
    }
    assert_fails!(db.store.find(by_tags("RED")), Error::NotFound { .. });
}

async fn a_reference_is_unique_within_its_workflow_and_field(db: Database) {
    let by_field = [
        Ticket::new(Data { number: Some(7), ..Data::default() }),
        Ticket::new(Data { tags: vec!["7".into()], ..Data::default() }),
    ];
    let mut ids = Vec::new();
    for ticket in by_field {
        ids.push(db.store.save(ticket).await.unwrap().id());
    }
    let order = order::Data::new("7", "customer-7", "EUR", [("MUG", 1, 1)]).unwrap();
    db.store.save(order::Order::new(order)).await.unwrap();

    assert_eq!(db.store.find(by_number(7)).await.unwrap().id(), ids[0]);
    assert_eq!(db.store.find(by_tags("7")).await.unwrap().id(), ids[1]);
    assert_eq!(db.store.search(Reference::any_field(7)).await.unwrap(), ids);
}

async fn a_taken_reference_fails_the_whole_change_and_spares_the_key(db: Database) {
    let owner = submitted(&db.store, "op-1").await.id();
    let id = submitting(&db.store).await.id();
    let error = db.store.deliver(id, accepted("op-1")).key("evt").await.unwrap_err();
    assert_eq!(error.to_string(), format!("order {owner} already has operation_id \"op-1\""));
    assert!(matches!(db.store.load_any(id).await.unwrap(), AnyOrder::Submitting(_)));
    let corrected = db.store.deliver(id, accepted("op-2")).key("evt").await.unwrap();
    assert_eq!(corrected.kind(), EntryKind::Applied);
}

async fn references_and_creation_keys_are_unique_per_scope(db: Database) {
    for tenant in ["acme", "globex"] {
        let creation = db.store.create(numbered(tenant, 1), "cart").await.unwrap();
        let Creation::New(ticket) = creation else { panic!() };
        let outcome = db.store.deliver(by_number(1).in_scope(tenant), Event::Assign).await.unwrap();
        assert_eq!(outcome.instance().id(), ticket.id());
    }
    assert_fails!(db.store.save(numbered("acme", 1)), Error::ReferenceTaken { .. });
    assert_fails!(db.store.find(by_number(1).in_scope("initech")), Error::NotFound { .. });
    assert_fails!(db.store.deliver(by_number(1), Event::Close), Error::Ambiguous { .. });
}

async fn listings_and_counts_can_be_confined_to_a_scope(db: Database) {
    let ours = db.store.save(numbered("acme", 1)).await.unwrap().id();
    let theirs = db.store.save(numbered("globex", 1)).await.unwrap().id();
    db.store.hold(theirs, "support", "looks odd").await.unwrap();
    let list = || db.store.list::<AnyTicket>().in_scope("acme");
    for listed in [list().await.unwrap(), list().state("Open").await.unwrap()] {
        assert!(listed.items.iter().map(|it| it.id).eq([ours]));
    }
    assert!(list().held().await.unwrap().items.is_empty());
    let counts = db.store.counts::<AnyTicket>().in_scope("acme").await.unwrap();
    assert_eq!((counts.total(), counts.held), (1, 0));
}

async fn an_instance_that_gains_a_scope_takes_its_references_along_and_stays(db: Database) {
    let ticket = Ticket::new(Data { number: Some(1), ..Data::default() });
    let id = db.store.save(ticket).await.unwrap().id();
    let hand_over = |tenant: &str| db.store.deliver(id, Event::HandOver { tenant: tenant.into() });
    db.store.save(numbered("globex", 1)).await.unwrap();
    assert_fails!(hand_over("globex"), Error::ReferenceTaken { .. });
    hand_over("acme").await.unwrap();
    assert_eq!(db.store.find(by_number(1).in_scope("acme")).await.unwrap().id(), id);
    assert_fails!(hand_over("initech"), Error::Unstorable { .. });
}

async fn a_repeated_creation_gets_the_instance_of_its_own_scope(db: Database) {
    let create = async |tenant| db.store.create(numbered(tenant, 1), "cart").await.unwrap();
    let mut ids = Vec::new();
    for tenant in ["acme", "globex", "acme", "globex"] {
        ids.push(create(tenant).await.into_any().id());
    }
    assert_eq!(ids[..2], ids[2..]);
}
