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

    #[upgrade(from = 1)]
    fn add_owner(_: &mut statewise::InstanceDraft) {}
}

fn main() {}
