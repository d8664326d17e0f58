#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Job,
    }

    pub enum Event {
        #[transition(from = Open, to = Job)]
        Finish,
    }
}

fn main() {}
