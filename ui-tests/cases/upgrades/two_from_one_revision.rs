#[statewise::workflow(name = "job", revision = 2)]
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

    #[upgrade(from = 1)]
    fn add_note(_: &mut statewise::InstanceDraft) {}
}

fn main() {}
