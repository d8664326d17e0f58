#[allow(dead_code)]
#[path = "../../../examples/job/job.rs"]
mod example;

use example::job::{Created, Job};

pub fn run(job: Job<Created>) {
    let _ = job.complete();
}

fn main() {}
