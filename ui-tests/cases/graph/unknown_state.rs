#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done,
    }

    pub enum Event {
        #[transition(from = Opne, to = Done)]
        Finish,
    }
}

fn main() {
    let job: job::Job<job::Done> = job::Job::new(job::Data {}).finish();
    let any = job::AnyJob::from(job);
    println!("{:?} {}", any.id(), job::Event::Finish.name());
}
