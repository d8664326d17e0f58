//! Upgrades on load and in bulk, aliases, and blue/green.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use statewise::EntryKind::{Applied, Created, Upgraded};
use statewise::{Error, Fault, ManualClock, Outcome, Resolution};

use super::editions::first::{self, AnyFirst};
use super::editions::green::{self, AnyGreen};
use super::editions::renamed::{self, AnyRenamed};
use super::editions::third::{self, AnyThird};
use super::editions::{Sent, cast, claim, filed, paid};
use crate::database::Database;
use crate::orders::{kinds, path};

on_both_databases![
    upgrades_chain_on_load_and_show_when_written,
    messages_deferred_events_and_deadlines_survive_an_upgrade,
    former_names_load_until_the_bulk_upgrade_rewrites_them,
    a_field_that_became_a_reference_finds_an_instance_that_leaves_its_state,
    the_bulk_upgrade_reports_progress_and_resumes,
    the_bulk_upgrade_reports_what_it_cannot_upgrade,
    the_bulk_upgrade_keeps_a_hold,
    the_bulk_upgrade_loses_no_live_event,
    the_bulk_upgrade_joins_a_transaction,
    a_revision_without_an_upgrade_leaves_instances_to_the_old_deployment,
    the_bulk_upgrade_stops_at_an_error_that_is_no_instances_fault,
];

const HOUR: Duration = Duration::from_hours(1);

async fn upgrades_chain_on_load_and_show_when_written(db: Database) {
    let id = cast(filed(&db.store).await);
    let claim: third::Third<third::Open> = db.store.load(id).await.unwrap();
    assert_eq!((claim.data().cents, &*claim.data().currency), (700, "EUR"));
    assert_eq!(db.store.status(id).await.unwrap().row.revision, 1, "loading writes nothing");

    db.store.save(claim.assess()).await.unwrap();
    let history = db.store.history(id).await.unwrap();
    assert_eq!(kinds(&history), [Created, Applied, Upgraded, Applied]);
    assert_eq!(path(&history), ["New", "Filed", "Open", "Assessed"]);
    assert!(history[2].to_string().contains("upgraded: Filed -> Open"), "{}", history[2]);
    assert_eq!(history[2].detail.as_deref(), Some("revision 1 to 3"));
    assert_eq!(db.store.status(id).await.unwrap().row.revision, 3);
}

async fn messages_deferred_events_and_deadlines_survive_an_upgrade(db: Database) {
    for in_bulk in [false, true] {
        let store = db.store.with_clock(&ManualClock::default());
        let (paying, expiring) = (filed(&store).await, filed(&store).await);
        store.deliver(paying, first::Event::Pay { euros: 5 }).await.unwrap();
        if in_bulk {
            assert_eq!(store.upgrade::<AnyThird>().await.unwrap().changed, 2);
        }

        let outcome = store.deliver(cast::<AnyThird>(paying), third::Event::Assess).await.unwrap();
        let AnyThird::Paid(paid) = outcome.into_instance() else { panic!("Pay was lost") };
        assert_eq!(paid.state().cents, 500);

        // The stored deadline holds, although the state now allows two hours.
        let (sent, expiring) = (Sent::default(), cast::<AnyThird>(expiring));
        let worker = sent.worker::<AnyThird>(&store);
        worker.advance(Duration::from_mins(59)).await.unwrap();
        assert_eq!(store.status(expiring).await.unwrap().state, "Open");
        worker.advance(Duration::from_mins(1)).await.unwrap();
        assert_eq!(store.status(expiring).await.unwrap().state, "Expired");
        assert_eq!(sent.messages(), ["Notify { cents: 700 }"; 2]);
    }
}

async fn former_names_load_until_the_bulk_upgrade_rewrites_them(db: Database) {
    let (waiting, plain) = (filed(&db.store).await, filed(&db.store).await);
    db.store.deliver(waiting, first::Event::Pay { euros: 5 }).await.unwrap();
    assert_eq!(db.store.load_any::<AnyRenamed>(cast(plain)).await.unwrap().state_name(), "Open");

    assert_eq!(db.store.upgrade::<AnyRenamed>().await.unwrap().changed, 2);
    assert_eq!(db.count("statewise_instances WHERE state = 'Open'").await, 2);

    let sent = Sent::default();
    sent.worker::<AnyRenamed>(&db.store).run_until_idle().await.unwrap();
    assert_eq!(sent.messages(), ["Tell { euros: 7 }"; 2]);
    let settled: renamed::Renamed<renamed::Paid> = db.store.load(cast(waiting)).await.unwrap();
    assert_eq!(settled.state().euros, 5);
}

async fn the_bulk_upgrade_reports_progress_and_resumes(db: Database) {
    let ids = join_all((0..25).map(|_| paid(&db.store))).await;
    let before = db.store.status(ids[0]).await.unwrap();

    // It dies at its first report. Dropping it from outside could let the next batch begin.
    let upgrade = db.store.upgrade::<AnyThird>().batch(10);
    let upgrade = upgrade.progress(|report| std::panic::resume_unwind(Box::new(report.changed)));
    let reported = tokio::spawn(upgrade.into_future()).await.unwrap_err().into_panic();
    assert_eq!(reported.downcast_ref(), Some(&10_u64));
    assert_eq!(db.count("statewise_instances WHERE revision = 3").await, 10);

    let progress = Arc::new(Mutex::new(Vec::new()));
    let seen = progress.clone();
    let again = db.store.upgrade::<AnyThird>().batch(10);
    let again = again.progress(move |it| seen.lock().unwrap().push((it.seen, it.changed)));
    assert!(again.await.unwrap().is_clean());
    assert_eq!(*progress.lock().unwrap(), [(10, 0), (20, 10), (25, 15)]);
    assert_eq!(db.count("statewise_history WHERE kind = 'upgraded'").await, 25);

    let after = db.store.status::<AnyThird>(cast(ids[0])).await.unwrap();
    assert_eq!(
        (after.row.version, after.entered_at, after.updated_at),
        (before.row.version, before.entered_at, before.updated_at)
    );
}

async fn the_bulk_upgrade_reports_what_it_cannot_upgrade(db: Database) {
    let huge = db.store.save(claim(u32::MAX)).await.unwrap().id();
    filed(&db.store).await;
    let report = db.store.upgrade::<AnyThird>().await.unwrap();
    assert_eq!((report.seen, report.changed), (2, 1));
    assert_eq!(report.groups[0].cause, "the upgrade from revision 1 fails");
    assert_eq!(report.exceptions().map(|it| it.id).collect::<Vec<_>>(), [huge.uuid()]);
    assert_eq!(db.store.load_any(huge).await.unwrap().data().euros, u32::MAX);

    let backwards = db.store.upgrade::<AnyFirst>().await.unwrap();
    assert_eq!(backwards.changed, 0);
    assert!(matches!(backwards.groups[0].first[0].cause, Error::NeedsNewerCode(_)));
}

async fn the_bulk_upgrade_keeps_a_hold(db: Database) {
    let id = filed(&db.store).await;
    db.store.hold(id, "support", "suspicious").await.unwrap();
    db.store.deliver(id, first::Event::Assess).await.unwrap();
    assert_eq!(db.store.upgrade::<AnyThird>().await.unwrap().changed, 1);

    let id = cast::<AnyThird>(id);
    Sent::default().worker::<AnyThird>(&db.store).run_until_idle().await.unwrap();
    let status = db.store.status(id).await.unwrap();
    assert_eq!((&*status.state, status.row.revision), ("Open", 3));
    assert_eq!(status.hold.unwrap().cause, "suspicious");
    let released = db.store.resolve(id, Resolution::Dismiss, "support", "fine").await.unwrap();
    assert_eq!(released.state_name(), "Assessed");
}

async fn the_bulk_upgrade_loses_no_live_event(db: Database) {
    let ids = join_all((0..60).map(|_| filed(&db.store))).await;
    let live = db.other_process().await;
    let touch = async |&id| {
        for _ in 0..3 {
            let outcome = live.deliver(cast::<AnyThird>(id), third::Event::Touch).await.unwrap();
            assert!(matches!(outcome, Outcome::Applied { .. }));
        }
    };
    let upgrade = db.store.upgrade::<AnyThird>().batch(30).into_future();
    let (report, _) = tokio::join!(upgrade, join_all(ids.iter().map(touch)));
    assert!(report.unwrap().is_clean());
    assert_eq!(db.count("statewise_instances WHERE revision = 3 AND version = 4").await, 60);
    assert_eq!(db.count("statewise_history WHERE kind = 'upgraded'").await, 60);
    assert!(db.store.audit::<AnyThird>().await.unwrap().is_clean());
}

async fn the_bulk_upgrade_joins_a_transaction(db: Database) {
    filed(&db.store).await;
    let mut tx = db.begin().await;
    assert_eq!(db.store.upgrade::<AnyThird>().within(tx.get()).await.unwrap().changed, 1);
    tx.rollback().await;
    assert_eq!(db.count("statewise_instances WHERE revision = 1").await, 1);

    // The declaration was rolled back too, and the audit needs it.
    assert_eq!(db.store.upgrade::<AnyThird>().await.unwrap().changed, 1);
    assert!(db.store.audit::<AnyThird>().await.unwrap().is_clean());
}

async fn a_revision_without_an_upgrade_leaves_instances_to_the_old_deployment(db: Database) {
    let clock = ManualClock::default();
    let (blue, green) = (db.store.with_clock(&clock), db.other_process().await.with_clock(&clock));
    let old = filed(&blue).await;
    let new = green.save(green::Green::new(green::Data { cents: 1 })).await.unwrap().id();

    let refused = green.deliver(cast::<AnyGreen>(old), green::Event::Expire).await.unwrap_err();
    let Error::Unloadable(error) = refused else { panic!("{refused}") };
    assert_eq!(error.fault, Fault::OlderRevision { stored: 1, oldest: 2 });

    clock.jump(HOUR);
    let (by_blue, by_green) = (Sent::default(), Sent::default());
    by_green.worker::<AnyGreen>(&green).run_until_idle().await.unwrap();
    assert_eq!(green.status(new).await.unwrap().state, "Expired");
    assert_eq!(blue.timeline(old).await.unwrap().len(), 2, "green has left it alone");

    by_blue.worker::<AnyFirst>(&blue).run_until_idle().await.unwrap();
    assert_eq!(blue.status(old).await.unwrap().state, "Expired");
    assert_eq!(by_blue.all(), [("Notify { euros: 7 }".into(), 1)]);
    assert_eq!(by_green.all(), [("Notify { cents: 1 }".into(), 1)]);
    assert!(blue.audit::<AnyFirst>().await.unwrap().is_clean());
}

#[statewise::workflow(name = "call")]
mod unmarked {
    pub struct Data {}

    pub enum State {
        #[initial]
        Idle,
        #[terminal]
        Ringing { line: String },
    }

    pub enum Event {
        #[transition(from = Idle, to = Ringing)]
        Dial { line: String },
    }
}

#[statewise::workflow(name = "call", revision = 2)]
mod marked {
    pub struct Data {}

    pub enum State {
        #[initial]
        Idle,
        Ringing {
            #[reference]
            line: String,
        },
        #[terminal]
        Ended,
    }

    pub enum Event {
        #[transition(from = Idle, to = Ringing)]
        Dial { line: String },
        #[transition(from = Ringing, to = Ended)]
        HangUp,
    }

    #[upgrade(from = 1)]
    fn keep(_: &mut statewise::InstanceDraft) {}
}

async fn a_field_that_became_a_reference_finds_an_instance_that_leaves_its_state(db: Database) {
    let ringing = unmarked::Unmarked::new(unmarked::Data {}).dial("L-1".into());
    let id: marked::Id = cast(db.store.save(ringing).await.unwrap().id());
    db.store.deliver(id, marked::Event::HangUp).await.unwrap();
    assert_eq!(db.store.find(marked::by_line("L-1")).await.unwrap().id(), id);
}

async fn the_bulk_upgrade_stops_at_an_error_that_is_no_instances_fault(db: Database) {
    filed(&db.store).await;
    db.execute("DROP TABLE statewise_declarations").await;
    assert_fails!(db.store.upgrade::<AnyThird>(), Error::NotMigrated);
}
