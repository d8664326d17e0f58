//! The ready-made order workflow.

use statewise::graph::Answer::{self, Defer, Escalate, Ignore, Reject};
use statewise::order::{AnyOrder, Created, Data, Event, InvalidOrder, Message, Order, Submitting};
use statewise::{Fault, Instance, Row, Tagged, Workflow};

fn data(currency: &str, items: &[(&str, u32, u64)]) -> Result<Data, InvalidOrder> {
    Data::new("A-1", "customer-7", currency, items.iter().copied())
}

fn created() -> Order<Created> {
    Order::new(data("EUR", &[("MUG", 2, 1250)]).unwrap())
}

fn second_attempt() -> Order<Submitting> {
    created().submit().reject(1, "busy".into()).unwrap().retry().unwrap()
}

fn accepted(attempt: u8, operation: &str) -> Event {
    Event::ProviderAccepted { attempt, operation_id: operation.into() }
}

fn rejected(attempt: u8) -> Event {
    Event::ProviderRejected { attempt, reason: "busy".into() }
}

fn fulfilled(attempt: u8, operation: &str) -> Event {
    Event::ProviderFulfilled {
        attempt,
        operation_id: operation.into(),
        tracking_number: "T".into(),
    }
}

fn failed(attempt: u8, operation: &str) -> Event {
    Event::ProviderFailed { attempt, operation_id: operation.into(), reason: "lost".into() }
}

/// The first declared answer that applies to an event which causes no transition.
fn answer(order: &AnyOrder, event: &Event) -> Answer {
    assert!(order.check(event).is_err(), "{event:?} applies");
    let state = order.view().1;
    let applies = AnyOrder::GRAPH.answers.iter().enumerate().find(|(index, it)| {
        (it.state, it.event) == (state.index(), event.index())
            && state.condition(*index, order.data(), event)
    });
    applies.map_or(AnyOrder::GRAPH.otherwise, |(_, it)| it.answer)
}

#[test]
fn an_invalid_order_can_be_neither_built_nor_loaded() {
    assert_eq!(data("EUR", &[]), Err(InvalidOrder::Empty));
    assert_eq!(
        data("EUR", &[("MUG", 0, 1)]),
        Err(InvalidOrder::ZeroQuantity { sku: "MUG".into() })
    );
    assert_eq!(data("EUR", &[("MUG", 2, u64::MAX)]), Err(InvalidOrder::TotalOverflows));
    assert_eq!(data("EUR", &[("A", 1, u64::MAX), ("B", 1, 1)]), Err(InvalidOrder::TotalOverflows));
    assert_eq!(data("eur", &[("MUG", 1, 1)]), Err(InvalidOrder::Currency));

    let row = created().to_row().unwrap();
    let edits = [
        (r#"[{"sku":"MUG","quantity":2,"unit_price":1250}]"#, "[]", "data.items"),
        (r#""quantity":2"#, r#""quantity":0"#, "data.items[0].quantity"),
        ("1250", "18446744073709551615", "data.items"),
        ("EUR", "EURO", "data.currency"),
        (r#""attempts":0"#, r#""attempts":4"#, "data.attempts"),
    ];
    for (from, to, expected) in edits {
        let row = Row { data: row.data.replace(from, to), ..row.clone() };
        match AnyOrder::from_row(&row).unwrap_err().fault {
            Fault::Malformed { path, .. } | Fault::Invariant { path, .. } => {
                assert_eq!(path, expected);
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn each_of_three_attempts_is_a_new_request() {
    let third = second_attempt().reject(2, "busy".into()).unwrap().retry().unwrap();
    let attempts = third.unsaved_messages().iter().map(|message| match message {
        Message::SubmitToProvider { attempt, .. } => *attempt,
        Message::CancelAtProvider { .. } => panic!("nothing was cancelled"),
    });
    assert!(attempts.eq([1, 2, 3]));
    let refused = third.reject(3, "busy".into()).unwrap().retry().unwrap_err();
    assert_eq!(refused.to_string(), "all 3 attempts have been used");
}

#[test]
fn cancelling_needs_free_stock_and_tells_a_provider_that_was_asked() {
    let reserved = created().reserve_stock().cancel().unwrap_err().into_instance();
    assert_eq!(reserved.release_stock().cancel().unwrap().unsaved_messages(), []);

    let cancelled = created().submit().cancel().unwrap();
    let told = Message::CancelAtProvider { number: "A-1".into(), attempt: 1 };
    assert_eq!(cancelled.unsaved_messages().last(), Some(&told));
}

#[test]
fn late_and_early_answers_of_the_provider_are_told_apart() {
    let after = |events: &[Event]| {
        let start = second_attempt().into_any();
        events.iter().fold(start, |order, event| order.apply(event.clone()).unwrap())
    };
    let submitting = after(&[]);
    let submitted = after(&[accepted(2, "op")]);
    let done = after(&[accepted(2, "op"), fulfilled(2, "op")]);
    let lost = after(&[accepted(2, "op"), failed(2, "op")]);
    let refused = after(&[rejected(2)]);
    let cancelled = after(&[Event::CancelRequested]);

    for order in [&submitting, &submitted, &done, &lost, &refused] {
        for event in [accepted(1, "old"), rejected(1), failed(1, "old")] {
            assert_eq!(answer(order, &event), Ignore, "{event:?} in {order:?}");
        }
        assert_eq!(answer(order, &fulfilled(1, "old")), Escalate, "{order:?}");
    }
    for order in [&submitted, &done, &lost] {
        assert_eq!(answer(order, &accepted(2, "op")), Ignore);
        assert_eq!(answer(order, &accepted(2, "other")), Escalate);
    }
    let (operation_id, tracking_number) = ("op".into(), "U".into());
    let other_parcel = Event::ProviderFulfilled { attempt: 2, operation_id, tracking_number };
    let cases = [
        (&submitting, fulfilled(2, "op"), Defer),
        (&submitting, failed(2, "op"), Defer),
        (&submitting, accepted(3, "op"), Reject),
        (&submitted, fulfilled(2, "other"), Reject),
        (&submitted, rejected(2), Escalate),
        (&submitted, Event::RetryRequested, Reject),
        (&done, fulfilled(2, "op"), Ignore),
        (&done, other_parcel, Escalate),
        (&done, fulfilled(2, "other"), Escalate),
        (&done, failed(2, "op"), Escalate),
        (&lost, fulfilled(2, "op"), Escalate),
        (&refused, accepted(2, "op"), Escalate),
        (&cancelled, accepted(1, "old"), Escalate),
        (&cancelled, fulfilled(2, "op"), Escalate),
        (&cancelled, failed(2, "op"), Ignore),
    ];
    for (order, event, expected) in cases {
        assert_eq!(answer(order, &event), expected, "{event:?} in {order:?}");
    }
}
