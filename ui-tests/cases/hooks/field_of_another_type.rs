#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done { code: u32 },
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish { code: String },
    }
}

fn main() {}
