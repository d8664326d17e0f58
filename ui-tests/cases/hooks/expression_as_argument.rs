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
        #[transition(from = Open, to = Done, guard = fits(event.size + 1))]
        Finish { size: u32 },
    }
}

fn main() {}
