#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done { report: Report },
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish { report: Report },
    }

    #[statewise::data]
    pub struct Report(String);
}

fn main() {}
