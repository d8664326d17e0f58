#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {
        #[scope]
        pub tenant: String,
        #[scope]
        pub region: String,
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
