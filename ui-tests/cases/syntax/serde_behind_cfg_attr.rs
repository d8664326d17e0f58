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
        Finish {
            #[cfg_attr(unix, serde(rename = "status"))]
            code: u8,
        },
    }
}

fn main() {}
