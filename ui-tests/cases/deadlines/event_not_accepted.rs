#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        #[deadline("5m", event = Ping)]
        Open,
        #[terminal]
        Done,
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish,
        #[ignore_in(_)]
        Ping,
    }
}

fn main() {}
