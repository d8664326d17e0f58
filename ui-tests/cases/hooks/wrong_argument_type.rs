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
        #[transition(from = Open, to = Done, guard = ready(event.size))]
        Finish { size: u32 },
    }

    fn ready(_: &str) -> Result<(), String> {
        Ok(())
    }
}

fn main() {}
