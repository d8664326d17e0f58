#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {
        #[serde(skip)]
        pub cache: String,
    }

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
