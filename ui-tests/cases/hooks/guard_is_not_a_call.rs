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
        #[transition(from = Open, to = Done, guard = ready)]
        Finish,
    }

    fn ready() -> Result<(), String> {
        Ok(())
    }
}

fn main() {}
