#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub type Id = u64;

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
}

fn main() {}
