#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done { result: (super::Done, Done) },
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish { result: (super::Done, super::Done) },
    }
}

fn main() {}
