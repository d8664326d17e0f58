use std::cell::Cell;
use std::time::Duration;

use statewise::sqlx;
use statewise::testing::{START, Samples, TestStore, given};

use crate::invoice::invoice::{
    AnyInvoice, Data, Event, Invoice, Message, Received, Routed, by_number,
};
use crate::{CHECKS, send};

const DAY: Duration = Duration::from_hours(24);

fn invoice_of(supplier: &str) -> Invoice<Received> {
    Invoice::new(Data::new(supplier, "INV-1234", 125_000, "XX00 0000 0000", START))
}

fn contrl(accepted: bool) -> Message {
    Message::Contrl { supplier: "paper-mill".into(), number: "INV-1234".into(), accepted }
}

fn samples() -> Samples<AnyInvoice> {
    let reason = || "it is wrong".to_owned();
    let others = [
        Event::ContrlSent,
        Event::ErpAcknowledged,
        Event::ErpBooked,
        Event::Archive,
        Event::SyntaxFailed { reason: reason() },
        Event::SemanticsFailed { reason: reason() },
        Event::RulesFailed { reason: reason() },
        Event::DetailsMissing { reason: reason() },
        Event::ErpUnreachable { reason: reason() },
        Event::ErpRefused { reason: reason() },
        Event::Reprocess { at: START },
        Event::GoOnDegraded,
        Event::Close,
    ];
    Samples::new(|| invoice_of("paper-mill"), CHECKS.into_iter().chain(others))
}

#[test]
fn the_story_runs() {
    crate::main().unwrap();
}

#[test]
fn the_manual_shows_the_workflow_as_it_is_declared() {
    let svg = statewise::Diagram::of::<AnyInvoice>().svg();
    let shown = include_str!("../../docs/invoice.svg");
    assert!(shown.lines().eq(svg.lines()), "docs/invoice.svg must be:\n{svg}");
}

#[test]
fn the_contrl_says_whether_the_invoice_could_be_read() {
    given(invoice_of("paper-mill")).when(Event::SyntaxPassed).then_emitted([contrl(true)]);
    given(invoice_of("paper-mill"))
        .when(Event::SyntaxFailed { reason: "no UNH segment".into() })
        .then_emitted([contrl(false)])
        .when(Event::Close)
        .then_rejected_because("the CONTRL has not been sent");
}

#[test]
fn later_checks_wait_for_the_contrl() {
    given(invoice_of("paper-mill").syntax_passed())
        .when(Event::SemanticsPassed)
        .then_deferred()
        .when(Event::RulesPassed)
        .then_deferred()
        .when(Event::ContrlSent)
        .then_in("BusinessValid");
}

#[test]
fn the_supplier_is_told_what_is_wrong_with_the_content() {
    let reason = || "no such purchase order".to_owned();
    let (supplier, number) = ("paper-mill".into(), "INV-1234".into());
    given(samples().reach_any("SemanticallyValid"))
        .when(Event::RulesFailed { reason: reason() })
        .then_emitted([Message::Aperak { supplier, number, reason: reason() }]);
}

#[test]
fn an_invoice_may_go_on_without_its_details() {
    given(samples().reach_any("EnrichmentFailed"))
        .when(Event::GoOnDegraded)
        .then_in("Enriched")
        .then(|invoice| invoice.data().degraded);
}

#[test]
fn the_erp_has_four_hours_to_acknowledge() {
    let invoice: Invoice<Routed> = samples().reach();
    given(invoice).when_time_passes(Duration::from_hours(4)).then_overdue().then_in("Routed");
}

#[test]
fn a_booking_of_a_closed_invoice_needs_a_person() {
    given(samples().reach_any("Closed")).when(Event::ErpBooked).then_escalated().then_held();
}

#[test]
fn every_transition_can_be_taken() {
    samples().walk().assert_complete();
}

#[test]
fn no_step_is_skipped_on_the_way_to_the_archive() {
    let steps = [
        "SyntacticallyValid",
        "SemanticallyValid",
        "BusinessValid",
        "Enriched",
        "Routed",
        "AckedByErp",
        "Processed",
    ];
    let archived = Cell::new(false);
    samples().random_runs().check(|run| {
        archived.set(archived.get() || run.state_name() == "Archived");
        let was_in = |state| run.timeline().iter().any(|entry| entry.to == state);
        run.state_name() != "Archived" || steps.into_iter().all(was_in)
    });
    assert!(archived.get(), "no run got as far as the archive");
}

#[tokio::test]
async fn a_contrl_that_is_only_queued_is_overdue_a_day_after_receipt() {
    let store = TestStore::new().await.handle(send);
    store.save(invoice_of("paper-mill").syntax_passed()).await.unwrap();
    let unreachable = store.save(invoice_of("box-plant").syntax_passed()).await.unwrap();

    store.advance(DAY).await;
    assert_eq!(store.sent(), [contrl(true)]);
    let overdue = store.list::<AnyInvoice>().overdue().await.unwrap().items;
    assert_eq!(overdue.iter().map(|status| status.id).collect::<Vec<_>>(), [unreachable.id()]);
}

#[tokio::test]
async fn two_suppliers_may_use_one_number_but_one_may_not_use_it_twice() {
    let store: TestStore<AnyInvoice> = TestStore::new().await;
    store.save(invoice_of("paper-mill")).await.unwrap();
    let second = store.save(invoice_of("ink-works")).await.unwrap();
    let again = store.save(invoice_of("ink-works")).await;
    assert!(matches!(again, Err(statewise::Error::ReferenceTaken { .. })));

    let found = store.find(by_number("INV-1234").in_scope("ink-works")).await.unwrap();
    assert_eq!(found.id(), second.id());
}

#[tokio::test]
async fn the_audit_passes_real_paths_and_finds_a_row_archived_by_hand() {
    let store: TestStore<AnyInvoice> = TestStore::new().await;
    store.save(samples().reach_any("Archived")).await.unwrap();
    let skipper = store.save(invoice_of("ink-works")).await.unwrap();
    let audit = store.audit::<AnyInvoice>().await.unwrap();
    assert!(audit.is_clean() && audit.seen == 2, "{audit}");

    let by_hand = sqlx::query("UPDATE statewise_instances SET state = 'Archived'");
    by_hand.execute(store.pool::<sqlx::Sqlite>().unwrap()).await.unwrap();
    let audit = store.audit::<AnyInvoice>().await.unwrap();
    assert_eq!(audit.exceptions().map(|it| it.id).collect::<Vec<_>>(), [skipper.id().uuid()]);
}
