#[statewise::workflow(name = "job", revision = 3)]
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
