#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done,
        Paused,
        Waiting,
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish,
        #[transition(from = [Open, Waiting], to = Paused)]
        Pause,
        #[transition(from = Paused, to = Waiting)]
        Wait,
    }
}

fn main() {}
