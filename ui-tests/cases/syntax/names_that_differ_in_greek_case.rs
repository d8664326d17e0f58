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
        #[alias("ΤΕΛΟΣ")]
        Finish,
        #[ignore_in(_)]
        #[alias("τελοσ")]
        Report,
    }
}

fn main() {}
