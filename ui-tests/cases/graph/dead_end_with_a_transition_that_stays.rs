#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        Running,
    }

    pub enum Event {
        #[transition(from = Open, to = Running)]
        Start,
        #[transition(from = Running)]
        Report,
    }
}

fn main() {}
