#[statewise::workflow(name = "job")]
mod job {
    pub struct Data {}

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Done,
        #[terminal]
        Archived,
        Archiving,
    }

    pub enum Event {
        #[transition(from = Open, to = Done)]
        Finish,
        #[transition(from = Archiving)]
        Report,
        #[transition(from = Archiving, to = Archived)]
        Archive,
    }
}

fn main() {}
