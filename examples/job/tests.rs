use std::time::Duration;

use statewise::testing::{Samples, TestStore, given};

use crate::FIVE_MINUTES;
use crate::job::job::{AnyJob, Created, Data, Event, Failed, Job, MAX_RUNS};

fn new_job() -> Job<Created> {
    Job::new(Data::new("resize photos"))
}

fn samples() -> Samples<AnyJob> {
    let fail = Event::Fail { reason: "the disk is full".into() };
    Samples::new(new_job, [Event::Start, Event::Complete, fail, Event::Retry])
}

#[test]
fn the_story_runs() {
    crate::main().unwrap();
}

#[test]
fn a_job_cannot_complete_before_it_starts() {
    given(new_job()).when(Event::Complete).then_rejected().then_in("Created");
}

#[test]
fn a_silent_job_fails_after_five_minutes() {
    given(new_job().start())
        .when_time_passes(Duration::from_secs(299))
        .then_in("Processing")
        .when_time_passes(Duration::from_secs(1))
        .then_in("Failed")
        .when(Event::Complete)
        .then_rejected();
}

#[test]
fn a_failed_job_can_be_retried() {
    let job: Job<Failed> = samples().reach();
    assert_eq!(job.retry().unwrap().state_name(), "Created");
}

#[test]
fn every_transition_can_be_taken() {
    samples().walk().assert_complete();
}

#[test]
fn no_job_runs_too_often() {
    samples().random_runs().check(|run| run.instance().data().runs <= MAX_RUNS);
}

#[tokio::test]
async fn the_worker_fails_only_the_job_whose_process_died() {
    let store: TestStore<AnyJob> = TestStore::new().await;
    let abandoned = store.save(new_job().start()).await.unwrap();
    let running = store.save(new_job().start()).await.unwrap();
    store.save(running.complete()).await.unwrap();

    store.advance(FIVE_MINUTES).await;
    let failed = store.list::<Job<Failed>>().await.unwrap().items;
    assert_eq!(failed.iter().map(|status| status.id).collect::<Vec<_>>(), [abandoned.id()]);
}
