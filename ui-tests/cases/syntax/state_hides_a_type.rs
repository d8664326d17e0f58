#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done { done: Done },
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish { done: super::Done },
    }
}

fn main() {}
