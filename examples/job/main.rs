//! A background job: the smallest workflow, and what happens when its process dies.
//!
//! `cargo run --example job` tells three stories. The workflow itself is in `job.rs`.

mod job;
#[cfg(test)]
mod tests;

use std::time::Duration;

use job::job::{AnyJob, Data, Event, Failed, Job};
use statewise::{ManualClock, Store, Worker};

const FIVE_MINUTES: Duration = Duration::from_mins(5);

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The manual clock saves the story from waiting. An application would `spawn` its worker.
    let store = Store::connect("sqlite::memory:").await?.with_clock(&ManualClock::default());
    store.migrate().await?;
    let worker = Worker::new(&store).watch::<AnyJob>();

    println!("1. A job is created, started and completed. Completing it first would not compile.");
    let job = store.save(Job::new(Data::new("resize photos"))).await?;
    let job = store.save(job.start()).await?;
    let job = store.save(job.complete()).await?;
    println!("   \"{}\" is {}.", job.data().task, job.state_name());

    println!("\n2. A process starts a job and dies. Five minutes later, the job fails by itself.");
    let id = store.save(Job::new(Data::new("send newsletter")).start()).await?.id();
    worker.advance(FIVE_MINUTES).await?;
    let job: Job<Failed> = store.load(id).await?;
    println!("   \"{}\" is Failed: {}.", job.data().task, job.state().reason);
    println!("   Another process retries it, and gets through. Its history:");
    store.save(job.retry()?.start().complete()).await?;
    for entry in store.history(id).await? {
        println!("     {entry}");
    }

    println!("\n3. A job kills every process that runs it. It is retried until its guard says no.");
    let id = store.save(Job::new(Data::new("import huge file"))).await?.id();
    while store.load_any(id).await?.state_name() == "Created" {
        store.deliver(id, Event::Start).await?;
        worker.advance(FIVE_MINUTES).await?;
        println!("   Retry is {}", store.deliver(id, Event::Retry).await?);
    }
    for status in store.list::<Job<Failed>>().await?.items {
        let job = status.instance?;
        println!(
            "   Left for investigation: \"{}\", after {} runs.",
            job.data().task,
            job.data().runs
        );
    }
    Ok(())
}
