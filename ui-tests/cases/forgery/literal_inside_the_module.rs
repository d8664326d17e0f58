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
        #[transition(from = Open, to = Done)]
        Finish,
    }

    pub fn forge() -> Job<Done> {
        Job { body: None.unwrap(), state: Done {} }
    }
}

fn main() {}
