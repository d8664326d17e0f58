#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        #[deadline("0s")]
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
