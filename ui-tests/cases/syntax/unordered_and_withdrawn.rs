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
        Finish,
    }

    pub enum Message {
        #[unordered]
        #[withdraw_on_exit]
        Notify,
    }
}

fn main() {}
