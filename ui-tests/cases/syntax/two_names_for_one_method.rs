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
        #[transition(from = Open, to = Done, guard = ready(data), method = finish)]
        #[transition(from = Open, method = wait)]
        Finish,
    }
}

fn main() {}
