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
        #[ignore_in(_)]
        ProgressMade,
        #[ignore_in(_)]
        #[alias("progress.made")]
        Report,
    }
}

fn main() {}
